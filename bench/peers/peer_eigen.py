"""The C++ loop in eigen_loop.cpp. SCHUR_EIGEN_LOOPS names a folder that has it compiled for each row, as solve-4.so."""

import ctypes

from compiled import CompiledPeer, Loop
from peer import Setup, Unavailable


class Library(CompiledPeer):
    name = "Eigen"

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup, "SCHUR_EIGEN_LOOPS")
        self.libraries = {path.stem: ctypes.CDLL(path) for path in self.built.glob("*.so")}
        if not self.libraries:
            raise Unavailable("no row is compiled for it")
        describe = next(iter(self.libraries.values())).describe
        describe.restype = ctypes.c_char_p
        self.software = [describe().decode()]

    def loop(self, name: str, n: int, m: int, threads: int) -> Loop | None:
        library = self.libraries.get(f"solve-{n}" if name == "solve" else f"{name}-{n}x{m}")
        if library is None:
            return None
        variants = {"LLT": 0, "unrolled": 1}
        if library.has_closed_form():
            variants["closed form"] = 2
        return Loop(library.run, variants)
