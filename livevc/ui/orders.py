"""Carrying out `livevc control`'s commands, on the window's thread."""

from concurrent.futures import Future
from contextlib import ExitStack

from PyQt6.QtCore import QObject, pyqtSignal, pyqtSlot

from livevc.errors import LivevcError
from livevc.live.remote import ANSWER_SECONDS, Command, State, serving_commands, state_after
from livevc.ui.calls import Calls
from livevc.ui.context import Context, Notice
from livevc.ui.library import Library
from livevc.ui.transport import Transport


class Orders(QObject):
    _received = pyqtSignal(object, object)

    def __init__(
        self, context: Context, library: Library, transport: Transport, calls: Calls
    ) -> None:
        super().__init__()
        self._context = context
        self._library = library
        self._transport = transport
        self._calls = calls
        self._listening = ExitStack()
        self._received.connect(self._carry_out)

    def open(self) -> None:
        try:
            self._listening.enter_context(serving_commands(self._hand_over))
        except LivevcError as error:
            self._context.tell("hotkeys", Notice(f"Hotkeys will not work. {error}", "warning"))

    def close(self) -> None:
        self._listening.close()

    def _hand_over(self, command: Command) -> State:
        done: Future[State] = Future()
        self._received.emit(command, done)
        return done.result(ANSWER_SECONDS)

    @property
    def _state(self) -> State:
        state = State(self._library.name, self._transport.muted, self._transport.bypassed)
        return state.with_alarm_of(self._calls.guard)

    @pyqtSlot(object, object)
    def _carry_out(self, command: Command, done: Future[State]) -> None:
        live = [name for name, voice in self._library.voices.items() if not voice.files_only]
        try:
            wanted = state_after(command, self._state, live)
        except LivevcError as error:
            done.set_exception(error)
            return
        self._transport.set_switches(muted=wanted.muted, bypassed=wanted.bypassed)
        self._library.choose(wanted.voice)
        done.set_result(self._state)
