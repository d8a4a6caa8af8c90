import jax
import jax.numpy as jnp
import numpy as np
import pytest
from helpers import definite
from jax.test_util import check_grads
from numpy.testing import assert_allclose
from problems import DYNAMICS, PROBLEMS, as_function, normal, rng

import schur
import schur.jax

jax.config.update("jax_enable_x64", True)
jax.config.update("jax_disable_most_optimizations", True)  # which halves the time to compile
A, Y = definite(rng, 4, 3), normal(4, 3)


@pytest.mark.parametrize("name", PROBLEMS)
def test_check_grads(name):
    function, arrays = as_function(schur.jax, name)
    gaps = [np.isnan(array) for array in arrays]  # which check_grads cannot take

    def with_gaps(*arrays):
        return function(*[jnp.where(gap, jnp.nan, array) for gap, array in zip(gaps, arrays, strict=True)])

    check_grads(jax.jit(with_gaps), [np.nan_to_num(array) for array in arrays], order=1, modes=("fwd", "rev"), eps=1e-6)


@pytest.mark.parametrize("name", ["cholesky", "solve", "solve, shared", "woodbury", "filter", "gp, predicting"])
def test_transforms_agree_with_each_other(name):
    function, (first, *others) = as_function(schur.jax, name)

    def loss(array):
        return sum((result**2).sum() for result in function(array, *others))

    @jax.jit
    def four_ways(several):
        return (
            jnp.stack([jax.grad(loss)(several[..., i]) for i in range(2)], axis=-1),
            jax.vmap(jax.grad(loss), -1, -1)(several),
            jax.grad(lambda all: jax.vmap(loss, -1)(all).sum())(several),
            jax.vmap(jax.jacfwd(loss), -1, -1)(several),
        )

    each, *ways = four_ways(np.stack([first, 1.1 * first], axis=-1))
    for way in ways:
        assert_allclose(way, each, atol=1e-10 * abs(each).max())


def test_results_pass_through_jit_and_vmap_with_no_python_in_between():
    a = A.astype(np.float32)
    a[2] *= -1
    compiled = jax.jit(jax.vmap(lambda a: schur.jax.solve(a, [1, 2, 3])))
    r = compiled(a)
    assert r.x.dtype == np.float32
    assert r.status.tolist() == [0, 0, 1, 0]
    assert_allclose(r.x, schur.solve(a, [1, 2, 3], errors="status").x)
    assert "callback" not in compiled.lower(a).as_text()


def test_value_and_gradient_of_a_filter_are_one_call_even_within_a_scan():
    series = normal(3, 4, 2)

    def loss(noise):
        return schur.jax.filter(**DYNAMICS, r_diag=noise, series=series, last=True).log_evidence.sum()

    assert jax.jit(jax.value_and_grad(loss)).lower(1.0).as_text().count("custom_call @schur") == 1
    scanned = jax.grad(lambda noise: jax.lax.scan(lambda total, _: (total + loss(noise), None), 0.0, length=2)[0])(1.0)
    assert_allclose(scanned, 2 * schur.filter(**DYNAMICS, r_diag=1.0, series=series, gradient=True).grad_r_diag.sum())


def test_a_failed_member_that_the_loss_ignores_spoils_no_gradient():
    def loss(a, y):
        r = schur.jax.solve(a, y)
        return jnp.where(r.status == 0, r.x[:, 0] + r.logdet, 0).sum()

    assert_allclose(jax.grad(loss)(A[0], np.stack([Y[0], Y[1] * np.nan])), jax.grad(loss)(A[0], Y[:1]))


def test_errors_reach_the_caller():
    with pytest.raises(ValueError, match="wanted y.n. with n = 3"):
        jax.jit(schur.jax.solve)(A, Y[:, :2])
    with pytest.raises((ValueError, jax.errors.JaxRuntimeError), match="is not symmetric"):
        schur.jax.solve(np.tril(A), Y, check=True).x.block_until_ready()
    with pytest.raises(NotImplementedError, match="but not of mean"):
        jax.grad(lambda noise: schur.jax.filter(**DYNAMICS, r_diag=noise, series=normal(4, 2)).mean.sum())(1.0)
    for function in lambda a: schur.jax.solve(a, Y[0]).logdet, lambda a: schur.jax.logpdf(Y[1], a, Y[0]).logpdf:
        with pytest.raises(NotImplementedError, match="first derivatives only"):
            jax.hessian(function)(A[0])


SECONDS, WAVE = np.arange(20)[:, None] * 10, np.sin(np.arange(20) / 3)
PRIOR = {"lengthscale": 30.0, "variance": 1.0, "noise": 0.01}


def test_masks_are_gaps():
    y = np.ma.masked_equal([1.0, -9999, 3], -9999)
    assert_allclose(schur.jax.logpdf(np.zeros(3), np.eye(3), y).logpdf, -5 - np.log(2 * np.pi))


def test_a_process_in_float32():
    def evidence(lengthscale, x):
        return schur.jax.gp(x, WAVE.astype(np.float32), **PRIOR | {"lengthscale": lengthscale}).log_evidence

    want = schur.gp_gradient(SECONDS, WAVE, **PRIOR)
    assert_allclose(evidence(30.0, SECONDS + 1_700_000_000), want.log_evidence, rtol=1e-5)
    with jax.enable_x64(False):
        value, slope = jax.value_and_grad(evidence)(30.0, jnp.asarray(SECONDS, float))
        assert value.dtype == np.float32
        assert_allclose([value, 30 * slope], [want.log_evidence, want.grad_log_lengthscale[0]], rtol=1e-3)
        with pytest.raises(ValueError, match="subtract an origin"):
            evidence(30.0, SECONDS + 1.7e9)
