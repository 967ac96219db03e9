import copy
import json
import os
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fcars import RuleClassifier, RuleRegressor, load_model
from tests.learn.rules.cards import KINDS, any_model, any_table, customers, scores, with_lines
from tests.support import FIXTURES

X, Y = customers()
LINES = {"age from 25 to 60": 1.4, "job in (cook, nurse) and income<2000": 0.5}
MODEL = with_lines(RuleClassifier(max_rules=1).fit(X, Y), LINES)
N_FUZZED = int(os.environ.get("FCARS_FUZZ", 300))
PATH, STORED = Path("m.json"), FIXTURES / "model-files-v1"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def reloaded(model):
    model.save(PATH)
    return load_model(PATH)


def document(model):
    model.save(PATH)
    return json.loads(PATH.read_bytes(), parse_constant=pytest.fail)


@pytest.mark.parametrize(("seed", "kind"), [*enumerate(KINDS * 2)])
def test_a_model_comes_back_equal(seed, kind):
    model, table = any_model(seed, kind), any_table(seed)
    loaded, written = reloaded(model), PATH.read_bytes()
    assert np.array_equal(scores(loaded, table), scores(model, table))
    assert (str(loaded), repr(loaded), loaded._schema) == (str(model), repr(model), model._schema)
    assert np.array_equal(loaded.feature_importances_, model.feature_importances_)
    assert vars(loaded).keys() == vars(model).keys()
    loaded.save(PATH)
    assert PATH.read_bytes() == written


@pytest.mark.parametrize(
    "labels",
    [
        np.array([False, True]),
        np.array([-1, 2**62 + 1]),
        np.array([1, 2], np.uint8),
        np.array([0.0, 1.0], np.float32),
        np.array(["0", "1"]),
        np.array(["\ud800", "é\n"], object),
        np.array(["2020-01-01", "2021-01-01T05"], "datetime64[ns]"),
        np.array([1, 7], "timedelta64[D]"),
    ],
    ids=lambda labels: labels.dtype.name,
)
def test_labels_keep_their_type(labels):
    model = RuleClassifier(max_rules=1).fit(X, labels[Y.to_numpy(int)])
    predicted = reloaded(model).predict(X)
    assert predicted.dtype == labels.dtype
    assert np.array_equal(predicted, model.predict(X))


@pytest.mark.parametrize(
    "labels", [None, [2023, "2023"], [("a", 1), ("a", 2)], pd.date_range("2020", periods=2)]
)
def test_columns_are_found_whatever_their_labels(labels):
    values = np.column_stack([X.age, np.where(X.smoker, np.inf, 2)])
    table = values if labels is None else pd.DataFrame(values, columns=labels)
    model = RuleRegressor(max_rules=2).fit(table, X.age + 50 * X.smoker)
    assert np.array_equal(reloaded(model).predict(table), model.predict(table))
    assert document(model)


def test_options_come_back_for_a_refit():
    options = {"monotone": {"age": 1}, "class_weight": {False: 1, True: 3}, "min_support": 0.1}
    model = RuleClassifier(max_rules=np.int64(2), **options).fit(X, Y)
    assert reloaded(model).get_params() == model.get_params()
    assert np.array_equal(reloaded(model).refit(X, Y).weights_, model.refit(X, Y).weights_)


def test_a_person_can_write_one():
    text = """{"format": "fcars rule model", "version": 1, "target": {"kind": "number"},
      "intercept": 10, "columns": [{"label": "age", "kind": "number", "typical": 70}],
      "lines": [{"if": [{"column": "age", "test": ">=", "value": 65}], "weight": 5}]}"""
    PATH.write_text(text, encoding="utf-8-sig")
    model = load_model(PATH)
    assert model.predict(pd.DataFrame({"age": [64, 65, None]})).tolist() == [10, 15, 15]
    assert "age>=65" in str(model)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"version": 1', '"version": 2', "upgrade fcars"),
        ("fcars rule model", "other", "no model file"),
        ('"weight": 1.4', '"weight": NaN', r"lines\[0\].weight must be a number"),
        ('"weight": 1.4', '"weight": 1e200', r"lines\[0\].weight"),
        ('"weight": 1.4', '"weight": "1.4"', r"lines\[0\].weight"),
        ('"weight": 1.4', '"wieght": 1.4', 'unknown key "wieght"'),
        ('"weight": 1.4', '"weight": 1.4, "weight": 2', "twice"),
        ('"weight": 1.4', '"weight": 1,4', r"line \d+ is not valid JSON"),
        ('"to": 60', '"to": 25', "two different"),
        ('"value": 2000', '"value": "2000"', "needs a number"),
        ('"column": "age"', '"column": "Age"', "none of the columns"),
        ('"values": ["cook"', '"values": ["pilot"', 'no category "pilot"'),
        ('"typical": "clerk"', '"typical": "pilot"', r"columns\[2\].typical"),
        ('"dtype": "bool"', '"dtype": "V999999999"', "dtype"),
        ("[false, true]", '["no", "yes"]', "of the type bool"),
        ('"label": "smoker"', '"label": "age"', "twice"),
        ('"intercept"', '"points": {"score": 1, "odds": 0}, "intercept"', "points.odds"),
    ],
)
def test_a_wrong_edit_is_named(old, new, cause):
    MODEL.save(PATH)
    assert old in PATH.read_text()
    PATH.write_text(PATH.read_text().replace(old, new, 1))
    with pytest.raises(ValueError, match=f"m.json: .*{cause}"):
        load_model(PATH)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "not valid"),
        (b"[" * 10**6, "nested"),
        (b"{\xff}", "UTF-8"),
        (pickle.dumps(1), "pickle"),
    ],
    ids=range(4),
)
def test_other_files_are_refused(data, cause):
    PATH.write_bytes(data)
    with pytest.raises(ValueError, match=cause):
        load_model(PATH)


def places(node):
    keys = node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ()
    for key in keys:
        yield node, key
        yield from places(node[key])


ODD = [None, True, 0, -1, 0.5, 10**30, 10**400, 1e308, 5e-324, [], {}, [1], {"float": "inf"}]
ODD += ["", "x", "<", "true", "date", "number", "category", "boolean", "2020-02-30", "0001-01-01"]


def damaged(text, rng):
    """With one letter changed, or with one value dropped, odd or copied from elsewhere."""
    if rng.random() < 0.2:
        at = rng.integers(len(text))
        return text[:at] + rng.choice([*'0123456789-e."[{', ""]) + text[at + 1 :]
    found = [*places(root := json.loads(text))]
    (node, key), (other, other_key) = (found[at] for at in rng.integers(len(found), size=2))
    choice = rng.integers(len(ODD) + 8)
    node[key] = ODD[choice] if choice < len(ODD) else copy.deepcopy(other[other_key])
    if choice == len(ODD):
        del node[key]
    return json.dumps(root)


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_damaged_file_is_refused_or_works():
    rng, n_loaded = np.random.default_rng(0), 0
    table = pd.read_parquet(STORED / "rows.parquet")
    for trial in range(N_FUZZED):
        PATH.write_text(damaged((STORED / f"{KINDS[trial % 5]}.json").read_text("utf-8"), rng))
        try:
            model = load_model(PATH)
            assert str(model)
            result, reasons = scores(model, table), model.reasons(table)
            if n_loaded % 4 == 0:
                assert reloaded(model).to_sql(dialect="duckdb")
                assert len(model.evaluate(table, model.predict(table))) == 1
        except ValueError as error:
            assert str(error).startswith(("m.json", "column", "X lacks", "the time")), error  # noqa: PT017
        else:
            assert np.isfinite(result).all()
            assert np.isfinite(reasons.amount).all()
            n_loaded += 1
    assert n_loaded > N_FUZZED / 30


def test_models_of_stored_form_1_can_be_saved():
    from tests.learn.rules.test_outputs import FRESH

    for model, _, expected in pickle.loads((FIXTURES / "rule-models-v1.pickle").read_bytes()):
        assert scores(reloaded(model), FRESH[:40]).reshape(40, -1) == pytest.approx(expected)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.parametrize("kind", KINDS)
def test_model_file_1_and_stored_form_2_predict_as_they_did(kind):
    rows = pd.read_parquet(STORED / "rows.parquet")
    expected = np.array(json.loads((STORED / "scores.json").read_bytes())[kind])
    pickled = pickle.loads((FIXTURES / "rule-models-v2.pickle").read_bytes())[kind]
    for model in (load_model(STORED / f"{kind}.json"), pickled):
        assert scores(model, rows) == pytest.approx(expected, abs=1e-8)
        assert "log amount from 0.2 to 5" in str(model)
        assert model.evaluate(rows, model.predict(rows)).filter(like="psi").notna().all(axis=None)
    assert (
        kind != "card" or pickled.points(rows).tolist() == reloaded(pickled).points(rows).tolist()
    )
