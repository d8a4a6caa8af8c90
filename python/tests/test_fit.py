import numpy as np
import pandas as pd
import pytest
from helpers import DATA
from numpy.testing import assert_allclose

import schur

FIRMS = pd.read_csv(DATA / "grunfeld.csv")


def test_each_group_gets_the_process_whose_evidence_is_greatest():
    table = FIRMS.sample(frac=1, random_state=0)
    table.loc[[3, 50], "invest"] = np.nan
    fit = schur.fit(table, x="year", y="invest", group="firm")
    assert fit.groups.firm.tolist() == table.firm.unique().tolist()
    assert fit.predictions.index.equals(table.index)
    assert_allclose(fit.predictions.filled, table.invest.fillna(fit.predictions["mean"]))
    for learnt in fit.groups.itertuples():
        rows = table[table.firm == learnt.firm]
        data = {"x": rows[["year"]], "y": rows.invest, "variance": learnt.variance, "noise": learnt.noise, "prior_mean": learnt.prior_mean}
        direct = schur.gp(**data, x_test=rows[["year"]], lengthscale=learnt.lengthscale * np.array([[1], [0.9], [1.1]]))
        assert learnt.observed == rows.invest.count()
        assert_allclose(direct.log_evidence[0], learnt.log_evidence, rtol=1e-6)
        assert direct.log_evidence.max() < learnt.log_evidence + 1e-4
        assert_allclose(fit.predictions.loc[rows.index, "mean"], direct.mean[0], rtol=1e-6)


@pytest.mark.parametrize("form", [lambda d: d, lambda d: d.astype(str), lambda d: d.tolist(), lambda d: pd.to_datetime(d, utc=True)])
def test_dates_count_in_days(form):
    days = np.arange("2024-01-01", "2024-03-01", dtype="datetime64[D]")
    truth = 10 + 0.1 * np.arange(60) + np.sin(2 * np.pi * np.arange(60) / 7)
    table = {"day": form(days[:49]), "sales": truth[:49] + np.random.default_rng(0).normal(0, 0.02, 49)}
    fit = schur.fit(table, "day", "sales", at={"day": form(days[49:])}, trend="linear", period="week", starts=2)
    assert_allclose(fit.predictions["mean"], truth[49:], atol=0.1)
    assert_allclose(fit.groups["trend"][0][1]["value"], 0.1, atol=0.01)
    assert fit.groups["terms"][0][1]["kernel"] == "periodic(7)*rbf"


def test_targets_without_groups_are_for_every_group():
    table = FIRMS.assign(known=0.01 * FIRMS.invest).convert_dtypes()
    fit = schur.fit(table, "year", "invest", "firm", at={"year": [1940.5, np.nan]}, log=True, error="known")
    assert fit.predictions.firm.tolist() == FIRMS.firm.unique().repeat(2).tolist()
    assert (fit.predictions["median"][::2] < fit.predictions["mean"][::2]).all()
    assert fit.predictions["mean"][1::2].isna().all()


def test_a_group_that_fails_loses_no_other():
    table = {"mean": [1, 2, 3, 4, 1], "y": [1.0, 2.0, 2.5, 2.0, 7.0], "g": ["nan", "nan", "nan", "nan", "lone"]}
    with pytest.raises(schur.BatchError, match='"lone" needs at least 3 readings') as failure:
        schur.fit(table, "mean", "y", "g")
    fit = failure.value.results
    assert fit.groups["error"].tolist() == ["", "needs at least 3 readings, and has 1"]
    assert np.isnan(fit.predictions["fit_mean"]).tolist() == [False] * 4 + [True]


def test_groups_that_are_dates_match_in_any_unit():
    days = np.array(["2020-01-01"] * 4, "datetime64[ns]")
    fit = schur.fit({"x": [1, 2, 3, 4], "y": [1, 2, 2.5, 2], "g": days}, "x", "y", "g", at={"x": [2], "g": days[:1].astype("datetime64[s]")})
    assert fit.groups["observed"].tolist() == [4]


def test_times_that_merge_are_pointed_out():
    with pytest.warns(UserWarning, match="within a microsecond"):
        schur.fit({"x": np.array([0, 100, 10**9, 2 * 10**9], "datetime64[ns]"), "y": [1, 2, 2.5, 2]}, "x", "y")


def test_remarks_are_warnings():
    with pytest.warns(UserWarning, match='column "b" is constant'):
        fit = schur.fit({"a": [1, 2, 3, 4], "b": [1, 1, 1, 1], "y": [1, 2, 2.5, 2]}, ["a", "b"], "y")
    assert {"lengthscale_a", "lengthscale_b"} < set(fit.groups)


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({}, {"group": "site"}, "there is no column 'site'; the table has 'x', 'y'"),
        ({"y": [1, 2]}, {}, r"column 'y' has shape \(2,\)"),
        ({"y": [1, "two", 3]}, {}, "column 'y' should hold numbers"),
        ({"y": [1, np.inf, 3]}, {}, "row 1 has an infinite y"),
        ({"x": ["31/12/2024"] * 3}, {}, "numbers, or dates such as"),
        ({"g": ["a", None, "a"]}, {"group": "g"}, "row 1 is in no group"),
        ({}, {"at": {"x": ["2024-12-31"]}}, "column 'x' of at should hold numbers"),
        ({"x": pd.date_range("2024", periods=3, tz="UTC").to_series()}, {"at": {"x": ["2024-12-31"]}}, "at should hold dates with a time zone"),
        ({"x": ["2024-01-01", "2024-01-02T03:00Z", "2024-01-03"]}, {}, "and dates without one"),
        ({}, {"kernel": "rbf +"}, 'kernel "rbf ."'),
        ({}, {"trend": "cubic"}, "trend is .cubic.; wanted one of none"),
        ({}, {"period": "year"}, "is a period for dates"),
    ],
)
def test_bad_tables_are_refused(columns, options, message):
    with pytest.raises(ValueError, match=message):
        schur.fit({"x": [1, 2, 3], "y": [1, 2, 3], **columns}, "x", "y", **options)
