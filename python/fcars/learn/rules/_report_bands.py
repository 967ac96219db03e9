"""The groups and bands that a report may show: each has five rows or more, or none."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import date
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fcars._native.names import visible
from fcars.learn.rules._evaluation import Rows, split
from fcars.learn.rules._fitting import Floats
from fcars.learn.rules._stability import Bands, Spread, joined
from fcars.tables.categories import as_category, written
from fcars.tables.fields import MIN_ROWS

_MAX_GROUPS, _MAX_PERIODS = 60, 24
_PERIOD_NAME = re.compile(
    r"(^|[\W_])(date|day|week|month|quarter|year|period|vintage|cohort)$", re.I
)
_PERIOD = re.compile(
    r"(19|20)\d\d([-/ ]?[QHMW]?\d\d?([-/]\d\d?)?)?|[QH][1-4]([-/ ]?\d{2,4})?"
    r"|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-/ ]\d{2,4}",
    re.I,
)


class Group(NamedTuple):
    label: str
    rows: Rows


class Band(NamedTuple):
    label: str
    rows: Rows
    #: The share of the rows that these are compared with.
    before: float


def shown_groups(by: pd.Series[Any], counts: Floats) -> list[Group]:
    """Dates become periods. The smallest groups are pooled, so that none can be worked out."""
    labels, groups = split(as_periods(by))
    sizes = np.bincount(
        np.repeat(np.arange(len(groups)), [*map(len, groups)]), counts[np.concatenate(groups)]
    )
    order = np.argsort(sizes, kind="stable")
    n_pooled = max(int((sizes < MIN_ROWS).sum()), len(sizes) - _MAX_GROUPS)
    if n_pooled and sizes[order[:n_pooled]].sum() < MIN_ROWS:
        n_pooled += 1
    shown = [Group(_label(labels[at]), groups[at]) for at in np.sort(order[n_pooled:])]
    if n_pooled:
        rows = np.concatenate([groups[at] for at in order[:n_pooled]])
        shown.append(Group(f"({n_pooled:,} others)", rows))
    return shown


def are_periods(by: pd.Series[Any]) -> bool:
    """Whether groups are spans of time, by their type, their name or their values."""
    if isinstance(as_periods(by).dtype, pd.PeriodDtype) or _PERIOD_NAME.search(str(by.name)):
        return True
    return all(_PERIOD.fullmatch(_label(value)) for value in by.dropna().unique())


def _label(value: Any) -> str:
    return "(missing)" if pd.isna(value) else visible(written(as_category(value)))


def as_periods(by: pd.Series[Any]) -> pd.Series[Any]:
    """Days, months, quarters or years: the shortest of which there are few enough."""
    if by.dtype == object and by.notna().any() and all(isinstance(v, date) for v in by.dropna()):
        by = pd.to_datetime(by.map(lambda at: pd.Timestamp(at).tz_localize(None)))
    if by.dtype.kind != "M":
        return by
    local = pd.Series(pd.DatetimeIndex(by).tz_localize(None), name=by.name)
    for unit in "DMQY":
        if (periods := local.dt.to_period(unit)).nunique() <= _MAX_PERIODS:
            break
    return periods


def hidden_cells(sizes: Floats, others: Floats) -> Any:
    """Which parts of a known total to leave blank, given the rows of each and of its complement.

    One that is too small takes others with it, so that subtracting the rest does not reveal it.
    """

    def is_small(size: Any) -> Any:
        return (size > 0) & (size < MIN_ROWS)

    is_hidden = is_small(sizes) | is_small(others)
    for place in np.argsort(sizes, kind="stable"):
        if any(is_small(each[is_hidden].sum()) and each[place] for each in (sizes, others)):
            is_hidden[place] = True
    return is_hidden


def shown_bands(spread: Spread, counts: Floats, names: list[str] | None = None) -> Iterator[Band]:
    """A small band joins its neighbour. `names` stand in for the cuts' own text."""
    groups = joined(sizes := spread.bands.sizes(spread.codes, counts))
    # Missing cells and other categories are named only if there are or were some.
    is_named = (sizes + spread.shares > 0) | (
        np.arange(len(sizes)) < len(sizes) - 1 - (spread.bands.field.kind == "category")
    )
    names = names or [visible(written(cut)) for cut in spread.bands.cuts]
    for group in np.unique(groups):
        places = np.flatnonzero((groups == group) & is_named)
        rows, before = np.flatnonzero(groups[spread.codes] == group), spread.shares[places].sum()
        if len(rows) or before:
            yield Band(_band_label(spread.bands, places.tolist(), names), rows, float(before))


def _band_label(bands: Bands, places: list[int], names: list[str]) -> str:
    last = len(names)
    known = [place for place in places if place <= last]
    parts = []
    if bands.field.kind == "category":
        parts = [names[place] if place < last else "other or new" for place in known]
    elif bands.field.kind == "boolean" and last == 1:
        parts = [("false", "true")[place] for place in known]
    elif known:
        low, high = known[0] - 1, known[-1]
        if low >= 0 and high < last:
            parts = [f"{names[low]} to <{names[high]}"]
        else:
            parts = [f"≥{names[low]}" if low >= 0 else f"<{names[high]}" if high < last else "any"]
    return ", ".join(parts + ["missing"] * (len(known) < len(places)))
