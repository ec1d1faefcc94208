"""Long work, item by item: how it tells its caller where it is, and how it uses every core."""

import os
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import AbstractContextManager, ExitStack, suppress
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING, TypeAlias, TypeVar

from threadpoolctl import ThreadpoolController

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

Item = TypeVar("Item")
Result = TypeVar("Result")
# Called with a stage's name and the share of it that is done. It may raise, to cancel the work.
Progress: TypeAlias = Callable[[str, float], None]


def quiet(stage: str, done: float) -> None:
    """The progress that nobody watches."""


def track(progress: Progress, stage: str, items: Sequence[Item]) -> Iterator[Item]:
    for index, item in enumerate(items):
        progress(stage, index / len(items))
        yield item
    progress(stage, 1.0)


def in_background(work: Callable[[], Result]) -> Future[Result]:
    """For a call that may never return. An executor's thread would keep Python from exiting."""
    outcome: Future[Result] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return outcome


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


class _SharedBlasLimit:
    """The limit is the whole process's: the first thread in sets it, and the last out lifts it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._limit = ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._limit.enter_context(_thread_pools().limit(limits=1, user_api="blas"))
            self._users += 1

    def __exit__(self, *_error: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limit.close()


_BLAS_LIMIT = _SharedBlasLimit()


def one_thread() -> AbstractContextManager[None]:
    """For small products: BLAS's other threads would spin for longer than the work takes."""
    return _BLAS_LIMIT


@cache
def _parent_pipe() -> tuple["Connection", "Connection"]:
    """Nothing is sent. Only this process has the writing end, which closes however it dies."""
    from multiprocessing import Pipe

    return Pipe(duplex=False)


def _exit_with_parent(reader: "Connection") -> None:
    def watch() -> None:
        with suppress(EOFError, OSError):
            reader.recv_bytes()
        os._exit(1)

    threading.Thread(target=watch, name="livevc parent watch", daemon=True).start()


def _on_one_thread(work: Callable[[Item], Result], item: Item) -> Result:
    """With more, a product's last bits differ, and a result would depend on the number of jobs."""
    with one_thread():
        return work(item)


def each_in_parallel(
    work: Callable[[Item], Result], items: Sequence[Item], jobs: int, ordered: bool = True
) -> Iterator[Result]:
    """`work` on each item, in `jobs` processes; -1 is one for each core."""
    from joblib import Parallel, delayed  # slow to load, and most commands need none of it

    parallel = Parallel(
        jobs,
        return_as="generator" if ordered else "generator_unordered",
        initializer=_exit_with_parent,
        initargs=(_parent_pipe()[0],),
    )
    return parallel(delayed(_on_one_thread)(work, item) for item in items)


def in_parallel(
    work: Callable[[Item], Result], items: Sequence[Item], jobs: int, progress: Progress, stage: str
) -> list[Result]:
    """All that `each_in_parallel` gives, with its progress."""
    results: list[Result] = []
    progress(stage, 0.0)
    for result in each_in_parallel(work, items, jobs):
        results.append(result)
        progress(stage, len(results) / len(items))
    return results


def ahead_in_parallel(
    work: Callable[[Item], Result], items: Iterable[Item], jobs: int, most_ahead: int
) -> Generator[Result, None, None]:
    """`each_in_parallel`, in order, for results so large that only a few may wait to be taken."""
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    from joblib import effective_n_jobs

    if jobs == 1:
        yield from map(work, items)
        return
    # joblib's own workers take a growing map of the corpus for a leak, and keep starting afresh.
    processes = ProcessPoolExecutor(
        effective_n_jobs(jobs), get_context("spawn"), _exit_with_parent, (_parent_pipe()[0],)
    )
    futures = (processes.submit(work, item) for item in items)
    waiting = deque(islice(futures, most_ahead))
    try:
        while waiting:
            waiting.extend(islice(futures, 1))
            yield waiting.popleft().result()
    finally:
        processes.shutdown(cancel_futures=True)
