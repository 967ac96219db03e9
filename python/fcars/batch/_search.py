"""The steps that threads and Dask workers run: planning a stretch, checking a part, writing one."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from threading import Lock
from typing import Any, TypeAlias

from fcars._core.concepts import Miner
from fcars._core.parts import Columns, Mined, PartWriter
from fcars._native.running import Run
from fcars.batch._checksum import BLANK, sealed
from fcars.batch._folder import START_KEY, TAG_KEY, Folder, part_name
from fcars.batch._manifest import Job, Manifest, Unit
from fcars.batch._names import labels
from fcars.fca._context import Context, table_of

Position: TypeAlias = tuple[int, ...]


class Search:
    """One folder's job. Each process prepares it once, on `n_threads` threads."""

    def __init__(self, folder: Folder, job: Job, context: Context, n_threads: int) -> None:
        self.folder, self.job, self.context, self.n_threads = folder, job, context, n_threads
        cells, objects, attributes = table_of(context)
        self._columns = Columns(
            cells, job.column, labels(attributes), labels(objects) if job.extents else None
        )
        self._miner: Miner | None = None
        self._preparing = Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Search, (self.folder, self.job, self.context, self.n_threads)

    def miner(self, run: Run) -> Miner:
        with self._preparing:
            if self._miner is None:
                cells, job = table_of(self.context).cells, self.job
                # The other threads wait here, so their cores are free.
                run = run._replace(n_threads=self.n_threads)
                self._miner = Miner(cells, job.min_support, job.max_intent_size, job.kind, run)
            return self._miner

    def empty_part(self) -> bytes:
        return b"".join(_stretches(PartWriter(self._columns, None, [(TAG_KEY, ""), BLANK]), Run()))

    def plan(
        self,
        start: Position,
        end: Position | None,
        sink: Callable[[int, list[int], int, Mined], None] | None,
        run: Run,
    ) -> list[Unit]:
        shards = self.miner(run).plan(start, end, self.job.extents, sink, run)
        # With no concepts there is still one part, to show the columns.
        return [Unit(tuple(first), size) for first, size in shards] or [Unit(start, 0)]

    def check(self, index: int, unit: Unit, manifest: Manifest, run: Run) -> int | None:
        """The size of the unit's part, if that is whole."""
        whole = self.folder.read_part(index, unit, manifest)
        return None if whole is None else len(whole)

    def write(
        self, index: int, unit: Unit, manifest: Manifest, run: Run, mined: Mined | None = None
    ) -> int:
        """Write the unit's part, and return its size."""
        if mined is None:
            mined = self.miner(run).mine(unit.start, unit.n_concepts or 0, run)
        tags = [(TAG_KEY, unit.tag(manifest.settings)), (START_KEY, json.dumps(unit.start)), BLANK]
        part = PartWriter(self._columns, mined, tags)
        return self.folder.store.write(part_name(index), sealed(_stretches(part, run)))


def _stretches(part: PartWriter, run: Run) -> Iterator[bytes]:
    return iter(lambda: part.next_bytes(run), b"")
