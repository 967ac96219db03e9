"""A result folder on an object store, or on anything else that fsspec reaches."""

from __future__ import annotations

import math
import re
import secrets
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from threading import Event, Thread
from typing import Any

from fcars._extras import needs_extra
from fcars.batch._store import LOCK

with needs_extra("io", "a folder at a URL"):
    from fsspec.core import url_to_fs

_RENEWAL_SECONDS = 2.0
#: A lock that is not renewed for this long belongs to a run that was killed.
_LEASE_SECONDS = 15.0


class Remote:
    def __init__(self, url: str, options: Mapping[str, Any]) -> None:
        self._url = url
        with self._reporting():
            self._files, root = url_to_fs(url, **options)
        self._root: str = root.rstrip("/")

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        """Each store's library has errors of its own, and few of them say where they arose."""
        try:
            yield
        except (MemoryError, TypeError, ValueError):
            raise
        except ImportError as error:
            raise ModuleNotFoundError(f"{self._url}: {error}") from error
        except (FileNotFoundError, FileExistsError, PermissionError) as error:
            raise type(error)(f"{self._url}: {error}") from error
        except Exception as error:
            raise OSError(f"{self._url}: {error}") from error

    def names(self) -> set[str]:
        self._files.invalidate_cache(self._root)
        try:
            with self._reporting():
                entries = self._files.ls(self._root, detail=True)
        except FileNotFoundError:
            return set()
        if any(entry["name"] == self._root and entry["size"] for entry in entries):
            raise NotADirectoryError(f"{self._url} is a file, not a folder")
        # Some tools stand for a folder by an empty object of its name.
        paths = {entry["name"].rstrip("/") for entry in entries} - {self._root}
        return {path.rpartition("/")[2] for path in paths}

    def read(self, name: str) -> bytes:
        path = f"{self._root}/{name}"
        self._files.invalidate_cache(path)
        with self._reporting():
            return bytes(self._files.cat_file(path))

    def write(self, name: str, stretches: Iterable[bytes], **options: Any) -> int:
        # In one piece, since a file that is open for writing is committed even after an error.
        whole = b"".join(stretches)
        with self._reporting():
            self._files.pipe_file(f"{self._root}/{name}", whole, **options)
        return len(whole)

    def remove(self, name: str) -> None:
        with suppress(FileNotFoundError), self._reporting():
            self._files.rm_file(f"{self._root}/{name}")

    def remove_leftovers(self) -> None:
        """An upload that was cut short leaves no file."""

    def free_bytes(self) -> float:
        return math.inf

    @contextmanager
    def locked(self, refusal: OSError) -> Iterator[Callable[[], None]]:
        # A path with no leading slash starts with a bucket, which a typing error must not create.
        if self._root.startswith("/"):
            with self._reporting():
                self._files.makedirs(self._root, exist_ok=True)
        lease = _Lease(self, refusal)
        try:
            yield lease.check
        finally:
            lease.release()


class _Lease:
    """A numbered file that its holder keeps rewriting, since no store lifts a dead writer's lock.

    A newcomer watches the highest one. If it stays as it is, the newcomer creates the next number,
    which the store grants to just one. No two clocks are compared.
    """

    def __init__(self, store: Remote, refusal: OSError) -> None:
        self._store, self._refusal = store, refusal
        while (older := self._numbers()) and not self._is_abandoned(max(older)):
            pass
        self._number = max(older, default=0) + 1
        try:
            self._write(mode="create")
        except FileExistsError:
            raise refusal from None
        for number in older:
            store.remove(f"{LOCK}-{number}")
        self._is_lost, self._released = False, Event()
        self._renewer = Thread(target=self._keep_renewing, daemon=True)
        self._renewer.start()

    def check(self) -> None:
        if self._is_lost:
            raise self._refusal

    def release(self) -> None:
        self._released.set()
        self._renewer.join()
        # A lock that cannot be removed runs out.
        with suppress(OSError):
            if not self._is_lost:
                self._store.remove(f"{LOCK}-{self._number}")

    def _numbers(self) -> list[int]:
        matches = (re.fullmatch(rf"{LOCK}-([1-9][0-9]*)", name) for name in self._store.names())
        return [int(match[1]) for match in matches if match]

    def _read(self, number: int) -> bytes | None:
        with suppress(FileNotFoundError):
            return self._store.read(f"{LOCK}-{number}")
        return None

    def _write(self, **options: Any) -> None:
        self._store.write(f"{LOCK}-{self._number}", [secrets.token_hex(16).encode()], **options)

    def _is_abandoned(self, number: int) -> bool:
        """Watch a lock until it runs out, or is released. One that is renewed is refused."""
        first, deadline = self._read(number), time.monotonic() + _LEASE_SECONDS
        while time.monotonic() < deadline:
            time.sleep(_RENEWAL_SECONDS / 4)
            now = self._read(number)
            if now is None:
                return False
            if now != first:
                raise self._refusal
        return True

    def _keep_renewing(self) -> None:
        while not self._is_lost and not self._released.wait(_RENEWAL_SECONDS):
            # After a fault of the network, the next renewal may still come in time.
            with suppress(OSError):
                if self._read(self._number) is None or self._read(self._number + 1) is not None:
                    self._is_lost = True
                else:
                    self._write()
