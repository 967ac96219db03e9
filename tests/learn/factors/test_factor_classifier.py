import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC, LinearSVC

from fcars import ConceptualScaler, FactorClassifier, FactorTransformer
from tests.oracles import supervised as oracle
from tests.support import random_table


def raw_frame():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "age": np.where(rng.random(240) < 0.05, np.nan, rng.integers(18, 90, 240)),
            "job": rng.choice(np.array(["clerk", "nurse", "pilot", None]), 240),
            "owner": rng.random(240) < 0.5,
        }
    )
    return X, np.where((X["age"] > 54) & X["owner"] | (X["job"] == "pilot"), "yes", "no")


@pytest.mark.parametrize("as_frame", [pd.DataFrame, pl.from_pandas])
def test_grid_search_of_the_classifier_on_a_raw_frame(as_frame):
    X, y = raw_frame()
    model = FactorClassifier(LogisticRegression(), FactorTransformer(scaler=ConceptualScaler()))
    grid = {
        "transformer__criterion": ["cover", "entropy", "residual"],
        "transformer__scaler__n_bins": [2, 4],
    }
    assert (
        GridSearchCV(model, grid, cv=2, error_score="raise").fit(as_frame(X), y).best_score_ > 0.9
    )


def test_grid_search_of_a_pipeline_on_a_raw_frame():
    steps = [
        ("scale", ConceptualScaler()),
        ("factors", FactorTransformer("residual")),
        ("neighbours", KNeighborsClassifier(1)),
    ]
    grid = {"scale__n_bins": [2, 4], "factors__mode": ["add", "replace"]}
    search = GridSearchCV(Pipeline(steps), grid, cv=2, error_score="raise").fit(*raw_frame())
    assert search.best_score_ > 0.9


@pytest.mark.parametrize("labels", [(3, 40), ("no", "yes"), (False, True)])
def test_predictions_are_the_users_labels(labels):
    weighted = LogisticRegression(class_weight=dict.fromkeys(labels, 9))
    model = FactorClassifier(weighted).fit([[0], [1]], labels)
    assert model.predict([[0], [1]]).tolist() == list(labels)


@pytest.mark.parametrize(("dtype", "kind"), [("Int64", "i"), ("boolean", "b"), ("category", "i")])
def test_labels_in_pandas_own_types_do_not_become_floats(dtype, kind):
    model = FactorClassifier().fit([[0], [1]], pd.Series([0, 1], dtype=dtype))
    assert model.predict([[0]]).dtype.kind == kind


def test_the_default_parts_can_be_tuned():
    model = FactorClassifier().set_params(transformer__max_factors=1, estimator__max_depth=2)
    model.fit(*raw_frame())
    assert (model.transformer_.criterion, model.transformer_.n_factors_) == ("residual", 1)
    assert (model.estimator_.criterion, model.estimator_.max_depth) == ("entropy", 2)


class Recorder(LogisticRegression):
    def fit(self, X, y):
        self.labels_ = y.tolist()
        return super().fit(X, y)


@pytest.mark.parametrize("relabel", [True, False])
def test_relabel_gives_equal_rows_their_majority(relabel):
    table, labels = random_table(0, 90, 8), np.random.default_rng(0).choice([7, 20, 5], 90)
    model = FactorClassifier(Recorder(), FactorTransformer(max_factors=5), relabel=relabel)
    model.fit(table, labels)
    majorities, n_collisions = oracle.collisions(model.transformer_.transform(table), labels)
    assert majorities != labels.tolist()
    assert model.estimator_.labels_ == (majorities if relabel else labels.tolist())
    assert model.n_collisions_ == n_collisions


def test_a_class_that_relabel_removes_has_probability_zero():
    model = FactorClassifier("paper").fit([[0], [0], [0], [1]], ["b", "b", "a", "c"])
    assert model.predict_proba([[0], [1]]).tolist() == [[0, 1, 0], [0, 0, 1]]


@pytest.mark.parametrize("X", [[[0]] * 6, [[0], [1]] * 3])
def test_with_nothing_to_learn_the_majority_is_predicted(X):
    model = FactorClassifier(relabel=True).fit(X, list("aabbbb"))
    assert model.predict([[1]]).tolist() == ["b"]
    assert model.predict_proba([[1]]).tolist() == [[0, 1]]


def test_a_row_unlike_every_training_row_gets_probabilities():
    model = FactorClassifier().fit(*raw_frame())
    row = pd.DataFrame({"age": [np.nan], "job": ["diver"], "owner": [None]})
    assert model.predict_proba(row).sum() == pytest.approx(1)


def test_probabilities_exist_only_if_the_estimator_has_them():
    assert not hasattr(FactorClassifier(LinearSVC()), "predict_proba")


def test_a_frozen_transformer_keeps_its_factors():
    X, y = raw_frame()
    fitted = FactorTransformer("residual").fit(X, y)
    model = FactorClassifier(transformer=FrozenEstimator(fitted)).fit(X[:20], y[:20])
    assert model.transformer_.factorization_ is fitted.factorization_


def test_swapped_arguments_are_refused():
    with pytest.raises(TypeError, match="estimator must be a classifier"):
        FactorClassifier(FactorTransformer()).fit([[0], [1]], [0, 1])


def test_margins_are_passed_on():
    X, y = raw_frame()
    model = FactorClassifier(SVC()).fit(X, y)
    margins = model.estimator_.decision_function(model.transformer_.transform(X))
    assert np.array_equal(model.decision_function(X), margins)
    assert cross_val_score(model, X, y, scoring="roc_auc", cv=2, error_score="raise").min() > 0.9
    assert not hasattr(FactorClassifier("paper"), "decision_function")


@pytest.mark.parametrize("y", ["aaabbc", "bbaccc", "aaaaab", "bbabbb", "bbabbc"])
def test_margins_agree_with_predictions_when_relabelling_removes_a_class(y):
    X = [["p"]] * 3 + [["q"]] * 3
    model = FactorClassifier(SVC(), FactorTransformer(), relabel=True).fit(X, list(y))
    scores = model.decision_function(X)
    assert scores.shape == ((6,) if len(set(y)) == 2 else (6, 3))
    best = (scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)
    assert model.classes_[best].tolist() == model.predict(X).tolist()


def test_probabilities_are_the_rates_of_a_rare_class():
    smoker = np.arange(4000) % 4 == 0
    ill = np.random.default_rng(0).random(4000) < np.where(smoker, 0.35, 0.03)
    chances = FactorClassifier().fit(smoker[:, None], ill).predict_proba([[True], [False]])
    assert chances[:, 1] == pytest.approx([ill[smoker].mean(), ill[~smoker].mean()], abs=0.01)


@pytest.mark.parametrize(("shape", "signal"), [((200, 30), 0), ((1000, 8), 1), ((1000, 60), 1)])
def test_probabilities_hold_on_new_rows(shape, signal):
    rng, n_rows = np.random.default_rng(0), shape[0]
    X = rng.normal(size=(n_rows + 3000, shape[1]))
    truth = 1 / (1 + np.exp(-signal * (X[:, 0] - X[:, 1])))
    y = rng.random(len(X)) < truth
    chances = FactorClassifier().fit(X[:n_rows], y[:n_rows]).predict_proba(X[n_rows:])
    assert log_loss(y[n_rows:], chances) < log_loss(y[n_rows:], truth[n_rows:]) + 0.05


def test_a_copy_of_the_target_is_learnt_with_certainty():
    X = pd.DataFrame({"letter": list("abcdefghij") * 30})
    assert FactorClassifier().fit(X, X["letter"]).predict_proba(X[:10]).diagonal().min() > 0.95


def test_the_printed_weights_give_the_scores():
    X, y = raw_frame()
    model = FactorClassifier().fit(X, y)
    frame, codes = model.to_frame(), np.c_[np.ones(len(X)), model.transformer_.transform(X)]
    assert codes @ frame["weight yes"] == pytest.approx(model.decision_function(X))
    assert frame["support"].tolist() == codes.sum(axis=0).tolist()
    lines = str(model).splitlines()[1:]
    assert all(map(str.endswith, lines, frame["factor"]))
    assert [float(line.split()[1]) for line in lines] == pytest.approx(frame["weight yes"], abs=0.1)


def test_a_factor_can_ask_that_a_flag_is_off_or_a_cell_missing():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.random(400) < 0.5, "b": rng.random(400) < 0.5, "c": rng.random(400)})
    X.loc[:39, "c"] = None
    model = FactorClassifier().fit(X, X["a"] & ~X["b"] | X["c"].isna())
    assert {"a & not b", "c is missing"} <= set(model.to_frame()["factor"])


@pytest.mark.parametrize("estimator", [None, "paper", KNeighborsClassifier(15)], ids=repr)
def test_whole_weights_are_repeated_rows(estimator):
    X, y = raw_frame()
    y[::7], counts = "no", np.arange(len(X)) % 4
    rows = np.arange(len(X)).repeat(counts)
    repeated = FactorClassifier(estimator).fit(X.iloc[rows], y[rows]).predict_proba(X)
    assert FactorClassifier(estimator).fit(X, y, counts).predict_proba(X) == pytest.approx(repeated)


def test_the_order_of_the_columns_breaks_no_tie():
    rng = np.random.default_rng(0)
    X = rng.integers(5, size=(150, 6))
    y = X[:, 0] + X[:, 1] + 2 * rng.normal(size=150) > 4
    other = np.c_[X[:, ::-1], np.zeros(150)]
    expected = FactorClassifier().fit(X, y).predict_proba(X)
    assert FactorClassifier().fit(other, y).predict_proba(other) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(4))
def test_a_boolean_array_gets_the_factors_that_are_named(seed):
    X = random_table(seed, 200, 3, 0.5)
    model = FactorClassifier().fit(X, X[:, 0] & X[:, 1] | X[:, 2])
    frame, factors = pd.DataFrame(X).add_prefix("x"), model.transformer_
    for name, column in zip(factors.get_feature_names_out(), factors.transform(X).T, strict=True):
        assert np.array_equal(frame.eval(name.replace("not ", "~")), column)


def test_relabel_follows_relative_weights_and_collisions_count_rows():
    X, y = [[1], [1], [1], [0]], ["a", "a", "b", "a"]
    model = FactorClassifier("paper").fit(X, y, [0.5, 0.5, 1.01, 2.5])
    assert (model.predict([[1], [0]]).tolist(), model.n_collisions_) == (["b", "a"], 3)
