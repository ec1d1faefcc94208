"""The vocoder's training, as a task for the training loop."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from livevc.constants import HOP
from livevc.progress import Progress
from livevc.stream.loudness import OUTPUT_LEVEL
from livevc.training.corpus import LOUD_UNDER_MEAN
from livevc.training.listener import Envelopes, Listener
from livevc.training.loop import Batch, Learner, Losses, Task, fast_precision, train
from livevc.training.pool import Pool
from livevc.training.vocoder.critics import (
    Critics,
    Spectrograms,
    feature_error,
    score_error,
    spectral_loss,
)
from livevc.training.vocoder.examples import PIECE_FRAMES
from livevc.training.vocoder.generator import Generator
from livevc.vocoders.learned import STEP

WARM_UP_FRAMES, JUDGED_FRAMES = 32, 192  # in each stretch
FRAMES = WARM_UP_FRAMES + JUDGED_FRAMES
BATCHES_IN_A_STEP, VALIDATION_BATCHES = 10, 6
NO_LAG_EVERY = 3  # lanes
SPEECH_SIZE = np.exp((OUTPUT_LEVEL + LOUD_UNDER_MEAN) / 2)  # RMS


@dataclass(frozen=True)
class Schedule:
    steps: int  # of BATCHES_IN_A_STEP
    rate: float
    own_lanes: int  # in each shard, as are the strangers'
    stranger_lanes: int = 0
    shards: int = 2
    spectral_steps: int = 0  # before the critics join, at twice the rate
    new_voice_share: float = 0.0  # of the stretches, which are given the code of a new voice
    listener_weight: float = 1.0
    chunks_for_each_step: float = 0.0
    steps_between_checkpoints: int = 50

    def rate_at(self, step: int) -> float:
        rate = self.rate * (2 if step < self.spectral_steps else 1)
        return rate * min((step + 1) / 5, 1, 0.02 + 1.6 * (1 - step / self.steps))

    def draw(self, random: np.random.Generator, pieces: np.ndarray) -> dict[str, np.ndarray]:
        """A shard. Its own lanes come first."""
        lanes = np.arange(self.own_lanes + self.stranger_lanes)
        kinds = 2 * (lanes < self.own_lanes) + (lanes % NO_LAG_EVERY > 0)
        rows = STEP * random.integers((PIECE_FRAMES - FRAMES) // STEP, size=len(lanes))
        for kind in np.unique(kinds):
            # A small pool may lack a kind for one speaker, and then the nearest will do.
            misfit = (2 * pieces["is_own"] + pieces["lags"]) ^ kind
            suited = pieces["row"][misfit == misfit.min()]
            rows[kinds == kind] += random.choice(suited, np.sum(kinds == kind))
        return {"row": rows, "is_known": random.random(len(lanes)) >= self.new_voice_share}


class _Losses:
    def __init__(
        self,
        generator: Generator,
        critics: Critics,
        listener: Listener,
        pool: Pool,
        schedule: Schedule,
    ) -> None:
        self._generator = generator
        self._critics = critics
        self._listener = listener
        self._pool = pool
        self._schedule = schedule
        self._spectrograms = Spectrograms()
        self._envelopes = Envelopes()

    def _heard(self, samples: Tensor, pitch: Tensor) -> Tensor:
        envelopes = self._envelopes(samples / SPEECH_SIZE, pitch[:, WARM_UP_FRAMES:])
        return self._listener(self._listener.cues(*envelopes))

    def __call__(self, batch: Mapping[str, Tensor]) -> Losses:
        examples = self._pool.take(batch["row"][:, None] + torch.arange(FRAMES))
        codes, own = examples["code"][:, 0], self._schedule.own_lanes
        samples = self._generator(examples, codes * batch["is_known"], NO_LAG_EVERY)
        samples = samples[:, WARM_UP_FRAMES * HOP :]
        wanted = examples["samples"][:, WARM_UP_FRAMES:].flatten(1)
        ours, real = self._spectrograms(samples), self._spectrograms(wanted[:own])
        losses = {"spectral": spectral_loss([each[:own] for each in ours[1]], real[1])}
        if "with critics" not in batch:
            return {"vocoder": losses}
        with fast_precision():
            on_ours, on_real = self._critics(*ours, codes), self._critics(*real, codes[:own])
        heard = self._heard(samples, examples["pitch"]) - self._heard(
            wanted, examples["true_pitch"]
        )
        losses["adversarial"] = score_error(on_ours, 1)
        losses["features"] = feature_error(on_ours, on_real)
        losses["listener"] = self._schedule.listener_weight * heard.square().mean()
        return {
            "vocoder": losses,
            "critics": {"critics": score_error(on_real, 1) + score_error(on_ours, 0)},
        }


def train_vocoder(
    generator: Generator,
    critics: Critics,
    listener: Listener,
    pool: Pool,
    first_chunks: int,
    code: int | None,
    schedule: Schedule,
    seed: int,
    checkpoint: Path,
    progress: Progress,
) -> None:
    """On the speaker with that `code`, or on all. The pool starts with `first_chunks` taken in."""

    def batches(pieces: np.ndarray, step: int, count: int, with_critics: bool) -> list[Batch]:
        random = np.random.default_rng((seed, first_chunks, step))
        phase = {"with critics": np.ones(())} if with_critics else {}
        drawn = [
            [schedule.draw(random, pieces) for _ in range(schedule.shards)] for _ in range(count)
        ]
        return [
            {name: np.hstack([each[name] for each in shards]) for name in shards[0]} | phase
            for shards in drawn
        ]

    def training(step: int) -> list[Batch]:
        pieces = pool.fill(first_chunks + int(step * schedule.chunks_for_each_step))
        pieces = pieces if code is None else pieces[pieces["code"] == code]
        return batches(pieces, step, BATCHES_IN_A_STEP, step >= schedule.spectral_steps)

    learners = {
        name: Learner(
            network, [torch.optim.AdamW(network.parameters(), betas=(0.8, 0.99), fused=True)], 5.0
        )
        for name, network in (("vocoder", generator), ("critics", critics))
    }
    task = Task(
        learners,
        schedule.steps,
        schedule.rate_at,
        training,
        lambda: batches(pool.validation, 0, VALIDATION_BATCHES, True),
        [_Losses(generator, critics, listener, pool, schedule)] * schedule.shards,
        schedule.steps_between_checkpoints,
        seed,
    )
    train(task, checkpoint, progress)
