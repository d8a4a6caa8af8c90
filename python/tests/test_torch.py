import numpy as np
import pytest
import torch
from helpers import DATA, definite
from numpy.testing import assert_allclose
from problems import DYNAMICS, PROBLEMS, as_function, normal, rng
from torch import func
from torch.testing import assert_close

import schur
import schur.torch

A, Y = torch.tensor(definite(rng, 4, 3)), torch.tensor(normal(4, 3))


@pytest.mark.parametrize("name", PROBLEMS)
def test_gradcheck(name):
    function, arrays = as_function(schur.torch, name)
    assert torch.autograd.gradcheck(function, [torch.tensor(array, requires_grad=True) for array in arrays], check_forward_ad=True)


@pytest.mark.parametrize("name", PROBLEMS)
def test_transforms_agree_with_each_other(name):
    function, arrays = as_function(schur.torch, name)
    tensors, everything = [torch.tensor(array) for array in arrays], tuple(range(len(arrays)))
    assert_close(func.jacrev(function, everything)(*tensors), func.jacfwd(function, everything)(*tensors))

    def loss(first):
        return sum(result.square().sum() for result in function(first, *tensors[1:]))

    several = torch.stack([tensors[0], 1.1 * tensors[0]], dim=-1)
    each = torch.stack([func.grad(loss)(one) for one in several.unbind(-1)], dim=-1)
    assert_close(func.vmap(func.grad(loss), -1, -1)(several), each)
    assert_close(func.grad(lambda all: func.vmap(loss, -1)(all).sum())(several), each)


def test_results_pass_through_vmap_and_keep_their_precision():
    r = func.vmap(schur.torch.solve, (0, None))(A.float(), [1, 2, 3])
    assert_close(r.x, torch.linalg.solve(A, torch.tensor([1.0, 2, 3]).double()).float())
    assert r.status.tolist() == [0] * 4


@pytest.mark.parametrize("z", [[1e-12, 1, 0.5, 0, 2, 1], [1e-6] * 6])
def test_low_rank_gradients_hold_where_z_is_tiny(z):
    z, u, y = (torch.tensor(array, requires_grad=True) for array in (np.array(z), normal(6, 2), normal(6)))
    dense = torch.distributions.MultivariateNormal(torch.zeros(6), torch.diag(z) + u @ u.T).log_prob(y)
    r = schur.torch.woodbury(z, u, y, path="lowrank")
    for ours in schur.torch.logpdf(np.zeros(6), z_diag=z, u=u, y=y, path="lowrank").logpdf, -(r.x @ y + r.logdet) / 2:
        for got, want in zip(torch.autograd.grad(ours, (z, u, y)), torch.autograd.grad(dense, (z, u, y), retain_graph=True), strict=True):
            assert_close(got, want, rtol=0, atol=1e-7 * want.abs().max().item())


@pytest.mark.parametrize("operation", ["cholesky", "solve", "logpdf"])
def test_a_failed_member_that_the_loss_ignores_spoils_no_gradient(operation):
    def gradient(signs, errors):
        a = A[0].clone().requires_grad_()
        batch = torch.tensor(signs)[:, None, None] * a
        r = getattr(schur.torch, operation)(*{"cholesky": [batch], "solve": [batch, Y[0]], "logpdf": [Y[1], batch, Y[0]]}[operation], errors=errors)
        return torch.autograd.grad(next(iter(vars(r).values()))[r.status == 0].sum(), a)

    assert_close(gradient([1.0, -1.0], "status"), gradient([1.0], "raise"))
    with pytest.raises(schur.BatchError) as failure:
        gradient([1.0, -1.0], "raise")
    assert torch.equal(failure.value.results.status, torch.tensor([0, 1], dtype=torch.uint8))


def test_a_derivative_that_is_not_there_is_an_error():
    r_diag, a = torch.tensor(1.0, requires_grad=True), A.clone().requires_grad_()
    r = schur.torch.filter(**DYNAMICS, r_diag=r_diag, series=normal(4, 2))
    with pytest.raises(NotImplementedError, match="but not of mean"):
        (r.log_evidence + r.mean.sum()).backward()
    with pytest.raises(NotImplementedError, match="without inducing"):
        schur.torch.gp([[0], [1]], [1, 2], lengthscale=1, variance=1, noise=r_diag, inducing=[[0]]).log_evidence.backward()
    (first,) = torch.autograd.grad(schur.torch.solve(a, Y).logdet.sum(), a, create_graph=True)
    with pytest.raises(NotImplementedError, match="first derivatives only"):
        first.sum().backward()


def test_an_optimiser_finds_the_known_variances_of_the_nile():
    flow = np.loadtxt(DATA / "nile.csv", delimiter=",", skiprows=1)[:, 1:]
    logs = torch.full((2,), 8.0, dtype=torch.float64, requires_grad=True)
    optimiser = torch.optim.LBFGS([logs], max_iter=100, line_search_fn="strong_wolfe")

    def loss():
        optimiser.zero_grad()
        q, r = logs.exp()
        value = -schur.torch.filter([0], [[0]], diffuse=1, f=[[1]], q=q.reshape(1, 1), h=[[1]], r_diag=r, series=flow).log_evidence
        value.backward()
        return value

    optimiser.step(loss)
    assert logs.exp().tolist() == pytest.approx([1469.1, 15099], rel=1e-3)


SECONDS, WAVE = np.arange(20)[:, None] * 10, np.sin(np.arange(20) / 3)
PRIOR = {"lengthscale": 30.0, "variance": 1.0, "noise": 0.01}


def test_masks_are_gaps():
    y = np.ma.masked_equal([1.0, -9999, 3], -9999)
    assert_allclose(schur.torch.logpdf(np.zeros(3), np.eye(3), y).logpdf, -5 - np.log(2 * np.pi))


@pytest.mark.parametrize("form", [torch.tensor, np.ndarray.tolist])
def test_timestamps_survive_float32(form):
    got = schur.torch.gp(form(SECONDS + 1_700_000_000), torch.tensor(WAVE).float(), **PRIOR).log_evidence
    assert got.dtype == torch.float32
    assert_allclose(got, schur.gp_gradient(SECONDS, WAVE, **PRIOR).log_evidence, rtol=1e-5)
