"""Fitting the speaker model: a GMM, a prior on its transform, and the axes of the summary."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from livevc.adaptation.transforms import Prior
from livevc.constants import SPEAKER_CEPSTRA, SUMMARY
from livevc.encoders.speaker_model import MIXTURES, SpeakerModel
from livevc.mapping.gmm import initial_gmm, refine_gmm

GMM_FRAMES, EM_ITERATIONS = 300_000, 15
LEAST_STEPS = 200  # of a speaker who shapes the prior
# Steps overlap and sounds last, so the prior must count for more than it would against
# independent frames.
FIRST_PRIOR_WEIGHT, PRIOR_WEIGHT = 300.0, 4.0
SUMMARY_SPREAD = 0.5


def _changes(model: SpeakerModel, speakers: Sequence[np.ndarray]) -> np.ndarray:
    """Each speaker's transform less the identity."""
    adapted = [model.unadapted.updated(each).updated(each, kept=0) for each in speakers]
    return np.array([each.transform for each in adapted]) - model.unadapted.transform


def fit_speaker_model(speakers: Sequence[np.ndarray], seed: int) -> SpeakerModel:
    """From each speaker's cepstra, (steps, SPEAKER_CEPSTRA)."""
    frames = np.vstack(speakers)
    frames = frames[:: 1 + len(frames) // GMM_FRAMES]
    gmm = refine_gmm(initial_gmm(frames, MIXTURES, SPEAKER_CEPSTRA, seed), frames, EM_ITERATIONS)
    variances = gmm.covariances[..., 0, 0]
    first = Prior.about_identity(gmm.means, FIRST_PRIOR_WEIGHT).precisions
    model = SpeakerModel(gmm.weights, gmm.means, variances, first, np.zeros((first.size, SUMMARY)))
    speakers = [each for each in speakers if len(each) >= LEAST_STEPS]
    transforms = list(_changes(model, speakers) + model.unadapted.transform)
    prior = Prior.of_speakers(transforms, gmm.means, PRIOR_WEIGHT)
    model = replace(model, prior_precisions=prior.precisions)
    # The axes are those of the means' movement, in standard deviations, and not of W itself.
    extended = np.column_stack([np.ones(MIXTURES), gmm.means])
    scales = np.sqrt(gmm.weights[:, None] / variances)
    to_movement = np.einsum("ik,mj,mi->ijmk", np.eye(SPEAKER_CEPSTRA), extended, scales)
    to_movement = to_movement.reshape(first.size, -1)
    changes = _changes(model, speakers).reshape(len(speakers), -1)
    movements = changes @ to_movement
    axes = to_movement @ np.linalg.eigh(movements.T @ movements)[1][:, ::-1][:, :SUMMARY]
    axes *= SUMMARY_SPREAD / (np.sqrt(np.mean((changes @ axes) ** 2, axis=0)) + 1e-3)
    tensors = replace(model, axes=axes).tensors()
    return SpeakerModel.from_tensors(
        {name: each.astype(np.float32) for name, each in tensors.items()}
    )
