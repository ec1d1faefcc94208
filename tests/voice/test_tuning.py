"""A voice's tuning goes wherever it goes, and its name matches in any case."""

from dataclasses import replace

import numpy as np
import pytest

import livevc
from livevc.audio.files import read_audio
from livevc.audio.writing import write_audio
from livevc.cli.main import main
from livevc.voice.catalogue import installed_voices, voice_files
from livevc.voice.settings import Settings, load_settings


def voices(*words):
    return main(["voices", *map(str, words)])


def test_a_copy_keeps_its_tuning_through_a_rename_and_an_export(tmp_path, demo):
    assert voices("duplicate", "CEDAR", "Deep", "--pitch", "-3", "--sing") == 0
    Settings(voice="Deep", favourites=["Deep"], keys={"voice:Deep": "F1"}).save()
    assert voices("rename", "deep", "Low") == voices("export", "LOW", tmp_path / "a.voice") == 0
    assert list(installed_voices()) == ["Low"]
    assert load_settings()[0] == Settings(voice="Low", favourites=["Low"], keys={"voice:Low": "F1"})
    assert livevc.load_voice(tmp_path / "a.voice").tuning == livevc.Controls(pitch=-3, sing=True)
    write_audio(tmp_path / "in.wav", [demo[:16_000]], 16_000)
    files = [str(tmp_path / name) for name in ("in.wav", "out.wav")]
    assert main(["convert", *files, "--voice", "low", "--no-sing"]) == 0
    expected = livevc.convert(*read_audio(tmp_path / "in.wav"), "cedar", pitch=-3)
    np.testing.assert_allclose(read_audio(tmp_path / "out.wav")[0], expected, atol=1e-4)
    assert voices("remove", "low") == 0
    assert load_settings()[0] == Settings()


def test_no_name_is_taken_twice_in_any_case(capsys):
    assert voices("duplicate", "oak", "one") == voices("duplicate", "oak", "two") == 0
    for words in (("duplicate", "oak", "ONE"), ("rename", "two", "ONE"), ("rename", "two", "Oak")):
        assert voices(*words) == 2
    assert voices("rename", "oak", "elm") == 2 and "shipped" in capsys.readouterr().err
    assert voices("rename", "two", "TWO") == voices("duplicate", "oak", "ONE", "--overwrite") == 0
    assert set(installed_voices()) == {"one", "TWO"}


@pytest.mark.parametrize("name", ["alder", "Alder"])
def test_a_users_voice_hides_one_of_its_name_that_was_shipped_later(name, cedar, home):
    cedar.save(home / "voices" / f"{name}.voice")
    assert [each for each in voice_files() if each.lower() == "alder"] == [name]
    assert livevc.load_voice("alder").fingerprint == cedar.fingerprint


def test_a_change_of_voice_brings_its_tuning_and_leaves_the_room_and_what_was_set(cedar):
    tuned = replace(cedar, tuning=livevc.Controls(pitch=4, formant=1, gate=30, delay="best"))
    converter = livevc.Converter(cedar, formant=-2, gate=12, delay="lowest")
    converter.set_voice(tuned)
    assert converter.controls == livevc.Controls(pitch=4, formant=-2, gate=12, delay="lowest")
    converter.set_voice("oak")
    assert converter.controls == livevc.Controls(formant=-2, gate=12, delay="lowest")
