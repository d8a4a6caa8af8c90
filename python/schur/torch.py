# Generated from internal/catalog by make generate. DO NOT EDIT.
"""The operations that have gradients, on PyTorch's tensors.

They work in both modes of differentiation, to first order, and under torch.func. CUDA tensors stay on their card.
"""

from __future__ import annotations

from typing import Literal

from torch import Tensor
from numpy.typing import ArrayLike

from . import _operations
from ._call import Errors
from ._torch import call

__all__ = ["cholesky", "solve", "woodbury", "logpdf", "filter", "gp"]  # noqa: RUF022


def cholesky(
    a: Tensor | ArrayLike,
    *,
    jitter: Literal["off", "auto"] = "off",
    condition: bool = False,
    errors: Errors = "raise",
    check: bool = False,
) -> _operations.CholeskyResults[Tensor]:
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
    """
    results: _operations.CholeskyResults[Tensor] = call("cholesky", (a,), (jitter, condition), check, errors)
    return results


def solve(
    a: Tensor | ArrayLike,
    y: Tensor | ArrayLike | None = None,
    *,
    rhs: Tensor | ArrayLike | None = None,
    general: bool = False,
    jitter: Literal["off", "auto"] = "off",
    condition: bool = False,
    errors: Errors = "raise",
    check: bool = False,
) -> _operations.SolveResults[Tensor]:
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
    """
    results: _operations.SolveResults[Tensor] = call("solve", (a, y, rhs), (general, jitter, condition), check, errors)
    return results


def woodbury(
    z_diag: Tensor | ArrayLike | None = None,
    u: Tensor | ArrayLike | None = None,
    y: Tensor | ArrayLike | None = None,
    *,
    z: Tensor | ArrayLike | None = None,
    w: Tensor | ArrayLike | None = None,
    v: Tensor | ArrayLike | None = None,
    rhs: Tensor | ArrayLike | None = None,
    path: Literal["auto", "dense", "lowrank"] = "auto",
    condition: bool = False,
    errors: Errors = "raise",
    check: bool = False,
) -> _operations.WoodburyResults[Tensor]:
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
    """
    results: _operations.WoodburyResults[Tensor] = call("woodbury", (z_diag, z, u, w, v, y, rhs), (path, condition), check, errors)
    return results


def logpdf(
    mean: Tensor | ArrayLike,
    cov: Tensor | ArrayLike | None = None,
    y: Tensor | ArrayLike | None = None,
    *,
    precision: Tensor | ArrayLike | None = None,
    z_diag: Tensor | ArrayLike | None = None,
    u: Tensor | ArrayLike | None = None,
    gradient: bool = False,
    path: Literal["auto", "dense", "lowrank"] = "auto",
    jitter: Literal["off", "auto"] = "off",
    condition: bool = False,
    errors: Errors = "raise",
    check: bool = False,
) -> _operations.LogpdfResults[Tensor]:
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
    """
    results: _operations.LogpdfResults[Tensor] = call("logpdf", (mean, cov, precision, z_diag, u, y), (gradient, path, jitter, condition), check, errors)
    return results


def filter(
    mean: Tensor | ArrayLike,
    cov: Tensor | ArrayLike,
    h: Tensor | ArrayLike | None = None,
    r: Tensor | ArrayLike | None = None,
    f: Tensor | ArrayLike | None = None,
    q: Tensor | ArrayLike | None = None,
    series: Tensor | ArrayLike | None = None,
    *,
    h_steps: Tensor | ArrayLike | None = None,
    r_steps: Tensor | ArrayLike | None = None,
    r_diag: Tensor | ArrayLike | None = None,
    r_diag_steps: Tensor | ArrayLike | None = None,
    offset: Tensor | ArrayLike | None = None,
    offset_steps: Tensor | ArrayLike | None = None,
    f_steps: Tensor | ArrayLike | None = None,
    q_steps: Tensor | ArrayLike | None = None,
    drift: Tensor | ArrayLike | None = None,
    drift_steps: Tensor | ArrayLike | None = None,
    diffuse: Tensor | ArrayLike | None = None,
    last: bool = False,
    gradient: bool = False,
    noise_only: bool = False,
    variances: bool = False,
    innovations: bool = False,
    resume: bool = False,
    jitter: Literal["off", "auto"] = "off",
    condition: bool = False,
    errors: Errors = "raise",
    check: bool = False,
) -> _operations.FilterResults[Tensor]:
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
    """
    results: _operations.FilterResults[Tensor] = call("filter", (mean, cov, h, h_steps, r, r_steps, r_diag, r_diag_steps, offset, offset_steps, f, f_steps, q, q_steps, drift, drift_steps, diffuse, series), (last, gradient, noise_only, variances, innovations, resume, jitter, condition), check, errors)
    return results


def gp(
    x: Tensor | ArrayLike,
    y: Tensor | ArrayLike,
    x_test: Tensor | ArrayLike | None = None,
    lengthscale: Tensor | ArrayLike | None = None,
    variance: Tensor | ArrayLike | None = None,
    noise: Tensor | ArrayLike | None = None,
    *,
    prior_mean: Tensor | ArrayLike | None = None,
    inducing: Tensor | ArrayLike | None = None,
    kernel: Literal["rbf", "matern12", "matern32", "matern52"] = "rbf",
    approx: Literal["vfe", "dtc", "fitc"] = "vfe",
    neighbours: int | None = None,
    no_evidence: bool = False,
    full_cov: bool = False,
    loo: bool = False,
    jitter: Literal["off", "auto"] = "off",
    condition: bool = False,
    errors: Errors = "raise",
    check: bool = False,
) -> _operations.GpResults[Tensor]:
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
    """
    results: _operations.GpResults[Tensor] = call("gp", (x, y, x_test, lengthscale, variance, noise, prior_mean, inducing), (kernel, approx, neighbours, no_evidence, full_cov, loo, jitter, condition), check, errors)
    return results
