"""The C loop in openblas_loop.c, whose compiled form SCHUR_OPENBLAS_LOOP names."""

import ctypes
import os
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from peer import Array, Operands, Peer, Setup, Solver, Unavailable

# For each operation, the operand and axis that give n, those that give m, and the sizes of its results.
OPERATIONS: dict[str, tuple[tuple[str, int], tuple[str, int], Callable[[int, int], list[int]]]] = {
    "solve": (("a", 1), ("y", 2), lambda n, m: [n, 1]),
    "complement": (("b", 1), ("b", 2), lambda n, m: [m * m]),
    "woodbury": (("u", 1), ("u", 2), lambda n, m: [n, 1]),
    "update": (("h", 2), ("h", 1), lambda n, m: [n, n * n, 1]),
    "gp": (("x", 1), ("x_test", 1), lambda n, m: [m, m, 1]),
}
# Which triangle holds the factor, and which routine forms WWᵀ. Each wins at some sizes.
VARIANTS = {"lower, syrk": (0, 0), "lower, gemm": (0, 1), "upper, syrk": (1, 0), "upper, gemm": (1, 1)}
WITHOUT_PRODUCT = ("solve", "gp")

Pointers = ctypes.c_void_p * 8


class Job(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_long) for name in ("first", "end", "n", "m", "upper", "gemm")),
        ("operands", Pointers),
        ("results", Pointers),
        ("work", ctypes.c_void_p),
    )


def pointers(arrays: Sequence[Array]) -> "ctypes.Array[ctypes.c_void_p]":
    return Pointers(*(array.ctypes.data for array in arrays))


def aligned(size: int) -> Array:
    line = 8
    block = np.empty(size + line)
    return block[-block.ctypes.data // block.itemsize % line :][:size]


class Library(Peer):
    name = "OpenBLAS"

    def __init__(self, setup: Setup) -> None:
        if (setup.device, setup.precision) != ("cpu", "float64"):
            raise Unavailable("the loop is for float64 on the CPU")
        if "SCHUR_OPENBLAS_LOOP" not in os.environ:
            raise Unavailable("SCHUR_OPENBLAS_LOOP is not set, as make bench-peers does")
        self.loop = ctypes.CDLL(os.environ["SCHUR_OPENBLAS_LOOP"])
        self.loop.openblas_get_config.restype = self.loop.openblas_get_corename.restype = ctypes.c_char_p
        version = self.loop.openblas_get_config().split()[1].decode()
        self.software = [f"OpenBLAS {version} ({self.loop.openblas_get_corename().decode()} kernels)"]
        self.operations = list(OPERATIONS)
        self.threads = setup.threads
        self.pool = ThreadPoolExecutor(setup.threads)

    def solvers(self, operation: str, operands: Operands) -> Mapping[str, Solver]:
        (n_from, n_axis), (m_from, m_axis), sizes = OPERATIONS[operation]
        count, n, m = len(operands[n_from]), operands[n_from].shape[n_axis], operands[m_from].shape[m_axis]
        results = [aligned(count * size).reshape(count, size) for size in sizes(n, m)]
        # Threads take members if there are enough, and else OpenBLAS shares out each call.
        shares = self.threads if count >= self.threads else 1
        self.loop.openblas_set_num_threads(self.threads // shares)
        work = [aligned((m + 512) * (m + 8) if operation == "woodbury" else 2 * (n + m + 8) ** 2) for _ in range(shares)]

        def run_share(variant: tuple[int, int], i: int) -> None:
            members = i * count // shares, (i + 1) * count // shares
            job = Job(*members, n, m, *variant, pointers(list(operands.values())), pointers(results), work[i].ctypes.data)
            getattr(self.loop, operation)(ctypes.byref(job))

        def run(variant: tuple[int, int]) -> list[Array]:
            others = self.pool.map(partial(run_share, variant), range(1, shares))
            run_share(variant, 0)
            list(others)
            return results

        return {name: partial(run, v) for name, v in VARIANTS.items() if not (v[1] and operation in WITHOUT_PRODUCT)}

    def take(self, result: Array, members: list[int]) -> Array:
        values = result[members]
        result[members] = np.nan
        return values
