"""Boolean factors as features."""

from __future__ import annotations

import warnings
from numbers import Real
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import OneToOneFeatureMixin, TransformerMixin, clone
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import check_is_fitted

from fcars._core import factors, supervised
from fcars._core.contexts import CoreContext
from fcars._core.runtime import ensure_memory
from fcars._native.running import running
from fcars._native.sets import Indices, Sets, as_sets, set_at, to_csr
from fcars.factors._factorization import Factorization, factor_record
from fcars.factors._factorize import checked_limits, factorize
from fcars.fca._concepts import concept_record
from fcars.fca._context import Context, table_of
from fcars.learn._labels import classes_if_any, encode_labels, looks_like_quantity
from fcars.learn._stored import StoredEstimator
from fcars.learn._text import distinct_names
from fcars.learn._validation import checked_table
from fcars.learn.scaling import ConceptualScaler

# Beyond either, an entropy search with no limit is seldom what the user meant.
_MANY_ATTRIBUTES, _MANY_FACTORS = 200, 1000


class FactorTransformer(TransformerMixin, StoredEstimator):  # type: ignore[misc]
    """Describe each row by Boolean factors: conjunctions such as ``age>=30 & smoker``.

    The factors are formal concepts of the scaled training table, and a row has a factor if it has
    all of the factor's attributes. The output is Boolean, and sparse if the input is.

    Parameters
    ----------
    criterion : {"cover", "entropy", "residual"}, default="cover"
        How the next factor is chosen.

        - ``"cover"``: it covers the most uncovered ones (GreConD). This needs no `y`.
        - ``"entropy"``: Outrata's (2010) mix of cover and class entropy.
        - ``"residual"``: it adds the most to a logistic model of the classes on the factors so
          far. The search ends when the gain is noise. Use this to get few, useful features.
    mode : {"replace", "add"}, default="replace"
        Whether the output is the factors alone, or the scaled attributes and then the factors.
    description : {"full", "shortest"}, default="full"
        Whether a factor asks for all the attributes that its training rows share, or for the
        fewest that pick out the same training rows. New rows meet the shortest more easily.
    cover_weight : float, default=0.25
        For ``"entropy"``, the weight of cover, from 0 to 1. The rest goes to the classes.
    coverage : float, default=1.0
        Stop once this share of the ones is covered.
    max_factors : int, optional
        Stop at this many factors. For ``"residual"`` the default is half the scaled attributes.
    scaler : "auto", transformer or None, default="auto"
        What makes the table Boolean. ``"auto"`` is a default `ConceptualScaler`, which lets
        Boolean columns pass. With None, any cell other than 0 and 1 is refused.
    n_jobs : int, optional
        The number of threads, as in scikit-learn. The result does not depend on it.

    Attributes
    ----------
    factorization_ : Factorization
        The factors of the scaled training table, which it holds too.
    n_factors_ : int
    n_collisions_ : int or None
        The training rows whose output equals that of a row of another class. None unless `y`
        holds classes.
    scaler_ : transformer or None
    n_features_in_ : int
    feature_names_in_ : ndarray of str
        Only if the columns have names.

    Examples
    --------
    >>> from fcars import FactorTransformer
    >>> X = [["warm", "yes"], ["warm", "no"], ["cold", "yes"], ["cold", "no"]]
    >>> factors = FactorTransformer(criterion="residual").fit(X, ["mammal", "no", "no", "no"])
    >>> factors.get_feature_names_out(["body_temp", "gives_birth"]).tolist()
    ['body_temp=warm & gives_birth=yes']
    >>> factors.transform([["warm", "yes"], ["warm", None]]).tolist()
    [[True], [False]]
    """

    _stored_version = 2

    def __init__(
        self,
        criterion: Literal["cover", "entropy", "residual"] = "cover",
        *,
        mode: Literal["replace", "add"] = "replace",
        description: Literal["full", "shortest"] = "full",
        cover_weight: float = 0.25,
        coverage: float = 1.0,
        max_factors: int | None = None,
        scaler: Any = "auto",
        n_jobs: int | None = None,
    ) -> None:
        self.criterion = criterion
        self.mode = mode
        self.description = description
        self.cover_weight = cover_weight
        self.coverage = coverage
        self.max_factors = max_factors
        self.scaler = scaler
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: ArrayLike | None = None) -> Self:
        """Scale `X` and find its factors. Only ``criterion="cover"`` works without `y`."""
        self._fit(X, y)
        return self

    def fit_transform(self, X: Any, y: ArrayLike | None = None) -> Any:
        """`fit` and then `transform`, scaling `X` only once."""
        return self._output(self._fit(X, y), like=X)

    def transform(self, X: Any) -> Any:
        """The Boolean table of `X`, with the columns of `get_feature_names_out`."""
        check_is_fitted(self)
        table = checked_table(self, X, reset=False)
        attributes = factor_record(self.factorization_).table.attributes.all
        return self._output(self._context(table, attributes), like=X)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[np.object_]:
        """The output's names. A name leaves out each threshold that a stricter one implies."""
        check_is_fitted(self)
        attributes = self._attribute_names(input_features)
        stricter = np.full(len(attributes), -1)
        if isinstance(self.scaler_, ConceptualScaler):
            stricter = self.scaler_._stricter_attributes()
        names = list(attributes) if self._adds else []
        descriptions = self._descriptions()
        for factor in range(self.n_factors_):
            asked = set_at(descriptions, factor)
            names.append(" & ".join(attributes[asked[~np.isin(stricter[asked], asked)]]))
        return distinct_names(names)

    def _fit(self, X: Any, y: ArrayLike | None) -> Context:
        self._check_options()
        if y is None and self.criterion != "cover":
            raise ValueError(
                f"criterion={self.criterion!r} requires y to be passed, but the target y is None"
            )
        # A fit that fails or is interrupted must not leave old factors behind a new scaler.
        self.__dict__.pop("factorization_", None)
        table = checked_table(self, X, reset=True)
        if self.criterion == "cover":
            classes = None if y is None else classes_if_any(y, table.shape[0])
        else:
            labels, classes = encode_labels(y, table.shape[0])
            if looks_like_quantity(labels[classes]):
                warnings.warn(
                    f"y holds {len(labels):,} different numbers, and each is taken for a class; "
                    "if y is a quantity, use RuleRegressor, whose transform gives features too",
                    stacklevel=3,
                )

        self.scaler_ = ConceptualScaler() if self.scaler == "auto" else self.scaler
        if self.scaler_ is not None:
            self.scaler_ = clone(self.scaler_).fit(table, y)
        context = self._context(table, self._attribute_names(None).tolist())
        self._adds = self.mode == "add"
        found = self._factorize(context, classes)
        self._shortest = self._shorten(context, found) if self.description == "shortest" else None
        self.factorization_ = found
        self.n_factors_ = len(self.factorization_)
        self.n_collisions_ = None
        if classes is not None:
            # Factors follow from attributes, so beside them they tell no more rows apart.
            rows = table_of(context).cells if self._adds else self._codes(context)
            _, self.n_collisions_ = supervised.collisions(rows, classes)
        return context

    def _check_options(self) -> None:
        if self.criterion not in ("cover", "entropy", "residual"):
            raise ValueError(
                f"criterion must be 'cover', 'entropy' or 'residual', not {self.criterion!r}"
            )
        if self.mode not in ("replace", "add"):
            raise ValueError(f"mode must be 'replace' or 'add', not {self.mode!r}")
        if self.description not in ("full", "shortest"):
            raise ValueError(f"description must be 'full' or 'shortest', not {self.description!r}")
        if not isinstance(self.cover_weight, Real) or not 0 <= self.cover_weight <= 1:
            raise ValueError(f"cover_weight must be from 0 to 1, not {self.cover_weight!r}")
        if self.scaler not in ("auto", None) and not hasattr(self.scaler, "get_feature_names_out"):
            raise ValueError(
                "scaler must be 'auto', None or a transformer with get_feature_names_out, "
                f"not {self.scaler!r}"
            )

    def _factorize(self, context: Context, classes: Indices | None) -> Factorization:
        most = self.max_factors
        if classes is None or self.criterion == "cover":
            return factorize(context, coverage=self.coverage, max_factors=most, n_jobs=self.n_jobs)
        if most is None and self.criterion == "residual":
            most = max(context.shape[1] // 2, 1)
        limits = checked_limits(context, self.coverage, most)
        table, weight = table_of(context).cells, float(self.cover_weight)
        is_unlimited = most is None and self.coverage == 1
        is_wide = context.shape[1] > _MANY_ATTRIBUTES
        if is_unlimited and is_wide:
            _advise_a_limit(f"may find thousands of factors among {context.shape[1]:,} attributes")
        with running(self.n_jobs) as run:
            if self.criterion == "entropy":
                found = supervised.entropy(table, classes, weight, limits, run)
            else:
                found = supervised.residual(table, classes, np.ones(len(classes)), limits, run)
        factorization = Factorization(context, found)
        if is_unlimited and not is_wide and len(factorization) > _MANY_FACTORS:
            _advise_a_limit(f"found {len(factorization):,} factors")
        return factorization

    def _shorten(self, context: Context, found: Factorization) -> Sets:
        intents = concept_record(found.concepts).intents
        with running(self.n_jobs) as run:
            return supervised.shortest_descriptions(table_of(context).cells, intents, run)

    def _descriptions(self) -> Sets:
        """For each factor, the attributes that a row must have."""
        if self._shortest is None:
            return concept_record(self.factorization_.concepts).intents
        return as_sets(*self._shortest)

    def _attribute_names(self, input_features: ArrayLike | None) -> NDArray[np.object_]:
        names = OneToOneFeatureMixin.get_feature_names_out(self, input_features)
        if self.scaler_ is not None:
            names = self.scaler_.get_feature_names_out(names)
        return distinct_names(map(str, names))

    def _context(self, table: Any, attributes: Any) -> Context:
        if isinstance(self.scaler_, ConceptualScaler):
            table = self.scaler_._to_smaller(table)
        elif self.scaler_ is not None:
            table = self.scaler_.transform(table)
        return Context(table, objects=range(table.shape[0]), attributes=attributes)

    def _codes(self, context: Context) -> CoreContext:
        with running(self.n_jobs) as run:
            return factors.encode(table_of(context).cells, self._descriptions(), run)

    def _output(self, context: Context, *, like: Any) -> Any:
        parts = (
            [table_of(context).cells, self._codes(context)]
            if self._adds
            else [self._codes(context)]
        )
        if sparse.issparse(like):
            joined = sparse.hstack([to_csr(p.to_sets(), p.shape[1]) for p in parts], format="csr")
            return joined if isinstance(like, sparse.sparray) else sparse.csr_matrix(joined)
        n_rows, width = context.shape[0], sum(part.shape[1] for part in parts)
        ensure_memory(len(parts) * n_rows * width, f"an output of {n_rows:,} × {width:,}")
        cells = [part.to_cells() for part in parts]
        return np.hstack(cells) if self._adds else cells[0]

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        # Stored form 1 had only full descriptions.
        self.__dict__.setdefault("description", "full")
        if "factorization_" in state:
            self.__dict__.setdefault("_shortest", None)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "factorization_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.scaler == "auto"
        tags.input_tags.sparse = True
        if hasattr(self.scaler, "__sklearn_tags__"):
            tags.input_tags = get_tags(self.scaler).input_tags
        tags.target_tags.required = self.criterion != "cover"
        tags.transformer_tags.preserves_dtype = []
        return tags


def _advise_a_limit(finding: str) -> None:
    warnings.warn(
        f"criterion='entropy' {finding}, since it goes on until every cross is covered; "
        "set max_factors, or use criterion='residual'",
        stacklevel=5,
    )
