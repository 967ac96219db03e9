"""The table of Outrata's slides (CLA 2010), with the factors fitted inside each fold.

    python benchmarks/features_paper.py

scikit-learn's entropy tree stands in for ID3 and C4.5. As on the slides, rows with a missing value
are dropped, each declared category is an attribute, factors replace the attributes, and training
rows with equal factors get their majority class. Figures are means of three 10-fold splits.
"""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import tables
from common import print_table
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from fcars import ConceptualScaler, FactorClassifier, FactorTransformer

NAMES = ["breast-cancer", "kr-vs-kp", "mushroom", "tic-tac-toe", "vote", "zoo"]
CRITERIA = ("cover", "entropy")
CLASSIFIERS = {
    "tree": DecisionTreeClassifier(criterion="entropy", random_state=0),
    "1-NN": KNeighborsClassifier(1, algorithm="brute"),
}


def folds_of(name: str) -> Iterator[tuple[Any, Any, Any, Any]]:
    X, y = tables.load(name)
    X = X.select_dtypes("category").dropna()  # The slides leave out zoo's number of legs.
    warnings.filterwarnings("ignore", "The least populated class")
    labels, rng = np.asarray(y[X.index], dtype=str), np.random.default_rng(0)
    splitter = RepeatedStratifiedKFold(n_splits=10, n_repeats=3, random_state=0)
    for train, test in splitter.split(X, labels):
        # Many files are sorted by class, and 1-NN gives its many ties to the earliest row.
        rng.shuffle(train)
        yield X.iloc[train], labels[train], X.iloc[test], labels[test]


def trials(name: str) -> Iterator[dict[str, Any]]:
    for train, known, test, truth in folds_of(name):
        width = ConceptualScaler().fit_transform(train).shape[1]
        fitted = {
            criterion: FactorTransformer(criterion, max_factors=None).fit(train, known)
            for criterion in CRITERIA
        }
        for label in CLASSIFIERS:
            place = {"table": name, "classifier": label}
            model = make_pipeline(ConceptualScaler(), CLASSIFIERS[label]).fit(train, known)
            yield (
                place
                | {"features": "original", "width": width}
                | {"accuracy": 100 * model.score(test, truth)}
            )
            for criterion, transformer in fitted.items():
                model = FactorClassifier(
                    CLASSIFIERS[label], FrozenEstimator(transformer), relabel=True
                )
                yield (
                    place
                    | {"features": criterion, "width": transformer.n_factors_}
                    | {"accuracy": 100 * model.fit(train, known).score(test, truth)}
                )


def show(title: str, results: pd.DataFrame, measure: str, rows: list[str], digits: int) -> None:
    means = results.pivot_table(measure, rows, "table", sort=False)
    print(f"{title}\n")
    print_table(
        ["", *means.columns, "mean"],
        (
            [", ".join(key) if isinstance(key, tuple) else key]
            + [f"{value:.{digits}f}" for value in [*row, row.mean()]]
            for key, row in means.iterrows()
        ),
    )


def main() -> None:
    results = pd.DataFrame(trial for name in NAMES for trial in trials(name))
    show("Test accuracy, %", results, "accuracy", ["classifier", "features"], 1)
    show("Columns", results, "width", ["features"], 0)


if __name__ == "__main__":
    main()
