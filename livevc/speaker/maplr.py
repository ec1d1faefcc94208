"""Incremental MAPLR, or the voice's other method, for one speaker and one voice.

Each update takes the posteriors of the newest speech under the adapted model, adds its statistics
to the old ones, which it slowly forgets, and solves for the transform. So an update costs the
same after a minute and after a day.
"""

from dataclasses import replace

import numpy as np

from livevc.constants import FEATURES, FRAME_RATE
from livevc.progress import one_thread
from livevc.voice.profile import Adaptation
from livevc.voice.voice import CUES, Voice

# The time constants of the statistics and of the MCD estimate's cues.
MEMORY_SECONDS = 30.0
CUE_SECONDS = 15.0


class Adapter:
    def __init__(self, voice: Voice, adaptation: Adaptation | None = None) -> None:
        self.voice = voice
        self.updates = 0
        model = voice.model
        nothing = model.statistics(np.zeros((0, FEATURES)), np.zeros((0, len(model.gmm.weights))))
        if adaptation is None or adaptation.heard.sums.shape != nothing.sums.shape:
            adaptation = Adaptation(nothing, np.zeros((2, len(CUES))), 0.0)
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

        self.adaptation = Adaptation(heard, cues, total, old.paired)


def _cues(frames: np.ndarray, posteriors: np.ndarray, log_likelihoods: np.ndarray) -> list[float]:
    """The CUES of some speech."""
    entropy = -np.vdot(posteriors.T, np.log(posteriors.T)) / len(frames)
    over_noise = np.minimum(frames["over_noise"], 8).mean()
    return [np.median(log_likelihoods), entropy, frames["predicted_error"].mean(), over_noise, 0.0]
