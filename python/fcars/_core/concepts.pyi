from collections.abc import Sequence
from typing import Self, final

from fcars._core.contexts import CoreContext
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
    ) -> Self: ...
    def count(self, run: Run) -> tuple[int, dict[tuple[int, int], int]]: ...
    def collect(self, run: Run) -> ConceptArrays: ...
    def plan(
        self, start: Sequence[int], end: Sequence[int] | None, run: Run
    ) -> list[tuple[list[int], int | None]]: ...

@final
class Stream:
    def __new__(cls, miner: Miner, batch_size: int) -> Self: ...
    @property
    def n_delivered(self) -> int: ...
    def next_batch(self, run: Run) -> ConceptArrays | None: ...

def largest(table: CoreContext, k: int, run: Run) -> ConceptArrays: ...
def top(table: CoreContext, run: Run) -> ConceptArrays: ...
