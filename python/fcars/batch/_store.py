"""What a result folder needs of its storage, and how a disk provides that."""

from __future__ import annotations

import math
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Protocol

from fcars._atomic import TEMPORARY_PATTERN, atomic_write
from fcars._extras import needs_extra

#: The names of lock files start with this.
LOCK = "_lock"


class Store(Protocol):
    """A flat folder of files, each of which appears whole or not at all."""

    def names(self) -> set[str]:
        """What is there now. A folder that does not exist is empty."""

    def read(self, name: str) -> bytes: ...

    def write(self, name: str, stretches: Iterable[bytes]) -> int:
        """Returns the size of the file."""

    def remove(self, name: str) -> None: ...

    def remove_leftovers(self) -> None:
        """Remove the half-written files of killed processes."""

    def free_bytes(self) -> float: ...

    def locked(self, refusal: OSError) -> AbstractContextManager[Callable[[], None]]:
        """Be the only writer, or raise `refusal`. So does the function, once the lock is lost."""


class Disk:
    def __init__(self, location: str) -> None:
        # Asked for here, so that a missing one stops a run before it starts.
        with needs_extra("io", "a result folder"):
            import filelock  # noqa: F401

        self._location = location
        # Absolute, because workers have other working directories.
        self._path = Path(location).absolute()

    def names(self) -> set[str]:
        try:
            return set(os.listdir(self._path))
        except FileNotFoundError:
            return set()
        except NotADirectoryError:
            raise NotADirectoryError(f"{self._location} is a file, not a folder") from None

    def read(self, name: str) -> bytes:
        return (self._path / name).read_bytes()

    def write(self, name: str, stretches: Iterable[bytes]) -> int:
        with atomic_write(self._path / name) as stream:
            return sum(map(stream.write, stretches))

    def remove(self, name: str) -> None:
        (self._path / name).unlink(missing_ok=True)

    def remove_leftovers(self) -> None:
        for leftover in self._path.glob(TEMPORARY_PATTERN):
            leftover.unlink(missing_ok=True)

    def free_bytes(self) -> float:
        usage = shutil.disk_usage(self._path)
        # Mounts of object stores can report a disk of no size.
        return usage.free if usage.total else math.inf

    @contextmanager
    def locked(self, refusal: OSError) -> Iterator[Callable[[], None]]:
        """The system lifts the lock of a process that is killed, and of no other."""
        import filelock

        self._path.mkdir(parents=True, exist_ok=True)
        lock = filelock.FileLock(self._path / LOCK)
        try:
            lock.acquire(blocking=False)
        except filelock.Timeout:
            raise refusal from None
        try:
            yield lambda: None
        finally:
            lock.release()
