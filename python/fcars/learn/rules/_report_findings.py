"""What a report points out, and how it writes its figures."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from fcars._native.names import visible
from fcars.learn._text import decimals
from fcars.learn.rules._evaluation import Evaluation
from fcars.learn.rules._measures import Z_95, Results
from fcars.learn.rules._report_bands import Group
from fcars.learn.rules._stability import Spread
from fcars.tables.fields import MIN_ROWS

NONE = "\N{EN DASH}"
#: The usual marks of a moderate and of a large shift, in the population stability index.
MODERATE, LARGE = 0.1, 0.25
_MAX_NAMED = 4
# With fewer events, the standard error of an AUC is itself too uncertain.
_LEAST_EVENTS = 10


def fixed(value: float, places: int = 3) -> str:
    return f"{value:z,.{places}f}" if np.isfinite(value) else NONE


def share(value: float, places: int = 1) -> str:
    return f"{value:z.{places}%}" if np.isfinite(value) else NONE


def strict_z(n_tests: int) -> float:
    """The standard errors that chance passes in one of 100 sets of this many comparisons."""
    return float(-ndtri(0.005 / max(n_tests, 1)))


def shift_level(index: float, spread: Spread, n_rows: float) -> str:
    """ "large", "moderate", or nothing if the shift is small or could be chance."""
    if not index >= max(MODERATE, spread.by_chance(n_rows)):
        return ""
    return "large" if index >= LARGE else "moderate"


@dataclass(frozen=True)
class Findings:
    evaluation: Evaluation
    groups: Sequence[Group]

    @cached_property
    def _places(self) -> int:
        results = self.evaluation.results
        mean = results.mean(results.actual)
        if results.is_share:
            return max(decimals(100 * min(mean, 1 - mean), 2), 1)
        return decimals(results.mean(np.abs(results.actual - mean)) or abs(mean))

    def outcome(self, value: float) -> str:
        """An actual or a predicted mean."""
        return (share if self.evaluation.results.is_share else fixed)(value, self._places)

    def _contrast(self, results: Results) -> str:
        actual, predicted = map(results.mean, (results.actual, results.predicted))
        return f"{self.outcome(actual)} against {self.outcome(predicted)} predicted"

    def __iter__(self) -> Iterator[str]:
        evaluation, results = self.evaluation, self.evaluation.results
        supports = [results.n_rows, *np.round(results.counts @ evaluation.met).tolist()]
        if not evaluation.is_held_out and supports[1:] and supports == [*evaluation.card.supports]:
            yield "These seem to be the training rows, which make a model look better than it is."
        yield from self._on_ranking()
        yield from self._on_calibration()
        yield from self._on_shifts()

    def _on_ranking(self) -> Iterator[str]:
        results = self.evaluation.results
        if not np.ptp(results.actual if results.positions is None else results.positions):
            yield "Every row has the same outcome, so the ranking cannot be judged."
        elif results.kind == "number":
            if results.loss() >= results.loss(is_constant=True):
                yield "The model predicts no better than the mean of these rows does."
        elif (overall := results.ranking()).auc - Z_95 * overall.error <= 0.5:
            yield "These rows do not show that the model ranks better than chance."
        elif results.kind == "event":
            z, weak = strict_z(len(self.groups)), []
            for label, rows in self.groups:
                part = results[rows]
                events = part.counts @ part.actual
                auc, error, _ = part.ranking()
                has_enough = min(events, part.n_rows - events) >= _LEAST_EVENTS
                if has_enough and auc + z * error < overall.auc:
                    weak.append(f"{label} (AUC {fixed(auc)})")
            if weak:
                yield f"The ranking is weaker than overall in {_listed(weak)}."

    def _on_calibration(self) -> Iterator[str]:
        evaluation, results = self.evaluation, self.evaluation.results
        bands, z = results.bands(), strict_z(len(self.groups))
        if results.is_off(strict_z(1)):
            yield f"Overall, the outcome differs from the prediction: {self._contrast(results)}."
        else:
            # If the level is wrong, so is every part.
            parts = [results[bands == band] for band in np.unique(bands)]
            if off := [self._contrast(p) for p in parts if p.is_off(strict_z(len(parts)))]:
                yield f"In some bands of the score, the outcome differs: {_listed(off)}."
            parts = [evaluation.of_line(index) for index in range(evaluation.met.shape[1])]
            off = [
                f"line {index} ({self._contrast(part)})"
                for index, part in enumerate(parts)
                if MIN_ROWS <= part.n_rows <= results.n_rows - MIN_ROWS
                and part.is_off(strict_z(len(parts)))
            ]
            if off:
                yield f"The outcome differs from the prediction in the rows of {_listed(off)}."
        named = ((label, results[rows]) for label, rows in self.groups)
        if off := [f"{label} ({self._contrast(part)})" for label, part in named if part.is_off(z)]:
            yield f"The outcome differs from the prediction in {_listed(off)}."

    def _on_shifts(self) -> Iterator[str]:
        evaluation, counts = self.evaluation, self.evaluation.results.counts
        everything = Group("all rows", np.arange(len(counts)))
        for place, spread in enumerate(evaluation.spreads):
            indices = (
                (label, spread.index(rows, counts[rows]), counts[rows].sum())
                for label, rows in (everything, *self.groups)
            )
            found = [
                f"{label} (PSI {fixed(index, 2)})"
                for label, index, n_rows in indices
                if shift_level(index, spread, n_rows)
            ]
            if found:
                name = f"Column {visible(spread.bands.field.name)}" if place else "The score"
                base = "the training rows" if spread.is_from_training else "all the rows here"
                yield f"{name} has shifted from {base} in {_listed(found)}."


def _listed(items: list[str]) -> str:
    if len(items) > _MAX_NAMED:
        items = [*items[: _MAX_NAMED - 1], f"{len(items) - _MAX_NAMED + 1} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
