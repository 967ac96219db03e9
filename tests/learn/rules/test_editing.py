"""`edit`, `refit`, and conditions as text."""

import os

import numpy as np
import pandas as pd
import pytest

from fcars import RuleClassifier, RuleRegressor
from fcars.learn.rules._parsing import parse_line
from tests.learn.rules.cards import any_line, any_model, any_table, customers, scores, with_lines

X, Y = customers()
MODEL = with_lines(RuleClassifier(max_rules=1).fit(X, Y), ["age>=50", "smoker"]).refit(X, Y)
N_FUZZED = int(os.environ.get("FCARS_FUZZ", 300))


def test_an_edit_leaves_the_model_and_its_mean_score():
    before = str(MODEL)
    edited = MODEL.edit(drop=[0], add=["job=cook"])
    assert [rule.conditions for rule in edited.rules_] == [("smoker",), ("job=cook",)]
    assert scores(edited, X).mean() == pytest.approx(scores(MODEL, X).mean())
    assert edited.feature_importances_[0] == 0
    assert "not been fitted" in str(edited)
    refitted = edited.refit(X[["smoker", "job"]], Y)
    assert refitted.rules_[1].support == (X.job == "cook").sum()
    assert refitted.weights_[0, 1] > 0 == edited.weights_[0, 1]
    assert str(MODEL) == before


def test_refit_finds_planted_weights():
    big = customers(5000)[0]
    truth = 3 + 2 * ((big.age >= 65) & big.smoker) - np.clip((big.age - 25) / 35, 0, 1)
    lines = ["age>=65 and smoker", "age from 25 to 60"]
    model = with_lines(RuleRegressor(max_rules=1).fit(X, X.age), lines)
    assert model.refit(big, truth).weights_ == pytest.approx([2, -1], abs=0.03)
    years = np.resize([0.5, 3, 0], len(big))
    counts = model.set_params(loss="poisson").refit(big, np.exp(truth) * years, exposure=years)
    assert counts.predict(big) == pytest.approx(np.exp(truth), rel=0.02)


def test_refitting_to_the_same_rows_changes_nothing():
    for model in (RuleClassifier(max_rules=3).fit(X, Y), with_lines(MODEL, []).refit(X, Y)):
        assert scores(model.refit(X, Y), X) == pytest.approx(scores(model, X), abs=1e-4)


def test_refit_bears_lines_that_tell_nothing():
    model = MODEL.edit(add=["age>=200", "age<200", "not smoker"]).refit(X, Y)
    assert [rule.support for rule in model.rules_[2:4]] == [0, len(X)]
    assert model.weights_[0, 2:4] == pytest.approx(0, abs=1e-3)
    assert scores(model, X) == pytest.approx(scores(MODEL, X), abs=0.1)


def test_refit_takes_weights_as_repeats_and_keeps_monotone_effects():
    repeats = np.arange(len(X)) % 3
    rows = X.index.repeat(repeats)
    expected = MODEL.refit(X.loc[rows], Y[rows])
    assert MODEL.refit(X, Y, repeats).weights_ == pytest.approx(expected.weights_, abs=1e-5)
    held = MODEL.edit(add=["age<30"]).set_params(monotone={"age": -1}).refit(X, Y)
    assert (scores(held, X.assign(age=X.age + 10)) <= scores(held, X)).all()


@pytest.mark.parametrize(
    ("text", "query"),
    [
        (" age >= 65  AND smoker ", "age >= 65 and smoker"),
        ("not smoker and income<2.5e3", "not smoker and income < 2500"),
        ("smoker=0 and job == 'cook'", "not smoker and job == 'cook'"),
        ('job not in ("cook",nurse)', "job == 'clerk'"),
        ("age is not missing and job!=cook", "job != 'cook'"),
    ],
)
def test_lines_may_be_typed_loosely(text, query):
    assert MODEL.edit(add=[text]).transform(X)[:, -1].tolist() == X.eval(query).tolist()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"add": ["Agee>=3"]}, "did you mean 'age'"),
        ({"add": ["smoker and age>65"]}, "write age>=5, age<5"),
        ({"add": ["age<=65"]}, "write age>=5"),
        ({"add": ["age>=1,000"]}, "no condition"),
        ({"add": ["job=pilot"]}, '"clerk", "cook", "nurse"'),
        ({"add": ["job>=cook"]}, "without an order"),
        ({"add": ["smoker or age>=3"]}, "no condition"),
        ({"add": ["customer_id>=3"]}, "an identifier"),
        ({"add": ["age from 3 to 3"]}, "two different"),
        ({"add": ["log age from 0 to 3"]}, "above 0"),
        ({"add": ["age from 1 to 3 and income from 1 to 3"]}, "one trend"),
        ({"add": [""]}, "no column"),
        ({"add": ["age >= 50.0"]}, "already"),
        ({"add": [" and ".join(["smoker"] * 65)]}, "64 conditions"),
        ({"add": [f"income>={i}" for i in range(199)]}, "at most 200"),
        ({"add": {"job=cook": np.nan}}, "weight"),
        ({"drop": [2]}, "no line 2"),
    ],
)
def test_wrong_edits_are_refused(options, cause):
    with pytest.raises(ValueError, match=cause):
        MODEL.edit(**options)


def test_categories_may_begin_with_a_sign():
    sizes = ["<0", "0", "=0", ">=200"]
    table = pd.DataFrame({"x": pd.Categorical(sizes * 5, sizes, ordered=True)})
    model = with_lines(RuleRegressor().fit(table, np.ones(20)), ["x==0", "x<>=200", "x=<0"])
    assert model.transform(table[:4]).T.tolist() == [[0, 0, 1, 0], [1, 1, 1, 0], [1, 0, 0, 0]]


def test_a_category_with_a_comma_is_told_from_a_set():
    table = pd.DataFrame({"x": ["a", "b", "a, b"] * 5})
    model = with_lines(RuleRegressor().fit(table, np.ones(15)), ["x in (a, b)", "x in ('a, b')"])
    assert model.transform(table[:3]).T.tolist() == [[1, 1, 0], [0, 0, 1]]


def test_every_printed_line_is_read_back_and_no_text_breaks_the_reader():
    rng, n_read = np.random.default_rng(0), 0
    pieces = [*"()<>=!,'\" -.e0159\0é", " and ", "not ", "log ", " to "]
    pieces += ["inf", "9" * 400, "1e999", "e-320", "T9"]
    for seed in range(max(N_FUZZED // 100, 1)):
        model, table = any_model(seed, "number"), any_table(seed)[:8]
        for _ in range(100):
            line = any_line(rng, model._schema)
            texts = [condition.text(model._schema) for condition in line]
            read = parse_line(texts, model._schema)
            assert [each.text(model._schema) for each in read] == texts
            text = " and ".join(texts)
            assert (
                " and ".join(e.text(model._schema) for e in parse_line(text, model._schema)) == text
            )
            # Slips near the end more often leave a line that can be read.
            at = max(len(text) + 1 - rng.geometric(0.2), 0)
            text = text[:at] + pieces[rng.integers(len(pieces))] + text[at + rng.integers(3) :]
            try:
                edited = with_lines(model, {text: 1})
            except ValueError:
                continue
            assert np.isfinite(scores(edited, table)).all(), text
            assert str(edited)
            n_read += 1
    assert n_read > N_FUZZED / 100


def test_weights_are_given_as_the_card_prints_them():
    tariff = RuleRegressor(loss="poisson", max_rules=1).fit(X, Y.astype(int))
    ratios = tariff.edit(add={"job=nurse": 1.2}).predict(X) / tariff.predict(X)
    assert ratios == pytest.approx(np.where(X.job == "nurse", 1.2, 1))
    with pytest.raises(ValueError, match="factor must be above 0"):
        tariff.edit(add={"job=nurse": 0})
    card = RuleClassifier(max_rules=1).fit(X, Y).to_points()
    gains = card.edit(add={"job=nurse": -15}).points(X) - card.points(X)
    assert gains.tolist() == np.where(X.job == "nurse", -15, 0).tolist()


def test_case_counts_only_between_categories_that_differ_in_nothing_else():
    table = X.assign(home=np.resize(["rent", "own", "Own"], len(X)))
    model = RuleRegressor().fit(table, np.zeros(len(X)))
    edited = model.edit(add=["home=Rent", "home in ('RENT', Own)"])
    assert [rule.conditions for rule in edited.rules_] == [("home=rent",), ("home in (rent, Own)",)]
    with pytest.raises(ValueError, match=r"categories .*own"):
        model.edit(add=["home=OWN"])
