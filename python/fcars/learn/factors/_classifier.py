"""A classifier on Boolean factors."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import ClassifierMixin, clone
from sklearn.dummy import DummyClassifier
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from fcars._core import supervised
from fcars._extras import needs_extra
from fcars.learn._labels import encode_labels
from fcars.learn._rows import check_row_order
from fcars.learn._stored import TableEstimator
from fcars.learn._text import decimals
from fcars.learn._upgrades import columns_v1
from fcars.learn._weights import WeightKind, Weights, read_weights
from fcars.learn.factors._logistic import fit_logistic, logistic
from fcars.learn.factors._transformer import FactorTransformer
from fcars.results.display import aligned
from fcars.tables.boolean import pack_table
from fcars.tables.columns import as_table
from fcars.tables.schema import unread_schema

if TYPE_CHECKING:
    import pandas as pd


class FactorClassifier(ClassifierMixin, TableEstimator):  # type: ignore[misc]
    """Find Boolean factors, and train a classifier on them.

    Parameters
    ----------
    estimator : classifier or "paper", optional
        The default is logistic regression, with a ridge penalty chosen so that its probabilities
        hold on new rows. ``"paper"`` is Outrata's (2010) method: a decision tree with the entropy
        criterion, on all the entropy factors, after relabelling.
    transformer : FactorTransformer, optional
        The default is ``FactorTransformer("residual", description="shortest")``.
    relabel : bool, default=False
        Give training rows with equal factors their majority class, and on a tie the earlier of
        `classes_`. That hides how mixed such rows are, and can remove a rare class.
    weight_kind : {"counts", "relative"}, optional
        What `sample_weight` means, if it holds large whole numbers.

    Attributes
    ----------
    transformer_ : FactorTransformer
    estimator_ : classifier
        A ``DummyClassifier`` if there is no factor, or only one class is left to learn.
    classes_ : ndarray
    n_collisions_ : int
        The training rows whose factors equal those of a row of another class.
    left_out_ : dict
        The columns that were not used, such as identifiers, each with the reason.
    n_features_in_ : int
    feature_names_in_ : ndarray of str
        Only if the columns have names.

    Examples
    --------
    >>> from fcars import FactorClassifier
    >>> X = [["warm", "yes"], ["warm", "no"], ["cold", "yes"], ["cold", "no"]] * 10
    >>> model = FactorClassifier().fit(X, ["mammal", "other", "other", "other"] * 10)
    >>> model.predict([["warm", "yes"], ["cold", None]]).tolist()
    ['mammal', 'other']
    """

    __module__ = "fcars"
    _stored_version = 2

    def __init__(
        self,
        estimator: Any = None,
        transformer: Any = None,
        *,
        relabel: bool = False,
        weight_kind: WeightKind = None,
    ) -> None:
        self.estimator = estimator
        self.transformer = transformer
        self.relabel = relabel
        self.weight_kind = weight_kind

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Find the factors of `X`, and train the classifier on them."""
        if not isinstance(self.relabel, bool | np.bool_):
            raise TypeError(f"relabel must be True or False, not {self.relabel!r}")
        transformer, estimator = self._transformer(), self._estimator()
        if not hasattr(transformer, "transform") or not hasattr(estimator, "predict"):
            raise TypeError(
                "estimator must be a classifier or 'paper', and transformer a FactorTransformer, "
                f"not {estimator!r} and {transformer!r}"
            )
        if y is None:
            raise ValueError("FactorClassifier requires y to be passed, but the target y is None")
        check_row_order(X, y=y, sample_weight=sample_weight)
        table, transformer = as_table(X), clone(transformer)
        labels, classes = encode_labels(y, table.shape[0])
        weights = read_weights(sample_weight, len(classes), self.weight_kind)
        if isinstance(transformer, FactorTransformer):
            transformer._fit(table, labels[classes], weights, is_scoring=True)
        else:
            transformer.fit(table, labels[classes])
        codes, rows = _codes(transformer, table), np.flatnonzero(weights.counts)
        if len(rows) < len(classes):
            codes, classes, weights = codes[rows], classes[rows], weights.kept()

        packed = pack_table(codes, objects=range(len(classes))).cells
        present, positions = np.unique(classes, return_inverse=True)
        majorities, is_mixed = supervised.collisions(
            packed, positions.astype(np.int32), weights.values
        )
        if self.relabel or self.estimator == "paper":
            classes = present[majorities]
        self.estimator_ = self._fit_estimator(transformer, codes, labels[classes], weights)
        self.transformer_, self.classes_ = transformer, labels
        self.n_collisions_ = round(weights.counts[is_mixed].sum())
        self._supports: Any = (
            np.append(weights.counts.sum(), codes.T @ weights.counts).round().astype(int)
        )
        self._set_schema(getattr(transformer, "_schema", None) or unread_schema(table))
        return self

    def _fit_estimator(self, transformer: Any, codes: Any, y: Any, weights: Weights) -> Any:
        if codes.shape[1] == 0 or (y == y[0]).all():
            return DummyClassifier().fit(codes, y, weights.values)
        if self.estimator is None:
            n_attributes = getattr(transformer, "_n_attributes", codes.shape[1])
            return fit_logistic(codes, y, weights.values, n_attributes)
        estimator = clone(self._estimator())
        if (weights.values == 1).all():
            return estimator.fit(codes, y)
        if has_fit_parameter(estimator, "sample_weight"):
            return estimator.fit(codes, y, sample_weight=weights.values)
        copies = weights.repeated_rows()
        return estimator.fit(codes[copies], y[copies])

    def predict(self, X: Any) -> NDArray[Any]:
        """The class of each row."""
        codes = self._codes_of(X)
        return np.asarray(self.estimator_.predict(codes))

    @available_if(lambda self: hasattr(self._estimator(), "predict_proba"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """The probability of each of `classes_`, which is 0 for one that `relabel` removed."""
        codes = self._codes_of(X)
        learnt = np.searchsorted(self.classes_, self.estimator_.classes_)
        probabilities = np.zeros((codes.shape[0], len(self.classes_)))
        probabilities[:, learnt] = self.estimator_.predict_proba(codes)
        return probabilities

    @available_if(lambda self: hasattr(self._estimator(), "decision_function"))  # type: ignore[untyped-decorator]
    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """The classifier's scores. A class that `relabel` removed scores below all the others."""
        codes = self._codes_of(X)
        if isinstance(self.estimator_, DummyClassifier):
            scores = self.estimator_.predict_proba(codes)
        else:
            scores = self.estimator_.decision_function(codes)
            if len(self.estimator_.classes_) == len(self.classes_):
                return np.asarray(scores)
            if scores.ndim == 1:
                scores = np.outer(scores, [-1, 1])
        # Not minus infinity, which scikit-learn's metrics refuse.
        spread = np.tile(scores.min(axis=1, keepdims=True) - 1.0, len(self.classes_))
        spread[:, np.searchsorted(self.classes_, self.estimator_.classes_)] = scores
        return spread[:, 1] - spread[:, 0] if len(self.classes_) == 2 else spread

    def _columns(self) -> dict[str, Any]:
        """The intercept and then the factors. A classifier that is not linear has no weights."""
        check_is_fitted(self)
        names = ["(all rows)", *self.transformer_.get_feature_names_out()]
        columns: dict[str, Any] = {"factor": names}
        if self._supports is not None:
            columns["support"] = self._supports
        if hasattr(self.estimator_, "coef_"):
            weights = np.column_stack([self.estimator_.intercept_, self.estimator_.coef_])
            scored = self.estimator_.classes_
            if len(weights) in (1, len(scored)):
                titles = (f"weight {label}" for label in scored[-len(weights) :])
                columns |= dict(zip(titles, weights, strict=True))
        return columns

    def to_frame(self) -> pd.DataFrame:
        """A pandas frame of the factors, each with its ``support`` and its weights.

        The first row is the intercept. A column such as ``weight yes`` holds what each factor adds
        to the log odds of that class; of two classes only the later has one.
        """
        with needs_extra("io", "to_frame"):
            import pandas as pd

        return pd.DataFrame(self._columns())

    def to_text(self) -> str:
        """The table of `to_frame`, which is also what ``print`` shows."""
        columns = self._columns()
        names = columns.pop("factor")
        cells = []
        for title, values in columns.items():
            form = "," if title == "support" else f"+.{decimals(np.abs(values).max())}f"
            cells.append([title, *(format(value, form) for value in values)])
        rows = zip(*cells, ["factor", *names], strict=True)
        return "\n".join(line.rstrip() for line in aligned(rows, ">" * len(cells) + "<"))

    def __str__(self) -> str:
        return self.to_text() if self.__sklearn_is_fitted__() else repr(self)

    def set_params(self, **params: Any) -> Self:
        """Set parameters. One such as ``transformer__max_factors`` works on a default part too.

        A tree's parameter, such as ``estimator__max_depth``, makes the default classifier a tree.
        """
        estimator = params.get("estimator", self.estimator)
        tuned = {key.removeprefix("estimator__") for key in params if key.startswith("estimator__")}
        if tuned and estimator is None:
            linear = logistic(penalty=5)
            params["estimator"] = linear if tuned <= vars(linear).keys() else _tree()
        is_default = params.get("transformer", self.transformer) is None
        if is_default and any(key.startswith("transformer__") for key in params):
            params["transformer"] = FactorClassifier(estimator)._transformer()
        super().set_params(**params)
        return self

    def _codes_of(self, X: Any) -> Any:
        check_is_fitted(self)
        return _codes(self.transformer_, X)

    def _estimator(self) -> Any:
        if self.estimator is None:
            return logistic(penalty=5)
        return _tree() if self.estimator == "paper" else self.estimator

    def _transformer(self) -> Any:
        if self.transformer is not None:
            return self.transformer
        if self.estimator == "paper":
            return FactorTransformer("entropy", max_factors=None)
        return FactorTransformer("residual", description="shortest")

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "weight_kind" not in state:
            # In stored form 1 the default classifier was the tree.
            self.weight_kind, self._supports = None, None
            self.estimator = _tree() if self.estimator is None else self.estimator
            if "estimator_" in state:
                self._schema = columns_v1(state)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        accepted = get_tags(self._transformer()).input_tags
        tags.input_tags.allow_nan = accepted.allow_nan
        tags.input_tags.sparse = accepted.sparse and get_tags(self._estimator()).input_tags.sparse
        return tags


def _codes(transformer: Any, X: Any) -> Any:
    """The factors of each row, as an array or a sparse matrix whatever `set_output` says."""
    codes = transformer.transform(X)
    return codes if sparse.issparse(codes) else np.asarray(codes)


def _tree() -> Any:
    return DecisionTreeClassifier(criterion="entropy", random_state=0)
