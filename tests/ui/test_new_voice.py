import numpy as np
from PyQt6.QtWidgets import QLabel

import livevc
from livevc.audio.writing import write_audio
from livevc.training.solo import LEAST_SECONDS
from livevc.ui.dialogs import new_voice
from livevc.ui.state.running_session import SessionKind
from livevc.voice.catalogue import installed_voices


def open_dialog(user):
    window = user.open()
    user.click(window.voices.new)
    return window.findChild(new_voice.NewVoiceDialog)


def test_a_voice_is_recorded_previewed_named_and_saved(user, demo, home):
    dialog = open_dialog(user)
    assert any("consent" in each.text() for each in dialog.findChildren(QLabel))
    user.talk(demo)
    user.click(dialog.record)
    user.until(lambda: dialog.meter.level > 0.3)
    session = user.sessions.running.session
    user.until(lambda: session._engine.speech_frames > 200 * (LEAST_SECONDS + 1))
    assert not session.read_output(0)[0].any()
    user.click(dialog.record)
    user.until(lambda: dialog.made or dialog.problem.text())
    assert "a minute" in dialog.findings.toPlainText(), dialog.problem.text()

    user.click(dialog.preview)
    user.until(lambda: user.sessions.kind is SessionKind.PREVIEW)
    assert user.sessions.running.voice is dialog.made.voice
    for name, complaint in (("", "a name"), ("Cedar", "already"), ("a/b", "cannot")):
        dialog.fields["name"].setText(name)
        user.click(dialog.save)
        user.settle()
        assert complaint in dialog.problem.text()
    dialog.fields["name"].setText("Lin")
    dialog.fields["credits"].setText("Lin herself.")
    user.click(dialog.save)
    user.settle()

    voice = livevc.load_voice("Lin")
    assert user.state.library.name == "Lin" and not user.sessions.running
    assert (
        voice.about.credits.startswith("Lin herself.") and voice.about.base in voice.about.credits
    )
    assert 170 < np.exp(voice.timbre.pitch[0]) < 280
    assert not livevc.load_profile("Me").adaptations
    stored = {path.name for path in home.rglob("*.*")} - {"speech.raw"}
    assert stored == {"settings.json", "Me.profile", "Lin.voice"}
    user.start()
    reading = user.window.adaptation.plot.reading
    user.until(lambda: f"{voice.about.base}'s MCD estimate" in reading.text())


def test_too_little_speech_is_refused_and_training_can_be_cancelled(user, demo, tmp_path):
    write_audio(tmp_path / "short.wav", [demo[:32_000]], 16_000)
    write_audio(tmp_path / "long.wav", [np.tile(demo, 8)], 16_000)
    dialog = open_dialog(user)
    user.answer("ask_to_open", [tmp_path / "short.wav"])
    user.click(dialog.choose)
    user.settle()
    assert f"{LEAST_SECONDS} s" in dialog.problem.text()

    user.answer("ask_to_open", [tmp_path / "long.wav"])
    user.click(dialog.choose)
    user.click(dialog.cancel)
    user.settle()
    assert dialog.record.isVisible() and not dialog.made and not installed_voices()


def test_closing_the_dialog_lets_go_of_the_microphone(user):
    dialog = open_dialog(user)
    user.click(dialog.record)
    user.until(dialog.elapsed.text)
    dialog.reject()
    user.settle()
    assert not user.sessions.running
