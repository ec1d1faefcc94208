"""Whether recordings hold more than one person.

Each segment of speech moves the speaker model's means a little. For one person the moves differ
only by chance, about as much in every direction. Two people make two groups, far apart in one.
"""

import numpy as np

from livevc.encoders.speaker_model import SpeakerModel

SEGMENT_FRAMES = 300
LEAST_SEGMENTS = 6
PRIOR_FRAMES = 3.0
FIRST_ORDER = 6  # the lower ones say more of the microphone than of the speaker
SEVERAL = 0.18  # one in 25 single speakers of LibriSpeech passes it


def _moves(model: SpeakerModel, cepstra: np.ndarray) -> np.ndarray:
    posteriors = model.gmm.posteriors(cepstra)[0]
    counts = posteriors.sum(axis=0)[:, None]
    shifts = (posteriors.T @ cepstra - counts * model.means) / (counts + PRIOR_FRAMES)
    return (shifts * np.sqrt(model.weights[:, None] / model.variances))[:, FIRST_ORDER:].ravel()


def has_several_speakers(model: SpeakerModel, cepstra: np.ndarray) -> bool:
    """From the speaker model's cepstra of every frame of speech, in order."""
    segments = len(cepstra) // SEGMENT_FRAMES
    if segments < LEAST_SEGMENTS:
        return False
    moves = np.array([_moves(model, each) for each in np.array_split(cepstra, segments)])
    largest, *others = np.linalg.svdvals(moves - moves.mean(axis=0))[:-1] ** 2
    return bool(largest > np.mean(others) * (1 + SEVERAL * segments))
