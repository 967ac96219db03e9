"""Reading long tables beside pyarrow, and from a large file to its rules beside rusket."""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
from common import peak_memory, print_table, timed

import fcars

SIDES = ("order", "product")
N_PRODUCTS = 50_000
LINES_PER_ORDER = 9
MIN_SUPPORT, MIN_CONFIDENCE = 0.0005, 0.1
# The seconds after which a run from file to rules is stopped.
PATIENCE = 110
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


def rules_by_rusket(path: str, cap: float) -> int:
    """By its streaming miner, which gets the products as ready codes and may spill to disk."""
    import rusket

    miner = rusket.FPMiner(N_PRODUCTS, max_ram_mb=int(cap / 4e6))
    for batch in pq.ParquetFile(path).iter_batches(2**22):
        miner.add_arrow_batch(batch, *SIDES)
    n_orders = miner.n_transactions
    # Its other method, Eclat, is over ten times slower here.
    itemsets = miner.mine(MIN_SUPPORT, method="fpgrowth")
    return len(rusket.association_rules(itemsets, n_orders, min_threshold=MIN_CONFIDENCE))


class Outcome(NamedTuple):
    n_rules: int
    seconds: float
    peak: int


def proc_bytes(file: str, field: str) -> int:
    """A size that Linux gives under /proc, or 0 for a process that has ended."""
    found = re.search(rf"{field}:\s*(\d+)", Path("/proc", file).read_text())
    return 1024 * int(found[1]) if found else 0


def watched(setup: str, call: str, cap: float) -> Outcome | str:
    """Run in a process of its own, and time all but the imports. Or say why it was stopped.

    A limit on address space would not do, since allocators reserve far more than they use.
    """
    code = (
        f"from reading import *; import pandas; {setup}\n"
        f"start = time.perf_counter(); n = {call}\n"
        "print(json.dumps([n, time.perf_counter() - start, proc_bytes('self/status', 'VmHWM')]))"
    )
    command, start = [sys.executable, "-c", code], time.perf_counter()
    with subprocess.Popen(command, cwd=Path(__file__).parent, stdout=subprocess.PIPE) as process:
        try:
            while process.poll() is None:
                seconds = time.perf_counter() - start
                if proc_bytes(f"{process.pid}/status", "VmRSS") > cap:
                    return f"past {cap / 1e9:.1f} GB after {seconds:.0f} s"
                if seconds > PATIENCE:
                    return f"not done in {PATIENCE} s"
                time.sleep(0.02)
        finally:
            process.kill()
        if process.returncode:
            return f"failed with status {process.returncode}"
        return Outcome(*json.loads(process.communicate()[0].splitlines()[-1]))


def race(path: Path, n_lines: int, cap: float) -> tuple[list[str], Outcome | str]:
    """A row of the table, and how rusket fared."""
    with pq.ParquetWriter(path, pa.schema(dict.fromkeys(SIDES, pa.int64()))) as writer:
        for first in range(0, n_lines, step := 9_000_000):
            writer.write_table(pa.table([*order_lines(min(step, n_lines - first), first)], SIDES))
    own = watched("fcars.read_context", f"rules_by_fcars({str(path)!r})", cap)
    assert isinstance(own, Outcome), own
    row = [f"{n_lines:,}", f"{own.n_rules:,}", f"{own.seconds:.1f}", f"{own.peak / 1e9:.1f}"]
    call = f"rules_by_rusket({str(path)!r}, {cap})"
    peer = watched("import rusket", call, cap)
    if isinstance(peer, str):
        return [*row, peer, "", ""], peer
    assert peer.n_rules == own.n_rules
    ratio = peer.seconds / own.seconds
    return [*row, f"{peer.seconds:.1f}", f"{peer.peak / 1e9:.1f}", f"{ratio:.1f}"], peer


def rules_rows(path: Path, n_lines: int, cap: float) -> Iterator[list[str]]:
    """The whole size and, if rusket cannot finish that, about the largest that it can."""
    row, peer = race(path, n_lines, cap)
    yield row
    if isinstance(peer, Outcome):
        return
    row, small = race(path, n_small := n_lines // 15, cap)
    yield row
    if isinstance(small, Outcome):
        scale = min(0.95 * cap / small.peak, 0.6 * PATIENCE / small.seconds, 12)
        for share in (1, 0.7) if scale > 1.5 else ():
            row, peer = race(path, int(round(share * scale * n_small, -5)), cap)
            yield row
            if isinstance(peer, Outcome):
                return


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["reading", "rules"], nargs="?", default="reading")
    parser.add_argument("--lines", type=int, help="18 million, half in CSV, and 300 for rules")
    parser.add_argument("--gb", type=float, help="the cap for rules; 3/4 of the free memory")
    args = parser.parse_args()
    n_lines = args.lines or (300_000_000 if args.part == "rules" else 18_000_000)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "orders.parquet")
        if args.part == "rules":
            cap = 1e9 * args.gb if args.gb else 0.75 * proc_bytes("meminfo", "MemAvailable")
            header = ["lines", "rules", "fcars, s", "GB", "rusket, s", "GB", "rusket ÷ fcars"]
            print_table(header, rules_rows(path, n_lines, cap))
        else:
            reading(path, n_lines, "pyarrow's read")
            reading(path.with_suffix(".csv"), n_lines // 2, "the same by pyarrow's reader")
