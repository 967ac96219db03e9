"""Members, folds and weights, as users of scikit-learn expect them to work."""

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from scipy import sparse
from sklearn import config_context
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier, VotingClassifier
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    GroupKFold,
    KFold,
    RepeatedKFold,
    ShuffleSplit,
    TimeSeriesSplit,
    cross_val_predict,
    cross_validate,
)
from sklearn.multiclass import OutputCodeClassifier
from sklearn.naive_bayes import BernoulliNB, GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from fcars import RMCSClassifier
from tests.learn.rmcs.members import RULES, ScriptedProbabilities, numbers, quick_pool, raw_frame

each_rule = pytest.mark.parametrize("rule", RULES)
NEAREST = [("1nn", KNeighborsClassifier(1))]


@each_rule
@pytest.mark.parametrize("cv", [5, ShuffleSplit(4, test_size=0.5, random_state=0)], ids=["5", "4"])
def test_nothing_leaks_into_the_context(rule, cv):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(1000, 4)), rng.integers(2, size=1000)
    model = RMCSClassifier(NEAREST, rule=rule, cv=cv).fit(X, y)
    assert model.estimators_[0].score(X, y) == 1
    assert model.context_.to_numpy().mean() == pytest.approx(0.5, abs=0.05)  # three deviations


def test_nothing_leaks_through_the_default_pool():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(600, 4)), rng.integers(2, size=600)
    assert RMCSClassifier().fit(X, y).context_.to_numpy().mean(axis=0).max() < 0.57


@pytest.mark.parametrize("cv", [4, GroupKFold(4)], ids=["number", "splitter"])
def test_groups_keep_copies_of_a_row_in_one_fold(cv):
    rng = np.random.default_rng(0)
    groups = np.arange(300).repeat(3)
    X, y = rng.normal(size=(300, 4))[groups], rng.integers(2, size=300)[groups]
    assert RMCSClassifier(NEAREST).fit(X, y).context_.to_numpy().mean() > 0.9
    assert RMCSClassifier(NEAREST, cv=cv).fit(X, y, groups=groups).context_.to_numpy().mean() < 0.6


@each_rule
def test_unfitted_members_are_trained_and_the_context_is_held_out(rule):
    X, y = numbers()
    pool = [
        *quick_pool(),
        ("margins", RidgeClassifier()),
        ("pairs", SVC(decision_function_shape="ovo")),
        ("labels", OutputCodeClassifier(GaussianNB(), code_size=3, random_state=0)),
    ]
    model = RMCSClassifier(pool, cv=KFold(3), rule=rule).fit(X, y)
    right = [cross_val_predict(member, X, y, cv=KFold(3)) == y for _, member in pool]
    assert np.array_equal(model.context_.to_numpy().T, right)
    assert model.context_.attributes == tuple(dict(pool))
    assert model.named_estimators_.bayes.class_count_.sum() == len(y)
    assert not any(hasattr(member, "classes_") for _, member in pool)
    assert model.score(X, y) > 0.7


@pytest.mark.parametrize("threshold", [0.1, 0.9])
def test_the_context_follows_a_members_own_threshold(threshold):
    # The closest calls are all on one side, and only those on the other side are overruled.
    near, far = (0.55, 0.2) if threshold < 0.5 else (0.45, 0.8)
    chances = np.tile([near, near, near, far], 100)
    X, y = np.arange(400)[:, None], np.arange(400) % 3 % 2
    scripted = ScriptedProbabilities(np.column_stack([1 - chances, chances]))
    pool = [("moved", FixedThresholdClassifier(scripted, threshold=threshold))]
    context = RMCSClassifier(pool, cv=2).fit(X, y).context_
    assert np.array_equal(context.to_numpy().ravel(), (chances > threshold) == y)


@each_rule
def test_pipelines_pick_columns_by_name(rule):
    X, y = raw_frame()
    share = make_column_transformer((StandardScaler(), ["share"]))
    town = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["town"]))
    pool = [
        ("share", make_pipeline(share, GaussianNB())),
        ("town", make_pipeline(town, LogisticRegression())),
    ]
    model = RMCSClassifier(pool, rule=rule, cv=2).fit(X, y)
    assert model.score(X, y) >= max(member.score(X, y) for member in model.estimators_)


@each_rule
def test_members_may_take_texts(rule):
    texts, y = ["good fine", "bad poor", "fine nice", "poor awful"] * 5, [1, 0] * 10
    pool = [("words", make_pipeline(CountVectorizer(), MultinomialNB()))]
    model = RMCSClassifier(pool, rule=rule, cv=2).fit(texts, y)
    assert model.predict(["awful", "nice and good"]).tolist() == [0, 1]
    assert model.explain(pd.Series(["bad"], index=["k"])).loc["k", "votes"] == {"words": 0}


@each_rule
@pytest.mark.parametrize("width", [20, 400])
def test_sparse_input_gives_the_dense_result(rule, width):
    rng = np.random.default_rng(0)
    X = rng.random((100, width)) * (rng.random((100, width)) < 0.3)
    y = X[:, :3].argmax(axis=1)
    pool = [("bernoulli", BernoulliNB()), ("multinomial", MultinomialNB())]
    model = RMCSClassifier(pool, rule=rule, metric="euclidean", cv=2)
    dense = model.fit(X[:80], y[:80]).predict_proba(X[80:])
    model.fit(sparse.coo_array(X[:80]), y[:80])
    assert model.predict_proba(sparse.csc_matrix(X[80:])) == pytest.approx(dense)


@each_rule
def test_rows_that_are_never_held_out_are_no_objects(rule):
    X, y = numbers()
    model = RMCSClassifier(quick_pool(), rule=rule, cv=TimeSeriesSplit(3)).fit(X, y)
    assert model.context_.objects == tuple(range(30, 120))
    assert model.explain(X[[50]])["neighbors"][0][0] == 50


def test_a_row_held_out_many_times_gets_its_most_frequent_vote():
    X, y = numbers(n_classes=2)
    splits = list(RepeatedKFold(n_splits=2, n_repeats=3, random_state=0).split(X))
    member = KNeighborsClassifier(1)
    right = sum(cross_val_predict(member, X, y, cv=splits[at : at + 2]) == y for at in (0, 2, 4))
    context = RMCSClassifier(NEAREST, cv=splits).fit(X, y).context_
    assert np.array_equal(context.to_numpy().ravel(), right >= 2)


@each_rule
@pytest.mark.parametrize("member", [GaussianNB(), RidgeClassifier()], ids=repr)
def test_a_class_may_be_missing_from_a_fold(rule, member):
    X, y = np.array([-50, 0, 1, 2, 3, 20, 21, 22, 23.0])[:, None], list("abbbbcccc")
    splits = [([1, 2, 5, 6], [0, 3, 7]), ([0, 3, 7], [1])]
    model = RMCSClassifier([("only", member)], rule=rule, cv=splits).fit(X, y)
    assert model.context_.extent(["only"])[-2:] == (3, 7)
    assert 0 not in model.context_.extent(["only"])
    assert model.predict([[-50], [23]]).tolist() == ["a", "c"]


@each_rule
@pytest.mark.parametrize("wrap", [FrozenEstimator, lambda member: member], ids=["frozen", "plain"])
def test_prefit_members_are_used_as_they_are(rule, wrap):
    X, y = numbers()
    pool = [(name, wrap(member.fit(X[:60], y[:60]))) for name, member in quick_pool()]
    right = [member.predict(X[60:]) == y[60:] for _, member in pool]
    model = RMCSClassifier(pool, rule=rule, cv="prefit").fit(X[60:], y[60:])
    assert np.array_equal(model.context_.to_numpy().T, right)
    assert model.named_estimators_.bayes.class_count_.sum() == 60


def test_prefit_members_bring_classes_that_fit_does_not_see():
    X, y = numbers()
    model = RMCSClassifier([("tree", DecisionTreeClassifier().fit(X, y))], cv="prefit")
    assert model.fit(X[y > 0], y[y > 0]).predict(X).tolist() == y.tolist()


@each_rule
def test_weights_reach_the_members_that_take_them(rule):
    X, y = numbers()
    weights = np.where(y == 0, 5.0, 1.0)
    pool = [*quick_pool(), ("piped", make_pipeline(StandardScaler(), GaussianNB()))]
    members = RMCSClassifier(pool, rule=rule).fit(X, y, weights).named_estimators_
    assert members.bayes.class_count_.tolist() == np.bincount(y, weights).tolist()
    assert members.piped[-1].class_count_.tolist() == np.bincount(y, weights).tolist()


@each_rule
def test_rows_of_weight_zero_take_no_part(rule):
    X, y = numbers()
    kept = np.arange(len(y)) % 4 > 0
    model = RMCSClassifier(quick_pool(), rule=rule)
    without = model.fit(X[kept], y[kept]).predict_proba(X)
    assert model.fit(X, y, kept * 1.0).predict_proba(X) == pytest.approx(without)


def test_weights_and_groups_are_routed():
    X, y = numbers()
    with config_context(enable_metadata_routing=True):
        scaler = StandardScaler().set_fit_request(sample_weight=False)
        member = make_pipeline(scaler, GaussianNB().set_fit_request(sample_weight=True))
        model = RMCSClassifier([("piped", member)], cv=GroupKFold(2))
        model.set_fit_request(sample_weight=True, groups=True).set_score_request(sample_weight=True)
        metadata = {"sample_weight": np.full(120, 2.0), "groups": np.arange(120) % 6}
        found = cross_validate(model, X, y, cv=2, params=metadata, return_estimator=True)
    assert found["estimator"][0].estimators_[0][-1].class_count_.sum() == 120


def test_a_grid_search_reaches_into_members_and_drops_them():
    X, y = numbers()
    grid = {"tree__max_depth": [1, 3], "knn": ["drop"]}
    search = GridSearchCV(RMCSClassifier(quick_pool(), cv=2), grid, cv=2, error_score="raise")
    members = search.fit(X, y).best_estimator_.named_estimators_
    assert list(members) == ["bayes", "tree"]
    assert members.tree.get_depth() == search.best_params_["tree__max_depth"]


@each_rule
def test_no_result_depends_on_n_jobs(rule):
    X, y = numbers(700)
    one, many = (RMCSClassifier(quick_pool(), rule=rule, cv=2, n_jobs=n) for n in (None, 7))
    with parallel_config("threading"):
        many.fit(X, y)
    assert np.array_equal(one.fit(X, y).predict_proba(X), many.predict_proba(X))


def test_weights_reach_the_classifiers_inside_wrappers():
    X, y = numbers()
    weights = np.where(y == 0, 5.0, 1.0)
    piped = make_pipeline(StandardScaler(), GaussianNB())
    pool = [
        ("search", GridSearchCV(GaussianNB(), {"var_smoothing": [1e-9]}, cv=2)),
        ("piped", GridSearchCV(piped, {"gaussiannb__var_smoothing": [1e-9]}, cv=2)),
        ("voting", VotingClassifier([("bayes", GaussianNB())])),
        ("unweighted", GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [3]}, cv=2)),
    ]
    search, piped, voting, _ = RMCSClassifier(pool, cv=2).fit(X, y, weights).estimators_
    for bayes in (search.best_estimator_, piped.best_estimator_[-1], voting.estimators_[0]):
        assert bayes.class_count_.tolist() == np.bincount(y, weights).tolist()


def test_each_member_gets_what_it_requests():
    X, y = numbers()
    with config_context(enable_metadata_routing=True):
        pool = [(str(r), GaussianNB().set_fit_request(sample_weight=r)) for r in (True, False, "w")]
        model = RMCSClassifier(pool, cv=2).fit(X, y, np.full(120, 2.0), w=[3] * 120)
        assert [member.class_count_.sum() for member in model.estimators_] == [240, 120, 360]
        with pytest.raises(TypeError, match="typo"):
            model.fit(X, y, typo=y)
        bayes = GaussianNB().set_fit_request(sample_weight=None)
        undecided = RMCSClassifier([("bayes", bayes)], cv=2).fit(X, y)
        with pytest.raises(UnsetMetadataPassedError, match="GaussianNB"):
            undecided.fit(X, y, np.ones(120))
    with pytest.raises(TypeError, match="enable_metadata_routing"):
        model.fit(X, y, w=y)


def test_global_settings_do_not_change_the_default_pool():
    X, y = sparse.random_array((60, 300), density=0.2, random_state=0), np.arange(60) % 2
    model = RMCSClassifier(cv=2)
    expected = model.fit(X, y, 1 + y).predict_proba(X)
    with config_context(enable_metadata_routing=True, transform_output="pandas"):
        assert np.array_equal(model.fit(X, y, 1 + y).predict_proba(X), expected)


@pytest.mark.parametrize("labels", [[3, 40, 500], [1, 2, 3], ["a", "b", "c"]])
def test_prefit_members_with_other_labels_are_refused(labels):
    X, y = numbers()
    y = np.array(labels)[y]
    forest = RandomForestClassifier(2, random_state=0).fit(X, y)
    pool = [("forest", forest), ("tree", forest.estimators_[0])]
    with pytest.raises(ValueError, match=r"'tree'.*labels \[0.0, 1.0, 2.0\], but y has \[.?[31a]"):
        RMCSClassifier(pool, cv="prefit").fit(X, y)


def test_a_prefit_member_may_know_other_classes_that_the_pool_vouches_for():
    X, y = numbers()
    pool = [("some", GaussianNB().fit(X[y < 2], y[y < 2])), ("all", GaussianNB().fit(X, y))]
    assert RMCSClassifier(pool, cv="prefit").fit(X[y > 0], y[y > 0]).classes_.tolist() == [0, 1, 2]
