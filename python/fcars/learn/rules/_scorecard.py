"""A fitted rule model, for people to read."""

from __future__ import annotations

import html
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from scipy.special import logit

from fcars._extras import needs_extra
from fcars._native.names import visible
from fcars.learn._text import decimals
from fcars.learn.rules._fitting import Floats
from fcars.learn.rules._layout import Entry, category_text, entry_text, sections
from fcars.learn.rules._monotone import monotone_notes
from fcars.learn.rules._points import Scale
from fcars.learn.rules._scoring import Scorer, missing_cell
from fcars.results.display import NO_MATH, aligned

if TYPE_CHECKING:
    import pandas as pd

_WIDTH = 96
# With more classes, each has a row in a table of its own, with this many lines across.
_MAX_CLASSES_ACROSS, _LINES_ACROSS = 4, 10
_MAX_LEFT_OUT = 10
# Round chances below a half, ever fewer. The legend takes the finest whose steps fit on a line.
_LADDERS = [
    [digit / 10**power for power in range(7, 1, -stride) for digit in digits] + middle
    for stride, digits, middle in [
        (1, (1, 2, 5), [0.1, 0.2, 0.3, 0.4]),
        (1, (1, 2, 5), [0.1, 0.25]),
        (1, (1, 3), [0.1, 0.25]),
        (1, (1,), [0.1]),
        (2, (1,), [0.1]),
    ]
]
_MAX_CHANCES = 11


class ModelRule(NamedTuple):
    #: The names of the conditions, all of which a row must meet.
    conditions: tuple[str, ...]
    #: The number of training rows that meet them. A line added by hand has None until a refit.
    support: int | None


class Table(NamedTuple):
    #: Sections of rows. The first row of all is the header.
    sections: list[list[list[str]]]
    #: For each column, "<" or ">".
    sides: str


@dataclass(frozen=True)
class Scorecard:
    #: On a points card, its weights are the points.
    scorer: Scorer
    #: The number of all training rows, and then of those that meet each line.
    supports: Sequence[int | None]
    target: str
    #: All the classes, or None for a number.
    classes: list[Any] | None
    is_poisson: bool
    scale: Scale | None
    #: The lowest and the highest log-odds of the training rows, if they are known.
    score_range: tuple[float, float] | None
    #: For some columns by their names, the training rows of each category.
    category_rows: Mapping[str, Sequence[int]]
    #: The signs in `monotone`, by the positions of their columns.
    signs: Mapping[int, int]

    @property
    def n_outputs(self) -> int:
        return int(self.scorer.weights.shape[1])

    @property
    def subject(self) -> str:
        """What the score is about."""
        if self.classes is None or len(self.classes) > 2:
            return "class" if self.classes and self.target == "y" else visible(self.target)
        return visible(f"{self.target}={self.classes[self.scale.position if self.scale else 1]}")

    def _title(self) -> str:
        if self.is_poisson:
            aim = f"the expected {self.subject} for one unit of exposure"
            return f"Multiply the lines that a row meets to get {aim}."
        aim = f"the score for {'each ' * (self.n_outputs > 1)}{self.subject}"
        if self.classes is None:
            aim = f"the predicted {self.subject}"
        elif self.scale:
            aim = f"its points. More points make {self.subject} less likely"
        return f"Add up the lines that a row meets to get {aim}."

    @cached_property
    def _places(self) -> int:
        if self.classes is not None:
            return 0 if self.scale else 2
        weights = np.abs(self.scorer.weights)
        return decimals(weights[1:].max(initial=0) or weights[0, 0])

    def amount(self, weight: float, *, is_rate: bool = False) -> str:
        """A weight as the card shows it. A trend's rate keeps three digits, as it is multiplied."""
        if self.is_poisson:
            factor = math.exp(min(weight, 700))
            return f"\N{MULTIPLICATION SIGN}{factor:,.{decimals(factor, 3 + is_rate)}f}"
        if is_rate:
            return f"{weight:+z,.{decimals(abs(weight))}f}"
        return f"{weight:+z,.{self._places}f}"

    def _amounts(self, entry: Entry) -> list[str]:
        prefix = "up to " if entry.trend and self.n_outputs == 1 else ""
        return [prefix + self.amount(weight) for weight in entry.weights]

    def text_of(self, entry: Entry) -> str:
        text = entry_text(entry, self.scorer, lambda rate: self.amount(rate, is_rate=True))
        return visible(text or "every row")

    @cached_property
    def sections(self) -> list[list[Entry]]:
        return sections(self.scorer, self.supports, self.category_rows)

    def _tables(self) -> list[Table]:
        whole = Entry((), (), self.scorer.weights[0], self.supports[0])
        groups = [[whole], *self.sections]
        if self.n_outputs > _MAX_CLASSES_ACROSS:
            return self._tables_of_classes(whole)
        outputs = ["times" if self.is_poisson else "points" if self.scale else "add"]
        outputs = [*map(visible, self.classes or [])] if self.n_outputs > 1 else outputs
        rows = [[self._row(entry, self._amounts(entry)) for entry in group] for group in groups]
        rows[0].insert(0, ["line", *outputs, "rows", "if"])
        return [Table(rows, ">" * (len(outputs) + 2) + "<")]

    def _row(self, entry: Entry, cells: list[str]) -> list[str]:
        rows = "?" if entry.support is None else f"{entry.support:,}"
        return ["+".join(map(str, sorted(entry.indices))), *cells, rows, self.text_of(entry)]

    def _tables_of_classes(self, whole: Entry) -> list[Table]:
        """The lines, and then their weights with a row for each class."""
        labels, weights = [*map(visible, self.classes or [])], self.scorer.weights
        listed = [
            self._row(Entry((index,), line, own, self.supports[index + 1]), [labels[own.argmax()]])
            for index, (line, own) in enumerate(zip(self.scorer.lines, weights[1:], strict=True))
        ]
        header = ["line", "favours", "rows", "if"]
        tables = [Table([[header, self._row(whole, [""]), *listed]], "><><")]
        titles = ["every row", *(f"line {index}" for index in range(len(listed)))]
        starts = [0, *range(_LINES_ACROSS + 1, len(titles), _LINES_ACROSS)]
        for part in map(slice, starts, [*starts[1:], None]):
            by_class = zip(labels, weights[part].T, strict=True)
            rows = [[label, *map(self.amount, own)] for label, own in by_class]
            header = [self.subject, *titles[part]]
            tables.append(Table([[header, *rows]], "<" + ">" * (len(header) - 1)))
        return tables

    def _notes(self) -> list[tuple[str, list[str]]]:
        """Sentences, each with the items of a list that follows it."""
        notes: list[tuple[str, list[str]]] = []
        if any(condition.is_trend for line in self.scorer.lines for condition in line):
            growth = "grows from nothing at a to its full weight at b, and then stays level"
            notes.append((f'A line "from a to b" {growth}.', []))
            if self.scale:
                notes.append(("Round what such a line adds to whole points.", []))
        notes += [*self._notes_on_rows(), *self._notes_on_signs()]
        fields = self.scorer.schema.fields
        conditions = (each for own in self.sections for entry in own for each in entry.conditions)
        used = dict.fromkeys(each.column for each in conditions)
        filled = [at for at in used if fields[at].typical is not None]
        if typical := [*map(self._typical, filled)]:
            notes.append(("A missing cell, or a new category, counts as", typical))
        if others := [fields[at].name for at in used if fields[at].typical is None]:
            notes.append(('A missing cell meets no condition but "is missing" in', others))
        if left_out := [f"{each.name} ({each.left_out})" for each in fields if each.left_out]:
            more = len(left_out) - _MAX_LEFT_OUT
            notes.append(("Left out:", left_out[:_MAX_LEFT_OUT] + [f"{more:,} more"] * (more > 0)))
        if self.n_outputs > 1:
            notes.append(("The highest score wins. A lead of 1 is 2.7 times as likely.", []))
        return notes

    def _notes_on_rows(self) -> Iterator[tuple[str, list[str]]]:
        supports = [*self.supports]
        if self.n_outputs <= _MAX_CLASSES_ACROSS:
            entries = [entry for section in self.sections for entry in section]
            supports[1:] = [entry.support for entry in entries]
            if sums := [entry.indices for entry in entries if len(entry.indices) > 1]:
                *first, last = numbers = [*map(str, sorted(sums[0]))]
                both = f"lines {', '.join(first)} and {last}"
                yield (
                    f'"{"+".join(numbers)}" marks a band that meets {both}, and shows them as one.',
                    [],
                )
        if by_hand := [str(at) for at, rows in enumerate(self.supports[1:]) if rows is None]:
            lines = "lines" if len(by_hand) > 1 else "line"
            yield f"A weight was set by hand, and has not been fitted, for {lines}", by_hand
        if None in supports:
            yield 'A "?" stands for rows that have not been counted.', []

    def _notes_on_signs(self) -> Iterator[tuple[str, list[str]]]:
        if self.n_outputs > 1:
            return
        what = "chance of" if self.classes else "expected" if self.is_poisson else "predicted"
        weights = self.scale.as_weights(self.scorer.weights) if self.scale else self.scorer.weights
        is_reversed = self.scale is not None and not self.scale.position
        scorer = replace(self.scorer, weights=weights)
        yield from monotone_notes(scorer, self.signs, f"The {what} {self.subject}", is_reversed)

    def _typical(self, position: int) -> str:
        """The value that stands in for a missing cell, and what the column's own lines then add."""
        field, scorer = self.scorer.schema.fields[position], self.scorer
        typical: Any = field.typical
        text = f"{field.name}={category_text(typical)}"
        if field.kind == "boolean":
            text = "not " * (not typical) + field.name
        own = scorer.own_lines(position)
        if self.n_outputs > 1 or not own:
            return text
        amount = self.amount(scorer.effect(position, missing_cell(field))[0, 0])
        tests = {condition.relation for index in own for condition in scorer.lines[index]}
        return f"{text} ({amount}{' if missing' * bool(tests & {'missing', 'known'})})"

    def _legend(self) -> list[Table]:
        """How a score turns into a probability, over the scores that occur."""
        if self.classes is None or self.n_outputs > 1:
            return []
        # The chances are those of the card's subject, which may be the earlier class.
        sign = -1 if self.scale and not self.scale.position else 1
        chances = _chances(*np.sort(sign * self._score_range()))
        scores = ["score", *(f"{score:+z.1f}" for score in logit(chances))]
        if self.scale:
            scores = ["points", *(f"{at:z,.0f}" for at in self.scale.points(sign * logit(chances)))]
        shares = [f"{100 * each:.5f}".rstrip("0").rstrip(".") + "%" for each in chances]
        return [Table([[scores, ["chance", *shares]]], "<" + ">" * len(shares))]

    def _score_range(self) -> Floats:
        if self.score_range is not None:
            return np.array(self.score_range)
        base, rest = self.scorer.weights[0, 0], self.scorer.weights[1:, 0]
        ends = base + np.array([rest[rest < 0].sum(), rest[rest > 0].sum()])
        return np.asarray(self.scale.log_odds(ends) if self.scale else ends)

    def to_text(self) -> str:
        notes = [line for start, items in self._notes() for line in _wrapped(start, items)]
        parts = [[self._title()], *map(_lines, self._tables()), notes, *map(_lines, self._legend())]
        return "\n\n".join("\n".join(lines) for lines in parts if lines)

    def to_html(self) -> str:
        def paragraph(text: str) -> str:
            return f"<p>{html.escape(text)}</p>"

        notes = (" ".join(map(str.strip, _wrapped(*note))) for note in self._notes())
        parts = [paragraph(self._title()), *map(_html, self._tables()), *map(paragraph, notes)]
        return f'<div class="{NO_MATH}">{"".join([*parts, *map(_html, self._legend())])}</div>'

    def to_frame(self) -> pd.DataFrame:
        """With the intercept as its first row."""
        with needs_extra("io", "to_frame"):
            import pandas as pd

        weights, schema = self.scorer.weights, self.scorer.schema
        names = [f"weight {label}" for label in self.classes or []]
        frame = pd.DataFrame(
            self.scale.as_weights(weights) if self.scale else weights,
            columns=names if self.n_outputs > 1 else ["weight"],
        )
        texts = [tuple(each.text(schema) for each in line) for line in self.scorer.lines]
        frame.insert(0, "conditions", pd.Series([(), *texts], dtype=object))
        frame.insert(1, "support", list(self.supports))
        if self.scale:
            frame["points"] = weights[:, 0].astype(np.int64)
        return frame

    def explain(self, values: Floats) -> pd.DataFrame:
        """`values` has each line's value in each row."""
        values = np.column_stack([np.ones(len(values)), values])
        rows, lines = np.nonzero(values)
        frame = self.to_frame().iloc[lines].reset_index(drop=True)
        for name in frame.columns[2:]:
            added = frame[name] * values[rows, lines]
            frame[name] = added.round().astype(np.int64) if name == "points" else added
        frame.insert(0, "row", rows)
        return frame


def _chances(low: float, high: float) -> Floats:
    """Two or more round chances, from below one log-odds to above another."""
    for small in _LADDERS:
        ladder = np.array([*small, 0.5, *(1 - chance for chance in reversed(small))])
        first = np.clip(np.searchsorted(logit(ladder), low, "right") - 1, 0, len(ladder) - 2)
        last = np.clip(np.searchsorted(logit(ladder), high), first + 1, len(ladder) - 1)
        if last - first < _MAX_CHANCES:
            break
    return ladder[first : last + 1]


def _lines(table: Table) -> list[str]:
    lines = iter(aligned([row for section in table.sections for row in section], table.sides))
    # Gaps show which rows belong together, so they go only around sections of several.
    text: list[str] = []
    sizes = [1, *map(len, table.sections[1:])]
    for index, section in enumerate(table.sections):
        text += [""] * (index > 0 and max(sizes[index - 1 : index + 1]) > 1)
        text += [next(lines) for _ in section]
    return text


def _html(table: Table) -> str:
    def row(cells: list[str], tag: str = "td") -> str:
        sides = ("left" if side == "<" else "right" for side in table.sides)
        styled = (
            f'<{tag} style="text-align:{side};white-space:pre-wrap">{html.escape(cell)}</{tag}>'
            for cell, side in zip(cells, sides, strict=True)
        )
        return f"<tr>{''.join(styled)}</tr>"

    (header, *first), *others = table.sections
    bodies = (
        f'<tbody style="border-top:1px solid #999">{"".join(map(row, section))}</tbody>'
        for section in (first, *others)
    )
    return f"<table><thead>{row(header, 'th')}</thead>{''.join(bodies)}</table>"


def _wrapped(start: str, items: Iterable[str]) -> list[str]:
    """A sentence that ends in a list, and breaks only between its items."""
    lines, texts = [start], [*map(visible, items)]
    for index, text in enumerate(texts, 1):
        if len(lines[-1]) + len(text) + 2 > _WIDTH:
            lines.append(" ")
        lines[-1] += f" {text}{'.' if index == len(texts) else ','}"
    return lines
