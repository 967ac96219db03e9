import numpy as np
from numpy.typing import NDArray

from fcars._core.contexts import CoreContext
from fcars._native.running import Run
from fcars.learn.subgroups._search import Request

__all__ = ["discover"]

def discover(
    table: CoreContext,
    target: NDArray[np.float64],
    weights: NDArray[np.float64],
    request: Request,
    run: Run,
) -> list[tuple[list[int], float]]: ...
