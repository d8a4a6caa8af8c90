"""Races the value and gradient of schur.jax.filter against JAX's own scan, in float64."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from race import definite, race, rng

import schur.jax

jax.config.update("jax_enable_x64", True)


def by_library(s: Any, rhs: Any) -> tuple[Any, Any]:
    """Returns S⁻¹·rhs and log det S."""
    factor = jnp.linalg.cholesky(s)
    return jax.scipy.linalg.cho_solve((factor, True), rhs), 2 * jnp.log(jnp.diagonal(factor)).sum()


def by_hand(s: Any, rhs: Any) -> tuple[Any, Any]:
    det = s[0, 0] * s[1, 1] - s[0, 1] * s[1, 0]
    return jnp.stack([s[1, 1] * rhs[0] - s[0, 1] * rhs[1], s[0, 0] * rhs[1] - s[1, 0] * rhs[0]]) / det, jnp.log(det)


def written_out(a: Any, b: Any) -> Any:
    return sum(a[:, k, None] * b[None, k] for k in range(len(b)))


def scanned(times: Callable[[Any, Any], Any], solve: Callable[[Any, Any], tuple[Any, Any]]) -> Any:
    """Returns the log evidence of each member by the textbook filter, given the ways to multiply and to solve."""

    def evidence(model: dict[str, Any], series: Any) -> Any:
        cov, q, r = (jnp.tril(model[name]) + jnp.tril(model[name], -1).T for name in ("cov", "q", "r"))
        f, h = model["f"], model["h"]

        def step(state: tuple[Any, Any], y: Any) -> tuple[tuple[Any, Any], Any]:
            mean, cov = state
            cross, innovation = times(h, cov), y[:, None] - times(h, mean)
            solved, log_det = solve(times(cross, h.T) + r, jnp.hstack([cross, innovation]))
            mean, cov = mean + times(cross.T, solved[:, -1:]), cov - times(cross.T, solved[:, :-1])
            density = -((innovation * solved[:, -1:]).sum() + log_det + len(y) * jnp.log(2 * jnp.pi)) / 2
            return (times(f, mean), times(times(f, (cov + cov.T) / 2), f.T) + q), density

        return jax.lax.scan(step, (model["mean"][:, None], cov), series)[1].sum()

    return jax.vmap(evidence)


def main(count: int = 10_000, n: int = 4, k: int = 2, steps: int = 200) -> None:
    f = 0.9 * np.linalg.qr(rng.standard_normal((count, n, n)))[0]
    arrays = {"mean": rng.standard_normal((count, n)), "cov": definite(count, n), "f": f, "q": definite(count, n)}
    arrays |= {"h": rng.standard_normal((count, k, n)), "r": definite(count, k)}
    model, series = jax.device_put((arrays, rng.standard_normal((count, steps, k))))

    def rival(evidence: Callable[..., Any]) -> Callable[[], Any]:
        compiled = jax.jit(jax.value_and_grad(lambda model, series: evidence(model, series).sum()))
        return lambda: jax.block_until_ready(compiled(model, series))

    rivals = {
        "schur.jax.filter": rival(lambda model, series: schur.jax.filter(**model, series=series, last=True).log_evidence),
        "JAX's scan": rival(scanned(jnp.matmul, by_library)),
        "JAX's scan, written out by hand": rival(scanned(written_out, by_hand)),
    }
    title = f"Value and gradient of {count:,} filters, each with its own model: {n} states, {k} readings, {steps} steps"
    race(title, rivals, 3, leaves=jax.tree.leaves)


if __name__ == "__main__":
    print(f"JAX {jax.__version__}")
    main()
