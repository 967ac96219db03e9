"""Scoring with a rule model: `fcars predict` beside pyarrow, and in Python beside LightGBM.

python benchmarks/predict.py [--rows 10000000]
"""

import argparse
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from common import peak_memory, print_table, timed

import fcars

GROUP_ROWS = 1_000_000
COPY = "import sys, pyarrow.parquet as pq; pq.write_table(pq.read_table(sys.argv[1]), sys.argv[2])"


def loans(n_rows: int, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    """An id, nine columns of numbers and three of categories. All but three carry signal."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({f"x{i}": rng.lognormal(size=n_rows).round(3) for i in range(9)})
    score = sum(np.log(X[f"x{i}"] + 0.01) * (-1) ** i for i in range(7)) / 2 - 2
    X["x0"] = X["x0"].mask(rng.random(n_rows) < 0.05)
    for name, size in (("job", 8), ("region", 40), ("channel", 3)):
        codes = rng.integers(size, size=n_rows)
        X[name] = pd.Categorical.from_codes(codes, [f"{name} {code}" for code in range(size)])
        score += (codes % 3 == 0) * (name != "channel")
    X.insert(0, "loan_id", np.arange(n_rows) + seed * n_rows)
    return X, np.asarray(score + rng.logistic(size=n_rows) > 0)


def write_loans(path: Path, n_rows: int) -> None:
    """With text as plain strings, as a database exports it."""
    tables = (pa.table(loans(GROUP_ROWS, seed)[0]) for seed in range(max(n_rows // GROUP_ROWS, 1)))
    types = pa.table(loans(9, 0)[0]).schema
    plain = [(f.name, pa.string() if pa.types.is_dictionary(f.type) else f.type) for f in types]
    with pq.ParquetWriter(path, pa.schema(plain)) as writer:
        for table in tables:
            writer.write_table(table.cast(writer.schema))


def on_a_file(model: fcars.RuleClassifier, n_rows: int, folder: Path) -> None:
    source, saved, out = (str(folder / name) for name in ("in.parquet", "m.json", "out.parquet"))
    write_loans(Path(source), n_rows)
    model.save(saved)
    n_rows = pq.read_metadata(source).num_rows

    def seconds(*words: str) -> float:
        run = partial(subprocess.run, [sys.executable, *words], check=True, capture_output=True)
        return timed(run, lambda _: pq.read_metadata(out).num_rows == n_rows, patience=15)

    copying = seconds("-c", COPY, source, out)
    rows = [["pyarrow reads and writes the file", f"{copying:.1f}", "1.00", ""]]
    for flags in ([], ["--reasons", "3"]):
        words = ["predict", saved, source, "--id", "loan_id", *flags, "--out", out]
        took = seconds("-m", "fcars", *words)
        _, peak = peak_memory("from fcars.cli import main", f"main({words}, standalone_mode=False)")
        name = " ".join(["fcars predict", *flags])
        rows.append([f"`{name}`", f"{took:.1f}", f"{took / copying:.2f}", f"{peak / 1e6:.0f}"])
    print_table([f"{n_rows:,} rows of Parquet", "seconds", "ratio", "peak MB"], rows)


def in_python(model: fcars.RuleClassifier, X: pd.DataFrame, y: np.ndarray) -> None:
    from lightgbm import LGBMClassifier

    peer = LGBMClassifier(n_jobs=1, verbose=-1).fit(X, y)
    rows = []
    for n_rows in (1, 1000, 1_000_000):
        table = loans(n_rows, 1)[0]
        ours, theirs = (timed(partial(each.predict_proba, table)) for each in (model, peer))
        rows.append(
            [f"{n_rows:,}", f"{1e3 * ours:.1f}", f"{1e3 * theirs:.1f}", f"{ours / theirs:.2f}"]
        )
    print_table(["rows, one thread", "fcars, ms", "LightGBM, ms", "ratio"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    X, y = loans(20_000, 0)
    model = fcars.RuleClassifier().fit(X, y)
    with tempfile.TemporaryDirectory() as folder:
        on_a_file(model, parser.parse_args().rows, Path(folder))
    in_python(model, X, y)
