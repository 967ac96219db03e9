"""Filling a result folder."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import asdict
from typing import TYPE_CHECKING

from fcars._native.arguments import support_threshold, whole_number
from fcars._native.running import count_threads, running
from fcars.baskets._itemsets import Kind, itemset_bounds
from fcars.batch._executor import Executor, LocalExecutor
from fcars.batch._folder import MAX_PARTS, Folder
from fcars.batch._input import digest
from fcars.batch._manifest import Manifest, Settings, Unit
from fcars.batch._search import Search
from fcars.fca._context import Context

if TYPE_CHECKING:
    from distributed import Client

_SECONDS_BETWEEN_SAVES = 10


def write_concepts(
    context: Context,
    directory: str | os.PathLike[str],
    *,
    min_support: float = 0,
    max_intent_size: int | None = None,
    extents: bool = False,
    n_jobs: int | None = -1,
    scheduler: str | Client | None = None,
    progress: bool = False,
) -> int:
    """Write a context's concepts to a folder of Parquet parts, and return their number.

    The run can be killed at any time. The same call resumes it, with any `n_jobs` or `scheduler`.

    Parameters
    ----------
    context : Context
    directory : path
        A new or empty folder, or that of an earlier run with the same context and settings.
    min_support, max_intent_size, n_jobs, progress
        As in `Context.concepts`.
    extents : bool, default=False
        Add the column ``extent``, which is often far larger than the rest.
    scheduler : str or distributed.Client, optional
        Write on this Dask cluster. Its workers must see the folder under the same path.

    Raises
    ------
    FileExistsError
        If the folder holds anything else. It is left as it was.
    BlockingIOError
        If another run is writing to the folder.
    """
    _check_context(context)
    if max_intent_size is not None:
        max_intent_size = whole_number(max_intent_size, "max_intent_size")
    threshold = support_threshold(min_support, context.shape[0])
    settings = Settings(digest(context), threshold, max_intent_size, bool(extents))
    return _fill(Folder(directory), settings, context, n_jobs, scheduler, progress)


def write_itemsets(
    context: Context,
    directory: str | os.PathLike[str],
    min_support: float,
    *,
    kind: Kind = "frequent",
    max_size: int | None = None,
    n_jobs: int | None = -1,
    scheduler: str | Client | None = None,
    progress: bool = False,
) -> int:
    """Write a context's itemsets to a folder of Parquet parts, and return their number.

    `min_support`, `kind` and `max_size` are as in `Context.itemsets`. All else is as in
    `write_concepts`, but the parts' columns are ``items`` and ``support``.
    """
    _check_context(context)
    bounds = itemset_bounds(context, min_support, kind, max_size)
    settings = Settings(digest(context), *bounds, extents=False, kind=kind)
    return _fill(Folder(directory), settings, context, n_jobs, scheduler, progress)


def _check_context(context: object) -> None:
    if not isinstance(context, Context):
        raise TypeError(f"context must be a Context, not {type(context).__name__}")


def _fill(
    folder: Folder,
    settings: Settings,
    context: Context,
    n_jobs: int | None,
    scheduler: str | Client | None,
    progress: bool,
) -> int:
    search = Search(folder, settings, context)
    # Bad names and a bad n_jobs are refused here, before there is a folder.
    empty_part = search.empty_part
    local = LocalExecutor(search, count_threads(n_jobs))

    with ExitStack() as stack:
        if scheduler is not None:
            from fcars.batch._dask import DaskExecutor, connected

            client = stack.enter_context(connected(scheduler))
        stack.enter_context(folder.writing())
        manifest = _resumed(folder, settings)
        folder.remove_leftovers()
        if not folder.has_manifest:
            folder.write_manifest(manifest, empty_part)
        folder.restore_context(context, settings.input_sha256, empty_part)

        executor: Executor = local if scheduler is None else DaskExecutor(client, search)
        _plan(
            manifest, local, executor, lambda: folder.write_manifest(manifest, empty_part), progress
        )
        _write_parts(folder, manifest, executor, progress)
        folder.remove_leftovers()
    return manifest.n_concepts


def _resumed(folder: Folder, settings: Settings) -> Manifest:
    if not folder.has_manifest:
        return Manifest.unplanned(settings)
    manifest = folder.read_manifest()
    if manifest.settings.noun != settings.noun:
        raise FileExistsError(
            f"{folder.name} holds {manifest.settings.noun}, not {settings.noun}; "
            "choose another folder"
        )
    if manifest.settings.input_sha256 != settings.input_sha256:
        raise FileExistsError(
            f"{folder.name} holds the {settings.noun} of another input; choose another folder"
        )
    for name, stored in asdict(manifest.settings).items():
        if stored != (given := getattr(settings, name)):
            option = "max_size" if settings.kind and name == "max_intent_size" else name
            raise FileExistsError(
                f"{folder.name} was started with {option}={stored!r}, not {given!r}; "
                "use that, or choose another folder"
            )
    return manifest


def _plan(
    manifest: Manifest,
    local: Executor,
    executor: Executor,
    save: Callable[[], None],
    progress: bool,
) -> None:
    """Count the search in rounds, each of which cuts every stretch that is not yet counted."""
    noun = manifest.settings.noun
    with running(1, progress, unit=f"{noun} counted") as bar:
        while not manifest.is_planned:
            ends = [unit.start for unit in manifest.units[1:]]
            stretches = [
                (unit.start, end)
                for unit, end in zip(manifest.units, [*ends, None], strict=True)
                if unit.n_concepts is None
            ]
            last_save = time.monotonic()
            # A lone stretch can use all of this machine's threads, but only one of a worker's.
            outcomes = (local if len(stretches) == 1 else executor).map(Search.plan, stretches)
            with closing(outcomes):
                for (start, _), units in outcomes:
                    place = manifest.units.index(Unit(start, None))
                    manifest.units[place : place + 1] = units
                    if len(manifest.units) > MAX_PARTS:
                        raise ValueError(
                            f"over {manifest.n_concepts:,} {noun} would need more than the "
                            f"{MAX_PARTS:,} parts that a folder can have; raise min_support"
                        )
                    if bar.on_progress:
                        bar.on_progress(manifest.n_concepts)
                    if time.monotonic() - last_save > _SECONDS_BETWEEN_SAVES:
                        save()
                        last_save = time.monotonic()
            save()


def _write_parts(folder: Folder, manifest: Manifest, executor: Executor, progress: bool) -> None:
    tasks = [(index, manifest.units[index]) for index in folder.missing_parts(manifest)]
    n_written = manifest.n_concepts - sum(unit.n_concepts or 0 for _, unit in tasks)
    with (
        running(1, progress, unit=manifest.settings.noun, total=manifest.n_concepts) as bar,
        closing(executor.map(Search.write, tasks)) as outcomes,
    ):
        for (_, unit), _ in outcomes:
            n_written += unit.n_concepts
            if bar.on_progress:
                bar.on_progress(n_written)
    if missing := folder.missing_parts(manifest, [index for index, _ in tasks]):
        raise FileNotFoundError(
            f"{len(missing):,} parts were written but are not in {folder.path}; "
            "the folder must be on storage that all workers can reach"
        )
