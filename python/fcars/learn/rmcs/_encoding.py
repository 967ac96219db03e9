"""Raw tables as numbers: for distances, and for the members of the built-in pools."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple, NotRequired, Self, TypeAlias, TypedDict

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from fcars._core.runtime import ensure_memory
from fcars._native.sets import Indices
from fcars.learn._stored import StoredEstimator
from fcars.learn._validation import checked_table
from fcars.tables import columns
from fcars.tables.categories import Category, category_positions
from fcars.tables.columns import column_labels
from fcars.tables.containers import is_sparse
from fcars.tables.dates import with_milliseconds

Floats: TypeAlias = NDArray[np.float64]
#: The values of a column that have a code, with None for a missing cell.
Categories: TypeAlias = list[Category | None]

# A sparse matrix up to this wide is treated as dense, and so gives the same results.
_MAX_DENSIFIED_WIDTH = 256
_MAX_CATEGORIES = 64
# Far enough to be an outlier, and near enough for every member's arithmetic.
_MAX_DEVIATIONS = 1e6


class Encoding(TypedDict):
    """Numeric columns come first, and then one indicator for each category."""

    is_sparse: bool
    standardized: bool
    numeric: NDArray[np.intp]
    mean: Floats
    scale: Floats
    nominal: list[int]
    categories: list[Categories]
    #: Whether an infinite cell of a dense table counts as missing. Otherwise it is refused.
    hides_infinity: NotRequired[bool]


class Column(NamedTuple):
    """The cells of one column that are not missing, and their rows."""

    label: object
    kind: str
    values: NDArray[Any]
    rows: NDArray[np.intp]
    is_declared: bool


def read_columns(table: Any) -> Iterator[Column]:
    for column in columns.read_columns(table):
        rows = np.flatnonzero(~column.missing())
        if column.kind == "number":
            yield Column(column.label, "number", column.values[rows], rows, False)
            continue
        coded = column.as_categories()
        is_text = any(isinstance(value, str) for value in coded.categories)
        values = np.array(coded.categories, dtype=object if is_text else None)[coded.values[rows]]
        yield Column(column.label, "text" if is_text else "number", values, rows, coded.is_declared)


def stays_sparse(table: Any) -> bool:
    return is_sparse(table) and table.shape[1] > _MAX_DENSIFIED_WIDTH


def as_csr(table: Any) -> Any:
    """A new matrix of floats, with missing cells as zeros."""
    matrix = sparse.csr_array(table if is_sparse(table) else np.asarray(table, dtype=float))
    matrix = matrix.astype(np.float64)
    matrix.sum_duplicates()
    matrix.data[np.isnan(matrix.data)] = 0
    if (infinite := np.isinf(matrix.data)).any():
        raise _infinity(column_labels(table)[matrix.indices[infinite.argmax()]])
    return matrix


def _infinity(label: object) -> ValueError:
    return ValueError(f"column {label!r} contains infinity; replace it with a number or NaN")


def simplified(table: Any) -> Any:
    """The table as one numeric array if it is all numbers, with a frame's times as numbers."""
    if is_sparse(table):
        ensure_memory(8 * table.shape[0] * table.shape[1], "the table as a dense array")
        return table.toarray()
    if isinstance(table, np.ndarray):
        return table
    frame = nw.from_native(table, eager_only=True)
    if all(dtype.is_numeric() and not dtype.is_decimal() for dtype in frame.schema.values()):
        return frame.to_numpy()
    return with_milliseconds(frame).to_native()


def is_numeric_array(table: Any) -> bool:
    return isinstance(table, np.ndarray) and table.dtype.kind in "biuf"


def is_nominal(column: Column) -> bool:
    return column.kind != "number" or column.is_declared


def learn_categories(column: Column, n_rows: int, limit: int | None = None) -> Categories:
    """The `limit` most frequent values, in an order that the order of the rows does not change."""
    counts = Counter(column.values.tolist())
    by_name = sorted(counts, key=lambda value: (str(value), type(value).__name__))
    kept = set(sorted(by_name, key=lambda value: -counts[value])[:limit])
    missing: Categories = [None] if len(column.rows) < n_rows else []
    return missing + [value for value in by_name if value in kept]


def category_codes(column: Column, categories: Categories, n_rows: int) -> Indices:
    """Each cell's position in `categories`, or ``len(categories)`` if it is not there."""
    held_text = {type(value) for value in categories if value is not None} == {str}
    if held_text and column.kind == "number" and len(column.values):
        raise ValueError(f"column {column.label!r} held text in fit, but now holds numbers")
    codes = category_positions([None], categories, len(categories)).repeat(n_rows)
    codes[column.rows] = category_positions(column.values.tolist(), categories, len(categories))
    return codes


def _split(
    table: Any, nominal: list[int] | None, hides_infinity: bool
) -> tuple[Floats, dict[int, Column]]:
    """A new array of the numeric columns, with NaN where missing, and the others by position."""
    plain = simplified(table)
    labels = column_labels(table)
    others: dict[int, Column] = {}
    if is_numeric_array(plain) and not nominal:
        numbers = np.array(plain, dtype=np.float64, order="C")
    else:
        numeric, wanted = [], set(nominal or ())
        for position, column in enumerate(read_columns(plain)):
            if is_nominal(column) if nominal is None else position in wanted:
                others[position] = column
            elif column.kind == "number":
                numeric.append(column)
            else:
                label = labels[position]
                raise ValueError(f"column {label!r} held numbers in fit, but now holds text")
        numbers = np.full((table.shape[0], len(numeric)), np.nan)
        for position, column in enumerate(numeric):
            numbers[column.rows, position] = column.values
    if hides_infinity:
        numbers[np.isinf(numbers)] = np.nan
    elif (infinite := np.isinf(numbers)).any():
        numeric_labels = [label for at, label in enumerate(labels) if at not in others]
        raise _infinity(numeric_labels[infinite.any(axis=0).argmax()])
    return numbers, others


def _split_as(encoding: Encoding, table: Any) -> tuple[Floats, dict[int, Column]]:
    return _split(table, encoding["nominal"], encoding.get("hides_infinity", False))


def _moments(numbers: Floats) -> tuple[Floats, Floats]:
    """Each column's mean and standard deviation, or 1 for the deviation of a constant."""
    present = ~np.isnan(numbers)
    cells = np.where(present, numbers, 0)
    # Dividing by a power of two is exact, and keeps the squares from overflowing.
    unit = np.ldexp(0.5, np.frexp(np.abs(cells).max(axis=0))[1])
    cells /= unit
    counts = np.maximum(present.sum(axis=0), 1)
    mean = cells.sum(axis=0) / counts
    cells -= mean
    cells *= present
    deviation = np.sqrt(np.square(cells, out=cells).sum(axis=0) / counts)
    return mean * unit, np.where(deviation > 1e-12, deviation * unit, 1.0)


def fit_encoding(
    table: Any, *, standardize: bool, nominal: list[int] | None = None, hides_infinity: bool = False
) -> tuple[Encoding, Any]:
    """The encoding of a table that `as_table` returned, and the table encoded."""
    n_rows, width = table.shape
    if stays_sparse(table):
        largest = abs(as_csr(table)).max(axis=0).toarray().ravel()
        mean, scale = np.zeros(width), np.where(largest > 0, largest, 1.0)
        others: dict[int, Column] = {}
    else:
        numbers, others = _split(table, nominal, hides_infinity)
        mean, scale = _moments(numbers)
    encoding = Encoding(
        is_sparse=stays_sparse(table),
        standardized=standardize,
        numeric=np.delete(np.arange(width), list(others)),
        mean=mean,
        scale=scale,
        nominal=list(others),
        categories=[learn_categories(c, n_rows, _MAX_CATEGORIES) for c in others.values()],
        hides_infinity=hides_infinity,
    )
    if encoding["is_sparse"]:
        return encoding, encode(encoding, table)
    return encoding, _assemble(encoding, numbers, others)


def encode(encoding: Encoding, table: Any) -> Any:
    """The table as floats: a C-ordered array, or a CSR matrix if it was fitted on a wide one."""
    if not encoding["is_sparse"]:
        return _assemble(encoding, *_split_as(encoding, table))
    matrix = as_csr(table)
    if encoding["standardized"]:
        with np.errstate(over="ignore"):
            matrix.data /= encoding["scale"][matrix.indices]
        matrix.data.clip(-_MAX_DEVIATIONS, _MAX_DEVIATIONS, out=matrix.data)
    if matrix.nnz < 2**31:  # scikit-learn's trees and SVMs refuse 64-bit indices
        matrix.indices = matrix.indices.astype(np.int32, copy=False)
        matrix.indptr = matrix.indptr.astype(np.int32, copy=False)
    return matrix


def _assemble(encoding: Encoding, numbers: Floats, others: dict[int, Column]) -> Floats:
    np.copyto(numbers, encoding["mean"], where=np.isnan(numbers))
    if encoding["standardized"]:
        with np.errstate(over="ignore"):
            numbers -= encoding["mean"]
            numbers /= encoding["scale"]
        numbers.clip(-_MAX_DEVIATIONS, _MAX_DEVIATIONS, out=numbers)
    if not others:
        return numbers
    n_rows = len(numbers)
    ensure_memory(9 * n_rows * len(source_columns(encoding)), "the table with its indicators")
    indicators = [
        category_codes(column, categories, n_rows)[:, None] == np.arange(len(categories))
        for column, categories in zip(others.values(), encoding["categories"], strict=True)
    ]
    return np.hstack([numbers, *indicators])


def source_columns(encoding: Encoding) -> NDArray[np.intp]:
    """For each encoded column, the position of the table's column that it came from."""
    sizes = [len(categories) for categories in encoding["categories"]]
    nominal = np.repeat(np.array(encoding["nominal"], dtype=np.intp), sizes)
    return np.concatenate([encoding["numeric"], nominal])


def binned_columns(table: Any, n_bins: int) -> Iterator[Indices]:
    """Each column as a few codes: its categories, or its quantile bins, or missing."""
    n_rows = table.shape[0]
    for column in read_columns(simplified(table)):
        if is_nominal(column):
            categories = learn_categories(column, n_rows, _MAX_CATEGORIES)
            codes = category_codes(column, categories, n_rows)
            # A value that occurs once, such as an identifier, only seems to tell the class.
            codes[np.bincount(codes)[codes] == 1] = len(categories)
            yield codes
            continue
        codes = np.full(n_rows, n_bins, dtype=np.int32)
        if len(edges := np.unique(column.values)) > n_bins:
            edges = np.quantile(column.values, np.arange(1, n_bins) / n_bins, method="lower")
        codes[column.rows] = np.searchsorted(edges, column.values)
        yield codes


class TableEncoder(TransformerMixin, StoredEstimator):  # type: ignore[misc]
    """The first step of every member of a built-in pool. Saved models name this class.

    Numbers are standardised, with the mean for a missing one, and other columns become indicators.
    `nominal` lists the positions of those others; by default the cells' types decide. With
    `marks_missing`, each numeric column that lacked a cell in `fit` gets an indicator for that,
    and infinity counts as missing.
    """

    _stored_version = 2

    def __init__(self, *, nominal: list[int] | None = None, marks_missing: bool = False) -> None:
        self.nominal = nominal
        self.marks_missing = marks_missing

    def fit(self, X: Any, y: Any = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        table = checked_table(self, X, reset=True)
        self.encoding_, encoded = fit_encoding(
            table, standardize=True, nominal=self.nominal, hides_infinity=self.marks_missing
        )
        self._marked: list[int] = []
        if self.marks_missing and not self.encoding_["is_sparse"]:
            self._marked = np.flatnonzero(self._missing(table).any(axis=0)).tolist()
        return self._with_marks(encoded, table)

    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        table = checked_table(self, X, reset=False)
        return self._with_marks(encode(self.encoding_, table), table)

    def _missing(self, table: Any) -> NDArray[np.bool_]:
        return np.isnan(_split_as(self.encoding_, table)[0])

    def _with_marks(self, encoded: Any, table: Any) -> Any:
        if not self._marked:
            return encoded
        return np.hstack([encoded, self._missing(table)[:, self._marked]])

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        # Stored form 1 marked nothing.
        self.__dict__.setdefault("marks_missing", False)
        self.__dict__.setdefault("_marked", [])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.input_tags.string = True
        return tags
