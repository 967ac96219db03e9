"""Models of a few short rules."""

from fcars.learn.rules._estimators import RuleClassifier, RuleRegressor, load_model

__all__ = ["RuleClassifier", "RuleRegressor", "load_model"]
