"""`description="shortest"`, and the transformer's warnings and limits."""

import warnings
from itertools import combinations

import numpy as np
import pytest
from scipy import sparse

from fcars import FactorClassifier, FactorTransformer


def fewest_attributes(table, extent):
    shared = np.flatnonzero(table[extent].all(axis=0))
    for size in range(1, len(shared) + 1):
        if any((table[:, c].all(axis=1) == extent).all() for c in combinations(shared, size)):
            return size
    raise AssertionError("the extent is not closed")


@pytest.mark.parametrize("seed", range(30))
def test_descriptions_are_shortest_and_keep_the_training_rows(seed):
    rng = np.random.default_rng(seed)
    table = rng.random((rng.choice([6, 20, 70]), 11)) < rng.choice([0.5, 0.8, 0.9])
    y = rng.integers(2, size=len(table))
    criterion = ["cover", "entropy", "residual"][seed % 3]
    codes = FactorTransformer(criterion).fit_transform(table, y)
    short = FactorTransformer(criterion, description="shortest", n_jobs=1 + seed % 2)
    assert np.array_equal(short.fit_transform(table, y), codes)
    new = rng.random((50, 11)) < 0.8
    names = short.get_feature_names_out([str(column) for column in range(11)])
    for name, extent, met in zip(names, codes.T, short.transform(new).T, strict=True):
        asked = [int(column) for column in name.split(" & ")]
        assert len(asked) == fewest_attributes(table, extent)
        assert np.array_equal(met, new[:, asked].all(axis=1))


def test_long_intents_of_a_sparse_table_lose_every_idle_attribute():
    table = sparse.random_array((3000, 400), density=0.01, random_state=0, format="csr") > 0
    table = sparse.hstack([table, table, table], format="csr")
    full, short = (FactorTransformer(description=d, max_factors=20) for d in ("full", "shortest"))
    assert (full.fit_transform(table) != short.fit_transform(table)).nnz == 0
    assert all("&" in name for name in full.get_feature_names_out())
    assert not any("&" in name for name in short.get_feature_names_out())


def test_an_unknown_description_is_refused():
    with pytest.raises(ValueError, match="description must be"):
        FactorTransformer(description="short").fit([[1]])


@pytest.mark.parametrize("model", [FactorTransformer("residual"), FactorClassifier()], ids=repr)
def test_a_quantity_taken_for_classes_brings_a_warning(model):
    X, y = np.arange(200)[:, None], np.arange(200) // 4
    with pytest.warns(UserWarning, match="50 different numbers.*RuleRegressor"):
        model.fit(X, y)


def test_a_quantity_is_no_concern_when_it_is_unused_or_named():
    X, y = np.arange(200)[:, None], np.arange(200) // 4
    with warnings.catch_warnings(action="error"):
        FactorTransformer().fit(X, y)
        FactorTransformer("residual").fit(X, y.astype(str))


def test_entropy_factors_are_bounded_unless_the_user_says_otherwise():
    X, y = np.random.default_rng(0).normal(size=(100, 10)), np.arange(100) % 2
    assert FactorTransformer("entropy").fit(X, y).n_factors_ == 3 * 140
    assert FactorTransformer("entropy", max_factors=None).fit(X, y).factorization_.coverage[-1] == 1


def test_a_wide_table_is_covered_whole_on_fewer_thresholds():
    fitted = FactorTransformer().fit(np.random.default_rng(0).normal(size=(100, 300)))
    assert fitted.factorization_.B.shape[1] == 600
    assert fitted.factorization_.coverage[-1] == 1
