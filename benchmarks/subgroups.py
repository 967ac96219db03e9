"""The speed of subgroup discovery: beside pysubgroup, with its tests, and on large tables.

    python benchmarks/subgroups.py [pysubgroup] [default] [large]

The first part needs pysubgroup and numba.
"""

import contextlib
import sys
import time
import warnings
from collections.abc import Iterator
from functools import partial
from statistics import geometric_mean
from typing import Any

import numpy as np
import pandas as pd
import tasks
from common import peak_memory, print_table, timed

import fcars

CLASSES = ["credit-g", "mushroom", "mlc_churn", "spambase"]
NUMBERS = ["College", "diamonds", "Sacramento", "concrete"]
MORE = "attrition credit_data hypothyroid lending_club CPS1988 deliveries Hitters SaratogaHouses"
K, MOST_COLUMNS, MOST_ROWS = 10, 160, 10_000


def boolean_table(name: str) -> tuple[pd.DataFrame, np.ndarray]:
    """Categories, and thresholds on both sides: as few as give 100 columns, and 160 at most."""
    X, y = tasks.load(name, max_rows=MOST_ROWS)
    for n_bins in range(2, 40):
        columns = {}
        for label, column in X.items():
            if column.dtype == "category":
                columns |= {f"{label}={value}": column == value for value in column.cat.categories}
                continue
            for cut in set(column.quantile(np.arange(1, n_bins) / n_bins)):
                columns |= {f"{label}>{cut}": column > cut, f"{label}<={cut}": column <= cut}
        cells = pd.DataFrame(dict(sorted(columns.items()))).loc[
            :, lambda table: table.nunique() > 1
        ]
        if cells.shape[1] >= 100:
            break
    is_rarest = y == y.value_counts().idxmin()
    return cells.iloc[:, :MOST_COLUMNS], np.asarray(y if y.dtype == float else is_rarest)


def ours(cells: pd.DataFrame, y: np.ndarray, depth: int) -> float:
    plain: Any = {"alpha": None, "search": "exact", "max_overlap": 1, "min_support": 1}
    # A context, since a frame's flags would be searched with their negations too.
    found = fcars.subgroups(fcars.Context(cells), y, k=K, max_conditions=depth, n_jobs=1, **plain)
    return max(each.quality for each in found)


def theirs(cells: pd.DataFrame, y: np.ndarray, search: str) -> tuple[float, float]:
    """The seconds of a search of three conditions, and its best quality on fcars' scale."""
    import pysubgroup as ps

    if y.dtype == bool:
        target, quality, scale = ps.BinaryTarget("y", True), ps.StandardQF(0.5), 1.0
    else:
        target, quality, scale = ps.NumericTarget("y"), ps.StandardQFNumeric(0.5), len(y) ** -0.5
    space = [ps.EqualitySelector(column, True) for column in cells]
    task = ps.SubgroupDiscoveryTask(cells.assign(y=y), target, space, quality, K, depth=3)
    with contextlib.redirect_stdout(None):
        algorithm = getattr(ps, search)()
        start = time.perf_counter()
        found = algorithm.execute(task)
    return time.perf_counter() - start, scale * found.results[0][0]


def pysubgroup() -> None:
    warnings.simplefilter("ignore")
    speed_ups = []

    def rows() -> Iterator[list[object]]:
        for name in CLASSES + NUMBERS:
            cells, y = boolean_table(name)
            searches = ["Apriori", "DFS" if y.dtype == bool else "DFSNumeric"]
            theirs(cells.iloc[:, :5], y, "Apriori")  # numba compiles on the first call
            exact, best = min(theirs(cells, y, search) for search in searches)
            three = timed(partial(ours, cells, y, 3), partial(np.isclose, best), repeats=15)
            five = timed(partial(ours, cells, y, 5), patience=1)
            speed_ups.append(exact / three)
            times = (f"{1000 * seconds:,.1f}" for seconds in (exact, three, five))
            yield [name, "{:,} × {}".format(*cells.shape), *times, f"{exact / three:,.0f}"]
        yield ["geometric mean", "", "", "", "", f"{geometric_mean(speed_ups):,.0f}"]

    print_table(["table", "shape", "pysubgroup 3, ms", "3, ms", "5, ms", "speed-up at 3"], rows())


def default() -> None:
    def row(form: str, tables: dict[str, tuple[Any, np.ndarray]]) -> list[object]:
        seconds, ratios = [], {}
        for name, (X, y) in tables.items():
            search = partial(fcars.subgroups, X, y, n_jobs=1)
            plain, tested = (timed(partial(search, alpha=a), patience=0.3) for a in (None, 0.05))
            seconds.append(tested)
            ratios[name] = tested / plain
        worst = max(ratios, key=lambda name: ratios[name])
        times = (f"{1000 * each:,.0f}" for each in (np.median(seconds), max(seconds)))
        mean = geometric_mean(ratios.values())
        return [form, *times, f"{mean:.1f}", f"{ratios[worst]:.1f} ({worst})"]

    names = CLASSES + NUMBERS + MORE.split()
    flags = {name: boolean_table(name) for name in names}
    raw = {name: (tasks.load(name, max_rows=MOST_ROWS)[0], flags[name][1]) for name in names}
    header = ["columns", "median, ms", "slowest, ms", "over `alpha=None`", "at worst"]
    print_table(header, [row("as they are", raw), row("Boolean", flags)])


def large_table(shape: tuple[int, int], n_categories: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Normal numbers, or so many even categories, and a class that depends on a few columns."""
    rng = np.random.default_rng(0)
    if n_categories:
        codes = rng.integers(0, n_categories, shape)
        cells = np.array([f"v{code}" for code in range(n_categories)], object)[codes]
        signal = codes[:, 0] % 2 + (codes[:, 1] % 3 == 0) - 0.5
    else:
        cells = rng.normal(size=shape)
        signal = cells[:, 0] + cells[:, 1] * (cells[:, 2] > 0)
    return pd.DataFrame(cells), signal + rng.normal(size=len(signal)) > 0.5


def large() -> None:
    def row(shape: tuple[int, int], n_categories: int) -> list[object]:
        X, y = large_table(shape, n_categories)
        one, two = (timed(partial(fcars.subgroups, X, y, n_jobs=n), patience=1) for n in (1, 2))
        fit = timed(partial(fcars.RuleClassifier(n_jobs=1).fit, X, y), patience=1)
        setup = f"import fcars, subgroups as s; X, y = s.large_table({shape}, {n_categories})"
        before, peak = peak_memory(f"{setup}; fcars.subgroups", "fcars.subgroups(X, y)")
        cells = f"of {n_categories} categories" if n_categories else "numbers"
        name = "{:,} × {} {}".format(*shape, cells)
        return [name, f"{one:.2f}", f"{two:.2f}", f"{one / fit:.1f}", (peak - before) // 10**6]

    tables = [((2000, 300), 0), ((100_000, 10), 300), ((1_000_000, 10), 0)]
    header = ["table", "1 thread, s", "2 threads, s", "over a rule model's fit", "MB more"]
    print_table(header, (row(*table) for table in tables))


if __name__ == "__main__":
    parts = {"pysubgroup": pysubgroup, "default": default, "large": large}
    if not set(sys.argv[1:]) <= set(parts):
        sys.exit(__doc__)
    fcars.subgroups([[0], [1]], [0, 1])  # The first call imports scikit-learn.
    for part in sys.argv[1:] or parts:
        parts[part]()
