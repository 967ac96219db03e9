"""The protocol of a list of results, defined once."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Generic, Self, SupportsIndex, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from fcars.results.columns import Columns, as_arrow, as_frame
from fcars.results.display import caption_of, table_html

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

Item = TypeVar("Item")


class ResultList(ABC, Generic[Item]):
    """An immutable list. An integer gives an item, and a slice, a mask or positions a list."""

    #: What messages call the items.
    _noun: str
    #: The columns that a notebook shows.
    _header: Sequence[str]

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def _item(self, position: int) -> Item: ...

    @abstractmethod
    def _take(self, positions: NDArray[np.intp]) -> Any:
        """The list of the items at some positions, none of which is negative."""

    @abstractmethod
    def _row(self, position: int) -> Iterable[object]:
        """An item's cells under `_header`."""

    def __iter__(self) -> Iterator[Item]:
        return map(self._item, range(len(self)))

    @overload
    def __getitem__(self, key: slice | list[int] | list[bool] | NDArray[Any]) -> Self: ...
    @overload
    def __getitem__(self, key: SupportsIndex) -> Item: ...
    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, int | np.integer):
            return self._item(self._position(key))
        if isinstance(key, slice):
            return self._take(np.arange(*key.indices(len(self))))
        key = np.asarray(key)
        positions = np.arange(len(self))[key if key.size else key.astype(np.intp)]
        if positions.ndim != 1:
            raise IndexError(f"index {self._noun} with an integer, a slice, a mask or positions")
        return self._take(positions)

    def _position(self, index: SupportsIndex) -> int:
        """An index, which may count from the end, as a position from the start."""
        try:
            return range(len(self))[index]
        except IndexError:
            message = f"index {index} is out of range for {len(self)} {self._noun}"
            raise IndexError(message) from None

    def _repr_html_(self) -> str:
        header = ["", *self._header]
        return table_html(caption_of(self), header, len(self), lambda i: [i, *self._row(i)])


class ResultTable(ResultList[Item]):
    """A list whose items are held in flat arrays, one for each column."""

    @abstractmethod
    def _columns(self) -> Columns: ...

    def to_frame(self) -> pd.DataFrame:
        """A pandas frame, in which a set of names is a tuple."""
        return as_frame(self._columns(), f"a frame of {len(self):,} {self._noun}")

    def to_arrow(self) -> pa.Table:
        """The columns of `to_frame` as a pyarrow table, which is far quicker to make.

        A set of names is a list, in which each name is a code into one dictionary.
        """
        return as_arrow(self._columns())
