"""Races schur.solve against NumPy, in float64."""

import numpy as np
from race import definite, race, rng

import schur


def main() -> None:
    a, y = definite(100_000, 8), rng.standard_normal((100_000, 8, 1))
    race("100,000 solves, 8×8", {"schur.solve": lambda: schur.solve(a, rhs=y).x, "numpy.linalg.solve": lambda: np.linalg.solve(a, y)}, 15)
    one, v = a[0], y[0, :, 0]
    race("One solve, 8×8", {"schur.solve": lambda: schur.solve(one, v).x, "numpy.linalg.solve": lambda: np.linalg.solve(one, v)}, 101, 1000)


if __name__ == "__main__":
    print(f"NumPy {np.__version__}")
    main()
