"""Where a table's files are: at a path or a URL, in a folder, or wherever a pattern matches."""

import errno
import glob
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import Any
from urllib.parse import unquote, urlsplit

from fcars._extras import needs_extra

# Spark and Hive write this for a missing value in the name of a folder.
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


class Location:
    def __init__(self, path: str, options: Mapping[str, Any] | None) -> None:
        self.path = self._root = path
        self.is_remote = self.is_url(path)
        self.is_web = path.lower().startswith(("http://", "https://"))
        #: What holds the extension. A signed link has a query after it.
        self.name = urlsplit(path).path if self.is_web else path
        if self.is_remote:
            with needs_extra("io", "reading from a URL"):
                from fsspec.core import url_to_fs

            with self._reporting():
                self._store, self._root = url_to_fs(path, **(options or {}))
        elif options:
            raise ValueError(f"{path}: storage_options are for a URL, and this is none")

    @staticmethod
    def is_url(path: str) -> bool:
        return re.match(r"[a-z][\w+.:-]+://", path, re.IGNORECASE) is not None

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        """Each store's library has errors of its own, and few of them say where they arose."""
        try:
            yield
        except MemoryError:
            raise
        except ImportError as error:
            raise ModuleNotFoundError(f"{self.path}: {error}") from error
        except FileNotFoundError as error:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), self.path) from error
        except Exception as error:
            kind = next((k for k in (ValueError, PermissionError) if isinstance(error, k)), OSError)
            raise kind(f"{self.path}: {error}") from error

    @cached_property
    def parts(self) -> list[str]:
        """The files of a folder or a pattern, in order of their names. One file has no parts."""
        is_pattern = re.search(r"[*?[]", self._root) is not None
        if self.is_web or not (is_pattern or self._ask("isdir")) or self._ask("isfile"):
            return []
        is_folder = self._ask("isdir")
        found = []
        for match in [self._root] if is_folder else self._matches():
            below = self._below(match)
            if any(log in name for name in below for log in ("_delta_log", ".hoodie")):
                raise ValueError(
                    f"{self.path}: this table keeps files of its earlier versions; read it with "
                    "its own library, and pass the result to Context.from_pairs"
                )
            # As in Spark and pyarrow, names such as _SUCCESS and .crc are no data.
            start = len(match.rstrip("/\\") if is_folder else os.path.dirname(match))
            found += [name for name in below if not re.search(r"(^|[/\\])[._]", name[start:])]
        if not found:
            problem = "the folder holds no file" if is_folder else "No such file or directory"
            raise FileNotFoundError(errno.ENOENT, problem, self.path)
        return sorted(set(found))

    def _ask(self, question: str) -> bool:
        with self._reporting():
            return bool(getattr(self._store if self.is_remote else os.path, question)(self._root))

    def _matches(self) -> list[str]:
        with self._reporting():
            if self.is_remote:
                return list(self._store.glob(self._root))
            return glob.glob(self._root, recursive=True)

    def _below(self, path: str) -> list[str]:
        if self.is_remote:
            with self._reporting():
                return [name for name in self._store.find(path) if not name.endswith("/")]
        names = glob.glob(
            os.path.join(glob.escape(path), "**"), recursive=True, include_hidden=True
        )
        return [*filter(os.path.isfile, [path, *names])]

    def partition(self, part: str) -> dict[str, str | None]:
        """The columns that the folders above a part spell out, as in ``day=2024-01-31/``."""
        above = (
            re.sub(r"[^/\\]*[*?[].*", "", self._root)
            if not part.startswith(self._root)
            else self._root
        )
        folders = re.findall(r"([^/\\=]+)=([^/\\]*)[/\\]", part[len(above) :])
        return {unquote(k): None if v == _NO_PARTITION else unquote(v) for k, v in folders}

    def open(self, part: str | None = None) -> Any:
        """A file of a store, which is fetched in the ranges that are read."""
        with self._reporting():
            return self._store.open(part or self._root, "rb", cache_type="none")

    def size(self, part: str | None = None) -> int:
        if not self.is_remote:
            return os.stat(part or self._root).st_size
        with self._reporting():
            return int(self._store.size(part or self._root) or 0)

    def read(self) -> bytes:
        if not self.is_remote:
            with open(self._root, "rb") as file:
                return file.read()
        with self._reporting():
            return bytes(self._store.cat_file(self._root))
