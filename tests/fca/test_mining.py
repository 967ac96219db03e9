"""The concept miner against the definition."""

import itertools
import sys

import numpy as np
import pytest
from scipy import sparse

import fcars
from tests.oracles import concepts as oracle
from tests.support import (
    BOUNDARY_SIZES,
    THREADS,
    assert_interruptible,
    contranominal,
    data_rows,
    random_table,
    run_python,
    skewed_table,
)


def assert_matches_oracle(table, min_support=0, **options):
    concepts = fcars.Context(table).concepts(min_support, **options)
    expected = {
        (tuple(sorted(intent)), support)
        for intent, support in oracle.concepts(table, min_support).items()
        if len(intent) <= options.get("max_intent_size", np.inf)
    }
    assert {(concept.intent, concept.support) for concept in concepts} == expected
    assert len(concepts) == len(expected)
    assert fcars.Context(table).count_concepts(min_support, **options) == len(expected)


@pytest.mark.parametrize("size", BOUNDARY_SIZES)
def test_sizes_around_word_and_vector_boundaries(vector_level, size):
    tall = random_table(size, size, 9, density=0.6)
    for n_jobs in THREADS:
        assert_matches_oracle(tall, n_jobs=n_jobs)
        assert_matches_oracle(tall.T[:7], n_jobs=n_jobs)
    assert_matches_oracle(random_table(size, size, 24, density=0.3), min_support=size // 16)


def test_small_tables_of_every_shape_and_density(vector_level):
    shapes = itertools.product((0, 1, 2, 5, 11), (0, 1, 2, 5, 11), (0, 0.3, 0.7, 1), (0, 1, 3))
    for seed, (n_objects, n_attributes, density, min_support) in enumerate(shapes):
        assert_matches_oracle(random_table(seed, n_objects, n_attributes, density), min_support)


@pytest.mark.parametrize(
    ("table", "min_support"),
    [
        (skewed_table(0, 1500, 300), 12),
        (skewed_table(1, 400, 200, repeats=200), 1),
        (skewed_table(2, 1200, 150, repeats=300), 70),
        (np.repeat(skewed_table(3, 200, 30), 6, axis=0), 20),
        (random_table(4, 3000, 13, density=0.8), 150),
    ],
)
def test_sparse_weighted_and_dense_tables(table, min_support):
    assert_matches_oracle(table, min_support)


@pytest.mark.parametrize("max_intent_size", [0, 1, 2, 4])
def test_max_intent_size(max_intent_size):
    for table in (skewed_table(5, 300, 160, repeats=9), random_table(6, 200, 9, density=0.7)):
        assert_matches_oracle(table, max_intent_size=max_intent_size)


@pytest.mark.parametrize("n_jobs", THREADS)
@pytest.mark.parametrize(
    ("table", "min_support"),
    [(random_table(7, 2000, 26, density=0.7), 250), (skewed_table(8, 9000, 900, repeats=5), 2)],
)
def test_order_depends_on_neither_threads_nor_vector_level(table, min_support, n_jobs):
    context = fcars.Context(table)
    expected = context.concepts(min_support, n_jobs=1)
    assert len(expected) > 50_000
    runtime = fcars._core.runtime
    # The last level is the fastest, which is also the one to leave in force.
    for level in runtime.vector_levels():
        runtime.force_vector_level(level)
        found = context.concepts(min_support, n_jobs=n_jobs)
        assert found == expected
        assert np.array_equal(found.supports, expected.supports)


def test_every_concept_comes_after_all_above_it():
    intents = [set(c.intent) for c in fcars.Context(skewed_table(9, 150, 25)).concepts()]
    assert not any(later < earlier for earlier, later in itertools.combinations(intents, 2))


@pytest.mark.parametrize("n_jobs", THREADS)
@pytest.mark.parametrize("batch_size", [777, 10**9])
def test_batches_join_to_the_whole_result(batch_size, n_jobs):
    context = fcars.Context(random_table(10, 400, 32, density=0.5))
    whole = context.concepts()
    batches = list(context.iter_concepts(batch_size=batch_size, n_jobs=n_jobs))
    assert {len(batch) for batch in batches[:-1]} <= {batch_size}
    assert np.array_equal(np.concatenate([b.supports for b in batches]), whole.supports)
    assert (sparse.vstack([b.intents for b in batches]) != whole.intents).nnz == 0


def test_streaming_starts_on_a_search_that_would_never_end():
    batches = fcars.Context(contranominal(2000)).iter_concepts(batch_size=1000)
    assert [len(batch) for batch in itertools.islice(batches, 3)] == [1000] * 3


@pytest.mark.parametrize("k", [0, 1, 2, 30, 2000, 10**7])
def test_largest_concepts_are_the_start_of_a_stable_sort(k):
    for table in (random_table(11, 300, 30, density=0.45), skewed_table(12, 900, 200, repeats=3)):
        context = fcars.Context(table)
        everything = context.concepts()
        expected = everything[np.argsort(-everything.supports, kind="stable")[:k]]
        assert all(context.largest_concepts(k, n_jobs=n) == expected for n in THREADS)


def test_largest_concepts_of_a_huge_lattice():
    supports = fcars.Context(contranominal(40)).largest_concepts(100).supports
    assert supports.tolist() == [40] + [39] * 40 + [38] * 59


@pytest.mark.parametrize("size", [1, 5, *BOUNDARY_SIZES])
def test_top_concepts(vector_level, size):
    table = random_table(size, size, 6, density=0.5)
    for cells in (table, table.T, np.hstack([table, table[:, :2], np.ones((size, 1), bool)])):
        top, *neighbours = (frozenset(c.intent) for c in fcars.Context(cells).top_concepts())
        assert (top, set(neighbours)) == oracle.top_concepts(cells)
        assert len(neighbours) == len(set(neighbours))


def test_a_chain_of_20_000_concepts():
    steps = np.lib.stride_tricks.sliding_window_view(np.arange(39_999) >= 19_999, 20_000)
    assert fcars.Context(steps).count_concepts() == 20_000


def test_an_interordinal_scale_has_a_concept_for_each_interval():
    size = 400
    up = np.tri(size, dtype=bool)
    assert fcars.Context(np.hstack([up, up.T])).count_concepts(1) == size * (size + 1) // 2


@pytest.mark.parametrize("row", data_rows("large/concepts.csv"))
def test_counts_of_the_benchmark_contexts(data, row):
    context = fcars.read_context(data / "large" / row["file"])
    assert context.count_concepts(int(row["min_support"])) == int(row["n_concepts"])


def test_mushroom_has_one_more_concept_without_a_threshold(data):
    assert len(fcars.read_context(data / "large/mushroom.dat.gz").concepts()) == 238_710


@pytest.mark.parametrize(
    "call",
    [
        lambda context: context.count_concepts(),
        lambda context: context.count_concepts(n_jobs=1, progress=True),
        lambda context: context.concepts(),
        lambda context: context.largest_concepts(10**12),
        lambda context: next(context.iter_concepts(batch_size=10**12)),
    ],
)
def test_ctrl_c_stops_a_search(call):
    context = fcars.Context(contranominal(40))
    assert_interruptible(lambda: call(context))


def test_a_result_that_will_not_fit_is_refused(monkeypatch):
    monkeypatch.setenv("FCARS_MEMORY_LIMIT", "20MB")
    context = fcars.Context(contranominal(40))
    with pytest.raises(MemoryError, match=r"more than [\d,]+ concepts.*iter_concepts"):
        context.concepts()
    assert context.count_concepts(38) == 821


@pytest.mark.skipif(sys.platform != "linux", reason="caps the address space")
def test_a_failed_allocation_is_an_exception():
    code = """
        import resource, numpy, fcars
        context = fcars.Context(~numpy.eye(40, dtype=bool))
        context.concepts(39, n_jobs=2)
        used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + 300_000_000,) * 2)
        try:
            context.concepts(n_jobs=2)
        except MemoryError:
            print("refused")
    """
    assert run_python(code) == "refused\n"


def test_progress_goes_to_standard_error(capsys):
    context = fcars.Context(contranominal(14))
    context.concepts()
    assert capsys.readouterr() == ("", "")
    for call in (
        lambda: context.concepts(progress=True),
        lambda: context.count_concepts(progress=True),
        lambda: list(context.iter_concepts(progress=True)),
    ):
        call()
        printed = capsys.readouterr()
        assert printed.out == ""
        assert "concepts" in printed.err


@pytest.mark.skipif(sys.platform == "win32", reason="forks")
def test_works_after_fork():
    code = """
        import multiprocessing, numpy, fcars
        def count(_):
            return fcars.Context(~numpy.eye(16, dtype=bool)).count_concepts(n_jobs=2)
        count(0)
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(pool.map(count, range(2)))
    """
    assert run_python(code) == "[65536, 65536]\n"


@pytest.mark.parametrize("has_full_row", [False, True])
@pytest.mark.parametrize("shape", [(1, 9), (6, 200), (12, 70), (70, 12)])
def test_a_count_is_the_same_on_whichever_side_it_is_made(shape, has_full_row):
    table = random_table(0, *shape, density=0.4)
    table[0] |= has_full_row
    for context in (fcars.Context(table), fcars.Context(np.hstack([table, table[:, :1] & False]))):
        for min_support in (0, 1, 2):
            n_concepts = len(context.concepts(min_support))
            assert context.count_concepts(min_support) == n_concepts
        assert context.count_itemsets(1, kind="closed") == len(context.concepts(1))
