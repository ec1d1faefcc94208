"""Mixing channels to mono: the standard downmix, at a gain that a silent side does not lower.

With the standard weights w, signs s that turn inverted channels back, and the channels' covariance
C, the mix is g (w s)' x, where g = sum(w diag C) / (w s)' C (w s). So a sound keeps its level
whether it is on one channel or on all. No channel is ever dropped: a quiet one may be a speaker.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress

import av
import numpy as np

# FFmpeg's weights, by its names. It drops the bass channel, which here is only turned far down.
WEIGHTS = (
    {"FC": 1.0}
    | dict.fromkeys(("FL", "FR", "FLC", "FRC", "DL", "DR", "NONE"), 0.5**0.5)
    | dict.fromkeys(("LFE", "LFE2"), 0.01)
)
SURROUND_WEIGHT = 0.5
# Channels with no names may be a recorder's tracks, with a speaker on each.
LEAST_UNNAMED_WEIGHT = 0.25
INVERTED = -0.5  # a correlation; the sides of ordinary stereo wander about zero or lie above it
POLARITY_SECONDS = 2.0  # how long the covariance that gives the signs remembers
STEP_SECONDS = 0.02
LARGEST_SAMPLE = 1e30  # beyond it, as for NaN, a sample counts as silence


def _standard_weights(layout: av.AudioLayout) -> np.ndarray:
    least = 0.0
    if all(channel.name == "NONE" for channel in layout.channels):
        least = LEAST_UNNAMED_WEIGHT
        with suppress(ValueError):  # most large counts have no usual layout
            layout = av.AudioLayout(f"{layout.nb_channels}c")
    weights = [WEIGHTS.get(channel.name, SURROUND_WEIGHT) for channel in layout.channels]
    return np.maximum(weights, least)


def _finite(channels: np.ndarray) -> np.ndarray:
    channels = channels.astype(np.float64, order="C")
    channels[~(np.abs(channels) < LARGEST_SAMPLE)] = 0
    return channels


class Downmix:
    """Turns blocks of shape (channels, samples) into mono float32."""

    def __init__(self, layout: av.AudioLayout, sample_rate: int) -> None:
        self._sample_rate = sample_rate
        self._standard = _standard_weights(layout)
        self._weights = self._standard / self._standard.sum()
        self._recent_covariance = np.zeros((layout.nb_channels, layout.nb_channels))
        # The gain's two sums forget nothing, so that it soon stands still.
        self._wanted_energy = self._mixed_energy = 0.0

    def _signs(self) -> np.ndarray:
        powers = self._recent_covariance.diagonal()
        with_loudest = self._recent_covariance[powers.argmax()]
        signs = np.where(with_loudest < INVERTED * np.sqrt(powers * powers.max()), -1, 1)
        return signs * signs[0]

    def _update(self, channels: np.ndarray) -> None:
        # An offset that the channels share would hide that one is silent or inverted.
        centred = channels - channels.mean(axis=1, keepdims=True)
        covariance = centred @ centred.T
        seconds = channels.shape[1] / self._sample_rate
        self._recent_covariance *= np.exp(-seconds / POLARITY_SECONDS)
        self._recent_covariance += covariance
        signed = self._standard * self._signs()
        self._wanted_energy += self._standard @ covariance.diagonal()
        # Channels that cancel each other must not raise the gain.
        self._mixed_energy += max(signed @ covariance @ signed, signed**2 @ covariance.diagonal())
        if self._mixed_energy:
            self._weights = signed * self._wanted_energy / self._mixed_energy

    def _mix(self, channels: np.ndarray) -> np.ndarray:
        return (self._weights[:, None] * channels).sum(axis=0).astype(np.float32)

    def mix_block(self, channels: np.ndarray) -> np.ndarray:
        """For a file: the weights have heard the block that they mix."""
        if len(channels) == 1:
            return channels[0]
        channels = _finite(channels)
        self._update(channels)
        return self._mix(channels)

    def mix_stream(self, blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        """For a pipe: by what has gone before, so nothing waits and any blocks give one result."""
        step = round(STEP_SECONDS * self._sample_rate)
        left_in_step = step
        heard = []
        for block in blocks:
            if len(block) == 1:
                yield block[0]
                continue
            mixed = []
            for part in np.split(_finite(block), range(left_in_step, block.shape[1], step), axis=1):
                mixed.append(self._mix(part))
                heard.append(part)
                left_in_step -= part.shape[1]
                if not left_in_step:
                    self._update(np.hstack(heard))
                    heard.clear()
                    left_in_step = step
            yield np.concatenate(mixed)
