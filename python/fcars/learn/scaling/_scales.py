"""Conceptual scales: the conditions that a many-valued column is turned into."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import replace
from datetime import date
from typing import Any, NamedTuple

import numpy as np

from fcars.fca._context import Context
from fcars.tables.categories import Category, as_category, written
from fcars.tables.columns import NEW, Column
from fcars.tables.conditions import Condition
from fcars.tables.fields import Field, listed_categories
from fcars.tables.notation import is_date

ORDERED = ("ordinal", "dual-ordinal", "interordinal", "biordinal")
SCALE_NAMES = ("nominal", *ORDERED, "dichotomic", "contranominal")


class Scale(NamedTuple):
    #: "boolean", "context", or one of `SCALE_NAMES`.
    kind: str
    #: The thresholds or the categories, if the user listed them.
    values: Any = None
    #: Of a context as a scale: each attribute's name, and the positions of its categories.
    extents: Sequence[tuple[str, Sequence[int]]] = ()

    def is_nominal(self, column: Column) -> bool:
        """Whether it takes the column's values for categories, whatever their type."""
        if self.kind not in ORDERED:
            return True
        is_list = isinstance(self.values, Iterable) and not isinstance(self.values, Set | Mapping)
        has_numbers = column.kind == "number" and not column.missing().all()
        if not is_list or has_numbers or column.kind == "date":
            return False
        texts = {value for value in self.values if isinstance(value, str)}
        # Among dates held as text, a list of only some days gives thresholds.
        is_partial = not column.is_declared and not texts.issuperset(column.categories)
        return bool(texts) and not (is_partial and all(map(is_date, texts)))


def read_scale(label: object, wanted: object) -> Scale:
    """What the user asked for a column."""
    if isinstance(wanted, Context):
        # The objects of the context are the column's values.
        sides = zip(wanted.attributes, wanted.to_numpy().T, strict=True)
        extents = [(str(name), np.flatnonzero(cells).tolist()) for name, cells in sides]
        return Scale("context", wanted.objects, extents)
    match wanted:
        case str(kind):
            values = None
        case [str(kind), list() | tuple() | range() | np.ndarray() as values]:
            pass
        case _:
            return Scale("interordinal", wanted)
    if kind not in SCALE_NAMES:
        raise ValueError(
            f"column {label!r} has the unknown scale {kind!r}; use one of "
            f"{', '.join(map(repr, SCALE_NAMES))}, or a list of thresholds or of categories"
        )
    return Scale(kind, values)


def suitable_scale(field: Field, column: Column) -> Scale:
    if field.kind == "category":
        return Scale("interordinal" if field.is_ordered else "nominal")
    if field.kind == "boolean":
        return Scale("boolean")
    # "x<t" would hold for all the zeros of a sparse column and so make it dense.
    return Scale("interordinal" if column.rows is None else "ordinal")


def fitted_to(scale: Scale, field: Field, column: Column) -> Field:
    """The field with the categories that its scale needs."""
    if scale.kind in ORDERED and field.kind != "category":
        return replace(field, kind="number") if field.kind == "boolean" else field
    if scale.values is not None:
        field = _with_listed(field, column, scale)
    if scale.kind in ORDERED and not field.is_ordered and field.categories:
        raise ValueError(
            f"column {field.label!r} holds {field.categories[0]!r}, but the {scale.kind} scale "
            "needs ordered categories or numbers; list the categories in order, or convert them"
        )
    if scale.kind == "dichotomic":
        if len(field.categories) > 2:
            raise ValueError(
                f"column {field.label!r} has {len(field.categories)} values, but the dichotomic "
                "scale takes two; use 'nominal'"
            )
        if field.categories in ((0,), (1,)):
            return replace(field, categories=(False, True) if field.storage == "bool" else (0, 1))
    return field


def _with_listed(field: Field, column: Column, scale: Scale) -> Field:
    """The categories that the user gave. A misspelt one would lose its rows in silence."""
    categories = listed_categories(list(scale.values))
    if len(set(categories)) < len(categories) or not categories:
        raise ValueError(f"the scale of column {field.label!r} must list each category once")
    is_ordered = scale.kind in ORDERED and any(isinstance(value, str) for value in categories)
    if scale.kind in ORDERED and not is_ordered:
        return field
    listed = replace(field, categories=tuple(categories), is_ordered=is_ordered)
    is_new = listed.read(column).values == NEW
    if (is_new & (column.value_weights(np.ones(column.n_rows)) > 0)).any():
        raise ValueError(
            f"column {field.label!r} holds {column.categories[column.values[is_new][0]]!r}, which "
            "its scale does not list; add it, or replace it with None"
        )
    return listed


def listed_thresholds(field: Field, wanted: Any) -> list[Category]:
    try:
        if field.kind == "date" and all(isinstance(at, str | date) for at in wanted):
            return listed_categories(list(np.unique(np.array(wanted, "datetime64[us]"))))
        thresholds = np.asarray(wanted, dtype=float)
    except (OverflowError, TypeError, ValueError):
        thresholds = np.array(np.nan)
    is_valid = thresholds.ndim == 1 and thresholds.size and np.isfinite(thresholds).all()
    if not is_valid or field.kind == "date":
        raise ValueError(
            f"column {field.label!r} has the scale {wanted!r}; thresholds must be a list of one "
            f"or more {'dates' if field.kind == 'date' else 'finite numbers'}"
        )
    # An integer that no float holds stays as it is.
    pairs = zip(map(as_category, wanted), thresholds.tolist(), strict=True)
    return sorted({t if isinstance(t, int) and t != rounded else rounded for t, rounded in pairs})


def attributes(scale: Scale, position: int, values: Sequence[Category]) -> list[Condition]:
    """The conditions of a scale, from its rising thresholds or from its categories."""
    if scale.kind == "boolean":
        return [Condition(position, "true")]
    if scale.kind == "context":
        return [
            Condition(position, "in", tuple(values[at] for at in extent), f":{name}")
            for name, extent in scale.extents
        ]
    if scale.kind == "contranominal":
        # A category that the fit did not see must get no cross.
        return [
            Condition(position, "in", (*values[:at], *values[at + 1 :]), f"!={written(value)}")
            for at, value in enumerate(values)
        ]
    if scale.kind not in ORDERED:
        return [Condition(position, "in", (value,)) for value in values]
    upper = [] if scale.kind == "dual-ordinal" else values
    lower = [] if scale.kind == "ordinal" else values
    if scale.kind == "biordinal":
        upper, lower = values[len(values) // 2 :], values[: (len(values) + 1) // 2]
    return [Condition(position, ">=", (value,)) for value in upper] + [
        Condition(position, "<", (value,)) for value in lower
    ]
