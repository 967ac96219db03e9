"""What a list of subgroups tells, stores and refuses."""

import multiprocessing
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest, ttest_1samp

import fcars
from tests.support import FIXTURES, assert_interruptible, random_table


def customers(seed, n=1500):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "plan": rng.choice(["monthly", "yearly", "<b>$x$</b>"], n),
            "calls": rng.integers(0, 5, n),
            "age": rng.choice([20, 45, 70], n),
        }
    )
    chance = np.where((table.plan == "monthly") & (table.calls >= 3), 0.6, 0.15)
    return table.assign(churn=np.where(rng.random(n) < chance, "yes", "no"))


TABLE = customers(0)
PLANTED = ("plan=monthly", "calls>=3")


@pytest.fixture(scope="module")
def found():
    return fcars.subgroups(TABLE, "churn", k=5, alpha=None)


def test_a_planted_subgroup_is_found_and_flagged(found):
    rows = TABLE.query("plan == 'monthly' and calls >= 3")
    mean, overall = (rows.churn == "yes").mean(), (TABLE.churn == "yes").mean()
    quality = (len(rows) / len(TABLE)) ** 0.5 * (mean - overall)
    assert found[0][:5] == (
        PLANTED,
        len(rows),
        *map(pytest.approx, (mean, mean / overall, quality)),
    )
    assert found.p_values(99, random_state=0)[0] == 0.01
    assert found.concepts[0].extent == tuple(rows.index)


@pytest.mark.parametrize("search", ["exact", "beam"])
def test_shuffled_targets_are_seldom_flagged(search):
    cells, rng = random_table(0, 120, 10), np.random.default_rng(0)
    least = [
        fcars.subgroups(cells, rng.normal(size=120), k=2, alpha=None, search=search, n_jobs=1)
        .p_values(19, random_state=seed, n_jobs=1)
        .min()
        for seed in range(40)
    ]
    assert np.mean(np.array(least) <= 0.05) <= 0.125
    assert 0.4 < np.mean(least) < 0.65


def test_intervals_on_other_rows_are_those_of_scipy(found):
    row = found.evaluate(TABLE, "churn").iloc[0]
    wilson = binomtest(round(row["mean"] * row.support), row.support).proportion_ci(method="wilson")
    assert (row.low, row.high) == pytest.approx(wilson)
    older = fcars.subgroups(TABLE, "age", alpha=None)
    ages = TABLE.age[older.encode(TABLE)[:, 0]]
    expected = ttest_1samp(ages, 0).confidence_interval()
    assert tuple(older.evaluate(TABLE, "age").loc[0, ["low", "high"]]) == pytest.approx(expected)


def test_evaluate_measures_other_rows(found):
    again, first = found.evaluate(TABLE, "churn"), found.to_frame()
    assert (first.low < again.low).all()
    allowing = ["low", "high", "p_value"]
    pd.testing.assert_frame_equal(again.drop(columns=allowing), first.drop(columns=allowing))
    other = customers(1, 400)
    rows = other.query("plan == 'monthly' and calls >= 3")
    row = found.evaluate(other[["age", "calls", "plan"]], other.churn).iloc[0]
    assert (row.support, row["mean"]) == (len(rows), pytest.approx((rows.churn == "yes").mean()))
    with pytest.raises(ValueError, match=r"lacks a column.*calls"):
        found.evaluate(other.drop(columns="calls"), "churn")


def test_a_class_can_be_named_or_sought_downwards(found):
    staying = fcars.subgroups(TABLE, "churn", k=5, alpha=None, positive="no", direction="lower")
    assert [each.conditions for each in staying] == [each.conditions for each in found]
    assert "plan=yearly" in repr(fcars.subgroups(TABLE, "plan", positive="yearly"))


def test_indexing_and_views(found):
    assert list(found[1:3]) == list(found[[1, 2]]) == list(found)[1:3]
    assert repr(found).splitlines()[2].endswith("plan=monthly and calls>=3")
    odd = fcars.subgroups(TABLE, TABLE.plan.str.contains("<b>"))
    assert "plan=&lt;b&gt;$x$" in odd._repr_html_()
    ax = odd.plot()
    assert [label.get_text() for label in ax.get_yticklabels()][:2] == [
        "all rows",
        "plan=<b>$x$</b>",
    ]
    ax.figure.canvas.draw()


def test_an_empty_list_works():
    nothing = fcars.subgroups(np.ones((4, 2), bool), [0, 1, 0, 1])
    assert len(nothing) == len(nothing.to_frame()) == len(nothing.concepts) == 0
    assert nothing.p_values().shape == (0,)
    assert nothing.encode(np.ones((3, 2))).shape == (3, 0)


def test_version_1_opens(found):
    stored = pickle.loads((FIXTURES / "subgroups-v1.pickle").read_bytes())
    assert stored[0].conditions == PLANTED
    assert stored.p_values(9, random_state=0)[0] == 0.1
    assert stored.evaluate(TABLE, "churn").iloc[0].support == found[0].support
    assert stored.concepts[0].support == stored[0].support
    assert list(pickle.loads(pickle.dumps(stored))) == list(stored)


def test_version_2_opens():
    means, effects = pickle.loads((FIXTURES / "subgroups-v2.pickle").read_bytes())
    is_planted = (TABLE.plan == "monthly") & (TABLE.calls >= 3)
    assert (means[0].conditions, means[0].support) == (PLANTED, is_planted.sum())
    assert means[0].mean == pytest.approx((TABLE.churn[is_planted] == "yes").mean())
    assert means[0].p_value < 1e-20
    assert (means.encode(TABLE)[:, 0] == is_planted).all()
    arm = TABLE.index % 2
    again = effects.evaluate(TABLE, TABLE.age + 30 * arm * is_planted, treatment=arm)
    assert again.conditions[0] == PLANTED
    assert again.treated[0] == pytest.approx(effects.to_frame().treated[0])


def test_a_pickle_holds_no_rows():
    names = [f"person {row}" for row in TABLE.index]
    table = TABLE.set_axis(names).assign(name=names, job=["only person", *["clerk"] * 1499])
    found = fcars.subgroups(table, "churn")
    saved = pickle.dumps(found)
    assert b"person" not in saved
    assert len(saved) < 3000
    opened = pickle.loads(saved)
    assert (list(opened), repr(opened)) == (list(found), repr(found))
    assert opened.evaluate(table, "churn").equals(found.evaluate(table, "churn"))
    with pytest.raises(ValueError, match="needs the rows"):
        opened.p_values()


def test_spaces_and_case_in_a_target_do_not_count():
    typed = TABLE.churn.where(TABLE.index % 3 > 0, TABLE.churn.str.upper() + " ")
    X = TABLE.drop(columns="churn")
    assert repr(fcars.subgroups(X, typed, positive="Yes")) == repr(fcars.subgroups(X, TABLE.churn))
    assert fcars.subgroups(X, np.where(TABLE.churn == "yes", "a", "A"))[0].conditions == PLANTED


def test_a_rare_class_is_legible_and_a_loss_has_no_lift():
    rows = np.arange(20_000)
    assert "it is 0.025%" in repr(fcars.subgroups(rows[:, None] % 2, rows < 5))
    loss = fcars.subgroups(rows[:200, None] % 4 == 0, np.tile([5, -10, -11, -12], 50))
    assert np.isnan(loss[0].lift)
    assert loss[0].difference == 12
    assert "+12.0" in repr(loss)


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        (np.ones(len(TABLE)), {}, "constant"),
        ("chrun", {}, "target is missing.*churn"),
        (None, {}, "y is missing"),
        (TABLE.age.where(TABLE.index != 7), {}, "missing in 1 of 1,500 rows, first in row 7"),
        ("plan", {}, "3 classes.*positive="),
        ("churn", {"positive": "maybe"}, "is not a value of"),
        ([0, 1], {}, "y has 2 values, but X has 1,500 rows"),
        (np.where(TABLE.index == 3, np.inf, TABLE.age), {}, "inf in row 3"),
        ("churn", {"sample_weight": -TABLE.age}, "sample_weight is -"),
        ("churn", {"quality": "lift"}, "quality must be"),
        ("churn", {"direction": "up"}, "direction must be"),
        ("churn", {"max_overlap": 2}, "max_overlap must be"),
        ("churn", {"max_conditions": 65}, "max_conditions"),
        ("churn", {"alpha": 5}, "alpha must be"),
        ("churn", {"search": "all"}, "search must be"),
        ("churn", {"treatment": "plan"}, "two values, but has 3"),
        ("churn", {"treatment": "arm"}, "treatment is missing"),
        ("churn", {"sample_weight": TABLE.age}, "weight_kind"),
        (TABLE.churn.where(TABLE.index != 7, " "), {}, "first in row 7"),
        ("churn", {"k": 0}, "k must"),
    ],
)
def test_refusals(y, options, message):
    with pytest.raises(ValueError, match=message):
        fcars.subgroups(TABLE, y, **options)


def test_ctrl_c_stops_a_search_and_its_shuffles(found):
    cells, y = random_table(0, 5000, 400, 0.8), np.arange(5000) % 2
    assert_interruptible(lambda: fcars.subgroups(cells, y, max_conditions=12, search="exact"))
    assert_interruptible(lambda: found.p_values(1_000_000))


def best_conditions(seed):
    return fcars.subgroups(customers(seed), "churn", n_jobs=2)[0].conditions


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_a_forked_child_searches_after_its_parent_did():
    expected = best_conditions(0)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(best_conditions, [0]).get(timeout=120) == expected
