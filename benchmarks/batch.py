"""Result folders: their cost beside a count, and how a run from a file uses two threads.

python benchmarks/batch.py [cost | scaling]
"""

import os
import shutil
import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from unittest import mock

from common import data_folder, peak_memory, print_summary, print_table, timed
from mining_cases import generated_orders

import fcars

JOBS = [
    ("chess", 600),
    ("accidents10k", 1000),
    ("retail", 3),
    ("connect", 20_000),
    ("connect", 5000),
]


def cost(name: str, min_support: int, out: Path, ratios: dict[str, float]) -> list[object]:
    path = data_folder() / "large" / f"{name}.dat.gz"
    context = fcars.read_context(path)
    n_concepts = context.count_concepts(min_support)

    def write() -> int:
        return fcars.write_concepts(context, out, min_support=min_support, n_jobs=1)

    counting = timed(lambda: context.count_concepts(min_support, n_jobs=1), n_concepts.__eq__)
    writing = statistics.median(anew(write, n_concepts, out) for _ in range(3))
    size = sum(file.stat().st_size for file in out.iterdir())
    shutil.rmtree(out)
    _, peak = peak_memory(
        f"import fcars; context = fcars.read_context({str(path)!r})",
        f"fcars.write_concepts(context, {str(out)!r}, min_support={min_support}, n_jobs=2)",
    )
    ratios[f"{name}, {min_support:,}"] = writing / counting
    times = f"{counting:.2f}", f"{writing:.2f}", f"{writing / counting:.1f}×"
    sizes = f"{size / 1e6:.0f}", f"{peak / 1e6:.0f}"
    return [f"{name}, {min_support:,}", f"{n_concepts:,}", *times, *sizes]


def anew(write: Callable[[], int], n_concepts: int, out: Path) -> float:
    shutil.rmtree(out, ignore_errors=True)
    return timed(write, n_concepts.__eq__, repeats=1)


def scaling(
    name: str, read: Callable[[], fcars.Context], support: int, out: Path, ratios: dict[str, float]
) -> list[object]:
    """One and two threads take turns, so that they meet the same load."""
    n_concepts = read().count_concepts(support)

    def seconds(n_threads: int) -> float:
        # The variable bounds the threads of reading too.
        with mock.patch.dict(os.environ, OMP_NUM_THREADS=str(n_threads)):
            return anew(
                lambda: fcars.write_concepts(read(), out, min_support=support), n_concepts, out
            )

    rounds = [(seconds(1), seconds(2)) for _ in range(3)]
    one, two = map(statistics.median, zip(*rounds, strict=True))
    ratios[name] = one / two
    # By Amdahl's law. It counts as serial whatever two threads lose to each other.
    serial = max(2 * two / one - 1, 0)
    projected = 1 / (serial + (1 - serial) / 16)
    times = f"{one:.2f}", f"{two:.2f}", f"{one / two:.2f}×"
    return [f"{name}, {support:,}", *times, f"{serial:.1%}", f"{projected:.0f}×"]


def costs(home: Path) -> None:
    ratios: dict[str, float] = {}
    header = ["context, min_support", "concepts", "count, s", "folder, s", "ratio"]
    rows = (cost(*job, home / "out", ratios) for job in JOBS)
    print_table([*header, "folder, MB", "peak, MB"], rows)
    print_summary(ratios, max)


def scalings(home: Path) -> None:
    n_lines, orders = 18_000_000, home / "orders.parquet"
    generated_orders(orders, n_lines)
    chess = data_folder() / "large" / "chess.dat.gz"
    runs = [
        ("chess", lambda: fcars.read_context(chess), JOBS[0][1]),
        (
            f"{n_lines:,} order lines",
            lambda: fcars.read_context(orders, columns=("order", "item")),
            10,
        ),
    ]
    ratios: dict[str, float] = {}
    header = ["file, min_support", "1 thread, s", "2 threads, s", "ratio", "serial share"]
    rows = (scaling(*run, home / "out", ratios) for run in runs)
    print_table([*header, "16 cores, projected"], rows)
    print_summary(ratios)


if __name__ == "__main__":
    tables = {"cost": costs, "scaling": scalings}
    for command in sys.argv[1:] or tables:
        with tempfile.TemporaryDirectory() as folder:
            tables[command](Path(folder))
