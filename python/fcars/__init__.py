"""Formal concept analysis for machine learning."""

import importlib as _importlib
import sys as _sys
import typing as _typing

from fcars._core import __version__ as __version__

if _typing.TYPE_CHECKING:
    from fcars.baskets._itemsets import Itemset as Itemset
    from fcars.baskets._itemsets import Itemsets as Itemsets
    from fcars.baskets._recommendations import Recommendation as Recommendation
    from fcars.baskets._recommendations import Recommendations as Recommendations
    from fcars.baskets._rule import Rule as Rule
    from fcars.baskets._rules import Rules as Rules
    from fcars.batch import read_concepts as read_concepts
    from fcars.batch import read_itemsets as read_itemsets
    from fcars.batch import write_concepts as write_concepts
    from fcars.batch import write_itemsets as write_itemsets
    from fcars.factors._assigned import AssignedFactorization as AssignedFactorization
    from fcars.factors._assigned import Factor as Factor
    from fcars.factors._factorization import Factorization as Factorization
    from fcars.factors._factorize import factorize as factorize
    from fcars.fca._concepts import Concept as Concept
    from fcars.fca._concepts import Concepts as Concepts
    from fcars.fca._context import Context as Context
    from fcars.fca._context import read_context as read_context
    from fcars.fca._exploration import Exploration as Exploration
    from fcars.fca._implications import Implication as Implication
    from fcars.fca._implications import Implications as Implications
    from fcars.fca._lattice import Lattice as Lattice
    from fcars.formats import read_table as read_table
    from fcars.learn.factors import FactorClassifier as FactorClassifier
    from fcars.learn.factors import FactorTransformer as FactorTransformer
    from fcars.learn.rmcs import RMCSClassifier as RMCSClassifier
    from fcars.learn.rules import RuleClassifier as RuleClassifier
    from fcars.learn.rules import RuleRegressor as RuleRegressor
    from fcars.learn.rules import load_model as load_model
    from fcars.learn.scaling import ConceptualScaler as ConceptualScaler
    from fcars.learn.subgroups import Subgroup as Subgroup
    from fcars.learn.subgroups import Subgroups as Subgroups
    from fcars.learn.subgroups import subgroups as subgroups

# Loaded on first use, so that a small job does not wait for scikit-learn.
_HOMES = {
    "Concept": "fca._concepts",
    "Concepts": "fca._concepts",
    "ConceptualScaler": "learn.scaling",
    "Context": "fca._context",
    "Exploration": "fca._exploration",
    "FactorClassifier": "learn.factors",
    "FactorTransformer": "learn.factors",
    "AssignedFactorization": "factors._assigned",
    "Factor": "factors._assigned",
    "Factorization": "factors._factorization",
    "Implication": "fca._implications",
    "Implications": "fca._implications",
    "Itemset": "baskets._itemsets",
    "Itemsets": "baskets._itemsets",
    "Lattice": "fca._lattice",
    "RMCSClassifier": "learn.rmcs",
    "Recommendation": "baskets._recommendations",
    "Recommendations": "baskets._recommendations",
    "Rule": "baskets._rule",
    "RuleClassifier": "learn.rules",
    "RuleRegressor": "learn.rules",
    "Rules": "baskets._rules",
    "Subgroup": "learn.subgroups",
    "Subgroups": "learn.subgroups",
    "factorize": "factors._factorize",
    "load_model": "learn.rules",
    "read_concepts": "batch",
    "read_context": "fca._context",
    "read_itemsets": "batch",
    "read_table": "formats",
    "subgroups": "learn.subgroups",
    "write_concepts": "batch",
    "write_itemsets": "batch",
}

# Released pickles name these modules, and the class AssociationRules.
for _former in (
    "fca._factorization",
    "fca._rules",
    "learn._factor_classifier",
    "learn._factor_transformer",
    "learn._scaler",
):
    _sys.modules[f"fcars.{_former}"] = _sys.modules[__name__]

if not _typing.TYPE_CHECKING:
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> object:
        name = "Rules" if name == "AssociationRules" else name
        if name not in _HOMES:
            raise AttributeError(f"module 'fcars' has no attribute {name!r}")
        return getattr(_importlib.import_module(f"fcars.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
