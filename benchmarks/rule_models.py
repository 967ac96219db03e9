"""The rule models beside other readable models and gradient boosting.

    python benchmarks/rule_models.py accuracy [--tuning] [--chart FILE] [--cache FOLDER]
    python benchmarks/rule_models.py speed

The peers FIGS and RuleFit come from ``pip install imodels``.
"""

import argparse
from collections.abc import Iterator
from functools import partial
from typing import Any

import joblib
import numpy as np
import pandas as pd
import task_scoring
import tasks
from common import TINY, peak_memory, print_table, sized, timed
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from task_scoring import boosting, encoded
from threadpoolctl import threadpool_limits

import fcars

OURS = "fcars, 10 rules"
BOOSTING = ["boosting, default", "boosting, tuned"]


def models(group: str) -> Iterator[tuple[str, Any]]:
    is_number = group == "numbers"
    ours = fcars.RuleRegressor if is_number else fcars.RuleClassifier
    for n_rules in (3, 5, 10, 20):
        yield f"fcars, {n_rules} rules", ours(max_rules=n_rules)
    tree = DecisionTreeRegressor if is_number else DecisionTreeClassifier
    yield "tree, 21 leaves", encoded(tree(max_leaf_nodes=21, min_samples_leaf=10, random_state=0))
    if not TINY:
        import imodels

        figs = imodels.FIGSRegressor if is_number else imodels.FIGSClassifier
        yield "FIGS, 20 splits", encoded(figs(max_rules=20, random_state=0))
        if group != "several classes":
            rulefit = imodels.RuleFitRegressor if is_number else imodels.RuleFitClassifier
            yield "RuleFit, 10 terms", encoded(rulefit(max_rules=10, cv=False, random_state=0))
    yield "linear, all columns", encoded(RidgeCV() if is_number else LogisticRegression())
    for name, tuned in zip(BOOSTING, (False, True), strict=True):
        yield name, boosting(is_number=is_number, tuned=tuned)


def count_conditions(model: Any) -> float:
    """A split, or a linear term, counts as one condition."""
    model = model[-1] if hasattr(model, "steps") else model
    if isinstance(model, fcars.RuleClassifier | fcars.RuleRegressor):
        return sum(len(rule.conditions) for rule in model.rules_)
    if hasattr(model, "_predictors"):
        return sum(tree.get_n_leaf_nodes() - 1 for trees in model._predictors for tree in trees)
    if hasattr(model, "tree_"):
        return model.get_n_leaves() - 1
    if hasattr(model, "trees_"):
        return model.complexity_
    if hasattr(model, "rules_"):
        terms = model._get_rules().query("coef != 0")
        return float((terms.rule.str.count(" and ") + 1).sum())
    return model.coef_.shape[-1]


def accuracy(options: argparse.Namespace) -> None:
    of_peers = joblib.Memory(options.cache, verbose=0).cache(
        task_scoring.cross_validated, ignore=["count_conditions"]
    )
    means = {}
    for group in [*tasks.GROUPS][:4][:: sized(1, 3)]:
        results = pd.DataFrame(
            {
                (name, task): (task_scoring.cross_validated if "fcars" in name else of_peers)(
                    model, task, count_conditions
                )
                for name, model in models(group)
                for task in tasks.half(group, reported=not options.tuning)
            }
        ).T
        means[group] = results.groupby(level=0, sort=False).mean()
        scores = results["score"].unstack(level=0)
        print(f"{group}: {len(scores)} tables\n")
        print_table(
            [
                "model",
                "R²" if group == "numbers" else "AUC",
                "log loss",
                "conditions",
                "fit, s",
                "10 rules win",
            ],
            (
                [
                    name,
                    f"{score:.1f}",
                    f"{loss:.3f}",
                    f"{size:,.0f}",
                    f"{seconds:.2f}",
                    (scores[OURS] > scores[name]).sum(),
                ]
                for name, score, loss, size, seconds in means[group].itertuples()
            ),
        )
        shown = [name for name in means[group].index if name == OURS or "fcars" not in name]
        print_table(["table", *shown], scores[shown].map("{:.1f}".format).itertuples())
    if options.chart:
        chart(means, options.chart)


def chart(means: dict[str, pd.DataFrame], path: str) -> None:
    import matplotlib.pyplot as plt

    figure, axes = plt.subplots(2, 2, figsize=(10, 7.5), layout="constrained")
    for ax, (group, table) in zip(axes.flat, means.items(), strict=False):
        ours = table.filter(like="fcars", axis=0)
        ax.plot(
            ours.conditions, ours.score, "o-", color="tab:red", label="fcars: 3, 5, 10, 20 rules"
        )
        peers = table.drop(ours.index)
        for place, name in enumerate(means["numbers"].drop(ours.index).index):
            if name in peers.index:
                style = {"marker": "sD^vPX"[place], "color": f"C{place + (place > 2)}"}
                ax.scatter(peers.conditions[name], peers.score[name], label=name, **style)
        score = "R², %" if group == "numbers" else "AUC, %"
        ax.set(title=group, xscale="log", xlabel="conditions in the model", ylabel=score)
        ax.grid(color="0.92")
        ax.set_axisbelow(True)
    figure.legend(*axes.flat[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    figure.savefig(path, dpi=100)


def synthetic(n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, 30))
    score = X[:, 0] * X[:, 1] + np.sin(2 * X[:, 2]) + X[:, 3:10].sum(axis=1) / 2
    return X, score + rng.logistic(size=n_rows) > 0


def speed(_: argparse.Namespace) -> None:
    def rows() -> Iterator[list[object]]:
        for n_rows in sized([1000, 10_000, 100_000, 1_000_000], [100]):
            X, y = synthetic(n_rows)
            for n_threads in (1, 2):
                ours = fcars.RuleClassifier(n_jobs=n_threads)
                with threadpool_limits(n_threads):
                    both = ours, boosting(is_number=False, tuned=False)
                    a, b = (timed(partial(model.fit, X, y)) for model in both)
                yield [f"{n_rows:,} × 30", n_threads, f"{a:.2f}", f"{b:.2f}", f"{a / b:.2f}"]

    print_table(["table", "threads", "fcars, s", "boosting, s", "ratio"], rows())
    setup = f"import fcars, rule_models; X, y = rule_models.synthetic({sized(1_000_000, 100)})"
    before, peak = peak_memory(setup, "fcars.RuleClassifier(n_jobs=2).fit(X, y)")
    print(f"The last peaks at {peak / 1e6:,.0f} MB, {(peak - before) / 1e6:,.0f} above its input.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["accuracy", "speed"])
    parser.add_argument("--tuning", action="store_true", help="use the half that was tuned on")
    parser.add_argument("--chart", help="a picture to write")
    parser.add_argument("--cache", help="a folder that keeps the peers' scores between runs")
    options = parser.parse_args()
    {"accuracy": accuracy, "speed": speed}[options.part](options)
