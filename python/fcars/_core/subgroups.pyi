from typing import Self, final

import numpy as np
from numpy.typing import NDArray

from fcars._core.contexts import CoreContext
from fcars._native.running import Run
from fcars._native.sets import Sets
from fcars.learn.subgroups._search import Request

__all__ = ["CoreConditions", "discover"]

@final
class CoreConditions:
    def __new__(cls, n_objects: int, bins: Sets, places: NDArray[np.intp]) -> Self: ...
    def to_context(self, run: Run) -> CoreContext: ...

def discover(
    table: CoreContext,
    target: NDArray[np.float64],
    weights: NDArray[np.float64],
    request: Request,
    run: Run,
) -> list[tuple[list[int], float]]: ...
