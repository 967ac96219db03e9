"""The factor classifier and RMCS read columns as every other learner does."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.naive_bayes import GaussianNB

from fcars import FactorClassifier, RMCSClassifier

pytestmark = pytest.mark.filterwarnings("error")
RNG = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "age": RNG.integers(18, 80, 240),
        "city": RNG.choice(["Lima", "Oslo", "Pune"], 240),
        2023: RNG.normal(size=240).round(2),
        "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(RNG.integers(300, size=240), "D"),
    }
)
EFFECTS = (X["age"] - 49) / 8 + X["city"].map({"Lima": -2, "Oslo": 2, "Pune": 0})
y = EFFECTS + 3 * (X["day"] > "2024-09-01") > RNG.logistic(size=240)


@pytest.fixture(scope="module", params=[FactorClassifier(), RMCSClassifier(cv=2)], ids=repr)
def model(request):
    return request.param.fit(X, y)


def test_a_frame_is_matched_by_label_however_it_spells_its_cells(model):
    spelt = X.astype(str).assign(city=" " + X["city"].str.upper(), other=1)
    for frame in (X.iloc[:, ::-1], spelt, pl.from_pandas(X.rename(columns=str))):
        assert model.predict_proba(frame) == pytest.approx(model.predict_proba(X))


def test_order_spelling_constants_and_identifiers_change_no_fit(model):
    names = [f"Person {row}" for row in range(len(X))]
    other = (
        X.astype(str)
        .iloc[:, ::-1]
        .assign(one=1, flag=True, word="a", name=names, row_id=y.argsort().argsort())
    )
    fitted = clone(model).fit(other, y)
    assert fitted.predict_proba(X) == pytest.approx(model.predict_proba(X), abs=1e-6)
    assert fitted.left_out_ == {"name": "an identifier", "row_id": "an identifier"}
    assert b"Person" not in pickle.dumps(fitted)


def test_an_untaught_cell_is_scored_as_a_typical_one(model):
    def chance(**cells):
        row = {"age": 49, "city": "Pune", "day": pd.Timestamp("2024-05-01")} | cells
        return model.predict_proba(X[:1].assign(**row))[0, 1]

    assert [chance(city="Mars"), chance(city=None)] == pytest.approx([chance()] * 2, abs=0.02)
    assert chance(age=35) < chance(age=np.nan) < chance(age=62)


@pytest.mark.parametrize("values", [[1.0, np.inf], [2**62, 2**62 + 1]], ids=str)
def test_extreme_numbers_keep_their_order(model, values):
    table = pd.DataFrame({"x": values * 30})
    chances = clone(model).fit(table, [0, 1] * 30).predict_proba(table[:2])
    assert chances.diagonal().min() > 0.9


def test_large_whole_weights_must_say_what_they_are(model):
    table, churn = pd.DataFrame({"plan": list("aabb")}), [1, 0, 1, 0]
    with pytest.raises(ValueError, match="weight_kind"):
        clone(model).fit(table, churn, [800, 200, 200, 800])
    counted = clone(model).set_params(weight_kind="counts").fit(table, churn, [800, 200, 200, 800])
    assert counted.predict_proba(table)[:, 1] == pytest.approx([0.8, 0.8, 0.2, 0.2], abs=0.03)


def test_members_of_the_users_get_the_columns_in_the_order_of_their_fit():
    table = X[["age", 2023]].rename(columns=str)
    own = RMCSClassifier([("bayes", GaussianNB())]).fit(table, y)
    assert np.array_equal(
        own.predict_proba(table.assign(d=1).iloc[:, ::-1]), own.predict_proba(table)
    )


def test_many_rows_are_classified_in_batches_as_few_are():
    own = RMCSClassifier([("bayes", GaussianNB())]).fit(X[["age"]], y)
    many = own.predict_proba(X[["age"]].iloc[np.tile(np.arange(len(X)), 80)])
    assert np.array_equal(many, np.tile(own.predict_proba(X[["age"]]), (80, 1)))


def test_a_category_that_starts_with_a_zero_need_not_be_a_number():
    table = pd.DataFrame({"band": ["0-4", "0+1", "05"] * 10})
    fitted = FactorClassifier().fit(table, [0, 1, 2] * 10)
    assert fitted.predict(pd.DataFrame({"band": ["0-4", "0+1", "5", "0-9"]}))[:3].tolist() == [
        0,
        1,
        2,
    ]
