"""The window during a game or a call: hotkeys, commands, the tray and the compact window."""

import json
from dataclasses import replace
from functools import partial

import pytest
from PyQt6.QtCore import Qt
from PyQt6.QtGui import QKeySequence
from Xlib import XK, X
from Xlib.display import Display

from livevc.audio.files import read_audio
from livevc.cli.main import main
from livevc.hotkeys import x11
from livevc.progress import in_background
from livevc.ui.dialogs.hotkeys import HotkeysDialog
from livevc.ui.state.running_session import SessionKind
from livevc.voice.settings import Settings, load_settings
from tests.ui.conftest import DEVICE, runs_under_xvfb

USUAL = Settings(input=DEVICE, output=DEVICE, block=1024)


def is_muted(user):
    return bool(user.sessions.running.session._engine._memory["controls"]["mute"])


class Game:
    """Another program's window, which has the focus and has grabbed the keyboard."""

    def __init__(self):
        self.display = display = Display()
        window = display.screen().root.create_window(0, 0, 99, 99, 0, X.CopyFromParent)
        window.map()
        window.set_input_focus(X.RevertToParent, X.CurrentTime)
        grab = window.grab_keyboard(False, X.GrabModeAsync, X.GrabModeAsync, X.CurrentTime)
        assert grab == X.GrabSuccess

    def keys(self, kind, *names):
        for name in names:
            self.display.xtest_fake_input(
                kind, self.display.keysym_to_keycode(XK.string_to_keysym(name))
            )
        self.display.sync()

    def tap(self, *names):
        self.keys(X.KeyPress, *names)
        self.keys(X.KeyRelease, *reversed(names))


def test_hotkeys_work_while_a_game_has_the_keyboard(request, qapp, monkeypatch):
    if not runs_under_xvfb(request):
        return
    user = request.getfixturevalue("user")
    keyboards, follow = [], x11._follow
    monkeypatch.setattr(x11, "_follow", lambda *each: (keyboards.append(each[1]), follow(*each)))
    window = user.open()
    user.state.library.toggle_favourite("oak")
    user.menu("Hotkeys…")
    dialog = user.dialog(HotkeysDialog)
    keys = {"mute": "Ctrl+M", "push-to-talk": "F9", "push-to-mute": "F10", "bypass": "F9"}
    for action, text in (keys | {"next": "Alt+Space", "voice:oak": "Ctrl+Alt+1"}).items():
        dialog.boxes[action].setKeySequence(QKeySequence(text))
    user.click(dialog.save)
    assert "F9 is set twice" in dialog.problem.text()
    dialog.boxes["bypass"].setKeySequence(QKeySequence("F11"))
    user.click(dialog.save)
    user.start()
    user.until(lambda: keyboards)
    assert is_muted(user) and window.header.headline.text() == "Hold F9 to talk"
    assert window.menus.by_text["Mute"].shortcut().isEmpty()

    game = Game()
    for kind, names, muted in [
        (X.KeyPress, ["Shift_L", "F9"], False),
        (X.KeyPress, ["F10"], True),
        (X.KeyRelease, ["F10", "Shift_L"], False),
    ]:
        game.keys(kind, *names)
        user.until(lambda muted=muted: is_muted(user) == muted)
    for names, has_acted in [
        (["Control_R", "m"], lambda: is_muted(user)),
        (["Control_L", "m"], lambda: not is_muted(user)),
        (["F11"], lambda: user.sessions.bypassed),
        (["Alt_L", "space"], lambda: user.state.library.name == "alder"),
        (["Control_L", "Alt_L", "1"], lambda: user.state.library.name == "oak"),
    ]:
        game.tap(*names)
        user.until(has_acted)
    game.keys(X.KeyRelease, "F9")
    user.until(partial(is_muted, user))
    assert game.display.pending_events(), "the game must get the keys too"

    # A press whose release never comes.
    talking = []
    user.sessions.changed.connect(lambda: talking.append(not user.sessions.is_silent))
    keyboards[-1].press(game.display.keysym_to_keycode(XK.XK_F9))
    game.tap("x")
    user.until(lambda: any(talking) and is_muted(user))


def test_without_hotkeys_it_says_so_and_push_to_talk_stays_silent(user, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    replace(USUAL, keys={"push-to-talk": "F9"}, starts_at_launch=True).save()
    user.open()
    user.until(lambda: user.sessions.kind is SessionKind.LIVE and "livevc control" in user.message)
    assert is_muted(user)


def test_control_starts_sets_records_and_stops(user, capsys, tmp_path):
    def control(*words, status=0):
        done = in_background(lambda: main(["control", *map(str, words)]))
        user.until(done.done)
        out, error = capsys.readouterr()
        assert done.result() == status, error
        return error if status else out.strip()

    window = user.open()
    assert control("status") == "cedar: stopped"
    assert "start it first" in control("record", tmp_path / "a.wav", status=2)
    assert control("start") == "cedar: on"
    control("voice", "OAK")
    assert json.loads(control("set", "pitch", "-2.5", "--json"))["controls"]["pitch"] == -2.5
    assert user.sessions.running.session.controls.pitch == -2.5
    assert window.controls.sliders["pitch"].value() == -5
    assert "-24 to 24" in control("set", "pitch", "99", status=2)
    assert "recording to" in control("record", tmp_path / "a.wav")
    user.until(lambda: user.state.files.recorder.seconds > 0.2)
    assert control("record", "toggle") == "oak: on"
    assert "exists" in control("record", tmp_path / "a.wav", status=2)
    assert json.loads(control("stop", "--json"))["running"] is False
    user.settle()
    assert len(read_audio(tmp_path / "a.wav")[0]) > 8_000
    user.sessions.change_devices(input="Gone, ALSA")
    assert "not connected" in control("start", status=2)


def test_the_tray_and_the_compact_window_show_what_a_call_hears(user):
    window = user.open()
    window.resize(1150, 620)
    user.click(window.adaptation.fold)
    user.menu("Compact window")
    compact, tray, icons = window.compact, window.tray, {}
    assert compact.isVisible() and not window.isVisible()
    compact.on_top.click()
    assert compact.isVisible() and compact.windowFlags() & Qt.WindowType.WindowStaysOnTopHint
    for act, tone in [
        (partial(user.choose, compact.voice, "oak"), "stopped"),
        (compact.switches.start.click, "live"),
        (tray.bypass.trigger, "real"),
        (compact.switches.mute.click, "muted"),
    ]:
        act()
        user.until(lambda tone=tone: tray.tone == tone)
        icons[tone] = tray.icon().pixmap(22).toImage()
    assert all(icons[a] != icons[b] for a in icons for b in icons if a < b)
    assert is_muted(user) and user.sessions.running.voice.name == "oak"

    window = user.open()
    assert window.compact.isVisible() and not user.sessions.wanted
    user.click(window.compact.expand)
    assert window.isVisible() and not window.adaptation.plot.isVisible()
    assert (load_settings()[0].width, load_settings()[0].height) == (1150, 620)


def test_hearing_yourself_has_its_own_volume_and_never_leads_to_the_call(user):
    window = user.open()
    devices = window.devices
    user.click(devices.virtual)
    user.settle()
    user.sessions.list_devices(rescan=True)
    user.settle()
    assert devices.choosers["output"].currentText() == "The virtual microphone"
    (sink,) = (each.label for each in user.sessions.devices["output"] if each.leads_to_a_call)
    assert devices.choosers["monitor"].findData(sink) < 0
    user.choose(devices.choosers["monitor"], DEVICE)
    user.start()
    devices.volume.setValue(-20)
    session = user.sessions.running.session
    assert session._shared.rings["monitor_gain"] == pytest.approx(0.1)
    assert session.controls.level == 0
    user.stop()
    user.sessions.change_devices(monitor="", output=sink, virtual_mic=False)
    user.menu("Preview")
    user.until(lambda: user.sessions.running)
    assert not user.sessions.running.session.devices["output"].leads_to_a_call
