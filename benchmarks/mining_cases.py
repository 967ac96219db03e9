"""The contexts that the miner is timed on: public files, and seeded random tables."""

import csv
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from common import data_folder, sized
from scipy import sparse

import fcars


@dataclass(frozen=True)
class Case:
    name: str
    make: Callable[[], Any]
    min_support: int
    # The published count. Random tables have none, and are checked against pyfim alone.
    n_concepts: int | None = None


def dense(n_rows: int, n_columns: int, density: float) -> Any:
    return np.random.default_rng(0).random((n_rows, n_columns)) < density


def baskets(n_rows: int, n_columns: int, row_size: int, skew: float) -> Any:
    """Rows of `row_size` draws, where the column of rank r is drawn in proportion to r^-skew."""
    shares = np.arange(1, n_columns + 1) ** -skew
    columns = np.random.default_rng(0).choice(n_columns, n_rows * row_size, p=shares / shares.sum())
    offsets = np.arange(0, len(columns) + 1, row_size)
    table = sparse.csr_array((np.ones(len(columns), bool), columns, offsets), (n_rows, n_columns))
    table.sum_duplicates()
    return table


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


def generated_orders(n_lines: int, n_items: int = 50_000) -> Any:
    """A long frame of orders, of ten lines on average, with a few items in very many of them.

    Half of an order's lines come from one of 2,000 themes, so that items really go together.
    """
    import pandas as pd

    random = np.random.default_rng(0)
    order = np.cumsum(random.random(n_lines, np.float32) < 0.1, dtype=np.int32)

    def skewed(n_choices: int, size: Any) -> Any:
        return ((n_choices + 10) / 10) ** random.random(size, np.float32) * 10 - 10

    themes = skewed(n_items, (2000, 16)).astype(np.int32)
    theme = skewed(len(themes) - 1, order[-1] + 1).astype(np.int32)[order]
    themed = themes[theme, random.integers(16, size=n_lines, dtype=np.int8)]
    item = np.where(random.random(n_lines, np.float32) < 0.5, themed, skewed(n_items, n_lines))
    return pd.DataFrame({"order": order, "item": item.astype(np.int32)})


def from_file(name: str) -> Any:
    """A file as its users would hold it: an array if it is dense, and else a sparse matrix."""
    table = fcars.read_context(data_folder() / "large" / name).to_sparse()
    return table.toarray() if table.nnz > 0.05 * np.prod(table.shape) else table


def public_cases() -> list[Case]:
    if not os.environ.get("FCARS_DATA"):
        return []
    with (data_folder() / "large/concepts.csv").open(encoding="utf-8", newline="") as stream:
        cases = [
            Case(
                row["file"].removesuffix(".dat.gz"),
                partial(from_file, row["file"]),
                int(row["min_support"]),
                int(row["n_concepts"]),
            )
            for row in csv.DictReader(stream)
        ]
    return cases + sized(EVERYDAY_CASES, [])


# Supports at which users mine baskets. pyfim finds the same counts.
EVERYDAY_CASES = [
    Case("retail at 8", partial(from_file, "retail.dat.gz"), 8, 229_303),
    Case("retail at 100", partial(from_file, "retail.dat.gz"), 100, 6_439),
    Case("T10I4D100K at 100", partial(from_file, "T10I4D100K.dat.gz"), 100, 26_807),
]


RANDOM_CASES = [
    Case("random tall", partial(dense, 200_000, 30, 0.3), 400),
    Case("random wide", partial(dense, 100, 3_000, 0.1), 1),
    Case("random flat", partial(dense, 15, 1_000, 0.5), 1),
    Case("random dense", partial(dense, 1_000, 40, 0.7), 120),
    Case("random sparse", partial(baskets, 100_000, 20_000, 15, 0.9), 3),
    Case("random middling", partial(dense, 20_000, 400, 0.05), 6),
]


def all_cases() -> dict[str, Case]:
    return {case.name: case for case in public_cases() + RANDOM_CASES}
