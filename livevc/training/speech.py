"""Recordings as training reads them: by sentence, at the analysis rate, with their loud frames."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.ndimage import uniform_filter1d

from livevc.audio.files import find_recordings, read_audio
from livevc.constants import ANALYSIS_RATE, FRAME_RATE, HOP, LOOK_AHEAD
from livevc.dsp.analyser import new_analyser, observe_recording
from livevc.dsp.resample import resample
from livevc.errors import LivevcError

LONGEST_SENTENCE_SECONDS = 60  # DTW's memory grows with the square of this


def sentences_in(folder: Path) -> dict[str, Path]:
    """A speaker's recordings by name: the same name is the same sentence."""
    return {
        path.relative_to(folder).with_suffix("").as_posix(): path
        for path in find_recordings(folder)
    }


def read_speech(path: Path) -> np.ndarray:
    """A recording at the analysis rate."""
    samples, sample_rate = read_audio(path)
    return resample(np.nan_to_num(samples, posinf=0, neginf=0), sample_rate, ANALYSIS_RATE)


def frame_power(samples: np.ndarray) -> np.ndarray:
    """For each whole hop, the power of the 15 ms about its start."""
    power = uniform_filter1d((samples - samples.mean()) ** 2, 3 * HOP)
    return np.maximum(power[: len(samples) // HOP * HOP : HOP], 0)


def loud_frames(samples: np.ndarray) -> np.ndarray:
    """Which frames are within 20 dB of the mean power."""
    if len(samples) < HOP:
        return np.zeros(0, bool)
    power = frame_power(samples)
    return power > power.mean() / 100


def trimmed(samples: np.ndarray) -> np.ndarray:
    """With at most a fifth of a second of silence at either end."""
    power = frame_power(samples)
    first, last = HOP * np.flatnonzero(power >= power.mean() / 10)[[0, -1]]
    return samples[max(0, first - ANALYSIS_RATE // 5) : last + ANALYSIS_RATE // 5]


def signal_to_noise(samples: np.ndarray) -> float:
    """dB from the quietest twentieth of the frames to the mean power."""
    power = frame_power(samples)
    return float(10 * np.log10(power.mean() / (np.percentile(power, 5) + 1e-20)))


def read_sentence(path: Path) -> np.ndarray:
    samples = read_speech(path)
    if len(samples) > LONGEST_SENTENCE_SECONDS * ANALYSIS_RATE:
        raise LivevcError(
            f"{path} is too long for one sentence; cut it to {LONGEST_SENTENCE_SECONDS} s or less."
        )
    if loud_frames(samples).sum() < FRAME_RATE / 20:
        raise LivevcError(f"{path} holds no speech; remove it or record it again.")
    return samples


def observe_speaker(recordings: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Each recording's observations once the speaker is known. Frame t describes sample t * HOP."""
    analyser = new_analyser()
    for samples in recordings[-4:]:
        observe_recording(analyser, samples)
    return [
        observe_recording(analyser, np.pad(samples, (HOP - LOOK_AHEAD, 0))[: len(samples)])[0]
        for samples in recordings
    ]
