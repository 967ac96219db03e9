"""The folds of a cross-validation."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import KFold, StratifiedKFold

Rows = NDArray[np.intp]

# A group of equal rows that would fill more of a fold than this is split like any others.
_MAX_SHARE_OF_FOLD = 0.25


def folds(table: Any, y: NDArray[Any], cv: int, random_state: int) -> Iterator[tuple[Rows, Rows]]:
    """The training and test rows of each fold. Copies of a row stay together.

    A `y` of floats is a number. Any other holds classes, whose shares the folds keep.
    """
    firsts, groups = np.unique(_first_copies(table, cv), return_inverse=True)
    is_number = y.dtype.kind == "f"
    sizes = [len(firsts) // 2] * 2 if is_number else np.unique(y[firsts], return_counts=True)[1]
    if np.count_nonzero(np.greater_equal(sizes, cv)) < 2:
        # Too few different rows are left to fill the folds.
        firsts = groups = np.arange(len(y))
    splitter = (KFold if is_number else StratifiedKFold)(
        cv, shuffle=True, random_state=random_state
    )
    for _, test in splitter.split(firsts, y[firsts]):
        is_test = np.isin(groups, test)
        yield np.flatnonzero(~is_test), np.flatnonzero(is_test)


def _coded_columns(table: Any) -> Iterator[Rows]:
    """The demo passes an array, because it must run without pandas."""
    if isinstance(table, np.ndarray):
        return (np.unique(column, return_inverse=True)[1] for column in table.T)
    return (column.factorize()[0] + 1 for _, column in table.items())


def _first_copies(table: Any, cv: int) -> Rows:
    """For each row, the first of which it is a copy.

    With few different values, rows are equal by chance, and new rows will equal them too. So rows
    count as copies only if independent columns would have given less than one such row.
    """
    n_rows = len(table)
    groups, expected = np.zeros(n_rows, np.intp), np.full(n_rows, float(n_rows))
    for codes in _coded_columns(table):
        expected *= np.bincount(codes)[codes] / n_rows
        groups = np.unique(groups * (n_rows + 1) + codes, return_inverse=True)[1]
        if groups.max() == n_rows - 1:
            break
    _, firsts, sizes = np.unique(groups, return_index=True, return_counts=True)
    is_copy = (expected < 1) & (sizes[groups] <= _MAX_SHARE_OF_FOLD * n_rows / cv)
    return np.where(is_copy, firsts[groups], np.arange(n_rows))
