"""Fitting the band above 8 kHz to recordings that have one."""

from collections.abc import Iterable
from itertools import islice

import numpy as np
from scipy.signal import spectrogram

from livevc.constants import HIGH_BAND_HERTZ
from livevc.vocoders.high_band import BANDS, KNOTS, HighBand, band_averages

LOWEST_RATE = 32_000
MOST_BLOCKS = 200
WINDOW_SECONDS = 0.02
# Log power at 10 to 14 kHz over that at the edge. Under this, the band was never recorded.
MISSING = -4.5
FAINTEST = -15.0
PRIOR_FRAMES = 200  # it takes this much speech to outweigh the prior
ITERATIONS = 12
LARGEST_RATIO = 30.0  # of a frame's power to its prediction, so that a click counts for little


def band_levels(recordings: Iterable[tuple[Iterable[np.ndarray], int]]) -> np.ndarray:
    """Log powers relative to the edge, (frames, BANDS - 1 + KNOTS), from (blocks, sample rate).

    They are of the loud frames in the first minutes of those that hold a high band.
    """
    wide = ((block, rate) for blocks, rate in recordings if rate >= LOWEST_RATE for block in blocks)
    spacing = HIGH_BAND_HERTZ[1] - HIGH_BAND_HERTZ[0]
    rows = [np.zeros((0, BANDS + KNOTS))]
    for block, rate in islice(wide, MOST_BLOCKS):
        window = round(WINDOW_SECONDS * rate)
        if len(block) >= window:
            hertz, _, power = spectrogram(np.nan_to_num(block), rate, "hann", window, window // 2)
            knots = np.abs(hertz - np.array(HIGH_BAND_HERTZ)[:, None]) <= spacing / 2
            averages = np.vstack(
                [band_averages(hertz), knots / (knots.sum(axis=1, keepdims=True) + 1e-9)]
            )
            rows.append(power.T @ averages.T)
    powers = np.vstack(rows)
    totals = powers[:, :BANDS].sum(axis=1)
    logs = np.log(powers[totals > totals.sum() / max(len(totals), 1) / 100] + 1e-30)
    levels = np.delete(logs - logs[:, [BANDS - 1]], BANDS - 1, axis=1)
    has_band = len(levels) and np.median(levels[:, BANDS : BANDS + 3]) > MISSING
    return levels if has_band else levels[:0]


def fit_high_band(levels: np.ndarray, prior: HighBand | None = None) -> HighBand:
    """A gamma regression, for the mean power. Least squares on the logs would be too dull."""
    bands = np.pad(levels[:, : BANDS - 1], [(0, 0), (0, 1)], constant_values=1)
    wanted = np.maximum(levels[:, BANDS - 1 :], FAINTEST)
    centre = np.vstack([prior.slopes.T, prior.offsets]) if prior else np.zeros((BANDS, KNOTS))
    normal = bands.T @ bands + PRIOR_FRAMES * np.eye(BANDS)
    weights = centre + np.linalg.solve(normal, bands.T @ (wanted - bands @ centre))
    for _ in range(ITERATIONS):
        ratios = np.minimum(np.exp(wanted - bands @ weights), LARGEST_RATIO)
        gradient = bands.T @ (ratios - 1) - PRIOR_FRAMES * (weights - centre)
        weights += np.linalg.solve(normal, gradient) / 2
    return HighBand(weights[:-1].T.astype(np.float32), weights[-1].astype(np.float32))


def _high_shares(samples: np.ndarray, sample_rate: int) -> np.ndarray:
    """The high band's log share of the power: in a usual frame, and of all frames together."""
    hertz, _, power = spectrogram(samples, sample_rate, "hann", round(WINDOW_SECONDS * sample_rate))
    whole, high = power.sum(axis=0), power[hertz >= HIGH_BAND_HERTZ[0]].sum(axis=0)
    loud = whole > whole.mean() / 10
    return np.log([np.median(high[loud] / whole[loud]), high.sum() / whole.sum()])


def matched_high_band(
    band: HighBand, own: np.ndarray, converted: np.ndarray, rate: int
) -> HighBand:
    """The band follows the vocoder's top octave, so this takes out that octave's own error.

    `converted` is the speaker's `own` recording, through their voice with that `band`.
    """
    error = np.mean(_high_shares(converted, rate) - _high_shares(own, rate))
    return HighBand(band.slopes, band.offsets - np.float32(error))
