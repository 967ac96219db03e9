"""The weights of rows."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fcars._native.arguments import one_of

# Far beyond any real value, and small enough that no square or sum overflows.
LARGEST = 1e100
# Whole weights with a higher mean are as likely to come from a survey as from counting rows.
_MOST_REPEATS = 10
_MOST_COPIES = 1_000_000

WeightKind = Literal["counts", "relative"] | None


class Weights(NamedTuple):
    #: What each row adds to a mean or a loss. They add up to the number of rows.
    values: NDArray[np.float64]
    #: The rows that each row stands for in a support: its count, or else 1, or 0 for no weight.
    counts: NDArray[np.float64]

    def kept(self) -> Weights:
        """Without the rows of weight 0."""
        if (is_kept := self.counts > 0).all():
            return self
        return Weights(self.values[is_kept], self.counts[is_kept])

    def repeated_rows(self) -> NDArray[np.intp]:
        """Each row as often as it weighs, and at least once, for a method that takes no weights."""
        is_whole = np.all(self.values % 1 == 0)
        most = max(_MOST_COPIES, len(self.values))
        unit = max(1 if is_whole else self.values.mean() / 4, self.values.sum() / most)
        return np.arange(len(self.values)).repeat(np.rint(self.values / unit).astype(int).clip(1))


def read_weights(sample_weight: Any, n_rows: int, kind: WeightKind = None) -> Weights:
    """Small whole numbers are repeated rows, and fractions are relative, unless `kind` says."""
    if kind is not None:
        one_of(kind, "weight_kind", ("counts", "relative"))
    weights = checked_weights(sample_weight, n_rows)
    if sample_weight is None:
        return Weights(weights, weights)
    mean = weights[weights > 0].mean()
    if kind is None and np.all(weights % 1 == 0):
        if mean > _MOST_REPEATS:
            raise ValueError(
                f"the sample weights are whole numbers with a mean of {mean:,.0f}; pass "
                'weight_kind="counts" if a row stands for that many rows that you saw, or '
                'weight_kind="relative" if they are survey weights or amounts'
            )
        kind = "counts"
    if kind == "counts":
        return Weights(weights, weights)
    return Weights(weights / mean, (weights > 0).astype(np.float64))


def checked_weights(sample_weight: Any, n_rows: int) -> NDArray[np.float64]:
    """One finite weight of at least 0 for each row, not all of them 0."""
    if sample_weight is None:
        return np.ones(n_rows)
    weights = np.array(sample_weight, dtype=np.float64)
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {n_rows} rows")
    if (is_bad := ~((weights >= 0) & (weights < LARGEST))).any():
        row = is_bad.argmax()
        raise ValueError(
            f"sample_weight is {weights[row]} in row {row}; weights must be from 0 to {LARGEST:g}"
        )
    if not weights.any():
        raise ValueError("every sample weight is zero; give some row a weight above zero")
    return weights
