"""Incremental adaptation for one speaker and one voice, with its progress and its MCD estimate.

Each update takes the posteriors of the newest speech under the adapted model, adds its statistics
to the old ones, which it slowly forgets, and solves for the transform. So an update costs the
same after a minute and after a day.
"""

from dataclasses import dataclass, replace

import numpy as np

from livevc.constants import FEATURES, FRAME_RATE
from livevc.mapping.gmm import multiply
from livevc.progress import one_thread
from livevc.voice.profile import Adaptation
from livevc.voice.voice import CUES, Voice

MEMORY_SECONDS = 30.0
CUE_SECONDS = 15.0
# Progress is whole when the updates have shrunk to this share of their largest.
SETTLED_SHARE = 0.2
MOVEMENT_SECONDS = 3.0
HEARD_FRAMES = 2.0  # a mixture with this count has been heard


@dataclass(frozen=True)
class AdaptationStatus:
    speech_seconds: float
    updates: int
    progress: float  # from 0 to 1, by how much the transform still moves
    # In dB; None until there is speech. These are predictions: live speech has no reference.
    mcd_estimate: float | None
    mcd_unadapted: float | None
    mcd_error: float
    likelihood_gain: float  # nepers for each frame, over the unadapted model
    mixtures_heard: np.ndarray  # (mixtures,) of bool
    transform: np.ndarray  # (FEATURES, FEATURES): how each source mean's dimensions are mixed


class Adapter:
    def __init__(self, voice: Voice, adaptation: Adaptation | None = None) -> None:
        self.voice, self.updates = voice, 0
        model = voice.model
        nothing = model.statistics(np.zeros((0, FEATURES)), np.zeros((0, len(model.gmm.weights))))
        if adaptation is None or adaptation.heard.sums.shape != nothing.sums.shape:
            adaptation = Adaptation(nothing, np.zeros((2, len(CUES))), 0.0, np.zeros(2))
        self.adaptation = adaptation
        with one_thread():
            self.adapted = model.solve(adaptation.statistics)

    def update(self, frames: np.ndarray) -> None:
        """Learn from FRAME records that are speech and end a step of the front end."""
        with one_thread():
            self._update(frames)
        self.updates += 1

    def _update(self, frames: np.ndarray) -> None:
        model, old, features = (
            self.voice.model,
            self.adaptation,
            np.ascontiguousarray(frames["features"]),
        )
        seconds = len(frames) * self.voice.front_end.step / FRAME_RATE
        posteriors, log_likelihoods = self.adapted.posteriors(features)
        heard = old.heard.plus(
            model.statistics(features, posteriors), np.exp(-seconds / MEMORY_SECONDS)
        )
        before, self.adapted = (
            self.adapted,
            model.solve(replace(old, heard=heard).statistics, self.adapted),
        )
        steps = self.adapted.means - before.means
        squares = (steps * multiply(model.source.precisions, steps)).mean(axis=1)
        movement = np.sqrt(model.gmm.weights @ squares / seconds)
        cues = np.array(
            [
                _cues(frames, posteriors, log_likelihoods),
                _cues(frames, *model.unadapted.posteriors(features)),
            ]
        )
        total = old.seconds + seconds
        cues = old.cues + seconds / min(total, max(seconds, CUE_SECONDS)) * (cues - old.cues)
        recent, largest = old.movement if old.seconds else (movement, movement)
        recent += min(1, seconds / MOVEMENT_SECONDS) * (movement - recent)
        movements = np.array([recent, max(recent, largest)])
        self.adaptation = Adaptation(heard, cues, total, movements, old.paired)

    def status(self) -> AdaptationStatus:
        adaptation, calibration = self.adaptation, self.voice.calibration
        recent, largest = adaptation.movement
        settled = (1 - recent / largest) / (1 - SETTLED_SHARE) if largest else 0
        adapted, unadapted = (
            calibration.estimate(cues) if adaptation.seconds else None for cues in adaptation.cues
        )
        return AdaptationStatus(
            speech_seconds=adaptation.seconds,
            updates=self.updates,
            progress=float(np.clip(settled, 0, 1)),
            mcd_estimate=adapted,
            mcd_unadapted=unadapted,
            mcd_error=float(calibration.error),
            likelihood_gain=float(adaptation.cues[0, 0] - adaptation.cues[1, 0]),
            mixtures_heard=adaptation.heard.counts >= HEARD_FRAMES,
            transform=self.adapted.transform[:, 1:],
        )


def _cues(frames: np.ndarray, posteriors: np.ndarray, log_likelihoods: np.ndarray) -> list[float]:
    """The CUES of some speech."""
    entropy = -np.vdot(posteriors.T, np.log(posteriors.T)) / len(frames)
    over_noise = np.minimum(frames["over_noise"], 8).mean()
    return [np.median(log_likelihoods), entropy, frames["doubt"].mean(), over_noise, 0.0]
