from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from fcars._core.contexts import CoreContext
from fcars._native.records import Evidence, Settings
from fcars._native.running import Run
from fcars._native.sets import Indices, Sets

__all__ = [
    "calibrate",
    "choose_top_concepts",
    "fit_sharpness",
    "nearest_dense",
    "nearest_hamming",
    "nearest_sparse",
    "settled",
    "vote",
]

_Floats: TypeAlias = NDArray[np.float64]
_Csr: TypeAlias = tuple[Sets, _Floats]

def nearest_dense(objects: _Floats, queries: _Floats, p: float, k: int, run: Run) -> Indices: ...
def nearest_hamming(
    objects: Indices, queries: Indices, weights: _Floats | None, k: int, run: Run
) -> Indices: ...
def nearest_sparse(
    objects: _Csr, queries: _Csr, weights: _Floats, p: float, k: int, run: Run
) -> Indices: ...
def choose_top_concepts(
    table: CoreContext, top_intents: Sets, neighbours: Indices, run: Run
) -> Indices: ...
def fit_sharpness(logits: _Floats, labels: Indices, row_weights: _Floats, run: Run) -> _Floats: ...
def calibrate(logits: _Floats, sharpness: _Floats, run: Run) -> None: ...
def settled(settings: Settings, outputs: _Floats, run: Run) -> Indices: ...
def vote(
    table: CoreContext,
    settings: Settings,
    evidence: Evidence,
    outputs: _Floats,
    neighbours: Indices,
    run: Run,
) -> list[_Floats]: ...
