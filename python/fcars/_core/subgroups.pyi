from collections.abc import Sequence
from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from fcars._core.conditions import CoreTable
from fcars._core.contexts import CoreContext
from fcars._native.running import Run

__all__ = ["CorePredicate", "CoreSpace", "log_p_values"]

@final
class CorePredicate:
    def __eq__(self, other: object, /) -> bool: ...
    def __hash__(self) -> int: ...
    def parts(self) -> tuple[int, str, list[int]]: ...

@final
class CoreSpace:
    @staticmethod
    def of_table(table: CoreTable, run: Run) -> CoreSpace: ...
    @staticmethod
    def of_context(context: CoreContext, has_negations: bool, run: Run) -> CoreSpace: ...
    def predicates(self) -> list[CorePredicate]: ...
    def to_context(self, predicates: Sequence[CorePredicate], run: Run) -> CoreContext: ...
    # `sample` and `request` are named tuples, whose fields the binding lists.
    def discover(
        self, sample: tuple[Any, ...], request: tuple[Any, ...], run: Run
    ) -> tuple[list[tuple[list[CorePredicate], NDArray[np.uint64], float, float, float]], bool]: ...

def log_p_values(
    members: Sequence[NDArray[np.bool_]], signs: Sequence[float], sample: tuple[Any, ...], run: Run
) -> list[float]: ...
