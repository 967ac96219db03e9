"""Whether the subgroups that are listed by default are real, and whether real ones are listed.

    python benchmarks/subgroup_findings.py [noise] [planted] [recurring]

Nothing here depends on the machine. Online Retail needs FCARS_DATA.
"""

import os
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
import tasks
from common import data_folder, print_table
from scipy.stats import fisher_exact, ttest_ind

import fcars

N_RUNS = 50
PUBLIC = (
    "attrition credit-g credit_data lending_club mlc_churn wa_churn HMDA email spambase pima "
    "College CPS1988 deliveries diamonds Hitters Sacramento Wage concrete"
)


def people(rng: np.random.Generator, n: int) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "age": rng.integers(18, 91, n),
            "income": rng.lognormal(10, 1, n),
            "score": rng.normal(size=n),
            "debt": np.where(rng.random(n) < 0.1, np.nan, rng.exponential(size=n)),
            "job": rng.choice(list("abcdef"), n),
            "town": rng.integers(0, 30, n).astype(str).astype(object) + "t",
            "smoker": rng.random(n) < 0.3,
            "insured": rng.random(n) < 0.7,
        }
    )


def noise_shapes(rng: np.random.Generator) -> Iterator[tuple[str, Any, Any, float, dict[str, Any]]]:
    """A name, a table, a target whose mean is the same in every group, that mean, and options."""
    n = 1000
    X, draw, survey = people(rng, n), rng.random(n), rng.lognormal(0, 1, n)
    yield "40 rows, a class of 50%", X[:40], draw[:40] < 0.5, 0.5, {}
    yield "a class of 20%", X, draw < 0.2, 0.2, {}
    yield "a class of 1.5%", X, draw < 0.015, 0.015, {}
    yield "normal", X, rng.normal(size=n), 0, {}
    skewed = rng.lognormal(0, 2, n)
    yield "lognormal, sigma 2", X, skewed, np.exp(2), {}
    yield "the same, lower", X, skewed, np.exp(2), {"direction": "lower"}
    claims = (draw < 0.05) * rng.exponential(size=n)
    yield "95% zeros", X, claims, 0.05, {}
    yield "wider for smokers", X, rng.normal(size=n) * (1 + 3 * X.smoker), 0, {}
    yield "5%, survey weights", X, draw < 0.05, 0.05, {"sample_weight": survey}
    by_job = np.where(X.job == "a", 20.5, 1)
    yield "5%, weights by job", X, draw < 0.05, 0.05, {"sample_weight": by_job}
    balanced = {"sample_weight": np.where(draw < 0.1, 4.5, 0.5), "direction": "lower"}
    yield "10%, class weights, lower", X, draw < 0.1, 0.5, balanced
    amounts = {"sample_weight": np.where(draw < 0.1, 1, survey / np.exp(0.5))}
    yield "10%, uneven weights in one class", X, draw < 0.1, 0.1, amounts
    arm = rng.random(n) < 0.5
    risk = np.where(X.smoker, 0.5, 0.03) + 0.05 * arm
    yield "an even effect on a class", X, draw < risk, 0.05, {"treatment": arm}
    later = rng.random(n) < np.where(X.age > 60, 0.4, 0.1)
    spend = rng.lognormal(X.age / 30, 1) + 2 * later
    # The arms differ in age, so the groups' true differences are not all 2.
    yield "uneven arms, skewed", X.drop(columns="age"), spend, np.nan, {"treatment": later}


def shuffled_retail(n_runs: int) -> list[object]:
    lines = pd.read_parquet(data_folder() / "orders/online_retail.parquet")
    lines = lines[lines.Quantity > 0]
    orders = fcars.Context.from_pairs(lines, object="InvoiceNo", attribute="StockCode")
    value = (lines.Quantity * lines.UnitPrice).groupby(lines.InvoiceNo).sum().to_numpy()
    rng = np.random.default_rng(0)
    n_listing = sum(len(fcars.subgroups(orders, rng.permutation(value))) > 0 for _ in range(n_runs))
    return ["Online Retail, order values shuffled", f"{n_listing / n_runs:.0%}", ""]


def noise() -> None:
    listing: dict[str, list[bool]] = {}
    holding: dict[str, list[bool]] = {}
    for seed in range(N_RUNS):
        for name, X, y, mean, options in noise_shapes(np.random.default_rng(seed)):
            if np.ptp(np.asarray(y, float)) == 0:
                continue
            listing.setdefault(name, []).append(len(fcars.subgroups(X, y, **options)) > 0)
            if seed < N_RUNS / 5 and not np.isnan(mean):
                plain = fcars.subgroups(X, y, alpha=None, **options).to_frame().dropna(subset="low")
                holding.setdefault(name, []).extend((plain.low <= mean) & (mean <= plain.high))
    rows: list[list[object]] = [
        [name, f"{np.mean(runs):.0%}", f"{np.mean(holding[name]):.0%}" if name in holding else ""]
        for name, runs in listing.items()
    ]
    if os.environ.get("FCARS_DATA") and N_RUNS > 1:
        rows.append(shuffled_retail(10))
    print_table(["noise", "runs that list anything", "intervals that hold, `alpha=None`"], rows)


CAUSES: list[tuple[set[str], Callable[[pd.DataFrame], Any]]] = [
    ({"insured"}, lambda X: ~X.insured),
    ({"age"}, lambda X: X.age >= 65),
    ({"town"}, lambda X: X.town == "7t"),
    ({"smoker", "age"}, lambda X: X.smoker & (X.age >= 57)),
    ({"job", "income"}, lambda X: (X.job == "c") & (X.income < 27_000)),
    ({"smoker", "score", "age"}, lambda X: X.smoker & (X.score >= -0.1) & (X.age < 52)),
]


def plant(rng: np.random.Generator, kind: str, rows: Any) -> tuple[Any, Any, float, float]:
    """A target, a treatment, the group's true mean and its own p, for a z of about 5 to 10."""
    n, n_in = len(rows), rows.sum()
    shift = rng.uniform(5, 10) / np.sqrt(n_in * (1 - n_in / n))
    if kind.startswith("a class"):
        base = 0.02 if "2%" in kind else 0.3
        risk = np.sin(min(np.arcsin(base**0.5) + shift / 2, np.pi / 2)) ** 2
        y = rng.random(n) < np.where(rows, risk, base)
        table = [[(y & side).sum(), (~y & side).sum()] for side in (rows, ~rows)]
        return y, None, risk, fisher_exact(table).pvalue
    y = rng.normal(size=n)
    if kind == "an effect":
        arm = rng.random(n) < 0.5
        y += 2 * shift * rows * arm
        signed = np.where(arm, y - y[arm].mean(), y[~arm].mean() - y)
        return y, arm, 2 * shift, ttest_ind(signed[rows], signed[~rows]).pvalue
    y += shift * rows
    p = ttest_ind(y[rows], y[~rows]).pvalue
    return (y, None, shift, p) if kind == "normal" else (np.exp(y), None, np.exp(shift + 0.5), p)


def planted() -> None:
    def rows() -> Iterator[list[object]]:
        for kind in ("a class of 30%", "a class of 2%", "normal", "lognormal", "an effect"):
            are_pure, are_whole, hold = [], [], []
            for seed in range(90):
                rng = np.random.default_rng(seed)
                X, (columns, cause) = people(rng, 2000), CAUSES[seed % len(CAUSES)]
                inside = cause(X).to_numpy()
                y, arm, mean, p = plant(rng, kind, inside)
                if p >= 1e-9:
                    continue
                found = fcars.subgroups(X, y, treatment=arm)
                text = " ".join(found[0].conditions) if len(found) else ""
                used = {column for column in X if column in text}
                are_pure.append(bool(used) and used <= columns)
                are_whole.append(used == columns)
                if len(found):
                    first, members = found.to_frame().iloc[0], found.encode(X)[:, 0]
                    outside = {
                        "a class of 30%": 0.3,
                        "a class of 2%": 0.02,
                        "lognormal": np.exp(0.5),
                    }
                    true = np.where(inside, mean, outside.get(kind, 0))[members].mean()
                    hold.append(first.low <= true <= first.high)
            shares = (f"{np.mean(each):.0%}" for each in (are_pure, are_whole, hold))
            yield [kind, len(are_pure), *shares]

    header = ["first, with no other column", "and with all its own", "intervals that hold"]
    print_table(["target", "planted", *header], rows())


def recurring() -> None:
    n_found, n_same_side, n_significant = [], 0, 0
    for name in PUBLIC.split():
        X, y = tasks.load(name, max_rows=10_000)
        y = np.asarray(y if y.dtype == float else y == y.value_counts().idxmin())
        is_seen = np.random.default_rng(0).random(len(y)) < 0.5
        later = fcars.subgroups(X[is_seen], y[is_seen]).evaluate(X[~is_seen], y[~is_seen])
        n_found.append(len(later))
        n_same_side += (later.difference > 0).sum()
        n_significant += ((later.difference > 0) & (later.p_value < 0.05)).sum()
    print_table(
        ["tables", "with a finding", "findings", "high on the other half", "with p < 0.05 there"],
        [[len(n_found), np.count_nonzero(n_found), sum(n_found), n_same_side, n_significant]],
    )


if __name__ == "__main__":
    parts = {"noise": noise, "planted": planted, "recurring": recurring}
    if not set(sys.argv[1:]) <= set(parts):
        sys.exit(__doc__)
    for part in sys.argv[1:] or parts:
        parts[part]()
