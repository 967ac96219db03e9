"""A table's rows as Arrow batches, for a command that scores a file larger than memory."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import pyarrow as pa

from fcars.formats._cells import Cells
from fcars.formats._grid import Grid
from fcars.formats._layout import find_grid, settle_many_valued
from fcars.formats._parquet_files import ParquetFiles
from fcars.formats._source import Source
from fcars.tables.long import Coded

_PARQUET_ROWS = 2**17

#: Gives the positions of the columns that are wanted, from the titles of all.
Choice = Callable[[list[str]], list[int]]


def of_parquet(source: Source, choose: Choice) -> Iterator[Any]:
    files = ParquetFiles(source)
    kept = [files.titles[at] for at in source.kept(files.header)]
    titles = [kept[at] for at in choose(kept)]
    if not files.n_rows:
        yield pa.schema([(title, files.type_of(title)) for title in titles]).empty_table()
    # With no column, a batch would not know its length.
    read = titles or kept[:1]
    for table in files.batches(read, lambda arrays: pa.table(arrays, read), n_lines=_PARQUET_ROWS):
        yield table.select(range(len(titles)))


def of_cells(pieces: Iterable[Cells], source: Source, choose: Choice) -> Iterator[Any]:
    """The first piece shows the layout, and each later one is read below its first row."""
    pieces = iter(pieces)
    first = find_grid(next(pieces), source)
    top = first.cells.first(1)[0]
    titles = [*first.titles]
    settle_many_valued(first, {titles[source.find(name, titles)] for name in source.nominal})
    chosen = [titles[at] for at in choose(titles)]
    yield _as_table(first, chosen, 0)
    for cells in filter(len, pieces):
        grid = find_grid(cells.below(top), source)
        if grid.titles != titles:
            raise ValueError(f"{cells.place(0)}: from here on, other columns are filled than above")
        yield _as_table(grid, chosen, int(source.no_header))


def _as_table(grid: Grid, titles: list[str], start: int) -> Any:
    columns = {}
    for title in titles or grid.titles[:1]:
        codes = grid.codes[start:, grid.titles.index(title)]
        names, codes = Coded(grid.texts[1:], codes - 1).in_order_of_use()
        indices = pa.array(codes, mask=codes < 0)
        columns[title] = pa.DictionaryArray.from_arrays(indices, pa.array(names, pa.string()))
    return pa.table(columns).select(range(len(titles)))


def of_frame(frame: Any, choose: Choice) -> Iterator[Any]:
    frame = frame.reset_index(drop=not frame.index.name).rename(columns=str)
    yield pa.Table.from_pandas(frame, preserve_index=False).select(choose([*frame.columns]))
