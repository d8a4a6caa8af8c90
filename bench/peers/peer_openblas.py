"""The C loop in openblas_loop.c, whose compiled form SCHUR_OPENBLAS_LOOP names."""

import ctypes
import mmap
import multiprocessing
import os
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from multiprocessing.pool import Pool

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
    block = np.ones(size + line)
    return block[-block.ctypes.data // block.itemsize % line :][:size]


def shared_with_children(size: int) -> Array:
    return np.frombuffer(mmap.mmap(-1, 8 * size))


# The share of the batch that each process solves, by variant. A forked child finds its own here.
jobs: dict[tuple[str, int], Callable[[], object]] = {}


def run_job(variant: str, share: int) -> None:
    jobs[variant, share]()


class Library(Peer):
    name = "OpenBLAS"

    def __init__(self, setup: Setup) -> None:
        if (setup.device, setup.precision) != ("cpu", "float64"):
            raise Unavailable("the loop is for float64 on the CPU")
        if "SCHUR_OPENBLAS_LOOP" not in os.environ:
            raise Unavailable("SCHUR_OPENBLAS_LOOP is not set, as make bench-peers does")
        # NumPy may have loaded MKL for the whole process, whose routines would take the place of OpenBLAS's.
        self.loop = ctypes.CDLL(os.environ["SCHUR_OPENBLAS_LOOP"], os.RTLD_DEEPBIND)
        self.loop.openblas_get_config.restype = self.loop.openblas_get_corename.restype = ctypes.c_char_p
        version = self.loop.openblas_get_config().split()[1].decode()
        self.software = [f"OpenBLAS {version} ({self.loop.openblas_get_corename().decode()} kernels)"]
        self.operations = list(OPERATIONS)
        self.threads = setup.threads
        self.children: Pool | None = None

    def solvers(self, operation: str, operands: Operands) -> Mapping[str, Solver]:
        (n_from, n_axis), (m_from, m_axis), sizes = OPERATIONS[operation]
        count, n, m = len(operands[n_from]), operands[n_from].shape[n_axis], operands[m_from].shape[m_axis]
        # With too few members, OpenBLAS shares out each call. Else processes do, as threads would queue for its allocator's lock.
        shares = self.threads if count >= self.threads else 1
        self.loop.openblas_set_num_threads(self.threads // shares)
        allocate = shared_with_children if shares > 1 else aligned
        results = [allocate(count * size).reshape(count, size) for size in sizes(n, m)]
        work_size = (m + 512) * (m + 8) if operation == "woodbury" else 2 * (n + m + 8) ** 2
        work = cache(partial(aligned, work_size))  # made by the process that uses it
        variants = [name for name, (_, gemm) in VARIANTS.items() if not (gemm and operation in WITHOUT_PRODUCT)]

        def solve(variant: str, share: int = 0, of: int = 1) -> list[Array]:
            members = share * count // of, (share + 1) * count // of
            arrays = pointers(list(operands.values())), pointers(results), work().ctypes.data
            job = Job(*members, n, m, *VARIANTS[variant], *arrays)
            getattr(self.loop, operation)(ctypes.byref(job))
            return results

        jobs.clear()
        jobs.update({(variant, share): partial(solve, variant, share, shares) for variant in variants for share in range(shares)})
        if self.children:
            self.children.terminate()
        solvers: dict[str, Solver] = {variant: partial(solve, variant) for variant in variants}
        if shares == 1:
            return solvers
        children = self.children = multiprocessing.get_context("fork").Pool(shares)

        def share_out(variant: str) -> list[Array]:
            children.map(partial(run_job, variant), range(shares))
            return results

        return solvers | {f"{variant}, in processes": partial(share_out, variant) for variant in variants}

    def take(self, result: Array, members: list[int]) -> Array:
        values = result[members]
        result[members] = np.nan
        return values
