"""All that follows from a call's shapes and settings alone. It is worked out once, and kept."""

import functools
import json
import math
import operator
import os
import struct
import sys
import time
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ._library import ask, check, interruptibly, library, reworded
from ._results import Results

Shape = tuple[int, ...]
# An operand's shape; its type, or None for plain numbers, which take any; and its card, or None for the host.
Form = tuple[Shape, np.dtype[Any] | None, int | None]
# The parameters in the operation's order, and then the keywords check, dtype, backend and threads.
Settings = tuple[tuple[Any, ...], bool, Any, str | None, int | None]

FLOAT64, FLOAT32 = np.dtype(np.float64), np.dtype(np.float32)

# A call is made from another thread, so that Ctrl-C can end it, unless it is this small or its last run was this short.
_FEW_BYTES, _SHORT_SECONDS = 4 << 10, 0.01


class Operand(NamedTuple):
    """What the catalogue says of an operand."""

    rank: int
    symmetric: bool = False
    repeated: bool = False  # may be one number for all its entries
    wide: bool = False  # better given in float64 even to a call in float32
    kept: bool = False  # a State


@dataclass(frozen=True, eq=False)
class Operation:
    """An entry of the catalogue."""

    name: str
    results: type[Results[Any]]
    operands: dict[str, Operand]
    parameters: dict[str, Any]  # and their defaults

    def lead(self, name: str, shape: Shape) -> Shape:
        """Returns the axes of an operand that make a batch."""
        return tuple(shape[: max(0, len(shape) - self.operands[name].rank)])

    def ordered(self, parameters: Mapping[str, Any]) -> tuple[Any, ...]:
        """Returns a value for each parameter, from among these or else its default."""
        return tuple(parameters.get(name, default) for name, default in self.parameters.items())


@dataclass(frozen=True, slots=True)
class Slot:
    """An array that the library takes or fills."""

    name: str
    shape: Shape
    dtype: np.dtype[Any]
    expanded: bool  # whether the operand has to be broadcast to that shape
    kept: bool
    on_card: bool


_defaults: dict[str, Any] = {}


def configure(*, backend: str | None = None, threads: int | None = None) -> None:
    """Sets, for this process, where arrays on the host are computed on. None restores a default.

    backend is "cpu", "gonum", "cuda", "cuda:1" for another card, or "auto" for a card if one works. The default is
    SCHUR_BACKEND, or else "cpu". threads limits those of one call. The default is OMP_NUM_THREADS, or else all.
    """
    _defaults.update(backend=backend, threads=threads)
    plan.cache_clear()


def place(backend: str | None, threads: int | None) -> dict[str, Any]:
    """Returns the fields of a request that say where to compute."""
    if threads is None and (threads := _defaults.get("threads")) is None:
        outermost = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
        threads = int(outermost) if outermost.isdigit() else 0
    elif operator.index(threads) < 1:
        raise ValueError(f"threads is {threads}; wanted a whole number from 1")
    return {"backend": backend or _defaults.get("backend") or os.environ.get("SCHUR_BACKEND") or "cpu", "threads": int(threads)}


def indices(given: Iterable[int] | None) -> tuple[int, ...] | None:
    """Returns a parameter that lists indices in a form that can be hashed."""
    listed = () if given is None else tuple(given)
    if any(isinstance(each, bool | np.bool_) for each in listed):
        raise TypeError("a mask is given in place of indices; numpy.flatnonzero turns it into those")
    return None if given is None else tuple(map(operator.index, listed))


def _plain(value: Any) -> Any:
    """Returns a parameter as JSON can hold it."""
    value = value.item() if isinstance(value, np.generic) else value
    return math.copysign(sys.float_info.max, value) if isinstance(value, float) and math.isinf(value) else value


def _is_narrow(dtype: np.dtype[Any] | None) -> bool:
    return dtype is not None and dtype.kind == "f" and dtype.itemsize <= 4


def _precision(forms: Mapping[str, Form], op: Operation, asked: Any) -> np.dtype[Any]:
    kept = [dtype for name, (_, dtype, _) in forms.items() if op.operands[name].kept and dtype is not None]
    floats = [dtype for _, dtype, _ in forms.values() if dtype is not None and dtype.kind == "f"]
    if asked is None:
        return kept[0] if kept else FLOAT32 if floats and all(map(_is_narrow, floats)) else FLOAT64
    if np.dtype(asked) not in (FLOAT64, FLOAT32):
        raise ValueError(f"dtype is {np.dtype(asked)}; wanted float64 or float32")
    return FLOAT32 if np.dtype(asked) == FLOAT32 else FLOAT64


def _batch(leads: Mapping[str, Shape]) -> Shape:
    try:
        return np.broadcast_shapes(*leads.values())
    except ValueError:
        sizes = ", ".join(f"{name} has {'×'.join(map(str, lead))} members" for name, lead in leads.items() if lead)
        raise ValueError(f"batch sizes differ, and do not broadcast: {sizes}") from None


def _card(forms: Mapping[str, Form], backend: str | None) -> int | None:
    cards = sorted({card for _, _, card in forms.values() if card is not None})
    if len(cards) > 1:
        raise ValueError(f"the operands are on cards {cards}; wanted them on one")
    if cards and backend not in (None, "auto", "cuda", f"cuda:{cards[0]}"):
        raise ValueError(f"backend is {backend!r}, but the operands are on card {cards[0]}")
    return cards[0] if cards else None


class Plan:
    """A request that the library has accepted. It sees a batch as one axis, and an operand with one member as shared."""

    def __init__(self, op: Operation, settings: Settings, forms: Mapping[str, Form]) -> None:
        parameters, checked, dtype, backend, threads = settings
        leads = {name: op.lead(name, shape) for name, (shape, _, _) in forms.items()}
        batch = _batch(leads)
        count = math.prod(batch)
        batched = {name for name, lead in leads.items() if lead and (math.prod(lead) != 1 or count == 1 or op.operands[name].kept)}
        wide = [form for name, form in forms.items() if op.operands[name].wide]
        self.operation, self.dtype, self.card = op, _precision(forms, op, dtype), _card(forms, backend)
        request = {
            "operation": op.name,
            "operands": {name: (count,) * (name in batched) + forms[name][0][len(lead) :] for name, lead in leads.items()},
            "parameters": {
                name.replace("_", "-"): _plain(value)
                for (name, default), value in zip(op.parameters.items(), parameters, strict=True)
                if value is not None and value != default
            },
            "type": self.dtype.name,
            "wide": any(shape and not _is_narrow(t) for shape, t, _ in wide) and all(card is None for _, _, card in wide),
            "on_card": [name for name, (_, _, card) in forms.items() if card is not None],
            "check": bool(checked),
            **place(backend if self.card is None else f"cuda:{self.card}", threads),
        }
        self.request = json.dumps(request, allow_nan=False).encode()
        reply = json.loads(ask(library().schur_describe, self.request))
        self.batch: Shape = batch or (reply["members"],) * reply["batched"]  # which an operand's length may give
        self.whole: bool = reply["whole"]
        for note in reply.get("notes", ()):
            warnings.warn(reworded(note), stacklevel=5)

        def slot(entry: dict[str, Any], lead: Shape, expanded: bool = False) -> Slot:
            kept = entry["type"] == "handle"
            dtype = self.dtype if kept else np.dtype(entry["type"])
            return Slot(entry["name"], lead + tuple(entry["shape"]), dtype, expanded, kept, entry["on_card"])

        self.operands = [
            slot(entry, batch, math.prod(leads[name]) != count) if (name := entry["name"]) in batched else slot(entry, ())
            for entry in reply["operands"]
        ]
        self.results = [slot(entry, self.batch) for entry in reply["results"]]
        slots = self.operands + self.results
        self.plain = self.card is None and not any(s.kept for s in slots)
        self._pack, self._count, self._run = struct.Struct("PN" * len(slots)).pack, len(slots), library().schur_run
        self._tiny = self.plain and sum(math.prod(s.shape) * s.dtype.itemsize for s in slots) <= _FEW_BYTES
        self._seconds = math.inf

    def run(self, spans: list[int], first_member: int) -> str | None:
        """Takes the address and the size of each slot. If some members fail, it returns the message."""
        packed = self._pack(*spans)
        if self._tiny:
            error = self._run(self.request, packed, self._count, first_member, 0)
            return None if error is None else check(error)

        def work(token: int) -> str | None:
            return check(self._run(self.request, packed, self._count, first_member, token))

        start, was_short, self._seconds = time.perf_counter(), self._seconds < _SHORT_SECONDS, math.inf
        failures: str | None = work(0) if was_short else interruptibly(work)
        self._seconds = time.perf_counter() - start
        return failures


@functools.lru_cache(maxsize=1024)
def plan(op: Operation, settings: Settings, *forms: Form | None) -> Plan:
    """Takes a form, or None, for each of the operation's operands."""
    return Plan(op, settings, {name: form for name, form in zip(op.operands, forms, strict=True) if form is not None})
