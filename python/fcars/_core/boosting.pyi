import numpy as np
from numpy.typing import NDArray

from fcars._core.conditions import CoreConditions
from fcars._native.running import Run
from fcars.learn.rules._fitting import Settings

__all__ = ["fit_rules"]

def fit_rules(
    conditions: CoreConditions,
    loss: str,
    values: NDArray[np.float64],
    weights: NDArray[np.float64],
    settings: Settings,
    run: Run,
) -> tuple[list[list[int]], list[int], NDArray[np.float64]]: ...
