"""GPyTorch: one batched model. Its iterative solvers are off, since they give only a few digits."""

from collections.abc import Mapping
from contextlib import ExitStack
from functools import partial

import gpytorch
from gpytorch import settings
from gpytorch.distributions import MultivariateNormal
from linear_operator.operators import DiagLinearOperator, LowRankRootLinearOperator
from torch import Tensor

import peer_torch
from peer import Operands, Setup, Solver
from peer_torch import Results


class Model(gpytorch.models.ExactGP):  # type: ignore[misc]
    def __init__(self, x: Tensor, y: Tensor) -> None:
        super().__init__(x, y, gpytorch.likelihoods.GaussianLikelihood())
        self.mean = gpytorch.means.ZeroMean()
        self.kernel = gpytorch.kernels.ScaleKernel(gpytorch.kernels.RBFKernel())

    def forward(self, x: Tensor) -> MultivariateNormal:
        return MultivariateNormal(self.mean(x), self.kernel(x))


def gp(x: Tensor, y: Tensor, x_test: Tensor, lengthscale: Tensor, variance: Tensor, noise: Tensor) -> Solver:
    y = y.squeeze(-1)
    model = Model(x, y).to(x)
    model.kernel.base_kernel.lengthscale = lengthscale
    model.kernel.outputscale = variance.squeeze()
    model.likelihood.noise = noise.squeeze(-1)

    def regress() -> Results:
        model.train()  # drops the last run's factorization
        evidence = model.likelihood(model(x)).log_prob(y)
        posterior = model.eval()(x_test)
        return posterior.mean, posterior.variance, evidence

    return regress


def woodbury(z_diag: Tensor, u: Tensor, y: Tensor) -> Results:
    whole = LowRankRootLinearOperator(u) + DiagLinearOperator(z_diag.squeeze(-1))
    return whole.solve(y), whole.logdet()


class Library(peer_torch.Library):
    name = "GPyTorch"

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.software = [f"GPyTorch {gpytorch.__version__}"]
        self.operations = ["woodbury", "gp"]
        self.settings = ExitStack()
        for setting in (settings.fast_computations(False, False, False), settings.debug(False)):
            self.settings.enter_context(setting)

    def solvers(self, operation: str, operands: Operands) -> Mapping[str, Solver]:
        tensors = self.tensors(operands)
        return {"": gp(**tensors) if operation == "gp" else partial(woodbury, **tensors)}
