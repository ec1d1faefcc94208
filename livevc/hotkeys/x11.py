"""Hotkeys on X11, from XInput's raw events, which come even while a game has grabbed the keys."""

import select
import socket
import struct
from collections.abc import Mapping
from contextlib import closing
from typing import Any

from Xlib import XK, error
from Xlib.display import Display
from Xlib.ext import ge, xinput

from livevc.errors import LivevcError
from livevc.hotkeys.chords import CHECK_SECONDS, NAMED_KEYS, Chord, Keyboard, OnKey

MODIFIERS = {"Control": "Ctrl", "Alt": "Alt", "Shift": "Shift", "Super": "Meta"}


def _keyboard(display: Any, chords: Mapping[str, Chord], on_key: OnKey) -> Keyboard:
    def code(key: str) -> int:
        keysym = XK.string_to_keysym(NAMED_KEYS[key].keysym) if key in NAMED_KEYS else ord(key)
        if not (found := display.keysym_to_keycode(keysym)):
            raise LivevcError(f"This keyboard has no key {key}; choose another.")
        return found

    modifiers = {
        display.keysym_to_keycode(XK.string_to_keysym(f"{keysym}_{side}")): name
        for keysym, name in MODIFIERS.items()
        for side in "LR"
    }
    bindings = {action: (chord.modifiers, code(chord.key)) for action, chord in chords.items()}
    return Keyboard(bindings, modifiers, on_key)


def _follow(display: Any, keyboard: Keyboard, stop: socket.socket) -> None:
    while True:
        while display.pending_events():
            event = display.next_event()
            if event.type == ge.GenericEventCode:
                _device, _time, code = struct.unpack_from("=HII", event.data)
                if event.evtype == xinput.RawKeyPress:
                    keyboard.press(code)
                else:
                    keyboard.release([code])
        ready, _, _ = select.select(
            [display, stop], [], [], CHECK_SECONDS if keyboard.down else None
        )
        if stop in ready:
            return
        if not ready:
            bits = int.from_bytes(bytes(display.query_keymap()), "little")
            keyboard.release(code for code in keyboard.down if not bits >> code & 1)  # type: ignore[operator]


def listen(chords: Mapping[str, Chord], on_key: OnKey, stop: socket.socket) -> None:
    try:
        with closing(Display()) as display:
            if not display.has_extension(xinput.extname):
                raise LivevcError("This X server has no XInput.")
            opcode = display.display.get_extension_major(xinput.extname)
            # Before 2.1, a grab holds raw events back.
            xinput.XIQueryVersion(
                display=display.display, opcode=opcode, major_version=2, minor_version=2
            )
            keys = xinput.RawKeyPressMask | xinput.RawKeyReleaseMask
            display.screen().root.xinput_select_events([(xinput.AllMasterDevices, keys)])
            _follow(display, _keyboard(display, chords, on_key), stop)
    except (error.DisplayError, error.ConnectionClosedError, OSError) as fault:
        raise LivevcError(f"The X server does not answer ({fault}).") from fault
