"""What the target looks like in some sets of rows."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv, ndtri, stdtrit

from fcars.learn.subgroups._sample import Sample
from fcars.learn.subgroups._search import Request

_TAIL = 0.025
# A smaller p-value is given as this, so that none is 0.
_LEAST_P = 1e-300


class Statistics(NamedTuple):
    """With a treatment, the mean is that of its effect: `treated` less `control`."""

    support: int
    share: float
    mean: float = math.nan
    low: float = math.nan
    high: float = math.nan
    lift: float = math.nan
    quality: float = 0.0
    difference: float = math.nan
    p_value: float = math.nan
    control: float = math.nan
    treated: float = math.nan


class Extent(NamedTuple):
    #: A mask or positions.
    rows: NDArray[Any]
    #: The logarithm of what allowing for the search that chose it multiplies a p-value by.
    cost: float = 0.0
    log_p: float = math.nan


class _Moments(NamedTuple):
    weight: float
    n_rows: float
    mean: float
    #: As it bears on the mean, in which a row counts by the square of its weight.
    variance: float
    #: Kish's effective number of rows: unequal weights make a mean less certain.
    size: float


def _moments(sample: Sample) -> _Moments:
    if not len(sample.values):
        return _Moments(0, 0, math.nan, math.nan, 0)
    weight = sample.weights.sum()
    mean = (sample.values * sample.weights).sum() / weight
    squares = np.square(sample.weights / weight) / sample.counts
    variance = (np.square(sample.values - mean) * squares).sum() / squares.sum()
    return _Moments(*map(float, (weight, sample.counts.sum(), mean, variance, 1 / squares.sum())))


def _arms(sample: Sample) -> list[_Moments]:
    """All the rows, or those without and those with the treatment."""
    if sample.treated is None:
        return [_moments(sample)]
    return [_moments(sample.take(rows)) for rows in (~sample.treated, sample.treated)]


def _mean(arms: list[_Moments]) -> float:
    return arms[0].mean if len(arms) == 1 else arms[1].mean - arms[0].mean


def _size(arms: list[_Moments]) -> float:
    """The size in a quality, in which two arms count for as much as they tell of an effect."""
    return 1 / sum(1 / arm.weight for arm in arms)


def measure(
    extents: Iterable[Extent], sample: Sample, request: Request, *, is_class: bool
) -> list[Statistics]:
    """The statistics of all rows, and then of each extent."""
    whole = _arms(sample)
    overall, total = _mean(whole), sum(arm.weight for arm in whole)
    has_lift = sample.treated is None and sample.values.min() >= 0 and overall > 0

    def measured(arms: list[_Moments], cost: float = 0, log_p: float = math.nan) -> Statistics:
        support, share = sum(arm.n_rows for arm in arms), sum(arm.weight for arm in arms) / total
        if not all(arm.weight for arm in arms):
            return Statistics(round(support), share)
        mean = _mean(arms)
        difference = mean - overall
        distance = request.sign * difference if request.sign else abs(difference)
        quality = (_size(arms) / _size(whole)) ** request.exponent * distance
        if cost:
            # A search favours groups that happen to lack the heavy rows or the wide values. A
            # tested mean is spared the second doubt, since its test has met it.
            is_sure = not math.isnan(log_p) and len(arms) == 1
            arms = [
                arm._replace(
                    size=min(arm.size, arm.n_rows * every.size / every.n_rows),
                    variance=arm.variance if is_sure else max(arm.variance, every.variance),
                )
                for arm, every in zip(arms, whole, strict=True)
            ]
        tail = max(_TAIL * math.exp(-cost), _LEAST_P)
        if is_class and len(arms) == 1:
            bounds = (_clopper_pearson if cost else _wilson)(mean, arms[0].size, tail)
        else:
            bounds = _welch(arms, tail)
        low, high = map(float, bounds)
        lift, p_value = mean / overall if has_lift else math.nan, max(math.exp(log_p), _LEAST_P)
        figures = Statistics(
            round(support), share, mean, low, high, lift, quality, difference, p_value
        )
        if len(arms) == 1:
            return figures
        return figures._replace(control=arms[0].mean, treated=arms[1].mean)

    parts = (measured(_arms(sample.take(rows)), cost, log_p) for rows, cost, log_p in extents)
    return [measured(whole), *parts]


def _wilson(mean: float, size: float, tail: float) -> tuple[float, float]:
    pull = ndtri(tail) ** 2 / size
    centre, spread = mean + pull / 2, np.sqrt(pull * mean * max(1 - mean, 0) + pull**2 / 4)
    return min((centre - spread) / (1 + pull), mean), max((centre + spread) / (1 + pull), mean)


def _clopper_pearson(mean: float, size: float, tail: float) -> tuple[float, float]:
    """Unlike Wilson's interval, it holds far in the tail."""

    def lowest(share: float) -> float:
        return float(betaincinv(share * size, (1 - share) * size + 1, tail)) if share > 0 else 0.0

    return lowest(mean), 1 - lowest(1 - mean)


def _welch(arms: list[_Moments], tail: float) -> tuple[float, float]:
    """The interval of a difference between two arms. Of one arm, it is Student's."""
    if min(arm.size for arm in arms) < 1.5:
        return math.nan, math.nan
    errors = [arm.variance / (arm.size - 1) for arm in arms]
    if not (error := sum(errors)):
        return _mean(arms), _mean(arms)
    parts = zip(errors, arms, strict=True)
    freedom = 1 / sum((part / error) ** 2 / (arm.size - 1) for part, arm in parts)
    spread = -float(stdtrit(freedom, tail)) * math.sqrt(error)
    return _mean(arms) - spread, _mean(arms) + spread
