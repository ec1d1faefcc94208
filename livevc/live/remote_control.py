"""Commands from `livevc control` to every running copy of livevc.

Each copy listens on a socket in a folder that only its user can open, or on Windows on a named
pipe that only its user can write to, and leaves the address in the data folder.
"""

import json
import os
import queue
import secrets
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from multiprocessing.connection import Client, Connection, Listener
from pathlib import Path
from typing import TypeAlias

from livevc.errors import LivevcError
from livevc.live.commands import NO_ANSWER, SWITCHES, Command, State
from livevc.storage import atomic_write, data_folder

ACTING_SECONDS = 4.0  # a copy drops a command that is older
ANSWER_SECONDS = 5.0  # longer, so that a command that has failed can no longer take effect
POLLING_SECONDS = 1.0  # for the states that decide a toggle
LONGEST_MESSAGE = 1 << 14


# Carries out a command, and says how things then stand.
Handler: TypeAlias = Callable[[Command], State]
Reply: TypeAlias = State | LivevcError


def _registry() -> Path:
    return data_folder() / "running"


def _answer(connection: Connection, handle: Handler) -> None:
    if connection.poll(POLLING_SECONDS):
        command = Command(**json.loads(connection.recv_bytes(LONGEST_MESSAGE)))
        try:
            reply = asdict(handle(command))
        except LivevcError as error:
            reply = {"error": str(error)}
        connection.send_bytes(json.dumps(reply).encode())


def _serve(listener: Listener, handle: Handler, stop: threading.Event) -> None:
    with listener:
        while not stop.is_set():
            with suppress(OSError, EOFError, ValueError, TypeError), listener.accept() as caller:
                _answer(caller, handle)  # type: ignore[arg-type,unused-ignore]


@contextmanager
def serving_commands(handle: Handler) -> Iterator[None]:
    """`handle` is called on a thread of its own."""
    name = f"livevc-{os.getpid()}-{secrets.token_hex(8)}"
    stop = threading.Event()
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
                (_registry() / name).unlink()
            with suppress(OSError):
                Client(address).close()
            thread.join(1)


def _ask(entry: Path, command: Command) -> Reply | None:
    """One copy's reply, or None if it is no longer there. It waits as long as the copy hangs."""
    try:
        connection = Client(os.fsdecode(entry.read_bytes()))
    except (FileNotFoundError, ConnectionRefusedError):
        entry.unlink(missing_ok=True)
        return None
    except OSError as error:
        return LivevcError(f"Cannot reach livevc ({error}); run this as the user who started it.")
    try:
        with connection:
            connection.send_bytes(json.dumps(asdict(command)).encode())
            reply = json.loads(connection.recv_bytes(LONGEST_MESSAGE))
    except (OSError, EOFError):
        return LivevcError(NO_ANSWER) if entry.exists() else None
    return LivevcError(reply["error"]) if "error" in reply else State(**reply)


def _ask_all(name: str, value: str | None, seconds: float) -> Iterator[Reply]:
    """The replies as they come. All are asked at once, so that a hung copy delays no other."""
    start = time.monotonic()
    command = Command(name, value, deadline=start + ACTING_SECONDS)
    entries = list(_registry().glob("livevc-*"))
    replies: queue.SimpleQueue[Reply | None] = queue.SimpleQueue()

    def ask(entry: Path) -> None:
        replies.put(_ask(entry, command))

    for entry in entries:
        threading.Thread(target=ask, args=(entry,), daemon=True).start()
    for _ in entries:
        try:
            reply = replies.get(timeout=max(0.0, start + seconds - time.monotonic()))
        except queue.Empty:
            reply = LivevcError(NO_ANSWER)
        if reply:
            yield reply


def _decide_toggle(name: str) -> str:
    """One value for all copies. If they differ, it is the one that lets less out."""
    safe, unsafe = ("on", "off") if name == "mute" else ("off", "on")
    decision = safe
    for reply in _ask_all("status", None, POLLING_SECONDS):
        if isinstance(reply, State):
            if getattr(reply, SWITCHES[name]) != (safe == "on"):
                return safe
            decision = unsafe
    return decision


def send_command(name: str, value: str | None = None) -> list[Reply]:
    """Each running copy's state afterwards, or why it did nothing."""
    if name in SWITCHES and value == "toggle":
        value = _decide_toggle(name)
    replies = list(_ask_all(name, value, ANSWER_SECONDS))
    if not replies:
        raise LivevcError("livevc is not running; open the window, or start `livevc live`.")
    return replies
