"""Association rules, their measures and recommendations."""

import numpy as np
import pandas as pd
import pytest
from mlxtend import frequent_patterns as mlxtend
from scipy.stats import hypergeom

import fcars
from tests.oracles import itemsets as oracle
from tests.support import assert_interruptible, contranominal, random_table, skewed_table


@pytest.mark.parametrize(
    "limits",
    [
        {},
        {"min_confidence": 0, "max_conclusion_size": None},
        {"min_confidence": 0.3, "max_conclusion_size": 2, "max_size": 4, "min_lift": 1},
        {"conclusion": [2], "min_confidence": 0.1},
        {
            "premise": [0, 1, 4],
            "conclusion": [1, 2, 5],
            "max_conclusion_size": 3,
            "min_confidence": 0,
        },
        {"premise": [3]},
        {"conclusion": []},
        {"drop_redundant": True, "min_confidence": 0.2, "max_conclusion_size": 2},
        {"drop_redundant": True, "conclusion": [0, 6], "min_confidence": 1},
    ],
    ids=str,
)
def test_rules_match_the_definition(limits):
    for seed, (n_objects, density) in enumerate(
        [(0, 0), (3, 1), (12, 0.7), (90, 0.5), (3000, 0.6)]
    ):
        table = random_table(seed, n_objects, 7, density)
        if n_objects > 1000:
            # Two attributes are rare enough to be counted from lists.
            table[9:, [1, 3]] = False
        rules = fcars.Context(table).association_rules(2, **limits)
        expected = oracle.rules(table, 2, **limits)
        assert sorted((rule.premise, rule.conclusion) for rule in rules) == sorted(expected)
        for rule in rules:
            premise, both, conclusion = expected[rule.premise, rule.conclusion]
            assert (rule.support, rule.confidence) == (both, both / premise)
            assert rule.lift == both * n_objects / (premise * conclusion)


def test_mlxtend_agrees_on_rules_and_measures():
    frame = pd.DataFrame(skewed_table(2, 256, 30))
    rules = fcars.Context(frame).association_rules(8, min_confidence=0.31, max_conclusion_size=None)
    found = rules.to_frame().eval("support = support / 256")
    expected = mlxtend.association_rules(mlxtend.fpgrowth(frame, 8 / 256), min_threshold=0.31)
    for side, theirs in [("premise", "antecedents"), ("conclusion", "consequents")]:
        expected[side] = [tuple(sorted(names)) for names in expected[theirs]]
    found, expected = (
        f.set_index(["premise", "conclusion"]).sort_index() for f in (found, expected)
    )
    assert len(found) > 100
    assert list(found) == ["support", "confidence", "lift", "leverage", "conviction", "p_value"]
    pd.testing.assert_frame_equal(found.iloc[:, :5], expected[list(found)[:5]], atol=1e-12)


@pytest.mark.parametrize("n_objects", [5, 300, 50_000])
def test_p_values_are_hypergeometric_tails(n_objects):
    table = random_table(0, n_objects, 5, 0.5)
    table[:, 1] |= table[:, 0] & table[:, 2] & table[:, 3] & table[:, 4]
    table = np.column_stack([table, table[:, 0], np.ones(n_objects, bool)])
    rules = fcars.Context(table).association_rules(1, min_confidence=0, max_size=3)
    premise = np.round(rules.supports / rules.confidences)
    conclusion = np.round(n_objects * rules.confidences / rules.lifts)
    expected = hypergeom.sf(rules.supports - 1, n_objects, premise, conclusion)
    np.testing.assert_allclose(rules.p_values, expected, rtol=1e-8, atol=1e-300)


def test_threads_and_batches_change_nothing():
    context = fcars.Context(random_table(0, 60, 16, 0.8))
    whole = context.association_rules(3, n_jobs=1)
    assert len(whole) > 150_000
    assert context.association_rules(3, n_jobs=3) == whole
    batches = context.iter_association_rules(3, batch_size=50_001, n_jobs=1)
    assert list(batches) == [whole[at : at + 50_001] for at in range(0, len(whole), 50_001)]


def test_limits_prune_the_search():
    context = fcars.Context.from_sets([range(60), [0, 99], [0, 1, 99]])
    with pytest.raises(MemoryError, match="set max_size, or name the conclusion"):
        context.association_rules(1)
    rules = context.association_rules(1, conclusion=[99])
    assert sorted((rule.premise, rule.confidence) for rule in rules) == [
        ((0,), 2 / 3),
        ((0, 1), 1 / 2),
        ((1,), 1 / 2),
    ]
    assert len(context.association_rules(1, max_size=2, min_confidence=0)) == 60 * 59 + 4


def test_too_many_rules_are_refused_and_ctrl_c_works(monkeypatch):
    context = fcars.Context(contranominal(19))
    options = {"min_confidence": 0, "max_conclusion_size": None}
    assert_interruptible(lambda: context.association_rules(1, min_lift=9, **options))
    monkeypatch.setenv("FCARS_MEMORY_LIMIT", "4MB")
    with pytest.raises(MemoryError, match=r"rules would not fit.*iter_association_rules"):
        fcars.Context(contranominal(13)).association_rules(1, **options)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"min_confidence": 50}, ValueError, "at most 1"),
        ({"min_lift": float("nan")}, ValueError, "min_lift"),
        ({"min_lift": "1"}, TypeError, "min_lift"),
        ({"max_conclusion_size": 0}, ValueError, "at least 1"),
        ({"conclusion": "Tea"}, KeyError, "did you mean 'tea'"),
    ],
)
def test_bad_arguments_are_refused_at_once(options, error, message):
    context = fcars.Context.from_sets([["tea"]])
    for call in (context.association_rules, context.iter_association_rules):
        with pytest.raises(error, match=message):
            call(1, **options)


@pytest.fixture(scope="module")
def rules():
    context = fcars.Context(skewed_table(1, 200, 15))
    return context.association_rules(8, min_confidence=0.2, max_conclusion_size=2, max_size=4)


@pytest.mark.parametrize("by", ["lift", "conviction", "p_value"])
def test_best_sorts(rules, by):
    values = rules.best(by=by).to_frame()[by].tolist()
    assert values == sorted(rules.to_frame()[by], reverse=by != "p_value")
    assert rules.best(7, by=by) == rules.best(by=by)[:7]


@pytest.mark.parametrize("by", ["confidence", "lift"])
def test_recommendations_are_the_best_rules_that_apply(rules, by):
    table = random_table(3, 300, 20, 0.25)
    baskets = [[*np.flatnonzero(row).tolist(), "unknown"] for row in table]
    found, ranked = rules.recommend(baskets, k=3, by=by), list(rules[rules.lifts > 1].best(by=by))
    for basket, recommended in zip(map(set, baskets), found, strict=True):
        expected = {}
        for rule in (rule for rule in ranked if basket.issuperset(rule.premise)):
            for attribute in (name for name in rule.conclusion if name not in basket):
                expected.setdefault(attribute, rule)
        assert recommended == list(expected.items())[:3]
    assert len(found.to_frame()) > 300
    assert rules.recommend(table, k=3, by=by, n_jobs=2) == found
    assert rules.recommend(pd.DataFrame(table).iloc[:, ::-1], k=3, by=by) == found
    assert list(found[[7, 2]]) == [found[7], found[2]]


def test_baskets_keep_their_names_and_bases_recommend_too():
    context = fcars.Context.from_sets([["tea", "jam"], ["tea"], ["rye"]])
    found = context.implications(1).recommend({"ann": ["jam"], "bo": ["tea"]})
    assert found.to_frame().iloc[:, :3].to_numpy().tolist() == [["ann", 1, "tea"]]
    assert len(context.association_rules(9).recommend([]).to_frame()) == 0
    with pytest.raises(TypeError, match=r"pass \[basket\]"):
        context.association_rules(1).recommend(["tea", "jam"])


def test_the_plot_shows_the_best_rules(rules):
    from matplotlib.figure import Figure

    ax = rules.plot(Figure().subplots(), top=4)
    assert [label.get_text() for label in ax.get_yticklabels()] == list(map(str, rules.best(4)))
    assert ax.collections[-1].get_offsets()[:, 0].tolist() == rules.best(4).lifts.tolist()
    assert not rules[:0].plot(Figure().subplots()).get_yticklabels()


def test_concepts_that_differ_in_supports_are_not_equal():
    concepts = fcars.Context([[1, 0], [1, 1]]).concepts()
    other = fcars.Concepts.__new__(fcars.Concepts)
    other.__setstate__(concepts.__getstate__() | {"supports": concepts.supports + 1})
    assert other != concepts
