"""Lines that people wrote: read from text, and checked against the model's columns."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import product

from fcars._native.names import Names, quoted
from fcars.learn._weights import LARGEST
from fcars.learn.rules._fitting import Line
from fcars.tables.categories import Category, written
from fcars.tables.conditions import MAX_CONDITIONS, Condition, Relation
from fcars.tables.fields import Field
from fcars.tables.notation import NUMBER
from fcars.tables.schema import Schema

_MAX_LETTERS = 1_000_000
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d(T\d\d(:\d\d(:\d\d(\.\d{1,6})?)?)?)?", re.ASCII)
_END = re.compile(r"\s*\Z|\s+and\s+(?=\S)", re.IGNORECASE)
_PREFIX = re.compile(r"(not|log)\s+", re.IGNORECASE)
# A category may itself begin with a sign, so "==" has two readings.
_COMPARISONS = re.compile(r"\s*(>=|<|!=|=)\s*"), re.compile(r"\s*(==)\s*")
_SET = re.compile(r"\s+(not\s+)?in\s*\(\s*", re.IGNORECASE)
_IN_SET = re.compile(r"\s*(,\s*|\))")
_MISSING = re.compile(r"\s+is\s+(not\s+)?missing", re.IGNORECASE)
_TREND = re.compile(r"\s+from\s+(\S+)\s+to\s+(\S+)", re.IGNORECASE)
_SIGNS: dict[str, Relation] = {">=": ">=", "<": "<", "=": "in", "==": "in", "!=": "not in"}
_TRUTHS = re.compile(r"(1|true)|0|false", re.IGNORECASE)

#: A reading of some text, and where that text ends.
Reading = tuple[Condition, int]


def parse_line(given: str | Sequence[str], schema: Schema) -> Line:
    """The line that prints as `given`, which may also be a list of its conditions."""
    texts = [given] if isinstance(given, str) else given
    if not isinstance(texts, Sequence) or not all(isinstance(text, str) for text in texts):
        raise TypeError(f"a line must be text, such as 'age>=65 and smoker', not {given!r}")
    try:
        line = tuple(dict.fromkeys(each for text in texts for each in _conditions(text, schema)))
        check_line(line, schema)
    except ValueError as error:
        raise ValueError(f"the line {quoted(' and '.join(texts))}: {error}") from None
    return line


def _conditions(text: str, schema: Schema) -> Line:
    """Names may hold signs and the word "and", so the model's own names guide the reading."""
    if len(text) > _MAX_LETTERS:
        raise ValueError(f"it has over {_MAX_LETTERS:,} letters")
    reached: dict[int, Line] = {0: (), len(text) - len(text.lstrip()): ()}
    problems: dict[int, str] = {}
    # Breadth first, so that the reading with the fewest conditions wins.
    for start in (waiting := list(reached)):
        if len(reached[start]) == MAX_CONDITIONS:
            raise ValueError(f"a line has from 1 to {MAX_CONDITIONS} conditions")
        for condition, end in _readings(text, start, schema):
            if (after := _END.match(text, end)) is None:
                continue
            if problem := _problem_of(condition, schema):
                problems.setdefault(start, problem)
                continue
            if after.end() == len(text):
                return (*reached[start], condition)
            if after.end() not in reached:
                reached[after.end()] = (*reached[start], condition)
                waiting.append(after.end())
    raise ValueError(problems.get(max(reached)) or _problem(text[max(reached) :], schema))


def _readings(text: str, start: int, schema: Schema) -> Iterator[Reading]:
    starts = [("", start)]
    if prefix := _PREFIX.match(text, start):
        starts += [(prefix[1].lower(), at) for at in (prefix.end(), prefix.end(1) + 1)]
    for word, at in starts:
        named = [each for each in enumerate(schema.fields) if text.startswith(each[1].name, at)]
        for position, field in sorted(named, key=lambda each: -len(each[1].name)):
            yield from _after_name(text, at + len(field.name), word, position, field)


def _after_name(text: str, at: int, word: str, position: int, field: Field) -> Iterator[Reading]:
    if word != "log" and field.kind == "boolean":
        yield Condition(position, "false" if word else "true"), at
    if word != "not" and (trend := _TREND.match(text, at)):
        ends = tuple(_number(end) for end in trend.groups() if NUMBER.fullmatch(end))
        yield Condition(position, "log trend" if word else "trend", ends), trend.end()
    if word:
        return
    if missing := _MISSING.match(text, at):
        yield Condition(position, "known" if missing[1] else "missing"), missing.end()
    if opening := _SET.match(text, at):
        # The card puts only two or more categories in brackets, so "a, b" is first read as two.
        sets = sorted(_sets(text, opening.end(), field), key=lambda each: len(each[0]) == 1)
        for values, end in sets:
            yield Condition(position, "not in" if opening[1] else "in", values), end
    for sign in filter(None, [each.match(text, at) for each in _COMPARISONS]):
        relation, at = _SIGNS[sign[1]], sign.end()
        if field.kind == "category":
            for value, end in _categories(text, at, field):
                yield Condition(position, relation, (value,)), end
        elif relation in ("in", "not in"):
            if field.kind == "boolean" and (truth := _TRUTHS.match(text, at)):
                is_true = bool(truth[1]) == (relation == "in")
                yield Condition(position, "true" if is_true else "false"), truth.end()
        elif found := (_MOMENT if field.kind == "date" else NUMBER).match(text, at):
            value = found[0] if field.kind == "date" else _number(found[0])
            yield Condition(position, relation, (value,)), found.end()


def _number(text: str) -> int | float:
    return int(text) if text.lstrip("+-").isdecimal() and len(text) < 22 else float(text)


def _categories(text: str, at: int, field: Field) -> list[tuple[Category, int]]:
    """Those that stand at a place, bare or in quotes, the longest first.

    As in a table, case does not count, but between categories that differ in nothing else.
    """
    quotes = ("", text[at]) if text.startswith(("'", '"'), at) else ("",)
    matches: dict[int, list[tuple[Category, bool]]] = {}
    for quote, value in product(quotes, field.categories):
        spelling = quote + written(value) + quote
        given = text[at : at + len(spelling)]
        if given == spelling or (given.casefold() == spelling.casefold() and not field.is_verbatim):
            matches.setdefault(at + len(spelling), []).append((value, given == spelling))
    found = [
        (value, end)
        for end, alike in matches.items()
        for value, is_exact in alike
        if is_exact or len(alike) == 1
    ]
    return sorted(found, key=lambda each: -each[1])


def _sets(text: str, start: int, field: Field) -> Iterator[tuple[tuple[Category, ...], int]]:
    reached: dict[int, tuple[Category, ...]] = {start: ()}
    for at in (waiting := [start]):
        for value, end in _categories(text, at, field):
            if value in reached[at] or (after := _IN_SET.match(text, end)) is None:
                continue
            if after[1] == ")":
                yield (*reached[at], value), after.end()
            elif after.end() not in reached:
                reached[after.end()] = (*reached[at], value)
                waiting.append(after.end())


def _problem(rest: str, schema: Schema) -> str:
    """Why no condition can be read at the start of `rest`."""
    bare = rest[prefix.end() :] if (prefix := _PREFIX.match(rest)) else rest
    named = [
        field
        for field in schema.fields
        for text in (rest, bare)
        if text.startswith(field.name) and not text[len(field.name) :][:1].isalnum()
    ]
    if not named:
        names = [*dict.fromkeys(field.name for field in schema.fields)]
        name = re.split(r"[<>=!]| (?:and|is|in|not|from) ", bare[:100])[0].strip()
        try:
            Names(names, len(names), "column").find([name])
        except KeyError as error:
            return str(error.args[0])
        return f"{quoted(rest)} is no condition"
    field = max(named, key=lambda field: len(field.name))
    return f"{quoted(rest)} is no condition; {_forms(field)}"


def _forms(field: Field) -> str:
    name = field.name
    if field.left_out:
        return f"the fit left out {quoted(name)} ({field.left_out})"
    if field.kind == "category":
        known = ", ".join(quoted(written(value)) for value in field.categories[:10])
        known += ", ..." * (len(field.categories) > 10)
        return f"write {name}=a, {name}!=a or {name} in (a, b) with the categories {known}"
    forms = {
        "number": f"{name}>=5, {name}<5 or {name} from 5 to 10",
        "date": f"{name}>=2024-01-31 or {name}<2024-01-31",
        "boolean": f"{name} or not {name}",
    }
    return f"write {forms[field.kind]}"


def check_line(line: Line, schema: Schema) -> None:
    """Refuse a line that no fit could have given."""
    if not 1 <= len(line) <= MAX_CONDITIONS:
        raise ValueError(f"a line has from 1 to {MAX_CONDITIONS} conditions")
    if sum(condition.is_trend for condition in line) > 1:
        raise ValueError("a line has at most one trend")
    for condition in line:
        if problem := _problem_of(condition, schema):
            raise ValueError(problem)


def _problem_of(condition: Condition, schema: Schema) -> str | None:
    field = schema.fields[condition.column]
    if field.left_out:
        return _forms(field)
    problem = _misfit(condition, field)
    return problem and f"column {quoted(field.name)} {problem}"


def _misfit(condition: Condition, field: Field) -> str | None:
    relation, values = condition.relation, condition.values
    is_numeric = field.kind in ("number", "boolean")
    if relation in ("missing", "known"):
        return None
    if (condition.is_trend or relation in ("true", "false")) and not is_numeric:
        return "holds no numbers, and so has no trend and is neither true nor false"
    if relation in ("in", "not in") and not (field.kind == "category" and values):
        return "needs categories for this condition"
    if relation in (">=", "<") and field.kind == "category" and not field.is_ordered:
        return "has categories without an order"
    known = set(field.categories if len(values) > 1 and field.kind == "category" else ())
    problems = (value_misfit(value, field) for value in values if value not in known)
    if problem := next(filter(None, problems), None):
        return problem
    if condition.is_trend:
        ends = {float(value) for value in values}
        if len(ends) != 2 or max(map(abs, ends)) >= LARGEST:
            return "needs two different, finite numbers for a trend"
        if relation == "log trend" and (min(ends) <= 0 or len({*map(math.log, ends)}) < 2):
            return "needs two different numbers above 0 for a log trend"
    return None


def value_misfit(value: Category, field: Field) -> str | None:
    """Why a threshold, a category or a typical value does not suit a column."""
    if field.kind == "category":
        return None if value in field.categories else f"has no category {quoted(value)}"
    if field.kind == "date":
        with suppress(ValueError):
            if isinstance(value, str) and _MOMENT.fullmatch(value):
                datetime.fromisoformat(value)
                return None
        return f"needs a date such as 2024-01-31, not {quoted(value)}"
    return f"needs a number, not {quoted(value)}" if isinstance(value, str) else None
