import io

import numpy as np
import pytest

from livevc.audio.files import read_audio
from livevc.audio.pcm import Pcm
from livevc.audio.pipes import AudioPipe
from tests.media import RATE, encode
from tests.signals import decibels


@pytest.fixture(params=["file", "pipe"])
def mix(request, tmp_path):
    def mix(channels, layout):
        data = encode(tmp_path / "a.wav", [{0: np.array(channels)}], "pcm_f32le", layout=layout)
        if request.param == "file":
            return read_audio(tmp_path / "a.wav")[0]
        return np.concatenate(list(AudioPipe(io.BytesIO(data), Pcm()).blocks()))

    return mix


def test_a_quiet_speaker_on_the_other_side_is_kept_at_her_level(mix, demo):
    turns = np.arange(len(demo)) // RATE % 2
    left, right = demo * (1 - turns), demo * turns * 10 ** (-22 / 20)
    mixed = mix([left, right], "stereo")
    np.testing.assert_allclose(mixed[RATE // 2 :], (left + right)[RATE // 2 :], atol=1e-6)


@pytest.mark.parametrize("layout", ["5.1", "5.1(side)", "3.0"])
def test_dialogue_stands_as_far_over_the_ambience_as_in_the_standard_downmix(mix, demo, layout):
    standard = np.array([0.5**0.5, 0.5**0.5, 1, 0, 0.5, 0.5][: 3 if layout == "3.0" else 6])
    channels = np.random.default_rng(0).normal(0, demo.std() / 2, (len(standard), len(demo)))
    channels[2] = demo

    def dialogue_over_ambience(mixed):
        dialogue = demo * (mixed @ demo) / (demo @ demo)
        return decibels(dialogue) - decibels(mixed - dialogue)

    expected = dialogue_over_ambience(standard @ channels)
    assert dialogue_over_ambience(mix(channels, layout)) > expected - 0.1


@pytest.mark.parametrize("channel", range(6))
def test_speech_on_any_one_channel_keeps_its_level(mix, demo, channel):
    mixed = mix(np.outer(np.eye(6)[channel], demo), "5.1")
    np.testing.assert_allclose(mixed[RATE // 2 :], demo[RATE // 2 :], atol=1e-6)


def test_a_side_that_turns_over_midway_is_turned_back(mix, demo):
    speech = np.tile(demo[: 4 * RATE], 4)
    signs = np.repeat([1, -1], len(speech) // 2)
    mixed = mix([speech, signs * speech], "stereo")
    assert decibels(mixed[-2 * RATE :]) == pytest.approx(decibels(speech[-2 * RATE :]), abs=1.5)
