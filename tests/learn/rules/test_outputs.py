"""A fitted rule model as text, frames, a picture and a file."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.figure import Figure

from fcars import RuleClassifier, RuleRegressor
from tests.learn.saving import ROUND_TRIPS
from tests.support import FIXTURES

QUOTED, TAGGED, DROP = 'a "b"; --', "<i>$x$</i> {0}", "o'); DROP TABLE t; --"


def hostile(seed, n=3000):
    """Every kind of column, with missing cells, and a score that needs each."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            QUOTED: rng.normal(size=n).round(1),
            TAGGED: rng.choice([DROP, "back\\slash", "né", None], n),
            "select": pd.array(rng.choice([True, False, None], n), "boolean"),
            "size": pd.Categorical(rng.choice(["S", "M", "L"], n), ["S", "M", "L"], ordered=True),
            "day": pd.Timestamp("2015-01-01") + pd.to_timedelta(rng.integers(0, 87648, n), "h"),
            "small": (rng.integers(0, 10, n) / 10).astype(np.float32),
        }
    )
    X.loc[rng.random(n) < 0.2, QUOTED] = np.nan
    terms = [
        X[QUOTED] < 0,
        X[QUOTED].isna(),
        X[TAGGED] == DROP,
        X[TAGGED].isin([DROP, "né"]) & (X["size"] != "S"),
        ~X["select"].fillna(True),
        X.day >= "2020-01-01",
        X.small >= np.float32(0.7),
    ]
    score = np.column_stack(terms).astype(float) @ [2, -3, 1.5, 2.5, -2, 1.8, 1.2]
    return X, pd.Series(score + rng.normal(size=n) / 2, name="spend")


X, SPEND = hostile(0)
FRESH = hostile(1, 500)[0]
TASKS = {
    "number": (RuleRegressor, SPEND),
    "two": (RuleClassifier, SPEND > 2),
    "three": (RuleClassifier, pd.cut(SPEND, [-99, 1, 4, 99], labels=["low", "mid", "top"])),
}


@pytest.fixture(scope="module", params=TASKS)
def model(request):
    kind, y = TASKS[request.param]
    return kind().fit(X, y)


def scores(model, table):
    return getattr(model, "decision_function", model.predict)(table).reshape(len(table), -1)


def test_the_score_is_the_sum_that_explain_lists(model):
    weights = np.atleast_2d(model.weights_).T
    expected = model.intercept_ + model.transform(FRESH) @ weights
    assert scores(model, FRESH) == pytest.approx(expected)
    lines = model.explain(FRESH)
    assert lines.filter(like="weight").groupby(lines.row).sum().to_numpy() == pytest.approx(
        expected
    )


def test_every_view_shows_whole_conditions(model):
    texts = [" and ".join(rule.conditions) for rule in model.rules_]
    assert model.get_feature_names_out().tolist() == texts
    assert model.to_frame().conditions.tolist() == [rule.conditions for rule in model.rules_]
    joint = (" and ".join(rule.conditions) for rule in model.rules_ if len(rule.conditions) > 1)
    assert all(text.replace("\\", "") in model.to_text().replace("\\", "") for text in joint)
    page = model._repr_mimebundle_()["text/html"]
    assert "&lt;i&gt;" in page
    assert "<i>" not in page
    model.plot().figure.canvas.draw()
    ax = model.plot(Figure().subplots())
    ax.figure.canvas.draw()
    assert len(ax.get_yticklabels()) == len(texts)
    assert sorted(bar.get_width() for bar in ax.patches) == pytest.approx(
        sorted(model.weights_.flat)
    )


def test_a_model_without_rules_has_every_view():
    model = RuleClassifier().fit(pd.DataFrame({"a": [1] * 8}), [0, 0, 0, 1] * 2)
    assert model.predict_proba(pd.DataFrame({"a": [5]}))[0] == pytest.approx([0.75, 0.25], abs=1e-5)
    assert len(model.to_frame()) == len(model.plot().patches) == 0
    assert "every row" in model.to_text()


def test_unseen_categories_and_missing_cells_get_a_score():
    table = pd.DataFrame({"job": ["cook", "clerk", "nurse"] * 100})
    model = RuleRegressor().fit(table, table.job == "cook")
    assert model.predict(pd.DataFrame({"job": ["cook", "pilot"]})) == pytest.approx(
        [1, 0], abs=0.01
    )
    assert np.isfinite(model.predict(pd.DataFrame({"job": [None]}))).all()


@pytest.mark.parametrize("round_trip", ROUND_TRIPS)
def test_a_saved_model_is_small_and_whole(model, round_trip, tmp_path):
    assert len(pickle.dumps(model)) < 8000
    assert np.array_equal(
        scores(round_trip(model, tmp_path / "model"), FRESH), scores(model, FRESH)
    )


def test_version_1_opens():
    stored = pickle.loads((FIXTURES / "rule-models-v1.pickle").read_bytes())
    assert len(stored) == 3
    for model, text, expected in stored:
        assert all(" and ".join(rule.conditions) in text for rule in model.rules_)
        assert scores(model, FRESH[:40]) == pytest.approx(expected)


@pytest.mark.parametrize("make_frame", [pd.DataFrame, pl.DataFrame])
def test_a_frame_to_score_may_have_further_columns(make_frame):
    columns = {"age": np.arange(20, 80), "visits": np.arange(60) % 7}
    y = columns["age"] >= 50
    model = RuleClassifier().fit(make_frame(columns), y)
    wider = {"id": np.arange(60), "visits": columns["visits"], "age": columns["age"], "y": y}
    assert model.predict(make_frame(wider)).tolist() == y.tolist()
    del wider["age"]
    with pytest.raises(ValueError, match="age"):
        model.predict(make_frame(wider))


def test_explain_names_rows_by_their_index():
    X = pd.DataFrame({"age": range(20, 80)}, index=[f"c{age}" for age in range(20, 80)])
    model = RuleRegressor().fit(X, X.age >= 50)
    scores = model.explain(X.iloc[[40, 3]]).groupby("row").weight.sum()
    assert scores.to_dict() == pytest.approx({"c60": 1, "c23": 0}, abs=0.01)
