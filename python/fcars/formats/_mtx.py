"""Matrix Market files, which scipy reads. Rows are objects. Names stand in comments."""

import io
import re
from functools import partial
from pathlib import Path

import numpy as np

from fcars._core.runtime import ensure_memory
from fcars._native.names import quoted
from fcars._native.records import NamedTable
from fcars.formats import _limits
from fcars.formats._format import Format
from fcars.formats._names import names_to_note, normalized, noted_names
from fcars.formats._rows import sparse_rows
from fcars.formats._source import Source, line_at
from fcars.formats._storage import damaged, split_lines, text_output
from fcars.tables.boolean import pack_table

_HEADER = re.compile(rb"(?:\s*+%.*+)*+\s*+.*+")
_INTEGER = rb"[-+]?[0-9]++(?:\.0*+)?"
_REAL = rb"[-+]?(?:[0-9]++\.?+[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?"


def read(source: Source) -> NamedTable:
    from scipy.io import mminfo, mmread

    path = source.path
    lines = "\n".join(split_lines(normalized(source.text()).rstrip() + "\n")).encode()
    data = lines.lstrip()
    with damaged(path, "Matrix Market"):
        n_rows, n_columns, n_entries, layout, field, symmetry = mminfo(io.BytesIO(data))
        _limits.check_shape(path, n_rows, n_columns)
        # scipy believes the header: it allocates what that declares, and crashes on a dense array
        # that is empty, skew-symmetric, or symmetric and not square.
        if field == "complex" or symmetry not in ("general", "symmetric"):
            raise ValueError(f"{path}: a {field} {symmetry} matrix is no table of 0 and 1")
        if symmetry == "symmetric" and n_rows != n_columns:
            raise ValueError(f"{path}: a symmetric matrix must be square; call it general")
        if not 0 <= n_entries <= len(data) or min(n_rows, n_columns) < 0:
            raise ValueError(
                f"{path}: the file is too short for the {n_entries:,} entries declared"
            )
        ensure_memory(48 * n_entries + 32 * (n_rows + n_columns), f"the table in {path}")
        header = next(_HEADER.finditer(data))[0]
        names = [
            noted_names(re.findall(rb"\n%%%b=(.*)" % noun.encode(), header), size, noun, path)
            for noun, size in (("object", n_rows), ("attribute", n_columns))
        ]
        if layout == "array" and not n_entries:
            return pack_table(np.zeros((n_rows, n_columns), np.bool_), *names)
        _check_entries(path, lines, layout, field)
        matrix = mmread(io.BytesIO(data))
    try:
        # As Booleans, a repeated entry is one cross and not a 2.
        return pack_table(matrix.astype(bool) if field == "pattern" else matrix, *names)
    except ValueError as error:
        raise ValueError(f"{path}: counting from 0, {error}") from None


def _check_entries(path: str, data: bytes, layout: str, field: str) -> None:
    """scipy passes over the rest of a line, so it would read 0,5 as 0 and the integer 1.5 as 1."""
    parts = {"a row": rb"[0-9]++", "a column": rb"[0-9]++"} if layout == "coordinate" else {}
    if "integer" in field:
        parts["an integer"] = _INTEGER
    elif field != "pattern":
        parts["a number such as 1.0"] = _REAL
    other_line = re.compile(
        rb"\n(?![ \t]*+(?:%b)?[ \t]*+(?:\n|\Z))(.*)" % rb"[ \t]++".join(parts.values())
    )
    if found := other_line.search(data, next(_HEADER.finditer(data)).end()):
        raise ValueError(
            f"{path}, line {line_at(data, found.start(1))}: {quoted(found[1].decode())} should "
            f"hold only {' and '.join(parts)}; mend it, or the kind of matrix in the first line"
        )


def write(context: NamedTable, path: Path, *, names: bool = True) -> None:
    sides = (context.objects, context.attributes) if names else ()
    notes = [f"%{side.kind}={name}\n" for side in sides for name in names_to_note(side, path)]
    with text_output(path) as file:
        file.write("%%MatrixMarket matrix coordinate pattern general\n")
        file.writelines(notes)
        file.write(f"{context.shape[0]} {context.shape[1]} {context.cells.n_ones}\n")
        for row, columns in enumerate(sparse_rows(context), 1):
            file.writelines(f"{row} {column + 1}\n" for column in columns)


MTX = Format(
    "mtx", read, write, write_bare=partial(write, names=False), signature=rb"(?i:%%MatrixMarket\s)"
)
