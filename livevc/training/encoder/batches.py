"""Batches for the encoder: lanes that each read on along a pass, with a delay setting each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from livevc.constants import (
    BANDS,
    BANDS_OVER_NOISE,
    FRAME_RATE,
    LAGS,
    OBSERVATION,
    PERIODICITY,
    RELATIVE_ENERGY,
)
from livevc.encoders.learned import STEP

LANES, STEPS = 48, 96
# A lane keeps its place, settings and network state for this many batches.
RUN = 8
LAG_SHARES = (0.22, 0.66, 0.12)
TEMPO_SPREAD = 0.1
WARP_BANDS = 0.6
HELD_NOTES = 0.12


@dataclass(frozen=True)
class Batch:
    inputs: Tensor  # (STEPS, LANES, INPUTS)
    moments: Tensor  # (STEPS, LANES): the frame of the training targets that each step must sound


def _band_mixers(random: np.random.Generator) -> np.ndarray:
    """For each lane, a matrix on observations that bends the frequency axis and may hide bands."""
    mixers = np.tile(np.eye(OBSERVATION, dtype=np.float32), (LANES, 1, 1))
    bands = np.arange(BANDS)
    for mixer in mixers:
        bends = random.normal(0, WARP_BANDS, 5) * [0.3, 1, 1, 1, 1]
        places = np.clip(bands + np.interp(bands, np.linspace(0, BANDS, 5), bends), 0, BANDS - 1)
        warp = np.maximum(0, 1 - np.abs(bands[:, None] - places))
        if random.random() < 0.3:
            first = random.integers(BANDS)
            warp[:, first : first + random.integers(1, 5)] = 0
        for start in (0, BANDS_OVER_NOISE):
            mixer[start : start + BANDS, start : start + BANDS] = warp
    return mixers


def _hold_a_note(
    random: np.random.Generator, features: np.ndarray, frames: np.ndarray
) -> np.ndarray:
    """Rock to and fro in a vowel for a while, since read speech has no singing or long "aah"."""
    start = random.integers(len(frames) - 2 * FRAME_RATE)
    seen = features.take(frames[start : start + FRAME_RATE].astype(int), mode="wrap")["observation"]
    start += int(np.argmax(seen[:, PERIODICITY] + 0.2 * seen[:, RELATIVE_ENERGY]))
    rocking = 1.5 * np.sin(
        np.arange(random.integers(FRAME_RATE // 4, 3 * FRAME_RATE)) * random.uniform(0.1, 0.4)
    )
    return np.insert(frames, start, frames[start] + rocking)[: len(frames)]


def run_of_batches(passes: Sequence[np.ndarray], seed: Sequence[int]) -> list[Batch]:
    """RUN consecutive batches, which depend on nothing but the passes and the seed."""
    random = np.random.default_rng(seed)
    settings = random.choice(len(LAGS), LANES, p=LAG_SHARES)
    observations, moments = [], []
    for setting in settings:
        features = passes[int(random.integers(len(passes)))]
        lag = list(LAGS.values())[setting]
        tempo = np.exp(random.normal(0, TEMPO_SPREAD))
        frames = random.integers(len(features)) + tempo * np.arange(-lag, RUN * STEPS * STEP)
        if random.random() < HELD_NOTES:
            frames = _hold_a_note(random, features, frames)
        read = features.take(np.round(frames).astype(int), mode="wrap")
        observations.append(read["observation"][lag:])
        moments.append(read["moment"][STEP - 1 :: STEP][: RUN * STEPS])
    mixed = torch.tensor(np.array(observations)).float() @ torch.tensor(_band_mixers(random))
    mixed[..., :BANDS] += torch.tensor(random.normal(0, 0.04, (LANES, 1, BANDS)))
    flags = torch.eye(len(LAGS))[settings][:, None].expand(-1, RUN * STEPS, -1)
    inputs = torch.cat([mixed.reshape(LANES, RUN * STEPS, -1), flags], dim=-1).transpose(0, 1)
    pairs = zip(inputs.split(STEPS), torch.tensor(np.array(moments)).T.split(STEPS), strict=True)
    return [Batch(part.contiguous(), moment.long()) for part, moment in pairs]
