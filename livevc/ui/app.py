"""Running the window as a program."""

import os
import sys
from types import TracebackType

from PyQt6.QtCore import QSize, QTimer
from PyQt6.QtWidgets import QApplication

from livevc.live.signals import on_quit_signal
from livevc.ui.context import Notice
from livevc.ui.studio import Studio
from livevc.ui.tasks import explain
from livevc.ui.window import Window

SIZE = QSize(1280, 760)
SIGNAL_MS = 500


def open_window() -> Window:
    """Show the window, and only then begin to load what it needs."""
    # Sharing out pictures this small among threads costs more than drawing them.
    os.environ.setdefault("QT_NO_GUI_THREADPOOL", "1")
    QApplication.setStyle("Fusion")
    window = Window(Studio())
    if screen := window.screen():
        window.resize(SIZE.boundedTo(screen.availableSize() - QSize(20, 50)))
    window.show()
    QTimer.singleShot(0, window.studio.open)
    return window


def run_window() -> None:
    application = QApplication(["livevc"])
    window = open_window()

    # Without a hook, PyQt ends the program at the first exception in a slot.
    def report(_kind: type, error: BaseException, _trace: TracebackType | None) -> None:
        window.studio.context.tell("failure", Notice(explain(error)))

    sys.excepthook = report
    # Python handles a signal only when it runs, so it is given a turn now and then.
    turns = QTimer()
    turns.timeout.connect(lambda: None)
    turns.start(SIGNAL_MS)
    # Through the event loop, so that a signal that comes before it runs is not lost.
    with on_quit_signal(lambda: QTimer.singleShot(0, application.exit)):
        application.exec()
        is_idle = window.studio.close()
    if not is_idle:
        # All is saved, and an ordinary exit would wait for the compiler or for a dead device.
        os._exit(0)
