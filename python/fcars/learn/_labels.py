"""Class labels, as the core takes them."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import assert_all_finite, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from fcars._native.sets import Indices

# The letters of an alphabet, as numbers, still count as classes.
_MOST_NUMBERED_CLASSES = 30


def looks_like_quantity(y: NDArray[Any]) -> bool:
    """Whether `y` holds numbers with too many different values to be classes."""
    if y.dtype.kind not in "iuf":
        return False
    return len(np.unique(y)) > min(_MOST_NUMBERED_CLASSES, max(2, len(y) // 2))


def checked_labels(y: Any) -> NDArray[Any]:
    """`y` as a flat array of classes, with none missing."""
    labels: NDArray[Any] = column_or_1d(_as_array(y), warn=True)
    _refuse_missing(labels)
    check_classification_targets(labels)
    return labels


def encode_labels(y: Any, n_objects: int) -> tuple[NDArray[Any], Indices]:
    """The sorted classes, and the position among them of each object's class."""
    return _encode(checked_labels(y), n_objects)


def classes_if_any(y: Any, n_objects: int) -> Indices | None:
    """Each object's class, or None if `y` is something else, such as a regression target."""
    try:
        _refuse_missing(labels := _as_array(y))
        classes, positions = _encode(labels, n_objects)
    except (TypeError, ValueError):
        return None
    return None if classes.dtype.kind == "f" and np.any(classes % 1) else positions


def commonest_class(labels: NDArray[Any], weights: Any = None) -> NDArray[np.float64]:
    """1 for the rows of the heaviest class: a number by which categories can be ranked."""
    classes = np.unique(labels, return_inverse=True)[1]
    return np.asarray(classes == np.bincount(classes, weights).argmax(), dtype=np.float64)


def _as_array(y: Any) -> NDArray[Any]:
    labels = np.asarray(y)
    if labels.dtype.kind == "U" and isinstance(y, list | tuple):
        # numpy turns NaN and numbers into text if any label is text.
        cells = np.array(y, dtype=object)
        return labels if all(isinstance(cell, str) for cell in cells.flat) else cells
    return labels


def _refuse_missing(labels: NDArray[Any]) -> None:
    if labels.dtype == object:
        # None, NaN and pandas' NA each have a type of their own.
        kinds = [str if isinstance(label, str) else type(label) for label in labels]
        if row := next((row for row, kind in enumerate(kinds) if kind is not kinds[0]), 0):
            raise ValueError(
                f"y has {labels[0]!r} in row 0 and {labels[row]!r} in row {row}; "
                "give labels of one type, with none missing"
            )
    if labels.dtype.kind in "mM" and (is_missing := np.isnat(labels)).any():
        raise ValueError(f"y has NaT in row {is_missing.argmax()}; give labels with none missing")
    assert_all_finite(labels, input_name="y")


def _encode(labels: NDArray[Any], n_objects: int) -> tuple[NDArray[Any], Indices]:
    if labels.shape != (n_objects,):
        raise ValueError(f"y has {labels.size} labels, but X has {n_objects} rows")
    classes, positions = np.unique(labels, return_inverse=True)
    return classes, positions.astype(np.int32)
