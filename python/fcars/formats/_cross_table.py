"""Read a grid of text cells as a context."""

from itertools import compress

import numpy as np

from fcars._core import formats as core
from fcars._native.names import Names, quoted
from fcars._native.records import NamedTable
from fcars._native.running import Run
from fcars.formats._grid import Grid
from fcars.formats._layout import has_names_last, settle_cross_table
from fcars.formats._names import option, quoted_list, refuse_repeated_titles
from fcars.tables.marks import BLANK, mark

SCALE_HINT = (
    "a many-valued table needs scaling: pass --scale, or use read_table and ConceptualScaler"
)


def to_context(grid: Grid, *, is_declared: bool = False) -> NamedTable:
    """Read a cross table, with or without a column of names.

    Unless the file `is_declared` column by column, its header may prove to be the first object.
    """
    if has_names_last(grid):
        grid.move_last_column_first()
    spellings = _spellings(grid)
    start = int(settle_cross_table(grid, spellings, is_declared=is_declared))
    attributes = None
    if grid.has_header:
        titles, attributes = grid.column_names(start), grid.header[start:]
        refuse_repeated_titles(attributes, titles, grid.header_place())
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
        raise ValueError(
            f"{grid.place(row, column)}: the value is missing, in a table that writes "
            f"{quoted(min(spelled))} for no cross; fill it in, remove the row if it is no object, "
            f"or pass --scale{grid.if_units(row)}"
        )
    return crosses


def _not_a_mark(grid: Grid, start: int, others: set[str]) -> ValueError:
    row, column = _find(grid, start, others)
    found = f"{grid.place(row, column)}: {quoted(grid.row(row)[column])}"
    hint = SCALE_HINT
    if len(grid.header) == 2:
        hint += '; for object-attribute pairs, pass format="pairs" (--format pairs)'
    elif others == set(grid.column(column)) - {""} and len(set(grid.column(0))) == len(grid):
        hint += f"; to leave out this one column, pass {option('drop', grid.titles[column])}"
    elif len(grid.header) > 2:
        hint += (
            "; if a row pairs an object with an attribute, name their two columns with columns= "
            f"(--columns), from {quoted_list(grid.header)}"
        )
    return ValueError(
        f"{found} is not a cell of a cross table (X or empty, 1 or 0, true or false, yes or no); "
        f"{hint}{grid.if_units(row)}"
    )


def _find(grid: Grid, start: int, wanted: set[str]) -> tuple[int, int]:
    """The first cell that is one of `wanted`."""
    is_wanted = np.fromiter(map(wanted.__contains__, grid.texts), np.bool_, len(grid.texts))
    for rows, codes in grid.blocks(start):
        for row, column in np.argwhere(is_wanted[codes]):
            return rows.start + int(row), start + int(column)
    raise AssertionError("the cells come from this grid")
