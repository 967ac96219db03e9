"""Boolean factor analysis: speed, threads, memory and the number of factors.

Name the parts to run, or none for all. `--only` picks tables by name.
"""

import argparse
import copy
import csv
import functools
import statistics
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from common import data_folder, peak_memory, print_table, timed
from scipy import sparse

import fcars

# Tables on which the plain algorithm takes longer than this, by factors.csv, count in the mean.
SLOW_SECONDS = 0.1
# Ene, Horne, Milosavljevic, Rao, Schreiber and Tarjan (2008).
OPTIMA = {"americas_small": 178, "americas_large": 398}
BASKETS = ("retail", "T10I4D100K")
# Made here, and large enough to take seconds.
DENSE, ROLES = "random, 1,000,000 × 120", "roles, 100,000 × 10,000"

Rows = Iterator[Sequence[object]]


@functools.cache
def known() -> dict[str, dict[str, str]]:
    with (data_folder() / "large" / "factors.csv").open(encoding="utf-8") as stream:
        return {row["file"].removesuffix(".dat.gz"): row for row in csv.DictReader(stream)}


def path_of(name: str) -> Path:
    return data_folder() / "large" / f"{name}.dat.gz"


def planted_roles(n_users: int, n_permissions: int, n_roles: int) -> sparse.csr_array:
    """Each user has 2 roles of 20 permissions, less 5% of those grants, and one stray grant."""
    rng = np.random.default_rng(0)

    def drawn(n_rows: int, n_columns: int, each: int) -> sparse.csr_array:
        cells = np.arange(n_rows).repeat(each), rng.integers(n_columns, size=n_rows * each)
        return sparse.coo_array((np.ones(n_rows * each, bool), cells), (n_rows, n_columns)).tocsr()

    grants = drawn(n_users, n_roles, 2) @ drawn(n_roles, n_permissions, 20)
    grants.data = rng.random(grants.nnz) > 0.05
    grants.eliminate_zeros()
    return grants + drawn(n_users, n_permissions, 1)


def load(name: str) -> fcars.Context:
    if name == ROLES:
        return fcars.Context(planted_roles(100_000, 10_000, 500))
    if name == DENSE:
        shape = (1_000_000, 120)
        return fcars.Context(np.random.default_rng(0).integers(5, size=shape, dtype=np.uint8) > 0)
    return fcars.read_context(path_of(name))


def fresh_copies(context: fcars.Context, count: int) -> Iterator[fcars.Context]:
    """A context keeps its transpose, which a timed run must not get from an earlier one."""
    return iter([copy.deepcopy(context) for _ in range(count)])


def as_lists(table: sparse.csr_array) -> list[list[int]]:
    return [row.tolist() for row in np.split(table.indices, table.indptr[1:-1])]


def is_exact(factors: fcars.Factorization, context: fcars.Context) -> bool:
    product = factors.concepts.extents.T @ factors.concepts.intents
    return (product != context.to_sparse()).nnz == 0


def run_baseline(program: Path, context: fcars.Context) -> tuple[float, list[list[int]]]:
    """The median seconds of the plain algorithm, and its intents."""
    rows = [" ".join(map(str, row)) for row in as_lists(context.to_sparse())]
    text = "".join(f"{line}\n" for line in [context.shape[1], *rows])
    seconds: list[float] = []
    while len(seconds) < 5 and sum(seconds) < 2:
        first, *lines = subprocess.check_output([program], input=text, text=True).splitlines()
        seconds.append(float(first))
    return statistics.median(seconds), [[int(word) for word in line.split()] for line in lines]


def speed(pick: Callable[..., list[str]]) -> None:
    """GreConD on one thread beside the plain bitset algorithm, which must find the same factors."""
    ratios = []

    def row(name: str, program: Path) -> Sequence[object]:
        context = load(name)
        plain, intents = run_baseline(program, context)
        copies = fresh_copies(context, 15)
        ours = timed(
            lambda: fcars.factorize(next(copies), n_jobs=1),
            lambda factors: as_lists(factors.concepts.intents) == intents,
            repeats=15,
        )
        if counts := float(known()[name]["plain_bitset_grecond_s"] or 0) > SLOW_SECONDS:
            ratios.append(plain / ours)
        shape = "{:,} × {:,}".format(*context.shape)
        times = f"{1000 * plain:,.1f}", f"{1000 * ours:,.1f}", f"{plain / ours:.1f}"
        return name + " *" * counts, shape, len(intents), *times

    with tempfile.TemporaryDirectory() as folder:
        source, program = Path(__file__).with_name("factorize_baseline.rs"), Path(folder, "plain")
        flags = ["--edition=2024", "-Copt-level=3", "-Ctarget-cpu=native"]
        subprocess.run(["rustc", *flags, source, "-o", program], check=True)
        header = ["table", "shape", "factors", "plain, ms", "fcars, ms", "ratio"]
        print_table(header, (row(name, program) for name in pick(*known())))
    if ratios:
        print(f"Geometric mean of the rows with a star: {statistics.geometric_mean(ratios):.1f}\n")


def threads(pick: Callable[..., list[str]]) -> None:
    """GreConD on two threads beside one. The runs alternate, so that all meet the same noise.

    The ceiling is what the machine gains by two one-thread runs at once, which share nothing.
    The serial share is the one at which Amdahl's law gives the ratio under that ceiling.
    """

    def row(name: str) -> Sequence[object]:
        context = load(name)
        expected = fcars.factorize(context)

        def seconds(n_runs: int, n_jobs: int) -> float:
            run = functools.partial(fcars.factorize, n_jobs=n_jobs)
            copies = fresh_copies(context, n_runs)
            with ThreadPoolExecutor(n_runs) as pool:
                return timed(
                    lambda: list(pool.map(run, copies)),
                    lambda found: found == [expected] * n_runs,
                    repeats=1,
                )

        rounds = [(seconds(1, 1), seconds(1, 2), seconds(2, 1)) for _ in range(2)]
        one, two, pair = np.min(rounds, axis=0)
        ceiling = 2 * one / pair
        serial = max(ceiling * two / one - 1, 0) / max(ceiling - 1, 1e-9)
        times = f"{one:.2f}", f"{two:.2f}", f"{one / two:.2f}"
        return name, f"{len(expected):,}", *times, f"{ceiling:.2f}", f"{serial:.0%}"

    names = pick("retail", DENSE, ROLES)
    header = ["table", "factors", "1 thread, s", "2 threads, s", "ratio", "ceiling", "serial share"]
    print_table(header, map(row, names))


def memory(pick: Callable[..., list[str]]) -> None:
    """The peak memory of a whole process that reads a sparse table and factorizes it."""

    def rows() -> Rows:
        for name in pick(*BASKETS):
            setup = f"import fcars; context = fcars.read_context({str(path_of(name))!r})"
            for coverage in (0.5, 1.0):
                factors = fcars.factorize(load(name), coverage=coverage)
                assert factors.coverage[-1] >= coverage
                before, peak = peak_memory(setup, f"fcars.factorize(context, coverage={coverage})")
                sizes = f"{before / 1e6:.0f}", f"{peak / 1e6:.0f}"
                yield name, f"{coverage:.0%}", f"{len(factors):,}", *sizes

    print_table(["table", "coverage", "factors", "before, MB", "peak, MB"], rows())


def compact(pick: Callable[..., list[str]]) -> None:
    """The compact method on two threads, beside GreConD and the best counts known before it."""

    def row(name: str) -> Sequence[object]:
        context, found = load(name), []
        seconds = timed(
            lambda: found.append(fcars.factorize(context, method="compact", n_jobs=2)),
            lambda _: is_exact(found[-1], context),
            repeats=1,
        )
        earlier = known().get(name, {})
        prototype = earlier.get("prototype_compact", ""), earlier.get("prototype_lower_bound", "")
        if name in OPTIMA:
            assert found[0].lower_bound <= OPTIMA[name] <= len(found[0])
        counts = min(context.shape), len(fcars.factorize(context)), len(found[0])
        return name, *counts, found[0].lower_bound, f"{seconds:.2f}", *prototype

    header = ["table", "smaller side", "GreConD", "compact", "lower bound", "seconds"]
    print_table([*header, "prototype", "its bound"], map(row, pick(*known(), *BASKETS)))


PARTS = {part.__name__: part for part in (speed, threads, memory, compact)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--only", nargs="+", metavar="TABLE")
    options = parser.parse_args()
    for part in options.parts or PARTS:
        PARTS[part](lambda *names: [name for name in names if name in (options.only or names)])
