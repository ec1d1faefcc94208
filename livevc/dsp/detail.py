"""The finer part of an observation: harmonics, the correlation at each pitch, and a cepstrum."""

import numpy as np

from livevc.constants import (
    BANDS,
    FIRST_CORRELATION,
    FIRST_HARMONIC,
    FIRST_SPEAKER_CEPSTRUM,
    HARMONICS,
    LOWEST_PITCH_BIN,
    PITCH_BIN,
    PITCHES,
    SPEAKER_CEPSTRA,
)
from livevc.dsp.pitch import RATE
from livevc.dsp.spectrum import SILENCE
from livevc.native import Structure, floats, kernel, structure
from livevc.native.vectors import add_rows, fill

FIRST_BIN = 2  # 62 Hz
REACH = 4  # bins on either side, which hold a harmonic and the troughs around it

DETAIL = structure(
    lags=floats(PITCHES),
    cosines=floats(BANDS, SPEAKER_CEPSTRA),
    amplitudes=floats(FIRST_BIN + HARMONICS + 2 * REACH),  # after REACH zeros
)


def prepare_detail(detail: Structure) -> None:
    detail["lags"] = RATE / LOWEST_PITCH_BIN / np.exp(PITCH_BIN * np.arange(PITCHES))
    orders = np.arange(1, SPEAKER_CEPSTRA + 1)
    cosines = np.cos(np.outer(np.arange(BANDS) + 0.5, orders) * np.pi / BANDS)
    # Each order then varies by about one.
    detail["cosines"] = cosines * orders**0.8 / BANDS


@kernel
def describe_detail(
    detail: Structure, spectrum: Structure, pitch: Structure, observation: np.ndarray
) -> None:
    amplitudes = detail.amplitudes[REACH:]
    for index in range(len(amplitudes)):
        amplitudes[index] = np.sqrt(spectrum.power[index] + np.float32(SILENCE))
    harmonics = observation[FIRST_HARMONIC:FIRST_CORRELATION]
    fill(harmonics, 0.0)
    for offset in range(2 * REACH + 1):
        neighbours = detail.amplitudes[FIRST_BIN + offset :]
        for index in range(HARMONICS):
            harmonics[index] += neighbours[index]
    for index in range(HARMONICS):
        share = amplitudes[FIRST_BIN + index] / harmonics[index]
        harmonics[index] = np.float32(0.5) * (np.float32(2 * REACH + 1) * share - np.float32(1))
    for index in range(PITCHES):
        lag = np.uint32(detail.lags[index])
        before, after = pitch.correlation[lag], pitch.correlation[lag + np.uint32(1)]
        share = detail.lags[index] - np.float32(lag)
        observation[FIRST_CORRELATION + index] = before + share * (after - before)
    cepstrum = observation[FIRST_SPEAKER_CEPSTRUM:]
    fill(cepstrum, 0.0)
    add_rows(spectrum.bands, detail.cosines, cepstrum)
