"""Read a grid of text cells as a table of numbers, dates and categories, for scaling."""

import math
from collections import Counter
from typing import Any

import pandas as pd

from fcars._core.runtime import ensure_memory
from fcars._native.names import quoted
from fcars.formats._grid import Grid
from fcars.formats._layout import settle_many_valued
from fcars.formats._names import option, quoted_list, warn_of_near_duplicates
from fcars.formats._source import Source
from fcars.tables.notation import (
    Notation,
    Refusal,
    boolean_notation,
    find_notation,
    read_cells,
    remember,
)


def to_frame(grid: Grid, source: Source) -> pd.DataFrame:
    """Give each column the type that its cells have. A column of names becomes the index."""
    nominal = {grid.titles[at] for name in source.nominal for at in _found(source, name, grid)}
    start = int(settle_many_valued(grid, nominal))
    ensure_memory(8 * grid.codes.size, f"the table in {source.path}")
    index = pd.Index(grid.object_names(), name=grid.header[0]) if start else None
    columns = {
        name: _typed(grid, column, source, is_nominal=name in nominal)
        for column, name in enumerate(grid.column_names(start), start)
    }
    if renamed := [title for title in columns if title not in grid.header]:
        source.notes.append(f"Columns whose title comes again are named {quoted_list(renamed)}.")
    frame = pd.DataFrame({name: cells for name, (cells, _) in columns.items()}, index=index)
    remember(frame, {name: notation for name, (_, notation) in columns.items()})
    return frame


def _found(source: Source, name: str, grid: Grid) -> list[int]:
    return source.find_all(name, grid.header if name in grid.header else grid.titles)


def with_nominal(frame: pd.DataFrame, source: Source) -> pd.DataFrame:
    """Make the columns that the user names categories, in a table whose file declares its types."""
    for name in source.nominal:
        column = frame.iloc[:, source.find(name, list(frame.columns))].convert_dtypes()
        frame[column.name] = pd.Categorical(column.astype("string").astype(object))
    return frame


def _typed(grid: Grid, column: int, source: Source, *, is_nominal: bool) -> tuple[Any, Notation]:
    cells = grid.column(column)
    counts = Counter(cells)

    def refusal(cell: str, problem: str) -> ValueError:
        return ValueError(
            f"{grid.place(cells.index(cell), column)}: {quoted(cell)} {problem}, "
            f"or pass {option('nominal', grid.titles[column])} for categories"
            + grid.if_units(cells.index(cell))
        )

    found = (
        None
        if is_nominal
        else boolean_notation(counts)
        or find_notation(counts, refusal, source.day_first, source.last_year)
    )
    notation = found or Notation("category")
    values: dict[str, Any] = dict(zip(counts, read_cells(counts, notation, refusal), strict=True))
    if notation.kind == "number":
        return _numbers(cells, values, refusal), notation
    if notation.kind == "date":
        local = {cell: at and at.replace(tzinfo=None) for cell, at in values.items()}
        # Nanoseconds would end in 2262, and exports write 9999-12-31 for "never".
        return pd.DatetimeIndex([*map(local.get, cells)], dtype="datetime64[us]"), notation
    if notation.kind == "category":
        warn_of_near_duplicates([*counts], lambda cell: grid.place(cells.index(cell), column))
        return pd.Categorical([*map(values.get, cells)]), notation
    is_complete = None not in values.values()
    return pd.array([*map(values.get, cells)], dtype=bool if is_complete else "boolean"), notation


def _numbers(cells: list[str], values: dict[str, Any], refusal: Refusal) -> Any:
    """Give floats, or integers where floats would make two whole numbers one."""
    large = [cell for cell, value in values.items() if isinstance(value, int)]
    if len({float(values[cell]) for cell in large}) == len({values[cell] for cell in large}):
        floats = {cell: float(value) for cell, value in values.items() if value is not None}
        return [floats.get(cell, math.nan) for cell in cells]
    whole = {cell: int(at) for cell, at in values.items() if at is not None and at % 1 == 0}
    is_whole = len(whole) == sum(value is not None for value in values.values())
    for dtype, least in (("Int64", -(2**63)), ("UInt64", 0)):
        if is_whole and all(least <= value < least + 2**64 for value in whole.values()):
            return pd.Series([*map(whole.get, cells)], dtype=dtype).array
    raise refusal(large[0], "has more digits than a float can tell apart; subtract a common value")
