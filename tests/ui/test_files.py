"""Voices, profiles and recordings, as the window manages them."""

from dataclasses import replace

import numpy as np
import pytest
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QAbstractButton, QLabel

import livevc
from livevc.audio.files import read_audio
from livevc.audio.writing import write_audio
from livevc.ui.dialogs.about import AboutBox
from livevc.ui.dialogs.convert_file import ConvertDialog
from livevc.ui.state import file_jobs
from livevc.voice.catalogue import installed_voices
from livevc.voice.profile_store import profile_names
from livevc.voice.voice import About
from tests.media import encode

MARKUP = "<h1>big</h1> <img src=x> & more"


def test_a_dropped_voice_is_added_once_exported_and_removed(user, cedar, tmp_path):
    replace(cedar, about=About("cedar", MARKUP, MARKUP, "CC0")).save(tmp_path / "cedar.voice")
    window = user.open()
    assert not window.menus.by_text["Remove the voice…"].isEnabled()
    for _ in range(2):
        user.drop(tmp_path / "cedar.voice")
        user.settle()
    assert list(installed_voices()) == ["cedar 2"]
    assert window.voices.list.currentItem().text() == "cedar 2"
    assert MARKUP in window.voices.credits.toPlainText()
    assert "<h1>" not in window.voices.list.currentItem().toolTip()
    user.menu("About livevc")
    about = window.findChild(AboutBox)
    assert MARKUP in about.licences.toPlainText() and "GPL" in about.licences.toPlainText()
    about.accept()

    user.answer("ask_to_save", tmp_path / "out.voice")
    user.menu("Export the voice…")
    user.answer("confirm", True)
    user.menu("Remove the voice…")
    user.settle()
    assert livevc.load_voice(tmp_path / "out.voice").about.description == MARKUP
    assert not installed_voices() and user.state.library.name == "cedar"


def test_a_dropped_file_that_is_no_voice_is_refused_and_left_alone(user, tmp_path):
    (tmp_path / "bad.voice").write_text("not a voice")
    user.open()
    user.drop(tmp_path / "bad.voice")
    user.settle()
    assert "bad.voice" in user.message and "damaged" in user.message
    assert (tmp_path / "bad.voice").exists() and not installed_voices()


def test_profiles_are_made_renamed_exported_and_deleted(user, tmp_path):
    window = user.open()
    for name, entry in (("Ana", "New profile…"), ("Ana María", "Rename the profile…")):
        user.answer("ask_for_name", name)
        user.menu(entry)
        user.settle()
    assert profile_names() == ["Ana María", "Me"]
    for name, complaint in (("me", "already"), ("../up", "cannot be a name")):
        user.answer("ask_for_name", name)
        user.menu("Rename the profile…")
        user.settle()
        assert complaint in user.message

    window = user.open()
    assert window.adaptation.profile.currentText() == "Ana María"
    user.answer("ask_to_save", tmp_path / "ana.profile")
    user.menu("Export the profile…")
    user.answer("confirm", True)
    user.menu("Delete the profile…")
    user.settle()
    livevc.load_profile(tmp_path / "ana.profile")
    assert profile_names() == ["Me"] and window.adaptation.profile.currentText() == "Me"


def test_a_dropped_recording_is_converted_with_the_controls(user, demo, tmp_path):
    write_audio(tmp_path / "in.wav", [demo[:48_000]], 16_000)
    window = user.open()
    window.controls.sliders["pitch"].setValue(8)
    user.answer("ask_to_save", tmp_path / "out.wav")
    user.drop(tmp_path / "in.wav")
    user.click(user.dialog(ConvertDialog).convert)
    user.settle()
    expected = livevc.convert(*read_audio(tmp_path / "in.wav"), pitch=4)
    assert read_audio(tmp_path / "out.wav")[0] == pytest.approx(expected, abs=1e-4)
    assert "out.wav" in user.message


def test_a_guest_in_a_video_is_previewed_converted_and_played(user, demo, tmp_path, monkeypatch):
    source, out = tmp_path / "talk.mkv", tmp_path / "out.mkv"
    encode(
        source,
        [{0: np.array([demo[:32_000], demo[32_000:64_000]])}],
        "flac",
        layout="stereo",
        picture=True,
    )
    opened = []
    monkeypatch.setattr(file_jobs.QDesktopServices, "openUrl", opened.append)
    window = user.open()
    user.drop(source)
    dialog = user.dialog(ConvertDialog)
    assert dialog.format.currentData() == ".mkv" and not dialog.track.isEnabled()
    user.choose(dialog.channel, 2)
    dialog.start.setText("soon")
    user.click(dialog.convert)
    assert "not a time" in dialog.problem.text()
    dialog.start.setText("0:01")
    user.click(dialog.preview)
    user.until(lambda: user.sessions.running)
    np.testing.assert_allclose(user.sessions.wanted.clip[0][1:], demo[48_000:64_000], atol=1e-4)
    dialog.keep_rest.click()
    user.choose(dialog.quality, 24)
    user.answer("ask_to_save", out)
    user.click(dialog.convert)
    user.settle()
    livevc.convert_file(source, tmp_path / "same.mkv", channel=2, start=1, keep_rest=True, bits=24)
    assert out.read_bytes() == (tmp_path / "same.mkv").read_bytes()
    assert "real voices" in user.message and not user.sessions.wanted
    user.click(window.notice.action)
    user.click(window.notice.second_action)
    assert [url.toLocalFile() for url in opened] == [str(out), str(tmp_path)]


def test_what_could_not_be_decoded_is_told(user, demo, tmp_path):
    source = tmp_path / "cut.flac"
    write_audio(source, [demo[:32_000]], 16_000)
    source.write_bytes(source.read_bytes()[:-5_000])
    user.open()
    user.answer("ask_to_save", tmp_path / "out.wav")
    user.drop(source)
    user.click(user.dialog(ConvertDialog).convert)
    user.settle()
    missing = 2 - len(read_audio(tmp_path / "out.wav")[0]) / 16_000
    assert f"{missing:.2f} s could not be decoded" in user.message


def test_a_cancelled_or_failed_conversion_leaves_nothing(user, demo, tmp_path):
    write_audio(tmp_path / "long.wav", [np.tile(demo, 60)], 16_000)
    (tmp_path / "notes.mp3").write_text("not audio")
    window = user.open()
    user.answer("ask_to_save", tmp_path / "out" / "out.wav")
    window.open_files([tmp_path / "long.wav"])
    user.click(user.dialog(ConvertDialog).convert)
    user.click(window.conversion.cancel)
    user.settle()
    assert not window.conversion.isVisible() and not user.message
    user.drop(tmp_path / "notes.mp3")
    user.settle()
    assert "notes.mp3" in user.message
    assert not list((tmp_path / "out").glob("*"))


def test_the_keyboard_reaches_every_control_and_each_has_a_name(user):
    window = user.open()
    window.activateWindow()
    user.until(window.isActiveWindow)
    stops = []
    while (focused := window.focusWidget()) not in stops:
        stops.append(focused)
        user.qtbot.keyClick(focused, Qt.Key.Key_Tab)
    wanted = [window.header.start, window.voices.list, window.adaptation.profile]
    sliders = window.controls.sliders
    wanted += [
        *window.devices.choosers.values(),
        sliders["pitch"],
        sliders["level"],
        sliders["gate"],
    ]
    assert [stop for stop in stops if stop in wanted] == wanted
    assert all(
        stop.accessibleName() or (isinstance(stop, QAbstractButton) and stop.text())
        for stop in stops
    )
    assert {each.textFormat() for each in window.findChildren(QLabel)} == {Qt.TextFormat.PlainText}
    user.qtbot.keyClick(window, Qt.Key.Key_M, Qt.KeyboardModifier.ControlModifier)
    assert user.sessions.muted


def test_it_fits_a_small_screen_and_turns_dark(user):
    window = user.open()
    user.menu("Details")
    light = window.grab().toImage().pixelColor(2, 200).lightness()
    user.menu("Dark colours")
    window = user.open()
    assert window.grab().toImage().pixelColor(2, 200).lightness() < 60 < 200 < light
    assert window.adaptation.details.isVisible()
    window.resize(1, 1)
    user.until(lambda: window.size() == window.minimumSizeHint())
    assert window.side.widget().width() <= window.side.viewport().width()
    least = window.minimumSizeHint()
    assert least.width() <= 1100 and least.height() <= 600
