"""The columns of models that were stored before they had a schema, in today's forms."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fcars.learn._upgrades import columns_v1
from fcars.tables.columns import MISSING, read_columns
from fcars.tables.containers import is_sparse
from fcars.tables.schema import Schema


def _schema(state: Mapping[str, Any], categories: Mapping[int, Sequence[Any]]) -> Schema:
    schema = columns_v1(state)
    fields = (
        replace(field, categories=tuple(each for each in categories[place] if each is not None))
        if place in categories
        else replace(field, kind="number")
        for place, field in enumerate(schema.fields)
    )
    return replace(schema, fields=tuple(fields))


def encoding_v1(state: Mapping[str, Any], old: Mapping[str, Any]) -> tuple[Schema, Any]:
    """A column's categories began with None if it had missing cells, and infinity was missing."""
    categories = dict(zip(old["nominal"], old["categories"], strict=True))
    marked = state.get("_marked", ())
    numbers = [
        {"position": int(position), "origin": 0, "mean": old["mean"][at], "scale": old["scale"][at]}
        | {"reach": np.nan, "is_marked": at in marked}
        for at, position in enumerate(() if old["is_sparse"] else old["numeric"])
    ]
    indicators = [
        (position, [*range(MISSING, len(each) - 1)] if None in each else [*range(len(each))])
        for position, each in categories.items()
    ]
    return _schema(state, categories), {
        "standardized": old["standardized"],
        "numbers": numbers,
        "indicators": indicators,
        "largest": old["scale"] if old["is_sparse"] else None,
    }


def space_v1(state: Mapping[str, Any]) -> tuple[Schema, Any]:
    """Under the Hamming metric each column listed its values, with None for a missing cell."""
    space = dict(state["_space"])
    listed, space["values"] = space.pop("categories"), None
    if space["encoding"] is not None:
        schema, space["encoding"] = encoding_v1(state, space["encoding"])
        return schema, space
    if not space["uses_columns"] or is_sparse(space["points"]):
        return _schema(state, {}), space
    points = np.array(space["points"])
    space["values"], space["points"], categories = {}, points, {}
    for position, old in enumerate(listed or [[0, 1]] * points.shape[1]):
        known = [value for value in old if value is not None]
        if any(isinstance(value, str) for value in known):
            categories[position], space["values"][position] = known, None
        else:
            known = sorted(known)
            space["values"][position] = np.array(known)
        code_of = {value: code for code, value in enumerate([*known, None])}
        points[:, position] = np.array([code_of[value] for value in old])[points[:, position]]
    return _schema(state, categories), space


def with_dates(schema: Schema, table: Any) -> Schema:
    """An old model took dates for numbers, so only the table tells which columns are dates."""
    if not any(field.is_verbatim for field in schema.fields):
        return schema
    dated: set[Any] = set()
    for position, column in enumerate(read_columns(table)):
        if column.kind == "date":
            dated.add(column.label if schema.has_labels else position)
    fields = (
        replace(field, kind="date") if field.kind == "number" and field.label in dated else field
        for field in schema.fields
    )
    return replace(schema, fields=tuple(fields))
