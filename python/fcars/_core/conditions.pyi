from collections.abc import Sequence
from typing import Any, Self, final

import numpy as np
from numpy.typing import NDArray

from fcars._native.running import Run

__all__ = ["MAX_CATEGORIES", "CoreTable"]

MAX_CATEGORIES: int

@final
class CoreTable:
    def __new__(
        cls,
        columns: Sequence[tuple[str, NDArray[Any], NDArray[np.int32] | None, int, int]],
        weights: NDArray[np.float64],
        run: Run,
    ) -> Self: ...
    def threshold(self, column: int, bin: int) -> float: ...
    def cuts(self, column: int, n_bins: int) -> list[int]: ...
    def typical(self, column: int) -> float: ...
    def sizes(self, column: int) -> NDArray[np.float64]: ...
    def codes(self, column: int) -> NDArray[np.uint16]: ...
