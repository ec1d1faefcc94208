"""Log-mel bands of the last 25 ms, through a window that leans towards the newest samples."""

import numpy as np

from livevc.constants import ANALYSIS_RATE, BANDS, HOP
from livevc.dsp.fft import fft_layout, prepare_fft, transform
from livevc.native import Structure, floats, kernel, structure
from livevc.native.vectors import copy, dot, fill

POINTS = 512
WINDOW, FALLING = 400, 64
LOWEST_HERTZ, HIGHEST_HERTZ = 60, 7600
WIDEST_BAND = 32
# The power of digital silence: far below any recording, and far above the denormals.
SILENCE = 1e-16

SPECTRUM = structure(
    fft=fft_layout(POINTS),
    window=floats(WINDOW),
    first_bins=(np.int64, (BANDS,)),
    triangles=floats(BANDS, WIDEST_BAND),
    history=floats(WINDOW + 1),
    values=floats(2, POINTS),
    power=floats(POINTS // 2 + WIDEST_BAND),
    bands=floats(BANDS),
)


def band_edges() -> np.ndarray:
    """BANDS + 2 frequencies in Hz: band b peaks at edge b + 1."""
    mels = np.linspace(np.log1p(LOWEST_HERTZ / 700), np.log1p(HIGHEST_HERTZ / 700), BANDS + 2)
    return 700 * np.expm1(mels)


def prepare_spectrum(spectrum: Structure) -> None:
    prepare_fft(spectrum["fft"], POINTS)
    rising = WINDOW - FALLING
    window = np.r_[np.hanning(2 * rising)[:rising], np.hanning(2 * FALLING + 2)[-FALLING - 1 : -1]]
    spectrum["window"] = window / np.linalg.norm(window)
    edges = band_edges() * POINTS / ANALYSIS_RATE
    for band in range(BANDS):
        first = spectrum["first_bins"][band] = int(edges[band]) + 1
        triangle = np.interp(first + np.arange(WIDEST_BAND), edges[band : band + 3], [0, 1, 0])
        spectrum["triangles"][band] = triangle / triangle.sum()


@kernel
def measure_bands(spectrum: Structure, hop: np.ndarray) -> None:
    """Take in one hop and set `spectrum.bands`, in log power."""
    history, values, power = spectrum.history, spectrum.values, spectrum.power
    copy(history[HOP:], history)
    copy(hop, history[WINDOW + 1 - HOP :])
    fill(values[0], 0.0)
    fill(values[1], 0.0)
    # Pre-emphasis keeps the window's side lobes from burying the weak upper bands.
    for index in range(WINDOW):
        emphasised = history[index + 1] - np.float32(0.9) * history[index]
        values[0, index] = emphasised * spectrum.window[index]
    transform(spectrum.fft, values)
    for index in range(POINTS // 2):
        power[index] = values[0, index] ** 2 + values[1, index] ** 2
    for band in range(BANDS):
        band_power = dot(spectrum.triangles[band], power[spectrum.first_bins[band] :])
        spectrum.bands[band] = np.log(band_power + np.float32(SILENCE))
