"""Reading long tables beside pyarrow, and from a large file to its rules beside rusket."""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
from common import peak_memory, print_table, sized, timed

import fcars

SIDES = ("order", "product")
N_PRODUCTS = 50_000
LINES_PER_ORDER = 9
MIN_SUPPORT, MIN_CONFIDENCE = 0.0005, 0.1
# The kind of key, and whether the lines are in no order.
TABLES = [(keys, shuffled) for keys in ("numbers", "long numbers", "text") for shuffled in (0, 1)]


def order_lines(n_lines: int, first: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Sorted orders of a few popular products and many rare ones. Some products go together."""
    rng = np.random.default_rng(first)
    orders = first + np.sort(rng.integers(n_lines // LINES_PER_ORDER, size=n_lines))
    products = (N_PRODUCTS * rng.random(n_lines) ** 4).astype(np.int64)
    follows = np.flatnonzero(rng.random(n_lines - 1) < 0.2)
    products[follows + 1] = products[follows] ^ 1
    return orders, products


def long_table(n_lines: int, keys: str, shuffled: int) -> tuple[pa.Table, list[object]]:
    """A table, and the shape and number of crosses that it must give."""
    orders, products = order_lines(n_lines)
    crosses = np.sort(orders * N_PRODUCTS + products)
    shape = tuple(np.count_nonzero(np.bincount(side)) for side in (orders, products))
    columns = dict(zip(SIDES, (orders, products), strict=True))
    if keys == "long numbers":
        columns = {title: 10**12 + 1009 * side for title, side in columns.items()}
    elif keys == "text":
        for title, side in columns.items():
            columns[title] = pa.array([f"{title}-{n}" for n in range(side.max() + 1)]).take(side)
    table = pa.table(columns)
    table = table.take(np.random.default_rng(0).permutation(n_lines)) if shuffled else table
    return table, [shape, 1 + np.count_nonzero(np.diff(crosses))]


def by_pyarrow_csv(path: Path) -> fcars.Context:
    """What fcars would do with pyarrow's reader in place of its own."""
    as_text = pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(SIDES, pa.string()))
    return fcars.Context.from_pairs(pyarrow.csv.open_csv(path, convert_options=as_text))


def reading_row(path: Path, n_lines: int, keys: str, shuffled: int) -> Iterator[str]:
    table, expected = long_table(n_lines, keys, shuffled)
    if path.suffix == ".csv":
        pyarrow.csv.write_csv(table, path, pyarrow.csv.WriteOptions(quoting_style="none"))
        peer = partial(by_pyarrow_csv, path)
    else:
        pq.write_table(table, path)
        peer = partial(pq.read_table, path)
    del table
    read = partial(fcars.read_context, path, columns=SIDES)
    context = read()
    assert [context.shape, context.to_sparse().nnz] == expected
    own, one = (timed(partial(read, n_jobs=n_jobs), patience=2) for n_jobs in (-1, 1))
    peak = np.ptp(
        peak_memory(
            "import fcars, pyarrow.parquet; fcars.read_context",
            f"fcars.read_context({str(path)!r}, columns={SIDES})",
        )
    )
    yield from (keys, "none" if shuffled else "by order", f"{own:.2f}", f"{one:.2f}")
    yield from (f"{own / timed(peer, patience=2):.1f}", f"{peak / n_lines:.1f}")


def reading(path: Path, n_lines: int, peer: str) -> None:
    header = ["keys", "order of lines", "s", "s, one thread", f"÷ {peer}", "peak, bytes a line"]
    tables = [table for table in TABLES if path.suffix != ".csv" or table[0] != "long numbers"]
    print_table(header, ([*reading_row(path, n_lines, *table)] for table in tables))


def rules_by_fcars(path: str) -> int:
    context = fcars.read_context(path, columns=SIDES)
    limits = {"min_confidence": MIN_CONFIDENCE, "max_conclusion_size": None}
    return len(context.association_rules(MIN_SUPPORT, **limits).to_frame())


def rules_by_rusket(path: str, method: str) -> int:
    """By its streaming miner, which is given the products as ready codes."""
    import rusket

    miner = rusket.FPMiner(N_PRODUCTS, max_ram_mb=None)
    for batch in pq.ParquetFile(path).iter_batches(2**22):
        miner.add_arrow_batch(batch, *SIDES)
    n_orders = miner.n_transactions
    itemsets = miner.mine(MIN_SUPPORT, method=method)
    return len(rusket.association_rules(itemsets, n_orders, min_threshold=MIN_CONFIDENCE))


def file_to_rules(path: Path, n_lines: int, methods: list[str]) -> None:
    """Each run has a process of its own, and its time leaves out the imports."""
    step = min(n_lines, 9_000_000)
    with pq.ParquetWriter(path, pa.schema(dict.fromkeys(SIDES, pa.int64()))) as writer:
        for first in range(0, n_lines, step):
            writer.write_table(pa.table([*order_lines(min(step, n_lines - first), first)], SIDES))
    runs = {"fcars": ("fcars.read_context", f"rules_by_fcars({str(path)!r})")}
    runs |= {
        f"rusket, {m}": ("import rusket", f"rules_by_rusket({str(path)!r}, {m!r})") for m in methods
    }

    def rows() -> Iterator[list[object]]:
        first = None
        for name, (setup, call) in runs.items():
            code = (
                f"from reading import *; import pandas, time; {setup}\n"
                f"start = time.perf_counter(); n = {call}; seconds = time.perf_counter() - start\n"
                "peak = open('/proc/self/status').read().split('VmHWM:')[1].split()[0]\n"
                "print(json.dumps([n, seconds, int(peak)]))"
            )
            done = subprocess.run(
                [sys.executable, "-c", code], cwd=Path(__file__).parent, stdout=subprocess.PIPE
            )
            if done.returncode and first:
                yield [name, "failed", "", "", ""]
                continue
            n_rules, seconds, kilobytes = json.loads(done.stdout.splitlines()[-1])
            first = first or (n_rules, seconds)
            assert n_rules == first[0]
            yield [
                name,
                f"{n_rules:,}",
                f"{seconds:.1f}",
                f"{seconds / first[1]:.1f}",
                f"{kilobytes * 1024 / 1e9:.1f}",
            ]

    print_table([f"{n_lines:,} lines", "rules", "s", "÷ fcars", "peak, GB"], rows())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["parquet", "csv", "rules"], nargs="?", default="parquet")
    parser.add_argument("--lines", type=int, help="18 million, 10 for csv, and 300 for rules")
    parser.add_argument(
        "--rusket", choices=["fpgrowth", "eclat"], nargs="*", default=sized(["fpgrowth"], [])
    )
    args = parser.parse_args()
    n_lines = args.lines or sized(
        {"parquet": 18, "csv": 10, "rules": 300}[args.part] * 10**6, 50_000
    )
    with tempfile.TemporaryDirectory() as folder:
        if args.part == "rules":
            file_to_rules(Path(folder, "orders.parquet"), n_lines, args.rusket)
        elif args.part == "csv":
            reading(Path(folder, "orders.csv"), n_lines, "the same by pyarrow's reader")
        else:
            reading(Path(folder, "orders.parquet"), n_lines, "pyarrow's read")
