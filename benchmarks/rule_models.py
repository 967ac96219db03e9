"""Scorecards beside linear models, boosting and other readable models.

    python benchmarks/rule_models.py accuracy credit noise steadiness [--tuning] [--cache FOLDER]
    python benchmarks/rule_models.py speed

`--cache` keeps the peers' scores between runs.
"""

import argparse
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import joblib
import numpy as np
import pandas as pd
import task_scoring
import tasks
from common import peak_memory, print_table, timed
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.linear_model import LogisticRegression, PoissonRegressor, RidgeCV
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from task_scoring import boosting, cross_validated, encoded
from threadpoolctl import threadpool_limits

import fcars

OURS = "fcars, 10 lines"
#: For each credit table, the directions that a lender would ask for.
MONOTONE = {
    "credit_data": {"Seniority": -1, "Income": -1, "Assets": -1, "Debt": 1, "Amount": 1},
    "credit-g": {"duration": 1, "credit_amount": 1, "installment_commitment": 1, "age": -1},
    "HMDA": {"pirat": 1, "hirat": 1, "lvrat": 1, "chist": 1, "mhist": 1, "unemp": 1},
}
#: The tables whose later class is the good one.
GOOD_IS_LATER = ("credit_data", "credit-g")


def models(group: str) -> Iterator[tuple[str, Any]]:
    from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor

    is_number = group in ("numbers", "counts")
    ours = fcars.RuleRegressor() if is_number else fcars.RuleClassifier()
    loss = {"loss": "poisson"} if group == "counts" else {}
    for n_lines in (5, 10, 20):
        yield f"fcars, {n_lines} lines", clone(ours).set_params(max_rules=n_lines, n_jobs=1, **loss)
    tree = DecisionTreeRegressor if is_number else DecisionTreeClassifier
    if group != "counts":
        yield (
            "tree, 21 leaves",
            encoded(tree(max_leaf_nodes=21, min_samples_leaf=10, random_state=0)),
        )
    linear = RidgeCV() if is_number else LogisticRegression()
    yield "linear", encoded(PoissonRegressor(alpha=1e-3, max_iter=300) if loss else linear)
    for name, tuned in (("boosting, default", False), ("boosting, tuned", True)):
        yield name, boosting(is_number=is_number, tuned=tuned).set_params(**loss)
    if group in ("business and clinical", "numbers"):
        machine = ExplainableBoostingRegressor if is_number else ExplainableBoostingClassifier
        yield "EBM", machine(outer_bags=2, interactions=5, n_jobs=1, random_state=0)


def count_conditions(model: Any) -> float:
    """A split, or a linear term, counts as one condition."""
    model = model[-1] if hasattr(model, "steps") else model
    if hasattr(model, "rules_"):
        return sum(len(rule.conditions) for rule in model.rules_)
    if hasattr(model, "_predictors"):
        return sum(tree.get_n_leaf_nodes() - 1 for trees in model._predictors for tree in trees)
    if hasattr(model, "tree_"):
        return model.get_n_leaves() - 1
    if hasattr(model, "term_scores_"):
        return sum(len(np.unique(scores)) - 1 for scores in model.term_scores_)
    return model.coef_.shape[-1]


def accuracy(options: argparse.Namespace) -> None:
    of_peers = joblib.Memory(options.cache, verbose=0).cache(
        cross_validated, ignore=["count_conditions"]
    )
    columns: dict[str, pd.Series] = {}
    for group in tasks.GROUPS:
        results = pd.DataFrame(
            {
                (name, task): (cross_validated if "fcars" in name else of_peers)(
                    model, task, count_conditions
                )
                for name, model in models(group)
                if name not in options.without
                for task in tasks.half(group, reported=not options.tuning)
            }
        ).T
        means = results.groupby(level=0, sort=False).mean()
        scores = results["score"].unstack(level=0)[means.index]
        if options.each:
            print_table([group, *scores], scores.map("{:.1f}".format).itertuples())
        if not columns:
            columns["conditions"] = means["conditions"].map("{:,.0f}".format)
            columns["log loss"] = means["log loss"].map("{:.3f}".format)
        gaps = scores[OURS] - scores["boosting, tuned"]
        column = columns[f"{group} ({len(scores)})"] = means["score"].map("{:.1f}".format)
        column["10 lines less tuned boosting"] = f"{gaps.mean():+.2f} ± {gaps.sem():.2f}"
        column["the same, at worst"] = f"{gaps.min():+.1f}"
    table = pd.concat(columns, axis=1, sort=False).fillna("")
    print_table(["model", *table], table.itertuples())


class PointsCard(ClassifierMixin, BaseEstimator):
    def __init__(self, monotone: dict[str, int]) -> None:
        self.monotone = monotone

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> "PointsCard":
        self.card_ = fcars.RuleClassifier(monotone=self.monotone).fit(X, y).to_points()
        return self

    def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
        return self.card_.predict_proba(X)


class BinnedCard(PointsCard):
    """optbinning's scorecard on all columns, with the same directions."""

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> "BinnedCard":
        from optbinning import BinningProcess, Scorecard

        trends = {
            name: {"monotonic_trend": "ascending" if sign > 0 else "descending"}
            for name, sign in self.monotone.items()
        }
        categories = list(X.select_dtypes("category"))
        bins = BinningProcess(list(X), categorical_variables=categories, binning_fit_params=trends)
        self.card_ = Scorecard(bins, LogisticRegression()).fit(X, y, metric_missing="empirical")
        return self


def credit(_: argparse.Namespace) -> None:
    def row(task: str) -> list[str]:
        flip = -1 if task in GOOD_IS_LATER else 1
        signs = {name: flip * sign for name, sign in MONOTONE[task].items()}
        cards = fcars.RuleClassifier(), PointsCard(signs), BinnedCard(signs)
        return [task, *(f"{cross_validated(card, task).score:.1f}" for card in cards)]

    print_table(["table", "default", "monotone points", "optbinning"], map(row, MONOTONE))


def noise_columns(rng: np.random.Generator, n_rows: int) -> pd.DataFrame:
    draws = (rng.normal, rng.lognormal, rng.random, partial(rng.integers, 10))
    X = pd.DataFrame({f"noise{i}": draws[i % 4](size=n_rows) for i in range(8)})
    return X.assign(noise8=rng.choice(list("abcdef"), n_rows), noise9=rng.random(n_rows) < 0.3)


def noise(_: argparse.Namespace) -> None:
    classes, numbers = fcars.RuleClassifier(), fcars.RuleRegressor()
    counts = fcars.RuleRegressor(loss="poisson")
    targets: dict[str, tuple[Any, Callable[[np.random.Generator, np.ndarray], np.ndarray]]] = {
        "two classes": (classes, lambda rng, age: rng.random(len(age)) < 0.4),
        "a class of 5%": (classes, lambda rng, age: rng.permutation(len(age)) % 20 == 0),
        "four classes": (classes, lambda rng, age: rng.integers(4, size=len(age))),
        "normal numbers": (numbers, lambda rng, age: rng.normal(size=len(age))),
        "skewed numbers": (numbers, lambda rng, age: rng.lognormal(0, 1.5, len(age))),
        "counts": (counts, lambda rng, age: rng.poisson(rng.exponential(0.5, len(age)))),
        "one rule, classes": (
            classes,
            lambda rng, age: rng.random(len(age)) < 0.2 + (age >= 50) / 2,
        ),
        "one rule, numbers": (numbers, lambda rng, age: (age >= 50) + rng.normal(size=len(age))),
        "one trend, numbers": (numbers, lambda rng, age: age / 30 + rng.normal(size=len(age))),
        "three effects, numbers": (
            numbers,
            lambda rng, age: (age >= 65) + (age < 25) + age / 20 + rng.normal(size=len(age)),
        ),
    }

    def is_misled(name: str, seed: int) -> bool:
        rng = np.random.default_rng([seed, len(name)])
        n_rows = (200, 500, 1000, 3000)[seed % 4]
        X, age = noise_columns(rng, n_rows), rng.integers(18, 80, n_rows)
        model, target = targets[name]
        model.fit(X.assign(age=age) if ", " in name else X, target(rng, age))
        return any("noise" in text for rule in model.rules_ for text in rule.conditions)

    rows = ([name, f"{np.mean([is_misled(name, s) for s in range(200)]):.1%}"] for name in targets)
    print_table(["target", "fits that name a noise column"], rows)


def steadiness(options: argparse.Namespace) -> None:
    def changed(model: Any, task: str) -> float:
        X, y = tasks.load(task, max_rows=task_scoring.MAX_ROWS)
        X, fresh, y, _ = train_test_split(X, y == y.value_counts().idxmin(), random_state=0)

        def declined(rows: np.ndarray) -> np.ndarray:
            scores = model.fit(X[rows], y[rows]).decision_function(fresh)
            return scores > np.quantile(scores, 0.75)

        before = declined(np.ones(len(y), bool))
        fewer = np.random.default_rng(0).random((5, len(y))) > 0.01
        return float(np.mean([declined(rows) != before for rows in fewer]))

    def row(name: str, model: Any) -> list[str]:
        names = tasks.half("business and clinical", reported=not options.tuning)
        shares = [changed(model, task) for task in names]
        return [name, f"{np.mean(shares):.1%}", f"{max(shares):.1%}"]

    peers = {
        OURS: fcars.RuleClassifier(n_jobs=1),
        "linear": encoded(LogisticRegression()),
        "boosting, tuned": boosting(is_number=False, tuned=True),
    }
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        print_table(["model", "decisions changed", "at worst"], map(row, peers, peers.values()))


def synthetic(n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, 50))
    score = X[:, 0] * X[:, 1] + np.sin(2 * X[:, 2]) + X[:, 3:10].sum(axis=1) / 2
    return X, score + rng.logistic(size=n_rows) > 0


def speed(_: argparse.Namespace) -> None:
    from lightgbm import LGBMClassifier

    def rows() -> Iterator[list[object]]:
        for n_rows in (10_000, 100_000, 1_000_000):
            X, y = synthetic(n_rows)
            for n_jobs in (1, 2):
                both = (
                    fcars.RuleClassifier(n_jobs=n_jobs),
                    LGBMClassifier(n_jobs=n_jobs, verbose=-1),
                )
                a, b = (timed(partial(model.fit, X, y), patience=5) for model in both)
                yield [f"{n_rows:,}", n_jobs, f"{a:.2f}", f"{b:.2f}", f"{a / b:.2f}"]

    print_table(["rows", "threads", "fcars, s", "LightGBM, s", "ratio"], rows())
    setup = "import fcars, rule_models; X, y = rule_models.synthetic(1_000_000)"
    before, peak = peak_memory(setup, "fcars.RuleClassifier(n_jobs=2).fit(X, y)")
    print(f"The last fit adds {(peak - before) / 1e6:,.0f} MB to its input of 400 MB.")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (accuracy, credit, noise, steadiness, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=parts)
    parser.add_argument("--tuning", action="store_true", help="use the half that was tuned on")
    parser.add_argument("--each", action="store_true", help="print every table's scores too")
    parser.add_argument("--without", nargs="+", default=[], help="models to leave out, as EBM")
    parser.add_argument("--cache", help="a folder that keeps the peers' scores between runs")
    options = parser.parse_args()
    for name in options.parts:
        parts[name](options)
