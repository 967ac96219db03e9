"""`fcars.subgroups`: from the user's arguments to a search."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from numbers import Real
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray

from fcars._core.conditions import CoreConditions
from fcars._native.arguments import support_threshold, whole_number
from fcars._native.names import quoted
from fcars._native.records import NamedTable
from fcars._native.running import Run, running
from fcars.fca._context import Context, table_of
from fcars.learn._text import distinct_names
from fcars.learn._weights import checked_weights
from fcars.learn.subgroups._result import Subgroups
from fcars.learn.subgroups._search import Request, Search
from fcars.learn.subgroups._target import choose_target, read_target, split_off, target_values
from fcars.tables.bins import BinnedTable
from fcars.tables.boolean import pack_table
from fcars.tables.columns import as_table, column_labels, is_frame
from fcars.tables.conditions import MAX_CONDITIONS, Condition
from fcars.tables.fields import MIN_ROWS, Field
from fcars.tables.schema import Schema, fit_schema

_EXPONENTS = {"wracc": 1.0, "binomial": 0.5}
_MAX_SUBGROUPS = 100_000
_N_BINS = 10
# Enough rows to tell most raw tables from Boolean ones, before a frame is copied to an array.
_TRIAL_ROWS = 100


def subgroups(
    X: Any,
    y: Any,
    *,
    k: int = 10,
    max_conditions: int = 3,
    quality: str | float = "binomial",
    positive: Any = None,
    direction: str = "higher",
    min_support: float = 1,
    max_overlap: float = 0.5,
    search: str = "exact",
    sample_weight: Any = None,
    n_jobs: int | None = -1,
    progress: bool = False,
) -> Subgroups:
    """Find the groups of rows, each described by a few conditions, in which a target is unusual.

    A subgroup with ``n`` of the ``N`` rows has the quality
    ``(n / N) ** a * (its mean - the mean of all rows)``. Among equal qualities, the larger subgroup
    comes first, then the shorter description, then the one on earlier columns.

    Parameters
    ----------
    X : data frame, array, sparse matrix or Context
        Numbers, categories, text, dates and missing cells are turned into conditions. Boolean
        columns are used as they are.
    y : array-like, or the name of a column of X
        Two classes, more classes with ``positive``, or numbers.
    k : int, default=10
        The most subgroups to return, up to 100,000. None has a quality of 0 or less.
    max_conditions : int, default=3
        The most conditions in one description, up to 64.
    quality : "binomial", "wracc" or float, default="binomial"
        The exponent ``a``: 0.5, 1, or the number given. A larger one favours larger subgroups.
    positive : label, optional
        The class to seek. Of two classes, the default is the later in sorted order.
    direction : "higher" or "lower", default="higher"
        The side of the overall mean to seek.
    min_support : int or float, default=1
        The fewest rows in a subgroup, or as a float their share.
    max_overlap : float, default=0.5
        The largest Jaccard overlap of a subgroup with a better one. 1 gives the plain top ``k``.
    search : "exact" or "beam", default="exact"
        A beam search is quick for any ``max_conditions``, but can miss the best subgroups.
    sample_weight : array-like, optional
        A row of weight 2 counts twice in means, qualities and overlaps. Weight 0 leaves it out.
    n_jobs : int, default=-1
        Threads. They change no result.
    progress : bool, default=False
        Show a progress bar.

    Examples
    --------
    >>> import fcars, pandas as pd
    >>> homes = pd.DataFrame({"rooms": [1, 2, 3, 4, 5, 6], "price": [10, 12, 11, 13, 30, 32]})
    >>> best = fcars.subgroups(homes, "price")[0]
    >>> best.conditions, best.support, best.mean
    (('rooms>=5',), 2, 31.0)
    """
    X, y = split_off(X, y)
    table = X if isinstance(X, Context) else as_table(X)
    n_rows = table.shape[0]
    if not n_rows:
        raise ValueError("the table has no rows")
    weights = checked_weights(sample_weight, n_rows)
    column = read_target(y, n_rows)
    target = choose_target(column, positive)
    values = target_values(column, target)[weights > 0]
    if values.min() == values.max():
        raise ValueError(
            f"the target {quoted(target['name'])} is constant, so no subgroup can stand out"
        )
    if (
        isinstance(max_overlap, bool)
        or not isinstance(max_overlap, Real)
        or not 0 <= max_overlap <= 1
    ):
        raise ValueError(f"max_overlap must be a number from 0 to 1, not {max_overlap!r}")
    request = Request(
        k=whole_number(k, "k", least=1, most=_MAX_SUBGROUPS),
        max_conditions=whole_number(max_conditions, "max_conditions", least=1, most=MAX_CONDITIONS),
        exponent=_exponent(quality),
        min_support=support_threshold(min_support, len(values)),
        max_overlap=float(max_overlap),
        is_exact=_is_first(search, "search", ("exact", "beam")),
        sign=1 if _is_first(direction, "direction", ("higher", "lower")) else -1,
    )
    with running(n_jobs, progress, unit="branches") as run:
        context, schema, conditions = _scaled(table, weights, Run(run.n_threads))
        whole = Search(context, values, weights[weights > 0], request)
        found = [attributes for attributes, _ in whole.run(run)]
    described = [tuple(conditions[index] for index in each) for each in found]
    return Subgroups(whole, target, schema, found, described)


def _is_first(value: object, name: str, choices: tuple[str, str]) -> bool:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be {choices[0]!r} or {choices[1]!r}, not {value!r}")
    return value == choices[0]


def _exponent(quality: object) -> float:
    if isinstance(quality, str) and quality in _EXPONENTS:
        return _EXPONENTS[quality]
    if isinstance(quality, Real) and not isinstance(quality, bool) and 0 <= float(quality) < np.inf:
        return float(quality)
    raise ValueError(f"quality must be 'binomial', 'wracc' or a number from 0 up, not {quality!r}")


def _of_attributes(
    labels: Sequence[Hashable], names: Sequence[str], *, has_labels: bool
) -> tuple[Schema, list[Condition]]:
    fields = (Field(label, name, "boolean") for label, name in zip(labels, names, strict=True))
    return Schema(tuple(fields), has_labels), [Condition(at, "true") for at in range(len(labels))]


def _scaled(
    table: Any, weights: NDArray[np.float64], run: Run
) -> tuple[Context, Schema, list[Condition]]:
    """The context to search, and the condition of each of its attributes."""
    if isinstance(table, Context):
        names = [*map(str, table.attributes)]
        described = _of_attributes(table.attributes, names, has_labels=True)
        return _weighted(table_of(table), weights), *described
    are_named = is_frame(table)
    labels: list[Any] = column_labels(table)
    names = distinct_names(str(label) if are_named else f"x{label}" for label in labels).tolist()
    index = table.index if nw.dependencies.is_pandas_dataframe(table) else None
    objects: Any = range(len(weights)) if index is None or not index.is_unique else index
    if hasattr(objects, "step"):
        objects = range(objects.start, objects.stop, objects.step)
    if packed := _as_boolean(table, objects, names):
        return _weighted(packed, weights), *_of_attributes(labels, names, has_labels=are_named)
    schema, columns = fit_schema(table, np.sign(weights), min_rows=MIN_ROWS)
    bins = BinnedTable(schema, columns, weights[weights > 0], run)
    core = CoreConditions(bins.core, _N_BINS, run)
    conditions = [bins.condition(*predicate) for predicate in core.predicates()]
    if not weights.all():
        objects = [objects[row] for row in np.flatnonzero(weights)]
    attributes = distinct_names(condition.text(schema) for condition in conditions)
    return Context(core.to_context(run), objects, attributes), schema, conditions


def _as_boolean(table: Any, objects: Sequence[Hashable], names: list[str]) -> NamedTable | None:
    """The table packed as it is, if all its cells are 0 or 1."""
    try:
        if nw.dependencies.is_pandas_dataframe(table):
            kinds = {dtype.kind for dtype in table.dtypes}
            if not kinds <= set("biuf"):
                return None
            if kinds != {"b"}:
                pack_table(table.head(_TRIAL_ROWS), range(min(_TRIAL_ROWS, len(table))), names)
        elif is_frame(table) or table.dtype.kind not in "biuf":
            return None
        return pack_table(table, objects, names)
    except ValueError:
        return None


def _weighted(table: NamedTable, weights: NDArray[np.float64]) -> Context:
    if weights.all():
        return Context(table)
    rows, every = (
        np.flatnonzero(weights).astype(np.int32),
        np.arange(table.shape[1], dtype=np.int32),
    )
    return Context(
        table.cells.select(rows, every), table.objects.at(rows), table.attributes.sequence
    )
