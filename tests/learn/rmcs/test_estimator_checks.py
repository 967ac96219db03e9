from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import (
    parametrize_with_checks,
)

from fcars import RMCSClassifier

POOL = [("logistic", LogisticRegression()), ("tree", DecisionTreeClassifier(random_state=0))]


def expected_failures(estimator):
    reason = "a repeated row counts as several neighbours, and a weighted row as one"
    kinds = () if estimator.rule == "paper" else ("dense", "sparse")
    return {f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in kinds}


@parametrize_with_checks(
    [
        RMCSClassifier(cv=2),
        RMCSClassifier(POOL, cv=2, rule="paper"),
    ],
    expected_failed_checks=expected_failures,
)
def test_scikit_learn_check(estimator, check):
    check(estimator)
