"""Fits by the groups of a Dask data frame: a shuffle brings each group into one partition, and a task fits that."""

import operator
from typing import Any

import dask
import dask.dataframe as dd
import pandas
from pandas.api.types import is_numeric_dtype

from ._fit import Fit, Fitter, has_column

_IS_TARGET = "schur: is a target"


def fit_partitions(fitter: Fitter, table: Any, at: Any) -> Fit:
    group = fitter.group
    is_lazy = hasattr(at, "map_partitions")
    at = at if at is None or is_lazy else pandas.DataFrame(at)
    # A fit of no rows checks the arguments now, and gives the columns of the results.
    empty = Fitter(**{**vars(fitter), "errors": "status", "backend": "cpu"}).fit(table._meta, at._meta if is_lazy else at)
    table = _needed(fitter, table)
    at_has_groups = at is not None and group is not None and has_column(at, group)
    if at_has_groups:  # so its rows travel with their groups
        at = _needed(fitter, at if is_lazy else dd.from_pandas(at, npartitions=1, sort=False))
        at = at.astype({name: table.dtypes[name] for name in (group, *fitter.x) if not all(is_numeric_dtype(t.dtypes[name]) for t in (table, at))})
        table, at = dd.concat([table.assign(**{_IS_TARGET: False}), at.assign(**{_IS_TARGET: True})]), None
    table = table.repartition(npartitions=1) if group is None else table.shuffle(on=[group], ignore_index=True)

    targets = dask.delayed(at, traverse=False) if not is_lazy or at is None else at.repartition(npartitions=1).to_delayed()[0]
    fits = [dask.delayed(_fit_partition)(dask.delayed(fitter, traverse=False), part, targets) for part in table.to_delayed()]

    def gathered(name: str) -> Any:
        meta = getattr(empty, name).iloc[:0]
        with dask.config.set({"dataframe.convert-string": False}):  # which would turn the columns of objects into text
            return dd.from_delayed([dask.delayed(operator.attrgetter(name))(fit) for fit in fits], meta=meta, verify_meta=False)

    return Fit(gathered("groups"), gathered("predictions"))


def _needed(fitter: Fitter, table: Any) -> Any:
    """Returns the columns that a fit reads, with categories as their values, which two tables can share."""
    table = table[[name for name in (fitter.group, *fitter.x, fitter.y, fitter.error) if name is not None and has_column(table, name)]]
    return table.astype({name: dtype.categories.dtype for name, dtype in table.dtypes.items() if isinstance(dtype, pandas.CategoricalDtype)})


def _fit_partition(fitter: Fitter, rows: Any, at: Any) -> Fit:
    rows = rows.sort_values(list(rows.columns), ignore_index=True)  # since a shuffle leaves them in any order
    if _IS_TARGET in rows:
        rows, at = rows[~rows[_IS_TARGET]], rows[rows[_IS_TARGET]]
    return fitter.fit(rows, at)
