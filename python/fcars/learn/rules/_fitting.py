"""From a table and a target to lines and their weights, by way of the core."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fcars._core import boosting
from fcars._core.conditions import CoreConditions
from fcars._native.running import Run
from fcars.learn._weights import Weights
from fcars.tables.bins import BinnedTable
from fcars.tables.columns import Column
from fcars.tables.conditions import Condition, meets_all
from fcars.tables.fields import MIN_ROWS
from fcars.tables.schema import Schema, fit_schema

Floats = NDArray[np.float64]
#: The conditions of one line, of which one may be a trend. Its value is their product.
Line = tuple[Condition, ...]


class Outcome(NamedTuple):
    """The target in the rows of weight above 0."""

    loss: Literal["squared", "poisson", "logistic", "multinomial"]
    #: Numbers, counts, or the position of each row's class.
    values: Floats
    weights: Weights
    n_outputs: int = 1
    #: The logarithm of each row's exposure.
    offsets: Floats | None = None


class Settings(NamedTuple):
    max_rules: int
    max_conditions: int
    min_support: float
    condition_cost: float
    has_trends: bool
    #: For each column, 1 if the score must not fall as it rises, -1 if it must not rise, or 0.
    signs: Sequence[int]


class Fit(NamedTuple):
    """Lines with their weights, and what the training rows say of them."""

    lines: list[Line]
    #: A row of outputs for the intercept, and then one for each line.
    weights: Floats
    #: The number of all rows, and then of those in which each line is above 0.
    supports: list[int]
    #: The mean of each line's value.
    means: Floats
    #: For each column, its share of the spread of the scores.
    importances: Floats


def fit_lines(
    table: Any, counts: Floats, outcome: Outcome, settings: Settings, run: Run
) -> tuple[Schema, Fit]:
    """Search for lines, and weigh them. `counts` is for all rows, those of weight 0 too."""
    schema, columns = fit_schema(table, counts, min_rows=MIN_ROWS)
    bins = BinnedTable(schema, columns, outcome.weights.counts, run)
    core = CoreConditions(bins.core, 16, run)
    values = outcome.values
    if outcome.loss == "multinomial":
        values = np.eye(outcome.n_outputs)[values.astype(int)].ravel()
    centre, spread = 0.0, 1.0
    if outcome.loss == "squared":
        centre = np.average(values, weights=outcome.weights.values)
        spread = np.sqrt(np.average((values - centre) ** 2, weights=outcome.weights.values))
        spread = spread if np.ptp(values) and spread else np.inf
    rules, _, weights = boosting.fit_rules(
        core, outcome.loss, (values - centre) / spread, outcome.weights.values, settings, run
    )
    weights = weights.reshape(len(rules) + 1, -1) * (spread if np.isfinite(spread) else 0)
    weights[0] += centre
    predicates = core.predicates()
    lines = [tuple(bins.condition(*predicates[index]) for index in rule) for rule in rules]
    return schema, _described(lines, weights, schema, dict(enumerate(columns)), outcome)


def _described(
    lines: list[Line],
    weights: Floats,
    schema: Schema,
    columns: Mapping[int, Column],
    outcome: Outcome,
) -> Fit:
    counts = outcome.weights.counts
    values = [meets_all(line, schema, columns, len(counts)) for line in lines]
    supports = [round(counts.sum()), *(round(counts[each > 0].sum()) for each in values)]
    means = np.array([np.average(each, weights=counts) for each in values])
    covariance = np.diag(means * (1 - means))
    return Fit(
        lines, weights, supports, means, importances(lines, weights, covariance, len(schema.fields))
    )


def importances(
    lines: Sequence[Line], weights: Floats, covariance: Floats, n_columns: int
) -> Floats:
    """The spread of what each column adds to the score. The columns of a line share it equally."""
    spreads = np.zeros(n_columns)
    used = [{condition.column for condition in line} for line in lines]
    for column in set().union(*used):
        own = weights[1:] * np.array([(column in each) / len(each) for each in used])[:, None]
        spreads[column] = np.sqrt(max(np.einsum("ik,ij,jk->", own, covariance, own), 0))
    return spreads / (spreads.sum() or 1)
