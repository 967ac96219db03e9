import pickle
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from fcars import RuleClassifier, RuleRegressor
from tests.learn.rules.cards import any_model, any_table, customers, scores, with_lines

X, Y = customers(2000)
LINES = ["age from 20 to 80", "log income from 15000 to 600", "smoker", "job=cook and age>=30"]
MODEL = with_lines(RuleClassifier(max_rules=1).fit(X, Y), LINES).refit(X, Y)


@pytest.mark.parametrize("label", [False, True])
def test_points_stand_for_odds(label):
    card = MODEL.to_points(score=500, odds=20, double=40, label=label)
    points, chances = card.points(X), card.predict_proba(X)[:, int(label)]
    assert points.dtype == np.int64
    assert chances / (1 - chances) == pytest.approx(2 ** ((500 - points) / 40) / 20)
    assert chances == pytest.approx(MODEL.predict_proba(X)[:, int(label)], abs=0.015)
    assert f"late={label} less likely" in str(card)
    explained = card.explain(X)
    assert explained.groupby("row").points.sum().tolist() == points.tolist()
    assert scores(card, X) == pytest.approx(card.intercept_ + card.transform(X) @ card.weights_[0])
    assert np.array_equal(pickle.loads(pickle.dumps(card)).points(X), points)


def test_a_trend_adds_the_nearest_whole_number():
    card = with_lines(MODEL.to_points(), {"age from 20 to 60": -10})
    points = card.points(pd.DataFrame({"age": [0, 21, 22, 27, 58, 99]}))
    assert (points - points[0]).tolist() == [0, 0, -1, -2, -10, -10]


def test_points_keep_accuracy_and_monotone_effects():
    card = MODEL.to_points()
    assert roc_auc_score(Y, -card.points(X)) > roc_auc_score(Y, scores(MODEL, X)) - 0.001
    coarse = MODEL.to_points(double=2)
    assert (coarse.points(X.assign(age=X.age + 1)) <= coarse.points(X)).all()
    assert (coarse.points(X.assign(income=X.income * 1.1)) >= coarse.points(X)).all()
    assert scores(coarse, X).mean() == pytest.approx(scores(MODEL, X).mean(), abs=0.2)


def test_a_card_stays_one_when_refitted_and_not_when_fitted():
    card = MODEL.edit(add={"age>=70": 0.001}).to_points(double=30)
    assert len(card.rules_) == len(LINES)
    refitted = card.edit(drop=[2]).refit(X, Y)
    expected = MODEL.edit(drop=[2]).refit(X, Y).to_points(double=30)
    assert np.array_equal(refitted.points(X), expected.points(X))
    with pytest.raises(ValueError, match="classes of the card"):
        card.refit(X, X.job)
    with pytest.raises(ValueError, match="to_points"):
        card.fit(X, Y).points(X)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"odds": 0}, "odds"),
        ({"double": -20}, "double"),
        ({"double": 1e7}, "pass"),
        ({"label": "x"}, "one of"),
    ],
)
def test_absurd_scales_are_refused(options, cause):
    with pytest.raises(ValueError, match=cause):
        MODEL.to_points(**options)


def test_points_need_two_classes():
    with pytest.raises(ValueError, match="two classes"):
        RuleClassifier(max_rules=1).fit(X, X.job).to_points()


@pytest.mark.parametrize("is_card", [False, True])
def test_reasons_are_shapley_values_against_the_typical_row(is_card):
    model = MODEL.edit(add={"smoker and job!=clerk and income from 5000 to 900": 1.5})
    model = model.to_points() if is_card else model
    score = (lambda table: -model.points(table)) if is_card else model.decision_function
    rows = X.drop(columns="customer_id").iloc[100:140]
    typical = rows.assign(**{each.label: each.typical for each in model._schema.fields[:4]})
    expected = pd.DataFrame(0.0, rows.index, rows.columns)
    for order in (orders := [*permutations(rows.columns)]):
        table = typical.copy()
        for name in order:
            before, table[name] = score(table), rows[name]
            expected[name] += (score(table) - before) / len(orders)
    found = model.reasons(rows, k=2)
    assert [*found] == ["row", "rank", "column", "amount", "detail"]
    for row, amounts in expected.iterrows():
        best, own = amounts[amounts > 1e-9].nlargest(2), found[found.row == row]
        assert own.amount.tolist() == pytest.approx(best.tolist())
        assert amounts[own.column].tolist() == pytest.approx(best.tolist())
        assert own["rank"].tolist() == [1, 2][: len(best)]


def test_a_missing_cell_or_a_new_category_is_no_reason():
    table = pd.DataFrame({"age": [None], "income": [None], "job": ["pilot"], "smoker": [True]})
    assert MODEL.reasons(table).column.tolist() == ["smoker"]
    assert MODEL.reasons(table, label=False).empty
    assert MODEL.edit(add={"age is missing": 9}).reasons(table).column.tolist() == ["age", "smoker"]


def test_among_classes_reasons_speak_for_the_predicted_one():
    model, table = any_model(0, "three"), any_table(0)
    chosen, found = model.predict(table), model.reasons(table)
    for label in model.classes_:
        own = found[chosen[found.row] == label].reset_index(drop=True)
        assert own.equals(model.reasons(table[chosen == label], label=label)) or own.empty
    assert len(found) > len(table) / 2


def test_a_model_without_lines_has_no_reasons():
    assert RuleRegressor().fit(X, np.ones(len(X))).reasons(X).empty


def test_a_reason_says_what_about_the_cell_counted():
    table = X.assign(day=pd.date_range("2020-01-01", periods=len(X)))
    lines = ["age<30", "age>=70", "income is missing", "job!=clerk", "smoker", "day<2020-02-01"]
    model = RuleRegressor().fit(table, np.zeros(len(X))).edit(add=dict.fromkeys(lines, 1))
    rows = table[:2].assign(age=[21, 75], income=[None, 1], job=[" COOK", "new"], smoker=[1, 0])
    found = model.reasons(rows, 9)
    assert [dict(zip(own.column, own.detail, strict=True)) for _, own in found.groupby("row")] == [
        {"age": "low", "income": "missing", "job": "cook", "smoker": "true", "day": "early"},
        {"age": "high", "day": "early"},
    ]
