"""What the rule models find, against planted rules and scikit-learn's own solvers."""

import multiprocessing

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from scipy.special import expit
from sklearn.base import clone
from sklearn.datasets import load_wine
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from fcars import RuleClassifier, RuleRegressor
from tests.support import THREADS, assert_interruptible

PLANTED = {("a>=7", "job=cook"), ("b>=2",), ("a<3", "b>=5", "income is missing")}


def planted(seed, n=4000):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "a": rng.integers(0, 10, n),
            "b": rng.integers(0, 10, n),
            "job": rng.choice(["clerk", "cook", "nurse"], n),
            "income": np.where(rng.random(n) < 0.4, np.nan, rng.normal(size=n)),
            "noise": rng.normal(size=n),
        }
    )
    score = 3.0 * ((X.a >= 7) & (X.job == "cook")) - 2.0 * (X.b < 2)
    score += 2.5 * ((X.a < 3) & (X.b >= 5) & X.income.isna()) - 0.5
    return X, score, rng


def task(kind, seed=0, n=4000):
    X, score, rng = planted(seed, n)
    if kind == "number":
        return RuleRegressor(), X, score + rng.normal(size=n)
    scores = np.outer(score, [0, 1] if kind == "two" else [0, 1, 0.5])
    return RuleClassifier(), X, (scores + rng.gumbel(size=scores.shape)).argmax(axis=1)


KINDS = ("number", "two", "three")


@parametrize_with_checks([RuleClassifier(), RuleRegressor()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("n", [4000, 30_000])
def test_planted_rules_are_found_and_no_others(kind, n):
    model, X, y = task(kind, n=n)
    assert {rule.conditions for rule in model.fit(X, y).rules_} == PLANTED
    assert model.transform(X).sum(axis=0).tolist() == [rule.support for rule in model.rules_]


@pytest.mark.parametrize("kind", KINDS)
def test_the_weights_are_nearly_those_of_maximum_likelihood(kind):
    model, X, y = task(kind, n=20_000)
    plain = LinearRegression() if kind == "number" else LogisticRegression(C=1e6, tol=1e-8)
    plain.fit(model.fit(X, y).transform(X).astype(float), y)
    assert model.weights_ == pytest.approx(plain.coef_, rel=0.03, abs=0.04)
    assert model.intercept_ == pytest.approx(plain.intercept_, abs=0.02)


def test_probabilities_are_calibrated():
    model, X, y = task("two")
    fresh, score, _ = planted(1)
    assert np.abs(model.fit(X, y).predict_proba(fresh)[:, 1] - expit(score)).mean() < 0.02


def test_no_condition_is_idle():
    X, y = load_wine(return_X_y=True, as_frame=True)
    model = RuleRegressor(max_rules=15, condition_cost=0, trends=False).fit(X, y)
    assert max(len(rule.conditions) for rule in model.rules_) == 3
    for conditions, support in model.rules_:
        met = [
            X.rename(columns=lambda c: c.replace("/", "_")).eval(c.replace("/", "_"))
            for c in conditions
        ]
        assert np.all(met, axis=0).sum() == support
        for dropped in range(len(met)):
            assert np.all(np.delete(met, dropped, axis=0), axis=0).sum() > support


def test_wines_are_told_apart():
    assert cross_val_score(RuleClassifier(), *load_wine(return_X_y=True), cv=5).mean() > 0.9


@pytest.mark.parametrize("kind", KINDS)
def test_threads_and_vector_instructions_change_nothing(kind, vector_level):
    model, X, y = task(kind, n=1500)
    y = np.where(X.noise > 1, np.roll(y, 1), y)
    first, *others = (clone(model).set_params(n_jobs=n).fit(X, y) for n in THREADS)
    for other in others:
        assert other.rules_ == first.rules_
        assert np.array_equal(other.weights_, first.weights_)


def test_the_limits_hold():
    _, X, y = task("number")
    model = RuleRegressor(max_rules=2, max_conditions=2, min_support=0.15).fit(X, y)
    assert len(model.rules_) == 2
    assert all(len(names) <= 2 and 600 <= support <= 3400 for names, support in model.rules_)


def test_sparse_input_gives_the_dense_model():
    rng = np.random.default_rng(0)
    dense = rng.normal(size=(800, 12)) * (rng.random((800, 12)) < 0.2)
    y = (dense[:, 0] > 0) * 2.0 - (dense[:, 5] < -0.5) + rng.normal(size=800) / 3
    model = RuleRegressor().fit(sparse := scipy.sparse.csr_array(dense), y)
    assert model.rules_
    assert model.predict(sparse) == pytest.approx(RuleRegressor().fit(dense, y).predict(dense))


def test_class_weights_shift_the_odds():
    _, X, y = task("two")
    plain, shifted = (RuleClassifier(class_weight=w).fit(X, y) for w in (None, {True: 3, False: 1}))
    shift = shifted.decision_function(X) - plain.decision_function(X)
    assert np.median(shift) == pytest.approx(np.log(3), abs=0.1)


@pytest.mark.parametrize(
    ("model", "y", "message"),
    [
        (RuleClassifier(), np.linspace(0, 1, 500), "continuous"),
        (RuleClassifier(), np.arange(500) // 2, "use RuleRegressor"),
        (RuleClassifier(), np.zeros(500), "one class"),
        (RuleRegressor(), np.full(500, np.nan), "NaN"),
        (RuleRegressor(max_rules=0), np.arange(500), "max_rules"),
        (RuleRegressor(condition_cost=-1), np.arange(500), "condition_cost"),
    ],
)
def test_refusals(model, y, message):
    with pytest.raises(ValueError, match=message):
        model.fit(planted(0, 500)[0], y)


def test_ctrl_c_leaves_no_half_model():
    X = np.random.default_rng(0).normal(size=(3000, 20))
    model = RuleRegressor(max_rules=1).fit(X[:, :2], X[:, 0])
    model.set_params(max_rules=200, max_conditions=8, condition_cost=0)
    assert_interruptible(lambda: model.fit(X, X.sum(axis=1)))
    assert model.score(X[:, :2], X[:, 0]) > 0.5


def fitted_text(kind):
    model, X, y = task(kind, n=500)
    return model.set_params(n_jobs=2).fit(X, y).to_text()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_forked_child_fits_after_its_parent_did():
    expected = fitted_text("two")
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(fitted_text, ["two"]).get(timeout=120) == expected
