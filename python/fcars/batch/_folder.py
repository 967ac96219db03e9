"""The files of a result folder."""

from __future__ import annotations

import json
import os
import re
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from fcars._extras import needs_extra
from fcars.batch import _checksum
from fcars.batch._input import Input
from fcars.batch._manifest import Manifest, Unit
from fcars.batch._store import LOCK, Disk, Store

TAG_KEY, START_KEY = "fcars.unit", "fcars.start"
# Part names sort in the order of the concepts as long as they have five digits.
MAX_PARTS = 100_000

_MANIFEST, _CONTEXT = "_manifest.parquet", "_context.parquet"
# Other tools take it for a part and fail on it, and most of them then print its name.
_UNFINISHED = "unfinished-run-the-job-again.parquet"
_MAGIC = b"PAR1"
# A scheme has two letters or more, unlike a Windows drive.
_URL = re.compile(r"(?P<scheme>[a-z][a-z0-9+]+(::[a-z0-9+]+)*):(?P<slashes>//?)", re.IGNORECASE)


def part_name(index: int) -> str:
    return f"part-{index:05}.parquet"


def _open_store(location: str, options: Mapping[str, Any] | None) -> Store:
    url = _URL.match(location)
    if url and url["scheme"].lower() == "file":
        parts = urlsplit(location)
        if parts.netloc not in ("", "localhost"):
            raise ValueError(f"{location} names a host; a file URL starts with file:///")
        location, url = url2pathname(parts.path), None
    if url is None:
        if options:
            raise ValueError(f"storage_options are for a URL, and {location} is on a disk")
        return Disk(location)
    if url["slashes"] == "/":
        raise ValueError(f"{location} is a URL that has lost a slash; give it as text, not a Path")

    from fcars.batch._remote import Remote

    return Remote(location, options or {})


class Folder:
    """A result folder. Its manifest says which parts belong in it.

    polars refuses a folder that holds anything but Parquet files of one schema. So the manifest
    and the context each travel in a file with no rows, in the place that the rows would take.
    """

    def __init__(
        self, directory: str | os.PathLike[str], storage_options: Mapping[str, Any] | None = None
    ) -> None:
        # Asked for here, so that a missing one stops a run before it starts.
        with needs_extra("io", "a result folder"):
            import pyarrow  # noqa: F401

        self.name = os.fspath(directory)
        self.store = _open_store(self.name, storage_options)

    @property
    def has_manifest(self) -> bool:
        return _MANIFEST in self.store.names()

    def writing(self) -> AbstractContextManager[Callable[[], None]]:
        """Be the only writer. The function raises once another has taken over."""
        names = self.store.names() - {_UNFINISHED}
        if _MANIFEST not in names and any(not name.startswith((".", LOCK)) for name in names):
            raise FileExistsError(
                f"{self.name} holds files but no fcars manifest; choose a new or empty folder"
            )
        return self.store.locked(BlockingIOError(f"another run is writing to {self.name}"))

    def mark_unfinished(self) -> None:
        if _UNFINISHED not in self.store.names():
            self.store.write(_UNFINISHED, [b"This fcars run is unfinished. Run the job again.\n"])

    def mark_finished(self) -> None:
        self.store.remove_leftovers()
        if _UNFINISHED in self.store.names():
            self.store.remove(_UNFINISHED)

    def listed_parts(self) -> set[int]:
        """A listing is fresh, where NFS can repeat "no such file" for another machine's files."""
        matches = (re.fullmatch(r"part-([0-9]{5})\.parquet", name) for name in self.store.names())
        return {int(match[1]) for match in matches if match}

    def read_part(self, index: int, unit: Unit | None, manifest: Manifest) -> bytes | None:
        """A part, unless it is absent, damaged, or not that unit's. None takes any of this job."""
        import pyarrow as pa
        import pyarrow.parquet as pq

        try:
            # Read here, since pyarrow has the same error for a bad footer as for a bad disk.
            whole = self.store.read(part_name(index))
        except FileNotFoundError:
            return None
        if not _checksum.is_intact(whole, is_required=manifest.has_checksums):
            return None
        try:
            footer = pq.read_metadata(pa.BufferReader(whole))
            tags = footer.metadata or {}
            unit = unit or Unit(json.loads(tags[START_KEY.encode()]), footer.num_rows)
        except (KeyError, OSError, ValueError):
            return None
        expected = unit.n_concepts, unit.tag(manifest.settings).encode()
        return whole if (footer.num_rows, tags.get(TAG_KEY.encode())) == expected else None

    def read_manifest(self) -> Manifest:
        if not self.has_manifest:
            if _UNFINISHED in self.store.names():
                raise ValueError(f"{self.name} is unfinished: run the same job again to resume it")
            raise FileNotFoundError(f"{self.name} is not a result folder: it has no {_MANIFEST}")
        with self._reading(_MANIFEST) as (whole, payload):
            manifest = Manifest.load(payload)
            if not _checksum.is_intact(whole, is_required=manifest.has_checksums):
                raise ValueError("it is damaged; copy it again, or run the job into a new folder")
            return manifest

    def write_manifest(self, manifest: Manifest, empty_part: bytes) -> None:
        self._write(_MANIFEST, manifest.dump(), empty_part)

    def read_input(self, sha256: str) -> Input:
        if _CONTEXT not in self.store.names():
            raise FileNotFoundError(f"{self.name} lacks its {_CONTEXT}; run the same job again")
        with self._reading(_CONTEXT) as (whole, payload):
            if not _checksum.is_intact(whole, is_required=False):
                raise ValueError("it is damaged; run the same job again to restore it")
            stored = Input.load(payload)
            if stored.sha256 != sha256:
                raise ValueError("it is not the input that the manifest names")
            return stored

    def restore_input(self, given: Input, empty_part: bytes) -> None:
        """Store the context unless it is there, whole."""
        try:
            self.read_input(given.sha256)
        except (FileNotFoundError, ValueError):
            self._write(_CONTEXT, given.dump(), empty_part)

    def _write(self, name: str, payload: bytes, empty_part: bytes) -> None:
        self.store.write(name, _checksum.sealed([_MAGIC, payload, empty_part.removeprefix(_MAGIC)]))

    @contextmanager
    def _reading(self, name: str) -> Iterator[tuple[bytes, bytes]]:
        """The whole file, and what it carries."""
        whole = self.store.read(name)
        try:
            if not whole.endswith(_MAGIC):
                raise ValueError("it is cut short")
            yield whole, whole[len(_MAGIC) : _checksum.footer_start(whole)]
        # zipfile takes a damaged header for a zip feature that it lacks, hence the third.
        except (EOFError, KeyError, NotImplementedError, ValueError, zipfile.BadZipFile) as error:
            raise ValueError(f"cannot read {self.name}/{name}: {error}") from error
