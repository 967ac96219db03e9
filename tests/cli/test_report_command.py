"""From a saved model to its validation, and to SQL."""

import io

import numpy as np
import pandas as pd
import pytest

import fcars
from tests.learn.rules.cards import KINDS, any_model, any_table, customers

X, Y = customers(300)


@pytest.fixture
def model(folder):
    model = fcars.RuleClassifier(max_rules=2).fit(X, np.where(Y, "yes", "no"))
    model.save("m.json")
    X.assign(late=np.where(Y, "yes", "no")).to_csv("t.csv", index=False)
    return model


def figures(result):
    return pd.read_json(io.StringIO(result.stdout), lines=True).iloc[:, 1:].to_numpy(float)


@pytest.mark.parametrize(("seed", "kind"), [*enumerate(KINDS)])
def test_report_agrees_with_python(fcars_cli, monkeypatch, seed, kind):
    monkeypatch.setattr("fcars.learn.rules._scoring._BATCH_ROWS", 70)
    model, table, rng = any_model(seed, kind), any_table(seed), np.random.default_rng(0)
    model.save("m.json")
    table["truth"] = rng.choice(getattr(model, "classes_", [0, 1, 4]), len(table))
    table["part"], table["w"] = rng.integers(3, size=(2, len(table)))
    table.to_parquet("t.parquet")
    table.to_csv("t.csv", index=False)
    expected = model.evaluate(table, table.truth, "part", sample_weight=table.w).to_numpy(float)
    for name in ("t.parquet", "t.csv"):
        result = fcars_cli(f"report m.json {name} --target TRUTH --by part --weight w --jsonl")
        assert figures(result) == pytest.approx(expected, rel=1e-4, abs=1e-5, nan_ok=True)
        assert f'0 in "w" are left out: {(table.w == 0).sum()} of' in result.stderr


def test_report_reads_outcomes_and_dates_as_people_write_them(fcars_cli, folder, model):
    table = X.assign(late=np.where(Y, " Yes", "NO"), day=pd.date_range("2024", periods=len(X)))
    table.loc[:1, "late"] = ["NA", ""]
    table.to_csv("t.csv", sep=";", decimal=",", date_format="%d/%m/%Y", index=False)
    result = fcars_cli("report m.json t.csv --target late --by day --out r.html")
    assert 'rows with no "late" are left out: 2' in result.stderr
    assert result.stdout.splitlines()[1].split()[:3] == ["2024-01", "29", f"{Y[2:31].mean():.4f}"]
    assert "2024-10" in (folder / "r.html").read_text("utf-8")
    expected = model.evaluate(X[2:], np.where(Y, "yes", "no")[2:]).auc.item()
    lines = fcars_cli("report m.json t.csv --target late").stdout.splitlines()
    assert ["auc", f"{expected:.4f}"] in map(str.split, lines)


def test_a_saved_model_becomes_the_sql_that_fit_writes(fcars_cli, folder, model):
    fcars_cli("convert m.json m.sql --dialect postgres")
    assert (folder / "m.sql").read_text("utf-8") == model._select_list(dialect="postgres") + "\n"


def test_refusals(refusal, model):
    for line, message in [
        ("report m.json t.csv --target job", "none of the model's classes"),
        ("report m.json t.csv --target nothing", "nothing"),
        ("report m.json t.csv --target late --out r.csv", ".html"),
        ("report m.json t.csv --target late --exposure income", "counts"),
        ("report m.json t.csv --target late --weight job", "must be numbers"),
        ("evaluate m.json t.csv", "fcars report m.json"),
        ("evaluate m.json t.csv --target late", "fcars report m.json"),
        ("convert m.json", "name the file"),
        ("convert m.json m.cxt", ".sql"),
        ("convert m.json m.sql --scale", "--scale is for a context"),
        ("convert zoo.csv m.sql --dialect postgres", "for a model"),
    ]:
        assert message in refusal(line)


@pytest.mark.parametrize(
    ("line", "warning"),
    [
        ("fit --exposure years --cv 2", '"years" are left out: 20 of 60'),
        ("fit --exposure years --weight w --cv 2", '"w" or "years" are left out: 40 of 60'),
        ("subgroups --weight w", '"w" are left out: 30 of 60'),
    ],
)
def test_rows_of_no_weight_or_exposure_are_counted_aloud(fcars_cli, line, warning):
    table = pd.DataFrame({"years": [0, 1, 2] * 20, "w": [0, 1] * 30, "kind": [*"aabbc"] * 12})
    table.assign(claims=table.years * 2).to_csv("t.csv", index=False)
    assert warning in fcars_cli(f"{line} t.csv --target claims").stderr
