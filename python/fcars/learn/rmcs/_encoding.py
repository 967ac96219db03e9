"""Typed columns as floats: for distances, and for the members of the built-in pool."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Self, TypeAlias, TypedDict

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from fcars._core.runtime import ensure_memory
from fcars._native.running import Run
from fcars.learn._labels import commonest_class
from fcars.learn._stored import TableEstimator
from fcars.learn.rmcs._upgrades import encoding_v1, with_dates
from fcars.tables.bins import BinnedTable
from fcars.tables.columns import MISSING, NEW, Column, as_table
from fcars.tables.containers import is_sparse
from fcars.tables.fields import MIN_ROWS, Field
from fcars.tables.schema import Schema, fit_schema, unread_schema

Floats: TypeAlias = NDArray[np.float64]

# A sparse matrix up to this wide is treated as dense, and so gives the same results.
_MAX_DENSIFIED_WIDTH = 256
_MAX_CATEGORIES = 64
# In a smaller table, a category of a few rows is a large share of it.
_SMALL_TABLE = 50
# Far enough to be an outlier, and near enough for every member's arithmetic.
_MAX_DEVIATIONS = 1e6


class Number(TypedDict):
    position: int
    #: What is taken from whole numbers that are too large for floats to tell apart.
    origin: int
    mean: float
    scale: float
    #: How many deviations from the mean infinity lies. With NaN it counts as missing.
    reach: float
    is_marked: bool


class Encoding(TypedDict):
    """Numbers come first, then the indicators of categories, then the marks of missing cells."""

    standardized: bool
    numbers: list[Number]
    #: For each column of categories, its position and the codes that have an indicator.
    indicators: list[tuple[int, list[int]]]
    #: Only for a wide sparse matrix, which stays sparse: each column's largest absolute value.
    largest: Floats | None


def stays_sparse(table: Any) -> bool:
    return is_sparse(table) and table.shape[1] > _MAX_DENSIFIED_WIDTH


def _densified(table: Any) -> Any:
    if not is_sparse(table):
        return table
    ensure_memory(8 * table.shape[0] * table.shape[1], "the table as a dense array")
    return table.toarray()


def fit_columns(
    table: Any, counts: Floats | None = None, *, min_rows: int | None = None
) -> tuple[Schema, list[Column]]:
    """`fit_schema`, except that a wide sparse matrix is all numbers, and no column is read."""
    if stays_sparse(table):
        return unread_schema(table), []
    if min_rows is None:
        min_rows = MIN_ROWS if table.shape[0] >= _SMALL_TABLE else 2
    return fit_schema(_densified(table), counts, min_rows=min_rows)


def read_again(schema: Schema, X: Any, positions: Sequence[int], owner: str) -> dict[int, Column]:
    table = _densified(as_table(X))
    return with_dates(schema, table).read(table, positions, owner=owner)[0]


def as_csr(table: Any) -> Any:
    """A new matrix of floats, with missing cells as zeros, and infinity as the largest float."""
    matrix = sparse.csr_array(table if is_sparse(table) else np.asarray(table, dtype=float))
    matrix = matrix.astype(np.float64)
    matrix.sum_duplicates()
    np.nan_to_num(matrix.data, copy=False)
    return matrix


def as_floats(column: Column, origin: int = 0) -> Floats:
    """A new array with NaN for a missing cell. Dates and durations are in milliseconds."""
    values = column.values
    if column.kind == "date":
        values = values.astype("datetime64[ms]").astype(np.int64)
    floats = values.astype(np.float64) * (1000 if column.storage == "duration" else 1) - origin
    if origin and values.dtype.kind in "iu":
        exact = (values.astype(np.uint64) - np.uint64(origin % 2**64)).view(np.int64)
        floats = np.where(np.abs(floats) < 2**60, exact, floats)
    floats[column.missing()] = np.nan
    return floats


def _fit_number(position: int, column: Column, marks_missing: bool) -> Number:
    known = column.values[~column.missing()]
    is_large = known.dtype.kind in "iu" and np.abs(known.astype(float)).min() >= 2**53
    origin = int(known.min()) if is_large else 0
    cells = as_floats(column, origin)
    cells = cells[np.isfinite(cells)] if np.isfinite(cells).any() else np.zeros(1)
    # Dividing by a power of two is exact, and keeps the squares from overflowing.
    unit = np.ldexp(0.5, np.frexp(np.abs(cells).max())[1])
    cells /= unit
    mean, deviation = cells.mean(), cells.std()
    is_spread = deviation > 1e-12
    return Number(
        position=position,
        origin=origin,
        mean=float(mean * unit),
        scale=float(deviation * unit) if is_spread else 1.0,
        reach=float(np.ceil(np.abs(cells - mean).max() / deviation) + 1) if is_spread else 1.0,
        is_marked=marks_missing and bool(column.missing().any()),
    )


def _indicated_codes(column: Column) -> list[int]:
    sizes = np.bincount(column.values - NEW, minlength=2)
    frequent = np.argsort(-sizes[-NEW:], kind="stable")[:_MAX_CATEGORIES]
    return [MISSING] * bool(sizes[MISSING - NEW]) + sorted(
        frequent[sizes[frequent - NEW] > 0].tolist()
    )


def _varies(column: Column) -> bool:
    missing = column.missing()
    return not missing.all() and bool(missing.any() or (column.values != column.values[0]).any())


def fit_encoding(
    table: Any,
    schema: Schema,
    columns: Sequence[Column],
    *,
    standardize: bool,
    marks_missing: bool = False,
) -> Encoding:
    """From a table and what `fit_columns` read of it. Constant columns are dropped."""
    encoding = Encoding(standardized=standardize, numbers=[], indicators=[], largest=None)
    if stays_sparse(table):
        largest = abs(as_csr(table)).max(axis=0).toarray().ravel()
        encoding["largest"] = np.where(largest > 0, largest, 1.0)
    for position, column in enumerate(columns):
        if schema.fields[position].left_out or not _varies(column):
            continue
        if column.kind == "category":
            encoding["indicators"].append((position, _indicated_codes(column)))
        else:
            encoding["numbers"].append(_fit_number(position, column, marks_missing))
    return encoding


def source_columns(encoding: Encoding) -> list[int]:
    """For each encoded column, the position of the table's column that it came from."""
    if encoding["largest"] is not None:
        return [*range(len(encoding["largest"]))]
    numbers = encoding["numbers"]
    return [
        *(number["position"] for number in numbers),
        *(position for position, codes in encoding["indicators"] for _ in codes),
        *(number["position"] for number in numbers if number["is_marked"]),
    ]


def encode(encoding: Encoding, schema: Schema, X: Any, owner: str) -> Any:
    """The table as floats: a C-ordered array, or a CSR matrix if it was fitted on a wide one."""
    if encoding["largest"] is not None:
        return _encode_sparse(encoding, as_csr(schema.arranged(X, owner=owner)))
    table, sources = as_table(X), source_columns(encoding)
    columns = read_again(schema, table, sources, owner)
    ensure_memory(16 * table.shape[0] * len(sources), "the table with its indicators")
    # A table with no column of use gets one of zeros, since no member takes less.
    encoded = np.zeros((max(len(sources), 1), table.shape[0]))
    for row, cells in zip(encoded, _encoded_columns(encoding, schema, columns), strict=False):
        row[:] = cells
    return np.ascontiguousarray(encoded.T)


def _encoded_columns(encoding: Encoding, schema: Schema, columns: Mapping[int, Column]) -> Any:
    marks = []
    for number in encoding["numbers"]:
        mean, scale, position = number["mean"], number["scale"], number["position"]
        cells = as_floats(columns[position], number["origin"])
        is_infinite = np.isinf(cells)
        cells[is_infinite] = mean + np.sign(cells[is_infinite]) * number["reach"] * scale
        marks += [np.isnan(cells)] if number["is_marked"] else []
        cells[np.isnan(cells)] = _typical(schema.fields[position], number)
        with np.errstate(over="ignore"):
            scaled = ((cells - mean) / scale).clip(-_MAX_DEVIATIONS, _MAX_DEVIATIONS)
        yield scaled if encoding["standardized"] else cells
    for position, indicated in encoding["indicators"]:
        field, codes = schema.fields[position], columns[position].values
        if field.typical is not None:
            is_untaught = codes == NEW if MISSING in indicated else codes < 0
            codes = np.where(is_untaught, field.categories.index(field.typical), codes)
        yield from (codes == code for code in indicated)
    yield from marks


def _typical(field: Field, number: Number) -> float:
    if field.typical is None:
        return number["mean"]
    cell = np.array([field.typical], "datetime64[us]" if field.kind == "date" else None)
    kind: Any = "date" if field.kind == "date" else "number"
    (typical,) = as_floats(Column(None, kind, cell, 1, storage=field.storage), number["origin"])
    return float(typical) if np.isfinite(typical) else number["mean"]


def _encode_sparse(encoding: Encoding, matrix: Any) -> Any:
    if encoding["standardized"] and encoding["largest"] is not None:
        with np.errstate(over="ignore"):
            matrix.data /= encoding["largest"][matrix.indices]
        matrix.data.clip(-_MAX_DEVIATIONS, _MAX_DEVIATIONS, out=matrix.data)
    if matrix.nnz < 2**31:  # scikit-learn's trees and SVMs refuse 64-bit indices
        matrix.indices = matrix.indices.astype(np.int32, copy=False)
        matrix.indptr = matrix.indptr.astype(np.int32, copy=False)
    return matrix


class TableEncoder(TransformerMixin, TableEstimator):  # type: ignore[misc]
    """The first step of every member of the built-in pool. Saved models name this class.

    Numbers and dates are standardised, and categories become indicators. A missing cell or a new
    category counts as the typical value, and a column that lacked cells in `fit` has a mark for it.
    """

    _stored_version = 3

    def fit(self, X: Any, y: Any = None) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        table = as_table(X)
        return self._fit(table, *fit_columns(table), y)

    def _fit(self, table: Any, schema: Schema, columns: list[Column], y: Any) -> Any:
        if columns:
            target = None if y is None else np.asarray(y)
            if target is not None and target.dtype.kind != "f":
                target = commonest_class(target)
            counts = np.ones(table.shape[0])
            schema = BinnedTable(schema, columns, counts, Run(), target=target).filling_schema()
        self.encoding_ = fit_encoding(table, schema, columns, standardize=True, marks_missing=True)
        encoded = encode(self.encoding_, schema, table, type(self).__name__)
        # Forests draw columns by position, so those are sorted by what they hold. Rounding hides
        # the last bits, which depend on the linear algebra library.
        keys = (np.random.default_rng(0).random(table.shape[0]) @ encoded).round(6)
        self._order: Any = np.argsort(keys, kind="stable")
        self._set_schema(schema)
        return encoded[:, self._order]

    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        encoded = encode(self.encoding_, self._schema, X, "RMCSClassifier")
        return encoded if self._order is None else encoded[:, self._order]

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "encoding_" in state and "_order" not in state:
            self._schema, self.encoding_ = encoding_v1(state, state["encoding_"])
            self._order = None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True
        return tags
