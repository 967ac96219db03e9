"""Every guess at how people have laid out a table: its header, its names, and what is no data.

Where a layout has one meaning, it is read so. Where it has two, it is refused with the option that
settles it. Prefer another refusal to another guess.
"""

import math
import re
import warnings
from collections.abc import Collection, Hashable, Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fcars._core.contexts import CoreContext
from fcars._native.names import quoted
from fcars._native.records import NamedTable
from fcars._native.sets import Indices, set_at
from fcars.formats._cells import Cells, Row, n_filled
from fcars.formats._grid import CELLS_AT_A_TIME, Grid, matrix, numbered, skipping
from fcars.formats._names import cleaned, option, quoted_list
from fcars.formats._source import Source
from fcars.tables.categories import category_positions
from fcars.tables.marks import mark
from fcars.tables.notation import MISSING_NUMBER, NUMBER, is_date, is_quantity
from fcars.tables.pairs import ATTRIBUTE_TITLE, OBJECT_TITLE, side_order

BASKETS_HINT = 'pass --format baskets (format="baskets")'
NO_HEADER_HINT = "pass --no-header (header=False)"
KEEP_HINT = 'pass --missing "" (missing=[])'
SAMPLE_ROWS = 1000

_NAMES_TITLE = re.compile(r"|id|names?|obj(ects?)?_*|index|#|unnamed: 0", re.IGNORECASE)
_PAIR_TITLE = re.compile(
    rf"{OBJECT_TITLE.pattern}|{ATTRIBUTE_TITLE.pattern}|source|target|\w+[ _-]id|id|name", re.I
)
_TOTALS = re.compile(
    r"((.+ |sub-?)?totals?|total (for |\().+|sum|summe|gesamt|all|mean|average)\W*", re.I
)
_MISSING_NAMES = frozenset(
    ["", "-", "?", "NA", "N/A", "n/a", "<NA>", "NaN", "nan", "NULL", "null", "\\N"]
) | {
    "Null",
    "(null)",
    "(blank)",
    "#N/A",
    "#DIV/0!",
    "#NAME?",
    "#NULL!",
    "#NUM!",
    "#REF!",
    "#VALUE!",
}
_NOTE = re.compile(r".+: .+|(\S+ ){3}.+|\(.+\)")
_ROUNDED = re.compile(r"[1-9][.,][0-9]{1,6}E\+[1-9][0-9]")
_DIGIT = re.compile("[0-9]")
_NUMBERED = re.compile(r"\S*[0-9]\S*|[^:]*[0-9]")


def titles_names(title: str) -> bool:
    """Tell whether a column with this title holds the objects' names, whatever they look like."""
    return _NAMES_TITLE.fullmatch(title) is not None


def _is_value(cell: str) -> bool:
    return is_quantity(cell) or is_date(cell)


def are_names(cells: list[str]) -> bool:
    """Whether distinct cells are names. Numbers and dates are data."""
    return not any(map(is_quantity, cells)) and not any(map(is_date, cells[:3]))


def _are_numbers(cells: list[str]) -> bool:
    return all(map(NUMBER.fullmatch, cells))


# Any table


def may_hold(rows: list[list[str]], columns: Sequence[str]) -> bool:
    """Whether a sheet whose rows have these filled cells has the columns, or lacks a header.

    A sheet that explains the columns has their titles too, but each in a row of its own.
    """
    wanted, width = {cleaned(name).casefold() for name in columns}, max(map(len, rows), default=0)
    first = next((row for row in rows if len(row) == width), [])
    headers = rows if len(wanted) > 1 else [*rows[:1], first]
    return any(wanted <= {*map(str.casefold, row)} for row in headers) or any(map(_is_value, first))


def find_grid(cells: Cells, source: Source) -> Grid:
    """Drop titles, blank rows, blank columns and those that the user drops."""
    if not len(cells):
        raise ValueError(f"{cells.source}: the table is empty")
    is_sheet, has_header = cells.unit == "row", not source.no_header
    cells = cells.without_fence()
    n_titles = _count_titles(cells)
    source.note_titles(n_titles)
    cells = cells.between(n_titles)
    if has_header:
        _refuse_baskets(cells)
    header, body = cells.row(0), cells.between(int(has_header))
    columns, codes = matrix(body, header, is_sheet)
    if not is_sheet and _lacks_corner(cells, header, columns, codes):
        header.insert(0, "")
        columns, codes = matrix(body, header, is_sheet)
    elif not is_sheet:
        _check_row_lengths(body, header, cells.numbers[0], codes[:, columns >= len(header)])
    titles = [header[column] if column < len(header) else "" for column in columns.tolist()]
    titles = titles if has_header else numbered(len(titles))
    grid = Grid(cells, cells.numbers[0], titles, body.numbers, codes, has_header)
    if has_header:
        _drop_header_copies(grid)
    _refuse_totals(grid)
    grid.keep_columns(source.kept(grid.header))
    return grid


def _count_titles(cells: Cells) -> int:
    """Count the lone cells above a wider table."""
    long_rows = map(int, np.flatnonzero(cells.lengths > 1))
    first_wide = next((i for i in long_rows if n_filled(cells.row(i)) > 1), 0)
    # The last lone cell is the header if it leaves the corner free: the table has one attribute.
    wide = cells.row(first_wide)
    second = next(i for i, cell in enumerate(wide) if cell) + 1
    lone = range(first_wide if n_filled(wide) == 2 else 0)
    return next((index for index in lone if any(cells.row(index)[second : second + 1])), first_wide)


def _refuse_baskets(cells: Cells) -> None:
    """Refuse lists of uneven lengths whose first list, unlike a header, has names that recur."""
    n_rows = min(SAMPLE_ROWS, 2 + CELLS_AT_A_TIME // int(cells.lengths.max()))
    first, *rest = (row for _, row in cells.first(n_rows))
    rows = [first, *(rest := [row for row in rest if row != first])]
    if len(set(map(n_filled, rows))) == 1 or not all(all(row[: n_filled(row)]) for row in rows):
        return
    words = {cell for cell in set().union(*rest) if not mark(cell)}
    columns = {column for row in rest for column, cell in enumerate(row) if cell in words}
    if len(columns) > 1 and 2 * sum(cell in words for cell in first) > n_filled(first):
        raise ValueError(
            f"{cells.place(0)}: this is no header, and the rows look like lists of attributes; "
            f"{BASKETS_HINT}"
        )


def _check_row_lengths(body: Cells, header: list[str], number: int, beyond: Indices) -> None:
    """`beyond` holds the cells that stand to the right of the header."""
    n_named = max(i for i, name in enumerate(header) if name) + 1
    is_odd = (body.lengths < n_named) | beyond.any(axis=1)
    if is_odd.any():
        row = body.row(index := int(is_odd.argmax()))
        is_usual = 2 * is_odd.sum() >= len(body)
        note = number if is_odd.all() else body.numbers[index]
        raise ValueError(
            f"{body.place(index)}: row {quoted(row[0])} has {len(row)} cells, but the header on "
            f"line {number} has {len(header)}; give every row as many cells, and quote text that "
            f"holds the separator; to leave out a note, {skipping(note)}"
            + (f"; if each row lists an object's attributes, {BASKETS_HINT}" if is_usual else "")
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


def _drop_header_copies(grid: Grid) -> None:
    """Files that were put end to end repeat their header, whose titles stand nowhere else."""
    named = [at for at, title in enumerate(grid.header) if title]
    if len(named) < 2 or all(mark(grid.header[at]) for at in named[1:]):
        return
    header = category_positions(grid.header, grid.texts)
    copies = np.flatnonzero(grid.codes[:, named[0]] == header[named[0]])
    if 0 < len(copies) < len(grid) and (grid.codes[copies] == header).all():
        others = np.delete(grid.codes, copies, axis=0)
        if not (others == header)[:, named].any() and not _are_numbers(grid.header):
            message = f"{grid.place(copies[0])}: copies of the header are left out: {len(copies):,}"
            warnings.warn(message, stacklevel=1)
            grid.codes, grid.numbers = others, np.delete(grid.numbers, copies)


def _refuse_totals(grid: Grid) -> None:
    """Refuse a row whose numbers are the sums, or the means, of their columns.

    The first and the last row are tried, and the last subtotal that the first column names.
    """
    if len(grid) <= 2:
        return
    firsts = grid.column(0)
    named = {cell for cell in set(firsts) if "otal" in cell or "OTAL" in cell}
    for index in (len(grid) - 1, 0, *sorted(map(firsts.index, sorted(named)[:20]))[-1:]):
        row = grid.row(index)
        totals = [at for at, cell in enumerate(row) if is_quantity(cell) and _amount(cell, ".")]
        label = next((at for at, cell in enumerate(row) if _TOTALS.fullmatch(cell)), None)
        if label is None and not (
            len(totals) == n_filled(row) > 1 and "" in row and "1" not in row
        ):
            continue
        labels = [] if label is None else grid.column(label)
        if not totals or (label is not None and labels.count(row[label]) > 1):
            continue
        sums = [at for at, cell in enumerate(labels) if _TOTALS.fullmatch(cell)] or [index]
        # A subtotal adds up the rows since the one before it.
        spans = [np.delete(np.arange(len(grid)), sums), np.arange([-1, *sums][-2] + 1, index)]
        if sum(_adds_up(grid, at, row[at], spans) for at in totals) <= len(totals) / 2:
            continue
        place = f"{grid.place(index)}: {'this' if label is None else quoted(row[label])}"
        # fcars itself writes such a table if an object has that name, and what it writes must open.
        if grid.header[0] != "object" or not set(row[1:]) <= {"0", "1"}:
            hint = skipping(*grid.numbers[sums[-20:]])
            raise ValueError(f"{place} is a row of totals, not an object; {hint}")
        warnings.warn(f"{place} is read as an object; if it holds totals, remove it", stacklevel=1)


def _adds_up(grid: Grid, column: int, total: str, spans: list[NDArray[np.intp]]) -> bool:
    cells = grid.column(column)
    for point in ".,":
        amounts = np.array([_amount(cell, point) for cell in cells])
        for parts in (amounts[span] for span in spans if len(span)):
            wanted = parts.sum(), parts.mean() if parts.max() != parts.min() != 0 else math.nan
            if any(math.isclose(_amount(total, point), each, rel_tol=1e-3) for each in wanted):
                return True
    return False


def _amount(cell: str, point: str) -> float:
    try:
        return float(re.sub(f"[^-0-9eE{point}]", "", cell).replace(",", "."))
    except ValueError:
        return float(bool((found := mark(cell)) and found.is_cross))


def refuse_second_header(rows: list[Row], place: str, *, by_categories: bool) -> None:
    """Refuse a first row that is unlike the others in every column: units, or a survey's questions.

    A word above numbers or dates shows it, and so do two lesser signs.
    """
    signs = 2 * all(cell in ("", "-") for cell in rows[0][1]) if rows else 0
    for at, (top, *cells) in enumerate(zip_longest(*(row for _, row in rows), fillvalue="")):
        # There may be a third header.
        below = [cell for cell in cells[1:] or cells if not MISSING_NUMBER.fullmatch(cell)]
        if MISSING_NUMBER.fullmatch(top):
            is_first_of_names = not at and len(set(cells)) == len(cells) and all(cells)
            signs += by_categories and is_first_of_names
        elif top in cells or _is_value(top):
            return
        elif below and all(map(_is_value, below[:20])):
            signs += 1 if _DIGIT.search(top) else 2
        else:
            signs += by_categories and len(below) >= max(4, 2 * len(set(below)))
    if signs > 1 and len(rows) > 1:
        raise ValueError(
            f"{place}: this looks like a row of units or a second header, and not like an object; "
            f"{skipping(rows[0][0])}, or if it is the only header, skip the rows above it"
        )


# Cross tables


def settle_cross_table(grid: Grid, spellings: set[str], *, is_declared: bool) -> bool:
    """Take the header as a row if it is one, and tell whether the first column holds names.

    `spellings` are the distinct cells to the right of that column.
    """
    notations = set() if is_declared else _notations(spellings) - {None}
    corner, *names = grid.header
    is_like_a_row = names and not titles_names(corner) and _notations(names) <= notations
    if grid.has_header and is_like_a_row:
        if len(set(cells := grid.header if mark(corner) else names)) == len(cells):
            raise ValueError(
                f"{grid.header_place()}: this could be the header or the first object; "
                f"{NO_HEADER_HINT} or put a header above it; if it is the header, call its first "
                'cell "object"'
            )
        spellings.update(names)
        grid.take_header_as_row()
    if not grid.header[0] or not _are_marks(grid, 0):
        return True
    first = grid.column(0)
    # Distinct marks fill few rows, so the first column could be either.
    return len(set(first)) == len(first) and (
        titles_names(grid.header[0])
        or not first
        or bool(notations and _notations(first) - notations)
    )


def has_names_last(grid: Grid) -> bool:
    if titles_names(grid.header[0]) or mark(grid.header[0]) or not _are_marks(grid, 0):
        return False
    last = grid.column(-1)
    is_distinct = len(set(last)) == len(last) > 2
    return is_distinct and not any(cell[:1].isdigit() for cell in last) and not all(map(mark, last))


def _are_marks(grid: Grid, column: int) -> bool:
    return all(map(mark, grid.column(column, 9))) and all(map(mark, set(grid.column(column))))


def _notations(cells: Collection[str]) -> set[str | None]:
    return {found.notation if (found := mark(cell)) else None for cell in set(cells)}


# Many-valued tables


def settle_many_valued(grid: Grid, nominal: set[str]) -> bool:
    """Check the header, put any column of names first, and tell whether there is one."""
    if grid.has_header and len(grid):
        # Gaps in the header show that the second row is the true one.
        if "" in grid.header[1:-1]:
            grid.column_names(1)
        _refuse_missing_header(grid)
        typed = [at for at, title in enumerate(grid.titles) if title not in nominal]
        sample = ((grid.numbers[i], grid.row(i)) for i in range(min(100, len(grid))))
        rows = [(number, [row[at] for at in typed]) for number, row in sample]
        is_alone = all(
            np.count_nonzero(grid.codes[:, at] == code) == 1
            for at, code in enumerate(grid.codes[0])
            if code
        )
        if typed:
            refuse_second_header(rows, grid.place(0), by_categories=is_alone)
        _refuse_footer(grid)
    if not _holds_names(grid, 0) and titles_names(grid.header[-1]) and _holds_names(grid, -1):
        grid.move_last_column_first()
    return _holds_names(grid, 0) and grid.titles[0] not in nominal


def _refuse_missing_header(grid: Grid) -> None:
    """Refuse a first row that is like the rest: numbers above numbers, or cells that recur."""
    if titles_names(grid.header[0]):
        return
    problem = f"{grid.header_place()}: this looks like a row of data"
    hint = f"{NO_HEADER_HINT}, or put a header above it"
    titles = [title for i, title in enumerate(grid.header) if _are_numbers(grid.column(i, 100))]
    # Years or positions make a real header, and they rise.
    numbers = [float(title) for title in titles if title.isdecimal()]
    if len(numbers) == len(titles) > 1 and numbers == sorted(set(numbers)):
        return
    if titles and _are_numbers(titles):
        raise ValueError(f"{problem}; {hint}, with a name for each column that is not a number")
    is_title = grid.codes == category_positions(grid.header, grid.texts)
    is_blank = grid.codes == 0
    # A survey marks a ticked box with its title, and leaves the others empty.
    is_box = (is_title | is_blank).all(axis=0) & is_blank.any(axis=0)
    if (is_title.any(axis=0) & ~is_box).sum() >= max(2, len(grid.header) / 2):
        raise ValueError(f"{problem}, since its cells come again below; {hint}")


def _refuse_footer(grid: Grid) -> None:
    """Refuse a last row with a word for totals, or only a note, and gaps that no other row has."""
    row = grid.row(-1)
    is_note = n_filled(row) == 1 and len(row) > 2 and any(map(_NOTE.fullmatch, row))
    label = next(
        (at for at, cell in enumerate(row) if _TOTALS.fullmatch(cell) or (is_note and cell)), None
    )
    if label is None or len(grid) < 3 or grid.codes[-1, label] in grid.codes[:-1, label]:
        return
    if (grid.codes[:-1].all(axis=0) & (grid.codes[-1] == 0)).any():
        raise ValueError(
            f"{grid.place(-1)}: {quoted(row[label])} looks like a note or a row of totals, and not "
            f"like an object; {skipping(grid.numbers[-1])}"
        )


def _holds_names(grid: Grid, column: int) -> bool:
    """One blank is let through, so that a nameless row is refused."""
    title, cells = grid.header[column], grid.column(column)
    if not title:
        return not column or len(set(cells)) == len(cells)
    is_distinct = len(grid.header) > 1 and len(set(cells)) == len(cells)
    return is_distinct and (titles_names(title) or are_names(cells))


# Long tables


class PairLayout(NamedTuple):
    first_line: int
    #: Those of the objects, and then that of the attributes.
    columns: list[int]
    width: int
    #: Their titles, if the table has a header.
    titles: list[str]


def find_pairs(source: Source, rows: list[Row], unit: str) -> PairLayout:
    """Find the header, if there is one, below any titles."""
    if not rows:
        raise ValueError(f"{source.path}: the file holds no pairs")
    index = next((i for i, (_, cells) in enumerate(rows) if n_filled(cells) > 1), 0)
    if source.columns and not source.no_header:
        wanted = {cleaned(name).casefold() for name in source.columns}
        found = (i for i, (_, cells) in enumerate(rows) if wanted <= {*map(str.casefold, cells)})
        index = next(found, index)
    (number, first), below = rows[index], rows[index + 1 :]
    filled = [at for at, cell in enumerate(first) if cell]
    width, place = filled[-1] + 1, f"{source.path}, {unit} {number}"
    if source.no_header and (source.columns or width > 2):
        # A later row may fill cells that the first one leaves empty.
        width = max(width, min(len(cells) for _, cells in rows[index:]))
        layout = PairLayout(number, chosen_columns(source, numbered(width), place), width, [])
    elif (
        source.columns
        or len(filled) > 2
        or (not source.no_header and _is_header(first, below, filled))
    ):
        columns = chosen_columns(source, first, place)
        layout = PairLayout(number + 1, columns, width, [first[at] for at in columns])
        if source.columns and below:
            refuse_second_header(below, f"{source.path}, {unit} {below[0][0]}", by_categories=False)
    else:
        # With no header, a name and a separator declare an object, and only a bare line is a title.
        index = next((i for i, (_, cells) in enumerate(rows) if len(cells) > 1), 0)
        layout = PairLayout(rows[index][0], [0, 1], 2, [])
    source.note_titles(index)
    return layout


def chosen_columns(source: Source, header: list[str], place: str) -> list[int]:
    """The positions of the columns of objects, and of the column of attributes."""
    if source.columns:
        columns = [source.find(name, header) for name in source.columns]
        if len(set(columns)) < len(columns):
            raise ValueError(f"{source.path}: columns must name two different columns")
        return columns
    filled = [at for at, title in enumerate(header) if title]
    titles = [header[at] for at in filled]
    if len(titles) == 2 and (order := side_order(*titles)):
        return [filled[at] for at in order]
    problem = "the objects come first" if len(titles) == 2 else "a pair has 2 cells"
    example = titles[::-1] if len(titles) == 2 else titles[:2]
    raise ValueError(
        f"{place}: {problem}, but the columns here are {quoted_list(titles)}; name those of the "
        f"objects and the attributes, as in --columns {quoted(','.join(example))} (columns=)"
    )


def _is_header(first: list[str], below: list[Row], columns: list[int]) -> bool:
    """Titles do not come again, and either are usual ones or stand above numbers."""
    sides = [(first[at], {cells[at] for _, cells in below if len(cells) > at}) for at in columns]
    return [title for title, _ in sides] == ["object", "attribute"] or (
        len(sides) == 2
        and not any(title in names for title, names in sides)
        and (
            all(_PAIR_TITLE.fullmatch(title) for title, _ in sides)
            or any(
                not t.isdigit() and len(names) > 1 and _are_numbers([*names]) for t, names in sides
            )
        )
    )


def refuse_doubtful_first_pair(rows: list[Row], table: CoreContext, place: str) -> None:
    """Refuse a first pair of words that never come again, in a table where other names do."""
    first, *rest = (cells[:2] for _, cells in rows if len(cells) > 1)
    if not rest or any(
        _DIGIT.search(a) and _DIGIT.search(b) for a, b in zip(first, rest[0], strict=True)
    ):
        return
    if all(first) and table.n_ones > min(table.shape) and _own_attributes(table, 0) == [0]:
        raise ValueError(
            f"{place}: {quoted(','.join(first))} could be a header, since neither name comes "
            f"again; if it is, pass --columns {quoted(','.join(first))} (columns=), and if it is "
            f"a pair, {NO_HEADER_HINT}"
        )


def _own_attributes(table: CoreContext, row: int) -> list[int] | None:
    """An object's attributes, if no other object has any of them."""
    attributes = table.intent(np.array([row], np.int32))
    is_alone = all(len(table.extent(attributes[i : i + 1])) == 1 for i in range(len(attributes)))
    return attributes.tolist() if is_alone else None


def refuse_rounded_names(names: Sequence[Any], path: str) -> None:
    """A spreadsheet saves a long number as 1.23457E+12, which makes one name of many."""
    for word in filter(_ROUNDED.fullmatch, map(str, names[:SAMPLE_ROWS])):
        raise ValueError(
            f"{path}: {quoted(word)} is a long number that a spreadsheet has rounded, so different "
            f"names may have become one; export the column as text, or {KEEP_HINT}"
        )


def refuse_gaps_below_objects(table: CoreContext, path: str) -> None:
    """For a table with nameless lines. A pivot table names each object on its first line alone."""
    if table.n_ones == table.shape[0] > 0:
        raise ValueError(
            f"{path}: some lines name no object, and no object has two attributes; if such a line "
            "belongs to the object above it, pass --fill-down (fill_down=True), and to leave it "
            'out, --missing "" (missing=[])'
        )


def foreign_objects(
    table: NamedTable, words: Sequence[str], titles: list[str], marks: list[str], path: str
) -> dict[Hashable, list[int]]:
    """Totals and copies of the header, with their attributes, which no other object has.

    Any other such word above or below numbered objects is refused. `marks` stood for no name.
    """

    def doubt(problem: str, *names: str) -> ValueError:
        flags = " ".join(f"--missing {quoted(name)}" for name in (*names, *marks))
        return ValueError(
            f"{path}: {problem}; to leave that out, pass {flags} (missing=), and if it is data, "
            + KEEP_HINT
        )

    objects, attributes = table.objects.sequence, table.attributes.sequence
    for at, label in enumerate(map(str, attributes)):
        is_label = label.lower() in ("total", "subtotal")
        if is_label and 1 < len(objects) == len(table.cells.extent(np.array([at], np.int32))):
            raise doubt(f"every object has a line {quoted(label)}", label)
    suspects: set[Hashable] = {*filter(_TOTALS.fullmatch, words)}
    if titles and titles[-1] in attributes:
        suspects.add(titles[0] if len(titles) == 2 else tuple(titles[:-1]))
    others = [word for word in words if word not in suspects and not _NUMBERED.fullmatch(word)]
    are_numbered = len(suspects) < len(objects) and not {*others} - {*titles}
    found = {}
    for row, name in enumerate(objects if suspects else ()):
        if name in suspects and (own := _own_attributes(table.cells, row)) is not None:
            labels = (
                attributes[at] in titles or _TOTALS.fullmatch(str(attributes[at])) for at in own
            )
            if are_numbered or all(labels):
                found[name] = own
    odd = {word for word in suspects if "total" in str(word).lower()}
    odd.update(others if 2 * len(others) < min(len(objects), 8) else ())
    for row in (0, len(objects) - 1) if titles and len(objects) > 2 else ():
        if objects[row] in odd - found.keys() and _own_attributes(table.cells, row) is not None:
            name = str(objects[row])
            raise doubt(
                f"{quoted(name)} looks like a note or a line of totals", name, *map(str, found)
            )
    return found


def missing_names(words: Sequence[str], source: Source) -> set[str]:
    """The names that stand for no name. Among the likes of EU and ZA, NA is a place."""
    if source.missing is not None:
        return {"", *source.missing}
    found = set(_MISSING_NAMES.intersection(words))
    if "NA" in found:
        others = [word for word in words if word not in found]
        if 2 * sum(word.isupper() and len(word) < 6 for word in others) > len(others):
            found.remove("NA")
    return found


# Baskets


def with_lists_split(cells: Cells) -> Cells:
    """If every basket is one cell, and most of those are lists, their parts are the items."""
    if cells.lengths.max() > 1 or len(cells) < 2:
        return cells
    texts = [cell for _, row in cells.first(SAMPLE_ROWS) for cell in row]
    separator = max(",;", key="".join(texts).count)
    if 2 * sum(separator in text for text in texts) <= len(texts):
        return cells
    rows = ((number, "".join(row).split(separator)) for number, row in cells.first(len(cells)))
    items = [(number, [*filter(None, map(cleaned, row))]) for number, row in rows]
    return Cells.of(cells.source, cells.unit, items)


def refuse_basket_labels(cells: Cells, source: Source) -> None:
    """Refuse a column of basket numbers, or a header: names that occur once, where others recur."""
    offsets, codes = cells.rows
    if len(cells) < 3 or not cells.lengths.all():
        return
    counts = np.zeros(len(cells.texts), np.intp)
    np.add.at(counts, codes, 1)
    rows = [row for _, row in cells.first(20)[1:]]
    is_numbered = all(
        _is_value(row[0]) and row[1:] and not any(map(_is_value, row[1:])) for row in rows
    )
    is_lone = (counts[codes[offsets[1:-1]]] == 1).all() and counts.max() > 1
    if source.names is None and not source.drop and (is_lone or is_numbered):
        raise ValueError(
            f"{cells.source}: every row begins with a name or number of its own, such as "
            f"{quoted(rows[0][0])}; if these name the baskets, pass --names (names=True) or "
            f"{option('drop', '1')}, and if they are items, --no-names (names=False)"
        )
    if not source.no_header and (counts[set_at(cells.rows, 0)] == 1).all():
        is_shared = np.maximum.reduceat((counts > 1)[codes], offsets[:-1])
        if is_shared[1:].mean() >= 0.5:
            raise ValueError(
                f"{cells.place(0)}: {quoted(','.join(cells.row(0)))} could be a header or a title, "
                f"since none of its names comes again; if it is, {skipping(cells.numbers[0])}, and "
                f"if it is a basket, {NO_HEADER_HINT}"
            )
