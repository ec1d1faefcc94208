"""The top of the window: the large Start button, what is going on, and the three switches."""

import time
from pathlib import Path

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QSizePolicy

from livevc.ui.dialogs import questions
from livevc.ui.state.app_state import AppState
from livevc.ui.state.running_session import SessionKind
from livevc.ui.state.session_manager import Request
from livevc.ui.widgets import Card, button, clock, column, font, label, restyle, row, switch

NAME_WIDTH = 150


class Header(Card):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state = state
        sessions = state.sessions
        self.start = button("Start", self._start_or_stop, "primary")
        self.start.setFont(font(1.5, bold=True))
        self.start.setMinimumSize(150, 50)
        self.headline = label(style="headline")
        self.hint = label(style="muted")
        self.headline.setFont(font(1.3, bold=True))
        for each in (self.headline, self.hint):
            each.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.demo = button(
            "Try it without a microphone", lambda: sessions.start(Request(SessionKind.DEMO))
        )
        self.mute = switch(
            "Mute", lambda on: sessions.set_switches(muted=on), tip="Send out silence."
        )
        self.bypass = switch(
            "Bypass",
            lambda on: sessions.set_switches(bypassed=on),
            "alarm",
            "Send out your real voice, unconverted. It turns off when you stop.",
        )
        self.record = switch("Record", self._record, "alarm", "Save what goes out to a file.")
        words = column(self.headline, self.hint, gap=2)
        switches = row(self.demo, self.mute, self.bypass, self.record)
        self.fill(row(self.start, words, switches, gap=16, grow=words), "Start and stop")
        for signal in (
            sessions.changed,
            sessions.devices_listed,
            state.library.chosen,
            state.files.changed,
            state.virtual_mic.alarm_changed,
        ):
            signal.connect(self._refresh)
        sessions.polled.connect(self._show_recording)
        self._refresh()

    def _start_or_stop(self) -> None:
        sessions = self._state.sessions
        if sessions.wanted and sessions.wanted.kind is not SessionKind.PREVIEW:
            sessions.stop()
        else:
            sessions.start(Request(SessionKind.LIVE))

    def _record(self, on: bool) -> None:
        files = self._state.files
        name = Path(time.strftime("livevc %Y-%m-%d %H.%M.%S.wav"))
        if not on:
            files.stop_recording()
        elif path := questions.ask_to_save(self, "Record to", name, questions.WAV):
            files.record(path)
        self._show_recording()

    def _words(self) -> tuple[str, str]:
        sessions = self._state.sessions
        name = self._state.library.name
        wanted = sessions.wanted
        kind = sessions.kind
        name = self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, NAME_WIDTH)
        if exposure := self._state.virtual_mic.exposure:
            return "A call has your real microphone", exposure
        if sessions.compiling:
            then = "It starts as soon as that is done." if wanted else "This happens only once."
            return "Getting ready for this computer", f"It takes about half a minute. {then}"
        if wanted and not kind:
            return "Starting…", "Opening the sound devices."
        if (status := sessions.status) and status.waiting_for and not sessions.bypassed:
            return "Waiting for a sound device", status.waiting_for
        if kind is SessionKind.PREVIEW and wanted:
            return f"A preview of {wanted.name}", "This is the demo clip in that voice."
        if kind is SessionKind.CAPTURE:
            return "Recording for a new voice", "Nothing is going out."
        if kind and sessions.muted:
            return "Muted", "Nothing is going out."
        if sessions.bypassed:
            return "Your real voice is going out", "Bypass is on. Turn it off to convert again."
        if kind is SessionKind.DEMO:
            return f"Playing the demo as {name}", "Try the voices and controls as it plays."
        if kind:
            return f"You are speaking as {name}", "Keep talking; it adapts to you as you go."
        if not (name and all(sessions.devices.values())):
            return "Welcome to livevc", "Speak, and come out in another voice."
        return (
            f"Ready to speak as {name}",
            "Mute is on." if sessions.muted else "Press Start and talk.",
        )

    def _refresh(self) -> None:
        sessions = self._state.sessions
        has_voice = bool(self._state.library.voice)
        is_running = bool(sessions.wanted and sessions.wanted.kind is not SessionKind.PREVIEW)
        headline, hint = self._words()
        self.headline.setText(headline)
        self.hint.setText(hint)
        is_bypassed = sessions.bypassed and not sessions.muted
        restyle(self.headline, "alarm", is_bypassed or bool(self._state.virtual_mic.exposure))
        restyle(self.start, "running", is_running)
        self.start.setText("Stop" if is_running else "Start")
        self.demo.setEnabled(has_voice and not is_running)
        self.mute.setChecked(sessions.muted)
        self.bypass.setChecked(sessions.bypassed)
        self.bypass.setEnabled(sessions.kind is SessionKind.LIVE)
        can_record = sessions.kind in (SessionKind.LIVE, SessionKind.DEMO)
        self.record.setEnabled(can_record or bool(self._state.files.recorder))
        self._show_recording()

    def _show_recording(self) -> None:
        recorder = self._state.files.recorder
        self.record.setChecked(bool(recorder))
        self.record.setText(f"Recording {clock(recorder.seconds)}" if recorder else "Record")
