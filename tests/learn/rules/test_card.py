"""The printed card, its plot, and scoring in batches."""

import re
import tracemalloc

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy.special import expit

from fcars import RuleClassifier, RuleRegressor, load_model
from tests.learn.rules.cards import KINDS, any_model, any_table, customers, scores, with_lines

X, Y = customers()
BASE = RuleClassifier(max_rules=1).fit(X, Y)


def rows_of(model):
    return [re.split(r"\s{2,}", line.strip()) for line in str(model).splitlines() if line]


def test_a_model_prints_as_its_card_once_fitted():
    assert str(BASE) == BASE.to_text()
    assert str(RuleClassifier(max_rules=1)) == repr(BASE) == "RuleClassifier(max_rules=1)"


def test_trends_give_their_slopes():
    lines = {
        "age from 25 to 60": 1.4,
        "log income from 8000 to 1000": 0.9,
        "smoker and age from 40 to 30": -2,
    }
    text = str(with_lines(BASE, lines))
    assert "age from 25 to 60: +0.0400 for each unit above 25" in text
    assert "+0.300 for each halving" in text
    assert "-0.200 for each unit of age below 40" in text


def test_thresholds_on_a_column_become_bands_with_their_rows():
    lines = ["age>=60", "smoker", "age<30", "age>=45"]
    model = with_lines(BASE, lines).refit(X, Y)
    bands = [row[-3:] for row in rows_of(model) if re.match("age[<>]", row[-1])]
    assert [band[2] for band in bands] == [
        "age<30",
        "age>=30 and age<45",
        "age>=45 and age<60",
        "age>=60",
    ]
    for added, n_rows, text in bands:
        inside = X.query(text).assign(smoker=False)
        assert int(n_rows) == len(inside)
        assert scores(model, inside) - model.intercept_ == pytest.approx(float(added), abs=0.005)


def test_sets_on_a_column_become_groups_that_do_not_overlap(tmp_path):
    table = pd.DataFrame({"shop": np.resize([*"abcdefghia", None], len(X))})
    lines = ["shop in (a, b)", "shop not in (b, c, d)"]
    model = with_lines(RuleRegressor(max_rules=1).fit(table, X.age), lines).refit(table, X.age)
    model.weights_ = np.array([2.0, 0.5])
    model.save(tmp_path / "m.json")
    sizes = table.shop.fillna(model._schema.fields[0].typical).value_counts()
    assert [row for row in rows_of(load_model(tmp_path / "m.json")) if row[-1][:4] == "shop"] == [
        ["0+1", "+2.50", str(sizes["a"]), "shop=a"],
        ["0", "+2.00", str(sizes["b"]), "shop=b"],
        ["+0.00", str(sizes["c"] + sizes["d"]), "shop in (c, d)"],
        ["1", "+0.50", str(sizes[[*"efghi"]].sum()), "shop is any other"],
    ]


def test_the_card_says_what_missing_cells_score_and_what_was_left_out():
    model = with_lines(BASE, {"age from 20 to 80": 3, "job=clerk": 0.5}, intercept=0)
    age, added = re.search(r"age=(\S+) \((\S+)\)", str(model)).groups()
    blank = pd.DataFrame({"age": [np.nan, float(age)], "job": ["cook", "cook"]})
    assert scores(model, blank) == pytest.approx(float(added), abs=0.005)
    assert "job=clerk (+0.50)" in str(model)
    assert "customer_id (an identifier)" in str(model)


def test_counts_are_shown_as_multipliers():
    model = RuleRegressor(loss="poisson", max_rules=1).fit(X, Y.astype(int))
    model = with_lines(model, {"smoker": 1.5, "age from 20 to 40": 4}, np.log(0.07))
    text = str(model).replace("\N{MULTIPLICATION SIGN}", "*")
    assert text.startswith("Multiply")
    assert re.findall(r"\*[\d.]+", text)[:4] == ["*0.0700", "*1.50", "*4.00", "*1.072"]


@pytest.mark.parametrize("sizes", [(5, 200), (24_990, 24_000), (20, 24_900), (12_000, 13_000)])
def test_the_legend_spans_the_scores(sizes):
    table = pd.DataFrame({"a": [0, 0, 1, 1]})
    weights = [sizes[0], 25_000 - sizes[0], sizes[1], 25_000 - sizes[1]]
    model = RuleClassifier(weight_kind="counts").fit(table, [1, 0, 1, 0], weights)
    *_, ticks, chances = rows_of(model)
    chances = [float(chance[:-1]) / 100 for chance in chances[1:]]
    real = model.predict_proba(table)[:, 1]
    assert chances[0] <= real.min() < real.max() <= chances[-1]
    assert len(chances) <= 11
    assert real.min() < chances[2]
    assert expit(np.array(ticks[1:], float)) == pytest.approx(chances, rel=0.06)


def test_many_classes_stay_narrow_and_show_every_weight():
    model = RuleClassifier(max_rules=1).fit(X, "class " + (X.age // 3).astype(str))
    model = with_lines(model, [f"age>={age}" for age in range(25, 80, 4)])
    model.weights_ = np.random.default_rng(0).normal(size=model.weights_.shape)
    assert max(map(len, str(model).splitlines())) <= 120
    shown = [cell for row in rows_of(model) if row[0] == model.classes_[4] for cell in row[1:]]
    expected = [model.intercept_[4], *model.weights_[4]]
    assert np.array(shown, float) == pytest.approx(expected, abs=0.005)


def test_the_plot_draws_what_each_column_adds():
    lines = {"age from 25 to 60": 1.4, "age>=70": -1, "job=cook": 0.5, "smoker and age<30": 2}
    model = with_lines(BASE, lines, intercept=0)
    panels = {ax.get_title(): ax for ax in model.plot().figure.axes}
    ages, effects = max(
        (line.get_data() for line in panels["age"].lines), key=lambda xy: len(xy[0])
    )
    table = pd.DataFrame({"age": ages, "job": "clerk", "smoker": False})
    assert effects == pytest.approx(scores(model, table))
    assert [bar.get_width() for bar in panels["job"].patches] == [0, 0.5, 0, 0]
    assert [bar.get_width() for bar in panels["other lines"].patches] == [2]
    plt.close("all")


@pytest.mark.parametrize(("seed", "kind"), [*enumerate(KINDS)])
def test_any_model_has_every_view(seed, kind):
    model, table = any_model(seed, kind), any_table(seed)
    page = model._repr_html_()
    assert "<i>" not in page
    numbered = "+".join(re.findall(r"^ *([\d+]+)  ", str(model), re.MULTILINE)).split("+")
    assert {*map(str, range(len(model.rules_)))} <= {*numbered}
    explained = model.explain(table)
    sums = explained.filter(like="weight").groupby(explained.row).sum().to_numpy().squeeze()
    assert (np.exp(sums) if kind == "count" else sums) == pytest.approx(scores(model, table))
    if seed % 2 == 0:
        model.plot().figure.draw_without_rendering()
        plt.close("all")


@pytest.mark.parametrize("container", [pd.DataFrame, pl.DataFrame, pa.table])
def test_long_tables_are_scored_in_batches(container, monkeypatch):
    model = with_lines(BASE, {"age from 25 to 60": 1.4, "job=cook and smoker": 1})
    expected, reasons = scores(model, X), model.reasons(X)
    monkeypatch.setattr("fcars.learn.rules._scoring._BATCH_ROWS", 250)
    columns = X.to_dict("list")
    assert np.array_equal(scores(model, container(columns)), expected)
    assert model.reasons(container(columns)).equals(reasons)
    columns["age"] = ["30"] * 555 + ["old"] * 45
    with pytest.raises(ValueError, match="row 555"):
        model.predict(container(columns))


def test_scoring_holds_little_beside_its_result():
    model = with_lines(BASE, {f"age from {age} to 90": 0.1 for age in range(30)})
    table = pd.DataFrame({"age": np.arange(1_000_000) % 90})
    tracemalloc.start()
    result = scores(model, table)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * result.nbytes


def test_the_card_says_each_constraint_in_words():
    model = RuleClassifier(max_conditions=1, monotone={"age": 1, "income": -1}).fit(X, Y)
    for card in (model, model.to_points()):
        assert "chance of late=True never falls with age." in str(card)
        assert "chance of late=True never rises with income." in str(card)
        assert "check the sign" not in str(card)
    assert "chance of late=False never rises with age." in str(model.to_points(label=False))
    edited = str(model.edit(add={"age>=70": -5}))
    assert "never falls" not in edited
    assert re.search("against .* age", edited)
    wrong = RuleClassifier(monotone={"age": -1, "income": -1})
    for card in (model.edit().set_params(**wrong.get_params()).refit(X, Y), wrong.fit(X, Y)):
        assert re.search(r"check the sign .* age\.", str(card))


def test_categories_like_operators_are_quoted_and_read_back():
    bands = ["<25", "25-29", ">35", '="a"', "a, b"]
    table = pd.DataFrame({"Age": bands * 10})
    blank = RuleRegressor().fit(table, np.zeros(len(table)))
    for band, text in zip(bands, ['"<25"', "25-29", '">35"', """'="a"'""", '"a, b"'], strict=True):
        model = blank.edit(add={f"Age={text}": 1})
        assert f"  Age={text}\n" in str(model)
        assert model.predict(table).tolist() == (table.Age == band).tolist()


def test_the_notes_explain_just_the_marks_that_the_card_shows():
    model = with_lines(RuleClassifier(max_rules=1).fit(X, Y), ["age>=30", "age>=50"])
    assert re.search(r'"0\+1" .* lines 0 and 1', str(model))
    assert re.search(r" \? .*\"\?\"", str(model), re.DOTALL)
    assert "?" not in str(model.refit(X, Y))
    grouped = with_lines(model, ["job=cook", "job=nurse"]).refit(X, Y).edit(add=["job=clerk"])
    assert "?" not in str(grouped)
    assert "marks a band" not in str(grouped)
    assert "not been fitted, for line 2." in str(grouped)
