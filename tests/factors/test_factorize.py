"""GreConD."""

import functools
import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import sparse

import fcars
from tests.oracles import factors as oracle
from tests.oracles.supervised import entropy_factors
from tests.support import (
    BOUNDARY_SIZES,
    THREADS,
    assert_interruptible,
    data_rows,
    random_table,
    run_python,
    skewed_table,
)


def repeated(table, n_objects, n_attributes):
    """Some rows and columns many times, and others once or never."""
    random = np.random.default_rng(0)
    rows = random.geometric(4 / len(table), n_objects) % len(table)
    return table[rows][:, random.integers(table.shape[1], size=n_attributes)]


def with_implications(table):
    """Add columns that contain others, so that closures add more than the attribute tried."""
    return np.hstack([table, table | np.roll(table, 1, axis=1)])


# The dense tables are searched as bits, and the thin ones as lists.
TABLES = {
    **{f"tall-{n}": random_table(n, n, 14, 0.6) for n in BOUNDARY_SIZES},
    **{f"wide-{n}": random_table(n, 12, n, 0.6) for n in BOUNDARY_SIZES},
    **{f"thin-tall-{n}": random_table(n, n, 90, 0.025) for n in BOUNDARY_SIZES[::4]},
    **{f"thin-wide-{n}": random_table(n, 40, n, 0.04) for n in BOUNDARY_SIZES[::4]},
    "repeated": repeated(random_table(1, 300, 20), 3000, 40),
    "thin-repeated": repeated(random_table(2, 100, 150, 0.025), 600, 220),
    "implications": with_implications(random_table(3, 700, 10, 0.3)),
    "thin-implications": with_implications(random_table(4, 60, 90, 0.015)),
    "baskets": skewed_table(6, 200, 120, repeats=3),
    "long-rows": skewed_table(7, 200, 120).T,
    "many-blocks": with_implications(random_table(5, 20_000, 12, 0.5)),
}


@functools.cache
def expected_intents(name):
    return oracle.grecond(TABLES[name])


@pytest.mark.parametrize("name", TABLES)
def test_factors_equal_the_oracles(name, vector_level):
    for n_jobs in THREADS:
        factors = fcars.factorize(TABLES[name], n_jobs=n_jobs)
        np.testing.assert_array_equal(factors.B, expected_intents(name))


@pytest.mark.parametrize("seed", range(60))
def test_small_tables_equal_the_oracle_in_every_part(seed):
    random = np.random.default_rng(seed)
    table = random_table(seed, *random.integers(1, 25, size=2), random.random() ** 2)
    intents = oracle.grecond(table)
    factors = fcars.factorize(table)
    np.testing.assert_array_equal(factors.B, intents)
    np.testing.assert_array_equal(factors.A, oracle.encode(table, intents))
    np.testing.assert_array_equal(factors.A @ factors.B, table)
    np.testing.assert_array_equal(factors.concepts.supports, factors.A.sum(axis=0))
    np.testing.assert_array_equal(factors.coverage, oracle.coverage(table, intents))


@pytest.mark.parametrize("name", [name for name in TABLES if name != "many-blocks"])
def test_lists_give_the_same_factors_as_bits(name):
    # A long diagonal beside any table makes the whole thin, and has no part in its factors.
    table = TABLES[name]
    padded = sparse.block_diag([table, sparse.eye_array(3000, dtype=bool)], format="csr")
    for n_jobs in THREADS:
        intents = fcars.factorize(padded, n_jobs=n_jobs).concepts.intents
        own = intents[:, : table.shape[1]].toarray()
        np.testing.assert_array_equal(own[own.any(axis=1)], expected_intents(name))


@pytest.mark.parametrize(
    "table",
    [
        random_table(0, 40_000, 150, 0.3),
        random_table(0, 300, 400, 0.3),
        random_table(0, 6000, 1500, 0.004),
        skewed_table(0, 3000, 1500, repeats=3),
        skewed_table(0, 3000, 1500).T,
    ],
    ids=["tall", "square", "thin", "baskets", "long-rows"],
)
def test_tables_large_enough_to_share_out_do_not_depend_on_threads(table):
    alone, *shared = (fcars.factorize(table, coverage=0.9, n_jobs=n_jobs) for n_jobs in THREADS)
    assert all(factors == alone for factors in shared)


@pytest.mark.parametrize("seed", range(4))
def test_a_score_with_classes_equals_the_oracle_on_lists(seed):
    table = skewed_table(seed, 20, 25, repeats=2)
    labels = np.random.default_rng(seed).integers(3, size=len(table))
    model = fcars.FactorTransformer("entropy", cover_weight=0.25, scaler=None, n_jobs=2)
    intents = [np.flatnonzero(row).tolist() for row in model.fit(table, labels).factorization_.B]
    assert intents == entropy_factors(table, labels, 0.25)


def test_outratas_mammals():
    animals = {
        "cat": ["warm", "birth", "four legs", "awake"],
        "bat": ["warm", "birth", "not four legs", "hibernates"],
        "salamander": ["cold", "eggs", "four legs", "hibernates"],
        "eagle": ["warm", "eggs", "not four legs", "awake"],
        "guppy": ["cold", "birth", "not four legs", "awake"],
    }
    names = ["cold", "warm", "eggs", "birth", "not four legs", "four legs", "awake", "hibernates"]
    table = [[name in has for name in names] for has in animals.values()]
    context = fcars.Context(table, animals, names)

    factors = fcars.factorize(context)
    assert len(factors) == 6
    assert {f.intent: f.extent for f in factors.concepts}["warm", "birth"] == ("cat", "bat")
    compact = fcars.factorize(context, method="compact")
    assert len(compact) == compact.lower_bound == 5


@pytest.mark.parametrize("method", ["grecond", "compact"])
@pytest.mark.parametrize(
    ("table", "n_factors"),
    [
        (np.zeros((0, 0)), 0),
        (np.zeros((0, 3)), 0),
        (np.zeros((3, 0)), 0),
        (np.zeros((3, 4)), 0),
        (np.ones((3, 4)), 1),
        (np.array([[1, 0, 1]]), 1),
        (np.array([[1], [0], [1]]), 1),
        (np.eye(3), 3),
    ],
)
def test_degenerate_tables(table, n_factors, method):
    factors = fcars.factorize(table, method=method)
    assert len(factors) == len(factors.coverage) == n_factors
    assert factors.lower_bound == (n_factors if method == "compact" else None)
    assert factors.A.dtype == factors.B.dtype == bool
    np.testing.assert_array_equal(factors.A @ factors.B, table.astype(bool), strict=True)
    np.testing.assert_array_equal(factors.decode(factors.A), table.astype(bool), strict=True)


def test_limits_keep_the_first_factors():
    table = random_table(0, 50, 20)
    full = fcars.factorize(table)
    n_needed = np.searchsorted(full.coverage, 0.8) + 1
    assert fcars.factorize(table, coverage=0.8).concepts == full.concepts[:n_needed]
    assert fcars.factorize(table, coverage=0.8, max_factors=3).concepts == full.concepts[:3]
    assert fcars.factorize(table, max_factors=10**30) == full


def test_coverage_is_the_decimal_that_was_typed():
    assert len(fcars.factorize(np.eye(100), coverage=0.07)) == 7


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"coverage": 90}, ValueError, "above 0 and at most 1, not 90"),
        ({"coverage": 0}, ValueError, "above 0 and at most 1"),
        ({"coverage": float("nan")}, ValueError, "coverage must be"),
        ({"coverage": "0.9"}, TypeError, "coverage must be a number"),
        ({"max_factors": -1}, ValueError, "max_factors must be at least 0"),
        ({"max_factors": 2.5}, TypeError, "max_factors must be an integer"),
        ({"method": "asso"}, ValueError, "'tolerant', not 'asso'"),
        ({"n_jobs": 0}, ValueError, "n_jobs"),
    ],
)
def test_bad_options_are_refused(options, error, message):
    with pytest.raises(error, match=message):
        fcars.factorize(np.eye(3), **options)


def test_sparse_input_is_never_made_dense(monkeypatch):
    monkeypatch.setenv("FCARS_MEMORY_LIMIT", "30MB")
    table = sparse.block_diag([sparse.coo_array([[True] * 2] * 2)] * 20_000, format="csr")
    factors = fcars.factorize(table)
    assert len(factors) == 20_000
    assert (factors.decode(factors.encode(table)) != table).nnz == 0
    with pytest.raises(MemoryError, match="unlike the sparse extents"):
        _ = factors.A
    with pytest.raises(MemoryError, match="unlike the sparse intents"):
        _ = factors.B


def test_working_memory_over_the_limit_is_refused(monkeypatch):
    table = fcars.Context(sparse.eye_array(50_000, dtype=bool))
    monkeypatch.setenv("FCARS_MEMORY_LIMIT", "5MB")
    with pytest.raises(MemoryError, match="the search for factors would take"):
        fcars.factorize(table)


def test_many_threads_share_one_table_and_its_factors():
    table = skewed_table(0, 400, 60)
    context = fcars.Context(table)
    shared = fcars.factorize(table)

    def use(n_jobs):
        is_same = fcars.factorize(context, n_jobs=n_jobs) == shared
        return is_same and np.array_equal(shared.decode(shared.A), table)

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(use, [1, 2, 3] * 4))


@pytest.mark.parametrize("method", ["grecond", "compact", "tolerant"])
def test_ctrl_c(method):
    context = fcars.Context(random_table(0, 3000, 3000, 0.5))
    options = {"method": method, "max_factors": 10**6, "n_jobs": 2}
    assert_interruptible(lambda: fcars.factorize(context, **options))


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_works_after_fork():
    code = """
        import multiprocessing, numpy, fcars
        def count(method):
            options = {"max_factors": 200, "max_attributes": 2 if method == "grecond" else None}
            return len(fcars.factorize(numpy.eye(200), method=method, n_jobs=2, **options))
        count("compact")
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(pool.map(count, ["grecond", "compact", "tolerant"]))
    """
    assert run_python(code).strip() == "[200, 200, 200]"


def test_progress_goes_to_standard_error(capsys):
    fcars.factorize(np.eye(3), progress=True)
    printed = capsys.readouterr()
    assert "ones" in printed.err
    assert not printed.out


@pytest.mark.parametrize("row", data_rows("large/factors.csv"))
def test_known_counts(row, data):
    context = fcars.read_context(data / "large" / row["file"])
    factors = fcars.factorize(context)
    assert len(factors) == int(row["grecond"])
    assert len(fcars.factorize(context, coverage=0.9)) == int(row["grecond_90"])
    assert len(fcars.factorize(context, coverage=0.95)) == int(row["grecond_95"])
    product = factors.concepts.extents.T @ factors.concepts.intents
    assert (product != context.to_sparse()).nnz == 0
