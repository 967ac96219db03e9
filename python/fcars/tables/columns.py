"""Arrays, sparse matrices and data frames, read as typed columns: the one reader for learning."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from typing import Any, Literal

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array

from fcars.tables import dates
from fcars.tables.categories import Category, as_categories, as_category
from fcars.tables.containers import is_missing, is_sparse, summed, unnested

#: The codes of a missing cell, and of a category that a model does not know.
MISSING, NEW = -1, -2

_COLLECTIONS = (list, tuple, set, frozenset, dict, np.ndarray)


@dataclass(frozen=True)
class Column:
    """The cells of one column. Numbers are not copied."""

    label: object
    kind: Literal["number", "date", "category"]
    #: Numbers, local times in microseconds, or positions among the categories.
    values: NDArray[Any]
    n_rows: int
    categories: Sequence[Category] = ()
    #: Whether the column's type lists its categories, and whether it gives them an order.
    is_declared: bool = False
    is_ordered: bool = False
    #: The missing cells among integers and Booleans, which have no value for that.
    mask: NDArray[np.bool_] | None = None
    #: In a sparse column, the row of each value but the last, which stands for all other rows.
    rows: NDArray[np.int32] | None = None
    #: "float32" and the like, or "duration" for numbers of seconds.
    storage: str = ""
    #: For dates with an offset from UTC: the same moments in UTC, and the zone if they share one.
    utc: NDArray[np.datetime64] | None = None
    zone: str | None = None
    #: What messages call the first row, if the column is a part of a longer one.
    first_row: int = 0

    def missing(self) -> NDArray[np.bool_]:
        """For each value, whether it is a missing cell."""
        if self.kind == "category":
            return np.asarray(self.values == MISSING)
        return np.isnan(self.values) if self.mask is None else self.mask

    def by_row(self, by_value: NDArray[Any]) -> NDArray[Any]:
        """An entry for each value as one for each row, which differs in a sparse column."""
        if self.rows is None:
            return by_value
        dense = np.full(self.n_rows, by_value[-1])
        dense[self.rows] = by_value[:-1]
        return dense

    def value_weights(self, weights: NDArray[np.float64]) -> NDArray[np.float64]:
        """The weight of each row as that of each value."""
        if self.rows is None:
            return weights
        stored = weights[self.rows]
        is_full = len(stored) == self.n_rows
        return np.append(stored, 0 if is_full else weights.sum() - stored.sum())

    def take(self, places: NDArray[Any]) -> Column:
        """The values at some places, with a missing cell where a place is negative."""
        blank = {"f": np.nan, "M": np.datetime64("NaT", "us")}.get(self.values.dtype.kind, 0)
        blank = MISSING if self.kind == "category" else blank

        def taken(values: NDArray[Any], blank: Any) -> Any:
            return np.concatenate([values, np.array([blank], values.dtype)])[places]

        places = np.maximum(places, -1)
        has_mask = self.kind == "number" and self.values.dtype.kind != "f"
        mask = taken(self.missing(), True) if has_mask else None
        return replace(
            self,
            values=taken(self.values, blank),
            n_rows=len(places),
            mask=mask if mask is not None and mask.any() else None,
            utc=None if self.utc is None else taken(self.utc, blank),
        )

    def as_categories(self) -> Column:
        """The column with each different number or date as a category."""
        if self.kind == "category":
            return self
        is_known = ~self.missing()
        distinct, places = np.unique(self.values[is_known], return_inverse=True)
        codes = np.full(len(is_known), MISSING, np.int32)
        codes[is_known] = places
        categories = as_categories(distinct)
        return replace(self, kind="category", values=codes, categories=categories, utc=None)


def is_frame(X: Any) -> bool:
    # The general test takes a tenth of a millisecond, which small tables notice.
    if isinstance(X, np.ndarray):
        return False
    return nw.dependencies.is_pandas_dataframe(X) or nw.dependencies.is_into_dataframe(X)


def as_table(X: Any) -> Any:
    """Return a data frame unchanged, and anything else as a 2-D array or a CSC matrix."""
    if is_frame(X):
        if 0 in X.shape:
            raise ValueError(f"the table has shape {X.shape}; it needs a row and a column")
        # Only pandas and Arrow allow a name twice.
        names = X.column_names if nw.dependencies.is_pyarrow_table(X) else column_labels(X)
        for name, count in Counter(names).most_common(1):
            if count > 1:
                raise ValueError(f"{count} columns are named {name!r}; names must be unique")
        return X
    if is_sparse(X):
        return summed(check_array(X, accept_sparse="csc", dtype=None, ensure_all_finite=False))
    if hint := _hint_for_other_containers(X):
        raise TypeError(f"X must be an array, a sparse matrix or a data frame; {hint}")
    X = unnested(X, if_ragged="write None for a missing cell", dtype=object)
    return check_array(X, dtype=None, ensure_all_finite=False)


def _hint_for_other_containers(X: Any) -> str | None:
    first = X[0] if isinstance(X, list | tuple) and X else None
    if type(X).__name__ == "Context":  # by name, because that class is in a layer above
        return "pass the context's to_frame() or to_sparse()"
    if isinstance(first, set | frozenset):
        return "for rows that are sets, pass Context.from_sets(X).to_frame()"
    if isinstance(X, Mapping) or isinstance(first, Mapping):
        return "pass pandas.DataFrame(X)"
    if nw.dependencies.is_polars_lazyframe(X):
        return "pass X.collect()"
    return None


def column_labels(table: Any) -> list[object]:
    """The names of a frame's columns, or the positions of an array's."""
    if nw.dependencies.is_pandas_dataframe(table):
        return list(table.columns.tolist())
    if is_frame(table):
        return list(nw.from_native(table, eager_only=True).columns)
    return list(range(table.shape[1]))


def take_rows(table: Any, rows: slice | NDArray[np.intp]) -> Any:
    """Some rows of a table that `as_table` returned."""
    if nw.dependencies.is_pandas_like_dataframe(table):
        return table.iloc[rows]
    if nw.dependencies.is_pyarrow_table(table) and not isinstance(rows, slice):
        return table.take(rows)
    return table[rows]


def read_columns(table: Any, positions: Iterable[int] | None = None) -> Iterator[Column]:
    """Yield some or all columns of a table that `as_table` returned."""
    labels = column_labels(table)
    is_pandas = nw.dependencies.is_pandas_dataframe(table)
    for position in range(len(labels)) if positions is None else positions:
        if is_sparse(table):
            yield _sparse_column(table, position)
        elif isinstance(table, np.ndarray):
            yield _array_column(position, table[:, position])
        elif is_pandas:
            yield _series_column(labels[position], table.iloc[:, position])
        elif nw.dependencies.is_polars_dataframe(table):
            # polars takes a name such as "*" for a pattern.
            yield _series_column(labels[position], table.to_series(position).alias("x"))
        else:
            series = nw.from_native(table, eager_only=True)[:, position]
            yield _series_column(labels[position], series.to_native())


def _sparse_column(matrix: Any, position: int) -> Column:
    span = slice(matrix.indptr[position], matrix.indptr[position + 1])
    column = _array_column(position, np.append(matrix.data[span], matrix.dtype.type(0)))
    return replace(column, n_rows=matrix.shape[0], rows=matrix.indices[span].astype(np.int32))


def _series_column(label: object, native: Any) -> Column:
    storage = getattr(native, "dtype", None)
    if isinstance(storage, np.dtype):
        return _array_column(label, np.asarray(native))
    series = nw.from_native(native, series_only=True)
    dtype = series.dtype
    if dtype.is_nested():
        raise TypeError(f"column {label!r} holds {dtype}; give each cell a single value")
    if isinstance(dtype, nw.String | nw.Categorical | nw.Enum):
        return _coded_column(label, series)
    if isinstance(dtype, nw.Datetime) and dtype.time_zone:
        local, utc = (
            dates.as_microseconds(moments.dt.replace_time_zone(None).to_numpy())
            for moments in (series, series.dt.convert_time_zone("UTC"))
        )
        return Column(label, "date", local, len(local), utc=utc, zone=dtype.time_zone)
    if not series.null_count():
        return _array_column(label, series.to_numpy())
    # Dropping nulls first keeps integers and Booleans from becoming floats and objects.
    is_known = ~series.is_null().to_numpy()
    known = _array_column(label, series.drop_nulls().to_numpy())
    return known.take(np.where(is_known, np.cumsum(is_known) - 1, MISSING))


def _coded_column(label: object, series: nw.Series[Any]) -> Column:
    """Text and categoricals, coded by their own library."""
    native, is_declared = series.to_native(), series.dtype != nw.String
    if hasattr(native, "cat") and hasattr(native.cat, "codes"):
        codes, is_ordered = native.cat.codes.to_numpy(), bool(native.cat.ordered)
        index = native.cat.categories
        distinct = list(index.to_numpy() if index.dtype.kind == "f" else index)
    elif is_declared and not nw.dependencies.is_polars_series(native):
        array = series.to_arrow()
        codes = array.indices.cast("int32").fill_null(MISSING).to_numpy()
        distinct, is_ordered = array.dictionary.to_pylist(), array.type.ordered
    elif nw.dependencies.is_pandas_like_series(native):
        codes, index = native.factorize()
        distinct, is_ordered = index.tolist(), False
    else:
        is_ordered, text = isinstance(series.dtype, nw.Enum), series.cast(nw.String)
        # A polars Categorical lists nothing: its categories are shared with other columns.
        listed = series.cat.get_categories() if is_ordered else text.drop_nulls().unique().sort()
        distinct = listed.to_list()
        places = text.replace_strict(distinct, [*range(len(distinct))], return_dtype=nw.Int32)
        codes = places.fill_null(MISSING).to_numpy()
    column = from_distinct(label, distinct, codes, is_declared=is_declared)
    return replace(column, is_ordered=is_ordered and column.kind == "category")


def _array_column(label: object, values: NDArray[Any]) -> Column:
    kind = values.dtype.kind
    if kind in "biuf":
        return Column(label, "number", values, len(values), storage=values.dtype.name)
    if kind == "M":
        return Column(label, "date", dates.as_microseconds(values), len(values))
    if kind == "m":
        seconds = values / np.timedelta64(1, "s")
        return Column(label, "number", seconds, len(values), storage="duration")
    if kind == "c":
        raise ValueError(f"column {label!r}: Complex data not supported; split it in two")
    cells = values.tolist()
    if nested := [kind for kind in set(map(type, cells)) if issubclass(kind, _COLLECTIONS)]:
        row = next(row for row, cell in enumerate(cells) if isinstance(cell, nested[0]))
        raise TypeError(
            f"column {label!r} holds a {nested[0].__name__} in row {row}, "
            "but each cell of this argument must be a single string or number"
        )
    code_of = {cell: code for code, cell in enumerate(dict.fromkeys(cells))}
    codes = np.fromiter(map(code_of.__getitem__, cells), np.int32, len(cells))
    return from_distinct(label, [*code_of], codes)


def from_distinct(
    label: object, distinct: list[Any], codes: NDArray[Any], *, is_declared: bool = False
) -> Column:
    """The column whose cells are the objects at `codes`, typed by what those objects are."""
    if not set(map(type, distinct)) <= {str}:
        is_known = [not is_missing(value) for value in distinct]
        codes = np.append(np.where(is_known, np.cumsum(is_known) - 1, MISSING), MISSING)[codes]
        distinct = [value for value, known in zip(distinct, is_known, strict=True) if known]
        if distinct and all(isinstance(value, date | np.datetime64) for value in distinct):
            local, utc, zone = dates.from_objects(distinct)
            return Column(label, "date", local, len(local), utc=utc, zone=zone).take(codes)
        if distinct and all(isinstance(value, timedelta | np.timedelta64) for value in distinct):
            return _array_column(label, np.array(distinct, "timedelta64[us]")).take(codes)
        storage = distinct[0].dtype.name if distinct and hasattr(distinct[0], "dtype") else ""
        distinct = [*map(as_category, distinct)]
        if not is_declared and distinct and str not in set(map(type, distinct)):
            return _array_column(label, _as_numbers(label, distinct, codes)).take(codes)
    else:
        storage = ""
    codes = codes.astype(np.int32, copy=False)
    return Column(label, "category", codes, len(codes), distinct, is_declared, storage=storage)


def _as_numbers(label: object, cells: list[Any], codes: NDArray[Any]) -> NDArray[Any]:
    """Integers beyond 64 bits, or beside floats, become floats if that keeps them apart."""
    numbers = np.array(cells)
    if numbers.dtype == object:
        for code, cell in enumerate(cells):
            if isinstance(cell, int) and abs(cell) > sys.float_info.max:
                raise ValueError(
                    f"column {label!r} holds a number in row {np.argmax(codes == code)} that is "
                    "too large for a float; rescale the column, or convert it to text"
                )
        numbers = numbers.astype(float)
    is_large = numbers.dtype == float and np.abs(numbers).max(initial=0) >= 2**53
    if is_large and len(np.unique(numbers)) < len(set(cells)):
        if all(isinstance(cell, int) and 0 <= cell < 2**64 for cell in cells):
            return np.array(cells, dtype=np.uint64)
        raise ValueError(
            f"column {label!r} holds numbers with more digits than a float can tell apart; "
            "subtract a common value, or convert the column to text"
        )
    return numbers
