"""How far adaptation has come, as the window and the commands show it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from livevc.encoders.speaker_model import AdaptedSpeaker
    from livevc.speaker.maplr import Adapter

HEARD_FRAMES = 2.0  # a mixture with this count has been heard


@dataclass(frozen=True)
class AdaptationStatus:
    speech_seconds: float
    updates: int
    # How well the speaker is known, from 0 to 1: the speaker model's gain in likelihood on their
    # newest speech, as a share of its gain once it has learned from that speech.
    progress: float
    # In dB; None until there is speech. These are predictions: live speech has no reference.
    mcd_estimate: float | None
    mcd_unadapted: float | None
    mcd_error: float
    # These are of the speaker model if the encoder reads it, and otherwise of the voice's GMM.
    likelihood_gain: float  # nepers for each frame, over the unadapted model
    mixtures_heard: np.ndarray  # (mixtures,) of bool
    transform: np.ndarray  # square: how each mean's dimensions are mixed
    someone_else: bool = False  # they have taken over, and all the above is theirs


def status_of(
    adapter: "Adapter", speaker: "AdaptedSpeaker", ratios: np.ndarray, spectrum_cues: np.ndarray
) -> AdaptationStatus:
    """`ratios` are the speaker model's log likelihood ratios, before and after an update."""
    adaptation, voice = adapter.adaptation, adapter.voice
    before, after = ratios * voice.adapts
    estimate, unadapted = (
        voice.calibration.estimate(cues, spectrum_cues * is_left) if adaptation.seconds else None
        for cues, is_left in zip(adaptation.cues, (False, voice.adapts), strict=True)
    )
    gain = adaptation.cues[0, 0] - adaptation.cues[1, 0]
    heard, transform = adaptation.heard, adapter.adapted.transform
    if voice.encoder.speaker_model and voice.adapts:
        gain, heard, transform = before, speaker.statistics, speaker.transform
    return AdaptationStatus(
        speech_seconds=adaptation.seconds,
        updates=adapter.updates,
        progress=float(np.clip(before / after, 0, 1)) if after > 0 else 0.0,
        mcd_estimate=estimate,
        mcd_unadapted=unadapted,
        mcd_error=float(voice.calibration.error),
        likelihood_gain=float(gain),
        mixtures_heard=heard.counts >= HEARD_FRAMES,
        transform=transform[:, 1:],
    )
