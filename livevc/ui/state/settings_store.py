"""The settings in use, which are saved in the background as they change."""

from dataclasses import replace
from functools import partial
from typing import Any

from PyQt6.QtCore import QObject, QTimer

from livevc.ui.state.background_tasks import Tasks
from livevc.ui.state.notices import Notice, Notices
from livevc.voice.settings import Settings, load_settings, save_changes

SAVE_DELAY_MS = 500


class SettingsStore(QObject):
    def __init__(self, tasks: Tasks, notices: Notices) -> None:
        super().__init__()
        self._tasks = tasks
        self.current, problem = load_settings()
        self._saved = self.current
        if problem:
            notices.show("settings", Notice(problem, "warning"))
        self._saving = QTimer(self)
        self._saving.setSingleShot(True)
        self._saving.timeout.connect(self._queue_write)

    def change(self, **changes: Any) -> None:
        """They are saved once the changes pause."""
        self.current = replace(self.current, **changes)
        self._saving.start(SAVE_DELAY_MS)

    def save_now(self) -> None:
        if self._saving.isActive():
            self._saving.stop()
            self._queue_write()

    def _queue_write(self) -> None:
        self._tasks.run(partial(self.write, self.current))

    def write(self, settings: Settings) -> None:
        if settings is not self._saved:
            save_changes(self._saved, settings)
            self._saved = settings
