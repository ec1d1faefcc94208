"""Listening for hotkeys, on a thread, in whatever way this system has."""

import os
import socket
import sys
import threading
from collections.abc import Callable, Mapping
from importlib import import_module

from livevc.errors import LivevcError
from livevc.hotkeys.chords import OnKey, parse_chord


def _system() -> str:
    if sys.platform in ("win32", "darwin"):
        return "hooks"
    # Under Wayland, the X server hears keys only while one of its own windows has the focus.
    if os.environ.get("WAYLAND_DISPLAY"):
        return "portal"
    if os.environ.get("DISPLAY"):
        return "x11"
    raise LivevcError("There is no desktop that gives them.")


class Listener:
    """`keys` are by action. After `on_problem` no key is heard, not even a held one's release."""

    def __init__(
        self, keys: Mapping[str, str], on_key: OnKey, on_problem: Callable[[str], None]
    ) -> None:
        self._stopping, stop = socket.socketpair()

        def run() -> None:
            try:
                with stop:
                    chords = {action: parse_chord(text) for action, text in keys.items()}
                    import_module(f"livevc.hotkeys.{_system()}").listen(chords, on_key, stop)
            except LivevcError as error:
                on_problem(str(error))
            # However it ends, push-to-talk must fall silent.
            except Exception as error:
                on_problem(f"Listening for them failed ({error!r}).")

        self._thread = threading.Thread(target=run, name="livevc hotkeys", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._stopping.close()
        self._thread.join(1)
