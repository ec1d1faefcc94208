"""Carrying out `livevc control`'s commands, on the window's thread."""

from concurrent.futures import Future
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path

from PyQt6.QtCore import QObject, pyqtSignal, pyqtSlot

from livevc.errors import LivevcError
from livevc.live.commands import Command, State, state_after
from livevc.live.remote_control import ANSWER_SECONDS, serving_commands
from livevc.ui.state.file_jobs import FileJobs
from livevc.ui.state.notices import Notice, Notices
from livevc.ui.state.running_session import Request, SessionKind
from livevc.ui.state.session_manager import SessionManager
from livevc.ui.state.virtual_microphone import VirtualMicSwitch
from livevc.ui.state.voice_library import VoiceLibrary


class RemoteCommands(QObject):
    _received = pyqtSignal(object, object)

    def __init__(
        self,
        notices: Notices,
        library: VoiceLibrary,
        sessions: SessionManager,
        files: FileJobs,
        virtual_mic: VirtualMicSwitch,
    ) -> None:
        super().__init__()
        self._notices = notices
        self._library = library
        self._sessions = sessions
        self._files = files
        self._virtual_mic = virtual_mic
        self._listening = ExitStack()
        self._received.connect(self._carry_out)

    def open(self) -> None:
        try:
            self._listening.enter_context(serving_commands(self._hand_over))
        except LivevcError as error:
            self._notices.show(
                "control", Notice(f"Hotkeys and `livevc control` will not work. {error}", "warning")
            )

    def close(self) -> None:
        self._listening.close()

    def _hand_over(self, command: Command) -> State:
        done: Future[State] = Future()
        self._received.emit(command, done)
        return done.result(ANSWER_SECONDS)

    @property
    def _state(self) -> State:
        sessions, files = self._sessions, self._files
        is_wanted = bool(sessions.wanted and sessions.wanted.kind is SessionKind.LIVE)
        is_running = is_wanted and sessions.kind is SessionKind.LIVE
        shown = (self._notices.by_topic.get(topic) for topic in ("devices", "voices"))
        state = State(
            self._library.name,
            sessions.muted,
            sessions.bypassed,
            running=is_running,
            starting=is_wanted and not is_running,
            problem=next((notice.text for notice in shown if notice), None),
            recording=str(files.recording_path) if files.is_recording else None,
            controls=asdict(self._library.controls),
        )
        return state.with_alarm_of(self._virtual_mic.guard)

    @pyqtSlot(object, object)
    def _carry_out(self, command: Command, done: Future[State]) -> None:
        before = self._state
        try:
            wanted = state_after(command, before, self._library.live_names)
        except LivevcError as error:
            done.set_exception(error)
            return
        self._sessions.set_switches(muted=wanted.muted, bypassed=wanted.bypassed)
        if wanted.controls != before.controls:
            self._library.set_controls(**wanted.controls)
        self._library.choose(wanted.voice)
        if wanted.recording != before.recording:
            self._files.stop_recording()
            if wanted.recording:
                self._files.record(Path(wanted.recording))
        if command.name == "stop":
            self._sessions.stop()
        elif wanted.starting and not before.starting:
            self._sessions.start(Request(SessionKind.LIVE))
        done.set_result(self._state)
