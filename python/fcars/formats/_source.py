"""A file to read, with what the user says of it."""

import codecs
import difflib
import io
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import BinaryIO

from fcars._core import formats as core
from fcars._core.runtime import ensure_memory
from fcars._native.names import quoted
from fcars._native.running import Run
from fcars.formats import _limits
from fcars.formats._names import cleaned, quoted_list

_GZIP_MAGIC = b"\x1f\x8b"
_CHUNK = 2**21


@dataclass
class Source:
    path: Path
    #: The default is UTF-8.
    encoding: str | None = None
    #: The columns of objects and of attributes in a long table.
    columns: Sequence[str] = ()
    no_header: bool = False
    drop: Sequence[str] = ()
    nominal: Sequence[str] = ()
    #: A sheet's name, or its position from 0.
    sheet: str | int | None = None
    day_first: bool | None = None

    def __post_init__(self) -> None:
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
        ensure_memory(self.path.stat().st_size, str(self.path))
        data = self.path.read_bytes()
        if not data.startswith(_GZIP_MAGIC):
            return data
        try:
            return core.gunzip(data, _limits.FREE_UNPACKED_BYTES, _limits.MAX_UNPACK_RATIO, Run())
        except ValueError as error:
            raise ValueError(f"{self.path}: {error}") from None

    def release(self) -> None:
        """Let go of the file's bytes, once it has been read."""
        vars(self).pop("data", None)

    def _open(self) -> BinaryIO:
        """A plain file is streamed. A pipe can be read only once, so it is held."""
        if "data" not in vars(self) and self.path.is_file():
            with self.path.open("rb") as file:
                is_plain = file.read(2) != _GZIP_MAGIC
            if is_plain:
                return self.path.open("rb")
        return io.BytesIO(self.data)

    @cached_property
    def head(self) -> bytes:
        """How the file begins, for telling formats apart."""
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

    def find(self, name: str, titles: Sequence[str]) -> int:
        """The position of the column that the user names, in any letter case if that is clear."""
        folded = [title.casefold() for title in titles]
        for wanted, known in ((name, titles), (cleaned(name).casefold(), folded)):
            if known.count(wanted) == 1:
                return known.index(wanted)
            if wanted in known:
                raise ValueError(
                    f"{self.path}: several columns are named {quoted(name)}; give each its own name"
                )
        nearest = difflib.get_close_matches(name.casefold(), folded, n=1)
        hint = (
            f"did you mean {quoted(titles[folded.index(nearest[0])])}?"
            if nearest
            else f"name another of {quoted_list(titles)}"
        )
        raise ValueError(f"{self.path}: no column of data is named {quoted(name)}; {hint}")

    def kept(self, titles: Sequence[str]) -> list[int]:
        """The positions of the columns that the user does not drop."""
        dropped = {self.find(name, titles) for name in self.drop}
        if dropped and len(dropped) == len(titles):
            raise ValueError(f"{self.path}: --drop leaves no column")
        return [position for position in range(len(titles)) if position not in dropped]


def line_at(data: bytes, position: int) -> int:
    """Give the number of the line that holds a byte."""
    return max(data.count(end, 0, position) for end in (b"\n", b"\r")) + 1
