"""Object-attribute pairs: one cross to a row, alone or as some columns of a longer table.

A row with only an object, or only an attribute, declares one without a cross.
"""

import warnings
from collections.abc import Hashable, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fcars._native.names import quoted
from fcars._native.records import Buffers, NamedTable
from fcars._native.running import Run, running
from fcars.formats import _layout, _parquet, _xlsx
from fcars.formats._cells import Cells, Row
from fcars.formats._delimited import Delimited, as_cells, tidy_all
from fcars.formats._format import Format
from fcars.formats._names import quoted_list, warn_of_near_duplicates
from fcars.formats._rows import sparse_rows
from fcars.formats._source import Source
from fcars.formats._storage import text_output
from fcars.tables.long import CodedLines, Pairs, code_lines, names_of

_OWN_HEADER = ["object", "attribute"]


class _Columns(NamedTuple):
    """The columns of objects, and then that of attributes, as they were read."""

    lines: CodedLines
    titles: list[str]
    #: Each column's distinct cells, in order of first appearance.
    names: list[Sequence[str]]
    #: Those that are no plain identifiers. Only they can be untidy, or stand for no name, so a
    #: million order numbers need no look.
    words: list[Sequence[str]]
    is_tidy: bool = True


def read(source: Source) -> NamedTable:
    if _parquet.PARQUET.begins(source.head):
        files = _parquet.open_files(source)
        header = ["" if _parquet.is_unnamed(title) else title for title in files.header]
        titles = [files.titles[at] for at in _layout.chosen_columns(source, header, source.path)]
        with _running(source, 16 * files.n_rows, files.n_rows) as run:
            lines, names, words = _parquet.read_lines(files, titles, run)
        return _table(source, _Columns(lines, titles, names, words), run)
    rows, sample = _open(source)
    unit = rows.unit if isinstance(rows, Cells) else "line"
    layout = _layout.find_pairs(source, sample, unit)
    with _running(source, source.size, None) as run:
        columns = _read_lines(rows, layout, source.fill_down, run)
    table = _table(source, columns, run)
    if not (layout.titles or source.no_header):
        sample = [row for row in sample if row[0] >= layout.first_line]
        place = f"{source.path}, {unit} {layout.first_line}"
        _layout.refuse_doubtful_first_pair(sample, table.cells, place)
    return table


def _running(source: Source, n_bytes: int, n_lines: int | None) -> AbstractContextManager[Run]:
    progress = source.progress and n_bytes > 2**26
    return running(source.n_jobs, progress, unit="lines", total=n_lines, is_small=n_bytes < 2**21)


def _open(source: Source) -> tuple[Cells | Delimited, list[Row]]:
    """A plain file is streamed. A workbook, or a file with rows to skip or fill, is held."""
    if _xlsx.XLSX.begins(source.head):
        cells = _xlsx.read_cells(source)
    else:
        file = Delimited(source, or_spaces=True)
        # If no row can be sampled, reading the whole file finds the fault.
        sample = file.first(_layout.SAMPLE_ROWS)
        is_plain = not source.skip_rows and not source.fill_down
        if sample and is_plain and not sample[0][1][0].startswith("```"):
            return file, sample
        cells = file.cells().without_fence()
    return cells, cells.first(_layout.SAMPLE_ROWS)


def _read_lines(
    table: Cells | Delimited, layout: _layout.PairLayout, fill_down: bool, run: Run
) -> _Columns:
    if isinstance(table, Delimited):
        lines = table.pairs(layout.first_line, layout.columns, layout.width, run)
        words: list[Sequence[str]] = [texts.words() for texts in lines.texts]
        return _Columns(lines, layout.titles, [*map(names_of, lines.texts)], words, is_tidy=False)
    body = table.between(int(np.searchsorted(table.numbers, layout.first_line)))
    if table.unit == "line":
        body.check_width(layout.width)
    sides = [body.column(column) for column in layout.columns]
    for _, codes in sides[:-1] if fill_down else ():
        codes[:] = codes[np.maximum.accumulate(np.arange(len(codes)) * (codes >= 0))]
    batch = [
        Buffers(
            len(codes), codes.view(np.uint8), validity=np.packbits(codes >= 0, bitorder="little")
        )
        for _, codes in sides
    ]
    names = [side.names for side in sides]
    lines = code_lines([batch], [4] * len(sides), len(body), run)
    return _Columns(lines, layout.titles, names, names)


def _table(source: Source, columns: _Columns, run: Run) -> NamedTable:
    """Tidy the names, leave out the lines that are no pairs, and say so."""
    # In what fcars has written, every name is one.
    if is_own := columns.titles == _OWN_HEADER and source.missing is None:
        source = replace(source, missing=[])
    for names in columns.names if source.missing is None else ():
        _layout.refuse_rounded_names(names, source.path)
    sides = zip(columns.names, columns.words, strict=True)
    changes = [_changes(names, words, source, columns.is_tidy) for names, words in sides]
    pairs = Pairs.named(columns.lines, columns.names, changes, run)
    table = pairs.table()
    marks = sorted({old for new in changes for old in new if old.strip() and new[old] is None})
    if pairs.crosses.n_left_out[0] and columns.titles and source.missing is None and not marks:
        _layout.refuse_gaps_below_objects(table.cells, source.path)
    warn_of_near_duplicates(pairs.attributes, lambda _: source.path)
    for words, new in zip(columns.words[:-1], changes, strict=False):
        warn_of_near_duplicates([word for word in words if word not in new], lambda _: source.path)

    left_out = pairs.left_out([*map(quoted, columns.titles or source.columns)] or _OWN_HEADER)
    # In a file of mere pairs, an object alone on its line loses nothing.
    if left_out and (source.columns or marks or (not is_own and pairs.crosses.n_left_out[0])):
        if marks and source.missing is None:
            left_out += (
                f"; {quoted_list(marks)} counts as an empty cell, so if that is a real name, "
                f"{_layout.KEEP_HINT}"
            )
        warnings.warn(f"{source.path}: {left_out}", stacklevel=1)
    if source.missing is not None:
        return table
    foreign = _layout.foreign_objects(table, columns.words[0], columns.titles, marks, source.path)
    return _without(foreign, pairs, source.path) if foreign else table


def _changes(
    names: Sequence[str], words: Sequence[str], source: Source, is_tidy: bool
) -> dict[str, Any]:
    """The new name of each cell that is untidy, and None for each that is missing."""
    tidied = words if is_tidy else tidy_all(words)
    missing = _layout.missing_names(tidied, source)
    new: dict[str, Any] = dict.fromkeys(
        cell for cell in missing if cell in (names if cell else words)
    )
    if tidied is not words:
        for cell, name in zip(words, tidied, strict=True):
            if name != cell:
                new[cell] = None if name in missing else name
    return new


def _without(foreign: dict[Hashable, list[int]], pairs: Pairs, path: str) -> NamedTable:
    warnings.warn(
        f"{path}: totals and copies of the header are left out: {len(foreign):,}, named "
        f"{quoted_list([*map(str, foreign)])}; if they are objects, {_layout.KEEP_HINT}",
        stacklevel=1,
    )
    lone = {pairs.attributes[at] for own in foreign.values() for at in own}
    pairs.rename(
        [None if name in foreign else name for name in pairs.objects],
        [None if name in lone else name for name in pairs.attributes],
    )
    return pairs.table()


def write(context: NamedTable, path: Path) -> None:
    objects, attributes = as_cells(context.objects, path), as_cells(context.attributes, path)
    with text_output(path) as file:
        file.write("object,attribute\n")
        if not _crosses_give_attribute_order(context):
            file.writelines(f",{name}\n" for name in attributes)
        for name, row in zip(objects, sparse_rows(context), strict=True):
            intent = [attributes[position] for position in row] or [""]
            file.writelines(f"{name},{attribute}\n" for attribute in intent)


def _crosses_give_attribute_order(context: NamedTable) -> bool:
    present, first_cross = np.unique(context.cells.to_sets()[1], return_index=True)
    return len(present) == context.shape[1] and bool((np.diff(first_cross) > 0).all())


PAIRS = Format(
    "pairs", read, write, options=("columns", "no_header", "skip_rows", "missing", "fill_down")
)
