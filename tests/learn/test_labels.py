"""Every estimator that takes classes reads them alike."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.naive_bayes import GaussianNB

from fcars import FactorClassifier, FactorTransformer, RMCSClassifier

X = np.random.default_rng(0).normal(size=(12, 3))
CLASSIFIERS = [FactorClassifier(), RMCSClassifier([("bayes", GaussianNB())], cv=2)]


@pytest.mark.parametrize("estimator", [*CLASSIFIERS, FactorTransformer("entropy")], ids=repr)
@pytest.mark.parametrize(
    ("y", "message"),
    [
        (["a", "b", np.nan] * 4, "nan in row 2"),
        (["a", "b", None] * 4, "None in row 2"),
        ([None, "a", "b"] * 4, "None in row 0"),
        (["a", 1, 2] * 4, "1 in row 1; give labels of one type"),
        ([0, 1, np.nan] * 4, "y contains NaN"),
        (pd.Series(["a", "b", None] * 4, dtype="string"), "<NA> in row 2"),
        (pd.Series(["a", "b", None] * 4, dtype="category"), "nan in row 2"),
        (pd.Series([0, 1, None] * 4, dtype="Int64"), "y contains NaN"),
        (pd.to_datetime(["2020-01-01", "2021-01-01", None] * 4), "NaT in row 2"),
        (pl.Series(["a", "b", None] * 4), "None in row 2"),
    ],
)
def test_a_missing_label_is_no_class(estimator, y, message):
    with pytest.raises(ValueError, match=message):
        estimator.fit(X, y)


@pytest.mark.parametrize("classifier", CLASSIFIERS, ids=repr)
@pytest.mark.parametrize(("dtype", "kind"), [("Int64", "i"), ("boolean", "b")])
def test_nullable_labels_come_back_as_their_own_kind(classifier, dtype, kind):
    y = pd.Series([0, 1] * 6).astype(dtype)
    assert classifier.fit(X, y).predict(X).dtype.kind == kind
