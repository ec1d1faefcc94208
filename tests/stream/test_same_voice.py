"""The same speech, however it was recorded, gives the same voice."""

from typing import NamedTuple

import numpy as np
import pytest

from livevc.audio.files import read_audio
from livevc.dsp.resample import resample
from livevc.files.single_file import convert_to
from livevc.mapping.dtw import distortion
from livevc.training.world import analyse
from tests.signals import band_distance, decibels, low_bands
from tests.synthesis import Spread
from tests.wav_files import wav_bytes

RATE = 16_000


class Heard(NamedTuple):
    level: float
    pitch: float
    cepstra: np.ndarray
    bands: np.ndarray


@pytest.fixture(scope="module")
def speech(demo):
    return demo[: 6 * RATE]


@pytest.fixture(scope="module")
def voice_of(tmp_path_factory, each_vocoder, speech):
    folder = tmp_path_factory.mktemp("same")

    def voice_of(samples, rate=RATE, encoding="f32le"):
        (folder / "in.wav").write_bytes(wav_bytes(samples, rate, encoding))
        convert_to(folder / "in.wav", folder / "out.wav", each_vocoder[0])
        out, found_rate = read_audio(folder / "out.wav")
        assert (len(out), found_rate) == (len(samples), rate)
        out = resample(out, rate, RATE)[-len(speech) :]
        analysis = analyse(out, False)
        pitch = np.median(analysis.pitch[analysis.loud & (analysis.pitch > 0)])
        return Heard(decibels(out), pitch, analysis.loud_cepstra, low_bands(out))

    return voice_of


@pytest.fixture(scope="module")
def reference(voice_of, speech):
    return voice_of(speech)


def at(rate):
    return lambda speech: (resample(speech, RATE, rate), rate)


CASES = {
    "8 bits": lambda speech: (speech, RATE, "u8"),
    "16 bits": lambda speech: (speech, RATE, "s16le"),
    "24 bits": lambda speech: (speech, RATE, "s24le"),
    "8 kHz": at(8_000),
    "44.1 kHz": at(44_100),
    "192 kHz": at(192_000),
    "one side silent": lambda speech: (np.outer(speech, [0, 1]),),
    "one side inverted": lambda speech: (np.outer(speech, [1, -1]),),
    "30 dB quieter": lambda speech: (speech / 10**1.5, RATE, "s16le"),
    "an offset": lambda speech: (speech + 0.2,),
    "after a minute of silence": lambda speech: (np.pad(speech, (60 * RATE, 0)),),
}


@pytest.mark.parametrize("case", CASES)
def test_the_voice_is_the_same(voice_of, speech, reference, each_vocoder, case):
    _, spread, plain_spread = each_vocoder
    more = Spread(*np.subtract(spread, plain_spread))
    heard = voice_of(*CASES[case](speech))
    assert heard.level == pytest.approx(reference.level, abs=1.5)
    assert heard.pitch == pytest.approx(reference.pitch, rel=0.04)
    assert (
        band_distance(reference.bands, heard.bands) < (3.5 if case == "8 kHz" else 2.5) + more.bands
    )
    if case != "8 kHz":  # its cepstra describe the half of the spectrum that it lacks
        assert distortion(heard.cepstra, reference.cepstra) < 3.5 + more.cepstra


def test_the_measures_tell_another_voice_apart(speech, reference):
    level = speech * 10 ** ((reference.level - decibels(speech)) / 20)
    assert band_distance(reference.bands, low_bands(level)) > 4.5
    assert distortion(analyse(speech, False).loud_cepstra, reference.cepstra) > 6
