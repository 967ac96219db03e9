"""One condition on a column, such as ``age>=40``, and the one way to tell which rows meet it."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fcars._core.runtime import ensure_memory
from fcars.tables import dates
from fcars.tables.categories import Category, category_positions, written
from fcars.tables.columns import NEW, Column
from fcars.tables.fields import Field
from fcars.tables.schema import Schema

#: The most conditions in one conjunction.
MAX_CONDITIONS = 64

Relation = Literal[
    ">=", "<", "in", "not in", "true", "false", "missing", "known", "trend", "log trend"
]


class Condition(NamedTuple):
    """A test of one column. A trend is met in part: by 0 at its start, and by 1 at its end."""

    #: The position of the column's field in a schema.
    column: int
    relation: Relation
    #: A threshold (a number, an ISO day or an ordered category), some categories, a trend's start
    #: and end, or nothing.
    values: tuple[Category, ...] = ()
    #: What follows the column's name, if it is not the usual text.
    wording: str | None = None

    @property
    def is_trend(self) -> bool:
        return self.relation in ("trend", "log trend")

    def text(self, schema: Schema) -> str:
        name, values = schema.fields[self.column].name, [*map(written, self.values)]
        if self.wording is not None:
            return name + self.wording
        match self.relation:
            case ">=" | "<":
                return f"{name}{self.relation}{values[0]}"
            case "in" | "not in" if len(values) == 1:
                return f"{name}{'=' if self.relation == 'in' else '!='}{values[0]}"
            case "in" | "not in":
                return f"{name} {self.relation} ({', '.join(values)})"
            case "true" | "false":
                return name if self.relation == "true" else f"not {name}"
            case "missing" | "known":
                return f"{name} is {'not ' * (self.relation == 'known')}missing"
        return f"{'log ' * (self.relation == 'log trend')}{name} from {values[0]} to {values[1]}"


def meets(condition: Condition, field: Field, column: Column) -> NDArray[Any]:
    """For each value of a column that `field` has read, whether it meets the condition.

    A trend gives floats. A missing cell or a new category counts as the field's typical value.
    """
    if condition.relation in ("missing", "known"):
        return np.asarray(column.missing() == (condition.relation == "missing"))
    if field.kind == "category":
        return np.take(_by_code(condition, field), column.values)
    met = _compare(condition, column.values)
    if field.typical is not None:
        typical = np.array([field.typical], "datetime64[us]" if field.kind == "date" else None)
        return np.where(column.missing(), _compare(condition, typical)[0], met)
    if condition.is_trend:
        return np.where(column.missing(), 0, met)
    return met if column.mask is None else met & ~column.mask


def _by_code(condition: Condition, field: Field) -> NDArray[np.bool_]:
    """Whether each category meets the condition, and last a new one and a missing cell."""
    met = np.zeros(len(field.categories) + 2, dtype=bool)
    if len(condition.values) == 1:
        codes: Any = [field.categories.index(condition.values[0])]
    else:
        codes = category_positions(condition.values, field.categories)
    if condition.relation in (">=", "<"):
        met[:NEW] = (np.arange(len(field.categories)) >= codes[0]) == (condition.relation == ">=")
    else:
        met[codes] = True
        met[:-1] ^= condition.relation == "not in"
    if field.typical is not None:
        met[NEW:] = met[field.categories.index(field.typical)]
    return met


def _compare(condition: Condition, values: NDArray[Any]) -> NDArray[Any]:
    relation, bounds = condition.relation, condition.values
    if relation in ("true", "false"):
        return values > 0 if relation == "true" else values <= 0
    if condition.is_trend:
        start, end = map(float, bounds)
        clipped = np.clip(values.astype(float, copy=False), min(start, end), max(start, end))
        if relation == "log trend":
            clipped, (start, end) = np.log(clipped), np.log([start, end])
        return np.asarray(abs((clipped - start) / (end - start)))
    threshold = _in_precision(bounds[0], values.dtype)
    return np.asarray(values >= threshold if relation == ">=" else values < threshold)


def _in_precision(threshold: Any, dtype: np.dtype[Any]) -> Any:
    """The threshold in a form that numpy compares with such values without rounding them."""
    if dtype.kind == "M":
        return dates.as_microseconds(threshold)
    if dtype.kind in "iu":
        return math.ceil(threshold) if math.isfinite(threshold) else threshold
    if float(threshold) < threshold:
        threshold = math.nextafter(threshold, math.inf)
    with np.errstate(over="ignore"):
        return dtype.type(threshold) if dtype.kind == "f" else threshold


def meets_all(
    conjunction: Iterable[Condition], schema: Schema, columns: Mapping[int, Column], n_rows: int
) -> NDArray[Any]:
    """For each row, whether it meets all the conditions. With a trend among them, how far."""
    met: NDArray[Any] = np.ones(n_rows, dtype=bool)
    for condition in conjunction:
        column = columns[condition.column]
        met = met * column.by_row(meets(condition, schema.fields[condition.column], column))
    return met


def encode(
    conjunctions: Sequence[Sequence[Condition]],
    schema: Schema,
    X: Any,
    *,
    dtype: type = bool,
    owner: str = "the model",
) -> NDArray[Any]:
    """`meets_all` for each row of a raw table and each conjunction."""
    used = (condition.column for conjunction in conjunctions for condition in conjunction)
    columns, n_rows = schema.read(X, used, owner=owner)
    n_bytes = n_rows * len(conjunctions) * np.dtype(dtype).itemsize
    ensure_memory(n_bytes, "the table of rows by conjunctions")
    met: NDArray[Any] = np.empty((len(conjunctions), n_rows), dtype)
    for row, conjunction in zip(met, conjunctions, strict=True):
        row[:] = meets_all(conjunction, schema, columns, n_rows)
    return met.T


def extents(
    conditions: Sequence[Condition], field: Field, column: Column
) -> Iterator[NDArray[np.integer]]:
    """For each condition on one column, the rows that meet it, at no more than the rows' cost."""
    is_nominal = all(each.relation == "in" and len(each.values) == 1 for each in conditions)
    if is_nominal and field.typical is None and column.rows is None:
        order = np.argsort(column.values, kind="stable")
        starts = np.searchsorted(column.values[order], np.arange(len(field.categories) + 1))
        codes = category_positions((each.values[0] for each in conditions), field.categories)
        yield from (order[starts[code] : starts[code + 1]] for code in codes)
        return
    for condition in conditions:
        met = meets(condition, field, column)
        is_sparse = column.rows is not None and not met[-1]
        yield column.rows[met[:-1]] if is_sparse else np.flatnonzero(column.by_row(met))  # type: ignore[index]


def stored(conjunctions: Iterable[Iterable[Condition]]) -> list[list[tuple[Any, ...]]]:
    """Plain values, which are part of the stored forms of models and subgroups."""
    return [[*map(tuple, conjunction)] for conjunction in conjunctions]


def restored(conjunctions: Iterable[Iterable[Sequence[Any]]]) -> list[tuple[Condition, ...]]:
    return [tuple(Condition(*parts) for parts in conjunction) for conjunction in conjunctions]
