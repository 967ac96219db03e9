"""How much each column counts in a distance."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy.special import xlogy

from fcars._native.running import Run
from fcars._native.sets import Indices
from fcars.learn.rmcs._encoding import Floats, as_csr, stays_sparse
from fcars.learn.rmcs._space import Columns
from fcars.tables.bins import BinnedTable
from fcars.tables.conditions import Condition, meets

_N_BINS = 8


def resolve_weights(wanted: Any, columns: Columns, labels: Indices) -> Floats | None:
    """The `feature_weights` parameter as one number for each column, or None for equal weights."""
    if wanted is None:
        return None
    if isinstance(wanted, str):
        if wanted != "information_gain":
            raise ValueError(
                "feature_weights must be None, 'information_gain', a list of numbers or a mapping "
                f"from column to number, not {wanted!r}"
            )
        gains = _information_gains(columns, labels)
        return gains / gains.mean() if gains.any() else np.ones(len(gains))
    names = [field.label for field in columns.schema.fields]
    if nw.dependencies.is_pandas_series(wanted):
        wanted = wanted.to_dict()
    if isinstance(wanted, Mapping):
        if unknown := wanted.keys() - set(names):
            raise ValueError(f"feature_weights names {unknown.pop()!r}, which is not a column of X")
        wanted = [wanted.get(name, 1) for name in names]
    weights = np.array(wanted, dtype=np.float64)
    if weights.shape != (len(names),):
        raise ValueError(
            f"feature_weights has shape {weights.shape}, but X has {len(names)} columns"
        )
    if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
        raise ValueError("feature_weights must be finite, at least 0, and not all 0")
    return weights


def _information_gains(columns: Columns, labels: Indices) -> Floats:
    class_sizes = np.bincount(labels)
    n_classes = len(class_sizes)
    if stays_sparse(columns.table):
        # All that a wide sparse column is asked is whether it is zero.
        nonzero = (as_csr(columns.table) != 0).T @ np.eye(n_classes)[labels]
        return _gain(np.stack([nonzero, class_sizes - nonzero], axis=1))
    counts = (
        np.bincount(codes * n_classes + labels, minlength=(codes.max() + 1) * n_classes)
        for codes in _coded(columns, len(labels))
    )
    return np.concatenate([_gain(cells.reshape(1, -1, n_classes)) for cells in counts])


def _coded(columns: Columns, n_rows: int) -> Iterator[Any]:
    """Each column as a few codes: its categories or its quantile bins, and one for missing."""
    bins = BinnedTable(columns.schema, columns.read, np.ones(n_rows), Run())
    for position, (field, column) in enumerate(
        zip(columns.schema.fields, columns.read, strict=True)
    ):
        codes = np.zeros(n_rows, np.intp)
        if field.kind == "category":
            codes += column.values - column.values.min()
            # A value that occurs once only seems to tell the class.
            codes[np.bincount(codes)[codes] == 1] = codes.max() + 1
        elif not field.left_out:
            for threshold in bins.thresholds(position, _N_BINS):
                codes += meets(Condition(position, ">=", (threshold,)), field, column)
            codes[column.missing()] = _N_BINS
        yield codes


def _gain(counts: Any) -> Floats:
    """The mutual information of each table in `counts`, which is by column, value and class."""
    joint = counts / counts.sum(axis=(1, 2), keepdims=True)

    def entropy(shares: Any) -> Any:
        return -xlogy(shares, shares).reshape(len(shares), -1).sum(axis=1)

    gain = entropy(joint.sum(axis=1)) + entropy(joint.sum(axis=2)) - entropy(joint)
    return np.where(gain > 1e-12, gain, 0.0)
