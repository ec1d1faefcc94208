import pytest

from livevc import LivevcError
from livevc.hotkeys.chords import Chord, Keyboard, parse_chord


@pytest.mark.parametrize(
    ("text", "modifiers", "key"),
    [("F9", [], "F9"), ("Ctrl+Alt+M", ["Ctrl", "Alt"], "m"), ("Ctrl++", ["Ctrl"], "+")],
)
def test_keys_are_read_as_qt_writes_them(text, modifiers, key):
    assert parse_chord(text) == Chord(frozenset(modifiers), key)


@pytest.mark.parametrize("text", ["", "Ctrl+", "Launch Mail", "Ctrl+Ж", "A, B"])
def test_a_key_that_cannot_be_heard_is_refused(text):
    with pytest.raises(LivevcError, match="cannot be a hotkey"):
        parse_chord(text)


def test_the_closest_chord_acts_once_and_ends_with_its_key():
    heard = []
    bindings = {"talk": (frozenset(), "m"), "mute": (frozenset(["Ctrl"]), "m")}
    keyboard = Keyboard(bindings, {"c": "Ctrl", "s": "Shift"}, lambda *event: heard.append(event))
    for key in "smmx":
        keyboard.press(key)
    assert list(keyboard.down) == ["s", "m"]
    keyboard.release("m")
    for key in "cm":
        keyboard.press(key)
    keyboard.release("cm")
    assert heard == [("talk", True), ("talk", False), ("mute", True), ("mute", False)]
