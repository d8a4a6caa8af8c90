"""Gaussian processes from a table. This file only moves columns: the library does the fitting."""

import json
import re
import warnings
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ._call import Errors, check_errors
from ._library import ask, buffers, interruptibly, library, reworded
from ._plan import place
from ._results import BatchError

_ESTIMATES = 8  # columns, of which the last is the median
_LEARNT = ("variance", "noise", "prior_mean", "log_evidence", "loo_rmse")

# What a column of x holds. An empty one of objects or text could hold anything.
Kind = Literal["numbers", "dates without a time zone", "dates with a time zone"] | None
_ZONED = re.compile(r"\d:\d\d.*(Z|[+-]\d\d(:?\d\d)?)\s*$")


@dataclass(frozen=True)
class Fit:
    """Two tables: pandas or Dask data frames if that is what was given, and else dictionaries of columns.

    groups has a row for each group: observed, lengthscale (lengthscale_NAME for each of several x), variance, noise,
    prior_mean, log_evidence, loo_rmse, and error, which is empty unless the group failed. A kernel of several factors
    adds terms, and a trend adds trend and trend_origin.

    predictions has a row for each target: its group and x; the mean, sd, lower and upper of the process, for 95%;
    and reading_sd, reading_lower and reading_upper for a new reading. log adds median. Where the targets are the
    table's own rows, it has y too, and filled, which is y with its gaps filled in.
    """

    groups: Any
    predictions: Any


def fit(
    table: Any,
    x: Hashable | list[Hashable],
    y: Hashable,
    group: Hashable | None = None,
    *,
    at: Any = None,
    error: Hashable | None = None,
    kernel: str = "rbf",
    trend: Literal["none", "constant", "linear", "quadratic"] = "none",
    period: float | str | Sequence[float | str] = (),
    log: bool = False,
    neighbours: int | None = None,
    starts: int | None = None,
    errors: Errors = "raise",
    backend: str | None = None,
    threads: int | None = None,
) -> Fit:
    """Fits a Gaussian process to each group of a table, with the hyperparameters that maximise the evidence.

    Parameters
    ----------
    table : a data frame or any mapping of columns, with a row for each reading. A Dask data frame gives lazy results
    x : the column, or a list of them, of the numbers or dates that y depends on. Dates count in days
    y : the column of readings, in which NaN is a gap
    group : the column that tells the series apart
    at : a table of the rows at which to predict, by default the table's own. Without groups, its rows are for every group
    error : the column of each reading's known standard deviation, besides the noise that is learnt
    kernel : rbf, matern12, matern32, matern52, or an expression such as "rbf + matern12*periodic(12)"
    trend : a polynomial mean in x, whose uncertainty the bands carry
    period : adds a season for each of these periods of the first x; for dates, in days or as "day", "week", "year"
    log : fits the logarithm of y, and predicts on the original scale
    neighbours : conditions each point on only so many of its nearest readings, which lifts the limit on their number
    starts : how many points to search from
    errors : with "raise", a group that cannot be fitted raises BatchError; with "status" it has an error and NaN
    backend, threads : as for configure
    """
    check_errors(errors)
    names = list(x) if isinstance(x, list | tuple) else [x]
    periods = [str(each) for each in np.atleast_1d(np.asarray(period, object))]
    model = {"kernel": kernel, "trend": trend, "periods": periods, "log": bool(log), "neighbours": neighbours, "starts": starts}
    fitter = Fitter(names, y, group, error, model, errors, backend, threads)
    if hasattr(table, "map_partitions"):
        from ._dask_fit import fit_partitions

        return fit_partitions(fitter, table, at)
    return fitter.fit(table, at)


@dataclass(frozen=True)
class Fitter:
    """All of a fit but its tables."""

    x: list[Hashable]
    y: Hashable
    group: Hashable | None
    error: Hashable | None
    model: dict[str, Any]
    errors: Errors
    backend: str | None
    threads: int | None

    def fit(self, table: Any, at: Any) -> Fit:
        labels: dict[Hashable, int] = {}
        readings = self._rows(table, labels, True)
        y = _numbers(self.y, _column(table, self.y, len(readings.x)))
        targets = readings if at is None else self._targets(at, readings, labels)
        request = {
            "x": [str(name) for name in self.x],
            "groups": None if self.group is None else [str(label) for label in labels],
            "readings": len(readings.x),
            "targets": len(targets.x),
            "errors": self.error is not None,
            "dates": readings.kinds[0] != "numbers",
            "elsewhere": at is not None,
            **self.model,
            **place(self.backend, self.threads),
        }
        text, estimates = json.dumps(request, default=np.generic.item).encode(), np.empty((len(targets.x), _ESTIMATES))
        arrays = [readings.x, readings.groups, readings.errors, y, targets.x, targets.groups, targets.errors, estimates]
        spans = buffers((array.ctypes.data, array.nbytes) for array in arrays)
        reply = json.loads(interruptibly(lambda token: ask(library().schur_fit, text, spans, len(arrays), token)))
        for remark in reply["remarks"]:
            warnings.warn(reworded(remark), stacklevel=3)

        columns = dict(zip(reply["estimates"], np.ascontiguousarray(estimates.T), strict=True))
        median = columns["median"] if self.model["log"] else columns.pop("median")
        given = targets.columns
        if at is None:
            given, columns["filled"] = {**given, self.y: y.copy()}, np.where(np.isnan(y), median, y)
        groups = _joined(self._labels(readings, targets, len(labels)), self._learnt(reply["learnt"]))
        result = Fit(_like(table, groups), _like(table, _joined(given, columns), targets.index))
        if "failures" in reply and self.errors == "raise":
            raise BatchError(reworded(reply["failures"]), result)
        return result

    def _rows(self, table: Any, labels: dict[Hashable, int], are_readings: bool) -> "_Rows":
        """Reads a table, and numbers the groups in the order in which they appear."""
        if not self.x:
            raise ValueError("x is empty; wanted one column or more")
        count = len(_column(table, self.x[0]))
        columns = {name: _column(table, name, count) for name in self.x}
        numbers, kinds = zip(*[_numbers_or_days(name, column) for name, column in columns.items()], strict=True)
        groups, errors = np.zeros(count, np.int64), np.full(0 if self.error is None else count, np.nan)
        if self.group is not None and (are_readings or has_column(table, self.group)):
            columns = {self.group: _column(table, self.group, count), **columns}
            groups[:] = [-1 if _is_missing(label) else labels.setdefault(label, len(labels)) for label in _plain(columns[self.group])]
        if self.error is not None and (are_readings or has_column(table, self.error)):
            errors = _numbers(self.error, _column(table, self.error, count))
        return _Rows(np.ascontiguousarray(np.stack(numbers, axis=1)), groups, errors, kinds, columns, table.index if _is_pandas(table) else None)

    def _targets(self, at: Any, readings: "_Rows", labels: dict[Hashable, int]) -> "_Rows":
        targets = self._rows(at, labels, False)
        for name, found, wanted in zip(self.x, targets.kinds, readings.kinds, strict=True):
            if found and wanted and found != wanted:
                raise ValueError(f"column {name!r} of at should hold {wanted}, as in the readings")
        if self.group is None or self.group in targets.columns:
            return targets
        groups, rows = np.divmod(np.arange(len(labels) * len(targets.x), dtype=np.int64), max(1, len(targets.x)))
        columns = {name: column[groups] for name, column in self._labels(readings, readings, len(labels)).items()}
        columns |= {name: column[rows] for name, column in targets.columns.items()}
        return _Rows(targets.x[rows], groups, targets.errors if self.error is None else targets.errors[rows], targets.kinds, columns, None)

    def _labels(self, readings: "_Rows", targets: "_Rows", count: int) -> dict[Hashable, NDArray[Any]]:
        """Returns the column that names each group, in the table's own type."""
        if self.group is None:
            return {}
        tables = [readings] if readings.groups.max(initial=-1) == count - 1 else [readings, targets]
        numbers, firsts = np.unique(np.concatenate([rows.groups for rows in tables]), return_index=True)
        return {self.group: np.concatenate([rows.columns[self.group] for rows in tables])[firsts[numbers >= 0]]}

    def _learnt(self, learnt: dict[str, Any]) -> dict[str, NDArray[Any]]:
        records, d = learnt["groups"], len(self.x)
        columns: dict[str, NDArray[Any]] = {"observed": np.array([record["observed"] for record in records], np.int64)}
        lengthscales = np.full((d, len(records)), np.nan)
        for i, record in enumerate(records):
            found = record.get("lengthscale", [])
            lengthscales[: len(found), i] = found
        columns |= zip([f"lengthscale_{name}" for name in self.x] if d > 1 else ["lengthscale"], lengthscales, strict=True)
        columns |= {name: np.array([record.get(name, np.nan) for record in records], float) for name in _LEARNT}
        details = ["terms"] * (not learnt["kernel"].isalnum()) + ["trend", "trend_origin"] * (self.model["trend"] != "none")
        columns |= {name: np.fromiter((record.get(name) for record in records), object) for name in details}
        return columns | {"error": np.array([reworded(record.get("error", "")) for record in records], object)}


@dataclass(frozen=True)
class _Rows:
    """A table as the library takes it, and the columns that a table of predictions repeats."""

    x: NDArray[np.float64]
    groups: NDArray[np.int64]
    errors: NDArray[np.float64]
    kinds: tuple[Kind, ...]
    columns: dict[Hashable, NDArray[Any]]
    index: Any


def _names(table: Any) -> list[Hashable]:
    if isinstance(table, np.ndarray):
        return list(table.dtype.names or ())
    return list(table.column_names if hasattr(table, "column_names") else getattr(table, "columns", table))


def has_column(table: Any, name: Hashable) -> bool:
    return name in _names(table)


def _column(table: Any, name: Hashable, length: int | None = None) -> NDArray[Any]:
    if not has_column(table, name):
        raise ValueError(f"there is no column {name!r}; the table has {', '.join(map(repr, _names(table)))}")
    column = np.asanyarray(table[name])
    if column.ndim != 1 or length not in (None, len(column)):
        raise ValueError(f"column {name!r} has shape {column.shape}; wanted one value for each row")
    return np.where(column.mask, np.array(None), column.data) if isinstance(column, np.ma.MaskedArray) else column


def _is_missing(value: object) -> bool:
    """Knows None, NaN and the marks of pandas. Text is never missing."""
    return not isinstance(value, str | int) and str(value) in ("None", "nan", "<NA>", "NaT")


def _numbers(name: Hashable, column: NDArray[Any]) -> NDArray[np.float64]:
    if column.dtype.kind in "Mmc":
        raise ValueError(f"column {name!r} holds {column.dtype}; wanted real numbers")
    try:
        return np.ascontiguousarray([np.nan if _is_missing(v) else v for v in column] if column.dtype == object else column, float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"column {name!r} should hold numbers: {error}") from None


def _plain(column: NDArray[Any]) -> list[Hashable]:
    """Returns Python's own values. Times take one unit first, since those in nanoseconds would become integers."""
    return list((column.astype(f"{column.dtype.kind}8[us]") if column.dtype.kind in "Mm" else column).tolist())


def _numbers_or_days(name: Hashable, column: NDArray[Any]) -> tuple[NDArray[np.float64], Kind]:
    """Returns the column as numbers, which for dates are the days since 1970."""
    if column.dtype.kind == "M":
        return _days(name, column), "dates without a time zone"
    try:
        return _numbers(name, column), None if column.dtype.kind in "OU" and not len(column) else "numbers"
    except ValueError:
        if column.dtype.kind not in "OU":
            raise
    values = [None if _is_missing(value) else value for value in column]
    try:
        with warnings.catch_warnings(action="ignore"):  # that a time zone becomes UTC
            dates = np.array(values, "datetime64[us]")
    except (TypeError, ValueError) as error:
        raise ValueError(f"column {name!r} should hold numbers, or dates such as 2024-12-31: {error}") from None
    zoned = {_has_time_zone(value) for value, date in zip(values, dates, strict=True) if not np.isnat(date)}
    if len(zoned) > 1:
        raise ValueError(f"column {name!r} has dates with a time zone and dates without one; wanted all of one kind")
    return _days(name, dates), "dates with a time zone" if True in zoned else "dates without a time zone"


def _has_time_zone(date: object) -> bool:
    return bool(_ZONED.search(date)) if isinstance(date, str) else getattr(date, "tzinfo", None) is not None


def _days(name: Hashable, dates: NDArray[Any]) -> NDArray[np.float64]:
    days: NDArray[np.float64] = (dates.astype("datetime64[us]") - np.datetime64("1970-01-01")) / np.timedelta64(1, "D")
    if len(np.unique(days)) < len(np.unique(dates)):
        warnings.warn(f"column {name!r} has times within a microsecond, which count as one; to keep them apart, give numbers", stacklevel=6)
    return days


def _joined(given: dict[Hashable, Any], ours: dict[str, Any]) -> dict[Hashable, Any]:
    """One of our columns gives way to one of the table's that has its name."""
    columns = dict(given)
    for name, column in ours.items():
        while name in columns:
            name = "fit_" + name
        columns[name] = column
    return columns


def _is_pandas(table: Any) -> bool:
    return hasattr(table, "iloc")


def _like(table: Any, columns: dict[Hashable, Any], index: Any = None) -> Any:
    if not _is_pandas(table):
        return columns
    import pandas

    return pandas.DataFrame(columns, index=index)
