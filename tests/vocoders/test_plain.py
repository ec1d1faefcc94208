import numpy as np
import pytest
from scipy.signal import welch

from livevc.constants import FRAME_RATE, ORDER
from livevc.dsp.cepstrum import warp
from livevc.vocoders.plain import PlainVocoder
from livevc.vocoders.vocoder import ACOUSTIC
from tests.signals import band_decibels, decibels
from tests.synthesis import synthesise

CEPSTRUM = np.random.default_rng(0).normal(size=ORDER) / np.arange(2, ORDER + 2)


def render(rate, voicing, *, pitch=200.0, ratio=1.0, cepstrum=CEPSTRUM, high_band=-20.0):
    frames = np.zeros(4 * FRAME_RATE, ACOUSTIC)
    frames["cepstrum"] = cepstrum
    frames[["energy", "aperiodicity", "voicing", "pitch"]] = np.log(0.01), -10, voicing, pitch
    vocoder = PlainVocoder(np.full(7, high_band, np.float32))
    return synthesise(vocoder, frames, rate, formant=12 * np.log2(ratio))


@pytest.mark.parametrize(
    ("rate", "ratio"), [(16_000, 1.0), (48_000, 1.0), (192_000, 1.0), (16_000, 1.2)]
)
def test_noise_takes_the_envelope_and_the_energy_asked_for(rate, ratio):
    samples = render(rate, 0, ratio=ratio)
    hertz, power = (each[5:200] for each in welch(samples, rate, nperseg=rate * 32 // 1000))
    envelope = (
        2 * np.cos(np.outer(warp(hertz / ratio / 8000 * np.pi), np.arange(1, ORDER + 1))) @ CEPSTRUM
    )
    assert np.std(np.log(power) - envelope) < 0.17 < np.std(envelope) / 2
    assert decibels(samples) == pytest.approx(-20, abs=0.5 if ratio == 1 else 1.5)


@pytest.mark.parametrize("pitch", [83.0, 217.3, 700.0])
def test_pulses_make_clean_harmonics_of_any_pitch(pitch):
    hertz, power = (
        each[:2000] for each in welch(render(16_000, 1, pitch=pitch), 16_000, nperseg=16_000)
    )
    harmonic = np.abs(hertz / pitch - np.round(hertz / pitch)) * pitch < 4
    assert power[harmonic].sum() > 1000 * power[~harmonic].sum()


def test_the_high_band_has_the_level_asked_for_and_no_notch():
    samples = render(48_000, 0, cepstrum=np.zeros(ORDER), high_band=-1.0)
    edge = band_decibels(samples, 48_000, 6_000, 7_400)
    assert band_decibels(samples, 48_000, 9_000, 18_000) - edge == pytest.approx(-4.34, abs=0.3)
    assert band_decibels(samples, 48_000, 7_600, 8_000) - edge > -1
