"""Tables in Parquet files: a column of names, then one Boolean column to an attribute."""

from collections.abc import Callable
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
from fcars._native.sets import as_sets
from fcars.formats import _limits
from fcars.formats._cells import spelled
from fcars.formats._cross_table import SCALE_HINT
from fcars.formats._format import Format
from fcars.formats._grid import titles_names
from fcars.formats._names import NOT_UNICODE, check_names, writable
from fcars.formats._source import Source
from fcars.formats._storage import damaged
from fcars.tables.boolean import pack_table
from fcars.tables.marks import mark
from fcars.tables.pairs import Coded

if TYPE_CHECKING:
    import pandas as pd

# Columns are read a few at a time, so that a sparse table never costs its dense size.
_CELLS_AT_A_TIME = 2**24
_UNNAMED_INDEX = "__index_level_0__"


def read(source: Source) -> NamedTable:
    data, path = source.data, source.path
    with damaged(path, "Parquet"):
        file = _open(data, path, _limits.MAX_CELLS)
        objects, attributes = _layout(file, path)
        attributes = [attributes[position] for position in source.kept(attributes)]
        n_objects = file.metadata.num_rows
        step = max(1, _CELLS_AT_A_TIME // max(1, n_objects))
        position_of = {name: index for index, name in enumerate(file.schema_arrow.names)}
        extents = []
        for start in range(0, len(attributes), step):
            names = attributes[start : start + step]
            columns = _read_columns(file, [position_of[name] for name in names])
            extents += [_extent(columns[name], name, path) for name in names]
        offsets = np.cumsum([0, *map(len, extents)])
        rows = np.concatenate([np.empty(0, np.int32), *extents])
        table = CoreContext.from_sets(as_sets(offsets, rows), n_objects).transposed()
        return pack_table(table, objects, attributes)


def read_frame(source: Source) -> "pd.DataFrame":
    import pandas as pd

    from fcars.formats._many_valued import with_choices

    data, path = source.data, source.path
    with damaged(path, "Parquet"):
        file = _open(data, path, _limits.MAX_TEXT_CELLS)
        objects, attributes = _layout(file, path)
        table = file.read(use_threads=False).select(attributes)
        frame: pd.DataFrame = table.to_pandas(ignore_metadata=True, date_as_object=False)
    return with_choices(frame if objects is None else frame.set_axis(pd.Index(objects)), source)


def read_columns(source: Source, choose: Callable[[list[str]], list[int]]) -> list[Coded]:
    """Read some columns of a long table as names. `choose` picks them by their titles."""
    data, path = source.data, source.path
    with damaged(path, "Parquet"):
        file = _open(data, path, None)
        titles = [title for title in file.schema_arrow.names if title != _UNNAMED_INDEX]
        chosen = [titles[position] for position in choose(titles)]
        ensure_memory(24 * file.metadata.num_rows, f"the pairs in {path}")
        sides = (_encoded(_column(file, title)) for title in chosen)
        return [side.recoded([_text(value) or None for value in side.names]) for side in sides]


def _text(value: object) -> str:
    """A column of whole numbers with a gap is stored as floats."""
    if isinstance(value, float) and (value != value or value.is_integer()):
        return "" if value != value else str(int(value))
    return str(value)


def _open(data: bytes, path: Path, max_cells: int | None) -> Any:
    """With no limit on cells, it is a long table: its rows are no objects."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    file = pq.ParquetFile(pa.BufferReader(data))
    metadata = file.metadata
    groups = [metadata.row_group(i) for i in range(metadata.num_row_groups)]
    n_rows = max(metadata.num_rows, sum(group.num_rows for group in groups))
    if max_cells:
        _limits.check_shape(path, n_rows, metadata.num_columns, max_cells=max_cells)
    else:
        _limits.check_pairs(path, n_rows)
    _limits.check_unpacked(path, len(data), sum(group.total_byte_size for group in groups))
    for field in file.schema_arrow:
        if max_cells and pa.types.is_nested(field.type):
            raise ValueError(
                f"{path}, column {quoted(field.name)}: cells must be single values, "
                f"not {quoted(field.type)}; make one column for each attribute"
            )
    check_names(file.schema_arrow.names, "attribute", lambda i: f"{path}, column {i + 1}")
    # As dictionaries, a long text that fills a million rows is held once.
    return pq.ParquetFile(
        pa.BufferReader(data), metadata=metadata, read_dictionary=range(metadata.num_columns)
    )


def _read_columns(file: Any, positions: list[int]) -> Any:
    # By position, because `read` takes a dot in a name for a step into a nested column.
    return file.reader.read_all(column_indices=positions, use_threads=False)


def _column(file: Any, title: str) -> Any:
    """One column, wherever nested ones before it have put it among the file's leaves."""
    paths = [file.schema.column(position).path for position in range(len(file.schema))]
    if title not in paths:
        raise TypeError(f"column {quoted(title)} must hold single values")
    return _read_columns(file, [paths.index(title)]).column(0)


def _layout(file: Any, path: Path) -> tuple[list[str] | None, list[str]]:
    """Give the objects' names, if a column holds them, and the names of the other columns."""
    titles: list[str] = file.schema_arrow.names
    stored = (file.schema_arrow.pandas_metadata or {}).get("index_columns", [])
    index = stored[0] if len(stored) == 1 else None
    title = index if index in titles else None
    others = [other for other in titles if other != title]
    # A filtered frame keeps its old row numbers, which matter less than a column of names.
    has_row_numbers = title == _UNNAMED_INDEX and file.schema_arrow.field(title).type == "int64"
    if others and (title is None or has_row_numbers) and _holds_names(file, others[0]):
        title, *others = others
    if title is None:
        return _range_names(index, file.metadata.num_rows), others
    values, codes = _encoded(_column(file, title))
    names = spelled([*map(str, values), ""], codes)
    check_names(names, "object", lambda row: f"{path}, row {row + 1}")
    return names, others


def _holds_names(file: Any, title: str) -> bool:
    if file.schema_arrow.field(title).type == "bool":
        return False
    values, codes = _encoded(_column(file, title))
    return len(values) == len(codes) and (
        titles_names(title) or all(isinstance(value, str) and not mark(value) for value in values)
    )


def _range_names(index: Any, n_rows: int) -> list[str] | None:
    """pandas stores an index such as 2001, 2002, 2003 in the metadata alone."""
    if not isinstance(index, dict) or index.get("kind") != "range":
        return None
    numbers = range(index["start"], index["stop"], index["step"])
    return [*map(str, numbers)] if len(numbers) == n_rows and numbers != range(n_rows) else None


def _encoded(column: Any) -> Coded:
    """Give the values that a column has. Its dictionary may hold more."""
    encoded = column.dictionary_encode().combine_chunks()
    codes = encoded.indices.cast("int32").fill_null(-1).to_numpy()
    return Coded(encoded.dictionary.to_pylist(), codes).in_order_of_use()


def _extent(column: Any, name: str, path: Path) -> NDArray[np.int32]:
    """Give the rows in which a column has a cross."""
    if column.type == "bool" and not column.null_count:
        return np.flatnonzero(column.to_numpy()).astype(np.int32)
    values, codes = _encoded(column)
    marks = [*(mark(str(value)) for value in values), None]
    is_valid = np.array([found is not None for found in marks])[codes]
    if not is_valid.all():
        row = int(is_valid.argmin())
        shown = quoted(values[codes[row]]) if codes[row] >= 0 else "a missing value"
        raise ValueError(
            f"{path}, row {row + 1}, column {quoted(name)}: {shown} is neither true nor false; "
            f"{SCALE_HINT}"
        )
    is_cross = np.array([found is not None and found.is_cross for found in marks])
    return np.flatnonzero(is_cross[codes]).astype(np.int32)


def write(context: NamedTable, path: Path) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    n_objects = context.shape[0]
    _limits.check_shape(path, *context.shape, max_cells=_limits.MAX_CELLS)
    objects = writable(context.objects.sequence, "object", path, NOT_UNICODE)
    attributes = writable(context.attributes.sequence, "attribute", path, NOT_UNICODE)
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
