"""The band above 8 kHz, predicted for each frame from the spectrum below it.

With b the log power in each of LOW_BANDS, and e that of the last, the log power at each of
HIGH_BAND_HERTZ is e + slopes @ (b - e) + offsets. So a vowel and a sibilant each get their own.
"""

from dataclasses import dataclass

import numpy as np

from livevc.constants import ANALYSIS_RATE, HIGH_BAND_HERTZ, WARPING
from livevc.dsp.cepstrum import warp, warp_slope
from livevc.dsp.synthesis import EDGE_HERTZ, GRID
from livevc.native import Structure, floats, kernel, structure
from livevc.native.vectors import dot
from livevc.tensors import require_shape

# Their edges in Hz. Recordings differ too much under the first, and fade out over the last.
LOW_BANDS = (250, 600, 1_200, 2_000, 3_000, 4_000, 5_000, *EDGE_HERTZ)
BANDS, KNOTS = len(LOW_BANDS) - 1, len(HIGH_BAND_HERTZ)
MOST_OVER_EDGE = 2.5  # log power

HIGH_BAND = structure(
    averages=floats(BANDS, GRID),
    slopes=floats(KNOTS, BANDS - 1),
    offsets=floats(KNOTS),
)
HIGH_BAND_STATE = structure(bands=floats(BANDS), levels=floats(KNOTS))


def band_averages(hertz: np.ndarray, widths: np.ndarray | float = 1.0) -> np.ndarray:
    """(BANDS, points): its product with powers at `hertz` is the mean power in each band."""
    edges = np.array(LOW_BANDS)[:, None]
    inside = widths * ((edges[:-1] <= hertz) & (hertz < edges[1:]))
    return inside / inside.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class HighBand:
    slopes: np.ndarray  # (KNOTS, BANDS - 1)
    offsets: np.ndarray

    def __post_init__(self) -> None:
        require_shape("the high band's slopes", self.slopes, KNOTS, BANDS - 1)
        require_shape("the high band's offsets", self.offsets, KNOTS)

    def load(self, high_band: Structure) -> None:
        omega = warp(np.linspace(0, np.pi, GRID), -WARPING)
        high_band["averages"] = band_averages(
            omega / np.pi * ANALYSIS_RATE / 2, 1 / warp_slope(omega)
        )
        high_band["slopes"] = self.slopes
        high_band["offsets"] = self.offsets


@kernel
def predict_high_band(high_band: Structure, state: Structure, powers: np.ndarray) -> np.float32:
    """From powers on the GRID, set `state.levels` relative to e, and return e."""
    for band in range(BANDS):
        state.bands[band] = np.log(dot(high_band.averages[band], powers) + np.float32(1e-30))
    edge = state.bands[BANDS - 1]
    for knot in range(KNOTS):
        level = high_band.offsets[knot]
        for band in range(BANDS - 1):
            level += high_band.slopes[knot, band] * (state.bands[band] - edge)
        state.levels[knot] = min(level, MOST_OVER_EDGE)
    return edge
