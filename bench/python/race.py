"""Times rivals that take turns and must agree. make bench-python holds them to one processor."""

import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np

rng = np.random.default_rng(0)
Rivals = dict[str, Callable[[], Any]]


def race(title: str, rivals: Rivals, rounds: int, repeats: int = 1, leaves: Callable[[Any], list[Any]] = lambda x: [x]) -> None:
    """Prints each rival's median time, and its ratio to the first's in the same round: the median, least and greatest."""
    first, *others = [leaves(run()) for run in rivals.values()]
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
