"""Table 4 of Kashnitsky and Ignatov (2014), as means and standard deviations over 70:30 splits.

    python benchmarks/rmcs_paper.py [members] [baselines]

The paper does not say how it encoded its tables. Here mushroom's categories become indicators,
nursery's become their positions in alphabetical order, and digits' pixels are divided by 16.
"""

import sys
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
import tables
from common import print_table
from sklearn.ensemble import AdaBoostClassifier, BaggingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import OrdinalEncoder
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from fcars import RMCSClassifier

METHODS = ("SVM", "logit", "kNN", "RMCS", "bagged SVM", "AdaBoost")
PUBLISHED = {
    ("A", "mushroom"): (0.998, 0.996, 0.989, 0.997, 0.998, 0.998),
    ("A", "ionosphere"): (0.906, 0.868, 0.858, 0.933, 0.896, 0.934),
    ("A", "digits"): (0.917, 0.870, 0.857, 0.947, 0.920, 0.889),
    ("A", "nursery"): (0.914, 0.766, 0.893, 0.927, 0.913, 0.903),
    ("B", "mushroom"): (0.998, 0.999, 0.999, 0.999, 0.999, 0.998),
    ("B", "ionosphere"): (0.906, 0.868, 0.887, 0.900, 0.925, 0.934),
    ("B", "digits"): (0.937, 0.870, 0.847, 0.951, 0.927, 0.921),
    ("B", "nursery"): (0.969, 0.794, 0.945, 0.973, 0.920, 0.912),
}
SETTINGS = {
    "A": {"svm_c": 1, "logit_c": 10, "k": 3, "p": 2, "folds": 4, "stumps": 50},
    "B": {"svm_c": 1000, "logit_c": 1000, "k": 5, "p": 1, "folds": 10, "stumps": 100},
}
ENCODINGS = {
    "mushroom": pd.get_dummies,
    "ionosphere": np.asarray,
    "digits": lambda X: X / 16,
    "nursery": lambda X: OrdinalEncoder().fit_transform(X),
}
# Small tables vary more, and cost less.
N_SPLITS = {"mushroom": 3, "ionosphere": 30, "digits": 10, "nursery": 3}


def members(setting: dict[str, int], X: np.ndarray, y: np.ndarray) -> dict[str, Any]:
    pool = [
        ("SVM", SVC(C=setting["svm_c"], gamma=0.02)),
        ("logit", LogisticRegression(C=setting["logit_c"], max_iter=1000)),
        ("kNN", KNeighborsClassifier(setting["k"], p=setting["p"])),
    ]
    options = {"n_neighbors": setting["k"], "p": setting["p"], "cv": setting["folds"]}
    model = RMCSClassifier(pool, rule="paper", metric="minkowski", **options).fit(X, y)
    best = model.named_estimators_[model.summary()["accuracy"].idxmax()]
    return {**model.named_estimators_, "RMCS": model, "best member": best}


def baselines(setting: dict[str, int], X: np.ndarray, y: np.ndarray) -> dict[str, Any]:
    svm = SVC(C=setting["svm_c"], gamma=0.02)
    return {
        "bagged SVM": BaggingClassifier(svm, 50, random_state=0).fit(X, y),
        "AdaBoost": AdaBoostClassifier(n_estimators=setting["stumps"], random_state=0).fit(X, y),
    }


def rows(fit: Callable[..., dict[str, Any]], most_splits: int) -> Iterator[list[object]]:
    for (setting, name), figures in PUBLISHED.items():
        frame, labels = tables.load(name)
        X, y = np.asarray(ENCODINGS[name](frame), dtype=float), pd.factorize(labels, sort=True)[0]
        runs = []
        for seed in range(min(N_SPLITS[name], most_splits)):
            known, new, y_known, y_new = train_test_split(X, y, test_size=0.3, random_state=seed)
            models = fit(SETTINGS[setting], known, y_known)
            runs.append({method: model.score(new, y_new) for method, model in models.items()})
        published = {m: f" ({100 * f:.1f})" for m, f in zip(METHODS, figures, strict=True)}
        cells = [
            f"{scores.mean():.1f} ± {scores.std():.1f}{published.get(method, '')}"
            for method, scores in (100 * pd.DataFrame(runs)).items()
        ]
        yield [f"{setting}, {name}", len(runs), *cells]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parts = sys.argv[1:] or ["members", "baselines"]
    with threadpool_limits(1):
        if "members" in parts:
            print_table(["setting", "splits", *METHODS[:4], "best member"], rows(members, 30))
        if "baselines" in parts:
            print_table(["setting", "splits", *METHODS[4:]], rows(baselines, 3))
