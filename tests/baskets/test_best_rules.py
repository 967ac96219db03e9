"""The rules that need no threshold, and their check on other objects."""

import pickle
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

import fcars
from tests.oracles import best_rules as oracle
from tests.support import FIXTURES, assert_interruptible, random_table


def sides(rules):
    return [(rule.premise, rule.conclusion) for rule in rules]


def linked_table(seed, n_objects, density):
    """Each column depends on up to two earlier ones."""
    rng, table = np.random.default_rng(seed), random_table(seed + 99, n_objects, 7, density)
    for column in range(1, 7):
        causes = table[:, rng.integers(column, size=2)].all(axis=1)
        table[:, column] |= causes & (rng.random(n_objects) < rng.random())
    return table


@pytest.mark.parametrize(
    "options",
    [{"k": 20}, {"k": 2}, {"k": 5, "max_size": 2}, {"k": 9, "max_size": 4, "conclusion": [3, 6]}],
    ids=str,
)
def test_they_match_the_definition(options):
    n_found = 0
    for seed, (n_objects, density) in enumerate([(60, 0.4), (900, 0.3), (3000, 0.5), (9000, 0.01)]):
        table = linked_table(seed, n_objects, density)
        rules, expected = (
            fcars.Context(table).best_rules(**options),
            oracle.best_rules(table, **options),
        )
        assert sides(rules) == list(expected)
        np.testing.assert_allclose(rules.p_values, list(expected.values()), 1e-7, 1e-300)
        n_found += len(rules)
    assert n_found >= 6


def shop(seed, n_baskets, n_items, spread):
    """Items drawn at random, some far more often, into baskets of very different sizes."""
    rng = np.random.default_rng(seed)
    sizes = np.ceil(4 * rng.lognormal(0, spread, n_baskets)).astype(int)
    shares = 1 / np.arange(2, n_items + 2)
    rows = np.repeat(np.arange(n_baskets), sizes)
    items = rng.choice(n_items, len(rows), p=shares / shares.sum())
    return csr_array((np.ones(len(rows), bool), (rows, items)), (n_baskets, n_items)).toarray()


@pytest.mark.parametrize(
    "noise",
    [
        lambda seed: random_table(seed, 300, 6, 0.5),
        lambda seed: random_table(seed, 2000, 40, 0.1),
        lambda seed: shop(seed, 3000, 60, 1.2),
        lambda seed: shop(seed, 20_000, 25, 0.7),
    ],
    ids=["narrow", "independent", "sizes differ", "tall"],
)
def test_noise_lists_nothing(noise):
    assert sum(bool(fcars.Context(noise(seed)).best_rules(n_jobs=1)) for seed in range(20)) <= 2


def test_a_rule_is_found_among_baskets_of_all_sizes():
    table = shop(0, 5000, 200, 1.0)
    table[:, 90] |= table[:, 60] & random_table(1, 5000, 1, 0.5)[:, 0]
    assert (
        fcars.Context(table).association_rules(50, min_confidence=0).p_values < 1e-20
    ).sum() > 99
    assert sides(fcars.Context(table).best_rules()) == [((90,), (60,))]


@pytest.mark.parametrize("density", [0.5, 0.02])
def test_two_items_may_matter_only_together(density):
    table = random_table(0, 30_000 if density < 0.1 else 2000, 30, density)
    table[:, 2] = table[:, 0] == table[:, 1] if density > 0.1 else table[:, 2] | table[:, :2].all(1)
    context = fcars.Context(table)
    [rule] = context.best_rules(n_jobs=1)
    assert {*rule.premise, *rule.conclusion} == {0, 1, 2}
    assert context.best_rules(n_jobs=3) == context.best_rules(n_jobs=1)


def test_a_large_family_leaves_room_for_others():
    table = random_table(0, 4000, 60, 0.02)
    table[:1000, :12] |= random_table(1, 1000, 12, 0.8)
    table[1000:1300, 20:22] = table[2000:2250, 30:32] = True
    rules = fcars.Context(table).best_rules()
    assert {(20, 21), (30, 31)} <= {tuple(sorted(p + c)) for p, c in sides(rules[:5])}
    assert max(Counter(item for p, c in sides(rules) for item in p + c).values()) == 3
    assert fcars.Context(table).best_rules(4) == rules[:4]


@pytest.mark.parametrize("shape", [(0, 0), (0, 3), (3, 0), (50, 4)])
def test_a_table_with_nothing_to_find_says_so(shape):
    context = fcars.Context(np.ones(shape, bool))
    assert "chance" in str(context.best_rules())
    assert len(context.recommender()) == 0


@pytest.mark.parametrize("wrong", [{"k": -1}, {"max_size": 1}, {"alpha": 5}, {"alpha": None}])
def test_bad_arguments_are_refused(wrong):
    with pytest.raises((TypeError, ValueError), match=next(iter(wrong))):
        fcars.Context([[1]]).best_rules(**wrong)


def test_ctrl_c_works():
    context = fcars.Context(random_table(0, 4000, 400, 0.5))
    assert_interruptible(lambda: context.best_rules(max_size=9, n_jobs=1))


def test_evaluate_counts_again_by_name():
    first, later = (pd.DataFrame(linked_table(1, n, 0.3), columns=[*"abcdefg"]) for n in (900, 500))
    rules = fcars.Context(first).best_rules()
    found = rules.evaluate(fcars.Context(later.iloc[:, ::-1].assign(new=True)))
    assert list(found) == list(rules.to_frame())
    assert len(found) == len(rules) > 2
    for row in found.itertuples():
        premise, conclusion = (later[list(side)].all(axis=1) for side in row[1:3])
        assert row.support == (premise & conclusion).sum()
        assert row.lift == pytest.approx(conclusion[premise].mean() / conclusion.mean())
        assert row.p_value == pytest.approx(oracle.fisher(premise, conclusion), rel=1e-7)


def test_a_rule_whose_premise_is_gone_has_no_confidence():
    rules = fcars.Context.from_sets([["tea", "jam"], ["tea"], ["rye"]] * 20).best_rules()
    [row] = rules.evaluate([["tea"], ["rye"]]).itertuples()
    assert (row.support, row.p_value) == (0, 1)
    assert np.isnan([row.confidence, row.lift, row.conviction]).all()


def test_p_values_too_small_for_a_float_still_sort():
    baskets = [["a", "b"]] * 2000 + [["c", "d"]] * 3000 + [["e"]] * 9000
    rules = fcars.Context.from_sets(baskets).association_rules(9)
    assert not rules.p_values.any()
    assert rules.best(1, by="p_value").supports == [3000]


def stored_results():
    baskets = [["tea", "jam"], ["tea"], ["rye"]] * 20
    context = fcars.Context.from_sets({f"customer {i}": items for i, items in enumerate(baskets)})
    recommender = context.recommender()
    offers = recommender.recommend([["tea"]])
    return context.best_rules(), recommender, offers, context.itemsets(9), context.implications()


def test_saved_results_hold_no_objects_and_version_2_opens():
    assert b"customer" not in pickle.dumps(stored_results())
    stored = pickle.loads((FIXTURES / "baskets-v2.pickle").read_bytes())
    assert stored == stored_results()
    assert stored[0].p_values == pytest.approx([2 * 3 * oracle.hypergeom.sf(19, 60, 20, 40)])
    assert stored[1].recommend([["tea"]]) == stored[2]
    assert "weight" in stored[2].to_frame()
