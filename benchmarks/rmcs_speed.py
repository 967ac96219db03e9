"""What RMCSClassifier costs: its fit, the memory of its predictions, and its search for neighbours.

    python benchmarks/rmcs_speed.py [fit] [memory] [tree]

Times are processor seconds on one thread.
"""

import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from common import peak_memory, print_table
from scipy.spatial import cKDTree
from sklearn.ensemble import HistGradientBoostingClassifier
from threadpoolctl import threadpool_limits

from fcars import RMCSClassifier
from fcars._core.rmcs import nearest_dense
from fcars._native.running import Run


def table(n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, 30))
    return X, X[:, 0] + X[:, 1] * X[:, 2] + rng.normal(size=n_rows) / 2 > 0


def measured(call: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    start = time.process_time()
    return call(*arguments), time.process_time() - start + 1e-9


def fit() -> None:
    def row(n_rows: int) -> list[str]:
        models = RMCSClassifier(), HistGradientBoostingClassifier(max_iter=100)
        ours, theirs = (measured(model.fit, *table(n_rows))[1] for model in models)
        return [f"{n_rows:,} × 30", f"{ours:.1f}", f"{ours / theirs:.0f}"]

    print_table(["table", "fit, s", "times boosting's"], map(row, [2000, 20_000]))


def memory() -> None:
    n_known, n_new = (2000, 200_000)
    setup = f"from rmcs_speed import *; X, y = table({n_new})\n"
    setup += f"model = RMCSClassifier(cv=2).fit(X[:{n_known}], y[:{n_known}])"
    before, peak = peak_memory(setup, "model.predict_proba(X)")
    print_table(["rows predicted", "added memory, MB"], [[f"{n_new:,}", (peak - before) // 10**6]])


def tree() -> None:
    """The default space has six dimensions, and the paper's rule one for each column."""

    def row(n_rows: int, width: int, k: int) -> list[object]:
        rng = np.random.default_rng(0)
        objects, queries = (rng.normal(size=(n, width)) for n in (n_rows, 10_000))
        found, ours = measured(nearest_dense, objects, queries, 2, k, Run())
        expected, theirs = measured(lambda: cKDTree(objects).query(queries, k)[1])
        assert np.array_equal(found, expected.ravel())
        return [f"{n_rows:,} × {width}", k, f"{theirs / ours:.1f}"]

    cases = [(2000, 6, 50), (200_000, 6, 50), (10_000, 20, 5)]
    print_table(["points", "neighbours", "times as fast as cKDTree"], (row(*c) for c in cases))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (fit, memory, tree)}
    with threadpool_limits(1):
        for name in sys.argv[1:] or parts:
            parts[name]()
