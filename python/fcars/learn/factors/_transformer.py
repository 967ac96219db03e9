"""Boolean factors as features."""

from __future__ import annotations

import warnings
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import TransformerMixin, clone
from sklearn.utils import Tags, _safe_indexing, get_tags
from sklearn.utils.validation import check_is_fitted

from fcars._core import factors, supervised
from fcars._core.contexts import CoreContext
from fcars._core.runtime import ensure_memory
from fcars._native.arguments import one_of, real_number
from fcars._native.running import running
from fcars._native.sets import Indices, as_sets, set_at, to_csr
from fcars.factors._factorization import Factorization, factor_record
from fcars.factors._factorize import checked_limits, factorize
from fcars.fca._context import Context, table_of
from fcars.learn._labels import classes_if_any, commonest_class, encode_labels, looks_like_quantity
from fcars.learn._rows import check_row_order
from fcars.learn._stored import TableEstimator
from fcars.learn._text import distinct_names
from fcars.learn._upgrades import columns_v1
from fcars.learn._weights import WeightKind, Weights, read_weights
from fcars.learn.scaling import ConceptualScaler
from fcars.tables.boolean import pack_table
from fcars.tables.columns import as_table
from fcars.tables.schema import unread_schema

# A cover takes time in proportion to its factors times the square of a row's attributes, so both
# are bounded by default.
_MOST_THRESHOLDS = 1024
_COVER_WORK = 500_000_000
_LEAST_LIMIT = 300
_SMALL_TABLE = 1_000_000


class FactorTransformer(TransformerMixin, TableEstimator):  # type: ignore[misc]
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
    max_factors : int, "auto" or None, default="auto"
        Stop at this many factors. ``"auto"`` is 300, or twice the classes for ``"residual"``. The
        other criteria get up to three for each attribute, unless the rows are very long, and no
        limit if `coverage` sets one.
    scaler : "auto", transformer or None, default="auto"
        What makes the table Boolean. ``"auto"`` is a `ConceptualScaler`, with fewer bins if a
        cover of over 73 numeric columns is wanted. With None, any cell but 0 and 1 is refused.
    weight_kind : {"counts", "relative"}, optional
        What `sample_weight` means, if it holds large whole numbers.
    n_jobs : int, optional
        The number of threads, as in scikit-learn. The result does not depend on it.

    Attributes
    ----------
    factorization_ : Factorization
        The factors of the scaled training table, which it holds too. So it is not saved. Under
        ``"cover"`` and ``"entropy"``, weights repeat its rows.
    n_factors_ : int
    supports_ : ndarray
        The training rows that have each factor.
    n_collisions_ : int or None
        The training rows whose output equals that of a row of another class. None unless `y`
        holds classes.
    scaler_ : transformer or None
    left_out_ : dict
        The columns that were not used, such as identifiers, each with the reason.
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

    __module__ = "fcars"
    _stored_version = 3
    # Weights that a pipeline routes to its classifier are no error here.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"sample_weight": False}

    def __init__(
        self,
        criterion: Literal["cover", "entropy", "residual"] = "cover",
        *,
        mode: Literal["replace", "add"] = "replace",
        description: Literal["full", "shortest"] = "full",
        cover_weight: float = 0.25,
        coverage: float = 1.0,
        max_factors: int | Literal["auto"] | None = "auto",
        scaler: Any = "auto",
        weight_kind: WeightKind = None,
        n_jobs: int | None = None,
    ) -> None:
        self.criterion = criterion
        self.mode = mode
        self.description = description
        self.cover_weight = cover_weight
        self.coverage = coverage
        self.max_factors = max_factors
        self.scaler = scaler
        self.weight_kind = weight_kind
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: ArrayLike | None = None, sample_weight: Any = None) -> Self:
        """Scale `X` and find its factors. Only ``criterion="cover"`` works without `y`."""
        check_row_order(X, y=y, sample_weight=sample_weight)
        table = as_table(X)
        return self._fit(table, y, read_weights(sample_weight, table.shape[0], self.weight_kind))

    def transform(self, X: Any) -> Any:
        """The Boolean table of `X`, with the columns of `get_feature_names_out`."""
        check_is_fitted(self)
        scaler, (offsets, asked) = self.scaler_, self._descriptions
        if not isinstance(scaler, ConceptualScaler):
            X = self._schema.arranged(X, owner=type(self).__name__)
        elif not self._adds:
            used, places = np.unique(asked, return_inverse=True)
            scaler, asked = scaler._only(used), places.astype(np.int32)
        scaled = _scaled(scaler, X)
        cells = pack_table(scaled, objects=range(scaled.shape[0])).cells
        with running(self.n_jobs) as run:
            codes = factors.encode(cells, as_sets(offsets, asked), run)
        return _output([cells, codes] if self._adds else [codes], like=X)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[np.object_]:
        """The output's names. A name leaves out each threshold that a stricter one implies."""
        columns = [field.name for field in self._named_schema(input_features).fields]
        attributes = _attribute_names(self.scaler_, columns)
        stricter, places = np.full(len(attributes), -1), np.arange(len(attributes))
        if isinstance(self.scaler_, ConceptualScaler):
            stricter = self.scaler_._stricter_attributes()
            places = np.array([condition.column for condition in self.scaler_._conditions])
        names = list(attributes) if self._adds else []
        for factor in range(self.n_factors_):
            asked = set_at(self._descriptions, factor)
            asked = asked[np.argsort(places[asked], kind="stable")]
            names.append(" & ".join(attributes[asked[~np.isin(stricter[asked], asked)]]))
        return distinct_names(names)

    @property
    def factorization_(self) -> Factorization:
        check_is_fitted(self)
        if self._factorization is None:
            raise AttributeError(
                "factorization_ holds the training rows, so it is not saved with the transformer; "
                "use get_feature_names_out and supports_, or save it by itself"
            )
        return self._factorization

    def _fit(self, table: Any, y: Any, weights: Weights, *, is_scoring: bool = False) -> Self:
        """With `is_scoring`, a missing cell counts as a typical one."""
        self._check_options()
        classes = self._classes(y, table.shape[0])
        if not weights.counts.all():
            rows = np.flatnonzero(weights.counts)
            table, weights = _safe_indexing(table, rows), weights.kept()
            y = None if y is None else _safe_indexing(y, rows)
            classes = None if classes is None else classes_if_any(classes[rows], len(rows))
        target = None
        if is_scoring and classes is not None:
            target = commonest_class(classes, weights.values)
        scaler = self._fit_scaler(table, y, weights, target)
        schema = scaler._schema if isinstance(scaler, ConceptualScaler) else unread_schema(table)

        scaled, counts = _scaled(scaler, table), weights.counts
        if self.criterion != "residual" and (weights.values != 1).any():
            rows = weights.repeated_rows()
            # The copies of a row share its part in a support.
            scaled, counts = _safe_indexing(scaled, rows), (counts / np.bincount(rows))[rows]
            classes = None if classes is None else classes[rows]
        names = _attribute_names(scaler, [field.name for field in schema.fields])
        context = Context(scaled, objects=range(scaled.shape[0]), attributes=names.tolist())
        found = self._factorize(context, classes, weights)
        cells, descriptions = table_of(context).cells, factor_record(found).intents
        supports, n_collisions = factor_record(found).supports, None
        if (counts != 1).any():
            supports = np.asarray(found.extents @ counts).round().astype(np.int64)
        with running(self.n_jobs) as run:
            if self.description == "shortest":
                distinct = _distinct_rows(cells)
                descriptions = supervised.shortest_descriptions(distinct, descriptions, run)
            if classes is not None:
                # Factors follow from attributes, so beside them they tell no more rows apart.
                codes = cells if self.mode == "add" else factors.encode(cells, descriptions, run)
                n_collisions = round(counts[supervised.collisions(codes, classes, counts)[1]].sum())

        self.scaler_, self._descriptions, self._adds = scaler, descriptions, self.mode == "add"
        self._factorization: Factorization | None = found
        self.n_factors_, self.n_collisions_ = len(found), n_collisions
        self.supports_, self._n_attributes = supports, len(names)
        self._set_schema(schema)
        return self

    def _check_options(self) -> None:
        one_of(self.criterion, "criterion", ("cover", "entropy", "residual"))
        one_of(self.mode, "mode", ("replace", "add"))
        one_of(self.description, "description", ("full", "shortest"))
        real_number(self.cover_weight, "cover_weight", least=0, most=1)
        if self.scaler not in ("auto", None) and not hasattr(self.scaler, "get_feature_names_out"):
            raise ValueError(
                "scaler must be 'auto', None or a transformer with get_feature_names_out, "
                f"not {self.scaler!r}"
            )

    def _classes(self, y: Any, n_rows: int) -> Indices | None:
        if self.criterion == "cover":
            return None if y is None else classes_if_any(y, n_rows)
        if y is None:
            raise ValueError(
                f"criterion={self.criterion!r} requires y to be passed, but the target y is None"
            )
        labels, classes = encode_labels(y, n_rows)
        if looks_like_quantity(labels[classes]):
            warnings.warn(
                f"y holds {len(labels):,} different numbers, and each is taken for a class; "
                "if y is a quantity, use RuleRegressor, whose transform gives features too",
                stacklevel=4,
            )
        return classes

    def _fit_scaler(self, table: Any, y: Any, weights: Weights, target: Any) -> Any:
        if self.scaler is None:
            return None
        scaler = ConceptualScaler() if self.scaler == "auto" else clone(self.scaler)
        if not isinstance(scaler, ConceptualScaler):
            return scaler.fit(table, y)
        n_thresholds = scaler._fit(table, weights.counts, target=target)._n_thresholds()
        is_covered = self.scaler == "auto" and self.criterion != "residual"
        if is_covered and n_thresholds > _MOST_THRESHOLDS and not sparse.issparse(table):
            scaler.n_bins = 1 + max((scaler.n_bins - 1) * _MOST_THRESHOLDS // n_thresholds, 1)
            scaler._fit(table, weights.counts, target=target)
        return scaler

    def _most_factors(self, context: Context, classes: Indices | None) -> Any:
        if self.max_factors != "auto":
            return self.max_factors
        if self.criterion == "residual" and classes is not None:
            return max(_LEAST_LIMIT, 2 * int(classes.max() + 1))
        row_length = max(table_of(context).cells.n_ones / context.shape[0], 1)
        most = min(3 * context.shape[1], int(_COVER_WORK / row_length**2))
        return max(most, _LEAST_LIMIT) if self.coverage == 1 else None

    def _factorize(
        self, context: Context, classes: Indices | None, weights: Weights
    ) -> Factorization:
        most = self._most_factors(context, classes)
        if classes is None or self.criterion == "cover":
            return factorize(context, coverage=self.coverage, max_factors=most, n_jobs=self.n_jobs)
        cells, limits = table_of(context).cells, checked_limits(context, self.coverage, most)
        with running(self.n_jobs) as run:
            if self.criterion == "entropy":
                found = supervised.entropy(cells, classes, float(self.cover_weight), limits, run)
            else:
                found = supervised.residual(cells, classes, weights.values, limits, run)
        return Factorization(context, found)

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        return state | ({"_factorization": None} if "_factorization" in state else {})

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__({"description": "full", "weight_kind": None} | state)
        # Stored forms 1 and 2 held the factorization, and form 1 only full descriptions.
        if (found := self.__dict__.pop("factorization_", None)) is not None:
            record = factor_record(found)
            self._descriptions = self.__dict__.pop("_shortest", None) or record.intents
            self._factorization, self.supports_ = found, record.supports
            self._schema = getattr(self.scaler_, "_schema", None) or columns_v1(state)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.scaler == "auto"
        if hasattr(self.scaler, "__sklearn_tags__"):
            tags.input_tags = get_tags(self.scaler).input_tags
        tags.target_tags.required = self.criterion != "cover"
        tags.transformer_tags.preserves_dtype = []
        return tags


def _scaled(scaler: Any, X: Any) -> Any:
    if isinstance(scaler, ConceptualScaler):
        return scaler._to_smaller(X)
    return as_table(X) if scaler is None else scaler.transform(X)


def _attribute_names(scaler: Any, columns: list[str]) -> NDArray[np.object_]:
    names = columns if scaler is None else scaler.get_feature_names_out(columns)
    return distinct_names(map(str, names))


def _distinct_rows(cells: CoreContext) -> CoreContext:
    """A small table has many equally short descriptions, and its order must choose none."""
    if cells.n_ones > _SMALL_TABLE:
        return cells
    rows = to_csr(cells.to_sets(), cells.shape[1])
    hashes: Any = rows @ np.random.default_rng(0).integers(2**63, size=cells.shape[1])
    return pack_table(rows[np.unique(hashes, return_index=True)[1]]).cells


def _output(parts: list[CoreContext], *, like: Any) -> Any:
    if sparse.issparse(like):
        joined = sparse.hstack([to_csr(p.to_sets(), p.shape[1]) for p in parts], format="csr")
        return joined if isinstance(like, sparse.sparray) else sparse.csr_matrix(joined)
    n_rows, width = parts[0].shape[0], sum(part.shape[1] for part in parts)
    ensure_memory(len(parts) * n_rows * width, f"an output of {n_rows:,} × {width:,}")
    cells = [part.to_cells() for part in parts]
    return np.hstack(cells) if len(cells) > 1 else cells[0]
