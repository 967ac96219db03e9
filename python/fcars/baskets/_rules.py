"""Implications and association rules."""

from __future__ import annotations

import warnings
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fcars._core import association
from fcars._core.contexts import check_sets
from fcars._extras import needs_extra
from fcars._native.arguments import one_of, whole_number
from fcars._native.names import listed
from fcars._native.records import NamedTable, Outline
from fcars._native.running import Run, running
from fcars._native.sets import (
    Indices,
    Sets,
    are_equal,
    as_sets,
    concatenate,
    set_at,
    take,
)
from fcars._native.stored import restoring
from fcars.baskets._new_baskets import BasketReader
from fcars.baskets._recommendations import Recommendations
from fcars.baskets._rule import Rule
from fcars.draw import rule_table
from fcars.results.columns import Columns, NameSets
from fcars.results.display import MAX_ROWS, aligned
from fcars.results.lists import ResultTable

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

# Premises, conclusions, and the numbers of objects with the premise, both sides and the conclusion.
RuleArrays: TypeAlias = tuple[Sets, Sets, NDArray[np.int64]]
Floats: TypeAlias = NDArray[np.float64]

COLUMNS = ("premise", "conclusion", "support", "confidence", "lift")
#: Each measure of a rule, with the property of `Rules` that holds it.
MEASURES = {name: f"{name}s" for name in (*COLUMNS[2:], "leverage", "conviction", "p_value")}
_VERSION = 2


class Rules(ResultTable[Rule]):
    """An immutable list of rules of one context, held in flat arrays.

    An integer index gives a `Rule`. A slice, a Boolean mask or a list of positions gives `Rules`.
    Its columns are ``premise``, ``conclusion`` and the measures, and a recommender's ``weight``.

    Examples
    --------
    >>> import fcars
    >>> rules = fcars.Context.from_sets(["ab", "ab", "a", "c"]).lattice(1).rules()
    >>> [str(rule) for rule in rules[rules.lifts > 1]]
    ['a → b']
    """

    __module__ = "fcars"
    _noun = "rules"
    _header = COLUMNS

    def __init__(
        self,
        outline: Outline,
        arrays: RuleArrays,
        corrected: Floats | None = None,
        weights: Floats | None = None,
    ) -> None:
        self._outline = outline
        self._premises, self._conclusions, counts = arrays
        self._counts = counts.reshape(-1, 3)
        self._counts.flags.writeable = False
        # The logarithms of the p-values, if the search corrected them.
        self._corrected = corrected
        self._weights = weights
        # For each ranking that `recommend` has used: the rules in that order, and their index.
        self._indexes: dict[str | None, tuple[NDArray[np.intp], association.RuleIndex]] = {}

    @property
    def supports(self) -> NDArray[np.int64]:
        """The support of each rule."""
        return self._counts[:, 1]

    @cached_property
    def confidences(self) -> Floats:
        """The confidence of each rule."""
        return _ratio(self.supports, self._counts[:, 0], undefined=1.0)

    @cached_property
    def lifts(self) -> Floats:
        """The lift of each rule."""
        premise, both, conclusion = self._counts.T
        return _ratio(both * self._outline.n_objects, premise * conclusion, undefined=np.nan)

    @cached_property
    def leverages(self) -> Floats:
        """The share of objects with both sides, less what independent sides would give."""
        (premise, both, conclusion), n = self._counts.T, self._outline.n_objects
        return _ratio(both * n - premise * conclusion, np.full(len(self), n * n), undefined=np.nan)

    @cached_property
    def convictions(self) -> Floats:
        """How many times as often each rule would fail by chance. Infinite if it never fails."""
        (premise, both, conclusion), n = self._counts.T, self._outline.n_objects
        return _ratio((n - conclusion) * premise, (premise - both) * n, undefined=np.inf)

    @cached_property
    def p_values(self) -> Floats:
        """Fisher's exact test, one-sided. Only those of `Context.best_rules` are corrected."""
        p_values = np.exp(self._ln_p_values)
        p_values.flags.writeable = False
        return p_values

    @cached_property
    def _ln_p_values(self) -> Floats:
        if self._corrected is not None:
            return self._corrected
        with running(-1, is_small=len(self) < 10_000) as run:
            return association.ln_p_values(self._counts.ravel(), self._outline.n_objects, run)

    def best(self, k: int | None = None, *, by: str = "leverage") -> Self:
        """The `k` best rules, or all of them, the best first.

        Parameters
        ----------
        k : int, optional
        by : {"leverage", "support", "confidence", "lift", "conviction", "p_value"}
            The highest comes first, but the lowest p-value. Ties go to the higher confidence, then
            the higher lift, the higher support, the shorter premise and the earlier rule.
        """
        return self[self._order(len(self) if k is None else whole_number(k, "k"), by)]

    def _order(self, k: int, by: str) -> NDArray[np.intp]:
        one_of(by, "by", MEASURES)
        key = self._ln_p_values if by == "p_value" else -getattr(self, MEASURES[by])
        among = np.arange(len(self))
        if k < len(self):
            # NaN sorts last, and compares as not greater.
            among = among[~(key > np.partition(key, k)[k])]
        ties = np.diff(self._premises[0]), -self.supports, -self.lifts, -self.confidences
        return among[np.lexsort([column[among] for column in (*ties, key)])[:k]]

    def evaluate(self, baskets: Any, *, n_jobs: int | None = -1) -> pd.DataFrame:
        """The frame of `to_frame`, measured on other objects, such as later orders.

        `baskets` is a `Context`, or anything else that `recommend` takes. The p-values are not
        corrected, since these objects did not choose the rules. A rule whose premise no object has
        gets NaN as its confidence, lift and conviction.

        Examples
        --------
        >>> import fcars
        >>> rules = fcars.Context.from_sets([["tea", "jam"], ["tea"], ["rye"]] * 20).best_rules()
        >>> rules.evaluate([["jam"], ["jam", "tea"]])[["premise", "conclusion", "confidence"]]
          premise conclusion  confidence
        0  (jam,)     (tea,)         0.5
        """
        table, sides = self._reader.read(baskets), rule_sides(self)
        with running(n_jobs, is_small=len(self) < 1_000) as run:
            counts = association.count_rules(table.cells, sides, run)
        measured = Rules(table.outline, (*sides, counts), weights=self._weights)
        frame = measured.to_frame()
        frame.loc[measured._counts[:, 0] == 0, ["confidence", "conviction"]] = np.nan
        return frame

    @cached_property
    def _reader(self) -> BasketReader:
        return BasketReader(self._outline.attributes)

    def recommend(
        self,
        baskets: Any,
        k: int = 5,
        *,
        by: str | None = None,
        n_jobs: int | None = -1,
        progress: bool = False,
    ) -> Recommendations:
        """For each basket, the best attributes that it lacks, each with its rule.

        A rule applies to a basket that has its whole premise. Rules with a lift of 1 or less are
        not used. The first call builds an index, which later ones share.

        Parameters
        ----------
        baskets : collections of names, a mapping to such, a `Context` or a Boolean table
            Names that the rules' context lacks are ignored, but 38 and "38" are one name. A table
            with no column names must have that context's columns.
        k : int, default=5
            The most attributes for one basket.
        by : str, optional
            Rank each attribute by its best rule in this measure, as in `best`. By default the rules
            of `Context.recommender` add up their weights, and others go by "confidence".
        n_jobs, progress
            As in `Context.concepts`.

        Examples
        --------
        >>> import fcars
        >>> orders = fcars.Context.from_sets([["tea", "jam"], ["tea", "jam"], ["tea"], ["rye"]])
        >>> [(attribute, rule)] = orders.association_rules(2).recommend([["jam", "figs"]])[0]
        >>> attribute, str(rule), rule.confidence
        ('tea', 'jam → tea', 1.0)
        """
        k, table = whole_number(k, "k"), self._reader.read(baskets)
        if by is not None or self._weights is None:
            one_of(by := "confidence" if by is None else by, "by", MEASURES)
        n_baskets = table.shape[0]
        is_small = n_baskets + (0 if by in self._indexes else len(self)) < 2_000
        with running(n_jobs, progress, unit="baskets", total=n_baskets, is_small=is_small) as run:
            if by not in self._indexes:
                self._indexes[by] = self._index(by, Run(run.n_threads))
            order, index = self._indexes[by]
            offers, chosen = index.recommend(table.cells.to_sets(), k, run)
        if len(self) and not len(order):
            warnings.warn("no rule has a lift above 1, so nothing is recommended", stacklevel=2)
        rules = self._take(order[chosen])
        return Recommendations(table.objects, NameSets(offers, table.attributes), rules)

    def _index(self, by: str | None, run: Run) -> tuple[NDArray[np.intp], association.RuleIndex]:
        weights = self._weights if by is None else None
        if weights is None:
            order = self._order(len(self), str(by))
        else:
            order = np.argsort(-weights, kind="stable")
        order = order[self.leverages[order] > 0]
        sides = take(self._premises, order), take(self._conclusions, order)
        return order, association.RuleIndex(sides, _at(weights, order), run)

    def plot(self, ax: Axes | None = None, *, top: int = 20, by: str = "leverage") -> Axes:
        """Draw the lift, confidence and support of the `top` rules, ranked as in `best`."""
        rules, names = self.best(whole_number(top, "top"), by=by), self._outline.attributes
        with needs_extra("plot", "plot"):
            from fcars.draw._rules import plot_rules

        sides = [
            (listed(names, premise) or "∅", listed(names, conclusion))
            for premise, conclusion in map(rules._sides, range(len(rules)))
        ]
        return plot_rules(sides, rules.supports, rules.confidences, rules.lifts, ax)

    def to_latex(self) -> str:
        """A LaTeX ``tabular`` with a row for each rule, with its support and confidence."""
        rows = ((r.premise, r.conclusion, (f"{r.support:,}", f"{r.confidence:.2f}")) for r in self)
        return rule_table(rows, ("support", "confidence"))

    def __len__(self) -> int:
        return len(self._counts)

    def _take(self, positions: NDArray[np.intp]) -> Rules:
        sides = take(self._premises, positions), take(self._conclusions, positions)
        extras = _at(self._corrected, positions), _at(self._weights, positions)
        return Rules(self._outline, (*sides, self._counts[positions]), *extras)

    def _row(self, position: int) -> list[object]:
        sides = (listed(self._outline.attributes, side) or "∅" for side in self._sides(position))
        if self._counts[position, 0] == 0:
            return [next(sides), "(no object has the premise)", 0, "", ""]
        measures = f"{self.confidences[position]:.3f}", f"{self.lifts[position]:.3f}"
        return [*sides, f"{self.supports[position]:,}", *measures]

    def _columns(self) -> Columns:
        return {
            "premise": NameSets(self._premises, self._outline.attributes),
            "conclusion": NameSets(self._conclusions, self._outline.attributes),
            **{name: getattr(self, values) for name, values in MEASURES.items()},
            **({} if self._weights is None else {"weight": self._weights}),
        }

    def _sides(self, position: int) -> list[Indices]:
        return [set_at(side, position) for side in (self._premises, self._conclusions)]

    def _item(self, position: int) -> Rule:
        premise, conclusion = map(self._outline.attributes.at, self._sides(position))
        confidence, lift = float(self.confidences[position]), float(self.lifts[position])
        return Rule(premise, conclusion, int(self.supports[position]), confidence, lift)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Rules):
            return NotImplemented
        return (
            self._outline == other._outline
            and np.array_equal(self._counts, other._counts)
            and are_equal(self._premises, other._premises)
            and are_equal(self._conclusions, other._conclusions)
        )

    def __repr__(self) -> str:
        return f"<Rules: {len(self):,} rules of {self._outline}>"

    def __str__(self) -> str:
        if not len(self):
            reason = "" if self._corrected is None else "\nNo rule stands out from chance."
            return f"{self!r}{reason}"
        rows = ([i, *self._row(i)] for i in range(min(len(self), MAX_ROWS)))
        lines = aligned([["", *COLUMNS], *rows], "><<>>>")
        return "\n".join([repr(self), *lines, *["…"] * (len(self) > MAX_ROWS)])

    def __getstate__(self) -> dict[str, Any]:
        return {
            "version": _VERSION,
            **self._outline.stored(),
            "premises": self._premises,
            "conclusions": self._conclusions,
            "counts": self._counts,
            "corrected": self._corrected,
            "weights": self._weights,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        with restoring(state, "list of rules", _VERSION):
            premises, conclusions = as_sets(*state["premises"]), as_sets(*state["conclusions"])
            outline, counts = Outline.restored(state), np.require(state["counts"], np.int64)
            for side in (premises, conclusions):
                check_sets(side, len(outline.attributes.sequence))
                if counts.shape != (len(side[0]) - 1, 3):
                    raise ValueError("it does not have both sides and three counts for each rule")
            extras = [
                None if values is None else np.asarray(values, np.float64).reshape(len(counts))
                for values in (state.get("corrected"), state.get("weights"))
            ]
            Rules.__init__(self, outline, (premises, conclusions, counts), *extras)


def _at(values: Floats | None, positions: NDArray[np.intp]) -> Floats | None:
    return None if values is None else values[positions]


def _ratio(above: NDArray[np.int64], below: NDArray[np.int64], *, undefined: float) -> Floats:
    ratio = np.full(len(above), undefined)
    np.divide(above, below, out=ratio, where=below != 0)
    ratio.flags.writeable = False
    return ratio


def joined(first: Rules, second: Rules) -> Rules:
    """Two lists of rules of one context, end to end."""
    premises = concatenate(first._premises, second._premises)
    conclusions = concatenate(first._conclusions, second._conclusions)
    counts = np.concatenate((first._counts, second._counts))
    return Rules(first._outline, (premises, conclusions, counts))


def rule_sides(rules: Rules) -> tuple[Sets, Sets]:
    """The premises and the conclusions, as positions of attributes."""
    return rules._premises, rules._conclusions


def measured_rule(table: NamedTable, premise: Indices, conclusion: Indices) -> Rule:
    """Any rule, with its measures counted in the context."""
    premise, conclusion = np.unique(premise), np.setdiff1d(conclusion, premise)
    sides = as_sets([0, len(premise)], premise), as_sets([0, len(conclusion)], conclusion)
    return Rules(table.outline, (*sides, association.count_rules(table.cells, sides, Run())))[0]
