"""From a file's name, or `format=`, to the `Format` that reads or writes it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fcars._extras import needs_extra
from fcars._native.records import NamedTable
from fcars.formats._arff import ARFF
from fcars.formats._baskets import BASKETS
from fcars.formats._cex import CEX
from fcars.formats._csv import CSV, TSV
from fcars.formats._cxt import CXT
from fcars.formats._dat import DAT
from fcars.formats._delimited import Delimited
from fcars.formats._format import Format
from fcars.formats._location import Location
from fcars.formats._mtx import MTX
from fcars.formats._pairs import PAIRS
from fcars.formats._parquet import PARQUET
from fcars.formats._slf import SLF
from fcars.formats._source import Source
from fcars.formats._xlsx import XLSX
from fcars.formats._xlsx import read_cells as read_sheet
from fcars.tables.boolean import as_frame

if TYPE_CHECKING:
    import pandas as pd

FORMATS = {
    form.name: form
    for form in (CXT, DAT, CSV, TSV, PAIRS, BASKETS, XLSX, CEX, SLF, PARQUET, ARFF, MTX)
}
_BY_ANY_NAME = {name: form for form in FORMATS.values() for name in (form.name, *form.aliases)}
_FLAGS = {
    "columns": "--columns",
    "no_header": "--no-header",
    "drop": "--drop",
    "skip_rows": "--skip-row",
    "missing": "--missing",
    "names": "--names",
    "fill_down": "--fill-down",
}


def read(source: Source, format: str | None = None) -> NamedTable:
    """Read a Boolean table; see `read_context`."""
    form = _format_of(source, format)
    if source.nominal or source.day_first is not None or source.last_year:
        raise ValueError(
            "--nominal and the flags for dates are for many-valued tables; pass --scale too"
        )
    with needs_extra("io", f"the {form.name} format"):
        return form.read(source)


def read_frame(source: Source, format: str | None = None) -> pd.DataFrame:
    """Read a many-valued table, with the objects as its index. A context gives Booleans."""
    form = _format_of(source, format)
    with needs_extra("io", "reading a many-valued table"):
        return form.read_frame(source) if form.read_frame else as_frame(form.read(source))


def holds_text(source: Source, format: str | None) -> bool:
    """Whether `read_batches` gives cells as they are spelt, for the caller to convert."""
    return _format_of(source, format) in (CSV, TSV, XLSX)


def read_batches(
    source: Source, format: str | None, choose: Callable[[list[str]], list[int]]
) -> Iterator[Any]:
    """Some columns of a table as Arrow tables, at least one. `choose` picks them by their titles.

    Delimited text and Parquet take bounded memory. Cells of text formats and sheets stay text.
    """
    form = _format_of(source, format)
    with needs_extra("io", "reading a many-valued table"):
        from fcars.formats import _batches

        if form is PARQUET:
            return _batches.of_parquet(source, choose)
        if form in (CSV, TSV, XLSX):
            pieces = [read_sheet(source)] if form is XLSX else Delimited(source).pieces()
            return _batches.of_cells(pieces, source, choose)
        return _batches.of_frame(read_frame(source, format), choose)


def read_table(
    path: str | os.PathLike[str],
    format: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    header: bool = True,
    drop: Iterable[str] = (),
    nominal: Iterable[str] = (),
    day_first: bool | None = None,
    *,
    last_year: int | None = None,
    skip_rows: Iterable[int] = (),
    storage_options: Mapping[str, Any] | None = None,
) -> pd.DataFrame:
    """Read a table of numbers, dates and categories, exactly as the commands read it.

    Parameters
    ----------
    path : str or path-like
        A file, a folder or pattern of Parquet files, or a URL that fsspec can read.
    format : str, optional
        Such as "csv", "xlsx", "parquet" or "arff". By default the file's extension decides.
    encoding : str, optional
        That of a text file, such as "cp1252" or "utf-16". The default is UTF-8.
    sheet : str or int, optional
        The name of a workbook's sheet, or its position from 0. Needed if several hold a table.
    header : bool, default=True
        If false, the first row is data, and the columns are named "1", "2", ...
    drop, nominal : names of columns
        Columns to leave out, and columns to read as categories whatever they look like.
    day_first : bool, optional
        Whether 01/02/2024 is in February. Needed only if no date in a column tells.
    last_year : int, optional
        The latest year that two digits can stand for. Needed only if the column leaves a doubt.
    skip_rows : iterable of int
        Lines of the file, or rows of the sheet, to leave out. They count from 1, as in messages.
    storage_options : dict, optional
        What fsspec needs for the URL, such as keys.

    Returns
    -------
    pandas.DataFrame
        A column that names the rows is its index.

    Raises
    ------
    ValueError
        If the file is damaged, ambiguous or past a limit.

    Examples
    --------
    >>> import fcars, pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "birds.csv")
    ...     _ = path.write_text("bird;mass\\nduck;1,2\\npenguin;23\\n")
    ...     fcars.read_table(path)["mass"].to_dict()
    {'duck': 1.2, 'penguin': 23.0}
    """
    source = Source(
        os.fspath(path),
        encoding,
        no_header=not header,
        drop=column_titles(drop),
        nominal=column_titles(nominal),
        sheet=sheet,
        day_first=day_first,
        last_year=last_year,
        skip_rows=[*skip_rows],
        storage_options=storage_options,
    )
    return read_frame(source, format)


def column_titles(names: object) -> tuple[str, ...]:
    """One name, or several, as the text that a file's header holds."""
    if isinstance(names, str) or not isinstance(names, Iterable):
        return (str(names),)
    return tuple(map(str, names))


def write(
    table: NamedTable,
    path: str | os.PathLike[str],
    format: str | None = None,
    *,
    names: bool = True,
) -> None:
    """Write a table, whole or not at all."""
    if Location.is_url(os.fspath(path)):
        raise ValueError(f"{path}: a context is written to a local file, not to a URL")
    form = _named((path := Path(path)).name, format)
    if form is None:
        raise _unknown_extension(path, "--to")
    if form.write is None:
        raise ValueError(
            f"{path}: {form.name.upper()} is read but not written; write CSV, Parquet or pairs"
        )
    if not names and not form.write_bare:
        raise ValueError(f"{path}: only dat and mtx can be written without names")
    if form.is_compressed and path.suffix.lower() == ".gz":
        raise ValueError(f"{path}: {form.name} is compressed already; leave out the .gz")
    with needs_extra("io", f"the {form.name} format"):
        (form.write if names else form.write_bare or form.write)(table, path)


def _format_of(source: Source, format: str | None) -> Format:
    path = source.path
    form = _named(source.location.name, format)
    if source.location.parts:
        if form not in (None, PARQUET, PAIRS):
            raise ValueError(
                f"{path}: only Parquet is read from a folder or a pattern; name one file"
            )
        form = form or PARQUET
    announced = next((other for other in FORMATS.values() if other.begins(source.head)), None)
    if source.columns and (format is None or form in (CSV, TSV, XLSX, PARQUET)):
        form = PAIRS
    elif format is None and announced and announced is not form:
        raise ValueError(
            f"{path}: its name does not say so, but this looks like a {announced.name} file; "
            f'open it with format="{announced.name}" (--format {announced.name})'
        )
    if form is None:
        raise _unknown_extension(path, "--format")
    for name, flag in _FLAGS.items():
        if getattr(source, name) not in (None, False, (), []) and name not in form.options:
            raise ValueError(f"{path}: {flag} does not apply to the {form.name} format")
    if source.sheet is not None and form is not CEX and not XLSX.begins(source.head):
        raise ValueError(f"{path}: --sheet (sheet=) is for workbooks, and this is none")
    if (source.no_header or source.skip_rows or source.fill_down) and PARQUET.begins(source.head):
        raise ValueError(
            f"{path}: a Parquet file has no header to pass over, and no row to skip or fill"
        )
    return form


def _named(path: str, format: str | None) -> Format | None:
    """The format that the user names, or else the extension."""
    name = (
        os.path.splitext(path.lower().rstrip("/").removesuffix(".gz"))[1]
        if format is None
        else format
    )
    form = _BY_ANY_NAME.get(str(name).lower().removeprefix("."))
    if form is None and format is not None:
        raise ValueError(f"unknown format {format!r}; choose from {', '.join(FORMATS)}")
    return form


def _unknown_extension(path: Path | str, flag: str) -> ValueError:
    return ValueError(
        f"{path}: the name does not tell the format; pass format= ({flag}) with one of "
        f"{', '.join(FORMATS)}"
    )
