"""Incremental MAPLR, or the voice's other method, for one speaker and one voice.

Each update takes the posteriors of the newest speech under the adapted model, adds its statistics
to the old ones, which it slowly forgets, and solves for the transform. So an update costs the
same after a minute and after a day.
"""

from dataclasses import replace

import numpy as np

from livevc.adaptation import Adapted
from livevc.constants import FEATURES, FRAME_RATE
from livevc.mapping.gmm import multiply
from livevc.progress import one_thread
from livevc.speaker.status import AdaptationStatus, status_of
from livevc.voice.profile import Adaptation
from livevc.voice.voice import CUES, Voice

# The time constants of the statistics, of the MCD estimate's cues, and of the means' movement.
MEMORY_SECONDS = 30.0
CUE_SECONDS = 15.0
MOVEMENT_SECONDS = 3.0


class Adapter:
    def __init__(self, voice: Voice, adaptation: Adaptation | None = None) -> None:
        self.voice = voice
        self.updates = 0
        model = voice.model
        nothing = model.statistics(np.zeros((0, FEATURES)), np.zeros((0, len(model.gmm.weights))))
        if adaptation is None or adaptation.heard.sums.shape != nothing.sums.shape:
            adaptation = Adaptation(nothing, np.zeros((2, len(CUES))), 0.0, np.zeros(2))
        self.adaptation = adaptation
        with one_thread():
            self.adapted = model.solve(adaptation.statistics)

    def update(self, frames: np.ndarray) -> None:
        """Learn from FRAME records that are speech and end a step of the encoder."""
        with one_thread():
            self._update(frames)
        self.updates += 1

    def _update(self, frames: np.ndarray) -> None:
        model, old, before = self.voice.model, self.adaptation, self.adapted
        features = np.ascontiguousarray(frames["features"])
        seconds = len(frames) * self.voice.encoder.step / FRAME_RATE
        total = old.seconds + seconds
        posteriors, log_likelihoods = before.posteriors(features)
        kept = np.exp(-seconds / MEMORY_SECONDS)
        heard = old.heard.plus(model.statistics(features, posteriors), kept)
        self.adapted = model.solve(replace(old, heard=heard).statistics, before)

        adapted_cues = _cues(frames, posteriors, log_likelihoods)
        unadapted_cues = _cues(frames, *model.unadapted.posteriors(features))
        share = seconds / min(total, max(seconds, CUE_SECONDS))
        cues = old.cues + share * (np.array([adapted_cues, unadapted_cues]) - old.cues)

        movement = self._movement(before, seconds)
        recent, largest = old.movement if old.seconds else (movement, movement)
        recent += min(1, seconds / MOVEMENT_SECONDS) * (movement - recent)
        movements = np.array([recent, max(recent, largest)])
        self.adaptation = Adaptation(heard, cues, total, movements, old.paired)

    def _movement(self, before: Adapted, seconds: float) -> float:
        """The means' RMS change, in standard deviations, for a second of speech."""
        model = self.voice.model
        steps = self.adapted.means - before.means
        squares = (steps * multiply(model.source.precisions, steps)).mean(axis=1)
        return float(np.sqrt(model.gmm.weights @ squares / seconds))

    def status(self) -> AdaptationStatus:
        return status_of(self.adaptation, self.adapted, self.voice.calibration, self.updates)


def _cues(frames: np.ndarray, posteriors: np.ndarray, log_likelihoods: np.ndarray) -> list[float]:
    """The CUES of some speech."""
    entropy = -np.vdot(posteriors.T, np.log(posteriors.T)) / len(frames)
    over_noise = np.minimum(frames["over_noise"], 8).mean()
    return [np.median(log_likelihoods), entropy, frames["predicted_error"].mean(), over_noise, 0.0]
