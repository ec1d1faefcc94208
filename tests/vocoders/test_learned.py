"""The learned vocoder's kernel, with the shipped weights and with absurd ones."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import livevc
from livevc.audio.files import read_audio
from livevc.constants import NEPERS_PER_DECIBEL
from livevc.dsp.resample import resample
from livevc.stream.converter import BaseConverter
from livevc.training.high_band import band_levels, fit_high_band
from livevc.vocoders.high_band import BANDS, KNOTS, HighBand
from livevc.vocoders.learned import LARGEST_GAIN
from tests.containers import random_vocoder
from tests.signals import band_decibels, decibels, high_band_decibels
from tests.synthesis import synthesise

RATE = 16_000


@pytest.fixture(scope="module")
def frames(cedar, demo):
    return BaseConverter(cedar, RATE).analyse(demo[: 3 * RATE])


@pytest.mark.parametrize("rate", [8_000, 22_000, 48_000, 192_000])
def test_every_rate_gives_the_same_spectrum(cedar, frames, rate):
    usual = synthesise(cedar.vocoder, frames.copy(), RATE)
    other = resample(synthesise(cedar.vocoder, frames.copy(), rate), rate, RATE)
    for low in range(100, min(7_000, rate // 2 - 700), 600):
        found, wanted = (band_decibels(each, RATE, low, low + 600) for each in (other, usual))
        assert found == pytest.approx(wanted, abs=1.5)


@settings(max_examples=6)
@given(st.integers(0, 1000), st.sampled_from([0.01, 0.3, 10.0]))
def test_no_weights_make_it_louder_than_its_bound(cedar, frames, seed, size):
    vocoder = random_vocoder(np.random.default_rng(seed), cedar.encoder.hidden_units, size=size)
    level = frames.copy()
    level["energy"] = -40 * NEPERS_PER_DECIBEL
    level["pitch"] = 50  # so that its harmonics sample the whole filter
    # Pulses and noise may each have the largest gain.
    bound = -40 + LARGEST_GAIN / NEPERS_PER_DECIBEL + 3
    assert decibels(synthesise(vocoder, level, RATE)) < bound + 3


@pytest.mark.parametrize("pitch", [-24, -12, 12, 24])
@pytest.mark.parametrize("name", ["oak", "willow"])
def test_any_pitch_keeps_the_level_and_the_silence(demo, name, pitch):
    speech = np.pad(demo[: 3 * RATE], (0, RATE))
    usual, shifted = (livevc.convert(speech, RATE, name, pitch=each) for each in (0, pitch))
    assert decibels(shifted) == pytest.approx(decibels(usual), abs=6 if abs(pitch) == 12 else 12)
    assert not shifted[-RATE // 2 :].any()


def test_the_high_band_has_the_level_that_its_regression_gives(cedar, frames):
    def with_offset(offset):
        high_band = HighBand(np.zeros((KNOTS, BANDS - 1)), np.full(KNOTS, offset))
        samples = synthesise(replace(cedar.vocoder, high_band=high_band), frames.copy(), 48_000)
        return band_decibels(samples, 48_000, 9_000, 18_000) - band_decibels(
            samples, 48_000, 6_000, 7_400
        )

    for offset in (-3.0, 1.0):
        assert with_offset(offset) == pytest.approx(offset / NEPERS_PER_DECIBEL, abs=1)


def test_the_regression_finds_the_mean_power():
    random = np.random.default_rng(0)
    bands = random.normal(0, 2, (40_000, BANDS - 1))
    slopes, offsets = random.normal(0, 0.2, (KNOTS, BANDS - 1)), random.normal(-2, 1, KNOTS)
    powers = np.exp(bands @ slopes.T + offsets) * random.exponential(size=(len(bands), KNOTS))
    found = fit_high_band(np.hstack([bands, np.log(powers)]))
    np.testing.assert_allclose(found.slopes, slopes, atol=0.02)
    np.testing.assert_allclose(found.offsets, offsets, atol=0.04)


@pytest.mark.parametrize("rate", [16_000, 48_000])
def test_recordings_that_stop_at_8_khz_leave_the_usual_band(cedar, demo, rate):
    usual = cedar.vocoder.high_band
    found = fit_high_band(band_levels([([resample(demo, RATE, rate)], rate)]), usual)
    np.testing.assert_array_equal(found.offsets, usual.offsets)


def test_laurel_has_kathleens_own_high_band(corpus):
    own = np.concatenate([read_audio(path)[0] for path in sorted(corpus.glob("kathleen/*.flac"))])
    converted = livevc.convert(own, 48_000, "laurel", streaming=True)
    np.testing.assert_allclose(high_band_decibels(converted), high_band_decibels(own), atol=3)
