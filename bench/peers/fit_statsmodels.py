"""Races examples/fitting against a loop over statsmodels, on monthly series with a trend and a season.

schur is timed as a whole process, from text to text. The loop is timed on arrays in memory, for some of the series, and
scaled up. Both use one thread. It fails if schur's likelihood is lower on any of those.
"""

import argparse
import os
import statistics
import subprocess
import sys
import time
import warnings

import numpy as np
import statsmodels
from numpy.typing import NDArray
from statsmodels.tsa.statespace.structural import UnobservedComponents
from threadpoolctl import threadpool_limits

Array = NDArray[np.float64]
TOLERANCE = 1e-6  # of a log likelihood


def simulate(rng: np.random.Generator, gaps: float, steps: int = 120) -> Array:
    level, slope, season, noise = np.exp(rng.uniform(-1, 1, 4)) * [0.5, 0.03, 0.2, 1]
    trend = np.cumsum(np.cumsum(rng.normal(0, slope, steps)) + rng.normal(0, level, steps))
    effects = list(rng.normal(0, 3, 11))
    for _ in range(steps):
        effects.append(rng.normal(-sum(effects[-11:]), season))
    return np.where(rng.random(steps) < gaps, np.nan, 100 + trend + effects[11:] + rng.normal(0, noise, steps))


def fit_with_schur(binary: str, series: list[Array]) -> tuple[float, Array]:
    """Returns the median time of five runs, and the log likelihoods."""
    text = "".join(",".join("" if np.isnan(x) else repr(float(x)) for x in y) + "\n" for y in series)
    times, one_thread = [], os.environ | {"GOMAXPROCS": "1"}
    for _ in range(5):
        start = time.perf_counter()
        table = subprocess.run([binary], input=text, stdout=subprocess.PIPE, text=True, check=True, env=one_thread).stdout
        times.append(time.perf_counter() - start)
    return statistics.median(times), np.loadtxt(table.splitlines()[1:], delimiter=",", usecols=4, ndmin=1)


def fit_with_statsmodels(series: list[Array]) -> tuple[float, Array]:
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        start = time.perf_counter()
        models = (UnobservedComponents(y, "local linear trend", seasonal=12, use_exact_diffuse=True) for y in series)
        likelihoods = np.array([model.fit(disp=False, cov_type="none").llf for model in models])
        return time.perf_counter() - start, likelihoods


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", help="examples/fitting, built")
    parser.add_argument("--series", type=int, default=1000)
    parser.add_argument("--compared", type=int, default=100, help="how many of them statsmodels fits")
    parser.add_argument("--gaps", type=float, default=0, help="the share of readings that are missing")
    args = parser.parse_args()

    rng = np.random.default_rng(1)
    series = [simulate(rng, args.gaps) for _ in range(args.series)]
    ours, likelihoods = fit_with_schur(args.binary, series)
    theirs, wanted = fit_with_statsmodels(series[: args.compared])
    theirs *= len(series) / len(wanted)
    lead, failed = likelihoods[: len(wanted)] - wanted, int(np.isnan(likelihoods).sum())
    print(
        f"fit {len(series)} series of 120 with 13 states, {args.gaps:.0%} missing: schur {ours:.2f} s ({failed} failed),"
        f" statsmodels {statsmodels.__version__} {theirs:.0f} s, ratio {theirs / ours:.0f}"
    )
    print(f"log likelihood less statsmodels', over {len(lead)} series: from {lead.min():.2g} to {lead.max():.2g}")
    if failed or lead.min() < -TOLERANCE:
        sys.exit(f"schur's likelihood is lower on {(lead < -TOLERANCE).sum()} series, and it failed on {failed}")


if __name__ == "__main__":
    main()
