"""Itemsets of each kind against their definitions, mlxtend and published counts."""

import itertools
import math
import pickle
import sys

import numpy as np
import pandas as pd
import pytest
from mlxtend import frequent_patterns as mlxtend

import fcars
from tests.oracles import itemsets as oracle
from tests.support import (
    FIXTURES,
    assert_interruptible,
    contranominal,
    data_rows,
    random_table,
    run_python,
    skewed_table,
)

KINDS = ("frequent", "closed", "maximal", "generators")


@pytest.mark.parametrize("kind", KINDS)
def test_small_tables_match_the_definition(kind):
    shapes = itertools.product((0, 1, 4, 70), (0, 1, 3, 6), (0, 0.5, 0.85, 1), (1, 3))
    for seed, (n_objects, n_attributes, density, min_support) in enumerate(shapes):
        table = random_table(seed, n_objects, n_attributes, density)
        table = np.hstack([table, table[:, :1]])
        context, max_size = fcars.Context(table), (None, 2, 0, 1, None)[seed % 5]
        expected = {
            items: support
            for items, support in oracle.itemsets(table, min_support, kind).items()
            if max_size is None or len(items) <= max_size
        }
        found = context.itemsets(min_support, kind=kind, max_size=max_size)
        assert sorted(found) == sorted(expected.items())
        assert context.count_itemsets(min_support, kind=kind, max_size=max_size) == len(expected)


@pytest.mark.parametrize("kind", KINDS)
def test_threads_vector_levels_and_batches_change_nothing(vector_level, kind):
    for table in (skewed_table(0, 3000, 200, repeats=9), random_table(1, 700, 12, 0.7)):
        context = fcars.Context(table)
        whole = context.itemsets(30, kind=kind, n_jobs=1)
        assert context.itemsets(30, kind=kind, n_jobs=3) == whole
        assert np.array_equal(
            whole.supports[:50], [table[:, s.items].all(1).sum() for s in whole[:50]]
        )
        starts = range(0, len(whole), 777)
        batches = context.iter_itemsets(30, kind=kind, batch_size=777)
        assert list(batches) == [whole[start : start + 777] for start in starts]


@pytest.mark.parametrize(("kind", "peer"), [("frequent", "fpgrowth"), ("maximal", "fpmax")])
def test_mlxtend_agrees(kind, peer):
    frame = pd.DataFrame(skewed_table(2, 256, 40))
    expected = getattr(mlxtend, peer)(frame, 6 / 256)
    found = fcars.Context(frame).itemsets(6 / 256, kind=kind)
    assert {frozenset(items): n / 256 for items, n in found if items} == dict(
        zip(expected.itemsets, expected.support, strict=True)
    )


@pytest.mark.parametrize("row", data_rows("large/itemsets.csv"))
def test_published_counts(data, row):
    context, min_support = fcars.read_context(data / "large" / row["file"]), int(row["min_support"])
    if row["n_rules"]:
        rules = context.association_rules(min_support, min_confidence=float(row["min_confidence"]))
        assert len(rules) == int(row["n_rules"])
    else:
        assert context.count_itemsets(min_support) == int(row["n_frequent"])
        assert context.count_itemsets(min_support, kind="maximal") == int(row["n_maximal"])


@pytest.mark.parametrize("size", [40, 64, 200])
@pytest.mark.parametrize("others", [[], [[-1]]])
def test_one_long_basket(size, others):
    context = fcars.Context.from_sets([range(size), *others])
    assert context.count_itemsets(1) == 2**size + len(others)
    up_to_30 = sum(math.comb(size, n) for n in range(31))
    assert context.count_itemsets(1, max_size=30) == up_to_30 + len(others)
    assert len(context.itemsets(1, kind="closed")) == 1 + 2 * len(others)
    assert len(context.itemsets(1, kind="maximal")) == 1 + len(others)
    assert len(set(next(context.iter_itemsets(1, batch_size=5000)))) == 5000
    with pytest.raises(
        MemoryError, match=r'raise min_support, set max_size.*"maximal".*iter_itemsets'
    ):
        context.itemsets(1)


def test_maximal_sets_do_not_visit_every_closed_one():
    table = np.vstack([contranominal(90), np.ones((1, 90), bool)])
    for rows in (table, np.hstack([np.tile(table, (2, 1)), np.eye(182, dtype=bool)])):
        found = fcars.Context(rows).itemsets(len(rows) // 91, kind="maximal")
        assert [itemset.items for itemset in found] == [tuple(range(90))]


@pytest.mark.parametrize("kind", ["frequent", "generators"])
def test_ctrl_c(kind):
    assert_interruptible(lambda: fcars.Context(contranominal(50)).count_itemsets(1, kind=kind))


@pytest.mark.skipif(sys.platform == "win32", reason="forks")
def test_works_after_fork():
    code = """
        import multiprocessing, numpy, fcars
        def count(_):
            context = fcars.Context(~numpy.eye(13, dtype=bool))
            rules = context.association_rules(1, min_confidence=0, n_jobs=2)
            pairs = fcars.Context(numpy.tile(numpy.eye(20), (20, 2)))
            pairs.recommender(n_jobs=2).recommend(pairs, n_jobs=2)
            return len(rules.p_values), len(pairs.best_rules(3, n_jobs=2))
        count(0)
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(*pool.apply(count, [0]))
    """
    assert run_python(code).split() == [str(13 * 2**12 - 26), "3"]


@pytest.mark.parametrize(
    ("min_support", "options", "error", "message"),
    [
        (0, {}, ValueError, "above 0.*give 1"),
        (1, {"kind": "free"}, ValueError, "'generators', not 'free'"),
        (1, {"max_size": -1}, ValueError, "max_size"),
        ("1", {}, TypeError, "min_support"),
    ],
)
def test_bad_arguments_are_refused_at_once(min_support, options, error, message):
    context = fcars.Context([[1]])
    for call in (context.itemsets, context.count_itemsets, context.iter_itemsets):
        with pytest.raises(error, match=message):
            call(min_support, **options)


def stored_results():
    context = fcars.Context.from_sets([["<b>", "jam"], ["<b>", "jam", "rye"], ["rye", "jam"]])
    rules = context.association_rules(2)
    return context.itemsets(2), rules


def test_the_result_is_a_list_a_matrix_and_a_frame():
    found = stored_results()[0]
    assert found[-1] == fcars.Itemset(found[-1].items, found[-1].support) == list(found)[-1]
    pairs = found[found.sizes == 2]
    assert sorted(pairs.items.toarray().tolist()) == [[0, 1, 1], [1, 1, 0]]
    assert sorted(pairs.to_frame().to_dict("records"), key=str) == [
        {"items": ("<b>", "jam"), "support": 2},
        {"items": ("jam", "rye"), "support": 2},
    ]
    assert repr(found) == "<Itemsets: 6 frequent itemsets of the 3 × 3 context>"
    assert all("&lt;b&gt;" in result._repr_html_() for result in stored_results())


def test_pickles_of_version_1_open():
    stored = pickle.loads((FIXTURES / "itemsets-v1.pickle").read_bytes())
    assert stored[:2] == stored_results()
    assert stored == pickle.loads(pickle.dumps(stored))
    assert stored[2].to_frame().iloc[:, :3].to_numpy().tolist() == [
        ["ann", 1, "rye"],
        ["ann", 2, "<b>"],
    ]
    assert "&lt;b&gt;" in stored[2]._repr_html_()
    assert "p_value" in stored[1].to_frame()
