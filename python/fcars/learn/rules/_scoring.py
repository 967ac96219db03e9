"""Lines and their weights, applied to rows."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fcars._core.runtime import ensure_memory
from fcars.learn.rules._fitting import Floats, Line
from fcars.learn.rules._points import half
from fcars.tables import dates
from fcars.tables.columns import MISSING, Column, as_table, take_rows
from fcars.tables.conditions import Condition, meets
from fcars.tables.containers import is_sparse
from fcars.tables.fields import Field
from fcars.tables.schema import Schema

_BATCH_ROWS, _BATCH_CELLS = 2**16, 2**22
# A smaller share of the largest weight is an error of rounding, and no reason.
_NEGLIGIBLE = 1e-12


@dataclass(frozen=True)
class Batch:
    """Some rows, in the columns that the lines use."""

    columns: Mapping[int, Column]
    n_rows: int

    def take(self, rows: NDArray[np.intp]) -> Batch:
        def taken(column: Column) -> Column:
            places = column.by_row(np.arange(len(column.values)))[rows]
            return replace(column.take(places), rows=None)

        return Batch({at: taken(column) for at, column in self.columns.items()}, len(rows))


def column_of(field: Field, values: Sequence[Any] | NDArray[Any]) -> Column:
    """A column as `field` would read it, from numbers, dates, or the codes of categories."""
    if field.kind == "category":
        return Column(field.label, "category", np.array(values, np.int32), len(values))
    if field.kind == "date":
        return Column(field.label, "date", dates.as_microseconds(values), len(values))
    return Column(field.label, "number", np.array(values, float), len(values))


def missing_cell(field: Field) -> Column:
    return column_of(field, [MISSING if field.kind == "category" else None])


@dataclass(frozen=True)
class Scorer:
    schema: Schema
    lines: Sequence[Line]
    #: A row of outputs for the intercept, and then one for each line.
    weights: Floats
    #: The mean of each line's value in the training rows.
    means: Floats
    #: Whether the weights are points, so that a trend adds a whole number of them.
    is_whole: bool = False

    @cached_property
    def used(self) -> list[int]:
        """The positions of the columns that some line names."""
        return sorted({condition.column for line in self.lines for condition in line})

    @property
    def batch_rows(self) -> int:
        width = max(len(self.used), *self.weights.shape)
        return max(min(_BATCH_ROWS, _BATCH_CELLS // width), 1)

    def batches(self, table: Any, owner: str) -> Iterator[tuple[slice, Batch]]:
        """A table that `as_table` returned, read a part at a time."""
        n_rows = table.shape[0]
        # Cutting a sparse matrix into rows costs all its cells each time.
        step = n_rows if is_sparse(table) else self.batch_rows
        for start in range(0, n_rows, step):
            rows = slice(start, min(start + step, n_rows))
            part = table if step >= n_rows else take_rows(table, rows)
            yield rows, Batch(*self.schema.read(part, self.used, owner=owner, first_row=start))

    def apply(self, work: Callable[[Batch], Floats], width: int, X: Any, owner: str) -> Floats:
        """`work` gives `width` numbers for each row of a batch."""
        table = as_table(X)
        ensure_memory(8 * table.shape[0] * width, f"{width} numbers for each row")
        result = np.empty((table.shape[0], width))
        for rows, batch in self.batches(table, owner):
            result[rows] = work(batch)
        return result

    def _factor(self, index: int, condition: Condition, column: Column) -> NDArray[Any]:
        field = self.schema.fields[condition.column]
        met = column.by_row(meets(condition, field, column))
        if self.is_whole and condition.is_trend and (steps := abs(self.weights[index + 1, 0])):
            return np.asarray(np.floor(met * steps + half(field)) / steps)
        return met

    def _product(self, index: int, conditions: Sequence[Condition], batch: Batch) -> NDArray[Any]:
        factors = (self._factor(index, each, batch.columns[each.column]) for each in conditions)
        return reduce(np.multiply, factors)

    def values(self, batch: Batch) -> Floats:
        """Each line's value in each row."""
        values = np.empty((len(self.lines), batch.n_rows))
        for index, line in enumerate(self.lines):
            values[index] = self._product(index, line, batch)
        return values.T

    def scores(self, batch: Batch) -> Floats:
        return self._sum(self.weights[0], range(len(self.lines)), batch)

    def own_lines(self, position: int) -> list[int]:
        """The lines that name this column and no other."""
        named = ({condition.column for condition in line} for line in self.lines)
        return [index for index, columns in enumerate(named) if columns == {position}]

    def own_sets(self, position: int) -> list[int]:
        """A column's lines that only pick categories, if the card shows them as groups."""
        if self.schema.fields[position].kind != "category":
            return []
        tests = {at: [each.relation for each in self.lines[at]] for at in self.own_lines(position)}
        sets = [at for at, own in tests.items() if own in (["in"], ["not in"], [">="], ["<"])]
        # With no typical value, a missing cell or a new category would be in no group.
        is_grouped = len(sets) > 1 and self.schema.fields[position].typical is not None
        return sets if is_grouped else []

    def effect(self, position: int, column: Column) -> Floats:
        """What a column's own lines add, for each of its cells."""
        batch = Batch({position: column}, column.n_rows)
        return self._sum(np.zeros(self.weights.shape[1]), self.own_lines(position), batch)

    def _sum(self, start: Floats, indices: Sequence[int], batch: Batch) -> Floats:
        scores = np.repeat(start[:, np.newaxis], batch.n_rows, axis=1)
        # Line by line, so that a row's score does not depend on the rows beside it.
        for index in indices:
            values = self._product(index, self.lines[index], batch)
            scores += self.weights[index + 1, :, np.newaxis] * values
        return scores.T.round() if self.is_whole else scores.T

    def reasons(self, batch: Batch, weights: Floats, k: int) -> tuple[NDArray[np.intp], Floats]:
        """For each row, the `k` columns that add most over a typical row's, and what they add.

        `weights` has one for each line, or a row of them for each line. The columns are places in
        `used`, and -1 where fewer add anything.
        """
        amounts = np.zeros((len(self.used), batch.n_rows))
        for index, weight in enumerate(weights):
            for position, share in self._shares(index, batch):
                amounts[self.used.index(position)] += weight * share
        # Whole points must tie exactly.
        amounts = amounts.round(9) if self.is_whole else amounts
        largest = np.empty((batch.n_rows, min(k, len(amounts))))
        places, rows = np.empty(largest.shape, np.intp), np.arange(batch.n_rows)
        # For the usual few reasons, this is faster than sorting each row.
        for rank in range(largest.shape[1]):
            largest[:, rank] = top = amounts.max(axis=0)
            places[:, rank] = (amounts == top).argmax(axis=0)
            amounts[places[:, rank], rows] = -np.inf
        places[largest <= _NEGLIGIBLE * np.abs(self.weights[1:]).max(initial=0)] = -1
        return places, largest

    def _shares(self, index: int, batch: Batch) -> Iterator[tuple[int, Floats]]:
        """Split a line's value, less a typical row's, among its columns by their Shapley values.

        For a product those are integrals of polynomials along the straight path between the two
        rows, which Gauss's rule gives exactly. A column in which they agree gets nothing.
        """
        by_column: dict[int, list[Condition]] = {}
        for condition in self.lines[index]:
            by_column.setdefault(condition.column, []).append(condition)
        starts = [self._typical(index, each, len(by_column)) for each in by_column.values()]
        changes = [
            self._product(index, each, batch) - start
            for each, start in zip(by_column.values(), starts, strict=True)
        ]
        nodes, widths = np.polynomial.legendre.leggauss((len(starts) + 1) // 2)
        for place, position in enumerate(by_column):
            others = [other for other in range(len(starts)) if other != place]
            integral = sum(
                reduce(np.multiply, (starts[j] + node * changes[j] for j in others), width)
                for node, width in zip((nodes + 1) / 2, widths / 2, strict=True)
            )
            yield position, changes[place] * integral

    def _typical(self, index: int, conditions: list[Condition], n_columns: int) -> float:
        """How far a typical row meets a line's conditions on one column."""
        position = conditions[0].column
        field = self.schema.fields[position]
        if any(each.relation == "missing" for each in conditions):
            return 0.0
        if not (tests := [each for each in conditions if each.relation != "known"]):
            return 1.0
        if field.typical is None:
            return float(self.means[index] ** (1 / n_columns))
        return float(self._product(index, tests, Batch({position: missing_cell(field)}, 1))[0])
