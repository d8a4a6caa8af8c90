"""Problems to differentiate: an operation, the results that have derivatives, its parameters and its operands."""

import numpy as np
from helpers import definite

rng = np.random.default_rng(4)


def normal(*shape):
    return rng.standard_normal(shape)


def positive(*shape):
    return rng.uniform(0.5, 2, shape)


def gappy(*shape):
    y = normal(*shape)
    y.flat[1::4] = np.nan
    return y


SOLUTION, DYNAMICS = ("x", "logdet"), {"mean": normal(2), "cov": definite(rng, 2), "f": normal(2, 2) / 2, "q": definite(rng, 2), "h": normal(2, 2)}
PROBLEMS = {
    "cholesky": ("cholesky", ("l", "logdet"), {}, {"a": definite(rng, 2, 3)}),
    "solve": ("solve", SOLUTION, {}, {"a": definite(rng, 2, 1, 3), "y": normal(2, 3)}),
    "solve, shared": ("solve", SOLUTION, {}, {"a": definite(rng, 3), "rhs": normal(2, 2, 3, 2)}),
    "solve, general": ("solve", SOLUTION, {"general": True}, {"a": normal(2, 3, 3), "rhs": normal(3, 2)}),
    "woodbury": ("woodbury", SOLUTION, {"path": "lowrank"}, {"z_diag": positive(), "u": normal(2, 5, 2), "y": normal(5)}),
    "woodbury, singular z": (
        "woodbury", SOLUTION, {"path": "lowrank"},
        {"z_diag": np.array([0, 1, -2, 0, 1.5]), "u": normal(5, 2), "w": normal(2, 2), "v": normal(5, 2), "y": normal(2, 5)},
    ),
    "woodbury, full z": ("woodbury", SOLUTION, {}, {"z": definite(rng, 3), "u": normal(3, 2), "w": definite(rng, 2), "rhs": normal(3, 2)}),
    "logpdf": ("logpdf", ("logpdf",), {}, {"mean": normal(3), "cov": definite(rng, 3), "y": gappy(2, 3)}),
    "logpdf, precision": ("logpdf", ("logpdf",), {}, {"mean": normal(2, 3), "precision": definite(rng, 2, 3), "y": gappy(3)}),
    "logpdf, factors": ("logpdf", ("logpdf",), {"path": "lowrank"}, {"mean": normal(5), "z_diag": positive(5), "u": normal(5, 2), "y": gappy(2, 5)}),
    "filter": ("filter", ("log_evidence",), {}, {**DYNAMICS, "r_diag": positive(), "drift": normal(2), "series": gappy(3, 4, 2)}),
    "filter, steps": ("filter", ("log_evidence",), {"last": True}, {**DYNAMICS, "r_steps": definite(rng, 4, 2), "series": gappy(4, 2)}),
    "gp": (
        "gp", ("log_evidence",), {"kernel": "matern52"},
        {"x": normal(5, 2), "y": gappy(2, 5), "lengthscale": positive(2), "variance": positive(2), "noise": positive(5), "prior_mean": normal()},
    ),
    "gp, predicting": (
        "gp", ("log_evidence",), {},
        {"x": normal(4, 2), "y": normal(4), "x_test": normal(3, 2, 2), "lengthscale": positive(), "variance": positive(), "noise": positive()},
    ),
}  # fmt: skip


def as_function(module, name):
    """Returns a problem as a function of its operands, and those."""
    operation, results, parameters, operands = PROBLEMS[name]

    def function(*arrays):
        found = getattr(module, operation)(**dict(zip(operands, arrays, strict=True)), **parameters)
        return tuple(getattr(found, result) for result in results)

    return function, [np.asarray(array) for array in operands.values()]
