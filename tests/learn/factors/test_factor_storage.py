"""Fitted models must open in every later release."""

import pickle

import numpy as np
import pandas as pd
import pytest

from fcars import ConceptualScaler, FactorClassifier, FactorTransformer
from tests.learn.saving import ROUND_TRIPS
from tests.support import FIXTURES

X = pd.DataFrame(
    {
        "age": [20, 40, 60, None, 20, 60],
        "colour": ["red", "blue", None, "red", "blue", "red"],
        "size": pd.Categorical(list("SMLSML"), list("SML"), ordered=True),
        "smoker": [True, False, True, True, False, False],
    }
)
y = ["a", "b", "c", "a", "b", "c"]
ESTIMATORS = [
    ConceptualScaler({"age": [30, 50]}),
    FactorTransformer("entropy", mode="add"),
    FactorTransformer(description="shortest"),
    FactorClassifier(),
]


@pytest.mark.parametrize("round_trip", ROUND_TRIPS)
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_a_fitted_model_survives(estimator, round_trip, tmp_path):
    loaded = round_trip(estimator.fit(X, y), tmp_path / "model")
    for method in ("transform", "predict", "predict_proba"):
        if hasattr(estimator, method):
            assert np.array_equal(getattr(loaded, method)(X), getattr(estimator, method)(X))
    if hasattr(estimator, "get_feature_names_out"):
        assert np.array_equal(loaded.get_feature_names_out(), estimator.get_feature_names_out())


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_stored_form_1_opens():
    # It holds one of each estimator. Its last step is a GaussianNB, whose state is plain arrays.
    model = pickle.loads((FIXTURES / "factor_classifier_v1.pickle").read_bytes())
    assert model.predict(X).tolist() == y
    assert model.transformer_.get_feature_names_out().tolist() == [
        "age>=50 & size>=L",
        "age<50 & colour=blue & size>=M & size<L",
    ]
    assert model.transformer_.scaler_.transform(X).sum(axis=1).tolist() == [6, 5, 5, 4, 5, 5]
    assert model.transformer_.get_params()["description"] == "full"


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_stored_form_2_of_the_transformer_opens():
    model = pickle.loads((FIXTURES / "factor-transformer-v2.pickle").read_bytes())
    assert model.get_feature_names_out().tolist() == ["age>=50", "colour=blue"]
    assert model.transform(X.assign(size=X["size"].iloc[::-1].array)).sum(axis=0).tolist() == [2, 2]


@pytest.mark.parametrize(("version", "message"), [(99, "upgrade fcars"), (None, "damaged")])
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_other_stored_forms_are_refused(estimator, version, message):
    state = estimator.__getstate__() | {"_fcars_stored_version": version}
    with pytest.raises(ValueError, match=message):
        type(estimator)().__setstate__(state)


def test_the_training_rows_are_not_saved():
    rows = np.random.default_rng(0).random((20_000, 8)) < 0.5
    fitted = FactorTransformer("residual").fit(rows, rows[:, 0] & rows[:, 1])
    saved = pickle.dumps(fitted)
    assert len(saved) < 5000
    assert fitted.factorization_.A.shape == (20_000, 1)
    with pytest.raises(AttributeError, match="not saved"):
        _ = pickle.loads(saved).factorization_


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_stored_form_2_of_the_classifier_opens():
    # It holds form 3 of the transformer. Its classifier is a GaussianNB, as in form 1.
    model = pickle.loads((FIXTURES / "factor-classifier-v2.pickle").read_bytes())
    assert model.predict(X.iloc[:, ::-1]).tolist() == y
    assert model.to_frame()["support"].tolist() == [30, *model.transformer_.supports_]
