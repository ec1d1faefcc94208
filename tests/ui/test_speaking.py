import numpy as np
import pytest
from PyQt6.QtCore import Qt

import livevc
from livevc.audio.files import read_audio
from livevc.live.scope import row_of
from livevc.training.speech import read_speech
from livevc.ui.state.running_session import SessionKind
from livevc.voice.profile_store import profile_path
from tests.ui.conftest import runs_under_xvfb


def test_real_speech_moves_the_progress_and_the_plots_on_an_x_server(request, qapp, corpus, cedar):
    if not runs_under_xvfb(request):
        return
    user = request.getfixturevalue("user")
    window = user.open()
    panel = window.adaptation
    plot = window.spectrograms.output
    before = [each.grab().toImage() for each in (panel.plot, plot)]
    assert panel.bar.value() == 0
    user.start()
    files = sorted((corpus / "vcc/adapt/SF3").glob("*.flac"))[:6]
    user.talk(np.concatenate([read_speech(path) for path in files]))
    user.until(lambda: len(panel.plot.points) >= 4 and panel.bar.value() > 10)
    user.until(lambda: np.isfinite(plot.picture.pitch).sum() > 150)

    assert all(4 < estimate < 8 for _, estimate, _ in panel.plot.points)
    assert "estimate" in panel.plot.reading.text()
    assert before[0] != panel.plot.grab().toImage() and before[1] != plot.grab().toImage()
    heard = np.nanmedian(window.spectrograms.input.picture.pitch)
    spoken = np.nanmedian(plot.picture.pitch)
    assert heard > row_of(150) > spoken
    assert spoken == pytest.approx(row_of(np.exp(cedar.timbre.pitch[0])), rel=0.25)


def test_what_is_learned_survives_a_switch_a_reset_and_the_night(user, demo, cedar):
    window = user.open()
    user.start()
    user.talk(demo)
    user.until(lambda: user.heard >= 3)
    assert window.readings[0].text().startswith("Delay")
    user.click(window.adaptation.freeze)
    running = user.sessions.running
    running.session.flush()
    learned = running.session.profile.seconds(cedar)

    user.menu("Next")
    running.session.flush()
    other = user.state.library.voice
    assert user.sessions.running is running and other.fingerprint != cedar.fingerprint
    assert running.session.profile.seconds(other) > learned / 2

    user.menu("Previous")
    user.click(window.adaptation.reset)
    user.until(lambda: user.heard == 0 and window.adaptation.undo.isVisible())
    user.click(window.adaptation.reset)
    user.settle()
    user.click(window.adaptation.undo)
    user.until(lambda: user.heard >= 3)

    window = user.open()
    assert livevc.load_profile("Me").seconds(cedar) == pytest.approx(learned, abs=1.5)
    assert user.heard >= 3 and not window.adaptation.freeze.isChecked()


def test_the_demo_adapts_and_a_preview_ends_but_neither_teaches_the_profile(user):
    window = user.open()
    saved = profile_path("Me").read_bytes()
    user.click(window.header.demo)
    user.until(lambda: user.heard >= 2)
    assert "demo" in window.adaptation.words.text()
    assert not window.header.bypass.isEnabled()
    user.stop()
    assert user.heard == 0

    voices = window.voices.list
    spot = voices.play_button(voices.item(1)).center()
    user.qtbot.mouseClick(voices.viewport(), Qt.MouseButton.LeftButton, pos=spot)
    user.until(lambda: user.sessions.kind is SessionKind.PREVIEW)
    assert user.sessions.running.voice.name == voices.item(1).text() != user.state.library.name
    user.until(lambda: window.devices.meters["output"].level > 0.3)
    user.until(lambda: not user.sessions.running)
    user.close()
    assert profile_path("Me").read_bytes() == saved


def test_bypass_is_marked_yields_to_mute_and_ends_with_the_session(user, tmp_path):
    window = user.open()
    header = window.header
    path = tmp_path / "take.wav"
    user.start()
    user.talk(0.3 * np.sin(2 * np.pi * 1000 * np.arange(160_000) / 16_000))
    user.click(header.bypass)
    assert "real voice" in header.headline.text() and "BYPASS" in window.windowTitle()
    user.until(lambda: window.devices.meters["output"].level > 0.75)
    user.answer("ask_to_save", path)
    user.click(header.record)
    recorder = user.state.files.recorder
    user.until(lambda: recorder.seconds > 1)
    user.click(header.mute)
    muted_at = recorder.seconds
    user.until(
        lambda: recorder.seconds > muted_at + 1 and not window.devices.meters["output"].level
    )
    user.stop()

    samples, rate = read_audio(path)
    assert np.abs(np.fft.rfft(samples[:rate])).argmax() == pytest.approx(1000, abs=30)
    assert not samples[-rate // 4 :].any()
    assert str(path) in user.message and not header.record.isChecked()
    user.start()
    assert not header.bypass.isChecked() and header.mute.isChecked()
    assert not user.sessions.running.session._engine.is_bypassed


def test_controls_reach_the_engine_and_are_remembered_for_each_voice(user):
    window = user.open()
    user.start()
    session = user.sessions.running.session
    window.controls.sliders["pitch"].setValue(7)
    user.qtbot.keyClick(window.controls.delay, Qt.Key.Key_Up)
    assert session.controls == livevc.Controls(pitch=3.5, delay="lowest")
    user.menu("Next")
    assert session.controls == livevc.Controls(delay="lowest")
    second = user.state.library.name

    window = user.open()
    assert user.state.library.name == second
    user.menu("Previous")
    assert user.state.library.controls == livevc.Controls(pitch=3.5, delay="lowest")
    assert window.controls.sliders["pitch"].value() == 7


def test_hurried_clicks_end_as_the_last_asked_and_a_recording_outlasts_a_change_of_device(
    user, tmp_path
):
    window = user.open()
    for _ in range(5):
        user.click(window.header.start)
    user.settle()
    first = user.sessions.running
    assert first and window.header.start.text() == "Stop"
    user.answer("ask_to_save", tmp_path / "call.wav")
    user.click(window.header.record)
    recorder = user.state.files.recorder
    monitor = window.devices.choosers["monitor"]
    monitor.activated.emit(monitor.findData("pulse, ALSA"))
    user.until(lambda: user.sessions.running not in (None, first))
    assert "monitor" in user.sessions.running.session.devices
    before = recorder.seconds
    user.until(lambda: recorder.seconds > before + 0.5)
    assert window.header.record.isChecked()
    user.stop()
    samples, rate = read_audio(tmp_path / "call.wav")
    assert len(samples) / rate > before + 0.5
