"""Factors that forgive noise."""

import itertools
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

import fcars
from fcars._core import runtime
from tests.oracles import factors as oracle
from tests.support import FIXTURES, THREADS, random_table


def tolerant(table, **options):
    return fcars.factorize(table, method="tolerant", **options)


def planted(seed, shape, n_factors, *, share=0.1, dropped=0.15, added=0.03):
    """A product of random factors, and a copy of it with noise."""
    rng = np.random.default_rng(seed)
    A, B = rng.random((shape[0], n_factors)) < share, rng.random((n_factors, shape[1])) < share
    clean, draws = A @ B, rng.random(shape)
    return clean, np.where(clean, draws > dropped, draws < added)


def n_wrong(factors, table):
    return int((table != factors.A @ factors.B).sum())


def with_holes(table, share=0.2):
    return np.where(random_table(9, *table.shape, share), np.nan, table)


def test_it_finds_the_planted_factors_and_their_number():
    clean, noisy = planted(0, (2000, 200), 15)
    factors = tolerant(noisy)
    assert len(factors) == 15
    assert n_wrong(factors, clean) <= 0.002 * clean.sum()


@pytest.mark.parametrize("seed", [1, 2])
def test_it_finds_planted_factors_in_a_thin_table(seed):
    clean, noisy = planted(seed, (3000, 2000), 8, share=0.012, dropped=0.1, added=0.0002)
    assert noisy.size > 500 * noisy.sum()
    results = [tolerant(sparse.csr_array(noisy), n_jobs=n_jobs) for n_jobs in (1, 3)]
    assert results[0] == results[1]
    assert (len(results[0]), n_wrong(results[0], clean)) == (8, 0)


@pytest.mark.parametrize("density", [0, 0.002, 0.05, 0.3, 0.5, 0.7])
def test_pure_noise_gives_no_factors(density):
    table = random_table(0, 1000, 100, density)
    factors = tolerant(table)
    assert (len(factors), factors.missed.nnz, factors.extra.nnz) == (0, table.sum(), 0)


def test_a_table_of_ones_is_no_noise():
    assert len(tolerant(np.ones((30, 30)))) == 1


@pytest.mark.parametrize("shape", [(0, 0), (0, 3), (3, 0), (1, 1)])
@pytest.mark.parametrize("max_factors", [None, 0, 2, 10**30])
def test_degenerate_tables(shape, max_factors):
    factors = tolerant(np.ones(shape), max_factors=max_factors)
    assert (factors.A @ factors.B).shape == factors.missed.shape == factors.extra.shape == shape


@pytest.mark.parametrize("seed", range(6))
def test_two_factors_of_a_tiny_table_are_the_best_two(seed):
    table, extra_cost = with_holes(random_table(seed, 8, 4, 0.5), 0.1), (1, 0.5, 3)[seed % 3]
    intents = np.array(list(itertools.product([False, True], repeat=4)))
    least = min(
        sum(min(oracle.fits(row, np.array(B), extra_cost))[0] for row in table)
        for B in itertools.combinations(intents, 2)
    )
    factors = tolerant(table, max_factors=2, extra_cost=extra_cost)
    assert oracle.cost(table, factors.A @ factors.B, extra_cost) == least


@pytest.mark.parametrize(("extra_cost", "most"), [(1, None), (0.25, None), (2.5, 2)])
@pytest.mark.parametrize("width", [20, 150])
def test_encode_gives_the_best_fit_with_the_fewest_factors(width, extra_cost, most):
    _, noisy = planted(2, (230, width), 6, share=0.3, dropped=0.2, added=0.1)
    options = {"extra_cost": extra_cost, "max_factors_per_object": most}
    factors, rows = tolerant(noisy[30:], max_factors=6, **options), with_holes(noisy[:30])
    np.testing.assert_array_equal(factors.encode(noisy[30:]), factors.A)
    for row, code in zip(rows, factors.encode(rows), strict=True):
        fit = oracle.cost(row, code @ factors.B, extra_cost), code.sum()
        assert fit == min(oracle.fits(row, factors.B, extra_cost, most))


def test_a_dearer_extra_cell_trades_extra_for_missed():
    _, noisy = planted(3, (200, 40), 4, share=0.3)
    cheap, dear = (tolerant(noisy, max_factors=4, extra_cost=cost) for cost in (0.2, 1000))
    assert dear.extra.nnz == 0 < cheap.extra.nnz
    assert dear.missed.nnz > cheap.missed.nnz


def test_missing_cells_are_filled_in_and_never_suspect():
    clean, noisy = planted(4, (300, 80), 4, share=0.3, dropped=0.05, added=0.01)
    table = with_holes(noisy, 0.4)
    factors, holes = tolerant(table), np.isnan(table)
    product = factors.A @ factors.B
    assert len(factors) == 4
    assert (product != clean)[holes].mean() < 0.005
    np.testing.assert_array_equal(factors.missed.toarray(), (table == 1) & ~product)
    np.testing.assert_array_equal(factors.extra.toarray(), (table == 0) & product)
    counts = [((table == 1) & (factors.A[:, :k] @ factors.B[:k])).sum() for k in range(1, 5)]
    np.testing.assert_allclose(factors.coverage, np.divide(counts, (table == 1).sum()))


@pytest.mark.parametrize(
    "form",
    [
        np.ma.masked_invalid,
        lambda table: np.ma.array(table == 1, mask=np.isnan(table)),
        lambda table: np.where(np.isnan(table), None, table).tolist(),
        lambda table: pd.DataFrame(table).astype("boolean"),
        lambda table: pl.DataFrame(table, nan_to_null=True).cast(pl.Boolean),
        sparse.coo_array,
    ],
)
def test_every_way_to_say_missing(form):
    table = with_holes(planted(5, (40, 12), 2, share=0.5)[1])
    found, expected = tolerant(form(table), max_factors=2), tolerant(table, max_factors=2)
    for name in ("extents", "intents", "missed", "extra"):
        assert (getattr(found, name) != getattr(expected, name)).nnz == 0


def test_limits_are_met():
    _, noisy = planted(6, (200, 40), 5, share=0.3)
    factors = tolerant(noisy, max_factors=9, max_attributes=6, max_factors_per_object=2)
    assert (len(factors), factors.B.sum(axis=1).max(), factors.A.sum(axis=1).max()) == (9, 6, 2)


@pytest.mark.parametrize("max_factors", [None, 5])
def test_result_depends_on_neither_threads_nor_instructions(max_factors, vector_level):
    _, noisy = planted(7, (600, 30), 4, share=0.3, added=0.1)
    results = [tolerant(noisy, max_factors=max_factors, n_jobs=n_jobs) for n_jobs in THREADS]
    runtime.force_vector_level("portable")
    assert results == [tolerant(noisy, max_factors=max_factors)] * len(THREADS)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"coverage": 0.9}, ValueError, "takes no coverage"),
        ({"extra_cost": 0}, ValueError, "at most 1000"),
        ({"extra_cost": np.nan}, ValueError, "at most 1000"),
        ({"extra_cost": "2"}, TypeError, "must be a number"),
        ({"max_attributes": 0}, ValueError, "max_attributes must be at least 1"),
        ({"max_factors_per_object": 1.5}, TypeError, "must be an integer"),
        ({"method": "compact", "extra_cost": 2}, ValueError, "needs method='tolerant'"),
    ],
)
def test_bad_options_are_refused(options, error, message):
    with pytest.raises(error, match=message):
        fcars.factorize([[1]], **{"method": "tolerant"} | options)


def test_other_values_are_still_refused():
    with pytest.raises(ValueError, match="object 0 and attribute 1 is 2"):
        tolerant([[np.nan, 2]])


@pytest.fixture
def factors():
    rows = [[1, 1, 1, 0], [1, 0, 1, 0], [1, None, 1, 1], [1, 1, 1, 0]]
    table = pd.DataFrame(rows, index=list("wxyz"), columns=list("abcd"))
    return tolerant(table, max_factors=1, extra_cost=1.5)


def test_it_shows_itself(factors):
    assert list(factors) == [fcars.Factor(("a", "b", "c"), ("w", "x", "y", "z"))]
    assert repr(factors).endswith("of the 4 × 4 context, with 1 missed and 1 extra cells>")
    assert "a, b, c" in factors._repr_html_()
    assert factors.to_frame(list("ppqq")).iloc[0, 1:].tolist() == [4, 10, 10 / 11, 2, 2]
    with pytest.raises(AttributeError, match="need not be concepts"):
        factors.concepts  # noqa: B018


def test_version_1_still_opens(factors):
    stored = pickle.loads((FIXTURES / "assigned-factorization-v1.pickle").read_bytes())
    for loaded in (stored, pickle.loads(pickle.dumps(factors))):
        assert loaded == factors
        assert (loaded.extra.nnz, loaded.encode([["a", "b"]]).tolist()) == (1, [[True]])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "upgrade fcars"),
        ({"extents": ([0, 1], [0])}, "damaged: its objects"),
        ({"extents": ([0, 4], [0, 1, 2, 9])}, "damaged"),
        ({"missing": ([0], [])}, "damaged: its missing cells"),
        ({"costs": (0, 1)}, "damaged"),
        ({"factors": None}, "damaged"),
    ],
)
def test_newer_and_damaged_state_is_refused(factors, change, message):
    with pytest.raises(ValueError, match=message):
        object.__new__(type(factors)).__setstate__(factors.__getstate__() | change)


@pytest.mark.parametrize(
    ("name", "n_factors", "to_beat"),
    [("mushroom", 10, 66_505), ("chess", 10, 26_633), ("dna", 20, 13_407), ("firewall1", 5, 1648)],
)
def test_known_tables(name, n_factors, to_beat, data):
    context = fcars.read_context(data / f"large/{name}.dat.gz")
    assert n_wrong(tolerant(context, max_factors=n_factors), context.to_numpy()) <= to_beat


@pytest.mark.parametrize("is_transposed", [False, True])
def test_users_who_lack_a_few_grants_get_no_role_of_their_own(is_transposed):
    rng = np.random.default_rng(0)
    roles = np.repeat(np.eye(3, dtype=bool), 20, axis=1)
    table = roles[rng.integers(3, size=3000)] & (rng.random((3000, 60)) > 0.1)
    table = np.pad(table, ((0, 0), (0, 4000)))
    found = fcars.factorize(table.T if is_transposed else table, method="tolerant")
    assert len(found) == 3


@pytest.mark.parametrize("max_factors", [None, 12])
@pytest.mark.parametrize("seed", range(3))
def test_baskets_have_no_more_wrong_cells_than_under_grecond(seed, max_factors):
    table = np.random.default_rng(seed).random((1500, 150)) < 0.6 / np.arange(1, 151) ** 0.7
    found = fcars.factorize(table, method="tolerant", max_factors=max_factors)
    exact = fcars.factorize(table, max_factors=len(found))
    assert found.missed.nnz + found.extra.nnz <= exact.missed.nnz
