"""The columns that a fit saw, and how they are found in a later table."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from numbers import Integral
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from fcars._native.names import Names
from fcars.tables.categories import Category
from fcars.tables.columns import Column, as_table, column_labels, is_frame, read_columns
from fcars.tables.fields import Field, fit_field
from fcars.tables.notation import Notation, remembered

# The words that pandas reads as a missing cell.
_PANDAS_MISSING = frozenset(
    ["#N/A", "#NA", "<NA>", "N/A", "NA", "NULL", "NaN", "None", "n/a", "nan", "null"]
)


@dataclass(frozen=True)
class Schema:
    fields: tuple[Field, ...]
    #: Whether the table was a frame. The columns of an array are known by their positions.
    has_labels: bool

    @property
    def left_out(self) -> dict[Hashable, str]:
        """The columns that no condition may use, each with the reason."""
        return {field.label: field.left_out for field in self.fields if field.left_out}

    def read(
        self,
        X: Any,
        positions: Iterable[int] | None = None,
        *,
        owner: str = "the model",
        first_row: int = 0,
    ) -> tuple[dict[int, Column], int]:
        """The columns of some fields, by their positions, and the number of rows.

        A frame needs only those columns, in any order. By default they are all but the left out.
        """
        if positions is None:
            positions = (place for place, field in enumerate(self.fields) if not field.left_out)
        wanted = sorted(set(positions))
        table = as_table(X)
        columns = read_columns(table, self._places(table, wanted, owner))
        is_foreign = nw.dependencies.is_pandas_dataframe(table) and not remembered(table)
        read = {}
        for position, column in zip(wanted, columns, strict=True):
            field = self.fields[position]
            if is_foreign:
                _refuse_lost_category(field, column)
            read[position] = field.read(replace(column, first_row=first_row))
        return read, table.shape[0]

    def arranged(self, X: Any, *, owner: str) -> Any:
        """A table with just the fitted columns, in their order, for a model that reads its own."""
        table = as_table(X)
        places = self._places(table, [*range(len(self.fields))], owner)
        is_arranged = places == [*range(table.shape[1])]
        return X if is_arranged else nw.from_native(table, eager_only=True)[:, places].to_native()

    def _places(self, table: Any, positions: list[int], owner: str) -> list[int]:
        if not (self.has_labels and is_frame(table)):
            if table.shape[1] != len(self.fields):
                raise ValueError(
                    f"X has {table.shape[1]} features, but {owner} is expecting "
                    f"{len(self.fields)} features as input"
                )
            return positions
        labels: list[Any] = column_labels(table)
        # A file spells the label 2023 as text, and may have spaces around it.
        place_of: dict[Hashable, int] = {
            str(label).strip(): place for place, label in enumerate(labels)
        }
        place_of |= {label: place for place, label in enumerate(labels)}
        places = []
        for label in (self.fields[position].label for position in positions):
            place = place_of.get(label, place_of.get(str(label).strip()))
            places.append(column_position(labels, str(label), owner) if place is None else place)
        return places

    def with_typical(self, values: Iterable[Category | None]) -> Schema:
        pairs = zip(self.fields, values, strict=True)
        return replace(self, fields=tuple(replace(field, typical=value) for field, value in pairs))

    def renamed(self, names: Iterable[object]) -> Schema:
        pairs = zip(self.fields, names, strict=True)
        return replace(self, fields=tuple(replace(field, name=str(name)) for field, name in pairs))

    def stored(self) -> dict[str, Any]:
        """Plain values, which are part of the stored forms of models and subgroups."""
        fields = [
            asdict(field) | {"notation": field.notation and field.notation._asdict()}
            for field in self.fields
        ]
        return {"fields": fields, "has_labels": self.has_labels}

    @classmethod
    def restored(cls, state: Mapping[str, Any]) -> Schema:
        fields = (
            Field(**field | {"notation": field["notation"] and Notation(**field["notation"])})
            for field in state["fields"]
        )
        return cls(tuple(fields), state["has_labels"])


def column_position(labels: Sequence[Hashable], key: Hashable, option: str) -> int:
    """The column that an option names, by its label or else by its position."""
    if key not in labels and isinstance(key, Integral) and 0 <= int(key) < len(labels):
        return int(key)
    try:
        return int(Names(labels, len(labels), "column").find([key])[0])
    except KeyError as error:
        raise ValueError(f"X lacks a column that {option} uses: {error.args[0]}") from None


def _refuse_lost_category(field: Field, column: Column) -> None:
    """A file's category "NA" is a missing cell once pandas has read that file."""
    if field.notation and field.notation.kind == "category":
        lost = _PANDAS_MISSING.intersection(field.categories).difference(column.categories)
        if lost and column.missing().any():
            raise ValueError(
                f"column {column.label!r} has missing cells, which could be the category "
                f"{min(lost)!r} as pandas reads it; read the file with fcars.read_table"
            )


def unread_schema(table: Any) -> Schema:
    """Only the labels of a table whose cells something else reads."""
    has_labels = is_frame(table)
    labels: list[Any] = column_labels(table)
    fields = (Field(label, str(label) if has_labels else f"x{label}", "number") for label in labels)
    return Schema(tuple(fields), has_labels)


def fit_schema(
    table: Any,
    counts: NDArray[np.float64] | None = None,
    *,
    min_rows: int,
    nominal: Collection[int] = (),
    wanted: Collection[int] = (),
) -> tuple[Schema, list[Column]]:
    """The schema of a table that `as_table` returned, and its columns as the schema reads them.

    Each row stands for `counts` rows, and those that stand for none are dropped. `fit_field`
    explains the rest.
    """
    counts = np.ones(table.shape[0]) if counts is None else counts
    kept = None if counts.all() else np.flatnonzero(counts)
    notations, has_labels = remembered(table), is_frame(table)
    if kept is not None:
        counts = counts[kept]
        table = table if has_labels else table[kept]
    fitted = [
        fit_field(
            column.take(kept) if kept is not None and has_labels else column,
            str(column.label) if has_labels else f"x{position}",
            counts,
            min_rows=min_rows,
            notation=notations.get(str(column.label)),
            is_nominal=position in nominal,
            is_wanted=position in wanted,
        )
        for position, column in enumerate(read_columns(table))
    ]
    return Schema(tuple(field for field, _ in fitted), has_labels), [read for _, read in fitted]
