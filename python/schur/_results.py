"""What operations give back."""

import enum
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np

from ._library import Handle, loaded, saved

A = TypeVar("A")


class Status(enum.IntEnum):
    """The outcome for one member. The results of one that is not SOLVED are NaN."""

    SOLVED = 0
    NOT_POSITIVE_DEFINITE = 1
    SINGULAR = 2
    NOT_FINITE = 3
    INACCURATE = 4


class Results(SimpleNamespace, Generic[A]):
    """An operation's results, as attributes; vars() gives them as a dictionary. One that was not asked for is absent."""

    status: A

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            raise AttributeError(f"these {type(self).__name__} have {', '.join(vars(self))}, and no {name}")


class BatchError(np.linalg.LinAlgError):
    """Some members failed. The attribute results holds what the call would have returned, in which the others are good."""

    def __init__(self, message: str, results: Any = None) -> None:
        super().__init__(message)
        self.results = results


class Lazy:
    """A State that Dask has yet to compute."""


class State:
    """A factorization or a fitted process, in the library's memory. Later releases will read its pickle."""

    def __init__(self, name: str, shape: tuple[int, ...], dtype: np.dtype[Any], card: int | None) -> None:
        self.name, self.shape, self.dtype, self.card = name, shape, dtype, card
        self._handle = Handle()  # which the call that makes it fills

    def __repr__(self) -> str:
        return f"State({self.name}, shape={self.shape}, dtype={self.dtype})"

    def __getstate__(self) -> dict[str, Any]:
        return {"name": self.name, "shape": self.shape, "dtype": self.dtype.name, "npz": saved(self._handle)}

    def __setstate__(self, stored: dict[str, Any]) -> None:
        self.name, self.shape, self.dtype, self.card = stored["name"], stored["shape"], np.dtype(stored["dtype"]), None
        self._handle = loaded(stored["name"], stored["dtype"], stored["npz"])


State.__module__ = BatchError.__module__ = "schur"  # the name that pickles keep
