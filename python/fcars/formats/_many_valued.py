"""Read a grid of text cells as a table of numbers, dates and categories, for scaling."""

import math
import warnings
from collections import Counter
from typing import Any

import pandas as pd

from fcars._native.names import quoted
from fcars.formats._grid import UNITS_HINT, Grid, titles_names
from fcars.formats._names import warn_of_near_duplicates
from fcars.formats._source import Source
from fcars.tables.categories import category_positions
from fcars.tables.notation import (
    MISSING_NUMBER,
    NUMBER,
    Notation,
    Refusal,
    boolean_notation,
    find_notation,
    is_quantity,
    read_cells,
    remember,
)


def to_frame(grid: Grid, source: Source) -> pd.DataFrame:
    """Give each column the type that its cells have. A column of names becomes the index."""
    nominal = {grid.header[source.find(name, grid.header)] for name in source.nominal}
    if grid.has_header:
        _refuse_missing_header(grid)
        _refuse_units(grid, nominal)
    if not _holds_names(grid, 0) and titles_names(grid.header[-1]) and _holds_names(grid, -1):
        grid.move_last_column_first()
    start = int(_holds_names(grid, 0) and grid.header[0] not in nominal)
    index = pd.Index(grid.object_names(), name=grid.header[0]) if start else None
    columns = {
        name: _typed(grid, column, is_nominal=name in nominal)
        for column, name in enumerate(grid.column_names(start), start)
    }
    frame = pd.DataFrame({name: cells for name, (cells, _) in columns.items()}, index=index)
    remember(frame, {name: notation for name, (_, notation) in columns.items()})
    return frame


def with_choices(frame: pd.DataFrame, source: Source) -> pd.DataFrame:
    """Drop columns, and make others nominal, in a table whose file declares its types."""
    frame = frame.iloc[:, source.kept(list(frame.columns))].copy()
    for name in source.nominal:
        column = frame.iloc[:, source.find(name, list(frame.columns))].convert_dtypes()
        frame[column.name] = pd.Categorical(column.astype("string").astype(object))
    return frame


def _refuse_missing_header(grid: Grid) -> None:
    """Refuse a first row that is like the rest: numbers above numbers, or cells that recur."""
    if titles_names(grid.header[0]) or not len(grid):
        return
    problem = f"{grid.header_place()}: this looks like a row of data"
    hint = "pass --no-header, or put a header above it"
    titles = [title for i, title in enumerate(grid.header) if _are_numbers(grid.column(i, 100))]
    # Years or positions make a real header, and they rise.
    is_series = len(titles) > 1 and all(map(str.isdecimal, titles)) and _rises(titles)
    if titles and _are_numbers(titles) and not is_series:
        raise ValueError(f"{problem}; {hint}, with a name for each column that is not a number")
    if len(grid.header) > 1 and not (titles and is_series):
        recurs = (grid.codes == category_positions(grid.header, grid.texts)).any(axis=0)
        if recurs.all():
            raise ValueError(
                f"{problem}, since its cells come again below; {hint}. If it is the header, "
                "remove its copies"
            )
        if recurs.sum() >= max(2, len(recurs) / 2):
            warnings.warn(
                f"{problem}, but is read as the header; if it is data, {hint}", stacklevel=1
            )


def _are_numbers(cells: list[str]) -> bool:
    return all(map(NUMBER.fullmatch, cells))


def _refuse_units(grid: Grid, nominal: set[str]) -> None:
    """Refuse a first row with words above every column of numbers, and nowhere else in them."""
    if len(grid) < 2:
        return
    tops = [
        cells[0]
        for column, title in enumerate(grid.header)
        if title not in nominal and _are_numbers((cells := grid.column(column, 100))[1:])
    ]
    words = [cell for cell in tops if not MISSING_NUMBER.fullmatch(cell)]
    if words and not any(map(is_quantity, words)) and (len(words) > 1 or words[0][0] in "[("):
        raise ValueError(f"{grid.place(0)}: {UNITS_HINT}")


def _rises(titles: list[str]) -> bool:
    numbers = [float(title) for title in titles]
    return numbers == sorted(set(numbers))


def _holds_names(grid: Grid, column: int) -> bool:
    """One blank is let through, so that a nameless row, such as one of units, is refused."""
    title, cells = grid.header[column], grid.column(column)
    if not title:
        return True
    if len(grid.header) == 1 or len(set(cells)) < len(cells):
        return False
    return titles_names(title) or not any(map(is_quantity, cells))


def _typed(grid: Grid, column: int, *, is_nominal: bool) -> tuple[Any, Notation]:
    cells = grid.column(column)
    counts = Counter(cells)

    def refusal(cell: str, problem: str) -> ValueError:
        return ValueError(
            f"{grid.place(cells.index(cell), column)}: {quoted(cell)} {problem}, "
            f"or pass --nominal {quoted(grid.header[column])} for categories"
        )

    found = None if is_nominal else boolean_notation(counts) or find_notation(counts, refusal)
    notation = found or Notation("category")
    values: dict[str, Any] = dict(zip(counts, read_cells(counts, notation, refusal), strict=True))
    if notation.kind == "number":
        return _numbers(cells, values, refusal), notation
    if notation.kind == "date":
        local = {cell: at and at.replace(tzinfo=None) for cell, at in values.items()}
        return pd.DatetimeIndex([*map(local.get, cells)]), notation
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
