from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from fcars._core.contexts import CoreContext
from fcars._native.running import Run
from fcars._native.sets import Indices, Sets

__all__ = [
    "additive_layout",
    "association_basis",
    "edges",
    "implication_basis",
    "layered_layout",
    "place_labels",
    "stability",
    "stability_bounds",
]

# Tables of a few columns (edges, bounds, counts, boxes, centres) cross flat, row after row.
_Lattice: TypeAlias = tuple[CoreContext, Sets, NDArray[np.int64], int]
_Rules: TypeAlias = tuple[Sets, Sets, NDArray[np.int64]]

def edges(concepts: _Lattice, run: Run) -> Indices: ...
def stability(concepts: _Lattice, run: Run) -> NDArray[np.float64]: ...
def stability_bounds(concepts: _Lattice, edges: Indices, run: Run) -> NDArray[np.float64]: ...
def implication_basis(concepts: _Lattice, run: Run) -> _Rules: ...
def association_basis(
    concepts: _Lattice, edges: Indices, min_confidence: float, run: Run
) -> _Rules: ...
def layered_layout(boxes: NDArray[np.float32], edges: Indices, run: Run) -> NDArray[np.float32]: ...
def additive_layout(n_nodes: int, edges: Indices, run: Run) -> NDArray[np.float32]: ...
def place_labels(
    nodes: NDArray[np.float32],
    edges: Indices,
    labels: Sequence[tuple[int, float, float, bool]],
    run: Run,
) -> tuple[NDArray[np.float32], float]: ...
