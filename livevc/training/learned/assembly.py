"""From the trained network to a voice: its head, and a GMM, prior and GV fitted to its outputs."""

from collections.abc import Sequence

import numpy as np
from torch import nn

from livevc.adaptation import Method, fit_adaptable, fit_joint_gmm
from livevc.constants import ENERGY, FEATURES, LAGS, MAPPED
from livevc.mapping.mlpg import with_deltas
from livevc.mapping.trajectory import LOOSE
from livevc.progress import Progress
from livevc.stream.front_end import FrontEndRunner
from livevc.training.calibration import UNCALIBRATED
from livevc.training.learned.network import FrontEnd
from livevc.training.sequences import Reading, train_on_trajectories
from livevc.training.timbre import mapped_cepstra, measure_timbre
from livevc.training.world import Analysis
from livevc.voice.front_ends import Layer, LearnedFrontEnd
from livevc.voice.voice import About, Voice

# The GMM's target is the network's own output, moved this far towards the labels. All the way,
# it would undo what the listener taught.
LABEL_SHARE = 0.25
# The network leaves little of the speaker, so a weaker prior mostly fits what was just said.
METHOD = Method("maplr", prior_weight=60.0)
AUDIBLE, LOUD = -6.0, -3.5  # log power relative to speech


def export(network: FrontEnd, voice: int) -> LearnedFrontEnd:
    """The trunk and one head, as the kernel runs them."""

    def dense(layer: nn.Linear) -> tuple[np.ndarray, np.ndarray]:
        return layer.weight.detach().numpy(), layer.bias.detach().numpy()

    def memory(layer: nn.Module) -> tuple[np.ndarray, np.ndarray]:
        of_input, of_output, first, second = (each.detach().numpy() for each in layer.parameters())
        return np.hstack([of_input, of_output]), first + second

    # c1 to c24 go to the GMM, and nothing is added to what it gives.
    weights, biases = (
        np.insert(each, [MAPPED] * MAPPED, 0, axis=0) for each in network.head(voice)
    )
    layers = [
        dense(network.entry),
        *map(memory, network.memories),
        dense(network.exit),
        (weights, biases),
    ]
    return LearnedFrontEnd(tuple(Layer.quantised(*layer) for layer in layers))


def assemble(
    about: About,
    front_end: LearnedFrontEnd,
    pieces: Sequence[np.ndarray],
    labels: np.ndarray,
    target: Analysis,
    high_band: np.ndarray,
    mixtures: int,
    seed: int,
    progress: Progress,
) -> Voice:
    """Each of the tape's `pieces` is a prestored speaker. `labels` is (frames, SOUND)."""
    runner, lag = FrontEndRunner(front_end), LAGS["default"]
    runs = [runner.run(piece["observation"], lag)[0] for piece in pieces]
    speakers, readings = [], []
    for piece, outputs in zip(pieces, runs, strict=True):
        wanted = labels[runner.at_steps(np.roll(piece["moment"], lag))].astype(np.float32)
        features = outputs[:, :FEATURES]
        targets = features + LABEL_SHARE * (with_deltas(wanted[:, :MAPPED]) - features)
        audible = wanted[:, ENERGY] > AUDIBLE
        if audible.sum() > FEATURES:
            speakers.append(np.hstack([features, targets])[audible])
            edges = np.flatnonzero(np.diff(audible, prepend=False, append=False)).reshape(-1, 2)
            readings.append(
                [Reading(features[start:end], targets[start:end, :MAPPED]) for start, end in edges]
            )
    gmm = fit_joint_gmm(speakers, mixtures, seed=seed, progress=progress)
    model = fit_adaptable(gmm, speakers, METHOD, progress)
    # These features are already a smooth trajectory, so the precisions may move freely.
    model = train_on_trajectories(model, readings, progress, aligned=True, precision_limit=LOOSE)
    mapped = [
        mapped_cepstra(outputs, model.unadapted)[outputs[:, FEATURES + ENERGY] > LOUD]
        for outputs in runs
    ]
    timbre = measure_timbre([target], np.vstack(mapped), high_band)
    return Voice(about, front_end, model, timbre, UNCALIBRATED)
