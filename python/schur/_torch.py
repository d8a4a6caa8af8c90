"""Calls on PyTorch's tensors, as one autograd.Function."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch.utils import _pytree

from . import _call
from ._card import CardArray
from ._gradients import CONSTANTS, RULES, Arrays, Call, Framework, aligned, given, is_single, needs_double
from ._operations import OPERATIONS
from ._plan import Plan, Settings, plan
from ._results import BatchError


def call(operation: str, values: Sequence[Any], parameters: tuple[Any, ...], check: bool, errors: _call.Errors) -> Any:
    _call.check_errors(errors)
    op, dtype = OPERATIONS[operation], torch.float32 if is_single(values) else torch.float64
    working = torch.float64 if needs_double(op, values) else dtype
    device = next((value.device for value in values if isinstance(value, torch.Tensor) and value.is_cuda), "cpu")

    def convert(name: str, value: Any) -> torch.Tensor:
        tensor = value if isinstance(value, torch.Tensor) else torch.from_numpy(np.array(_call.host_array(name, value), float))
        return tensor.to(device=device, dtype=working)

    results = _run(Call(operation, parameters, check), given(op, values, convert), errors)
    return op.results(**{name: tensor.to(dtype) if tensor.is_floating_point() else tensor for name, tensor in results.items()})


def _settings(c: Call, dtype: torch.dtype) -> Settings:
    return c.parameters, c.check, "float32" if dtype == torch.float32 else "float64", None, None


def _plan(c: Call, operands: Arrays) -> Plan:
    settings = _settings(c, next(iter(operands.values())).dtype if operands else torch.float64)
    return plan(c.op, settings, *[(tuple(operands[name].shape), None, None) if name in operands else None for name in c.op.operands])


def _run(c: Call, operands: Arrays, errors: _call.Errors = "status") -> Arrays:
    names = tuple(slot.name for slot in _plan(c, operands).results)
    return dict(zip(names, _Function.apply(_Node(c, tuple(operands), names, errors), *operands.values()), strict=True))


class _Node:
    """What a call's tensors are. It is no tuple, since torch.func would look inside one."""

    def __init__(self, c: Call, operands: tuple[str, ...], results: tuple[str, ...], errors: _call.Errors) -> None:
        self.call, self.operands, self.results, self.errors = c, operands, results, errors
        self.framework = Framework(torch, _run, functools.partial(torch.linalg.solve_triangular, upper=False), errors == "status")


def _tensor(array: Any) -> torch.Tensor:
    return torch.from_dlpack(array) if isinstance(array, CardArray) else torch.from_numpy(array)


class _Function(torch.autograd.Function):  # type: ignore[misc,unused-ignore]
    @staticmethod
    def forward(node: _Node, *tensors: torch.Tensor) -> tuple[torch.Tensor, ...]:
        c, operands = node.call, {name: tensor.detach() for name, tensor in zip(node.operands, tensors, strict=True)}
        arrays: Arrays = {}
        for slot in _plan(c, operands).operands:
            tensor = operands[slot.name].expand(slot.shape) if slot.expanded else operands[slot.name]
            arrays[slot.name] = tensor.contiguous() if tensor.is_cuda else tensor.numpy(force=True)
        try:
            results = _call.call(c.op, [arrays.get(name) for name in c.op.operands], _settings(c, tensors[0].dtype), None, node.errors)
        except BatchError as error:
            error.results = c.op.results(**{name: _tensor(array) for name, array in vars(error.results).items()})
            raise
        return tuple(_tensor(array) for array in vars(results).values())

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], outputs: tuple[torch.Tensor, ...]) -> None:
        ctx.node, results = inputs[0], dict(zip(inputs[0].results, outputs, strict=True))
        ctx.set_materialize_grads(False)
        ctx.mark_non_differentiable(*[tensor for name, tensor in results.items() if name in CONSTANTS])
        ctx.shapes = [tensor.shape for tensor in outputs]
        kept = {name: results[name] for name in ("x", "l") if name in results}  # all that a rule reads of its results
        ctx.kept = tuple(kept)
        ctx.save_for_backward(*inputs[1:], *kept.values())
        ctx.save_for_forward(*inputs[1:], *kept.values())

    @staticmethod
    def backward(ctx: Any, *cotangents: torch.Tensor | None) -> tuple[torch.Tensor | None, ...]:
        node = ctx.node
        operands, saved = _saved(ctx, [name for name, needed in zip(node.operands, ctx.needs_input_grad[1:], strict=True) if needed])
        bars = {name: bar for name, bar in zip(node.results, cotangents, strict=True) if bar is not None and name not in CONSTANTS}
        found = node.call.rule().pull(node.framework, node.call, saved, bars, {name: tensor.shape for name, tensor in operands.items()})
        return None, *[found.get(name) for name in node.operands]

    @staticmethod
    def jvp(ctx: Any, _: None, *tangents: torch.Tensor | None) -> tuple[torch.Tensor | None, ...]:
        node, rule = ctx.node, ctx.node.call.rule()
        varying = {name: tangent for name, tangent in zip(node.operands, tangents, strict=True) if tangent is not None}
        pushed, like = rule.push(node.framework, node.call, _saved(ctx, list(varying))[1], varying), ctx.saved_tensors[0]
        return tuple(
            None if name in CONSTANTS else pushed.get(name, 0 if name in rule.results else math.nan) + like.new_zeros(shape)
            for name, shape in zip(node.results, ctx.shapes, strict=True)
        )

    @staticmethod
    def vmap(_: Any, axes: tuple[int | None, ...], node: _Node, *tensors: torch.Tensor) -> tuple[tuple[torch.Tensor, ...], int]:
        ranks = [node.call.op.operands[name].rank for name in node.operands]
        return _Function.apply(node, *aligned(torch.movedim, tensors, axes[1:], ranks)), 0


def _saved(ctx: Any, varying: list[str]) -> tuple[Arrays, Arrays]:
    """Returns the operands that vary, and what the rule saves. A gradient is found only now, since it may never be asked for."""
    node, tensors = ctx.node, ctx.saved_tensors
    operands, results = dict(zip(node.operands, tensors, strict=False)), dict(zip(ctx.kept, tensors[len(node.operands) :], strict=True))
    return {name: operands[name] for name in varying}, node.call.rule().save(node.framework, node.call, operands, results, varying)


def _register(results: type[Any]) -> None:
    _pytree.register_pytree_node(
        results, lambda r: (list(vars(r).values()), tuple(vars(r))), lambda leaves, names: results(**dict(zip(names, leaves, strict=True)))
    )


for _name in RULES:
    _register(OPERATIONS[_name].results)
