"""Finding the microphone among a device's inputs, so that it is heard at its full level.

Loudness alone misleads: an empty input pops, hums and hisses. A channel holds speech when it has
stayed well over its own noise for longer than a pop lasts, at a level that changes. Each frame of
speech is a vote for its channel, and the votes stand still in a pause.
"""

import numpy as np

from livevc.constants import MOST_INPUTS
from livevc.native import Structure, floats, kernel, structure

FRAME_SECONDS = 0.02
FLOOR_FRAMES = 32  # the quietest of these is the channel's noise
SPEECH_FRAMES = 4  # a pop touches fewer
HIGH_PASS_HERTZ = 150.0
# These three are ratios of power.
OVER_NOISE = 8.0
LEAST_CHANGE = 2.2  # a mains buzz changes by 2, as a frame holds one or two of its spikes
TAKEOVER = 4.0
VOTE = 0.1  # the share of all votes that the newest frame of speech has
SETTLED_VOTES = 0.3
SILENCE = 1e-10
MOST_SAMPLE = 1e3

CHOOSER = structure(
    powers=floats(MOST_INPUTS, FLOOR_FRAMES),  # circular, by frame number
    floors=floats(MOST_INPUTS),
    energies=floats(MOST_INPUTS),  # of the frame so far
    rumble=floats(MOST_INPUTS),  # the high-pass filter's state
    votes=floats(MOST_INPUTS),
    channels=np.int64,
    chosen=np.int64,
    frames=np.int64,
    filled=np.int64,  # samples of the frame so far
)


@kernel
def _accumulate(
    chooser: Structure, interleaved: np.ndarray, start: int, end: int, rate: int
) -> None:
    share = 2 * np.pi * HIGH_PASS_HERTZ / rate
    for channel in range(chooser.channels):
        rumble = float(chooser.rumble[channel])
        energy = 0.0
        for index in range(start, end):
            sample = interleaved[index * chooser.channels + channel]
            high = sample - rumble if abs(sample) < MOST_SAMPLE else 0.0
            rumble += share * high
            energy += high * high
        # Denormal numbers are slow.
        chooser.rumble[channel] = rumble if abs(rumble) > SILENCE else 0.0
        chooser.energies[channel] += energy
    chooser.filled += end - start


@kernel
def _speech_power(chooser: Structure, channel: int) -> float:
    """The power that the channel has kept up lately, or 0 if that was not like speech."""
    lowest, highest = np.inf, 0.0
    for age in range(SPEECH_FRAMES):
        power = chooser.powers[channel, (chooser.frames - age) % FLOOR_FRAMES]
        lowest = min(lowest, power)
        highest = max(highest, power)
    is_speech = lowest > OVER_NOISE * chooser.floors[channel] and highest > LEAST_CHANGE * lowest
    return lowest if is_speech else 0.0


@kernel
def _end_frame(chooser: Structure) -> None:
    """Note each channel's power, and let the one with the strongest speech have a vote."""
    winner, strongest = -1, 0.0
    for channel in range(chooser.channels):
        powers = chooser.powers[channel]
        powers[chooser.frames % FLOOR_FRAMES] = chooser.energies[channel] / chooser.filled
        chooser.energies[channel] = 0.0
        floor = np.inf
        for frame in range(min(chooser.frames + 1, FLOOR_FRAMES)):
            floor = min(floor, powers[frame])
        chooser.floors[channel] = max(floor, SILENCE)
        strength = _speech_power(chooser, channel) * (TAKEOVER if channel == chooser.chosen else 1)
        if strength > strongest:
            winner, strongest = channel, strength
    chooser.frames += 1
    chooser.filled = 0
    if winner >= 0:
        for channel in range(chooser.channels):
            chooser.votes[channel] += VOTE * ((channel == winner) - chooser.votes[channel])
        if chooser.votes[winner] > chooser.votes[chooser.chosen]:
            chooser.chosen = winner


@kernel
def _follow_onset(chooser: Structure, frame_samples: int) -> None:
    """Until a channel has had speech, any new sound is followed at once, to keep the first word."""
    strongest = 0.0
    before = chooser.chosen
    for channel in range(chooser.channels):
        newest = chooser.powers[channel, (chooser.frames - 1) % FLOOR_FRAMES]
        power = max(newest, chooser.energies[channel] / frame_samples)
        strength = power * (TAKEOVER if channel == before else 1)
        if power > OVER_NOISE * chooser.floors[channel] and strength > strongest:
            chooser.chosen, strongest = channel, strength


@kernel
def choose_channel(chooser: Structure, interleaved: np.ndarray, rate: int, out: np.ndarray) -> None:
    """Fill `out` from the channel that has lately had the most speech."""
    channels = chooser.channels
    before = chooser.chosen
    if channels > 1:
        frame_samples = int(FRAME_SECONDS * rate)
        start = 0
        while start < len(out):
            end = min(len(out), start + frame_samples - chooser.filled)
            _accumulate(chooser, interleaved, start, end, rate)
            if chooser.filled == frame_samples:
                _end_frame(chooser)
            start = end
        if chooser.frames and chooser.votes[chooser.chosen] < SETTLED_VOTES:
            _follow_onset(chooser, frame_samples)
    for index in range(len(out)):
        out[index] = interleaved[index * channels + chooser.chosen]
    if before != chooser.chosen:
        for index in range(len(out)):
            old = interleaved[index * channels + before]
            out[index] += (1 - index / len(out)) * (old - out[index])
