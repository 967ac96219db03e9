"""From a table and a target to lines and their weights, by way of the core."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fcars._core import boosting
from fcars._core.runtime import ensure_memory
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
    for field, sign in zip(schema.fields, settings.signs, strict=True):
        if sign and field.kind == "category" and not field.is_ordered and not field.left_out:
            raise ValueError(
                f"monotone names column {field.label!r}, whose categories have no order; make it "
                "an ordered categorical of three or more, or numbers"
            )
    target = outcome.values if outcome.offsets is None else outcome.values / np.exp(outcome.offsets)
    bins = BinnedTable(schema, columns, outcome.weights.counts, run, target=target)
    found = boosting.find_lines(bins.core, _for_core(outcome)[0], settings, run)
    lines = [_line(bins, *parts) for parts in found]
    schema = bins.filling_schema()
    del bins
    while True:
        fit = weigh_lines(lines, schema, dict(enumerate(columns)), outcome, settings.signs, run)
        # The search of a large table saw only a sample.
        n_rows, *supports = fit.supports
        kept = [
            line
            for line, support, weights in zip(lines, supports, fit.weights[1:], strict=True)
            if min(support, n_rows - support) >= settings.min_support and weights.any()
        ]
        if len(kept) == len(lines):
            return schema, _by_influence(fit)
        lines = kept


def _line(
    bins: BinnedTable, predicates: Sequence[Any], trend: tuple[int, float, float, bool] | None
) -> Line:
    line = [bins.condition(*predicate) for predicate in predicates]
    if trend is not None:
        column, start, end, is_log = trend
        line.insert(0, Condition(column, "log trend" if is_log else "trend", (start, end)))
    return tuple(line)


def _by_influence(fit: Fit) -> Fit:
    """With the line that moves the scores most first. Its variance is taken as that of a rule."""
    variances = np.square(fit.weights[1:]).sum(axis=1) * fit.means * (1 - fit.means)
    order = np.argsort(-(variances / (variances.max(initial=0) or 1)).round(6), kind="stable")
    terms = [0, *(order + 1)]
    return fit._replace(
        lines=[fit.lines[line] for line in order],
        weights=fit.weights[terms],
        supports=[fit.supports[term] for term in terms],
        means=fit.means[order],
    )


def _for_core(outcome: Outcome) -> tuple[Any, float, float]:
    """The core's targets, and the centre and the spread that were taken out of a number."""
    values, centre, spread = outcome.values, 0.0, 1.0
    if outcome.loss == "squared":
        centre = float(np.average(values, weights=outcome.weights.values))
        values = values - centre
        # What is left of a constant target is rounding, and no line should explain that.
        largest = float(np.abs(values).max()) if np.ptp(values) else np.inf
        spread = float(np.sqrt(np.average((values / largest) ** 2, weights=outcome.weights.values)))
        values, spread = values / largest / (spread or 1), spread and spread * largest
    elif outcome.loss == "poisson":
        centre = float(np.log(np.average(values, weights=outcome.weights.values)))
        values = values / np.exp(centre)
    offsets = np.zeros(0) if outcome.offsets is None else outcome.offsets
    return (outcome.loss, outcome.n_outputs, values, *outcome.weights, offsets), centre, spread


def weigh_lines(
    lines: Sequence[Line],
    schema: Schema,
    columns: Mapping[int, Column],
    outcome: Outcome,
    signs: Sequence[int],
    run: Run,
) -> Fit:
    """Fit the weights of these lines. One that would break `signs` gets a weight of 0."""
    n_rows = len(outcome.values)
    ensure_memory(4 * n_rows * len(lines), "the table of rows by lines")

    def values(line: Line) -> NDArray[np.float32]:
        return meets_all(line, schema, columns, n_rows).astype(np.float32)

    # numpy lets other threads run.
    with ThreadPoolExecutor(run.n_threads) as pool:
        table = [*(pool.map if run.n_threads > 1 else map)(values, lines)]
    targets, centre, spread = _for_core(outcome)
    weights, supports, means, covariances = boosting.weigh_lines(
        table,
        [_sign(line, schema, signs) for line in lines],
        [_doubt(line, schema, outcome) for line in lines],
        targets,
        run,
    )
    weights = weights.reshape(outcome.n_outputs, -1).T * spread
    weights[0] += centre
    covariances = covariances.reshape(len(lines), len(lines))
    return Fit(
        list(lines),
        weights,
        [round(outcome.weights.counts.sum()), *map(round, supports)],
        means,
        importances(lines, weights, covariances, len(schema.fields)),
    )


def _doubt(line: Line, schema: Schema, outcome: Outcome) -> float:
    """The square of the z-score by which a search flatters such a line: more for more choices."""
    doubt = 3.0 * (len(line) - 1)
    for condition in line:
        doubt += 2.0 if condition.relation in (">=", "<") else 1.3
        if condition.relation in ("in", "not in"):
            n_categories = len(schema.fields[condition.column].categories)
            doubt += math.log(max(math.comb(n_categories, len(condition.values)) // 2, 1))
    # The noise of a number is estimated from the very errors that the search has made small.
    return doubt * (2.5 if outcome.loss == "squared" else 1)


def _sign(line: Line, schema: Schema, signs: Sequence[int]) -> int:
    """The sign that a line's weight needs for each column's effect to have its own, or 0."""
    needed = set()
    for condition in line:
        direction = {">=": 1, "true": 1, "<": -1, "false": -1}.get(condition.relation, 0)
        if condition.is_trend:
            direction = 1 if float(condition.values[0]) < float(condition.values[1]) else -1
        elif condition.relation in ("in", "not in") and signs[condition.column]:
            needed |= {1, -1}
        needed.add(direction * signs[condition.column])
    if needed >= {1, -1}:
        text = " and ".join(condition.text(schema) for condition in line)
        raise ValueError(f"no weight makes the line {text!r} monotone; drop it, or unset monotone")
    return sum(needed)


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
