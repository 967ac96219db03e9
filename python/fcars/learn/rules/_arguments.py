"""Arguments with a value for each row, which may be given as the name of a column."""

from __future__ import annotations

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from fcars.tables.columns import as_table, column_labels, is_frame
from fcars.tables.containers import is_sparse
from fcars.tables.schema import column_position


def named_column(X: Any, key: Any, option: str) -> Any:
    """A column of a table, as its own library holds it."""
    table = as_table(X)
    position = column_position(column_labels(table), key, option)
    if nw.dependencies.is_pandas_dataframe(table):
        return table.iloc[:, position]
    if is_frame(table):
        return nw.from_native(table, eager_only=True)[:, position].to_native()
    return table[:, [position]].toarray()[:, 0] if is_sparse(table) else table[:, position]


def given_target(X: Any, y: Any) -> Any:
    return named_column(X, y, "y") if np.isscalar(y) else y


def given_exposure(X: Any, exposure: Any) -> Any:
    """Only text names a column, as a number is the exposure of every row."""
    return named_column(X, exposure, "exposure") if isinstance(exposure, str) else exposure


def without_exposure(table: Any, exposure: Any) -> Any:
    """A frame without the column that `exposure` names, which no line should use."""
    if not isinstance(exposure, str):
        return table
    position = column_position(column_labels(table), exposure, "exposure")
    others = [place for place in range(table.shape[1]) if place != position]
    if nw.dependencies.is_pandas_dataframe(table):
        return as_table(table.iloc[:, others])
    return as_table(nw.from_native(table, eager_only=True)[:, others].to_native())
