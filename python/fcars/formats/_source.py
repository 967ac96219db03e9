"""A file to read, with what the user says of it."""

import codecs
import difflib
import io
import os
import warnings
from collections.abc import Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, BinaryIO

from fcars._core import formats as core
from fcars._core.runtime import ensure_memory
from fcars._native.arguments import whole_number
from fcars._native.names import quoted
from fcars._native.running import Run, count_threads
from fcars.formats import _limits
from fcars.formats._location import Location
from fcars.formats._names import cleaned, distinct_titles, quoted_list

_GZIP_MAGIC = b"\x1f\x8b"
_PARQUET_MAGIC = b"PAR1\x15"
_CHUNK = 2**21


@dataclass
class Source:
    """The fields are the options of `read_table` and `read_context`."""

    path: str
    encoding: str | None = None
    #: The columns of objects, and then that of attributes, in a long table.
    columns: Sequence[str] = ()
    no_header: bool = False
    drop: Sequence[str] = ()
    nominal: Sequence[str] = ()
    sheet: str | int | None = None
    day_first: bool | None = None
    last_year: int | None = None
    skip_rows: Sequence[int] = ()
    missing: Sequence[str] | None = None
    names: bool | None = None
    fill_down: bool = False
    storage_options: Mapping[str, Any] | None = None
    n_jobs: int | None = -1
    progress: bool = False
    #: Columns that the caller will ask for, such as a target. They tell which sheet is meant.
    needs: Sequence[str] = ()
    #: What reading has made of the file, for a command to say.
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.location = Location(self.path, self.storage_options)
        self.skip_rows = [whole_number(n, "a row to skip", least=1) for n in self.skip_rows]
        if self.last_year is not None:
            self.last_year = whole_number(self.last_year, "last_year", least=100, most=9999)
        count_threads(1 if self.n_jobs == -1 else self.n_jobs)
        try:
            io.TextIOWrapper(io.BytesIO(), self._codec)
        except LookupError:
            raise ValueError(
                f"unknown encoding {self.encoding!r}; the usual ones are utf-8, cp1252 and utf-16"
            ) from None

    @property
    def _codec(self) -> str:
        return self.encoding or "utf-8"

    @cached_property
    def data(self) -> bytes:
        """The whole file, unpacked if it is gzipped."""
        ensure_memory(self.location.size(), self.path)
        data = self.location.read()
        if not data.startswith(_GZIP_MAGIC):
            return data
        try:
            return core.gunzip(data, _limits.FREE_UNPACKED_BYTES, _limits.MAX_UNPACK_RATIO, Run())
        except ValueError as error:
            raise ValueError(f"{self.path}: {error}") from None

    def release(self) -> None:
        """Let go of the file's bytes, once it has been read."""
        vars(self).pop("data", None)

    @property
    def _is_read_in_parts(self) -> bool:
        """Only Parquet comes as many files, or is fetched from a store in ranges.

        Not every web server can give a range.
        """
        location = self.location
        is_stored = location.is_remote and not location.is_web
        return "data" not in vars(self) and bool(
            location.parts or (is_stored and location.name.lower().endswith(".parquet"))
        )

    @property
    def is_held(self) -> bool:
        """A plain file is streamed. A pipe, a gzipped file or a download is read once and held."""
        if self._is_read_in_parts:
            return False
        if "data" in vars(self) or self.location.is_remote or not os.path.isfile(self.path):
            return True
        with open(self.path, "rb") as file:
            return file.read(2) == _GZIP_MAGIC

    def _open(self) -> BinaryIO:
        return io.BytesIO(self.data) if self.is_held else open(self.path, "rb")

    @cached_property
    def head(self) -> bytes:
        """How the file begins, for telling formats apart."""
        if self._is_read_in_parts:
            return _PARQUET_MAGIC
        with self._open() as file:
            return file.read(2**16).removeprefix(b"\xef\xbb\xbf").lstrip()

    @cached_property
    def size(self) -> int:
        with self._open() as file:
            return file.seek(0, io.SEEK_END)

    def chunks(self) -> Generator[bytes, None, None]:
        """The text in UTF-8, in pieces that end where lines do."""
        pieces: list[bytes | memoryview] = []
        try:
            for index, block in enumerate(self._blocks()):
                block = block.removeprefix(codecs.BOM_UTF8) if index == 0 else block
                # A carriage return at the very end may be half of a line end.
                if end := block.rfind(b"\n") + 1 or block.rfind(b"\r", 0, -1) + 1:
                    yield self._checked(b"".join([*pieces, memoryview(block)[:end]]))
                    pieces.clear()
                pieces.append(block[end:])
            if last := b"".join(pieces):
                yield self._checked(last)
        except UnicodeError:
            raise self._not_text() from None

    def _blocks(self) -> Iterator[bytes]:
        with self._open() as file:
            if self.encoding is None:
                yield from iter(partial(file.read, _CHUNK), b"")
            else:
                with io.TextIOWrapper(file, self.encoding, newline="") as text:
                    yield from map(str.encode, iter(partial(text.read, _CHUNK), ""))

    def _checked(self, chunk: bytes) -> bytes:
        if not chunk.isascii():
            chunk.decode()
        if 0 in chunk:
            raise self._not_text()
        return chunk

    def text(self) -> str:
        """The text of a file that has to hold some."""
        # The text is held a few times over, and each line or cell becomes a Python object.
        n_lines = line_at(self.data, len(self.data))
        ensure_memory(6 * len(self.data) + 200 * n_lines, f"the {n_lines:,} lines of {self.path}")
        text = b"".join(self.chunks()).decode()
        if not text or text.isspace():
            raise ValueError(f"{self.path}: the file is empty")
        return text

    def _not_text(self) -> ValueError:
        position = max(self.data.find(0), 0)
        try:
            self.data.decode(self._codec)
        except UnicodeError as error:
            position = getattr(error, "start", 0)
        place = f"{self.path}, line {line_at(self.data, position)}"
        if self.data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            likely = "utf-16"
        elif self.data[1:2] == b"\0":
            likely = "utf-16-le"
        elif self.data[position] == 0:
            return ValueError(f"{place}: the byte 0x00 is not UTF-8 text or any other; remove it")
        else:
            likely = "cp1252"
        return ValueError(
            f"{place}: the byte 0x{self.data[position]:02x} is not {self._codec.upper()} text; "
            f"""name the file's encoding, such as encoding="{likely}" (--encoding {likely}), """
            "or save the file as UTF-8"
        )

    def note_titles(self, n_rows: int) -> None:
        if n_rows:
            message = f"{self.path}: rows above the table are left out: {n_rows:,}"
            warnings.warn(message, stacklevel=1)

    def find_all(self, name: str, header: Sequence[str]) -> list[int]:
        """The columns that the user means by a name, in any letter case if that is clear.

        Of several columns "age", the first is also "age.0", and the second "age.1".
        """
        titles = distinct_titles(header)
        folded = [title.casefold() for title in header]
        for wanted, known in ((name, header), (name, titles), (cleaned(name).casefold(), folded)):
            if name and wanted in known:
                return [position for position, title in enumerate(known) if title == wanted]
        if name.endswith(".0") and header.count(name[:-2]) > 1:
            return [header.index(name[:-2])]
        nearest = difflib.get_close_matches(name.casefold(), folded, n=1)
        hint = (
            f"did you mean {quoted(header[folded.index(nearest[0])])}?"
            if nearest
            else f"name another of {quoted_list(header)}"
        )
        raise ValueError(f"{self.path}: no column of data is named {quoted(name)}; {hint}")

    def find(self, name: str, header: Sequence[str]) -> int:
        first, *others = found = self.find_all(name, header)
        if others:
            titles = [distinct_titles(header)[position] for position in found]
            titles[0] += ".0" * (header.count(header[first]) > 1)
            raise ValueError(
                f"{self.path}: several columns are named {quoted(name)}; say which, as one of "
                + quoted_list(titles)
            )
        return first

    def kept(self, header: Sequence[str]) -> list[int]:
        """The positions of the columns that the user does not drop."""
        dropped = {position for name in self.drop for position in self.find_all(name, header)}
        if dropped and len(dropped) == len(header):
            raise ValueError(f"{self.path}: --drop (drop=) leaves no column")
        kept = [position for position in range(len(header)) if position not in dropped]
        # A second column of the target's name would give it away.
        for name in self.needs:
            same = [at for at in kept if header[at].casefold() == cleaned(name).casefold()]
            if len(same) > len({header[at] for at in same}):
                later = distinct_titles(header)[same[-1]]
                raise ValueError(
                    f"{self.path}: several columns are named {quoted(name)}; leave out the later "
                    f"one with --drop {quoted(later)}"
                )
        return kept


def line_at(data: bytes, position: int) -> int:
    """Give the number of the line that holds a byte."""
    return max(data.count(end, 0, position) for end in (b"\n", b"\r")) + 1
