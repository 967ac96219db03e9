"""`evaluate` beside scikit-learn's measures, and the report in a real browser."""

import pickle
import re
import subprocess

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from scipy.stats import ks_2samp
from sklearn import metrics

from fcars import RuleClassifier, RuleRegressor, load_model
from tests.learn.rules.cards import KINDS, any_model, any_table, customers, with_lines
from tests.support import FIXTURES

X, Y = customers(3000)
NEW, NEW_Y = customers(2000, seed=1)
LINES = ["age from 20 to 80", "log income from 20000 to 500", "smoker", "job=cook"]
YEARS = np.resize([0.5, 1, 2], len(NEW))
QUARTERS = pd.Series(np.arange(len(NEW)) // 500, name="quarter").map("Q{}".format)


def fitted(model, y):
    return with_lines(model.set_params(max_rules=1).fit(X, y), LINES).refit(X, y)


MODEL = fitted(RuleClassifier(), Y)


def test_the_measures_of_two_classes():
    found = MODEL.evaluate(NEW, NEW_Y).loc["all"]
    chances = MODEL.predict_proba(NEW)[:, 1]
    assert found[
        ["rows", "actual", "predicted", "auc", "ks", "log_loss"]
    ].tolist() == pytest.approx(
        [
            *(len(NEW), NEW_Y.mean(), chances.mean()),
            metrics.roc_auc_score(NEW_Y, chances),
            ks_2samp(chances[NEW_Y], chances[~NEW_Y]).statistic,
            metrics.log_loss(NEW_Y, chances),
        ]
    )
    gaps = (NEW_Y - chances).groupby(pd.qcut(chances, 10, labels=False)).mean()
    assert found.calibration_error == pytest.approx(gaps.abs().mean(), abs=0.002)


def test_the_measures_of_several_classes_of_numbers_and_of_counts():
    model, truth = fitted(RuleClassifier(), X.age // 30 + Y), NEW.age // 30 + NEW_Y
    found, chances = model.evaluate(NEW, truth).loc["all"], model.predict_proba(NEW)
    assert found.accuracy == pytest.approx(model.score(NEW, truth))
    assert found.auc == pytest.approx(metrics.roc_auc_score(truth, chances, multi_class="ovr"))
    assert found.log_loss == pytest.approx(metrics.log_loss(truth, chances))

    model = fitted(RuleRegressor(), Y * 1.0)
    found, predicted = model.evaluate(NEW, NEW_Y).loc["all"], model.predict(NEW)
    assert found.r2 == pytest.approx(model.score(NEW, NEW_Y))
    assert found.rmse == pytest.approx(metrics.root_mean_squared_error(NEW_Y, predicted))
    assert found.mae == pytest.approx(metrics.mean_absolute_error(NEW_Y, predicted))

    model = fitted(RuleRegressor(loss="poisson"), Y * 1.0)
    counts = np.random.default_rng(0).poisson(model.predict(NEW, YEARS))
    found = model.evaluate(NEW, counts, exposure=YEARS).loc["all"]
    rates = counts / YEARS, model.predict(NEW)
    assert found.actual == pytest.approx(counts.sum() / YEARS.sum())
    assert found.deviance_explained == pytest.approx(
        metrics.d2_tweedie_score(*rates, sample_weight=YEARS, power=1)
    )


def test_each_group_is_judged_as_it_would_be_alone():
    by = QUARTERS.mask(QUARTERS == "Q1")
    found = MODEL.evaluate(NEW, NEW_Y, by)
    assert found.index[:3].tolist() == ["Q0", "Q2", "Q3"]
    for row, rows in [(1, by == "Q2"), (3, by.isna())]:
        alone = MODEL.evaluate(NEW[rows], NEW_Y[rows])
        assert found.iloc[row].tolist() == pytest.approx(alone.iloc[0].tolist())
    in_polars = MODEL.evaluate(pl.DataFrame(NEW.to_dict("list")), NEW_Y, "job")
    assert in_polars.to_numpy() == pytest.approx(MODEL.evaluate(NEW, NEW_Y, NEW.job).to_numpy())


def test_weights_are_repeated_rows():
    repeats = np.arange(len(NEW)) % 3
    rows = NEW.index.repeat(repeats)
    found = MODEL.evaluate(NEW, NEW_Y, "job", sample_weight=repeats)
    expected = MODEL.evaluate(NEW.loc[rows], NEW_Y[rows], "job")
    assert found.to_numpy() == pytest.approx(expected.to_numpy())


def test_each_lines_rows_and_outcome():
    found = MODEL.evaluate(NEW, NEW_Y, QUARTERS, lines=True).loc["Q2", 2]
    rows = NEW.smoker & (QUARTERS == "Q2")
    assert found[["conditions", "rows", "share"]].tolist() == [
        "smoker",
        rows.sum(),
        rows.sum() / 500,
    ]
    assert found.actual == pytest.approx(NEW_Y[rows].mean())


def test_stability_is_against_the_training_rows(tmp_path):
    assert MODEL.evaluate(NEW, NEW_Y).filter(like="psi").max(axis=None) < 0.03
    shifted = NEW.assign(smoker=np.arange(len(NEW)) % 10 < 8)
    before, now = np.array([[X.smoker.mean(), 1 - X.smoker.mean()], [0.8, 0.2]])
    MODEL.to_points().save(tmp_path / "m.json")
    for model in (MODEL, load_model(tmp_path / "m.json")):
        found = model.evaluate(shifted, NEW_Y).loc["all"]
        assert found["psi smoker"] == pytest.approx((now - before) @ np.log(now / before), 1e-3)
        assert found["psi age"] < 0.03 < found.psi
    # Nothing says how the scores of an edited card were spread.
    assert np.isnan(MODEL.edit(drop=[0]).evaluate(NEW, NEW_Y).psi["all"])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"y": NEW_Y.map({True: "yes", False: "no"})}, "none of the model's classes"),
        ({"by": "quarter"}, "quarter"),
        ({"by": QUARTERS[1:]}, "a value for each"),
        ({"exposure": YEARS}, "for counts"),
        ({"held_out": np.zeros(len(NEW))}, "shape"),
        ({"path": "r.pdf"}, ".html"),
        ({"X": NEW[:4], "y": NEW_Y[:4]}, "under 5"),
    ],
)
def test_refusals(options, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match=cause):
        MODEL.report(**{"X": NEW, "y": NEW_Y, "path": "r.html"} | options)
    assert not [*tmp_path.iterdir()]


@pytest.fixture
def show(visit, tmp_path):
    def open_report(model, table, y, **options):
        model.report(table, y, tmp_path / "r.html", **options)
        return visit(tmp_path / "r.html")

    return open_report


def cells(page, selector):
    return [row.split("\t") for row in page.locator(f"{selector} tbody tr").all_inner_texts()]


def test_the_report_shows_what_evaluate_finds_and_prints_whole(show, tmp_path):
    page = show(MODEL, NEW, NEW_Y, by=QUARTERS)
    assert "Nothing stands out" in page.inner_text(".findings")
    expected = MODEL.evaluate(NEW, NEW_Y, QUARTERS)
    assert [[row[0], row[4]] for row in cells(page, "#groups .total")[:-1]] == [
        [quarter, f"{auc:.3f}"] for quarter, auc in expected.auc.items()
    ]
    assert sum(int(row[2]) for row in cells(page, "#calibration")) == len(NEW)
    assert [plot.bounding_box()["height"] > 100 for plot in page.locator("svg").all()] == [True] * 2
    page.pdf(path=tmp_path / "r.pdf", format="A4")
    printed = subprocess.check_output(["pdftotext", tmp_path / "r.pdf", "-"], text=True)
    assert all(text in printed for text in [*LINES, *page.locator("h2").all_inner_texts()])


def test_the_report_points_out_a_shift_and_a_period_that_went_wrong(show):
    table = NEW.assign(age=NEW.age.mask(QUARTERS == "Q1", NEW.age.clip(60)))
    y = NEW_Y.mask(QUARTERS == "Q3", np.arange(len(NEW)) % 2 == 0).astype(bool)
    findings = show(MODEL, table, y, by=QUARTERS).inner_text(".findings")
    assert re.search("weaker .*Q3", findings)
    assert re.search("age .*Q1", findings)
    assert not re.search("Q0|Q2|income", findings)
    assert "training rows" in show(MODEL, X, Y).inner_text(".findings")


@pytest.mark.parametrize("label", [False, True])
def test_the_bands_of_the_score_speak_of_the_cards_own_class(show, label):
    page = show(MODEL.to_points(label=label), NEW, NEW_Y)
    first, *_, last = cells(page, ".columns table:first-child")
    low, predicted = (float(cell.strip("<%")) for cell in (first[0], first[-1]))
    assert predicted < low if label else 400 < low < 600 and predicted > float(last[-1][:-1])
    assert "missing" not in page.inner_text(".columns")


def test_the_report_holds_no_row_and_no_small_group(show):
    table = NEW.set_axis([f"person {row}" for row in NEW.index]).assign(branch="main")
    table.iloc[:3, -1], table.iloc[3:9, -1], table.iloc[9:11, 2] = "tiny", "small", "astronaut"
    table["income"] = table.income.mask(table.index == "person 20", 987654)
    page = show(MODEL.edit(add={"income>=500000": 1}), table, NEW_Y, by="branch")
    assert not re.search("person|tiny|astronaut|987,?654", page.content())
    # Alone, the three rows could be worked out from the total.
    assert [row[:2] for row in cells(page, "#groups .total")] == [
        ["main", "1,991"],
        ["(2 others)", "9"],
        ["All rows", "2,000"],
    ]
    assert set(cells(page, "#lines")[-1][3:]) == {"\N{EN DASH}"}


@pytest.mark.parametrize(("seed", "kind"), [*enumerate(KINDS)])
def test_any_model_has_a_report_in_which_text_stays_text(show, seed, kind):
    model, table = any_model(seed, kind), any_table(seed)
    y = np.resize(getattr(model, "classes_", [0, 1, 4]), len(table))
    tagged = pd.Series(np.resize(["<script>alert(1)</script>", "$x$ </svg><i>"], len(table)))
    page = show(model, table, y, by=table.iloc[:, 7] if seed % 2 else tagged.rename("<u>"))
    assert page.locator("script, u, td > i:not([class])").count() == 0
    assert page.locator("svg").count() == 2
    assert not re.search(r"\b(nan|inf)\b", page.inner_text("body"))
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_rows_of_no_weight_leave_a_sparse_table_as_they_leave_a_dense_one():
    rng = np.random.default_rng(0)
    table, weights = rng.integers(3, size=(200, 3)).astype(float), rng.integers(2, size=200)
    y = table[:, 0] + rng.normal(size=200) > 1
    model = RuleClassifier(max_rules=2).fit(table, y)
    found = model.evaluate(sparse.csr_array(table), y, sample_weight=weights)
    pd.testing.assert_frame_equal(found, model.evaluate(table[weights > 0], y[weights > 0]))


def policies():
    """Eight rows that sum up many claims."""
    years = np.array([9000, 300, 200, 400, 8000, 100, 500, 300])
    young = np.arange(8) >= 4
    claims = (years * np.where(young, 0.2, 0.1)).round()
    return pd.DataFrame({"young": young, "years": years, "claims": claims})


def tariff():
    table = policies()
    model = RuleRegressor(loss="poisson").fit(table[["young"]], table.claims, exposure=table.years)
    return with_lines(model, ["young"]).refit(table, "claims", exposure="years")


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_a_tariff_remembers_its_exposure(tmp_path):
    table, model = policies(), tariff()
    model.save(tmp_path / "m.json")
    models = [
        model,
        model.edit(),
        load_model(tmp_path / "m.json"),
        pickle.loads(pickle.dumps(model)),
    ]
    models += [load_model(FIXTURES / "model-files-v1" / "exposure.json")]
    models += [pickle.loads((FIXTURES / "rule-models-v2-exposure.pickle").read_bytes())]
    for each in models:
        for call in (
            each.refit,
            each.evaluate,
            each.score,
            lambda *a, m=each: m.report(*a, tmp_path / "r.html"),
        ):
            with pytest.raises(ValueError, match="fitted with exposure"):
                call(table, table.claims)
        assert each.predict(table)[[0, 4]] == pytest.approx([0.1, 0.2], rel=0.2)
        assert each.evaluate(table, "claims", exposure=1).actual.item() == table.claims.mean()
    model.fit(table[["young"]], table.claims).evaluate(table, "claims")


@pytest.mark.parametrize("library", [pd.DataFrame, pl.from_pandas])
def test_the_target_and_the_exposure_may_be_names(library):
    table, model = policies(), tariff()
    expected = model.evaluate(table, table.claims, exposure=table.years)
    assert model.evaluate(library(table), "claims", exposure="years").equals(expected)
    assert model.predict(library(table), "years") == pytest.approx(
        model.predict(table) * table.years
    )
    model.fit(library(table[["years", "young"]]), table.claims, exposure="years")
    assert model.feature_names_in_.tolist() == ["young"]
    with pytest.raises(ValueError, match="column that exposure uses"):
        model.evaluate(library(table), "claims", exposure="months")
    both = library(NEW.assign(late=NEW_Y))
    assert MODEL.evaluate(both, "late").equals(MODEL.evaluate(NEW, NEW_Y))
    assert str(MODEL.refit(both, "late")) == str(MODEL.refit(NEW, NEW_Y))


def test_a_tariff_is_scored_on_its_expected_counts():
    table, model = policies(), tariff()
    errors = table.claims - model.predict(table) * table.years
    expected = 1 - np.mean(errors**2) / np.var(table.claims)
    assert model.score(table, table.claims, exposure="years") == pytest.approx(expected)


def test_the_ranking_of_counts_is_judged_by_their_events(show):
    def findings(table):
        return show(tariff(), table, "claims", exposure="years").inner_text(".findings")

    assert "do not show" not in findings(policies())
    assert "do not show" in findings(policies().assign(claims=[1, 0, 0, 0, 2, 0, 0, 0]))


def test_segments_are_not_said_to_have_shifted(show):
    assert "Nothing stands out" in show(MODEL, NEW, NEW_Y, by="job").inner_text(".findings")
    page = show(MODEL, NEW.assign(age=NEW.age.clip(60)), NEW_Y, by="job")
    shifts = [text for text in page.locator(".findings li").all_inner_texts() if "shift" in text]
    assert [text.startswith("Overall") for text in shifts] == [True, True]
    assert "age" in shifts[1]
    assert "job" not in shifts[1]


def test_periods_do_not_shift_in_their_own_column(show):
    def dated(table):
        return table.assign(year=2020 + np.arange(len(table)) % 4)

    model = RuleClassifier(max_rules=1).fit(dated(X), Y)
    model = with_lines(model, [*LINES, "year>=2022"]).refit(dated(X), Y)
    assert "Column year" not in show(model, dated(NEW), NEW_Y, by="year").inner_text(".findings")
