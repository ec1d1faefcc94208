"""Running estimates of who is speaking: level, long-term spectrum and pitch range.

Each is a mean over speech that starts at a prior worth a few frames. Its count is capped, so that
it follows a new speaker or microphone within seconds.
"""

import numpy as np

from livevc.constants import BANDS, FRAME_RATE
from livevc.native import Structure, floats, kernel, structure

LEVEL_PRIOR, SPECTRUM_PRIOR, PITCH_PRIOR, SPREAD_PRIOR = 10, 100, 2, 400  # in frames
LEVEL_MEMORY, SPECTRUM_MEMORY, PITCH_MEMORY = 6 * FRAME_RATE, 7 * FRAME_RATE, 5 * FRAME_RATE
LEVEL_JUMP = 2.3  # 10 dB
PITCH_JUMP = 0.4  # seven semitones
USUAL_PITCH, USUAL_SPREAD = 150.0, 0.2
# The mean bands of speech less its level, at even steps over the bands.
USUAL_SPECTRUM = (-3.4, -2.8, -3.7, -4.5, -4.0, -4.1, -4.5, -5.8, -6.7)
USUAL_BANDS = np.interp(
    np.arange(BANDS), np.linspace(0, BANDS - 1, len(USUAL_SPECTRUM)), USUAL_SPECTRUM
)

SPEAKER = structure(
    spectrum=floats(BANDS),
    frames=np.float64,
    level=np.float64,
    level_frames=np.float64,
    level_drift=np.float64,
    loudness=np.float64,  # `stream.loudness` follows these two
    loudness_frames=np.float64,
    log_pitch=np.float64,
    pitch_variance=np.float64,
    pitch_frames=np.float64,
    pitch_drift=np.float64,
)


def forget_speaker(speaker: Structure) -> None:
    for name in SPEAKER.names or ():
        speaker[name] = 0
    speaker["spectrum"] = USUAL_BANDS
    speaker["log_pitch"], speaker["pitch_variance"] = np.log(USUAL_PITCH), USUAL_SPREAD**2


@kernel
def hear_level(speaker: Structure, energy: float) -> None:
    speaker.level_drift += (energy - speaker.level - speaker.level_drift) / FRAME_RATE
    if abs(speaker.level_drift) > LEVEL_JUMP:
        speaker.level_frames = min(speaker.level_frames, FRAME_RATE / 2)
    speaker.level_frames = min(speaker.level_frames + 1, LEVEL_MEMORY)
    speaker.level += (energy - speaker.level) / (speaker.level_frames + LEVEL_PRIOR)


@kernel
def hear_spectrum(speaker: Structure, bands: np.ndarray, energy: float) -> None:
    speaker.frames = min(speaker.frames + 1, SPECTRUM_MEMORY)
    step = np.float32(1 / (speaker.frames + SPECTRUM_PRIOR))
    for band in range(BANDS):
        speaker.spectrum[band] += step * (bands[band] - np.float32(energy) - speaker.spectrum[band])


@kernel
def hear_pitch(speaker: Structure, log_pitch: float) -> None:
    deviation = log_pitch - speaker.log_pitch
    speaker.pitch_drift += (deviation - speaker.pitch_drift) / (2 * FRAME_RATE)
    if abs(speaker.pitch_drift) > PITCH_JUMP:
        speaker.pitch_frames = min(speaker.pitch_frames, FRAME_RATE)
    speaker.pitch_frames = min(speaker.pitch_frames + 1, PITCH_MEMORY)
    speaker.log_pitch += deviation / (speaker.pitch_frames + PITCH_PRIOR)
    squared = min((log_pitch - speaker.log_pitch) ** 2, 0.7**2)
    speaker.pitch_variance += (squared - speaker.pitch_variance) / (
        speaker.pitch_frames + SPREAD_PRIOR
    )


@kernel
def certainty(frames: float) -> float:
    """From 0 with no speech to nearly 1 after a second or two."""
    return frames / (frames + FRAME_RATE / 4)
