"""Object-attribute pairs: one cross to a row, alone or as some columns of a longer table.

A row with only an object, or only an attribute, declares one without a cross.
"""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from fcars._native.names import quoted
from fcars._native.records import Buffers, NamedTable
from fcars._native.running import Run, running
from fcars.formats import _layout, _parquet, _xlsx
from fcars.formats._cells import Cells, Row
from fcars.formats._delimited import Delimited, as_cell, tidy_all
from fcars.formats._format import Format
from fcars.formats._names import NOT_IN_TEXT, quoted_list, warn_of_near_duplicates, writable
from fcars.formats._rows import sparse_rows
from fcars.formats._source import Source
from fcars.formats._storage import text_output
from fcars.tables.long import CodedLines, Pairs, code_lines, names_of

_OWN_HEADER = ["object", "attribute"]

#: For each column, its names in order of first appearance, and those of them that are words.
#: Only words can be untidy, or marks for a missing name, so a million order numbers cost nothing.
_Columns = tuple[CodedLines, list[Sequence[str]], list[Sequence[str]]]


def read(source: Source) -> NamedTable:
    is_parquet = _parquet.PARQUET.begins(source.head)
    if is_parquet:
        files = _parquet.open_files(source)
        header = [
            "" if title.startswith(_parquet.UNNAMED_INDEX) else title for title in files.header
        ]
        titles = [files.titles[at] for at in _layout.chosen_columns(source, header, source.path)]
        size, total = 16 * files.n_rows, files.n_rows
    else:
        table, sample = _open(source)
        layout = _layout.find_pairs(
            source, sample, "row" if _xlsx.XLSX.begins(source.head) else "line"
        )
        titles, size, total = layout.titles, source.size, None
    progress = source.progress and size > 2**26
    with running(source.n_jobs, progress, unit="lines", total=total, is_small=size < 2**21) as run:
        found = (
            _parquet.read_lines(files, titles, run)
            if is_parquet
            else _read_lines(table, layout, run)
        )
    is_own = titles == _OWN_HEADER and source.missing is None
    pairs = _tidied(
        source,
        found,
        titles,
        run,
        is_text=not is_parquet and isinstance(table, Delimited),
        is_own=is_own,
    )
    named = (
        pairs.table()
        if is_own or source.missing is not None
        else _without_totals(source, pairs, found[2][0], titles)
    )
    if not (titles or source.no_header or source.columns):
        rows = [row for row in sample if row[0] >= layout.first_line]
        _layout.refuse_doubtful_first_pair(
            rows, named.cells, f"{source.path}, line {layout.first_line}"
        )
    return named


def _open(source: Source) -> tuple[Cells | Delimited, list[Row]]:
    """A plain file is streamed. A workbook, or a file with rows to skip, is held."""
    if _xlsx.XLSX.begins(source.head):
        cells = _xlsx.read_cells(source)
    else:
        file = Delimited(source, or_spaces=True)
        # If no row can be sampled, reading the whole file finds the fault.
        sample = file.first(_layout.SAMPLE_ROWS)
        if sample and not source.skip_rows and not sample[0][1][0].startswith("```"):
            return file, sample
        cells = file.cells().without_fence()
    return cells, cells.first(_layout.SAMPLE_ROWS)


def _read_lines(table: Cells | Delimited, layout: _layout.PairLayout, run: Run) -> _Columns:
    if isinstance(table, Delimited):
        lines = table.pairs(layout.first_line, layout.columns, layout.width, run)
        return lines, [*map(names_of, lines.texts)], [texts.words() for texts in lines.texts]
    body = table.between(int(np.searchsorted(table.numbers, layout.first_line)))
    if table.unit == "line":
        body.check_width(layout.width)
    sides = [body.column(column) for column in layout.columns]
    batch = [
        Buffers(
            len(codes), codes.view(np.uint8), validity=np.packbits(codes >= 0, bitorder="little")
        )
        for _, codes in sides
    ]
    names = [side.names for side in sides]
    return code_lines([batch], [4] * len(sides), len(body), run), [*names], names


def _tidied(
    source: Source, found: _Columns, titles: list[str], run: Run, *, is_text: bool, is_own: bool
) -> Pairs:
    """Merge names that differ only in spaces, and drop and count the missing ones."""
    lines, columns, all_words = found
    marks: set[str] = set()
    changed = []
    for at, (names, words) in enumerate(zip(columns, all_words, strict=True)):
        tidied = tidy_all(words) if is_text else words
        missing = {""}.intersection(tidied) if is_own else _layout.missing_names(tidied, source)
        new: dict[str, Any] = dict.fromkeys(
            name for name in missing if name in (names if name else words)
        )
        if tidied is not words:
            spellings = (
                (old, name) for old, name in zip(words, tidied, strict=True) if name != old
            )
            new |= {old: None if not name or name in missing else name for old, name in spellings}
        marks.update(old for old, name in new.items() if old.strip() and name is None)
        changed.append(bool(new))
        if new:
            columns[at] = [new.get(name, name) for name in names]
        kept = columns[at] if at == len(columns) - 1 else tidied
        kept = [*dict.fromkeys(filter(None, kept))] if new else kept
        warn_of_near_duplicates(kept, lambda _: source.path)
    pairs = Pairs.named(lines, columns, run)
    objects: Any = pairs.objects if any(changed[:-1]) else None
    if objects is not None and lines.keys is not None:
        objects = [None if None in key else key for key in objects]
    pairs.rename(objects, pairs.attributes if changed[-1] else None)
    left_out = pairs.left_out([*map(quoted, titles or source.columns)] or _OWN_HEADER)
    # In a file of mere pairs, an object alone on its line loses nothing.
    if left_out and (source.columns or marks or (not is_own and pairs.crosses.n_left_out[0])):
        if marks and source.missing is None:
            left_out += f"; to keep {quoted_list(sorted(marks))} as names, {_layout.KEEP_HINT}"
        warnings.warn(f"{source.path}: {left_out}", stacklevel=1)
    return pairs


def _without_totals(
    source: Source, pairs: Pairs, words: Sequence[str], titles: list[str]
) -> NamedTable:
    table = pairs.table()
    foreign = _layout.foreign_objects(table, words, titles, source.path)
    if not foreign:
        return table
    warnings.warn(
        f"{source.path}: totals and copies of the header are left out: {len(foreign):,}, named "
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
    objects = map(as_cell, writable(context.objects.sequence, "object", path, NOT_IN_TEXT))
    attributes = [
        *map(as_cell, writable(context.attributes.sequence, "attribute", path, NOT_IN_TEXT))
    ]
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


PAIRS = Format("pairs", read, write, options=("columns", "no_header", "skip_rows", "missing"))
