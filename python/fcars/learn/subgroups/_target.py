"""The target of a search, as numbers."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any, TypedDict

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from fcars._native.names import Names, listed, quoted, visible
from fcars.fca._context import Context, table_of
from fcars.learn._weights import LARGEST
from fcars.tables.categories import Category, in_order
from fcars.tables.columns import Column, as_table, column_labels, is_frame, read_columns


class Target(TypedDict):
    """A plain dictionary, because it is part of the stored form."""

    name: str
    #: The class that counts as 1, or None for numbers.
    positive: Category | None


def split_off(X: Any, y: Any) -> tuple[Any, Any]:
    """The table and the target's values, where `y` may name a column of the table."""
    if y is None:
        raise ValueError("y is missing; give the target's values, or the name of its column")
    if not isinstance(y, str | int | np.integer):
        return X, y
    if isinstance(X, Context):
        cells, objects, names = table_of(X)
        rows, place = np.arange(X.shape[0], dtype=np.int32), _find(names, y)
        others = np.delete(np.arange(X.shape[1], dtype=np.int32), place)
        values = cells.select(rows, np.array([place], np.int32)).to_cells()[:, 0]
        return Context(cells.select(rows, others), objects.sequence, names.at(others)), values
    if not is_frame(X):
        raise TypeError(f"y={y!r} names a column, but X is no data frame; give y's values")
    labels: list[Any] = column_labels(X)
    label = labels[_find(Names(labels, len(labels), "column"), y)]
    frame = nw.from_native(X, eager_only=True)
    return frame.drop([label]).to_native(), frame.get_column(label).to_native()


def _find(names: Names, name: Hashable) -> int:
    try:
        return int(names.find([name])[0])
    except KeyError as error:
        raise ValueError(f"the target is missing: {error.args[0]}") from None


def read_target(y: Any, n_rows: int) -> Column:
    """`y` as a column with a value in each row."""
    if not isinstance(y, np.ndarray) and nw.dependencies.is_into_series(y):
        series = nw.from_native(y, series_only=True)
        y = (
            series.alias("y" if series.name in (None, "") else str(series.name))
            .to_frame()
            .to_native()
        )
    elif not is_frame(y):
        y = y if isinstance(y, np.ndarray) else np.array(y, dtype=object)
        y = y[:, np.newaxis] if y.ndim == 1 else y
    if y.shape[1:] != (1,):
        raise ValueError(f"y has shape {y.shape}; give one value for each row")
    if y.shape[0] != n_rows:
        raise ValueError(f"y has {y.shape[0]:,} values, but X has {n_rows:,} rows")
    (column,) = read_columns(y if isinstance(y, np.ndarray) else as_table(y))
    if len(missing := np.flatnonzero(column.missing())):
        raise ValueError(
            f"the target is missing in {len(missing):,} of {n_rows:,} rows, first in row "
            f"{missing[0]}; drop those rows"
        )
    return column if column.kind == "number" else column.as_categories()


def choose_target(column: Column, positive: Any) -> Target:
    """Whether the column holds classes or numbers, and which class is sought."""
    name = column.label if isinstance(column.label, str) else "y"
    values = column.values
    if column.kind == "number":
        low, high = values.min(), values.max()
        is_pair = bool(np.all((values == low) | (values == high)) and low % 1 == high % 1 == 0)
        if positive is None and not is_pair:
            return Target(name=name, positive=None)
        classes = sorted({low.item(), high.item()}) if is_pair else np.unique(values).tolist()
    else:
        classes = in_order(column.categories[code] for code in np.unique(values))
    if positive is None and len(classes) <= 2:
        return Target(name=name, positive=classes[-1])
    if positive is not None and positive in classes:
        return Target(name=name, positive=classes[classes.index(positive)])
    shown = listed(
        Names(map(repr, classes), len(classes), "class"), np.arange(len(classes), dtype=np.int32)
    )
    if positive is None:
        raise ValueError(
            f"the target {quoted(name)} has {len(classes):,} classes ({shown}); "
            "name the one that you seek with positive="
        )
    raise ValueError(f"positive={positive!r} is not a value of {quoted(name)}, which has {shown}")


def target_values(column: Column, target: Target) -> NDArray[np.float64]:
    """Numbers as they are, or 1 for the positive class and 0 for the others."""
    positive, is_coded = target["positive"], column.kind == "category"
    cells = column.categories if is_coded else column.values[:1].tolist()
    are_text = {isinstance(cell, str) for cell in cells}
    if isinstance(positive, str) not in are_text or (is_coded and positive is None):
        raise ValueError(
            f"y holds {cells[0]!r}, but the subgroups were found for {describe(target)}; convert it"
        )
    if is_coded:
        return np.take(np.array([cell == positive for cell in cells], np.float64), column.values)
    if positive is not None:
        return np.asarray(column.values == positive, dtype=np.float64)
    values = column.values.astype(np.float64)
    if (is_huge := np.abs(values) >= LARGEST).any():
        raise ValueError(
            f"the target is {values[is_huge][0]} in row {is_huge.argmax()}; drop that row"
        )
    return values


def describe(target: Target) -> str:
    """Such as ``price`` or ``churn=yes``."""
    name, positive = visible(target["name"]), target["positive"]
    if positive is None or positive is True:
        return name
    return f"{name}={visible(positive)}".removesuffix(".0" if isinstance(positive, float) else "")
