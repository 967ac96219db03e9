"""What can be done with factors once they are found."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import skops.io
from scipy import sparse

import fcars
from fcars._core import factors as core
from fcars._native.running import Run
from fcars.fca._context import table_of
from tests.oracles import factors as oracle
from tests.support import FIXTURES, THREADS, random_table

ANIMALS = fcars.Context.from_sets(
    {"duck": ["flies", "swims"], "swan": ["flies", "swims", "white"], "lamb": ["white"]}
)


@pytest.fixture
def factors():
    return fcars.factorize(ANIMALS)


@pytest.mark.parametrize(
    ("n_rows", "n_attributes", "density"),
    [(0, 9, 0.5), (1, 64, 0.9), (2049, 65, 0.8), (513, 257, 0.9), (40_000, 200, 0.01)],
)
def test_unseen_rows_encode_and_decode_as_defined(n_rows, n_attributes, density, vector_level):
    factors = fcars.factorize(random_table(0, 70, n_attributes, min(density, 0.1)))
    rows = random_table(1, n_rows, n_attributes, density)
    codes = oracle.encode(rows, factors.B)
    decoded = codes.astype(np.float32) @ factors.B > 0
    for n_jobs in THREADS:
        np.testing.assert_array_equal(factors.encode(rows, n_jobs=n_jobs), codes, strict=True)
        np.testing.assert_array_equal(factors.decode(codes, n_jobs=n_jobs), decoded, strict=True)


@pytest.mark.parametrize(
    ("given", "returned"),
    [(sparse.coo_array, sparse.csr_array), (sparse.csc_matrix, sparse.csr_matrix)],
)
def test_sparse_in_gives_sparse_out(factors, given, returned):
    codes = factors.encode(given(ANIMALS.to_numpy()))
    rows = factors.decode(codes)
    assert type(codes) is type(rows) is returned
    assert codes.dtype == rows.dtype == bool
    np.testing.assert_array_equal(codes.toarray(), factors.A)
    np.testing.assert_array_equal(rows.toarray(), ANIMALS.to_numpy())


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_named_columns_are_matched_by_name(factors, frame):
    rows = frame({"white": [1, 0], "flies": [1, 1], "swims": [0, 1]})
    assert factors.encode(rows).to_numpy().tolist() == [[False, True], [True, False]]


def test_columns_without_names_on_either_side_are_matched_by_position(factors):
    assert factors.encode(pd.DataFrame([[1, 1, 0]]), as_frame=False).tolist() == [[True, False]]
    unnamed = fcars.factorize(ANIMALS.to_numpy())
    np.testing.assert_array_equal(unnamed.encode(ANIMALS.to_frame()), factors.A)


def test_rows_that_do_not_fit_are_refused(factors):
    with pytest.raises(ValueError, match="2 columns, but the factors are over 3 attributes"):
        factors.encode([[1, 0]])
    with pytest.raises(ValueError, match="the column 'White'"):
        factors.encode(ANIMALS.to_frame().rename(columns={"white": "White"}))
    with pytest.raises(ValueError, match="missing"):
        factors.encode([[1, np.nan, 0]])
    with pytest.raises(ValueError, match="3 columns, but there are 2 factors"):
        factors.decode([[1, 0, 0]])


@pytest.mark.parametrize("density", [0.7, 0.01])
def test_any_sets_of_attributes_can_be_taken_as_factors(density):
    table = np.tile(random_table(0, 100, 300, density), (2, 1))
    intents = random_table(1, 40, 300, 0.005)
    assert not intents.any(axis=1).all()
    context, sets = fcars.Context(table), table_of(fcars.Context(intents)).cells.to_sets()
    codes = core.encode(table_of(context).cells, sets, Run())
    np.testing.assert_array_equal(codes.to_cells(), oracle.encode(table, intents))
    rows = core.decode(codes, sets, 300, Run())
    np.testing.assert_array_equal(rows.to_cells(), codes.to_cells() @ intents)


def test_matrices_cannot_be_changed(factors):
    for matrix in (factors.A, factors.B):
        with pytest.raises(ValueError, match="read-only"):
            matrix[0, 0] = False


def test_frame_counts_each_class(factors):
    assert factors.to_frame(["bird", "bird", "mammal"]).to_dict("list") == {
        "intent": [("flies", "swims"), ("white",)],
        "support": [2, 2],
        "gain": [4, 2],
        "coverage": [4 / 6, 1],
        "class=bird": [2, 1],
        "class=mammal": [0, 1],
    }


def test_frame_counts_missing_labels_apart(factors):
    frame = factors.to_frame(pd.Series(["b", None, "a"]))
    assert frame.iloc[:, 4:].to_dict("list") == {
        "class=a": [0, 1],
        "class=b": [1, 0],
        "class=nan": [1, 1],
    }


def test_frame_needs_a_label_for_each_object(factors):
    with pytest.raises(ValueError, match="each of the 3 objects"):
        factors.to_frame(["bird"])


def test_frame_of_no_factors_has_the_usual_columns():
    frame = fcars.factorize([[0], [0]]).to_frame([3, 40])
    assert list(frame) == ["intent", "support", "gain", "coverage", "class=3", "class=40"]
    assert frame.empty


def test_repr_says_100_percent_only_of_an_exact_cover(factors):
    assert repr(factors) == "<Factorization: 2 factors cover 100% of the 3 × 3 context>"
    assert "cover 99.9% " in repr(fcars.factorize(sparse.eye_array(5000), max_factors=4999))


def test_notebook_table_is_short_and_keeps_names_as_text():
    names = [f"<b>{index}</b>" for index in range(500)]
    page = fcars.factorize(fcars.Context(np.eye(500), None, names))._repr_html_()
    assert "&lt;b&gt;499&lt;/b&gt;" in page
    assert "<b>" not in page
    assert page.count("<tr>") < 30


def test_pickle_and_skops():
    factors = fcars.factorize(ANIMALS, method="compact")
    saved = skops.io.dumps(factors)
    trusted = [fcars.Factorization, fcars.Concepts, fcars.Context]
    for loaded in (pickle.loads(pickle.dumps(factors)), skops.io.loads(saved, trusted=trusted)):
        assert loaded == factors
        np.testing.assert_array_equal(loaded.coverage, factors.coverage)


def test_version_1_still_opens():
    stored = pickle.loads((FIXTURES / "factorization-v1.pkl").read_bytes())
    assert [factor.extent for factor in stored.concepts] == [("duck", "swan"), ("swan", "lamb")]
    assert stored.coverage.tolist() == [4 / 6, 1]
    assert stored.lower_bound == 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "upgrade fcars"),
        ({"gains": np.arange(5)}, "damaged: it does not have one gain for each factor"),
        ({"gains": np.array([4, -2])}, "damaged: its gains do not fit"),
        ({"gains": np.array([4, 3])}, "damaged: its gains do not fit"),
        ({"gains": np.array([3.5, 2])}, "damaged"),
        ({"lower_bound": 4}, "damaged: its lower bound"),
        ({"concepts": None}, "damaged"),
        ({"lower_bound": "two"}, "damaged"),
    ],
)
def test_newer_and_damaged_state_is_refused(factors, change, message):
    with pytest.raises(ValueError, match=message):
        object.__new__(fcars.Factorization).__setstate__(factors.__getstate__() | change)
