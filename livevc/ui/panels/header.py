"""The top of the window: the large Start button, what is going on, and the three switches."""

from livevc.live.recorder import dated_name
from livevc.ui.dialogs import questions
from livevc.ui.panels.switches import Switches
from livevc.ui.state.app_state import AppState
from livevc.ui.state.running_session import Request, SessionKind
from livevc.ui.widgets import Card, button, clock, column, font, row, switch


class Header(Card):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state = state
        sessions, switches = state.sessions, Switches(state, self)
        self.start, self.mute, self.bypass = switches.start, switches.mute, switches.bypass
        self.headline, self.hint = switches.headline, switches.hint
        self.start.setFont(font(1.5, bold=True))
        self.start.setMinimumSize(150, 50)
        self.headline.setFont(font(1.3, bold=True))
        self.demo = button(
            "Try it without a microphone", lambda: sessions.start(Request(SessionKind.DEMO))
        )
        self.record = switch("Record", self._record, "alarm", "Save what goes out to a file.")
        words = column(self.headline, self.hint, gap=2)
        others = row(self.demo, self.mute, self.bypass, self.record)
        self.fill(row(self.start, words, others, gap=16, grow=words), "Start and stop")
        for signal in (sessions.changed, state.library.chosen, state.files.changed):
            signal.connect(self._refresh)
        sessions.polled.connect(self._show_recording)
        self._refresh()

    def _record(self, on: bool) -> None:
        files = self._state.files
        if not on:
            files.stop_recording()
        elif path := questions.ask_to_save(self, "Record to", dated_name(), questions.WAV):
            files.record(path)
        self._show_recording()

    def _refresh(self) -> None:
        sessions = self._state.sessions
        self.demo.setEnabled(bool(self._state.library.voice) and not sessions.is_started)
        can_record = sessions.kind in (SessionKind.LIVE, SessionKind.DEMO)
        self.record.setEnabled(can_record or bool(self._state.files.recorder))
        self._show_recording()

    def _show_recording(self) -> None:
        recorder = self._state.files.recorder
        self.record.setChecked(bool(recorder))
        self.record.setText(f"Recording {clock(recorder.seconds)}" if recorder else "Record")
