"""Designing, tuning and trying out voices in the window."""

import livevc
from livevc.ui.dialogs.designer import DesignerDialog
from livevc.ui.state.running_session import SessionKind
from livevc.voice.catalogue import installed_voices


def test_a_voice_is_designed_while_speaking_and_saved(user):
    window = user.open()
    user.start()
    user.click(window.voices.design)
    dialog = user.dialog(DesignerDialog)
    user.until(lambda: user.sessions.kind is SessionKind.DESIGN)
    user.click(dialog.modes[1])
    dialog.share.setValue(30)
    user.settle()
    assert user.sessions.running.session.voice.about.description == "70% cedar and 30% willow."
    user.click(dialog.modes[0])
    before = dialog.traits
    user.until(lambda: dialog.dice.click() or dialog.traits != before)
    for hertz in (300, 310, 320):
        dialog.sliders["pitch"].setValue(hertz)
    user.settle()
    expected = livevc.invent(dialog.traits).fingerprint
    assert (
        dialog.traits.pitch == 320 and user.sessions.running.session.voice.fingerprint == expected
    )
    for name in ("OAK", "Mine"):
        dialog.name.setText(name)
        user.click(dialog.save)
        if name == "OAK":
            user.until(lambda: "already" in dialog.problem.text())
    user.until(lambda: user.sessions.kind is SessionKind.LIVE and user.state.library.name == "Mine")
    assert user.sessions.running.session.voice.fingerprint == expected


def test_a_tuned_voice_is_saved_duplicated_renamed_and_exported(user, tmp_path):
    window, tuned = user.open(), livevc.Controls(pitch=4)
    window.controls.sliders["pitch"].setValue(8)
    window.controls.sliders["gate"].setValue(20)
    for name, entry in (
        ("High", "Save with these controls as…"),
        ("", "Duplicate the voice"),
        ("Higher", "Rename the voice…"),
    ):
        user.answer("ask_for_name", name)
        user.menu(entry)
        user.settle()
    assert set(installed_voices()) == {"High", "Higher"} and user.state.library.name == "Higher"
    assert livevc.load_voice("higher").tuning == tuned
    window.controls.sliders["formant"].setValue(10)
    user.answer("ask_to_save", tmp_path / "a.voice")
    user.menu("Export the voice…")
    user.settle()
    assert livevc.load_voice(tmp_path / "a.voice").tuning == livevc.Controls(pitch=4, formant=1)
    user.click(window.controls.defaults)
    assert user.state.library.controls == livevc.Controls(pitch=4, gate=20)


def test_five_seconds_are_recorded_in_memory_and_played_in_any_voice(user, demo, home):
    window = user.open()
    user.talk(demo)
    files = set(home.rglob("*"))
    user.click(window.voices.hear_me)
    user.until(lambda: user.sessions.kind is SessionKind.PREVIEW)
    samples, rate = clip = user.state.own_clip.clip
    assert len(samples) == 5 * rate and samples.any()
    window.voices.preview("oak")
    user.until(lambda: user.sessions.running and user.sessions.running.voice.name == "oak")
    assert user.sessions.wanted.clip is clip
    user.click(window.voices.forget)
    assert not user.state.own_clip.clip
    assert all(path.stat().st_size < 20_000 for path in set(home.rglob("*")) - files)
