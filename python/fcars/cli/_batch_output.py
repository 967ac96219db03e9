"""Arrow batches as one CSV, JSON Lines or Parquet file, which appears whole or not at all."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from fcars._atomic import atomic_write
from fcars.cli._output import text_stream, write_rows
from fcars.formats._delimited import FORMULA, as_cell

_JSONL = (".jsonl", ".ndjson", ".jsonl.gz", ".ndjson.gz")
_ENDINGS = (".csv", ".csv.gz", ".parquet", *_JSONL)


def check_out(out: Path | None) -> None:
    if out is not None and (out.is_dir() or not out.name.lower().endswith(_ENDINGS)):
        raise ValueError(f"{out}: name a file that ends in .csv, .jsonl or .parquet")


def write_batches(batches: Iterator[Any], out: Path | None) -> None:
    """There must be a batch, and all must have its columns. With no `out`, CSV is printed."""
    first = next(batches)
    tables = chain([first], batches)
    if out is None:
        # Held back until the last row, so that a failure prints no part of a result.
        with tempfile.TemporaryFile("w+", encoding="utf-8", newline="") as held:
            _write_csv(first.column_names, tables, held)
            held.seek(0)
            with text_stream(None) as stream:
                shutil.copyfileobj(held, stream)
    elif out.suffix.lower() == ".parquet":
        coded = [field.name for field in first.schema if pa.types.is_dictionary(field.type)]
        with (
            atomic_write(out) as file,
            pq.ParquetWriter(file, first.schema, use_dictionary=coded) as writer,
        ):
            for table in tables:
                writer.write_table(table)
    elif out.name.lower().endswith(_JSONL):
        columns = ([_as_plain(each).to_pylist() for each in table.columns] for table in tables)
        rows = (row for batch in columns for row in zip(*batch, strict=True))
        write_rows(first.column_names, rows, out, jsonl=True)
    else:
        with text_stream(out) as stream:
            _write_csv(first.column_names, tables, stream)


def _write_csv(names: list[str], tables: Iterable[Any], stream: TextIO | Any) -> None:
    stream.write(",".join(map(as_cell, names)) + "\n")
    for table in tables:
        text = pa.BufferOutputStream()
        guarded = pa.table([*map(_as_text, table.columns)], names)
        pyarrow.csv.write_csv(guarded, text, pyarrow.csv.WriteOptions(include_header=False))
        stream.write(str(text.getvalue(), "utf-8"))


def _as_plain(column: Any) -> Any:
    """Numbers, Booleans or text."""
    kind = column.type
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind):
        return column
    return column.cast(pa.string())


def _as_text(column: Any) -> Any:
    """Keep a spreadsheet from running a cell as a formula, as `as_cell` does."""
    plain = _as_plain(column)
    if plain.type != pa.string() or pa.types.is_decimal(column.type):
        return plain
    return pc.replace_substring_regex(plain, f"^({FORMULA.pattern})", r"'\1")
