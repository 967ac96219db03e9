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
from fcars.learn.rules._measures import Z_95, Ranking, Results
from fcars.learn.rules._report_bands import Group, are_periods
from fcars.learn.rules._stability import Spread
from fcars.tables.fields import MIN_ROWS

NONE = "\N{EN DASH}"
#: The usual marks of a moderate and of a large shift, in the population stability index.
MODERATE, LARGE = 0.1, 0.25
_MAX_NAMED, _MAX_SHIFTS = 4, 3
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
        yield from self._on_groups()
        yield from self._on_shifts_by_period()

    @cached_property
    def has_periods(self) -> bool:
        return self.evaluation.by is not None and are_periods(self.evaluation.by)

    def can_shift(self, spread: Spread) -> bool:
        """Whether a group's index is news. Segments differ by nature, as does the `by` column."""
        label, name = spread.bands.field.label, getattr(self.evaluation.by, "name", None)
        return self.has_periods and (label is None or str(label) != str(name))

    def _on_ranking(self) -> Iterator[str]:
        results = self.evaluation.results
        if not np.ptp(results.actual if results.positions is None else results.positions):
            yield "Every row has the same outcome, so the ranking cannot be judged."
        elif results.kind == "number":
            if results.loss() >= results.loss(is_constant=True):
                yield "The model predicts no better than the mean of these rows does."
        elif self._overall.auc - Z_95 * self._overall.error <= 0.5:
            yield "These rows do not show that the model ranks better than chance."

    @cached_property
    def _overall(self) -> Ranking:
        return self.evaluation.results.ranking()

    def _on_groups(self) -> Iterator[str]:
        results, z = self.evaluation.results, strict_z(len(self.groups))
        if results.kind == "event" and self._overall.auc - Z_95 * self._overall.error > 0.5:
            weak = []
            for label, rows in self.groups:
                part = results[rows]
                events = part.counts @ part.actual
                auc, error, _ = part.ranking()
                has_enough = min(events, part.n_rows - events) >= _LEAST_EVENTS
                if has_enough and auc + z * error < self._overall.auc:
                    weak.append(f"{label} (AUC {fixed(auc)})")
            if weak:
                yield f"The ranking is weaker than overall in {_listed(weak)}."
        named = ((label, results[rows]) for label, rows in self.groups)
        if off := [f"{label} ({self._contrast(part)})" for label, part in named if part.is_off(z)]:
            yield f"The outcome differs from the prediction in {_listed(off)}."

    def _on_calibration(self) -> Iterator[str]:
        evaluation, results = self.evaluation, self.evaluation.results
        bands = results.bands()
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

    def _shifts(self, spread: Spread, groups: Sequence[Group]) -> dict[str, float]:
        """The groups that have shifted, with their indices."""
        counts = self.evaluation.results.counts
        found = ((label, spread.index(at, counts[at]), counts[at].sum()) for label, at in groups)
        return {
            label: index for label, index, n_rows in found if shift_level(index, spread, n_rows)
        }

    def _on_shifts(self) -> Iterator[str]:
        score, *columns = self.evaluation.spreads
        rows = np.arange(len(self.evaluation.met))
        for index in self._shifts(score, [Group("", rows)]).values():
            yield f"Overall, the score has shifted from the training rows (PSI {fixed(index, 2)})."
        found: dict[str, float] = {}
        for spread in columns:
            found |= self._shifts(spread, [Group(visible(spread.bands.field.name), rows)])
        if found:
            largest = _with_indices(dict(sorted(found.items(), key=lambda each: -each[1])))
            which = "these columns have" if len(found) > 1 else "this column has"
            yield f"Overall, {which} shifted from the training rows: {largest}."

    def _on_shifts_by_period(self) -> Iterator[str]:
        spreads = self.evaluation.spreads
        shifted = [
            (spread, found)
            for spread in filter(self.can_shift, spreads)
            if (found := self._shifts(spread, self.groups))
        ]
        shifted.sort(key=lambda each: (each[0] is not spreads[0], -max(each[1].values())))
        for spread, found in shifted[:_MAX_SHIFTS]:
            name = f"Column {visible(spread.bands.field.name)}"
            name = "The score" if spread is spreads[0] else name
            base = "the training rows" if spread.is_from_training else "all the rows here"
            yield f"{name} has shifted from {base} in {_with_indices(found)}."
        if rest := [visible(spread.bands.field.name) for spread, _ in shifted[_MAX_SHIFTS:]]:
            yield f"Some periods also show a shift in {_listed(rest)}."


def _with_indices(indices: dict[str, float]) -> str:
    return _listed([f"{label} (PSI {fixed(index, 2)})" for label, index in indices.items()])


def _listed(items: list[str]) -> str:
    if len(items) > _MAX_NAMED:
        items = [*items[: _MAX_NAMED - 1], f"{len(items) - _MAX_NAMED + 1} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
