"""The system-wide hotkeys, and what they do."""

from functools import partial
from typing import TYPE_CHECKING

from PyQt6.QtCore import QObject, pyqtSignal, pyqtSlot

from livevc.hotkeys.listening import Listener
from livevc.live.remote_control import send_command
from livevc.storage import data_folder
from livevc.ui.state.background_tasks import Tasks, ignore
from livevc.ui.state.notices import Notice, Notices
from livevc.ui.state.session_manager import SessionManager
from livevc.ui.state.settings_store import SettingsStore
from livevc.voice.settings import VOICE_KEY

if TYPE_CHECKING:
    from filelock import BaseFileLock

TALK, HUSH = "push-to-talk", "push-to-mute"
TITLES = {
    "mute": "Mute on or off",
    TALK: "Push to talk",
    HUSH: "Push to mute",
    "bypass": "Bypass on or off",
    "next": "Next voice",
}
INSTEAD = "Bind `livevc control` to keys in your desktop's own settings instead."


class Hotkeys(QObject):
    changed = pyqtSignal()
    # These carry the number of their listener, since an old one's may still be on the way.
    _key = pyqtSignal(int, str, bool)
    _failed = pyqtSignal(int, str)

    def __init__(
        self, tasks: Tasks, notices: Notices, settings: SettingsStore, sessions: SessionManager
    ) -> None:
        super().__init__()
        self._tasks = tasks
        self._notices = notices
        self._settings = settings
        self._sessions = sessions
        self.active: dict[str, str] = {}
        self.problem = ""
        self._held: set[str] = set()
        self._listener: Listener | None = None
        self._number = 0
        self._lead: BaseFileLock | None = None
        self._key.connect(self._act)
        self._failed.connect(self._fail)
        self._follow_holds()

    def open(self) -> None:
        """Listen for the keys in the settings. With none, the keyboard is not listened to."""
        self.close()
        self.problem = ""
        self._notices.show("hotkeys", None)
        self.active = dict(self._settings.current.keys)
        if self.active:
            heard = (partial(signal.emit, self._number) for signal in (self._key, self._failed))
            self._listener = Listener(self.active, *heard)
        self.changed.emit()

    def close(self) -> None:
        self._number += 1
        if self._listener:
            self._listener.close()
        if self._lead:
            self._lead.release(force=True)
        self._listener = None
        self.active = {}
        self._held.clear()
        self._follow_holds()

    def follow_settings(self) -> None:
        """After a favourite is renamed or removed."""
        if self._listener and self.active != self._settings.current.keys:
            self.open()

    def _follow_holds(self) -> None:
        must_hold = TALK in self._settings.current.keys
        self._sessions.hold_silent(HUSH in self._held or (must_hold and TALK not in self._held))

    @pyqtSlot(int, str)
    def _fail(self, number: int, problem: str) -> None:
        if number == self._number:
            self.close()
            self.problem = f"System-wide hotkeys do not work. {problem} {INSTEAD}"
            if TALK in self._settings.current.keys:
                self.problem += " Nothing goes out until push to talk works, or its key is cleared."
            self._notices.show("hotkeys", Notice(self.problem, "warning", ("Try again", self.open)))
            self.changed.emit()

    def _leads(self) -> bool:
        """Every window hears a key, and a toggle must be decided once. So one tells them all."""
        from filelock import FileLock, Timeout  # slow to load

        self._lead = self._lead or FileLock(data_folder() / "running" / "hotkeys.lock")
        try:
            return self._lead.is_locked or bool(self._lead.acquire(blocking=False))
        except Timeout:
            return False

    @pyqtSlot(int, str, bool)
    def _act(self, number: int, action: str, is_down: bool) -> None:
        if number != self._number:
            return
        if action in (TALK, HUSH):
            self._held = self._held | {action} if is_down else self._held - {action}
            self._follow_holds()
        elif is_down and self._leads():
            is_voice = action.startswith(VOICE_KEY)
            command = ("voice", action.removeprefix(VOICE_KEY)) if is_voice else (action, "toggle")
            self._tasks.start_job(lambda _: send_command(*command), ignore)
