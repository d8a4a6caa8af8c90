"""What a peer provides. The module peer_NAME.py defines one, as its class `Library`."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.floating[Any]]
# Each is [count, rows, cols] or, if the members share it, [rows, cols]. A vector is a column.
Operands = Mapping[str, Array]
# Solves the whole batch, and returns the results in the library's own arrays, in schur's order.
Solver = Callable[[], Sequence[Any]]


@dataclass(frozen=True)
class Setup:
    device: str
    precision: str
    threads: int  # 0 on a GPU


class Unavailable(Exception):
    """The peer cannot run on this machine, or in this setup."""


class Peer(ABC):
    name: str
    software: list[str]
    operations: list[str]

    @abstractmethod
    def solvers(self, operation: str, operands: Operands) -> Mapping[str, Solver]:
        """Moves the operands to the device, and names each way to solve them, if any. The fastest is timed."""

    @abstractmethod
    def take(self, result: Any, members: list[int]) -> Array:
        """Returns some members of a result, and erases them unless the library's arrays are immutable."""

    def seconds(self, work: Callable[[], None]) -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start
