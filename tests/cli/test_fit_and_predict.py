"""From a file to a saved model, and from that to scores."""

import io
import re

import numpy as np
import pandas as pd
import pytest

import fcars
from fcars.cli._folds import folds
from tests.learn.rules.cards import KINDS, any_model, any_table, customers, with_lines

X, Y = customers(300)
LINES = {"income from 1000.5 to 5000": -2, "job=cook": 1, "smoker": 1, "job is missing": 0.3}
QUICK = "--cv 2 --max-rules 2 --n-jobs 1"


@pytest.fixture
def model(folder):
    model = with_lines(fcars.RuleClassifier(max_rules=1).fit(X, Y), LINES)
    model.save("m.json")
    X.assign(late=Y).to_csv("t.csv", index=False)
    return model


def printed(result):
    return pd.read_csv(io.StringIO(result.stdout))


@pytest.mark.parametrize(("seed", "kind"), [*enumerate(KINDS)])
def test_predict_agrees_with_python(fcars_cli, monkeypatch, seed, kind):
    monkeypatch.setattr("fcars.learn.rules._scoring._BATCH_ROWS", 70)
    model, table = any_model(seed, kind), any_table(seed)
    model.save("m.json")
    table.iloc[::9, 4] = "new"
    table = table.iloc[:, ::-1].assign(key=[f"{row:04}" for row in range(len(table))])
    table.to_parquet("t.parquet")
    table.to_csv("t.csv", index=False)
    reasons = model.reasons(table, 2).pivot_table("column", "row", "rank", aggfunc="first")
    details = model.reasons(table, 2).query("rank == 2").set_index("row").detail
    for name in ("t.parquet", "t.csv"):
        fcars_cli(f"predict m.json {name} --id KEY --reasons 2 --out s.parquet")
        found = pd.read_parquet("s.parquet")
        assert found.key.tolist() == table.key.tolist()
        assert found.reason_2.dropna().to_dict() == reasons[2].dropna().to_dict()
        assert found.detail_2.dropna().to_dict() == details.to_dict()
        if kind in ("number", "count"):
            assert found.prediction.to_numpy() == pytest.approx(model.predict(table), abs=1e-5)
            continue
        assert found.prediction.tolist() == model.predict(table).tolist()
        for label, chances in zip(model.classes_, model.predict_proba(table).T, strict=True):
            assert np.allclose(found.get(f"probability_{label}", chances), chances, atol=1e-5)
        assert len(found.filter(like="probability").columns) == (3 if kind == "three" else 1)
        assert kind != "card" or found.points.tolist() == model.points(table).tolist()


def test_predict_reads_files_as_people_save_them(fcars_cli, folder, model):
    table = X.assign(income=X.income + 0.25)
    table.to_excel("a.xlsx", index=False)
    table.rename(columns=str.upper).to_csv("b.csv", sep=";", decimal=",", index=False)
    spelt = table.assign(job=" " + X.job.str.title(), smoker=np.where(X.smoker, "Y", "N"))
    spelt.assign(income=table.income.map("${:,}".format)).to_csv("c.csv.gz", index=False)
    for name in ("a.xlsx", "b.csv", "c.csv.gz"):
        result = fcars_cli(f"predict m.json {name}")
        assert printed(result).score.to_numpy() == pytest.approx(model.decision_function(table))
        assert "No cell" in result.stderr


def test_predict_counts_missing_and_new_cells(fcars_cli, folder, model):
    (folder / "n.csv").write_text("id,income,job,smoker\n=1,,pilot,1\n2,?,NA,0\n3,9,cook,0\n")
    result = fcars_cli("predict m.json n.csv --id id")
    counts = [line.split() for line in result.stderr.splitlines()[2:]]
    assert counts == [["income", "2", "0"], ["job", "1", "1"]]
    expected = model.decision_function(pd.read_csv("n.csv"))
    assert printed(result).score.to_numpy() == pytest.approx(expected)
    assert printed(result).id[0] == "'=1"
    fcars_cli("predict m.json n.csv --out s.jsonl")
    assert pd.read_json("s.jsonl", lines=True).score.to_numpy() == pytest.approx(expected)
    (folder / "n.csv").write_text("income,job,smoker\n")
    assert fcars_cli("predict m.json n.csv").stdout == "prediction,score,probability_True\n"


def test_predict_writes_whole_or_not_at_all(refusal, folder, model, monkeypatch):
    monkeypatch.setattr("fcars.learn.rules._scoring._BATCH_ROWS", 70)
    X.astype({"income": object}).assign(
        income=lambda t: t.income.mask(t.index == 250, "lots")
    ).to_csv("n.csv")
    (folder / "s.parquet").write_text("old")
    for out in ("--out s.parquet", "--out s.csv", ""):
        assert "'income', row 251: \"lots\"" in refusal(f"predict m.json n.csv {out}")
    assert (folder / "s.parquet").read_text() == "old"
    assert not [*folder.glob("s.csv"), *folder.glob(".*")]


def test_dates_are_read_as_at_the_fit_unless_the_file_tells(fcars_cli, folder):
    days = pd.Series(pd.date_range("2024-01-01", periods=200).strftime("%d/%m/%Y"))
    pd.DataFrame({"day": days, "y": days.index >= 91}).to_csv("t.csv", index=False)
    fcars_cli(f"fit t.csv --target y {QUICK} --out m.json")
    for cells, flag, expected in [
        ("02/06/2024", "", [True]),
        ("02/06/2024", "--month-first", [False]),
        ("02/06/2024\n06/20/2024", "", [False, True]),
    ]:
        (folder / "n.csv").write_text(f"day\n{cells}\n")
        assert printed(fcars_cli(f"predict m.json n.csv {flag}")).prediction.tolist() == expected


def test_a_model_of_an_array_takes_columns_by_position(fcars_cli, refusal):
    values = X[["income", "age"]].to_numpy()
    model = with_lines(fcars.RuleRegressor(max_rules=1).fit(values, X.age), {"x1>=50": 2})
    model.save("m.json")
    X[["customer_id", "income", "age"]].to_csv("t.csv", index=False)
    found = printed(fcars_cli("predict m.json t.csv --id customer_id")).prediction
    assert found.to_numpy() == pytest.approx(model.predict(values))
    assert "by position" in refusal("predict m.json t.csv")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("predict m.json t.csv --out s.txt", "ends in"),
        ("predict m.json t.csv --out t.csv", "input file"),
        ("predict m.json t.csv --drop job", '"job"'),
        ("predict m.json t.csv --exposure age", "counts"),
        ("predict t.csv m.json", "not valid JSON"),
        ("fit t.csv --target late --out m.joblib", "ends in .json"),
        ("fit t.csv --target late --out m", "ends in .json"),
        ("fit t.csv --target late --monotone age", "COLUMN=1"),
        ("fit t.csv --target late --monotone agee=1", 'did you mean "age"'),
        ("fit t.csv --target job --points", "two classes"),
        ("fit t.csv --target late --points --positive maybe", "one of"),
        ("fit t.csv --target late --weight job", "must be numbers"),
        ("fit t.csv --target late --weight age", "--weight-kind"),
        ("fit t.csv --target late --by job", "--report"),
        ("fit t.csv --target late --out m.sql --dialect oracle", "postgres"),
    ],
)
def test_refusals(refusal, model, line, cause):
    assert cause in refusal(line)


@pytest.mark.parametrize(
    ("cells", "classes"),
    [
        (["0", "1"], [0, 1]),
        (["false", "TRUE"], [False, True]),
        (["no", " yes", "no", "yes", "No", "NA", "no", "YES "], ["no", "yes"]),
        (["None", "Some"], ["None", "Some"]),
    ],
)
def test_the_target_keeps_its_own_labels(fcars_cli, folder, cells, classes):
    rows = (f"{row % 2},{row},{cell}\n" for row, cell in enumerate(cells * 40))
    (folder / "t.csv").write_text("x,n,y\n" + "".join(rows))
    fcars_cli(f"fit t.csv --target y {QUICK} --out m.json")
    predicted = fcars.load_model("m.json").predict(pd.read_csv("t.csv"))[:2].tolist()
    assert [*map(repr, predicted)] == [*map(repr, classes)]


def test_fit_makes_monotone_points_and_a_report(fcars_cli, folder, model):
    flags = "--monotone AGE=1 --points-scale 500 20 40 --positive false --drop job --by job"
    result = fcars_cli(f"fit t.csv --target late {QUICK} {flags} --out m.json --report r.html")
    table = X.drop(columns="job")
    expected = fcars.RuleClassifier(max_rules=2, monotone={"age": 1}).fit(table, Y)
    expected = expected.to_points(score=500, odds=20, double=40, label=False)
    assert result.stdout.startswith(str(expected))
    assert np.array_equal(fcars.load_model("m.json").points(X), expected.points(X))
    assert "nurse" in (folder / "r.html").read_text()


def test_fit_takes_exposure_and_weights(fcars_cli):
    rng = np.random.default_rng(0)
    table = X[["smoker"]].assign(years=rng.integers(0, 5, 300), w=rng.integers(0, 3, 300))
    table["claims"] = rng.poisson(table.years * (1 + 4 * X.smoker))
    table.to_csv("t.csv", index=False)
    result = fcars_cli(
        f"fit t.csv --target claims --exposure years --weight w {QUICK} --out m.json"
    )
    assert 60 < float(re.search(r"cross-validated +([\d.]+)", result.stdout)[1]) < 90
    model = fcars.RuleRegressor(loss="poisson")
    model.fit(X[["smoker"]], table.claims, table.w, exposure=table.years)
    found = printed(fcars_cli("predict m.json t.csv --exposure years")).prediction
    assert found.to_numpy() == pytest.approx(model.predict(table, table.years))


def test_copies_of_a_row_stay_in_one_fold_but_chance_twins_do_not():
    rng = np.random.default_rng(0)
    rows = rng.permutation(np.repeat(np.arange(100), 3))
    table, y = X.iloc[rows, :4], Y.to_numpy()[rows]
    parts = [*folds(table, y, 5, 0)]
    assert sorted(np.concatenate([test for _, test in parts])) == [*range(300)]
    assert not any(set(rows[train]) & set(rows[test]) for train, test in parts)
    shops = pd.DataFrame({"shop": np.arange(1200) % 60})
    for train, _ in folds(shops, rng.random(1200), 5, 0):
        assert shops.shop[train].nunique() == 60
