"""Other miners, each in a forked process that is stopped when it takes too long."""

import math
import multiprocessing
import os
import resource
from collections.abc import Callable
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


def _best(mine: Callable[[str], int], n_results: int, first: str) -> Best:
    """The faster of FP-growth and Eclat. The second is stopped once it cannot be that."""

    def seconds(method: str) -> float:
        os.environ["RAYON_NUM_THREADS"] = "1"
        return timed(lambda: mine(method), n_results.__eq__, repeats=3, patience=0.5)

    best = math.inf, "neither"
    for method in sorted(["fpgrowth", "eclat"], key=first.__ne__):
        limit = min(best[0] + 0.5, _MOST_SECONDS)
        best = min(best, (_limited(lambda method=method: seconds(method), limit), method))
    return best


def pyfim(table: Any, min_support: int, n_results: int, **options: Any) -> Best:
    import fim

    rows = as_lists(table)

    def mine(method: str) -> int:
        found = getattr(fim, method)(rows, supp=-min_support, **options)
        return int(sum(found.values())) if options["report"] == "#" else len(found)

    return _best(mine, n_results, "eclat" if sparse.issparse(table) else "fpgrowth")


def rusket(frame: Any, n_items: int, min_support: int, n_results: int) -> Best:
    """Frequent sets from orders and items that are integers already: rusket's quickest way in."""
    import rusket

    share = (min_support - 0.5) / frame["order"].nunique()

    def mine(method: str) -> int:
        miner = rusket.FPMiner(n_items)
        miner.add_chunk(frame["order"].to_numpy(), frame["item"].to_numpy())
        return len(miner.mine(share, method=method))

    return _best(mine, n_results, "fpgrowth")
