"""The window's switch for the virtual microphone, and the alarm about its listeners."""

import sys
from contextlib import ExitStack

from PyQt6.QtCore import QObject, QTimer, pyqtSignal

from livevc.audio import virtual
from livevc.live.listener_guard import ListenerGuard, guarding_listeners
from livevc.ui.state.background_tasks import Tasks, ignore
from livevc.ui.state.notices import Notice, Notices
from livevc.ui.state.session_manager import SessionManager
from livevc.ui.state.settings_store import SettingsStore

POLL_MS = 100


class VirtualMicSwitch(QObject):
    alarm_changed = pyqtSignal()

    def __init__(
        self, tasks: Tasks, notices: Notices, settings: SettingsStore, sessions: SessionManager
    ) -> None:
        super().__init__()
        self._tasks = tasks
        self._notices = notices
        self._settings = settings
        self._sessions = sessions
        self.guard: ListenerGuard | None = None
        self._guarding = ExitStack()
        self._shown_alarm: str | None = None
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._show_alarm)

    @property
    def exposure(self) -> str | None:
        """Says which call has the real microphone now, if one has."""
        return self.guard.exposure if self.guard else None

    def open(self) -> None:
        """It should be there before a call looks for it, and it does not outlast a restart."""
        if self._settings.current.virtual_mic:
            self._start_guarding()
            self._tasks.run(virtual.virtual_microphone, ignore, self._show_problem)

    def close(self) -> None:
        self._timer.stop()
        self._guarding.close()
        self.guard = None
        self._show_alarm()

    def _start_guarding(self) -> None:
        """It goes on while livevc is stopped or switched away, since a call still listens."""
        if not self.guard and sys.platform == "linux":
            self.guard = self._guarding.enter_context(guarding_listeners())
            self._timer.start(POLL_MS)

    def _show_alarm(self) -> None:
        alarm = self.guard.alarm if self.guard else None
        if alarm != self._shown_alarm:
            self._shown_alarm = alarm
            self._notices.show("alarm", Notice(alarm, urgent=True) if alarm else None)
            self.alarm_changed.emit()

    def switch(self, on: bool) -> None:
        """Turning it off leaves the microphone there, silent."""
        self._notices.show("calls", None)
        if on:
            self._tasks.run(virtual.virtual_microphone, self._found, self._show_problem)
        else:
            self._sessions.change_devices(virtual_mic=False)

    def remove(self) -> None:
        if self._settings.current.virtual_mic:
            self._sessions.stop()
            self.switch(False)
        self._tasks.run(virtual.remove_virtual_microphone, self._removed, self._show_problem)

    def _found(self, microphone: virtual.VirtualMicrophone) -> None:
        self._start_guarding()
        self._sessions.change_devices(virtual_mic=True)
        text = f"In your call or game, choose “{microphone.name}” as the microphone."
        self._notices.show("calls", Notice(text, "info"))

    def _removed(self, _was_there: bool) -> None:
        self.close()
        self._notices.show("calls", Notice(f"The {virtual.NAME} is gone.", "info"))
        self._sessions.list_devices()

    def _show_problem(self, problem: str) -> None:
        self._notices.show("calls", Notice(problem))
        self._sessions.devices_listed.emit()
