"""WORLD's analysis of a recording, as the sounds that the vocoder takes."""

import importlib.machinery
import importlib.util
from dataclasses import dataclass
from functools import cache
from types import ModuleType

import numpy as np
from scipy.signal import butter, sosfiltfilt

from livevc.constants import (
    ANALYSIS_RATE,
    APERIODICITY,
    ENERGY,
    FRAME_RATE,
    MAPPED,
    NEPERS_PER_DECIBEL,
    ORDER,
    SOUND,
    SPEECH,
    VOICING,
)
from livevc.dsp.analyser import new_analyser, observe_recording
from livevc.dsp.cepstrum import mel_cepstra
from livevc.errors import missing_extra

QUIETEST = -10.0  # log power relative to speech
LOWEST_PITCH, HIGHEST_PITCH = 55.0, 600.0
# For hours of speech, some of it shouted. At a quarter of the rate, DIO is nine times as quick.
QUICK_HIGHEST_PITCH, QUICK_SPEED = 750.0, 4
FLOOR_SHARE, FLOOR_SECONDS = 0.55, 30  # of the mean pitch that the live tracker finds in that time


@cache
def pyworld() -> ModuleType:
    """pyworld's compiled module. Its package is skipped: it needs the retired pkg_resources."""
    package = importlib.util.find_spec("pyworld")
    if package is None:
        raise missing_extra("pyworld", "train")
    spec = importlib.machinery.PathFinder.find_spec(
        "pyworld.pyworld", package.submodule_search_locations
    )
    assert spec is not None and spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


@dataclass(frozen=True)
class Analysis:
    """Frame t is centred on sample t * HOP."""

    sounds: np.ndarray  # (frames, SOUND); energy is log power, aperiodicity is log power at 3 kHz
    pitch: np.ndarray  # (frames,) in Hz, 0 where unvoiced

    @property
    def loud(self) -> np.ndarray:
        """The frames within 20 dB of the mean power, over which MCD is measured."""
        power = np.exp(self.sounds[:, ENERGY])
        return power > power.mean() / 100

    def levelled(self) -> np.ndarray:
        """The sounds, with energy relative to the mean of the loud frames."""
        sounds = np.array(self.sounds)
        level = sounds[self.loud, ENERGY].mean()
        sounds[:, ENERGY] = np.maximum(sounds[:, ENERGY] - level, QUIETEST)
        return sounds

    @property
    def loud_cepstra(self) -> np.ndarray:
        return self.sounds[self.loud, :MAPPED]


def _signal(samples: np.ndarray) -> np.ndarray:
    return np.pad(samples.astype(np.float64), (0, 1))


def pitch_floor(samples: np.ndarray) -> float:
    """The lowest pitch to seek in one person's speech. Under it, DIO takes rumble for a voice."""
    analyser = new_analyser()
    observe_recording(analyser, samples[: FLOOR_SECONDS * ANALYSIS_RATE])
    return max(LOWEST_PITCH, FLOOR_SHARE * float(np.exp(analyser["speaker"]["log_pitch"])))


def track_pitch(samples: np.ndarray, floor: float, quick: bool = False) -> np.ndarray:
    """Hz for each frame, and 0 where unvoiced."""
    world, signal = pyworld(), _signal(samples)
    if floor > LOWEST_PITCH:
        high_pass = butter(4, floor, "high", fs=ANALYSIS_RATE, output="sos")
        signal = np.ascontiguousarray(sosfiltfilt(high_pass, signal, padlen=0))
    highest, speed = (QUICK_HIGHEST_PITCH, QUICK_SPEED) if quick else (HIGHEST_PITCH, 1)
    pitch, times = world.dio(
        signal, ANALYSIS_RATE, floor, highest, frame_period=1000 / FRAME_RATE, speed=speed
    )
    return world.stonemask(signal, pitch, times, ANALYSIS_RATE)


def analyse(
    samples: np.ndarray, with_aperiodicity: bool = True, floor: float = LOWEST_PITCH
) -> Analysis:
    """Analyse speech at the analysis rate. Aperiodicity doubles the cost; sources need none."""
    world, signal = pyworld(), _signal(samples)
    pitch = track_pitch(samples, floor)
    times = np.arange(len(pitch)) * (1000 / FRAME_RATE) / 1000
    envelope = world.cheaptrick(signal, pitch, times, ANALYSIS_RATE, fft_size=1024)
    sounds = np.zeros((len(pitch), SOUND), np.float32)
    sounds[:, :ORDER] = mel_cepstra(envelope)
    power = envelope.mean(axis=1)
    sounds[:, ENERGY] = np.log(power + power.mean() * 1e-6)
    sounds[:, VOICING] = pitch > 0
    sounds[:, SPEECH] = power > power.mean() / 1000
    if with_aperiodicity:
        ratios = world.d4c(signal, pitch, times, ANALYSIS_RATE, fft_size=1024)
        decibels = world.code_aperiodicity(ratios, ANALYSIS_RATE)[:, 0]
        sounds[:, APERIODICITY] = decibels * NEPERS_PER_DECIBEL
    return Analysis(sounds, pitch.astype(np.float32))
