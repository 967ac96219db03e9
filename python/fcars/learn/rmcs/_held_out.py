"""Fitting the pool, and collecting what each member says about rows that it has not seen."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator
from numbers import Integral
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import KFold, StratifiedGroupKFold, StratifiedKFold, check_cv
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing, indexable
from sklearn.utils.parallel import Parallel, delayed

from fcars._core.runtime import ensure_memory
from fcars._native.sets import Indices
from fcars.learn._weights import Weights
from fcars.learn.rmcs import _strong_pool
from fcars.learn.rmcs._encoding import Floats, TableEncoder
from fcars.learn.rmcs._members import (
    blaming,
    fit_member,
    logits_of,
    votes_from_logits,
    votes_of,
    weight_params,
)

Rows: TypeAlias = NDArray[np.intp]
Outputs: TypeAlias = tuple[Indices, Floats | None]


class Training(NamedTuple):
    X: Any
    y: NDArray[Any]
    classes: NDArray[Any]
    labels: Indices
    #: As the user gave them, which is how members of their own get them.
    sample_weight: Floats | None
    weights: Weights
    #: The rows whose weight is not zero. The others take no part.
    rows: Rows
    wants_logits: bool


class Fold(NamedTuple):
    train: Rows
    test: Rows
    #: The share of each training row's weight that is not held out.
    shares: Floats | float = 1.0


class Encoded(NamedTuple):
    """The built-in pool's fitted encoder, and what it makes of the rows that take part."""

    encoder: TableEncoder
    rows: Any


class HeldOut(NamedTuple):
    #: The rows that were held out at least once, ascending.
    objects: Rows
    #: By object and member.
    votes: Indices
    #: By object, member and class.
    logits: Floats | None


def take_rows(X: Any, rows: Rows, n_rows: int) -> Any:
    """The given ascending, distinct rows, with no copy if that is all of them."""
    return X if len(rows) == n_rows else _safe_indexing(X, rows)


def make_folds(cv: Any, data: Training, groups: Any, seed: int) -> list[Fold]:
    """The training and held-out rows of each fold, which all members share."""
    if isinstance(cv, Integral):
        splits = _stratified(int(cv), data, groups, seed)
    else:
        splits = list(check_cv(cv, data.y, classifier=True).split(data.X, data.y, groups))
    everything = np.arange(len(data.y))
    takes_part = np.isin(everything, data.rows)
    folds = []
    for number, split in enumerate(splits):
        train, test = (
            everything[np.asarray(rows)] if len(rows) else everything[:0] for rows in split
        )
        if np.isin(test, train).any():
            raise ValueError(f"split {number} of cv trains on rows that it also holds out")
        train, test = train[takes_part[train]], test[takes_part[test]]
        if len(train) and len(test):
            folds.append(Fold(train, test))
    if not folds:
        raise ValueError("cv gave no split with both rows to train on and rows to hold out")
    return folds


def deal_counts(n_folds: int, data: Training, seed: int) -> list[Fold]:
    """Folds for a table of counts, in which the cases that one row stands for go to all folds."""
    rows = np.random.default_rng(seed).permutation(data.rows)
    rows = rows[np.argsort(data.labels[rows], kind="stable")]
    counts = np.ceil(data.weights.counts[rows])
    ends, folds = np.cumsum(counts), []
    for fold in range(n_folds):
        held = np.zeros(len(data.y))
        held[rows] = ((ends + fold) // n_folds - (ends - counts + fold) // n_folds) / counts
        train = data.rows[held[data.rows] < 1]
        if len(train) and held.any():
            folds.append(Fold(train, np.flatnonzero(held), 1 - held[train]))
    return folds


def _stratified(n_folds: int, data: Training, groups: Any, seed: int) -> list[tuple[Rows, Rows]]:
    labels = data.labels[data.rows]
    largest_class = np.bincount(labels).max()
    if groups is not None:
        groups = np.asarray(groups)[data.rows]
        splitter, most = StratifiedGroupKFold, min(len(np.unique(groups)), largest_class)
        if most < 2:
            raise ValueError("cross-validation needs two groups, and a class with two rows")
    else:
        splitter, most = (StratifiedKFold, largest_class) if largest_class > 1 else (KFold, 2)
    # Shuffled, because a sorted table would make every member look worse than it is.
    folds = splitter(int(min(n_folds, most)), shuffle=True, random_state=seed)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        return [(data.rows[a], data.rows[b]) for a, b in folds.split(labels, labels, groups)]


def _outputs(member: Any, X: Any, classes: NDArray[Any], wants_logits: bool) -> Outputs:
    if not wants_logits:
        return votes_of(member, X, classes), None
    logits = logits_of(member, X, classes)
    return votes_from_logits(member, X, logits, classes), logits


def _refit(name: str, member: Any, training: tuple[Any, Any, Any]) -> Any:
    with blaming(name, "in fit"):
        return fit_member(member, *training)


def _hold_out(
    name: str,
    member: Any,
    training: tuple[Any, Any, Any],
    X: Any,
    classes: NDArray[Any],
    wants_logits: bool,
) -> Outputs:
    with blaming(name, "in cross-validation"):
        return _outputs(fit_member(member, *training), X, classes, wants_logits)


def _run(is_built_in: bool, task: Callable[..., Any], *arguments: Any) -> Any:
    with _strong_pool.settings(is_built_in):
        return task(*arguments)


def _rows_of(params: dict[str, Any], rows: Rows, n_rows: int) -> dict[str, Any]:
    """As in scikit-learn's cross-validation, an argument with an item for each row is cut too."""

    def cut(value: Any) -> Any:
        shape = (len(value),) if isinstance(value, list | tuple) else getattr(value, "shape", ())
        return _safe_indexing(indexable(value)[0], rows) if shape[:1] == (n_rows,) else value

    return {key: cut(value) for key, value in params.items()}


def cross_fit(
    pool: dict[str, Any] | Encoded,
    data: Training,
    folds: list[Fold],
    seed: int,
    n_jobs: int | None,
    routed: dict[str, dict[str, Any]] | None,
) -> tuple[dict[str, Any], HeldOut]:
    """The members fitted on all rows, and their held-out outputs, from one parallel loop.

    `routed` holds each member's arguments for `fit`, if metadata routing decides them.
    """
    is_built_in, n_rows = isinstance(pool, Encoded), len(data.y)
    names = _strong_pool.NAMES if isinstance(pool, Encoded) else list(pool)
    raw = _strong_pool.RAW if is_built_in else names
    _ensure_room(sum(len(fold.test) for fold in folds), len(names), data)
    # Penalties are measured against numbers of rows, so the built-in pool gets weights as those.
    weights = data.sample_weight
    weights = data.weights.values if is_built_in and weights is not None else weights
    is_counted = np.array_equal(*data.weights)

    def forms(rows: Rows) -> tuple[Any, Any]:
        """Some rows as they were given, and encoded."""
        is_all = np.array_equal(rows, np.arange(n_rows))
        given = data.X if is_all else _safe_indexing(data.X, rows)
        return given, None if isinstance(pool, dict) else pool.rows[data.rows.searchsorted(rows)]

    def prepare(rows: Rows, shares: Floats | float) -> Iterator[tuple[str, Any, Any]]:
        (X, encoded), y = forms(rows), data.y[rows]
        if isinstance(pool, dict):
            members = list(pool.values())
        else:
            kind: Any = "counts" if is_counted else "relative"
            members = _strong_pool.strong_members(encoded, y, kind, seed)
        for name, member in zip(names, members, strict=True):
            if np.ptp(data.labels[rows]) == 0:  # most classifiers refuse a single class
                yield name, DummyClassifier(), (X, y, {})
                continue
            if routed is None:
                params = weight_params(member, None if weights is None else weights[rows] * shares)
            else:
                params = _rows_of(routed[name], rows, n_rows)
            yield name, member, (X if name in raw else encoded, y, params)

    def tasks() -> Iterator[Any]:
        for each in prepare(data.rows, 1.0):
            yield delayed(_run)(is_built_in, _refit, *each)
        for train, test, shares in folds:
            X, encoded = forms(test)
            for name, member, training in prepare(train, shares):
                asked = X if name in raw else encoded, data.classes, data.wants_logits
                yield delayed(_run)(is_built_in, _hold_out, name, member, training, *asked)

    results = Parallel(n_jobs=n_jobs)(tasks())
    members = dict(zip(names, results, strict=False))
    if isinstance(pool, Encoded):
        for name in members.keys() - raw:
            members[name] = Pipeline([("encode", pool.encoder), ("classify", members[name])])
    return members, _gather([fold.test for fold in folds], results[len(names) :], len(data.classes))


def ask_prefit(pool: dict[str, Any], data: Training) -> HeldOut:
    """The outputs of members that were trained on other rows."""
    _ensure_room(len(data.rows), len(pool), data)
    X = take_rows(data.X, data.rows, len(data.y))
    outputs = []
    for name, member in pool.items():
        with blaming(name, "to predict"):
            outputs.append(_outputs(member, X, data.classes, data.wants_logits))
    return _gather([data.rows], outputs, len(data.classes))


def _ensure_room(n_rows: int, n_members: int, data: Training) -> None:
    n_cells = n_rows * n_members * (len(data.classes) if data.wants_logits else 1)
    ensure_memory(24 * n_cells, f"the held-out predictions of {len(data.classes):,} classes")


def _gather(tests: list[Rows], outputs: list[Outputs], n_classes: int) -> HeldOut:
    """Merge `outputs`, which is by fold and then member.

    A row that was held out several times gets its most frequent vote and its mean logits.
    """
    objects, counts = np.unique(np.concatenate(tests), return_counts=True)
    shape = len(objects), len(outputs) // len(tests)
    places = [np.searchsorted(objects, test) for test in tests]
    votes = np.empty(shape, dtype=np.int32)
    logits = None if outputs[0][1] is None else np.zeros((*shape, n_classes))
    is_repeated = counts.max() > 1
    for member in range(shape[1]):
        tally = np.zeros((len(objects) if is_repeated else 0, n_classes), dtype=np.int32)
        for rows, (fold_votes, fold_logits) in zip(
            places, outputs[member :: shape[1]], strict=True
        ):
            votes[rows, member] = fold_votes
            if is_repeated:
                tally[rows, fold_votes] += 1
            if logits is not None:
                logits[rows, member] += fold_logits
        if is_repeated:
            votes[:, member] = tally.argmax(axis=1)
    if logits is not None and is_repeated:
        logits /= counts[:, None, None]
    return HeldOut(objects, votes, logits)
