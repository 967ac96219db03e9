"""By default a list holds what is real, and nothing else."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtri
from scipy.stats import fisher_exact

import fcars
from tests.support import THREADS


def people(seed, n=2000):
    rng = np.random.default_rng(seed)
    columns = {
        "age": rng.integers(18, 91, n),
        "score": rng.normal(size=n),
        "job": rng.choice(list("abcd"), n),
        "smoker": rng.random(n) < 0.3,
    }
    return pd.DataFrame(columns), rng


def described(found):
    return [each.conditions for each in found]


NOISE = {
    "rare": lambda X, u: (u < 0.02, {}),
    "skewed": lambda X, u: (u**-2, {}),
    "skewed, lower": lambda X, u: (u**-2, {"direction": "lower"}),
    "uneven spread": lambda X, u: ((u - 0.5) * (1 + 9 * X.smoker), {}),
    "class weights": lambda X, u: (
        u < 0.1,
        {"sample_weight": np.where(u < 0.1, 4.5, 0.5), "direction": "lower"},
    ),
    "weights by column": lambda X, u: (u < 0.1, {"sample_weight": 0.5 + 20 * (X.job == "a")}),
    "even effect": lambda X, u: (
        u < 0.05 + 0.5 * X.smoker + 0.2 * (X.index % 4 == 0),
        {"treatment": X.index % 4 == 0},
    ),
}


@pytest.mark.parametrize("shape", NOISE)
def test_noise_gives_nothing_and_its_intervals_hold(shape):
    n_listing, holds = 0, []
    for seed in range(20):
        X, rng = people(seed, 400)
        y, options = NOISE[shape](X, rng.random(400))
        options.update(max_conditions=2, n_jobs=1)
        found = fcars.subgroups(X, y, **options)
        n_listing += len(found) > 0
        assert len(found) or "chance" in repr(found)
        if seed < 3 and (mean := {"rare": 0.02, "class weights": 0.5}.get(shape)):
            plain = fcars.subgroups(X, y, alpha=None, **options).to_frame()
            holds += [*(plain.low <= mean) & (mean <= plain.high)]
    assert n_listing <= 2
    assert all(holds)


def test_a_small_part_of_a_group_that_varies_more_is_no_finding():
    def is_listing(seed):
        X, rng = people(seed, 1000)
        y = rng.normal(size=len(X)) * (1 + 3 * X.smoker)
        return len(fcars.subgroups(X, y, search="beam", n_jobs=1)) > 0

    assert sum(map(is_listing, range(60))) <= 6


def test_the_p_value_of_a_class_is_fishers_times_the_descriptions():
    rng = np.random.default_rng(0)
    for n, n_inside, rate, base in [(16, 8, 1, 0), (60, 20, 0.9, 0.2), (5000, 40, 0.2, 0.004)] * 3:
        inside = np.arange(n) < n_inside
        y = rng.random(n) < np.where(inside, rate, base)
        table = [[(y & rows).sum(), (~y & rows).sum()] for rows in (inside, ~inside)]
        exact = fisher_exact(table, alternative="greater").pvalue
        # One flag and its negation are all the descriptions.
        found = fcars.subgroups(inside[:, None], y, max_conditions=1)
        assert found[0].p_value == pytest.approx(2 * exact, rel=0.2, abs=0)


def test_the_p_value_of_a_number_is_near_that_of_all_permutations():
    y = ndtri((np.arange(20) + 0.5) / 20)
    inside = np.isin(np.arange(20), [10, 13, 15, 16, 18, 19])
    sums = y[np.array([*combinations(range(20), 6)])].sum(axis=1)
    found = fcars.subgroups(fcars.Context(inside[:, None]), y, max_conditions=1)
    assert found[0].p_value == pytest.approx(np.mean(sums >= y[inside].sum()), rel=0.5)


@pytest.mark.parametrize("search", ["exact", "beam"])
@pytest.mark.parametrize("seed", range(3))
def test_each_cause_is_listed_once_with_its_own_conditions(seed, search):
    X, rng = people(seed)
    y = 3.0 * ((X.age >= 65) & X.smoker) + 0.6 * (X.job == "c") + rng.normal(size=len(X))
    found = fcars.subgroups(X, y, search=search)
    assert described(found) == [("age>=65", "smoker"), ("job=c",)]
    assert found.is_exact == (search == "exact")
    assert found.concepts[0].support == found[0].support == found.encode(X)[:, 0].sum()
    assert "age>=65" in found.concepts[0].intent


def test_a_group_inside_another_is_listed_if_it_adds_something():
    X, rng = people(0)
    risk = 0.05 + 0.4 * X.smoker + 0.3 * (X.smoker & (X.job == "a"))
    found = fcars.subgroups(X, rng.random(len(X)) < risk)
    assert described(found) == [("smoker",), ("job=a", "smoker")]


def test_an_outlier_neither_makes_a_finding_nor_hides_one():
    X, rng = people(0, 300)
    pay = rng.normal(50, 5, 300) + 9 * X.smoker
    pay[np.argmax(X.smoker)] = 900
    assert described(fcars.subgroups(X, pay)) == [("smoker",)]


def test_a_jump_is_found_although_the_ranks_rise_evenly():
    X, rng = people(0)
    y = X.age / 10 + 20 * (X.age >= 85) + rng.normal(0, 0.1, len(X))
    assert described(fcars.subgroups(X, y))[0] == ("age>=85",)


def test_counts_are_repeated_rows():
    table = pd.DataFrame({"plan": list("aabbcc"), "left": [1, 0] * 3})
    counts = [60, 140, 20, 180, 25, 175]
    counted = fcars.subgroups(table, "left", sample_weight=counts, weight_kind="counts")
    repeated = fcars.subgroups(table.loc[table.index.repeat(counts)], "left")
    assert counted[0].support == 200
    pd.testing.assert_frame_equal(counted.to_frame(), repeated.to_frame(), rtol=1e-6, atol=0)
    assert counted.p_values(19, 0)[0] == 0.05


def test_class_weights_change_no_p_value_and_light_rows_count_little():
    X, rng = people(0)
    y = rng.random(len(X)) < 0.01 + 0.1 * X.smoker
    even, balanced = (fcars.subgroups(X, y, sample_weight=w) for w in (None, 0.5 + 12 * y))
    assert balanced[0].p_value == pytest.approx(even[0].p_value, rel=1e-6, abs=0)
    is_light = X.index % 2 == 0
    y = X.smoker ^ is_light
    found = fcars.subgroups(X, y, sample_weight=np.where(is_light, 0.001, 1))
    assert described(found) == [("smoker",)]


@pytest.mark.parametrize("sign", [1, -1])
def test_a_treatment_is_found_where_it_acts(sign):
    X, rng = people(0, 4000)
    X["arm"], is_old = rng.choice(["A", "B"], len(X)), X.age >= 55
    y = X.smoker + sign * (X.arm == "B") * is_old * 2 + rng.normal(size=len(X))
    found = fcars.subgroups(X, y, treatment="arm")
    assert described(found) == [("age>=55",)]
    means = y[is_old].groupby(X.arm).mean()
    row = found.evaluate(X, y, treatment="arm").iloc[0]
    assert (row.control, row.treated) == pytest.approx((means.A, means.B))
    assert row.low < 2 * sign < row.high
    assert row.p_value < found[0].p_value
    assert "the effect of arm=B" in repr(found)


def test_threads_change_nothing():
    X, rng = people(0)
    y = X.age / 30 + X.score * X.smoker + rng.normal(size=len(X))
    first, *others = (list(fcars.subgroups(X, y, n_jobs=n_jobs)) for n_jobs in THREADS)
    assert len(first) > 2
    assert all(other == first for other in others)
