"""Baskets: a row is an object, and its cells are the names of that object's attributes."""

import warnings
from collections import Counter
from dataclasses import replace

import numpy as np

from fcars._core.contexts import CoreContext
from fcars._native.names import Names
from fcars._native.records import NamedTable
from fcars._native.sets import as_sets
from fcars.formats import _layout, _xlsx
from fcars.formats._cells import Cells, spelled
from fcars.formats._delimited import Delimited
from fcars.formats._format import Format
from fcars.formats._grid import numbered
from fcars.formats._names import check_names, quoted_list, warn_of_near_duplicates
from fcars.formats._source import Source
from fcars.tables.long import Coded


def read(source: Source) -> NamedTable:
    if _xlsx.XLSX.begins(source.head):
        cells = _xlsx.read_cells(source)
    else:
        file = Delimited(source, fit=_splits_most, or_spaces=True)
        cells = file.cells(keep_empty=bool(source.names or source.drop))
    n_rows, cells = len(cells), cells.without_fence()
    if not len(cells):
        raise ValueError(f"{cells.source}: the table is empty")
    cells, objects = _without_labels(cells, source)
    is_whole = n_rows == len(cells) and not (source.names or source.drop or source.skip_rows)
    cells = _layout.with_lists_split(cells if cells.rows[1].all() else cells.without_empty())
    if missing := _layout.missing_names(cells.texts, source).intersection(cells.texts[1:]):
        is_missing = np.fromiter(map(missing.__contains__, cells.texts), np.bool_)[cells.rows[1]]
        cells.rows[1][is_missing], is_whole = 0, False
        warnings.warn(
            f"{cells.source}: cells that hold {quoted_list(sorted(missing))} count as empty: "
            f"{is_missing.sum():,}; to keep them, {_layout.KEEP_HINT}",
            stacklevel=1,
        )
        cells = cells.without_empty()
    _layout.refuse_basket_labels(cells, source)

    offsets, codes = cells.rows
    codes -= 1
    items = Coded(cells.texts[1:], codes)
    items = items if is_whole else items.in_order_of_use()

    def place(name: str) -> str:
        position = np.argmax(items.codes == items.names.index(name))
        return cells.place(int(np.searchsorted(offsets, position, "right")) - 1)

    warn_of_near_duplicates(items.names, place)
    if all(name.isdecimal() and len(name) < 100 for name in items.names):
        items = items.sorted(key=int)
    table = CoreContext.from_sets(as_sets(offsets, items.codes), len(items.names))
    return NamedTable(
        table, Names(objects, len(cells), "object"), Names.distinct(items.names, "attribute")
    )


def _splits_most(widths: Counter[int]) -> tuple[int, ...]:
    return (widths.total(),)


def _without_labels(cells: Cells, source: Source) -> tuple[Cells, list[str] | None]:
    """Empty the columns that the user drops, and that of the names, which it gives."""
    if not source.names and not source.drop:
        return cells, None
    (offsets, codes), lengths = cells.rows, cells.lengths
    columns = range(lengths.max())
    kept = source.kept(numbered(len(columns)))
    objects = None
    if source.names:
        names, at = cells.column(kept.pop(0))
        check_names(objects := spelled([*names, ""], at), "object", cells.place)
    codes = codes.copy()
    for column in set(columns) - set(kept):
        codes[offsets[:-1][lengths > column] + column] = 0
    return replace(cells, rows=(offsets, codes)), objects


BASKETS = Format(
    "baskets", read, None, options=("no_header", "drop", "skip_rows", "missing", "names")
)
