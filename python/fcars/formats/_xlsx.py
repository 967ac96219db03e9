"""Tables in Excel workbooks."""

import datetime
import io
import re
import warnings
import zipfile
from bisect import bisect_left, bisect_right
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from typing import Any

from fcars._atomic import atomic_write
from fcars._native.names import quoted
from fcars._native.records import NamedTable
from fcars.formats import _limits
from fcars.formats._cells import Cells, Row, n_filled
from fcars.formats._layout import may_hold
from fcars.formats._names import NOT_IN_XML, cleaned, option, quoted_list, writable
from fcars.formats._rows import spelled_rows
from fcars.formats._source import Source
from fcars.formats._storage import damaged
from fcars.formats._tables import table_format

_SHEET_ROWS = 1_048_576
_SHEET_COLUMNS = 16_384
_CELL_CHARACTERS = 32_767

# How a workbook spells a character that XML cannot hold. Half of a surrogate pair is none.
_ESCAPE = re.compile("_x((?![dD][89a-fA-F])[0-9a-fA-F]{4})_")
_MERGED = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]+[0-9]+:[A-Z]+[0-9]+)""")
_LIKE_AN_ESCAPE = re.compile("_(?=x[0-9a-fA-F]{4}_)")


def read_cells(file: Source) -> Cells:
    """Read the sheet that the user names, or else the only one that can be meant."""
    # A missing library is named before any fault of the file.
    import openpyxl  # noqa: F401

    data, path = file.data, file.path
    if not data:
        raise ValueError(f"{path}: the file is empty")
    # openpyxl warns of styles and extensions that it drops; only values matter here.
    with damaged(path, "an xlsx workbook"), warnings.catch_warnings(action="ignore"):
        _refuse_bomb(data, path)
        with closing(_open(data, results=False)) as workbook:
            sheet, others = _chosen(workbook.worksheets, file)
            source = f"{path}, sheet {quoted(sheet.title)}"
            rows, formulas = _rows(sheet, source, set())
            if formulas:
                with closing(_open(data, results=True)) as results:
                    rows, _ = _rows(results[sheet.title], source, formulas)
            _fill_merged(rows, _merged_ranges(sheet), source)
    if others:
        warnings.warn(f"{source} is read, and not {quoted_list(others)}", stacklevel=1)
    return Cells.of(source, "row", rows).without_rows(file.skip_rows)


def _refuse_bomb(data: bytes, path: str) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        # zipfile never unpacks more than the size that a member declares.
        unpacked = sum(member.file_size for member in archive.infolist())
    _limits.check_unpacked(path, len(data), unpacked)


def _chosen(sheets: list[Any], file: Source) -> tuple[Any, list[str]]:
    """The sheet to read, and the other tables if the user has not chosen among them."""
    titles = [sheet.title for sheet in sheets]
    if file.sheet is not None:
        if isinstance(file.sheet, int) and -len(sheets) <= file.sheet < len(sheets):
            return sheets[file.sheet], []
        for sheet in sheets:
            if cleaned(sheet.title).casefold() == cleaned(str(file.sheet)).casefold():
                return sheet, []
        raise ValueError(
            f"{file.path}: no sheet is named {quoted(file.sheet)}; there are {quoted_list(titles)}"
        )
    if len(sheets) == 1:
        return sheets[0], []
    starts = {sheet: _start(sheet) for sheet in sheets}
    filled = [sheet for sheet in sheets if starts[sheet]]
    # A column of notes is no table.
    tables = [sheet for sheet in filled if max(map(len, starts[sheet])) > 1] or filled
    found = [sheet for sheet in tables if sheet.sheet_state == "visible"] or tables or sheets[:1]
    needed = [*file.needs, *file.columns]
    found = [sheet for sheet in found if may_hold(starts[sheet], needed)] or found
    if len(found) > 1:
        raise ValueError(
            f"{file.path}: the sheets {quoted_list([sheet.title for sheet in found])} each hold a "
            f"table; name one, as in {option('sheet', found[0].title)}"
        )
    return found[0], [sheet.title for sheet in filled if sheet is not found[0]]


def _start(sheet: Any) -> list[list[str]]:
    """The filled cells of a sheet's first rows that have any."""
    sheet.reset_dimensions()
    values = islice(sheet.iter_rows(values_only=True), _SHEET_ROWS)
    rows = ([_text(value) for value in row if value is not None] for row in values)
    return [*islice(filter(None, rows), 50)]


def _merged_ranges(sheet: Any) -> list[tuple[Any, ...]]:
    """openpyxl gives these only for a sheet that it has loaded whole, at ten times the cost."""
    from openpyxl.utils import range_boundaries

    with sheet._get_source() as xml:
        return [range_boundaries(found.decode()) for found in _MERGED.findall(xml.read())]


def _fill_merged(rows: list[Row], ranges: list[tuple[Any, ...]], source: str) -> None:
    """A merged range holds its value in its first cell alone, but means it for all."""
    numbers = [number for number, _ in rows]
    header = next((number for number, cells in rows if n_filled(cells) > 1), 0)
    n_cells = 0
    for left, top, right, bottom in ranges:
        span = rows[bisect_left(numbers, top) : bisect_right(numbers, bottom)]
        if not span or span[0][0] != top or not any(span[0][1][left - 1 : left]):
            continue
        # A title, a heading or the name of a group of columns stays one cell.
        if top <= header or n_filled(span[0][1]) == 1:
            right, span = left, span if top >= header else []
        n_cells += len(span) * right
        if n_cells > _limits.MAX_SHEET_CELLS:
            raise ValueError(
                f"{source}: merged cells are past the limit of {_limits.MAX_SHEET_CELLS:,}"
            )
        for _, cells in span:
            cells += [""] * (right - len(cells))
            cells[left - 1 : right] = [span[0][1][left - 1]] * (right - left + 1)


def _open(data: bytes, *, results: bool) -> Any:
    import openpyxl

    return openpyxl.load_workbook(
        io.BytesIO(data), read_only=True, data_only=results, keep_links=False
    )


def _rows(sheet: Any, source: str, formulas: set[str]) -> tuple[list[Row], set[str]]:
    """Give a sheet's rows and the cells that hold formulas; those in `formulas` need a result."""
    # The size that a sheet declares is often wrong, and would cut off or pad the table.
    sheet.reset_dimensions()
    rows: list[Row] = []
    found = set()
    n_cells = 0
    for number, cells in enumerate(islice(sheet.iter_rows(), _SHEET_ROWS + 1), 1):
        n_cells += len(cells)
        if number > _SHEET_ROWS or n_cells > _limits.MAX_SHEET_CELLS:
            raise ValueError(
                f"{source}: the sheet is past the limit of {_SHEET_ROWS:,} rows or "
                f"{_limits.MAX_SHEET_CELLS:,} cells; clear stray cells, or save it as CSV"
            )
        texts = [""] * len(cells)
        for index, cell in enumerate(cells):
            if cell.data_type == "f":
                found.add(cell.coordinate)
            elif cell.value is not None:
                texts[index] = _text(cell.value)
            elif formulas and cell.data_type == "n" and getattr(cell, "coordinate", "") in formulas:
                raise ValueError(
                    f"{source}, cell {cell.coordinate}: the formula has no saved result; "
                    "open the workbook in a spreadsheet program and save it"
                )
        if any(texts):
            rows.append((number, texts))
    return rows, found


def _text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    elif isinstance(value, datetime.datetime) and value.time() == datetime.time():
        value = value.date()
    return cleaned(_ESCAPE.sub(lambda code: chr(int(code[1], 16)), str(value)))


def write(context: NamedTable, path: Path) -> None:
    import openpyxl

    n_objects, n_attributes = context.shape
    if n_objects >= _SHEET_ROWS or n_attributes >= _SHEET_COLUMNS:
        raise ValueError(
            f"{path}: a sheet holds {_SHEET_ROWS - 1:,} objects and {_SHEET_COLUMNS - 1:,} "
            f"attributes, not {n_objects:,} and {n_attributes:,}; write another format"
        )
    _limits.check_shape(path, n_objects + 1, n_attributes + 1, max_cells=_limits.MAX_SHEET_CELLS)
    objects = writable(context.objects.sequence, "object", path, NOT_IN_XML)
    attributes = writable(context.attributes.sequence, "attribute", path, NOT_IN_XML)
    if len(longest := max(objects + attributes, key=len, default="")) > _CELL_CHARACTERS:
        raise ValueError(
            f"{path}: the name {quoted(longest)} is longer than a cell's "
            f"{_CELL_CHARACTERS:,} characters; shorten it, or write another format"
        )

    with atomic_write(path) as file:
        workbook = openpyxl.Workbook(write_only=True)
        sheet = workbook.create_sheet("context")
        sheet.freeze_panes = "B2"
        rows = zip(objects, spelled_rows(context, cross="1", blank="0"), strict=True)
        try:
            sheet.append([_name_cell(sheet, name) for name in ("object", *attributes)])
            for name, row in rows:
                sheet.append([_name_cell(sheet, name), *map(int, row)])
            sheet.close()
        except OSError:
            # Left open on a full disk, the sheet's scratch file fails again, loudly, at exit.
            for _ in range(2):
                with suppress(Exception):
                    sheet.close()
            raise
        workbook.save(packed := io.BytesIO())
        file.write(packed.getbuffer())


def _name_cell(sheet: Any, name: str) -> Any:
    """Make a cell that is text whatever it begins with, and stays text when edited."""
    from openpyxl.cell import WriteOnlyCell

    cell = WriteOnlyCell(sheet, _LIKE_AN_ESCAPE.sub("_x005F_", name))
    cell.data_type = "s"
    cell.quotePrefix = True
    return cell


XLSX = table_format(
    "xlsx", read_cells, write, aliases=("xlsm",), signature=rb"PK\x03\x04", is_compressed=True
)
