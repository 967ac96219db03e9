"""The searches against brute force over all conjunctions."""

import numpy as np
import pytest
import scipy.sparse

import fcars
from tests.oracles.subgroups import best_effects, best_subgroups
from tests.support import THREADS, random_table, skewed_table

EXPONENTS = {"wracc": 1, "binomial": 0.5, 0: 0, 0.3: 0.3, 0.8: 0.8, 2: 2}


def plain(cells, y, **options):
    context = cells if isinstance(cells, fcars.Context) else fcars.Context(cells)
    return fcars.subgroups(context, y, alpha=None, **options)


def random_case(seed, n_rows):
    """Whole numbers make ties, and repeated, full and empty columns make equal extents."""
    rng = np.random.default_rng(seed)
    cells = rng.random((n_rows, 7)) < rng.uniform(0.05, 0.95, 7)
    extra = [cells[:, 1], cells[:, 2] & cells[:, 3], cells[:, 4] | cells[:, 5], cells[:, 0] > 1]
    cells = rng.permutation(np.column_stack([cells, *extra, cells[:, 0] < 2]), axis=1)
    signal = cells[:, :3].sum(axis=1) * rng.choice([0, 1]) + rng.standard_t(3, n_rows)
    y = (signal > np.quantile(signal, 0.7)) if seed % 2 else np.round(signal * rng.choice([1, 50]))
    weights = rng.integers(0, 5, n_rows) if seed % 4 > 1 else np.ones(n_rows, int)
    y, weights[:2] = y.astype(int), 1
    y[:2] = 0, 1
    options = {
        "k": int(rng.choice([1, 4, 25])),
        "max_conditions": int(rng.choice([1, 2, 3, 5])),
        "min_support": int(rng.choice([1, 1, n_rows // 8])),
        "max_overlap": float(rng.choice([0, 0.3, 0.5, 1, 1])),
    }
    return cells, y, weights, options


def assert_same(found, expected, column_of=int):
    listed = [(tuple(map(column_of, each.conditions)), each.support) for each in found]
    assert listed == [each[:2] for each in expected]
    assert [each.quality for each in found] == pytest.approx([each[2] for each in expected])


@pytest.mark.parametrize("quality", EXPONENTS)
@pytest.mark.parametrize("n_rows", [9, 64, 130, 1500])
def test_the_exact_search_finds_the_best(quality, n_rows):
    for seed in range(n_rows, n_rows + 8):
        cells, y, weights, options = random_case(seed + int(80 * EXPONENTS[quality]), n_rows)
        direction, sign = ("lower", -1) if seed % 3 == 0 else ("higher", 1)
        found = plain(
            cells, y, quality=quality, direction=direction, sample_weight=weights, **options
        )
        options.update(exponent=EXPONENTS[quality], sign=sign)
        assert_same(found, best_subgroups(cells, y, weights, **options))


@pytest.mark.parametrize("seed", range(4))
def test_threads_and_vector_instructions_change_nothing(seed, vector_level):
    cells, y, weights, _ = random_case(seed, 700)
    expected = best_subgroups(cells, y, weights, k=12, max_conditions=4, exponent=0.5)
    for n_jobs in THREADS:
        options = {"k": 12, "max_conditions": 4, "sample_weight": weights, "n_jobs": n_jobs}
        assert_same(plain(cells, y, **options), expected)


@pytest.mark.parametrize("seed", range(12))
def test_sparse_tables_give_the_same(seed):
    cells, y, weights, options = random_case(seed, 600)
    wide = scipy.sparse.hstack([cells, scipy.sparse.csr_array((600, 20_000), dtype=bool)])
    found = plain(fcars.Context(wide.tocsr()), y, sample_weight=weights, **options)
    assert_same(found, best_subgroups(cells, y, weights, exponent=0.5, **options))


def test_more_columns_than_a_word_holds():
    cells = skewed_table(0, 300, 70)
    y, weights = np.random.default_rng(0).integers(0, 9, 300), np.ones(300, int)
    expected = best_subgroups(cells, y, weights, k=40, max_conditions=2, exponent=0.5)
    assert_same(plain(cells, y, k=40, max_conditions=2), expected)


@pytest.mark.parametrize("seed", range(4))
def test_fractions_act_as_whole_numbers_do(seed):
    cells, y, weights, _ = random_case(seed, 2000)
    whole = plain(cells, y, sample_weight=weights, weight_kind="relative")
    scaled = plain(cells, y / 7 + 1000.5, sample_weight=weights / 3)
    assert [each[:2] for each in scaled] == [each[:2] for each in whole]
    assert [7 * each.quality for each in scaled] == pytest.approx([e.quality for e in whole])


@pytest.mark.parametrize("seed", range(8))
def test_a_beam_as_wide_as_the_table_is_exact(seed):
    rng = np.random.default_rng(seed)
    cells, y, weights = (
        random_table(seed, 200, 12),
        rng.integers(0, 9999, 200),
        rng.integers(0, 4, 200),
    )
    found = plain(cells, y, max_conditions=2, sample_weight=weights, search="beam")
    assert_same(found, best_subgroups(cells, y, weights, k=10, max_conditions=2, exponent=0.5))


def test_only_the_exact_search_finds_a_pattern_that_no_part_hints_at():
    cells = random_table(1, 4000, 150, 0.5)
    y = cells[:, 20] ^ cells[:, 70] ^ cells[:, 120]
    exact, beam = (plain(cells, y, search=search)[0] for search in ("exact", "beam"))
    assert (exact.conditions, exact.mean) == ((20, 70, 120), 1)
    assert 0 < beam.quality < exact.quality


def test_flags_are_searched_with_their_negations():
    cells, y = random_table(0, 300, 6), np.random.default_rng(0).integers(0, 9999, 300)
    both = np.hstack([cells, ~cells])
    expected = best_subgroups(both, y, np.ones(300, int), k=10, max_conditions=3, exponent=0.5)
    found = fcars.subgroups(cells, y, alpha=None)
    assert [{*each.conditions} for each in found] == [
        {f"{'not ' * (at >= 6)}x{at % 6}" for at in each[0]} for each in expected
    ]


@pytest.mark.parametrize("search", ["exact", "beam"])
def test_the_groups_in_which_an_effect_differs_most(search):
    cells, rng = random_table(2, 300, 8), np.random.default_rng(0)
    treated = rng.random(300) < 0.3
    y = rng.normal(size=300) + treated * (1 + cells[:, 0])
    found = plain(cells, y, treatment=treated, max_overlap=1, search=search)
    columns, effects = zip(*best_effects(cells, y, treated, k=10, max_conditions=3), strict=True)
    assert tuple(each.conditions for each in found) == columns
    assert [each.mean for each in found] == pytest.approx(effects)


@pytest.mark.parametrize("quality", [0, 2])
def test_a_tie_goes_to_the_larger_subgroup(quality):
    rng = np.random.default_rng(0)
    for _ in range(20):
        if quality == 0:
            y, weights = np.arange(60) < 30, rng.random(60)
            cells = np.column_stack([np.arange(60) < size for size in range(5, 31)])
        else:
            # Twice the share and a quarter of the difference.
            n = rng.integers(5, 40)
            y, weights = np.repeat([4, 1, 1, -6, 0], [n, n, n, n, rng.integers(99)]), None
            cells = np.column_stack([y == 4, y == 1])
        found = plain(cells, y, k=1, quality=quality, sample_weight=weights)
        assert found[0].conditions == (cells.shape[1] - 1,)


def test_auto_is_exact_while_that_is_quick():
    rng = np.random.default_rng(0)
    wide, y = rng.normal(size=(500, 150)), rng.random(500) < 0.3
    assert fcars.subgroups(wide[:, :5], y).is_exact
    found = fcars.subgroups(wide, y)
    assert not found.is_exact
    assert "beam" in repr(found)
    # The worst case is far beyond the budget, but nearly all of it is pruned.
    assert plain(random_table(0, 500, 100), y, max_conditions=9, min_support=30).is_exact
