"""Whether recordings hold more than one person.

Each segment of speech moves the speaker model's means a little. Linear discriminant analysis has
found the axes along which those moves differ most between people and least within one. There, one
person's segments lie together, and two people's make two groups.
"""

from collections.abc import Iterable

import numpy as np
from scipy.linalg import eigh

from livevc.speaker.input_model import shipped_speaker_model
from livevc.storage import shipped_folder
from livevc.voice.shared_networks import SPEAKER_AXES, read_network

SEGMENT_FRAMES = 400
LEAST_SEGMENTS = 4
PRIOR_FRAMES = 5.0
AXES = 32
RIDGE = 0.5  # of the mean variance within a speaker
SEVERAL = 11.0  # about one in a hundred single speakers passes it


def _moves(cepstra: np.ndarray) -> np.ndarray:
    """(segments, mixtures * orders), from the speaker model's cepstra of frames of speech."""
    model, rows = shipped_speaker_model(), []
    for segment in np.array_split(cepstra, len(cepstra) // SEGMENT_FRAMES):
        posteriors = model.gmm.posteriors(segment)[0]
        counts = posteriors.sum(axis=0)[:, None]
        shifts = (posteriors.T @ segment - counts * model.means) / (counts + PRIOR_FRAMES)
        rows.append((shifts * np.sqrt(model.weights[:, None] / model.variances)).ravel())
    return np.array(rows)


def fit_axes(speakers: Iterable[np.ndarray]) -> np.ndarray:
    """From each speaker's cepstra. Along each axis, a speaker's segments have a variance near 1."""
    moves = [_moves(each) for each in speakers if len(each) >= 2 * SEGMENT_FRAMES]
    deviations = np.vstack([each - each.mean(axis=0) for each in moves])
    within = deviations.T @ deviations / (len(deviations) - len(moves))
    within += RIDGE * within.diagonal().mean() * np.eye(len(within))
    between = np.cov([each.mean(axis=0) for each in moves], rowvar=False)
    return eigh(between, within)[1][:, -AXES:].astype(np.float32)


def separation(cepstra: np.ndarray, axes: np.ndarray) -> float:
    """The segments' largest variance, less what chance gives."""
    if len(cepstra) < LEAST_SEGMENTS * SEGMENT_FRAMES:
        return 0.0
    points = _moves(cepstra) @ axes
    largest, *others = np.linalg.svdvals(points - points.mean(axis=0))[: len(points) - 1] ** 2
    return float(largest - np.mean(others)) / len(points)


def has_several_speakers(cepstra: np.ndarray) -> bool:
    """From the speaker model's cepstra of every frame of speech, in order."""
    axes = read_network(shipped_folder("models") / SPEAKER_AXES)["axes"]
    return separation(cepstra, axes) > SEVERAL
