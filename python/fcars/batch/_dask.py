"""Running a search's steps on a Dask cluster."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

from fcars._extras import needs_extra
from fcars._native.running import Run
from fcars.batch._executor import Outcomes, Task
from fcars.batch._folder import Folder
from fcars.batch._manifest import Settings
from fcars.batch._search import Search

with needs_extra("dask", "a scheduler"):
    from distributed import Client, KilledWorker, as_completed, get_worker
    from distributed.comm.core import CommClosedError

_CONNECT_SECONDS = 10


@contextmanager
def connected(scheduler: str | Client) -> Iterator[Client]:
    """The given client, or one for the given address that is closed afterwards."""
    if isinstance(scheduler, Client):
        yield scheduler
        return
    # Given no address, Dask would start a cluster of its own.
    if not isinstance(scheduler, str) or not scheduler:
        raise TypeError(f"scheduler must be an address or a Dask Client, not {scheduler!r}")
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except OSError as error:
        raise ConnectionError(f"no Dask scheduler answers at {scheduler}") from error
    with client:
        yield client


def _load(folder: Folder, settings: Settings) -> Search:
    try:
        context = folder.read_input(settings.input_sha256).context()
    except FileNotFoundError:
        raise FileNotFoundError(
            f"a worker cannot see {folder.name}; the folder must be on storage that all can reach"
        ) from None
    return Search(folder, settings, context, get_worker().state.nthreads)


class DaskExecutor:
    def __init__(self, client: Client, folder: Folder, settings: Settings) -> None:
        if not client.nthreads():
            warnings.warn("the Dask cluster has no workers; waiting for one", stacklevel=3)
        self._client = client
        # A task and not scattered data, so that Dask can make it again after losing a worker.
        self._search = client.submit(_load, folder, settings, pure=False)

    def map(self, step: Callable[..., Any], tasks: Sequence[Task]) -> Outcomes:
        futures = {}
        try:
            for task in tasks:
                futures[self._client.submit(step, self._search, *task, Run(), pure=False)] = task
            for future in as_completed(futures, loop=self._client.loop):
                yield futures[future], future.result()
        except KilledWorker as error:
            raise ConnectionError(
                "several Dask workers died on the same unit; give each thread more memory, "
                "and run again to resume"
            ) from error
        except Exception as error:
            # Which error a lost scheduler gives depends on the moment, and on Dask's version.
            is_lost = isinstance(error, CancelledError | CommClosedError)
            if not is_lost and self._client.status == "running":
                raise
            raise ConnectionError("lost the Dask scheduler; run again to resume") from error
        finally:
            for future in futures:
                future.release()
