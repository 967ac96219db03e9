"""A run that writes all the parts that a folder lacks.

On one machine, each part is written as soon as the search has passed it. A cluster, and a job that
grows large, count the rest of the search first, and then mine each unit again to write it. That
tells in time whether the result fits. Both ways give the same files.
"""

from __future__ import annotations

import errno
import time
from collections.abc import Callable
from contextlib import closing, suppress
from threading import Lock

from fcars._core.parts import Mined
from fcars._native.running import Run, running
from fcars.batch._executor import Executor, LocalExecutor
from fcars.batch._folder import MAX_PARTS, part_name
from fcars.batch._manifest import Manifest, Unit
from fcars.batch._search import Position, Search

_SECONDS_BETWEEN_SAVES = 10
# A folder is counted before it takes more than this share of the free disk, or this many bytes.
_UNCOUNTED_SHARE, _UNCOUNTED_BYTES = 1 / 8, 16e9
# So many parts, spread over the whole search, tell its size.
_SAMPLE = 16


class _Outgrown(Exception):
    """The folder has become too large to go on without a count."""


class Filling:
    def __init__(
        self,
        search: Search,
        manifest: Manifest,
        cluster: Executor | None,
        may_go_on: Callable[[], None],
        progress: bool,
    ) -> None:
        """`may_go_on` raises once the run has to stop, as when it has lost its lock."""
        self._search, self._folder, self._manifest = search, search.folder, manifest
        self._local = LocalExecutor(search)
        self._executor = cluster or self._local
        self._may_go_on, self._progress = may_go_on, progress
        self._noun = manifest.settings.noun
        # What a step needs of the manifest. Its units would be sent along with every task.
        self._heading = Manifest(manifest.settings, [], manifest.version)
        self._last_save = time.monotonic()
        # The parts that an earlier run left and that are not yet checked, and those that are whole.
        self._unchecked = self._folder.listed_parts()
        self._whole: dict[int, tuple[Unit, int]] = {}
        self._n_results = self._n_bytes = 0
        self._noting = Lock()

    def run(self) -> None:
        self._check()
        if not self._manifest.is_planned or self._missing():
            self._folder.mark_unfinished()
        if not self._manifest.is_planned:
            if self._executor is self._local:
                with suppress(_Outgrown):
                    self._search_and_write()
            self._count()
            self._check()
        self._write_missing()

        listed, expected = self._folder.listed_parts(), range(len(self._manifest.units))
        if absent := set(expected) - listed:
            raise FileNotFoundError(
                f"{len(absent):,} parts were written but are not in {self._folder.name}; "
                "the folder must be on storage that all workers can reach"
            )
        self._may_go_on()
        # Another release may have cut the search otherwise before it was killed.
        for index in listed.difference(expected):
            self._folder.store.remove(part_name(index))

    def _note(self, index: int, unit: Unit, size: int) -> None:
        self._may_go_on()
        with self._noting:
            self._whole[index] = unit, size
            self._n_results += unit.n_concepts or 0
            self._n_bytes += size

    def _missing(self) -> list[tuple[int, Unit, Manifest]]:
        """The tasks for those units whose number is settled, and whose part is not known whole."""
        units = enumerate(self._manifest.units[: self._manifest.n_settled])
        return [(index, unit, self._heading) for index, unit in units if index not in self._whole]

    def _check(self) -> None:
        tasks = [task for task in self._missing() if task[0] in self._unchecked]
        with closing(self._executor.map(Search.check, tasks)) as outcomes:
            for (index, unit, _), size in outcomes:
                self._unchecked.remove(index)
                if size is not None:
                    self._note(index, unit, size)

    def _search_and_write(self) -> None:
        free = self._folder.store.free_bytes()
        most_bytes = min(_UNCOUNTED_SHARE * (free + self._n_bytes), _UNCOUNTED_BYTES)

        def write(number: int, start: list[int], n_results: int, mined: Mined) -> None:
            index, unit = first + number, Unit(tuple(start), n_results)
            if self._n_bytes > most_bytes or index >= MAX_PARTS:
                raise _Outgrown
            task = index, unit, self._heading, Run()
            size = self._search.check(*task) if index in self._unchecked else None
            self._note(index, unit, size or self._search.write(*task, mined))

        def show(_: int) -> None:
            if bar.on_progress:
                bar.on_progress(self._n_results)

        with running(self._search.n_threads, self._progress, unit=self._noun) as bar:
            # Parts are left missing once the search meets too many subsets of one set.
            while not self._manifest.is_planned and not self._missing():
                first, (start, end) = self._manifest.n_settled, self._manifest.stretches()[0]
                self._enter(start, self._search.plan(start, end, write, Run(bar.n_threads, show)))

    def _count(self) -> None:
        """Count the search in rounds, each of which cuts every stretch that is not yet counted."""
        rates = (size / (unit.n_concepts or 1) for unit, size in self._whole.values())
        # The parts so far are all from the start of the search, so only a low estimate is safe.
        least_rate = min(rates, default=0) / 2
        with running(1, self._progress, unit=f"{self._noun} counted") as bar:
            while stretches := self._manifest.stretches():
                # A lone stretch can use all of this machine's threads, but only one of a worker's.
                executor = self._local if len(stretches) == 1 else self._executor
                tasks = [(start, end, None) for start, end in stretches]
                with closing(executor.map(Search.plan, tasks)) as outcomes:
                    for (start, _, _), units in outcomes:
                        self._enter(start, units)
                        self._check_room(least_rate)
                        if bar.on_progress:
                            bar.on_progress(self._manifest.n_concepts)

    def _enter(self, start: Position, units: list[Unit]) -> None:
        """Put its units in the place of a stretch."""
        manifest = self._manifest
        place = manifest.units.index(Unit(start, None))
        manifest.units[place : place + 1] = units
        if len(manifest.units) > MAX_PARTS:
            raise ValueError(
                f"over {manifest.n_concepts:,} {self._noun} would need more than the "
                f"{MAX_PARTS:,} parts that a folder can have; raise min_support"
            )
        if manifest.is_planned or time.monotonic() - self._last_save > _SECONDS_BETWEEN_SAVES:
            self._may_go_on()
            self._folder.write_manifest(manifest, self._search.empty_part())
            self._last_save = time.monotonic()

    def _write_missing(self) -> None:
        missing = self._missing()
        stride = max(len(missing) // _SAMPLE, 1)
        tasks = [task for first in range(stride) for task in missing[first::stride]]
        n_results, n_bytes = self._n_results, self._n_bytes
        with (
            running(1, self._progress, unit=self._noun, total=self._manifest.n_concepts) as bar,
            closing(self._executor.map(Search.write, tasks)) as outcomes,
        ):
            for n_done, ((index, unit, _), size) in enumerate(outcomes, 1):
                self._note(index, unit, size)
                if n_done % _SAMPLE == 0:
                    rate = (self._n_bytes - n_bytes) / max(self._n_results - n_results, 1)
                    # A run that may just fit is given its chance.
                    self._check_room(0.9 * rate)
                if bar.on_progress:
                    bar.on_progress(self._n_results)

    def _check_room(self, bytes_per_result: float) -> None:
        n_results = self._manifest.n_concepts
        need = bytes_per_result * (n_results - self._n_results)
        if need > (free := self._folder.store.free_bytes()):
            raise OSError(
                errno.ENOSPC,
                f"{n_results:,} {self._noun}{'' if self._manifest.is_planned else ' or more'} "
                f"need at least {_size(need)} more, but {_size(free)} is free; "
                "raise min_support, or make room and run again",
                self._folder.name,
            )


def _size(n_bytes: float) -> str:
    return f"{n_bytes / 1e9:,.1f} GB" if n_bytes >= 1e9 else f"{n_bytes / 1e6:.3g} MB"
