"""RMCSClassifier() beside its members, their plain mean and boosting.

    python benchmarks/rmcs_accuracy.py [--all] [--tuning] [--folds N] [--cache FOLDER]

With --all, the business and clinical tables are followed by the other groups of classes.
"""

import argparse
import warnings
from typing import Any

import joblib
import numpy as np
import pandas as pd
import tasks
from common import print_table
from scipy import stats
from sklearn.model_selection import StratifiedKFold
from task_scoring import MAX_ROWS, N_FOLDS, boosting, class_scores
from threadpoolctl import threadpool_limits

from fcars import RMCSClassifier

GROUPS = [name for name, some in tasks.GROUPS.items() if not tasks.is_quantity(some[0])]
BOOSTING = ["boosting, default", "boosting, tuned"]


def unfitted(name: str) -> Any:
    if name == "RMCS":
        return RMCSClassifier()
    return boosting(is_number=False, tuned=name == BOOSTING[1])


def fold_scores(name: str, task: str, fold: int) -> dict[str, tuple[float, float]]:
    """AUC and log loss on one fold. RMCS brings those of its members, and of their mean."""
    X, y = tasks.load(task, max_rows=MAX_ROWS)
    y = pd.factorize(y, sort=True)[0]
    train, test = [*StratifiedKFold(N_FOLDS, shuffle=True, random_state=0).split(X, y)][fold]
    with warnings.catch_warnings(action="ignore"):
        model = unfitted(name).fit(X.iloc[train], y[train])
    found = {name: model.predict_proba(X.iloc[test])}
    if name == "RMCS":
        members = model.named_estimators_.items()
        own = {f"member: {key}": member.predict_proba(X.iloc[test]) for key, member in members}
        found |= {"mean of the members": np.mean([*own.values()], axis=0), **own}
    return {key: class_scores(y[test], probabilities) for key, probabilities in found.items()}


def compare(group: str, peers: list[str], n_folds: int, options: argparse.Namespace) -> None:
    scored = joblib.Memory(options.cache, verbose=0).cache(fold_scores)
    rows = [
        (key, task, *figures)
        for task in tasks.half(group, reported=not options.tuning)
        for name in ["RMCS", *peers]
        for fold in range(n_folds)
        for key, figures in scored(name, task, fold).items()
    ]
    frame = pd.DataFrame(rows, columns=["model", "table", "auc", "loss"])
    auc = frame.pivot_table("auc", "table", "model", sort=False)
    loss = frame.groupby("model")["loss"].mean()

    def lead(name: str) -> list[str]:
        if name == "RMCS":
            return ["", ""]
        gaps = auc["RMCS"] - auc[name]
        margin = stats.t.ppf(0.975, len(gaps) - 1) * gaps.sem()
        return [f"{gaps.mean():+.2f} ± {margin:.2f}", f"{(gaps > 0).sum()} / {(gaps < 0).sum()}"]

    print(f"{group}: {len(auc)} tables\n")
    print_table(
        ["model", "AUC", "log loss", "RMCS's lead", "won / lost"],
        ([name, f"{auc[name].mean():.2f}", f"{loss[name]:.3f}", *lead(name)] for name in auc),
    )
    shown = ["RMCS", "mean of the members", *peers]
    print_table(["table", *shown], auc[shown].map("{:.1f}".format).itertuples())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", action="store_true", help="score every group of tables")
    parser.add_argument("--tuning", action="store_true", help="use the half that was tuned on")
    parser.add_argument("--cache", help="a folder that keeps all scores; empty it after a change")
    parser.add_argument("--folds", type=int, default=N_FOLDS, help="score only the first few")
    options = parser.parse_args()
    with threadpool_limits(1):
        for group in GROUPS[: None if options.all else 1]:
            compare(group, BOOSTING, options.folds, options)
