"""`fcars.subgroups`: from the user's arguments to a search."""

from __future__ import annotations

from numbers import Real
from typing import Any

import numpy as np

from fcars._native.arguments import one_of, real_number, support_threshold, whole_number
from fcars._native.names import quoted
from fcars._native.running import Run, running
from fcars.fca._context import Context
from fcars.learn._rows import check_row_order
from fcars.learn._weights import WeightKind, read_weights
from fcars.learn.subgroups._result import Subgroups, listed
from fcars.learn.subgroups._sample import Sample
from fcars.learn.subgroups._search import Request, Search
from fcars.learn.subgroups._space import Space
from fcars.learn.subgroups._target import (
    choose_target,
    choose_treatment,
    read_target,
    split_off,
    target_values,
)
from fcars.tables.columns import as_table
from fcars.tables.conditions import MAX_CONDITIONS
from fcars.tables.fields import MIN_ROWS

_EXPONENTS = {"wracc": 1.0, "binomial": 0.5}
_MAX_SUBGROUPS = 100_000


def subgroups(
    X: Any,
    y: Any,
    *,
    k: int = 10,
    max_conditions: int = 3,
    alpha: float | None = 0.05,
    treatment: Any = None,
    quality: str | float = "binomial",
    positive: Any = None,
    direction: str | None = None,
    min_support: float = MIN_ROWS,
    max_overlap: float = 0.5,
    search: str = "auto",
    sample_weight: Any = None,
    weight_kind: WeightKind = None,
    n_jobs: int | None = -1,
    progress: bool = False,
) -> Subgroups:
    """Find the groups of rows, each described by a few conditions, in which a target is unusual.

    It lists only what chance does not explain, allowing for the whole search. Each condition makes
    a difference, and each subgroup adds something to those above it. So the list may be empty.

    A subgroup with ``n`` of the ``N`` rows has the quality
    ``(n / N) ** a * (its mean - the mean of all rows)``. Among equal qualities, the larger subgroup
    comes first, then the shorter description, then the one on earlier columns.

    Parameters
    ----------
    X : data frame, array, sparse matrix or Context
        Numbers, categories, text, dates, flags and missing cells are turned into conditions. A
        context's attributes are used as they are.
    y : array-like, or the name of a column of X
        Two classes, more classes with ``positive``, or numbers.
    k : int, default=10
        The most subgroups to return, up to 100,000. None has a quality of 0 or less.
    max_conditions : int, default=3
        The most conditions in one description, up to 64.
    alpha : float or None, default=0.05
        The greatest chance that pure noise gives any subgroup. None lists the best ``k`` by
        quality, with no test.
    treatment : array-like, or the name of a column of X, optional
        Two values, of which the later in sorted order is the treated one. The subgroups are then
        those in which its effect on ``y`` differs most from the overall effect.
    quality : "binomial", "wracc" or float, default="binomial"
        The exponent ``a``: 0.5, 1, or the number given. A larger one favours larger subgroups.
    positive : label, optional
        The class to seek. Of two classes, the default is the later in sorted order.
    direction : "higher" or "lower", optional
        The side of the overall mean to seek. By default it is higher, or either with a treatment.
    min_support : int or float, default=5
        The fewest rows in a subgroup, or as a float their share. A subgroup also leaves out 5 rows,
        or this many if that is fewer.
    max_overlap : float, default=0.5
        The largest Jaccard overlap of a subgroup with a better one.
    search : "auto", "exact" or "beam", default="auto"
        A beam is quick on any table, but can miss the best subgroups. "auto" is exact if that
        takes no more than a budget of steps, and `Subgroups.is_exact` says whether it was.
    sample_weight : array-like, optional
        Small whole numbers are repeated rows, and fractions are relative. 0 leaves a row out.
    weight_kind : "counts" or "relative", optional
        What the weights are. Whole numbers with a mean above 10 need it.
    n_jobs : int, default=-1
        Threads. They change no result.
    progress : bool, default=False
        Show a progress bar.

    Examples
    --------
    >>> import fcars, pandas as pd
    >>> homes = pd.DataFrame({"rooms": [1, 2, 3, 4, 5, 6], "price": [10, 12, 11, 13, 30, 32]})
    >>> best = fcars.subgroups(pd.concat([homes] * 10), "price")[0]
    >>> best.conditions, best.support, best.mean
    (('rooms>=5',), 20, 31.0)
    """
    check_row_order(X, y=y, treatment=treatment, sample_weight=sample_weight)
    X, y = split_off(X, y)
    if treatment is not None:
        X, treatment = split_off(X, treatment, "treatment")
    table = X if isinstance(X, Context) else as_table(X)
    n_rows = table.shape[0]
    if not n_rows:
        raise ValueError("the table has no rows")
    weights = read_weights(sample_weight, n_rows, weight_kind)
    column = read_target(y, n_rows)
    target, arm, treated = choose_target(column, positive), None, None
    if treatment is not None:
        arms = read_target(treatment, n_rows, "treatment")
        arm = choose_treatment(arms)
        treated = target_values(arms, arm) > 0
    sample = Sample.of(target_values(column, target), weights, treated)
    for role, of, values in [("target", target, sample.values), ("treatment", arm, sample.treated)]:
        if of is not None and values is not None and values.min() == values.max():
            raise ValueError(
                f"the {role} {quoted(of['name'])} is constant, so no subgroup can stand out"
            )
    one_of(search, "search", ("auto", "exact", "beam"))
    if direction is not None:
        one_of(direction, "direction", ("higher", "lower"))
    least = max(support_threshold(min_support, round(sample.counts.sum())), 1)
    request = Request(
        k=whole_number(k, "k", least=1, most=_MAX_SUBGROUPS),
        max_conditions=whole_number(max_conditions, "max_conditions", least=1, most=MAX_CONDITIONS),
        exponent=_exponent(quality),
        min_support=least,
        min_rest=min(least, MIN_ROWS),
        max_overlap=real_number(max_overlap, "max_overlap", least=0, most=1),
        sign={"higher": 1, "lower": -1, None: int(arm is None)}[direction],
        search=search,
        alpha=None if alpha is None else real_number(alpha, "alpha", above=0, below=1),
    )
    with running(n_jobs, progress, unit="branches") as run:
        space = Space.of(table, weights.counts, request.min_rest, Run(run.n_threads))
        found, is_exact = Search(space, sample, request).run(run)
    request = request._replace(search="exact" if is_exact else "beam")
    return listed(Search(space, sample, request), found, target, arm)


def _exponent(quality: object) -> float:
    if isinstance(quality, str) and quality in _EXPONENTS:
        return _EXPONENTS[quality]
    if isinstance(quality, Real) and not isinstance(quality, bool) and 0 <= float(quality) < np.inf:
        return float(quality)
    raise ValueError(f"quality must be 'binomial', 'wracc' or a number from 0 up, not {quality!r}")
