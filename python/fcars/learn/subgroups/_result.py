"""The subgroups that a search found."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fcars._extras import needs_extra
from fcars._native.arguments import whole_number
from fcars._native.names import Names, visible
from fcars._native.running import running
from fcars._native.sets import Indices, as_sets
from fcars._native.stored import restoring
from fcars.fca._concepts import Concepts
from fcars.fca._context import Context, table_of
from fcars.learn._text import aligned, number, spelled
from fcars.learn._upgrades import conjunctions_v1, schema_v1
from fcars.learn._weights import checked_weights
from fcars.learn.subgroups._search import Request, Search
from fcars.learn.subgroups._statistics import Statistics, measure
from fcars.learn.subgroups._target import Target, describe, read_target, split_off, target_values
from fcars.results.display import MAX_ROWS, table_html
from fcars.results.lists import ResultList
from fcars.tables import conditions as tests
from fcars.tables.conditions import Condition
from fcars.tables.schema import Schema

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

_VERSION = 2
_MAX_PERMUTATIONS = 1_000_000


class Subgroup(NamedTuple):
    """The rows that meet some conditions. Index a `Subgroups` to get one."""

    #: The names of the conditions, all of which a row must meet.
    conditions: tuple[Hashable, ...]
    #: The number of its rows.
    support: int
    #: The target's mean in it, which for a class is that class's share.
    mean: float
    #: Its mean over that of all rows.
    lift: float
    quality: float


Subgroup.__module__ = "fcars"


class Subgroups(ResultList[Subgroup]):
    """The result of `subgroups`, best first.

    An integer index gives a `Subgroup`. A slice, a Boolean mask or a list of positions gives
    `Subgroups`. It holds the conditions and the target of every row, for `p_values`.
    """

    __module__ = "fcars"
    _noun = "subgroups"

    def __init__(
        self,
        search: Search,
        target: Target,
        schema: Schema,
        attributes: list[list[int]],
        conditions: list[tuple[Condition, ...]],
    ) -> None:
        self._search, self._target, self._schema = search, target, schema
        self._attributes, self._conditions = attributes, conditions

    def _extents(self) -> Iterator[Indices]:
        cells = table_of(self._search.context).cells
        return (cells.extent(np.array(each, np.int32)) for each in self._attributes)

    def _measure(self, extents: Any, values: Any, weights: Any) -> list[Statistics]:
        is_class = self._target["positive"] is not None
        return measure(extents, values, weights, self._search.request, is_class=is_class)

    @cached_property
    def _statistics(self) -> list[Statistics]:
        return self._measure(self._extents(), self._search.values, self._search.weights)

    @cached_property
    def _names(self) -> list[tuple[Hashable, ...]]:
        names = table_of(self._search.context).attributes
        return [names.at(np.array(each, np.int32)) for each in self._attributes]

    @cached_property
    def _whole(self) -> Statistics:
        return self._measure([slice(None)], self._search.values, self._search.weights)[0]

    @cached_property
    def concepts(self) -> Concepts:
        """The same sets of rows as concepts, each with every condition that all its rows meet."""
        cells = table_of(self._search.context).cells
        intents = [cells.intent(extent) for extent in self._extents()]
        sets = as_sets(np.cumsum([0, *map(len, intents)]), np.concatenate([[], *intents]))
        supports = np.array([each.support for each in self._statistics], dtype=np.int64)
        return Concepts(self._search.context, (sets, supports))

    def encode(self, X: Any) -> NDArray[np.bool_]:
        """For each row of ``X`` and each subgroup, whether the row is in it.

        The columns of a frame or a context are found by name, and those of an array by position.
        """
        if not isinstance(X, Context):
            return tests.encode(self._conditions, self._schema, X, owner="a subgroup")
        used = sorted({condition.column for each in self._conditions for condition in each})
        fields = tuple(self._schema.fields[column] for column in used)
        cells, _, attributes = table_of(X)
        wanted = _find(attributes, [field.label for field in fields])
        if not used:
            return np.zeros((X.shape[0], 0), dtype=bool)
        table = cells.select(np.arange(X.shape[0], dtype=np.int32), wanted).to_cells()
        moved = [
            [c._replace(column=used.index(c.column)) for c in each] for each in self._conditions
        ]
        return tests.encode(moved, Schema(fields, has_labels=False), table)

    def to_frame(self) -> pd.DataFrame:
        """A pandas frame with a row for each subgroup.

        Its columns are ``conditions``, ``support``, ``share`` (of all rows, by weight), ``mean``,
        ``low`` and ``high`` (a 95% interval for the mean), ``lift`` and ``quality``. The search
        picked these subgroups for their means, so on its own rows the intervals flatter them.
        Use `evaluate` on other rows for fair ones.
        """
        return self._frame(self._statistics)

    def evaluate(self, X: Any, y: Any, *, sample_weight: Any = None) -> pd.DataFrame:
        """The frame of `to_frame`, measured on other rows. ``y`` may name a column of ``X``."""
        X, y = split_off(X, y)
        members = self.encode(X)
        weights = checked_weights(sample_weight, len(members))
        values = target_values(read_target(y, len(members)), self._target)
        kept = weights > 0
        return self._frame(self._measure(members[kept].T, values[kept], weights[kept]))

    def _frame(self, statistics: list[Statistics]) -> pd.DataFrame:
        with needs_extra("io", "to_frame"):
            import pandas as pd

        frame = pd.DataFrame(statistics, columns=list(Statistics._fields), dtype=float)
        frame.insert(0, "conditions", pd.Series(self._names, dtype=object))
        return frame.astype({"support": np.int64})

    def p_values(
        self,
        n_permutations: int = 200,
        random_state: Any = None,
        *,
        n_jobs: int | None = -1,
        progress: bool = False,
    ) -> NDArray[np.float64]:
        """For each subgroup, the chance that a search of pure noise finds one as good.

        The search is run again on ``n_permutations`` shuffles of the target (Westfall and Young
        1993). So the p-values allow for all the descriptions that were tried, and none is below
        ``1 / (n_permutations + 1)``.
        """
        count = whole_number(n_permutations, "n_permutations", least=1, most=_MAX_PERMUTATIONS)
        # A shuffle that ties must count, whatever the rounding.
        qualities = np.array([each.quality for each in self._statistics]) * (1 - 1e-9)
        if not len(self):
            return np.zeros(0)
        with running(n_jobs, progress, unit="shuffles", total=count) as run:
            best = np.sort(self._search.best_by_chance(qualities.min(), count, random_state, run))
        return np.asarray((1 + count - np.searchsorted(best, qualities)) / (1 + count))

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw each subgroup's mean, interval and size beside the whole table's.

        It draws the first 50 at most; index the list to see others.
        """
        with needs_extra("plot", "plot"):
            from fcars.draw._findings import plot_subgroups

        return plot_subgroups(
            [("all rows",), *self._names],
            [self._whole, *self._statistics],
            describe(self._target),
            ax,
            is_class=self._target["positive"] is not None,
        )

    def __len__(self) -> int:
        return len(self._attributes)

    def _item(self, chosen: int) -> Subgroup:
        each = self._statistics[chosen]
        return Subgroup(self._names[chosen], each.support, each.mean, each.lift, each.quality)

    def _take(self, chosen: NDArray[np.intp]) -> Subgroups:
        attributes = [self._attributes[index] for index in chosen]
        conditions = [self._conditions[index] for index in chosen]
        return Subgroups(self._search, self._target, self._schema, attributes, conditions)

    def _mean(self, mean: float) -> str:
        return number(mean) if self._target["positive"] is None else f"{mean:.1%}"

    def _caption(self) -> str:
        side = "high" if self._search.request.sign > 0 else "low"
        return (
            f"{len(self):,} subgroup{'s' * (len(self) != 1)} where {describe(self._target)} is "
            f"{side}; in all {self._whole.support:,} rows it is {self._mean(self._whole.mean)}"
        )

    def _row(self, index: int) -> list[object]:
        each = self[index]
        figures = f"{each.support:,}", self._mean(each.mean), f"{each.lift:.2f}"
        return [index, *figures, spelled(map(visible, each.conditions))]

    def _as_text(self, max_rows: int, p_values: NDArray[np.float64] | None = None) -> str:
        rows = [[*_HEADER], *map(self._row, range(min(len(self), max_rows)))]
        if p_values is not None:
            for row, cell in zip(rows, ["p", *map("{:.2g}".format, p_values)], strict=False):
                row.insert(-1, cell)
        rest = ["…"] * (len(self) > max_rows)
        return "\n".join([self._caption(), *(aligned(rows) if len(self) else []), *rest])

    def __repr__(self) -> str:
        return self._as_text(MAX_ROWS)

    def _repr_html_(self) -> str:
        return table_html(self._caption(), _HEADER, len(self), self._row)

    def __getstate__(self) -> dict[str, Any]:
        return {
            "version": _VERSION,
            "search": {**self._search._asdict(), "request": self._search.request._asdict()},
            "target": self._target,
            "schema": self._schema.stored(),
            "attributes": self._attributes,
            "conditions": tests.stored(self._conditions),
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        with restoring(state, "list of subgroups", _VERSION):
            request = Request(**state["search"]["request"])
            self._search = Search(**{**state["search"], "request": request})
            self._target, self._attributes = state["target"], state["attributes"]
            if state["version"] == 1:
                columns = state["columns"]
                schema = schema_v1(columns["labels"], has_labels=columns["are_named"])
                self._schema, self._conditions = conjunctions_v1(schema, state["conditions"])
            else:
                self._schema = Schema.restored(state["schema"])
                self._conditions = tests.restored(state["conditions"])


_HEADER: list[object] = ["", "rows", "mean", "lift", "conditions"]


def _find(names: Names, wanted: list[Hashable]) -> Indices:
    try:
        return names.find(wanted)
    except KeyError as error:
        raise ValueError(f"X lacks a column that the subgroups use: {error.args[0]}") from None
