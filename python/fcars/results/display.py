"""Tables for notebooks and terminals, cut short when large."""

from __future__ import annotations

import html
from collections.abc import Callable, Iterable, Sequence
from unicodedata import combining, east_asian_width

import numpy as np

from fcars._core.runtime import ensure_memory
from fcars._native.names import visible
from fcars._native.records import NamedTable

MAX_ROWS = 20
MAX_COLUMNS = 24
_MAX_TEXT_COLUMNS = 12

# Jupyter would typeset what lies between two dollar signs. These classes turn that off.
NO_MATH = "tex2jax_ignore mathjax_ignore"


def table_html(
    caption: str,
    header: Sequence[object],
    n_rows: int,
    row: Callable[[int], Iterable[object]],
    max_rows: int = MAX_ROWS,
) -> str:
    """A table of the first and last rows. Everything in it is escaped here.

    `row(i)` gives the cells of a row, its label first, and is called only for the rows shown.
    """

    def cells(tag: str, values: Iterable[object]) -> str:
        style = "text-align:left;white-space:pre-wrap"
        return "".join(f'<{tag} style="{style}">{html.escape(visible(v))}</{tag}>' for v in values)

    def line(index: int | None) -> str:
        label, *values = ["⋮"] * len(header) if index is None else row(index)
        return f"<tr>{cells('th', [label])}{cells('td', values)}</tr>"

    body = "".join(map(line, _both_ends(n_rows, max_rows)))
    return (
        f'<div class="{NO_MATH}"><table><thead><tr>{cells("th", header)}</tr></thead>'
        f"<tbody>{body}</tbody></table><p>{html.escape(caption)}</p></div>"
    )


def _both_ends(length: int, limit: int) -> Sequence[int | None]:
    """At most `limit` positions, with None where some are left out."""
    if length <= limit:
        return range(length)
    return [*range(limit // 2), None, *range(length - limit // 2, length)]


def caption_of(value: object) -> str:
    """The text of a repr such as ``<Context: ...>``."""
    return repr(value)[1:-1]


def _cross_table(
    table: NamedTable, max_columns: int, blank: str
) -> tuple[list[object], Callable[[int], list[object]]]:
    """The header, and a function that gives a row."""
    columns = _both_ends(table.shape[1], max_columns)

    def row(index: int) -> list[object]:
        crosses = set(table.cells.intent(np.array([index], dtype=np.int32)).tolist())
        marks = ("…" if j is None else "×" if j in crosses else blank for j in columns)
        return [table.objects.sequence[index], *marks]

    return ["", *("…" if j is None else table.attributes.sequence[j] for j in columns)], row


def context_html(table: NamedTable, caption: str) -> str:
    """The cross table."""
    header, row = _cross_table(table, MAX_COLUMNS, "")
    return table_html(caption, header, table.shape[0], row)


def context_text(table: NamedTable, *, is_whole: bool) -> str:
    """The cross table, in aligned columns."""
    n_rows, n_columns = table.shape if is_whole else (MAX_ROWS, _MAX_TEXT_COLUMNS)
    header, row = _cross_table(table, n_columns, ".")
    ensure_memory(n_rows * sum(20 + 6 * len(str(name)) for name in header), "the cross table")
    rows = (
        ["⋮"] * len(header) if i is None else row(i) for i in _both_ends(table.shape[0], n_rows)
    )
    return "\n".join(aligned([header, *rows], "<" + "^" * (len(header) - 1)))


def aligned(rows: Iterable[Iterable[object]], sides: str) -> list[str]:
    """Rows as lines, in columns that `sides` aligns: "<" left, "^" centre and ">" right."""
    lines = [list(map(visible, row)) for row in rows]
    widths = [max(map(_terminal_width, column)) for column in zip(*lines, strict=True)]

    def padded(text: str, width: int, side: str) -> str:
        spare = width - _terminal_width(text)
        before = {"<": 0, "^": spare // 2, ">": spare}[side]
        return " " * before + text + " " * (spare - before)

    return ["  ".join(map(padded, line, widths, sides)).rstrip() for line in lines]


def _terminal_width(text: str) -> int:
    return sum(1 + (east_asian_width(c) in "WF") for c in text if not combining(c))
