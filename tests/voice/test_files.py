import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import livevc
from livevc.voice.catalogue import export_voice, shipped_voices
from livevc.voice.container import write_container
from livevc.voice.voice import VERSION, About
from tests.containers import contents


def test_the_shipped_voices_are_small_and_credited():
    first, *others, last = shipped_voices()
    assert (first, last) == ("cedar", "classic") and len(others) >= 11
    assert {"hazel", "laurel", "oak", "willow"} < set(others)
    for name, path in shipped_voices().items():
        about = livevc.load_voice(name).about
        assert path.stat().st_size <= 3_000_000
        assert (about.name, about.licence) == (name, "CC BY 4.0")
        assert "Voice Conversion Challenge" in about.credits


def test_only_a_shipped_voice_leaves_its_trunk_out(cedar, tmp_path):
    shipped = shipped_voices()["cedar"]
    assert "layer0.weights" not in contents(shipped)[1]
    assert livevc.load_voice(Path(shutil.copy(shipped, tmp_path))).fingerprint == cedar.fingerprint
    export_voice("cedar", tmp_path / "own.voice")
    header, tensors = contents(tmp_path / "own.voice")
    assert "trunk" not in header
    assert {"layer0.weights", "vocoder.layer0.weights"} <= tensors.keys()
    assert (tmp_path / "own.voice").stat().st_size <= 8_000_000


def test_a_shipped_voice_that_shares_the_vocoder_is_exported_with_it(tmp_path):
    assert "vocoder.layer0.weights" not in contents(shipped_voices()["alder"])[1]
    export_voice("alder", tmp_path / "own.voice")
    header, tensors = contents(tmp_path / "own.voice")
    assert "shared_vocoder" not in header and "vocoder.layer0.weights" in tensors


def test_a_voice_comes_back_whole(cedar, demo, tmp_path):
    about = About("<b>Zoë</b>", "two\nlines", '=1+"1"', "CC0")
    replace(cedar, about=about).save(tmp_path / "a.voice")
    loaded = livevc.load_voice(tmp_path / "a.voice")
    assert (loaded.about, loaded.fingerprint) == (about, cedar.fingerprint)
    np.testing.assert_array_equal(
        *(livevc.convert(demo[:16_000], 16_000, each) for each in (loaded, cedar))
    )


@given(st.floats(0.01, 0.99), st.booleans())
def test_a_truncated_or_altered_voice_is_refused(tmp_path_factory, place, truncate):
    data, path = (
        bytearray(shipped_voices()["cedar"].read_bytes()),
        tmp_path_factory.mktemp("a") / "a.voice",
    )
    index = int(place * len(data))
    data[index] ^= 0x10
    path.write_bytes(data[:index] if truncate else data)
    with pytest.raises(livevc.LivevcError, match="damaged"):
        livevc.load_voice(path)


@pytest.mark.parametrize(
    "damage",
    [lambda each: np.append(each, 1), lambda each: each * np.nan, None],
    ids=["shape", "nan", "missing"],
)
def test_no_array_of_a_voice_goes_unchecked(tmp_path, damage):
    header, tensors = contents(shipped_voices()["cedar"])
    optional = [] if damage else ["calibration.spectrum_weights"]  # version 1 has none
    for name in (name for name in tensors if tensors[name].size and name not in optional):
        changed = {key: value for key, value in tensors.items() if key != name}
        write_container(
            tmp_path / "a.voice",
            "voice",
            VERSION,
            header,
            changed | ({name: damage(tensors[name])} if damage else {}),
        )
        with pytest.raises(livevc.LivevcError, match="damaged"):
            livevc.load_voice(tmp_path / "a.voice")


def test_a_newer_format_and_another_kind_are_told_apart(tmp_path):
    write_container(tmp_path / "a.voice", "voice", VERSION + 1, {}, {})
    with pytest.raises(livevc.LivevcError, match="upgrade"):
        livevc.load_voice(tmp_path / "a.voice")
    with pytest.raises(livevc.LivevcError, match="not a livevc profile"):
        livevc.load_profile(shipped_voices()["cedar"])


def test_a_profile_holds_no_audio_and_outlives_its_voice(cedar, demo, tmp_path):
    converter, sizes = livevc.Converter(cedar, 16_000), []
    for _ in range(2):
        converter.adapt_to([demo])
        converter.profile.save(tmp_path / "a.profile")
        sizes.append((tmp_path / "a.profile").stat().st_size)
    assert sizes[0] == sizes[1] < 100_000
    other = livevc.Converter("willow", 16_000, profile=tmp_path / "a.profile").profile
    np.testing.assert_array_equal(other.speaker["spectrum"], converter.profile.speaker["spectrum"])
    assert other.seconds(cedar) == converter.status.speech_seconds
