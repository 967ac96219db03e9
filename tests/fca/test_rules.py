import pickle

import numpy as np
import pytest

import fcars
from tests.oracles import lattice as oracle
from tests.support import THREADS, random_table

COLUMNS = ["premise", "conclusion", "support", "confidence", "lift"]


def small_table(seed):
    random = np.random.default_rng(seed)
    shape = random.integers(0, 16), random.integers(0, 9)
    table = random_table(seed, *shape, density=random.uniform(0.1, 0.9))
    if table.size and seed % 3 == 0:
        table[:, 0] = [True, False, table[:, -1], ~table[:, -1]][seed % 4]
    return table


def assert_rules(rules, expected, table):
    sides = [(frozenset(rule.premise), frozenset(rule.conclusion)) for rule in rules]
    assert (set(sides), len(sides)) == (expected, len(expected))
    np.testing.assert_allclose(
        [(rule.support, rule.confidence, rule.lift) for rule in rules],
        [oracle.measures(table, *pair) for pair in sides],
    )


@pytest.mark.parametrize("seed", range(80))
def test_implications_equal_the_oracle(seed):
    table = small_table(seed)
    for min_support in (0, 1, 3):
        rules = fcars.Context(table).implications(min_support)
        assert_rules(rules, oracle.implications(table, min_support), table)


@pytest.mark.parametrize(
    "table",
    [
        random_table(0, 25, 14, 0.5),
        random_table(1, 12, 24, 0.4),
        random_table(2, 4, 150, 0.5),
        np.hstack([np.tri(132, dtype=bool)[::4], random_table(3, 33, 2, 0.1)]),
    ],
    ids=lambda table: str(table.shape),
)
def test_implications_of_wider_tables_equal_next_closure(table):
    expected = oracle.implications_by_next_closure(table)
    assert_rules(fcars.Context(table).implications(), expected, table)
    frequent = {pair for pair in expected if oracle.measures(table, *pair)[0] >= 2}
    assert_rules(fcars.Context(table).implications(2), frequent, table)


@pytest.mark.parametrize("seed", range(40))
def test_association_rules_equal_the_oracle(seed):
    table = small_table(seed)
    for min_support, min_confidence in [(0, 0), (1, 0.5), (2, 0.6), (0, 1)]:
        pairs = {(upper, lower - upper) for upper, lower in oracle.edges(table, min_support)}
        expected = {pair for pair in pairs if oracle.measures(table, *pair)[1] >= min_confidence}
        rules = fcars.Context(table).lattice(min_support).rules(min_confidence=min_confidence)
        assert_rules(rules, expected, table)


def test_threads_change_nothing():
    context = fcars.Context(random_table(0, 60, 25))
    first, *others = (context.implications(n_jobs=n) for n in THREADS)
    assert all(first == other for other in others)


def test_a_full_column_follows_from_nothing():
    rules = fcars.Context.from_sets(["pq", "p", "pr"]).implications()
    assert list(rules) == [fcars.Rule((), ("p",), 3, 1.0, 1.0)]
    assert str(rules[0]) == "∅ → p"


def test_confidence_depends_on_the_direction():
    context = fcars.Context.from_sets(["ab", "ab", "a"])
    lattice = context.lattice()
    assert list(lattice.rules()) == [fcars.Rule(("a",), ("b",), 2, 2 / 3, 1.0)]
    assert lattice.rule(["a"], ["b"]) == lattice.rules()[0]
    # It follows from the one implication, so no basis lists it.
    assert lattice.rule(["b"], ["a"]) == fcars.Rule(("b",), ("a",), 2, 1.0, 1.0)
    assert [str(rule) for rule in context.implications()] == ["∅ → a"]


def test_no_rules_make_an_empty_frame_with_the_usual_columns():
    frame = fcars.Context.from_sets(["a", "b"]).lattice(1).rules(min_confidence=0.9).to_frame()
    assert (list(frame.columns[:5]), len(frame)) == (COLUMNS, 0)


def test_a_confidence_equal_to_the_threshold_is_kept():
    lattice = fcars.Context.from_sets(["a"] * 7 + [""] * 93).lattice()
    assert len(lattice.rules(min_confidence=0.07)) == 1


@pytest.mark.parametrize("wrong", [80, -0.1, float("nan"), "0.5", None, True])
def test_a_wrong_confidence_is_refused(wrong):
    with pytest.raises((TypeError, ValueError), match="min_confidence"):
        fcars.Context([[1]]).lattice().rules(min_confidence=wrong)


@pytest.fixture
def rules():
    return fcars.Context(random_table(0, 12, 6), attributes="<>&def").lattice(1).rules()


def test_the_frame_holds_the_rules(rules):
    rows = [tuple(getattr(rule, name) for name in COLUMNS) for rule in rules]
    assert list(rules.to_frame()[COLUMNS].itertuples(index=False)) == rows


def test_indexing(rules):
    listed = list(rules)
    assert rules[-1] == listed[-1]
    assert list(rules[1:6:2]) == listed[1:6:2]
    assert list(rules[[3, 0]]) == [listed[3], listed[0]]
    assert list(rules[rules.lifts > 1]) == [rule for rule in listed if rule.lift > 1]
    assert list(rules[[]]) == []
    with pytest.raises(IndexError, match="out of range"):
        rules[len(rules)]


def test_the_notebook_table_is_cut_short_and_escaped(rules):
    page = rules._repr_html_()
    assert len(rules) > 22 == page.count("<tr>")
    assert "&lt;" in page


def test_pickling(rules):
    assert pickle.loads(pickle.dumps(rules)) == rules
    state = rules.__getstate__()
    with pytest.raises(ValueError, match="rules is damaged"):
        rules.__setstate__(state | {"counts": state["counts"][1:]})
    with pytest.raises(ValueError, match="version 9"):
        rules.__setstate__(state | {"version": 9})


def test_a_basis_that_cannot_fit_is_refused_before_the_search():
    # Any two of these items imply all others, which makes 16 TB of conclusions.
    context = fcars.Context.from_sets([["bag", f"item {i}"] for i in range(20_000)])
    with pytest.raises(MemoryError, match=r"the implications would take.*pass min_support=1"):
        context.implications()
    assert [str(rule) for rule in context.implications(min_support=1)] == ["∅ → bag"]
