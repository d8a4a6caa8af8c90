"""Calls on JAX's arrays, as two primitives: one for the call, and a linear one for its derivative.

The first is compiled to a call of the library with no Python in between. The second runs a rule's push, and its transpose the rule's pull.
"""

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

from ._call import host_array
from ._gradients import CONSTANTS, RULES, SECOND_ORDER, Arrays, Call, Framework, aligned, given, is_single, needs_double
from ._library import library
from ._operations import OPERATIONS
from ._plan import Plan, Shape, plan


def call(operation: str, values: Sequence[Any], parameters: tuple[Any, ...], check: bool) -> Any:
    op, dtype = OPERATIONS[operation], jnp.float32 if is_single(values) else jnp.result_type(float)
    working = jnp.result_type(float) if needs_double(op, values) else dtype

    def convert(name: str, value: Any) -> Any:
        if not any(isinstance(leaf, jax.Array) for leaf in jax.tree.leaves(value)):
            value = host_array(name, value)
        if name == "x" and working == jnp.float32 and not isinstance(value, jax.core.Tracer | list | tuple):
            _require_distinct_in_float32(np.asarray(value))
        return jnp.asarray(value, working)

    results = _run(Call(operation, parameters, check), given(op, values, convert))
    return op.results(**{name: array.astype(dtype) if array.dtype == working else array for name, array in results.items()})


def _require_distinct_in_float32(points: Any) -> None:
    """Refuses points that rounding moves by over 2⁻⁶ of their usual spacing. The lengthscale cannot serve, since it may be traced."""
    if points.ndim < 2 or points.dtype == np.float32:
        return
    for coordinate in np.moveaxis(points.astype(float), -1, 0):
        spacings, moved = np.diff(np.sort(coordinate)), abs(coordinate - coordinate.astype(np.float32))
        if (spacings > 0).any() and (moved > np.median(spacings[spacings > 0]) / 64).any():
            raise ValueError("float32 cannot tell the points of x apart finely enough; subtract an origin from them, or set jax_enable_x64")


def _plan(c: Call, names: Sequence[str], arrays: Sequence[Any]) -> Plan:
    forms = {name: (tuple(array.shape), np.dtype(array.dtype), None) for name, array in zip(names, arrays, strict=True)}
    return plan(c.op, (c.parameters, c.check, arrays[0].dtype if arrays else None, None, None), *map(forms.get, c.op.operands))


def _run(c: Call, operands: Arrays) -> Arrays:
    names, arrays = tuple(operands), list(operands.values())
    return dict(zip([slot.name for slot in _plan(c, names, arrays).results], _call_p.bind(*arrays, c=c, names=names), strict=True))


def _solve_lower(factor: Any, y: Any) -> Any:
    return jax.scipy.linalg.solve_triangular(*jnp.broadcast_arrays(factor, y), lower=True)


_FRAMEWORK = Framework(jnp, _run, _solve_lower, may_have_failed=True)


def _primitive(name: str, compute: Callable[..., Any], shapes: Callable[..., Any], ranks: Callable[..., Sequence[int]], platform: str | None) -> Any:
    """Defines a primitive whose arguments all broadcast over their batch axes."""
    primitive = Primitive(name)
    primitive.multiple_results = True
    primitive.def_impl(compute)
    primitive.def_abstract_eval(shapes)
    mlir.register_lowering(primitive, mlir.lower_fun(compute, multiple_results=True), platform=platform)

    def mapped(arrays: Sequence[Any], axes: Sequence[int | None], **parameters: Any) -> tuple[Any, list[int]]:
        results = primitive.bind(*aligned(jnp.moveaxis, arrays, axes, ranks(**parameters)), **parameters)
        return results, [0] * len(results)

    batching.primitive_batchers[primitive] = mapped
    return primitive


@functools.cache
def _target() -> str:
    jax.ffi.register_ffi_target("schur", jax.ffi.pycapsule(library().schur_xla_handler), platform="cpu")
    return "schur"


def _result_shapes(*arrays: Any, c: Call, names: tuple[str, ...]) -> list[Any]:
    return [jax.core.ShapedArray(slot.shape, slot.dtype) for slot in _plan(c, names, arrays).results]


@functools.partial(jax.jit, static_argnames=("c", "names"))
def _compute(*arrays: Any, c: Call, names: tuple[str, ...]) -> Any:
    p, operands = _plan(c, names, arrays), dict(zip(names, arrays, strict=True))
    buffers = [jnp.broadcast_to(operands[slot.name], slot.shape) if slot.expanded else operands[slot.name] for slot in p.operands]
    results = [jax.ShapeDtypeStruct(slot.shape, slot.dtype) for slot in p.results]
    return jax.ffi.ffi_call(_target(), results)(*buffers, request=p.request.decode() + "\0")


_call_p = _primitive("schur", _compute, _result_shapes, lambda c, names: [c.op.operands[name].rank for name in names], "cpu")


class _Linear(NamedTuple):
    """The derivative of a call. Its arguments are what the rule has saved, and then the tangents."""

    call: Call
    saved: tuple[str, ...]
    varying: tuple[str, ...]
    ranks: tuple[int, ...]  # of one member of each argument
    results: tuple[tuple[str, Shape], ...]  # with the shape of one member

    def batch(self, arrays: Sequence[Any]) -> Shape:
        return np.broadcast_shapes(*[array.shape[: array.ndim - rank] for array, rank in zip(arrays, self.ranks, strict=True)])

    def split(self, arrays: Sequence[Any]) -> tuple[Arrays, Arrays]:
        return dict(zip(self.saved, arrays, strict=False)), dict(zip(self.varying, arrays[len(self.saved) :], strict=True))


def _tangent_shapes(*arrays: Any, linear: _Linear) -> list[Any]:
    return [jax.core.ShapedArray(linear.batch(arrays) + member, arrays[0].dtype) for _, member in linear.results]


def _push(*arrays: Any, linear: _Linear) -> list[Any]:
    rule = linear.call.rule()
    pushed = rule.push(_FRAMEWORK, linear.call, *linear.split(arrays))
    tangents = [(pushed.get(name, 0 if name in rule.results else math.nan), member) for name, member in linear.results]
    return [jnp.broadcast_to(jnp.asarray(tangent, arrays[0].dtype), linear.batch(arrays) + member) for tangent, member in tangents]


def _pull(cotangents: Sequence[Any], *arrays: Any, linear: _Linear) -> list[Any]:
    saved, tangents = linear.split(arrays)
    bars = {name: bar for (name, _), bar in zip(linear.results, cotangents, strict=True) if not isinstance(bar, ad.Zero)}
    wanted = {name: tangent.aval.shape for name, tangent in tangents.items() if ad.is_undefined_primal(tangent)}
    found = linear.call.rule().pull(_FRAMEWORK, linear.call, saved, bars, wanted)
    return [None] * len(saved) + [found.get(name) for name in tangents]


_linear_p = _primitive("schur_derivative", _push, _tangent_shapes, lambda linear: linear.ranks, None)


def _jvp(arrays: Sequence[Any], tangents: Sequence[Any], *, c: Call, names: tuple[str, ...]) -> tuple[list[Any], list[Any]]:
    p = _plan(c, names, arrays)
    varying = {name: tangent for name, tangent in zip(names, tangents, strict=True) if not isinstance(tangent, ad.Zero)}
    results, saved = c.rule().linearize(_FRAMEWORK, c, dict(zip(names, arrays, strict=True)), varying, [slot.name for slot in p.results])
    results = {slot.name: jnp.broadcast_to(results[slot.name], slot.shape) for slot in p.results}
    # Whatever a rule saves is named after the operand that it is shaped like, but for a factor.
    ranks = tuple(2 if name == "l" else c.op.operands[name].rank for name in (*saved, *varying))
    members = tuple((slot.name, slot.shape[len(p.batch) :]) for slot in p.results if slot.name not in CONSTANTS)
    linear = _Linear(c, tuple(saved), tuple(varying), ranks, members)
    pushed = dict(zip(dict(members), _linear_p.bind(*saved.values(), *varying.values(), linear=linear), strict=True))
    return list(results.values()), [
        jnp.broadcast_to(pushed[name], result.shape) if name in pushed else ad.Zero(jax.typeof(result).to_tangent_aval())
        for name, result in results.items()
    ]


def _no_jvp(*_: Any, **__: Any) -> None:
    raise NotImplementedError(SECOND_ORDER)


ad.primitive_jvps[_call_p], ad.primitive_jvps[_linear_p], ad.primitive_transposes[_linear_p] = _jvp, _no_jvp, _pull


def _register(results: type[Any]) -> None:
    jax.tree_util.register_pytree_node(
        results, lambda r: (list(vars(r).values()), tuple(vars(r))), lambda names, leaves: results(**dict(zip(names, leaves, strict=True)))
    )


for _name in RULES:
    _register(OPERATIONS[_name].results)
