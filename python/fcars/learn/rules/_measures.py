"""How well predictions rank their rows, and how close they come."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy.special import xlogy

from fcars.learn.rules._fitting import Floats
from fcars.learn.rules._stability import Codes, joined

#: Half the width of a 95% interval, in standard errors.
Z_95 = 1.96
_LEAST_CHANCE = 1e-15


class Ranking(NamedTuple):
    auc: float
    #: The standard error of the AUC (DeLong, DeLong and Clarke-Pearson, 1988).
    error: float
    ks: float


@dataclass(frozen=True)
class Results:
    """What happened in some rows, and what was predicted.

    A count is held as a rate, with its exposure in its weight. Among several classes, `actual` is 1
    where the likeliest class was right, and `predicted` is that class's probability.
    """

    kind: Literal["event", "classes", "number", "count"]
    actual: Floats
    predicted: Floats
    weights: Floats
    #: The number of rows that each stands for.
    counts: Floats
    #: Among several classes, each row's class and the probabilities of all.
    positions: Codes | None = None
    chances: Floats | None = None

    def __getitem__(self, rows: Any) -> Results:
        arrays = {name: each for name, each in vars(self).items() if isinstance(each, np.ndarray)}
        taken: dict[str, Any] = {name: each[rows] for name, each in arrays.items()}
        return replace(self, **taken)

    @property
    def n_rows(self) -> int:
        return round(float(self.counts.sum()))

    @property
    def is_share(self) -> bool:
        return self.kind in ("event", "classes")

    def mean(self, values: Floats) -> float:
        return float(self.weights @ values / self.weights.sum()) if len(values) else np.nan

    def of_class(self, position: int) -> Results:
        """One of several classes against the rest."""
        assert self.chances is not None
        actual = np.equal(self.positions, position).astype(float)  # type: ignore[arg-type]
        return Results("event", actual, self.chances[:, position], self.weights, self.counts)

    def interval(self, z: float = Z_95) -> tuple[float, float]:
        """For the mean of `actual`. Wilson's score interval also holds where no event occurred."""
        mean, squares = (
            self.mean(self.actual),
            (self.weights / self.weights.sum()) ** 2 / self.counts,
        )
        if self.is_share:
            k = z**2 * float(squares.sum())
            half = np.sqrt(max(k * mean * (1 - mean), 0) + k**2 / 4)
            return max((mean + k / 2 - half) / (1 + k), 0), min((mean + k / 2 + half) / (1 + k), 1)
        half = z * float(np.sqrt(squares @ (self.actual - mean) ** 2))
        if self.kind == "number":
            return mean - half, mean + half
        # No narrower than for Poisson counts.
        k = z**2 / float(self.weights.sum())
        half = max(half, np.sqrt(k * mean + k**2 / 4))
        return max(mean + k / 2 - half, 0), mean + k / 2 + half

    def is_off(self, z: float) -> bool:
        """Whether the mean prediction lies outside the interval, by enough to matter."""
        (low, high), predicted = self.interval(z), self.mean(self.predicted)
        return not low <= predicted <= high and not np.isclose(
            predicted, self.mean(self.actual), rtol=0.02, atol=0
        )

    def bands(self, n_bands: int = 10) -> Codes:
        """Each row's band of rising predictions. Equal ones stay together, and five rows too."""
        _, levels = np.unique(self.predicted, return_inverse=True)
        sizes = np.bincount(levels, self.weights)
        middles = (np.cumsum(sizes) - sizes / 2) / sizes.sum()
        codes = np.unique((middles * n_bands).astype(np.intp), return_inverse=True)[1][levels]
        return joined(np.bincount(codes, self.counts).astype(float))[codes]

    def ranking(self) -> Ranking:
        """For counts, the area is that under the curve of counts against exposure."""
        if self.chances is not None:
            present = np.unique(np.asarray(self.positions)).tolist()
            return Ranking(*np.mean([self.of_class(each).ranking() for each in present], axis=0))
        _, levels = np.unique(self.predicted, return_inverse=True)
        events, others = self.weights * self.actual, self.weights * self.without_event()
        if not (events.any() and others.any()):
            return Ranking(np.nan, np.nan, np.nan)
        events, others = events / events.sum(), others / others.sum()
        up, down = np.bincount(levels, events), np.bincount(levels, others)
        below, above = np.cumsum(down) - down / 2, 1 - np.cumsum(up) + up / 2
        auc = float(up @ below)
        if self.kind == "count":
            # Each event is a draw, however few rows sum them up, and the exposure is given.
            # Their spread is that under chance, as a few events may all lie in one band.
            variance = down @ (below - 0.5) ** 2 / (self.weights @ self.actual)
        else:
            terms = (events * (below[levels] - auc)) ** 2 + (others * (above[levels] - auc)) ** 2
            variance = np.sum(terms / self.counts)
        error = float(np.sqrt(variance))
        return Ranking(auc, error, float(np.abs(np.cumsum(up - down)).max()))

    def without_event(self) -> Floats:
        """What events are ranked against: the other rows, or for counts all exposure."""
        return 1 - self.actual if self.is_share else np.ones(len(self.actual))

    def loss(self, *, is_constant: bool = False) -> float:
        """Log loss, squared error or deviance, of the predictions or of the best constant."""
        actual = self.actual
        if self.chances is not None and self.positions is not None:
            chances = self.chances[np.arange(len(actual)), self.positions]
            if is_constant:
                shares = np.bincount(self.positions, self.weights) / self.weights.sum()
                chances = shares[self.positions]
            return self.mean(-np.log(chances.clip(_LEAST_CHANCE)))
        predicted = np.full(len(actual), self.mean(actual)) if is_constant else self.predicted
        if self.kind == "event":
            chances = np.where(actual > 0, predicted, 1 - predicted)
            return self.mean(-np.log(chances.clip(_LEAST_CHANCE)))
        if self.kind == "number":
            return self.mean((actual - predicted) ** 2)
        ratios = actual / predicted.clip(np.finfo(float).tiny ** 0.5)
        return self.mean(2 * (xlogy(actual, ratios) - actual + predicted))

    def measures(self) -> dict[str, float]:
        """The columns of `evaluate`. One that these rows leave undefined is NaN."""
        errors, loss = self.actual - self.predicted, self.loss()
        means = self.mean(self.actual), self.mean(self.predicted)
        names = ("accuracy", "confidence") if self.kind == "classes" else ("actual", "predicted")
        found = {"rows": self.n_rows, **dict(zip(names, means, strict=True))}
        if self.is_share:
            auc, _, ks = self.ranking()
            found |= {"auc": auc, "ks": ks, "log_loss": loss}
        else:
            explained = 1 - loss / self.loss(is_constant=True) if np.ptp(self.actual) else np.nan
            if self.kind == "number":
                found |= {"r2": explained, "rmse": loss**0.5, "mae": self.mean(np.abs(errors))}
            else:
                gini = 2 * self.ranking().auc - 1
                found |= {"deviance_explained": explained, "gini": gini, "deviance": loss}
        gaps = np.abs(np.bincount(self.bands(), self.weights * errors))
        return found | {"calibration_error": float(gaps.sum() / self.weights.sum())}
