"""Checks of what `RMCSClassifier` is given."""

from __future__ import annotations

from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np

from fcars._native.arguments import one_of, whole_number
from fcars.learn.rmcs._space import METRICS
from fcars.learn.rmcs._strong_pool import is_built_in


def check_options(options: Mapping[str, Any]) -> None:
    one_of(options["rule"], "rule", ("coalition", "paper"))
    one_of(options["metric"], "metric", METRICS)
    if options["n_neighbors"] is not None:
        whole_number(options["n_neighbors"], "n_neighbors", least=1)
    p, cv = options["p"], options["cv"]
    if not isinstance(p, Real) or not float(p) >= 1:
        raise ValueError(f"p must be a number of at least 1, not {p!r}")
    if p != 2 and options["metric"] != "minkowski":
        raise ValueError(f"p={p} needs metric='minkowski', not {options['metric']!r}")
    if isinstance(cv, Integral):
        whole_number(cv, "cv", least=2)
    if isinstance(cv, str) and cv != "prefit":
        raise ValueError(f"cv must be a number, a splitter, splits or 'prefit', not {cv!r}")
    if isinstance(cv, str) and is_built_in(options["estimators"]):
        raise ValueError("cv='prefit' needs fitted members in estimators")


def is_table(X: Any) -> bool:
    """Whether X has columns, unlike a list of texts or a stack of images."""
    if isinstance(X, list | tuple):
        return len(X) > 0 and np.ndim(X[0]) == 1
    return len(X.shape if hasattr(X, "shape") else np.asarray(X).shape) == 2
