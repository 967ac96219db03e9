"""Tables in Parquet files: a column of names, then one Boolean column to an attribute."""

from __future__ import annotations

from decimal import Decimal
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fcars._atomic import atomic_write
from fcars._core.contexts import CoreContext
from fcars._core.runtime import ensure_memory
from fcars._native.names import quoted
from fcars._native.records import NamedTable
from fcars._native.running import Run
from fcars._native.sets import as_sets
from fcars.formats import _limits
from fcars.formats._cells import spelled
from fcars.formats._cross_table import SCALE_HINT
from fcars.formats._format import Format
from fcars.formats._layout import are_names, titles_names
from fcars.formats._names import NOT_UNICODE, check_names, refuse_repeated_titles, writable
from fcars.formats._source import Source
from fcars.formats._storage import damaged
from fcars.tables.boolean import pack_table
from fcars.tables.long import Coded, CodedLines, code_lines
from fcars.tables.marks import mark

if TYPE_CHECKING:
    import pandas as pd

    from fcars.formats._parquet_files import ParquetFiles

# Columns are read a few at a time, so that a sparse table never costs its dense size.
_CELLS_AT_A_TIME = 2**24


def is_unnamed(title: str) -> bool:
    """Whether this is what pandas or Dask calls an index that has no name."""
    return title.startswith(("__index_level_", "__null_dask_index__"))


def open_files(source: Source) -> ParquetFiles:
    from fcars.formats._parquet_files import ParquetFiles

    return ParquetFiles(source)


def read(source: Source) -> NamedTable:
    path = source.path
    with damaged(path, "Parquet"):
        files = open_files(source)
        _limits.check_shape(path, files.n_rows, len(files.titles), max_cells=_limits.MAX_CELLS)
        ensure_memory(32 * files.n_rows, f"the {files.n_rows:,} rows of {path}")
        keys, kept = _layout(files)
        attributes = [*map(dict(zip(files.titles, files.header, strict=True)).__getitem__, kept)]
        refuse_repeated_titles(attributes, kept, path)
        objects = _object_names(files, keys)
        if objects is not None:
            check_names(objects, "object", lambda row: f"{path}, row {row + 1}")
        step = max(1, _CELLS_AT_A_TIME // max(1, files.n_rows))
        extents: list[NDArray[np.int32]] = []
        for start in range(0, len(attributes), step):
            titles = kept[start : start + step]
            for title, arrays in zip(titles, files.columns(titles), strict=True):
                extents.append(_extent(arrays, title, path))
        offsets = np.cumsum([0, *map(len, extents)])
        rows = np.concatenate([np.empty(0, np.int32), *extents])
        table = CoreContext.from_sets(as_sets(offsets, rows), files.n_rows).transposed()
        return pack_table(table, objects, attributes)


def read_frame(source: Source) -> pd.DataFrame:
    import pandas as pd

    from fcars.formats._many_valued import with_nominal

    with damaged(source.path, "Parquet"):
        files = open_files(source)
        ensure_memory(8 * files.n_rows * len(files.titles), f"the table in {source.path}")
        keys, titles = _layout(files)
        objects = _object_names(files, keys)
        columns = {
            title: series(files.columns([title])[0], files.type_of(title)) for title in titles
        }
    frame = pd.DataFrame(columns, index=pd.RangeIndex(files.n_rows), copy=False)
    if objects is not None:
        is_named = len(keys) == 1 and not is_unnamed(keys[0])
        frame.index = pd.Index(objects, name=keys[0] if is_named else None)
    return with_nominal(frame, source)


def series(arrays: list[Any], kind: Any) -> pd.Series[Any]:
    """A column as pandas holds it, with a plain type for what would be Python's objects."""
    import pandas as pd
    import pyarrow as pa

    from fcars.tables.arrow import is_binary, is_text

    if pa.types.is_dictionary(kind):
        # Reading forgets that the categories are in order.
        column: pd.Series[Any] = pa.chunked_array([a.cast(kind) for a in arrays], kind).to_pandas()
        return column
    if is_text(kind) or is_binary(kind) or isinstance(kind, pa.BaseExtensionType):
        values, codes = _encoded(arrays)
        return pd.Series(np.array([*map(_text, values), None], object)[codes], dtype=object)
    whole = pa.chunked_array(arrays, kind)
    if pa.types.is_decimal(kind):
        whole = whole.cast(pa.string()).cast(pa.float64())
    # With a gap, these would become floats and objects.
    nullable = {
        pa.int64(): pd.Int64Dtype(),
        pa.uint64(): pd.UInt64Dtype(),
        pa.bool_(): pd.BooleanDtype(),
    }
    column = whole.to_pandas(
        date_as_object=False, types_mapper=nullable.get if whole.null_count else None
    )
    return column


def read_lines(
    files: ParquetFiles, titles: list[str], run: Run
) -> tuple[CodedLines, list[Any], list[Any]]:
    """Code some columns of a long table. Gives each one's names, and those that are words."""
    from fcars.tables.arrow import Column, is_text

    columns = [Column(title, files.type_of(title)) for title in titles]
    batches = files.batches(titles, lambda arrays: [*map(Column.buffers, columns, arrays)])
    with damaged(files.path, "Parquet"):
        lines = code_lines(batches, [column.width for column in columns], files.n_rows, run)
        sides = [*zip(columns, lines.texts, strict=True)]
        names = [column.names(texts, _text) for column, texts in sides]
    # Binary cells are few or none, and may be text.
    words = [
        texts.words() if is_text(column.type) else () if column.width else each
        for (column, texts), each in zip(sides, names, strict=True)
    ]
    return lines, names, words


def _text(value: object) -> str:
    """A column of whole numbers with a gap is stored as floats, and some text as bytes."""
    if isinstance(value, float) and (value != value or value.is_integer()):
        return "" if value != value else str(int(value))
    if isinstance(value, Decimal):
        return f"{value:f}".rstrip("0").rstrip(".") if "." in f"{value:f}" else f"{value:f}"
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return str(value)


def _layout(files: ParquetFiles) -> tuple[list[str], list[str]]:
    """The columns that name the objects, if any do, and the others that the user keeps."""
    files.check_unpacked()
    source = files.source
    keys = [title for title in files.index if title in files.titles]
    others = [files.titles[at] for at in source.kept(files.header) if files.titles[at] not in keys]
    # A filtered frame keeps its old row numbers, which matter less than a column of names.
    has_row_numbers = len(keys) == 1 and is_unnamed(keys[0]) and files.type_of(keys[0]) == "int64"
    if others and (not keys or has_row_numbers) and _holds_names(files, others[0]):
        return others[:1], others[1:]
    return keys, others


def _holds_names(files: ParquetFiles, title: str) -> bool:
    import pyarrow as pa

    kind = files.type_of(title)
    is_value = pa.types.is_primitive(kind) or pa.types.is_decimal(kind)
    if kind == "bool" or title in files.source.nominal or (is_value and not titles_names(title)):
        return False
    values, codes = _encoded(*files.columns([title]))
    names = [*map(_text, values)]
    return len(names) == len(codes) and (
        titles_names(title) or (are_names(names) and not all(map(mark, names)))
    )


def _object_names(files: ParquetFiles, keys: list[str]) -> list[Any] | None:
    if not keys:
        return _range_names(files)
    sides = [
        spelled([*map(_text, values), ""], codes)
        for values, codes in map(_encoded, files.columns(keys))
    ]
    names: list[Any] = sides[0] if len(keys) == 1 else [*zip(*sides, strict=True)]
    # Frames that were put end to end repeat their row numbers.
    return None if all(map(is_unnamed, keys)) and len(set(names)) < len(names) else names


def _range_names(files: ParquetFiles) -> list[str] | None:
    """pandas stores an index such as 2001, 2002, 2003 in the metadata alone."""
    index = files.index[0] if len(files.index) == 1 else None
    if not isinstance(index, dict) or index.get("kind") != "range":
        return None
    numbers, n_rows = range(index["start"], index["stop"], index["step"]), files.n_rows
    return [*map(str, numbers)] if len(numbers) == n_rows and numbers != range(n_rows) else None


def _encoded(arrays: list[Any]) -> Coded:
    """Give the values that a column has. Its dictionaries may hold more."""
    positions: dict[Any, int] = {}
    codes = [np.empty(0, np.int32)]
    for array in arrays:
        encoded = getattr(array, "storage", array).dictionary_encode()
        values = getattr(array.type, "wrap_array", lambda stored: stored)(encoded.dictionary)
        new = [
            -1 if v is None else positions.setdefault(v, len(positions)) for v in values.to_pylist()
        ]
        indices = encoded.indices.cast("int32").fill_null(-1).to_numpy()
        codes.append(np.array([*new, -1], np.int32)[indices])
    return Coded([*positions], np.concatenate(codes)).in_order_of_use()


def _extent(arrays: list[Any], name: str, path: str) -> NDArray[np.int32]:
    """Give the rows in which a column has a cross."""
    if arrays and all(array.type == "bool" and not array.null_count for array in arrays):
        cells = np.concatenate([array.to_numpy(zero_copy_only=False) for array in arrays])
        return np.flatnonzero(cells).astype(np.int32)
    values, codes = _encoded(arrays)
    marks = [mark(_text(value)) if value == value else None for value in values]
    is_valid = np.array([found is not None for found in [*marks, None]])[codes]
    if not is_valid.all():
        row = int(is_valid.argmin())
        shown = quoted(values[codes[row]]) if codes[row] >= 0 else "a missing value"
        raise ValueError(
            f"{path}, row {row + 1}, column {quoted(name)}: {shown} is neither true nor false; "
            f"{SCALE_HINT}; for a long table, pass --columns (columns=)"
        )
    is_cross = np.array([found is not None and found.is_cross for found in [*marks, None]])
    return np.flatnonzero(is_cross[codes]).astype(np.int32)


def write(context: NamedTable, path: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    n_objects = context.shape[0]
    _limits.check_shape(path, *context.shape, max_cells=_limits.MAX_CELLS)
    objects = writable(context.objects.sequence, "object", path, NOT_UNICODE, is_exact=True)
    attributes = writable(
        context.attributes.sequence, "attribute", path, NOT_UNICODE, is_exact=True
    )
    title = "object"
    while title in attributes:
        title += "_"

    offsets, rows = context.cells.transposed().to_sets()
    # Arrow keeps Booleans as bits.
    ensure_memory(n_objects * len(attributes) // 8, f"the columns of {path}")
    columns = [pa.array(objects, pa.string())]
    for start, end in pairwise(offsets.tolist()):
        cells = np.zeros(n_objects, np.bool_)
        cells[rows[start:end]] = True
        columns.append(pa.array(cells))
    with atomic_write(path) as file:
        pq.write_table(pa.table(columns, names=[title, *attributes]), file, compression="zstd")


PARQUET = Format(
    "parquet",
    read,
    write,
    read_frame,
    signature=rb"PAR1\x15",
    is_compressed=True,
    options=("drop",),
)
