"""Our signal processing against SPTK's, which shares no code with it."""

import shutil
import subprocess
import sys
from importlib import import_module
from types import ModuleType

import numpy as np
import pytest
from scipy.signal import fftconvolve

from livevc.constants import ANALYSIS_RATE, MAPPED, ORDER, WARPING
from livevc.dsp.cepstrum import mel_cepstra
from livevc.mapping import BACKWARD_DELTA, DELTA, DELTA_DELTA, most_likely_trajectory
from livevc.mapping.dtw import align, distortion
from livevc.mapping.mlpg import generate_with_lag
from livevc.training.world import analyse, pyworld
from tests.conftest import need
from tests.vocoders.test_plain import render

FRAMES, SIZE = 200, 3
INNER = slice(50, -50)  # SPTK leaves the frames beyond the ends free, and we repeat the end ones


@pytest.fixture(scope="module")
def pysptk():
    """It imports the retired pkg_resources, only to find its example file."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "pkg_resources", ModuleType("pkg_resources"))
        return import_module("pysptk")


def sptk(frames, *arguments):
    """One of SPTK's commands, for what pysptk does not wrap."""
    need(shutil.which("sptk"), "SPTK")
    command = ["sptk", *map(str, arguments)]
    stream = frames.astype(np.float32).tobytes()
    done = subprocess.run(command, input=stream, capture_output=True, check=True)
    return np.frombuffer(done.stdout, np.float32)


def envelope_of(samples):
    """As docs/mapping.md tells a researcher to make it."""
    world = pyworld()
    signal = np.append(samples, 0.0)  # `analyse` pads it, which moves DIO's pitch slightly
    pitch, times = world.dio(signal, ANALYSIS_RATE, 55.0, 600.0, frame_period=5)
    pitch = world.stonemask(signal, pitch, times, ANALYSIS_RATE)
    return world.cheaptrick(signal, pitch, times, ANALYSIS_RATE, fft_size=1024)


@pytest.fixture(scope="module")
def envelope(demo):
    return envelope_of(demo[:32_000])


def test_mel_cepstra_are_sp2mcs(pysptk, envelope):
    theirs = pysptk.sp2mc(envelope, ORDER, WARPING)[:, 1:]
    np.testing.assert_allclose(mel_cepstra(envelope), theirs, atol=1e-6)
    assert np.abs(pysptk.sp2mc(envelope, ORDER, 0.41)[:, 1:] - theirs).max() > 0.05


def test_mcd_is_cdists_on_sp2mcs_cepstra(pysptk, demo, tmp_path):
    recordings = demo[:24_000], demo[24_000:48_000]
    theirs = []
    for envelope in map(envelope_of, recordings):
        power = envelope.mean(axis=1)
        theirs.append(pysptk.sp2mc(envelope[power > power.mean() / 100], MAPPED, WARPING))
    first, second = align(*(each[:, 1:] for each in theirs))
    theirs[1][second].astype(np.float32).tofile(tmp_path / "target")
    (expected,) = sptk(theirs[0][first], "cdist", "-m", MAPPED, tmp_path / "target")

    ours = distortion(*(analyse(each, with_aperiodicity=False).loud_cepstra for each in recordings))

    assert ours == pytest.approx(expected, abs=0.001)


def gaussians(windows):
    random = np.random.default_rng(0)
    means, log_precisions = random.normal(size=(2, FRAMES, len(windows) * SIZE))
    return means, np.exp(log_precisions)


def sptk_mlpg(means, precisions, windows, lag):
    deltas = [word for window in windows[1:] for word in ("-d", *window)]
    frames = np.hstack([means, precisions])
    return sptk(frames, "mlpg", "-l", SIZE, "-i", 1, "-s", lag, *deltas).reshape(-1, SIZE)


@pytest.mark.parametrize("windows", [BACKWARD_DELTA, DELTA, DELTA_DELTA])
def test_batch_mlpg_is_sptks_at_a_long_lag(windows):
    means, precisions = gaussians(windows)
    ours = most_likely_trajectory(means, precisions, windows)
    theirs = sptk_mlpg(means, precisions, windows, 45)
    np.testing.assert_allclose(ours[INNER], theirs[INNER], atol=1e-5)


@pytest.mark.parametrize("lag", [1, 2, 6])
def test_recursive_mlpg_is_sptks_at_the_same_lag(lag):
    means, precisions = gaussians(BACKWARD_DELTA)
    theirs = sptk_mlpg(means, precisions, BACKWARD_DELTA, lag)[INNER]
    np.testing.assert_allclose(generate_with_lag(means, precisions, lag)[INNER], theirs, atol=1e-5)
    assert np.abs(generate_with_lag(means, precisions, lag + 1)[INNER] - theirs).max() > 1e-3


@pytest.mark.parametrize("voicing", [0, 1])
def test_the_vocoders_filter_is_sptks_minimum_phase_one(pysptk, envelope, voicing):
    """With a flat cepstrum the vocoder gives its excitation, which SPTK's response then filters."""
    loudest = envelope[envelope.mean(axis=1).argmax()]
    cepstrum = np.r_[0, pysptk.sp2mc(loudest, ORDER, WARPING)[1:]]
    response = pysptk.c2ir(pysptk.freqt(cepstrum, 511, -WARPING), 512)
    response /= np.linalg.norm(response)
    excitation = render(ANALYSIS_RATE, voicing, cepstrum=np.zeros(ORDER))
    ours = render(ANALYSIS_RATE, voicing, cepstrum=cepstrum[1:])

    def signal_to_error(response, delay=0):
        error = ours - fftconvolve(excitation, response)[delay : delay + len(ours)]
        return 20 * np.log10(ours.std() / error.std())

    assert signal_to_error(response) > 30
    zero_phase = np.fft.fftshift(np.fft.irfft(np.abs(np.fft.rfft(response))))
    assert signal_to_error(zero_phase, len(response) // 2) < 6
