"""Galicia's format: two counts, the names, then rows of 0 and 1, in titled sections."""

from pathlib import Path

from fcars._native.names import quoted
from fcars._native.records import NamedTable
from fcars.formats import _limits
from fcars.formats._format import Format
from fcars.formats._lines import Line, assemble, declared_shape, filled_lines
from fcars.formats._names import NOT_IN_A_LINE, writable
from fcars.formats._rows import spelled_rows
from fcars.formats._source import Source
from fcars.formats._storage import text_output


def read(source: Source) -> NamedTable:
    lines, path = filled_lines(source), source.path
    _section(lines, 0, "[Lattice]", 0, path)
    n_objects, n_attributes = declared_shape(lines[1:3], path)
    # Sections are found by the counts, because a name may look like a title.
    objects = _section(lines, 3, "[Objects]", n_objects, path)
    attributes = _section(lines, 4 + n_objects, "[Attributes]", n_attributes, path)
    start = 5 + n_objects + n_attributes
    rows = _section(lines, start, "[relation]", n_objects if n_attributes else 0, path)
    if extra := lines[start + 1 + len(rows) :]:
        raise ValueError(
            f"{path}, line {extra[0].number}: more rows than the {n_objects:,} objects "
            "that the header declares"
        )
    rows = [Line(number, "".join(text.split())) for number, text in rows]
    return assemble(path, objects, attributes, rows, crosses="1", blank="0")


def _section(lines: list[Line], start: int, title: str, size: int, path: str) -> list[Line]:
    if start < len(lines) and lines[start].text.lower() != title.lower():
        raise ValueError(
            f"{path}, line {lines[start].number}: expected {title}, found "
            f"{quoted(lines[start].text)}; check the counts in the header, or name the "
            "file's true format with format= (--format)"
        )
    if start + size >= len(lines):
        raise ValueError(
            f"{path}: the file ends before the {size:,} lines of {title} that the header declares"
        )
    return lines[start + 1 : start + 1 + size]


def write(context: NamedTable, path: Path) -> None:
    _limits.check_shape(path, *context.shape, max_cells=_limits.MAX_CELLS)
    objects = writable(context.objects.sequence, "object", path, NOT_IN_A_LINE)
    attributes = writable(context.attributes.sequence, "attribute", path, NOT_IN_A_LINE)
    head = [
        *("[Lattice]", len(objects), len(attributes)),
        *("[Objects]", *objects),
        *("[Attributes]", *attributes),
        "[relation]",
    ]
    with text_output(path) as file:
        file.writelines(f"{line}\n" for line in head)
        file.writelines(f"{row[:-1]}\n" for row in spelled_rows(context, cross="1 ", blank="0 "))


SLF = Format("slf", read, write, signature=rb"(?i:\[Lattice\])")
