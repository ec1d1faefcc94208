"""How loud the speaker is now, against their long-term level.

The encoder gives each frame's energy as if all speech were level. What was heard less that is the
speaker's loudness, which is followed over about a syllable. Its long-term mean is the microphone's
gain, which is taken away; the rest is their performance.
"""

import numpy as np

from livevc.constants import FRAME_RATE, NEPERS_PER_DECIBEL
from livevc.native import Structure, kernel, structure

# Every voice speaks at this mean log power, about -22 dB RMS, however loud the microphone is.
OUTPUT_LEVEL = -22.5 * NEPERS_PER_DECIBEL
MOST_BOOST = 40 * NEPERS_PER_DECIBEL
SYLLABLE_FRAMES, PAUSE_FRAMES = 24, 60
VOWEL_ENERGIES = (-3.0, -0.5)  # frames count from the first, and fully from the second
# The long-term mean settles in a few seconds, and then holds through a long shout.
SETTLING, LONG_TERM_FRAMES = 3.0, 12 * FRAME_RATE
# A change this large that lasts is a change of gain, and is followed at once.
GAIN_JUMP, JUMP_FRAMES = 15 * NEPERS_PER_DECIBEL, 1.2 * FRAME_RATE
WHISPER_DROP = 12 * NEPERS_PER_DECIBEL  # how far a whisper is taken to lie under the voice
# The measure wavers by about this much from one vowel to the next, which would sound uneven.
WAVER = 3.5 * NEPERS_PER_DECIBEL
# Over the knee a shout is held back, to leave the limiter room.
KNEE, SLOPE, LOUDEST = 12 * NEPERS_PER_DECIBEL, 0.3, 15 * NEPERS_PER_DECIBEL

LOUDNESS = structure(now=np.float64, frames=np.float64, far_frames=np.float64)


@kernel
def ramp(value: float, start: float, end: float) -> float:
    return min(max((value - start) / (end - start), 0.0), 1.0)


@kernel
def follow_loudness(
    loudness: Structure, speaker: Structure, heard: float, predicted: float, presence: float
) -> float:
    """Update `loudness.now` from a frame's two log powers, and return how much it counted."""
    weight = presence * ramp(predicted, *VOWEL_ENERGIES)
    if loudness.frames == 0:
        loudness.now = speaker.loudness
    # After a pause the last phrase counts for little, and before any speech, for nothing.
    least = 1.0 if speaker.loudness_frames > 1 else 1e-6
    loudness.frames = loudness.frames * (1 - (1 - weight) / PAUSE_FRAMES) + weight
    loudness.frames = min(max(loudness.frames, least), SYLLABLE_FRAMES)
    loudness.now += weight * (heard - predicted - loudness.now) / loudness.frames
    return weight


@kernel
def follow_gain(loudness: Structure, speaker: Structure, weight: float, whisper: float) -> None:
    """Update the speaker's long-term loudness."""
    difference = loudness.now + whisper * WHISPER_DROP - speaker.loudness
    is_far = abs(difference) > GAIN_JUMP and speaker.loudness_frames > FRAME_RATE / 2
    loudness.far_frames = max(0.0, loudness.far_frames + (weight if is_far else -weight))
    if loudness.far_frames > JUMP_FRAMES:
        loudness.far_frames = speaker.loudness_frames = 0.0
    elif is_far:
        return
    pace = SETTLING if speaker.loudness_frames > FRAME_RATE / 2 else 1.0
    speaker.loudness_frames = min(speaker.loudness_frames + pace * weight, LONG_TERM_FRAMES)
    speaker.loudness += weight * difference / (speaker.loudness_frames + 1e-9)


@kernel
def output_level(loudness: Structure, speaker: Structure, dynamics: float) -> float:
    """The log power that a frame of the encoder's zero is played at."""
    if speaker.loudness_frames == 0:
        return OUTPUT_LEVEL
    over = loudness.now - speaker.loudness
    over *= dynamics * over**2 / (over**2 + WAVER**2)
    over = min(over, KNEE + SLOPE * (over - KNEE), LOUDEST)
    return min(OUTPUT_LEVEL + over, loudness.now + MOST_BOOST)
