"""Hotkeys on Windows and macOS, from pynput's hook."""

import ctypes
import queue
import select
import socket
import sys
from collections.abc import Hashable, Mapping
from contextlib import suppress
from typing import Any

from pynput.keyboard import Key, KeyCode, Listener

from livevc.errors import LivevcError
from livevc.hotkeys.chords import CHECK_SECONDS, NAMED_KEYS, Chord, Keyboard, OnKey

# On macOS, Qt calls the Command key Ctrl.
CONTROL, COMMAND = ("Meta", "Ctrl") if sys.platform == "darwin" else ("Ctrl", "Meta")
MODIFIERS = {Key.ctrl: CONTROL, Key.cmd: COMMAND, Key.alt: "Alt", Key.shift: "Shift"}


def _is_down(code: int) -> bool:
    """A lock screen, or a program with higher rights, keeps a release from the hook."""
    if sys.platform == "win32":
        return bool(ctypes.windll.user32.GetAsyncKeyState(code) & 0x8000)
    import Quartz

    return Quartz.CGEventSourceKeyState(Quartz.kCGEventSourceStateCombinedSessionState, code)


def _key(name: str) -> Any:
    if name not in NAMED_KEYS:
        return KeyCode.from_char(name)
    if not hasattr(Key, NAMED_KEYS[name].pynput):
        raise LivevcError(f"This keyboard has no key {name}; choose another.")
    return getattr(Key, NAMED_KEYS[name].pynput)


def listen(chords: Mapping[str, Chord], on_key: OnKey, stop: socket.socket) -> None:
    # The system's keyboard waits for the hook, so that only passes events on.
    events: queue.SimpleQueue[tuple[Any, bool]] = queue.SimpleQueue()
    hook = Listener(lambda key: events.put((key, True)), lambda key: events.put((key, False)))
    bindings = {
        action: (chord.modifiers, hook.canonical(_key(chord.key)))
        for action, chord in chords.items()
    }
    keyboard = Keyboard(bindings, MODIFIERS, on_key)
    codes: dict[Hashable, int] = {}
    with hook:
        if not getattr(hook, "IS_TRUSTED", True):
            raise LivevcError("Allow livevc under Privacy & Security > Accessibility.")
        while not select.select([stop], [], [], 0)[0]:
            if not hook.is_alive():
                raise LivevcError("The system has ended them.")
            with suppress(queue.Empty):
                raw, is_press = events.get(timeout=CHECK_SECONDS)
                key = hook.canonical(raw)
                if not is_press:
                    keyboard.release([key])
                elif raw is not None:
                    codes[key] = getattr(raw, "value", raw).vk
                    keyboard.press(key)
                continue
            keyboard.release(key for key in keyboard.down if not _is_down(codes[key]))
