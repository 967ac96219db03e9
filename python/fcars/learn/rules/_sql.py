"""A rule model's score as one SQL expression, in the subset that DuckDB and SQLite share."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from fcars._native.names import quoted
from fcars.tables.categories import Category
from fcars.tables.conditions import Condition
from fcars.tables.schema import Schema

_TESTS = {
    ">=": "{column} >= {values}",
    "<": "{column} < {values}",
    "in": "{column} IN ({values})",
    "not in": "{column} NOT IN ({values})",
    "true": "CAST({column} AS DOUBLE) > 0",
    "false": "CAST({column} AS DOUBLE) <= 0",
    "missing": "{column} IS NULL",
    "known": "{column} IS NOT NULL",
}


def score_expression(
    intercept: float,
    rules: Sequence[Sequence[Condition]],
    weights: Sequence[float],
    schema: Schema,
) -> str:
    """A test on NULL is not true, so a missing cell fails it, as it does in the model."""
    lines = [_literal(intercept)]
    for rule, weight in zip(rules, weights, strict=True):
        tests = " AND ".join(_test(condition, schema) for condition in rule)
        lines.append(f"CASE WHEN {tests} THEN {_literal(weight)} ELSE 0 END")
    return "(" + "\n + ".join(lines) + ")"


def identifier(name: str) -> str:
    return _enclosed(name, '"')


def _test(condition: Condition, schema: Schema) -> str:
    field, relation, values = schema.fields[condition.column], condition.relation, condition.values
    if field.is_ordered and relation in (">=", "<"):
        start = field.categories.index(values[0])
        values = field.categories[start:] if relation == ">=" else field.categories[:start]
        relation = "in"
    elif field.storage == "float32" and relation in (">=", "<"):
        values = (min(float(values[0]), float(np.float32(values[0]))),)
    column = identifier(field.name)
    return _TESTS[relation].format(column=column, values=", ".join(map(_literal, values)))


def _literal(value: Category) -> str:
    if isinstance(value, str):
        return _enclosed(value, "'")
    if isinstance(value, float):
        # Without an exponent, DuckDB reads a decimal of limited precision. 9e999 is infinite.
        text = repr(value).replace("inf", "9e999")
        return text if "e" in text else f"{text.removesuffix('.0')}e0"
    return str(value).upper()


def _enclosed(text: str, quote: str) -> str:
    if "\0" in text:
        raise ValueError(f"SQL cannot hold the null character in {quoted(text)}; rename it")
    return quote + text.replace(quote, quote * 2) + quote
