"""Files as each format version stored them. Add a folder for a new version; never change one."""

import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest

import livevc
from livevc.voice import profile, settings, voice
from tests.containers import contents

HERE = Path(__file__).parent
RENAMED = {"timbre.high_band": "vocoder.high_band"}  # by version 2 of voices


def stored(pattern):
    paths = sorted(HERE.glob(f"*/{pattern}"))
    return pytest.mark.parametrize("path", paths, ids=lambda path: str(path.relative_to(HERE)))


def assert_nothing_is_lost(opened, path, copy):
    opened.save(copy)
    (header, tensors), (new_header, new_tensors) = contents(path), contents(copy)
    for name in header.keys() - {"version", "checksum"}:
        assert new_header[name] == header[name]
    for name, tensor in tensors.items():
        np.testing.assert_array_equal(new_tensors[RENAMED.get(name, name)], tensor, strict=True)


def test_the_versions_that_are_written_now_have_their_files():
    assert (HERE / str(voice.VERSION) / "learned.voice").exists()
    assert (HERE / str(profile.VERSION) / "speaker.profile").exists()
    assert (HERE / str(settings.VERSION) / "settings.json").exists()


@stored("*.voice")
def test_a_voice_opens_whole_and_speaks(path, tmp_path, demo):
    opened = livevc.load_voice(path)
    assert_nothing_is_lost(opened, path, tmp_path / "copy.voice")
    assert livevc.convert(demo[:32_000], 16_000, opened).std() > 0.01


@stored("*.profile")
def test_a_profile_opens_whole_and_still_fits_its_voice(path, tmp_path):
    opened, its_voice = (
        livevc.load_profile(path),
        livevc.load_voice(path.with_name("learned.voice")),
    )
    assert_nothing_is_lost(opened, path, tmp_path / "copy.profile")
    assert livevc.Converter(its_voice, profile=opened).status.speech_seconds > 5


@stored("settings.json")
def test_settings_open_whole(path):
    written = json.loads(path.read_bytes())
    del written["version"]
    opened = asdict(settings.read_settings(path)[0])
    for name, controls in written.pop("controls").items():
        # Version 1 had a gate and a delay for each voice. The chosen voice's are now the room's.
        room = {key: controls.pop(key) for key in ("gate", "delay") if key in controls}
        assert name != written["voice"] or room.items() <= opened.items()
        assert controls.items() <= opened["controls"][name].items()
    assert written.items() <= opened.items()
