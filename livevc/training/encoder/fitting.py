"""The training of the listener and of the encoder's networks, as tasks for the training loop."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from livevc.constants import ENERGY, MAPPED, ORDER, SPEECH
from livevc.dsp.cepstrum import warp_matrix
from livevc.progress import Progress
from livevc.training.corpus import LEVEL
from livevc.training.encoder.labels import Labels
from livevc.training.encoder.lanes import RUN, STEPS, Lanes, run_of_batches
from livevc.training.encoder.losses import SoundLosses, excitation_losses
from livevc.training.encoder.networks import ExcitationNetwork, SoundNetwork
from livevc.training.encoder.recipe import Recipe
from livevc.training.listener import Envelopes, Listener
from livevc.training.loop import Batch, Learner, Losses, LossFunction, Task, train
from livevc.training.pool import Pool

WARM_UP_RUNS = 12
LISTENER_FADE = 0.02  # the share of the runs over which its loss comes in


def _task(
    network: nn.Module,
    heads: Tensor,
    batches: Callable[[int], Iterable[Batch]],
    validation: Callable[[], Iterable[Batch]],
    losses: Sequence[LossFunction],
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
        lambda run: recipe.rate * min((run + 1) / WARM_UP_RUNS, 1, 1.15 * (1 - run / runs)),
        batches,
        validation,
        losses,
        recipe.runs_between_checkpoints,
        recipe.seed,
    )


def train_listener(
    labels: Labels, validation_start: int, recipe: Recipe, checkpoint: Path, progress: Progress
) -> Listener:
    """The corpus's frames from `validation_start` on are those of the speakers set aside."""
    torch.manual_seed(recipe.seed)
    listener, envelopes, lanes = Listener(recipe.listener_units), Envelopes(), recipe.lanes
    warps = torch.tensor(
        np.array([warp_matrix(a, MAPPED) for a in np.linspace(-0.06, 0.06, 25)])
    ).float()

    def batches(run: int, first: int, end: int) -> Iterator[Batch]:
        random = np.random.default_rng((recipe.seed, run))
        for _ in range(RUN):
            starts = random.integers(first, end - 2 * STEPS, lanes) // 4 * 4
            yield {"start": starts, "warp": random.integers(len(warps), size=lanes)}

    def losses(batch: Mapping[str, Tensor]) -> Losses:
        frames = batch["start"][:, None] + torch.arange(2 * STEPS)
        samples = labels.samples[frames].flatten(1).float() / LEVEL
        cepstra, energy = envelopes(samples, labels.pitch[frames])
        cepstra = torch.einsum("slo,lpo->slp", cepstra, warps[batch["warp"]])
        cepstra *= 1.03 + 0.06 * torch.randn(lanes, 1)
        cues = listener.cues(cepstra, energy + 0.4 * torch.randn(lanes))
        # Noise makes it rely on what is plain to hear, which the encoder cannot fake.
        noise = torch.randn_like(cues) * 0.4 * torch.rand(lanes, 1)
        heard = listener(cues + noise + 0.1 * torch.randn_like(cues[0]))
        return {"network": {"content": labels.content_error(heard, frames.T[::4])}}

    task = _task(
        listener,
        listener.exit.weight,
        lambda run: batches(run, 0, validation_start),
        lambda: batches(0, validation_start, len(labels.pitch)),
        [losses],
        recipe.listener_runs,
        recipe,
    )
    train(task, checkpoint, progress)
    return listener.requires_grad_(False)


def _run(recipe: Recipe, index: np.ndarray, run: int) -> Iterator[Batch]:
    return run_of_batches(np.random.default_rng((recipe.seed, run)), index, recipe.lanes)


def train_excitation(
    pool: Pool, recipe: Recipe, checkpoint: Path, progress: Progress
) -> ExcitationNetwork:
    torch.manual_seed(recipe.seed)
    network = ExcitationNetwork(recipe.excitation_units)
    lanes = Lanes(pool, network)

    def losses(batch: Mapping[str, Tensor]) -> Losses:
        (outputs,), truth = lanes.run(batch)
        return {"network": excitation_losses(outputs, truth)}

    task = _task(
        network,
        network.layers[-1].weight,
        lambda run: _run(recipe, pool.fill(recipe.chunks_by(run)), run),
        lambda: _run(recipe, pool.validation, 0),
        [losses],
        recipe.excitation_runs,
        recipe,
    )
    train(task, checkpoint, progress)
    return network


def train_sound(
    pool: Pool,
    labels: Labels,
    listener: Listener,
    recipe: Recipe,
    checkpoint: Path,
    progress: Progress,
) -> SoundNetwork:
    torch.manual_seed(recipe.seed)
    network = SoundNetwork(len(labels.centres), recipe.entry_units, recipe.units)
    network.centres[:, :SPEECH] = labels.centres[:, :SPEECH]
    network.scales[:, :ORDER] = labels.spreads
    network.scales[:, [ENERGY, SPEECH]] = 3
    count, left_out = divmod(len(labels.centres), recipe.shards)
    if left_out:
        raise ValueError("the shards must share the voices evenly")
    shards = [slice(shard * count, (shard + 1) * count) for shard in range(recipe.shards)]

    def batches(index: np.ndarray, run: int) -> Iterator[Batch]:
        share = min(1, (run / recipe.runs - recipe.listener_joins) / LISTENER_FADE)
        phase = {"judged": np.array(share, np.float32)} if share > 0 else {}
        return ({**batch, **phase} for batch in _run(recipe, index, run))

    def losses(lanes: Lanes, objective: SoundLosses, batch: Mapping[str, Tensor]) -> Losses:
        (outputs, content), truth = lanes.run(batch)
        named = objective(outputs, content, truth, "judged" in batch)
        named["content"] *= recipe.content_weight
        if "judged" in batch:
            named["listener"] *= recipe.listener_weight * batch["judged"]
            named["covariance"] *= recipe.covariance_weight * batch["judged"]
        return {"network": named}

    task = _task(
        network,
        network.heads.weight,
        lambda run: batches(pool.fill(recipe.chunks_by(run)), run),
        lambda: batches(pool.validation, recipe.runs),
        [
            partial(
                losses,
                Lanes(pool, partial(network.forward, voices=voices)),
                SoundLosses(labels, listener, voices),
            )
            for voices in shards
        ],
        recipe.runs,
        replace(recipe, rate=recipe.encoder_rate),
    )
    train(task, checkpoint, progress)
    return network
