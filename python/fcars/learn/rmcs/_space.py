"""Where rows are compared: the training objects as points, and the search among them."""

from __future__ import annotations

from typing import Any, NamedTuple, TypedDict

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.extmath import randomized_range_finder

from fcars._core import rmcs as core
from fcars._native.running import Run
from fcars._native.sets import Indices, as_sets
from fcars.learn.rmcs._encoding import (
    Encoding,
    Floats,
    as_csr,
    as_floats,
    encode,
    fit_encoding,
    read_again,
    source_columns,
    stays_sparse,
)
from fcars.tables.columns import NEW, Column, as_table
from fcars.tables.containers import is_sparse
from fcars.tables.schema import Schema

_OWNER = "RMCSClassifier"
# The order of each Minkowski metric. Hamming's is the limit at 0.
_ORDERS = {"hamming": 0, "manhattan": 1, "chebyshev": np.inf}
METRICS = ("auto", "mixed", "outputs", "euclidean", "minkowski", *_ORDERS)

# The directions that "auto" keeps of the columns, and of the outputs. On the design half of the
# tables in benchmarks/tables.py more gave no better accuracy, and a tree searches few quickly.
_N_DIRECTIONS = 3
_DIRECTION_ROWS = 1000
# Rounding to this makes equal rows tie, whatever the linear algebra library does to the last bit.
_GRID = 2.0**-24


class Space(TypedDict):
    """A point is a row's columns, or the members' outputs on it, or a projection of both."""

    order: float
    uses_columns: bool
    #: How the columns become numbers under a Minkowski metric.
    encoding: Encoding | None
    #: Under the Hamming metric, the columns in use, each with its different numbers if it has any.
    values: dict[int, NDArray[Any] | None] | None
    #: For each of a point's columns, its factor (Minkowski) or its weight (Hamming).
    weights: Floats | None
    #: The matrices that project the columns and the outputs, if both are used.
    projections: list[Floats] | None
    #: The objects: an array of floats or of codes, or a CSR matrix.
    points: Any


class Columns(NamedTuple):
    """The training rows, and what `fit_columns` read of them."""

    table: Any
    schema: Schema
    read: list[Column]


def fit_space(
    metric: str,
    p: float,
    columns: Columns | None,
    objects: Any,
    weights: Floats | None,
    outputs: Any,
) -> Space:
    """The space of the rows `objects`. Without `columns` they are placed by `outputs` alone."""
    order = float(p if metric == "minkowski" else _ORDERS.get(metric, 2))
    space = Space(
        order=order,
        uses_columns=columns is not None,
        encoding=None,
        values=None,
        weights=weights,
        projections=None,
        points=outputs,
    )
    if columns is None:
        return space
    table, schema, read = columns
    if metric == "hamming" and stays_sparse(table):
        space["points"] = as_csr(objects)
    elif metric == "hamming":
        space["values"] = values = {
            position: None if column.kind == "category" else _different_numbers(column)
            for position, column in enumerate(read)
            if not schema.fields[position].left_out
        }
        space["weights"] = None if weights is None or not values else weights[[*values]]
        space["points"] = _codes(values, schema, objects)
    else:
        encoding = fit_encoding(table, schema, read, standardize=metric in ("auto", "mixed"))
        space["encoding"], sources = encoding, source_columns(encoding)
        if weights is not None:
            space["weights"] = np.where(weights > 0, weights ** (1 / order), 0)[sources or [0]]
        numbers = _weighted(space, encode(encoding, schema, objects, _OWNER))
        if outputs is not None:
            space["projections"] = [_projection(numbers), _projection(outputs)]
        space["points"] = _joined(space, numbers, outputs)
    return space


def sample_rows(n_rows: int, most: int) -> NDArray[np.intp]:
    if n_rows <= most:
        return np.arange(n_rows)
    return np.sort(np.random.default_rng(0).choice(n_rows, most, replace=False))


def _projection(points: Any) -> Floats:
    """A matrix that keeps the directions of most variance, and scales that variance to 1."""
    sample = points[sample_rows(points.shape[0], _DIRECTION_ROWS)]
    if not is_sparse(sample):
        sample -= sample.mean(axis=0)
    directions: Floats
    if sample.shape[1] <= _N_DIRECTIONS:
        directions = np.eye(sample.shape[1])
    else:
        # Unlike eigenvectors, these do not hang on rounding when variances are equal.
        directions = randomized_range_finder(
            sample.T, size=_N_DIRECTIONS, n_iter=4, power_iteration_normalizer="QR", random_state=0
        )
    spread = np.sqrt((sample @ directions).var(axis=0).sum())
    return directions / spread if spread > 1e-6 else directions


def _weighted(space: Space, columns: Any) -> Any:
    if (factors := space["weights"]) is not None:
        if is_sparse(columns):
            columns.data *= factors[columns.indices]
        else:
            columns *= factors
    return columns


def _joined(space: Space, columns: Any, outputs: Any) -> Any:
    if space["projections"] is None:
        return columns
    of_columns, of_outputs = space["projections"]
    points = np.hstack([columns @ (of_columns / _GRID), outputs @ (of_outputs / _GRID)])
    return np.rint(points, out=points)


def _different_numbers(column: Column) -> NDArray[Any]:
    """Whole numbers stay whole, since floats would merge large ones."""
    cells = column.values if column.values.dtype.kind in "iu" else as_floats(column)
    return np.unique(cells[~column.missing()])


def _codes(values: dict[int, NDArray[Any] | None], schema: Schema, table: Any) -> Indices:
    """Each cell's place among its column's values, which a missing and a new one follow."""
    columns = read_again(schema, table, [*values], _OWNER)
    codes = np.zeros((table.shape[0], max(len(values), 1)), np.int32)
    for row, (position, known) in zip(codes.T, values.items(), strict=False):
        column = columns[position]
        places, n_known = column.values, len(column.categories)
        if known is not None:
            are_whole = known.dtype.kind in "iu" and column.values.dtype.kind in "iu"
            cells, n_known = column.values if are_whole else as_floats(column), len(known)
            places = np.where(np.isin(cells, known), np.searchsorted(known, cells), NEW)
        row[:] = np.where(column.missing(), n_known, np.where(places == NEW, n_known + 1, places))
    return codes


def locate(space: Space, schema: Schema, table: Any, outputs: Any) -> Any:
    """The points of new rows."""
    if not space["uses_columns"]:
        return outputs
    if space["encoding"] is not None:
        numbers = encode(space["encoding"], schema, table, _OWNER)
        return _joined(space, _weighted(space, numbers), outputs)
    if space["values"] is None:
        return as_csr(schema.arranged(table, owner=_OWNER))
    return _codes(space["values"], schema, as_table(table))


def nearest(space: Space, queries: Any, k: int, run: Run) -> Indices:
    """For each point, its `k` nearest objects, nearest first. Ties go to the earlier object."""
    objects, order = space["points"], space["order"]
    # Minkowski's weights are already in the points.
    weights = space["weights"] if order == 0 else None
    if is_sparse(objects):
        weights = np.ones(objects.shape[1]) if weights is None else weights
        found = core.nearest_sparse(_parts(objects), _parts(queries), weights, order, k, run)
    else:
        objects, queries = _in_c_order(objects), _in_c_order(queries)
        if order == 0:
            found = core.nearest_hamming(objects, queries, weights, k, run)
        else:
            found = core.nearest_dense(objects, queries, order, k, run)
    return found.reshape(-1, k)


def _parts(matrix: Any) -> tuple[Any, Floats]:
    matrix = matrix if matrix.has_sorted_indices else matrix.sorted_indices()
    return as_sets(matrix.indptr, matrix.indices), _in_c_order(matrix.data)


def _in_c_order(array: Any) -> Any:
    return np.require(array, requirements=["C", "A"])
