"""Damaged files on the way in, and whole ones on the way out."""

import gzip
import io
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TextIO

from fcars._atomic import atomic_write


@contextmanager
def damaged(path: str, kind: str) -> Iterator[None]:
    """Turn whatever a library raises on a damaged file into a message that names the file."""
    try:
        yield
    except (MemoryError, ModuleNotFoundError):
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.filename:
            raise
        if isinstance(error, ValueError | OSError) and str(error).startswith(path):
            raise
        root = error.__cause__ or error
        # The library may quote the file, and so any character.
        words = " ".join(str(root).split())[:200] or type(root).__name__
        cause = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in words)
        raise ValueError(
            f"{path}: cannot be read as {kind} ({cause}); if it is in another format, name "
            "that with format= (--format)"
        ) from error


def split_lines(text: str) -> list[str]:
    """Split at the line ends of any system, but not, as `str.splitlines`, inside names."""
    return text.replace("\r\n", "\n").replace("\r", "\n").split("\n")


@contextmanager
def text_output(path: Path) -> Iterator[TextIO]:
    """Open a UTF-8 file that appears whole or not at all, gzipped if its name says so."""
    with atomic_write(path) as file, ExitStack() as stack:
        stream: Any = file
        if path.suffix.lower() == ".gz":
            # With no name and no time in the gzip header, equal content gives equal bytes.
            stream = stack.enter_context(gzip.GzipFile("", "wb", 6, file, mtime=0))
        text = io.TextIOWrapper(stream, encoding="utf-8", newline="")
        # Closing the wrapper would close the file before it is synced.
        stack.callback(text.detach)
        yield text
