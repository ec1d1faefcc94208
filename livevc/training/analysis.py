"""A recording as the sounds that a voice should make. Unlike `world`, it needs no compiler.

The pitch is the live tracker's. The envelope follows Morise's CheapTrick (2015): the power under a
window of three periods, averaged over two thirds of the pitch, with what ripple is left taken out
of its cepstrum.
"""

from dataclasses import dataclass

import numpy as np
from scipy import fft
from scipy.ndimage import median_filter

from livevc.constants import (
    ANALYSIS_RATE,
    APERIODICITY,
    ENERGY,
    HOP,
    MAPPED,
    ORDER,
    PERIODICITY,
    RELATIVE_PITCH,
    SOUND,
    SPEAKER_PITCH,
    SPEECH,
    VOICING,
)
from livevc.dsp.analyser import new_analyser, observe_recording
from livevc.dsp.cepstrum import mel_cepstra
from livevc.dsp.running_means import USUAL_PITCH

QUIETEST = -10.0  # log power relative to speech
POINTS = 1024
FRAMES_AT_ONCE = 256
TRACKER_LAG = 185  # samples, by which its pitch is older than the end of its frame
VOICED_PERIODICITY = 0.5
LOWEST_PITCH, UNVOICED_HERTZ = 55.0, 500.0
SHARPENING = 0.3  # gives back the contrast that the averaging takes from the formants
APERIODIC_BAND = (1_500, 4_500)  # Hz
# From the log of what is not periodic in that band, to the scale of WORLD's D4C.
APERIODICITY_SLOPE, APERIODICITY_OFFSET = 1.41, -0.48


@dataclass(frozen=True)
class Analysis:
    """Frame t is centred on sample t * HOP."""

    sounds: np.ndarray  # (frames, SOUND); energy is log power, aperiodicity is log power at 3 kHz
    pitch: np.ndarray  # (frames,) in Hz, 0 where unvoiced

    @classmethod
    def of(
        cls, cepstra: np.ndarray, power: np.ndarray, aperiodicity: np.ndarray, pitch: np.ndarray
    ) -> "Analysis":
        sounds = np.zeros((len(pitch), SOUND), np.float32)
        sounds[:, :ORDER] = cepstra
        sounds[:, ENERGY] = np.log(power + power.mean() * 1e-6)
        sounds[:, APERIODICITY] = aperiodicity
        sounds[:, VOICING] = pitch > 0
        sounds[:, SPEECH] = power > power.mean() / 1000
        return cls(sounds, pitch.astype(np.float32))

    @property
    def loud(self) -> np.ndarray:
        """The frames within 20 dB of the mean power, over which MCD is measured."""
        power = np.exp(self.sounds[:, ENERGY])
        return power > power.mean() / 100

    def levelled(self) -> np.ndarray:
        """The sounds, with energy relative to the mean of the loud frames."""
        sounds = np.array(self.sounds)
        level = sounds[self.loud, ENERGY].mean()
        sounds[:, ENERGY] = np.maximum(sounds[:, ENERGY] - level, QUIETEST)
        return sounds

    @property
    def loud_cepstra(self) -> np.ndarray:
        return self.sounds[self.loud, :MAPPED]


def _pitch(samples: np.ndarray) -> np.ndarray:
    analyser = new_analyser()
    observe_recording(analyser, samples)  # to learn the speaker's range and the noise
    padded = np.pad(samples, (0, TRACKER_LAG + 2 * HOP))[(TRACKER_LAG - HOP) :]
    observations = observe_recording(analyser, padded)[0][: len(samples) // HOP + 1]
    periodicity = observations[:, PERIODICITY]
    # An observation gives the pitch from the speaker's mean, times the periodicity squared.
    from_mean = observations[:, RELATIVE_PITCH] / np.maximum(periodicity**2, 1e-12)
    hertz = USUAL_PITCH * np.exp(observations[:, SPEAKER_PITCH] + from_mean)
    is_voiced = median_filter(periodicity, 5) > VOICED_PERIODICITY
    return np.where(is_voiced, np.maximum(median_filter(hertz, 3), LOWEST_PITCH), 0)


def _power(stretches: np.ndarray, periods: np.ndarray, span: float) -> np.ndarray:
    """Power spectra under Hann windows of `span` periods, which have a power of one."""
    places = np.arange(-POINTS // 2, POINTS // 2, dtype=np.float32) / (span / 2 * periods)
    windows = 1 + np.cos(np.float32(np.pi) * np.clip(places, -1, 1))
    offsets = np.vecdot(stretches, windows) / windows.sum(axis=1)
    windows /= np.linalg.norm(windows, axis=1, keepdims=True)
    return np.abs(fft.rfft((stretches - offsets[:, None]) * windows)).astype(np.float64) ** 2


def _at(rows: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Each row, interpolated at its own places."""
    below = places.astype(np.intp)
    lower, upper = (np.take_along_axis(rows, below + side, axis=1) for side in (0, 1))
    return lower + (places - below) * (upper - lower)


def _envelopes(power: np.ndarray, periods: np.ndarray) -> np.ndarray:
    bins, harmonic = np.arange(POINTS // 2 + 1), POINTS / periods
    # Under the fundamental there is nothing to measure, so it is mirrored there.
    low = bins[: int(harmonic.max()) + 1]
    power[:, : len(low)] += _at(power, np.maximum(harmonic - low, 0)) * (low <= harmonic)
    margin = len(low)
    sums = np.cumsum(np.pad(power, [(0, 0), (margin, margin)], "reflect"), axis=1)
    lower, upper = (_at(sums, bins + margin - 0.5 + side * harmonic / 3) for side in (-1, 1))
    logs = np.log(np.maximum((upper - lower) / (2 * harmonic / 3), 1e-16)).astype(np.float32)
    cycles = bins.astype(np.float32) / periods
    lifter = np.sinc(cycles) * (1 + SHARPENING - SHARPENING * np.cos(2 * np.pi * cycles))
    return np.exp(fft.idct(fft.dct(logs, 1) * lifter, 1))


def _aperiodicity(power: np.ndarray, envelopes: np.ndarray, periods: np.ndarray) -> np.ndarray:
    """From the correlation, about one period apart, of the whitened band."""
    hertz = np.arange(POINTS // 2 + 1) * ANALYSIS_RATE / POINTS
    inside = np.sin(np.pi * np.interp(hertz, APERIODIC_BAND, (0, 1))) ** 2
    correlation = np.abs(fft.ifft((power / envelopes * inside).astype(np.float32), POINTS))
    near = np.abs(np.arange(POINTS) / periods - 1) < 0.04
    # The window itself leaves this much of a perfect correlation, a quarter of its length apart.
    periodic = (correlation * near).max(axis=1) / (0.66 * correlation[:, 0] + 1e-20)
    return APERIODICITY_SLOPE * np.log(np.clip(1 - periodic, 0.01, 1)) + APERIODICITY_OFFSET


def analyse(samples: np.ndarray) -> Analysis:
    """Analyse one person's speech at the analysis rate."""
    pitch = _pitch(samples)
    padded = np.pad(samples.astype(np.float32), POINTS // 2)
    stretches = np.lib.stride_tricks.sliding_window_view(padded, POINTS)[::HOP]
    periods = (ANALYSIS_RATE / np.where(pitch > 0, pitch, UNVOICED_HERTZ)).astype(np.float32)
    parts = []
    for start in range(0, len(pitch), FRAMES_AT_ONCE):
        rows = slice(start, start + FRAMES_AT_ONCE)
        own = periods[rows, None]
        envelopes = _envelopes(_power(stretches[rows], own, 3), own)
        aperiodicity = _aperiodicity(_power(stretches[rows], own, 4), envelopes, own)
        parts.append((mel_cepstra(envelopes), envelopes.mean(axis=1), aperiodicity))
    cepstra, power, aperiodicity = map(np.concatenate, zip(*parts, strict=True))
    return Analysis.of(cepstra, power, aperiodicity * (pitch > 0), pitch)
