"""The default pool."""

import numpy as np
import pytest
from joblib import parallel_config
from scipy import sparse

from fcars import RMCSClassifier, RuleClassifier
from tests.learn.rmcs.members import RULES, numbers, raw_frame


def strong(**options):
    return RMCSClassifier("strong", cv=2, **options)


@pytest.mark.parametrize("rule", RULES)
def test_it_learns_from_a_raw_frame(rule):
    (X, y), (new, truth) = raw_frame(300), raw_frame(200, seed=1)
    model = strong(rule=rule).fit(X, y)
    assert model.score(new, truth) > 0.9
    assert model.named_estimators_.rules.rules_ == RuleClassifier().fit(X, y).rules_
    own = {name: member.predict(new) for name, member in model.named_estimators_.items()}
    for row, votes in enumerate(model.explain(new)["votes"]):
        assert votes == {name: own[name][row] for name in votes}


def test_infinity_is_taken_as_the_rule_models_take_it():
    X, y = raw_frame(120)
    X["share"] = X["share"].where(X["share"] < 0.9, np.inf)
    model = strong().fit(X, y)
    assert set(model.predict(X[np.isinf(X["share"])])) == {"yes"}
    assert np.isfinite(model.predict_proba(X.assign(income=-np.inf))).all()


def test_nothing_leaks():
    rng = np.random.default_rng(0)
    X, y = sparse.random_array((300, 260), density=0.03, random_state=0), rng.integers(2, size=300)
    assert strong().fit(X, y).context_.to_numpy().mean(axis=0).max() < 0.6


def test_members_find_the_telling_columns_of_a_wide_sparse_matrix():
    X = sparse.random_array((200, 600), density=0.02, random_state=0, format="lil")
    y = np.arange(200) % 2
    # Several, because each of the few rounds here sees only a share of the columns.
    X[:, 550:560] = y[:, None]
    assert strong().fit(X, y).summary()["accuracy"].drop(["forest", "kernel"]).min() > 0.9


def test_a_missing_number_is_evidence_for_the_linear_members_too():
    X = np.random.default_rng(0).normal(size=(200, 2))
    y = np.arange(200) % 2
    X[y == 1, 0] = np.nan
    assert strong().fit(X, y).summary()["accuracy"][["logistic", "additive"]].min() == 1


def test_the_unit_of_the_weights_does_not_matter():
    X, y = numbers(n_classes=2)
    weights = np.random.default_rng(0).random(len(y)) + 0.5
    small, large = (strong().fit(X, y, weights * unit) for unit in (2.0**-12, 1))
    assert small.predict_proba(X) == pytest.approx(large.predict_proba(X))


def test_neighbours_add_no_noise_to_probabilities_that_are_right():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(600, 3))
    model = strong().fit(X, X[:, 0] + rng.logistic(size=600) > 0)
    assert {factor for row in model.explain(X)["corrections"] for factor in row.values()} == {1}


@pytest.mark.parametrize(
    ("X", "y"),
    [([[0], [1]], "ab"), ([[1, 1]] * 6, "aaabbc"), ([[None, "p"], [None, "q"]] * 3, "ababab")],
    ids=["two rows", "constant", "empty column"],
)
def test_degenerate_tables_give_probabilities(X, y):
    assert strong().fit(X, list(y)).predict_proba(X).sum(axis=1) == pytest.approx(1)


def test_no_result_depends_on_n_jobs():
    X, y = numbers()
    with parallel_config("threading"):
        many = strong(n_jobs=3).fit(X, y)
    assert np.array_equal(strong().fit(X, y).predict_proba(X), many.predict_proba(X))


def test_misuse_is_named():
    X, y = numbers()
    with pytest.raises(ValueError, match=r"None, 'strong' or .* not 'strnog'"):
        RMCSClassifier("strnog").fit(X, y)
    with pytest.raises(ValueError, match="needs fitted members"):
        RMCSClassifier("strong", cv="prefit").fit(X, y)
    with pytest.raises(ValueError, match="belongs to the default pool"):
        strong().set_params(boosting__max_depth=2)
