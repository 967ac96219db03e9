"""Whole points in place of log-odds."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fcars.tables.fields import Field

#: Whole numbers up to here add up exactly, as floats and as a database's integers.
MAX_POINTS = 10**7


class Scale(NamedTuple):
    """A row has `score` points at odds of 1 to `odds`, and `double` points fewer double them."""

    score: float
    odds: float
    double: float
    #: The position of the class whose odds those are.
    position: int = 1

    @property
    def slope(self) -> float:
        """The points for one unit of the later class's log-odds."""
        return self.double / math.log(2) * (-1 if self.position else 1)

    @property
    def at_even_odds(self) -> float:
        return self.score - self.double * math.log2(self.odds)

    def points(self, log_odds: Any) -> Any:
        return self.at_even_odds + self.slope * log_odds

    def log_odds(self, points: Any) -> Any:
        """The log-odds of the later class."""
        return (points - self.at_even_odds) / self.slope

    def as_points(self, weights: NDArray[np.float64]) -> NDArray[np.float64]:
        """The intercept and the lines' weights, not yet rounded."""
        return np.concatenate([self.points(weights[:1]), self.slope * weights[1:]])

    def as_weights(self, points: NDArray[Any]) -> NDArray[np.float64]:
        return np.concatenate([self.log_odds(points[:1]), points[1:] / self.slope])


def half(field: Field) -> float:
    """What a trend's points gain before they are rounded down.

    A half goes up even if its last digit falls short, as that of the float32 0.7 does.
    """
    return 0.5 + (2**-14 if field.storage == "float32" else 1e-9)


def whole_points(
    weights: NDArray[np.float64], means: NDArray[np.float64], scale: Scale
) -> NDArray[np.float64]:
    """No line changes its sign, so monotone effects stay so. The mean score stays too."""
    exact = scale.as_points(weights)
    if not np.abs(exact).sum() < MAX_POINTS:
        raise ValueError(f"points would pass {MAX_POINTS:,}; choose a smaller score or double")
    points = exact.round()
    points[0] = np.round(exact[0] + means @ (exact - points)[1:])
    return points
