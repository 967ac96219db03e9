"""Read a grid of text cells as a context."""

from collections.abc import Iterable
from itertools import compress

import numpy as np

from fcars._core import formats as core
from fcars._native.names import Names, quoted
from fcars._native.records import NamedTable
from fcars._native.running import Run
from fcars.formats._grid import UNITS_HINT, Grid, titles_names
from fcars.formats._names import quoted_list
from fcars.tables.marks import BLANK, mark

SCALE_HINT = "a many-valued table needs scaling: pass --scale, or use ConceptualScaler"


def _notations(cells: Iterable[str]) -> set[str | None]:
    return {found.notation if (found := mark(cell)) else None for cell in set(cells)}


def to_context(grid: Grid, *, is_declared: bool = False) -> NamedTable:
    """Read a cross table, with or without a column of names.

    Unless the file `is_declared` column by column, its header may prove to be the first object.
    """
    if _has_names_last(grid):
        grid.move_last_column_first()
    spellings = _spellings(grid)
    notations = _notations(spellings) - {None}
    if grid.has_header and not is_declared and not _has_header(grid, notations):
        spellings.update(grid.header[1:])
        grid.take_header_as_row()
    start = int(_has_object_names(grid, set() if is_declared else notations))
    attributes = grid.column_names(start) if grid.has_header else None
    if not start:
        spellings.update(grid.column(0))

    crosses = _crosses(grid, start, spellings)
    is_cross = np.fromiter(map(crosses.__contains__, grid.texts), np.bool_, len(grid.texts))
    table = core.from_codes(grid.codes[:, start:], is_cross, Run())
    unnamed = NamedTable.of(table, None, attributes)
    if not start:
        return unnamed
    return NamedTable(table, Names.distinct(grid.object_names(), "object"), unnamed.attributes)


def _spellings(grid: Grid) -> set[str]:
    """The distinct cells to the right of the first column."""
    is_used = core.used_codes(grid.codes[:, 1:], len(grid.texts), Run())
    return set(compress(grid.texts, is_used.tolist()))


def _has_names_last(grid: Grid) -> bool:
    if (
        titles_names(grid.header[0])
        or mark(grid.header[0])
        or not all(map(mark, grid.column(0, 9)))
    ):
        return False
    last = grid.column(-1)
    return (
        len(set(last)) == len(last) > 2
        and not any(cell[:1].isdigit() or mark(cell) for cell in last)
        and all(map(mark, set(grid.column(0))))
    )


def _has_header(grid: Grid, notations: set[str | None]) -> bool:
    corner, *names = grid.header
    if titles_names(corner) or not names or not _notations(names) <= notations:
        return True
    cells = grid.header if mark(corner) else names
    if len(set(cells)) < len(cells):
        return False
    raise ValueError(
        f"{grid.header_place()}: this could be the header or the first object; pass --no-header "
        'or put a header above it; if it is the header, call its first cell "object"'
    )


def _has_object_names(grid: Grid, notations: set[str | None]) -> bool:
    if not grid.header[0] or not all(map(mark, grid.column(0, 9))):
        return True
    first = grid.column(0)
    if not all(map(mark, set(first))):
        return True
    if len(set(first)) < len(first):
        return False
    # Up to two rows, so the first column could be either.
    if titles_names(grid.header[0]) or not first:
        return True
    return bool(notations) and not _notations(first) <= notations


def _crosses(grid: Grid, start: int, spellings: set[str]) -> set[str]:
    """Give the spellings of a cross, or refuse the first cell that is no mark."""
    marks = {cell: found for cell in spellings if (found := mark(cell))}
    if others := spellings - marks.keys():
        raise _not_a_mark(grid, start, others)
    # Where a table spells out "no", a blank is a missing value rather than one more "no".
    blanks = {cell for cell, found in marks.items() if found == BLANK}
    crosses = {cell for cell, found in marks.items() if found.is_cross}
    if blanks and (spelled := spellings - blanks - crosses):
        row, column = _find(grid, start, blanks)
        is_alone = len(grid) > 1 and _find(grid, start, blanks, after=0)[0] < 0
        if is_alone and len(first := grid.row(0)[start:]) > 1 and blanks.issuperset(first):
            raise ValueError(f"{grid.place(row, column)}: the value is missing; {UNITS_HINT}")
        raise ValueError(
            f"{grid.place(row, column)}: the value is missing, in a table that writes "
            f"{quoted(min(spelled))} for no cross; fill it in, remove the row if it is no object, "
            "or pass --scale"
        )
    return crosses


def _not_a_mark(grid: Grid, start: int, others: set[str]) -> ValueError:
    row, column = _find(grid, start, others)
    found = f"{grid.place(row, column)}: {quoted(grid.row(row)[column])}"
    first = grid.row(0)[start:]
    is_all_words = len(first) > 1 and all(cell in others or not cell for cell in first)
    if is_all_words and len(grid) > 1 and _find(grid, start, others, after=0)[0] < 0:
        return ValueError(f"{found} is no cross: {UNITS_HINT}")
    hint = SCALE_HINT
    if len(grid.header) == 2:
        hint += '; for object-attribute pairs, pass format="pairs" (--format pairs)'
    elif others == set(grid.column(column)) - {""} and len(set(grid.column(0))) == len(grid):
        hint += f"; to leave out this one column, pass --drop {quoted(grid.header[column])}"
    elif len(grid.header) > 2:
        hint += (
            "; if a row pairs an object with an attribute, name their two columns with columns= "
            f"(--columns), from {quoted_list(grid.header)}"
        )
    return ValueError(
        f"{found} is not a cell of a cross table (X or empty, 1 or 0, true or false, yes or no); "
        f"{hint}"
    )


def _find(grid: Grid, start: int, wanted: set[str], after: int = -1) -> tuple[int, int]:
    """The first cell below row `after` that is one of `wanted`, or (-1, -1)."""
    is_wanted = np.fromiter(map(wanted.__contains__, grid.texts), np.bool_, len(grid.texts))
    for rows, codes in grid.blocks(start):
        for row, column in np.argwhere(is_wanted[codes]):
            if rows.start + row > after:
                return rows.start + int(row), start + int(column)
    return -1, -1
