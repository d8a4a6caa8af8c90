"""The rules of differentiation, which PyTorch and JAX share.

A rule saves what it needs of a call. From that, push takes the operands' tangents to the results', and pull takes the
results' cotangents back to the operands', with one of the engine's adjoints. All arrays broadcast over their batch axes.
"""

import abc
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ._operations import OPERATIONS
from ._plan import Operation, Shape

Arrays = dict[str, Any]

# Results that do not change smoothly with the operands, or are no part of the answer.
CONSTANTS = frozenset({"status", "observed", "sign", "jitter", "condition"})

SECOND_ORDER = "schur has first derivatives only, and cannot differentiate them again, or a call with gradient=True"


class Call(NamedTuple):
    """All of a call but its arrays, in a form that can be hashed."""

    operation: str
    parameters: tuple[Any, ...]
    check: bool = False

    @property
    def op(self) -> Operation:
        return OPERATIONS[self.operation]

    @property
    def named(self) -> dict[str, Any]:
        return dict(zip(self.op.parameters, self.parameters, strict=True))

    def to(self, operation: str, **changes: Any) -> "Call":
        """Returns a call of another operation, with the parameters that it shares."""
        return Call(operation, OPERATIONS[operation].ordered(self.named | changes))

    def is_symmetric(self, name: str) -> bool:
        return self.op.operands[name].symmetric and not self.named.get("general")

    def rule(self) -> "Rule":
        if self.operation not in RULES or self.named.get("gradient"):
            raise NotImplementedError(SECOND_ORDER)
        return RULES[self.operation]


class Framework(NamedTuple):
    """What a rule needs of PyTorch or JAX."""

    xp: Any  # the module of functions on arrays
    run: Callable[[Call, Arrays], Arrays]  # in which a member that fails gets NaN
    solve_lower: Callable[[Any, Any], Any]
    may_have_failed: bool  # whether some members of the call itself may have

    def mirrored(self, a: Any) -> Any:
        """Returns the symmetric matrix that the engine reads."""
        return self.xp.tril(a) + self.xp.tril(a, -1).mT

    def onto_lower(self, g: Any) -> Any:
        """The transpose of mirrored: turns a symmetric derivative into that by the triangle which is read."""
        return self.xp.tril(g) + self.xp.tril(g, -1)

    def unless(self, idle: Any, array: Any, rank: int) -> Any:
        """Returns zeros for the members that the loss ignores, so that the NaN of one that has failed goes no further."""
        return self.xp.where(_expanded(idle, rank), 0, array)


def _expanded(per_member: Any, rank: int) -> Any:
    return per_member[(..., *[None] * rank)]


def _member_sum(array: Any, rank: int) -> Any:
    return array.sum(tuple(range(-rank, 0))) if rank else array


def _summed_to(array: Any, shape: Shape) -> Any:
    """Undoes a broadcast."""
    padded = (1,) * (array.ndim - len(shape)) + tuple(shape)
    axes = tuple(axis for axis, length in enumerate(padded) if length != array.shape[axis])
    return (array.sum(axes) if axes else array).reshape(shape)


class Rule(abc.ABC):
    results: tuple[str, ...]  # those that have derivatives

    @abc.abstractmethod
    def save(self, fw: Framework, call: Call, operands: Arrays, results: Arrays, varying: Collection[str]) -> Arrays:
        """Returns what push and pull need, to differentiate by the operands that vary."""

    def linearize(self, fw: Framework, call: Call, operands: Arrays, varying: Collection[str], names: Sequence[str]) -> tuple[Arrays, Arrays]:
        """Makes the call too, and returns the named results with what is saved."""
        results = fw.run(call, operands)
        return results, self.save(fw, call, operands, results, varying)

    @abc.abstractmethod
    def _push(self, fw: Framework, call: Call, saved: Arrays, tangents: Arrays) -> Arrays:
        """Takes symmetric tangents for symmetric operands."""

    @abc.abstractmethod
    def _pull(self, fw: Framework, call: Call, saved: Arrays, cotangents: Arrays, wanted: Mapping[str, Shape]) -> Arrays:
        """Returns each member's derivatives, or their sums. Those by symmetric operands are symmetric."""

    def push(self, fw: Framework, call: Call, saved: Arrays, tangents: Arrays) -> Arrays:
        return self._push(fw, call, saved, {name: fw.mirrored(t) if call.is_symmetric(name) else t for name, t in tangents.items()})

    def pull(self, fw: Framework, call: Call, saved: Arrays, cotangents: Arrays, wanted: Mapping[str, Shape]) -> Arrays:
        """Takes the cotangents that are not known to be zero, and the shapes of the operands whose derivatives are wanted."""
        if others := [name for name in cotangents if name not in self.results]:
            raise NotImplementedError(
                f"{call.operation} has derivatives of {' and '.join(self.results)}, but not of {' or '.join(others)}; "
                "to use that as a constant, detach it or stop its gradient"
            )
        found = self._pull(fw, call, saved, cotangents, wanted) if cotangents else {}
        sums = {name: _summed_to(found[name], shape) for name, shape in wanted.items() if name in found}
        return {name: fw.onto_lower(g) if call.is_symmetric(name) else g for name, g in sums.items()}


class _Cholesky(Rule):
    results = ("l", "logdet")

    def save(self, fw: Framework, call: Call, operands: Arrays, results: Arrays, varying: Collection[str]) -> Arrays:
        return {"l": results["l"]}

    def _push(self, fw: Framework, call: Call, saved: Arrays, tangents: Arrays) -> Arrays:
        """With S = L⁻¹·dA·L⁻ᵀ, dL = L·(the lower triangle of S, with its diagonal halved), and d logdet = tr S."""
        factor = saved["l"]
        s = fw.solve_lower(factor, fw.solve_lower(factor, tangents["a"]).mT)
        return {"l": factor @ fw.onto_lower(s) / 2, "logdet": fw.xp.linalg.diagonal(s).sum(-1)}

    def _pull(self, fw: Framework, call: Call, saved: Arrays, cotangents: Arrays, wanted: Mapping[str, Shape]) -> Arrays:
        l_bar = cotangents["l"] if "l" in cotangents else fw.xp.zeros_like(saved["l"])
        bars = {"l_bar": l_bar} | ({"logdet_bar": cotangents["logdet"]} if "logdet" in cotangents else {})
        a_bar = fw.run(call.to("cholesky-adjoint"), saved | bars)["grad_a"]
        return {"a": fw.unless(_ignored(l_bar, bars.get("logdet_bar")), a_bar, 2) if fw.may_have_failed else a_bar}


def _ignored(matrix_bar: Any, logdet_bar: Any) -> Any:
    ignored = (matrix_bar == 0).all(-1).all(-1)
    return ignored if logdet_bar is None else ignored & (logdet_bar == 0)


class _Solve(Rule):
    """For X = M⁻¹Y, where the operands other than Y make M. Within it, a right side that is a vector is a column."""

    results = ("x", "logdet")

    def __init__(self, change: Callable[[Arrays, Arrays, Any], list[Any]]) -> None:
        self._change = change  # gives the terms of dM·X

    def save(self, fw: Framework, call: Call, operands: Arrays, results: Arrays, varying: Collection[str]) -> Arrays:
        matrix = {name: array for name, array in operands.items() if name not in ("y", "rhs")}
        return matrix | {"y" if "y" in operands else "rhs": results["x"]}

    @staticmethod
    def _parts(saved: Arrays) -> tuple[Arrays, Any, bool]:
        """Returns the operands of M, X, and whether the right side is a vector."""
        matrix = {name: array for name, array in saved.items() if name not in ("y", "rhs")}
        return (matrix, saved["y"][..., None], True) if "y" in saved else (matrix, saved["rhs"], False)

    def _push(self, fw: Framework, call: Call, saved: Arrays, tangents: Arrays) -> Arrays:
        """dX = M⁻¹(dY − dM·X). The derivatives of logdet are the adjoint's, for no right sides."""
        matrix, x, is_vector = self._parts(saved)
        dy = tangents["y"][..., None] if "y" in tangents else tangents.get("rhs", 0)
        rhs = dy - sum(self._change(matrix, tangents, x), fw.xp.zeros_like(x))
        dx = fw.run(call.to(call.operation, condition=False), matrix | {"rhs": rhs})["x"]
        pushed = {"x": dx[..., 0] if is_vector else dx}
        if varying := [name for name in matrix if name in tangents]:
            none = _summed_to(x[..., :0], (x.shape[-2], 0))
            by = fw.run(call.to(call.operation + "-adjoint"), matrix | {"x": none, "x_bar": none, "logdet_bar": none.sum() + 1})
            pushed["logdet"] = sum(_member_sum(by["grad_" + name] * tangents[name], call.op.operands[name].rank) for name in varying)
        return pushed

    def _pull(self, fw: Framework, call: Call, saved: Arrays, cotangents: Arrays, wanted: Mapping[str, Shape]) -> Arrays:
        xp, (matrix, x, is_vector) = fw.xp, self._parts(saved)
        x_bar = xp.zeros_like(x) if "x" not in cotangents else cotangents["x"][..., None] if is_vector else cotangents["x"]
        logdet_bar, batch, (n, k) = cotangents.get("logdet"), x_bar.shape[:-2], x_bar.shape[-2:]
        if fw.may_have_failed:
            ignored = _ignored(x_bar, logdet_bar)
            x = fw.unless(ignored, x, 2)

        # Members that share M are the columns of one problem, so that no derivative by M is held for each.
        shapes = [(name, shape) for name in matrix for shape in (matrix[name].shape, wanted.get(name, ()))]
        if folded := bool(batch) and all(math.prod(call.op.lead(name, shape)) == 1 for name, shape in shapes):
            x, x_bar = (xp.broadcast_to(a, (*batch, n, k)).mT.reshape(math.prod(batch) * k, n).mT for a in (x, x_bar))
            logdet_bar = None if logdet_bar is None else logdet_bar.sum()
        bars = {"x": x, "x_bar": x_bar} | ({} if logdet_bar is None else {"logdet_bar": logdet_bar})
        by = fw.run(call.to(call.operation + "-adjoint"), matrix | bars)
        found = {name: by["grad_" + name] for name in (*matrix, "rhs")}
        if folded:
            found["rhs"] = found["rhs"].mT.reshape(*batch, k, n).mT
        if fw.may_have_failed:
            idle = {name: ignored.all() if folded and name != "rhs" else ignored for name in found}
            found = {name: fw.unless(idle[name], g, call.op.operands[name].rank) for name, g in found.items()}
        return found | ({"y": found["rhs"][..., 0]} if is_vector else {})


def _matrix_change(matrix: Arrays, tangents: Arrays, x: Any) -> list[Any]:
    return [tangents["a"] @ x] if "a" in tangents else []


def _sum_change(matrix: Arrays, tangents: Arrays, x: Any) -> list[Any]:
    """Returns the terms of d(Z + UWVᵀ)·X, from the right so that none is n×n."""
    terms = [tangents["z_diag"][..., None] * x] if "z_diag" in tangents else [tangents["z"] @ x] if "z" in tangents else []
    names = ("u", "w", "v" if "v" in matrix else "u")
    factors: Arrays = {"w": None, **matrix}
    for changed in range(3):
        if names[changed] in tangents:
            u, w, v = (tangents[name] if i == changed else factors[name] for i, name in enumerate(names))
            terms.append(u @ (v.mT @ x if w is None else w @ (v.mT @ x)))
    return terms


class _Scalar(Rule):
    """For one number of each member. A single call finds it with all its derivatives."""

    def __init__(self, result: str, gradient: Callable[[Call, Arrays, Collection[str]], Call]) -> None:
        self.results, self._gradient = (result,), gradient

    def _find(self, fw: Framework, call: Call, operands: Arrays, varying: Collection[str]) -> tuple[Arrays, Arrays]:
        gradient = self._gradient(call, operands, varying)._replace(check=call.check)
        found = fw.run(gradient, {name: array for name, array in operands.items() if name in gradient.op.operands})
        saved = {name: found.get("grad_" + name) for name in varying if name in gradient.op.operands}
        if lacking := [name for name, derivative in saved.items() if derivative is None]:
            raise NotImplementedError(f"{call.operation} has no derivative by {' or '.join(lacking)}")
        return found, saved

    def save(self, fw: Framework, call: Call, operands: Arrays, results: Arrays, varying: Collection[str]) -> Arrays:
        least = call.to(call.operation, last=True, innovations=False, condition=False)
        return self._find(fw, least, operands, varying)[1]

    def linearize(self, fw: Framework, call: Call, operands: Arrays, varying: Collection[str], names: Sequence[str]) -> tuple[Arrays, Arrays]:
        found, saved = self._find(fw, call, operands, varying)
        if any(name not in found for name in names):
            found = fw.run(call, operands) | {name: found[name] for name in self.results}
        return {name: found[name] for name in names}, saved

    def _push(self, fw: Framework, call: Call, saved: Arrays, tangents: Arrays) -> Arrays:
        terms = [_member_sum(saved[name] * t, call.op.operands[name].rank) for name, t in tangents.items() if name in saved]
        return {self.results[0]: sum(terms)} if terms else {}

    def _pull(self, fw: Framework, call: Call, saved: Arrays, cotangents: Arrays, wanted: Mapping[str, Shape]) -> Arrays:
        weight, found = cotangents[self.results[0]], {}
        for name in saved.keys() & wanted.keys():
            rank = call.op.operands[name].rank
            found[name] = _expanded(weight, rank) * (fw.unless(weight == 0, saved[name], rank) if fw.may_have_failed else saved[name])
        return found


def _with_gradient(call: Call, operands: Arrays, varying: Collection[str]) -> Call:
    by_noise_alone = all(name.removesuffix("_steps") in ("q", "r", "r_diag") for name in varying)
    return call.to(call.operation, gradient=True, noise_only=by_noise_alone)


def _process_gradient(call: Call, operands: Arrays, varying: Collection[str]) -> Call:
    if "inducing" in operands or call.named["neighbours"] or call.named["no_evidence"]:
        raise NotImplementedError("gp has the derivatives of the exact log_evidence only: without inducing, neighbours or no_evidence")
    return call.to("gp-adjoint")


RULES: dict[str, Rule] = {
    "cholesky": _Cholesky(),
    "solve": _Solve(_matrix_change),
    "woodbury": _Solve(_sum_change),
    "logpdf": _Scalar("logpdf", _with_gradient),
    "filter": _Scalar("log_evidence", _with_gradient),
    "gp": _Scalar("log_evidence", _process_gradient),
}


def _float_bytes(value: Any) -> int | None:
    """Returns the size of a floating-point array's elements. Anything else takes the precision of the call."""
    if isinstance(value, float) or getattr(value, "weak_type", False):
        return None
    dtype = value.dtype if hasattr(value, "dtype") else np.asarray(value).dtype if hasattr(value, "__array__") else None
    return dtype.itemsize if dtype is not None and "float" in str(dtype).lower() else None


def is_single(values: Sequence[Any]) -> bool:
    """Reports whether a call's results are in float32: whether it has floating-point arrays, and none is wider."""
    return 0 < max((_float_bytes(value) or 0 for value in values), default=0) <= 4


def needs_double(op: Operation, values: Sequence[Any]) -> bool:
    """Reports whether points or readings come as lists or integers, which may be timestamps that float32 cannot tell apart."""
    return any(o.wide and o.rank and value is not None and not _float_bytes(value) for o, value in zip(op.operands.values(), values, strict=True))


def given(op: Operation, values: Sequence[Any], convert: Callable[[str, Any], Any]) -> Arrays:
    """Returns the operands as the framework's arrays, each with all the axes that it declares."""
    operands = {}
    for name, value in zip(op.operands, values, strict=True):
        if value is not None:
            if "complex" in str(getattr(value, "dtype", "")):
                raise TypeError(f"{name} holds {value.dtype}; wanted real numbers")
            array = convert(name, value)
            operands[name] = array.reshape(1) if array.ndim == 0 and op.operands[name].repeated else array
        elif name == "x_test" and "x" in operands:  # which the evidence alone does not need
            operands[name] = convert(name, np.empty((0, *operands["x"].shape[-1:])))
    return operands


def aligned(move: Callable[[Any, int, int], Any], arrays: Sequence[Any], axes: Sequence[int | None], ranks: Sequence[int]) -> list[Any]:
    """For vmap: makes the mapped axis the first of the batch, before all that the arrays have already."""
    leads = [array.ndim - rank - (axis is not None) for array, axis, rank in zip(arrays, axes, ranks, strict=True)]
    return [
        array if axis is None else move(array, axis, 0)[(slice(None), *[None] * (max(leads) - lead))]
        for array, axis, lead in zip(arrays, axes, leads, strict=True)
    ]
