"""Other miners, each in a forked process that is stopped when it takes too long."""

import math
import multiprocessing
import os
import resource
from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Any

from common import timed
from scipy import sparse

_MOST_SECONDS = 180
_MOST_BYTES = 10 << 30

#: The seconds of a peer's best method, and its name.
Best = tuple[float, str]


def as_lists(table: Any) -> list[list[int]]:
    matrix = sparse.csr_array(table)
    items = matrix.indices.tolist()
    return [items[start:end] for start, end in pairwise(matrix.indptr.tolist())]


def _limited(call: Callable[[], float], cpu_seconds: float) -> float:
    """The result of `call`, or infinity if it needs more time or memory than it is given."""
    receiver, sender = multiprocessing.Pipe(duplex=False)

    def run() -> None:
        resource.setrlimit(resource.RLIMIT_CPU, (math.ceil(cpu_seconds),) * 2)
        resource.setrlimit(resource.RLIMIT_DATA, (_MOST_BYTES,) * 2)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        try:
            sender.send(call())
        except MemoryError:
            sender.send(math.inf)

    process = multiprocessing.get_context("fork").Process(target=run)
    process.start()
    process.join()
    if process.exitcode == 1:
        raise RuntimeError("a peer failed, or found another number of results")
    return receiver.recv() if process.exitcode == 0 else math.inf


def _best(mine: Callable[[str], int], n_results: int, first: str, n_threads: int = 1) -> Best:
    """The faster of FP-growth and Eclat. The second is stopped once it cannot be that."""

    def seconds(method: str) -> float:
        os.environ["RAYON_NUM_THREADS"] = str(n_threads)
        return timed(lambda: mine(method), n_results.__eq__, repeats=3, patience=0.5)

    best = math.inf, "neither"
    for method in sorted(["fpgrowth", "eclat"], key=first.__ne__):
        limit = min(n_threads * (best[0] + 0.5), _MOST_SECONDS)
        best = min(best, (_limited(lambda method=method: seconds(method), limit), method))
    return best


def pyfim(table: Any, min_support: int, n_results: int, **options: Any) -> Best:
    import fim

    rows = as_lists(table)

    def mine(method: str) -> int:
        found = getattr(fim, method)(rows, supp=-min_support, **options)
        return int(sum(found.values())) if options["report"] == "#" else len(found)

    return _best(mine, n_results, "eclat" if sparse.issparse(table) else "fpgrowth")


def rusket(
    read: Callable[[], Iterable[tuple[Any, Any]]],
    n_items: int,
    share: float,
    n_results: int,
    *,
    min_confidence: float | None = None,
    n_threads: int = 1,
) -> Best:
    """Frequent sets, or their rules, from batches of orders and items that are integers already.

    That is rusket's quickest way in.
    """
    import rusket

    def mine(method: str) -> int:
        miner = rusket.FPMiner(n_items)
        for orders, items in read():
            miner.add_chunk(orders, items)
        sets = miner.mine(share, method=method)
        if min_confidence is None:
            return len(sets)
        # It divides shares, whose rounding would lose the rules that are just at the bound.
        return len(rusket.association_rules(sets, min_threshold=min_confidence - 1e-9))

    return _best(mine, n_results, "fpgrowth", n_threads)
