"""The linear encoder: repeated DTW of parallel sentences, and a least-squares projection."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.fft import dct

from livevc.constants import (
    BANDS,
    ENERGY,
    MAPPED,
    RELATIVE_ENERGY,
    SPEECH,
)
from livevc.dsp.analyser import NEPERS_PER_UNIT
from livevc.encoders.linear import COLUMNS, OUTPUTS, SPLICE, LinearEncoder, splice
from livevc.mapping.dtw import align
from livevc.mapping.mlpg import with_deltas
from livevc.training.analysis import Analysis
from livevc.training.speech import frame_power

REALIGNMENTS = 3
RIDGE = 1e-3
SURELY_SPEECH = 10.0


@dataclass(frozen=True)
class Sentence:
    """A speaker's observations of one sentence, and the frames that take part in DTW."""

    observations: np.ndarray
    energy: np.ndarray  # log power about each frame, relative to the speaker's level
    loud: np.ndarray  # indices

    @classmethod
    def of(cls, samples: np.ndarray, observations: np.ndarray, loud: np.ndarray) -> "Sentence":
        energy = np.log(frame_power(samples) + 1e-12)
        indices = np.flatnonzero(loud[: len(observations)])
        heard = observations[:, RELATIVE_ENERGY] * NEPERS_PER_UNIT
        return cls(observations, energy + np.median((heard - energy)[indices]), indices)

    @property
    def outline(self) -> np.ndarray:
        """Low cepstra of the loud frames: enough for a first alignment of any two speakers."""
        return (
            dct(self.observations[self.loud, :BANDS], norm="ortho")[:, :13]
            * np.r_[0.4, np.ones(12)]
        )


@dataclass(frozen=True)
class Aligned:
    """One source speaker's frames in step with the target's."""

    sentences: Sequence[Sentence]
    frames: list[np.ndarray]  # for each sentence, the source's frame at each point of the path
    wanted: np.ndarray  # (points, OUTPUTS)

    def cues(self) -> np.ndarray:
        """(points, SPLICE). It is large, so it is made when needed."""
        pairs = zip(self.sentences, self.frames, strict=True)
        return np.vstack([splice(sentence.observations)[frames] for sentence, frames in pairs])


def wanted_outputs(analysis: Analysis) -> np.ndarray:
    """What a perfect encoder would give for each frame of the target's."""
    sounds = analysis.levelled()
    features = with_deltas(sounds[:, :MAPPED])
    sounds[:, :MAPPED] = 0
    sounds[:, SPEECH] = SURELY_SPEECH
    return np.hstack([features, sounds, np.zeros((len(sounds), 1), np.float32)])


def fit_projection(speakers: Sequence[Aligned]) -> LinearEncoder:
    normal, pulls = np.zeros((SPLICE + 1, SPLICE + 1)), np.zeros((SPLICE + 1, OUTPUTS))
    for speaker in speakers:
        cues = np.pad(speaker.cues(), [(0, 0), (0, 1)], constant_values=1)
        normal += cues.T @ cues
        pulls += cues.T @ speaker.wanted
    ridge = RIDGE * normal[-1, -1] * np.diag(np.r_[np.ones(SPLICE), 0])
    weights = np.linalg.solve(normal + ridge, pulls).astype(np.float32, order="C")
    # Regressed directly, the target's energy would be smoothed over DTW's errors, and so come late.
    # It is the source's own, plus what the projected cepstrum says of the difference.
    columns = weights.view(COLUMNS)[:, 0]
    cepstra = np.column_stack([columns["features"][:, :MAPPED], np.eye(SPLICE + 1)[-1]])
    difference = np.linalg.lstsq(cepstra.T @ normal @ cepstra, cepstra.T @ pulls[:, -1])[0]
    columns["sound"][:, ENERGY] += cepstra @ difference
    columns["predicted_error"] = 0
    return LinearEncoder(weights[:-1], weights[-1])


def align_speaker(
    sources: Sequence[Sentence], targets: Sequence[Sentence], wanted: Sequence[np.ndarray]
) -> Aligned:
    """Align by outline, then again and again through a projection fitted to this speaker alone."""

    def along(source_views: list[np.ndarray], target_views: list[np.ndarray]) -> Aligned:
        paths = list(map(align, source_views, target_views))
        frames = [source.loud[path[0]] for source, path in zip(sources, paths, strict=True)]
        rows = [
            each[target.loud[path[1]]]
            for each, target, path in zip(wanted, targets, paths, strict=True)
        ]
        outputs = np.vstack(rows)
        own = np.concatenate(
            [source.energy[at] for source, at in zip(sources, frames, strict=True)]
        )
        # The last column, which a projection does not use, carries the difference in energy.
        columns = outputs.view(COLUMNS)[:, 0]
        columns["predicted_error"] = columns["sound"][:, ENERGY] - own
        columns["sound"][:, ENERGY] = own
        return Aligned(sources, frames, outputs)

    aligned = along([each.outline for each in sources], [each.outline for each in targets])
    cepstra = [each[target.loud, :MAPPED] for each, target in zip(wanted, targets, strict=True)]
    for _ in range(REALIGNMENTS):
        own = fit_projection([aligned])
        converted = [
            own.project(splice(each.observations)[each.loud])["features"][:, :MAPPED]
            for each in sources
        ]
        aligned = along(converted, cepstra)
    return aligned
