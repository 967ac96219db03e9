"""The built-in pool, which is the default. Each member takes time linear in the rows."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.kernel_approximation import Nystroem
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from threadpoolctl import ThreadpoolController

from fcars.learn._weights import WeightKind
from fcars.learn.factors._logistic import logistic
from fcars.learn.rmcs._encoding import Floats
from fcars.learn.rules import RuleClassifier
from fcars.tables.containers import is_sparse

NAMES = ("logistic", "additive", "kernel", "forest", "boosting", "rules")
#: It takes the table as it was given, so that its rules name the user's columns.
RAW = ("rules",)

# The members and their settings were chosen on the tuning half of benchmarks/tasks.py.
_N_TREES, _MAX_ROWS_PER_TREE = 50, 2000
_N_ROUNDS, _ROWS_PER_LEAF, _LEAVES = 60, 300, (12, 40)
_N_LANDMARKS = 200
_MAX_DENSE_COLUMNS = 256


def is_built_in(estimators: Any) -> bool:
    return estimators is None or (isinstance(estimators, str) and estimators == "strong")


@contextmanager
def settings(is_built_in: bool) -> Iterator[None]:
    """What the built-in members run under. The user's own run under the user's settings."""
    if not is_built_in:
        yield
        return
    # Boosting's own threads would ignore n_jobs, crawl on a busy machine, and hang after a fork.
    with (
        _openmp().limit(limits=1),
        config_context(enable_metadata_routing=False, transform_output="default"),
    ):
        yield


@cache
def _openmp() -> Any:
    return ThreadpoolController().select(user_api="openmp")


def strong_members(encoded: Any, y: NDArray[Any], kind: WeightKind, seed: int) -> list[Any]:
    """Unfitted members, in the order of `NAMES`, for rows that `TableEncoder` has encoded."""
    n_rows = len(y)
    forest = RandomForestClassifier(
        _N_TREES,
        min_samples_leaf=3,
        max_samples=_MAX_ROWS_PER_TREE if n_rows > _MAX_ROWS_PER_TREE else None,
        random_state=seed,
    )
    boosting = HistGradientBoostingClassifier(
        learning_rate=0.15,
        max_iter=_N_ROUNDS,
        max_leaf_nodes=int(np.clip(n_rows // _ROWS_PER_LEAF, *_LEAVES)),
        min_samples_leaf=int(np.clip(n_rows // 10, 1, 10)),
        l2_regularization=5,
        max_features=0.3,
        max_bins=63,
        early_stopping=False,
        random_state=seed,
    )
    if is_sparse(encoded):
        boosting = make_pipeline(_dense_columns(encoded, y), boosting)
    return [
        logistic(penalty=1),
        _additive(encoded),
        _kernel(encoded, seed),
        forest,
        boosting,
        RuleClassifier(weight_kind=kind),
    ]


def squashed(columns: Any) -> Any:
    """Standardised numbers with their outliers pulled in. Saved models name this function."""
    return columns.arcsinh() if is_sparse(columns) else np.arcsinh(columns)


def with_steps(columns: Any, curved: list[int]) -> Any:
    """`squashed`, and four soft steps along each `curved` column. Saved models name it too."""
    if not curved:
        return squashed(columns)
    steps = [np.tanh(2 * (columns[:, curved] - at)) / 2 for at in (-1, -1 / 3, 1 / 3, 1)]
    return np.hstack([squashed(columns), *steps])


def _additive(encoded: Any) -> Any:
    """A logistic model with a smooth curve for each column that has more than a few values."""
    columns: Floats = np.empty((0, 0)) if is_sparse(encoded) else encoded.T
    curved = [place for place, column in enumerate(columns) if len(np.unique(column)) > 4]
    basis = FunctionTransformer(with_steps, kw_args={"curved": curved})
    return make_pipeline(basis, logistic(penalty=5))


def _kernel(encoded: Any, seed: int) -> Any:
    """A logistic model on a Gaussian kernel, whose width is the spread of the rows."""
    spread = max(float(_variances(squashed(encoded)).sum()), 1e-6)
    landmarks = Nystroem(
        gamma=0.5 / spread, n_components=min(_N_LANDMARKS, encoded.shape[0]), random_state=seed
    )
    return make_pipeline(FunctionTransformer(squashed), landmarks, logistic(penalty=0.2))


def _variances(columns: Any) -> Any:
    return (columns * columns).mean(axis=0) - columns.mean(axis=0) ** 2


def _dense_columns(matrix: Any, y: NDArray[Any]) -> ColumnTransformer:
    """Boosting takes no sparse input, so it gets the columns that best separate the classes."""
    overall, between = matrix.mean(axis=0), np.zeros(matrix.shape[1])
    for label in np.unique(y):
        rows = np.flatnonzero(y == label)
        between += len(rows) * (matrix[rows].mean(axis=0) - overall) ** 2
    best = np.argsort(-between / (_variances(matrix) + 1e-12), kind="stable")[:_MAX_DENSE_COLUMNS]
    return ColumnTransformer([("best", "passthrough", sorted(best.tolist()))], sparse_threshold=0)
