"""Lists of index sets, as the core exchanges them: the two index arrays of a CSR matrix."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Indices: TypeAlias = NDArray[np.int32]
Sets: TypeAlias = tuple[NDArray[np.intp], Indices]


def as_sets(offsets: Any, items: Any) -> Sets:
    """The arrays in the types and layout that the core reads."""
    return np.require(offsets, np.intp, ["C", "A"]), np.require(items, np.int32, ["C", "A"])


def are_equal(sets: Sets, others: Sets) -> bool:
    return np.array_equal(sets[0], others[0]) and np.array_equal(sets[1], others[1])


def to_csr(sets: Sets, n_columns: int) -> csr_array[np.bool_, tuple[int, int]]:
    """A Boolean matrix with a row for each set. It shares the items' memory."""
    from scipy.sparse import csr_array

    offsets, items = sets
    # scipy would widen the items to match wider offsets.
    indptr = offsets.astype(np.int32) if len(items) < 2**31 else offsets
    ones = np.ones(len(items), dtype=np.bool_)
    return csr_array((ones, items, indptr), shape=(len(offsets) - 1, n_columns))


def set_at(sets: Sets, position: int) -> Indices:
    """A view of one set."""
    offsets, items = sets
    return items[offsets[position] : offsets[position + 1]]


def positions_in(sets: Sets, chosen: NDArray[np.intp]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The offsets that the chosen sets would have alone, and where their items are now."""
    starts = sets[0][chosen]
    sizes = sets[0][chosen + 1] - starts
    offsets = np.concatenate(([0], np.cumsum(sizes)))
    return offsets, np.repeat(starts - offsets[:-1], sizes) + np.arange(offsets[-1])


def take(sets: Sets, positions: NDArray[np.intp]) -> Sets:
    """The sets at the given non-negative positions."""
    offsets, places = positions_in(sets, positions)
    return as_sets(offsets, sets[1][places])


def concatenate(first: Sets, second: Sets) -> Sets:
    offsets = np.concatenate((first[0], second[0][1:] + len(first[1])))
    return as_sets(offsets, np.concatenate((first[1], second[1])))
