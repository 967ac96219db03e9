from typing import TypeAlias

from fcars._core.contexts import CoreContext
from fcars._native.running import Run
from fcars._native.sets import Indices, Sets

__all__ = ["basis", "closure", "next_question"]

# Premises and conclusions.
_Sides: TypeAlias = tuple[Sets, Sets]

def closure(sides: _Sides, n_attributes: int, attributes: Indices) -> Indices: ...
def basis(sides: _Sides, n_attributes: int, run: Run) -> _Sides: ...
def next_question(
    sides: _Sides, context: CoreContext, start: Indices, run: Run
) -> Indices | None: ...
