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
from fcars.learn._weights import read_weights
from fcars.learn.rmcs._encoding import Floats, TableEncoder
from fcars.learn.rmcs._members import (
    blaming,
    fit_member,
    logits_of,
    votes_from_logits,
    votes_of,
    weight_params,
)
from fcars.learn.rmcs._pools import BuiltIn, settings_for

Rows: TypeAlias = NDArray[np.intp]
Outputs: TypeAlias = tuple[Indices, Floats | None]


class Training(NamedTuple):
    X: Any
    y: NDArray[Any]
    classes: NDArray[Any]
    labels: Indices
    sample_weight: Floats | None
    #: The rows whose weight is not zero. The others take no part.
    rows: Rows
    wants_logits: bool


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


def make_folds(cv: Any, data: Training, groups: Any, seed: int) -> list[tuple[Rows, Rows]]:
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
            folds.append((train, test))
    if not folds:
        raise ValueError("cv gave no split with both rows to train on and rows to hold out")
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


def _run(pool: BuiltIn | None, task: Callable[..., Any], *arguments: Any) -> Any:
    with settings_for(pool):
        return task(*arguments)


def _rows_of(params: dict[str, Any], rows: Rows, n_rows: int) -> dict[str, Any]:
    """As in scikit-learn's cross-validation, an argument with an item for each row is cut too."""

    def cut(value: Any) -> Any:
        shape = (len(value),) if isinstance(value, list | tuple) else getattr(value, "shape", ())
        return _safe_indexing(indexable(value)[0], rows) if shape[:1] == (n_rows,) else value

    return {key: cut(value) for key, value in params.items()}


def cross_fit(
    pool: dict[str, Any] | BuiltIn,
    data: Training,
    folds: list[tuple[Rows, Rows]],
    seed: int,
    n_jobs: int | None,
    routed: dict[str, dict[str, Any]] | None,
) -> tuple[dict[str, Any], HeldOut]:
    """The members fitted on all rows, and their held-out outputs, from one parallel loop.

    `routed` holds each member's arguments for `fit`, if metadata routing decides them.
    """
    is_own = isinstance(pool, dict)
    names, raw = (list(pool), list(pool)) if isinstance(pool, dict) else (pool.names, pool.raw)
    _ensure_room(sum(len(test) for _, test in folds), len(names), data)
    marks_missing = isinstance(pool, BuiltIn) and pool.marks_missing
    final_encoder = TableEncoder(marks_missing=marks_missing)
    if isinstance(pool, BuiltIn) and pool.scales_weights and data.sample_weight is not None:
        data = data._replace(sample_weight=read_weights(data.sample_weight, len(data.y)).values)

    def task(function: Callable[..., Any], *arguments: Any) -> Any:
        return delayed(_run)(None if is_own else pool, function, *arguments)

    def prepare(X: Any, rows: Rows, encoder: TableEncoder) -> Iterator[tuple[str, Any, Any]]:
        y = data.y[rows]
        if isinstance(pool, dict):
            encoded, members = None, list(pool.values())
        else:
            encoded = encoder.fit_transform(X)
            members = pool.make(encoded, y, len(data.rows), seed)
        weights = None if data.sample_weight is None else data.sample_weight[rows]
        for name, member in zip(names, members, strict=True):
            if np.ptp(data.labels[rows]) == 0:  # most classifiers refuse a single class
                yield name, DummyClassifier(), (X, y, {})
                continue
            if routed is None:
                params = weight_params(member, weights)
            else:
                params = _rows_of(routed[name], rows, len(data.y))
            yield name, member, (X if name in raw else encoded, y, params)

    wanted = data.classes, data.wants_logits

    def tasks() -> Iterator[Any]:
        for each in prepare(take_rows(data.X, data.rows, len(data.y)), data.rows, final_encoder):
            yield task(_refit, *each)
        for train, test in folds:
            # A column's type is read from all rows: one fold may miss its only text.
            nominal = None if is_own else final_encoder.encoding_["nominal"]
            encoder = TableEncoder(nominal=nominal, marks_missing=marks_missing)
            prepared = list(prepare(_safe_indexing(data.X, train), train, encoder))
            X = _safe_indexing(data.X, test)
            encoded = None if is_own else encoder.transform(X)
            for name, member, training in prepared:
                asked = X if name in raw else encoded
                yield task(_hold_out, name, member, training, asked, *wanted)

    results = Parallel(n_jobs=n_jobs)(tasks())
    members = {
        name: last if name in raw else Pipeline([("encode", final_encoder), ("classify", last)])
        for name, last in zip(names, results, strict=False)
    }
    return members, _gather([test for _, test in folds], results[len(names) :], len(data.classes))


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
