"""Calls on Dask arrays: a task for each block of the batch. Dask does all the scheduling."""

import functools
import itertools
import math
import operator
from collections.abc import Sequence
from typing import Any

import dask
import dask.array as da
import numpy as np
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph

from . import _call
from ._operations import OPERATIONS
from ._plan import Plan, Settings, Shape
from ._results import BatchError, Lazy, State

Chunks = tuple[tuple[int, ...], ...]


class LazyState(Lazy):
    """A factorization or a fitted process of which each block of the batch has its own State."""

    def __init__(self, blocks: Any, shape: Shape, dtype: np.dtype[Any]) -> None:
        self.blocks, self.shape, self.dtype = blocks, shape, dtype

    def persist(self) -> "LazyState":
        """Returns the state computed and kept in the workers' memory, so that later calls do not repeat that work."""
        return LazyState(self.blocks.persist(), self.shape, self.dtype)


def take(name: str, value: Any) -> Any:
    array = value if isinstance(value, LazyState) else da.asarray(value)
    if any(map(math.isnan, array.shape)):
        raise ValueError(f"{name} has blocks of unknown size; call its compute_chunk_sizes first")
    return array


def call(p: Plan, given: Sequence[Any], settings: Settings, errors: _call.Errors) -> Any:
    op, operands = p.operation, {slot.name: value for slot, value in zip(p.operands, given, strict=True)}
    chunks = _chunks(p, operands)
    sources = {name: _source(op.lead(name, value.shape), value, chunks) for name, value in operands.items()}
    parameters, check, _, backend, threads = settings
    solve = functools.partial(_solve_block, op.name, tuple(operands), (parameters, check, p.dtype, backend, threads), errors)
    label = f"{op.name}-{tokenize(solve.args, chunks, [source.name for source in sources.values()])}"

    starts = [list(itertools.accumulate(lengths, initial=0)) for lengths in chunks]
    blocks = list(np.ndindex(*map(len, chunks)))
    tasks = {}
    for block in blocks:
        first = sum(starts[axis][i] * math.prod(p.batch[axis + 1 :]) for axis, i in enumerate(block))
        keys = [_key(source, len(op.lead(name, operands[name].shape)), block) for name, source in sources.items()]
        tasks[label, *block] = (solve, first, *keys)
    solved = da.Array(HighLevelGraph.from_collections(label, tasks, list(sources.values())), label, chunks, dtype=object)

    results = {}
    for slot in p.results:
        name, member = f"{slot.name}-{label}", () if slot.kept else slot.shape[len(p.batch) :]
        picks = {(name, *block, *[0] * len(member)): (operator.itemgetter(slot.name), (label, *block)) for block in blocks}
        graph = HighLevelGraph.from_collections(name, picks, [solved])
        array = da.Array(graph, name, chunks + tuple((length,) for length in member), dtype=object if slot.kept else slot.dtype)
        results[slot.name] = LazyState(array, slot.shape, slot.dtype) if slot.kept else array
    return op.results(**results)


def _chunks(p: Plan, operands: dict[str, Any]) -> Chunks:
    """Cuts the batch as its state is cut, or else each axis as the first Dask array that has it."""
    op, chunks = p.operation, [(length,) for length in p.batch]
    leads = {name: op.lead(name, value.shape) for name, value in operands.items()}
    draws = "seed" in op.parameters
    for name, value in operands.items():
        if leads[name] and isinstance(value, State | LazyState):
            if leads[name] != p.batch:
                raise ValueError(f"{name} is a batch of shape {leads[name]}, and a state is not broadcast; wanted {p.batch}")
            own: Chunks = value.blocks.chunks if isinstance(value, LazyState) else tuple(chunks)
            if draws and any(len(lengths) > 1 for lengths in own[1:]):
                raise ValueError(f"to draw from {name}, make it from arrays that are cut only along their first axis")
            return own
    # A member's random numbers go by its place in the flattened batch, so a block that draws must be a run of those.
    for axis in range(0 if p.whole else min(1, len(chunks)) if draws else len(chunks)):
        for name, value in operands.items():
            position = axis - len(chunks) + len(leads[name])
            if isinstance(value, da.Array) and position >= 0 and leads[name][position] == p.batch[axis]:
                chunks[axis] = value.chunks[position]
                break
    return tuple(chunks)


def _source(lead: Shape, value: Any, chunks: Chunks) -> Any:
    """Returns an operand as a Dask array that is cut like the batch, with members whole. A shared one is one block, and is sent once."""
    if isinstance(value, LazyState):
        return value.blocks
    if isinstance(value, State):
        return da.from_delayed(dask.delayed(value, traverse=False), lead, dtype=object)
    own = [lengths if sum(lengths) == length else -1 for length, lengths in zip(lead, chunks[len(chunks) - len(lead) :], strict=True)]
    cuts = (*own, *[-1] * (value.ndim - len(lead)))
    return value.rechunk(cuts) if isinstance(value, da.Array) else da.from_array(value, cuts)


def _key(source: Any, lead_rank: int, block: tuple[int, ...]) -> tuple[Any, ...]:
    index = (*block[len(block) - lead_rank :], *[0] * (source.ndim - lead_rank))
    return source.name, *[i if count > 1 else 0 for i, count in zip(index, source.numblocks, strict=True)]


def _solve_block(operation: str, names: Sequence[str], settings: Settings, errors: _call.Errors, first: int, *blocks: Any) -> Any:
    op, given = OPERATIONS[operation], dict(zip(names, blocks, strict=True))
    try:
        return vars(_call.call(op, [given.get(name) for name in op.operands], settings, None, errors, first))
    except BatchError as error:
        raise BatchError(f"in the block that starts at member {first}, {error}", error.results) from None
