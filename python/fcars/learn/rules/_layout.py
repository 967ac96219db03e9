"""The order and the wording of a scorecard's rows."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from fcars.learn._text import spelled
from fcars.learn.rules._fitting import Floats, Line
from fcars.learn.rules._scoring import Scorer, column_of
from fcars.tables import dates
from fcars.tables.categories import Category, written
from fcars.tables.conditions import Condition, meets
from fcars.tables.fields import Field
from fcars.tables.schema import Schema

_THRESHOLDS = (">=", "<")
# The largest group of categories is spelt out only up to this size.
_MAX_LISTED = 4
# What would read as a part of the condition, and not of its category.
_SYNTAX = re.compile(r"[<>=≤≥,]| and ")


class Entry(NamedTuple):
    """A row of the card: one line, or a band between the thresholds of several."""

    #: The lines whose weights it holds.
    indices: tuple[int, ...]
    conditions: Line
    weights: Floats
    support: int | None

    @property
    def trend(self) -> Condition | None:
        return next((each for each in self.conditions if each.is_trend), None)


def place_of(value: Category, field: Field) -> Any:
    """What puts a column's thresholds in order."""
    if field.kind == "category":
        return field.categories.index(value)
    return dates.as_microseconds(value)[()] if field.kind == "date" else value


def sections(
    scorer: Scorer, supports: Sequence[int | None], category_rows: Mapping[str, Sequence[int]]
) -> list[list[Entry]]:
    """The entries on each column alone, and last those on several. Each line is in one section."""
    entries = [
        Entry((index,), line, scorer.weights[index + 1], supports[index + 1])
        for index, line in enumerate(scorer.lines)
    ]
    by_column: dict[int | None, list[Entry]] = {}
    for entry in entries:
        first, *others = {condition.column for condition in entry.conditions}
        by_column.setdefault(None if others else first, []).append(entry)
    joint = by_column.pop(None, [])
    alone = []
    for own in by_column.values():
        field = scorer.schema.fields[position := own[0].conditions[0].column]
        if sets := scorer.own_sets(position):
            groups = _groups(
                [entries[at] for at in sets], field, category_rows.get(field.name) or ()
            )
            alone.append([*groups, *(each for each in own if each.indices[0] not in sets)])
        else:
            alone.append(_on_one_column(own, field, supports[0]))
    return [*alone, joint] if joint else alone


def _on_one_column(entries: list[Entry], field: Field, n_rows: int | None) -> list[Entry]:
    def is_step(entry: Entry) -> bool:
        return len(entry.conditions) == 1 and entry.conditions[0].relation in _THRESHOLDS

    def start(entry: Entry) -> tuple[Any, ...]:
        values = [place_of(value, field) for each in entry.conditions for value in each.values]
        return (0, min(values)) if values else (1,)

    steps, others = [*filter(is_step, entries)], [each for each in entries if not is_step(each)]
    # With no typical value a missing cell is on neither side of a threshold, and so in no band.
    if len(steps) < 2 or field.typical is None:
        return sorted(entries, key=start)
    return [*_bands(steps, field, n_rows), *sorted(others, key=start)]


def _bands(steps: list[Entry], field: Field, n_rows: int | None) -> Iterator[Entry]:
    """Thresholds as bands that do not overlap, each with the sum of the lines that it meets."""
    cuts: dict[Any, Condition] = {}
    rows_below: dict[Any, int | None] = {}
    for step in steps:
        (condition,), rows = step.conditions, step.support
        place = place_of(condition.values[0], field)
        cuts[place] = condition
        if rows is not None and n_rows is not None:
            rows_below[place] = rows if condition.relation == "<" else n_rows - rows
    places = sorted(cuts)
    below = [0, *map(rows_below.get, places), n_rows]
    for band in range(len(places) + 1):
        sides: list[Condition] = []
        if band:
            sides.append(cuts[places[band - 1]]._replace(relation=">=", wording=None))
        if band < len(places):
            sides.append(cuts[places[band]]._replace(relation="<", wording=None))
        met = [
            step
            for step in steps
            for condition in step.conditions
            if (place_of(condition.values[0], field) in places[:band])
            == (condition.relation == ">=")
        ]
        low, high = below[band], below[band + 1]
        yield Entry(
            tuple(step.indices[0] for step in met),
            tuple(sides),
            sum((step.weights for step in met), np.zeros_like(steps[0].weights)),
            None if low is None or high is None or high < low else high - low,
        )


def _groups(sets: list[Entry], field: Field, rows: Sequence[int]) -> list[Entry]:
    """Sets of categories as groups that do not overlap, the largest weight first."""
    position, every = sets[0].conditions[0].column, range(len(field.categories))
    met = np.array([meets(each.conditions[0], field, column_of(field, every)) for each in sets])
    codes_of: dict[tuple[int, ...], list[int]] = {}
    for code in every:
        codes_of.setdefault(tuple(np.flatnonzero(met[:, code])), []).append(code)
    longest, groups = max(codes_of.values(), key=len), []
    for places, codes in codes_of.items():
        condition = Condition(position, "in", tuple(field.categories[code] for code in codes))
        is_rest = codes is longest and len(codes) > _MAX_LISTED
        groups.append(
            Entry(
                tuple(sets[place].indices[0] for place in places),
                (condition._replace(wording=" is any other" if is_rest else None),),
                sum((sets[place].weights for place in places), np.zeros_like(sets[0].weights)),
                sum(rows[code] for code in codes) if len(rows) == len(every) else None,
            )
        )
    if not field.is_ordered:
        groups.sort(key=lambda each: -each.weights[0])
    return sorted(groups, key=lambda each: each.conditions[0].wording is not None)


def category_text(value: Category) -> str:
    """In quotes if it is like ">35", which `edit` reads too."""
    text = written(value)
    quote = "'" if '"' in text else '"'
    return quote + text + quote if _SYNTAX.search(text) else text


def condition_text(condition: Condition, schema: Schema) -> str:
    """As the card shows it."""
    if schema.fields[condition.column].kind == "category":
        condition = condition._replace(values=tuple(map(category_text, condition.values)))
    return condition.text(schema)


def entry_text(entry: Entry, scorer: Scorer, rate: Callable[[float], str]) -> str:
    """The conditions, and for a trend its slope as `rate` writes it."""
    text = spelled(condition_text(condition, scorer.schema) for condition in entry.conditions)
    if (trend := entry.trend) is None or len(entry.weights) > 1 or not entry.weights[0]:
        return text
    start, end = map(float, trend.values)
    name = scorer.schema.fields[trend.column].name
    of = f" of {name}" * (len({each.column for each in entry.conditions}) > 1)
    if trend.relation == "log trend":
        n_steps = abs(math.log2(end) - math.log2(start))
        step = f"{'doubling' if end > start else 'halving'}{of}"
    else:
        # The column's own unit if that reads well, or a power of ten that fits 3 to 30 times.
        span = max(abs(end - start), 1e-300)
        unit = 1.0 if 1 <= span <= 100 else float(f"1e{math.floor(math.log10(span / 3))}")
        n_steps = span / unit
        side = "above" if end > start else "below"
        step = f"{'unit' if unit == 1 else written(unit)}{of} {side} {written(trend.values[0])}"
    return f"{text}: {rate(float(entry.weights[0]) / (n_steps or math.inf))} for each {step}"
