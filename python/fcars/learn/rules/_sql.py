"""A rule model's score as one SQL expression."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import Any

from sklearn.utils.validation import check_is_fitted

from fcars._native.names import quoted, visible
from fcars.learn._text import spelled
from fcars.learn.rules._dialects import DIALECTS, Dialect, comment, find_dialect, number
from fcars.learn.rules._fitting import Line
from fcars.learn.rules._points import half
from fcars.learn.rules._sql_columns import SQLColumn
from fcars.tables.date_formats import ISO
from fcars.tables.schema import Schema


class SQLMixin:
    """Gives a rule model `to_sql`."""

    def to_sql(self, label: Any = None, *, dialect: str | None = None) -> str:
        """The score as SQL over the raw columns, to stand between SELECT and FROM.

        That is a classifier's `decision_function`, a regressor's `predict` for one unit of
        exposure, or a card's `points`.

        Parameters
        ----------
        label : optional
            With more than two classes, the one whose score you want. Without it, each class gets
            a column, such as ``score setosa``.
        dialect : str, optional
            One of "duckdb", "sqlite", "postgres", "mysql", "spark", "bigquery", "snowflake" and
            "tsql". Without it, the SQL runs in both DuckDB and SQLite.
        """
        scores = _expressions(self, find_dialect(dialect))
        if label is None:
            return next(iter(scores.values())) if len(scores) == 1 else self._select_list(dialect)
        if label not in scores:
            if label in DIALECTS:
                raise ValueError(f'name the dialect as in to_sql(dialect="{label}")')
            raise ValueError(f"label must name a class that has a score: one of {[*scores]}")
        return scores[label]

    def _select_list(self, dialect: str | None = None) -> str:
        """Every score as a named column."""
        found = find_dialect(dialect)
        scores = _expressions(self, found)
        names = ["score"] if len(scores) == 1 else [f"score {label}" for label in scores]
        pairs = zip(scores.values(), names, strict=True)
        return ",\n".join(f"{score} AS {found.identifier(name)}" for score, name in pairs)


def _expressions(model: Any, dialect: Dialect) -> dict[Any, str]:
    """The SQL for each class that has a score. A regressor's is under None."""
    check_is_fitted(model)
    lines, schema = model._lines, model._schema
    used = sorted({condition.column for line in lines for condition in line})
    _refuse_twin_names(used, schema, dialect)
    _warn_of_spelt_dates(used, schema)
    is_card = model._scale is not None
    outputs = [model._points().tolist()] if is_card else model._weights().T.tolist()
    checks = _checks(used, lines, schema, dialect)
    scores = {}
    for label, (base, *weights) in zip(model._scored_classes() or [None], outputs, strict=True):
        pairs = zip(lines, weights, strict=True)
        terms = [_term(line, weight, schema, dialect) for line, weight in pairs]
        start = number(base) if is_card else dialect.cast(number(base))
        total = "(\n  " + "\n  ".join([start, *terms, *checks]) + "\n)"
        scores[label] = f"EXP{total}" if model._is_poisson else total
    return scores


def _term(line: Line, weight: float, schema: Schema, dialect: Dialect) -> str:
    """What one line adds. A weight that is an int is whole points, and so is its share."""
    tests, value = [], number(weight)
    for condition in line:
        column = SQLColumn(schema.fields[condition.column], dialect)
        if not condition.is_trend:
            tests.append(column.test(condition))
        elif isinstance(weight, int):
            points = f"{abs(weight)} * {column.trend(condition)} + {number(half(column.field))}"
            value = "-" * (weight < 0) + dialect.cast(f"FLOOR({points})", "INT")
        else:
            value = f"{value} * {column.trend(condition)}"
    if tests:
        value = "CASE WHEN " + "\n         AND ".join(tests) + f"\n    THEN {value} ELSE 0 END"
    return f"{comment(visible(spelled(each.text(schema) for each in line)))}\n  + {value}"


def _checks(used: list[int], lines: Sequence[Line], schema: Schema, dialect: Dialect) -> list[str]:
    clauses = [
        f"    {clause}"
        for position in used
        for clause in SQLColumn(schema.fields[position], dialect).checks(
            each for line in lines for each in line if each.column == position
        )
    ]
    note = comment("adds nothing, but ends the query if a column would be misread")
    return [note, "+ CASE", *clauses, "  ELSE 0 END"] if clauses else []


def _refuse_twin_names(used: list[int], schema: Schema, dialect: Dialect) -> None:
    keys = [dialect.name_key(field.name) for field in schema.fields]
    for position in used:
        twins = [
            f.name for f, key in zip(schema.fields, keys, strict=True) if key == keys[position]
        ]
        if len(twins) > 1:
            raise ValueError(
                f"the database cannot tell the column name {quoted(twins[0])} from "
                f"{quoted(twins[1])}; rename one, and fit again"
            )


def _warn_of_spelt_dates(used: list[int], schema: Schema) -> None:
    for field in (schema.fields[position] for position in used):
        if field.kind == "date" and field.notation and field.notation.date_format != ISO:
            warnings.warn(
                f"column {quoted(field.name)} was read from text like "
                f"{field.notation.date_format}, but the SQL needs it as dates; "
                "load the table as fcars.read_table gives it",
                stacklevel=4,
            )
