"""Separated values, for cross tables, pairs, baskets and the command line's output."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from itertools import islice
from pathlib import Path

from fcars._core import formats as core
from fcars._native.names import Names, quoted
from fcars._native.records import Text
from fcars._native.running import Run, running
from fcars.formats._cells import Cells, Row
from fcars.formats._names import NOT_IN_TEXT, cleaned, writable
from fcars.formats._source import Source
from fcars.tables.long import CodedLines

# In order of preference: a comma is the likeliest to be part of a name or a number.
_SEPARATORS = "\t;,|"
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[\r\n]', re.IGNORECASE)
_SAMPLE_ROWS = 50
_PIECE_BYTES = 2**23
_QUOTED_BYTES = 2**20

FORMULA = re.compile(r"['\s]*[=+\-@]")
_NEEDS_QUOTES = re.compile(f'[{_SEPARATORS}"\r\n]|^sep=', re.IGNORECASE)


def as_text(name: str) -> str:
    """Keep a spreadsheet from running a name as a formula, by a leading apostrophe.

    A name that only looks guarded gets one more, so that reading undoes this exactly.
    """
    return f"'{name}" if FORMULA.match(name) else name


def _unguarded(cell: str) -> str:
    return cell[1:].lstrip() if cell.startswith("'") and FORMULA.match(cell) else cell


def as_cell(name: str) -> str:
    """Spell a name so that it is one cell of text, whichever separator a reader assumes."""
    text = as_text(name)
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text


def as_cells(names: Names, path: Path) -> list[str]:
    """The same for one side of a context, refusing a name that could not be read back."""
    cells = [*map(as_cell, writable(names.sequence, names.kind, path, NOT_IN_TEXT))]
    for cell in cells:
        if 4 * len(cell) > _QUOTED_BYTES and cell[0] == '"' and len(cell.encode()) > _QUOTED_BYTES:
            raise ValueError(
                f"{path}: the name {quoted(cell[1:])} is past the limit of 1 MiB for a quoted "
                "cell; shorten it, or write another format"
            )
    return cells


#: Scores a separator, given how many of the first rows it splits into each number of cells.
Fit = Callable[[Counter[int]], tuple[int, ...]]


def _splits_evenly(widths: Counter[int]) -> tuple[int, ...]:
    return max(((count, width) for width, count in widths.items()), default=())


class Delimited:
    """A file of separated values, whichever of the usual separators it has.

    `csv.Sniffer` takes letters for separators and fails on titles above the header.
    """

    def __init__(
        self, source: Source, *, fit: Fit = _splits_evenly, or_spaces: bool = False
    ) -> None:
        self.source = source
        self._head = head = next(source.chunks(), b"").decode()
        if not head.strip() and all(map(bytes.isspace, source.chunks())):
            raise ValueError(f"{source.path}: the file is empty")
        self._first_line = 1
        if declared := _SEPARATOR_LINE.match(head):
            self.separator, self._first_line = declared.group(1), 2
            if self.separator not in _SEPARATORS:
                raise ValueError(
                    f"{source.path}, line 1: the separator must be a comma, semicolon, tab or bar"
                )
            return
        present = [separator for separator in _SEPARATORS if separator in head]
        scores = {}
        for self.separator in present or [" " if or_spaces else ","]:
            widths = Counter(len(cells) for _, cells in self.first(_SAMPLE_ROWS) if len(cells) > 1)
            scores[self.separator] = fit(widths)
        self.separator = max(scores, key=scores.__getitem__)

    def first(self, n_rows: int) -> list[Row]:
        """The first rows that are not blank, as far as they can be read."""
        return list(islice(self._sample(), n_rows))

    def _sample(self) -> Iterator[Row]:
        lines = io.StringIO(self._head, newline="")
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True, strict=True)
        number = 1
        with suppress(csv.Error):
            for cells in reader:
                if number >= self._first_line and any(cells := [*map(_tidy, cells)]):
                    yield number, cells
                number = reader.line_num + 1

    def cells(self, *, keep_empty: bool = True) -> Cells:
        """All the rows that are not blank, but for those that the user skips."""
        with closing(self.source.chunks()) as chunks:
            return self._cells(chunks, 0, keep_empty)

    def pieces(self) -> Iterator[Cells]:
        """The same rows, some megabytes at a time."""
        held: list[bytes] = []
        n_lines = 0
        with closing(self.source.chunks()) as chunks:
            for chunk in chunks:
                if sum(map(len, held)) >= _PIECE_BYTES:
                    try:
                        piece = self._cells(held, n_lines, True)
                    except ValueError as error:
                        # A quoted cell may go on in the next chunk.
                        if "unexpected end of data" not in str(error):
                            raise
                    else:
                        yield piece
                        n_lines += sum(len(text.splitlines()) for text in held)
                        held.clear()
                held.append(chunk)
        yield self._cells(held, n_lines, True)

    def _cells(self, chunks: Iterable[bytes], n_above: int, keep_empty: bool) -> Cells:
        source = self.source
        with (
            running(source.n_jobs, is_small=source.size < 2**21) as run,
            self._text(chunks, self._first_line, n_above) as text,
        ):
            texts, rows, numbers = core.read_rows(text, keep_empty, _capped(run))
        numbers += n_above
        cells = Cells(source.path, "line", texts, rows, numbers).without_rows(source.skip_rows)
        tidied = tidy_all(texts)
        return cells if tidied is texts else cells.respelled([*tidied])

    def pairs(self, first_line: int, columns: Sequence[int], width: int, run: Run) -> CodedLines:
        """Some columns of the rows from `first_line` on, which all have `width` cells."""
        with closing(self.source.chunks()) as chunks, self._text(chunks, first_line) as text:
            return CodedLines(*core.read_pairs(text, columns, width, _capped(run)))

    @contextmanager
    def _text(self, chunks: Iterable[bytes], first_line: int, n_above: int = 0) -> Iterator[Text]:
        """The core counts lines from the first of `chunks`, which has `n_above` before it."""
        lines = (text if text[-1] in b"\r\n" else text + b"\n" for text in chunks)
        try:
            yield Text(lines, self.source.size, self.separator, max(1, first_line - n_above))
        except ValueError as error:
            if not str(error).startswith(self.source.path):
                said = re.sub(r"^line (\d+)", lambda at: f"line {int(at[1]) + n_above}", str(error))
                error.args = (f"{self.source.path}, {said}",)
            raise


def _tidy(cell: str) -> str:
    return _unguarded(cleaned(cell))


def tidy_all(texts: Sequence[str]) -> Sequence[str]:
    """The core strips only ASCII spaces. Most files need no more, and keep their very list."""
    joined = "".join(texts)
    is_tidy = joined.isascii() and not any(odd in joined for odd in "'\v\x1c\x1d\x1e\x1f")
    return texts if is_tidy else [*map(_tidy, texts)]


def _capped(run: Run) -> Run:
    """One thread reads the file, and it keeps up with only a few others."""
    return run._replace(n_threads=min(run.n_threads, 8))
