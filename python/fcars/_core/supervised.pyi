import numpy as np
from numpy.typing import NDArray

from fcars._core.contexts import CoreContext
from fcars._native.records import FactorArrays, Limits
from fcars._native.running import Run
from fcars._native.sets import Indices, Sets

__all__ = ["collisions", "entropy", "residual", "shortest_descriptions"]

def collisions(
    table: CoreContext, classes: Indices, weights: NDArray[np.float64]
) -> tuple[Indices, NDArray[np.bool_]]: ...
def entropy(
    table: CoreContext, classes: Indices, cover_weight: float, limits: Limits, run: Run
) -> FactorArrays: ...
def residual(
    table: CoreContext, classes: Indices, weights: NDArray[np.float64], limits: Limits, run: Run
) -> FactorArrays: ...
def shortest_descriptions(table: CoreContext, intents: Sets, run: Run) -> Sets: ...
