"""Work off the window's thread. Its results and errors come back on that thread."""

import queue
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from PyQt6.QtCore import QObject, pyqtSignal, pyqtSlot

from livevc.errors import LivevcError
from livevc.progress import Progress


class CancelledError(Exception):
    """Ends a job from inside its progress report."""


def explain(error: BaseException) -> str:
    if isinstance(error, LivevcError):
        return str(error)
    if isinstance(error, OSError):
        return f"Cannot use {error.filename or 'a file'} ({error.strerror or error}); check it."
    # The terminal may have been closed.
    with suppress(OSError):
        traceback.print_exception(error)
    return f"Something unexpected went wrong ({error!r}). Try again, and please report it."


def ignore(*_values: object) -> None:
    """For an outcome that nobody waits for."""


class Job:
    """Long work that is told to stop the next time it reports its progress."""

    def __init__(self) -> None:
        self.stage = ""
        self.done = 0.0
        self.cancelled = False

    def report(self, stage: str, done: float) -> None:
        if self.cancelled:
            raise CancelledError
        self.stage = stage
        self.done = done

    def cancel(self) -> None:
        self.cancelled = True


class Tasks(QObject):
    """Short tasks run in order on one thread, and each job on its own.

    The threads are daemons, as a dead sound server can hold one for ever.
    """

    failed = pyqtSignal(str)  # for work that was given no `failed` of its own
    _finished = pyqtSignal(object, Job)

    def __init__(self) -> None:
        super().__init__()
        self.pending = 0
        self._queue: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self._finished.connect(self._deliver)
        threading.Thread(target=self._serve, name="livevc tasks", daemon=True).start()

    def run(
        self,
        work: Callable[[], Any],
        done: Callable[[Any], Any] = ignore,
        failed: Callable[[str], Any] | None = None,
    ) -> None:
        self.pending += 1
        self._queue.put(partial(self._attempt, work, done, failed, Job()))

    def start_job(
        self,
        work: Callable[[Progress], Any],
        done: Callable[[Any], Any],
        failed: Callable[[str], Any] | None = None,
    ) -> Job:
        """Once cancelled, a job calls neither `done` nor `failed`."""
        job = Job()
        self.pending += 1
        arguments = (partial(work, job.report), done, failed, job)
        threading.Thread(target=self._attempt, args=arguments, daemon=True).start()
        return job

    def close(self) -> None:
        self._queue.put(None)

    def _serve(self) -> None:
        while task := self._queue.get():
            task()

    def _attempt(
        self,
        work: Callable[[], Any],
        done: Callable[[Any], Any],
        failed: Callable[[str], Any] | None,
        job: Job,
    ) -> None:
        outcome: Callable[[], Any]
        try:
            outcome = partial(done, work())
        except CancelledError:
            outcome = ignore
        except Exception as error:
            outcome = partial(failed or self.failed.emit, explain(error))
        self._finished.emit(outcome, job)

    @pyqtSlot(object, Job)
    def _deliver(self, outcome: Callable[[], Any], job: Job) -> None:
        self.pending -= 1
        if not job.cancelled:
            outcome()
