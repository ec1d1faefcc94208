"""Start, Mute, Bypass and the headline, which the full and the compact window both have."""

from PyQt6.QtCore import QObject
from PyQt6.QtWidgets import QSizePolicy

from livevc.ui.state.app_state import AppState
from livevc.ui.state.running_session import SessionKind
from livevc.ui.state.situation import situation
from livevc.ui.widgets import button, label, restyle, switch


class Switches(QObject):
    def __init__(self, state: AppState, parent: QObject) -> None:
        super().__init__(parent)
        self._state = state
        sessions = state.sessions
        self.start = button("Start", sessions.start_or_stop, "primary")
        self.headline = label(style="headline")
        self.hint = label(style="muted")
        for each in (self.headline, self.hint):
            each.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.mute = switch(
            "Mute", lambda on: sessions.set_switches(muted=on), "mute", "Send out silence."
        )
        self.bypass = switch(
            "Bypass",
            lambda on: sessions.set_switches(bypassed=on),
            "alarm",
            "Send out your real voice, unconverted. It turns off when you stop.",
        )
        for signal in (
            sessions.changed,
            sessions.devices_listed,
            state.library.chosen,
            state.virtual_mic.alarm_changed,
        ):
            signal.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        sessions, now = self._state.sessions, situation(self._state)
        self.headline.setText(now.headline)
        self.hint.setText(now.hint)
        restyle(self.headline, "tone", now.tone)
        restyle(self.start, "running", sessions.is_started)
        self.start.setText("Stop" if sessions.is_started else "Start")
        self.mute.setChecked(sessions.muted)
        self.bypass.setChecked(sessions.bypassed)
        self.bypass.setEnabled(sessions.kind is SessionKind.LIVE)
