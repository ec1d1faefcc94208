"""The window's state, without its widgets."""

import time
from collections.abc import Callable

from PyQt6.QtCore import QCoreApplication, QEventLoop

from livevc.ui.calls import Calls
from livevc.ui.context import Context
from livevc.ui.file_jobs import FileJobs
from livevc.ui.library import Library
from livevc.ui.orders import Orders
from livevc.ui.speakers import Speakers
from livevc.ui.transport import Transport

CLOSING_SECONDS = 15.0


class Studio:
    def __init__(self) -> None:
        self.context = Context()
        self.library = Library(self.context)
        self.speakers = Speakers(self.context, self.library)
        self.transport = Transport(self.context, self.library, self.speakers)
        self.files = FileJobs(self.context, self.library, self.transport)
        self.calls = Calls(self.context, self.transport)
        self.orders = Orders(self.context, self.library, self.transport, self.calls)

    def open(self) -> None:
        """Begin loading. It all arrives later, by signals."""
        self.library.reload()
        self.speakers.choose(self.context.settings.profile)
        self.transport.list_devices()
        self.calls.open()
        self.orders.open()

    def close(self) -> bool:
        """Stop, and wait until all is saved. False if a thread is still busy."""
        transport, tasks = self.transport, self.context.tasks
        self.orders.close()
        self.calls.close()
        self.files.cancel()
        transport.stop()
        self.speakers.save()
        self.context.save_now()
        # A first compile is not waited for.
        if not _wait_for(lambda: tasks.pending <= transport.warming):
            # A sound system that hangs holds up the task thread, and the saves behind it.
            self.speakers.keeper.save()
            self.context.write_settings(self.context.settings)
        tasks.close()
        return not tasks.pending


def _wait_for(condition: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + CLOSING_SECONDS
    while not condition() and time.monotonic() < deadline:
        QCoreApplication.processEvents(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
        time.sleep(0.01)
    return condition()
