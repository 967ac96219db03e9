"""Columns of results as a pandas frame or an Arrow table."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fcars._core.contexts import named_sets
from fcars._core.runtime import ensure_memory
from fcars._extras import needs_extra
from fcars._native.names import Names
from fcars._native.sets import Indices, Sets

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa


class NameSets(NamedTuple):
    """A column with a set of names in each row."""

    sets: Sets
    names: Names


class NameCodes(NamedTuple):
    """A column with one name in each row."""

    codes: Indices
    names: Names


Column: TypeAlias = NameSets | NameCodes | NDArray[Any]
Columns: TypeAlias = dict[str, Column]


def as_frame(columns: Columns, what: str) -> pd.DataFrame:
    with needs_extra("io", "to_frame"):
        import pandas as pd

    def values(column: Column) -> Any:
        if isinstance(column, NameSets):
            return pd.Series(named_sets(column.sets, column.names.all), dtype=object, copy=False)
        return list(column.names.at(column.codes)) if isinstance(column, NameCodes) else column

    sets = [column.sets for column in columns.values() if isinstance(column, NameSets)]
    ensure_memory(sum(80 * len(offsets) + 8 * len(items) for offsets, items in sets), what)
    return pd.DataFrame({title: values(column) for title, column in columns.items()})


def as_arrow(columns: Columns) -> pa.Table:
    with needs_extra("io", "to_arrow"):
        import pyarrow as pa

    def values(column: Column) -> pa.Array:
        if isinstance(column, NameCodes):
            return _arrow_names(column.names).take(column.codes)
        if not isinstance(column, NameSets):
            return pa.array(column)
        offsets, items = column.sets
        names = pa.DictionaryArray.from_arrays(items, _arrow_names(column.names), safe=False)
        if len(items) < 2**31:
            return pa.ListArray.from_arrays(offsets.astype(np.int32), names)
        return pa.LargeListArray.from_arrays(offsets, names)

    return pa.table({title: values(column) for title, column in columns.items()})


def _arrow_names(names: Names) -> pa.Array:
    """The names in their own type if they share one that Arrow has, and otherwise as text."""
    import pyarrow as pa

    if isinstance(names.sequence, range):
        return pa.array(np.arange(len(names.sequence)))
    if len(set(map(type, names.sequence))) == 1:
        with suppress(pa.ArrowException, OverflowError):
            if not pa.types.is_nested((array := pa.array(names.all)).type):
                return array
    try:
        texts = Names(map(str, names.sequence), len(names.sequence), names.kind)
    except ValueError as error:
        raise ValueError(f"once written as text, {error}") from None
    return pa.array(texts.sequence, pa.string())
