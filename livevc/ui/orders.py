"""Carrying out `livevc control`'s orders, on the window's thread."""

from concurrent.futures import Future
from contextlib import ExitStack

from PyQt6.QtCore import QObject, pyqtSignal, pyqtSlot

from livevc.errors import LivevcError
from livevc.live.remote import ANSWER_SECONDS, State, obey, taking_orders
from livevc.ui.context import Context, Notice
from livevc.ui.library import Library
from livevc.ui.transport import Transport


class Orders(QObject):
    _ordered = pyqtSignal(str, object, object)

    def __init__(self, context: Context, library: Library, transport: Transport) -> None:
        super().__init__()
        self._context, self._library, self._transport = context, library, transport
        self._listening = ExitStack()
        self._ordered.connect(self._carry_out)

    def open(self) -> None:
        try:
            self._listening.enter_context(taking_orders(self._hand_over))
        except LivevcError as error:
            self._context.tell("orders", Notice(f"Hotkeys will not work. {error}", "warning"))

    def close(self) -> None:
        self._listening.close()

    def _hand_over(self, order: str, value: str | None) -> State:
        done: Future[State] = Future()
        self._ordered.emit(order, value, done)
        return done.result(2 * ANSWER_SECONDS)

    @property
    def _state(self) -> State:
        return State(self._library.name, self._transport.muted, self._transport.bypassed)

    @pyqtSlot(str, object, object)
    def _carry_out(self, order: str, value: str | None, done: Future[State]) -> None:
        live = [name for name, voice in self._library.voices.items() if not voice.files_only]
        try:
            wanted = obey(self._state, live, order, value)
        except LivevcError as error:
            done.set_exception(error)
            return
        self._library.choose(wanted.voice)
        self._transport.set_switches(muted=wanted.muted, bypassed=wanted.bypassed)
        done.set_result(self._state)
