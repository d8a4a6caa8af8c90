import os
import signal
import time
from pathlib import Path

import cloudpickle
import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import zarr
from distributed import Client, LocalCluster
from helpers import DATA, definite
from numpy.testing import assert_allclose, assert_array_equal

import schur

rng = np.random.default_rng(2)
FIRMS = pd.read_csv(DATA / "grunfeld.csv")
MODEL = {"mean": [0, 0], "cov": 1e9 * np.eye(2), "f": [[1, 1], [0, 1]], "q": 0.01 * np.eye(2), "h": [[1, 0]], "r_diag": 1.0}


def test_blocks_give_what_the_whole_does():
    a, y = definite(rng, 5, 1, 4), rng.standard_normal((7, 4))
    lazy = schur.solve(da.from_array(a, (2, 1, 2, 3)), da.from_array(y, 3))
    assert lazy.x.chunks == ((2, 2, 1), (3, 3, 1), (4,))
    (got,), want = dask.compute(vars(lazy)), schur.solve(a, y)
    for name, array in vars(want).items():
        assert got[name].dtype == getattr(lazy, name).dtype == array.dtype
        assert_allclose(got[name], array)
    assert_allclose(schur.solve(da.from_array(a[0, 0], 2), y[0]).x, want.x[0, 0])
    assert_allclose(schur.solve(a, da.from_array(y, 3)).x, want.x)


def test_a_shared_operand_is_in_the_graph_once():
    a, y = definite(rng, 50), da.zeros((400, 50), chunks=10)
    graph = dict(dask.optimize(schur.solve(a, y).x)[0].dask)
    assert len(cloudpickle.dumps(graph)) < 3 * a.nbytes


@pytest.mark.parametrize("chunks", [(1, 1, 1), (4, 2, 3), (6, 5, 3)])
def test_draws_do_not_depend_on_the_blocks(chunks):
    mean, cov = rng.standard_normal((6, 5, 3)), definite(rng, 3)
    assert_allclose(schur.sample(da.from_array(mean, chunks), cov, draws=2, seed=7).draws, schur.sample(mean, cov, draws=2, seed=7).draws)


def test_states_go_by_blocks_or_are_shared():
    x, y, at = rng.random((6, 8, 1)), rng.standard_normal((6, 8)), rng.random((6, 2, 1))
    whole, lazy = schur.gp_fit(x, y, 0.5, 1.0, 0.1), schur.gp_fit(x, da.from_array(y, 4), 0.5, 1.0, 0.1)
    want = whole.predict(at).mean
    assert_allclose(lazy.predict(at).mean, want)
    assert_allclose(schur.process_predict(lazy.process.persist(), da.from_array(at, 5)).mean, want)
    assert_allclose(whole.predict(da.from_array(at, 2)).mean, want)
    one = schur.gp_fit(x[0], y[0], 0.5, 1.0, 0.1)
    assert_allclose(one.predict(da.from_array(at, 2)).mean, one.predict(at).mean)


def test_a_ragged_batch_is_one_block():
    ragged = {"offsets": [0, 3, 4], "columns": [0, 1, 2, 1], "values": [1, 2, 4, 3], "noise": 0.5}
    features, precision = rng.random((3, 2)), definite(rng, 2, 2)
    for given in precision, precision[0]:
        lazy = schur.regress(da.from_array(features, 1), **ragged, precision=da.from_array(given, 1))
        assert_allclose(lazy.mean, schur.regress(features, **ragged, precision=given).mean)


def test_shapes_are_refused_at_once_and_members_fail_when_computed():
    a = definite(rng, 6, 2)
    a[5] *= -1
    a = da.from_array(a, 2)
    with pytest.raises(ValueError, match="wanted y.n. with n = 2"):
        schur.solve(a, [1, 2, 3])
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        schur.cholesky(a[a[:, 0, 0] > 0])
    with pytest.raises(schur.BatchError, match="in the block that starts at member 4, 1 of 2"):
        schur.solve(a, [1, 2]).x.compute()
    assert_array_equal(schur.solve(a, [1, 2], errors="status").status, [0, 0, 0, 0, 0, 1])


@pytest.fixture(scope="module")
def client():
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=3, threads_per_worker=1, processes=True, **local) as cluster, Client(cluster, set_as_default=False) as client:
        yield client


def stall_once(block, folder, block_id=None):
    """The first worker to reach the middle block gives its process's number, and waits to be killed."""
    if block_id[0] == 8 and not Path(folder, "victim").exists():
        Path(folder, "number").write_text(str(os.getpid()))
        Path(folder, "number").rename(Path(folder, "victim"))
        time.sleep(100)
    return block


def test_a_cluster_goes_from_zarr_to_zarr_and_survives_a_killed_worker(client, tmp_path):
    series = rng.standard_normal((1600, 30, 1)).cumsum(axis=1)
    series[rng.random(series.shape) < 0.1] = np.nan
    zarr.create_array(tmp_path / "series.zarr", data=series, chunks=(100, 30, 1))
    stored = da.from_zarr(tmp_path / "series.zarr")
    lazy = schur.filter(series=stored.map_blocks(stall_once, str(tmp_path), meta=stored._meta), **MODEL)
    done = client.compute(lazy.mean.to_zarr(tmp_path / "means.zarr", compute=False))

    victim, deadline = tmp_path / "victim", time.monotonic() + 60
    while not victim.exists():
        assert time.monotonic() < deadline and not done.done()
        time.sleep(0.05)
    os.kill(int(victim.read_text()), signal.SIGKILL)
    done.result(timeout=90)

    got = zarr.open_array(tmp_path / "means.zarr")[:]
    assert_array_equal(got, np.concatenate([schur.filter(series=block, **MODEL).mean for block in np.split(series, 16)]))
    assert_allclose(got, schur.filter(series=series, **MODEL).mean, rtol=1e-9, atol=1e-9)


def test_a_worker_can_have_its_own_backend(client):
    worker = next(iter(client.scheduler_info()["workers"]))
    client.run(schur.configure, backend="the worker's own", workers=[worker])
    lazy = schur.solve(da.eye(2), [1, 2]).x
    with pytest.raises(ValueError, match="the worker's own"):
        client.compute(lazy, workers=[worker]).result()
    client.run(schur.configure, workers=[worker])


@pytest.mark.parametrize(
    "at", [None, pd.DataFrame({"year": [1940.5]}), pd.DataFrame({"firm": ["IBM", "Chrysler", "unheard of"], "year": [1940.5, 1950.5, 1950.5]})]
)
def test_fit_goes_by_the_groups_of_a_data_frame(client, at):
    options = {"x": "year", "y": "invest", "group": "firm", "at": at, "trend": "constant", "errors": "status"}
    lazy, want = schur.fit(dd.from_pandas(FIRMS.sample(frac=1, random_state=0), npartitions=4, sort=False), **options), schur.fit(FIRMS, **options)
    for name, keys, column in ("groups", ["firm"], "log_evidence"), ("predictions", ["firm", "year"], "mean"):
        got, expected = client.compute(getattr(lazy, name)).result().sort_values(keys), getattr(want, name).sort_values(keys)
        assert list(got.columns) == list(expected.columns)
        assert got.firm.tolist() == expected.firm.tolist()
        assert_allclose(got[column], expected[column], rtol=1e-4)


@pytest.mark.parametrize(
    ("zone", "at"),
    [("UTC", {"t": ["2024-01-09T00:00Z"]}), (None, {"t": ["2024-01-09"], "g": [1]}), ("Asia/Tokyo", {"t": ["2024-01-09T00:00Z"], "g": [1]})],
)
def test_fit_takes_dates_and_categories_as_pandas_does(zone, at):
    times, wave = pd.date_range("2024", periods=24, tz=zone), np.sin(np.arange(24) * 2 * np.pi / 7) + np.random.default_rng(0).normal(0, 0.1, 24)
    table = pd.DataFrame({"t": times, "y": wave, "g": pd.Categorical([0, 1] * 12)})
    options = {"x": "t", "y": "y", "group": "g", "at": at, "period": "week", "starts": 2}
    got = schur.fit(dd.from_pandas(table, npartitions=5), **options).predictions.compute(scheduler="sync")
    assert_allclose(got.sort_values("g")["mean"], schur.fit(table, **options).predictions["mean"], rtol=1e-4)


def test_computing_all_results_leaves_a_state_lazy():
    (r,) = dask.compute(vars(schur.woodbury_factor(1.0, da.ones((4, 3, 1), chunks=2))), scheduler="sync")
    assert_allclose(r["logdet"], np.log([4] * 4))
