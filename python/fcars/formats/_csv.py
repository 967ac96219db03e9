"""Tables in CSV and TSV files."""

from functools import partial
from pathlib import Path

from fcars._native.records import NamedTable
from fcars.formats import _limits
from fcars.formats._cells import Cells
from fcars.formats._delimited import Delimited, as_cells
from fcars.formats._rows import spelled_rows
from fcars.formats._source import Source
from fcars.formats._storage import text_output
from fcars.formats._tables import table_format


def read_cells(source: Source) -> Cells:
    return Delimited(source).cells()


def write(context: NamedTable, path: Path, separator: str = ",") -> None:
    _limits.check_shape(path, *context.shape, max_cells=_limits.MAX_CELLS)
    objects, attributes = as_cells(context.objects, path), as_cells(context.attributes, path)
    rows = spelled_rows(context, cross=f"{separator}1", blank=f"{separator}0")
    titles = "".join(separator + name for name in attributes)
    # A quoted first cell shows the separator beyond doubt, where names hold other ones.
    corner = '"object"' if '"' in titles else "object"
    with text_output(path) as file:
        file.write(f"{corner}{titles}\n")
        file.writelines(f"{name}{row}\n" for name, row in zip(objects, rows, strict=True))


CSV = table_format("csv", read_cells, write)
# Either is read with whichever separator it has.
TSV = table_format("tsv", read_cells, partial(write, separator="\t"))
