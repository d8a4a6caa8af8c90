"""Races the Python package against NumPy and JAX, in float64 on one thread. The rivals take turns, and must agree."""

import os
import statistics
import sys
import time
from collections.abc import Callable
from typing import Any

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})  # which holds XLA and Go to one thread too

import jax
import jax.numpy as jnp
import numpy as np

import schur
import schur.jax

jax.config.update("jax_enable_x64", True)
rng = np.random.default_rng(0)
Rivals = dict[str, Callable[[], Any]]


def race(title: str, rivals: Rivals, rounds: int, repeats: int = 1) -> None:
    """Prints each rival's median time, and its ratio to the first's in the same round: the median, least and greatest."""
    first, *others = [jax.tree.leaves(run()) for run in rivals.values()]
    for other in others:
        for got, want in zip(first, other, strict=True):
            np.testing.assert_allclose(got, want, rtol=0, atol=1e-9 * abs(want).max())
    times: dict[str, list[float]] = {name: [] for name in rivals}
    for _ in range(rounds):
        for name, run in rivals.items():
            start = time.perf_counter()
            for _ in range(repeats):
                run()
            times[name].append((time.perf_counter() - start) / repeats)
    print(title)
    for name, own in times.items():
        ratios = np.divide(own, next(iter(times.values())))
        print(f"  {name:32} {statistics.median(own):10.3g} s  {np.median(ratios):6.2f} ({ratios.min():.2f} to {ratios.max():.2f})", flush=True)


def definite(*shape: int) -> Any:
    root = rng.standard_normal((*shape, shape[-1]))
    return root @ root.swapaxes(-1, -2) / shape[-1] + np.eye(shape[-1])


def solves() -> None:
    a, y = definite(100_000, 8), rng.standard_normal((100_000, 8, 1))
    race("100,000 solves, 8×8", {"schur.solve": lambda: schur.solve(a, rhs=y).x, "numpy.linalg.solve": lambda: np.linalg.solve(a, y)}, 15)
    one, v = a[0], y[0, :, 0]
    race("One solve, 8×8", {"schur.solve": lambda: schur.solve(one, v).x, "numpy.linalg.solve": lambda: np.linalg.solve(one, v)}, 101, 1000)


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


def filters(count: int = 10_000, n: int = 4, k: int = 2, steps: int = 200) -> None:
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
    race(f"Value and gradient of {count:,} filters, each with its own model: {n} states, {k} readings, {steps} steps", rivals, 3)


if __name__ == "__main__":
    print(f"NumPy {np.__version__}, JAX {jax.__version__}")
    for row in sys.argv[1:] or ["solves", "filters"]:
        {"solves": solves, "filters": filters}[row]()
