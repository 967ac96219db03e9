"""The contexts that the miner is timed on: public files, and seeded random tables."""

import os
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from common import data_folder
from scipy import sparse

import fcars


def dense(n_rows: int, n_columns: int, density: float) -> Any:
    return np.random.default_rng(0).random((n_rows, n_columns)) < density


def clicks(n_sessions: int, n_pages: int) -> Any:
    """Sessions that mostly stay near their first page. Most are short, and a few very long."""
    random = np.random.default_rng(0)
    sizes = np.minimum(1 + 2.5 * random.pareto(1.7, n_sessions), 300).astype(int)
    session = np.repeat(np.arange(n_sessions), sizes)
    shares = np.arange(3, n_pages + 3) ** -0.9
    shares = random.permutation(shares / shares.sum())
    near = random.choice(n_pages, n_sessions, p=shares)[session]
    near += random.geometric(0.2, len(session)) - 1
    anywhere = random.choice(n_pages, len(session), p=shares)
    pages = np.where(random.random(len(session)) < 0.5, near % n_pages, anywhere)
    return sparse.csr_array((np.ones(len(pages), bool), (session, pages)), (n_sessions, n_pages))


def generated_orders(path: Path, n_lines: int, n_items: int = 50_000) -> None:
    """Write orders of ten lines on average to Parquet.

    A few items are in very many orders. Half of an order's lines come from one of 2,000 themes, so
    that items really go together.
    """
    import pyarrow as pa
    import pyarrow.parquet as pq

    random = np.random.default_rng(0)

    def skewed(n_choices: int, size: Any) -> Any:
        return ((n_choices / 10 + 1) ** random.random(size) * 10 - 10).astype(np.int32)

    themes, n_orders = skewed(n_items, (2000, 16)), 0
    with pq.ParquetWriter(path, pa.schema({"order": pa.int64(), "item": pa.int32()})) as writer:
        for first in range(0, n_lines, 1 << 20):
            size = min(n_lines - first, 1 << 20)
            order = np.cumsum(random.random(size) < 0.1)
            order -= order[0]
            theme = skewed(len(themes), order[-1] + 1)[order]
            themed = themes[theme, random.integers(16, size=size)]
            item = np.where(random.random(size) < 0.5, themed, skewed(n_items, size))
            writer.write_table(pa.table({"order": n_orders + order, "item": item}))
            n_orders += int(order[-1]) + 1


_GENERATED = {
    "clicks": partial(clicks, 60_000, 500),
    "tall": partial(dense, 200_000, 30, 0.3),
    "wide": partial(dense, 100, 3_000, 0.1),
}


def _path(name: str) -> Path:
    is_orders = name == "online_retail"
    return data_folder() / (f"orders/{name}.parquet" if is_orders else f"large/{name}.dat.gz")


def is_available(name: str) -> bool:
    return name in _GENERATED or (bool(os.environ.get("FCARS_DATA")) and _path(name).exists())


def table_named(name: str) -> Any:
    """A table as its users would hold it: an array if it is dense, and else a sparse matrix."""
    if name in _GENERATED:
        return _GENERATED[name]()
    columns = ("InvoiceNo", "StockCode") if name == "online_retail" else None
    # online_retail spells some codes in two ways, which the reader points out.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        table = fcars.read_context(_path(name), columns=columns).to_sparse()
    return table.toarray() if table.nnz > 0.05 * np.prod(table.shape) else table
