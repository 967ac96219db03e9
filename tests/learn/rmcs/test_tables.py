"""Raw tables and labels, with the default pool."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline

from fcars import RMCSClassifier
from tests.learn.rmcs.members import RULES, numbers, quick_pool, raw_frame

each_rule = pytest.mark.parametrize("rule", RULES)


def test_a_raw_frame_goes_through_a_pipeline_and_a_grid_search():
    X, y = raw_frame()
    drop = make_column_transformer(("drop", ["owner"]), remainder="passthrough")
    steps = [("drop", drop.set_output(transform="pandas")), ("rmcs", RMCSClassifier(cv=2))]
    search = GridSearchCV(Pipeline(steps), {"rmcs__rule": RULES}, cv=2, error_score="raise")
    assert search.fit(X, y).cv_results_["mean_test_score"].min() > 0.7
    assert search.score(*raw_frame(seed=1)) > 0.85


def test_every_container_of_one_table_gives_one_result():
    X, y = raw_frame()
    X = X.drop(columns="since")
    cells = X.astype(object).where(X.notna(), None)
    expected = RMCSClassifier(cv=2).fit(X, y).predict_proba(X)
    for table in (pl.from_pandas(X), X.convert_dtypes(), cells.to_numpy(), cells.values.tolist()):
        assert RMCSClassifier(cv=2).fit(table, y).predict_proba(table) == pytest.approx(expected)


def test_the_units_of_a_column_do_not_matter():
    X, y = numbers()
    rescaled = X * [2.0**400, 2.0**-400, 1, 1, 1024, 1]
    expected = RMCSClassifier(cv=2).fit(X, y).predict_proba(X)
    assert RMCSClassifier(cv=2).fit(rescaled, y).predict_proba(rescaled) == pytest.approx(expected)


@each_rule
@pytest.mark.parametrize("labels", [[3, 40], ["no", "yes"], [False, True], [-1.0, 1.0]], ids=str)
def test_predictions_are_the_users_labels(rule, labels):
    X, y = numbers(n_classes=2)
    model = RMCSClassifier(quick_pool(), rule=rule, cv=2)
    expected = np.array(labels)[model.fit(X, y).predict(X)]
    for named in (np.array(labels)[y], pd.Series(np.array(labels)[y], dtype="category")):
        assert model.fit(X, named).predict(X).tolist() == expected.tolist()


@each_rule
def test_a_row_unlike_any_other_gets_finite_probabilities(rule):
    X, y = raw_frame()
    odd = pd.DataFrame([dict.fromkeys(X)] * 2).assign(income=[1e300, None], town=["Mars", None])
    probabilities = RMCSClassifier(rule=rule, cv=2).fit(X, y).predict_proba(odd)
    assert probabilities.min() >= 0
    assert probabilities.sum(axis=1) == pytest.approx(1)


@each_rule
@pytest.mark.parametrize(
    ("X", "y", "expected"),
    [
        ([[0], [1]], "ab", None),
        ([[0], [0], [0], [9], [9], [9]], "aaabbb", "aaabbb"),
        ([[1, 1]] * 6, "aaaaab", "aaaaaa"),
        ([[None, "x"]] * 5 + [[None, "y"]] * 5, "aaaaabbbbb", "aaaaabbbbb"),
    ],
    ids=["two rows", "one column", "constant", "all missing"],
)
def test_the_smallest_tables(rule, X, y, expected):
    model = RMCSClassifier(rule=rule, cv=3).fit(X, list(y))
    assert model.predict_proba(X).sum(axis=1) == pytest.approx(1)
    assert expected is None or "".join(model.predict(X)) == expected


def test_a_wide_sparse_table_is_never_made_dense(monkeypatch):
    y = np.arange(60) % 2
    cells = np.ones(120), (np.tile(np.arange(60), 2), np.r_[y, 2 + 100 * np.arange(60)])
    X = sparse.csr_array(cells, shape=(60, 8000))
    monkeypatch.setenv("FCARS_MEMORY_LIMIT", "2MB")
    assert RMCSClassifier(cv=2, feature_weights="information_gain").fit(X, y).score(X, y) == 1


def test_random_state_moves_the_folds_and_none_is_repeatable():
    X, y = numbers()
    first, second, other = (
        RMCSClassifier(cv=2, random_state=seed).fit(X, y).context_ for seed in (None, None, 1)
    )
    assert first == second != other
