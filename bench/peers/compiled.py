"""What the peers in C and C++ share. Each is a loop over the members, in a library that make bench-peers builds."""

import ctypes
import mmap
import multiprocessing
import os
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from multiprocessing.pool import Pool
from pathlib import Path

import numpy as np

from peer import Array, Operands, Peer, Setup, Solver, Unavailable

# For each operation, the operand and axis that give n, those that give m, and the sizes of its results.
OPERATIONS: dict[str, tuple[tuple[str, int], tuple[str, int], Callable[[int, int], list[int]]]] = {
    "solve": (("a", 1), ("y", 2), lambda n, m: [n, 1]),
    "complement": (("b", 1), ("b", 2), lambda n, m: [m * m]),
    "woodbury": (("u", 1), ("u", 2), lambda n, m: [n, 1]),
    "update": (("h", 2), ("h", 1), lambda n, m: [n, n * n, 1]),
    "filter-last": (("h", 2), ("h", 1), lambda n, m: [n, n * n, 1]),
    "filter-vague": (("h", 2), ("h", 1), lambda n, m: [n, n * n, 1]),
    "gp": (("x", 1), ("x_test", 1), lambda n, m: [m, m, 1]),
}

Pointers = ctypes.c_void_p * 8


class Job(ctypes.Structure):
    """As in job.h."""

    _fields_ = (
        *((name, ctypes.c_long) for name in ("first", "end", "n", "m", "variant")),
        ("operands", Pointers),
        ("results", Pointers),
        ("work", ctypes.c_void_p),
    )


@dataclass(frozen=True)
class Loop:
    function: Callable[..., object]
    variants: Mapping[str, int]
    work_size: int = 0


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


class CompiledPeer(Peer):
    def __init__(self, setup: Setup, variable: str) -> None:
        """The environment variable says where the peer's compiled code is."""
        if (setup.device, setup.precision) != ("cpu", "float64"):
            raise Unavailable("the loop is for float64 on the CPU")
        if not os.environ.get(variable):
            raise Unavailable(f"{variable} is not set, as make bench-peers does")
        self.built = Path(os.environ[variable])
        self.operations = list(OPERATIONS)
        self.threads = setup.threads
        self.children: Pool | None = None

    @abstractmethod
    def loop(self, name: str, n: int, m: int, threads: int) -> Loop | None:
        """Returns the loop for that size, if there is one. Each call into the library may use that many threads."""

    def solvers(self, operation: str, operands: Operands) -> Mapping[str, Solver]:
        (n_from, n_axis), (m_from, m_axis), sizes = OPERATIONS[operation]
        count, n, m = len(operands[n_from]), operands[n_from].shape[n_axis], operands[m_from].shape[m_axis]
        # With too few members, the library shares out each call. Else processes do, as threads would queue for its allocator.
        shares = self.threads if count >= self.threads else 1
        loop = self.loop(operation.partition("-")[0], n, m, self.threads // shares)
        if loop is None:
            return {}
        allocate = shared_with_children if shares > 1 else aligned
        results = [allocate(count * size).reshape(count, size) for size in sizes(n, m)]
        work = cache(partial(aligned, loop.work_size))  # made by the process that uses it

        def solve(variant: str, share: int = 0, of: int = 1) -> list[Array]:
            members = share * count // of, (share + 1) * count // of
            arrays = pointers(list(operands.values())), pointers(results), work().ctypes.data
            loop.function(ctypes.byref(Job(*members, n, m, loop.variants[variant], *arrays)))
            return results

        jobs.clear()
        jobs.update({(name, share): partial(solve, name, share, shares) for name in loop.variants for share in range(shares)})
        if self.children:
            self.children.terminate()
        solvers: dict[str, Solver] = {variant: partial(solve, variant) for variant in loop.variants}
        if shares == 1:
            return solvers
        children = self.children = multiprocessing.get_context("fork").Pool(shares)

        def share_out(variant: str) -> list[Array]:
            children.map(partial(run_job, variant), range(shares))
            return results

        return solvers | {f"{variant}, in processes": partial(share_out, variant) for variant in loop.variants}

    def take(self, result: Array, members: list[int]) -> Array:
        values = result[members]
        result[members] = np.nan
        return values
