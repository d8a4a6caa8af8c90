"""Races `schur fit` against a loop over scikit-learn's Gaussian process, with as many starts.

schur is timed as a whole process, from its CSV file to its JSON, leave-one-out error included. The loop is
timed on arrays in memory. Both use one thread. It fails if schur's evidence is lower on any series.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import sklearn
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from threadpoolctl import threadpool_limits

Array = NDArray[np.float64]
SAME_EVIDENCE = 1e-4


def draw_series(count: int, points: int, seed: int) -> tuple[Array, Array]:
    """Draws each series from a process with its own lengthscale and noise."""
    random = np.random.default_rng(seed)
    x = np.sort(random.uniform(0, 10, (count, points)))
    lengthscale = np.exp(random.uniform(np.log(0.3), np.log(5), (count, 1, 1)))
    noise = np.exp(random.uniform(np.log(0.003), np.log(1), (count, 1, 1)))
    covariance = np.exp(-0.5 * ((x[:, :, None] - x[:, None, :]) / lengthscale) ** 2) + noise * np.eye(points)
    return x, (np.linalg.cholesky(covariance) @ random.normal(size=(count, points, 1)))[..., 0]


def fit_by_schur(binary: str, x: Array, y: Array, starts: int) -> tuple[list[float], Array]:
    """Returns the times of five runs, and each series' evidence."""
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "series.csv")
        rows = np.column_stack([np.repeat(np.arange(len(x)), x.shape[1]), x.ravel(), y.ravel()])
        np.savetxt(table, rows, fmt="%.17g", delimiter=",", header="series,x,y", comments="")
        flags = f"--x x --y y --group series --starts {starts} --backend cpu --threads 1 --json"
        times = []
        for _ in range(5):
            start = time.perf_counter()
            reply = subprocess.run([binary, "fit", table, *flags.split()], check=True, stdout=subprocess.PIPE)
            times.append(time.perf_counter() - start)
    return times, np.array([group["log_evidence"] for group in json.loads(reply.stdout)["groups"]])


def fit_by_sklearn(x: Array, y: Array, starts: int) -> tuple[float, Array]:
    """Returns the time of the loop, and each series' evidence."""
    warnings.simplefilter("ignore", ConvergenceWarning)
    kernel = ConstantKernel() * RBF() + WhiteKernel()
    evidence = []
    start = time.perf_counter()
    with threadpool_limits(1):
        for seed, (xs, ys) in enumerate(zip(x, y, strict=True)):
            model = GaussianProcessRegressor(kernel, n_restarts_optimizer=starts - 1, random_state=seed)
            evidence.append(model.fit(xs[:, None], ys - ys.mean()).log_marginal_likelihood_value_)
    return time.perf_counter() - start, np.array(evidence)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", help="the schur command")
    parser.add_argument("--series", type=int, default=1000)
    parser.add_argument("--points", type=int, default=50)
    parser.add_argument("--starts", type=int, default=8)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()

    x, y = draw_series(args.series, args.points, args.seed)
    times, ours = fit_by_schur(args.binary, x, y, args.starts)
    loop, theirs = fit_by_sklearn(x, y, args.starts)
    median, gain = statistics.median(times), ours - theirs
    higher, lower = int((gain > SAME_EVIDENCE).sum()), int((gain < -SAME_EVIDENCE).sum())
    print(
        f"fit, {args.series} series of {args.points} points, {args.starts} starts, 1 thread: "
        f"schur {median:.3f} s ({min(times):.3f} to {max(times):.3f}), "
        f"scikit-learn {sklearn.__version__} {loop:.1f} s, {loop / median:.0f}x\n"
        f"schur's log evidence is higher on {higher} (by up to {max(gain.max(), 0):.3g}), "
        f"lower on {lower} (by up to {max(-gain.min(), 0):.3g}), and within {SAME_EVIDENCE} on the rest"
    )
    if lower > 0:
        sys.exit("schur's evidence falls short")


if __name__ == "__main__":
    main()
