"""The target, the weights and the treatment of some rows, and the form in which they are tested."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from fcars._core.runtime import ensure_memory
from fcars.learn._weights import Weights

# Standard scores are cut off here, and rounded to this step, which loses 0.5% of their variance.
_MOST_SCORE, _SCORE_STEP = 4.0, 0.25


class CoreSample(NamedTuple):
    """The core's `subgroups::Sample`."""

    values: NDArray[np.float64]
    weights: NDArray[np.float64]
    counts: NDArray[np.float64]
    levels: NDArray[np.uint8]
    test_weights: NDArray[np.float64]
    has_treatment: bool


class Sample(NamedTuple):
    """The rows of weight above 0."""

    values: NDArray[np.float64]
    weights: NDArray[np.float64]
    counts: NDArray[np.float64]
    treated: NDArray[np.bool_] | None = None

    @classmethod
    def of(cls, values: NDArray[np.float64], weights: Weights, treated: Any) -> Sample:
        kept = weights.counts > 0
        return cls(values[kept], *weights.kept(), None if treated is None else treated[kept])

    def take(self, rows: NDArray[Any]) -> Sample:
        treated = None if self.treated is None else self.treated[rows]
        return Sample(self.values[rows], self.weights[rows], self.counts[rows], treated)

    def for_core(self, sign: int, *, is_tested: bool) -> CoreSample:
        values = -self.values if sign < 0 else self.values
        levels, test_weights = np.zeros(0, np.uint8), self.weights
        if self.treated is not None:
            levels = self.treated.astype(np.uint8)
        elif is_tested:
            levels = _levels(values, self.counts)
            test_weights = self.weights / self._level_weights(levels)
        has_treatment = self.treated is not None
        return CoreSample(values, self.weights, self.counts, levels, test_weights, has_treatment)

    def _level_weights(self, levels: NDArray[np.uint8]) -> NDArray[np.float64]:
        """The part of each weight that follows from the target, as class weights do.

        It says nothing of how certain a row is, so tests leave it out and shuffles move it.
        """
        if np.array_equal(self.weights, self.counts):
            return np.ones(len(levels))
        weights, counts = (np.bincount(levels, each) for each in (self.weights, self.counts))
        return np.asarray(weights[levels] / counts[levels], dtype=np.float64)

    def shuffled(self, n_times: int, random: np.random.RandomState) -> Iterator[Sample]:
        """Copies with the target shuffled among all the rows that the sample stands for."""
        following = self._level_weights(_levels(self.values, self.counts))
        ensure_memory(int(32 * np.ceil(self.counts).sum()), "the rows that the weights stand for")
        repeats = np.ceil(self.counts).astype(np.intp)
        rows, starts = np.repeat(np.arange(len(repeats)), repeats), np.cumsum(repeats) - repeats
        for _ in range(n_times):
            drawn = random.permutation(rows)
            yield self._replace(
                values=np.add.reduceat(self.values[drawn], starts) / repeats,
                weights=self.weights / following * following[drawn[starts]],
            )


def _levels(values: NDArray[np.float64], counts: NDArray[np.float64]) -> NDArray[np.uint8]:
    """Two values as 0 and 1. More are scored halfway between their size and their rank.

    A rank counts as its place in a normal sample, so no outlier blunts the test, and on normal data
    it is that of the mean. Ranks alone would hide a jump between neighbouring values.
    """
    is_high = values == values.max()
    if np.all(is_high | (values == values.min())):
        return np.asarray(is_high, dtype=np.uint8)
    distinct, places = np.unique(values, return_inverse=True)
    shares = np.bincount(places, counts) / counts.sum()

    def standard(scores: NDArray[np.float64]) -> NDArray[np.float64]:
        centred = (scores - scores @ shares) / np.ptp(scores)
        return np.asarray(centred / np.sqrt(centred**2 @ shares)).clip(-_MOST_SCORE, _MOST_SCORE)

    ranks = ndtri(np.cumsum(shares) - shares / 2).clip(-_MOST_SCORE, _MOST_SCORE)
    levels = np.rint(standard(standard(distinct) + ranks) / _SCORE_STEP)
    return np.asarray((levels - levels[0]).astype(np.uint8)[places])
