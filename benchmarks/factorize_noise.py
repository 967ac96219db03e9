"""Factors that forgive noise, and roles: wrong cells, speed, recovery and growth.

Name the parts to run, or none for all. `--only` picks tables by name.
"""

import argparse
import statistics
import time
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from common import peak_memory, print_table, timed
from factorize import ROLES, load
from numpy.typing import NDArray
from scipy import sparse

import fcars

# Each table, with a number of factors.
CASES = [("mushroom", 10), ("mushroom", 30), ("chess", 10), ("dna", 20), ("firewall1", 5)]
# The shares of the ones that are dropped, and of the zeros that are set.
NOISE = [(0, 0), (0.05, 0.01), (0.15, 0.03), (0.25, 0.05), (0.3, 0.1), (0.35, 0.15), (0.4, 0.2)]
NOISE += [(0.45, 0.3), (0.5, 0.4), (0.5, 0.5)]
SEEDS = range(5)

Cells = NDArray[np.bool_]
Pick = Callable[[str], bool]


def tolerant(table: Any, **options: Any) -> fcars.Factorization:
    return fcars.factorize(table, method="tolerant", **{"n_jobs": 1} | options)


def n_wrong(factors: fcars.Factorization, table: Any) -> int:
    return int((sparse.csr_array(table) != factors.extents.T @ factors.intents).nnz)


def planted(seed: int, n_rows: int, dropped: float, added: float) -> tuple[Cells, Cells]:
    """A product of 15 random factors over 200 columns, and a copy of it with noise."""
    rng = np.random.default_rng(seed)
    B, A = rng.random((15, 200)) < 0.1, rng.random((n_rows, 15)) < 0.1
    clean = A @ B
    draws = rng.random(clean.shape, dtype=np.float32)
    return clean, np.where(clean, draws >= dropped, draws < added)


def thresholded_nmf(table: Cells, n_factors: int) -> tuple[float, int]:
    """The processor seconds of the fit alone, and the fewest wrong cells of 25 pairs of cuts."""
    from sklearn.decomposition import NMF
    from threadpoolctl import threadpool_limits

    model, values = NMF(min(n_factors, *table.shape), random_state=0), table.astype(float)
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        start = time.process_time()
        W = model.fit_transform(values)
        seconds = time.process_time() - start
        peaks = model.components_.max(axis=1, initial=1e-12)
        W, H = W * peaks, model.components_ / peaks[:, None]
        cuts = [0.2, 0.3, 0.4, 0.5, 0.6]
        products = (np.float32(a < W) @ np.float32(b < H) > 0 for a in cuts for b in cuts)
        return seconds, min(int((product != table).sum()) for product in products)


def wrong(pick: Pick) -> None:
    """Wrong cells for a given number of factors, and processor seconds on one thread."""

    def row(name: str, n_factors: int) -> Sequence[object]:
        table, rounds = load(name).to_numpy(), []
        for _ in range(3):
            start = time.process_time()
            factors = tolerant(table, max_factors=n_factors)
            rounds.append((time.process_time() - start, *thresholded_nmf(table, n_factors)))
        ours, theirs, nmf = np.median(rounds, axis=0)
        grecond = n_wrong(fcars.factorize(table, max_factors=n_factors), table)
        counts = (f"{count:,.0f}" for count in (grecond, nmf, n_wrong(factors, table)))
        return name, n_factors, *counts, f"{theirs:.3f}", f"{ours:.3f}", f"{theirs / ours:.1f}"

    header = ["table", "factors", "GreConD", "NMF", "tolerant", "NMF, s", "tolerant, s", "ratio"]
    print_table(header, (row(*case) for case in CASES if pick(case[0])))


def recovery(_: Pick) -> None:
    """How close the product comes to the clean table, when the number of factors is left open."""

    def row(dropped: float, added: float) -> Sequence[object]:
        counts, shares = [], []
        for seed in SEEDS:
            clean, noisy = planted(seed, 2000, dropped, added)
            factors = tolerant(noisy)
            counts.append(len(factors))
            others = tolerant(noisy, max_factors=15), fcars.factorize(noisy, max_factors=15)
            shares.append([n_wrong(found, clean) / clean.sum() for found in (factors, *others)])
        mean, *others = (f"{share:.2%}" for share in np.mean(shares, axis=0))
        noise, worst = (f"{dropped:.0%}", f"{added:.0%}"), f"{max(shares)[0]:.2%}"
        return *noise, ", ".join(map(str, counts)), mean, worst, *others

    header = ["ones dropped", "zeros set", "factors found", "wrong, mean", "worst"]
    rows = (row(*noise) for noise in NOISE)
    print_table([*header, "given 15", "GreConD's first 15"], rows)


def with_mistakes(table: Cells, share: float, seed: int) -> Cells:
    """`share` of the ones are wrong: half as many are removed, and half as many added."""
    rng, noisy = np.random.default_rng(seed), table.copy()
    for cells in (table, ~table):
        chosen = rng.choice(np.flatnonzero(cells), round(share / 2 * table.sum()), replace=False)
        noisy.flat[chosen] ^= True
    return noisy


def roles(_: Pick) -> None:
    """americas_small with 1% of its grants wrong. Errors are counted against the clean table."""
    clean = load("americas_small").to_numpy()
    tables = [with_mistakes(clean, 0.01, seed) for seed in SEEDS]

    def row(label: str, **options: Any) -> Sequence[object]:
        start = time.process_time()
        found = [fcars.factorize(table, n_jobs=1, **options) for table in tables]
        seconds = (time.process_time() - start) / len(tables)
        counts = ", ".join(str(len(factors)) for factors in found)
        return label, counts, ", ".join(f"{n_wrong(f, clean):,}" for f in found), f"{seconds:.1f}"

    runs = {"compact": {"method": "compact"}, "tolerant": {"method": "tolerant"}}
    for most in (120, 150, 178):
        runs[f"tolerant, at most {most}"] = {"method": "tolerant", "max_factors": most}
    rows = (row(label, **options) for label, options in runs.items())
    print_table(["method", "factors", "wrong cells", "seconds"], rows)


def assignments(_: Pick) -> None:
    """Exact covers of americas_small under the limits of role mining."""
    context = load("americas_small")

    def row(options: dict[str, Any]) -> Sequence[object]:
        factors = fcars.factorize(context, method="compact", **options)
        assert n_wrong(factors, context.to_sparse()) == 0
        label = ", ".join(f"`{name}={value}`" for name, value in options.items()) or "none"
        widest, most = factors.B.sum(axis=1).max(), factors.A.sum(axis=1).max()
        return label, len(factors), f"{factors.extents.nnz:,}", widest, most

    limits = [{"max_attributes": 50}, {"max_factors_per_object": 4}, {"max_factors_per_object": 2}]
    limits.append({"max_attributes": 100, "max_factors_per_object": 4})
    header = ["options", "factors", "assignments", "most attributes", "most factors of an object"]
    print_table(header, map(row, [{}, {"fewest_assignments": True}, *limits]))


def growth(_: Pick) -> None:
    """Processor time, and memory beyond the table's own, as a planted table gets more rows."""

    def row(n_rows: int) -> Sequence[object]:
        context, seconds = fcars.Context(planted(0, n_rows, 0.15, 0.03)[1]), []
        for _ in range(3):
            start = time.process_time()
            factors = tolerant(context)
            seconds.append(time.process_time() - start)
        setup = "import fcars; from factorize_noise import planted, tolerant; tolerant([[1]])\n"
        setup += f"context = fcars.Context(planted(0, {n_rows}, 0.15, 0.03)[1])"
        before, peak = peak_memory(setup, "tolerant(context)")
        costs = f"{statistics.median(seconds):.3f}", f"{(peak - before) / 1e6:.1f}"
        return f"{n_rows:,}", len(factors), *costs

    rows = map(row, (2000, 20_000, 200_000))
    print_table(["rows", "factors", "seconds", "added memory, MB"], rows)


def large(pick: Pick) -> None:
    """Large sparse tables on two threads, beside as many of GreConD's factors."""

    def row(name: str, most: int | None) -> Sequence[object]:
        context, found = load(name), []
        seconds = timed(
            lambda: found.append(tolerant(context, max_factors=most, n_jobs=2)), repeats=1
        )
        table, grecond = context.to_sparse(), fcars.factorize(context, max_factors=len(found[0]))
        counts = (f"{n_wrong(factors, table):,}" for factors in (found[0], grecond))
        return name, most, f"{len(found[0]):,}", *counts, f"{seconds:.0f}"

    cases = [(ROLES, None), ("retail", 100), ("retail", None)]
    header = ["table", "`max_factors`", "factors", "wrong cells", "GreConD's", "seconds"]
    print_table(header, (row(*case) for case in cases if pick(case[0])))


PARTS = {part.__name__: part for part in (wrong, recovery, roles, assignments, growth, large)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--only", nargs="+", metavar="TABLE")
    options = parser.parse_args()
    for part in options.parts or PARTS:
        PARTS[part](lambda name: name in (options.only or [name]))
