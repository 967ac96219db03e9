"""New rows for a factorization: from what users hold to the core's table, and back."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence, Set
from typing import Any

import numpy as np

from fcars._core.contexts import CoreContext
from fcars._extras import needs_extra
from fcars._native.names import Names
from fcars._native.records import NamedTable
from fcars._native.sets import to_csr
from fcars.baskets._new_baskets import BasketReader
from fcars.fca._context import Context, table_of
from fcars.tables.boolean import as_frame, pack_table
from fcars.tables.containers import is_sparse
from fcars.tables.missing import no_cells, pack_with_missing


def read_rows(
    rows: Any, expected: Names, *, allows_missing: bool
) -> tuple[NamedTable, CoreContext]:
    """The ones of `rows` over the `expected` attributes, and the cells that are missing."""
    missing = None
    if _lists_names(rows):
        table = _from_names(table_of(Context.from_sets(rows)), expected, warns=True)
    elif isinstance(rows, Context):
        table = table_of(rows)
        by_position = _are_positions(table.attributes) != _are_positions(expected)
        if not by_position and table.attributes.stored() is not None:
            table = _from_names(table, expected, warns=False)
    elif allows_missing:
        table, missing = pack_with_missing(rows)
    else:
        table = pack_table(rows)
    order = _column_order(table.attributes, expected)
    if order is not None:
        every_row = np.arange(table.shape[0], dtype=np.int32)
        table = NamedTable(table.cells.select(every_row, order), table.objects, expected)
        missing = missing and missing.select(every_row, order)
    return table, missing or no_cells(table.shape)


def _are_positions(names: Names) -> bool:
    return names == Names(None, len(names.sequence), "attribute")


def _lists_names(rows: Any) -> bool:
    """Whether each row lists its attributes. A list of numbers is a row of cells; a set is not."""
    if not isinstance(rows, Mapping | list | tuple):
        return False
    listed = list(rows.values()) if isinstance(rows, Mapping) else rows
    if any(isinstance(row, str) for row in listed):
        raise TypeError('each row must be a list of names, as in [["read", "write"]], not a text')
    return (
        isinstance(rows, Mapping)
        or any(isinstance(row, Set) for row in listed)
        or any(isinstance(cell, str | tuple) for row in listed if np.iterable(row) for cell in row)
        or (bool(listed) and all(isinstance(row, Sequence) and not row for row in listed))
    )


def _from_names(table: NamedTable, expected: Names, *, warns: bool) -> NamedTable:
    """The `expected` columns of `table`. Those that it lacks are zeros."""
    if table.attributes == expected:
        return table
    reader = BasketReader(expected)
    places = reader.places(table.attributes)
    if len(unknown := np.flatnonzero(places < 0)):
        complaint = f"the rows have the attribute {table.attributes.sequence[int(unknown[0])]!r}"
        complaint += f" and {len(unknown) - 1:,} more" * (len(unknown) > 1)
        complaint += ", which the factorized table does not have"
        if len(unknown) == len(places) and not warns:
            raise ValueError(f"{complaint}, and none that it has")
        if warns:
            warnings.warn(f"{complaint}; they are encoded without", stacklevel=4)
    return reader.renumbered(table, places)


def _column_order(found: Names, expected: Names) -> Any:
    """Where each of the `expected` attributes is, or None if the columns are in that order."""
    width = len(expected.sequence)
    if len(found.sequence) != width:
        raise ValueError(
            f"the rows have {len(found.sequence)} columns, "
            f"but the factors are over {width} attributes"
        )
    if found.stored() is None or found == expected:
        return None
    known = set(expected.sequence)
    unknown = [name for name in found.sequence if name not in known]
    if not unknown:
        return found.find(expected.all)
    # Names that are only positions say nothing about which column is which.
    if _are_positions(found) or _are_positions(expected):
        return None
    raise ValueError(
        f"the rows have the column {unknown[0]!r}, which the factorized table does not have; "
        "rename it, or pass an array to match columns by position"
    )


def in_form_of(given: Any, table: NamedTable, wants_frame: bool | None) -> Any:
    """`table` as a frame if one is wanted, as a sparse matrix if `given` is one, or as an array."""
    if wants_frame or (wants_frame is None and hasattr(given, "columns")):
        return _frame_like(given, table)
    if not is_sparse(given):
        return table.cells.to_cells()

    from scipy import sparse

    array = to_csr(table.cells.to_sets(), table.shape[1])
    return array if isinstance(given, sparse.sparray) else sparse.csr_matrix(array)


def _frame_like(given: Any, table: NamedTable) -> Any:
    import narwhals as nw

    if not hasattr(given, "columns") or nw.dependencies.is_pandas_dataframe(given):
        with needs_extra("io", "as_frame"):
            frame = as_frame(table)
        return frame.set_axis(given.index) if hasattr(given, "columns") else frame
    columns = dict(zip(map(str, table.attributes.sequence), table.cells.to_cells().T, strict=True))
    backend = nw.get_native_namespace(nw.from_native(given, eager_only=True))
    return nw.from_dict(columns, backend=backend).to_native()
