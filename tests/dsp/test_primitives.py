import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from livevc.constants import ORDER
from livevc.dsp.cepstrum import mel_cepstra
from livevc.dsp.fft import add_inverse, fft_layout, prepare_fft, transform
from livevc.dsp.limiter import CEILING, LIMITER, limit
from livevc.dsp.resample import resample
from livevc.native import allocate
from livevc.native.vectors import fast_complex_exp, fast_exp
from tests.signals import decibels


@given(st.integers(0, 1000), st.sampled_from([32, 64, 256, 512]))
def test_the_fft_is_numpys(seed, points):
    fft, values = (
        allocate(fft_layout(512)),
        np.random.default_rng(seed).normal(size=(2, points)).astype(np.float32),
    )
    expected = np.fft.fft(values[0] + 1j * values[1])
    prepare_fft(fft, points)
    transform(fft, values)
    np.testing.assert_allclose(values[0] + 1j * values[1], expected, atol=1e-4)


@given(st.integers(0, 1000), st.sampled_from([64, 256, 512]))
def test_the_real_inverse_is_numpys(seed, points):
    fft, half = allocate(fft_layout(512)), allocate(fft_layout(256))
    prepare_fft(fft, points)
    prepare_fft(half, points // 2)
    spectrum = np.random.default_rng(seed).normal(size=(2, points)).astype(np.float32)
    inner = np.pad((spectrum[0] + 1j * spectrum[1])[1 : points // 2], 1)
    out = np.ones(points, np.float32)
    add_inverse(fft, half, spectrum, out)
    np.testing.assert_allclose(out, 1 + points * np.fft.irfft(inner), atol=1e-4)


@given(st.floats(-28, 28, width=32), st.floats(-28, 28, width=32))
def test_the_fast_exponentials_are_close(real, imaginary):
    assert fast_exp(np.float32(real)) == pytest.approx(np.exp(real), rel=1e-4)
    found = complex(*fast_complex_exp(np.float32(real), np.float32(imaginary)))
    assert found == pytest.approx(np.exp(complex(real, imaginary)), rel=1e-4)


@pytest.mark.parametrize(
    ("rate_in", "rate_out"),
    [(44_100, 16_000), (8_000, 16_000), (192_000, 16_000), (16_000, 48_000)],
)
def test_a_resampled_tone_is_the_same_tone_at_the_same_time(rate_in, rate_out):
    before, after = (
        np.sin(2 * np.pi * 3_000 * np.arange(rate // 10) / rate) for rate in (rate_in, rate_out)
    )
    inner = slice(rate_out // 100, -rate_out // 100)
    np.testing.assert_allclose(resample(before, rate_in, rate_out)[inner], after[inner], atol=1e-3)


def test_what_the_lower_rate_cannot_hold_is_not_folded_back():
    tone = np.sin(2 * np.pi * 9_000 * np.arange(48_000) / 48_000)
    assert decibels(resample(tone, 48_000, 16_000)[200:-200]) < -80


def test_mel_cepstra_invert_the_all_pass_definition():
    cepstrum = np.random.default_rng(0).normal(size=ORDER) / np.arange(1, ORDER + 1)
    delay = np.exp(-1j * np.linspace(0, np.pi, 513))
    response = np.exp(np.polyval(np.r_[cepstrum[::-1], 0.7], (delay - 0.42) / (1 - 0.42 * delay)))
    np.testing.assert_allclose(mel_cepstra(np.abs(response[None]) ** 2)[0], cepstrum, atol=1e-6)


@given(st.lists(st.floats(width=32), min_size=1, max_size=50))
def test_the_limiter_lets_nothing_over_its_ceiling(values):
    samples = np.array(values, np.float32)
    limit(allocate(LIMITER), samples, 48_000)
    assert np.all(np.abs(samples) <= CEILING + 1e-6)


def test_the_limiter_recovers_and_leaves_quiet_sound_alone():
    samples = np.r_[5, np.full(48_000, 0.5)].astype(np.float32)
    limit(allocate(LIMITER), samples, 48_000)
    assert samples[1] < 0.1
    assert samples[-1] == pytest.approx(0.5, abs=1e-4)
