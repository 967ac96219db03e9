"""Filling a result folder."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from fcars._native.arguments import support_threshold, whole_number
from fcars._native.running import count_threads
from fcars.baskets._itemsets import Kind, itemset_bounds
from fcars.batch._executor import threads
from fcars.batch._filling import Filling
from fcars.batch._folder import Folder
from fcars.batch._input import Input
from fcars.batch._manifest import Job, Manifest, Settings
from fcars.batch._names import as_plain
from fcars.batch._search import Search
from fcars.fca._context import Context

if TYPE_CHECKING:
    from distributed import Client


def write_concepts(
    context: Context,
    directory: str | os.PathLike[str],
    *,
    min_support: float = 0,
    max_intent_size: int | None = None,
    extents: bool = False,
    n_jobs: int | None = -1,
    scheduler: str | Client | None = None,
    storage_options: Mapping[str, Any] | None = None,
    progress: bool = False,
) -> int:
    """Write a context's concepts to a folder of Parquet parts, and return their number.

    The run can be killed at any time. The same call resumes it, with any `n_jobs` or `scheduler`.

    Parameters
    ----------
    context : Context
    directory : path or str
        A new or empty folder, or that of an earlier run with the same context and settings. It
        may be any URL that fsspec can write to, such as ``"s3://bucket/results"``.
    min_support, max_intent_size, n_jobs, progress
        As in `Context.concepts`.
    extents : bool, default=False
        Add the column ``extent``, which is often far larger than the rest.
    scheduler : str or distributed.Client, optional
        Write on this Dask cluster. Its workers must reach the folder by the same path or URL.
    storage_options : dict, optional
        For the URL's file system, as in pandas. They are sent to the workers.

    Raises
    ------
    FileExistsError
        If the folder holds anything else. It is left as it was.
    BlockingIOError
        If another run is writing to the folder.
    OSError
        As soon as it is clear that the result will not fit on the disk.
    """
    _check_context(context)
    if max_intent_size is not None:
        max_intent_size = whole_number(max_intent_size, "max_intent_size")
    threshold = support_threshold(min_support, context.shape[0])
    job = Job(threshold, max_intent_size, bool(extents))
    return _fill(Folder(directory, storage_options), job, context, n_jobs, scheduler, progress)


def write_itemsets(
    context: Context,
    directory: str | os.PathLike[str],
    min_support: float,
    *,
    kind: Kind = "frequent",
    max_size: int | None = None,
    n_jobs: int | None = -1,
    scheduler: str | Client | None = None,
    storage_options: Mapping[str, Any] | None = None,
    progress: bool = False,
) -> int:
    """Write a context's itemsets to a folder of Parquet parts, and return their number.

    `min_support`, `kind` and `max_size` are as in `Context.itemsets`. All else is as in
    `write_concepts`, but the parts' columns are ``items`` and ``support``.
    """
    _check_context(context)
    bounds = itemset_bounds(context, min_support, kind, max_size)
    job = Job(*bounds, extents=False, kind=kind)
    return _fill(Folder(directory, storage_options), job, context, n_jobs, scheduler, progress)


def _check_context(context: object) -> None:
    if not isinstance(context, Context):
        raise TypeError(f"context must be a Context, not {type(context).__name__}")


def _fill(
    folder: Folder,
    job: Job,
    context: Context,
    n_jobs: int | None,
    scheduler: str | Client | None,
    progress: bool,
) -> int:
    n_threads = count_threads(n_jobs)
    if folder.has_manifest and not folder.read_manifest().keeps_types_of_names:
        context = _with_plain_names(context, folder, job)
    search = Search(folder, job, context, n_threads)
    with ExitStack() as stack:
        if n_threads > 1:
            # The miner is prepared while this thread hashes the context.
            pool, run = stack.enter_context(threads(1))
            pool.submit(search.miner, run)
        # Bad names are refused here at the latest, before there is a folder.
        given = Input.of(context)
        settings = Settings(**asdict(job), input_sha256=given.sha256)
        if scheduler is not None:
            from fcars.batch._dask import DaskExecutor, connected

            client = stack.enter_context(connected(scheduler))
        check_lock = stack.enter_context(folder.writing())
        if folder.has_manifest:
            manifest = _resumed(folder, settings)
        else:
            manifest = Manifest.unplanned(settings)
            folder.mark_unfinished()
            folder.write_manifest(manifest, search.empty_part())
        folder.store.remove_leftovers()
        # Only a cluster reads the stored context, so a local search does not wait for it.
        storer, _ = stack.enter_context(threads(1))
        stored = storer.submit(folder.restore_input, given, search.empty_part())
        del given
        if scheduler is not None or n_threads == 1:
            stored.result()

        def check() -> None:
            check_lock()
            if stored.done():
                stored.result()

        cluster = None if scheduler is None else DaskExecutor(client, folder, settings)
        Filling(search, manifest, cluster, check, progress).run()
        stored.result()
        check_lock()
        folder.mark_finished()
    return manifest.n_concepts


def _with_plain_names(context: Context, folder: Folder, job: Job) -> Context:
    """The context as folders of versions 1 and 2 store it."""
    for name in (*context.attributes, *(context.objects if job.extents else ())):
        if str(name) != str(as_plain(name)):
            raise FileExistsError(
                f"{folder.name} is in an older format, which cannot give back the name {name!r}; "
                "choose another folder"
            )
    return Context(context, map(as_plain, context.objects), map(as_plain, context.attributes))


def _resumed(folder: Folder, settings: Settings) -> Manifest:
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
