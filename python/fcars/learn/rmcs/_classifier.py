"""The estimator."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from numbers import Integral
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn import get_config
from sklearn.base import ClassifierMixin
from sklearn.pipeline import Pipeline
from sklearn.utils import Bunch, Tags, _safe_indexing, check_random_state, get_tags, indexable
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing
from sklearn.utils.multiclass import unique_labels
from sklearn.utils.validation import check_is_fitted

from fcars._core.runtime import ensure_memory
from fcars._native.running import Run, count_threads
from fcars._native.sets import Indices
from fcars.fca._context import Context
from fcars.learn._labels import checked_labels
from fcars.learn._rows import check_row_order
from fcars.learn._stored import TableEstimator
from fcars.learn._weights import WeightKind, checked_weights, read_weights
from fcars.learn.rmcs import _explain, _held_out, _inputs, _members, _space, _strong_pool
from fcars.learn.rmcs._coalition import Coalition, CoalitionRule, Held, Vote
from fcars.learn.rmcs._encoding import Floats, TableEncoder, fit_columns
from fcars.learn.rmcs._feature_weights import resolve_weights
from fcars.learn.rmcs._held_out import Encoded, HeldOut, Training, take_rows
from fcars.learn.rmcs._paper import PaperRule
from fcars.learn.rmcs._space import Columns
from fcars.learn.rmcs._strong_pool import is_built_in
from fcars.learn.rmcs._upgrades import space_v1
from fcars.tables.columns import as_table
from fcars.tables.schema import Schema, unread_schema

if TYPE_CHECKING:
    import pandas as pd

_RULES: dict[str, type[CoalitionRule | PaperRule]] = {
    "coalition": CoalitionRule,
    "paper": PaperRule,
}
# New rows are classified in batches, which bounds the memory for members and neighbours.
_BATCH_ROWS = 16_384


class RMCSClassifier(ClassifierMixin, TableEstimator):  # type: ignore[misc]
    """An ensemble that recommends, for each row, the members to trust.

    Cross-validation gives the *classification context*: a cross where a member, not having seen a
    training row, labelled it rightly. A new row is classified by the members of a concept of that
    context, chosen by the row's nearest training rows (Kashnitsky and Ignatov 2014).

    Parameters
    ----------
    estimators : list of (str, classifier) or "strong", optional
        The pool, as in ``VotingClassifier``. Members get X and y as they were given. The default,
        also called ``"strong"``, has six members that take text, dates and missing cells, and its
        time grows linearly with the rows.
    n_neighbors : int, optional
        The default is 50, or 5 under ``rule="paper"``.
    cv : int, splitter, iterable of splits or "prefit", default=5
        A number gives shuffled, stratified folds. With ``"prefit"`` the members are used as they
        are, and `fit` must get rows that none of them has seen.
    metric : str, default="auto"
        ``"mixed"`` is Euclidean on standardised numbers and indicators of categories, and
        ``"outputs"`` compares the members' outputs. ``"auto"`` joins the three main directions
        of each, or is ``"mixed"`` under ``rule="paper"``. ``"euclidean"``, ``"manhattan"``,
        ``"chebyshev"``, ``"minkowski"`` and ``"hamming"`` take the columns unscaled.
    p : float, default=2
        The order of ``metric="minkowski"``.
    feature_weights : "information_gain", array-like or mapping, optional
        The weight of each column in the distance. A column that a mapping leaves out has weight 1.
    rule : {"coalition", "paper"}, default="coalition"
        ``"paper"`` is the published algorithm. ``"coalition"`` weights the members' calibrated
        probabilities by their overall and local competence, and is more accurate.
    weight_kind : {"counts", "relative"}, optional
        What `sample_weight` means, if it holds large whole numbers. With ``"counts"``, the cases
        that one row stands for are spread over the folds.
    n_jobs : int, optional
        The workers for fitting the members, and the threads for finding neighbours.
    random_state : int or RandomState, optional
        Seeds the folds and the default pool. None is a fixed seed, so every fit is repeatable.

    Attributes
    ----------
    context_ : Context
        Its objects are the positions of the held-out rows, and its attributes the members' names.
    top_concepts_ : Concepts
        The top concept of `context_`, and its lower neighbours.
    estimators_ : list of classifiers
        The members, fitted on all rows.
    named_estimators_ : Bunch
        The same, by name.
    classes_ : ndarray
    n_neighbors_ : int
        The number of neighbours in use, which is at most the number of objects.
    feature_weights_ : ndarray or None
    left_out_ : dict
        The columns that the default pool and the distances do not use, each with the reason.
    n_features_in_ : int
    feature_names_in_ : ndarray of str

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> from fcars import RMCSClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> pool = [("bayes", GaussianNB()), ("knn", KNeighborsClassifier())]
    >>> model = RMCSClassifier(pool).fit(X, y)
    >>> model.context_.attributes
    ('bayes', 'knn')
    >>> model.predict(X[[0, 75, 140]]).tolist()
    [0, 1, 2]
    """

    __module__ = "fcars"
    _stored_version = 2

    def __init__(
        self,
        estimators: list[tuple[str, Any]] | Literal["strong"] | None = None,
        *,
        n_neighbors: int | None = None,
        cv: Any = 5,
        metric: str = "auto",
        p: float = 2,
        feature_weights: Any = None,
        rule: str = "coalition",
        weight_kind: WeightKind = None,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.estimators = estimators
        self.n_neighbors = n_neighbors
        self.cv = cv
        self.metric = metric
        self.p = p
        self.feature_weights = feature_weights
        self.rule = rule
        self.weight_kind = weight_kind
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        **params: Any,
    ) -> Self:
        """Cross-validate the members, build the context, and refit the members on all rows.

        Parameters
        ----------
        X : table, or anything else that the members take
        y : array-like of shape (n_rows,)
        sample_weight : array-like of shape (n_rows,), optional
            Goes to the members that take it, and to the default rule. Rows of weight 0 are left
            out altogether.
        groups : array-like of shape (n_rows,), optional
            Goes to the splitter. If `cv` is a number, each group stays within one fold.
        **params
            With scikit-learn's metadata routing on, each of your own members gets what it has
            requested of these, of `sample_weight` and of `groups`.
        """
        check_row_order(X, **params, y=y, sample_weight=sample_weight, groups=groups)
        options = self.get_params(deep=False)
        _inputs.check_options(options)
        is_prefit = isinstance(self.cv, str)
        is_default = is_built_in(self.estimators)
        pool = {} if is_default else _members.check_pool(self.estimators, options, prefit=is_prefit)
        run, seed = self._run(), 0 if is_prefit else self._seed()
        table = as_table(X) if is_default or _inputs.is_table(X) else None
        data = self._training(X, y, sample_weight, groups, pool if is_prefit else {})
        routed = self._routed(params, sample_weight=data.sample_weight, groups=groups)
        read = self._read(table, data)
        columns = None if self.metric == "outputs" else read
        if columns is None and self.feature_weights is not None:
            raise ValueError("feature_weights needs a table as X, and a metric of its columns")
        feature_weights = columns and resolve_weights(
            self.feature_weights, columns, data.labels[data.rows]
        )

        if is_prefit:
            members, held_out = pool, _held_out.ask_prefit(pool, data)
        else:
            is_dealt = isinstance(self.cv, Integral) and groups is None and routed is None
            if is_dealt and self.weight_kind == "counts" and sample_weight is not None:
                folds = _held_out.deal_counts(self.cv, data, seed)
            else:
                folds = _held_out.make_folds(self.cv, data, groups, seed)
            encoded = None
            if is_default and read is not None:
                encoder = TableEncoder()
                encoded = Encoded(encoder, encoder._fit(*read, data.labels[data.rows]))
            members, held_out = _held_out.cross_fit(
                encoded or pool, data, folds, seed, self.n_jobs, routed
            )
        fitted = self._fit_rule(list(members), data, held_out, columns, feature_weights, run)

        # Nothing is stored until nothing can fail, so a failed refit leaves the old model whole.
        self.context_, self._space, self._coalition, self._accuracy, self.n_neighbors_ = fitted
        self.top_concepts_ = self.context_.top_concepts()
        self.estimators_ = list(members.values())
        self.named_estimators_ = Bunch(**members)
        self.classes_ = data.classes
        self.feature_weights_ = feature_weights
        self._labels = data.labels[held_out.objects]
        self._shares_encoder = is_default
        self._uses_outputs = self._locates_by_outputs(columns)
        if table is None:
            self._set_schema(Schema((), has_labels=False))
            del self.n_features_in_, self.feature_names_in_
        else:
            self._set_schema(unread_schema(table) if read is None else read.schema)
        return self

    def _routed(self, params: dict[str, Any], **own: Any) -> dict[str, dict[str, Any]] | None:
        """Each member's arguments for `fit`, if metadata routing decides them."""
        members = self._routing_members()
        if not members or not get_config()["enable_metadata_routing"]:
            if params:
                raise TypeError(
                    f"fit got {sorted(params)}, which only members of your own can take, after "
                    "sklearn.set_config(enable_metadata_routing=True)"
                )
            return None
        given = {key: value for key, value in own.items() if value is not None}
        routed = process_routing(self, "fit", **params, **given)
        return {name: dict(routed[name]["fit"]) for name in members}

    def _routing_members(self) -> dict[str, Any]:
        pairs = () if isinstance(self.cv, str) else _members.as_pairs(self.estimators)
        return {name: member for name, member in pairs if not _members.is_dropped(member)}

    def get_metadata_routing(self) -> MetadataRouter:
        """What the ensemble itself requests, and what its members request for their `fit`."""
        router = MetadataRouter(owner=type(self).__name__).add_self_request(self)
        for name, member in self._routing_members().items():
            mapping = MethodMapping().add(caller="fit", callee="fit")
            router.add(method_mapping=mapping, **{name: member})
        return router

    def _run(self) -> Run:
        return Run(count_threads(self.n_jobs))

    def _seed(self) -> int:
        if self.random_state is None or isinstance(self.random_state, int | np.integer):
            return int(self.random_state or 0)
        return int(check_random_state(self.random_state).randint(2**31 - 1))

    def _training(
        self, X: Any, y: Any, sample_weight: Any, groups: Any, prefit: dict[str, Any]
    ) -> Training:
        if y is None:
            raise ValueError("RMCSClassifier requires y to be passed, but the target y is None")
        X, y, _ = indexable(X, checked_labels(y), groups)
        weights = read_weights(sample_weight, len(y), self.weight_kind)
        as_given = None if sample_weight is None else checked_weights(sample_weight, len(y))
        rows = np.flatnonzero(weights.counts)
        classes = given = np.unique(y)
        for name, member in prefit.items():
            with _members.blaming(name, "to join the pool"):
                if _members.has_tags(member):
                    check_is_fitted(member)
                _members.check_labels_of(member, given, prefit.values())
                known = getattr(member, "classes_", classes)
                classes = unique_labels(classes, known) if set(known) - set(classes) else classes
        if len(classes if prefit else np.unique(y[rows])) < 2:
            raise ValueError("y has only one class among the rows that count; it needs two")
        labels = _members.class_positions(y, classes)
        return Training(
            X, y, classes, labels, as_given, weights, rows, _RULES[self.rule].wants_logits
        )

    def _read(self, table: Any, data: Training) -> Columns | None:
        """The columns of the rows that take part, unless only members of the user's read them."""
        if table is None and self.metric not in ("auto", "outputs"):
            raise ValueError(f"metric={self.metric!r} needs a table as X; use metric='outputs'")
        if table is None or (self.metric == "outputs" and not is_built_in(self.estimators)):
            return None
        table, counts = take_rows(table, data.rows, len(data.y)), data.weights.counts[data.rows]
        # The Hamming metric tells every value from every other, however rare.
        min_rows = 1 if self.metric == "hamming" else None
        return Columns(table, *fit_columns(table, counts, min_rows=min_rows))

    def _fit_rule(
        self,
        names: list[str],
        data: Training,
        held_out: HeldOut,
        columns: Columns | None,
        feature_weights: Floats | None,
        run: Run,
    ) -> tuple[Context, _space.Space, Coalition | None, Floats, int]:
        objects, votes, logits = held_out
        labels = data.labels[objects]
        right = votes == labels[:, None]
        context = Context(right, None if len(objects) == len(data.y) else objects.tolist(), names)
        weights = data.weights.values[objects]
        weights /= weights.mean()
        accuracy = np.average(right, axis=0, weights=weights)
        rule = _RULES[self.rule]
        k = int(min(self.n_neighbors or rule.default_neighbours, len(objects)))
        places = data.rows.searchsorted(objects)
        rows = columns and take_rows(columns.table, places, len(data.rows))

        def fit_space(metric_of_outputs: str, coordinates: NDArray[Any]) -> _space.Space:
            metric = metric_of_outputs if columns is None else self.metric
            place = coordinates if self._locates_by_outputs(columns) else None
            return _space.fit_space(metric, self.p, columns, rows, feature_weights, place)

        mean_count, is_trusted = data.weights.counts[objects].mean(), is_built_in(self.estimators)
        held = Held(context, votes, logits, labels, weights, mean_count, accuracy, is_trusted)
        space, state = rule.fit(held, fit_space, k, run)
        return context, space, state, accuracy, k

    def _locates_by_outputs(self, columns: Any) -> bool:
        return columns is None or (self.metric == "auto" and _RULES[self.rule].wants_logits)

    def _fitted_rule(self) -> CoalitionRule | PaperRule:
        """Saved models hold plain arrays, so the rule is built from them when it is needed."""
        if self._coalition is None:
            return PaperRule(self.top_concepts_, len(self.classes_), self._run())
        return CoalitionRule(self._coalition, self.context_, self._run())

    def predict(self, X: Any) -> NDArray[Any]:
        """The most probable class of each row. Ties go to the earlier class."""

        def winners(rows: Any) -> Indices:
            outputs = self._outputs(rows)
            # Neighbours are sought only for the rows whose class they could change.
            found = self._fitted_rule().settled(outputs)
            if len(contested := np.flatnonzero(found < 0)):
                _, vote = self._vote(take_rows(rows, contested, len(found)), outputs[contested])
                found[contested] = vote.probabilities.argmax(axis=1)
            return found

        positions = self._in_batches(X, winners)
        return np.asarray(self.classes_[positions])

    def predict_proba(self, X: Any) -> Floats:
        """Probabilities by row and class. Under ``rule="paper"`` they are shares of the votes."""
        return self._in_batches(X, lambda rows: self._vote(rows)[1].probabilities)

    def recommend(self, X: Any) -> NDArray[np.bool_]:
        """Which members vote on each row: the intent of its concept, as rows by members."""
        return self._in_batches(X, lambda rows: self._vote(rows)[1].weights > 0)

    def explain(self, X: Any) -> pd.DataFrame:
        """A pandas frame that shows how each row is classified.

        Its columns are ``prediction``; ``neighbors``, the positions of the nearest training rows;
        the ``concept``; its intent, ``members``; and, as dicts by member, ``local_accuracy`` on
        the neighbours, ``votes`` and ``weights``. The default rule adds ``corrections``, the
        factor by which each class's share of the vote is multiplied.
        """
        rows = self._checked(X)
        outputs = self._outputs(rows)
        neighbours, vote = self._vote(rows, outputs)
        votes = self._fitted_rule().votes(partial(self._ask, rows), outputs)
        return _explain.explanation(X, self.context_, self.classes_, neighbours, votes, vote)

    def summary(self) -> pd.DataFrame:
        """A pandas frame of each member's held-out record, and of where it alone is right.

        Its columns are ``accuracy``; ``only_right``, the number of training rows on which every
        other member is wrong; ``only_right_classes``, that number by class; and
        ``only_right_rows``, their positions.
        """
        check_is_fitted(self)
        return _explain.member_summary(self.context_, self.classes_[self._labels], self._accuracy)

    def _checked(self, X: Any) -> Any:
        """X as the members take it. The default ones find the columns that they use themselves."""
        check_is_fitted(self)
        if self._shares_encoder:
            X = as_table(X)
        elif self._schema.fields:
            X = self._schema.arranged(X, owner=type(self).__name__)
        return indexable(X)[0]

    def _in_batches(self, X: Any, answer: Callable[[Any], NDArray[Any]]) -> NDArray[Any]:
        X = self._checked(X)
        n_rows = X.shape[0] if hasattr(X, "shape") else len(X)
        if n_rows <= _BATCH_ROWS:
            return answer(X)
        batches = np.array_split(np.arange(n_rows), -(-n_rows // _BATCH_ROWS))
        return np.concatenate([answer(_safe_indexing(X, rows)) for rows in batches])

    def _ask(self, X: Any, read: Any) -> NDArray[Any]:
        """What `read` gets from each member, with the members along the second axis."""
        members = self.estimators_
        with _strong_pool.settings(self._shares_encoder):
            encoded = members[0][0].transform(X) if self._shares_encoder else None
        answers = None
        for position, (name, member) in enumerate(
            zip(self.named_estimators_, members, strict=True)
        ):
            is_encoded = self._shares_encoder and isinstance(member, Pipeline)
            asked, rows = (member[-1], encoded) if is_encoded else (member, X)
            with _members.blaming(name, "to predict"), _strong_pool.settings(self._shares_encoder):
                answer = read(asked, rows, self.classes_)
                if answers is None:
                    ensure_memory(answer.nbytes * len(members), "the members' predictions")
                    answers = np.empty((len(answer), len(members), *answer.shape[1:]), answer.dtype)
                answers[:, position] = answer
        return np.asarray(answers)

    def _outputs(self, X: Any) -> NDArray[Any]:
        return self._fitted_rule().outputs(partial(self._ask, X))

    def _vote(self, X: Any, outputs: Any = None) -> tuple[Indices, Vote]:
        rule = self._fitted_rule()
        outputs = self._outputs(X) if outputs is None else outputs
        place = rule.coordinates(outputs) if self._uses_outputs else None
        points = _space.locate(self._space, self._schema, X, place)
        neighbours = _space.nearest(self._space, points, self.n_neighbors_, rule.run)
        return neighbours, rule.vote(outputs, neighbours)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The parameters. With `deep`, also each member and its own, as ``tree__max_depth``."""
        parameters: dict[str, Any] = super().get_params(deep=deep)
        for name, member in _members.as_pairs(self.estimators) if deep else ():
            parameters.setdefault(name, member)
            if hasattr(member, "get_params") and not isinstance(member, type):
                parameters.update({f"{name}__{k}": v for k, v in member.get_params().items()})
        return parameters

    def set_params(self, **params: Any) -> Self:
        """Set parameters, a member's parameters, or a whole member, which may be ``"drop"``."""
        self.estimators = params.pop("estimators", self.estimators)
        for parameter in params if is_built_in(self.estimators) else ():
            # The pool is made for each fold's table, so it has no parameters to set.
            if parameter.partition("__")[0] in _strong_pool.NAMES:
                raise ValueError(
                    f"{parameter!r} belongs to the default pool, which cannot be tuned; "
                    "pass your own members as estimators=[(name, classifier), ...]"
                )
        pairs = _members.as_pairs(self.estimators)
        if any(name in params for name, _ in pairs):
            self.estimators = [(name, params.pop(name, member)) for name, member in pairs]
        super().set_params(**params)
        return self

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__({"weight_kind": None} | state)
        if "_space" in state and "_schema" not in state:
            self._schema, self._space = space_v1(state)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        members = [member for _, member in _members.as_pairs(self.estimators)]
        takes = [get_tags(m).input_tags for m in members if _members.has_tags(m)]
        tags.input_tags.allow_nan = all(each.allow_nan for each in takes)
        tags.input_tags.sparse = all(each.sparse for each in takes)
        tags.input_tags.string = all(each.string for each in takes)
        return tags
