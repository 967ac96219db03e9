"""The formats that hold a table of text cells, whose header and types have to be found."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fcars._native.records import NamedTable
from fcars.formats._cells import Cells
from fcars.formats._cross_table import to_context
from fcars.formats._format import Format
from fcars.formats._layout import find_grid
from fcars.formats._source import Source

if TYPE_CHECKING:
    import pandas as pd


def table_format(
    name: str,
    read_cells: Callable[[Source], Cells],
    write: Callable[[NamedTable, Path], None],
    **facts: Any,
) -> Format:
    def read(source: Source) -> NamedTable:
        return to_context(find_grid(read_cells(source), source))

    def read_frame(source: Source) -> "pd.DataFrame":
        from fcars.formats._many_valued import to_frame

        return to_frame(find_grid(read_cells(source), source), source)

    return Format(
        name, read, write, read_frame, options=("no_header", "drop", "skip_rows"), **facts
    )
