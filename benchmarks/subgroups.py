"""Subgroup discovery beside pysubgroup, on the same Boolean columns, and the cost of its tests.

    python benchmarks/subgroups.py classes|numbers [TABLE ...]
    python benchmarks/subgroups.py default|large|threads|rows

pysubgroup and numba must be installed for the first two.
"""

import contextlib
import sys
import time
import timeit
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from statistics import geometric_mean
from typing import Any

import numpy as np
import pandas as pd
import tasks
from common import peak_memory, print_table, sized, timed

import fcars

CLASSES = "attrition credit-g credit_data hypothyroid lending_club mlc_churn mushroom spambase"
NUMBERS = "College CPS1988 deliveries diamonds Hitters Sacramento SaratogaHouses concrete"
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


def ours(cells: Any, y: np.ndarray, depth: int, n_jobs: int = 1) -> float:
    plain: Any = {"alpha": None, "search": "exact", "max_overlap": 1, "min_support": 1}
    # A context, since a frame's flags would be searched with their negations too.
    found = fcars.subgroups(
        fcars.Context(cells), y, k=K, max_conditions=depth, n_jobs=n_jobs, **plain
    )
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


def beside_pysubgroup(names: list[str], searches: list[str]) -> None:
    warnings.simplefilter("ignore")
    speed_ups, beam_ratios = [], []

    def rows() -> Iterator[list[object]]:
        for name in names:
            cells, y = boolean_table(name)
            for search in searches:
                theirs(cells.iloc[:, :5], y, search)  # numba compiles on the first call
            exact, best = min(theirs(cells, y, search) for search in searches)
            beam = theirs(cells, y, "BeamSearch")[0]
            three = timed(partial(ours, cells, y, 3), partial(np.isclose, best), repeats=15)
            five = timed(partial(ours, cells, y, 5))
            speed_ups.append(exact / three)
            beam_ratios.append(five / beam)
            times = (f"{1000 * seconds:,.1f}" for seconds in (three, exact, five, beam))
            yield [name, "{:,} × {}".format(*cells.shape), *times, f"{exact / three:,.0f}"]

    header = [
        "table",
        "shape",
        "fcars 3, ms",
        "exact 3, ms",
        "fcars 5, ms",
        "beam 3, ms",
        "speed-up",
    ]
    print_table(header, rows())
    print(f"Geometric means: {geometric_mean(speed_ups):,.0f} times as fast at three conditions;")
    print(f"five conditions take {geometric_mean(beam_ratios):.2f} of the beam search's time.")


def cpu_seconds(call: Callable[[], object], repeats: int = 3) -> float:
    """The least of a few runs. On one thread, CPU time is the time of an idle machine."""
    return min(timeit.repeat(call, timer=time.process_time, number=1, repeat=sized(repeats, 1)))


def default() -> Iterator[list[object]]:
    for name in sized(f"{CLASSES} {NUMBERS}".split(), ["pima"]):
        cells, y = boolean_table(name)
        row: list[object] = [name]
        for X in (cells, tasks.load(name, max_rows=MOST_ROWS)[0]):
            search = partial(fcars.subgroups, X, y, n_jobs=1)
            plain, tested = (cpu_seconds(partial(search, alpha=alpha)) for alpha in (None, 0.05))
            row += [f"{1000 * tested:.0f}", f"{tested / plain:.1f}"]
        yield row


def large_table(kind: str) -> tuple[pd.DataFrame, np.ndarray]:
    rng = np.random.default_rng(0)
    if kind == "wide":
        numbers = rng.normal(size=sized((2000, 300), (50, 3)))
        signal = numbers[:, 0] + numbers[:, 1] * (numbers[:, 2] > 0)
        return pd.DataFrame(numbers), signal + rng.normal(size=len(signal)) > 0.5
    codes = rng.integers(0, sized(300, 3), (10, sized(100_000, 50)))
    table = pd.DataFrame(
        {f"t{at}": np.char.add("v", row.astype(str)) for at, row in enumerate(codes)}
    )
    return table, codes[0] % 2 + (codes[1] % 3 == 0) + rng.normal(size=len(table)) > 1


def large() -> Iterator[list[object]]:
    for kind, name in [("wide", "2,000 × 300 numbers"), ("tall", "100,000 × 10 of 300 categories")]:
        X, y = large_table(kind)
        search = cpu_seconds(partial(fcars.subgroups, X, y, n_jobs=1), 2)
        fit = cpu_seconds(partial(fcars.RuleClassifier(n_jobs=1).fit, X, y), 2)
        setup = f"import fcars, subgroups as s; X, y = s.large_table({kind!r}); fcars.subgroups"
        before, peak = peak_memory(setup, "fcars.subgroups(X, y)")
        yield [name, f"{search:.2f}", f"{search / fit:.1f}", (peak - before) // 10**6]


def threads() -> Iterator[list[object]]:
    for name in sized(["attrition", "lending_club", "spambase", "diamonds"], ["diamonds"]):
        cells, y = boolean_table(name)
        depths = range(3, 12)
        is_long = (timed(partial(ours, cells, y, d), repeats=1) > sized(0.3, 0) for d in depths)
        if depth := next((d for d, long in zip(depths, is_long, strict=False) if long), None):
            one, two = (timed(partial(ours, cells, y, depth, n_jobs)) for n_jobs in (1, 2))
            yield [name, depth, f"{one:.2f}", f"{two:.2f}", f"{one / two:.2f}"]


def planted(n_rows: int, kind: str) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    cells = rng.integers(100, size=(n_rows, 200), dtype=np.uint8) < rng.integers(5, 70, 200)
    y = cells[:, :3].all(axis=1) + cells[:, 3:9].sum(axis=1) / 4 + rng.normal(size=n_rows)
    return cells, y > 1.5 if kind == "class" else y


def rows() -> Iterator[list[object]]:
    few, many = sized((100_000, 1_000_000), (50, 100))
    for kind in ("class", "number"):
        small, large = (timed(partial(ours, *planted(n, kind), sized(3, 1))) for n in (few, many))
        setup = (
            f"import subgroups as s; X, y = s.planted({many}, {kind!r}); s.ours(X[:99], y[:99], 1)"
        )
        before, peak = peak_memory(setup, f"s.ours(X, y, {sized(3, 1)})")
        yield [
            kind,
            f"{small:.3f}",
            f"{large:.2f}",
            f"{large / small:.1f}",
            (peak - before) // 10**6,
        ]


if __name__ == "__main__":
    ours(*planted(50, "number"), 1)  # The first call imports scikit-learn.
    match sys.argv[1:]:
        case ["classes", *names]:
            beside_pysubgroup(names or CLASSES.split(), ["Apriori", "DFS"])
        case ["numbers", *names]:
            beside_pysubgroup(names or NUMBERS.split(), ["Apriori", "DFSNumeric"])
        case ["default"]:
            print_table(["table", "Boolean, ms", "over plain", "raw, ms", "over plain"], default())
        case ["large"]:
            print_table(["table", "s", "over a rule model's fit", "MB more"], large())
        case ["threads"]:
            print_table(["table", "conditions", "1 thread, s", "2 threads, s", "ratio"], threads())
        case ["rows"]:
            print_table(["target", "100,000, s", "1,000,000, s", "ratio", "MB more"], rows())
        case _:
            sys.exit(__doc__)
