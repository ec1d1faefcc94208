"""How far adaptation has come, as the window and the commands show it."""

from dataclasses import dataclass

import numpy as np

from livevc.adaptation import Adapted
from livevc.voice.profile import Adaptation
from livevc.voice.voice import Calibration

# Progress is whole when the updates move the means by only this share of their largest movement.
SETTLED_SHARE = 0.2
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


def status_of(
    adaptation: Adaptation, adapted: Adapted, calibration: Calibration, updates: int
) -> AdaptationStatus:
    recent, largest = adaptation.movement
    settled = (1 - recent / largest) / (1 - SETTLED_SHARE) if largest else 0
    estimate, unadapted = (
        calibration.estimate(cues) if adaptation.seconds else None for cues in adaptation.cues
    )
    return AdaptationStatus(
        speech_seconds=adaptation.seconds,
        updates=updates,
        progress=float(np.clip(settled, 0, 1)),
        mcd_estimate=estimate,
        mcd_unadapted=unadapted,
        mcd_error=float(calibration.error),
        likelihood_gain=float(adaptation.cues[0, 0] - adaptation.cues[1, 0]),
        mixtures_heard=adaptation.heard.counts >= HEARD_FRAMES,
        transform=adapted.transform[:, 1:],
    )
