"""The top of the window: the large Start button, what is going on, and the three switches."""

import time
from pathlib import Path

from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QSizePolicy

from livevc.ui import dialogs
from livevc.ui.studio import Studio
from livevc.ui.takes import Kind
from livevc.ui.transport import Request
from livevc.ui.widgets import Card, button, column, font, label, restyle, row, switch

NAME_WIDTH = 150


def clock(seconds: float) -> str:
    return f"{int(seconds // 60)}:{int(seconds % 60):02}"


class Header(Card):
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._studio, transport = studio, studio.transport
        self.start = button("Start", self._start_or_stop, "primary")
        self.start.setFont(font(1.5, bold=True))
        self.start.setMinimumSize(150, 50)
        self.headline, self.hint = label(style="headline"), label(style="muted")
        self.headline.setFont(font(1.3, bold=True))
        for each in (self.headline, self.hint):
            each.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.demo = button(
            "Try it without a microphone", lambda: transport.start(Request(Kind.DEMO))
        )
        self.mute = switch(
            "Mute", lambda on: transport.set_switches(muted=on), tip="Send out silence."
        )
        self.bypass = switch(
            "Bypass",
            lambda on: transport.set_switches(bypassed=on),
            "alarm",
            "Send out your real voice, unconverted. It turns off when you stop.",
        )
        self.record = switch("Record", self._record, "alarm", "Save what goes out to a file.")
        words = column(self.headline, self.hint, gap=2)
        switches = row(self.demo, self.mute, self.bypass, self.record)
        self.fill(row(self.start, words, switches, gap=16, grow=words), "Start and stop")
        for signal in (
            transport.changed,
            transport.devices_listed,
            studio.library.chosen,
            studio.files.changed,
            studio.calls.alarm_changed,
        ):
            signal.connect(self._refresh)
        transport.polled.connect(self._show_recording)
        self._refresh()

    def _start_or_stop(self) -> None:
        transport = self._studio.transport
        if transport.wanted and transport.wanted.kind is not Kind.PREVIEW:
            transport.stop()
        else:
            transport.start(Request(Kind.LIVE))

    def _record(self, on: bool) -> None:
        files, name = self._studio.files, Path(time.strftime("livevc %Y-%m-%d %H.%M.%S.wav"))
        if not on:
            files.stop_recording()
        elif path := dialogs.ask_to_save(self, "Record to", name, dialogs.WAV):
            files.record(path)
        self._show_recording()

    def _words(self) -> tuple[str, str]:
        transport, name = self._studio.transport, self._studio.library.name
        wanted, kind = transport.wanted, transport.kind
        name = self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, NAME_WIDTH)
        if exposure := self._studio.calls.exposure:
            return "A call has your real microphone", exposure
        if transport.compiling:
            then = "It starts as soon as that is done." if wanted else "This happens only once."
            return "Getting ready for this computer", f"It takes about half a minute. {then}"
        if wanted and not kind:
            return "Starting…", "Opening the sound devices."
        if (status := transport.status) and status.waiting_for and not transport.bypassed:
            return "Waiting for a sound device", status.waiting_for
        if kind is Kind.PREVIEW and wanted:
            return f"A preview of {wanted.name}", "This is the demo clip in that voice."
        if kind is Kind.CAPTURE:
            return "Recording for a new voice", "Nothing is going out."
        if kind and transport.muted:
            return "Muted", "Nothing is going out."
        if transport.bypassed:
            return "Your real voice is going out", "Bypass is on. Turn it off to convert again."
        if kind is Kind.DEMO:
            return f"Playing the demo as {name}", "Try the voices and controls as it plays."
        if kind:
            return f"You are speaking as {name}", "Keep talking; it adapts to you as you go."
        if not (name and all(transport.devices.values())):
            return "Welcome to livevc", "Speak, and come out in another voice."
        return (
            f"Ready to speak as {name}",
            "Mute is on." if transport.muted else "Press Start and talk.",
        )

    def _refresh(self) -> None:
        transport, has_voice = self._studio.transport, bool(self._studio.library.voice)
        running = bool(transport.wanted and transport.wanted.kind is not Kind.PREVIEW)
        headline, hint = self._words()
        self.headline.setText(headline)
        self.hint.setText(hint)
        is_bypassed = transport.bypassed and not transport.muted
        restyle(self.headline, "alarm", is_bypassed or bool(self._studio.calls.exposure))
        restyle(self.start, "running", running)
        self.start.setText("Stop" if running else "Start")
        self.demo.setEnabled(has_voice and not running)
        self.mute.setChecked(transport.muted)
        self.bypass.setChecked(transport.bypassed)
        self.bypass.setEnabled(transport.kind is Kind.LIVE)
        can_record = transport.kind in (Kind.LIVE, Kind.DEMO)
        self.record.setEnabled(can_record or bool(self._studio.files.recorder))
        self._show_recording()

    def _show_recording(self) -> None:
        recorder = self._studio.files.recorder
        self.record.setChecked(bool(recorder))
        self.record.setText(f"Recording {clock(recorder.seconds)}" if recorder else "Record")
