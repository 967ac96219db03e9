"""The estimators under threads, forks, a memory cap and damage."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import cross_val_predict

from fcars import FactorClassifier, FactorTransformer
from tests.support import assert_interruptible, random_table

X = np.random.default_rng(0).normal(size=(2500, 4))
y = X[:, 0] * X[:, 1] > 0


def model_of(criterion):
    return FactorClassifier(transformer=FactorTransformer(criterion, max_factors=6, n_jobs=2))


def predictions(model):
    return clone(model).fit(X, y).predict(X).tolist()


@pytest.mark.parametrize("criterion", ["cover", "entropy", "residual"])
def test_many_threads_share_one_model(criterion):
    model = model_of(criterion).fit(X, y)
    with ThreadPoolExecutor(8) as pool:
        shared = pool.map(lambda _: model.predict(X).tolist(), range(16))
        refitted = pool.map(predictions, [model] * 4)
    assert [*shared, *refitted] == [model.predict(X).tolist()] * 20


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_forked_child_fits_after_its_parent_did():
    models = [model_of("entropy"), model_of("residual")]
    expected = list(map(predictions, models))
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.map_async(predictions, models).get(timeout=120) == expected


def test_joblib_workers_give_the_same_predictions():
    results = [cross_val_predict(model_of("residual"), X, y, cv=2, n_jobs=n) for n in (1, 2)]
    assert np.array_equal(*results)


def test_ctrl_c_leaves_the_old_model_whole():
    model = FactorClassifier().fit(X, y)
    before = model.predict_proba(X)
    table, labels = random_table(0, 20_000, 400, 0.5), np.arange(20_000) % 40
    assert_interruptible(lambda: model.fit(table, labels))
    assert np.array_equal(model.predict_proba(X), before)


def test_too_many_classes_for_the_memory_are_refused(monkeypatch):
    monkeypatch.setenv("FCARS_MEMORY_LIMIT", "2MB")
    with pytest.raises(MemoryError, match="the model of the classes would take"):
        FactorTransformer("residual").fit(X, np.arange(len(X)) // 3)


def test_an_output_beyond_the_memory_is_refused(monkeypatch):
    fitted = FactorTransformer(mode="add").fit(X[:200])
    monkeypatch.setenv("FCARS_MEMORY_LIMIT", "2MB")
    with pytest.raises(MemoryError, match="an output of 30,000 ×"):
        fitted.transform(np.tile(X, (12, 1)))


def test_a_model_whose_parts_do_not_match_is_refused():
    damaged = FactorTransformer(mode="add").fit(X[:200])
    damaged.scaler_ = FactorTransformer().fit(X > 0).scaler_
    with pytest.raises(ValueError, match="out of range"):
        damaged.transform(X)
