from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from fcars._core.conditions import CoreTable
from fcars._native.running import Run

__all__ = ["find_lines", "weigh_lines"]

_Floats: TypeAlias = NDArray[np.float64]
_Targets: TypeAlias = tuple[str, int, _Floats, _Floats, _Floats, _Floats]

def find_lines(
    table: CoreTable,
    targets: _Targets,
    settings: tuple[int, int, float, float, bool, Sequence[int]],
    run: Run,
) -> list[tuple[list[tuple[int, str, list[int]]], tuple[int, float, float, bool] | None]]: ...
def weigh_lines(
    lines: Sequence[NDArray[np.float32]],
    signs: Sequence[int],
    doubts: Sequence[float],
    targets: _Targets,
    run: Run,
) -> list[_Floats]: ...
