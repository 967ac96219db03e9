"""The data of a context. `fcars.Context` adds the searches, whose results can then refer to it."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fcars._core.contexts import CoreContext
from fcars._native.records import NamedTable
from fcars._native.running import Run, running
from fcars._native.sets import as_sets, to_csr
from fcars._native.stored import restoring
from fcars.tables.boolean import as_frame, pack_table

if TYPE_CHECKING:
    import pandas as pd
    from scipy.sparse import csr_array

_VERSION = 1


class BaseContext:
    """A Boolean table with names, its derivation operators and its stored form."""

    def __init__(
        self,
        table: Any,
        objects: Iterable[Hashable] | None = None,
        attributes: Iterable[Hashable] | None = None,
    ) -> None:
        self._named: NamedTable = pack_table(
            table._named if isinstance(table, BaseContext) else table, objects, attributes
        )
        self._table, self._objects, self._attributes = self._named

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of objects and attributes."""
        return self._table.shape

    @property
    def objects(self) -> tuple[Hashable, ...]:
        """The names of the rows."""
        return self._objects.all

    @property
    def attributes(self) -> tuple[Hashable, ...]:
        """The names of the columns."""
        return self._attributes.all

    def to_numpy(self) -> NDArray[np.bool_]:
        """The table as a new Boolean array."""
        return self._table.to_cells()

    def to_sparse(self) -> csr_array[np.bool_, tuple[int, int]]:
        """The table as a new Boolean CSR array."""
        return to_csr(self._table.to_sets(), self.shape[1])

    def to_frame(self) -> pd.DataFrame:
        """The table as a new pandas frame, with the objects as its index."""
        return as_frame(self._named)

    def extent(self, attributes: Iterable[Hashable]) -> tuple[Hashable, ...]:
        """The objects that have all of the attributes."""
        return self._objects.at(self._table.extent(self._attributes.find(attributes)))

    def intent(self, objects: Iterable[Hashable]) -> tuple[Hashable, ...]:
        """The attributes that all of the objects have."""
        return self._attributes.at(self._table.intent(self._objects.find(objects)))

    def closure(self, attributes: Iterable[Hashable]) -> tuple[Hashable, ...]:
        """The attributes of every object that has all of the given ones."""
        extent = self._table.extent(self._attributes.find(attributes))
        return self._attributes.at(self._table.intent(extent))

    def _running(
        self, n_jobs: int | None, progress: bool = False, unit: str = "concepts"
    ) -> AbstractContextManager[Run]:
        # A side of 12 allows 4,096 concepts: finding them is quicker than starting threads.
        is_small = min(self.shape) <= 12 and max(self.shape) <= 10_000
        return running(n_jobs, progress, unit=unit, is_small=is_small)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, BaseContext):
            return NotImplemented
        return self is other or (
            self._table == other._table
            and self._objects == other._objects
            and self._attributes == other._attributes
        )

    def __hash__(self) -> int:
        return hash((self.shape, self._table.n_ones, self.attributes))

    def __repr__(self) -> str:
        n_objects, n_attributes = self.shape
        n_ones = self._table.n_ones
        return f"<Context: {n_objects:,} objects × {n_attributes:,} attributes, {n_ones:,} crosses>"

    def __getstate__(self) -> dict[str, Any]:
        n_objects, n_attributes = self.shape
        state: dict[str, Any] = {
            "version": _VERSION,
            "n_attributes": n_attributes,
            "objects": self._objects.stored(),
            "attributes": self._attributes.stored(),
        }
        if 8 * self._table.n_ones > n_objects * n_attributes:
            state["bits"] = np.packbits(self.to_numpy(), axis=1)
        else:
            state["offsets"], state["items"] = self._table.to_sets()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        with restoring(state, "context", _VERSION):
            n_attributes = state["n_attributes"]
            if "bits" in state:
                if state["bits"].shape[1:] != ((n_attributes + 7) // 8,):
                    raise ValueError(f"its rows do not have {n_attributes} attributes")
                table = CoreContext.from_cells(
                    np.unpackbits(state["bits"], axis=1, count=n_attributes)
                )
            else:
                table = CoreContext.from_sets(
                    as_sets(state["offsets"], state["items"]), n_attributes
                )
            BaseContext.__init__(self, table, state["objects"], state["attributes"])


def table_of(context: BaseContext) -> NamedTable:
    """The context as a plain record. ``Context(table)`` is the way back."""
    return context._named
