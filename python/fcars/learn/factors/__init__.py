"""Boolean factors as features, and a classifier on them."""

from fcars.learn.factors._classifier import FactorClassifier
from fcars.learn.factors._transformer import FactorTransformer

__all__ = ["FactorClassifier", "FactorTransformer"]
