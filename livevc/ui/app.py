"""Running the window as a program."""

import os
import sys
from types import TracebackType

from PyQt6.QtCore import QSize, QTimer
from PyQt6.QtWidgets import QApplication

from livevc.live.quit_signals import on_quit_signal
from livevc.ui.main_window import MainWindow
from livevc.ui.state.app_state import AppState
from livevc.ui.state.background_tasks import explain
from livevc.ui.state.notices import Notice

SIGNAL_MS = 500


def open_window() -> MainWindow:
    """Show the window, and only then begin to load what it needs."""
    # Sharing out pictures this small among threads costs more than drawing them.
    os.environ.setdefault("QT_NO_GUI_THREADPOOL", "1")
    QApplication.setStyle("Fusion")
    window = MainWindow(AppState())
    settings = window.state.settings.current
    if screen := window.screen():
        size = QSize(settings.width, settings.height)
        window.resize(size.boundedTo(screen.availableSize() - QSize(20, 50)))
    window.show_as(settings.compact)
    QTimer.singleShot(0, window.state.open)
    return window


def run_window() -> None:
    application = QApplication(["livevc"])
    window = open_window()

    # Without a hook, PyQt ends the program at the first exception in a slot.
    def report(_kind: type, error: BaseException, _trace: TracebackType | None) -> None:
        window.state.notices.show("failure", Notice(explain(error)))

    sys.excepthook = report
    # Python handles a signal only when it runs, so it is given a turn now and then.
    turns = QTimer()
    turns.timeout.connect(lambda: None)
    turns.start(SIGNAL_MS)
    # Through the event loop, so that a signal that comes before it runs is not lost.
    with on_quit_signal(lambda: QTimer.singleShot(0, application.exit)):
        application.exec()
        is_idle = window.state.close()
    if not is_idle:
        # All is saved, and an ordinary exit would wait for the compiler or for a dead device.
        os._exit(0)
