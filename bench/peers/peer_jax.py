"""JAX: the mathematics of one member, mapped over the batch and compiled."""

import os
from collections.abc import Callable, Mapping

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array as Tensor
from jax.scipy.linalg import cho_solve, solve_triangular

from peer import Array, Operands, Peer, Setup, Solver, Unavailable

Results = tuple[Tensor, ...]


def cholesky(a: Tensor) -> Tensor:
    return jax.lax.linalg.cholesky(a, symmetrize_input=False)


def log_det(factor: Tensor) -> Tensor:
    return 2 * jnp.log(jnp.diagonal(factor)).sum()


def condition(cov: Tensor, cross: Tensor, residual: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Returns W = L⁻¹·cross, the shift of the mean, and the residual's log density."""
    factor = cholesky(cov)
    white = solve_triangular(factor, jnp.hstack([cross, residual]), lower=True)
    w, surprise = white[:, :-1], white[:, -1:]
    return w, w.T @ surprise, -(jnp.sum(surprise**2) + log_det(factor) + len(cov) * jnp.log(2 * jnp.pi)) / 2


def solve(a: Tensor, y: Tensor) -> Results:
    factor = cholesky(a)
    return cho_solve((factor, True), y), log_det(factor)


def complement(a: Tensor, b: Tensor, d: Tensor) -> Results:
    w = solve_triangular(cholesky(a), b, lower=True)
    return (d - w.T @ w,)


def woodbury(z_diag: Tensor, u: Tensor, y: Tensor) -> Results:
    weighted = u / z_diag
    weights, log_det_core = solve(jnp.eye(u.shape[1], dtype=u.dtype) + weighted.T @ u, weighted.T @ y)
    return (y - u @ weights) / z_diag, log_det_core + jnp.log(z_diag).sum()


def update(mean: Tensor, cov: Tensor, h: Tensor, r: Tensor, y: Tensor) -> Results:
    cross = h @ cov
    w, shift, evidence = condition(cross @ h.T + r, cross, y - h @ mean)
    return mean + shift, cov - w.T @ w, evidence


def filter_last(mean: Tensor, cov: Tensor, h: Tensor, r: Tensor, f: Tensor, q: Tensor, series: Tensor) -> Results:
    def step(state: Results, y: Tensor) -> tuple[Results, None]:
        mean, cov, so_far = state
        mean, cov, evidence = update(f @ mean, f @ cov @ f.T + q, h, r, y)
        return (mean, cov, so_far + evidence), None

    readings = series[..., None]
    last: Results = jax.lax.scan(step, update(mean, cov, h, r, readings[0]), readings[1:])[0]
    return last


def gp(x: Tensor, y: Tensor, x_test: Tensor, lengthscale: Tensor, variance: Tensor, noise: Tensor) -> Results:
    def rbf(p: Tensor, q: Tensor) -> Tensor:
        # A sum written out fuses into one loop with the exponential; a reduction over so short an axis does not.
        squares = sum((p[:, d, None] - q[None, :, d]) ** 2 for d in range(p.shape[1]))
        return variance * jnp.exp(squares * (-0.5 / lengthscale**2))

    v, mean, evidence = condition(rbf(x, x) + noise * jnp.eye(len(x), dtype=x.dtype), rbf(x, x_test), y)
    return mean, variance[0] - jnp.sum(v**2, axis=0), evidence


OPERATIONS: dict[str, Callable[..., Results]] = {f.__name__: f for f in (solve, complement, woodbury, update, gp)}
OPERATIONS |= {"filter-last": filter_last, "filter-vague": filter_last}


class Library(Peer):
    name = "JAX"

    def __init__(self, setup: Setup) -> None:
        os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # the card has other users
        jax.config.update("jax_enable_x64", setup.precision == "float64")
        jax.config.update("jax_default_matmul_precision", "highest")  # or float32 would be TF32
        try:
            self.device = jax.devices(setup.device)[0]
        except RuntimeError as error:
            raise Unavailable("JAX sees no GPU") from error
        self.software = [f"JAX {jax.__version__}"]
        self.operations = list(OPERATIONS)

    def solvers(self, operation: str, operands: Operands) -> Mapping[str, Solver]:
        axes = {name: 0 if array.ndim == 3 else None for name, array in operands.items()}
        batched = jax.jit(jax.vmap(lambda given: OPERATIONS[operation](**given), in_axes=(axes,)))
        resident = jax.device_put(dict(operands), self.device)
        return {"": lambda: jax.block_until_ready(batched(resident))}

    def take(self, result: Tensor, members: list[int]) -> Array:
        return np.asarray(result)[members]
