"""Keys as Qt writes them, such as Ctrl+Alt+M, and which action a press stands for."""

import re
from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import NamedTuple, TypeAlias

from livevc.errors import LivevcError

CHORD = re.compile(r"((?:(?:Ctrl|Alt|Shift|Meta)\+)*)(.+)")
CHECK_SECONDS = 0.1  # between looks at whether a key is really still down


class KeyNames(NamedTuple):
    keysym: str
    pynput: str


NAMED_KEYS = {
    "Space": KeyNames("space", "space"),
    "Tab": KeyNames("Tab", "tab"),
    "Return": KeyNames("Return", "enter"),
    "Backspace": KeyNames("BackSpace", "backspace"),
    "Ins": KeyNames("Insert", "insert"),
    "Del": KeyNames("Delete", "delete"),
    "Home": KeyNames("Home", "home"),
    "End": KeyNames("End", "end"),
    "PgUp": KeyNames("Prior", "page_up"),
    "PgDown": KeyNames("Next", "page_down"),
    "Pause": KeyNames("Pause", "pause"),
    "ScrollLock": KeyNames("Scroll_Lock", "scroll_lock"),
    "CapsLock": KeyNames("Caps_Lock", "caps_lock"),
    "Menu": KeyNames("Menu", "menu"),
    **{name: KeyNames(name, name.lower()) for name in ("Left", "Right", "Up", "Down")},
    **{f"F{number}": KeyNames(f"F{number}", f"f{number}") for number in range(1, 25)},
}
# Called with an action, and whether its key has gone down or up.
OnKey: TypeAlias = Callable[[str, bool], None]


class Chord(NamedTuple):
    modifiers: frozenset[str]
    key: str  # one of NAMED_KEYS, or a lower-case letter, a digit or a sign


def parse_chord(text: str) -> Chord:
    match = CHORD.fullmatch(text)
    key = match[2] if match else ""
    if not match or not (key in NAMED_KEYS or (len(key) == 1 and " " < key.lower() <= "ÿ")):
        raise LivevcError(
            f"{text} cannot be a hotkey; use a Latin letter, a digit, or a key such as F9."
        )
    modifiers = frozenset(filter(None, match[1].split("+")))
    return Chord(modifiers, key if key in NAMED_KEYS else key.lower())


class Keyboard:
    """Follows presses and releases. A key is whatever the system knows it by."""

    def __init__(
        self,
        bindings: Mapping[str, tuple[frozenset[str], Hashable]],
        modifiers: Mapping[Hashable, str],
        on_key: OnKey,
    ) -> None:
        self._bindings = bindings
        self._modifiers = modifiers
        self._on_key = on_key
        self.down: dict[Hashable, str | None] = {}  # with the action that each began

    def press(self, key: Hashable) -> None:
        """Other modifiers may be down too, as Shift is for running in a game."""
        held = {self._modifiers.get(each) for each in self.down}
        own = {action: needs for action, (needs, main) in self._bindings.items() if main == key}
        if key not in self.down and (own or key in self._modifiers):
            fitting = [action for action, needs in own.items() if needs <= held]
            self.down[key] = action = max(fitting, key=lambda each: len(own[each]), default=None)
            if action:
                self._on_key(action, True)

    def release(self, keys: Iterable[Hashable]) -> None:
        for key in list(keys):
            if action := self.down.pop(key, None):
                self._on_key(action, False)
