"""`RuleClassifier` and `RuleRegressor`."""

from __future__ import annotations

import copy
import os
from collections.abc import Hashable, Mapping
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, softmax
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.validation import check_is_fitted

from fcars._native.arguments import one_of, real_number
from fcars.learn._labels import encode_labels
from fcars.learn._rows import check_row_order
from fcars.learn._weights import LARGEST, WeightKind, Weights, checked_weights, read_weights
from fcars.learn.rules._arguments import given_exposure, given_target, without_exposure
from fcars.learn.rules._file import MAX_CLASSES, read_model
from fcars.learn.rules._fitting import Outcome
from fcars.learn.rules._model import RuleModel
from fcars.learn.rules._points import MAX_POINTS, Scale, whole_points
from fcars.learn.rules._scoring import Batch
from fcars.tables.fields import MIN_ROWS


class RuleClassifier(ClassifierMixin, RuleModel):  # type: ignore[misc]
    """A logistic model on a few short lines, fitted on a raw table. Print it to see its scorecard.

    A row's score is ``intercept_`` plus the ``weights_`` of each line that it meets. A line is a
    rule, or a trend that a row meets in part. The table may hold numbers, categories, text, dates
    and missing cells, and may be sparse. Nothing in the fit is random.

    Parameters
    ----------
    max_rules : int, default=10
        The most rules, up to 200. There are fewer if the data supports fewer.
    max_conditions : int, default=3
        The most conditions in one rule, up to 64.
    trends : bool, default=True
        Whether a line may rise steadily with a number. With False, every line is a rule.
    monotone : mapping, optional
        Maps a column to 1 if the chance of the later class, in sorted order, may only rise with
        it, or to -1 if that chance may only fall. Of "bad" and "good" the later is "good", and
        `to_points` does not change that. It needs two classes. For a regressor it is about the
        prediction. The printed card says each constraint in words.
    min_support : int or float, default=5
        The fewest training rows that meet a rule, and that fail it. A float is a share.
    condition_cost : float, default=1.5
        The log-likelihood that a condition must add. Raise it for fewer and shorter rules.
    class_weight : dict or "balanced", optional
        Multiplies the weights of each class's rows. The probabilities then refer to the weighted
        classes.
    weight_kind : "counts" or "relative", optional
        Whether a sample weight stands for that many rows. By default small whole numbers do,
        fractions do not, and whole numbers with a mean above 10 are refused.
    n_jobs : int, optional
        Threads. They do not change the model.
    progress : bool, default=False
        Show a progress bar.

    Attributes
    ----------
    classes_ : ndarray
        The sorted classes: 200 at most.
    weights_ : ndarray of shape (1, n_rules) or (n_classes, n_rules)
        What each rule adds: with two classes to the log-odds of the second, and otherwise to
        each class's score.
    intercept_ : ndarray of shape (1,) or (n_classes,)
        The score of a row that meets no rule.

    Examples
    --------
    >>> import fcars, pandas as pd
    >>> X = pd.DataFrame({"age": range(20, 80), "plan": ["basic", "plus"] * 30})
    >>> y = (X.age >= 50) & (X.plan == "basic")
    >>> fcars.RuleClassifier().fit(X, y).rules_
    [ModelRule(conditions=('age>=50', 'plan=basic'), support=15)]
    """

    __module__ = "fcars"

    def __init__(
        self,
        *,
        max_rules: int = 10,
        max_conditions: int = 3,
        trends: bool = True,
        monotone: Mapping[Hashable, int] | None = None,
        min_support: float = MIN_ROWS,
        condition_cost: float = 1.5,
        class_weight: Mapping[Any, float] | str | None = None,
        weight_kind: WeightKind = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> None:
        self.max_rules = max_rules
        self.max_conditions = max_conditions
        self.trends = trends
        self.monotone = monotone
        self.min_support = min_support
        self.condition_cost = condition_cost
        self.class_weight = class_weight
        self.weight_kind = weight_kind
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Find the lines and their weights."""
        table = self._table_to_fit(X, y, sample_weight=sample_weight)
        weights = read_weights(sample_weight, table.shape[0], self.weight_kind)
        classes, counts, outcome = self._outcome(y, weights)
        self._fit(table, y, counts, outcome)
        self.classes_ = classes
        return self

    def refit(self, X: Any, y: ArrayLike | str, sample_weight: ArrayLike | None = None) -> Self:
        """A new model with the same lines, and weights that are fitted to these rows.

        Columns are read as before, and `monotone` holds. A points card keeps its scale. `y` may
        name a column of `X`.
        """
        y = given_target(X, y)
        table = self._table_to_fit(X, y, sample_weight=sample_weight)
        weights = read_weights(sample_weight, table.shape[0], self.weight_kind)
        classes, counts, outcome = self._outcome(y, weights)
        if self._scale and classes.tolist() != self.classes_.tolist():
            raise ValueError(f"y must have the classes of the card, {self.classes_.tolist()}")
        model = self._refitted(table, y, counts, outcome)
        model.classes_ = classes
        return model._on_scale(self._scale) if self._scale else model

    def _outcome(self, y: ArrayLike, weights: Weights) -> tuple[Any, NDArray[np.float64], Outcome]:
        """The classes, the rows that each row stands for, and the target for the core."""
        classes, positions = encode_labels(y, len(weights.counts))
        if len(classes) > MAX_CLASSES:
            raise ValueError(
                f"y has {len(classes):,} classes, but the limit is {MAX_CLASSES}; "
                "if it is a quantity, use RuleRegressor"
            )
        if self.class_weight is not None:
            values = self._with_class_weights(weights.values, classes, positions)
            weights = Weights(values, weights.counts * (values > 0))
        kept = positions[weights.counts > 0].astype(np.float64)
        if kept.min() == kept.max():
            raise ValueError("y has only one class among the rows that count; it needs two")
        if len(classes) == 2:
            return classes, weights.counts, Outcome("logistic", kept, weights.kept())
        return classes, weights.counts, Outcome("multinomial", kept, weights.kept(), len(classes))

    def _with_class_weights(
        self, weights: NDArray[np.float64], classes: NDArray[Any], positions: NDArray[np.int32]
    ) -> NDArray[np.float64]:
        if self.class_weight == "balanced":
            totals = np.bincount(positions, weights)
            by_class = 1 / np.where(totals > 0, totals, 1)
        else:
            by_class = compute_class_weight(self.class_weight, classes=classes, y=classes)
            if not np.all((by_class >= 0) & (by_class < LARGEST)):
                raise ValueError(f"class_weight must be numbers from 0 up, not {self.class_weight}")
        weighted = checked_weights(weights * by_class[positions], len(weights))
        # Class weights shift the evidence between the classes, but add none.
        scaled: NDArray[np.float64] = weighted * (weights.sum() / weighted.sum())
        return scaled

    def _scored_classes(self) -> list[Any]:
        classes: list[Any] = self.classes_.tolist()
        return classes[1:] if len(classes) == 2 else classes

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """Each row's log-odds of the second class, or with more classes a score for each."""
        scores = self._scores(X)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """The probability of each class."""
        return self._probabilities(self._scores(X))

    def _probabilities(self, scores: NDArray[np.float64]) -> NDArray[np.float64]:
        return expit(scores * [-1, 1]) if scores.shape[1] == 1 else softmax(scores, axis=1)

    def predict(self, X: Any) -> NDArray[Any]:
        """The likeliest class."""
        chosen = self._likeliest(self._scores(X))
        return np.asarray(self.classes_[chosen])

    def _likeliest(self, scores: NDArray[np.float64]) -> NDArray[np.intp]:
        return (scores[:, 0] > 0).astype(np.intp) if scores.shape[1] == 1 else scores.argmax(axis=1)

    def _position(self, label: Any) -> int:
        """That of a class. By default it is the one that the card is about."""
        if label is None:
            return self._scale.position if self._scale else 1
        for position, known in enumerate(self.classes_):
            if known == label:
                return position
        raise ValueError(f"label must be one of {self.classes_.tolist()}, not {label!r}")

    def _reason_weights(self, batch: Batch, label: Any) -> NDArray[np.float64]:
        scorer, position = self._scorer(), self._position(label)
        weights = scorer.weights[1:]
        if len(self.classes_) == 2:
            is_rising = position != self._scale.position if self._scale else position == 1
            return weights[:, 0] if is_rising else -weights[:, 0]
        chosen = scorer.scores(batch).argmax(axis=1) if label is None else position
        # Only the differences between the classes' scores matter.
        return np.asarray((weights - weights.mean(axis=1, keepdims=True))[:, chosen])

    def to_points(
        self, *, score: float = 600, odds: float = 50, double: float = 20, label: Any = None
    ) -> Self:
        """A points card: a new model in which every line adds a whole number of points.

        Effects that were monotone stay so, for every row. A line worth no point is dropped. The
        card predicts, explains and saves as any model does, and `points` gives its sums.

        Parameters
        ----------
        score, odds : float, default=600 and 50
            A row with `score` points has odds of 1 to `odds` for the class `label`.
        double : float, default=20
            This many points fewer double those odds.
        label : optional
            The class that few points stand for, such as a default. By default it is the later.
        """
        check_is_fitted(self)
        if len(self.classes_) > 2:
            raise ValueError(f"points need two classes, but the model has {len(self.classes_)}")
        scale = Scale(
            real_number(score, "score", least=-MAX_POINTS, most=MAX_POINTS),
            real_number(odds, "odds", least=1 / LARGEST, most=LARGEST),
            real_number(double, "double", least=1 / MAX_POINTS, most=MAX_POINTS),
            self._position(label),
        )
        points = scale.as_points(self._weights())[1:, 0].round()
        card = self.edit(drop=np.flatnonzero(points == 0).tolist())
        card._score_range = self._score_range
        return card._on_scale(scale)

    def _on_scale(self, scale: Scale) -> Self:
        card = copy.copy(self)
        card._set_weights(scale.as_weights(whole_points(self._weights(), self._means, scale)))
        card._scale = scale
        return card

    def _points(self) -> NDArray[np.int64]:
        """Those of every row, and then those of each line."""
        return self._scorer().weights[:, 0].astype(np.int64)

    def points(self, X: Any) -> NDArray[np.int64]:
        """Each row's points on a card that `to_points` made."""
        check_is_fitted(self)
        if self._scale is None:
            raise ValueError("this model has no points; make a card with to_points() first")
        return self._totals(X)[:, 0].astype(np.int64)


class RuleRegressor(RegressorMixin, RuleModel):  # type: ignore[misc]
    """A linear model on a few short rules, fitted on a raw table.

    A row's prediction is ``intercept_`` plus the ``weights_`` of each rule that it meets. It takes
    the tables and the options of `RuleClassifier`, but for ``class_weight``.

    Parameters
    ----------
    loss : "squared_error" or "poisson", default="squared_error"
        With ``"poisson"``, for counts and rates, the lines add up to the logarithm of the
        prediction for one unit of exposure.

    Attributes
    ----------
    weights_ : ndarray of shape (n_rules,)
        What each rule adds, in the target's units.
    intercept_ : float
        The prediction for a row that meets no rule.
    """

    __module__ = "fcars"

    def __init__(
        self,
        *,
        loss: Literal["squared_error", "poisson"] = "squared_error",
        max_rules: int = 10,
        max_conditions: int = 3,
        trends: bool = True,
        monotone: Mapping[Hashable, int] | None = None,
        min_support: float = MIN_ROWS,
        condition_cost: float = 1.5,
        weight_kind: WeightKind = None,
        n_jobs: int | None = None,
        progress: bool = False,
    ) -> None:
        self.loss = loss
        self.max_rules = max_rules
        self.max_conditions = max_conditions
        self.trends = trends
        self.monotone = monotone
        self.min_support = min_support
        self.condition_cost = condition_cost
        self.weight_kind = weight_kind
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        exposure: ArrayLike | str | None = None,
    ) -> Self:
        """Find the lines and their weights.

        With a Poisson loss, `exposure` is what each row's count was taken over, such as its years.
        It may name a column of `X`, which no line then uses.
        """
        table = self._table_to_fit(X, y, sample_weight=sample_weight, exposure=exposure)
        weights = read_weights(sample_weight, table.shape[0], self.weight_kind)
        counts, outcome = self._outcome(y, weights, given_exposure(table, exposure))
        self._fit(without_exposure(table, exposure), y, counts, outcome)
        return self

    def refit(
        self,
        X: Any,
        y: ArrayLike | str,
        sample_weight: ArrayLike | None = None,
        *,
        exposure: ArrayLike | str | None = None,
    ) -> Self:
        """A new model with the same lines, and weights that are fitted to these rows.

        Columns are read as before, and `monotone` holds. `y` and `exposure` may each name a column
        of `X`. A model that was fitted with exposure needs it here too.
        """
        self._require_exposure(exposure)
        y, exposure = given_target(X, y), given_exposure(X, exposure)
        table = self._table_to_fit(X, y, sample_weight=sample_weight, exposure=exposure)
        weights = read_weights(sample_weight, table.shape[0], self.weight_kind)
        return self._refitted(table, y, *self._outcome(y, weights, exposure))

    def _require_exposure(self, exposure: Any) -> None:
        if exposure is None and self._has_exposure and self.loss == "poisson":
            raise ValueError(
                "the model was fitted with exposure, so its rates cannot be set beside bare "
                "counts; name its column with exposure= or --exposure"
            )

    def _outcome(
        self, y: ArrayLike, weights: Weights, exposure: ArrayLike | None
    ) -> tuple[NDArray[np.float64], Outcome]:
        """The rows that each row stands for, and the target for the core."""
        one_of(self.loss, "loss", ("squared_error", "poisson"))
        values = _numbers(y, "y", len(weights.counts))
        is_poisson = self.loss == "poisson"
        spans = _exposure(exposure, len(values), is_poisson=is_poisson)
        if is_poisson and values.min() < 0:
            raise ValueError(f"y is {values.min():g} in row {values.argmin()}; counts start at 0")
        if spans is not None:
            if (is_impossible := (spans == 0) & (values > 0) & (weights.counts > 0)).any():
                raise ValueError(f"row {is_impossible.argmax()} has a count, but no exposure")
            weights = Weights(weights.values * (spans > 0), weights.counts * (spans > 0))
        kept = weights.counts > 0
        if not is_poisson:
            return weights.counts, Outcome("squared", values[kept], weights.kept())
        if not values[kept].any():
            raise ValueError("every count in y is 0, so there is no rate to fit")
        offsets = None if spans is None else np.log(spans[kept])
        return weights.counts, Outcome("poisson", values[kept], weights.kept(), 1, offsets)

    def _set_weights(self, weights: NDArray[np.float64]) -> None:
        self.intercept_, self.weights_ = float(weights[0, 0]), weights[1:, 0].copy()

    def predict(self, X: Any, exposure: ArrayLike | str | None = None) -> NDArray[np.float64]:
        """The predicted number for each row. For counts, that is over one unit of `exposure`."""
        check_row_order(X, exposure=exposure)
        return self._predicted(self._scores(X)[:, 0], given_exposure(X, exposure))

    def score(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        exposure: ArrayLike | str | None = None,
    ) -> float:
        """The R² of the predictions. A model that was fitted with exposure needs it here too."""
        self._require_exposure(exposure)
        return float(r2_score(y, self.predict(X, exposure), sample_weight=sample_weight))

    def _predicted(self, scores: NDArray[np.float64], exposure: Any) -> NDArray[np.float64]:
        spans = _exposure(exposure, len(scores), is_poisson=self._is_poisson)
        return np.exp(scores) * (1 if spans is None else spans) if self._is_poisson else scores


def load_model(path: str | os.PathLike[str]) -> RuleClassifier | RuleRegressor:
    """Read a JSON file that a rule model's ``save`` or ``fcars fit`` wrote. It runs no code.

    Raises
    ------
    ValueError
        If the file is damaged, or an edit makes no sense. The message names the place.
    """
    saved = read_model(path)
    if saved.classes is None:
        loss: Any = "poisson" if saved.is_poisson else "squared_error"
        return RuleRegressor(loss=loss, **saved.options)._restore(saved)
    model = RuleClassifier(**saved.options)
    model.classes_ = saved.classes
    return model._restore(saved)


def _numbers(given: ArrayLike, name: str, n_rows: int) -> NDArray[np.float64]:
    values: NDArray[np.float64] = check_array(
        column_or_1d(given, warn=True), ensure_2d=False, dtype=np.float64, input_name=name
    )
    if len(values) != n_rows:
        raise ValueError(f"{name} has {len(values)} values, but X has {n_rows} rows")
    if (largest := np.abs(values).max()) >= LARGEST:
        raise ValueError(f"{name} reaches {largest:g}, but the limit is {LARGEST:g}")
    return values


def _exposure(given: Any, n_rows: int, *, is_poisson: bool) -> NDArray[np.float64] | None:
    if given is None:
        return None
    if not is_poisson:
        raise ValueError('exposure is for counts; pass loss="poisson", or leave it out')
    spans = _numbers(np.full(n_rows, given) if np.isscalar(given) else given, "exposure", n_rows)
    if spans.min() < 0:
        raise ValueError(f"exposure is {spans.min():g} in row {spans.argmin()}; it starts at 0")
    return spans
