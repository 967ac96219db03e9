"""scikit-learn's own checks of the scaler and the two factor estimators."""

import pytest
from sklearn.utils import estimator_checks

from fcars import ConceptualScaler, FactorClassifier, FactorTransformer

TRANSFORMERS = [
    ConceptualScaler(),
    FactorTransformer(),
    FactorTransformer("entropy", mode="add"),
    FactorTransformer("residual"),
]


@estimator_checks.parametrize_with_checks([*TRANSFORMERS, FactorClassifier()])
def test_default_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
@pytest.mark.parametrize("transformer", TRANSFORMERS, ids=repr)
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_get_feature_names_out_error,
        estimator_checks.check_global_output_transform_pandas,
        estimator_checks.check_set_output_transform,
        estimator_checks.check_set_output_transform_pandas,
        estimator_checks.check_set_output_transform_polars,
        estimator_checks.check_transformer_get_feature_names_out,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
    ],
)
def test_checks_of_names_and_output(transformer, check):
    check(type(transformer).__name__, transformer)
