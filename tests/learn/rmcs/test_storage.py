"""Fitted models must open in every later release."""

import copy
import pickle
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
import sklearn
from scipy import sparse
from sklearn.naive_bayes import BernoulliNB

from fcars import RMCSClassifier
from tests.learn.rmcs.members import RULES, numbers, quick_pool, raw_frame
from tests.learn.saving import ROUND_TRIPS
from tests.support import FIXTURES

NEW = pd.DataFrame(
    [[41e3, 0.7, "Lima", "S", True], [None, 0.4, "Oslo", None, False]],
    columns=["income", "share", "town", "size", "owner"],
)


@pytest.fixture(params=["default", "paper", "hamming", "sparse"])
def fitted(request):
    if request.param == "sparse":
        X = sparse.random_array((40, 300), density=0.1, format="csr", random_state=0)
        return RMCSClassifier([("bayes", BernoulliNB())], cv=2).fit(X, np.arange(40) % 2), X
    options = {"paper": {"rule": "paper"}, "hamming": {"metric": "hamming"}}.get(request.param, {})
    X, y = raw_frame(40)
    return RMCSClassifier(cv=2, **options).fit(X, y), X


def test_a_fitted_model_survives(fitted, tmp_path):
    model, X = fitted
    for round_trip in ROUND_TRIPS:
        loaded = round_trip(model, tmp_path / round_trip.__name__)
        assert np.array_equal(loaded.predict_proba(X), model.predict_proba(X))
        assert loaded.explain(X).equals(model.explain(X))
        assert loaded.summary().equals(model.summary())


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_stored_form_1_opens():
    # One model of each rule. The default pool was swapped for GaussianNBs, which are plain arrays.
    models = pickle.loads((FIXTURES / "rmcs_classifier_v1.pickle").read_bytes())
    when_saved = [
        ([0.353206, 0.945686], [(27, 14, 10, 4, 11), (13, 28, 26, 9, 3)]),
        ([0.0, 1.0], [(18, 0, 6, 20, 21), (28, 3, 5, 9, 13)]),
    ]
    for model, (chances, neighbours) in zip(models, when_saved, strict=True):
        assert model.predict_proba(NEW)[:, 1] == pytest.approx(chances, abs=1e-6)
        assert model.explain(NEW)["neighbors"].tolist() == neighbours


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
@pytest.mark.skipif(
    sklearn.__version__.startswith(("1.6.", "1.7.")),
    reason="its logistic members were saved by a later scikit-learn",
)
def test_a_stored_strong_pool_opens():
    # It holds stored form 2 of the encoder. The forest and boosting were swapped for GaussianNBs.
    model = pickle.loads((FIXTURES / "rmcs-strong-v1.pickle").read_bytes())
    assert model.predict_proba(NEW)[:, 1] == pytest.approx([0.869216, 0.91904], abs=1e-6)
    additive = model.named_estimators_.additive.predict_proba(NEW)[:, 1]
    assert additive == pytest.approx([0.727365, 0.602185], abs=1e-6)


@pytest.mark.parametrize(("version", "message"), [(99, "upgrade fcars"), (None, "damaged")])
def test_other_stored_forms_are_refused(version, message):
    state = RMCSClassifier().__getstate__() | {"_fcars_stored_version": version}
    with pytest.raises(ValueError, match=message):
        RMCSClassifier().__setstate__(state)


def damaged(state):
    """Copies of nested dicts, each with one array or number made wrong."""
    for key, value in state.items():
        wrong = []
        if type(value) is dict:
            wrong = damaged(value)
        elif isinstance(value, np.ndarray):
            wrong = [value[:-1], value[..., :0], value[None], value - 10**6, value * np.nan, None]
        elif isinstance(value, int | float):
            wrong = [-1, 0, 10**12, np.nan]
        yield from (state | {key: each} for each in wrong)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("rule", RULES)
def test_damaged_state_never_panics(rule):
    X, y = numbers(60)
    model = RMCSClassifier(quick_pool()[::2], rule=rule, cv=2).fit(X, y)
    for state in damaged(vars(model)):
        broken = copy.copy(model)
        vars(broken).update(state)
        # A panic is none of these, and passes through.
        with suppress(ValueError, TypeError, LookupError, OverflowError, AttributeError):
            assert broken.predict_proba(X[:9]).shape == (9, 3)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_stored_form_2_opens():
    # It holds stored form 3 of the encoder. All members but the rules are GaussianNBs.
    pooled, hamming = pickle.loads((FIXTURES / "rmcs-v2.pickle").read_bytes())
    assert pooled.predict_proba(NEW)[:, 1] == pytest.approx([0.984355, 0.999569], abs=1e-6)
    assert hamming.explain(NEW)["neighbors"].tolist() == [(1, 30, 31), (9, 11, 12)]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_hamming_tells_large_integers_apart_in_stored_and_new_models():
    stored = pickle.loads((FIXTURES / "rmcs-hamming-v1.pickle").read_bytes())
    X = 2**62 + np.arange(12)[:, None] % 3
    new = RMCSClassifier([("bayes", BernoulliNB())], cv=2, metric="hamming", n_neighbors=2)
    for model in (stored, new.fit(X, np.arange(12) % 2)):
        assert model.explain(X[:3])["neighbors"].tolist() == [(0, 3), (1, 4), (2, 5)]
