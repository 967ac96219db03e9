"""What rules say that baskets lack."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fcars._core.contexts import check_sets
from fcars._native.names import Names, listed
from fcars._native.sets import are_equal, as_sets, positions_in, set_at, take
from fcars._native.stored import restoring
from fcars.baskets._rule import Rule
from fcars.results.columns import Columns, NameCodes, NameSets
from fcars.results.lists import ResultTable

_VERSION = 1


class Recommendation(NamedTuple):
    """An attribute that a basket lacks, and the best `Rule` that concludes it."""

    attribute: Hashable
    rule: Rule


Recommendation.__module__ = "fcars"


class Recommendations(ResultTable[list[Recommendation]]):
    """The result of `Rules.recommend`, with an entry for each basket.

    An integer index gives a basket's list of `Recommendation`, the best first. A slice, a Boolean
    mask or a list of positions gives `Recommendations`. Its frame has a row for each
    recommendation, with the columns ``basket``, ``rank``, ``attribute``, and those of its rule.
    """

    __module__ = "fcars"
    _noun = "baskets"
    _header = ("basket", "recommended")

    def __init__(self, baskets: Names, offers: NameSets, rules: ResultTable[Rule]) -> None:
        self._baskets = baskets
        self._attributes, self._names = offers
        # One for each attribute of each basket, end to end.
        self._rules = rules

    def __len__(self) -> int:
        return len(self._baskets.sequence)

    def _item(self, position: int) -> list[Recommendation]:
        names = self._names.at(set_at(self._attributes, position))
        first = int(self._attributes[0][position])
        return [Recommendation(name, self._rules[rule]) for rule, name in enumerate(names, first)]

    def _take(self, positions: NDArray[np.intp]) -> Recommendations:
        baskets = Names(self._baskets.at(positions.astype(np.int32)), len(positions), "basket")
        offers = NameSets(take(self._attributes, positions), self._names)
        _, rules = positions_in(self._attributes, positions)
        return Recommendations(baskets, offers, self._rules[rules])

    def _row(self, position: int) -> list[object]:
        offers = listed(self._names, set_at(self._attributes, position))
        return [self._baskets.sequence[position], offers]

    def _columns(self) -> Columns:
        offsets, items = self._attributes
        baskets = np.repeat(np.arange(len(self), dtype=np.int32), np.diff(offsets))
        return {
            "basket": NameCodes(baskets, self._baskets),
            "rank": np.arange(len(items)) - offsets[baskets] + 1,
            "attribute": NameCodes(items, self._names),
            **self._rules._columns(),
        }

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Recommendations):
            return NotImplemented
        is_alike = (self._baskets, self._rules) == (other._baskets, other._rules)
        return is_alike and are_equal(self._attributes, other._attributes)

    def __repr__(self) -> str:
        return f"<Recommendations: {len(self._rules):,} attributes for {len(self):,} baskets>"

    def __getstate__(self) -> dict[str, Any]:
        return {
            "version": _VERSION,
            "baskets": self._baskets.stored(),
            "attributes": self._attributes,
            "rules": self._rules,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        with restoring(state, "list of recommendations", _VERSION):
            attributes, rules = as_sets(*state["attributes"]), state["rules"]
            names = rules._outline.attributes
            check_sets(attributes, len(names.sequence))
            if len(rules) != len(attributes[1]):
                raise ValueError("it does not have one rule for each attribute")
            baskets = Names(state["baskets"], len(attributes[0]) - 1, "basket")
            Recommendations.__init__(self, baskets, NameSets(attributes, names), rules)
