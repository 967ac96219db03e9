"""FactorClassifier beside logistic regression, and FactorTransformer's growth.

python benchmarks/features_trial.py accuracy [--tuning]
python benchmarks/features_trial.py speed
"""

import argparse
import time

import numpy as np
import pandas as pd
import tasks
from common import print_table
from scipy import stats
from sklearn.linear_model import LogisticRegression
from task_scoring import cross_validated, encoded

from fcars import FactorClassifier, FactorTransformer

GROUPS = [name for name, some in tasks.GROUPS.items() if not tasks.is_quantity(some[0])]


def accuracy(options: argparse.Namespace) -> None:
    def row(group: str) -> list[object]:
        names = tasks.half(group, reported=not options.tuning)
        ours = pd.DataFrame(
            {
                name: cross_validated(FactorClassifier(), name, lambda m: m.transformer_.n_factors_)
                for name in names
            }
        ).T
        peer = encoded(LogisticRegression(max_iter=1000))
        theirs = pd.DataFrame({name: cross_validated(peer, name) for name in names}).T
        gaps = ours["score"] - theirs["score"]
        margin = stats.t.ppf(0.975, len(gaps) - 1) * gaps.sem()
        return [
            f"{group} ({len(names)})",
            f"{ours['conditions'].median():.0f}",
            f"{ours['score'].mean():.1f} ({theirs['score'].mean():.1f})",
            f"{ours['log loss'].mean():.3f} ({theirs['log loss'].mean():.3f})",
            f"{gaps.mean():+.1f} ± {margin:.1f}",
            f"{(gaps > 0).sum()} / {(gaps < 0).sum()}",
            f"{gaps.min():+.1f}, {gaps.idxmin()}",
        ]

    header = ["tables", "factors", "AUC", "log loss", "lead in AUC", "won / lost", "worst"]
    print_table(header, map(row, GROUPS))


def speed(_: argparse.Namespace) -> None:
    def fit(criterion: str, n_columns: int) -> tuple[int, float]:
        rng = np.random.default_rng(0)
        X = rng.normal(size=(2000, n_columns))
        y = X[:, 0] + X[:, 1] * X[:, 2] + rng.normal(size=len(X)) / 2 > 0
        start = time.process_time()
        return FactorTransformer(criterion).fit(X, y).n_factors_, time.process_time() - start

    def row(criterion: str) -> list[object]:
        (few, short), (many, long) = (fit(criterion, n) for n in (30, 300))
        return [f'`"{criterion}"`', few, f"{many:,}", f"{long / max(short, 1e-9):.1f}"]

    fit("cover", 3)
    header = ["criterion", "factors of 30 columns", "of 300", "times as long"]
    print_table(header, map(row, ("cover", "entropy", "residual")))


if __name__ == "__main__":
    parts = {"accuracy": accuracy, "speed": speed}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--tuning", action="store_true", help="use the half that was tuned on")
    options = parser.parse_args()
    parts[options.part](options)
