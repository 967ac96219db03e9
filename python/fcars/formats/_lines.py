"""What the two line-based formats, Burmeister and Galicia, have in common."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fcars._native.names import quoted
from fcars._native.records import NamedTable
from fcars.formats import _limits
from fcars.formats._names import check_names, cleaned
from fcars.formats._source import Source
from fcars.formats._storage import split_lines
from fcars.tables.boolean import pack_table

_COUNT = re.compile("[0-9]{1,30}")


class Line(NamedTuple):
    number: int
    text: str


def filled_lines(source: Source) -> list[Line]:
    """Give the lines that are not blank, without outer spaces."""
    lines = map(str.strip, split_lines(source.text()))
    return [Line(number, text) for number, text in enumerate(lines, 1) if text]


def are_counts(lines: Sequence[Line]) -> bool:
    """Tell whether these are two lines with a whole number each."""
    return len(lines) == 2 and all(_COUNT.fullmatch(line.text) for line in lines)


def declared_shape(counts: Sequence[Line], path: str) -> tuple[int, int]:
    """Read the numbers of objects and attributes that a header declares."""
    if not are_counts(counts):
        raise ValueError(
            f"{path}: the header should give the number of objects and, on the next line, "
            "the number of attributes"
        )
    n_objects, n_attributes = (int(line.text) for line in counts)
    where = f"{path}, line {counts[0].number}"
    _limits.check_shape(where, n_objects, n_attributes, max_cells=_limits.MAX_CELLS)
    return n_objects, n_attributes


def assemble(
    path: str,
    objects: Sequence[Line],
    attributes: Sequence[Line],
    rows: Sequence[Line],
    *,
    crosses: str,
    blank: str,
) -> NamedTable:
    """Build a context from lines of names and rows with one character to a cell."""
    stray = re.compile(f"[^{re.escape(crosses + blank)}]")
    for name, row in zip(objects, rows, strict=False):
        if found := stray.search(row.text):
            raise ValueError(
                f"{path}, line {row.number}: row {quoted(name.text)} holds "
                f'{quoted(found.group())}, but a cell is "{crosses[0]}" or "{blank}"; '
                "mend the cell, or the counts in the header"
            )
        if len(row.text) != len(attributes):
            raise ValueError(
                f"{path}, line {row.number}: row {quoted(name.text)} has {len(row.text)} cells, "
                f"but the header declares {len(attributes)} attributes"
            )
    cells = np.frombuffer("".join(row.text for row in rows).encode(), np.uint8)
    return pack_table(
        (cells != ord(blank)).reshape(len(objects), len(attributes)),
        objects=_names(objects, "object", path),
        attributes=_names(attributes, "attribute", path),
    )


def _names(lines: Sequence[Line], noun: str, path: str) -> list[str]:
    names = [cleaned(line.text) for line in lines]
    check_names(names, noun, lambda i: f"{path}, line {lines[i].number}")
    return names
