"""A recording or a stream that starts on its first word loses none of it."""

import numpy as np
import pytest

import livevc
from livevc.audio.files import read_audio
from tests.signals import decibels, vowel

RATE = 16_000


def onset_seconds(samples, rate, under_peak):
    """When the level first comes within `under_peak` dB of its highest."""
    hop = rate // 200
    levels = np.array(
        [decibels(each) for each in samples[: len(samples) // hop * hop].reshape(-1, hop)]
    )
    return np.argmax(levels > levels.max() - under_peak) * hop / rate


@pytest.mark.parametrize("streaming", [False, True])
@pytest.mark.parametrize("gain", [1, 0.03])
@pytest.mark.parametrize("start", [0.0, 0.3, 1.1, 2.4, 4.0, None])
def test_the_first_sound_comes_out_within_25_ms(cedar, demo, start, gain, streaming):
    rest = vowel(130, 0.4) if start is None else demo[round(start * RATE) :][:RATE]
    clip = gain * rest[round(onset_seconds(rest, RATE, 15) * RATE) :][: RATE // 3]
    out = livevc.convert(clip, RATE, cedar, streaming=streaming)
    assert decibels(out[: RATE // 40]) > decibels(clip[: RATE // 40]) - 15
    assert decibels(out) > decibels(clip) - 15


@pytest.mark.parametrize("streaming", [False, True])
def test_no_spoken_digit_is_lost(cedar, corpus, streaming):
    for path in sorted(corpus.glob("digits/*/*_1.flac")):
        clip, rate = read_audio(path)
        out = livevc.convert(clip, rate, cedar, streaming=streaming)
        assert decibels(out) > decibels(clip) - 20, path.name


@pytest.mark.parametrize("mains", [50, 60])
def test_hum_from_the_start_is_not_raised_to_the_voices_level(cedar, mains):
    time = np.arange(4 * RATE) / RATE
    hum = sum(0.01 * np.sin(2 * np.pi * mains * number * time) / number for number in range(1, 12))
    out = livevc.Converter(cedar, RATE).process(hum)
    assert decibels(out[RATE // 2 :]) < decibels(hum) - 40


@pytest.mark.parametrize("pitch", [50, 60, 120, 290, 880])
def test_nor_is_it_in_the_moment_before_it_is_found_out(cedar, pitch):
    time = np.arange(RATE // 2) / RATE
    hum = sum(0.003 * np.sin(2 * np.pi * pitch * number * time) / number for number in range(1, 8))
    out = livevc.Converter(cedar, RATE).process(hum)
    assert max(map(decibels, out.reshape(-1, RATE // 20))) < decibels(hum) + 6


def test_a_stream_that_starts_with_noise_is_silent_within_half_a_second(cedar):
    noise = np.convolve(np.random.default_rng(0).normal(0, 0.002, RATE), np.ones(8), "same")
    out = livevc.Converter(cedar, RATE).process(noise)
    assert decibels(out[: RATE // 2]) < decibels(noise)
    assert decibels(out[RATE // 2 :]) < decibels(noise) - 40
