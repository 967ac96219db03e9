"""Bad input gets an error that names its cause."""

import numpy as np
import pytest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from fcars import RMCSClassifier
from tests.learn.rmcs.members import RULES, Scripted, numbers, quick_pool, raw_frame

X, y = numbers(60)
FROZEN = FrozenEstimator(GaussianNB().fit(X, y))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rule": "best"}, "rule must be one of 'coalition', 'paper'"),
        ({"metric": "cosine"}, "metric must be one of"),
        ({"n_neighbors": 0}, "n_neighbors"),
        ({"n_neighbors": 2.5}, "n_neighbors"),
        ({"p": 0.5, "metric": "minkowski"}, "p must be a number of at least 1"),
        ({"p": 1}, "needs metric='minkowski'"),
        ({"cv": 1}, "cv"),
        ({"cv": "loo"}, "cv must be a number"),
        ({"cv": [(range(40), range(30, 60))]}, "split 0 of cv trains on rows that it also holds"),
        ({"cv": []}, "cv gave no split"),
        ({"cv": "prefit"}, "member 'bayes' failed to join the pool: .* not fitted"),
        ({"cv": "prefit", "estimators": None}, "needs fitted members"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"random_state": "seed"}, "seed"),
        ({"feature_weights": "gini"}, "must be None, 'information_gain'"),
        ({"feature_weights": [1, 2]}, "X has 6 columns"),
        ({"feature_weights": {"age": 2}}, "'age', which is not a column"),
        ({"feature_weights": [1, 1, 1, 1, 1, -1]}, "at least 0"),
        ({"feature_weights": [1] * 6, "metric": "outputs"}, "a metric of its columns"),
        ({"estimators": []}, "non-empty list of"),
        ({"estimators": [GaussianNB()]}, r"\(name, classifier\) pairs"),
        ({"estimators": [("a", GaussianNB())] * 2}, "two members are named 'a'"),
        ({"estimators": [("cv", GaussianNB())]}, "cannot be named 'cv'"),
        ({"estimators": [("a", "drop")]}, "keep at least one"),
        ({"estimators": [("a", GaussianNB)]}, "'a' must be a classifier"),
        ({"estimators": [("a", LinearRegression())]}, "'a' must be a classifier"),
        ({"estimators": [("a", FROZEN)]}, "'a' is frozen.*cv='prefit'"),
        ({"estimators": [("a", make_pipeline(FROZEN))]}, "'a' is frozen"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        RMCSClassifier(**{"estimators": quick_pool()} | options).fit(X, y)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((X, [0] * 60), "only one class"),
        ((X, y[1:]), "inconsistent numbers of samples"),
        ((X, X[:, 0]), "continuous"),
        ((X, y, -np.ones(60)), "weights must be from 0"),
        ((X, y, np.ones(59)), "has 60 rows"),
        ((X, y, np.full(60, 500)), "weight_kind"),
        (([[1, 2], [3]], [0, 1]), "row 1 has 1 cells"),
    ],
)
def test_bad_training_data(arguments, message):
    with pytest.raises(ValueError, match=message):
        RMCSClassifier(cv=2).fit(*arguments)


@pytest.mark.parametrize("parameter", ["rules", "forest__n_estimators"])
def test_tuning_the_default_pool_asks_for_a_pool(parameter):
    with pytest.raises(ValueError, match=f"'{parameter}' belongs to the default pool"):
        RMCSClassifier().set_params(**{parameter: 3})


def test_new_rows_must_have_the_columns_of_fit():
    frame, labels = raw_frame()
    model = RMCSClassifier(cv=2).fit(frame, labels)
    for new, message in [
        (frame.drop(columns="town"), "lacks a column.*town"),
        (frame.assign(share="high"), "'share'.*high"),
        (frame.assign(town=1), "'town'.*fitted on text"),
        (frame[:0], "needs a row"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.predict(new)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize(
    ("member", "message"),
    [
        (MultinomialNB(), "'bad' failed in fit: Negative values"),
        (KNeighborsClassifier(55), "'bad' failed in cross-validation: Expected n_neighbors"),
        (Scripted([7] * 9), "'bad' failed in cross-validation: it gave the label 7"),
    ],
)
def test_a_failing_member_is_named(rule, member, message):
    with pytest.raises(ValueError, match=message):
        RMCSClassifier([*quick_pool(), ("bad", member)], rule=rule).fit(X, y)


def test_a_member_that_fails_to_predict_is_named():
    model = RMCSClassifier(quick_pool()).fit(X, y)
    with pytest.raises(ValueError, match=r"member 'bayes' failed to predict: .*NaN"):
        model.predict(X * np.nan)


def test_a_failed_refit_leaves_the_model_whole():
    model = RMCSClassifier(quick_pool()).fit(X, y)
    before = model.predict_proba(X)
    with pytest.raises(ValueError, match="NaN"):
        model.fit(X[:, :2] * np.nan, y)
    assert np.array_equal(model.predict_proba(X), before)
