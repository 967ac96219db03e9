"""A fitted rule model, for people to read."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from fcars._extras import needs_extra
from fcars._native.names import visible
from fcars.learn._text import aligned, decimals, spelled
from fcars.results.display import table_html

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

_EVERY_ROW = "every row"
_CHANCES = np.array([0.01, 0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.99])


class ModelRule(NamedTuple):
    #: The names of the conditions, all of which a row must meet.
    conditions: tuple[str, ...]
    #: The number of training rows that meet them.
    support: int


@dataclass(frozen=True)
class Scorecard:
    #: First the intercept, as a rule with no conditions.
    rules: list[ModelRule]
    #: A row for each of those, and a column for each output.
    weights: NDArray[np.float64]
    target: str
    #: The class of each output, or None for a number.
    classes: list[Any] | None

    def _outputs(self) -> list[str]:
        if self.classes is None:
            return [visible(self.target)]
        return [visible(f"{self.target}={label}") for label in self.classes]

    def _weight_columns(self) -> list[str]:
        if self.classes is None or len(self.classes) == 1:
            return ["weight"]
        return [f"weight {label}" for label in self.classes]

    def _title(self) -> str:
        aim = "the score for " + self._outputs()[0]
        if self.classes is None:
            aim = "the predicted " + self._outputs()[0]
        elif len(self.classes) > 1:
            aim = f"the score for each {visible(self.target)}"
        return f"Add up the lines that a row meets to get {aim}."

    def _rows(self) -> list[list[object]]:
        places = decimals(np.abs(self.weights[1:]).max(initial=0) or abs(self.weights[0, 0]))
        places = places if self.classes is None else 2
        header = ["add"] if self.weights.shape[1] == 1 else [*map(visible, self.classes or [])]
        rows: list[list[object]] = [[*header, "rows", "if"]]
        for rule, weights in zip(self.rules, self.weights, strict=True):
            text = spelled(map(visible, rule.conditions)) or _EVERY_ROW
            rows.append(
                [*(f"{weight:+z,.{places}f}" for weight in weights), f"{rule.support:,}", text]
            )
        return rows

    def _legend(self) -> list[str]:
        """How a score turns into a prediction."""
        if self.classes is None:
            return []
        if len(self.classes) > 1:
            return ["The highest score wins. A lead of 1 makes a class 2.7 times as likely."]
        base, rest = self.weights[0, 0], self.weights[1:, 0]
        low, high = expit(base + rest[rest < 0].sum()), expit(base + rest[rest > 0].sum())
        first, last = np.searchsorted(_CHANCES, [low, high])
        chances = _CHANCES[max(first - 1, 0) : last + 1]
        scores = np.log(chances / (1 - chances))
        return aligned(
            [
                ["score ", *(f"{score:+z.1f}" for score in scores), ""],
                ["chance", *(f"{chance:.0%}" for chance in chances), ""],
            ]
        )

    def to_text(self) -> str:
        parts = [self._title()], aligned(self._rows()), self._legend()
        return "\n\n".join("\n".join(lines) for lines in parts if lines)

    def to_html(self) -> str:
        header, *rows = self._rows()
        return table_html(self._title(), header, len(rows), rows.__getitem__, max_rows=len(rows))

    def to_frame(self) -> pd.DataFrame:
        """With the intercept as its first row."""
        with needs_extra("io", "to_frame"):
            import pandas as pd

        frame = pd.DataFrame(self.weights, columns=self._weight_columns())
        frame.insert(
            0, "conditions", pd.Series([rule.conditions for rule in self.rules], dtype=object)
        )
        frame.insert(1, "support", [rule.support for rule in self.rules])
        return frame

    def explain(self, met: NDArray[np.bool_]) -> pd.DataFrame:
        rows, lines = np.nonzero(np.column_stack([np.ones(len(met), dtype=bool), met]))
        frame = self.to_frame().iloc[lines].reset_index(drop=True)
        frame.insert(0, "row", rows)
        return frame

    def plot(self, ax: Axes | None) -> Axes:
        with needs_extra("plot", "plot"):
            from fcars.draw._findings import plot_rules

        whole, *rules = self.rules
        sizes = [f"{rule.support:,} ({rule.support / whole.support:.0%})" for rule in rules]
        label = "added to the score of each class"
        if self.weights.shape[1] == 1:
            what = "predicted" if self.classes is None else "log-odds of"
            label = f"added to the {what} {self._outputs()[0]}, from {self._rows()[1][0]}"
        conditions = [rule.conditions for rule in rules]
        return plot_rules(conditions, sizes, self.weights[1:], self._outputs(), label, ax)
