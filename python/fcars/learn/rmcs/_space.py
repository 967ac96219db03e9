"""Where rows are compared: the training objects as points, and the search among them."""

from __future__ import annotations

from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.extmath import randomized_range_finder

from fcars._core import rmcs as core
from fcars._native.running import Run
from fcars._native.sets import Indices, as_sets
from fcars.learn.rmcs._encoding import (
    Categories,
    Encoding,
    Floats,
    as_csr,
    category_codes,
    encode,
    fit_encoding,
    is_numeric_array,
    learn_categories,
    read_columns,
    simplified,
    source_columns,
    stays_sparse,
)
from fcars.tables.containers import is_sparse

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
    #: Each column's values under the Hamming metric, or None if all cells are 0 or 1.
    categories: list[Categories] | None
    #: For each of a point's columns, its factor (Minkowski) or its weight (Hamming).
    weights: Floats | None
    #: The matrices that project the columns and the outputs, if both are used.
    projections: list[Floats] | None
    #: The objects: an array of floats or of codes, or a CSR matrix.
    points: Any


def fit_space(
    metric: str,
    p: float,
    table: Any,
    weights: Floats | None,
    outputs: Any,
    *,
    hides_infinity: bool = False,
) -> Space:
    """The space of the objects in `table`, which is None to use their `outputs` alone."""
    order = float(p if metric == "minkowski" else _ORDERS.get(metric, 2))
    space = Space(
        order=order,
        uses_columns=table is not None,
        encoding=None,
        categories=None,
        weights=weights,
        projections=None,
        points=outputs,
    )
    if table is None:
        return space
    if metric == "hamming":
        space["points"] = as_csr(table) if stays_sparse(table) else _fit_codes(space, table)
        return space
    encoding, columns = fit_encoding(
        table, standardize=metric in ("auto", "mixed"), hides_infinity=hides_infinity
    )
    space["encoding"] = encoding
    if weights is not None:
        factors = np.where(weights > 0, weights ** (1 / order), 0)
        space["weights"] = factors[source_columns(encoding)]
    columns = _weighted(space, columns)
    if outputs is not None:
        space["projections"] = [_projection(columns), _projection(outputs)]
    space["points"] = _joined(space, columns, outputs)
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


def _fit_codes(space: Space, table: Any) -> Indices:
    plain = simplified(table)
    if not (is_numeric_array(plain) and ((plain == 0) | (plain == 1)).all()):
        space["categories"] = [learn_categories(c, table.shape[0]) for c in read_columns(plain)]
    return _codes(space, plain)


def _codes(space: Space, plain: Any) -> Indices:
    all_categories = space["categories"]
    if all_categories is None:
        if is_numeric_array(plain):
            codes: Indices = (plain != 0).astype(np.int32, order="C")
            codes += codes & (plain != 1)
            return codes
        all_categories = [[0, 1]] * plain.shape[1]
    columns = zip(read_columns(plain), all_categories, strict=True)
    return np.column_stack([category_codes(c, values, plain.shape[0]) for c, values in columns])


def locate(space: Space, table: Any, outputs: Any) -> Any:
    """The points of new rows."""
    if not space["uses_columns"]:
        return outputs
    if space["encoding"] is not None:
        return _joined(space, _weighted(space, encode(space["encoding"], table)), outputs)
    return as_csr(table) if is_sparse(space["points"]) else _codes(space, simplified(table))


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
