"""The columns and conditions of stored form 1, as a schema and today's conditions."""

from __future__ import annotations

import re
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from fcars.tables.categories import Category
from fcars.tables.conditions import Condition
from fcars.tables.fields import Field
from fcars.tables.schema import Schema

_KINDS = {">=": "number", "<": "number", "true": "boolean", "false": "boolean"}
_KINDS |= {"from": "date", "before": "date", "in": "category", "not in": "category"}
_DURATION = re.compile(r"(?=.{21}$)(-?\d{9,}) ([a-z]*)")


def with_whole_unit(value: Category) -> Category:
    """Form 1 stored a duration as numpy's text, which ends after 21 characters."""
    if isinstance(value, str) and (found := _DURATION.fullmatch(value)):
        for unit in ("nanoseconds", "microseconds", "milliseconds"):
            if unit.startswith(found[2]):
                return f"{found[1]} {unit}"
    return value


def schema_v1(labels: Sequence[Hashable], *, has_labels: bool) -> Schema:
    """Form 1 compared categories as they were spelt, and dates in UTC."""
    fields = (
        Field(
            label,
            str(label) if has_labels else f"x{place}",
            "category",
            zone="UTC",
            is_verbatim=True,
        )
        for place, label in enumerate(labels)
    )
    return Schema(tuple(fields), has_labels)


def columns_v1(state: Mapping[str, Any]) -> Schema:
    """The schema of an estimator that knew its columns only as scikit-learn records them."""
    labels = state.get("feature_names_in_", range(state.get("n_features_in_", 0)))
    return schema_v1(labels, has_labels="feature_names_in_" in state)


def conjunctions_v1(
    schema: Schema, conjunctions: Sequence[Sequence[Mapping[str, Any]]]
) -> tuple[Schema, list[tuple[Condition, ...]]]:
    """Form 1 had no schema, so each column's kind and categories follow from its conditions."""
    fields = list(schema.fields)

    def upgraded(old: Mapping[str, Any]) -> Condition:
        field, values = fields[old["column"]], tuple(old["values"])
        kind: Any = _KINDS.get(old["relation"], field.kind)
        categories = dict.fromkeys([*field.categories, *(values if kind == "category" else ())])
        fields[old["column"]] = replace(field, kind=kind, categories=tuple(categories))
        relation: Any = {"from": ">=", "before": "<"}.get(old["relation"], old["relation"])
        condition = Condition(old["column"], relation, values)
        if condition.text(schema) == old["name"] or not old["name"].startswith(field.name):
            return condition
        return condition._replace(wording=old["name"].removeprefix(field.name))

    conditions = [tuple(map(upgraded, conjunction)) for conjunction in conjunctions]
    return replace(schema, fields=tuple(fields)), conditions
