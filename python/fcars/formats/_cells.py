"""Rows of text cells, dictionary-encoded: what CSV files and sheets are read into."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from fcars._native.sets import Indices, Sets, as_sets, concatenate, set_at, take
from fcars.tables.categories import category_positions
from fcars.tables.long import Coded

Row = tuple[int, list[str]]
"""The number of a line in the file, and its cells."""


@dataclass(frozen=True)
class Cells:
    """Rows of any lengths. Cells have no outer spaces."""

    source: str
    """The file, and the sheet if it has any."""
    unit: str
    """What the file's rows are called: "line" or "row"."""
    texts: list[str]
    """The distinct cells. The first is the empty one."""
    rows: Sets
    """Each row's cells, as positions in `texts`."""
    numbers: NDArray[np.intp]

    @classmethod
    def of(cls, source: str, unit: str, rows: list[Row]) -> Cells:
        texts, codes = Coded.of(["", *chain.from_iterable(cells for _, cells in rows)])
        offsets = np.cumsum([0, *(len(cells) for _, cells in rows)])
        numbers = np.array([number for number, _ in rows], np.intp)
        return cls(source, unit, list(texts), as_sets(offsets, codes[1:]), numbers)

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def lengths(self) -> NDArray[np.intp]:
        return np.diff(self.rows[0])

    def place(self, index: int) -> str:
        return f"{self.source}, {self.unit} {self.numbers[index]}"

    def row(self, index: int) -> list[str]:
        return spelled(self.texts, set_at(self.rows, index))

    def first(self, n_rows: int) -> list[Row]:
        return [(number, self.row(i)) for i, number in enumerate(self.numbers[:n_rows].tolist())]

    def between(self, start: int, stop: int | None = None) -> Cells:
        """Some rows, without a copy of their cells."""
        stop = len(self) if stop is None else stop
        offsets = self.rows[0][start : stop + 1]
        rows = offsets - offsets[0], self.rows[1][offsets[0] : offsets[-1]]
        return replace(self, rows=rows, numbers=self.numbers[start:stop])

    def column(self, index: int) -> Coded:
        """The cells at one position of each row, with no name where one is empty or absent."""
        codes = np.zeros(len(self), np.int32)
        is_long = self.lengths > index
        codes[is_long] = self.rows[1][self.rows[0][:-1][is_long] + index]
        return Coded(self.texts[1:], codes - 1).in_order_of_use()

    def without_fence(self) -> Cells:
        """Without the first and last rows, if they are the code fence of a pasted table."""
        last = len(self) - 1
        is_fenced = last > 1 and self.row(0)[0].startswith("```") and self.row(last)[0] == "```"
        return self.between(1, last) if is_fenced else self

    def below(self, first: Row) -> Cells:
        """With another row above the others."""
        texts = [*dict.fromkeys([*self.texts, *first[1]])]
        row = as_sets([0, len(first[1])], category_positions(first[1], texts))
        numbers = np.append(first[0], self.numbers)
        return replace(self, texts=texts, rows=concatenate(row, self.rows), numbers=numbers)

    def without_rows(self, numbers: Sequence[int]) -> Cells:
        """Without the rows that the user skips."""
        if not numbers:
            return self
        kept = np.flatnonzero(~np.isin(self.numbers, numbers))
        return replace(self, rows=take(self.rows, kept), numbers=self.numbers[kept])

    def check_width(self, width: int) -> None:
        """Refuse a row with fewer cells, or with more that are not empty."""
        for index in np.flatnonzero(self.lengths != width).tolist():
            if len(row := self.row(index)) < width or any(row[width:]):
                raise ValueError(
                    f"{self.place(index)}: a row has {width} cells, but this one has {len(row)}; "
                    "quote text that holds the separator, and leave out notes with --skip-row "
                    "(skip_rows=)"
                )

    def without_empty(self) -> Cells:
        offsets, codes = self.rows
        offsets = np.append(0, np.cumsum(codes > 0))[offsets]
        return replace(self, rows=as_sets(offsets, codes[codes > 0]))

    def respelled(self, texts: list[str]) -> Cells:
        """With a new text for each old one. Rows that become blank are dropped."""
        merged, new_codes = Coded.of(texts)
        if len(merged) == len(texts):
            return replace(self, texts=texts)
        offsets, codes = self.rows[0], new_codes[self.rows[1]]
        kept = np.flatnonzero(np.maximum.reduceat(codes, offsets[:-1]))
        rows = take((offsets, codes), kept) if len(kept) < len(self) else (offsets, codes)
        return replace(self, texts=list(merged), rows=rows, numbers=self.numbers[kept])


def spelled(texts: list[str], codes: Indices) -> list[str]:
    return [*map(texts.__getitem__, codes.tolist())]


def n_filled(cells: Iterable[str]) -> int:
    return sum(map(bool, cells))
