"""What every part of the window shares: the settings, the worker threads and the messages."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from PyQt6.QtCore import QObject, QTimer, pyqtSignal

from livevc.ui.settings import Settings, load_settings, save_changes
from livevc.ui.tasks import Tasks

SAVE_DELAY_MS = 500


@dataclass(frozen=True)
class Notice:
    text: str
    tone: Literal["error", "warning", "info"] = "error"
    action: tuple[str, Callable[[], Any]] | None = None  # a button's words, and what it does
    urgent: bool = False  # newer messages do not cover it


class Context(QObject):
    notices_changed = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.notices: dict[str, Notice] = {}  # by topic, the newest last
        self.tasks = Tasks()
        self.tasks.failed.connect(lambda text: self.tell("failure", Notice(text)))
        self.settings, problem = load_settings()
        self._saved = deepcopy(self.settings)
        if problem:
            self.tell("settings", Notice(problem, "warning"))
        self._saving = QTimer(self)
        self._saving.setSingleShot(True)
        self._saving.timeout.connect(self._save)

    def tell(self, topic: str, notice: Notice | None) -> None:
        """Show a message in place of the last on its topic. None withdraws that one."""
        if self.notices.pop(topic, None) or notice:
            self.notices |= {topic: notice} if notice else {}
            self.notices_changed.emit()

    def remember(self, **changes: Any) -> None:
        """Change settings, and save them once the changes pause."""
        vars(self.settings).update(changes)
        self._saving.start(SAVE_DELAY_MS)

    def save_now(self) -> None:
        if self._saving.isActive():
            self._saving.stop()
            self._save()

    def _save(self) -> None:
        self.tasks.run(partial(self.write_settings, deepcopy(self.settings)))

    def write_settings(self, settings: Settings) -> None:
        save_changes(self._saved, settings)
        self._saved = settings
