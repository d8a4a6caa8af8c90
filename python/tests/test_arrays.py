"""What goes in, and what comes out."""

import inspect
import pickle
import tracemalloc
import typing
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import definite
from numpy.testing import assert_allclose, assert_array_equal

import schur
from schur._operations import OPERATIONS

rng = np.random.default_rng(1)
A, Y = definite(rng, 6, 4), rng.standard_normal((6, 4))
X = np.linalg.solve(A, Y[..., None])[..., 0]
READINGS = {"x": rng.uniform(0, 5, (3, 9, 1)), "y": rng.standard_normal((3, 9)), "lengthscale": 1.0, "variance": 2.0, "noise": 0.1}


@pytest.mark.parametrize("op", OPERATIONS.values(), ids=OPERATIONS)
def test_every_operation_is_a_documented_function(op):
    function = getattr(schur, op.name.replace("-", "_"))
    names = set(inspect.signature(function).parameters)
    assert names >= {*op.operands, *op.parameters}
    assert set(typing.get_type_hints(function)) == names | {"return"}
    assert all(f"\n{name} : " in inspect.getdoc(function) for name in [*op.operands, *op.parameters, "status"])
    assert "--" not in function.__doc__.replace("-------", "").replace("---", "")


def test_contiguous_arrays_are_not_copied():
    a, y = definite(rng, 20000, 4), rng.standard_normal((20000, 4))
    a.flags.writeable = False
    out = schur.solve(a, y)
    x = out.x
    x[:] = 0
    tracemalloc.start()
    again = schur.solve(a, y, out=out)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < y.nbytes / 20
    assert again.x is x
    assert_allclose((a @ x[..., None])[..., 0], y, atol=1e-12)


def unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


@pytest.mark.parametrize(
    "convert",
    [np.ndarray.tolist, np.asfortranarray, unaligned, lambda a: a.astype(">f8"), lambda a: a.astype(object), lambda a: a.repeat(2, -1)[..., ::2]],
)
def test_other_forms_are_converted(convert):
    assert_allclose(schur.solve(convert(A), convert(Y)).x, X)


def test_masked_entries_are_gaps():
    masked = schur.logpdf([0, 0], np.eye(2), np.ma.array([1.0, 9.0], mask=[False, True]))
    assert masked.observed == 1
    assert masked.logpdf == schur.logpdf([0, 0], np.eye(2), [1, None]).logpdf


def test_the_precision_follows_the_arrays():
    single = A.astype(np.float32)
    assert schur.solve(single, Y.tolist()).x.dtype == np.float32
    assert schur.solve(single, np.ones(4, int)).x.dtype == np.float32
    assert schur.solve(single, Y).x.dtype == np.float64
    assert schur.solve(A, Y, dtype="float32").x.dtype == np.float32
    assert schur.solve(np.eye(2, dtype=int), [1, 2]).x.dtype == np.float64


def test_timestamps_survive_float32():
    late = {**READINGS, "x": READINGS["x"] + 1.7e9, "x_test": [[1.7e9 + 1]]}
    assert_allclose(schur.gp(**late, dtype=np.float32).mean, schur.gp(**late).mean, atol=1e-3)


@pytest.mark.parametrize(("of_a", "of_y"), [((2, 3), (2, 3)), ((2, 1), (3,)), ((), (2, 1, 3)), ((1, 1), (1,)), ((1,), (5,)), ((0, 3), (3,)), ((), ())])
def test_leading_axes_broadcast(of_a, of_y):
    a, y = definite(rng, *of_a, 4), rng.standard_normal((*of_y, 4))
    r = schur.solve(a, y)
    assert r.status.shape == r.logdet.shape == np.broadcast_shapes(of_a, of_y)
    assert_allclose(r.x, np.linalg.solve(a, y[..., None])[..., 0])


def test_only_the_lower_triangle_is_read_unless_checked():
    assert_allclose(schur.solve(np.tril(A), Y).x, X)
    with pytest.raises(ValueError, match=r"a \(member 0\) is not symmetric.*unless general"):
        schur.solve(np.tril(A), Y, check=True)


def test_a_result_may_replace_an_operand():
    y = Y.copy()
    assert schur.solve(A, y, out={"x": y}).x is y
    assert_allclose(y, X)
    model = {"h": np.eye(4), "r_diag": 1.0, "y": Y}
    once = schur.update(Y, A, **model)
    twice = schur.update(once.mean, once.cov, **model)
    schur.update(once.mean, once.cov, **model, out=once)
    assert_array_equal(once.cov, twice.cov)


def test_a_failed_member_raises_with_the_results():
    a = A.copy()
    a[4] *= -1
    with pytest.raises(schur.BatchError, match=r"1 of 6 members failed: not positive definite \(member 4\)") as failure:
        schur.solve(a, Y)
    for results in pickle.loads(pickle.dumps(failure.value)).results, schur.solve(a, Y, errors="status"):
        assert results.status.tolist() == [0, 0, 0, 0, schur.Status.NOT_POSITIVE_DEFINITE, 0]
        assert np.isnan(results.x[4]).all()
        assert_allclose(results.x[:4], X[:4])


SHARED = np.zeros(24)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"a": A.astype(complex)}, "a holds complex128"),
        ({"y": [["1"] * 4]}, "y holds <U1"),
        ({"y": None}, "y.n. or rhs.n,k. is missing"),
        ({"y": Y[:5]}, "a has 6 members, y has 5 members"),
        ({"jitter": "on"}, "jitter is on; wanted one of off, auto"),
        ({"general": "yes"}, 'general is "yes"; wanted true or false'),
        ({"errors": "ignore"}, "errors is 'ignore'"),
        ({"dtype": int}, "dtype is int64"),
        ({"threads": 0}, "threads is 0"),
        ({"backend": "tpu"}, 'unknown backend "tpu"'),
        ({"out": Y}, "out is a ndarray"),
        ({"out": {"z": Y}}, "out has z, but the results are x, logdet, status"),
        ({"out": {"x": Y[:5]}}, r"wanted float64 of shape \(6, 4\)"),
        ({"out": {"x": np.empty((4, 6)).T}}, "in C order"),
        ({"out": {"x": SHARED.reshape(6, 4), "logdet": SHARED[:6]}}, "x and logdet overlap"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        schur.solve(**{"a": A, "y": Y, **arguments})


def test_a_result_that_was_not_asked_for_is_absent():
    with pytest.raises(AttributeError, match="have x, logdet, status, and no sign"):
        _ = schur.solve(A, Y).sign


def test_parameters_may_be_numpys():
    assert schur.marginal(Y, A, keep=np.array([3, 0])).mean.tolist() == Y[:, [3, 0]].tolist()
    assert schur.sample(Y, A, draws=np.int64(2), seed=2**64 - 1).draws.shape == (6, 2, 4)


def test_factorizations_are_objects_that_pickle():
    factor = pickle.loads(pickle.dumps(schur.cholesky(A)))
    assert_allclose(factor.solve(Y).x, X)
    assert_allclose(factor.update(plus=Y[..., None]).solve(Y).x, schur.solve(A + Y[:, None] * Y[..., None], Y).x)

    u = rng.standard_normal((2, 3, 5, 2))
    want, factor = schur.woodbury(0.5, u, np.ones(5)).x, schur.woodbury_factor(0.5, u)
    u[:] = np.nan  # which the factorization must not notice
    assert_allclose(factor.solve(np.ones(5)).x, want)
    assert_array_equal(pickle.loads(pickle.dumps(factor)).solve(np.ones(5)).x, factor.solve(np.ones(5)).x)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_process_is_kept_extended_and_pickled(dtype):
    x, y, at = READINGS["x"], READINGS["y"], np.array([[1.0], [2.0]])
    first = schur.gp_fit(**{**READINGS, "x": x[:, :6], "y": y[:, :6]}, dtype=dtype)
    schur.gp_fit(**READINGS, dtype=dtype)  # a later fit leaves it alone
    whole = pickle.loads(pickle.dumps(first)).add(x[:, 6:], y[:, 6:], 0.1)
    want, got = schur.gp(**READINGS, x_test=at), schur.process_predict(whole.process, at)
    assert got.mean.dtype == dtype
    assert_allclose(got.mean, want.mean, atol=1e3 * np.finfo(dtype).eps)
    assert_allclose(whole.log_evidence, want.log_evidence, rtol=1e3 * np.finfo(dtype).eps)


def test_a_state_of_the_wrong_kind_or_shape_is_refused():
    process = schur.gp_fit(**READINGS).process
    with pytest.raises(ValueError, match="factor is not what the operation takes"):
        schur.woodbury_solve(process, [1.0])
    with pytest.raises(ValueError, match="a state is not converted"):
        schur.process_predict(process, np.zeros((2, 3, 4, 1)))
    with pytest.raises(TypeError, match="process is no factorization or fitted process"):
        schur.process_predict([1.0], [[1.0]])


def test_threads_may_share_a_plan():
    ys = rng.standard_normal((200, 6, 4))
    with ThreadPoolExecutor(4) as pool:
        assert_allclose(list(pool.map(lambda y: schur.solve(A, y).x, ys)), schur.solve(A, ys).x)


def test_indices_stay_whole_in_float32():
    rows = 2**24 + 2  # of which float32 could not tell the last two apart
    features, ragged = np.zeros((rows, 1), np.float32), {"values": np.float32([3, 3]), "noise": 1.0, "precision": [[0.5]]}
    features[-1] = 1
    r = schur.regress(features, np.int32([0, 1, 2]), np.array([rows - 1, rows - 2]), **ragged)
    assert r.mean.dtype == np.float32
    assert_allclose(r.mean, [[2], [0]], rtol=1e-6)
    with pytest.raises(ValueError, match="columns should hold whole numbers"):
        schur.regress(features, [0, 1, 2], [0.5, 1], **ragged)


def test_a_batch_as_long_as_the_series_is_pointed_out():
    with pytest.warns(UserWarning, match="give it as f_steps"):
        schur.filter([0], [[1]], [[1]], [[1]], np.ones((3, 1, 1)), [[1]], np.ones((3, 1)))


def test_the_pickles_of_earlier_releases_open():
    """Never write these files again: add one for a new format beside them."""
    paths = list(Path(__file__).with_name("pickles").iterdir())
    assert paths
    for path in paths:
        factor, fit = pickle.loads(path.read_bytes())
        assert_allclose(factor.solve([3, 3]).x, [1, 1])
        assert_allclose(fit.predict([[0]]).mean, [1])


def test_a_fit_that_is_kept_refuses_timestamps_in_float32():
    seconds, single = np.arange(20)[:, None] * 10, np.sin(np.arange(20, dtype=np.float32))
    prior = {"lengthscale": 30, "variance": 1, "noise": 0.01}
    assert schur.gp_fit(seconds, single, **prior).log_evidence.dtype == np.float32
    with pytest.raises(ValueError, match="subtract an origin"):
        schur.gp_fit(seconds + 1_700_000_000, single, **prior)


def test_every_mark_of_a_gap_is_one():
    masked = np.ma.masked_equal([1.0, -9999, 3], -9999)
    nullable = pd.DataFrame([[1, None, 3.0], [1, None, 3]]).astype("Float64")
    for y in [masked, masked], [[masked]], nullable:
        assert_allclose(schur.logpdf(np.zeros(3), np.eye(3), y).logpdf, -5 - np.log(2 * np.pi))


def test_a_mask_is_not_taken_for_indices():
    with pytest.raises(TypeError, match="a mask is given"):
        schur.marginal([1, 2], np.eye(2), keep=[True, False])
