from collections.abc import Sequence
from typing import Self, TypeAlias, final

from fcars._core.concepts import Miner
from fcars._core.contexts import CoreContext
from fcars._native.running import Run

__all__ = ["Columns", "PartWriter"]

_Labels: TypeAlias = Sequence[int] | Sequence[str]

@final
class Columns:
    def __new__(
        cls, table: CoreContext, name: str, attributes: _Labels, objects: _Labels | None
    ) -> Self: ...

@final
class PartWriter:
    def __new__(
        cls,
        columns: Columns,
        unit: tuple[Miner, Sequence[int], int] | None,
        tags: list[tuple[str, str]],
        run: Run,
    ) -> Self: ...
    def next_bytes(self, run: Run) -> bytes: ...
