from typing import Self, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

from fcars._core.contexts import CoreContext
from fcars._native.records import Counts, RuleBounds
from fcars._native.running import Run
from fcars._native.sets import Sets

__all__ = [
    "RuleIndex",
    "RuleSearch",
    "best_rules",
    "count_rules",
    "ln_p_values",
    "recommender_rules",
]

_Rules: TypeAlias = tuple[Sets, Sets, Counts]
_Floats: TypeAlias = NDArray[np.float64]

@final
class RuleSearch:
    def __new__(cls, table: CoreContext, bounds: RuleBounds, run: Run) -> Self: ...
    def next(self, n_rules: int, run: Run) -> _Rules: ...

@final
class RuleIndex:
    def __new__(cls, sides: tuple[Sets, Sets], weights: _Floats | None, run: Run) -> Self: ...
    def recommend(self, baskets: Sets, k: int, run: Run) -> tuple[Sets, NDArray[np.intp]]: ...

def best_rules(
    table: CoreContext,
    limits: tuple[int, int],
    conclusion: list[int] | None,
    alpha: float,
    run: Run,
) -> tuple[_Rules, _Floats]: ...
def count_rules(table: CoreContext, sides: tuple[Sets, Sets], run: Run) -> Counts: ...
def ln_p_values(counts: Counts, n_objects: int, run: Run) -> _Floats: ...
def recommender_rules(table: CoreContext, run: Run) -> tuple[_Rules, _Floats]: ...
