"""The conditions that a search of a table may join."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from fcars._core.subgroups import CorePredicate, CoreSpace
from fcars._native.records import NamedTable
from fcars._native.running import Run
from fcars._native.sets import Indices
from fcars.fca._context import Context, table_of
from fcars.learn._text import distinct_names
from fcars.tables.bins import BinnedTable
from fcars.tables.boolean import pack_table
from fcars.tables.columns import column_labels, is_frame
from fcars.tables.conditions import Condition
from fcars.tables.fields import Field
from fcars.tables.schema import Schema, fit_schema

# Enough rows to tell most raw tables from Boolean ones, before a frame is copied to an array.
_TRIAL_ROWS = 100


class Space(NamedTuple):
    core: CoreSpace
    schema: Schema
    #: The names of the rows of weight above 0.
    objects: Sequence[Hashable]
    #: The table, unless it is Boolean.
    bins: BinnedTable | None = None
    #: The context, if one was given.
    context: Context | None = None

    @classmethod
    def of_context(cls, context: Context, run: Run) -> Space:
        cells, objects, attributes = table_of(context)
        schema = _flags(attributes.sequence, map(str, attributes.sequence), has_labels=True)
        return cls(CoreSpace.of_context(cells, False, run), schema, objects.sequence, None, context)

    @classmethod
    def of(cls, table: Any, counts: NDArray[np.float64], min_rows: int, run: Run) -> Space:
        """`table` is a context, or what `as_table` returned."""
        if isinstance(table, Context):
            return cls.of_context(Context(_kept(table_of(table), counts)), run)
        has_labels = is_frame(table)
        labels: list[Any] = column_labels(table)
        names = distinct_names(str(at) if has_labels else f"x{at}" for at in labels).tolist()
        index = table.index if nw.dependencies.is_pandas_dataframe(table) else None
        objects: Any = range(len(counts)) if index is None or not index.is_unique else index
        if hasattr(objects, "step"):
            objects = range(objects.start, objects.stop, objects.step)
        if packed := _as_boolean(table, objects, names):
            cells, kept, _ = _kept(packed, counts)
            schema = _flags(labels, names, has_labels=has_labels)
            return cls(CoreSpace.of_context(cells, True, run), schema, kept.sequence)
        schema, columns = fit_schema(table, counts, min_rows=min_rows)
        bins = BinnedTable(schema, columns, counts[counts > 0], run)
        if not counts.all():
            objects = [objects[row] for row in np.flatnonzero(counts)]
        return cls(CoreSpace.of_table(bins.core, run), schema, objects, bins)

    def condition(self, predicate: CorePredicate) -> Condition:
        column, relation, bins = predicate.parts()
        if self.bins is None:
            return Condition(column, "true" if relation == ">=" else "false")
        return self.bins.condition(column, relation, bins)

    def name(self, predicate: CorePredicate) -> Hashable:
        if self.context is not None:
            return self.schema.fields[predicate.parts()[0]].label
        return self.condition(predicate).text(self.schema)

    def for_new_rows(self, predicate: CorePredicate) -> Condition:
        """The condition, which a new category meets only if rare ones met it in the search."""
        condition = self.condition(predicate)
        if condition.relation != "not in" or self.bins is None:
            return condition
        field = self.schema.fields[condition.column]
        if self.bins.core.sizes(condition.column)[len(field.categories)]:
            return condition
        others = tuple(each for each in field.categories if each not in condition.values)
        wording = condition.text(self.schema).removeprefix(field.name)
        return Condition(condition.column, "in", others, wording)

    def extent(self, conjunction: Sequence[CorePredicate]) -> Indices:
        every = np.arange(len(conjunction), dtype=np.int32)
        return self.core.to_context(conjunction, Run()).extent(every)

    def to_context(self, used: Iterable[CorePredicate]) -> Context:
        """An attribute for each condition that was tried, and for each of those that are `used`."""
        if self.context is not None:
            return self.context
        predicates = [*dict.fromkeys([*self.core.predicates(), *used])]
        predicates.sort(key=lambda predicate: predicate.parts()[0])
        names = distinct_names(str(self.name(predicate)) for predicate in predicates)
        return Context(self.core.to_context(predicates, Run()), self.objects, names)


def _flags(labels: Iterable[Hashable], names: Iterable[str], *, has_labels: bool) -> Schema:
    fields = (Field(label, name, "boolean") for label, name in zip(labels, names, strict=True))
    return Schema(tuple(fields), has_labels)


def _as_boolean(table: Any, objects: Sequence[Hashable], names: list[str]) -> NamedTable | None:
    """The table packed as it is, if all its cells are 0 or 1."""
    try:
        if nw.dependencies.is_pandas_dataframe(table):
            kinds = {dtype.kind for dtype in table.dtypes}
            if not kinds <= set("biuf"):
                return None
            if kinds != {"b"}:
                pack_table(table.head(_TRIAL_ROWS), range(min(_TRIAL_ROWS, len(table))), names)
        elif is_frame(table) or table.dtype.kind not in "biuf":
            return None
        return pack_table(table, objects, names)
    except ValueError:
        return None


def _kept(table: NamedTable, counts: NDArray[np.float64]) -> NamedTable:
    if counts.all():
        return table
    rows, every = np.flatnonzero(counts).astype(np.int32), np.arange(table.shape[1], dtype=np.int32)
    cells = table.cells.select(rows, every)
    return table_of(Context(cells, table.objects.at(rows), table.attributes.sequence))
