"""Running a search's steps on this machine's threads."""

from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from threading import Event
from typing import Any, Protocol, TypeAlias

from fcars._native.running import Run
from fcars.batch._search import Search

Task: TypeAlias = tuple[Any, ...]
Outcomes: TypeAlias = Generator[tuple[Task, Any], None, None]


class Executor(Protocol):
    def map(self, step: Callable[..., Any], tasks: Sequence[Task]) -> Outcomes:
        """Each task with ``step(search, *task, run)``, as it ends. Closing this drops the rest."""


@contextmanager
def threads(n_threads: int, n_tasks: int = 1) -> Iterator[tuple[ThreadPoolExecutor, Run]]:
    """A pool, and the `Run` for each of its tasks. Leaving the block stops them."""
    stopped = Event()

    def stop_if_asked(_: int) -> None:
        if stopped.is_set():
            raise CancelledError

    pool = ThreadPoolExecutor(n_threads)
    try:
        yield pool, Run(max(n_threads // max(n_tasks, 1), 1), stop_if_asked)
    finally:
        stopped.set()
        pool.shutdown(cancel_futures=True)


class LocalExecutor:
    def __init__(self, search: Search) -> None:
        self._search = search

    def map(self, step: Callable[..., Any], tasks: Sequence[Task]) -> Outcomes:
        with threads(self._search.n_threads, len(tasks)) as (pool, run):
            futures = {pool.submit(step, self._search, *task, run): task for task in tasks}
            for future in as_completed(futures):
                yield futures[future], future.result()
