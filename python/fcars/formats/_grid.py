"""Find the table in rows of text cells, as people lay it out in CSV files and sheets."""

import math
import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fcars._core.runtime import ensure_memory
from fcars._native.names import quoted
from fcars._native.sets import Indices
from fcars.formats import _limits
from fcars.formats._cells import Cells, n_filled, spelled
from fcars.formats._names import check_names
from fcars.formats._source import Source
from fcars.tables.categories import category_positions
from fcars.tables.marks import mark

BASKETS_HINT = 'pass format="baskets" (--format baskets)'
UNITS_HINT = "this looks like a row of units or a second header, and not like an object; remove it"

_NAMES_TITLE = re.compile(r"|id|names?|obj(ects?)?_*|index|#|unnamed: 0", re.IGNORECASE)
_TOTALS_LABEL = re.compile(r"(grand )?(totals?|sum|summe|gesamt)\W*", re.IGNORECASE)
_CELLS_AT_A_TIME = 2**17
_SAMPLE_ROWS = 1000


@dataclass
class Grid:
    """A header and rows of equal length."""

    cells: Cells
    """The rows as they were read, for their texts and places."""
    header_number: int
    header: list[str]
    numbers: NDArray[np.intp]
    codes: Indices
    """A matrix of positions in `texts`."""
    has_header: bool = True
    """If not, the header numbers the columns from 1."""

    @property
    def texts(self) -> list[str]:
        return self.cells.texts

    def __len__(self) -> int:
        return len(self.codes)

    def place(self, row: int, column: int | None = None) -> str:
        """Say where a row, or one of its cells, stands in the file."""
        place = f"{self.cells.source}, {self.cells.unit} {self.numbers[row]}"
        return place if column is None else f"{place}, column {quoted(self.header[column])}"

    def header_place(self) -> str:
        return f"{self.cells.source}, {self.cells.unit} {self.header_number}"

    def row(self, index: int) -> list[str]:
        return spelled(self.texts, self.codes[index])

    def column(self, index: int, n_rows: int | None = None) -> list[str]:
        return spelled(self.texts, self.codes[:n_rows, index])

    def blocks(self, start: int = 0) -> Iterator[tuple[slice, NDArray[np.intp]]]:
        """The columns from `start` on, a few rows at a time, since numpy widens every index."""
        step = max(1, _CELLS_AT_A_TIME // max(1, len(self.header)))
        for first in range(0, len(self), step):
            rows = slice(first, first + step)
            yield rows, self.codes[rows, start:].astype(np.intp)

    def keep_columns(self, columns: Sequence[int]) -> None:
        if list(columns) != list(range(len(self.header))):
            self.header = [self.header[column] for column in columns]
            is_prefix = list(columns) == list(range(len(columns)))
            # Unlike indexing by a list, `take` keeps each row's cells together.
            self.codes = self.codes[:, : len(columns)] if is_prefix else self.codes.take(columns, 1)

    def move_last_column_first(self) -> None:
        self.keep_columns([-1, *range(len(self.header) - 1)])

    def take_header_as_row(self) -> None:
        self.codes = np.vstack([category_positions(self.header, self.texts), self.codes])
        self.numbers = np.append(self.header_number, self.numbers)
        self.header, self.has_header = numbered(len(self.header)), False

    def object_names(self) -> list[str]:
        """Give the first column, checked to name each object once."""
        names = self.column(0)
        if len(names) > 1 and not names[0] and all(names[1:]):
            raise ValueError(f"{self.place(0)}: {UNITS_HINT}, or give it a name")
        check_names(names, "object", self.place)
        return names

    def column_names(self, start: int) -> list[str]:
        """Give the header from column `start` on, checked to name each column once."""
        names = self.header[start:]
        if "" in names:
            raise ValueError(
                f"{self.header_place()}: column {start + names.index('') + 1} has no name; name "
                "it or, if this is a title or a row of group names above the header, remove it"
            )
        check_names(names, "attribute", lambda _: self.header_place())
        return names


def numbered(n_columns: int) -> list[str]:
    """The titles of columns that have no header."""
    return [str(position + 1) for position in range(n_columns)]


def titles_names(title: str) -> bool:
    """Tell whether a column with this title holds the objects' names, whatever they look like."""
    return _NAMES_TITLE.fullmatch(title) is not None


def find_grid(cells: Cells, source: Source) -> Grid:
    """Drop titles, blank rows, blank columns and those that the user drops."""
    if not len(cells):
        raise ValueError(f"{cells.source}: the table is empty")
    is_sheet, has_header = cells.unit == "row", not source.no_header
    _limits.check_shape(cells.source, len(cells) - 1, int(cells.lengths.max()) - 1)
    cells = _without_titles(cells)
    if has_header:
        _refuse_baskets(cells)
    header, body = cells.row(0), cells.between(int(has_header))
    columns, codes = _matrix(body, header, is_sheet)
    if not is_sheet and _lacks_corner(cells, header, columns, codes):
        header.insert(0, "")
        columns, codes = _matrix(body, header, is_sheet)
    elif not is_sheet:
        _check_row_lengths(body, header, cells.numbers[0], codes[:, columns >= len(header)])
    titles = [header[column] if column < len(header) else "" for column in columns.tolist()]
    if not has_header:
        titles = numbered(len(titles))
    grid = Grid(cells, cells.numbers[0], titles, body.numbers, codes, has_header)
    _refuse_totals(grid)
    grid.keep_columns(source.kept(grid.header))
    return grid


def _without_titles(cells: Cells) -> Cells:
    """Skip lone cells above a wider table, and the code fence of a pasted one."""
    cells = cells.without_fence()
    long_rows = map(int, np.flatnonzero(cells.lengths > 1))
    first_wide = next((i for i in long_rows if n_filled(cells.row(i)) > 1), 0)
    # The last lone cell is the header if it leaves the corner free: the table has one attribute.
    wide = cells.row(first_wide)
    left_edge = next(i for i, cell in enumerate(wide) if cell)
    for index in range(first_wide if n_filled(wide) == 2 else 0):
        if any(cells.row(index)[left_edge + 1 : left_edge + 2]):
            return cells.between(index)
    return cells.between(first_wide)


def _refuse_baskets(cells: Cells) -> None:
    """Refuse lists of uneven lengths whose first list, unlike a header, has names that recur."""
    n_rows = min(_SAMPLE_ROWS, 2 + _CELLS_AT_A_TIME // int(cells.lengths.max()))
    rows = [row for _, row in cells.first(n_rows)]
    first, *rest = rows
    if len(set(map(n_filled, rows))) == 1 or not all(all(row[: n_filled(row)]) for row in rows):
        return
    words = {cell for cell in set().union(*rest) if not mark(cell)}
    columns = {column for row in rest for column, cell in enumerate(row) if cell in words}
    if len(columns) > 1 and 2 * sum(cell in words for cell in first) > n_filled(first):
        raise ValueError(
            f"{cells.place(0)}: this is no header, and the rows look like lists of attributes; "
            f"{BASKETS_HINT}"
        )


def _matrix(body: Cells, header: list[str], is_sheet: bool) -> tuple[NDArray[np.intp], Indices]:
    """The columns that are not blank, and their cells. Rows are never padded with blank ones."""
    offsets, codes = body.rows
    lengths = body.lengths
    is_used = np.zeros(max(len(header), lengths.max(initial=0)), np.bool_)
    is_used[: len(header)] = [*map(bool, header)]
    if not len(body):
        # With no names below it, the corner would pass for a blank column.
        is_used[max(0, int(is_used.argmax()) - 1)] = True
    elif (lengths == len(is_used)).all():
        matrix = codes.reshape(len(body), -1)
        is_used |= matrix.max(axis=0) > 0
        if not is_sheet and is_used[: is_used.sum()].all():
            return np.flatnonzero(is_used), matrix[:, : is_used.sum()]
    ensure_memory(32 * int(np.count_nonzero(codes)), f"the table in {body.source}")
    filled = np.flatnonzero(codes)
    rows = np.searchsorted(offsets, filled, "right") - 1
    columns = filled - offsets[rows]
    is_used[columns] = True
    shape = len(body), int(is_used.sum())
    max_cells = _limits.MAX_SHEET_CELLS if is_sheet else _limits.MAX_TEXT_CELLS
    _limits.check_shape(body.source, shape[0] + 1, shape[1], max_cells=max_cells)
    ensure_memory(4 * shape[0] * shape[1], f"the table in {body.source}")
    matrix = np.zeros(shape, np.int32)
    matrix[rows, (is_used.cumsum() - 1)[columns]] = codes[filled]
    return np.flatnonzero(is_used), matrix


def _check_row_lengths(body: Cells, header: list[str], number: int, beyond: Indices) -> None:
    """`beyond` holds the cells that stand to the right of the header."""
    n_named = max(i for i, name in enumerate(header) if name) + 1
    is_odd = (body.lengths < n_named) | beyond.any(axis=1)
    if is_odd.any():
        row = body.row(index := int(is_odd.argmax()))
        hint = f"; if each row lists an object's attributes, {BASKETS_HINT}"
        raise ValueError(
            f"{body.place(index)}: row {quoted(row[0])} has {len(row)} cells, but the header on "
            f"line {number} has {len(header)}; give every row as many cells, quote text that "
            "holds the separator, and remove notes around the table"
            + (hint if 2 * is_odd.sum() >= len(body) else "")
        )


def _lacks_corner(
    cells: Cells, header: list[str], columns: NDArray[np.intp], codes: Indices
) -> bool:
    """Tell a header with no cell above the names from rows that end in a spare separator."""
    if len(codes) != len(cells) - 1 or not len(codes) or not header[0]:
        return False
    if (cells.lengths[1:] != len(header) + 1).any():
        return False
    if columns[-1] == len(header):
        return True
    if titles_names(header[0]) or (len(columns) == len(header) and codes.all()):
        return False
    raise ValueError(
        f"{cells.place(0)}: the header is one cell shorter than the rows, whose last cell is "
        "always empty; add a separator at the start of the header if it lacks the corner cell, "
        "or else at its end"
    )


def _refuse_totals(grid: Grid) -> None:
    """Refuse a last row that is labelled as totals and whose numbers are the columns' sums."""
    if len(grid) < 3 or not _TOTALS_LABEL.fullmatch((last := grid.row(-1))[0]):
        return
    totals = {index: total for index, cell in enumerate(last) if (total := _amount(cell))}
    if not totals or not all(
        math.isclose(total, sum(map(_amount, grid.column(index, -1))), rel_tol=1e-3)
        for index, total in totals.items()
    ):
        return
    label = f"{grid.place(-1)}: {quoted(last[0])}"
    # fcars itself writes such a table if an object has that name, and what it writes must open.
    if grid.header[0] != "object" or not set(last[1:]) <= {"0", "1"}:
        raise ValueError(f"{label} is a row of totals, not an object; remove it")
    warnings.warn(f"{label} is read as an object; if it holds totals, remove it", stacklevel=1)


def _amount(cell: str) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return 0.0
