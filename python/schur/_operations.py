# Generated from internal/catalog by make generate. DO NOT EDIT.
"""A function for each operation of the catalogue, and a class for its results."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, Literal

from numpy.typing import ArrayLike, DTypeLike

from ._call import Array, Errors, Out, call
from ._plan import Operand, Operation, indices
from ._results import A, Results, State

__all__ = [  # noqa: RUF022
    "Cholesky",
    "WoodburyFactor",
    "Process",
    "cholesky", "CholeskyResults",
    "solve", "SolveResults",
    "cholesky_solve", "CholeskySolveResults",
    "cholesky_sample", "CholeskySampleResults",
    "cholesky_update", "CholeskyUpdateResults",
    "cholesky_append", "CholeskyAppendResults",
    "complement", "ComplementResults",
    "block_solve", "BlockSolveResults",
    "block_inverse", "BlockInverseResults",
    "woodbury", "WoodburyResults",
    "woodbury_factor", "WoodburyFactorResults",
    "woodbury_solve", "WoodburySolveResults",
    "woodbury_sample", "WoodburySampleResults",
    "push_through", "PushThroughResults",
    "solve_adjoint", "SolveAdjointResults",
    "cholesky_adjoint", "CholeskyAdjointResults",
    "woodbury_adjoint", "WoodburyAdjointResults",
    "logpdf", "LogpdfResults",
    "sample", "SampleResults",
    "marginal", "MarginalResults",
    "condition", "ConditionResults",
    "condition_on", "ConditionOnResults",
    "predict", "PredictResults",
    "update", "UpdateResults",
    "correct", "CorrectResults",
    "track", "TrackResults",
    "filter", "FilterResults",
    "smooth", "SmoothResults",
    "regress", "RegressResults",
    "score", "ScoreResults",
    "predict_marginals", "PredictMarginalsResults",
    "product", "ProductResults",
    "quotient", "QuotientResults",
    "emax", "EmaxResults",
    "emax_of_all", "EmaxOfAllResults",
    "max_density", "MaxDensityResults",
    "knowledge_gradient", "KnowledgeGradientResults",
    "ei", "EiResults",
    "gp", "GpResults",
    "gp_gradient", "GpGradientResults",
    "gp_adjoint", "GpAdjointResults",
    "gp_model", "GpModelResults",
    "gp_model_gradient", "GpModelGradientResults",
    "gp_model_fit", "GpModelFitResults",
    "gp_sample", "GpSampleResults",
    "gp_ei", "GpEiResults",
    "gp_emax", "GpEmaxResults",
    "gp_fit", "GpFitResults",
    "process_add", "ProcessAddResults",
    "process_predict", "ProcessPredictResults",
    "process_sample", "ProcessSampleResults",
    "process_ei", "ProcessEiResults",
    "process_emax", "ProcessEmaxResults",
]


def cholesky(
    a: ArrayLike,
    *,
    jitter: Literal["off", "auto"] = "off",
    condition: bool = False,
    out: Out = None,
    errors: Errors = "raise",
    check: bool = False,
    dtype: DTypeLike | None = None,
    backend: str | None = None,
    threads: int | None = None,
) -> CholeskyResults[Array]:
    """Factor a positive definite A as LLᵀ.

    Factors a positive definite matrix as A = LLᵀ, in O(n³).

    Parameters
    ----------
    a : [..., n, n]
        positive definite matrix (symmetric)
    jitter : Literal["off", "auto"]
        retry a member that is not positive definite, adding to its diagonal
    condition : bool
        add an estimate of the condition number

    Returns
    -------
    l : [..., n, n]
        lower triangular factor
    logdet : [...]
        log|det| of the whole matrix
    jitter : [...]
        what was added to the diagonal (with jitter="auto")
    condition : [...]
        estimated condition number of A (with condition)
    status : [...]
        0 for a member that is solved; see Status

    help(schur) describes the keywords from out on.
    """
    results: CholeskyResults[Array] = call(_CHOLESKY, (a,), ((jitter, condition), check, dtype, backend, threads), out, errors)
    return results


def solve(
    a: ArrayLike,
    y: ArrayLike | None = None,
    *,
    rhs: ArrayLike | None = None,
    general: bool = False,
    jitter: Literal["off", "auto"] = "off",
    condition: bool = False,
    out: Out = None,
    errors: Errors = "raise",
    check: bool = False,
    dtype: DTypeLike | None = None,
    backend: str | None = None,
    threads: int | None = None,
) -> SolveResults[Array]:
    """Solve Ax = y.

    Solves Ax = y for a positive definite A or, with general, for any invertible A, in O(n³).

    Parameters
    ----------
    a : [..., n, n]
        matrix (symmetric unless general is given)
    y : [..., n]
        right side
    rhs : [..., n, k]
        k right sides, as columns (instead of y)
    general : bool
        take any invertible matrix, by pivoted LU
    jitter : Literal["off", "auto"]
        retry a member that is not positive definite, adding to its diagonal
    condition : bool
        add an estimate of the condition number

    Returns
    -------
    x : [..., n]
        solution (with y)
    x : [..., n, k]
        solutions (with rhs)
    logdet : [...]
        log|det| of the whole matrix
    sign : [...]
        the sign of its determinant (with general)
    jitter : [...]
        what was added to the diagonal (with jitter="auto")
    condition : [...]
        estimated condition number of A (with condition)
    status : [...]
        0 for a member that is solved; see Status

    help(schur) describes the keywords from out on.
    """
    results: SolveResults[Array] = call(_SOLVE, (a, y, rhs), ((general, jitter, condition), check, dtype, backend, threads), out, errors)
    return results


def cholesky_solve(
    l: ArrayLike | Cholesky[Any],
    y: ArrayLike | None = None,
    *,
    rhs: ArrayLike | None = None,
    condition: bool = False,
    out: Out = None,
    errors: Errors = "raise",
    check: bool = False,
    dtype: DTypeLike | None = None,
    backend: str | None = None,
    threads: int | None = None,
) -> CholeskySolveResults[Array]:
    """Solve LLᵀx = y from a kept factor.

    Solves LLᵀx = y with a factor from cholesky, in O(n²) for each right side.

    Parameters
    ----------
    l : [..., n, n]
        Cholesky factor (lower triangular)
    y : [..., n]
        right side
    rhs : [..., n, k]
        k right sides, as columns (instead of y)
    condition : bool
        add an estimate of the condition number

    Returns
    -------
    x : [..., n]
        solution (with y)
    x : [..., n, k]
        solutions (with rhs)
    logdet : [...]
        log|det| of the whole matrix
    condition : [...]
        estimated condition number of LLᵀ (with condition)
    status : [...]
        0 for a member that is solved; see Status

    help(schur) describes the keywords from out on.
    """
    results: CholeskySolveResults[Array] = call(_CHOLESKY_SOLVE, (l, y, rhs), ((condition,), check, dtype, backend, threads), out, errors)
    return results


def cholesky_sample(
    l: ArrayLike | Cholesky[Any],
    *,
    draws: int = 1,
    seed: int = 0,
    out: Out = None,
    errors: Errors = "raise",
    check: bool = False,
    dtype: DTypeLike | None = None,
    backend: str | None = None,
    threads: int | None = None,
) -> CholeskySampleResults[Array]:
    """Draw from N(0, LLᵀ).

    Draws with a kept factor, in O(n²) each. The random numbers depend only on the seed and the member's index.

    Parameters
    ----------
    l : [..., n, n]
        Cholesky factor (lower triangular)
    draws : int
        how many draws each member gets
    seed : int
        picks the random numbers

    Returns
    -------
    draws : [..., K, n]
        one draw to each row
    status : [...]
        0 for a member that is solved; see Status

    help(schur) describes the keywords from out on.
    """
    results: CholeskySampleResults[Array] = call(_CHOLESKY_SAMPLE, (l,), ((draws, seed), check, dtype, backend, threads), out, errors)
    return results


def cholesky_update(
    l: ArrayLike | Cholesky[Any],
    *,
    plus: ArrayLike | None = None,
    minus: ArrayLike | None = None,
    condition: bool = False,
    out: Out = None,
    errors: Errors = "raise",
    check: bool = False,
    dtype: DTypeLike | None = None,
    backend: str | None = None,
    threads: int | None = None,
) -> CholeskyUpdateResults[Array]:
    """Add and remove low-rank terms in a Cholesky factor.

    Turns the factor of LLᵀ into that of LLᵀ + PPᵀ − MMᵀ, in O(n²(k+j)).

    Parameters
    ----------
    l : [..., n, n]
        Cholesky factor (lower triangular)
    plus : [..., n, k]
        P, the columns to add (optional)
    minus : [..., n, j]
        M, the columns to remove (optional)
    condition : bool
        add an estimate of the condition number

    Returns
    -------
    l : [..., n, n]
        the new factor
    logdet : [...]
        log|det| of the whole matrix
    condition : [...]
        estimated condition number of the new matrix (with condition)
    status : [...]
        0 for a member that is solved; see Status

    help(schur) describes the keywords from out on.
    """
    results: CholeskyUpdateResults[Array] = call(_CHOLESKY_UPDATE, (l, plus, minus), ((condition,), check, dtype, backend, threads), out, errors)
    return results


def cholesky_append(
    l: ArrayLike | Cholesky[Any],
    b: ArrayLike,
    d: ArrayLike,
    *,
    jitter: Literal["off", "auto"] = "off",
    condition: bool = False,
    out: Out = None,
    errors: Errors = "raise",
    check: bool = False,
    dtype: DTypeLike | None = None,
    backend: str | None = None,
    threads: int | None = None,
) -> CholeskyAppendResults[Array]:
    """Extend a Cholesky factor by new rows and columns.

    Turns the factor of LLᵀ into that of [[LLᵀ, B], [Bᵀ, D]], in O(n²q + nq² + q³).

    Parameters
    ----------
    l : [..., n, n]
        Cholesky factor (lower triangular)
    b : [..., n, q]
        the new columns, above D
    d : [..., q, q]
        the new diagonal block (symmetric)
    jitter : Literal["off", "auto"]
        retry a member that is not positive definite, adding to its diagonal
    condition : bool
        add an estimate of the condition number

    Returns
    -------
    l : [..., n+q, n+q]
        the new factor
    logdet : [...]
        log|det| of the whole matrix
    jitter : [...]
        what was added to the diagonal (with jitter="auto")
    condition : [...]
        estimated condition number of the new matrix (with condition)
    status : [...]
        0 for a member that is solved; see Status

    help(schur) describes the keywords from out on.
    """
    results: CholeskyAppendResults[Array] = call(_CHOLESKY_APPEND, (l, b, d), ((jitter, condition), check, dtype, backend, threads), out, errors)
    return results


def complement(
    a: ArrayLike,
    b: ArrayLike,
    d: ArrayLike,
    *,
    c: ArrayLike | None = None,
    of: Literal["a", "d"] = "a",
    condition: bool = False,
    out: Out = None,
    errors: Errors = "raise",
    check: bool = False,
    dtype: DTypeLike | None = None,
    backend: str | None = None,
    threads: int | None = None,
) -> ComplementResults[Array]:
    """Form the Schur complement D − CA⁻¹B.

    Eliminates one diagonal block of [[A, B], [C, D]]. Only that block must be invertible.

    Parameters
    ----------
    a : [..., p, p]
        top left block (symmetric unless c is given)
    b : [..., p, q]
        top right block
    c : [..., q, p]
        bottom left block, Bᵀ by default (optional)
    d : [..., q, q]
        bottom right block (symmetric unless c is given)
    of : Literal["a", "d"]
        the block to eliminate
    condition : bool
        add an estimate of the condition number

    Returns
    -------
    s : [..., q, q]
        D − CA⁻¹B (with of="a")
    s : [..., p, p]
        A − BD⁻¹C (with of="d")
    condition : [...]
        estimated condition number of the eliminated block (with condition)
    status : [...]
        0 for a member that is solved; see Status

    help(schur) describes the keywords from out on.
    """
    results: ComplementResults[Array] = call(_COMPLEMENT, (a, b, c, d), ((of, condition), check, dtype, backend, threads), out, errors)
    return results


def block_solve(
    a: ArrayLike,
    b: ArrayLike,
    d: ArrayLike,
    y: ArrayLike | None = None,
    *,
    c: ArrayLike | None = None,
    rhs: ArrayLike | None = None,
    condition: bool = False,
    out: Out = None,
    errors: Errors = "raise",
    check: bool = False,
    dtype: DTypeLike | None = None,
    backend: str | None = None,
    threads: int | None = None,
) -> BlockSolveResults[Array]:
    """Solve [[A, B], [C, D]]x = y.

    Solves Mx = y for M = [[A, B], [C, D]]. It is right whenever M is well conditioned, even if A is not.

    Parameters
    ----------
    a : [..., p, p]
        top left block (symmetric unless c is given)
    b : [..., p, q]
        top right block
    c : [..., q, p]
        bottom left block, Bᵀ by default (optional)
    d : [..., q, q]
        bottom right block (symmetric unless c is given)
    y : [..., p+q]
        right side
    rhs : [..., p+q, k]
        k right sides, as columns (instead of y)
    condition : bool
        add an estimate of the condition number

    Returns
    -------
    x : [..., p+q]
        solution (with y)
    x : [..., p+q, k]
        solutions (with rhs)
    logdet : [...]
        log|det| of the whole matrix
    sign : [...]
        the sign of its determinant
    condition : [...]
        estimated condition number of M (with condition)
    status : [...]
        0 for a member that is solved; see Status

    help(schur) describes the keywords from out on.
    """
    results: BlockSolveResults[Array] = call(_BLOCK_SOLVE, (a, b, c, d, y, rhs), ((condition,), check, dtype, backend, threads), out, errors)
    return results


def block_inverse(
    a: ArrayLike,
    b: ArrayLike,
    d: ArrayLike,
    *,
    c: ArrayLike | None = None,
    condition: bool = False,
    out: Out = None,
    errors: Errors = "raise",
    check: bool = False,
    dtype: DTypeLike | None = None,
    backend: str | None = None,
    threads: int | None = None,
) -> BlockInverseResults[Array]:
    """Invert [[A, B], [C, D]].

    Inverts M = [[A, B], [C, D]]. It is right whenever M is well conditioned, even if A is not.

    Parameters
    ----------
    a : [..., p, p]
        top left block (symmetric unless c is given)
    b : [..., p, q]
        top right block
    c : [..., q, p]
        bottom left block, Bᵀ by default (optional)
    d : [..., q, q]
        bottom right block (symmetric unless c is given)
    condition : bool
        add an estimate of the condition number

    Returns
    -------
    inverse : [..., p+q, p+q]
        M⁻¹
    logdet : [...]
        log|det| of the whole matrix
    sign : [...]
        the sign of its determinant
    condition : [...]
        estimated condition number of M (with condition)
    status : [...]
        0 for a member that is solved; see Status

    help(schur) describes the keywords from out on.
    """
    results: BlockInverseResults[Array] = call(_BLOCK_INVERSE, (a, b, c, d), ((condition,), check, dtype, backend, threads), out, errors)
    return results


def woodbury(
    z_diag: ArrayLike | None = None,
    u: ArrayLike | None = None,
    y: ArrayLike | None = None,
    *,
    z: ArrayLike | None = None,
    w: ArrayLike | None = None,
    v: ArrayLike | None = None,
    rhs: ArrayLike | None = None,
    path: Literal["auto", "dense", "lowrank"] = "auto",
    condition: bool = False,
    out: Out = None,
    errors: Errors = "raise",
    check: bool = False,
    dtype: DTypeLike | None = None,
    backend: str | None = None,
    threads: int | None = None,
) -> WoodburyResults[Array]:
    """Solve (Z + UWVᵀ)x = y.

    Solves (Z + UWVᵀ)x = y: for a diagonal Z in O(nm²), where the dense path takes O(n³).
    It is right whenever the sum is well conditioned; Z and W need not be symmetric, definite or invertible.

    Parameters
    ----------
    z_diag : [..., n]
        the diagonal of Z (or one number for all)
    z : [..., n, n]
        a full Z (instead of z_diag)
    u : [..., n, m]
        left factor
    w : [..., m, m]
        middle factor, I by default (optional)
    v : [..., n, m]
        right factor, U by default (optional)
    y : [..., n]
        right side
    rhs : [..., n, k]
        k right sides, as columns (instead of y)
    path : Literal["auto", "dense", "lowrank"]
        how to compute; auto takes the cheaper path
    condition : bool
        add an estimate of the condition number

    Returns
    -------
    x : [..., n]
        solution (with y)
    x : [..., n, k]
        solutions (with rhs)
    logdet : [...]
        log|det| of the whole matrix
    sign : [...]
        the sign of its determinant
    condition : [...]
        estimated condition number of Z + UWVᵀ (with condition)
    status : [...]
        0 for a member that is solved; see Status

    help(schur) describes the keywords from out on.
    """
    results: WoodburyResults[Array] = call(_WOODBURY, (z_diag, z, u, w, v, y, rhs), ((path, condition), check, dtype, backend, threads), out, errors)
    return results


def woodbury_factor(
    z_diag: ArrayLike,
    u: ArrayLike,
    *,
    w: ArrayLike | None = None,
    condition: bool = False,
    out: Out = None,
    errors: Errors = "raise",
    check: bool = False,
    dtype: DTypeLike | None = None,
    backend: str | None = None,
    threads: int | None = None,
) -> WoodburyFactorResults[Array]:
    """Factor diag(z) + UWUᵀ.

    Factors diag(z) + UWUᵀ in O(nm²). The factor refers to the operands, which must not change while it is in use.

    Parameters
    ----------
    z_diag : [..., n]
        the diagonal of Z (or one number for all)
    u : [..., n, m]
        left and right factor
    w : [..., m, m]
        middle factor, I by default (optional)
    condition : bool
        add an estimate of the condition number

    Returns
    -------
    factor : State
        the factorization
    logdet : [...]
        log|det| of the whole matrix
    sign : [...]
        the sign of its determinant
    condition : [...]
        estimated condition number of Z + UWUᵀ (with condition)
    status : [...]
        0 for a member that is solved; see Status

    help(schur) describes the keywords from out on.
    """
    results: WoodburyFactorResults[Array] = call(_WOODBURY_FACTOR, (z_diag, u, w), ((condition,), check, dtype, backend, threads), out, errors)
    return results


def woodbury_solve(
    factor: State | WoodburyFactor[Any],
    y: ArrayLike | None = None,
    *,
    rhs: ArrayLike | None = None,
    condition: bool = False,
    out: Out = None,
    errors: Errors = "raise",
    check: bool = False,
    dtype: DTypeLike | None = None,
    backend: str | None = None,
    threads: int | None = None,
) -> WoodburySolveResults[Array]:
    """Solve with a Woodbury factor.

    Solves (diag(z) + UWUᵀ)x = y, in O(nm) for each right side.

    Parameters
    ----------
    factor : State, or the results that hold it
        what woodbury-factor gave
    y : [..., n]
        right side
    rhs : [..., n, k]
        k right sides, as columns (instead of y)
    condition : bool
        add an estimate of the condition number

    Returns
    -------
    x : [..., n]
        solution (with y)
    x : [..., n, k]
        solutions (with rhs)
    logdet : [...]
        log|det| of the whole matrix
    sign : [...]
        the sign of its determinant
    condition : [...]
        estimated condition number of Z + UWUᵀ (with condition)
    status : [...]
        0 for a member that is solved; see Status

    help(schur) describes the keywords from out on.
    """
    results: WoodburySolveResults[Array] = call(_WOODBURY_SOLVE, (factor, y, rhs), ((condition,), check, dtype, backend, threads), out, errors)
    return results


def woodbury_sample(
    factor: State | WoodburyFactor[Any],
    *,
    draws: int = 1,
    seed: int = 0,
    out: Out = None,
    errors: Errors = "raise",
    check: bool = False,
    dtype: DTypeLike | None = None,
    backend: str | None = None,
    threads: int | None = None,
) -> WoodburySampleResults[Array]:
    """Draw with a Woodbury factor.

    Draws from N(0, diag(z) + UWUᵀ), in O(nm) each.

    Parameters
    ----------
    factor : State, or the results that hold it
        what woodbury-factor gave
    draws : int
        how many draws each member gets
    seed : int
        picks the random numbers

    Returns
    -------
    draws : [..., K, n]
        one draw to each row
    status : [...]
        0 for a member that is solved; see Status

    help(schur) describes the keywords from out on.
    """
    results: WoodburySampleResults[Array] = call(_WOODBURY_SAMPLE, (factor,), ((draws, seed), check, dtype, backend, threads), out, errors)
    return results


def push_through(
    u: ArrayLike,
    v: ArrayLike,
    *,
    condition: bool = False,
    out: Out = None,
    errors: Errors = "raise",
    check: bool = False,
    dtype: DTypeLike | None = None,
    backend: str | None = None,
    threads: int | None = None,
) -> PushThroughResults[Array]:
    """Form (I + UVᵀ)⁻¹U.

    Forms (I + UVᵀ)⁻¹U = U(I + VᵀU)⁻¹, by solving whichever system is smaller.

    Parameters
    ----------
    u : [..., n, m]
        left factor
    v : [..., n, m]
        right factor
    condition : bool
        add an estimate of the condition number

    Returns
    -------
    x : [..., n, m]
        (I + UVᵀ)⁻¹U
    condition : [...]
        estimated condition number of I + UVᵀ (with condition)
    status : [...]
        0 for a member that is solved; see Status

    help(schur) describes the keywords from out on.
    """
    results: PushThroughResults[Array] = call(_PUSH_THROUGH, (u, v), ((condition,), check, dtype, backend, threads), out, errors)
    return results


def solve_adjoint(
    a: ArrayLike,
    x: ArrayLike,
    x_bar: ArrayLike,
    *,
    logdet_bar: ArrayLike | None = None,
    general: bool = False,
    jitter: Literal["off", "auto"] = "off",
    out: Out = None,
    errors: Errors = "raise",
    check: bool = False,
    dtype: DTypeLike | None = None,
    backend: str | None = None,
    threads: int | None = None,
) -> SolveAdjointResults[Array]:
    """Take derivatives back through solve.

    From the derivatives of a loss by the results of solve, finds those by its operands. That by a symmetric A
    is symmetric, so that the change is the sum of grad_a·dA over all entries.

    Parameters
    ----------
    a : [..., n, n]
        matrix (symmetric unless general is given)
    x : [..., n, k]
        the solutions that were found
    x_bar : [..., n, k]
        derivative of the loss by them
    logdet_bar : [...]
        derivative of the loss by logdet, 0 by default (optional)
    general : bool
        take any invertible matrix, by pivoted LU
    jitter : Literal["off", "auto"]
        retry a member that is not positive definite, adding to its diagonal

    Returns
    -------
    grad_a : [..., n, n]
        derivative of the loss
    grad_rhs : [..., n, k]
        derivative of the loss
    status : [...]
        0 for a member that is solved; see Status

    help(schur) describes the keywords from out on.
    """
    results: SolveAdjointResults[Array] = call(_SOLVE_ADJOINT, (a, x, x_bar, logdet_bar), ((general, jitter), check, dtype, backend, threads), out, errors)
    return results


def cholesky_adjoint(
    l: ArrayLike | Cholesky[Any],
    l_bar: ArrayLike,
    *,
    logdet_bar: ArrayLike | None = None,
    out: Out = None,
    errors: Errors = "raise",
    check: bool = False,
    dtype: DTypeLike | None = None,
    backend: str | None = None,
    threads: int | None = None,
) -> CholeskyAdjointResults[Array]:
    """Take derivatives back through cholesky.

    From the derivatives of a loss by the results of cholesky, finds that by A, as solve-adjoint does.

    Parameters
    ----------
    l : [..., n, n]
        Cholesky factor (lower triangular)
    l_bar : [..., n, n]
        derivative of the loss by it (lower triangular)
    logdet_bar : [...]
        derivative of the loss by logdet, 0 by default (optional)

    Returns
    -------
    grad_a : [..., n, n]
        derivative of the loss
    status : [...]
        0 for a member that is solved; see Status

    help(schur) describes the keywords from out on.
    """
    results: CholeskyAdjointResults[Array] = call(_CHOLESKY_ADJOINT, (l, l_bar, logdet_bar), ((), check, dtype, backend, threads), out, errors)
    return results


def woodbury_adjoint(
    z_diag: ArrayLike | None = None,
    u: ArrayLike | None = None,
    x: ArrayLike | None = None,
    x_bar: ArrayLike | None = None,
    *,
    z: ArrayLike | None = None,
    w: ArrayLike | None = None,
    v: ArrayLike | None = None,
    logdet_bar: ArrayLike | None = None,
    path: Literal["auto", "dense", "lowrank"] = "auto",
    out: Out = None,
    errors: Errors = "raise",
    check: bool = False,
    dtype: DTypeLike | None = None,
    backend: str | None = None,
    threads: int | None = None,
) -> WoodburyAdjointResults[Array]:
    """Take derivatives back through woodbury.

    From the derivatives of a loss by the results of woodbury, finds those by its operands: for a diagonal Z in O(nm²).

    Parameters
    ----------
    z_diag : [..., n]
        the diagonal of Z (or one number for all)
    z : [..., n, n]
        a full Z (instead of z_diag)
    u : [..., n, m]
        left factor
    w : [..., m, m]
        middle factor, I by default (optional)
    v : [..., n, m]
        right factor, U by default (optional)
    x : [..., n, k]
        the solutions that were found
    x_bar : [..., n, k]
        derivative of the loss by them
    logdet_bar : [...]
        derivative of the loss by logdet, 0 by default (optional)
    path : Literal["auto", "dense", "lowrank"]
        how to compute; auto takes the cheaper path

    Returns
    -------
    grad_z_diag : [..., n]
        derivative of the loss (with z_diag)
    grad_z : [..., n, n]
        derivative of the loss (with z)
    grad_u : [..., n, m]
        derivative of the loss
    grad_w : [..., m, m]
        derivative of the loss (with w)
    grad_v : [..., n, m]
        derivative of the loss (with v)
    grad_rhs : [..., n, k]
        derivative of the loss
    status : [...]
        0 for a member that is solved; see Status

    help(schur) describes the keywords from out on.
    """
    results: WoodburyAdjointResults[Array] = call(_WOODBURY_ADJOINT, (z_diag, z, u, w, v, x, x_bar, logdet_bar), ((path,), check, dtype, backend, threads), out, errors)
    return results


def logpdf(
    mean: ArrayLike,
    cov: ArrayLike | None = None,
    y: ArrayLike | None = None,
    *,
    precision: ArrayLike | None = None,
    z_diag: ArrayLike | None = None,
    u: ArrayLike | None = None,
    gradient: bool = False,
    path: Literal["auto", "dense", "lowrank"] = "auto",
    jitter: Literal["off", "auto"] = "off",
    condition: bool = False,
    out: Out = None,
    errors: Errors = "raise",
    check: bool = False,
    dtype: DTypeLike | None = None,
    backend: str | None = None,
    threads: int | None = None,
) -> LogpdfResults[Array]:
    """Find the log density of the observed entries.

    Finds the log density of the observed entries of y: in O(n³), or with z_diag and u in O(nm²),
    accurately even if z_diag is tiny.

    Parameters
    ----------
    mean : [..., n]
        mean
    cov : [..., n, n]
        covariance (symmetric)
    precision : [..., n, n]
        its inverse (instead of cov; symmetric)
    z_diag : [..., n]
        with u, the covariance diag(z) + UUᵀ (instead of cov; or one number for all)
    u : [..., n, m]
        the loadings that go with z_diag (optional)
    y : [..., n]
        observations (NaN where not observed)
    gradient : bool
        add the derivatives of logpdf by the operands
    path : Literal["auto", "dense", "lowrank"]
        how to compute; auto takes the cheaper path
    jitter : Literal["off", "auto"]
        retry a member that is not positive definite, adding to its diagonal
    condition : bool
        add an estimate of the condition number

    Returns
    -------
    logpdf : [...]
        log density
    observed : [...]
        how many entries were observed
    jitter : [...]
        what was added to the diagonal (with jitter="auto")
    grad_mean : [..., n]
        derivative of logpdf (with gradient)
    grad_cov : [..., n, n]
        derivative of logpdf (with gradient and cov)
    grad_precision : [..., n, n]
        derivative of logpdf (with gradient and precision)
    grad_z_diag : [..., n]
        derivative of logpdf (with gradient and z_diag)
    grad_u : [..., n, m]
        derivative of logpdf (with gradient and u)
    grad_y : [..., n]
        derivative of logpdf (with gradient)
    condition : [...]
        estimated condition number of the observed covariance, or of the precision (with condition)
    status : [...]
        0 for a member that is solved; see Status

    help(schur) describes the keywords from out on.
    """
    results: LogpdfResults[Array] = call(_LOGPDF, (mean, cov, precision, z_diag, u, y), ((gradient, path, jitter, condition), check, dtype, backend, threads), out, errors)
    return results


def sample(
    mean: ArrayLike,
    cov: ArrayLike | None = None,
    *,
    precision: ArrayLike | None = None,
    z_diag: ArrayLike | None = None,
    u: ArrayLike | None = None,
    draws: int = 1,
    seed: int = 0,
    jitter: Literal["off", "auto"] = "off",
    condition: bool = False,
    out: Out = None,
    errors: Errors = "raise",
    check: bool = False,
    dtype: DTypeLike | None = None,
    backend: str | None = None,
    threads: int | None = None,
) -> SampleResults[Array]:
    """Draw from a normal distribution.

    Draws from each member, whose covariance may be singular. The random numbers depend only on the
    seed and the member's index.

    Parameters
    ----------
    mean : [..., n]
        mean
    cov : [..., n, n]
        covariance (symmetric)
    precision : [..., n, n]
        its inverse (instead of cov; symmetric)
    z_diag : [..., n]
        with u, the covariance diag(z) + UUᵀ (instead of cov; or one number for all)
    u : [..., n, m]
        the loadings that go with z_diag (optional)
    draws : int
        how many draws each member gets
    seed : int
        picks the random numbers
    jitter : Literal["off", "auto"]
        retry a member that is not positive definite, adding to its diagonal
    condition : bool
        add an estimate of the condition number

    Returns
    -------
    draws : [..., K, n]
        one draw to each row
    jitter : [...]
        what was added to the diagonal (with jitter="auto")
    condition : [...]
        estimated condition number of the precision (with condition)
    status : [...]
        0 for a member that is solved; see Status

    help(schur) describes the keywords from out on.
    """
    results: SampleResults[Array] = call(_SAMPLE, (mean, cov, precision, z_diag, u), ((draws, seed, jitter, condition), check, dtype, backend, threads), out, errors)
    return results


def marginal(
    mean: ArrayLike,
    cov: ArrayLike,
    *,
    keep: Iterable[int] | None = None,
    out: Out = None,
    errors: Errors = "raise",
    check: bool = False,
    dtype: DTypeLike | None = None,
    backend: str | None = None,
    threads: int | None = None,
) -> MarginalResults[Array]:
    """Keep some entries of a normal distribution.

    Gives the distribution of the entries that keep lists, in that order.

    Parameters
    ----------
    mean : [..., n]
        mean
    cov : [..., n, n]
        covariance (symmetric)
    keep : Iterable[int] | None
        the INDICES to keep, from 0, as in 0,2,5

    Returns
    -------
    mean : [..., k]
        mean
    cov : [..., k, k]
        covariance
    status : [...]
        0 for a member that is solved; see Status

    help(schur) describes the keywords from out on.
    """
    results: MarginalResults[Array] = call(_MARGINAL, (mean, cov), ((indices(keep),), check, dtype, backend, threads), out, errors)
    return results


def condition(
    mean: ArrayLike,
    cov: ArrayLike | None = None,
    y: ArrayLike | None = None,
    *,
    precision: ArrayLike | None = None,
    jitter: Literal["off", "auto"] = "off",
    condition: bool = False,
    out: Out = None,
    errors: Errors = "raise",
    check: bool = False,
    dtype: DTypeLike | None = None,
    backend: str | None = None,
    threads: int | None = None,
) -> ConditionResults[Array]:
    """Condition a normal distribution on some of its entries.

    Conditions on the entries of y that are not NaN, in O(n³). Those keep their values, with zero
    covariance. Of cov, only the observed block must be positive definite.

    Parameters
    ----------
    mean : [..., n]
        mean
    cov : [..., n, n]
        covariance (symmetric)
    precision : [..., n, n]
        its inverse (instead of cov; symmetric)
    y : [..., n]
        observations (NaN where not observed)
    jitter : Literal["off", "auto"]
        retry a member that is not positive definite, adding to its diagonal
    condition : bool
        add an estimate of the condition number

    Returns
    -------
    mean : [..., n]
        mean
    cov : [..., n, n]
        covariance
    log_evidence : [...]
        log density of the observations under the prior
    observed : [...]
        how many entries were observed
    jitter : [...]
        what was added to the diagonal (with jitter="auto")
    condition : [...]
        estimated condition number of the observed covariance, or of the precision (with condition)
    status : [...]
        0 for a member that is solved; see Status

    help(schur) describes the keywords from out on.
    """
    results: ConditionResults[Array] = call(_CONDITION, (mean, cov, precision, y), ((jitter, condition), check, dtype, backend, threads), out, errors)
    return results


def condition_on(
    mean: ArrayLike,
    cov: ArrayLike,
    y: ArrayLike,
    *,
    on: Iterable[int] | None = None,
    jitter: Literal["off", "auto"] = "off",
    condition: bool = False,
    out: Out = None,
    errors: Errors = "raise",
    check: bool = False,
    dtype: DTypeLike | None = None,
    backend: str | None = None,
    threads: int | None = None,
) -> ConditionOnResults[Array]:
    """Condition on listed entries, and drop them.

    Gives the distribution of the other entries, given that those which on lists have the values y.
    An entry whose value is NaN is dropped, but not observed.

    Parameters
    ----------
    mean : [..., n]
        mean
    cov : [..., n, n]
        covariance (symmetric)
    y : [..., p]
        observations (NaN where not observed)
    on : Iterable[int] | None
        the INDICES that y gives, from 0, as in 0,2,5
    jitter : Literal["off", "auto"]
        retry a member that is not positive definite, adding to its diagonal
    condition : bool
        add an estimate of the condition number

    Returns
    -------
    mean : [..., q]
        mean
    cov : [..., q, q]
        covariance
    log_evidence : [...]
        log density of the observations under the prior
    observed : [...]
        how many entries were observed
    jitter : [...]
        what was added to the diagonal (with jitter="auto")
    condition : [...]
        estimated condition number of the observed covariance (with condition)
    status : [...]
        0 for a member that is solved; see Status

    help(schur) describes the keywords from out on.
    """
    results: ConditionOnResults[Array] = call(_CONDITION_ON, (mean, cov, y), ((indices(on), jitter, condition), check, dtype, backend, threads), out, errors)
    return results


def predict(
    mean: ArrayLike,
    cov: ArrayLike,
    h: ArrayLike,
    r: ArrayLike | None = None,
    *,
    r_diag: ArrayLike | None = None,
    offset: ArrayLike | None = None,
    cross: bool = False,
    out: Out = None,
    errors: Errors = "raise",
    check: bool = False,
    dtype: DTypeLike | None = None,
    backend: str | None = None,
    threads: int | None = None,
) -> PredictResults[Array]:
    """Find the distribution of Hx + offset + noise.

    Finds the distribution of y = Hx + offset + noise: N(Hμ + offset, HΣHᵀ + R).

    Parameters
    ----------
    mean : [..., n]
        mean
    cov : [..., n, n]
        covariance (symmetric)
    h : [..., k, n]
        one row for each sensor
    r : [..., k, k]
        covariance of their noise (symmetric)
    r_diag : [..., k]
        its diagonal, for independent noise (instead of r; or one number for all)
    offset : [..., k]
        added to Hx (optional)
    cross : bool
        add the covariance of x with y

    Returns
    -------
    mean : [..., k]
        mean
    cov : [..., k, k]
        covariance
    cross : [..., n, k]
        ΣHᵀ (with cross)
    status : [...]
        0 for a member that is solved; see Status

    help(schur) describes the keywords from out on.
    """
    results: PredictResults[Array] = call(_PREDICT, (mean, cov, h, r, r_diag, offset), ((cross,), check, dtype, backend, threads), out, errors)
    return results


def update(
    mean: ArrayLike,
    cov: ArrayLike,
    h: ArrayLike,
    r: ArrayLike | None = None,
    y: ArrayLike | None = None,
    *,
    r_diag: ArrayLike | None = None,
    offset: ArrayLike | None = None,
    gain: bool = False,
    gate: float | None = None,
    path: Literal["auto", "dense", "lowrank"] = "auto",
    jitter: Literal["off", "auto"] = "off",
    condition: bool = False,
    out: Out = None,
    errors: Errors = "raise",
    check: bool = False,
    dtype: DTypeLike | None = None,
    backend: str | None = None,
    threads: int | None = None,
) -> UpdateResults[Array]:
    """Update a normal distribution with linear readings.

    Finds the posterior of x given y = Hx + offset + noise. The dense path is the Kalman update, which
    factors a k×k matrix; the lowrank path is Bayesian linear regression, which factors an n×n one.
    The covariances may be singular, and the prior vague. A member that gate rejects keeps its prior.

    Parameters
    ----------
    mean : [..., n]
        mean
    cov : [..., n, n]
        covariance (symmetric)
    h : [..., k, n]
        one row for each sensor
    r : [..., k, k]
        covariance of their noise (symmetric)
    r_diag : [..., k]
        its diagonal, for independent noise (instead of r; or one number for all)
    offset : [..., k]
        added to Hx (optional)
    y : [..., k]
        observations (NaN where not observed)
    gain : bool
        add the Kalman gain
    gate : float | None
        reject readings whose squared Mahalanobis distance is above G
    path : Literal["auto", "dense", "lowrank"]
        how to compute; auto takes the cheaper path
    jitter : Literal["off", "auto"]
        retry a member that is not positive definite, adding to its diagonal
    condition : bool
        add an estimate of the condition number

    Returns
    -------
    mean : [..., n]
        mean
    cov : [..., n, n]
        covariance
    log_evidence : [...]
        log density of the observations under the prior
    gain : [..., n, k]
        ΣHᵀ(HΣHᵀ + R)⁻¹ (with gain)
    observed : [...]
        how many entries were observed
    mahalanobis : [...]
        squared distance of the readings from their prediction (with gate)
    jitter : [...]
        what was added to the diagonal (with jitter="auto")
    condition : [...]
        estimated condition number of HΣHᵀ + R (with condition)
    status : [...]
        0 for a member that is solved; see Status

    help(schur) describes the keywords from out on.
    """
    results: UpdateResults[Array] = call(_UPDATE, (mean, cov, h, r, r_diag, offset, y), ((gain, gate, path, jitter, condition), check, dtype, backend, threads), out, errors)
    return results


def correct(
    mean: ArrayLike,
    cov: ArrayLike,
    y_mean: ArrayLike,
    y_cov: ArrayLike,
    cross: ArrayLike,
    y: ArrayLike,
    *,
    gain: bool = False,
    gate: float | None = None,
    jitter: Literal["off", "auto"] = "off",
    condition: bool = False,
    out: Out = None,
    errors: Errors = "raise",
    check: bool = False,
    dtype: DTypeLike | None = None,
    backend: str | None = None,
    threads: int | None = None,
) -> CorrectResults[Array]:
    """Update with readings whose prediction is given.

    Finds the posterior of x from the distribution of its readings y and their covariance with x. That is
    the update of an extended, unscented or ensemble filter.

    Parameters
    ----------
    mean : [..., n]
        mean
    cov : [..., n, n]
        covariance (symmetric)
    y_mean : [..., k]
        predicted readings
    y_cov : [..., k, k]
        their covariance, noise included (symmetric)
    cross : [..., n, k]
        covariance of x with them
    y : [..., k]
        observations (NaN where not observed)
    gain : bool
        add the Kalman gain
    gate : float | None
        reject readings whose squared Mahalanobis distance is above G
    jitter : Literal["off", "auto"]
        retry a member that is not positive definite, adding to its diagonal
    condition : bool
        add an estimate of the condition number

    Returns
    -------
    mean : [..., n]
        mean
    cov : [..., n, n]
        covariance
    log_evidence : [...]
        log density of the observations under the prior
    gain : [..., n, k]
        cross·y_cov⁻¹ (with gain)
    observed : [...]
        how many entries were observed
    mahalanobis : [...]
        squared distance of the readings from their prediction (with gate)
    jitter : [...]
        what was added to the diagonal (with jitter="auto")
    condition : [...]
        estimated condition number of the observed block of y_cov (with condition)
    status : [...]
        0 for a member that is solved; see Status

    help(schur) describes the keywords from out on.
    """
    results: CorrectResults[Array] = call(_CORRECT, (mean, cov, y_mean, y_cov, cross, y), ((gain, gate, jitter, condition), check, dtype, backend, threads), out, errors)
    return results


def track(
    mean: ArrayLike,
    cov: ArrayLike,
    h: ArrayLike,
    r: ArrayLike | None = None,
    f_poly: ArrayLike | None = None,
    q_poly: ArrayLike | None = None,
    dt: ArrayLike | None = None,
    y: ArrayLike | None = None,
    *,
    r_diag: ArrayLike | None = None,
    offset: ArrayLike | None = None,
    drift_poly: ArrayLike | None = None,
    gain: bool = False,
    gate: float | None = None,
    jitter: Literal["off", "auto"] = "off",
    condition: bool = False,
    out: Out = None,
    errors: Errors = "raise",
    check: bool = False,
    dtype: DTypeLike | None = None,
    backend: str | None = None,
    threads: int | None = None,
) -> TrackResults[Array]:
    """Predict by a time step, gate and update.

    Moves x on as x′ = Fx + drift + noise, and updates it with y = Hx′ + offset + noise. F, Q and the drift
    are polynomials in the time step dt, so that tracks with steps of their own can share one model.
    A track whose readings are NaN, or are rejected by gate, keeps its prediction.

    Parameters
    ----------
    mean : [..., n]
        mean
    cov : [..., n, n]
        covariance (symmetric)
    h : [..., k, n]
        one row for each sensor
    r : [..., k, k]
        covariance of their noise (symmetric)
    r_diag : [..., k]
        its diagonal, for independent noise (instead of r; or one number for all)
    offset : [..., k]
        added to Hx (optional)
    f_poly : [..., a, n, n]
        F's coefficients, of 1, dt, dt², …
    q_poly : [..., b, n, n]
        those of the covariance of its noise (symmetric)
    drift_poly : [..., c, n]
        those of the drift (optional)
    dt : [...]
        time step
    y : [..., k]
        observations (NaN where not observed)
    gain : bool
        add the Kalman gain
    gate : float | None
        reject readings whose squared Mahalanobis distance is above G
    jitter : Literal["off", "auto"]
        retry a member that is not positive definite, adding to its diagonal
    condition : bool
        add an estimate of the condition number

    Returns
    -------
    mean : [..., n]
        mean
    cov : [..., n, n]
        covariance
    log_evidence : [...]
        log density of the observations under the prior
    gain : [..., n, k]
        the Kalman gain of the prediction (with gain)
    observed : [...]
        how many entries were observed
    mahalanobis : [...]
        squared distance of the readings from their prediction (with gate)
    jitter : [...]
        what was added to the diagonal (with jitter="auto")
    condition : [...]
        estimated condition number of HΣHᵀ + R (with condition)
    status : [...]
        0 for a member that is solved; see Status

    help(schur) describes the keywords from out on.
    """
    results: TrackResults[Array] = call(_TRACK, (mean, cov, h, r, r_diag, offset, f_poly, q_poly, drift_poly, dt, y), ((gain, gate, jitter, condition), check, dtype, backend, threads), out, errors)
    return results


def filter(
    mean: ArrayLike,
    cov: ArrayLike,
    h: ArrayLike | None = None,
    r: ArrayLike | None = None,
    f: ArrayLike | None = None,
    q: ArrayLike | None = None,
    series: ArrayLike | None = None,
    *,
    h_steps: ArrayLike | None = None,
    r_steps: ArrayLike | None = None,
    r_diag: ArrayLike | None = None,
    r_diag_steps: ArrayLike | None = None,
    offset: ArrayLike | None = None,
    offset_steps: ArrayLike | None = None,
    f_steps: ArrayLike | None = None,
    q_steps: ArrayLike | None = None,
    drift: ArrayLike | None = None,
    drift_steps: ArrayLike | None = None,
    diffuse: ArrayLike | None = None,
    last: bool = False,
    gradient: bool = False,
    noise_only: bool = False,
    variances: bool = False,
    innovations: bool = False,
    resume: bool = False,
    jitter: Literal["off", "auto"] = "off",
    condition: bool = False,
    out: Out = None,
    errors: Errors = "raise",
    check: bool = False,
    dtype: DTypeLike | None = None,
    backend: str | None = None,
    threads: int | None = None,
) -> FilterResults[Array]:
    """Run a Kalman filter over a series.

    Filters a state that moves as x′ = Fx + drift + noise and is read as Hx + offset + noise. The prior is
    that of the first step. The covariances may be singular, and the prior vague or exactly diffuse.
    Entry t of f_steps, q_steps and drift_steps moves the state from step t to t + 1, or with resume into step t.

    Parameters
    ----------
    mean : [..., n]
        mean
    cov : [..., n, n]
        covariance (symmetric)
    h : [..., k, n]
        one row for each sensor
    h_steps : [..., T, k, n]
        h at each step (instead of h)
    r : [..., k, k]
        covariance of their noise (symmetric)
    r_steps : [..., T, k, k]
        r at each step (instead of r; symmetric)
    r_diag : [..., k]
        its diagonal, for independent noise (instead of r; or one number for all)
    r_diag_steps : [..., T, k]
        r_diag at each step (instead of r)
    offset : [..., k]
        added to Hx (optional)
    offset_steps : [..., T, k]
        offset at each step (optional; instead of offset)
    f : [..., n, n]
        transition
    f_steps : [..., T, n, n]
        f at each step (instead of f)
    q : [..., n, n]
        covariance of its noise (symmetric)
    q_steps : [..., T, n, n]
        q at each step (instead of q; symmetric)
    drift : [..., n]
        added to Fx (optional)
    drift_steps : [..., T, n]
        drift at each step (optional; instead of drift)
    diffuse : [..., n]
        1 for a state of which nothing is known, else 0 (optional; or one number for all)
    series : [..., T, k]
        observations (NaN where not observed)
    last : bool
        keep only the final step
    gradient : bool
        add the derivatives of log_evidence by the operands
    noise_only : bool
        with gradient, find only those by q and r, which is faster
    variances : bool
        give the states' variances in place of their covariances
    innovations : bool
        add each reading less its prediction, and each step's log evidence
    resume : bool
        the prior is that of the step before the series, as from filter last
    jitter : Literal["off", "auto"]
        retry a member that is not positive definite, adding to its diagonal
    condition : bool
        add an estimate of the condition number

    Returns
    -------
    mean : [..., T, n]
        filtered means (without last)
    cov : [..., T, n, n]
        filtered covariances (without last or variances)
    variance : [..., T, n]
        filtered variances (with variances, without last)
    mean : [..., n]
        the final mean (with last)
    cov : [..., n, n]
        the final covariance (with last, without variances)
    variance : [..., n]
        the final variances (with last and variances)
    log_evidence : [...]
        log density of the observations under the prior
    observed : [...]
        how many entries were observed
    innovation : [..., T, k]
        readings less their predictions; NaN at a gap (with innovations)
    step_log_evidence : [..., T]
        each step's term of log_evidence (with innovations)
    jitter : [...]
        what was added to the diagonal (with jitter="auto")
    grad_mean : [..., n]
        derivative of log_evidence (with gradient and mean, without noise_only)
    grad_cov : [..., n, n]
        derivative of log_evidence (with gradient and cov, without noise_only)
    grad_h : [..., k, n]
        derivative of log_evidence (with gradient and h, without noise_only)
    grad_h_steps : [..., T, k, n]
        derivative of log_evidence (with gradient and h_steps, without noise_only)
    grad_r : [..., k, k]
        derivative of log_evidence (with gradient and r)
    grad_r_steps : [..., T, k, k]
        derivative of log_evidence (with gradient and r_steps)
    grad_r_diag : [..., k]
        derivative of log_evidence (with gradient and r_diag)
    grad_r_diag_steps : [..., T, k]
        derivative of log_evidence (with gradient and r_diag_steps)
    grad_offset : [..., k]
        derivative of log_evidence (with gradient and offset, without noise_only)
    grad_offset_steps : [..., T, k]
        derivative of log_evidence (with gradient and offset_steps, without noise_only)
    grad_f : [..., n, n]
        derivative of log_evidence (with gradient and f, without noise_only)
    grad_f_steps : [..., T, n, n]
        derivative of log_evidence (with gradient and f_steps, without noise_only)
    grad_q : [..., n, n]
        derivative of log_evidence (with gradient and q)
    grad_q_steps : [..., T, n, n]
        derivative of log_evidence (with gradient and q_steps)
    grad_drift : [..., n]
        derivative of log_evidence (with gradient and drift, without noise_only)
    grad_drift_steps : [..., T, n]
        derivative of log_evidence (with gradient and drift_steps, without noise_only)
    grad_series : [..., T, k]
        derivative of log_evidence (with gradient and series, without noise_only)
    condition : [...]
        estimated condition number of HΣHᵀ + R, at the worst step (with condition)
    status : [...]
        0 for a member that is solved; see Status

    help(schur) describes the keywords from out on.
    """
    results: FilterResults[Array] = call(_FILTER, (mean, cov, h, h_steps, r, r_steps, r_diag, r_diag_steps, offset, offset_steps, f, f_steps, q, q_steps, drift, drift_steps, diffuse, series), ((last, gradient, noise_only, variances, innovations, resume, jitter, condition), check, dtype, backend, threads), out, errors)
    return results


def smooth(
    mean: ArrayLike,
    cov: ArrayLike,
    h: ArrayLike | None = None,
    r: ArrayLike | None = None,
    f: ArrayLike | None = None,
    q: ArrayLike | None = None,
    series: ArrayLike | None = None,
    *,
    h_steps: ArrayLike | None = None,
    r_steps: ArrayLike | None = None,
    r_diag: ArrayLike | None = None,
    r_diag_steps: ArrayLike | None = None,
    offset: ArrayLike | None = None,
    offset_steps: ArrayLike | None = None,
    f_steps: ArrayLike | None = None,
    q_steps: ArrayLike | None = None,
    drift: ArrayLike | None = None,
    drift_steps: ArrayLike | None = None,
    diffuse: ArrayLike | None = None,
    variances: bool = False,
    innovations: bool = False,
    resume: bool = False,
    jitter: Literal["off", "auto"] = "off",
    condition: bool = False,
    out: Out = None,
    errors: Errors = "raise",
    check: bool = False,
    dtype: DTypeLike | None = None,
    backend: str | None = None,
    threads: int | None = None,
) -> SmoothResults[Array]:
    """Find each state of a series, given all its readings.

    Takes what filter takes, and finds the state at each step given the readings before and after it.
    Rows of NaN at the end of the series give a forecast.

    Parameters
    ----------
    mean : [..., n]
        mean
    cov : [..., n, n]
        covariance (symmetric)
    h : [..., k, n]
        one row for each sensor
    h_steps : [..., T, k, n]
        h at each step (instead of h)
    r : [..., k, k]
        covariance of their noise (symmetric)
    r_steps : [..., T, k, k]
        r at each step (instead of r; symmetric)
    r_diag : [..., k]
        its diagonal, for independent noise (instead of r; or one number for all)
    r_diag_steps : [..., T, k]
        r_diag at each step (instead of r)
    offset : [..., k]
        added to Hx (optional)
    offset_steps : [..., T, k]
        offset at each step (optional; instead of offset)
    f : [..., n, n]
        transition
    f_steps : [..., T, n, n]
        f at each step (instead of f)
    q : [..., n, n]
        covariance of its noise (symmetric)
    q_steps : [..., T, n, n]
        q at each step (instead of q; symmetric)
    drift : [..., n]
        added to Fx (optional)
    drift_steps : [..., T, n]
        drift at each step (optional; instead of drift)
    diffuse : [..., n]
        1 for a state of which nothing is known, else 0 (optional; or one number for all)
    series : [..., T, k]
        observations (NaN where not observed)
    variances : bool
        give the states' variances in place of their covariances
    innovations : bool
        add each reading less its prediction, and each step's log evidence
    resume : bool
        the prior is that of the step before the series, as from filter last
    jitter : Literal["off", "auto"]
        retry a member that is not positive definite, adding to its diagonal
    condition : bool
        add an estimate of the condition number

    Returns
    -------
    mean : [..., T, n]
        smoothed means
    cov : [..., T, n, n]
        smoothed covariances (without variances)
    variance : [..., T, n]
        smoothed variances (with variances)
    log_evidence : [...]
        log density of the observations under the prior
    observed : [...]
        how many entries were observed
    innovation : [..., T, k]
        readings less their predictions; NaN at a gap (with innovations)
    step_log_evidence : [..., T]
        each step's term of log_evidence (with innovations)
    jitter : [...]
        what was added to the diagonal (with jitter="auto")
    condition : [...]
        estimated condition number of HΣHᵀ + R, at the worst step (with condition)
    status : [...]
        0 for a member that is solved; see Status

    help(schur) describes the keywords from out on.
    """
    results: SmoothResults[Array] = call(_SMOOTH, (mean, cov, h, h_steps, r, r_steps, r_diag, r_diag_steps, offset, offset_steps, f, f_steps, q, q_steps, drift, drift_steps, diffuse, series), ((variances, innovations, resume, jitter, condition), check, dtype, backend, threads), out, errors)
    return results


def regress(
    features: ArrayLike,
    offsets: ArrayLike,
    columns: ArrayLike,
    values: ArrayLike,
    noise: ArrayLike,
    precision: ArrayLike | None = None,
    *,
    cov: ArrayLike | None = None,
    mean: ArrayLike | None = None,
    full_cov: bool = False,
    no_evidence: bool = False,
    condition: bool = False,
    out: Out = None,
    errors: Errors = "raise",
    check: bool = False,
    dtype: DTypeLike | None = None,
    backend: str | None = None,
    threads: int | None = None,
) -> RegressResults[Array]:
    """Regress members of any lengths on rows of one table.

    Bayesian linear regression, as in alternating least squares. Member i has the values from offsets[i] up
    to offsets[i+1], read at the rows of features that its columns name: those three are a SciPy CSR matrix's
    data, indptr and indices. Only the prior may be a batch. Time follows the total length.

    Parameters
    ----------
    features : [..., p, d]
        the table
    offsets : [..., count+1]
        where each member's readings start, and at last z
    columns : [..., z]
        each reading's row of the table, from 0
    values : [..., z]
        the readings (NaN where not observed)
    noise : [..., z]
        their variances (or one number for all)
    precision : [..., d, d]
        the prior's inverse covariance (symmetric)
    cov : [..., d, d]
        the prior's covariance, which may be singular (instead of precision; symmetric)
    mean : [..., d]
        the prior's mean, by default zero (optional)
    full_cov : bool
        add the covariance
    no_evidence : bool
        leave out the evidence, which is faster
    condition : bool
        add an estimate of the condition number

    Returns
    -------
    mean : [..., d]
        mean of the weights
    cov : [..., d, d]
        their covariance (with full_cov)
    log_evidence : [...]
        log density of the observations under the prior (without no_evidence)
    observed : [...]
        how many entries were observed
    condition : [...]
        estimated condition number of the posterior's precision (with condition)
    status : [...]
        0 for a member that is solved; see Status

    help(schur) describes the keywords from out on.
    """
    results: RegressResults[Array] = call(_REGRESS, (features, offsets, columns, values, noise, precision, cov, mean), ((full_cov, no_evidence, condition), check, dtype, backend, threads), out, errors)
    return results


def score(
    mean: ArrayLike,
    cov: ArrayLike,
    y: ArrayLike,
    *,
    weights: ArrayLike | None = None,
    sum_only: bool = False,
    responsibilities: bool = False,
    out: Out = None,
    errors: Errors = "raise",
    check: bool = False,
    dtype: DTypeLike | None = None,
    backend: str | None = None,
    threads: int | None = None,
) -> ScoreResults[Array]:
    """Find each point's log densities under K Gaussians.

    Finds the log density of each point y under every component of a mixture: the E-step. Each covariance
    is factored once. Only y may be a batch.

    Parameters
    ----------
    mean : [..., K, n]
        each component's mean
    cov : [..., K, n, n]
        each one's covariance (symmetric)
    weights : [..., K]
        each one's weight (optional)
    y : [..., n]
        observations (NaN where not observed)
    sum_only : bool
        leave out the components' densities
    responsibilities : bool
        add each component's probability, given the point

    Returns
    -------
    logpdf : [..., K]
        log density under each component (without sum_only)
    log_sum_exp : [...]
        log Σ weight·density (with weights)
    responsibility : [..., K]
        probability of each component (with responsibilities)
    observed : [...]
        how many entries were observed
    status : [...]
        0 for a member that is solved; see Status

    help(schur) describes the keywords from out on.
    """
    results: ScoreResults[Array] = call(_SCORE, (mean, cov, weights, y), ((sum_only, responsibilities), check, dtype, backend, threads), out, errors)
    return results


def predict_marginals(
    mean: ArrayLike,
    cov: ArrayLike,
    h: ArrayLike,
    r: ArrayLike | None = None,
    *,
    r_diag: ArrayLike | None = None,
    offset: ArrayLike | None = None,
    out: Out = None,
    errors: Errors = "raise",
    check: bool = False,
    dtype: DTypeLike | None = None,
    backend: str | None = None,
    threads: int | None = None,
) -> PredictMarginalsResults[Array]:
    """Find the mean and variance of each entry of Hx + offset + noise.

    Gives what predict does, but only the diagonal of the covariance, so that h may have any number of rows.

    Parameters
    ----------
    mean : [..., n]
        mean
    cov : [..., n, n]
        covariance (symmetric)
    h : [..., k, n]
        one row for each sensor
    r : [..., k, k]
        covariance of their noise (symmetric)
    r_diag : [..., k]
        its diagonal, for independent noise (instead of r; or one number for all)
    offset : [..., k]
        added to Hx (optional)

    Returns
    -------
    mean : [..., k]
        mean
    variance : [..., k]
        variance
    status : [...]
        0 for a member that is solved; see Status

    help(schur) describes the keywords from out on.
    """
    results: PredictMarginalsResults[Array] = call(_PREDICT_MARGINALS, (mean, cov, h, r, r_diag, offset), ((), check, dtype, backend, threads), out, errors)
    return results


def product(
    mean1: ArrayLike,
    cov1: ArrayLike,
    mean2: ArrayLike,
    cov2: ArrayLike,
    *,
    jitter: Literal["off", "auto"] = "off",
    condition: bool = False,
    out: Out = None,
    errors: Errors = "raise",
    check: bool = False,
    dtype: DTypeLike | None = None,
    backend: str | None = None,
    threads: int | None = None,
) -> ProductResults[Array]:
    """Multiply two normal densities.

    Finds N and Z with N₁·N₂ = Z·N, in O(n³). Either covariance may be singular or vague.

    Parameters
    ----------
    mean1 : [..., n]
        mean of N₁
    cov1 : [..., n, n]
        its covariance (symmetric)
    mean2 : [..., n]
        mean of N₂
    cov2 : [..., n, n]
        its covariance (symmetric)
    jitter : Literal["off", "auto"]
        retry a member that is not positive definite, adding to its diagonal
    condition : bool
        add an estimate of the condition number

    Returns
    -------
    mean : [..., n]
        mean
    cov : [..., n, n]
        covariance
    log_z : [...]
        log Z
    jitter : [...]
        what was added to the diagonal (with jitter="auto")
    condition : [...]
        estimated condition number of cov1 + cov2 (with condition)
    status : [...]
        0 for a member that is solved; see Status

    help(schur) describes the keywords from out on.
    """
    results: ProductResults[Array] = call(_PRODUCT, (mean1, cov1, mean2, cov2), ((jitter, condition), check, dtype, backend, threads), out, errors)
    return results


def quotient(
    mean1: ArrayLike,
    cov1: ArrayLike,
    mean2: ArrayLike,
    cov2: ArrayLike,
    *,
    jitter: Literal["off", "auto"] = "off",
    condition: bool = False,
    out: Out = None,
    errors: Errors = "raise",
    check: bool = False,
    dtype: DTypeLike | None = None,
    backend: str | None = None,
    threads: int | None = None,
) -> QuotientResults[Array]:
    """Divide one normal density by another.

    Finds N and Z with N₁/N₂ = Z·N, in O(n³). That is a Gaussian only if cov2 − cov1 is positive definite.

    Parameters
    ----------
    mean1 : [..., n]
        mean of N₁
    cov1 : [..., n, n]
        its covariance (symmetric)
    mean2 : [..., n]
        mean of N₂
    cov2 : [..., n, n]
        its covariance (symmetric)
    jitter : Literal["off", "auto"]
        retry a member that is not positive definite, adding to its diagonal
    condition : bool
        add an estimate of the condition number

    Returns
    -------
    mean : [..., n]
        mean
    cov : [..., n, n]
        covariance
    log_z : [...]
        log Z
    jitter : [...]
        what was added to the diagonal (with jitter="auto")
    condition : [...]
        estimated condition number of cov2 − cov1 (with condition)
    status : [...]
        0 for a member that is solved; see Status

    help(schur) describes the keywords from out on.
    """
    results: QuotientResults[Array] = call(_QUOTIENT, (mean1, cov1, mean2, cov2), ((jitter, condition), check, dtype, backend, threads), out, errors)
    return results


def emax(
    mean_a: ArrayLike,
    mean_b: ArrayLike,
    var_a: ArrayLike,
    var_b: ArrayLike,
    *,
    cov_ab: ArrayLike | None = None,
    out: Out = None,
    errors: Errors = "raise",
    check: bool = False,
    dtype: DTypeLike | None = None,
    backend: str | None = None,
    threads: int | None = None,
) -> EmaxResults[Array]:
    """Find the expected maximum of two normal variables.

    Finds the exact mean and variance of max(A, B), by Clark's formula.

    Parameters
    ----------
    mean_a : [...]
        mean of A
    mean_b : [...]
        mean of B
    var_a : [...]
        variance of A
    var_b : [...]
        variance of B
    cov_ab : [...]
        their covariance, 0 by default (optional)

    Returns
    -------
    mean : [...]
        mean of the maximum
    variance : [...]
        its variance
    p_a : [...]
        P(A > B), ½ at a certain tie
    status : [...]
        0 for a member that is solved; see Status

    help(schur) describes the keywords from out on.
    """
    results: EmaxResults[Array] = call(_EMAX, (mean_a, mean_b, var_a, var_b, cov_ab), ((), check, dtype, backend, threads), out, errors)
    return results


def emax_of_all(
    mean: ArrayLike,
    cov: ArrayLike,
    *,
    out: Out = None,
    errors: Errors = "raise",
    check: bool = False,
    dtype: DTypeLike | None = None,
    backend: str | None = None,
    threads: int | None = None,
) -> EmaxOfAllResults[Array]:
    """Approximate the greatest entry of a normal vector.

    Approximates the mean and variance of the greatest entry, by repeating Clark's formula, in O(n²).
    It is exact up to n = 2.

    Parameters
    ----------
    mean : [..., n]
        mean
    cov : [..., n, n]
        covariance (symmetric)

    Returns
    -------
    mean : [...]
        mean of the maximum
    variance : [...]
        its variance
    status : [...]
        0 for a member that is solved; see Status

    help(schur) describes the keywords from out on.
    """
    results: EmaxOfAllResults[Array] = call(_EMAX_OF_ALL, (mean, cov), ((), check, dtype, backend, threads), out, errors)
    return results


def max_density(
    mean_a: ArrayLike,
    mean_b: ArrayLike,
    var_a: ArrayLike,
    var_b: ArrayLike,
    at: ArrayLike,
    *,
    cov_ab: ArrayLike | None = None,
    out: Out = None,
    errors: Errors = "raise",
    check: bool = False,
    dtype: DTypeLike | None = None,
    backend: str | None = None,
    threads: int | None = None,
) -> MaxDensityResults[Array]:
    """Find the density of the maximum of two normal variables.

    Finds the density of max(A, B) at each of t values. Both variances must be positive.

    Parameters
    ----------
    mean_a : [...]
        mean of A
    mean_b : [...]
        mean of B
    var_a : [...]
        variance of A
    var_b : [...]
        variance of B
    cov_ab : [...]
        their covariance, 0 by default (optional)
    at : [..., t]
        the values

    Returns
    -------
    density : [..., t]
        density of the maximum
    status : [...]
        0 for a member that is solved; see Status

    help(schur) describes the keywords from out on.
    """
    results: MaxDensityResults[Array] = call(_MAX_DENSITY, (mean_a, mean_b, var_a, var_b, cov_ab, at), ((), check, dtype, backend, threads), out, errors)
    return results


def knowledge_gradient(
    mean_a: ArrayLike,
    mean_b: ArrayLike,
    var_a: ArrayLike,
    var_b: ArrayLike,
    noise: ArrayLike,
    *,
    cov_ab: ArrayLike | None = None,
    out: Out = None,
    errors: Errors = "raise",
    check: bool = False,
    dtype: DTypeLike | None = None,
    backend: str | None = None,
    threads: int | None = None,
) -> KnowledgeGradientResults[Array]:
    """Find what a reading of one of two options is worth.

    Finds how much a noisy reading is expected to raise the greater of two means.

    Parameters
    ----------
    mean_a : [...]
        mean of A
    mean_b : [...]
        mean of B
    var_a : [...]
        variance of A
    var_b : [...]
        variance of B
    cov_ab : [...]
        their covariance, 0 by default (optional)
    noise : [...]
        variance of the reading

    Returns
    -------
    of_a : [...]
        the worth of reading A
    of_b : [...]
        of reading B
    of_both : [...]
        of learning both exactly
    status : [...]
        0 for a member that is solved; see Status

    help(schur) describes the keywords from out on.
    """
    results: KnowledgeGradientResults[Array] = call(_KNOWLEDGE_GRADIENT, (mean_a, mean_b, var_a, var_b, cov_ab, noise), ((), check, dtype, backend, threads), out, errors)
    return results


def ei(
    mean: ArrayLike,
    variance: ArrayLike,
    best: ArrayLike,
    *,
    out: Out = None,
    errors: Errors = "raise",
    check: bool = False,
    dtype: DTypeLike | None = None,
    backend: str | None = None,
    threads: int | None = None,
) -> EiResults[Array]:
    """Find the expected improvement of a normal variable.

    Finds E max(X − best, 0) and its logarithm, which stays finite where that underflows.

    Parameters
    ----------
    mean : [...]
        mean of X
    variance : [...]
        its variance
    best : [...]
        the value to beat

    Returns
    -------
    ei : [...]
        expected improvement
    log_ei : [...]
        its logarithm; −inf only if improvement is impossible
    status : [...]
        0 for a member that is solved; see Status

    help(schur) describes the keywords from out on.
    """
    results: EiResults[Array] = call(_EI, (mean, variance, best), ((), check, dtype, backend, threads), out, errors)
    return results


def gp(
    x: ArrayLike,
    y: ArrayLike,
    x_test: ArrayLike,
    lengthscale: ArrayLike,
    variance: ArrayLike,
    noise: ArrayLike,
    *,
    prior_mean: ArrayLike | None = None,
    inducing: ArrayLike | None = None,
    kernel: Literal["rbf", "matern12", "matern32", "matern52"] = "rbf",
    approx: Literal["vfe", "dtc", "fitc"] = "vfe",
    neighbours: int | None = None,
    no_evidence: bool = False,
    full_cov: bool = False,
    loo: bool = False,
    jitter: Literal["off", "auto"] = "off",
    condition: bool = False,
    out: Out = None,
    errors: Errors = "raise",
    check: bool = False,
    dtype: DTypeLike | None = None,
    backend: str | None = None,
    threads: int | None = None,
) -> GpResults[Array]:
    """Do Gaussian process regression.

    Conditions a Gaussian process on noisy readings, and predicts its values at the test points:
    exactly in O(n³), through m inducing points in O(nm²), or from m neighbours in O(m³) for each point.

    Parameters
    ----------
    x : [..., n, d]
        the points that were read
    y : [..., n]
        observations (NaN where not observed)
    x_test : [..., t, d]
        the points to predict
    lengthscale : [..., d]
        of each dimension (or one number for all)
    variance : [...]
        of the process
    noise : [..., n]
        variance of each reading (or one number for all)
    prior_mean : [...]
        of the process, 0 by default (optional)
    inducing : [..., m, d]
        points through which the readings are seen (optional)
    kernel : Literal["rbf", "matern12", "matern32", "matern52"]
        the covariance function
    approx : Literal["vfe", "dtc", "fitc"]
        with inducing, what becomes of the variance that they miss
    neighbours : int | None
        condition each point on only its N nearest readings; the evidence is then Vecchia's
    no_evidence : bool
        leave out log_evidence, which with neighbours takes a solve for each reading
    full_cov : bool
        add the covariance of the test points
    loo : bool
        predict each reading from all the others
    jitter : Literal["off", "auto"]
        retry a member that is not positive definite, adding to its diagonal
    condition : bool
        add an estimate of the condition number

    Returns
    -------
    mean : [..., t]
        mean of the process
    variance : [..., t]
        its variance, without noise
    cov : [..., t, t]
        its covariance (with full_cov)
    log_evidence : [...]
        log density of the observations under the prior (without no_evidence)
    loo_mean : [..., n]
        each reading's mean given the others; NaN at gaps (with loo)
    loo_variance : [..., n]
        its variance, noise included (with loo)
    observed : [...]
        how many entries were observed
    jitter : [...]
        what was added to the diagonal (with inducing or jitter="auto")
    condition : [...]
        estimated condition number of the readings' covariance (with condition)
    status : [...]
        0 for a member that is solved; see Status

    help(schur) describes the keywords from out on.
    """
    results: GpResults[Array] = call(_GP, (x, y, x_test, lengthscale, variance, noise, prior_mean, inducing), ((kernel, approx, neighbours, no_evidence, full_cov, loo, jitter, condition), check, dtype, backend, threads), out, errors)
    return results


def gp_gradient(
    x: ArrayLike,
    y: ArrayLike,
    lengthscale: ArrayLike,
    variance: ArrayLike,
    noise: ArrayLike,
    *,
    prior_mean: ArrayLike | None = None,
    kernel: Literal["rbf", "matern12", "matern32", "matern52"] = "rbf",
    neighbours: int | None = None,
    out: Out = None,
    errors: Errors = "raise",
    check: bool = False,
    dtype: DTypeLike | None = None,
    backend: str | None = None,
    threads: int | None = None,
) -> GpGradientResults[Array]:
    """Find a process's evidence and its gradient.

    Finds the log evidence and its derivatives in the logarithms of the hyperparameters: exactly in
    O(n³ + n²d), or from m neighbours in O(nm³).

    Parameters
    ----------
    x : [..., n, d]
        the points that were read
    y : [..., n]
        observations (NaN where not observed)
    lengthscale : [..., d]
        of each dimension (or one number for all)
    variance : [...]
        of the process
    noise : [..., n]
        variance of each reading (or one number for all)
    prior_mean : [...]
        of the process, 0 by default (optional)
    kernel : Literal["rbf", "matern12", "matern32", "matern52"]
        the covariance function
    neighbours : int | None
        condition each point on only its N nearest readings; the evidence is then Vecchia's

    Returns
    -------
    log_evidence : [...]
        log density of the observations under the prior
    grad_log_lengthscale : [..., l]
        for each lengthscale that is given
    grad_log_variance : [...]
        for the variance
    grad_log_noise : [...]
        for one factor on all the noise
    status : [...]
        0 for a member that is solved; see Status

    help(schur) describes the keywords from out on.
    """
    results: GpGradientResults[Array] = call(_GP_GRADIENT, (x, y, lengthscale, variance, noise, prior_mean), ((kernel, neighbours), check, dtype, backend, threads), out, errors)
    return results


def gp_adjoint(
    x: ArrayLike,
    y: ArrayLike,
    lengthscale: ArrayLike,
    variance: ArrayLike,
    noise: ArrayLike,
    *,
    prior_mean: ArrayLike | None = None,
    kernel: Literal["rbf", "matern12", "matern32", "matern52"] = "rbf",
    jitter: Literal["off", "auto"] = "off",
    out: Out = None,
    errors: Errors = "raise",
    check: bool = False,
    dtype: DTypeLike | None = None,
    backend: str | None = None,
    threads: int | None = None,
) -> GpAdjointResults[Array]:
    """Find a process's evidence and its derivative by every operand.

    Finds the log evidence of exact regression, and its derivatives by the points, the readings, each one's noise
    and the hyperparameters, in O(n³ + n²d).

    Parameters
    ----------
    x : [..., n, d]
        the points that were read
    y : [..., n]
        observations (NaN where not observed)
    lengthscale : [..., d]
        of each dimension (or one number for all)
    variance : [...]
        of the process
    noise : [..., n]
        variance of each reading (or one number for all)
    prior_mean : [...]
        of the process, 0 by default (optional)
    kernel : Literal["rbf", "matern12", "matern32", "matern52"]
        the covariance function
    jitter : Literal["off", "auto"]
        retry a member that is not positive definite, adding to its diagonal

    Returns
    -------
    log_evidence : [...]
        log density of the observations under the prior
    observed : [...]
        how many entries were observed
    grad_x : [..., n, d]
        derivative of log_evidence
    grad_y : [..., n]
        derivative of log_evidence
    grad_lengthscale : [..., d]
        derivative of log_evidence
    grad_variance : [...]
        derivative of log_evidence
    grad_noise : [..., n]
        derivative of log_evidence
    grad_prior_mean : [...]
        derivative of log_evidence (with prior_mean)
    jitter : [...]
        what was added to the diagonal (with jitter="auto")
    status : [...]
        0 for a member that is solved; see Status

    help(schur) describes the keywords from out on.
    """
    results: GpAdjointResults[Array] = call(_GP_ADJOINT, (x, y, lengthscale, variance, noise, prior_mean), ((kernel, jitter), check, dtype, backend, threads), out, errors)
    return results


def gp_model(
    x: ArrayLike,
    y: ArrayLike,
    x_test: ArrayLike,
    lengthscale: ArrayLike,
    variance: ArrayLike,
    noise: ArrayLike,
    *,
    period: ArrayLike | None = None,
    prior_mean: ArrayLike | None = None,
    kernel: str = "rbf",
    basis: int | None = None,
    neighbours: int | None = None,
    no_evidence: bool = False,
    full_cov: bool = False,
    loo: bool = False,
    jitter: Literal["off", "auto"] = "off",
    condition: bool = False,
    out: Out = None,
    errors: Errors = "raise",
    check: bool = False,
    dtype: DTypeLike | None = None,
    backend: str | None = None,
    threads: int | None = None,
) -> GpModelResults[Array]:
    """Do regression with sums of kernels, seasons and trends.

    Is gp for a covariance that is a sum of products of kernels, and for a mean with basis functions.

    Parameters
    ----------
    x : [..., n, d]
        the points that were read
    y : [..., n]
        observations (NaN where not observed)
    x_test : [..., t, d]
        the points to predict
    lengthscale : [..., f, c]
        a row for each factor of the kernel, and a column for each coordinate or one for all
    variance : [..., s]
        of each term of the kernel
    period : [..., q]
        of each periodic factor (optional)
    noise : [..., n]
        variance of each reading (or one number for all)
    prior_mean : [...]
        of the process, 0 by default (optional)
    kernel : str
        a sum of products of rbf, matern12, matern32, matern52 and periodic
    basis : int | None
        the last N columns of the points are basis functions, whose coefficients are integrated out
    neighbours : int | None
        condition each point on only its N nearest readings; the evidence is then Vecchia's
    no_evidence : bool
        leave out log_evidence, which with neighbours takes a solve for each reading
    full_cov : bool
        add the covariance of the test points
    loo : bool
        predict each reading from all the others
    jitter : Literal["off", "auto"]
        retry a member that is not positive definite, adding to its diagonal
    condition : bool
        add an estimate of the condition number

    Returns
    -------
    mean : [..., t]
        mean of the process
    variance : [..., t]
        its variance, without noise
    cov : [..., t, t]
        its covariance (with full_cov)
    log_evidence : [...]
        log density of the observations under the prior (without no_evidence)
    loo_mean : [..., n]
        each reading's mean given the others; NaN at gaps (with loo)
    loo_variance : [..., n]
        its variance, noise included (with loo)
    observed : [...]
        how many entries were observed
    jitter : [...]
        what was added to the diagonal (with jitter="auto")
    coefficients : [..., p]
        posterior mean of the basis functions' coefficients (with basis)
    coefficient_cov : [..., p, p]
        their covariance (with basis)
    condition : [...]
        estimated condition number of the readings' covariance (with condition)
    status : [...]
        0 for a member that is solved; see Status

    help(schur) describes the keywords from out on.
    """
    results: GpModelResults[Array] = call(_GP_MODEL, (x, y, x_test, lengthscale, variance, period, noise, prior_mean), ((kernel, basis, neighbours, no_evidence, full_cov, loo, jitter, condition), check, dtype, backend, threads), out, errors)
    return results


def gp_model_gradient(
    x: ArrayLike,
    y: ArrayLike,
    lengthscale: ArrayLike,
    variance: ArrayLike,
    noise: ArrayLike,
    *,
    period: ArrayLike | None = None,
    prior_mean: ArrayLike | None = None,
    kernel: str = "rbf",
    basis: int | None = None,
    neighbours: int | None = None,
    out: Out = None,
    errors: Errors = "raise",
    check: bool = False,
    dtype: DTypeLike | None = None,
    backend: str | None = None,
    threads: int | None = None,
) -> GpModelGradientResults[Array]:
    """Find the evidence of such a model, and its gradient.

    Finds the log evidence of gp-model, and its derivatives in the logarithms of the hyperparameters.

    Parameters
    ----------
    x : [..., n, d]
        the points that were read
    y : [..., n]
        observations (NaN where not observed)
    lengthscale : [..., f, c]
        a row for each factor of the kernel, and a column for each coordinate or one for all
    variance : [..., s]
        of each term of the kernel
    period : [..., q]
        of each periodic factor (optional)
    noise : [..., n]
        variance of each reading (or one number for all)
    prior_mean : [...]
        of the process, 0 by default (optional)
    kernel : str
        a sum of products of rbf, matern12, matern32, matern52 and periodic
    basis : int | None
        the last N columns of the points are basis functions, whose coefficients are integrated out
    neighbours : int | None
        condition each point on only its N nearest readings; the evidence is then Vecchia's

    Returns
    -------
    log_evidence : [...]
        log density of the observations under the prior
    grad_log_lengthscale : [..., f, c]
        for each lengthscale
    grad_log_variance : [..., s]
        for each variance
    grad_log_period : [..., q]
        for each period (with period)
    grad_log_noise : [...]
        for one factor on all the noise
    grad_added_noise : [...]
        for one variance added to all the noise, and not for its logarithm
    status : [...]
        0 for a member that is solved; see Status

    help(schur) describes the keywords from out on.
    """
    results: GpModelGradientResults[Array] = call(_GP_MODEL_GRADIENT, (x, y, lengthscale, variance, period, noise, prior_mean), ((kernel, basis, neighbours), check, dtype, backend, threads), out, errors)
    return results


def gp_model_fit(
    x: ArrayLike,
    y: ArrayLike,
    lengthscale: ArrayLike,
    variance: ArrayLike,
    noise: ArrayLike,
    *,
    period: ArrayLike | None = None,
    prior_mean: ArrayLike | None = None,
    kernel: str = "rbf",
    basis: int | None = None,
    loo: bool = False,
    jitter: Literal["off", "auto"] = "off",
    condition: bool = False,
    out: Out = None,
    errors: Errors = "raise",
    check: bool = False,
    dtype: DTypeLike | None = None,
    backend: str | None = None,
    threads: int | None = None,
) -> GpModelFitResults[Array]:
    """Condition such a model on readings, and keep it.

    Is gp-fit for the model of gp-model.

    Parameters
    ----------
    x : [..., n, d]
        the points that were read
    y : [..., n]
        observations (NaN where not observed)
    lengthscale : [..., f, c]
        a row for each factor of the kernel, and a column for each coordinate or one for all
    variance : [..., s]
        of each term of the kernel
    period : [..., q]
        of each periodic factor (optional)
    noise : [..., n]
        variance of each reading (or one number for all)
    prior_mean : [...]
        of the process, 0 by default (optional)
    kernel : str
        a sum of products of rbf, matern12, matern32, matern52 and periodic
    basis : int | None
        the last N columns of the points are basis functions, whose coefficients are integrated out
    loo : bool
        predict each reading from all the others
    jitter : Literal["off", "auto"]
        retry a member that is not positive definite, adding to its diagonal
    condition : bool
        add an estimate of the condition number

    Returns
    -------
    process : State
        the fitted process
    log_evidence : [...]
        log density of the observations under the prior
    loo_mean : [..., n]
        each reading's mean given the others; NaN at gaps (with loo)
    loo_variance : [..., n]
        its variance, noise included (with loo)
    observed : [...]
        how many entries were observed
    jitter : [...]
        what was added to the diagonal (with jitter="auto")
    coefficients : [..., p]
        posterior mean of the basis functions' coefficients (with basis)
    coefficient_cov : [..., p, p]
        their covariance (with basis)
    condition : [...]
        estimated condition number of the readings' covariance (with condition)
    status : [...]
        0 for a member that is solved; see Status

    help(schur) describes the keywords from out on.
    """
    results: GpModelFitResults[Array] = call(_GP_MODEL_FIT, (x, y, lengthscale, variance, period, noise, prior_mean), ((kernel, basis, loo, jitter, condition), check, dtype, backend, threads), out, errors)
    return results


def gp_sample(
    x: ArrayLike,
    y: ArrayLike,
    x_test: ArrayLike,
    lengthscale: ArrayLike,
    variance: ArrayLike,
    noise: ArrayLike,
    *,
    prior_mean: ArrayLike | None = None,
    inducing: ArrayLike | None = None,
    kernel: Literal["rbf", "matern12", "matern32", "matern52"] = "rbf",
    approx: Literal["vfe", "dtc", "fitc"] = "vfe",
    jitter: Literal["off", "auto"] = "off",
    draws: int = 1,
    seed: int = 0,
    out: Out = None,
    errors: Errors = "raise",
    check: bool = False,
    dtype: DTypeLike | None = None,
    backend: str | None = None,
    threads: int | None = None,
) -> GpSampleResults[Array]:
    """Draw a process at some points.

    Draws the posterior process jointly at the test points, in O(t³). They may be as close as you like.

    Parameters
    ----------
    x : [..., n, d]
        the points that were read
    y : [..., n]
        observations (NaN where not observed)
    x_test : [..., t, d]
        the points to predict
    lengthscale : [..., d]
        of each dimension (or one number for all)
    variance : [...]
        of the process
    noise : [..., n]
        variance of each reading (or one number for all)
    prior_mean : [...]
        of the process, 0 by default (optional)
    inducing : [..., m, d]
        points through which the readings are seen (optional)
    kernel : Literal["rbf", "matern12", "matern32", "matern52"]
        the covariance function
    approx : Literal["vfe", "dtc", "fitc"]
        with inducing, what becomes of the variance that they miss
    jitter : Literal["off", "auto"]
        retry a member that is not positive definite, adding to its diagonal
    draws : int
        how many draws each member gets
    seed : int
        picks the random numbers

    Returns
    -------
    draws : [..., K, t]
        one draw to each row
    jitter : [...]
        what was added to the diagonal (with inducing or jitter="auto")
    status : [...]
        0 for a member that is solved; see Status

    help(schur) describes the keywords from out on.
    """
    results: GpSampleResults[Array] = call(_GP_SAMPLE, (x, y, x_test, lengthscale, variance, noise, prior_mean, inducing), ((kernel, approx, jitter, draws, seed), check, dtype, backend, threads), out, errors)
    return results


def gp_ei(
    x: ArrayLike,
    y: ArrayLike,
    x_test: ArrayLike,
    best: ArrayLike,
    lengthscale: ArrayLike,
    variance: ArrayLike,
    noise: ArrayLike,
    *,
    prior_mean: ArrayLike | None = None,
    inducing: ArrayLike | None = None,
    kernel: Literal["rbf", "matern12", "matern32", "matern52"] = "rbf",
    approx: Literal["vfe", "dtc", "fitc"] = "vfe",
    jitter: Literal["off", "auto"] = "off",
    out: Out = None,
    errors: Errors = "raise",
    check: bool = False,
    dtype: DTypeLike | None = None,
    backend: str | None = None,
    threads: int | None = None,
) -> GpEiResults[Array]:
    """Score points by a process's expected improvement.

    Finds log E max(f(x) − best, 0) at each test point, which stays finite where the improvement underflows.

    Parameters
    ----------
    x : [..., n, d]
        the points that were read
    y : [..., n]
        observations (NaN where not observed)
    x_test : [..., t, d]
        the points to predict
    best : [...]
        the value to beat
    lengthscale : [..., d]
        of each dimension (or one number for all)
    variance : [...]
        of the process
    noise : [..., n]
        variance of each reading (or one number for all)
    prior_mean : [...]
        of the process, 0 by default (optional)
    inducing : [..., m, d]
        points through which the readings are seen (optional)
    kernel : Literal["rbf", "matern12", "matern32", "matern52"]
        the covariance function
    approx : Literal["vfe", "dtc", "fitc"]
        with inducing, what becomes of the variance that they miss
    jitter : Literal["off", "auto"]
        retry a member that is not positive definite, adding to its diagonal

    Returns
    -------
    log_ei : [..., t]
        logarithm of the expected improvement
    jitter : [...]
        what was added to the diagonal (with inducing or jitter="auto")
    status : [...]
        0 for a member that is solved; see Status

    help(schur) describes the keywords from out on.
    """
    results: GpEiResults[Array] = call(_GP_EI, (x, y, x_test, best, lengthscale, variance, noise, prior_mean, inducing), ((kernel, approx, jitter), check, dtype, backend, threads), out, errors)
    return results


def gp_emax(
    x: ArrayLike,
    y: ArrayLike,
    a: ArrayLike,
    b: ArrayLike,
    lengthscale: ArrayLike,
    variance: ArrayLike,
    noise: ArrayLike,
    *,
    prior_mean: ArrayLike | None = None,
    inducing: ArrayLike | None = None,
    kernel: Literal["rbf", "matern12", "matern32", "matern52"] = "rbf",
    approx: Literal["vfe", "dtc", "fitc"] = "vfe",
    jitter: Literal["off", "auto"] = "off",
    out: Out = None,
    errors: Errors = "raise",
    check: bool = False,
    dtype: DTypeLike | None = None,
    backend: str | None = None,
    threads: int | None = None,
) -> GpEmaxResults[Array]:
    """Score pairs of points by a process's expected maximum.

    Finds E max(f(a), f(b)) for each pair of rows, counting their correlation.

    Parameters
    ----------
    x : [..., n, d]
        the points that were read
    y : [..., n]
        observations (NaN where not observed)
    a : [..., t, d]
        the first point of each pair
    b : [..., t, d]
        the second
    lengthscale : [..., d]
        of each dimension (or one number for all)
    variance : [...]
        of the process
    noise : [..., n]
        variance of each reading (or one number for all)
    prior_mean : [...]
        of the process, 0 by default (optional)
    inducing : [..., m, d]
        points through which the readings are seen (optional)
    kernel : Literal["rbf", "matern12", "matern32", "matern52"]
        the covariance function
    approx : Literal["vfe", "dtc", "fitc"]
        with inducing, what becomes of the variance that they miss
    jitter : Literal["off", "auto"]
        retry a member that is not positive definite, adding to its diagonal

    Returns
    -------
    mean : [..., t]
        mean of the maximum
    jitter : [...]
        what was added to the diagonal (with inducing or jitter="auto")
    status : [...]
        0 for a member that is solved; see Status

    help(schur) describes the keywords from out on.
    """
    results: GpEmaxResults[Array] = call(_GP_EMAX, (x, y, a, b, lengthscale, variance, noise, prior_mean, inducing), ((kernel, approx, jitter), check, dtype, backend, threads), out, errors)
    return results


def gp_fit(
    x: ArrayLike,
    y: ArrayLike,
    lengthscale: ArrayLike,
    variance: ArrayLike,
    noise: ArrayLike,
    *,
    prior_mean: ArrayLike | None = None,
    inducing: ArrayLike | None = None,
    kernel: Literal["rbf", "matern12", "matern32", "matern52"] = "rbf",
    approx: Literal["vfe", "dtc", "fitc"] = "vfe",
    loo: bool = False,
    jitter: Literal["off", "auto"] = "off",
    condition: bool = False,
    out: Out = None,
    errors: Errors = "raise",
    check: bool = False,
    dtype: DTypeLike | None = None,
    backend: str | None = None,
    threads: int | None = None,
) -> GpFitResults[Array]:
    """Condition a process on readings, and keep it.

    Conditions a Gaussian process on noisy readings: exactly in O(n³), or through m inducing points in O(nm²).

    Parameters
    ----------
    x : [..., n, d]
        the points that were read
    y : [..., n]
        observations (NaN where not observed)
    lengthscale : [..., d]
        of each dimension (or one number for all)
    variance : [...]
        of the process
    noise : [..., n]
        variance of each reading (or one number for all)
    prior_mean : [...]
        of the process, 0 by default (optional)
    inducing : [..., m, d]
        points through which the readings are seen (optional)
    kernel : Literal["rbf", "matern12", "matern32", "matern52"]
        the covariance function
    approx : Literal["vfe", "dtc", "fitc"]
        with inducing, what becomes of the variance that they miss
    loo : bool
        predict each reading from all the others
    jitter : Literal["off", "auto"]
        retry a member that is not positive definite, adding to its diagonal
    condition : bool
        add an estimate of the condition number

    Returns
    -------
    process : State
        the fitted process
    log_evidence : [...]
        log density of the observations under the prior
    loo_mean : [..., n]
        each reading's mean given the others; NaN at gaps (with loo)
    loo_variance : [..., n]
        its variance, noise included (with loo)
    observed : [...]
        how many entries were observed
    jitter : [...]
        what was added to the diagonal (with inducing or jitter="auto")
    condition : [...]
        estimated condition number of the readings' covariance (with condition)
    status : [...]
        0 for a member that is solved; see Status

    help(schur) describes the keywords from out on.
    """
    results: GpFitResults[Array] = call(_GP_FIT, (x, y, lengthscale, variance, noise, prior_mean, inducing), ((kernel, approx, loo, jitter, condition), check, dtype, backend, threads), out, errors)
    return results


def process_add(
    process: State | Process[Any],
    x: ArrayLike,
    y: ArrayLike,
    noise: ArrayLike,
    *,
    out: Out = None,
    errors: Errors = "raise",
    check: bool = False,
    dtype: DTypeLike | None = None,
    backend: str | None = None,
    threads: int | None = None,
) -> ProcessAddResults[Array]:
    """Condition a fitted process on more readings.

    Adds readings without factoring again: O(n²) for each, or O(m²) with inducing points.

    Parameters
    ----------
    process : State, or the results that hold it
        what gp-fit or gp-model-fit gave
    x : [..., n, d]
        the new points
    y : [..., n]
        observations (NaN where not observed)
    noise : [..., n]
        variance of each reading (or one number for all)

    Returns
    -------
    process : State
        the fitted process
    log_evidence : [...]
        log density of the observations under the prior
    observed : [...]
        how many entries were observed
    status : [...]
        0 for a member that is solved; see Status

    help(schur) describes the keywords from out on.
    """
    results: ProcessAddResults[Array] = call(_PROCESS_ADD, (process, x, y, noise), ((), check, dtype, backend, threads), out, errors)
    return results


def process_predict(
    process: State | Process[Any],
    x_test: ArrayLike,
    *,
    full_cov: bool = False,
    out: Out = None,
    errors: Errors = "raise",
    check: bool = False,
    dtype: DTypeLike | None = None,
    backend: str | None = None,
    threads: int | None = None,
) -> ProcessPredictResults[Array]:
    """Predict from a fitted process.

    Finds the posterior at the test points, in O(n²) each.

    Parameters
    ----------
    process : State, or the results that hold it
        what gp-fit or gp-model-fit gave
    x_test : [..., t, d]
        the points to predict
    full_cov : bool
        add the covariance of the test points

    Returns
    -------
    mean : [..., t]
        mean of the process
    variance : [..., t]
        its variance, without noise
    cov : [..., t, t]
        its covariance (with full_cov)
    status : [...]
        0 for a member that is solved; see Status

    help(schur) describes the keywords from out on.
    """
    results: ProcessPredictResults[Array] = call(_PROCESS_PREDICT, (process, x_test), ((full_cov,), check, dtype, backend, threads), out, errors)
    return results


def process_sample(
    process: State | Process[Any],
    x_test: ArrayLike,
    *,
    draws: int = 1,
    seed: int = 0,
    out: Out = None,
    errors: Errors = "raise",
    check: bool = False,
    dtype: DTypeLike | None = None,
    backend: str | None = None,
    threads: int | None = None,
) -> ProcessSampleResults[Array]:
    """Draw a process at some points.

    Draws the posterior process jointly at the test points, in O(t³). They may be as close as you like.

    Parameters
    ----------
    process : State, or the results that hold it
        what gp-fit or gp-model-fit gave
    x_test : [..., t, d]
        the points to predict
    draws : int
        how many draws each member gets
    seed : int
        picks the random numbers

    Returns
    -------
    draws : [..., K, t]
        one draw to each row
    status : [...]
        0 for a member that is solved; see Status

    help(schur) describes the keywords from out on.
    """
    results: ProcessSampleResults[Array] = call(_PROCESS_SAMPLE, (process, x_test), ((draws, seed), check, dtype, backend, threads), out, errors)
    return results


def process_ei(
    process: State | Process[Any],
    x_test: ArrayLike,
    best: ArrayLike,
    *,
    out: Out = None,
    errors: Errors = "raise",
    check: bool = False,
    dtype: DTypeLike | None = None,
    backend: str | None = None,
    threads: int | None = None,
) -> ProcessEiResults[Array]:
    """Score points by a process's expected improvement.

    Finds log E max(f(x) − best, 0) at each test point, which stays finite where the improvement underflows.

    Parameters
    ----------
    process : State, or the results that hold it
        what gp-fit or gp-model-fit gave
    x_test : [..., t, d]
        the points to predict
    best : [...]
        the value to beat

    Returns
    -------
    log_ei : [..., t]
        logarithm of the expected improvement
    status : [...]
        0 for a member that is solved; see Status

    help(schur) describes the keywords from out on.
    """
    results: ProcessEiResults[Array] = call(_PROCESS_EI, (process, x_test, best), ((), check, dtype, backend, threads), out, errors)
    return results


def process_emax(
    process: State | Process[Any],
    a: ArrayLike,
    b: ArrayLike,
    *,
    out: Out = None,
    errors: Errors = "raise",
    check: bool = False,
    dtype: DTypeLike | None = None,
    backend: str | None = None,
    threads: int | None = None,
) -> ProcessEmaxResults[Array]:
    """Score pairs of points by a process's expected maximum.

    Finds E max(f(a), f(b)) for each pair of rows, counting their correlation.

    Parameters
    ----------
    process : State, or the results that hold it
        what gp-fit or gp-model-fit gave
    a : [..., t, d]
        the first point of each pair
    b : [..., t, d]
        the second

    Returns
    -------
    mean : [..., t]
        mean of the maximum
    status : [...]
        0 for a member that is solved; see Status

    help(schur) describes the keywords from out on.
    """
    results: ProcessEmaxResults[Array] = call(_PROCESS_EMAX, (process, a, b), ((), check, dtype, backend, threads), out, errors)
    return results


class Cholesky(Results[A]):
    """Results that hold a Cholesky factor. They can be pickled, and given to the functions that are also their methods."""

    adjoint = cholesky_adjoint
    append = cholesky_append
    sample = cholesky_sample
    solve = cholesky_solve
    update = cholesky_update


class WoodburyFactor(Results[A]):
    """Results that hold a Woodbury factorization. They can be pickled, and given to the functions that are also their methods."""

    sample = woodbury_sample
    solve = woodbury_solve


class Process(Results[A]):
    """Results that hold a fitted Gaussian process. They can be pickled, and given to the functions that are also their methods."""

    add = process_add
    ei = process_ei
    emax = process_emax
    predict = process_predict
    sample = process_sample


class CholeskyResults(Cholesky[A]):
    """What cholesky gives."""

    __module__ = "schur"
    l: A
    logdet: A
    jitter: A
    condition: A


_CHOLESKY = Operation(
    "cholesky",
    CholeskyResults,
    {
        "a": Operand(2, symmetric=True),
    },
    {"jitter": "off", "condition": False},
)


class SolveResults(Results[A]):
    """What solve gives."""

    __module__ = "schur"
    x: A
    logdet: A
    sign: A
    jitter: A
    condition: A


_SOLVE = Operation(
    "solve",
    SolveResults,
    {
        "a": Operand(2, symmetric=True),
        "y": Operand(1),
        "rhs": Operand(2),
    },
    {"general": False, "jitter": "off", "condition": False},
)


class CholeskySolveResults(Results[A]):
    """What cholesky_solve gives."""

    __module__ = "schur"
    x: A
    logdet: A
    condition: A


_CHOLESKY_SOLVE = Operation(
    "cholesky-solve",
    CholeskySolveResults,
    {
        "l": Operand(2),
        "y": Operand(1),
        "rhs": Operand(2),
    },
    {"condition": False},
)


class CholeskySampleResults(Results[A]):
    """What cholesky_sample gives."""

    __module__ = "schur"
    draws: A


_CHOLESKY_SAMPLE = Operation(
    "cholesky-sample",
    CholeskySampleResults,
    {
        "l": Operand(2),
    },
    {"draws": 1, "seed": 0},
)


class CholeskyUpdateResults(Cholesky[A]):
    """What cholesky_update gives."""

    __module__ = "schur"
    l: A
    logdet: A
    condition: A


_CHOLESKY_UPDATE = Operation(
    "cholesky-update",
    CholeskyUpdateResults,
    {
        "l": Operand(2),
        "plus": Operand(2),
        "minus": Operand(2),
    },
    {"condition": False},
)


class CholeskyAppendResults(Cholesky[A]):
    """What cholesky_append gives."""

    __module__ = "schur"
    l: A
    logdet: A
    jitter: A
    condition: A


_CHOLESKY_APPEND = Operation(
    "cholesky-append",
    CholeskyAppendResults,
    {
        "l": Operand(2),
        "b": Operand(2),
        "d": Operand(2, symmetric=True),
    },
    {"jitter": "off", "condition": False},
)


class ComplementResults(Results[A]):
    """What complement gives."""

    __module__ = "schur"
    s: A
    condition: A


_COMPLEMENT = Operation(
    "complement",
    ComplementResults,
    {
        "a": Operand(2, symmetric=True),
        "b": Operand(2),
        "c": Operand(2),
        "d": Operand(2, symmetric=True),
    },
    {"of": "a", "condition": False},
)


class BlockSolveResults(Results[A]):
    """What block_solve gives."""

    __module__ = "schur"
    x: A
    logdet: A
    sign: A
    condition: A


_BLOCK_SOLVE = Operation(
    "block-solve",
    BlockSolveResults,
    {
        "a": Operand(2, symmetric=True),
        "b": Operand(2),
        "c": Operand(2),
        "d": Operand(2, symmetric=True),
        "y": Operand(1),
        "rhs": Operand(2),
    },
    {"condition": False},
)


class BlockInverseResults(Results[A]):
    """What block_inverse gives."""

    __module__ = "schur"
    inverse: A
    logdet: A
    sign: A
    condition: A


_BLOCK_INVERSE = Operation(
    "block-inverse",
    BlockInverseResults,
    {
        "a": Operand(2, symmetric=True),
        "b": Operand(2),
        "c": Operand(2),
        "d": Operand(2, symmetric=True),
    },
    {"condition": False},
)


class WoodburyResults(Results[A]):
    """What woodbury gives."""

    __module__ = "schur"
    x: A
    logdet: A
    sign: A
    condition: A


_WOODBURY = Operation(
    "woodbury",
    WoodburyResults,
    {
        "z_diag": Operand(1, repeated=True),
        "z": Operand(2),
        "u": Operand(2),
        "w": Operand(2),
        "v": Operand(2),
        "y": Operand(1),
        "rhs": Operand(2),
    },
    {"path": "auto", "condition": False},
)


class WoodburyFactorResults(WoodburyFactor[A]):
    """What woodbury_factor gives."""

    __module__ = "schur"
    factor: State
    logdet: A
    sign: A
    condition: A


_WOODBURY_FACTOR = Operation(
    "woodbury-factor",
    WoodburyFactorResults,
    {
        "z_diag": Operand(1, repeated=True),
        "u": Operand(2),
        "w": Operand(2),
    },
    {"condition": False},
)


class WoodburySolveResults(Results[A]):
    """What woodbury_solve gives."""

    __module__ = "schur"
    x: A
    logdet: A
    sign: A
    condition: A


_WOODBURY_SOLVE = Operation(
    "woodbury-solve",
    WoodburySolveResults,
    {
        "factor": Operand(1, kept=True),
        "y": Operand(1),
        "rhs": Operand(2),
    },
    {"condition": False},
)


class WoodburySampleResults(Results[A]):
    """What woodbury_sample gives."""

    __module__ = "schur"
    draws: A


_WOODBURY_SAMPLE = Operation(
    "woodbury-sample",
    WoodburySampleResults,
    {
        "factor": Operand(1, kept=True),
    },
    {"draws": 1, "seed": 0},
)


class PushThroughResults(Results[A]):
    """What push_through gives."""

    __module__ = "schur"
    x: A
    condition: A


_PUSH_THROUGH = Operation(
    "push-through",
    PushThroughResults,
    {
        "u": Operand(2),
        "v": Operand(2),
    },
    {"condition": False},
)


class SolveAdjointResults(Results[A]):
    """What solve_adjoint gives."""

    __module__ = "schur"
    grad_a: A
    grad_rhs: A


_SOLVE_ADJOINT = Operation(
    "solve-adjoint",
    SolveAdjointResults,
    {
        "a": Operand(2, symmetric=True),
        "x": Operand(2),
        "x_bar": Operand(2),
        "logdet_bar": Operand(0),
    },
    {"general": False, "jitter": "off"},
)


class CholeskyAdjointResults(Results[A]):
    """What cholesky_adjoint gives."""

    __module__ = "schur"
    grad_a: A


_CHOLESKY_ADJOINT = Operation(
    "cholesky-adjoint",
    CholeskyAdjointResults,
    {
        "l": Operand(2),
        "l_bar": Operand(2),
        "logdet_bar": Operand(0),
    },
    {},
)


class WoodburyAdjointResults(Results[A]):
    """What woodbury_adjoint gives."""

    __module__ = "schur"
    grad_z_diag: A
    grad_z: A
    grad_u: A
    grad_w: A
    grad_v: A
    grad_rhs: A


_WOODBURY_ADJOINT = Operation(
    "woodbury-adjoint",
    WoodburyAdjointResults,
    {
        "z_diag": Operand(1, repeated=True),
        "z": Operand(2),
        "u": Operand(2),
        "w": Operand(2),
        "v": Operand(2),
        "x": Operand(2),
        "x_bar": Operand(2),
        "logdet_bar": Operand(0),
    },
    {"path": "auto"},
)


class LogpdfResults(Results[A]):
    """What logpdf gives."""

    __module__ = "schur"
    logpdf: A
    observed: A
    jitter: A
    grad_mean: A
    grad_cov: A
    grad_precision: A
    grad_z_diag: A
    grad_u: A
    grad_y: A
    condition: A


_LOGPDF = Operation(
    "logpdf",
    LogpdfResults,
    {
        "mean": Operand(1),
        "cov": Operand(2, symmetric=True),
        "precision": Operand(2, symmetric=True),
        "z_diag": Operand(1, repeated=True),
        "u": Operand(2),
        "y": Operand(1),
    },
    {"gradient": False, "path": "auto", "jitter": "off", "condition": False},
)


class SampleResults(Results[A]):
    """What sample gives."""

    __module__ = "schur"
    draws: A
    jitter: A
    condition: A


_SAMPLE = Operation(
    "sample",
    SampleResults,
    {
        "mean": Operand(1),
        "cov": Operand(2, symmetric=True),
        "precision": Operand(2, symmetric=True),
        "z_diag": Operand(1, repeated=True),
        "u": Operand(2),
    },
    {"draws": 1, "seed": 0, "jitter": "off", "condition": False},
)


class MarginalResults(Results[A]):
    """What marginal gives."""

    __module__ = "schur"
    mean: A
    cov: A


_MARGINAL = Operation(
    "marginal",
    MarginalResults,
    {
        "mean": Operand(1),
        "cov": Operand(2, symmetric=True),
    },
    {"keep": None},
)


class ConditionResults(Results[A]):
    """What condition gives."""

    __module__ = "schur"
    mean: A
    cov: A
    log_evidence: A
    observed: A
    jitter: A
    condition: A


_CONDITION = Operation(
    "condition",
    ConditionResults,
    {
        "mean": Operand(1),
        "cov": Operand(2, symmetric=True),
        "precision": Operand(2, symmetric=True),
        "y": Operand(1),
    },
    {"jitter": "off", "condition": False},
)


class ConditionOnResults(Results[A]):
    """What condition_on gives."""

    __module__ = "schur"
    mean: A
    cov: A
    log_evidence: A
    observed: A
    jitter: A
    condition: A


_CONDITION_ON = Operation(
    "condition-on",
    ConditionOnResults,
    {
        "mean": Operand(1),
        "cov": Operand(2, symmetric=True),
        "y": Operand(1),
    },
    {"on": None, "jitter": "off", "condition": False},
)


class PredictResults(Results[A]):
    """What predict gives."""

    __module__ = "schur"
    mean: A
    cov: A
    cross: A


_PREDICT = Operation(
    "predict",
    PredictResults,
    {
        "mean": Operand(1),
        "cov": Operand(2, symmetric=True),
        "h": Operand(2),
        "r": Operand(2, symmetric=True),
        "r_diag": Operand(1, repeated=True),
        "offset": Operand(1),
    },
    {"cross": False},
)


class UpdateResults(Results[A]):
    """What update gives."""

    __module__ = "schur"
    mean: A
    cov: A
    log_evidence: A
    gain: A
    observed: A
    mahalanobis: A
    jitter: A
    condition: A


_UPDATE = Operation(
    "update",
    UpdateResults,
    {
        "mean": Operand(1),
        "cov": Operand(2, symmetric=True),
        "h": Operand(2),
        "r": Operand(2, symmetric=True),
        "r_diag": Operand(1, repeated=True),
        "offset": Operand(1),
        "y": Operand(1),
    },
    {"gain": False, "gate": None, "path": "auto", "jitter": "off", "condition": False},
)


class CorrectResults(Results[A]):
    """What correct gives."""

    __module__ = "schur"
    mean: A
    cov: A
    log_evidence: A
    gain: A
    observed: A
    mahalanobis: A
    jitter: A
    condition: A


_CORRECT = Operation(
    "correct",
    CorrectResults,
    {
        "mean": Operand(1),
        "cov": Operand(2, symmetric=True),
        "y_mean": Operand(1),
        "y_cov": Operand(2, symmetric=True),
        "cross": Operand(2),
        "y": Operand(1),
    },
    {"gain": False, "gate": None, "jitter": "off", "condition": False},
)


class TrackResults(Results[A]):
    """What track gives."""

    __module__ = "schur"
    mean: A
    cov: A
    log_evidence: A
    gain: A
    observed: A
    mahalanobis: A
    jitter: A
    condition: A


_TRACK = Operation(
    "track",
    TrackResults,
    {
        "mean": Operand(1),
        "cov": Operand(2, symmetric=True),
        "h": Operand(2),
        "r": Operand(2, symmetric=True),
        "r_diag": Operand(1, repeated=True),
        "offset": Operand(1),
        "f_poly": Operand(3),
        "q_poly": Operand(3, symmetric=True),
        "drift_poly": Operand(2),
        "dt": Operand(0),
        "y": Operand(1),
    },
    {"gain": False, "gate": None, "jitter": "off", "condition": False},
)


class FilterResults(Results[A]):
    """What filter gives."""

    __module__ = "schur"
    mean: A
    cov: A
    variance: A
    log_evidence: A
    observed: A
    innovation: A
    step_log_evidence: A
    jitter: A
    grad_mean: A
    grad_cov: A
    grad_h: A
    grad_h_steps: A
    grad_r: A
    grad_r_steps: A
    grad_r_diag: A
    grad_r_diag_steps: A
    grad_offset: A
    grad_offset_steps: A
    grad_f: A
    grad_f_steps: A
    grad_q: A
    grad_q_steps: A
    grad_drift: A
    grad_drift_steps: A
    grad_series: A
    condition: A


_FILTER = Operation(
    "filter",
    FilterResults,
    {
        "mean": Operand(1),
        "cov": Operand(2, symmetric=True),
        "h": Operand(2),
        "h_steps": Operand(3),
        "r": Operand(2, symmetric=True),
        "r_steps": Operand(3, symmetric=True),
        "r_diag": Operand(1, repeated=True),
        "r_diag_steps": Operand(2),
        "offset": Operand(1),
        "offset_steps": Operand(2),
        "f": Operand(2),
        "f_steps": Operand(3),
        "q": Operand(2, symmetric=True),
        "q_steps": Operand(3, symmetric=True),
        "drift": Operand(1),
        "drift_steps": Operand(2),
        "diffuse": Operand(1, repeated=True),
        "series": Operand(2),
    },
    {"last": False, "gradient": False, "noise_only": False, "variances": False, "innovations": False, "resume": False, "jitter": "off", "condition": False},
)


class SmoothResults(Results[A]):
    """What smooth gives."""

    __module__ = "schur"
    mean: A
    cov: A
    variance: A
    log_evidence: A
    observed: A
    innovation: A
    step_log_evidence: A
    jitter: A
    condition: A


_SMOOTH = Operation(
    "smooth",
    SmoothResults,
    {
        "mean": Operand(1),
        "cov": Operand(2, symmetric=True),
        "h": Operand(2),
        "h_steps": Operand(3),
        "r": Operand(2, symmetric=True),
        "r_steps": Operand(3, symmetric=True),
        "r_diag": Operand(1, repeated=True),
        "r_diag_steps": Operand(2),
        "offset": Operand(1),
        "offset_steps": Operand(2),
        "f": Operand(2),
        "f_steps": Operand(3),
        "q": Operand(2, symmetric=True),
        "q_steps": Operand(3, symmetric=True),
        "drift": Operand(1),
        "drift_steps": Operand(2),
        "diffuse": Operand(1, repeated=True),
        "series": Operand(2),
    },
    {"variances": False, "innovations": False, "resume": False, "jitter": "off", "condition": False},
)


class RegressResults(Results[A]):
    """What regress gives."""

    __module__ = "schur"
    mean: A
    cov: A
    log_evidence: A
    observed: A
    condition: A


_REGRESS = Operation(
    "regress",
    RegressResults,
    {
        "features": Operand(2),
        "offsets": Operand(1),
        "columns": Operand(1),
        "values": Operand(1),
        "noise": Operand(1, repeated=True),
        "precision": Operand(2, symmetric=True),
        "cov": Operand(2, symmetric=True),
        "mean": Operand(1),
    },
    {"full_cov": False, "no_evidence": False, "condition": False},
)


class ScoreResults(Results[A]):
    """What score gives."""

    __module__ = "schur"
    logpdf: A
    log_sum_exp: A
    responsibility: A
    observed: A


_SCORE = Operation(
    "score",
    ScoreResults,
    {
        "mean": Operand(2),
        "cov": Operand(3, symmetric=True),
        "weights": Operand(1),
        "y": Operand(1),
    },
    {"sum_only": False, "responsibilities": False},
)


class PredictMarginalsResults(Results[A]):
    """What predict_marginals gives."""

    __module__ = "schur"
    mean: A
    variance: A


_PREDICT_MARGINALS = Operation(
    "predict-marginals",
    PredictMarginalsResults,
    {
        "mean": Operand(1),
        "cov": Operand(2, symmetric=True),
        "h": Operand(2),
        "r": Operand(2, symmetric=True),
        "r_diag": Operand(1, repeated=True),
        "offset": Operand(1),
    },
    {},
)


class ProductResults(Results[A]):
    """What product gives."""

    __module__ = "schur"
    mean: A
    cov: A
    log_z: A
    jitter: A
    condition: A


_PRODUCT = Operation(
    "product",
    ProductResults,
    {
        "mean1": Operand(1),
        "cov1": Operand(2, symmetric=True),
        "mean2": Operand(1),
        "cov2": Operand(2, symmetric=True),
    },
    {"jitter": "off", "condition": False},
)


class QuotientResults(Results[A]):
    """What quotient gives."""

    __module__ = "schur"
    mean: A
    cov: A
    log_z: A
    jitter: A
    condition: A


_QUOTIENT = Operation(
    "quotient",
    QuotientResults,
    {
        "mean1": Operand(1),
        "cov1": Operand(2, symmetric=True),
        "mean2": Operand(1),
        "cov2": Operand(2, symmetric=True),
    },
    {"jitter": "off", "condition": False},
)


class EmaxResults(Results[A]):
    """What emax gives."""

    __module__ = "schur"
    mean: A
    variance: A
    p_a: A


_EMAX = Operation(
    "emax",
    EmaxResults,
    {
        "mean_a": Operand(0),
        "mean_b": Operand(0),
        "var_a": Operand(0),
        "var_b": Operand(0),
        "cov_ab": Operand(0),
    },
    {},
)


class EmaxOfAllResults(Results[A]):
    """What emax_of_all gives."""

    __module__ = "schur"
    mean: A
    variance: A


_EMAX_OF_ALL = Operation(
    "emax-of-all",
    EmaxOfAllResults,
    {
        "mean": Operand(1),
        "cov": Operand(2, symmetric=True),
    },
    {},
)


class MaxDensityResults(Results[A]):
    """What max_density gives."""

    __module__ = "schur"
    density: A


_MAX_DENSITY = Operation(
    "max-density",
    MaxDensityResults,
    {
        "mean_a": Operand(0),
        "mean_b": Operand(0),
        "var_a": Operand(0),
        "var_b": Operand(0),
        "cov_ab": Operand(0),
        "at": Operand(1),
    },
    {},
)


class KnowledgeGradientResults(Results[A]):
    """What knowledge_gradient gives."""

    __module__ = "schur"
    of_a: A
    of_b: A
    of_both: A


_KNOWLEDGE_GRADIENT = Operation(
    "knowledge-gradient",
    KnowledgeGradientResults,
    {
        "mean_a": Operand(0),
        "mean_b": Operand(0),
        "var_a": Operand(0),
        "var_b": Operand(0),
        "cov_ab": Operand(0),
        "noise": Operand(0),
    },
    {},
)


class EiResults(Results[A]):
    """What ei gives."""

    __module__ = "schur"
    ei: A
    log_ei: A


_EI = Operation(
    "ei",
    EiResults,
    {
        "mean": Operand(0),
        "variance": Operand(0),
        "best": Operand(0),
    },
    {},
)


class GpResults(Results[A]):
    """What gp gives."""

    __module__ = "schur"
    mean: A
    variance: A
    cov: A
    log_evidence: A
    loo_mean: A
    loo_variance: A
    observed: A
    jitter: A
    condition: A


_GP = Operation(
    "gp",
    GpResults,
    {
        "x": Operand(2, wide=True),
        "y": Operand(1, wide=True),
        "x_test": Operand(2, wide=True),
        "lengthscale": Operand(1, repeated=True),
        "variance": Operand(0),
        "noise": Operand(1, repeated=True),
        "prior_mean": Operand(0, wide=True),
        "inducing": Operand(2, wide=True),
    },
    {"kernel": "rbf", "approx": "vfe", "neighbours": None, "no_evidence": False, "full_cov": False, "loo": False, "jitter": "off", "condition": False},
)


class GpGradientResults(Results[A]):
    """What gp_gradient gives."""

    __module__ = "schur"
    log_evidence: A
    grad_log_lengthscale: A
    grad_log_variance: A
    grad_log_noise: A


_GP_GRADIENT = Operation(
    "gp-gradient",
    GpGradientResults,
    {
        "x": Operand(2, wide=True),
        "y": Operand(1, wide=True),
        "lengthscale": Operand(1, repeated=True),
        "variance": Operand(0),
        "noise": Operand(1, repeated=True),
        "prior_mean": Operand(0, wide=True),
    },
    {"kernel": "rbf", "neighbours": None},
)


class GpAdjointResults(Results[A]):
    """What gp_adjoint gives."""

    __module__ = "schur"
    log_evidence: A
    observed: A
    grad_x: A
    grad_y: A
    grad_lengthscale: A
    grad_variance: A
    grad_noise: A
    grad_prior_mean: A
    jitter: A


_GP_ADJOINT = Operation(
    "gp-adjoint",
    GpAdjointResults,
    {
        "x": Operand(2, wide=True),
        "y": Operand(1, wide=True),
        "lengthscale": Operand(1, repeated=True),
        "variance": Operand(0),
        "noise": Operand(1, repeated=True),
        "prior_mean": Operand(0, wide=True),
    },
    {"kernel": "rbf", "jitter": "off"},
)


class GpModelResults(Results[A]):
    """What gp_model gives."""

    __module__ = "schur"
    mean: A
    variance: A
    cov: A
    log_evidence: A
    loo_mean: A
    loo_variance: A
    observed: A
    jitter: A
    coefficients: A
    coefficient_cov: A
    condition: A


_GP_MODEL = Operation(
    "gp-model",
    GpModelResults,
    {
        "x": Operand(2, wide=True),
        "y": Operand(1, wide=True),
        "x_test": Operand(2, wide=True),
        "lengthscale": Operand(2),
        "variance": Operand(1),
        "period": Operand(1),
        "noise": Operand(1, repeated=True),
        "prior_mean": Operand(0, wide=True),
    },
    {"kernel": "rbf", "basis": None, "neighbours": None, "no_evidence": False, "full_cov": False, "loo": False, "jitter": "off", "condition": False},
)


class GpModelGradientResults(Results[A]):
    """What gp_model_gradient gives."""

    __module__ = "schur"
    log_evidence: A
    grad_log_lengthscale: A
    grad_log_variance: A
    grad_log_period: A
    grad_log_noise: A
    grad_added_noise: A


_GP_MODEL_GRADIENT = Operation(
    "gp-model-gradient",
    GpModelGradientResults,
    {
        "x": Operand(2, wide=True),
        "y": Operand(1, wide=True),
        "lengthscale": Operand(2),
        "variance": Operand(1),
        "period": Operand(1),
        "noise": Operand(1, repeated=True),
        "prior_mean": Operand(0, wide=True),
    },
    {"kernel": "rbf", "basis": None, "neighbours": None},
)


class GpModelFitResults(Process[A]):
    """What gp_model_fit gives."""

    __module__ = "schur"
    process: State
    log_evidence: A
    loo_mean: A
    loo_variance: A
    observed: A
    jitter: A
    coefficients: A
    coefficient_cov: A
    condition: A


_GP_MODEL_FIT = Operation(
    "gp-model-fit",
    GpModelFitResults,
    {
        "x": Operand(2, wide=True),
        "y": Operand(1, wide=True),
        "lengthscale": Operand(2),
        "variance": Operand(1),
        "period": Operand(1),
        "noise": Operand(1, repeated=True),
        "prior_mean": Operand(0, wide=True),
    },
    {"kernel": "rbf", "basis": None, "loo": False, "jitter": "off", "condition": False},
)


class GpSampleResults(Results[A]):
    """What gp_sample gives."""

    __module__ = "schur"
    draws: A
    jitter: A


_GP_SAMPLE = Operation(
    "gp-sample",
    GpSampleResults,
    {
        "x": Operand(2, wide=True),
        "y": Operand(1, wide=True),
        "x_test": Operand(2, wide=True),
        "lengthscale": Operand(1, repeated=True),
        "variance": Operand(0),
        "noise": Operand(1, repeated=True),
        "prior_mean": Operand(0, wide=True),
        "inducing": Operand(2, wide=True),
    },
    {"kernel": "rbf", "approx": "vfe", "jitter": "off", "draws": 1, "seed": 0},
)


class GpEiResults(Results[A]):
    """What gp_ei gives."""

    __module__ = "schur"
    log_ei: A
    jitter: A


_GP_EI = Operation(
    "gp-ei",
    GpEiResults,
    {
        "x": Operand(2, wide=True),
        "y": Operand(1, wide=True),
        "x_test": Operand(2, wide=True),
        "best": Operand(0, wide=True),
        "lengthscale": Operand(1, repeated=True),
        "variance": Operand(0),
        "noise": Operand(1, repeated=True),
        "prior_mean": Operand(0, wide=True),
        "inducing": Operand(2, wide=True),
    },
    {"kernel": "rbf", "approx": "vfe", "jitter": "off"},
)


class GpEmaxResults(Results[A]):
    """What gp_emax gives."""

    __module__ = "schur"
    mean: A
    jitter: A


_GP_EMAX = Operation(
    "gp-emax",
    GpEmaxResults,
    {
        "x": Operand(2, wide=True),
        "y": Operand(1, wide=True),
        "a": Operand(2, wide=True),
        "b": Operand(2, wide=True),
        "lengthscale": Operand(1, repeated=True),
        "variance": Operand(0),
        "noise": Operand(1, repeated=True),
        "prior_mean": Operand(0, wide=True),
        "inducing": Operand(2, wide=True),
    },
    {"kernel": "rbf", "approx": "vfe", "jitter": "off"},
)


class GpFitResults(Process[A]):
    """What gp_fit gives."""

    __module__ = "schur"
    process: State
    log_evidence: A
    loo_mean: A
    loo_variance: A
    observed: A
    jitter: A
    condition: A


_GP_FIT = Operation(
    "gp-fit",
    GpFitResults,
    {
        "x": Operand(2, wide=True),
        "y": Operand(1, wide=True),
        "lengthscale": Operand(1, repeated=True),
        "variance": Operand(0),
        "noise": Operand(1, repeated=True),
        "prior_mean": Operand(0, wide=True),
        "inducing": Operand(2, wide=True),
    },
    {"kernel": "rbf", "approx": "vfe", "loo": False, "jitter": "off", "condition": False},
)


class ProcessAddResults(Process[A]):
    """What process_add gives."""

    __module__ = "schur"
    process: State
    log_evidence: A
    observed: A


_PROCESS_ADD = Operation(
    "process-add",
    ProcessAddResults,
    {
        "process": Operand(1, kept=True),
        "x": Operand(2),
        "y": Operand(1),
        "noise": Operand(1, repeated=True),
    },
    {},
)


class ProcessPredictResults(Results[A]):
    """What process_predict gives."""

    __module__ = "schur"
    mean: A
    variance: A
    cov: A


_PROCESS_PREDICT = Operation(
    "process-predict",
    ProcessPredictResults,
    {
        "process": Operand(1, kept=True),
        "x_test": Operand(2),
    },
    {"full_cov": False},
)


class ProcessSampleResults(Results[A]):
    """What process_sample gives."""

    __module__ = "schur"
    draws: A


_PROCESS_SAMPLE = Operation(
    "process-sample",
    ProcessSampleResults,
    {
        "process": Operand(1, kept=True),
        "x_test": Operand(2),
    },
    {"draws": 1, "seed": 0},
)


class ProcessEiResults(Results[A]):
    """What process_ei gives."""

    __module__ = "schur"
    log_ei: A


_PROCESS_EI = Operation(
    "process-ei",
    ProcessEiResults,
    {
        "process": Operand(1, kept=True),
        "x_test": Operand(2),
        "best": Operand(0),
    },
    {},
)


class ProcessEmaxResults(Results[A]):
    """What process_emax gives."""

    __module__ = "schur"
    mean: A


_PROCESS_EMAX = Operation(
    "process-emax",
    ProcessEmaxResults,
    {
        "process": Operand(1, kept=True),
        "a": Operand(2),
        "b": Operand(2),
    },
    {},
)

OPERATIONS = {
    "cholesky": _CHOLESKY,
    "solve": _SOLVE,
    "cholesky-solve": _CHOLESKY_SOLVE,
    "cholesky-sample": _CHOLESKY_SAMPLE,
    "cholesky-update": _CHOLESKY_UPDATE,
    "cholesky-append": _CHOLESKY_APPEND,
    "complement": _COMPLEMENT,
    "block-solve": _BLOCK_SOLVE,
    "block-inverse": _BLOCK_INVERSE,
    "woodbury": _WOODBURY,
    "woodbury-factor": _WOODBURY_FACTOR,
    "woodbury-solve": _WOODBURY_SOLVE,
    "woodbury-sample": _WOODBURY_SAMPLE,
    "push-through": _PUSH_THROUGH,
    "solve-adjoint": _SOLVE_ADJOINT,
    "cholesky-adjoint": _CHOLESKY_ADJOINT,
    "woodbury-adjoint": _WOODBURY_ADJOINT,
    "logpdf": _LOGPDF,
    "sample": _SAMPLE,
    "marginal": _MARGINAL,
    "condition": _CONDITION,
    "condition-on": _CONDITION_ON,
    "predict": _PREDICT,
    "update": _UPDATE,
    "correct": _CORRECT,
    "track": _TRACK,
    "filter": _FILTER,
    "smooth": _SMOOTH,
    "regress": _REGRESS,
    "score": _SCORE,
    "predict-marginals": _PREDICT_MARGINALS,
    "product": _PRODUCT,
    "quotient": _QUOTIENT,
    "emax": _EMAX,
    "emax-of-all": _EMAX_OF_ALL,
    "max-density": _MAX_DENSITY,
    "knowledge-gradient": _KNOWLEDGE_GRADIENT,
    "ei": _EI,
    "gp": _GP,
    "gp-gradient": _GP_GRADIENT,
    "gp-adjoint": _GP_ADJOINT,
    "gp-model": _GP_MODEL,
    "gp-model-gradient": _GP_MODEL_GRADIENT,
    "gp-model-fit": _GP_MODEL_FIT,
    "gp-sample": _GP_SAMPLE,
    "gp-ei": _GP_EI,
    "gp-emax": _GP_EMAX,
    "gp-fit": _GP_FIT,
    "process-add": _PROCESS_ADD,
    "process-predict": _PROCESS_PREDICT,
    "process-sample": _PROCESS_SAMPLE,
    "process-ei": _PROCESS_EI,
    "process-emax": _PROCESS_EMAX,
}
