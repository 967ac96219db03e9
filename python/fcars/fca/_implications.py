"""Implications as logic: what follows from them, with no table."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable, Sequence, Set
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fcars._core import lattice as lattice_core
from fcars._core import logic as core
from fcars._core.contexts import check_sets
from fcars._core.runtime import ensure_memory
from fcars._native.names import Names, listed, visible
from fcars._native.running import Run, running
from fcars._native.sets import Sets, as_sets, set_at, take
from fcars._native.stored import restoring
from fcars.baskets._rule import Rule
from fcars.baskets._rules import Rules, rule_sides
from fcars.draw import rule_table
from fcars.fca._concepts import Concepts
from fcars.results.columns import Columns, NameSets
from fcars.results.lists import ResultTable
from fcars.tables.context import BaseContext

#: A pair of a premise and a conclusion, or a `Rule`.
ImplicationLike: TypeAlias = Sequence[Iterable[Hashable]] | Rule

_VERSION = 1


class Implication(NamedTuple):
    """Whatever has the premise has the conclusion. Index an `Implications` to get one."""

    premise: tuple[Hashable, ...]
    conclusion: tuple[Hashable, ...]

    def __str__(self) -> str:
        return " → ".join(", ".join(map(visible, side)) or "∅" for side in self)


Implication.__module__ = "fcars"


class Implications(ResultTable[Implication]):
    """An immutable list of implications, and what follows from them.

    Parameters
    ----------
    implications : iterable of (premise, conclusion), or Rules
        Each side is a collection of attributes. A string is one attribute.

    Examples
    --------
    >>> import fcars
    >>> known = fcars.Implications([("duck", "bird"), ("bird", ["feathers", "eggs"])])
    >>> known.closure(["duck"])
    ('duck', 'bird', 'feathers', 'eggs')
    >>> known.entails("eggs", "bird")
    False
    """

    __module__ = "fcars"
    _noun = "implications"
    _header = Implication._fields

    def __init__(self, implications: Iterable[ImplicationLike] = ()) -> None:
        self._names: Names
        self._sides: tuple[Sets, Sets]
        if isinstance(implications, Implications):
            self._names, self._sides = implications._names, implications._sides
        elif isinstance(implications, Rules):
            for position in np.flatnonzero(implications.confidences < 1):
                _require_no_exceptions(implications[position])
            self._names, self._sides = implications._outline.attributes, rule_sides(implications)
        else:
            pairs = list(map(_as_pair, implications))
            names = dict.fromkeys(chain.from_iterable(chain.from_iterable(pairs)))
            self._names = Names(names, len(names), "attribute")
            self._sides = as_sides(pairs, self._names)

    @property
    def attributes(self) -> tuple[Hashable, ...]:
        """The attributes in order of first mention, or those of the context that gave the rules."""
        return self._names.all

    def closure(self, attributes: Iterable[Hashable]) -> tuple[Hashable, ...]:
        """The attributes with all that follows from them. Those of no implication come last."""
        given, known = _as_side(attributes), set(self.attributes)
        start = self._names.find([name for name in given if name in known])
        closure = self._names.at(core.closure(self._sides, len(known), start))
        return *closure, *(name for name in given if name not in known)

    def entails(self, premise: Iterable[Hashable], conclusion: Iterable[Hashable]) -> bool:
        """Whether this implication holds in every table in which those of the list hold."""
        return set(_as_side(conclusion)) <= set(self.closure(premise))

    def basis(self) -> Implications:
        """The canonical (Duquenne–Guigues) basis: the fewest implications that say the same.

        Examples
        --------
        >>> import fcars
        >>> known = fcars.Implications([("a", "b"), ("b", "c"), ("a", "c")])
        >>> [str(implication) for implication in known.basis()]
        ['a → b, c', 'b → c']
        """
        sides = core.basis(self._sides, len(self.attributes), Run())
        return implications_of(self._names, sides)

    def to_latex(self) -> str:
        """A LaTeX ``tabular`` with a row for each implication."""
        return rule_table((premise, conclusion, ()) for premise, conclusion in self)

    def __len__(self) -> int:
        return len(self._sides[0][0]) - 1

    def _item(self, position: int) -> Implication:
        return Implication(*(self._names.at(set_at(side, position)) for side in self._sides))

    def _take(self, positions: NDArray[np.intp]) -> Implications:
        premises, conclusions = (take(side, positions) for side in self._sides)
        return implications_of(self._names, (premises, conclusions))

    def _row(self, position: int) -> list[str]:
        return [listed(self._names, set_at(side, position)) or "∅" for side in self._sides]

    def _columns(self) -> Columns:
        premises, conclusions = (NameSets(side, self._names) for side in self._sides)
        return {"premise": premises, "conclusion": conclusions}

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Implications):
            return NotImplemented
        own, others = ([tuple(map(set, pair)) for pair in each] for each in (self, other))
        return own == others

    def __repr__(self) -> str:
        return f"<Implications: {len(self):,} between {len(self.attributes):,} attributes>"

    def __getstate__(self) -> dict[str, Any]:
        return {"version": _VERSION, "attributes": list(self.attributes), "sides": self._sides}

    def __setstate__(self, state: dict[str, Any]) -> None:
        with restoring(state, "list of implications", _VERSION):
            self._names = Names(state["attributes"], len(state["attributes"]), "attribute")
            premises, conclusions = (as_sets(*side) for side in state["sides"])
            for side in (premises, conclusions):
                check_sets(side, len(self.attributes))
            if len(premises[0]) != len(conclusions[0]):
                raise ValueError("it does not have both sides of each implication")
            self._sides = premises, conclusions


def implications_of(names: Names, sides: tuple[Sets, Sets]) -> Implications:
    implications = Implications()
    implications._names, implications._sides = names, sides
    return implications


def as_sides(pairs: Sequence[Implication], names: Names) -> tuple[Sets, Sets]:
    """The premises and the conclusions, as positions among `names`."""
    premises, conclusions = [p.premise for p in pairs], [p.conclusion for p in pairs]
    return positions_of(premises, names), positions_of(conclusions, names)


def positions_of(sets: Sequence[Sequence[Hashable]], names: Names) -> Sets:
    return as_sets(np.cumsum([0, *map(len, sets)]), names.find(chain.from_iterable(sets)))


def _as_side(attributes: Iterable[Hashable]) -> tuple[Hashable, ...]:
    if isinstance(attributes, str) or not isinstance(attributes, Iterable):
        return (attributes,)
    # The order of a set changes from run to run.
    in_order = sorted(attributes, key=repr) if isinstance(attributes, Set) else attributes
    return tuple(dict.fromkeys(in_order))


def _as_pair(item: ImplicationLike) -> Implication:
    if isinstance(item, Rule):
        _require_no_exceptions(item)
        return Implication(item.premise, item.conclusion)
    if not isinstance(item, tuple | list) or len(item) != 2:
        raise TypeError(
            f"an implication is a pair (premise, conclusion), such as (['a', 'b'], ['c']), "
            f"not {item!r}"
        )
    return Implication(*map(_as_side, item))


def _require_no_exceptions(rule: Rule) -> None:
    if rule.confidence < 1:
        raise ValueError(
            f"the rule {rule} has exceptions; to take it as an implication all the same, "
            "pass (rule.premise, rule.conclusion)"
        )


def implication_basis(
    concepts: Concepts, threshold: int, n_jobs: int | None, progress: bool
) -> Rules:
    """The Duquenne–Guigues basis, from all concepts with at least `threshold` objects."""
    context = concepts._context
    native = context._table, concepts._intents, concepts.supports, threshold
    is_small = len(concepts) < 5_000 and context.shape[1] < 200
    try:
        if threshold == 0:
            _ensure_room_for_disjoint_pairs(context, np.diff(concepts._intents[0]))
        with running(
            n_jobs, progress, unit="concepts", total=len(concepts), is_small=is_small
        ) as run:
            return Rules(context._named.outline, lattice_core.implication_basis(native, run))
    except MemoryError as error:
        advice = "raise min_support"
        if threshold == 0:
            advice = (
                "pass min_support=1 or more, which leaves out the implications "
                "whose premise no object has"
            )
        raise MemoryError(f"{str(error) or 'out of memory'}; {advice}") from None


def _ensure_room_for_disjoint_pairs(context: BaseContext, intent_sizes: NDArray[Any]) -> None:
    """Refuse at once what would fill the memory slowly.

    If two attributes each add only themselves to the top, and no object has both, they are the
    premise of an implication whose conclusion is all other attributes.
    """
    top_size = int(intent_sizes[0])
    n_pairs = math.comb(np.count_nonzero(intent_sizes == top_size + 1), 2)
    # So few are not worth a pass over the rows.
    if n_pairs < 100_000:
        return
    row_sizes = np.diff(context._table.to_sets()[0]).astype(np.float64) - top_size
    n_disjoint = max(n_pairs - int(row_sizes @ (row_sizes - 1) / 2), 0)
    ensure_memory(4 * n_disjoint * (context.shape[1] - top_size - 2), "the implications")
