"""Every learner reads a column in one way, at fitting and at scoring."""

import datetime as dt
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import fcars
from fcars._native.running import Run
from fcars.learn._weights import read_weights
from fcars.tables.bins import BinnedTable
from fcars.tables.conditions import meets
from fcars.tables.schema import fit_schema

STEP = np.arange(120) % 4
Y = (STEP >= 2) * 10.0
DAYS = pd.date_range("2023-12-30", periods=4)
LATE = (DAYS + pd.Timedelta(hours=22)).tz_localize("America/New_York")


def fitted(cells):
    return fcars.RuleRegressor().fit(frame(cells), Y)


def frame(cells):
    return pd.DataFrame({"x": cells if len(cells) == len(Y) else pd.Series(cells).array.take(STEP)})


@pytest.mark.parametrize(
    ("cells", "later", "threshold"),
    [
        ([0.5, 0.6, 0.7, 0.8], np.array([0.5, 0.6, 0.7, 0.8], "float32"), "0.7"),
        (np.array([0.5, 0.6, 0.7, 0.8], "float16"), [0.5, 0.6, 0.7, 0.8], "0.7"),
        ([1, 2, np.inf, np.inf], ["1", "2", "inf", "inf"], "inf"),
        (2**62 + np.arange(4), pd.array(2**62 + np.arange(4), "Int64"), str(2**62 + 2)),
        (["1", " 2", "3.0 ", "4"], [1, 2, 3, 4], "3"),
        (["1%", "2%", "3%", "4%"], ["1%", "2", "3 %", "4%"], "3"),
        (["1,5", "2,5", "3,5", "1.004,5"], [1.5, 2.5, 3.5, 1004.5], "3"),
        (DAYS, DAYS.strftime("%Y-%m-%d"), "2024-01-01"),
        (DAYS.strftime("%Y-%m-%d"), DAYS.date, "2024-01-01"),
        (DAYS.strftime("%d/%m/%Y"), DAYS.as_unit("ns"), "2024-01-01"),
        (LATE, LATE.tz_convert("Asia/Tokyo"), "2024-01-01"),
        (LATE.astype(object), LATE.tz_convert("UTC").astype(str), "2024-01-01"),
        (pd.Categorical(DAYS, ordered=True), pd.Categorical(DAYS.as_unit("s")), "2024-01-01"),
        (pd.to_timedelta(range(4), "min"), [dt.timedelta(minutes=m) for m in range(4)], "100"),
        (pd.Categorical(list("dcba"), list("dcba"), ordered=True), list("DCBA"), "b"),
    ],
)
def test_a_column_means_the_same_however_it_is_held(cells, later, threshold):
    model = fitted(cells)
    assert model.rules_[0].conditions in [(f"x>={threshold}",), (f"x<{threshold}",)]
    assert pickle.loads(pickle.dumps(model)).predict(frame(later)) == pytest.approx(Y, abs=0.1)


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.Table.from_pandas])
@pytest.mark.parametrize(
    "cells",
    [LATE, ["a", "a", "b", "b"], pd.array([1, 2, 3, 4], "Int8"), [False, False, True, True]],
)
def test_other_frames_are_read_like_pandas(cells, convert):
    X = frame(cells).rename(columns={"x": "*"})
    X.iloc[0, 0] = None if X.dtypes.iloc[0].kind != "b" else False
    ours, theirs = (fcars.RuleRegressor().fit(table, Y) for table in (X, convert(X)))
    assert ours.rules_ == theirs.rules_
    assert np.array_equal(ours.predict(convert(X)), ours.predict(X))


@pytest.mark.parametrize(
    ("cells", "later"),
    [
        (["Oslo", "Oslo ", " Rome", "Rome"], ["oslo", "OSLO ", "rome", "Rome"]),
        (["01", "01", "02", "02"], [1, 1, 2, 2]),
        (["0", "0", "3+", "3+"], [0, 0.0, "3+", "3+"]),
        (pd.Categorical([7, 7, 9, 9]), ["7", "7.0", "9", "9"]),
    ],
)
def test_a_category_is_found_by_its_only_near_spelling(cells, later):
    model = fitted(cells)
    assert "=" in model.rules_[0].conditions[0].replace(">=", "")
    assert model.predict(frame(later)) == pytest.approx(Y, abs=0.1)


def test_categories_that_differ_in_case_stay_apart():
    assert fitted(["a", "a", "A", "A"]).predict(frame(["a", "a", "A", "A"])) == pytest.approx(
        Y, abs=0.1
    )


def test_a_stray_word_among_many_numbers_is_named():
    cells = [*map(str, range(120))]
    cells[5] = "n/a"
    fitted(cells)
    cells[7] = "unknown"
    with pytest.raises(ValueError, match="column 'x', row 7: \"unknown\""):
        fitted(cells)


def test_a_frame_to_score_needs_only_the_used_labels_in_any_order():
    X = pd.DataFrame({2023: STEP, "other": 1, ("a", 1): np.arange(120) % 3})
    model = fcars.RuleRegressor().fit(X, Y)
    assert model.rules_[0].conditions[0].startswith("2023")
    for later in (X.iloc[:, ::-1], X[[2023]], X.rename(columns=str)):
        assert np.array_equal(model.predict(later), model.predict(X))
    with pytest.raises(ValueError, match=r"lacks a column.*'2023'"):
        model.predict(X[["other"]])


def test_identifiers_are_left_out_and_not_stored():
    serial = np.arange(120)
    X = pd.DataFrame({"customer_id": np.maximum(serial, 1), "price index": serial, "blank": None})
    X["name"] = [f"Person {row}" for row in serial]
    model = fcars.RuleRegressor().fit(X, serial >= 60)
    assert model.left_out_ == {
        "customer_id": "an identifier",
        "name": "an identifier",
        "blank": "empty",
    }
    assert model.score(X, serial >= 60) > 0.99
    assert b"Person" not in pickle.dumps(model)


def test_a_category_that_pandas_takes_for_missing_is_refused(tmp_path):
    (path := tmp_path / "t.csv").write_text("n,x\n" + "1,NA\n1,NA\n1,SA\n1,SA\n" * 30)
    model = fcars.RuleRegressor().fit(fcars.read_table(path), Y)
    assert model.predict(fcars.read_table(path)) == pytest.approx(Y, abs=0.1)
    with pytest.raises(ValueError, match="'NA' as pandas reads it"):
        model.predict(pd.read_csv(path))


@pytest.mark.parametrize(
    ("given", "kind", "values", "counts"),
    [
        ([0, 1, 3], None, [0, 1, 3], [0, 1, 3]),
        ([0, 0.5, 1.5], None, [0, 0.5, 1.5], [0, 1, 1]),
        ([0, 100, 300], "relative", [0, 0.5, 1.5], [0, 1, 1]),
        ([0, 100, 300], "counts", [0, 100, 300], [0, 100, 300]),
    ],
)
def test_weights_are_counts_or_relative(given, kind, values, counts):
    assert np.array_equal(read_weights(given, 3, kind), [values, counts])


def test_large_whole_weights_need_their_kind():
    with pytest.raises(ValueError, match="weight_kind"):
        read_weights([500, 3000], 2)


@pytest.mark.parametrize("n_rows", [300, 40_000])
def test_the_bins_of_the_core_agree_with_the_conditions(n_rows):
    rng = np.random.default_rng(n_rows)
    normal = rng.normal(size=n_rows)
    X = pd.DataFrame(
        {
            "tiny": normal * 1e-30,
            "single": np.exp(5 * normal).astype("float32"),
            "zeros": np.where(rng.random(n_rows) < 0.7, 0, normal.round(3)),
            "gaps": np.select(
                [normal > 2, normal < -2, normal < -1], [np.inf, -np.inf, np.nan], normal
            ),
            "whole": rng.integers(-5000, 5000, n_rows),
            "rare": np.arange(n_rows) == 17,
            "day": pd.Timestamp("1960-01-01") + pd.to_timedelta(rng.random(n_rows) * 9000, "D"),
        }
    )
    schema, columns = fit_schema(X, min_rows=5)
    bins = BinnedTable(schema, columns, np.ones(n_rows), Run(2))
    for place, (field, column) in enumerate(zip(schema.fields, columns, strict=True)):
        codes, n_bins = bins.core.codes(place), len(bins.core.sizes(place)) - 1
        assert n_bins > 1
        for cut in {1, n_bins - 1, *rng.integers(1, n_bins, 20).tolist()}:
            met = meets(bins.condition(place, ">=", [cut]), field, column)
            assert np.array_equal(met, (codes >= cut) & (codes < n_bins))


def test_a_single_precision_category_is_known_by_its_double_too():
    narrow = np.resize(np.float32([0.6, 0.7, 0.1]), 90)
    X = pd.DataFrame({"rate": pd.Categorical(narrow)})
    model = fcars.RuleClassifier().fit(X, narrow == narrow[0])
    for cells in (narrow.astype(float), narrow.astype(float).astype(str)):
        assert model.predict(pd.DataFrame({"rate": cells})).tolist() == [True, False, False] * 30


@pytest.mark.parametrize("name", ["customer_no", "Invoice No.", "EmployeeNumber", "order #", "ref"])
def test_numbers_named_as_a_reference_are_left_out(name):
    X = pd.DataFrame({name: range(1000, 1200), "casino": range(200)})
    assert list(fcars.RuleClassifier().fit(X, X.casino >= 50).left_out_) == [name]
