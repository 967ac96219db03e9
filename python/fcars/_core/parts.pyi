from collections.abc import Sequence
from typing import Self, TypeAlias, final

from fcars._core.contexts import CoreContext
from fcars._native.running import Run

__all__ = ["Columns", "Mined", "PartWriter"]

_Labels: TypeAlias = Sequence[int] | Sequence[str]

@final
class Columns:
    def __new__(
        cls, table: CoreContext, name: str, attributes: _Labels, objects: _Labels | None
    ) -> Self: ...

@final
class Mined: ...

@final
class PartWriter:
    def __new__(
        cls, columns: Columns, mined: Mined | None, tags: list[tuple[str, str]]
    ) -> Self: ...
    def next_bytes(self, run: Run) -> bytes: ...
