"""Trends, sets, monotone effects and counts, against planted truths and brute force."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import PoissonRegressor

from fcars import RuleClassifier, RuleRegressor


def noise(rng, n):
    draws = (rng.normal, rng.lognormal, rng.random, lambda size: rng.integers(10, size=size))
    X = pd.DataFrame({f"noise{i}": draws[i % 4](size=n) for i in range(9)})
    return X.assign(noise9=rng.choice(list("abcdef"), n))


def texts(model):
    return [rule.conditions for rule in model.rules_]


@pytest.mark.parametrize(
    ("model", "draw"),
    [
        (RuleClassifier(), lambda rng, n: rng.random(n) < 0.3),
        (RuleClassifier(), lambda rng, n: rng.integers(4, size=n)),
        (RuleRegressor(), lambda rng, n: rng.lognormal(0, 1.5, n)),
        (RuleRegressor(loss="poisson"), lambda rng, n: rng.poisson(rng.exponential(1, n))),
    ],
)
def test_noise_seldom_gets_a_line(model, draw):
    rng = np.random.default_rng(0)
    assert sum(bool(model.fit(noise(rng, 300), draw(rng, 300)).rules_) for _ in range(40)) <= 4


def test_one_true_rule_stays_alone_at_its_own_threshold():
    rng, found = np.random.default_rng(0), []
    for _ in range(20):
        X = noise(rng, 2000).assign(age=rng.integers(18, 90, 2000))
        y = rng.random(2000) < np.where(X.age >= 65, 0.8, 0.1)
        found.append(texts(RuleClassifier().fit(X, y)))
    assert found.count([("age>=65",)]) >= 18


def test_weak_effects_on_few_rows_vouch_for_each_other():
    rng, n_found = np.random.default_rng(0), 0
    for _ in range(20):
        X = rng.normal(size=(200, 8))
        y = 0.4 * X[:, :4].sum(axis=1) + rng.logistic(size=200) > 0
        n_found += bool(RuleClassifier().fit(X, y).rules_)
    assert n_found >= 17


def test_a_trend_is_found_with_its_ends_and_its_slope():
    rng = np.random.default_rng(0)
    X = noise(rng, 4000).assign(age=rng.integers(10, 90, 4000))
    y = 0.04 * X.age.clip(25, 60) + rng.normal(0, 0.05, 4000)
    model = RuleRegressor().fit(X, y)
    assert texts(model) == [("age from 25 to 60",)]
    assert model.weights_ == pytest.approx([0.04 * 35], rel=0.01)
    assert model.transform(X)[:, 0] == pytest.approx((X.age.clip(25, 60) - 25) / 35)
    assert np.isin(RuleRegressor(trends=False).fit(X, y).transform(X), [0, 1]).all()


def test_a_trend_ends_at_no_single_rows_value():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"income": rng.uniform(900, 9000, 150).round(2)})
    ((text,),) = texts(RuleRegressor().fit(X, X.income / 1000 + rng.normal(size=150)))
    assert not X.income.isin([float(end) for end in text.split()[-3::2]]).any()


def test_effects_that_add_up_get_a_line_each():
    X = np.random.default_rng(0).lognormal(size=(20_000, 8))
    y = np.log(X) @ np.resize([0.5, -0.5], 8) + np.random.default_rng(1).logistic(size=20_000) > 0
    assert all(len(line) == 1 for line in texts(RuleClassifier().fit(X, y)))


@pytest.mark.parametrize("seed", range(5))
def test_the_first_set_is_the_best_of_all_sets(seed):
    rng = np.random.default_rng(seed)
    codes = rng.integers(7, size=3000)
    y = rng.normal(0, 1, 7)[codes] + rng.normal(0, 0.1, 3000)
    X = pd.DataFrame({"job": pd.Categorical.from_codes(codes, list("abcdefg"))})
    sets = (np.isin(codes, some) for size in (1, 2, 3) for some in combinations(range(7), size))
    best = max(abs(np.corrcoef(inside, y)[0, 1]) for inside in sets)
    line = RuleRegressor(max_rules=1).fit(X, y).transform(X)[:, 0]
    assert abs(np.corrcoef(line, y)[0, 1]) == pytest.approx(best, abs=0.003)


def test_a_set_stands_inside_a_rule():
    rng = np.random.default_rng(0)
    X = noise(rng, 3000).assign(
        job=rng.choice(list("uvwxyz"), 3000), age=rng.integers(18, 80, 3000)
    )
    truth = X.job.isin(["u", "x"]) & (X.age >= 40)
    model = RuleRegressor().fit(X, truth + rng.normal(0, 0.2, 3000))
    assert np.array_equal(model.transform(X), truth.to_numpy(float)[:, None])


@pytest.mark.parametrize("seed", range(4))
def test_a_pair_is_found_of_which_neither_matters_alone(seed):
    rng = np.random.default_rng(seed)
    X = noise(rng, 1000).assign(a=rng.random(1000) < 0.5, b=rng.integers(10, size=1000))
    y = X.a ^ (X.b >= 5)
    assert RuleClassifier().fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("seed", range(10))
def test_no_line_repeats_others_to_share_a_large_weight(seed):
    rng = np.random.default_rng(seed)
    n = (100, 2000)[seed % 2]
    X = noise(rng, n).assign(lab=np.where(rng.random(n) < 0.1, np.nan, rng.normal(size=n)))
    y = 9 * X.lab.isna() + 6 * (X.noise9 == "a") + X.iloc[:, :9].sum(axis=1) / 3
    lines = RuleRegressor(max_rules=20).fit(X, y + rng.normal(size=n)).transform(X)
    assert np.linalg.matrix_rank(lines - lines.mean(axis=0), tol=1e-3) == lines.shape[1]


@pytest.mark.parametrize("seed", range(6))
def test_a_monotone_effect_holds_for_every_row(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(1500, 3)).round(1), columns=["a", "b", "c"])
    y = np.sin(2 * X.a) + X.a * X.c - np.abs(X.b) + X.c + rng.normal(0, 0.3, 1500)
    model = RuleRegressor(monotone={"a": 1, "b": -1}).fit(X, y)
    for name, sign in model.monotone.items():
        curves = [model.predict(X[:100].assign(**{name: at})) for at in np.arange(-4, 4, 0.2)]
        steps = sign * np.diff(curves, axis=0)
        assert steps.min() >= -1e-12
        assert steps.max() > 0


def test_counts_are_weighed_as_a_glm_weighs_them():
    rng = np.random.default_rng(0)
    X = noise(rng, 10_000).assign(young=rng.random(10_000) < 0.3, urban=rng.random(10_000) < 0.5)
    years = rng.uniform(0.1, 2, 10_000)
    claims = rng.poisson(years * 0.4 * 2.0**X.young * 1.5**X.urban)
    model = RuleRegressor(loss="poisson").fit(X, claims, exposure=years)
    assert texts(model) == [("young",), ("urban",)]
    glm = PoissonRegressor(alpha=0, tol=1e-9).fit(model.transform(X), claims / years, years)
    assert model.weights_ == pytest.approx(glm.coef_, abs=0.01)
    assert model.predict(X, years).sum() == pytest.approx(claims.sum())


def test_a_few_rows_of_many_claims_keep_their_rates():
    X = pd.DataFrame({"young": [False, True] * 6, "years": 2400.0})
    claims = np.random.default_rng(0).poisson(X.years * np.where(X.young, 0.2, 0.1))
    model = RuleRegressor(loss="poisson").fit(X[["young"]], claims, exposure=X.years)
    observed = [claims[start::2].mean() / 2400 for start in (0, 1)]
    assert model.predict(X[:2]) == pytest.approx(observed, rel=0.02)


@pytest.mark.parametrize("seed", range(4))
def test_the_order_of_the_columns_and_a_constant_one_change_nothing(seed):
    rng = np.random.default_rng(seed)
    X = noise(rng, 600)
    y = X.noise0 + (X.noise3 >= 6) * X.noise2 + (X.noise9 < "c") + rng.logistic(size=600) > 1
    other = X[rng.permutation(X.columns)].assign(constant=1)
    expected = RuleClassifier().fit(X, y).decision_function(X)
    assert RuleClassifier().fit(other, y).decision_function(other) == pytest.approx(expected)


def test_a_missing_cell_that_training_never_saw_scores_as_a_typical_one():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"lab": rng.normal(100, 15, 2000)})
    model = RuleClassifier().fit(X, (X.lab - 130) / 10 + rng.logistic(size=2000) > 0)
    gap, median = model.decision_function(pd.DataFrame({"lab": [np.nan, X.lab.median()]}))
    assert gap == pytest.approx(median, abs=0.05)
