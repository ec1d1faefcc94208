"""Finding the microphone among a device's inputs, so that it is heard at its full level."""

import numpy as np

from livevc.constants import MOST_INPUTS
from livevc.native import Structure, floats, kernel, structure

# A channel's peak outlasts a pause, so that a noisy, empty input does not take over between words.
FADING = 0.05  # nepers of power a second
TAKEOVER = 4.0

CHOOSER = structure(peaks=floats(MOST_INPUTS), channels=np.int64, chosen=np.int64)


@kernel
def _variance(interleaved: np.ndarray, channel: int, channels: int, count: int) -> float:
    total = squares = 0.0
    for index in range(count):
        sample = interleaved[index * channels + channel]
        total += sample
        squares += sample * sample
    variance = squares / count - (total / count) ** 2
    return variance if variance < 1e6 else 0.0


@kernel
def choose_channel(chooser: Structure, interleaved: np.ndarray, rate: int, out: np.ndarray) -> None:
    """Fill `out` from the channel that has lately been the loudest."""
    channels, before, peaks = chooser.channels, chooser.chosen, chooser.peaks
    if channels > 1:
        for channel in range(channels):
            faded = peaks[channel] * (1 - FADING * len(out) / rate)
            peaks[channel] = max(faded, _variance(interleaved, channel, channels, len(out)), 1e-20)
        for channel in range(channels):
            if peaks[channel] > TAKEOVER * peaks[chooser.chosen]:
                chooser.chosen = channel
    for index in range(len(out)):
        out[index] = interleaved[index * channels + chooser.chosen]
    if before != chooser.chosen:
        for index in range(len(out)):
            out[index] += (1 - index / len(out)) * (
                interleaved[index * channels + before] - out[index]
            )
