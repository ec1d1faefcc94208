"""WORLD's analysis, for the measures, the papers' experiments and the shipped networks."""

import importlib.machinery
import importlib.util
from functools import cache
from types import ModuleType

import numpy as np
from scipy.signal import butter, sosfiltfilt

from livevc.constants import (
    ANALYSIS_RATE,
    FRAME_RATE,
    NEPERS_PER_DECIBEL,
)
from livevc.dsp.analyser import new_analyser, observe_recording
from livevc.dsp.cepstrum import mel_cepstra
from livevc.errors import missing_extra
from livevc.training.analysis import LOWEST_PITCH, Analysis

HIGHEST_PITCH = 600.0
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
    decibels = np.zeros(len(pitch))
    if with_aperiodicity:
        ratios = world.d4c(signal, pitch, times, ANALYSIS_RATE, fft_size=1024)
        decibels = world.code_aperiodicity(ratios, ANALYSIS_RATE)[:, 0]
    return Analysis.of(
        mel_cepstra(envelope), envelope.mean(axis=1), decibels * NEPERS_PER_DECIBEL, pitch
    )
