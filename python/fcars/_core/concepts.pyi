from collections.abc import Callable, Sequence
from typing import Self, final

from fcars._core.contexts import CoreContext
from fcars._core.parts import Mined
from fcars._native.records import ConceptArrays
from fcars._native.running import Run

__all__ = ["Miner", "Stream", "largest", "top"]

@final
class Miner:
    def __new__(
        cls,
        table: CoreContext,
        min_support: int,
        max_intent_size: int | None,
        kind: str | None,
        run: Run,
        only_counts: bool = False,
    ) -> Self: ...
    def count(self, run: Run) -> tuple[int, dict[tuple[int, int], int]]: ...
    def collect(self, run: Run) -> ConceptArrays: ...
    def plan(
        self,
        start: Sequence[int],
        end: Sequence[int] | None,
        has_extents: bool,
        sink: Callable[[int, list[int], int, Mined], object] | None,
        run: Run,
    ) -> list[tuple[list[int], int | None]]: ...
    def mine(self, start: Sequence[int], n_results: int, run: Run) -> Mined: ...

@final
class Stream:
    def __new__(cls, miner: Miner, batch_size: int) -> Self: ...
    @property
    def n_delivered(self) -> int: ...
    def next_batch(self, run: Run) -> ConceptArrays | None: ...

def largest(table: CoreContext, k: int, run: Run) -> ConceptArrays: ...
def top(table: CoreContext, run: Run) -> ConceptArrays: ...
