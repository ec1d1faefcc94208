"""Hotkeys on Wayland, from the desktop's GlobalShortcuts portal. It has the last word on keys."""

import select
import socket
from collections.abc import Iterator, Mapping
from typing import Any

from jeepney import (
    DBusAddress,
    DBusErrorResponse,
    HeaderFields,
    MatchRule,
    MessageType,
    message_bus,
    new_method_call,
)
from jeepney.io.blocking import open_dbus_connection
from jeepney.wrappers import unwrap_msg
from Xlib.keysymdef import latin1

from livevc.errors import LivevcError
from livevc.hotkeys.chords import NAMED_KEYS, Chord, OnKey

PORTAL = DBusAddress(
    "/org/freedesktop/portal/desktop",
    "org.freedesktop.portal.Desktop",
    "org.freedesktop.portal.GlobalShortcuts",
)
MODIFIERS = {"Ctrl": "CTRL", "Alt": "ALT", "Shift": "SHIFT", "Meta": "LOGO"}
KEYSYMS = {chr(code): name[3:] for name, code in vars(latin1).items() if name.startswith("XK_")}


def _trigger(chord: Chord) -> str:
    key = NAMED_KEYS[chord.key].keysym if chord.key in NAMED_KEYS else KEYSYMS.get(chord.key, "")
    return "+".join([*(MODIFIERS[name] for name in MODIFIERS if name in chord.modifiers), key])


def _messages(bus: Any, stop: socket.socket) -> Iterator[Any]:
    while True:
        try:
            yield bus.receive(timeout=0)
        except TimeoutError:
            if stop in select.select([bus.sock, stop], [], [])[0]:
                return


def _follow(bus: Any, chords: Mapping[str, Chord], on_key: OnKey, stop: socket.socket) -> None:
    leaving = MatchRule(type="signal", sender=message_bus.bus_name, member="NameOwnerChanged")
    leaving.add_arg_condition(0, PORTAL.bus_name)
    for rule in (MatchRule(type="signal", sender=PORTAL.bus_name), leaving):
        bus.send(message_bus.AddMatch(rule))
    options = {"handle_token": ("s", "create"), "session_handle_token": ("s", "livevc")}
    bus.send(new_method_call(PORTAL, "CreateSession", "a{sv}", (options,)))
    shortcuts = [
        (action, {"description": ("s", action), "preferred_trigger": ("s", _trigger(chord))})
        for action, chord in chords.items()
    ]
    session = None
    for message in _messages(bus, stop):
        if message.header.message_type == MessageType.error:
            unwrap_msg(message)
        match message.header.fields.get(HeaderFields.member), message.body:
            case "Response", (code, _) if code:
                raise LivevcError("The desktop did not allow them.")
            case "Response", (_, results) if not session:
                session = results["session_handle"][1]
                body = session, shortcuts, "", {"handle_token": ("s", "bind")}
                bus.send(new_method_call(PORTAL, "BindShortcuts", "oa(sa{sv})sa{sv}", body))
            case "Activated" | "Deactivated" as change, (own, action, *_) if own == session:
                on_key(action, change == "Activated")
            case ("Closed", _) | ("NameOwnerChanged", (_, _, "")):
                raise LivevcError("The desktop has ended them.")


def listen(chords: Mapping[str, Chord], on_key: OnKey, stop: socket.socket) -> None:
    try:
        with open_dbus_connection() as bus:
            _follow(bus, chords, on_key, stop)
    except (DBusErrorResponse, KeyError, OSError, RuntimeError) as error:
        raise LivevcError("This desktop has no portal for global shortcuts.") from error
