"""The vocoder's training, as a task for the training loop."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from livevc.constants import HOP
from livevc.progress import Progress
from livevc.training.loop import Learner, Losses, Task, fast_precision, train
from livevc.training.vocoder.critics import (
    Critics,
    Spectrograms,
    feature_error,
    score_error,
    spectral_loss,
)
from livevc.training.vocoder.generator import Generator
from livevc.vocoders.learned import STEP

WARM_UP_STEPS, JUDGED_STEPS = 12, 64  # of the network, in each stretch
VALIDATION_BATCHES = 6


@dataclass(frozen=True)
class Schedule:
    steps: int
    rate: float
    spectral_steps: int = 0  # before the critics join, at twice the rate
    new_voice_share: float = 0.0  # of the stretches, which are given the code of a new voice
    lanes: int = 12
    steps_between_checkpoints: int = 250

    def rate_at(self, step: int) -> float:
        rate = self.rate * (2 if step < self.spectral_steps else 1)
        return rate * min((step + 1) / 30, 1, 0.02 + 2 * (1 - step / self.steps))


@dataclass(frozen=True)
class Speakers:
    examples: Sequence[np.ndarray]
    codes: Sequence[int]
    weights: Sequence[float]

    def draw(self, random: np.random.Generator, lanes: int) -> tuple[np.ndarray, np.ndarray]:
        """Stretches of examples, (lanes, steps), and their speakers' codes."""
        chosen = random.choice(
            len(self.examples), lanes, p=np.divide(self.weights, sum(self.weights))
        )
        length = WARM_UP_STEPS + JUDGED_STEPS
        stretches = []
        for speaker in chosen:
            start = random.integers(len(self.examples[speaker]) - length)
            stretches.append(self.examples[speaker][start : start + length])
        return np.stack(stretches), np.take(self.codes, chosen)


def train_vocoder(
    generator: Generator,
    critics: Critics,
    training: Speakers,
    validation: Speakers,
    schedule: Schedule,
    seed: int,
    checkpoint: Path,
    progress: Progress,
) -> None:
    spectrograms = Spectrograms()
    judged = slice(WARM_UP_STEPS * STEP * HOP, None)

    def losses(speakers: Speakers, step: int, with_critics: bool) -> Losses:
        random = np.random.default_rng((seed, step))
        examples, codes = speakers.draw(random, schedule.lanes)
        codes *= random.random(len(codes)) >= schedule.new_voice_share
        samples = generator(examples, torch.tensor(codes), step)
        wanted = torch.tensor(examples["samples"].reshape(len(examples), -1)).float()
        ours, real = spectrograms(samples[:, judged]), spectrograms(wanted[:, judged])
        spectral = {"spectral": spectral_loss(ours[1], real[1])}
        if not with_critics:
            return {"vocoder": spectral}
        with fast_precision():
            on_ours, on_real = critics(*ours), critics(*real)
        adversarial = {
            "adversarial": score_error(on_ours, 1),
            "features": feature_error(on_ours, on_real),
        }
        return {
            "vocoder": spectral | adversarial,
            "critics": {"critics": score_error(on_real, 1) + score_error(on_ours, 0)},
        }

    def validate() -> Iterator[Losses]:
        return (losses(validation, batch, True) for batch in range(VALIDATION_BATCHES))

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
        lambda step: [losses(training, step, step >= schedule.spectral_steps)],
        validate,
        schedule.steps_between_checkpoints,
        seed,
    )
    train(task, checkpoint, progress)
