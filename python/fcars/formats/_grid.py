"""A table of text cells: a header, and rows of equal length."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fcars._core.runtime import ensure_memory
from fcars._native.names import quoted
from fcars._native.sets import Indices
from fcars.formats import _limits
from fcars.formats._cells import Cells, spelled
from fcars.formats._names import check_names, distinct_titles, option
from fcars.tables.categories import category_positions

CELLS_AT_A_TIME = 2**17


@dataclass
class Grid:
    cells: Cells
    """The rows as they were read, for their texts and places."""
    header_number: int
    header: list[str]
    numbers: NDArray[np.intp]
    codes: Indices
    """A matrix of positions in `texts`."""
    has_header: bool = True
    """If not, the header numbers the columns from 1."""

    def __post_init__(self) -> None:
        #: A name of its own for each column, whatever its title.
        self.titles = distinct_titles(self.header)

    @property
    def texts(self) -> list[str]:
        return self.cells.texts

    def __len__(self) -> int:
        return len(self.codes)

    def place(self, row: int, column: int | None = None) -> str:
        """Say where a row, or one of its cells, stands in the file."""
        place = f"{self.cells.source}, {self.cells.unit} {self.numbers[row]}"
        return place if column is None else f"{place}, column {quoted(self.titles[column])}"

    def header_place(self) -> str:
        return f"{self.cells.source}, {self.cells.unit} {self.header_number}"

    def if_units(self, row: int) -> str:
        """The end of a message about a row, which as the first may be no object."""
        hint = f"; if this is a row of units or a second header, {skipping(self.numbers[0])}"
        return "" if row or len(self) < 2 else hint

    def row(self, index: int) -> list[str]:
        return spelled(self.texts, self.codes[index])

    def column(self, index: int, n_rows: int | None = None) -> list[str]:
        return spelled(self.texts, self.codes[:n_rows, index])

    def blocks(self, start: int = 0) -> Iterator[tuple[slice, NDArray[np.intp]]]:
        """The columns from `start` on, a few rows at a time, since numpy widens every index."""
        step = max(1, CELLS_AT_A_TIME // max(1, len(self.header)))
        for first in range(0, len(self), step):
            rows = slice(first, first + step)
            yield rows, self.codes[rows, start:].astype(np.intp)

    def keep_columns(self, columns: Sequence[int]) -> None:
        if list(columns) != list(range(len(self.header))):
            self.header = [self.header[column] for column in columns]
            self.titles = [self.titles[column] for column in columns]
            is_prefix = list(columns) == list(range(len(columns)))
            # Unlike indexing by a list, `take` keeps each row's cells together.
            self.codes = self.codes[:, : len(columns)] if is_prefix else self.codes.take(columns, 1)

    def move_last_column_first(self) -> None:
        self.keep_columns([-1, *range(len(self.header) - 1)])

    def take_header_as_row(self) -> None:
        self.codes = np.vstack([category_positions(self.header, self.texts), self.codes])
        self.numbers = np.append(self.header_number, self.numbers)
        self.header = self.titles = numbered(len(self.header))
        self.has_header = False

    def object_names(self) -> list[str]:
        """Give the first column, checked to name each object once."""
        names = self.column(0)
        if names and not names[0]:
            raise ValueError(
                f"{self.place(0)}: an object has no name; give it one{self.if_units(0)}"
            )
        check_names(names, "object", self.place)
        return names

    def column_names(self, start: int) -> list[str]:
        """Give the titles from column `start` on, none of which may be blank."""
        if "" in self.header[start:]:
            column = self.header.index("", start)
            raise ValueError(
                f"{self.header_place()}: column {column + 1} has no name; name it, pass "
                f"{option('drop', self.titles[column])} or, if this is a title or a row of group "
                f"names above the header, {skipping(self.header_number)}"
            )
        return self.titles[start:]


def skipping(*numbers: int) -> str:
    """The advice to leave out some rows."""
    flags = " ".join(f"--skip-row {number}" for number in numbers)
    return f"pass {flags} (skip_rows={[*map(int, numbers)]})"


def numbered(n_columns: int) -> list[str]:
    """The titles of columns that have no header."""
    return [str(position + 1) for position in range(n_columns)]


def matrix(body: Cells, header: list[str], is_sheet: bool) -> tuple[NDArray[np.intp], Indices]:
    """The columns that are not blank, and their cells. Rows are never padded with blank ones."""
    offsets, codes = body.rows
    lengths = body.lengths
    is_used = np.zeros(max(len(header), lengths.max(initial=0)), np.bool_)
    is_used[: len(header)] = [*map(bool, header)]
    if not len(body):
        # With no names below it, the corner would pass for a blank column.
        is_used[max(0, int(is_used.argmax()) - 1)] = True
    elif (lengths == len(is_used)).all():
        cells = codes.reshape(len(body), -1)
        is_used |= cells.max(axis=0) > 0
        if not is_sheet and is_used[: is_used.sum()].all():
            return np.flatnonzero(is_used), cells[:, : is_used.sum()]
    ensure_memory(32 * int(np.count_nonzero(codes)), f"the table in {body.source}")
    filled = np.flatnonzero(codes)
    rows = np.searchsorted(offsets, filled, "right") - 1
    columns = filled - offsets[rows]
    is_used[columns] = True
    shape = len(body), int(is_used.sum())
    max_cells = _limits.MAX_SHEET_CELLS if is_sheet else _limits.MAX_CELLS
    _limits.check_shape(body.source, shape[0] + 1, shape[1], max_cells=max_cells)
    ensure_memory(4 * shape[0] * shape[1], f"the table in {body.source}")
    cells = np.zeros(shape, np.int32)
    cells[rows, (is_used.cumsum() - 1)[columns]] = codes[filled]
    return np.flatnonzero(is_used), cells
