from typing import Self, final

import numpy as np
from numpy.typing import NDArray

from fcars._core.contexts import CoreContext
from fcars._native.records import Counts, RuleBounds
from fcars._native.running import Run
from fcars._native.sets import Sets

__all__ = ["RuleSearch", "p_values", "recommend"]

@final
class RuleSearch:
    def __new__(cls, table: CoreContext, bounds: RuleBounds, run: Run) -> Self: ...
    def next(self, n_rules: int, run: Run) -> tuple[Sets, Sets, Counts]: ...

def p_values(counts: Counts, n_objects: int, run: Run) -> NDArray[np.float64]: ...
def recommend(
    sides: tuple[Sets, Sets], baskets: Sets, k: int, run: Run
) -> tuple[Sets, NDArray[np.intp]]: ...
