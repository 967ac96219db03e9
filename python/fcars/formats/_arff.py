"""Weka's ARFF tables. liac-arff reads the data, once the header is put in a form that it takes."""

import re
from functools import cache
from typing import TYPE_CHECKING, Any

from fcars._core.runtime import ensure_memory
from fcars._native.names import quoted
from fcars._native.records import NamedTable
from fcars.formats import _limits
from fcars.formats._cells import Cells
from fcars.formats._cross_table import to_context
from fcars.formats._format import Format
from fcars.formats._grid import Grid
from fcars.formats._names import check_names, cleaned
from fcars.formats._source import Source
from fcars.formats._storage import damaged, split_lines
from fcars.tables.date_formats import ISO, read_dates

if TYPE_CHECKING:
    import pandas as pd

_QUOTED = r"""'(?:\\.|[^'\\])*+'|"(?:\\.|[^"\\])*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]++)\s*(.*)", re.IGNORECASE)
_CATEGORY = re.compile(rf"""\s*+({_QUOTED}|[^,}}'"]++)\s*+([,}}])""")
_SPACED_CATEGORIES = re.compile(rf"""\{{((?:{_QUOTED}|[^,}}'"])*+)\}}""")
# For Weka, commas and spaces alike end a value, and a per cent sign begins a comment.
_TOKEN = re.compile(rf"""{_QUOTED}|[^\s,]++""")
_BEFORE_COMMENT = re.compile(rf"""(?:{_QUOTED}|[^%]|(?<![\s,'"}}])%)*+""")
_ESCAPES = {"t": "\t", "n": "\n", "r": "\r"}
_TYPES = {
    "numeric": "REAL",
    "real": "REAL",
    "integer": "REAL",
    "string": "STRING",
    "date": "STRING",
}
_CAUSES = {
    "BadNominalValue": "has a category that the header does not declare",
    "BadNumericalValue": "has text where the header declares a number",
}


def read(source: Source) -> NamedTable:
    names, _, rows, numbers = _parse(source)
    spelled = cache(lambda value: "?" if value is None else cleaned(str(value)))
    texts = [(number, [*map(spelled, row)]) for number, row in zip(numbers, rows, strict=True)]
    cells = Cells.of(source.path, "line", texts)
    grid = Grid(cells, 1, names, cells.numbers, cells.rows[1].reshape(len(rows), len(names)))
    grid.keep_columns(source.kept(names))
    return to_context(grid, is_declared=True)


def read_frame(source: Source) -> "pd.DataFrame":
    import pandas as pd

    from fcars.formats._many_valued import with_nominal

    names, kinds, rows, _ = _parse(source)
    columns: dict[str, Any] = {}
    for position, (name, kind) in enumerate(zip(names, kinds, strict=True)):
        values = [row[position] for row in rows]
        if kind == "REAL":
            columns[name] = pd.Series(values, dtype=float)
        elif kind == "STRING":
            columns[name] = _dates_or_categories(values)
        else:
            columns[name] = pd.Categorical(values, categories=list(dict.fromkeys(kind)))
    frame = with_nominal(pd.DataFrame(columns).iloc[:, source.kept(names)].copy(), source)
    first = frame.iloc[:, 0]
    is_text = kinds[names.index(str(first.name))] == "STRING"
    has_names = (
        is_text and frame.shape[1] > 1 and first.nunique() == len(first) and first.dtype.kind != "M"
    )
    return frame.iloc[:, 1:].set_axis(first.astype(str)) if has_names else frame


def _dates_or_categories(values: list[str | None]) -> Any:
    import pandas as pd

    if all(value is None or re.match(r"\d{4}-\d\d-\d\d", value) for value in values):
        moments = read_dates(cells := {*filter(None, values)}, ISO)
        if len(moments) == len(cells):
            local = {cell: moment.replace(tzinfo=None) for cell, moment in moments.items()}
            return pd.Series([local.get(value or "") for value in values], dtype="datetime64[us]")
    return pd.Categorical(values)


def _parse(source: Source) -> tuple[list[str], list[Any], list[list[Any]], list[int]]:
    """Give the columns' names and types, the rows, and the line of each row."""
    import arff

    path, lines = source.path, [line.strip() for line in split_lines(source.text())]
    start = next((i + 1 for i, line in enumerate(lines) if line.lower().startswith("@data")), None)
    if start is None:
        raise ValueError(
            f"{path}: an ARFF file has a line @data, and this has none; if it is in another "
            "format, name that with format= (--format)"
        )
    names, kinds, declared_on = [], [], []
    for number, line in enumerate(lines[:start], 1):
        if line.lower().startswith("@attribute"):
            name, kind = _declaration(line, f"{path}, line {number}")
            names.append(name)
            kinds.append(f"@attribute column{number} {kind}")
            declared_on.append(number)
    check_names(names, "attribute", lambda i: f"{path}, line {declared_on[i]}")
    numbers = [i + 1 for i in range(start, len(lines)) if lines[i] and lines[i][0] != "%"]
    _limits.check_shape(path, len(numbers), len(names), max_cells=_limits.MAX_CELLS)
    ensure_memory(32 * len(numbers) * len(names), f"the table in {path}")

    rows: list[list[Any]] = []
    with damaged(path, "ARFF"):
        data = (_with_commas(lines[number - 1], len(names)) for number in numbers)
        table = arff.load(["@relation table", *kinds, "@data", *data], return_type=arff.DENSE_GEN)
        try:
            rows.extend(table["data"])
        except arff.ArffException as error:
            number = numbers[len(rows)]
            cause = _CAUSES.get(
                type(error).__name__, f"does not hold {len(names)} values between commas"
            )
            raise ValueError(
                f"{path}, line {number}: {quoted(lines[number - 1])} {cause}"
            ) from None
    return names, [kind for _, kind in table["attributes"]], rows, numbers


def _with_commas(row: str, n_values: int) -> str:
    """Give a row as liac-arff wants it: with no comment, and one comma between values."""
    if "%" in row and (kept := _BEFORE_COMMENT.match(row)):
        row = kept[0].rstrip()
    if row.count(",") == n_values - 1 or row.startswith("{"):
        return row
    values = _TOKEN.findall(row)
    return ",".join(values) if len(values) == n_values else row


def _unescaped(text: str) -> str:
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), text)


def _declaration(line: str, place: str) -> tuple[str, str]:
    """Give an attribute's name, and its type as liac-arff wants it.

    That library refuses dates, ranges such as "INTEGER [0,9]" and tabs, and takes exponential
    time over a list of categories that is not closed.
    """
    if declared := _ATTRIBUTE.fullmatch(line):
        name, kind = declared.groups()
        name = cleaned(_unescaped(name[1:-1]) if name[0] in "'\"" else name)
        if (word := re.split(r"\W", kind.lower(), maxsplit=1)[0]) in _TYPES:
            return name, _TYPES[word]
        if spaced := _SPACED_CATEGORIES.match(kind):
            kind = "{" + ",".join(_TOKEN.findall(spaced[1])) + "}"
        categories, position = [], 1
        while kind.startswith("{") and (found := _CATEGORY.match(kind, position)):
            categories.append(_in_quotes(found.group(1).strip()))
            position = found.end()
            if found.group(2) == "}":
                return name, "{" + ",".join(categories) + "}"
    raise ValueError(
        f"{place}: {quoted(line)} should give a name and then numeric, string, date or "
        "categories such as {a,b}"
    )


def _in_quotes(category: str) -> str:
    return category if category[0] in "'\"" else "'" + category.replace("\\", "\\\\") + "'"


ARFF = Format(
    "arff",
    read,
    None,
    read_frame,
    options=("drop",),
    signature=rb"(?i:(%[^\n]*\n\s*+)*+@relation\s)",
)
