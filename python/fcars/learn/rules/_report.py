"""The validation report: its tables, and the figures that its plots show."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from importlib.resources import files
from typing import Any, NamedTuple

import jinja2
import numpy as np
from scipy.special import expit, logit

from fcars._core import __version__
from fcars._native.names import visible
from fcars.draw._validation import Estimates, plot_groups, plot_overview
from fcars.learn.rules._evaluation import Evaluation
from fcars.learn.rules._layout import Entry
from fcars.learn.rules._measures import Z_95, Results
from fcars.learn.rules._report_bands import Group, hidden_cells, shown_bands, shown_groups
from fcars.learn.rules._report_findings import (
    LARGE,
    MODERATE,
    NONE,
    Findings,
    fixed,
    share,
    shift_level,
    strict_z,
)
from fcars.learn.rules._scorecard import Scorecard
from fcars.learn.rules._stability import Spread
from fcars.tables.fields import MIN_ROWS

# The most columns of figures that fit across a printed page.
_ACROSS = 10
_CURVE_STEPS = 100
_TITLES = {
    "auc": "AUC",
    "ks": "KS",
    "log_loss": "Log loss",
    "r2": "R²",
    "rmse": "RMSE",
    "mae": "Mean error",
    "deviance_explained": "Deviance explained",
    "gini": "Gini",
    "deviance": "Deviance",
    "calibration_error": "Calibration error",
}


class Cell(NamedTuple):
    text: str
    #: A smaller second line.
    detail: str = ""
    #: "moderate" or "large", for a figure that needs attention.
    level: str = ""


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str | Cell]]
    #: The number of columns, from the left, that hold words.
    n_labels: int = 1


class _DiscreetCard(Scorecard):
    def _row(self, entry: Entry, cells: list[str]) -> list[str]:
        *start, rows, text = super()._row(entry, cells)
        return [*start, f"<{MIN_ROWS}" if 0 < (entry.support or 0) < MIN_ROWS else rows, text]


def report_page(evaluation: Evaluation) -> str:
    if (n_rows := evaluation.results.n_rows) < MIN_ROWS:
        raise ValueError(f"a report shows no group of under {MIN_ROWS} rows, and X has {n_rows}")
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    folder = files("fcars.learn.rules")
    return environment.from_string(folder.joinpath("report.html").read_text("utf-8")).render(
        report=_Report(evaluation),
        style=folder.joinpath("report.css").read_text("utf-8"),
        card=_DiscreetCard(
            **{name: getattr(evaluation.card, name) for name in Scorecard.__match_args__}
        ),
        results=evaluation.results,
        is_held_out=evaluation.is_held_out,
        version=__version__,
        today=date.today(),
    )


@dataclass(frozen=True)
class _Report:
    evaluation: Evaluation

    @property
    def results(self) -> Results:
        return self.evaluation.results

    @cached_property
    def groups(self) -> list[Group]:
        by = self.evaluation.by
        return [] if by is None else shown_groups(by, self.results.counts)

    @property
    def by(self) -> str:
        name = getattr(self.evaluation.by, "name", None)
        return "group" if name is None else visible(name)

    @cached_property
    def findings(self) -> Findings:
        return Findings(self.evaluation, self.groups)

    @cached_property
    def _everything(self) -> Group:
        return Group("All rows", np.arange(len(self.results.counts)))

    @cached_property
    def _parts(self) -> list[Results]:
        return [self.results[rows] for _, rows in self.groups]

    @property
    def words(self) -> tuple[str, str]:
        return (
            ("Accuracy", "Confidence")
            if self.results.kind == "classes"
            else ("Actual", "Predicted")
        )

    def _span(self, results: Results) -> str:
        return " to ".join(map(self.findings.outcome, results.interval()))

    def _means(self, results: Results, n_tests: int = 0) -> list[Cell]:
        """The actual and the predicted mean. The first is marked if they differ."""
        actual, predicted = map(results.mean, (results.actual, results.predicted))
        level = "moderate" * bool(n_tests and results.n_rows and results.is_off(strict_z(n_tests)))
        return [
            Cell(self.findings.outcome(actual), level=level),
            Cell(self.findings.outcome(predicted)),
        ]

    def _figures(self, results: Results) -> dict[str, str]:
        in_units = ("rmse", "mae", "calibration_error")
        return {
            _TITLES[name]: (self.findings.outcome if name in in_units else fixed)(value)
            for name, value in results.measures().items()
            if name in _TITLES
        }

    def _stability(self, group: Group) -> list[Cell]:
        n_rows = self.results.counts[group.rows].sum()
        pairs = zip(self.evaluation.indices(group.rows), self.evaluation.spreads, strict=True)
        cells = []
        for index, spread in pairs:
            is_judged = group is self._everything or self.findings.can_shift(spread)
            cells.append(Cell(fixed(index), level=shift_level(index, spread, n_rows) * is_judged))
        return cells

    def summary(self) -> dict[str, Cell]:
        results, (actual, predicted) = self.results, self._means(self.results, 1)
        constant, details = results.loss(is_constant=True), {}
        if results.is_share:
            auc, error, _ = results.ranking()
            ends = np.clip([auc - Z_95 * error, auc + Z_95 * error], 0, 1)
            details = {"AUC": " to ".join(map(fixed, ends))} if np.isfinite(auc) else {}
            details |= {"KS": f"Gini {fixed(2 * auc - 1)}"}
        details |= dict.fromkeys(["Log loss", "Deviance"], f"{fixed(constant)} with no model")
        if results.kind == "number":
            details["RMSE"] = f"{self.findings.outcome(constant**0.5)} with no model"
        tiles = {
            name: Cell(text, details.get(name, "")) for name, text in self._figures(results).items()
        }
        tiles[self.words[0]] = actual._replace(detail=f"{predicted.text} {self.words[1].lower()}")
        if self.evaluation.spreads[0].is_from_training:
            tiles["Score PSI"] = self._stability(self._everything)[0]._replace(
                detail="against training"
            )
        return tiles

    @cached_property
    def _score_bands(self) -> list[Results]:
        """From the highest prediction down."""
        bands = self.results.bands()
        return [self.results[bands == band] for band in np.unique(bands)[::-1]]

    def _estimates(self, parts: Sequence[Results]) -> Estimates:
        rows = [(p.mean(p.actual), *p.interval(), p.mean(p.predicted)) for p in parts]
        return Estimates(*np.array(rows).T)

    def overview(self) -> str:
        results, curve = self.results, None
        if results.kind in ("event", "count") and np.isfinite(results.ranking().auc):
            steps = results.bands(_CURVE_STEPS)
            parts = (results.without_event(), results.actual)
            sums = [np.cumsum([0, *np.bincount(steps, results.weights * p)[::-1]]) for p in parts]
            curve = np.array([each / each[-1] for each in sums])
        estimates = self._estimates(self._score_bands)
        return plot_overview(estimates, curve, self.words, is_share=results.is_share)

    def bands(self) -> Table:
        results, scale = self.results, self.evaluation.card.scale
        has_events = results.kind in ("event", "count")
        events = np.cumsum([part.weights @ part.actual for part in self._score_bands])
        rows: list[list[Any]] = []
        for place, part in enumerate(self._score_bands):
            ends = np.array([part.predicted.min(), part.predicted.max()])
            texts = [*map(self.findings.outcome, ends)]
            if scale:
                points = scale.points(
                    logit(ends[::-1].clip(1e-15, 1 - 1e-15)) * (2 * scale.position - 1)
                )
                texts = [fixed(each, 0) for each in points]
            actual, predicted = self._means(part, len(events))
            cells = [str(place + 1), " to ".join(dict.fromkeys(texts)), f"{part.n_rows:,}"]
            caught = [share(events[place] / events[-1], 0) if events[-1] else NONE] * has_events
            rows.append([*cells, predicted, actual, self._span(part), *caught])
        header = ["Band", "Points" if scale else "Range", "Rows", *self.words[::-1], "95% interval"]
        return Table(header + ["Events so far"] * has_events, rows, 2)

    def classes(self) -> Table | None:
        results, labels = self.results, self.evaluation.card.classes
        if results.positions is None or labels is None:
            return None
        sizes = np.bincount(results.positions, results.counts, len(labels)).astype(float)
        rows: list[list[Any]] = []
        for position, is_hidden in enumerate(hidden_cells(sizes, np.zeros(len(sizes)))):
            part = results.of_class(position)
            cells = (
                f"{sizes[position]:,.0f}",
                *self._means(part, len(sizes)),
                fixed(part.ranking().auc),
            )
            rows.append([visible(labels[position]), *([NONE] * 4 if is_hidden else cells)])
        return Table(["Class", "Rows", "Actual", "Predicted", "AUC"], rows)

    def _is_hidden(self, index: int, groups: Sequence[Group]) -> Any:
        met, counts = self.evaluation.met[:, index], self.results.counts
        inside, sizes = np.array([(counts[r] @ met[r], counts[r].sum()) for _, r in groups]).T
        return hidden_cells(inside, sizes - inside)

    def lines(self) -> Table:
        evaluation, card = self.evaluation, self.evaluation.card
        rows: list[list[Any]] = []
        for index, text in enumerate(evaluation.line_texts):
            part, rest = evaluation.of_line(index), evaluation.of_line(index, is_met=False)
            whole, support = card.supports[0], card.supports[index + 1]
            is_known = whole and support and MIN_ROWS <= support <= whole - MIN_ROWS
            before = share(support / whole) if is_known else NONE  # type: ignore[operator]
            cells = [
                share(part.n_rows / self.results.n_rows),
                f"{part.n_rows:,}",
                *self._means(part, evaluation.met.shape[1]),
                self._means(rest)[0],
            ]
            favours = ""
            if card.classes and card.n_outputs > 1:
                favours = f"favours {visible(card.classes[evaluation.favoured(index)])}"
            cells = [NONE] * len(cells) if self._is_hidden(index, [self._everything])[0] else cells
            rows.append([str(index), Cell(visible(text), favours), before, *cells])
        header = ["Line", "If", "Training share", "Share here", "Rows", "Actual", "Predicted"]
        return Table([*header, "Actual in other rows"], rows, 2)

    def by_group(self) -> Table:
        rows: list[list[Any]] = []
        pairs = zip([*self.groups, self._everything], [*self._parts, self.results], strict=True)
        for group, part in pairs:
            means = self._means(part, 1 if part is self.results else len(self.groups))
            figures = self._figures(part)
            cells = *means, *figures.values(), self._stability(group)[0]
            rows.append([group.label, f"{part.n_rows:,}", *cells])
        return Table([self.by, "Rows", *self.words, *figures, "Score PSI"], rows)

    def group_plot(self) -> str:
        name = next(iter(self._figures(self.results)))
        key = next(key for key, title in _TITLES.items() if title == name)
        values = np.array([part.measures()[key] for part in self._parts])
        errors = [Z_95 * p.ranking().error if p.is_share else 0.0 for p in self._parts]
        overall = np.full(len(values), self.results.measures()[key])
        quality = Estimates(
            values,
            (values - errors).clip(0 if name == "AUC" else None),
            (values + errors).clip(None, 1),
            overall,
        )
        indices = np.array([self.evaluation.indices(rows)[0] for _, rows in self.groups])
        return plot_groups(
            [label for label, _ in self.groups],
            (name, quality),
            (self.words, self._estimates(self._parts)),
            (indices, (MODERATE, LARGE)),
            is_share=self.results.is_share,
        )

    def lines_by_group(self) -> Iterator[Table]:
        def cell(index: int, group: Group, whole: Results) -> Cell:
            part = self.evaluation.of_line(index, group.rows)
            return self._means(part)[0]._replace(detail=share(part.n_rows / whole.n_rows, 0))

        columns = {}
        for index in range(self.evaluation.met.shape[1]):
            cells = zip(self.groups, self._parts, self._is_hidden(index, self.groups), strict=True)
            columns[f"Line {index}"] = [
                Cell(NONE) if is_hidden else cell(index, group, whole)
                for group, whole, is_hidden in cells
            ]
        return self._across(self.groups, [*columns.items()])

    def stability(self) -> Iterator[Table]:
        groups = [*self.groups, self._everything]
        names = ["Score", *(visible(each.bands.field.name) for each in self.evaluation.spreads[1:])]
        columns = zip(*map(self._stability, groups), strict=True)
        return self._across(groups, [*zip(names, columns, strict=True)])

    def _across(self, groups: Sequence[Group], columns: list[tuple[str, Any]]) -> Iterator[Table]:
        """A row for each group, in as many tables as the columns need."""
        n_tables = -(-len(columns) // _ACROSS)
        for places in np.array_split(range(len(columns)), n_tables) if columns else ():
            names, cells = zip(*(columns[place] for place in places), strict=True)
            rows = zip((label for label, _ in groups), *cells, strict=True)
            yield Table([self.by, *names], list(rows))

    @property
    def without_training_shares(self) -> list[str]:
        spreads = self.evaluation.spreads
        names = ["the score", *(visible(spread.bands.field.name) for spread in spreads[1:])]
        return [
            name for name, each in zip(names, spreads, strict=True) if not each.is_from_training
        ]

    def columns(self) -> Iterator[dict[str, Any]]:
        """The bands of the score and of each column."""
        indices, n_rows = self._stability(self._everything), self.results.counts.sum()
        for place, spread in enumerate(self.evaluation.spreads):
            if place == 0 and not spread.is_from_training:
                continue
            names = None if place else self._score_cuts(spread)
            bands = [*shown_bands(spread, self.results.counts, names)]
            shares = [self.results.counts[band.rows].sum() / n_rows for band in bands]
            widest = max(*shares, *(band.before for band in bands))
            rows = [
                {
                    "label": band.label,
                    "shares": [share(band.before), share(now)],
                    "widths": [f"{100 * each / widest:.0f}" for each in (band.before, now)],
                    "means": self._means(self.results[band.rows], len(bands) * len(indices)),
                }
                for band, now in zip(bands, shares, strict=True)
            ]
            yield {
                "name": visible(spread.bands.field.name) if place else self._score_name,
                "index": indices[place],
                "is_from_training": spread.is_from_training,
                "rows": rows,
            }

    @property
    def _score_name(self) -> str:
        card = self.evaluation.card
        if card.n_outputs > 1:
            return "Predicted class"
        if card.scale and not card.scale.position:
            return "Points"
        return "Predicted " + ("chance" if card.classes else "rate" if card.is_poisson else "value")

    def _score_cuts(self, spread: Spread) -> list[str]:
        """The cuts of the score, as predictions."""
        card, cuts = self.evaluation.card, np.array(spread.bands.cuts, float)
        if card.classes and card.n_outputs > 1:
            return [visible(card.classes[int(cut) % card.n_outputs]) for cut in cuts]
        if card.scale and not card.scale.position:
            # The chance of the card's own class falls from band to band, but its points rise.
            return [fixed(points, 0) for points in card.scale.points(cuts)]
        values = expit(cuts) if card.classes else np.exp(cuts) if card.is_poisson else cuts
        return [*map(self.findings.outcome, values)]
