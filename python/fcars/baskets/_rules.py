"""Implications and association rules."""

from __future__ import annotations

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
from fcars._native.running import running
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
from fcars.baskets._recommendations import Recommendations, read_baskets
from fcars.baskets._rule import Rule
from fcars.draw import rule_table
from fcars.results.columns import Columns, NameSets
from fcars.results.lists import ResultTable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Premises, conclusions, and the numbers of objects with the premise, both sides and the conclusion.
RuleArrays: TypeAlias = tuple[Sets, Sets, NDArray[np.int64]]

COLUMNS = ("premise", "conclusion", "support", "confidence", "lift")
#: Each measure of a rule, with the property of `Rules` that holds it.
MEASURES = {name: f"{name}s" for name in (*COLUMNS[2:], "leverage", "conviction", "p_value")}
_VERSION = 2


class Rules(ResultTable[Rule]):
    """An immutable list of rules of one context, held in flat arrays.

    An integer index gives a `Rule`. A slice, a Boolean mask or a list of positions gives `Rules`.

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

    def __init__(self, outline: Outline, arrays: RuleArrays) -> None:
        self._outline = outline
        self._premises, self._conclusions, counts = arrays
        self._counts = counts.reshape(-1, 3)
        self._counts.flags.writeable = False

    @property
    def supports(self) -> NDArray[np.int64]:
        """The support of each rule."""
        return self._counts[:, 1]

    @cached_property
    def confidences(self) -> NDArray[np.float64]:
        """The confidence of each rule."""
        return _ratio(self.supports, self._counts[:, 0], undefined=1.0)

    @cached_property
    def lifts(self) -> NDArray[np.float64]:
        """The lift of each rule."""
        premise, both, conclusion = self._counts.T
        return _ratio(both * self._outline.n_objects, premise * conclusion, undefined=np.nan)

    @cached_property
    def leverages(self) -> NDArray[np.float64]:
        """The share of objects with both sides, less what independent sides would give."""
        (premise, both, conclusion), n = self._counts.T, self._outline.n_objects
        return _ratio(both * n - premise * conclusion, np.full(len(self), n * n), undefined=np.nan)

    @cached_property
    def convictions(self) -> NDArray[np.float64]:
        """How many times as often each rule would fail by chance. Infinite if it never fails."""
        (premise, both, conclusion), n = self._counts.T, self._outline.n_objects
        return _ratio((n - conclusion) * premise, (premise - both) * n, undefined=np.inf)

    @cached_property
    def p_values(self) -> NDArray[np.float64]:
        """Fisher's exact test, one-sided. It is not corrected for the number of rules tried."""
        with running(-1, is_small=len(self) < 10_000) as run:
            p_values = association.p_values(self._counts.ravel(), self._outline.n_objects, run)
        p_values.flags.writeable = False
        return p_values

    def best(self, k: int | None = None, *, by: str = "lift") -> Self:
        """The `k` best rules, or all of them, the best first.

        Parameters
        ----------
        k : int, optional
        by : {"support", "confidence", "lift", "leverage", "conviction", "p_value"}, default="lift"
            The highest comes first, but the lowest p-value. Ties go to the higher confidence, then
            the higher lift, the higher support, the shorter premise and the earlier rule.
        """
        one_of(by, "by", MEASURES)
        k = len(self) if k is None else whole_number(k, "k")
        key = getattr(self, MEASURES[by]) * (1 if by == "p_value" else -1)
        among = np.arange(len(self))
        if k < len(self):
            # NaN sorts last, and compares as not greater.
            among = among[~(key > np.partition(key, k)[k])]
        ties = np.diff(self._premises[0]), -self.supports, -self.lifts, -self.confidences
        return self[among[np.lexsort([column[among] for column in (*ties, key)])[:k]]]

    def recommend(
        self,
        baskets: Any,
        k: int = 5,
        *,
        by: str = "confidence",
        n_jobs: int | None = -1,
        progress: bool = False,
    ) -> Recommendations:
        """For each basket, the best attributes that it lacks, each with its rule.

        A rule applies to a basket that has its whole premise. Each attribute is ranked by the best
        rule that applies and concludes it.

        Parameters
        ----------
        baskets : collections of names, a mapping to such, a `Context` or a Boolean table
            Names that the rules' context lacks are ignored. A table with no column names must have
            that context's columns.
        k : int, default=5
            The most attributes for one basket.
        by : str, default="confidence"
            The measure that ranks the rules, as in `best`.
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
        k, names = whole_number(k, "k"), self._outline.attributes
        ranked = self.best(by=by)
        labels, rows = read_baskets(baskets, names)
        n_baskets = len(labels.sequence)
        is_small = n_baskets + len(self) < 2_000
        with running(n_jobs, progress, unit="baskets", total=n_baskets, is_small=is_small) as run:
            attributes, chosen = association.recommend(rule_sides(ranked), rows, k, run)
        return Recommendations(labels, NameSets(attributes, names), ranked[chosen])

    def plot(self, ax: Axes | None = None, *, top: int = 20, by: str = "lift") -> Axes:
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
        return Rules(self._outline, (*sides, self._counts[positions]))

    def _row(self, position: int) -> list[object]:
        sides = (listed(self._outline.attributes, side) or "∅" for side in self._sides(position))
        measures = f"{self.confidences[position]:.3f}", f"{self.lifts[position]:.3f}"
        return [*sides, f"{self.supports[position]:,}", *measures]

    def _columns(self) -> Columns:
        return {
            "premise": NameSets(self._premises, self._outline.attributes),
            "conclusion": NameSets(self._conclusions, self._outline.attributes),
            **{name: getattr(self, values) for name, values in MEASURES.items()},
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

    def __getstate__(self) -> dict[str, Any]:
        return {
            "version": _VERSION,
            **self._outline.stored(),
            "premises": self._premises,
            "conclusions": self._conclusions,
            "counts": self._counts,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        with restoring(state, "list of rules", _VERSION):
            premises, conclusions = as_sets(*state["premises"]), as_sets(*state["conclusions"])
            outline, counts = Outline.restored(state), np.require(state["counts"], np.int64)
            for side in (premises, conclusions):
                check_sets(side, len(outline.attributes.sequence))
                if counts.shape != (len(side[0]) - 1, 3):
                    raise ValueError("it does not have both sides and three counts for each rule")
            Rules.__init__(self, outline, (premises, conclusions, counts))


def _ratio(
    above: NDArray[np.int64], below: NDArray[np.int64], *, undefined: float
) -> NDArray[np.float64]:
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
    attribute_sets = premise, np.union1d(premise, conclusion), conclusion
    counts = np.array([len(table.cells.extent(attributes)) for attributes in attribute_sets])
    sides = as_sets([0, len(premise)], premise), as_sets([0, len(conclusion)], conclusion)
    return Rules(table.outline, (*sides, counts))[0]
