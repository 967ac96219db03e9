from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from fcars._core.conditions import CoreConditions
from fcars._native.running import Run

__all__ = ["fit_rules"]

class _Settings(Protocol):
    @property
    def max_rules(self) -> int: ...
    @property
    def max_conditions(self) -> int: ...
    @property
    def min_support(self) -> float: ...
    @property
    def condition_cost(self) -> float: ...
    @property
    def has_trends(self) -> bool: ...
    @property
    def signs(self) -> Sequence[int]: ...

def fit_rules(
    conditions: CoreConditions,
    loss: str,
    values: NDArray[np.float64],
    weights: NDArray[np.float64],
    settings: _Settings,
    run: Run,
) -> tuple[list[list[int]], list[int], NDArray[np.float64]]: ...
