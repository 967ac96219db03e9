"""The default classifier on factors: logistic regression, with a penalty that suits the table."""

from __future__ import annotations

import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from fcars._core.runtime import ensure_memory
from fcars.tables.containers import is_sparse

_PENALTIES = 1000 / 2.5 ** np.arange(12)
# Akaike's criterion charges 1 for a degree of freedom. A factor was the best of many on these very
# rows, so it is charged this times the logarithm of the attributes, as by Foster and George (1994).
_CHARGE = 0.45
# Choosing a penalty takes time in proportion to the cube of the factors.
_MOST_FACTORS = 2000


def logistic(penalty: float, model: Any = None) -> Any:
    """Logistic regression under a ridge penalty."""
    model = LogisticRegression(max_iter=1000) if model is None else model
    # scikit-learn 1.10 replaces C by its inverse, alpha.
    setting = {"alpha": penalty} if "alpha" in model.get_params() else {"C": 1 / penalty}
    return model.set_params(**setting)


def fit_logistic(
    codes: Any, labels: NDArray[Any], weights: NDArray[np.float64], n_attributes: int
) -> Any:
    """The model whose penalty has the least estimated loss on new rows.

    Cross-validation would pick too low a penalty, since the factors have seen every row.
    """
    if codes.shape[1] > _MOST_FACTORS:
        return logistic(penalty=10).fit(codes, labels, sample_weight=weights)
    codes = (codes.toarray() if is_sparse(codes) else codes) != 0
    # Equal rows are merged, which is quicker and makes the order of the rows irrelevant.
    classes = np.unique(labels, return_inverse=True)[1].astype(">u4")
    keys = np.hstack([np.packbits(codes, axis=1), classes[:, None].view(np.uint8)])
    keys = np.ascontiguousarray(keys).view(f"V{keys.shape[1]}").ravel()
    _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
    ensure_memory(16 * len(firsts) * codes.shape[1], "the factors of the rows, as numbers,")
    rows, sizes = codes[firsts].astype(np.float64), np.bincount(groups, weights)

    # The choice inflates one weight of a factor, however many classes there are.
    charge = 1 + max(_CHARGE * np.log(max(n_attributes, 1)) - 1, 0) / max(int(classes.max()), 1)
    model = LogisticRegression(max_iter=1000, warm_start=True)
    best, least = model, np.inf
    for penalty in _PENALTIES:
        logistic(penalty, model).fit(rows, labels[firsts], sample_weight=sizes)
        chances = model.predict_proba(rows)
        own = chances[np.arange(len(rows)), classes[firsts]]
        loss = -sizes @ np.log(np.maximum(own, 1e-15))
        loss += charge * _degrees_of_freedom(rows, sizes, chances, penalty)
        if loss < least:
            best, least = copy.deepcopy(model), loss
        elif loss > least + charge:
            break
    return best.set_params(warm_start=False)


def _degrees_of_freedom(rows: Any, weights: Any, chances: Any, penalty: float) -> float:
    """The trace of the ridge's hat matrix, with all classes taken to have the same variance."""
    variances = weights * (chances * (1 - chances)).mean(axis=1) + 1e-12
    centred = rows - variances @ rows / variances.sum()
    centred *= np.sqrt(variances)[:, None]
    spreads = np.linalg.eigvalsh(centred.T @ centred).clip(0)
    return float((chances.shape[1] - 1) * (spreads / (spreads + penalty)).sum())
