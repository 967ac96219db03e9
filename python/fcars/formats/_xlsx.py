"""Tables in Excel workbooks."""

import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

from fcars._atomic import atomic_write
from fcars._native.names import quoted
from fcars._native.records import NamedTable
from fcars.formats import _limits
from fcars.formats._cells import Cells, Row
from fcars.formats._names import NOT_IN_XML, cleaned, quoted_list, writable
from fcars.formats._rows import spelled_rows
from fcars.formats._source import Source
from fcars.formats._storage import damaged
from fcars.formats._tables import table_format

_SHEET_ROWS = 1_048_576
_SHEET_COLUMNS = 16_384
_CELL_CHARACTERS = 32_767

# How a workbook spells a character that XML cannot hold. Half of a surrogate pair is none.
_ESCAPE = re.compile("_x((?![dD][89a-fA-F])[0-9a-fA-F]{4})_")
_LIKE_AN_ESCAPE = re.compile("_(?=x[0-9a-fA-F]{4}_)")


def read_cells(file: Source) -> Cells:
    """Read the sheet that the user names, or else the only visible one that holds a table."""
    # A missing library is named before any fault of the file.
    import openpyxl  # noqa: F401

    data, path = file.data, file.path
    if not data:
        raise ValueError(f"{path}: the file is empty")
    with damaged(path, "an xlsx workbook"), warnings.catch_warnings():
        # openpyxl warns of styles and extensions that it drops; only values matter here.
        warnings.simplefilter("ignore")
        _refuse_bomb(data, path)
        sheets = dict(_sheets(file))
    tables = [title for title, rows in sheets.items() if _is_table(rows)] or [*sheets][:1]
    if len(tables) > 1:
        raise ValueError(
            f"{path}: the sheets {quoted_list(tables)} each hold a table; name one with sheet= "
            "(--sheet)"
        )
    if not tables:
        raise ValueError(f"{path}: the table is empty")
    return Cells.of(f"{path}, sheet {quoted(tables[0])}", "row", sheets[tables[0]])


def _refuse_bomb(data: bytes, path: Path) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        # zipfile never unpacks more than the size that a member declares.
        unpacked = sum(member.file_size for member in archive.infolist())
    _limits.check_unpacked(path, len(data), unpacked)


def _is_table(rows: list[Row]) -> bool:
    return any(len(cells) - cells.count("") > 1 for _, cells in rows)


def _sheets(file: Source) -> Iterator[tuple[str, list[Row]]]:
    data, path = file.data, file.path
    with closing(_open(data, results=False)) as workbook:
        for position, sheet in enumerate(workbook.worksheets):
            is_named = file.sheet in (position, sheet.title)
            if not (sheet.sheet_state == "visible" if file.sheet is None else is_named):
                continue
            source = f"{path}, sheet {quoted(sheet.title)}"
            rows, formulas = _rows(sheet, source, set())
            if formulas:
                with closing(_open(data, results=True)) as results:
                    rows, _ = _rows(results[sheet.title], source, formulas)
            yield sheet.title, rows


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
        sheet.append([_name_cell(sheet, name) for name in ("object", *attributes)])
        for name, row in zip(objects, spelled_rows(context, cross="1", blank="0"), strict=True):
            sheet.append([_name_cell(sheet, name), *map(int, row)])
        workbook.save(file)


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
