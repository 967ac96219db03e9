"""Concepts, one and many."""

from __future__ import annotations

from collections.abc import Hashable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fcars._core.contexts import check_sets
from fcars._native.names import listed
from fcars._native.records import ConceptArrays, ConceptRecord
from fcars._native.sets import (
    Indices,
    are_equal,
    as_sets,
    set_at,
    take,
    to_csr,
)
from fcars._native.stored import restoring
from fcars.results.columns import Columns, NameSets, as_arrow, as_frame
from fcars.results.lists import ResultTable
from fcars.tables.context import BaseContext

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa
    from scipy.sparse import csr_array

_VERSION = 1


class Concept:
    """A maximal all-ones rectangle of a context. Index a `Concepts` to get one."""

    def __init__(self, context: BaseContext, attributes: Indices, support: int) -> None:
        self._context = context
        self._attributes = attributes
        self._support = support

    @property
    def extent(self) -> tuple[Hashable, ...]:
        """The names of its objects, in the context's order."""
        return self._context._objects.at(self._context._table.extent(self._attributes))

    @property
    def intent(self) -> tuple[Hashable, ...]:
        """The names of its attributes, in the context's order."""
        return self._context._attributes.at(self._attributes)

    @property
    def support(self) -> int:
        """The number of its objects."""
        return self._support

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Concept):
            return NotImplemented
        return self.intent == other.intent and (
            self._context is other._context or self.extent == other.extent
        )

    def __hash__(self) -> int:
        return hash((self.intent, self.support))

    def __repr__(self) -> str:
        return f"Concept(intent={self.intent!r}, support={self.support})"

    def __reduce__(self) -> tuple[Any, ...]:
        # Stored as a list of one, which has a version.
        intents = as_sets([0, len(self._attributes)], self._attributes)
        alone = Concepts(self._context, (intents, np.array([self._support], dtype=np.int64)))
        return Concepts.__getitem__, (alone, 0)


class Concepts(ResultTable[Concept]):
    """An immutable list of concepts of one context, held in flat arrays.

    An integer index gives a `Concept`. A slice, a Boolean mask or a list of positions gives
    `Concepts`.

    Examples
    --------
    >>> import fcars
    >>> top = fcars.Context.from_sets(["ab", "ac", "c"]).top_concepts()
    >>> top.supports
    array([3, 2, 2])
    >>> top[1].intent, top[1].extent
    (('a',), (0, 1))
    >>> len(top[top.supports < 3])
    2
    """

    _noun = "concepts"
    _header = ("intent", "extent", "support")

    def __init__(self, context: BaseContext, arrays: ConceptArrays) -> None:
        self._context = context
        self._intents, self._supports = arrays
        for array in (*self._intents, self._supports):
            array.flags.writeable = False

    @property
    def supports(self) -> NDArray[np.int64]:
        """The number of objects of each concept."""
        return self._supports

    @cached_property
    def intents(self) -> csr_array[np.bool_, tuple[int, int]]:
        """A Boolean sparse matrix of concepts by attributes."""
        return to_csr(self._intents, self._context.shape[1])

    @cached_property
    def extents(self) -> csr_array[np.bool_, tuple[int, int]]:
        """A Boolean sparse matrix of concepts by objects, derived on first use."""
        return to_csr(concept_record(self).extents(), self._context.shape[0])

    def to_frame(self, *, extents: bool = False) -> pd.DataFrame:
        """A pandas frame with the columns ``intent`` and ``support``.

        Parameters
        ----------
        extents : bool, default=False
            Add the column ``extent``, which is often far larger than the rest.
        """
        return as_frame(self._columns(extents), f"a frame of {len(self):,} concepts")

    def to_arrow(self, *, extents: bool = False) -> pa.Table:
        """The columns of `to_frame` as a pyarrow table, which is far quicker to make."""
        return as_arrow(self._columns(extents))

    def _columns(self, extents: bool = False) -> Columns:
        intents = NameSets(self._intents, self._context._attributes)
        columns: Columns = {"intent": intents, "support": self._supports}
        if extents:
            columns["extent"] = NameSets(concept_record(self).extents(), self._context._objects)
        return columns

    def __len__(self) -> int:
        return len(self._supports)

    def _take(self, positions: NDArray[np.intp]) -> Concepts:
        return Concepts(self._context, (take(self._intents, positions), self._supports[positions]))

    def _row(self, position: int) -> list[object]:
        (cells, objects, attributes), intent = self._context._named, set_at(self._intents, position)
        extent = listed(objects, cells.extent(intent))
        return [listed(attributes, intent), extent, f"{self._supports[position]:,}"]

    def _item(self, position: int) -> Concept:
        attributes = set_at(self._intents, position)
        return Concept(self._context, attributes, int(self._supports[position]))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Concepts):
            return NotImplemented
        return (
            self._context == other._context
            and are_equal(self._intents, other._intents)
            and np.array_equal(self._supports, other._supports)
        )

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {len(self):,} concepts of {self._context._named.outline}>"

    def __getstate__(self) -> dict[str, Any]:
        offsets, items = self._intents
        return {
            "version": _VERSION,
            "context": self._context,
            "offsets": offsets,
            "items": items,
            "supports": self._supports,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        with restoring(state, "list of concepts", _VERSION):
            intents = as_sets(state["offsets"], state["items"])
            check_sets(intents, state["context"]._table.shape[1])
            supports = np.require(state["supports"], np.int64, ["C", "A"])
            if supports.shape != (len(intents[0]) - 1,):
                raise ValueError("it does not have one support for each intent")
            Concepts.__init__(self, state["context"], (intents, supports))


def concept_record(concepts: Concepts) -> ConceptRecord:
    return ConceptRecord(concepts._context._named, concepts._intents, concepts.supports)
