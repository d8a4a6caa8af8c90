"""The C loop in openblas_loop.c, whose compiled form SCHUR_OPENBLAS_LOOP names."""

import ctypes
import os

from compiled import CompiledPeer, Loop
from peer import Setup

# Which triangle holds the factor, and which routine forms WWᵀ. Each wins at some sizes.
UPPER, GEMM = 1, 2
VARIANTS = {"lower, syrk": 0, "lower, gemm": GEMM, "upper, syrk": UPPER, "upper, gemm": UPPER | GEMM}
WITHOUT_PRODUCT = ("solve", "gp")


class Library(CompiledPeer):
    name = "OpenBLAS"

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup, "SCHUR_OPENBLAS_LOOP")
        # NumPy may have loaded MKL for the whole process, whose routines would take the place of OpenBLAS's.
        self.library = ctypes.CDLL(self.built, os.RTLD_DEEPBIND)
        self.library.openblas_get_config.restype = self.library.openblas_get_corename.restype = ctypes.c_char_p
        version = self.library.openblas_get_config().split()[1].decode()
        self.software = [f"OpenBLAS {version} ({self.library.openblas_get_corename().decode()} kernels)"]
        self.operations = ["solve", "complement", "woodbury", "update", "gp"]

    def loop(self, name: str, n: int, m: int, threads: int) -> Loop:
        self.library.openblas_set_num_threads(threads)
        variants = {label: variant for label, variant in VARIANTS.items() if not (variant & GEMM and name in WITHOUT_PRODUCT)}
        work_size = (m + 512) * (m + 8) if name == "woodbury" else 2 * (n + m + 8) ** 2
        return Loop(self.library[name], variants, work_size)
