"""Cross-validation of models on the same folds, for `fit`, `evaluate` and `demo`."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.metrics import d2_tweedie_score, r2_score, recall_score, roc_auc_score
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from fcars.cli._folds import folds
from fcars.cli._output import print_aligned
from fcars.learn._text import decimals
from fcars.learn.rmcs import RMCSClassifier
from fcars.learn.rmcs._encoding import TableEncoder

#: For each model and measure, the mean and the standard deviation over the folds.
Scores = dict[str, dict[str, tuple[float, float]]]

_PER_CENTS = {
    "accuracy": "accuracy %",
    "balanced_accuracy": "balanced %",
    "auc": "AUC %",
    "r2": "R² %",
    "deviance": "deviance explained %",
}


def gradient_boosting(*, is_number: bool, random_state: int = 0) -> Any:
    """scikit-learn's, with its defaults, for a raw table."""
    kind = HistGradientBoostingRegressor if is_number else HistGradientBoostingClassifier
    return make_pipeline(TableEncoder(), kind(random_state=random_state))


def compare(
    models: dict[str, Any],
    table: Any,
    y: NDArray[Any],
    *,
    cv: int = 5,
    random_state: int = 0,
    n_jobs: int = 1,
    progress: bool = False,
) -> Scores:
    """Score models, and the members of an RMCS among them, fitting all inside each fold.

    A `y` of floats is a number to predict, and any other holds classes.
    """
    running = Parallel(n_jobs, return_as="generator")(
        delayed(_score_fold)(models, table, y, train, test)
        for train, test in folds(table, y, cv, random_state)
    )
    by_fold = list(tqdm(running, total=cv, unit=" folds", leave=False, disable=not progress))
    return {name: _spreads([fold[name] for fold in by_fold if name in fold]) for name in by_fold[0]}


def _spreads(by_fold: list[dict[str, float]]) -> dict[str, tuple[float, float]]:
    figures = np.array([[*fold.values()] for fold in by_fold])
    spreads = zip(figures.mean(axis=0), figures.std(axis=0, ddof=1), strict=True)
    return dict(zip(by_fold[0], spreads, strict=True))


def held_out(
    fit: Callable[[Any], Any],
    whole: Any,
    table: Any,
    target: Any,
    by_row: dict[str, NDArray[np.float64]],
    cv: int,
    random_state: int,
) -> tuple[NDArray[np.float64], dict[str, tuple[float, float]]]:
    """Each row's prediction or probabilities from a rule model that has not seen it, and scores.

    `fit` makes the model of some rows, and `whole` is that of all. `by_row` may hold a
    ``sample_weight`` and an ``exposure``.
    """
    y, weights = target.to_numpy(), by_row.get("sample_weight", np.ones(len(target)))
    classes, spans = getattr(whole, "classes_", None), by_row.get("exposure")
    predicted = np.zeros(len(y) if classes is None else (len(y), len(classes)))
    # An identifier would make every row differ from its copies.
    telling = table.drop(columns=[*whole.left_out_])
    counted = np.flatnonzero(weights * (1 if spans is None else spans))
    by_fold = []
    if classes is not None:
        predicted[:] = 1 / len(classes)
    for parts in folds(telling.iloc[counted], y[counted], cv, random_state):
        train, test = (counted[part] for part in parts)
        model, rows, truth = fit(train), table.iloc[test], y[test]
        if classes is None:
            exposure = None if spans is None else spans[test]
            predicted[test] = own = model.predict(rows, exposure)
            measures = _number_measures(truth, own, weights[test])
            if whole._is_poisson:
                share = _deviance_explained(truth, own, weights[test], exposure)
                measures = {"deviance": share, "mean_error": measures["mean_error"]}
        else:
            predicted[test] = 0
            chances = model.predict_proba(rows)
            predicted[np.ix_(test, np.searchsorted(classes, model.classes_))] = chances
            chosen = model.classes_[chances.argmax(axis=1)]
            measures = _class_measures(truth, chosen, model.classes_, chances, weights[test])
        by_fold.append(measures)
    return predicted, _spreads(by_fold)


def _score_fold(
    models: dict[str, Any], table: Any, y: NDArray[Any], train: Any, test: Any
) -> dict[str, dict[str, float]]:
    rows = getattr(table, "iloc", table)
    # The folds are what runs side by side. Boosting's own threads would ignore --n-jobs.
    with threadpool_limits(1, "openmp"):
        fitted = _fitted(models, rows[train], y[train])
        return {name: _measures(model, rows[test], y[test]) for name, model in fitted}


def _fitted(models: dict[str, Any], table: Any, y: NDArray[Any]) -> Iterator[tuple[str, Any]]:
    for name, model in models.items():
        fitted = clone(model).fit(table, y)
        if isinstance(fitted, RMCSClassifier):
            for member_name, member in fitted.named_estimators_.items():
                yield f"member: {member_name}", member
        yield name, fitted


def _measures(model: Any, table: Any, truth: NDArray[Any]) -> dict[str, float]:
    if truth.dtype.kind == "f":
        return _number_measures(truth, model.predict(table), None)
    has_probabilities = hasattr(model, "predict_proba")
    scores = model.predict_proba(table) if has_probabilities else model.decision_function(table)
    return _class_measures(truth, model.predict(table), model.classes_, scores, None)


def _number_measures(truth: Any, predicted: Any, weights: Any) -> dict[str, float]:
    return {
        "r2": r2_score(truth, predicted, sample_weight=weights),
        "mean_error": np.average(np.abs(truth - predicted), weights=weights),
    }


def _deviance_explained(truth: Any, predicted: Any, weights: Any, exposure: Any) -> float:
    """Against one rate for all rows."""
    spans = 1 if exposure is None else exposure
    rates = truth / spans, predicted / spans
    if not np.ptp(rates[0]):
        return np.nan
    return float(d2_tweedie_score(*rates, sample_weight=weights * spans, power=1))


def _class_measures(
    truth: Any, predicted: Any, classes: Any, scores: Any, weights: Any
) -> dict[str, float]:
    present = np.unique(truth)
    by_class = zip(classes, scores.T if scores.ndim > 1 else (-scores, scores), strict=True)
    aucs = [
        roc_auc_score(truth == label, each, sample_weight=weights)
        for label, each in by_class
        if label in present
    ]
    recall = recall_score(truth, predicted, labels=present, average="macro", sample_weight=weights)
    return {
        "accuracy": np.average(predicted == truth, weights=weights),
        "balanced_accuracy": recall,
        "auc": float(np.mean(aucs)),
    }


def as_rows(scores: Scores) -> tuple[list[str], list[list[object]]]:
    """The names of the columns, and a row for each model."""
    measures = next(iter(scores.values()))
    columns = ["model", *(measure + end for measure in measures for end in ("", "_std"))]
    return columns, [[name, *np.ravel([*each.values()])] for name, each in scores.items()]


def print_scores(scores: Scores) -> None:
    """Print each mean with its standard deviation over the folds."""
    first = next(iter(scores.values()))

    def spread(measure: str, mean: float, std: float) -> str:
        if measure in _PER_CENTS:
            return f"{100 * mean:.1f} ± {100 * std:4.1f}"
        places = decimals(first[measure][0])
        return f"{mean:,.{places}f} ± {std:,.{places}f}"

    header = ["model", *(_PER_CENTS.get(measure, measure.replace("_", " ")) for measure in first)]
    rows = ([name, *(spread(m, *each[m]) for m in each)] for name, each in scores.items())
    print_aligned([header, *rows])
