"""Carrying out `livevc control`'s commands, on the window's thread."""

from concurrent.futures import Future
from contextlib import ExitStack

from PyQt6.QtCore import QObject, pyqtSignal, pyqtSlot

from livevc.errors import LivevcError
from livevc.live.remote_control import ANSWER_SECONDS, Command, State, serving_commands, state_after
from livevc.ui.state.notices import Notice, Notices
from livevc.ui.state.session_manager import SessionManager
from livevc.ui.state.virtual_microphone import VirtualMicSwitch
from livevc.ui.state.voice_library import VoiceLibrary


class Hotkeys(QObject):
    _received = pyqtSignal(object, object)

    def __init__(
        self,
        notices: Notices,
        library: VoiceLibrary,
        sessions: SessionManager,
        virtual_mic: VirtualMicSwitch,
    ) -> None:
        super().__init__()
        self._notices = notices
        self._library = library
        self._sessions = sessions
        self._virtual_mic = virtual_mic
        self._listening = ExitStack()
        self._received.connect(self._carry_out)

    def open(self) -> None:
        try:
            self._listening.enter_context(serving_commands(self._hand_over))
        except LivevcError as error:
            self._notices.show("hotkeys", Notice(f"Hotkeys will not work. {error}", "warning"))

    def close(self) -> None:
        self._listening.close()

    def _hand_over(self, command: Command) -> State:
        done: Future[State] = Future()
        self._received.emit(command, done)
        return done.result(ANSWER_SECONDS)

    @property
    def _state(self) -> State:
        state = State(self._library.name, self._sessions.muted, self._sessions.bypassed)
        return state.with_alarm_of(self._virtual_mic.guard)

    @pyqtSlot(object, object)
    def _carry_out(self, command: Command, done: Future[State]) -> None:
        live = [name for name, voice in self._library.voices.items() if not voice.files_only]
        try:
            wanted = state_after(command, self._state, live)
        except LivevcError as error:
            done.set_exception(error)
            return
        self._sessions.set_switches(muted=wanted.muted, bypassed=wanted.bypassed)
        self._library.choose(wanted.voice)
        done.set_result(self._state)
