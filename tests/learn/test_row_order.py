"""A Series with the table's labels in another order has two meanings."""

import numpy as np
import pandas as pd
import pytest

import fcars
from fcars.learn._rows import check_row_order

X = pd.DataFrame({"age": np.arange(60), "arm": [0, 1] * 30}, [f"r{row}" for row in range(60)])
Y = (X.age >= 30).astype(int)
BY_ROW = {"y": Y, "treatment": X.arm, "by": X.arm, "groups": X.age}
WEIGHED = ("y", "sample_weight")


def counts():
    return fcars.RuleRegressor(loss="poisson", max_rules=1)


CALLS = {
    "subgroups": (lambda: fcars.subgroups, (*WEIGHED, "treatment")),
    "subgroups.evaluate": (lambda: fcars.subgroups(X, Y).evaluate, WEIGHED),
    "rules": (lambda: fcars.RuleClassifier().fit, WEIGHED),
    "refit": (lambda: fcars.RuleClassifier(max_rules=1).fit(X, Y).refit, WEIGHED),
    "counts": (lambda: counts().fit, (*WEIGHED, "exposure")),
    "counts.refit": (lambda: counts().fit(X, Y).refit, (*WEIGHED, "exposure")),
    "evaluate": (lambda: counts().fit(X, Y).evaluate, (*WEIGHED, "exposure", "by")),
    "factors": (lambda: fcars.FactorClassifier().fit, WEIGHED),
    "transformer": (lambda: fcars.FactorTransformer().fit, WEIGHED),
    "rmcs": (lambda: fcars.RMCSClassifier().fit, (*WEIGHED, "groups")),
}


@pytest.mark.parametrize("call", CALLS)
def test_every_argument_by_row_is_checked(call):
    make, names = CALLS[call]
    method = make()
    for name in names:
        given = {"y": Y, name: BY_ROW.get(name, Y + 1)[::-1]}
        with pytest.raises(ValueError, match=rf"{name}\.loc\[X.index\].*{name}\.to_numpy"):
            method(X, **given)


def test_both_cures_work_and_reports_and_predictions_are_checked(tmp_path):
    model, turned = counts().fit(X, Y), Y[::-1]
    assert model.evaluate(X, turned.loc[X.index]).equals(model.evaluate(X, Y))
    assert model.evaluate(X, turned.to_numpy()).gini.item() < 0
    with pytest.raises(ValueError, match="another order"):
        model.report(X, Y, tmp_path / "a.html", held_out=turned)
    with pytest.raises(ValueError, match="another order"):
        model.predict(X, turned)


@pytest.mark.parametrize(
    ("index", "other"),
    [
        ([2, 1, 3], [0, 1, 2]),
        ([1, 1, 2], [2, 1, 1]),
        (["a", "b", "c"], [2, 1, 0]),
        ([0, 1, 2], pd.Index([0, 1, 2], dtype="Int64")),
        (pd.date_range("2020", periods=3), pd.date_range("2020", periods=3, tz="UTC")[::-1]),
        (pd.MultiIndex.from_product([[1], [1, 2, 3]]), [3, 2, 1]),
    ],
)
def test_other_indexes_match_by_position(index, other):
    table = pd.DataFrame({"a": [1, 2, 3]}, index)
    check_row_order(table, y=pd.Series([1, 2, 3], other))
    if table.index.is_unique:
        with pytest.raises(ValueError, match="another order"):
            check_row_order(table, y=table[::-1])
