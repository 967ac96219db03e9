"""evaluate and demo."""

import json
import re

import numpy as np
import pytest
from sklearn.datasets import load_digits, load_iris
from sklearn.model_selection import StratifiedKFold, cross_validate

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

    features = flowers[1:].drop(columns="Species").astype({"bed": "category"})
    expected = cross_validate(
        fcars.FactorClassifier(),
        features,
        flowers["Species"][1:],
        cv=StratifiedKFold(2, shuffle=True, random_state=0),
        scoring=["accuracy", "balanced_accuracy"],
    )
    for metric in ("accuracy", "balanced_accuracy"):
        by_fold = expected[f"test_{metric}"]
        assert scores["FactorClassifier"][metric] == pytest.approx(by_fold.mean())
        assert scores["FactorClassifier"][f"{metric}_std"] == pytest.approx(by_fold.std(ddof=1))


@pytest.mark.parametrize(
    ("text", "flags", "cause"),
    [
        ("x,class\n1,a\n2,b\n", "--target clas", 'did you mean "class"?'),
        ("class\na\nb\n", "--target class", "no column to predict"),
        ("x,class\n1,a\n2,b\n", "--target class", "5 folds need two classes"),
        ("x,y\n1,0.1\n2,0.2\n3,0.3\n", "--target y", "3 different values in 3 rows are no classes"),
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


def test_the_demo_computes_all_four_parts(fcars_cli):
    result = fcars_cli("demo")
    assert result.stderr == ""
    assert re.findall(r"^(\d)\. ", result.stdout, re.MULTILINE) == list("1234")
    digits = fcars.Context(load_digits().data >= 8)
    assert f" {digits.count_concepts(0.2):,} hold at least 20%" in result.stdout
    assert f"all with {len(fcars.factorize(digits))}." in result.stdout
    for model in ("tree on factors", "RMCSClassifier"):
        assert float(re.search(rf"^{model} +([\d.]+) ± ", result.stdout, re.MULTILINE)[1]) > 85
