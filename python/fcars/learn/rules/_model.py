"""What the rule classifier and the rule regressor share."""

from __future__ import annotations

import copy
import math
import os
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Self

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from fcars._extras import needs_extra
from fcars._native.arguments import real_number, support_threshold, whole_number
from fcars._native.running import running
from fcars.learn._rows import check_row_order
from fcars.learn._stored import TableEstimator
from fcars.learn._text import distinct_names, spelled
from fcars.learn._upgrades import conjunctions_v1, schema_v1
from fcars.learn._weights import WeightKind
from fcars.learn.rules._details import detail_codes, detail_words
from fcars.learn.rules._editing import edited
from fcars.learn.rules._effects import plot_card
from fcars.learn.rules._file import MAX_RULES, Saved, write_model
from fcars.learn.rules._fitting import (
    Fit,
    Line,
    Outcome,
    Settings,
    fit_lines,
    importances,
    weigh_lines,
)
from fcars.learn.rules._points import Scale
from fcars.learn.rules._scorecard import ModelRule, Scorecard
from fcars.learn.rules._scoring import Batch, Scorer
from fcars.learn.rules._sql import SQLMixin
from fcars.learn.rules._stability import training_shares
from fcars.learn.rules._validation import ValidationMixin
from fcars.tables import conditions
from fcars.tables.columns import as_table, column_labels, take_rows
from fcars.tables.conditions import MAX_CONDITIONS
from fcars.tables.schema import Schema, column_position

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes


class RuleModel(SQLMixin, ValidationMixin, TransformerMixin, TableEstimator):  # type: ignore[misc]
    """An intercept, and a weight for each of a few lines."""

    _stored_version = 2

    max_rules: int
    max_conditions: int
    trends: bool
    monotone: Mapping[Hashable, int] | None
    min_support: float
    condition_cost: float
    weight_kind: WeightKind
    n_jobs: int | None
    progress: bool
    weights_: NDArray[np.float64]
    intercept_: Any
    _is_poisson = False
    _has_exposure = False
    #: Only a points card has one.
    _scale: Scale | None = None
    #: With two classes, log-odds between which those of the training rows lie.
    _score_range: tuple[float, float] | None = None

    def _table_to_fit(self, X: Any, y: Any, **by_row: Any) -> Any:
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        check_row_order(X, y=y, **by_row)
        return as_table(X)

    def _settings(self, labels: list[Any], outcome: Outcome) -> Settings:
        if not isinstance(self.trends, bool | np.bool_):
            raise TypeError(f"trends must be True or False, not {self.trends!r}")
        return Settings(
            whole_number(self.max_rules, "max_rules", least=1, most=MAX_RULES),
            whole_number(self.max_conditions, "max_conditions", least=1, most=MAX_CONDITIONS),
            support_threshold(self.min_support, round(outcome.weights.counts.sum())),
            real_number(self.condition_cost, "condition_cost", least=0, below=np.inf),
            bool(self.trends),
            self._signs(labels, outcome),
        )

    def _signs(self, labels: list[Any], outcome: Outcome) -> list[int]:
        """`monotone`, for each column."""
        signs = [0] * len(labels)
        if not isinstance(self.monotone, Mapping | None):
            raise TypeError(
                f"monotone must map columns to 1 or -1, as in {{'income': -1}}, "
                f"not {self.monotone!r}"
            )
        for key, sign in (self.monotone or {}).items():
            if sign not in (1, 0, -1):
                raise ValueError(f"monotone must be 1, -1 or 0 for {key!r}, not {sign!r}")
            signs[column_position(labels, key, "monotone")] = int(sign)
        if any(signs) and outcome.n_outputs > 1:
            raise ValueError(f"monotone needs two classes, but y has {outcome.n_outputs}")
        return signs

    def _fit(self, table: Any, y: Any, counts: NDArray[np.float64], outcome: Outcome) -> None:
        settings = self._settings(column_labels(table), outcome)
        with running(self.n_jobs, self.progress, unit="steps") as run:
            schema, fit = fit_lines(table, counts, outcome, settings, run)
        self._scale = None
        self._set_fit(schema, fit)
        self._describe(_rows_that_count(table, counts), y, outcome)

    def _refitted(self, table: Any, y: Any, counts: NDArray[np.float64], outcome: Outcome) -> Self:
        check_is_fitted(self)
        table, schema = _rows_that_count(table, counts), self._schema
        signs = self._signs([field.label for field in schema.fields], outcome)
        columns, _ = schema.read(table, self._scorer().used, owner=type(self).__name__)
        with running(self.n_jobs, self.progress, unit="steps") as run:
            fit = weigh_lines(list(self._lines), schema, columns, outcome, signs, run)
        model = copy.copy(self)
        model._scale = None
        model._set_fit(schema, fit)
        model._describe(table, y, outcome, self._target)
        return model

    def _describe(self, table: Any, y: Any, outcome: Outcome, unnamed: str = "y") -> None:
        name = getattr(y, "name", None)
        self._target = name if name and isinstance(name, str) else unnamed
        self._is_poisson, self._score_range = outcome.loss == "poisson", None
        self._has_exposure = outcome.offsets is not None
        self._reference = training_shares(self._exact_scorer(), table, outcome.weights.counts)
        if outcome.loss == "logistic":
            scores = self._scores(table)
            # Rounded outwards, so that neither is a row's own.
            self._score_range = (
                math.floor(10 * scores.min()) / 10,
                math.ceil(10 * scores.max()) / 10,
            )

    def _as_fit(self) -> Fit:
        check_is_fitted(self)
        shares = self.feature_importances_
        return Fit(self._lines, self._weights(), self._supports, self._means, shares)

    def _set_fit(self, schema: Schema, fit: Fit) -> None:
        self._lines: list[Line] = fit.lines
        self._supports, self._means = fit.supports, fit.means
        self.feature_importances_ = fit.importances
        self._set_weights(fit.weights)
        self._set_schema(schema)

    def _set_weights(self, weights: NDArray[np.float64]) -> None:
        self.intercept_, self.weights_ = weights[0].copy(), weights[1:].T.copy()

    @property
    def rules_(self) -> list[ModelRule]:
        """The lines. Each has ``conditions`` and ``support``."""
        check_is_fitted(self)
        names = (tuple(each.text(self._schema) for each in line) for line in self._lines)
        return list(map(ModelRule, names, self._supports[1:]))

    def _weights(self) -> NDArray[np.float64]:
        return np.vstack([np.reshape(self.intercept_, (1, -1)), np.atleast_2d(self.weights_).T])

    def _scorer(self) -> Scorer:
        """That of a points card gives points."""
        check_is_fitted(self)
        weights = self._scale.as_points(self._weights()).round() if self._scale else self._weights()
        return Scorer(self._schema, self._lines, weights, self._means, self._scale is not None)

    def _exact_scorer(self) -> Scorer:
        """That of a points card gives log-odds, and rounds no trend."""
        return Scorer(self._schema, self._lines, self._weights(), self._means)

    def _met(self, X: Any) -> NDArray[np.float64]:
        scorer = self._scorer()
        return scorer.apply(scorer.values, len(self._lines), X, type(self).__name__)

    def _totals(self, X: Any) -> NDArray[np.float64]:
        scorer = self._scorer()
        return scorer.apply(scorer.scores, scorer.weights.shape[1], X, type(self).__name__)

    def _scores(self, X: Any) -> NDArray[np.float64]:
        return self._scale.log_odds(self._totals(X)) if self._scale else self._totals(X)

    def _scored_classes(self) -> list[Any] | None:
        return None

    def _scorecard(self) -> Scorecard:
        return Scorecard(
            self._scorer(),
            self._supports,
            self._target,
            self.classes_.tolist() if hasattr(self, "classes_") else None,
            self._is_poisson,
            self._scale,
            self._score_range,
            (self._reference or {}).get("category_rows") or {},
            self._constraints(),
        )

    def _constraints(self) -> dict[int, int]:
        """The signs in `monotone`, by position. It may have been set anew since the fit."""
        labels, signs = [field.label for field in self._schema.fields], {}
        for key, sign in self.monotone.items() if isinstance(self.monotone, Mapping) else ():
            with suppress(ValueError):
                signs[column_position(labels, key, "monotone")] = sign
        return {position: int(sign) for position, sign in signs.items() if sign in (1, -1)}

    def transform(self, X: Any) -> NDArray[np.float64]:
        """For each row and each line, 1 if the row meets it and else 0. A trend lies between."""
        return self._met(X)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[np.object_]:
        """The rules as text, such as ``age>=40 and job!=clerk``."""
        schema = self._named_schema(input_features)
        return distinct_names(spelled(each.text(schema) for each in line) for line in self._lines)

    def explain(self, X: Any) -> pd.DataFrame:
        """A pandas frame with an entry for each row of ``X`` and each line that it meets.

        Its columns are ``row`` (the label in a pandas index, or else the position) and those of
        `to_frame`, but a trend's weight is the part that this row gets. A row's first entry has no
        conditions and holds the intercept, so its weights add up to its score.
        """
        return _with_index_of(X, self._scorecard().explain(self._met(X)))

    def reasons(self, X: Any, k: int = 3, *, label: Any = None) -> pd.DataFrame:
        """For each row, the `k` columns that raise its score most over that of a typical row.

        The typical row has the value in each column that a missing cell counts as. A line on
        several columns is shared among them by their Shapley values.

        Parameters
        ----------
        X : table
        k : int, default=3
            The most reasons for a row. It has fewer if fewer columns raise its score.
        label : optional
            The class whose score is meant. By default it is the later of two, that of a points
            card, or among more classes the one that is predicted for the row.

        Returns
        -------
        pandas.DataFrame
            With ``row`` as in `explain`, ``rank`` from 1, ``column``, ``amount`` and ``detail``.
            On a points card, the amount is the points that the column costs. The detail says what
            about the cell counted: ``low`` or ``high`` beside the typical number, ``early`` or
            ``late``, ``true`` or ``false``, ``missing``, or the category.
        """
        with needs_extra("io", "reasons"):
            import pandas as pd

        scorer, k = self._scorer(), whole_number(k, "k", least=1)
        parts = []
        for rows, batch in scorer.batches(as_table(X), type(self).__name__):
            places, amounts = scorer.reasons(batch, self._reason_weights(batch, label), k)
            at = np.nonzero(places >= 0)
            details = detail_codes(scorer, batch, places)[at]
            parts.append((rows.start + at[0], at[1] + 1, places[at], amounts[at], details))
        row, rank, place, amount, detail = map(np.concatenate, zip(*parts, strict=True))
        labels = pd.Series([self._schema.fields[at].label for at in scorer.used], dtype=object)
        frame = {"row": row, "rank": rank, "column": labels.to_numpy()[place], "amount": amount}
        frame["detail"] = np.array(detail_words(scorer), object)[detail]
        return _with_index_of(X, pd.DataFrame(frame))

    def _reason_weights(self, batch: Batch, label: Any) -> NDArray[np.float64]:
        """What each line adds to the score that `reasons` explains."""
        if label is not None:
            raise ValueError("label names a class, and this model predicts a number")
        return self._weights()[1:, 0]

    def edit(
        self,
        *,
        drop: Iterable[int] = (),
        add: Iterable[str | Sequence[str]] | Mapping[str, float] = (),
    ) -> Self:
        """A new model with other lines. Call `refit` on it to fit their weights.

        Parameters
        ----------
        drop : list of int
            Lines to drop, by the numbers that the card shows. Every row then gets the mean of what
            such a line added.
        add : list of str, or mapping
            Lines to append, written as the card writes them, such as ``"age>=65 and smoker"``,
            ``"job in (cook, clerk)"`` or ``"age from 25 to 60"``. They change no score, unless a
            mapping gives each its weight as the card prints it: points on a points card, and for
            counts a factor, such as 1.2 for a fifth more.
        """
        fit = edited(self._as_fit(), self._schema, drop, add, self._scale, self._is_poisson)
        model = copy.copy(self)
        model._set_fit(self._schema, fit)
        model._score_range = None
        return model

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as a JSON file, which `fcars.load_model` and ``fcars predict`` read.

        People can read and edit it. It holds no training row, and loading it runs no code.
        """
        fit, options = self._as_fit(), self.get_params()
        for name in ("n_jobs", "progress", "loss"):
            options.pop(name, None)
        about = self._target, getattr(self, "classes_", None), self._is_poisson, self._scale
        of_fit = self._score_range, options, self._reference, self._has_exposure
        write_model(Saved(self._schema, fit, *about, *of_fit), path)

    def _restore(self, saved: Saved) -> Self:
        self._target, self._is_poisson = saved.target, saved.is_poisson
        self._scale, self._score_range = saved.scale, saved.score_range
        self._reference, self._has_exposure = saved.reference, saved.has_exposure
        self._set_fit(saved.schema, saved.fit)
        return self

    def to_text(self) -> str:
        """The model as a scorecard, which is also what ``print(model)`` shows."""
        return self._scorecard().to_text()

    def __str__(self) -> str:
        return self.to_text() if hasattr(self, "_schema") else repr(self)

    def to_frame(self) -> pd.DataFrame:
        """A pandas frame with each line's ``conditions``, ``support`` and ``weight``.

        With more than two classes, each has a column of weights, such as ``weight setosa``. A
        points card has ``points`` too.
        """
        return self._scorecard().to_frame().iloc[1:].reset_index(drop=True)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw each column's effect in a panel, and the lines on several columns as bars.

        It returns the first panel. Given one ``ax`` to draw in, it draws every line as a bar.
        """
        return plot_card(self._scorecard(), ax)

    @property
    def _repr_html_(self) -> Callable[[], str]:
        diagram: Callable[[], str] = super()._repr_html_
        return self._scorecard().to_html if hasattr(self, "_schema") else diagram

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        bundle: dict[str, str] = super()._repr_mimebundle_(**options)
        if hasattr(self, "_schema"):
            bundle["text/html"] = self._scorecard().to_html()
        return bundle

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        if "_lines" in state:
            state["_lines"] = conditions.stored(self._lines)
            state["_scale"] = self._scale and tuple(self._scale)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Stored form 1 lacked some options.
        self.__dict__.update(vars(type(self)()))
        super().__setstate__(state)
        if "_lines" in state:
            self._lines = conditions.restored(state["_lines"])
            self._scale = state["_scale"] and Scale(*state["_scale"])
        elif "coef_" in state:
            self._upgrade()

    def _upgrade(self) -> None:
        """Stored form 1 had only rules, and no schema."""
        old, has_labels = self.__dict__, hasattr(self, "feature_names_in_")
        names = old.pop("_columns")
        schema = schema_v1(names if has_labels else range(len(names)), has_labels=has_labels)
        schema, lines = conjunctions_v1(schema, old.pop("_conditions"))
        self.weights_ = old.pop("coef_")
        weights, means = self._weights(), np.array(self._supports[1:]) / self._supports[0]
        shares = importances(lines, weights, np.diag(means * (1 - means)), len(names))
        self._set_fit(schema, Fit(lines, weights, self._supports, means, shares))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64"]
        return tags


def _rows_that_count(table: Any, counts: NDArray[np.float64]) -> Any:
    return table if counts.all() else take_rows(table, np.flatnonzero(counts))


def _with_index_of(X: Any, frame: pd.DataFrame) -> pd.DataFrame:
    if nw.dependencies.is_pandas_dataframe(X):
        frame["row"] = X.index.to_flat_index().take(frame["row"].to_numpy())
    return frame
