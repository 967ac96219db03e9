"""Results as CSV or JSON Lines, on standard output or in a file."""

import io
import json
import math
import sys
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

from fcars._native.records import ConceptRecord
from fcars._native.sets import Sets, take
from fcars.cli._paths import check_folder_of
from fcars.fca._concepts import Concepts, concept_record
from fcars.fca._context import Context
from fcars.formats._delimited import as_cell, as_text
from fcars.formats._storage import text_output
from fcars.results.display import aligned

_JSONL_SUFFIXES = (".jsonl", ".ndjson")
_OTHER_SUFFIXES = (".json", ".tsv", ".xlsx", ".parquet", ".cxt", ".dat", ".svg", ".png", ".pdf")
_NAMES_AT_A_TIME = 2**21


class _Csv:
    """A list of names is one quoted cell, with "; " between them."""

    separator = "; "

    def __init__(self, columns: Sequence[str]) -> None:
        self.header = ",".join(map(as_cell, columns)) + "\n"
        self.line = ",".join(["{}"] * len(columns)) + "\n"

    def name(self, name: Hashable) -> str:
        return str(name).replace("\\", "\\\\").replace(";", "\\;").replace('"', '""')

    def enclosed(self, names: str) -> str:
        return f'"{as_text(names)}"'

    def scalar(self, value: object) -> str:
        return as_cell(value) if isinstance(value, str) else "" if value is None else str(value)


class _JsonLines:
    separator = ", "
    header = ""

    def __init__(self, columns: Sequence[str]) -> None:
        keys = (self.scalar(column).replace("{", "{{").replace("}", "}}") for column in columns)
        self.line = "{{" + ", ".join(f"{key}: {{}}" for key in keys) + "}}\n"

    def scalar(self, value: object) -> str:
        return json.dumps(value, ensure_ascii=False)

    name = scalar

    def enclosed(self, names: str) -> str:
        return f"[{names}]"


_Dialect = _Csv | _JsonLines


def _suffix(out: Path) -> str:
    return Path(out.name.lower().removesuffix(".gz")).suffix


def names_a_file(out: Path) -> bool:
    """Tell whether `--out` names a file, for a command that can also fill a folder."""
    is_file_suffix = _suffix(out) in (".csv", *_JSONL_SUFFIXES, *_OTHER_SUFFIXES)
    # Parquet data sets are often folders with this suffix.
    return is_file_suffix and _suffix(out) != ".parquet" and not out.is_dir()


def check_table_out(out: Path | None) -> None:
    """Refuse an `--out` that no table can be written to. Call it before any long work."""
    if out is None:
        return
    if _suffix(out) in _OTHER_SUFFIXES or out.is_dir():
        raise ValueError(f"{out}: this result is CSV or JSON Lines; name a .csv or .jsonl file")
    check_folder_of(out)


@contextmanager
def text_stream(out: Path | None) -> Iterator[TextIO]:
    """Open a file that appears whole or not at all, or else standard output, as UTF-8."""
    if out is not None:
        with text_output(out) as file:
            yield file
        return
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")
    yield sys.stdout
    sys.stdout.flush()


@contextmanager
def _table(
    columns: Sequence[str], out: Path | None, jsonl: bool
) -> Iterator[tuple[TextIO, _Dialect]]:
    check_table_out(out)
    jsonl = jsonl or (out is not None and _suffix(out) in _JSONL_SUFFIXES)
    dialect = _JsonLines(columns) if jsonl else _Csv(columns)
    with text_stream(out) as stream:
        stream.write(dialect.header)
        yield stream, dialect


def _cell(value: object, dialect: _Dialect) -> str:
    if isinstance(value, tuple | list):
        return dialect.enclosed(dialect.separator.join(map(dialect.name, value)))
    if isinstance(value, np.generic):
        value = value.item()
    return dialect.scalar(None if isinstance(value, float) and not math.isfinite(value) else value)


def write_rows(
    columns: Sequence[str], rows: Iterable[Sequence[object]], out: Path | None, jsonl: bool
) -> None:
    """Write a table whose cells are numbers, text, None, or tuples or lists of names."""
    with _table(columns, out, jsonl) as (stream, dialect):
        for row in rows:
            stream.write(dialect.line.format(*(_cell(value, dialect) for value in row)))


def write_columns(
    columns: Sequence[str],
    names: Sequence[Hashable],
    batches: Iterable[Sequence[Sets | NDArray[Any]]],
    out: Path | None,
    jsonl: bool,
) -> None:
    """Write batches as `write_rows` would. Each column is numbers, or sets of some `names`."""

    def cells(column: Sets | NDArray[Any], rows: NDArray[np.intp]) -> list[Any]:
        if isinstance(column, tuple):
            return _name_lists(take(column, rows), spelled, dialect)
        numbers = column[rows].astype(object)
        numbers[~np.isfinite(column[rows])] = dialect.scalar(None)
        return list(numbers)

    with _table(columns, out, jsonl) as (stream, dialect):
        spelled = _spelled(names, dialect)
        for batch in batches:
            sizes = sum(np.diff(column[0]) for column in batch if isinstance(column, tuple))
            for start, end in _stretches(np.add(sizes, 8 * len(batch))):
                rows = np.arange(start, end)
                stream.write("".join(map(dialect.line.format, *(cells(c, rows) for c in batch))))


def _stretches(sizes: NDArray[np.intp]) -> Iterator[tuple[int, int]]:
    """Cut rows so that the text of a stretch stays small, however long its lists are."""
    cuts = np.flatnonzero(np.diff(sizes.cumsum() // _NAMES_AT_A_TIME)) + 1
    return pairwise([0, *cuts.tolist(), len(sizes)])


def write_concept_rows(
    context: Context, batches: Iterable[Concepts], out: Path | None, jsonl: bool, *, extents: bool
) -> None:
    """Write concepts as `write_rows` would, but a batch at a time, spelling each name once."""
    columns = ["intent", "support", "extent"] if extents else ["intent", "support"]
    with _table(columns, out, jsonl) as (stream, dialect):
        attributes = _spelled(context.attributes, dialect)
        objects = _spelled(context.objects if extents else (), dialect)
        for part in (part for batch in batches for part in _parts(batch, extents)):
            cells = [_name_lists(part.intents, attributes, dialect), part.supports.tolist()]
            if extents:
                cells.append(_name_lists(part.extents(1), objects, dialect))
            stream.write("".join(map(dialect.line.format, *cells)))


def _parts(concepts: Concepts, extents: bool) -> Iterator[ConceptRecord]:
    sizes = 8 + np.diff(concept_record(concepts).intents[0]) + (concepts.supports if extents else 0)
    for start, end in _stretches(sizes):
        yield concept_record(concepts[start:end] if end - start < len(concepts) else concepts)


def _spelled(names: Sequence[Hashable], dialect: _Dialect) -> NDArray[np.object_]:
    return np.fromiter(map(dialect.name, names), dtype=object, count=len(names))


def _name_lists(sets: Sets, spelled: NDArray[np.object_], dialect: _Dialect) -> list[str]:
    offsets, items = sets
    names, join = spelled[items].tolist(), dialect.separator.join
    return [dialect.enclosed(join(names[start:end])) for start, end in pairwise(offsets.tolist())]


def print_aligned(rows: Sequence[Sequence[object]]) -> None:
    """Print a small table for people: the first column to the left, the others to the right."""
    with text_stream(None) as stream:
        print(*aligned(rows, "<".ljust(len(rows[0]), ">")), sep="\n", file=stream)
