"""The miner beside pyfim and rusket. A time counts only if both sides find as many results.

    python benchmarks/mining.py [concepts | itemsets | frames] [NAMES]
    python benchmarks/mining.py large [--lines 10_000_000]

With no command it prints the first three tables. Names keep only the rows of those contexts.
"""

import argparse
import math
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import mining_peers as peers
import numpy as np
from common import print_summary, print_table, timed
from mining_cases import generated_orders, is_available, table_named
from scipy import sparse

import fcars
from fcars._core.runtime import vector_level

Row = list[object]
Ratios = dict[str, float]

PUBLIC = [("mushroom", 1), ("chess", 1000), ("connect", 20_000), ("accidents10k", 1500)]
PUBLIC += [("retail", 3), ("retail", 8), ("retail", 100), ("T10I4D100K", 3), ("T10I4D100K", 100)]
OTHERS = [("americas_large", 1), ("online_retail", 60), ("clicks", 20), ("tall", 400), ("wide", 1)]
# The least support of sets, and the least support and confidence of rules.
SETS = {
    "mushroom": (400, 1200, 0.8),
    "chess": (1600, 2000, 0.9),
    "accidents10k": (2000, 3000, 0.8),
    "retail": (5, 20, 0.3),
    "T10I4D100K": (10, 50, 0.5),
    "clicks": (20, 25, 0.5),
}
FRAMES = {"mushroom": 400, "chess": 1600, "connect": 54_000, "accidents10k": 2000}
FRAMES |= {"retail": 20, "T10I4D100K": 50, "online_retail": 100}


def ours(call: Callable[[], Any]) -> tuple[int, float]:
    """The number of results, and the seconds."""
    found = call()
    n_results = found if isinstance(found, int) else len(found)
    del found
    return n_results, timed(call, patience=0.7)


def beside(peer: peers.Best, seconds: float) -> Row:
    if peer[0] == math.inf:
        return ["stopped", f"{seconds:.3f}", ""]
    return [f"{peer[0]:.2f} ({peer[1]})", f"{seconds:.3f}", f"{peer[0] / seconds:.1f}×"]


def count(table: Any, min_support: int) -> tuple[int, peers.Best, float]:
    n, seconds = ours(lambda: fcars.Context(table).count_concepts(min_support, n_jobs=1))
    # pyfim leaves out the top concept.
    return n, peers.pyfim(table, min_support, n - 1, target="c", report="#"), seconds


def concepts(wanted: Callable[[str], bool]) -> None:
    ratios: Ratios = {}

    def row(name: str, min_support: int) -> Row:
        n_concepts, peer, seconds = count(table_named(name), min_support)
        ratios[f"{name}, {min_support:,}"] = peer[0] / seconds
        return [f"{name}, {min_support:,}", f"{n_concepts:,}", *beside(peer, seconds)]

    rows = (row(*job) for job in PUBLIC + OTHERS if wanted(job[0]))
    print_table(["context, min_support", "concepts", "pyfim, s", "fcars, s", "ratio"], rows)
    # Its ratio is in the hundreds, and would flatter the mean.
    if ratios.pop("americas_large, 1", None):
        print("Without americas_large:")
    print_summary(ratios)


def itemsets(wanted: Callable[[str], bool]) -> None:
    ratios: Ratios = {}

    def row(name: str) -> Iterator[object]:
        table, (support, rule_support, confidence) = table_named(name), SETS[name]
        yield f"{name}, {support:,}"
        # pyfim leaves out the sets that every object has, such as the empty one.
        n_full = int((table.sum(axis=0) == table.shape[0]).sum())
        for kind, n_left_out in [("frequent", 2**n_full), ("maximal", 0), ("generators", 1)]:
            n_sets, seconds = ours(
                lambda kind=kind: fcars.Context(table).itemsets(support, kind=kind, n_jobs=1)
            )
            target = "s" if kind == "frequent" else kind[0]
            peer, _ = peers.pyfim(table, support, n_sets - n_left_out, target=target, report="a")
            ratios[f"{name}, {kind}"] = peer / seconds
            yield f"{peer / seconds:.1f}×"
        n_rules, seconds = ours(
            lambda: fcars.Context(table).association_rules(
                rule_support, min_confidence=confidence, n_jobs=1
            )
        )
        # Mode "o" bounds the support of both sides together, as fcars does.
        options = {"target": "r", "conf": 100 * confidence, "zmin": 2, "mode": "o", "report": "acl"}
        peer, _ = peers.pyfim(table, rule_support, n_rules, **options)
        ratios[f"{name}, rules"] = peer / seconds
        yield f"{peer / seconds:.1f}× ({rule_support:,}, {confidence})"

    header = ["context, min_support", "frequent", "maximal", "generators"]
    rows = (list(row(name)) for name in SETS if wanted(name))
    print_table([*header, "rules (support, confidence)"], rows)
    print_summary(ratios)


def frames(wanted: Callable[[str], bool]) -> None:
    """From a long frame of integers to a table of frequent sets."""
    import pandas as pd

    ratios: Ratios = {}

    def row(name: str) -> Row:
        table, support = table_named(name), FRAMES[name]
        orders, items = sparse.coo_array(table).coords
        frame = pd.DataFrame({"order": orders.astype(np.int64), "item": items})

        def mine() -> Any:
            context = fcars.Context.from_pairs(frame, object="order", attribute="item", n_jobs=1)
            return context.itemsets(support, n_jobs=1).to_arrow()

        n_sets, seconds = ours(mine)
        # rusket leaves out the empty set.
        peer = peers.rusket(frame, table.shape[1], support, n_sets - 1)
        ratios[name] = peer[0] / seconds
        return [f"{name}, {support:,}", f"{n_sets:,}", *beside(peer, seconds)]

    header = ["context, min_support", "itemsets", "rusket, s", "fcars, s", "ratio"]
    print_table(header, (row(name) for name in FRAMES if wanted(name)))
    print_summary(ratios)


def large(n_lines: int, home: Path) -> None:
    """Counts that take pyfim ten seconds or more. reading.py goes from a larger file to rules."""
    ratios: Ratios = {}

    def row(title: str, table: Any, min_support: int) -> Row:
        n_concepts, peer, seconds = count(table, min_support)
        ratios[title] = peer[0] / seconds
        return [f"{title}, {min_support}", f"{n_concepts:,}", *beside(peer, seconds)]

    def rows() -> Iterator[Row]:
        if is_available("online_retail"):
            yield row("online_retail", table_named("online_retail"), 40)
        generated_orders(home / "orders.parquet", n_lines)
        orders = fcars.read_context(home / "orders.parquet", columns=("order", "item"))
        yield row(f"{n_lines:,} order lines", orders.to_sparse(), 10)

    print_table(["context, min_support", "concepts", "pyfim, s", "fcars, s", "ratio"], rows())
    print_summary(ratios)


def main() -> None:
    tables = {"concepts": concepts, "itemsets": itemsets, "frames": frames}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", nargs="?", choices=[*tables, "large"])
    parser.add_argument("names", nargs="*")
    parser.add_argument("--lines", type=int, default=10_000_000)
    arguments = parser.parse_args()
    print(f"Vector instructions: {vector_level()}\n")
    if not is_available("chess"):
        print("FCARS_DATA is not set, so only generated contexts are run.\n")
    if arguments.command == "large":
        with tempfile.TemporaryDirectory() as home:
            large(arguments.lines, Path(home))
        return
    for command, table in tables.items():
        if arguments.command in (None, command):
            table(lambda name: is_available(name) and name in (arguments.names or [name]))


if __name__ == "__main__":
    main()
