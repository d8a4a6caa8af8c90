"""One call, from whatever the caller gives to results. On small arrays its own time counts, so the common case comes first."""

import ctypes
from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
from numpy import empty, ndarray
from numpy.typing import NDArray

from . import _card
from ._plan import Form, Operation, Plan, Settings, Slot, plan
from ._results import BatchError, Lazy, Results, State

Array = NDArray[Any]
Errors = Literal["raise", "status"]
Out = Results[Any] | Mapping[str, Any] | None

# An array's address is the first field after Python's own header, where NumPy's binary interface has it for every
# compiled extension. Asking its attribute ctypes instead, for each array, would take longer than a small solve.
# This pointer starts one header from address 0, so its word id(array) // _WORD is that field.
_FIRST_FIELDS, _WORD = ctypes.cast(object.__basicsize__, ctypes.POINTER(ctypes.c_size_t)), ctypes.sizeof(ctypes.c_size_t)


def call(op: Operation, operands: Sequence[Any], settings: Settings, out: Out, errors: Errors, first_member: int = 0) -> Any:
    """Takes a value, or None, for each of the operation's operands."""
    if errors != "raise":
        check_errors(errors)
    given: list[Any] = []
    forms: list[Form | None] = []
    lazy = False
    for value in operands:
        if value is None:
            forms.append(None)
        elif type(value) is ndarray:
            given.append(value)
            forms.append((value.shape, value.dtype, None))
        else:
            value, form = _take(op, list(op.operands)[len(forms)], value)
            lazy = lazy or _is_lazy(value)
            given.append(value)
            forms.append(form)
    p = plan(op, settings, *forms)
    if lazy:
        from . import _dask

        if out is not None:
            raise ValueError("out is given with Dask arrays, whose results are lazy; store those with dask.array.store")
        return _dask.call(p, given, settings, errors)

    spans: list[int] = []
    for i, slot in enumerate(p.operands):
        value = given[i]
        if p.plain and value.dtype is slot.dtype and value.flags.carray and not slot.expanded:
            spans += _FIRST_FIELDS[id(value) // _WORD], value.nbytes
        else:
            given[i] = value = _converted(slot, value)  # which must outlive the call
            spans += _span(value)
    if p.plain and out is None:
        arrays = {}
        for slot in p.results:
            arrays[slot.name] = value = empty(slot.shape, slot.dtype)
            spans += _FIRST_FIELDS[id(value) // _WORD], value.nbytes
    else:
        arrays = _destinations(p, out, spans, given)
    failures = p.run(spans, first_member)
    results = op.results(**arrays)
    if failures is not None and errors == "raise":
        raise BatchError(failures + (", counting along the flattened batch" if len(p.batch) > 1 else ""), results)
    return results


def check_errors(errors: str) -> None:
    if errors not in ("raise", "status"):
        raise ValueError(f'errors is {errors!r}; wanted "raise" or "status"')


def _take(op: Operation, name: str, value: Any) -> tuple[Any, Form]:
    """Returns an operand that is no NumPy array as one, or as a State, a Dask array or a loan from a card."""
    if isinstance(value, Results):
        return _take(op, name, getattr(value, name))
    if isinstance(value, State):
        return value, (value.shape, value.dtype, value.card)
    if _is_lazy(value):
        from . import _dask

        value = _dask.take(name, value)
        return value, (value.shape, value.dtype, None)
    if _card.holds(value):
        loan = _card.Loan(name, value)
        return loan, (loan.shape, loan.dtype, loan.card)
    array = host_array(name, value)
    return array, (array.shape, None if isinstance(value, int | float | list | tuple | range) else array.dtype, None)


def _is_lazy(value: Any) -> bool:
    return isinstance(value, Lazy) or (hasattr(value, "__dask_graph__") and value.__dask_graph__() is not None)


def host_array(name: str, value: Any) -> Array:
    """Returns an operand as a NumPy array, with NaN for None, for pandas' NA and for what is masked."""
    try:
        array = np.asarray(_unmasked(value))
        if array.dtype == object:
            return np.array([np.nan if type(entry).__name__ == "NAType" else entry for entry in array.flat], float).reshape(array.shape)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} is no array of numbers, with rows of one length: {error}") from error
    return array


def _unmasked(value: Any) -> Any:
    if isinstance(value, np.ma.MaskedArray):
        return np.where(value.mask, np.nan, value.data)
    if isinstance(value, list | tuple) and value and isinstance(value[0], list | tuple | ndarray):
        return [_unmasked(row) for row in value]
    return value


def _converted(slot: Slot, value: Any) -> Any:
    """Returns an operand as the library wants it. That is a copy only if its type, layout or shape is not."""
    if slot.kept != isinstance(value, State):
        raise TypeError(f"{slot.name} is {'no' if slot.kept else 'a'} factorization or fitted process")
    if isinstance(value, State | _card.Loan):
        if slot.expanded or value.dtype != slot.dtype:
            raise ValueError(
                f"{slot.name} is {value.dtype} of shape {value.shape}, and {'a state' if slot.kept else 'an array on a card'} "
                f"is not converted; wanted {slot.dtype} of shape {slot.shape}"
            )
        return value
    if value.dtype.kind not in "biufO":
        raise TypeError(f"{slot.name} holds {value.dtype}; wanted real numbers")
    if slot.dtype.kind == "i" and value.dtype.kind in "fO" and not ((abs(value) < 2**53).all() and (value % 1 == 0).all()):
        raise ValueError(f"{slot.name} should hold whole numbers")
    return np.require(np.broadcast_to(value, slot.shape) if slot.expanded else value, slot.dtype, ("C", "A"))


def _span(value: Any) -> tuple[int, int]:
    if isinstance(value, State):
        return ctypes.addressof(value._handle.value), ctypes.sizeof(value._handle.value)
    return value.ctypes.data if isinstance(value, ndarray) else value.address, value.nbytes


def _destinations(p: Plan, out: Out, spans: list[int], alive: list[Any]) -> dict[str, Any]:
    """Returns the results, from out or new. It adds their memory to the spans, and what holds that to alive."""
    offered = dict(vars(out) if isinstance(out, Results) else {} if out is None else _mapping(out))
    arrays: dict[str, Any] = {}
    for slot in p.results:
        array = memory = offered.pop(slot.name, None)
        if slot.kept:  # which is never written twice
            array = memory = State(slot.name, slot.shape, slot.dtype, p.card)
        elif array is not None:
            memory = _writable(slot, array, p.card if slot.on_card else None)
        elif p.card is not None and slot.on_card:
            array = memory = _card.CardArray(slot.shape, slot.dtype, p.card)
        else:
            array = memory = empty(slot.shape, slot.dtype)
        arrays[slot.name] = array
        alive.append(memory)
        spans += _span(memory)
    if offered:
        raise ValueError(f"out has {', '.join(offered)}, but the results are {', '.join(arrays)}")
    return arrays


def _mapping(out: object) -> Mapping[str, Any]:
    if not isinstance(out, Mapping):
        raise TypeError(f'out is a {type(out).__name__}; wanted earlier results, or arrays by name as in out={{"x": x}}')
    return out


def _writable(slot: Slot, array: Any, card: int | None) -> Any:
    name = f"out[{slot.name!r}]"
    if card is None:
        if not isinstance(array, ndarray) or not array.flags.carray:
            raise ValueError(f"{name} should be a NumPy array that is writable and in C order")
    elif not _card.holds(array) or (array := _card.Loan(name, array)).card != card:
        raise ValueError(f"{name} should be on card {card}, like the operands")
    if (array.shape, array.dtype) != (slot.shape, slot.dtype):
        raise ValueError(f"{name} is {array.dtype} of shape {array.shape}; wanted {slot.dtype} of shape {slot.shape}")
    return array
