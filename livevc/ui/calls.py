"""The window's switch for the virtual microphone, and the alarm about its listeners."""

import sys
from contextlib import ExitStack

from PyQt6.QtCore import QObject, QTimer, pyqtSignal

from livevc.audio import virtual
from livevc.live.listener_guard import ListenerGuard, guarding_listeners
from livevc.ui.context import Context, Notice
from livevc.ui.tasks import ignore
from livevc.ui.transport import Transport

POLL_MS = 100


class Calls(QObject):
    alarm_changed = pyqtSignal()

    def __init__(self, context: Context, transport: Transport) -> None:
        super().__init__()
        self._context = context
        self._transport = transport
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
        if self._context.settings.virtual_mic:
            self._start_guarding()
            self._context.tasks.run(virtual.virtual_microphone, ignore, self._complain)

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
            self._context.tell("alarm", Notice(alarm, urgent=True) if alarm else None)
            self.alarm_changed.emit()

    def switch(self, on: bool) -> None:
        """Turning it off leaves the microphone there, silent."""
        self._context.tell("calls", None)
        if on:
            self._context.tasks.run(virtual.virtual_microphone, self._found, self._complain)
        else:
            self._transport.reroute(virtual_mic=False)

    def remove(self) -> None:
        if self._context.settings.virtual_mic:
            self._transport.stop()
            self.switch(False)
        self._context.tasks.run(virtual.remove_virtual_microphone, self._removed, self._complain)

    def _found(self, microphone: virtual.VirtualMicrophone) -> None:
        self._start_guarding()
        self._transport.reroute(virtual_mic=True)
        text = f"In your call or game, choose “{microphone.name}” as the microphone."
        self._context.tell("calls", Notice(text, "info"))

    def _removed(self, _was_there: bool) -> None:
        self.close()
        self._context.tell("calls", Notice(f"The {virtual.NAME} is gone.", "info"))
        self._transport.list_devices()

    def _complain(self, problem: str) -> None:
        self._context.tell("calls", Notice(problem))
        self._transport.devices_listed.emit()
