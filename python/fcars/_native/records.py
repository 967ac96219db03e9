"""Contexts and results as plain records, for the layers that are not `fca`."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias, TypedDict

import numpy as np
from numpy.typing import NDArray

from fcars._core.contexts import CoreContext
from fcars._core.runtime import ensure_memory
from fcars._native.arguments import whole_number
from fcars._native.names import Names
from fcars._native.running import running
from fcars._native.sets import Indices, Sets

Counts: TypeAlias = NDArray[np.int64]
# What the core returns. Intents and supports:
ConceptArrays: TypeAlias = tuple[Sets, Counts]
# Concepts, and the number of ones that each is the first to cover:
FactorArrays: TypeAlias = tuple[ConceptArrays, Counts]


class Limits(NamedTuple):
    """When a search for factors stops."""

    ones_to_cover: int
    max_factors: int


class RuleBounds(NamedTuple):
    """Which association rules to find. The sides list the attributes allowed, unless all are."""

    min_support: int
    max_size: int | None
    min_confidence: float
    min_lift: float
    max_conclusion_size: int
    premise: list[int] | None
    conclusion: list[int] | None
    drop_redundant: bool


class Text(NamedTuple):
    """Separated values, in chunks that end where lines do."""

    chunks: Iterator[bytes]
    n_bytes: int
    separator: str
    first_line: int


class Buffers(NamedTuple):
    """A batch of one column, laid out as in Arrow."""

    n_lines: int
    values: NDArray[np.uint8]
    #: Where each value begins, and the last one ends, unless all have one width.
    offsets: NDArray[np.int64] | None = None
    #: Each line's position among the values, if they are a dictionary.
    indices: Indices | None = None
    #: A bit for each line that has a value, from `first_bit` on.
    validity: NDArray[np.uint8] | None = None
    first_bit: int = 0


class Outline(NamedTuple):
    """All that itemsets and rules keep of their context: no row, and no object's name."""

    n_objects: int
    attributes: Names

    def __str__(self) -> str:
        return f"the {self.n_objects:,} × {len(self.attributes.sequence):,} context"

    def stored(self) -> dict[str, Any]:
        shape = self.n_objects, len(self.attributes.sequence)
        return {"shape": shape, "attributes": self.attributes.stored()}

    @classmethod
    def restored(cls, state: dict[str, Any]) -> Outline:
        # Version 1 of both held the whole context.
        if state["version"] == 1:
            return cls(
                state["context"].shape[0], Names.distinct(state["context"].attributes, "attribute")
            )
        n_objects, width = (whole_number(n, "a size", most=2**31) for n in state["shape"])
        return cls(n_objects, Names(state["attributes"], width, "attribute"))


class NamedTable(NamedTuple):
    """A context: the core's table, with the names of its rows and columns."""

    cells: CoreContext
    objects: Names
    attributes: Names

    @classmethod
    def of(
        cls,
        cells: CoreContext,
        objects: Iterable[Hashable] | None = None,
        attributes: Iterable[Hashable] | None = None,
    ) -> NamedTable:
        """Check the names. The default ones are the positions."""
        n_rows, width = cells.shape
        return cls(cells, Names(objects, n_rows, "object"), Names(attributes, width, "attribute"))

    @property
    def shape(self) -> tuple[int, int]:
        return self.cells.shape

    @property
    def outline(self) -> Outline:
        return Outline(self.shape[0], self.attributes)


@dataclass(frozen=True)
class ConceptRecord:
    table: NamedTable
    intents: Sets
    supports: Counts

    def __len__(self) -> int:
        return len(self.supports)

    def intent_list(self) -> list[Indices]:
        return np.split(self.intents[1], self.intents[0])[1:-1]

    def extents(self, n_jobs: int = -1) -> Sets:
        n_entries = int(self.supports.sum())
        ensure_memory(5 * n_entries, f"the extents of {len(self):,} concepts")
        with running(n_jobs, is_small=n_entries <= 100_000) as run:
            return self.table.cells.extents(self.intents, run)


@dataclass(frozen=True)
class LatticeRecord(ConceptRecord):
    min_support: int
    #: A row (upper, lower) for each pair of neighbours.
    edges: Indices
    #: A function, because most diagrams do not show it and it can take long.
    stability: Callable[[], NDArray[np.float64]]
    caption: str


@dataclass(frozen=True)
class FactorRecord(ConceptRecord):
    #: The ones that each factor is the first to cover.
    gains: Counts
    coverage: NDArray[np.float64]
    lower_bound: int | None
    #: The factors of each object. They need not be all those whose attributes it has.
    codes: Callable[[], CoreContext]
    missing: CoreContext | None


class Settings(TypedDict):
    """How RMCS's members vote."""

    weights: NDArray[np.float64]
    locality: float
    max_correction: float


class Evidence(TypedDict):
    """What RMCS keeps of its held-out rows."""

    labels: Indices
    expected: NDArray[np.float64]
    object_weights: NDArray[np.float64]
    accuracy: NDArray[np.float64]
