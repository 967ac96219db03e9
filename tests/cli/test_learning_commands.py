"""fit, subgroups, evaluate and demo."""

import json
import pickle
import re

import duckdb
import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits, load_iris
from sklearn.model_selection import KFold, StratifiedKFold, cross_val_score, cross_validate

import fcars


@pytest.fixture
def flowers(folder):
    """A table as users have it, with text, names and missing values."""
    iris = load_iris(as_frame=True)
    table = iris.data.assign(bed=np.resize(["north", "south", None], 150))
    table.iloc[::7, 0] = np.nan
    table["Species"] = iris.target_names[iris.target]
    table.loc[0, "Species"] = None
    table.rename_axis("id").to_csv("flowers.csv", sep=";", decimal=",")
    return table


def test_evaluate_agrees_with_scikit_learn(fcars_cli, flowers):
    result = fcars_cli("evaluate flowers.csv --target species --cv 2 --jsonl --n-jobs 1")
    assert 'rows with no "Species" are left out: 1' in result.stderr
    scores = {row["model"]: row for row in map(json.loads, result.stdout.splitlines())}
    assert scores["majority class"]["balanced_accuracy"] == pytest.approx(1 / 3)
    members = [row["accuracy"] for name, row in scores.items() if name.startswith("member: ")]
    assert len(members) > 2
    assert min(*members, scores["RMCSClassifier"]["accuracy"]) > 0.8
    assert scores["RuleClassifier"]["auc"] > 0.9

    features = flowers[1:].drop(columns="Species").astype({"bed": "category"})
    expected = cross_validate(
        fcars.FactorClassifier(),
        features,
        flowers["Species"][1:],
        cv=StratifiedKFold(2, shuffle=True, random_state=0),
        scoring={
            "accuracy": "accuracy",
            "balanced_accuracy": "balanced_accuracy",
            "auc": "roc_auc_ovr",
        },
    )
    for metric in ("accuracy", "balanced_accuracy", "auc"):
        by_fold = expected[f"test_{metric}"]
        assert scores["FactorClassifier"][metric] == pytest.approx(by_fold.mean())
        assert scores["FactorClassifier"][f"{metric}_std"] == pytest.approx(by_fold.std(ddof=1))


@pytest.mark.parametrize(
    ("text", "flags", "cause"),
    [
        ("x,class\n1,a\n2,b\n", "--target clas", 'did you mean "class"?'),
        ("class\na\nb\n", "--target class", "no column to predict"),
        ("x,class\n1,a\n2,b\n", "--target class", "5 folds need two classes"),
        ("x,y\n1,a\n2,b\n3,c\n", "--target y", "3 different values in 3 rows are no classes"),
        ("x,y\n1,0.1\n2,0.2\n3,0.3\n", "--target y", "5 folds need at least 10 rows"),
        ("x,y\n1,a\n2,b\n", "--target y --task number", "does not hold numbers"),
        ("x,y\n", "--target y", "the table has no rows"),
    ],
)
def test_evaluate_refuses_what_cannot_be_classified(refusal, folder, text, flags, cause):
    (folder / "table.csv").write_text(text)
    assert cause in refusal(f"evaluate table.csv {flags}")


def test_evaluate_keeps_classes_that_differ_in_a_final_zero(fcars_cli, folder):
    (folder / "table.csv").write_text("x,class\n" + "0,v1\n1,v1.0\n" * 6)
    lines = fcars_cli("evaluate table.csv --target class --cv 2 --jsonl --n-jobs 1").stdout
    assert json.loads(lines.splitlines()[0])["accuracy"] == 0.5


@pytest.fixture
def houses(folder):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "rooms": rng.integers(1, 7, 400),
            "sold": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 1461, 400), "D"),
            "area": rng.choice(['"a", {b}', "=1+1", "west"], 400),
        }
    )
    table["price"] = (
        200 + 80 * (table.rooms >= 4) + 40 * (table.sold >= "2022") + rng.normal(0, 9, 400)
    )
    table.to_csv("houses.csv", index=False)
    return table


def test_evaluate_takes_a_number(fcars_cli, houses):
    result = fcars_cli("evaluate houses.csv --target price --drop sold --cv 2 --jsonl --n-jobs 1")
    assert "taken as a number" in result.stderr
    scores = {row["model"]: row for row in map(json.loads, result.stdout.splitlines())}
    folds = KFold(2, shuffle=True, random_state=0)
    expected = cross_val_score(
        fcars.RuleRegressor(), houses[["rooms", "area"]], houses.price, cv=folds
    )
    assert scores["RuleRegressor"]["r2"] == pytest.approx(expected.mean())
    assert scores["overall mean"]["r2"] <= 0 < scores["gradient boosting"]["r2"]


def test_fit_prints_and_saves_the_model(fcars_cli, folder, houses):
    X, y = houses.drop(columns="price"), houses.price
    model = fcars.RuleRegressor(max_rules=2).fit(X, y)
    line = "fit houses.csv --target price --max-rules 2 --cv 2"
    printed = fcars_cli(f"{line} --out m.pkl --plot m.png").stdout
    assert printed.startswith(model.to_text())
    assert "2022-01-01" in printed
    assert float(re.search(r"cross-validated +([\d.]+) ±", printed)[1]) > 85
    assert pickle.loads((folder / "m.pkl").read_bytes()).predict(X) == pytest.approx(
        model.predict(X)
    )
    assert (folder / "m.png").read_bytes().startswith(b"\x89PNG")
    fcars_cli(f"{line} --out m.sql")
    scores = duckdb.sql(f"SELECT {(folder / 'm.sql').read_text()} FROM 'houses.csv'").df()["score"]
    assert scores.to_numpy() == pytest.approx(model.predict(X))


def test_fit_keeps_odd_class_names_as_text(fcars_cli, folder, houses):
    expected = ["conditions", "support", 'weight "a", {b}', "weight =1+1", "weight west"]
    fcars_cli("fit houses.csv --target area --cv 2 --max-rules 1 --out m.csv")
    assert [*pd.read_csv("m.csv")] == expected
    fcars_cli("fit houses.csv --target area --cv 2 --max-rules 1 --out m.jsonl")
    assert [*pd.read_json("m.jsonl", lines=True)] == expected


def test_the_task_can_be_said(fcars_cli, houses):
    line = "fit houses.csv --target rooms --cv 2 --max-rules 1"
    assert "taken as 6 classes; --task number" in fcars_cli(line).stderr
    assert "the predicted rooms" in fcars_cli(f"{line} --task number").stdout


def test_subgroups_agrees_with_the_function(fcars_cli, refusal, houses):
    found = fcars.subgroups(houses, "price", k=3, quality=0.7, direction="lower")
    line = "subgroups houses.csv --target PRICE --top 3 --quality 0.7 --direction lower"
    assert fcars_cli(line).stdout == f"{found!r}\n"
    rows = [*map(json.loads, fcars_cli(f"{line} --jsonl --permutations 9").stdout.splitlines())]
    assert [tuple(row["conditions"]) for row in rows] == [each.conditions for each in found]
    assert rows[0]["p_value"] == 0.1
    assert (
        "where rooms=4 is" in fcars_cli("subgroups houses.csv --target rooms --positive 4").stdout
    )
    assert (
        "where area=west" in fcars_cli("subgroups houses.csv --target area --positive West").stdout
    )
    assert "with --positive" in refusal("subgroups houses.csv --target area")
    assert "must end in" in refusal(f"{line} --plot picture.txt")


def test_the_demo_computes_every_part(fcars_cli):
    result = fcars_cli("demo")
    assert result.stderr == ""
    assert re.findall(r"^(\d)\. ", result.stdout, re.MULTILINE) == list("12345")
    digits = fcars.Context(load_digits().data >= 4)
    assert int(re.search(r"([\d,]+) concepts", result.stdout)[1].replace(",", "")) > 10**7
    assert f"and {len(fcars.factorize(digits))} all" in result.stdout
    assert re.search(r"subgroups? where progress is high", result.stdout)
    assert "score for tumour=malignant" in result.stdout
    assert not re.search(r"\bx\d", result.stdout)
    for model in ("RuleClassifier", "FactorClassifier", "gradient boosting", "RMCSClassifier"):
        assert float(re.search(rf"^{model} +([\d.]+) ± ", result.stdout, re.MULTILINE)[1]) > 85
