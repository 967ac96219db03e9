from typing import TypeAlias

from fcars._core.contexts import CoreContext
from fcars._native.records import FactorArrays, Limits
from fcars._native.running import Run
from fcars._native.sets import Sets

__all__ = ["assign", "compact", "constrain", "decode", "encode", "grecond", "measure", "tolerant"]

# The ones of a table, and its missing cells.
_Table: TypeAlias = tuple[CoreContext, CoreContext]
# Factors, and the objects of each.
_Rectangles: TypeAlias = tuple[FactorArrays, Sets]
_Pair: TypeAlias = tuple[int, int]

def grecond(table: CoreContext, limits: Limits, run: Run) -> FactorArrays: ...
def compact(table: CoreContext, limits: Limits, run: Run) -> tuple[FactorArrays, int]: ...
def tolerant(
    table: _Table, n_factors: int | None, costs: _Pair, constraints: _Pair, run: Run
) -> _Rectangles: ...
def constrain(
    table: _Table, intents: Sets, constraints: _Pair, limits: Limits, run: Run
) -> _Rectangles: ...
def measure(table: _Table, extents: Sets, intents: Sets, run: Run) -> _Rectangles: ...
def assign(
    rows: _Table, intents: Sets, costs: _Pair | None, most: int, run: Run
) -> CoreContext: ...
def encode(rows: CoreContext, intents: Sets, run: Run) -> CoreContext: ...
def decode(codes: CoreContext, intents: Sets, n_attributes: int, run: Run) -> CoreContext: ...
