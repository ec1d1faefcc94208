"""The loudness meter, against the standard's own figures and against FFmpeg's."""

import re
import shutil
import subprocess

import numpy as np
import pytest

import livevc
from livevc.audio.loudness import loudness
from livevc.audio.writing import write_audio
from tests.conftest import need


def sine(decibels, seconds, rate=48_000):
    return 10 ** (decibels / 20) * np.sin(2 * np.pi * 997 * np.arange(seconds * rate) / rate)


@pytest.mark.parametrize("rate", [16_000, 44_100, 48_000, 96_000])
def test_a_full_scale_sine_reads_as_the_standard_says(rate):
    assert loudness(np.array_split(sine(0, 2, rate), 7), rate) == pytest.approx(-3.01, abs=0.1)


def test_what_is_far_quieter_is_gated_out():
    stereo = np.repeat(
        np.r_[sine(-72, 2), sine(-36, 2), sine(-23, 20), np.zeros(9600)][:, None], 2, 1
    )
    assert loudness([stereo], 48_000, "stereo") == pytest.approx(-23, abs=0.1)
    assert loudness([np.zeros(9)], 48_000) == loudness([], 48_000) == -np.inf


@pytest.mark.parametrize("wanted", [-30, -14])
def test_ffmpeg_measures_the_loudness_that_was_asked_for(wanted, demo, tmp_path):
    need(shutil.which("ffmpeg"), "FFmpeg")
    out = livevc.convert(demo, 16_000, loudness=wanted)
    assert len(out) == len(demo) and np.abs(out).max() < 0.9
    write_audio(tmp_path / "a.wav", [out], 16_000)
    command = ["ffmpeg", "-i", tmp_path / "a.wav", "-af", "ebur128", "-f", "null", "-"]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert float(re.findall(r"I: +(\S+) LUFS", report)[-1]) == pytest.approx(wanted, abs=0.3)
