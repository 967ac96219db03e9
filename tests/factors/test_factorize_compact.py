import math

import numpy as np
import pytest
from scipy import sparse

import fcars
from fcars._core import runtime
from tests.oracles import factors as oracle
from tests.support import THREADS, contranominal, data_rows, random_table


def compact(table, **options):
    return fcars.factorize(table, method="compact", **options)


def planted(seed, n_objects, n_attributes, rank):
    return random_table(seed, n_objects, rank, 0.3) @ random_table(seed + 99, rank, n_attributes)


@pytest.mark.parametrize("seed", range(60))
def test_small_tables_get_their_proven_optimum(seed):
    random = np.random.default_rng(seed)
    table = random_table(seed, *random.integers(4, 9, size=2), random.uniform(0.4, 0.85))
    factors = compact(table)
    np.testing.assert_array_equal(factors.A @ factors.B, table)
    assert len(factors) == factors.lower_bound == oracle.boolean_rank(table)


@pytest.mark.parametrize("size", [2, 3, 4, 6, 7, 10, 20, 70])
def test_contranominal_tables_are_bounded_on_both_sides(size):
    # De Caen, Gregory and Pullman: the least k whose middle binomial coefficient reaches the size.
    rank = next(k for k in range(size + 1) if math.comb(k, k // 2) >= size)
    factors = compact(contranominal(size))
    assert factors.lower_bound <= rank <= len(factors) <= size
    assert size > 7 or factors.lower_bound == len(factors)


@pytest.mark.parametrize(
    "table",
    [
        random_table(0, 30, 30, 0.7),
        random_table(1, 12, 513, 0.5),
        random_table(2, 1100, 16, 0.8),
        random_table(3, 300, 200, 0.015),
        planted(4, 600, 65, 12),
        planted(5, 64, 257, 20),
    ],
    ids=lambda table: str(table.shape),
)
def test_factors_are_concepts_that_cover_the_table_in_order_of_gain(table):
    factors = compact(table)
    np.testing.assert_array_equal(factors.A @ factors.B, table)
    np.testing.assert_array_equal(factors.B, [table[rows].all(axis=0) for rows in factors.A.T])
    np.testing.assert_array_equal(factors.concepts.supports, factors.A.sum(axis=0))
    np.testing.assert_array_equal(factors.coverage, oracle.coverage(table, factors.B))
    assert factors.to_frame()["gain"].is_monotonic_decreasing
    assert factors.lower_bound <= len(factors) <= min(len(fcars.factorize(table)), *table.shape)


@pytest.mark.parametrize("seed", range(5))
def test_planted_factors_are_found(seed):
    assert len(compact(planted(seed, 200, 80, 15))) <= 15


@pytest.mark.parametrize("seed", range(8))
def test_limits_never_do_worse_than_grecond(seed):
    table = random_table(seed, 25, 14, 0.6)
    for coverage in (0.3, 0.8, 0.95):
        factors = compact(table, coverage=coverage)
        assert factors.coverage[-1] >= coverage > [0, *factors.coverage][-2]
        assert len(factors) <= len(fcars.factorize(table, coverage=coverage))
    factors = compact(table, max_factors=5)
    assert len(factors) == 5
    assert factors.coverage[-1] >= fcars.factorize(table, max_factors=5).coverage[-1]
    assert factors.lower_bound == compact(table).lower_bound


def test_result_depends_on_neither_threads_nor_instructions(vector_level):
    table = random_table(0, 600, 14, 0.75)
    results = [compact(table, n_jobs=n_jobs) for n_jobs in THREADS]
    runtime.force_vector_level("portable")
    assert results == [compact(table)] * len(THREADS)


def test_a_table_too_large_as_bits_is_refused(monkeypatch):
    monkeypatch.setenv("FCARS_MEMORY_LIMIT", "20MB")
    with pytest.raises(MemoryError, match='use method="grecond"'):
        compact(sparse.eye_array(20_000, dtype=bool))


@pytest.mark.parametrize("row", data_rows("large/factors.csv"))
def test_known_tables(row, data):
    context = fcars.read_context(data / "large" / row["file"])
    factors = compact(context, n_jobs=2)
    table = context.to_sparse()
    assert (factors.decode(factors.encode(table)) != table).nnz == 0
    assert factors.lower_bound <= len(factors) <= min(int(row["grecond"]), *context.shape)
    # No factor is to spare: each holds a one that no other does.
    extents, intents = (m.astype(int) for m in (factors.concepts.extents, factors.concepts.intents))
    covered_once = (extents.T @ intents) == 1
    assert (extents @ covered_once).multiply(intents).sum(axis=1).all()
    if row["prototype_compact"]:
        assert len(factors) <= int(row["prototype_compact"])
    # Without a known bound: k factors give at most 2^k distinct rows.
    least = int(row["prototype_lower_bound"] or math.log2(len(context.clarify().objects)))
    assert factors.lower_bound >= least
    # The optima of Ene et al.
    optima = {"americas_small.dat.gz": 178, "americas_large.dat.gz": 398}
    if row["file"] in optima:
        assert len(factors) == factors.lower_bound == optima[row["file"]]
