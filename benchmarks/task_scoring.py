"""Cross-validation on the tasks of `tasks.py`, and the peers that several benchmarks share."""

import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import tasks
from sklearn.base import clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.metrics import d2_tweedie_score, log_loss, r2_score, roc_auc_score
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_limits

MAX_ROWS, N_FOLDS = 5000, 4
#: No model is charged more than this probability for one row, or a tree's log loss were infinite.
LEAST_PROBABILITY = 0.001


def encoded(model: Any) -> Any:
    """The model behind one-hot categories, and standardised numbers with flags for missing ones."""
    numbers = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    categories = OneHotEncoder(handle_unknown="ignore", sparse_output=False, drop="if_binary")
    columns = make_column_transformer(
        (categories, make_column_selector(dtype_include="category")), remainder=numbers
    )
    return make_pipeline(columns, model)


def boosting(*, is_number: bool, tuned: bool) -> Any:
    """scikit-learn's defaults, or the settings that did best on the tuning half."""
    kind = HistGradientBoostingRegressor if is_number else HistGradientBoostingClassifier
    if not tuned:
        return kind(max_iter=100, random_state=0)
    rounds = 100 if is_number else 60
    return kind(max_depth=3, max_iter=rounds, max_features=0.3, l2_regularization=5, random_state=0)


def cross_validated(
    model: Any, task: str, count_conditions: Callable[[Any], float] = lambda _: np.nan
) -> pd.Series:
    """The means over the folds of the score, log loss, conditions, and one thread's seconds.

    The score is AUC, R², or for counts the Poisson deviance explained.
    """
    X, y = tasks.load(task, max_rows=MAX_ROWS)
    is_number = tasks.is_quantity(task)
    y = y.to_numpy(float) if is_number else pd.factorize(y, sort=True)[0]
    folds = (KFold if is_number else StratifiedKFold)(N_FOLDS, shuffle=True, random_state=0)
    rows = []
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for train, test in folds.split(X, y):
            start = time.process_time()
            fitted = clone(model).fit(X.iloc[train], y[train])
            seconds = time.process_time() - start
            if task in tasks.GROUPS["counts"]:
                explained = d2_tweedie_score(y[test], fitted.predict(X.iloc[test]), power=1)
                figures = 100 * explained, np.nan
            elif is_number:
                figures = 100 * r2_score(y[test], fitted.predict(X.iloc[test])), np.nan
            else:
                figures = class_scores(y[test], fitted.predict_proba(X.iloc[test]))
            rows.append([*figures, count_conditions(fitted), seconds])
    return pd.DataFrame(rows, columns=["score", "log loss", "conditions", "seconds"]).mean()


def class_scores(y: np.ndarray, probabilities: np.ndarray) -> tuple[float, float]:
    """AUC in per cent, as the mean of each class against the rest, and log loss."""
    clipped = np.maximum(probabilities, LEAST_PROBABILITY)
    clipped /= clipped.sum(axis=1, keepdims=True)
    auc = np.mean([roc_auc_score(y == label, probabilities[:, label]) for label in np.unique(y)])
    return 100 * auc, log_loss(y, clipped, labels=range(clipped.shape[1]))
