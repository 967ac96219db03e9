"""The target of a search, and its treatment, as numbers."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace
from typing import Any, NotRequired, TypedDict

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from fcars._native.names import Names, listed, quoted, visible
from fcars.fca._context import Context, table_of
from fcars.learn._weights import LARGEST
from fcars.tables.categories import Category, in_order
from fcars.tables.columns import MISSING, Column, as_table, column_labels, is_frame, read_columns


class Target(TypedDict):
    """A plain dictionary, because it is part of the stored form."""

    name: str
    #: The class that counts as 1, or None for numbers.
    positive: Category | None
    #: Present if the only two classes differ in nothing but their letter case.
    is_cased: NotRequired[bool]


def split_off(X: Any, y: Any, role: str = "y") -> tuple[Any, Any]:
    """The table and the values of the argument `role`, which may name a column of the table."""
    if y is None:
        raise ValueError(f"{role} is missing; give its values, or the name of its column")
    if not isinstance(y, str | int | np.integer):
        return X, y
    if isinstance(X, Context):
        cells, objects, names = table_of(X)
        rows, place = np.arange(X.shape[0], dtype=np.int32), _find(names, y, role)
        others = np.delete(np.arange(X.shape[1], dtype=np.int32), place)
        values = cells.select(rows, np.array([place], np.int32)).to_cells()[:, 0]
        return Context(cells.select(rows, others), objects.sequence, names.at(others)), values
    if not is_frame(X):
        raise TypeError(f"{role}={y!r} names a column, but X is no data frame; give its values")
    labels: list[Any] = column_labels(X)
    label = labels[_find(Names(labels, len(labels), "column"), y, role)]
    if nw.dependencies.is_polars_dataframe(X):
        # Its other methods take a name such as "*" for a pattern.
        rest = X.clone()
        return rest, rest.drop_in_place(label)
    frame = nw.from_native(X, eager_only=True)
    return frame.drop([label]).to_native(), frame.get_column(label).to_native()


def _find(names: Names, name: Hashable, role: str) -> int:
    try:
        return int(names.find([name])[0])
    except KeyError as error:
        raise ValueError(f"the {_noun(role)} is missing: {error.args[0]}") from None


def _noun(role: str) -> str:
    return "target" if role == "y" else role


def read_target(y: Any, n_rows: int, role: str = "y") -> Column:
    """`y` as a column with a value in each row."""
    if not isinstance(y, np.ndarray) and nw.dependencies.is_into_series(y):
        series = nw.from_native(y, series_only=True)
        y = (
            series.alias(role if series.name in (None, "") else str(series.name))
            .to_frame()
            .to_native()
        )
    elif not is_frame(y):
        y = y if isinstance(y, np.ndarray) else np.array(y, dtype=object)
        y = y[:, np.newaxis] if y.ndim == 1 else y
    if y.shape[1:] != (1,):
        raise ValueError(f"{role} has shape {y.shape}; give one value for each row")
    if y.shape[0] != n_rows:
        raise ValueError(f"{role} has {y.shape[0]:,} values, but X has {n_rows:,} rows")
    (column,) = read_columns(y if isinstance(y, np.ndarray) else as_table(y))
    if not isinstance(column.label, str):
        column = replace(column, label=role)
    if column.kind == "category":
        column = _stripped(column)
    if len(missing := np.flatnonzero(column.missing())):
        raise ValueError(
            f"the {_noun(role)} is missing in {len(missing):,} of {n_rows:,} rows, first in "
            f"row {missing[0]}; drop those rows"
        )
    return column if column.kind == "number" else column.as_categories()


def _stripped(column: Column) -> Column:
    """Without the spaces around its classes. A blank cell is a missing one."""
    classes = [each.strip() if isinstance(each, str) else each for each in column.categories]
    is_blank = np.array([*(each == "" for each in classes), True])
    codes = np.where(is_blank[column.values], MISSING, column.values)
    return replace(column, values=codes, categories=classes)


def _folded(value: Any) -> Any:
    return value.strip().casefold() if isinstance(value, str) else value


def _classes(column: Column) -> tuple[list[Category], bool]:
    """The classes in order, each as it is most often spelt, and whether letter case counts."""
    if column.kind == "number":
        return np.unique(column.values).tolist(), False
    sizes = np.bincount(column.values)
    spellings = [
        column.categories[code] for code in np.argsort(sizes, kind="stable") if sizes[code]
    ]
    usual = {_folded(spelling): spelling for spelling in spellings}
    if len(usual) == 1 and len(set(spellings)) == 2:
        return in_order(set(spellings)), True
    return [usual[key] for key in in_order(usual)], False


def _class_target(column: Column, positive: Category, *, is_cased: bool) -> Target:
    target = Target(name=str(column.label), positive=positive)
    if is_cased:
        target["is_cased"] = True
    return target


def choose_treatment(column: Column) -> Target:
    """The later of the column's two values counts as treated."""
    classes, is_cased = _classes(column)
    if len(classes) != 2:
        raise ValueError(
            f"the treatment {quoted(column.label)} must have two values, but has "
            f"{len(classes):,}; keep the rows of the two that you compare"
        )
    return _class_target(column, classes[1], is_cased=is_cased)


def choose_target(column: Column, positive: Any) -> Target:
    """Whether the column holds classes or numbers, and which class is sought."""
    name, values = str(column.label), column.values
    if column.kind == "number" and positive is None:
        low, high = values.min(), values.max()
        is_pair = bool(np.all((values == low) | (values == high)) and low % 1 == high % 1 == 0)
        return Target(name=name, positive=high.item() if is_pair else None)
    classes, is_cased = _classes(column)
    if positive is None and len(classes) <= 2:
        return _class_target(column, classes[-1], is_cased=is_cased)
    for each in classes:
        if each == positive or (not is_cased and _folded(each) == _folded(positive)):
            return _class_target(column, each, is_cased=is_cased)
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
            f"{quoted(column.label)} holds {cells[0]!r}, but the subgroups were found for "
            f"{describe(target)}; convert it"
        )
    if is_coded:
        key = str if target.get("is_cased") else _folded
        return np.take(
            np.array([key(cell) == key(positive) for cell in cells], float), column.values
        )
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
