"""Orders from `livevc control` to every running copy of livevc.

Each copy listens on a socket in a folder that only its user can open, or on Windows on a named
pipe that only its user can write to, and leaves the address in the data folder.
"""

import json
import os
import secrets
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from multiprocessing.connection import Client, Connection, Listener
from pathlib import Path
from typing import Any, TypeAlias

from livevc.errors import LivevcError
from livevc.storage import atomic_write, data_folder

ANSWER_SECONDS = 5.0
LONGEST_MESSAGE = 1 << 14


@dataclass(frozen=True)
class State:
    voice: str
    muted: bool
    bypassed: bool


# Carries out an order with its value, and says how things then stand.
Handler: TypeAlias = Callable[[str, str | None], State]


def obey(state: State, voices: Sequence[str], order: str, value: str | None) -> State:
    """How things should stand after an order. `voices` are the names of those that work live."""
    if order in ("mute", "bypass") and value in ("on", "off", "toggle"):
        switch = "muted" if order == "mute" else "bypassed"
        on: Any = not getattr(state, switch) if value == "toggle" else value == "on"
        return replace(state, **{switch: on})
    if order in ("next", "previous") and voices:
        step = 1 if order == "next" else -1
        place = voices.index(state.voice) + step if state.voice in voices else 0
        return replace(state, voice=voices[place % len(voices)])
    if order == "voice":
        if value is None or value not in voices:
            raise LivevcError(
                f"There is no voice called {value!r}; choose from {', '.join(voices)}."
            )
        return replace(state, voice=value)
    if order != "status":
        raise LivevcError(f"The running livevc cannot do {order!r}; restart it.")
    return state


def _registry() -> Path:
    return data_folder() / "running"


def _answer(connection: Connection, handle: Handler) -> None:
    if connection.poll(ANSWER_SECONDS):
        order, value = json.loads(connection.recv_bytes(LONGEST_MESSAGE))
        try:
            reply = asdict(handle(order, value))
        except LivevcError as error:
            reply = {"error": str(error)}
        connection.send_bytes(json.dumps(reply).encode())


def _serve(listener: Listener, handle: Handler, stop: threading.Event) -> None:
    with listener:
        while not stop.is_set():
            with suppress(OSError, EOFError, ValueError, TypeError), listener.accept() as caller:
                _answer(caller, handle)  # type: ignore[arg-type,unused-ignore]


@contextmanager
def taking_orders(handle: Handler) -> Iterator[None]:
    """`handle` is called on a thread of its own."""
    name, stop = f"livevc-{os.getpid()}-{secrets.token_hex(8)}", threading.Event()
    with tempfile.TemporaryDirectory(prefix="livevc-", ignore_cleanup_errors=True) as private:
        address = rf"\\.\pipe\{name}" if sys.platform == "win32" else str(Path(private, "control"))
        try:
            listener = Listener(address, backlog=16)
        except OSError as error:
            raise LivevcError(f"Cannot listen at {address} ({error}).") from error
        thread = threading.Thread(target=_serve, args=(listener, handle, stop), daemon=True)
        thread.start()
        try:
            with atomic_write(_registry() / name) as partial:
                partial.write_bytes(os.fsencode(address))
            yield
        finally:
            stop.set()
            with suppress(OSError):
                Client(address).close()
                (_registry() / name).unlink()
            thread.join(1)


def _ask(entry: Path, order: str, value: str | None) -> dict[str, Any] | None:
    """One copy's reply, or None if it is no longer there."""
    try:
        with Client(os.fsdecode(entry.read_bytes())) as connection:
            connection.send_bytes(json.dumps([order, value]).encode())
            if not connection.poll(ANSWER_SECONDS):
                return {"error": "livevc is running, and does not answer; try again."}
            return dict(json.loads(connection.recv_bytes(LONGEST_MESSAGE)))
    except (FileNotFoundError, ConnectionError, EOFError):
        entry.unlink(missing_ok=True)
        return None
    except OSError as error:
        return {"error": f"Cannot reach livevc ({error}); run this as the user who started it."}


def send_order(order: str, value: str | None = None) -> list[State]:
    """Each running copy's state afterwards. All are told, so that a mute leaves none speaking."""
    entries = sorted(_registry().glob("livevc-*"))
    replies = [reply for entry in entries if (reply := _ask(entry, order, value))]
    if not replies:
        raise LivevcError("livevc is not running; open the window, or start `livevc live`.")
    for reply in replies:
        if "error" in reply:
            raise LivevcError(reply["error"])
    return [State(**reply) for reply in replies]
