"""The listener's and the encoder's training, as tasks for the training loop."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from livevc.constants import ENERGY, ORDER, SPEECH
from livevc.dsp.cepstrum import warp
from livevc.progress import Progress
from livevc.training.encoder.batches import LANES, RUN, STEPS, run_of_batches
from livevc.training.encoder.losses import Objective, content_error
from livevc.training.encoder.networks import EncoderNetwork, Listener
from livevc.training.encoder.recipe import Recipe
from livevc.training.encoder.training_targets import TrainingTargets
from livevc.training.loop import Learner, Losses, Task, fast_precision, train

WARM_UP_RUNS = 8


def _task(
    network: nn.Module,
    heads: Tensor | None,
    losses: Callable[[int], Iterable[Losses]],
    validation: Callable[[], Iterable[Losses]],
    runs: int,
    recipe: Recipe,
) -> Task:
    """Muon trains the matrices, but for the `heads`, and AdamW the rest."""
    inner = [each for each in network.parameters() if each.ndim == 2 and each is not heads]
    outer = [each for each in network.parameters() if each.ndim != 2 or each is heads]
    optimisers = [
        torch.optim.Muon(inner, weight_decay=recipe.weight_decay, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(outer, betas=(0.9, 0.98), weight_decay=recipe.weight_decay, fused=True),
    ]
    return Task(
        {"network": Learner(network, optimisers, largest_gradient=2.0)},
        runs,
        lambda run: recipe.rate * min((run + 1) / WARM_UP_RUNS, 1, 1.25 * (1 - run / runs)),
        losses,
        validation,
        recipe.runs_between_checkpoints,
        recipe.seed,
    )


def _warp_matrices(alphas: np.ndarray) -> Tensor:
    """Each takes cepstra to those of a longer or shorter vocal tract."""
    grid, orders = (np.arange(256) + 0.5) * np.pi / 256, np.arange(1, ORDER + 1)
    analysis = np.cos(np.outer(grid, orders)) / 128
    return torch.tensor(
        np.array([np.cos(np.outer(orders, warp(grid, a))) @ analysis for a in alphas])
    ).float()


def train_listener(
    targets: TrainingTargets, recipe: Recipe, checkpoint: Path, progress: Progress
) -> Listener:
    torch.manual_seed(recipe.seed)
    listener = Listener(recipe.listener_units)
    warps = _warp_matrices(np.linspace(-0.07, 0.07, 29))

    def losses(frames: range) -> Iterator[Losses]:
        for _ in range(RUN):
            times = 2 * torch.arange(STEPS)[:, None] * torch.exp(0.1 * torch.randn(LANES))
            moments = torch.randint(len(frames), (LANES,)) + times.round().long()
            moments = frames.start + moments % len(frames)
            sounds = targets.sounds[moments].float()
            chosen = warps[torch.randint(len(warps), (LANES,))]
            sounds[..., :ORDER] = torch.einsum("slo,lop->slp", sounds[..., :ORDER], chosen)
            cues = listener.cues(sounds, torch.zeros(()))
            # Noise makes it rely on what is plain to hear, which the encoder cannot fake.
            noise = torch.randn_like(cues) * 0.4 * torch.rand(LANES, 1)
            with fast_precision():
                heard = listener(cues + noise + 0.1 * torch.randn_like(cues[0]))
            yield {"network": {"content": content_error(heard, targets, moments[::2])}}

    task = _task(
        listener,
        None,
        lambda _run: losses(targets.training_frames),
        lambda: losses(targets.validation_frames),
        recipe.listener_runs,
        recipe,
    )
    train(task, checkpoint, progress)
    listener.requires_grad_(False)
    return listener


def train_encoder(
    targets: TrainingTargets,
    passes: Sequence[np.ndarray],
    validation: np.ndarray,
    listener: Listener,
    recipe: Recipe,
    checkpoint: Path,
    progress: Progress,
) -> EncoderNetwork:
    """`passes` and `validation` are arrays of AUGMENTED."""
    torch.manual_seed(recipe.seed)
    voices = len(targets.centres)
    objective = Objective(targets, listener)
    network = EncoderNetwork(voices, recipe.units, recipe.lstms, recipe.dropout)
    network.centres[:, :SPEECH] = targets.centres[:, :SPEECH]
    network.scales[:, :ORDER] = objective.spreads
    network.scales[:, [ENERGY, SPEECH]] = 3

    def losses(features: Sequence[np.ndarray], run: int) -> Iterator[Losses]:
        judged = min(1, run / (0.05 * recipe.runs))
        weights = {
            "content": recipe.content_weight,
            "listener": recipe.listener_weight * judged,
            "covariance": recipe.covariance_weight * judged,
        }
        states: list[Tensor] = []
        for index, batch in enumerate(run_of_batches(features, (recipe.seed, run))):
            with fast_precision():
                outputs, content, states = network(batch.inputs, states)
            named = objective(outputs, content, batch, (run + index) % voices)
            yield {"network": {name: weights.get(name, 1) * each for name, each in named.items()}}

    task = _task(
        network,
        network.heads.weight,
        lambda run: losses(passes, run),
        lambda: losses([validation], recipe.runs),
        recipe.runs,
        recipe,
    )
    train(task, checkpoint, progress)
    return network
