"""Factors whose objects are chosen, and do not just follow from their attributes."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fcars._core import factors as core
from fcars._core.contexts import CoreContext, check_sets
from fcars._native.arguments import whole_number
from fcars._native.records import FactorArrays
from fcars._native.running import Run
from fcars._native.sets import Sets, are_equal, as_sets, set_at, take
from fcars._native.stored import restoring
from fcars.factors._factorization import Factorization
from fcars.fca._concepts import Concepts
from fcars.tables.context import BaseContext

_VERSION = 1


class Factor(NamedTuple):
    """One factor of an `AssignedFactorization`: the names of its attributes and of its objects."""

    intent: tuple[Hashable, ...]
    extent: tuple[Hashable, ...]

    @property
    def support(self) -> int:
        """The number of its objects."""
        return len(self.extent)


Factor.__module__ = "fcars"


class Policy(NamedTuple):
    """How a row gets its factors."""

    #: Of a missed and of an extra cell. With None, no extra cell is allowed.
    costs: tuple[int, int] | None
    #: The most factors of a row, which then gets the fewest that fit best. With None, it gets
    #: every factor whose attributes it has.
    most: int | None


class AssignedFactorization(Factorization):
    """Factors that need not be concepts, with the objects that were assigned to each.

    `factorize` makes one for ``method="tolerant"``, under a limit on attributes or on an object's
    factors, and for ``fewest_assignments``. It has all that a `Factorization` has but `concepts`.

    Examples
    --------
    >>> import fcars
    >>> f = fcars.factorize([[1, 1, 1], [1, 0, 1], [1, 1, 1]], method="tolerant", max_factors=1)
    >>> f[0]
    Factor(intent=(0, 1, 2), extent=(0, 1, 2))
    >>> f.extra.toarray().astype(int)
    array([[0, 0, 0],
           [0, 1, 0],
           [0, 0, 0]])
    """

    __module__ = "fcars"
    _missing: CoreContext

    def __init__(
        self,
        context: BaseContext,
        missing: CoreContext,
        arrays: tuple[FactorArrays, Sets],
        policy: Policy,
        lower_bound: int | None = None,
    ) -> None:
        factors, self._extents = arrays
        super().__init__(context, factors, lower_bound)
        self._missing, self._policy = missing, policy
        self._allows_missing = policy.costs is not None
        for array in self._extents:
            array.flags.writeable = False

    @property
    def concepts(self) -> Concepts:
        """Not available, because these factors need not be concepts."""
        raise AttributeError(
            "these factors need not be concepts; use intents and extents, or index the factors"
        )

    def _extent_sets(self) -> Sets:
        return self._extents

    def _codes(self) -> CoreContext:
        return CoreContext.from_sets(self._extents, self._context.shape[0]).transposed()

    def _encode(self, ones: CoreContext, missing: CoreContext, run: Run) -> CoreContext:
        costs, most = self._policy
        if most is None:
            return super()._encode(ones, missing, run)
        return core.assign((ones, missing), self._concepts._intents, costs, most, run)

    def _item(self, position: int) -> Any:
        intent = self._concepts[position].intent
        return Factor(intent, self._context._objects.at(set_at(self._extents, position)))

    def _take(self, positions: NDArray[np.intp]) -> Factorization:
        arrays = self._measured(take(self._extents, positions), positions)
        return AssignedFactorization(
            self._context, self._missing, arrays, self._policy, self._lower_bound
        )

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, AssignedFactorization):
            return False if isinstance(other, Factorization) else NotImplemented
        return (
            super().__eq__(other)
            and are_equal(self._extents, other._extents)
            and (self._policy, self._missing) == (other._policy, other._missing)
        )

    def _remark(self) -> str:
        if not self._allows_missing:
            return super()._remark()
        n_missed = self._context._table.n_ones - int(self._gains.sum())
        return f", with {n_missed:,} missed and {self.extra.nnz:,} extra cells"

    def __getstate__(self) -> dict[str, Any]:
        return {
            "version": _VERSION,
            "factors": super().__getstate__(),
            "extents": self._extents,
            "missing": self._missing.to_sets(),
            "costs": self._policy.costs,
            "most": self._policy.most,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        with restoring(state, "factorization", _VERSION):
            super().__setstate__(state["factors"])
            context, extents = self._context, as_sets(*state["extents"])
            check_sets(extents, context.shape[0])
            if not np.array_equal(np.diff(extents[0]), self._concepts.supports):
                raise ValueError("its objects do not fit its supports")
            missing = CoreContext.from_sets(as_sets(*state["missing"]), context.shape[1])
            if missing.shape != context.shape:
                raise ValueError("its missing cells do not fit its table")
            costs, most = state["costs"], state["most"]
            if costs is not None:
                missed, extra = (whole_number(cost, "a cost", least=1) for cost in costs)
                costs = missed, extra
            most = None if most is None else whole_number(most, "its limit", least=1)
            factors = (self._concepts._intents, self._concepts.supports), self._gains
            AssignedFactorization.__init__(
                self, context, missing, (factors, extents), Policy(costs, most), self._lower_bound
            )
