import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn import config_context
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from fcars import ConceptualScaler, FactorTransformer
from tests.oracles import supervised as oracle
from tests.support import random_table

CRITERIA = ["cover", "entropy", "residual"]
ANIMALS = pd.DataFrame(
    [
        ["warm", "yes", "yes", "no"],
        ["warm", "yes", "no", "yes"],
        ["cold", "no", "yes", "yes"],
        ["warm", "no", "no", "no"],
        ["cold", "yes", "no", "no"],
    ],
    index=["cat", "bat", "salamander", "eagle", "guppy"],
    columns=["body_temp", "gives_birth", "four_legged", "hibernates"],
)
MAMMAL = ["yes", "yes", "no", "no", "no"]


def test_the_slides_example_has_six_factors_and_one_marks_the_mammals():
    factors = FactorTransformer().set_output(transform="pandas").fit_transform(ANIMALS)
    assert factors.shape == (5, 6)
    assert factors.index[factors["body_temp=warm & gives_birth=yes"]].tolist() == ["cat", "bat"]


@pytest.mark.parametrize("criterion", ["entropy", "residual"])
@pytest.mark.parametrize("X", [ANIMALS, pl.from_pandas(ANIMALS)])
def test_the_classes_lead_straight_to_that_factor(criterion, X):
    fitted = FactorTransformer(criterion, cover_weight=0.1, max_factors=1).fit(X, MAMMAL)
    assert fitted.get_feature_names_out().tolist() == ["body_temp=warm & gives_birth=yes"]
    assert fitted.n_collisions_ == 0


def test_new_rows_get_the_fitted_columns():
    fitted = FactorTransformer().fit([[1, 1, 0], [0, 1, 1], [1, 0, 1]])
    assert fitted.get_feature_names_out(list("abc")).tolist() == ["a", "b", "c"]
    assert fitted.transform([[1, 1, 1], [0, 1, 0]]).tolist() == [[1, 1, 1], [0, 1, 0]]


def test_add_puts_the_factors_after_the_attributes():
    with config_context(transform_output="pandas"):
        added = FactorTransformer(mode="add").fit_transform(ANIMALS)
        parts = [step.fit_transform(ANIMALS) for step in (ConceptualScaler(), FactorTransformer())]
    assert np.array_equal(added, np.hstack(parts))
    assert added.columns[:8].equals(parts[0].columns)
    assert added.columns.is_unique


def test_a_factor_can_mean_an_interval():
    X = pd.DataFrame({"age": np.arange(80)})
    fitted = FactorTransformer("residual").fit(X, X["age"].between(30, 49))
    assert fitted.get_feature_names_out()[0] == "age>=30 & age<50"


@pytest.mark.parametrize("criterion", CRITERIA)
def test_names_select_the_same_rows_as_their_factors(criterion):
    rng = np.random.default_rng(0)
    X, new = (pd.DataFrame(rng.normal(size=(60, 3)), columns=list("abc")) for _ in range(2))
    fitted = FactorTransformer(criterion, max_factors=20).fit(X, X["a"] * X["b"] > 0)
    for name, column in zip(fitted.get_feature_names_out(), fitted.transform(new).T, strict=True):
        assert np.array_equal(new.eval(name), column), name


@pytest.mark.parametrize("criterion", ["cover", "entropy"])
def test_missing_cells_are_neither_covered_nor_counted(criterion):
    X = np.array([[1, 1], [1, np.nan], [np.nan, np.nan]])
    found = FactorTransformer(criterion).fit(X, [0, 1, 1]).factorization_
    assert np.array_equal(found.A @ found.B, X == 1)
    assert found.coverage.tolist() == [2 / 3, 1]


@pytest.mark.parametrize("mode", ["replace", "add"])
def test_collisions_are_counted(mode):
    table, labels = random_table(0, 40, 7), np.arange(40) % 3
    fitted = FactorTransformer(mode=mode, max_factors=5).fit(table, labels)
    assert 0 < fitted.n_collisions_ == oracle.collisions(fitted.transform(table), labels)[1] < 40


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("y", [[np.nan, 1] * 20, np.arange(40), np.ones((40, 2)), [None] * 40])
def test_cover_takes_any_target_quietly(y):
    table = random_table(0, 40, 5)
    found = FactorTransformer().fit(table, y).factorization_
    assert found == FactorTransformer().fit(table).factorization_


def test_cover_serves_a_regression():
    model = make_pipeline(FactorTransformer(), LinearRegression())
    weights = [4.5, 0.1, 0.2, 5.5, 0.01]
    assert model.fit(ANIMALS, weights).predict(ANIMALS) == pytest.approx(weights)
    assert model[0].n_collisions_ is None


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("mode", ["replace", "add"])
@pytest.mark.parametrize("container", [sparse.csr_matrix, sparse.csr_array])
def test_sparse_input_gives_the_same_output_as_sparse(criterion, mode, container):
    table, labels = random_table(0, 30, 8), np.arange(30) % 2
    transformer = FactorTransformer(criterion, mode=mode)
    codes = transformer.fit_transform(container(table), labels)
    assert type(codes) is container
    assert np.array_equal(codes.toarray(), transformer.fit_transform(table, labels))


def test_an_identifier_column_does_not_make_the_table_dense(monkeypatch):
    monkeypatch.setenv("FCARS_MEMORY_LIMIT", "2MB")
    X = pd.DataFrame({"id": [f"p{i}" for i in range(3000)], "even": np.arange(3000) % 2 == 0})
    fitted = FactorTransformer("residual").fit(X, X["even"])
    assert fitted.get_feature_names_out()[0] == "even"


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("X", [np.zeros((4, 2)), np.full((4, 2), 7), np.full((4, 2), np.nan)])
def test_a_table_without_crosses_has_no_factors(criterion, X):
    fitted = FactorTransformer(criterion).fit(X, [0, 1, 0, 1])
    assert fitted.transform(X).shape == (4, 0)
    assert len(fitted.get_feature_names_out()) == 0
    assert fitted.n_collisions_ == 4


def test_any_scaler_can_be_used():
    fitted = FactorTransformer(scaler=OneHotEncoder()).fit(ANIMALS)
    assert np.array_equal(fitted.transform(ANIMALS), FactorTransformer().fit_transform(ANIMALS))
    assert "body_temp_warm & gives_birth_yes" in fitted.get_feature_names_out()


@pytest.mark.parametrize(
    ("options", "y", "message"),
    [
        ({"criterion": "gini"}, MAMMAL, "criterion must be"),
        ({"mode": "both"}, MAMMAL, "mode must be"),
        ({"cover_weight": 2}, MAMMAL, "cover_weight must be"),
        ({"criterion": "entropy", "coverage": 95}, MAMMAL, "coverage must be"),
        ({"criterion": "residual", "max_factors": -1}, MAMMAL, "max_factors must be"),
        ({"scaler": "nominal"}, MAMMAL, "scaler must be"),
        ({"scaler": None}, MAMMAL, "object 0 and attribute 'body_temp' is 'warm'"),
        ({"criterion": "entropy"}, None, "requires y"),
        ({"criterion": "entropy"}, MAMMAL[:4], "4 labels, but X has 5 rows"),
        ({"criterion": "residual"}, [0.5, 1, 2, 3, 4], "continuous"),
    ],
)
def test_bad_arguments_are_named(options, y, message):
    with pytest.raises(ValueError, match=message):
        FactorTransformer(**options).fit(ANIMALS, y)


def test_a_failed_refit_leaves_the_old_model_whole():
    fitted = FactorTransformer("entropy").fit(ANIMALS, MAMMAL)
    with pytest.raises(ValueError, match="coverage"):
        fitted.set_params(coverage=2).fit(ANIMALS.iloc[:, :2], MAMMAL)
    assert np.array_equal(fitted.transform(ANIMALS), fitted.factorization_.A)


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize("unit", [1, 0.3])
def test_supports_and_collisions_count_rows_under_weights(criterion, unit):
    table, repeats = random_table(0, 120, 5, 0.5), np.arange(120) % 4
    labels = table[:, 0] ^ (np.arange(120) % 9 == 1)
    counts = repeats if unit == 1 else np.sign(repeats)
    fitted = FactorTransformer(criterion, max_factors=3).fit(table, labels, repeats * unit)
    codes, rows = fitted.transform(table), np.arange(120).repeat(counts)
    assert fitted.supports_.tolist() == (counts @ codes).tolist() != []
    assert fitted.n_collisions_ == oracle.collisions(codes[rows], labels[rows])[1] > 0
