"""PyTorch: batched calls, with no autograd and no check that waits for the GPU."""

import math
from collections.abc import Callable, Mapping
from functools import partial

import torch
from torch import Tensor

from peer import Array, Operands, Peer, Setup, Solver, Unavailable

Results = tuple[Tensor, ...]
SolveWith = Callable[[Tensor, Tensor], Tensor]


def cholesky(a: Tensor) -> Tensor:
    factor: Tensor = torch.linalg.cholesky_ex(a).L
    return factor


def whiten(factor: Tensor, y: Tensor) -> Tensor:
    x: Tensor = torch.linalg.solve_triangular(factor, y, upper=False)
    return x


def two_triangular_solves(y: Tensor, factor: Tensor) -> Tensor:
    x: Tensor = torch.linalg.solve_triangular(factor.mT, whiten(factor, y), upper=True)
    return x


def log_det(factor: Tensor) -> Tensor:
    return 2 * factor.diagonal(dim1=-2, dim2=-1).log().sum(-1)


def log_density(factor: Tensor, white: Tensor) -> Tensor:
    return -(white.square().sum((-2, -1)) + log_det(factor) + white.shape[-2] * math.log(2 * math.pi)) / 2


def solve(solve_with: SolveWith, a: Tensor, y: Tensor) -> Results:
    factor = cholesky(a)
    return solve_with(y, factor), log_det(factor)


def complement(a: Tensor, b: Tensor, d: Tensor) -> Results:
    w = whiten(cholesky(a), b)
    return (torch.baddbmm(d, w.mT, w, alpha=-1),)


def woodbury(solve_with: SolveWith, z_diag: Tensor, u: Tensor, y: Tensor) -> Results:
    weighted = u / z_diag
    core = weighted.mT @ u
    core.diagonal(dim1=-2, dim2=-1).add_(1)
    factor = cholesky(core)
    weights = solve_with((y.mT @ weighted).mT, factor)
    return torch.baddbmm(y / z_diag, weighted, weights, alpha=-1), log_det(factor) + z_diag.log().sum((-2, -1))


def update(mean: Tensor, cov: Tensor, h: Tensor, r: Tensor, y: Tensor) -> Results:
    cross = h @ cov
    factor = cholesky(torch.baddbmm(r, cross, h.mT))
    white = whiten(factor, torch.cat([cross, torch.baddbmm(y, h, mean, alpha=-1)], -1))
    w, surprise = white[..., :-1], white[..., -1:]
    return torch.baddbmm(mean, w.mT, surprise), torch.baddbmm(cov, w.mT, w, alpha=-1), log_density(factor, surprise)


def rbf(p: Tensor, q: Tensor, variance: Tensor) -> Tensor:
    """One product gives the exponent, p·q − |p|²/2 − |q|²/2, and the rest is done in place."""
    half_p, half_q = (points.square().sum(-1, keepdim=True) / -2 for points in (p, q))
    left = torch.cat([p, half_p + variance.log(), torch.ones_like(half_p)], -1)
    right = torch.cat([q, torch.ones_like(half_q), half_q], -1)
    return (left @ right.mT).exp_()


def gp(x: Tensor, y: Tensor, x_test: Tensor, lengthscale: Tensor, variance: Tensor, noise: Tensor) -> Results:
    x, x_test = x / lengthscale, x_test / lengthscale
    k = rbf(x, x, variance)
    k.diagonal(dim1=-2, dim2=-1).add_(noise)
    factor = cholesky(k)
    white = whiten(factor, torch.cat([rbf(x, x_test, variance), y], -1))
    v, w = white[..., :-1], white[..., -1:]
    return w.mT @ v, variance - v.square().sum(-2), log_density(factor, w)


def by_either_solve(operation: Callable[..., Results]) -> dict[str, Callable[..., Results]]:
    return {way.__name__: partial(operation, way) for way in (torch.cholesky_solve, two_triangular_solves)}


VARIANTS: dict[str, dict[str, Callable[..., Results]]] = {
    "solve": by_either_solve(solve),
    "complement": {"": complement},
    "woodbury": by_either_solve(woodbury),
    "update": {"": update},
    "gp": {"": gp},
}


class Library(Peer):
    name = "PyTorch"

    def __init__(self, setup: Setup) -> None:
        self.on_gpu = setup.device == "cuda"
        if self.on_gpu and not torch.cuda.is_available():
            raise Unavailable("PyTorch sees no GPU")
        if setup.threads:
            torch.set_num_threads(setup.threads)
        torch.set_grad_enabled(False)
        self.device = setup.device
        below = f"CUDA {torch.version.cuda}" if self.on_gpu else "MKL" if torch.backends.mkl.is_available() else "no MKL"
        self.software = [f"PyTorch {torch.__version__} ({below})"]
        self.operations = list(VARIANTS)

    def tensors(self, operands: Operands) -> dict[str, Tensor]:
        return {name: torch.from_numpy(array).to(self.device) for name, array in operands.items()}

    def solvers(self, operation: str, operands: Operands) -> Mapping[str, Solver]:
        tensors = self.tensors(operands)
        return {name: partial(variant, **tensors) for name, variant in VARIANTS[operation].items()}

    def take(self, result: Tensor, members: list[int]) -> Array:
        values: Array = result[members].cpu().numpy()
        result[members] = math.nan
        return values

    def seconds(self, work: Callable[[], None]) -> float:
        if not self.on_gpu:
            return super().seconds(work)
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        torch.cuda.synchronize()
        start.record()
        work()
        end.record()
        end.synchronize()
        return float(start.elapsed_time(end)) / 1000
