"""Typed columns as the core's bins, and the core's bins as conditions again."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fcars._core.conditions import CoreTable
from fcars._native.running import Run
from fcars.tables.categories import Category
from fcars.tables.columns import NEW, Column
from fcars.tables.conditions import Condition
from fcars.tables.fields import Field
from fcars.tables.schema import Schema

_CORE_TYPES = frozenset(map(np.dtype, ["float64", "float32", "int64", "int32", "uint8"]))


class BinnedTable:
    """The columns of a fit, each cut into up to about a thousand bins at round thresholds.

    With a `target`, which has a number for each row, a category too rare to have a bin of its own
    joins the typical one: that in which the target's mean is the median.
    """

    def __init__(
        self,
        schema: Schema,
        columns: Sequence[Column],
        counts: NDArray[np.float64],
        run: Run,
        *,
        target: NDArray[Any] | None = None,
    ) -> None:
        self.schema = schema
        #: The different values of each column that the core sees by their ranks.
        self._ranked: dict[int, NDArray[Any]] = {}
        pairs = enumerate(zip(schema.fields, columns, strict=True))
        raw = [self._raw(place, field, column, counts, target) for place, (field, column) in pairs]
        self.core = CoreTable(raw, counts, Run(run.n_threads))

    def _raw(
        self, position: int, field: Field, column: Column, counts: Any, target: Any
    ) -> tuple[str, NDArray[Any], NDArray[np.int32] | None, int, int]:
        values = column.values
        if field.left_out:
            return "number", np.full(1, np.nan), np.zeros(0, np.int32), 0, 0
        if field.is_ordered:
            return "rank", values, column.rows, 0, 0
        if field.kind == "category":
            typical = _typical_code(column, counts, target)
            values = values if target is None else np.where(values == NEW, typical, values)
            return "category", values, column.rows, len(field.categories), typical
        if field.kind == "date":
            days = values.astype("datetime64[D]").astype(np.int64)
            return "day", np.where(column.missing(), np.nan, days), None, 0, 0
        if values.dtype.kind in "iu" and values.itemsize == 8 and _exceeds_floats(values):
            self._ranked[position], ranks = np.unique(values, return_inverse=True)
            return "rank", np.where(column.missing(), -1, ranks), column.rows, 0, 0
        if values.dtype.kind == "b":
            values = (values.view(np.uint8) != 0).view(np.uint8)
        if column.mask is not None:
            values = np.where(column.mask, np.nan, values)
        elif values.dtype == np.float16:
            # By way of the shortest decimals, so that a threshold such as 0.7 holds its own value.
            distinct, places = np.unique(values, return_inverse=True)
            values = distinct.astype(str).astype(float)[places]
        elif values.dtype not in _CORE_TYPES or not values.flags.aligned:
            values = values.astype(np.int32 if values.itemsize <= 2 else np.float64)
        return "number", values, column.rows, 0, 0

    def _value(self, position: int, value: float) -> Category:
        """A value of the core in the column's own terms."""
        field = self.schema.fields[position]
        if field.kind == "category":
            return field.categories[int(value)]
        if field.kind == "date":
            return str(np.datetime64(int(value), "D"))
        return int(self._ranked[position][int(value)]) if position in self._ranked else value

    def condition(self, position: int, relation: Any, bins: Sequence[int]) -> Condition:
        """A predicate of the core: on the first bin above a threshold, or on some categories."""
        if relation not in (">=", "<"):
            return Condition(position, relation, tuple(self._value(position, at) for at in bins))
        if self.schema.fields[position].kind == "boolean":
            return Condition(position, "true" if relation == ">=" else "false")
        threshold = self._value(position, self.core.threshold(position, bins[0]))
        return Condition(position, relation, (threshold,))

    def thresholds(self, position: int, n_bins: int) -> list[Category]:
        """Rising values that cut a column into at most `n_bins` parts of about equal size."""
        cuts = self.core.cuts(position, n_bins)
        return [self._value(position, self.core.threshold(position, cut)) for cut in cuts]

    def filling_schema(self) -> Schema:
        """The schema in which a missing cell or a new category counts as the typical value."""
        return self.schema.with_typical(
            self._value(position, self.core.typical(position))
            if self.core.sizes(position)[:-1].any()
            and (field.kind != "category" or field.categories)
            else None
            for position, field in enumerate(self.schema.fields)
        )


def _exceeds_floats(values: NDArray[Any]) -> bool:
    return bool(values.max() >= 2**53 or values.min() <= -(2**53))


def _typical_code(column: Column, counts: NDArray[np.float64], target: NDArray[Any] | None) -> int:
    """The category of the median mean, which is never an extreme, or else the most frequent."""
    codes, length = column.by_row(column.values) - NEW, len(column.categories) - NEW
    sizes = np.bincount(codes, counts, length)[-NEW:]
    if target is None or not sizes.any():
        return int(sizes.argmax()) if len(sizes) else 0
    sums = np.bincount(codes, counts * target, length)[-NEW:]
    # Rounded, so that the order of the rows decides no tie.
    order = np.argsort((sums / np.maximum(sizes, 1e-300)).astype(np.float32), kind="stable")
    return int(order[np.searchsorted(np.cumsum(sizes[order]), sizes.sum() / 2)])
