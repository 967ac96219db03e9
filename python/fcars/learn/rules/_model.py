"""What the rule classifier and the rule regressor share."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from typing import TYPE_CHECKING, Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from fcars._native.arguments import real_number, support_threshold, whole_number
from fcars._native.running import running
from fcars.learn._stored import TableEstimator
from fcars.learn._text import distinct_names, spelled
from fcars.learn._upgrades import conjunctions_v1, schema_v1
from fcars.learn._weights import WeightKind
from fcars.learn.rules._fitting import Fit, Line, Outcome, Settings, fit_lines, importances
from fcars.learn.rules._scorecard import ModelRule, Scorecard
from fcars.learn.rules._sql import identifier, score_expression
from fcars.tables import conditions
from fcars.tables.columns import as_table, column_labels
from fcars.tables.conditions import MAX_CONDITIONS
from fcars.tables.schema import Schema, column_position

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

_MAX_RULES = 200


class RuleModel(TransformerMixin, TableEstimator):  # type: ignore[misc]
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

    def _table_to_fit(self, X: Any, y: Any) -> Any:
        if y is None:
            raise ValueError(
                f"{type(self).__name__} requires y to be passed, but the target y is None"
            )
        return as_table(X)

    def _settings(self, labels: list[Any], outcome: Outcome) -> Settings:
        if not isinstance(self.trends, bool | np.bool_):
            raise TypeError(f"trends must be True or False, not {self.trends!r}")
        return Settings(
            whole_number(self.max_rules, "max_rules", least=1, most=_MAX_RULES),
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
        name = getattr(y, "name", None)
        self._target = name if name and isinstance(name, str) else "y"
        self._set_fit(schema, fit)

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

    def _met(self, X: Any) -> NDArray[np.float64]:
        check_is_fitted(self)
        owner = type(self).__name__
        return conditions.encode(self._lines, self._schema, X, dtype=float, owner=owner)

    def _weights(self) -> NDArray[np.float64]:
        return np.vstack([np.reshape(self.intercept_, (1, -1)), np.atleast_2d(self.weights_).T])

    def _scores(self, X: Any) -> NDArray[np.float64]:
        met, (intercept, *weights) = self._met(X), self._weights()
        scores = np.tile(intercept, (len(met), 1))
        # Line by line, so that a row's score does not depend on the rows beside it.
        for line, weight in zip(met.T, weights, strict=True):
            scores += line[:, np.newaxis] * weight
        return scores

    def _scored_classes(self) -> list[Any] | None:
        return None

    def _scorecard(self) -> Scorecard:
        rules = self.rules_
        whole = ModelRule((), self._supports[0])
        return Scorecard([whole, *rules], self._weights(), self._target, self._scored_classes())

    def _sql(self, output: int) -> str:
        intercept, *weights = self._weights()[:, output].tolist()
        return score_expression(intercept, self._lines, weights, self._schema)

    def _select_list(self) -> str:
        """Every score as a named column, for a SELECT."""
        classes = self._scored_classes() or [None]
        names = ["score"] if len(classes) == 1 else [f"score {label}" for label in classes]
        return ",\n".join(f"{self._sql(i)} AS {identifier(name)}" for i, name in enumerate(names))

    def transform(self, X: Any) -> NDArray[np.float64]:
        """For each row and each line, 1 if the row meets it and else 0. A trend lies between."""
        return self._met(X)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[np.object_]:
        """The rules as text, such as ``age>=40 and job!=clerk``."""
        schema = self._named_schema(input_features)
        return distinct_names(spelled(each.text(schema) for each in line) for line in self._lines)

    def explain(self, X: Any) -> pd.DataFrame:
        """A pandas frame with a line for each row of ``X`` and each rule that it meets.

        Its columns are ``row`` (the label in a pandas index, or else the position) and those of
        `to_frame`. A row's first line has no conditions and holds the intercept, so its weights
        add up to its score.
        """
        lines = self._scorecard().explain(self._met(X) > 0)
        if nw.dependencies.is_pandas_dataframe(X):
            lines["row"] = X.index.to_flat_index().take(lines["row"].to_numpy())
        return lines

    def to_text(self) -> str:
        """The model as a scorecard."""
        return self._scorecard().to_text()

    def to_frame(self) -> pd.DataFrame:
        """A pandas frame with each rule's ``conditions``, ``support`` and ``weight``.

        With more than two classes, each has a column of weights, such as ``weight setosa``.
        """
        return self._scorecard().to_frame().iloc[1:].reset_index(drop=True)

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw each rule's weight as a bar, beside its conditions and its support."""
        return self._scorecard().plot(ax)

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
        return state | ({"_lines": conditions.stored(self._lines)} if "_lines" in state else {})

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Stored form 1 lacked some options.
        self.__dict__.update(vars(type(self)()))
        super().__setstate__(state)
        if "_lines" in state:
            self._lines = conditions.restored(state["_lines"])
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
