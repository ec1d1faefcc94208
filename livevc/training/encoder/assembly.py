"""From the trained network to a voice: a GMM, prior and GV fitted to its outputs."""

from collections.abc import Sequence

import numpy as np

from livevc.adaptation import Method, fit_adaptable, fit_joint_gmm
from livevc.constants import ENERGY, FEATURES, LAGS, MAPPED, SPEAKER_CEPSTRA
from livevc.encoders.learned import LearnedEncoder
from livevc.mapping.mlpg import with_deltas
from livevc.mapping.trajectory import LOOSE
from livevc.progress import Progress
from livevc.training.analysis import Analysis
from livevc.training.calibration import UNCALIBRATED
from livevc.training.sequences import Reading, train_on_trajectories
from livevc.training.timbre import USUAL_HIGH_BAND, mapped_cepstra, measure_timbre
from livevc.vocoders.plain import PlainVocoder
from livevc.voice.voice import About, Voice

# The GMM's target is the network's own output, moved this far towards the labels. All the way,
# it would undo what the listener taught.
LABEL_SHARE = 0.25
# The network leaves little of the speaker, so a weaker prior mostly fits what was just said.
METHOD = Method("maplr", prior_weight=60.0)
AUDIBLE, LOUD = -6.0, -3.5  # log power relative to speech


def assemble(
    about: About,
    encoder: LearnedEncoder,
    pieces: Sequence[np.ndarray],
    labels: np.ndarray,
    target: Analysis,
    mixtures: int,
    seed: int,
    progress: Progress,
) -> Voice:
    """Each of the augmented `pieces` is a prestored speaker. `labels` is for them, end to end."""
    lag = LAGS["default"]
    padding = [(0, 0), (0, SPEAKER_CEPSTRA)]
    runs = [encoder.encode(np.pad(piece["observation"], padding), lag) for piece in pieces]
    own_labels = np.split(labels, np.cumsum([len(piece) for piece in pieces])[:-1])
    speakers, readings = [], []
    for own, outputs in zip(own_labels, runs, strict=True):
        wanted = encoder.at_steps(np.roll(own, lag, axis=0)).astype(np.float32)
        features = outputs["features"]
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
        mapped_cepstra(outputs, model.unadapted)[outputs["sound"][:, ENERGY] > LOUD]
        for outputs in runs
    ]
    timbre = measure_timbre([target], np.vstack(mapped))
    return Voice(about, encoder, model, timbre, PlainVocoder(USUAL_HIGH_BAND), UNCALIBRATED)
