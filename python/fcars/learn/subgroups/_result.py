"""The subgroups that a search found."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fcars._core.subgroups import CorePredicate, log_p_values
from fcars._extras import needs_extra
from fcars._native.arguments import whole_number
from fcars._native.names import Names
from fcars._native.running import Run, running
from fcars._native.sets import Indices, as_sets
from fcars._native.stored import restoring
from fcars.fca._concepts import Concepts
from fcars.fca._context import Context, table_of
from fcars.learn._rows import check_row_order
from fcars.learn._upgrades import conjunctions_v1, schema_v1
from fcars.learn._weights import WeightKind, read_weights
from fcars.learn.subgroups import _text
from fcars.learn.subgroups._sample import Sample
from fcars.learn.subgroups._search import Found, Request, Search
from fcars.learn.subgroups._space import Space
from fcars.learn.subgroups._statistics import Extent, Statistics, measure
from fcars.learn.subgroups._target import Target, read_target, split_off, target_values
from fcars.results.display import MAX_ROWS, aligned, table_html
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
    #: The target's mean in it, which for a class is that class's share. With a treatment it is
    #: the mean effect: the mean of the treated rows less that of the others.
    mean: float
    #: Its mean over that of all rows. It is NaN with a treatment or a negative value.
    lift: float
    quality: float
    #: Its mean less that of all rows.
    difference: float = math.nan
    #: At least the chance that a search of pure noise finds one as clear. NaN with ``alpha=None``.
    p_value: float = math.nan


Subgroup.__module__ = "fcars"


class _About(NamedTuple):
    """What all subgroups of one search share."""

    target: Target
    treatment: Target | None
    request: Request
    schema: Schema
    whole: Statistics
    n_found: int


class _Entry(NamedTuple):
    names: tuple[Hashable, ...]
    conditions: tuple[Condition, ...]
    statistics: Statistics
    #: Like the search, these are not saved.
    predicates: Sequence[CorePredicate] = ()


class Subgroups(ResultList[Subgroup]):
    """The result of `subgroups`, best first.

    An integer index gives a `Subgroup`. A slice, a Boolean mask or a list of positions gives
    `Subgroups`. A pickle holds the conditions and figures, and nothing of any row.
    """

    __module__ = "fcars"
    _noun = "subgroups"

    def __init__(self, about: _About, entries: list[_Entry], search: Search | None) -> None:
        self._about, self._entries, self._search = about, entries, search

    @property
    def is_exact(self) -> bool:
        """Whether the search covered every description. If not, it was a beam."""
        return self._about.request.search == "exact"

    @property
    def left_out(self) -> dict[Hashable, str]:
        """The columns that were not searched, each with the reason."""
        return self._about.schema.left_out

    def _search_for(self, use: str) -> Search:
        if self._search is None:
            raise ValueError(
                f"{use} needs the rows, which saved subgroups do not hold; search again"
            )
        return self._search

    @cached_property
    def concepts(self) -> Concepts:
        """The same sets of rows as concepts, each with every condition that all its rows meet."""
        space = self._search_for("concepts").space
        context = space.to_context(each for entry in self._entries for each in entry.predicates)
        extents = [space.extent(entry.predicates) for entry in self._entries]
        intents = [*map(table_of(context).cells.intent, extents)]
        sets = as_sets(np.cumsum([0, *map(len, intents)]), np.concatenate([[], *intents]))
        return Concepts(context, (sets, np.array([*map(len, extents)], dtype=np.int64)))

    def encode(self, X: Any) -> NDArray[np.bool_]:
        """For each row of ``X`` and each subgroup, whether the row is in it.

        The columns of a frame or a context are found by name, and those of an array by position.
        """
        conditions, schema = [entry.conditions for entry in self._entries], self._about.schema
        if not isinstance(X, Context):
            return tests.encode(conditions, schema, X, owner="a subgroup")
        used = sorted({condition.column for each in conditions for condition in each})
        fields = tuple(schema.fields[column] for column in used)
        cells, _, attributes = table_of(X)
        wanted = _find(attributes, [field.label for field in fields])
        if not used:
            return np.zeros((X.shape[0], 0), dtype=bool)
        table = cells.select(np.arange(X.shape[0], dtype=np.int32), wanted).to_cells()
        moved = [[c._replace(column=used.index(c.column)) for c in each] for each in conditions]
        return tests.encode(moved, Schema(fields, has_labels=False), table)

    def to_frame(self) -> pd.DataFrame:
        """A pandas frame with a row for each subgroup.

        Its columns are those of a `Subgroup`, ``share`` (of all rows, by weight), and ``low`` and
        ``high``: a 95% interval for the mean, widened to allow for the search. With a treatment,
        ``control`` and ``treated`` are the means of the two arms.
        """
        return self._frame([entry.statistics for entry in self._entries])

    def evaluate(
        self,
        X: Any,
        y: Any,
        *,
        treatment: Any = None,
        sample_weight: Any = None,
        weight_kind: WeightKind = None,
    ) -> pd.DataFrame:
        """The frame of `to_frame`, measured on rows that the search has not seen.

        No search chose these rows, so each interval and one-sided p-value is an ordinary one.
        ``y`` and ``treatment`` may name columns of ``X``.
        """
        target, arm, request, *_ = self._about
        check_row_order(X, y=y, treatment=treatment, sample_weight=sample_weight)
        X, y = split_off(X, y)
        if arm is not None:
            X, treatment = split_off(X, treatment, "treatment")
        elif treatment is not None:
            raise ValueError("these subgroups were found without a treatment; leave it out")
        members = self.encode(X)
        n_rows = len(members)
        weights = read_weights(sample_weight, n_rows, weight_kind)
        treated = arm and target_values(read_target(treatment, n_rows, "treatment"), arm) > 0
        sample = Sample.of(target_values(read_target(y, n_rows), target), weights, treated)
        masks = list(members[weights.counts > 0].T)
        differences = (entry.statistics.difference for entry in self._entries)
        signs = [1.0 if request.sign else math.copysign(1, each) for each in differences]
        logs = log_p_values(masks, signs, sample.for_core(request.sign, is_tested=True), Run())
        extents = (Extent(mask, 0, log_p) for mask, log_p in zip(masks, logs, strict=True))
        is_class = target["positive"] is not None
        return self._frame(measure(extents, sample, request, is_class=is_class)[1:])

    def _frame(self, statistics: list[Statistics]) -> pd.DataFrame:
        with needs_extra("io", "to_frame"):
            import pandas as pd

        frame = pd.DataFrame(statistics, columns=list(Statistics._fields), dtype=float)
        names = [entry.names for entry in self._entries]
        frame.insert(0, "conditions", pd.Series(names, dtype=object))
        unused = ["lift"] if self._about.treatment else ["control", "treated"]
        return frame.drop(columns=unused).astype({"support": np.int64})

    def p_values(
        self,
        n_permutations: int = 200,
        random_state: Any = None,
        *,
        n_jobs: int | None = -1,
        progress: bool = False,
    ) -> NDArray[np.float64]:
        """For each subgroup, the chance that a search of pure noise finds as high a quality.

        This tests a list that was made with ``alpha=None``. The search is run again on
        ``n_permutations`` shuffles of the target (Westfall and Young 1993), so no p-value is below
        ``1 / (n_permutations + 1)``, nor below the subgroup's own ``p_value``.
        """
        count = whole_number(n_permutations, "n_permutations", least=1, most=_MAX_PERMUTATIONS)
        if self._about.treatment is not None:
            raise ValueError("no shuffle keeps a treatment's overall effect; use each p_value")
        if not len(self):
            return np.zeros(0)
        search = self._search_for("p_values")
        # A shuffle that ties must count, whatever the rounding.
        qualities = np.array([each.quality for each in self]) * (1 - 1e-9)
        with running(n_jobs, progress, unit="shuffles", total=count) as run:
            best = np.sort(search.best_by_chance(qualities.min(), count, random_state, run))
        shuffled = (1 + count - np.searchsorted(best, qualities)) / (1 + count)
        # The shuffles move no thresholds, for which the own p-value allows.
        return np.asarray(np.fmax(shuffled, [each.p_value for each in self]))

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw each subgroup's mean, interval and size beside the whole table's.

        It draws the first 50 at most; index the list to see others.
        """
        with needs_extra("plot", "plot"):
            from fcars.draw._findings import plot_subgroups

        target, treatment = self._about.target, self._about.treatment
        is_class = target["positive"] is not None
        what = "" if treatment else "share with " if is_class else "mean of "
        return plot_subgroups(
            [("all rows",), *(entry.names for entry in self._entries)],
            [self._about.whole, *(entry.statistics for entry in self._entries)],
            what + _text.subject(target, treatment),
            ax,
            is_class=is_class,
        )

    def to_text(self, max_rows: int | None = None, p_values: Any = None) -> str:
        """The list as aligned text, with the result of `p_values` in it if you pass that."""
        entries = self._entries[:max_rows]
        if p_values is not None:
            pairs = zip(self._entries, p_values, strict=True)
            entries = [e._replace(statistics=e.statistics._replace(p_value=p)) for e, p in pairs]
        has_p = p_values is not None or self._about.request.alpha is not None
        header = _text.header(self._about.whole, self._about.treatment, has_p=has_p)
        rows = [
            [index, *_text.cells(entry.names, entry.statistics, self._about.target, header)]
            for index, entry in enumerate(entries[:max_rows])
        ]
        table = aligned([["", *header], *rows], ">" * len(header) + "<") if rows else []
        rest = ["…"] * (len(rows) < len(self))
        return "\n".join([self._caption(), *table, *rest, *self._notes()])

    def _caption(self) -> str:
        target, treatment, request, _, whole, _ = self._about
        return _text.caption(len(self), whole, target, treatment, request)

    def _notes(self) -> list[str]:
        notes = []
        if not self._about.n_found and self._about.request.alpha is not None:
            notes.append("No group stands out by more than chance would explain.")
        if not self.is_exact:
            notes.append("The search was a beam, which can miss subgroups.")
        if self.left_out:
            notes.append(_text.left_out(self.left_out))
        return notes

    def _columns(self) -> list[str]:
        has_p = self._about.request.alpha is not None
        return _text.header(self._about.whole, self._about.treatment, has_p=has_p)

    def _row(self, position: int) -> list[str]:
        entry = self._entries[position]
        return _text.cells(entry.names, entry.statistics, self._about.target, self._columns())

    def __repr__(self) -> str:
        return self.to_text(MAX_ROWS)

    def _repr_html_(self) -> str:
        caption = " ".join([f"{self._caption()}.", *self._notes()])
        return table_html(caption, ["", *self._columns()], len(self), lambda i: [i, *self._row(i)])

    def __len__(self) -> int:
        return len(self._entries)

    def _item(self, position: int) -> Subgroup:
        entry = self._entries[position]
        figures = (getattr(entry.statistics, name) for name in Subgroup._fields[1:])
        # Tuples that hold the very same NaN are equal.
        same: Any = (math.nan if math.isnan(figure) else figure for figure in figures)
        return Subgroup(entry.names, *same)

    def _take(self, positions: NDArray[np.intp]) -> Subgroups:
        return Subgroups(self._about, [self._entries[at] for at in positions], self._search)

    def __getstate__(self) -> dict[str, Any]:
        about = self._about
        return {
            "version": _VERSION,
            "target": about.target,
            "treatment": about.treatment,
            "request": about.request._asdict(),
            "schema": about.schema.stored(),
            "whole": about.whole._asdict(),
            "n_found": about.n_found,
            "names": [entry.names for entry in self._entries],
            "conditions": tests.stored(entry.conditions for entry in self._entries),
            "statistics": [entry.statistics._asdict() for entry in self._entries],
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        with restoring(state, "list of subgroups", _VERSION):
            if state["version"] == 1:
                vars(self).update(vars(_from_version_1(state)))
                return
            self._about = _About(
                state["target"],
                state["treatment"],
                Request(**state["request"]),
                Schema.restored(state["schema"]),
                Statistics(**state["whole"]),
                state["n_found"],
            )
            parts = state["names"], tests.restored(state["conditions"]), state["statistics"]
            self._entries = [
                _Entry(names, conditions, Statistics(**statistics))
                for names, conditions, statistics in zip(*parts, strict=True)
            ]
            self._search = None


def listed(
    search: Search, found: Sequence[Found], target: Target, treatment: Target | None
) -> Subgroups:
    space, sample, request = search
    extents = (Extent(each.rows(), each.cost, each.log_p) for each in found)
    whole, *statistics = measure(extents, sample, request, is_class=target["positive"] is not None)
    entries = [
        _Entry(
            tuple(map(space.name, each.predicates)),
            tuple(map(space.for_new_rows, each.predicates)),
            figures,
            each.predicates,
        )
        for each, figures in zip(found, statistics, strict=True)
    ]
    about = _About(target, treatment, request, space.schema, whole, len(found))
    return Subgroups(about, entries, search)


def _from_version_1(state: dict[str, Any]) -> Subgroups:
    """Form 1 held a context of all the conditions, and each row's target and weight."""
    old, asked, columns = state["search"], state["search"]["request"], state["columns"]
    request = Request(
        **{name: asked[name] for name in Request._fields if name in asked},
        min_rest=1,
        search="exact" if asked["is_exact"] else "beam",
        alpha=None,
    )
    space = Space.of_context(old["context"], Run())
    sample = Sample(old["values"], old["weights"], np.ones(len(old["values"])))
    schema = schema_v1(columns["labels"], has_labels=columns["are_named"])
    schema, conjunctions = conjunctions_v1(schema, state["conditions"])
    tried = space.core.predicates()
    used = [[tried[attribute] for attribute in each] for each in state["attributes"]]
    extents = (
        Extent(
            space.extent(each), math.log(request.max_conditions * math.comb(len(tried), len(each)))
        )
        for each in used
    )
    is_class = state["target"]["positive"] is not None
    whole, *statistics = measure(extents, sample, request, is_class=is_class)
    entries = [
        _Entry(tuple(map(space.name, each)), conditions, figures, each)
        for each, conditions, figures in zip(used, conjunctions, statistics, strict=True)
    ]
    about = _About(state["target"], None, request, schema, whole, len(entries))
    return Subgroups(about, entries, Search(space, sample, request))


def _find(names: Names, wanted: list[Hashable]) -> Indices:
    try:
        return names.find(wanted)
    except KeyError as error:
        raise ValueError(f"X lacks a column that the subgroups use: {error.args[0]}") from None
