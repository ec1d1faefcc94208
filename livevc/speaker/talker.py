"""All that is being learned of one person: MAPLR in front of the encoder, and behind it."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from livevc.constants import FIRST_SPEAKER_CEPSTRUM, FRAME_RATE
from livevc.dsp.running_means import USUAL_BANDS
from livevc.encoders.learned import STEP
from livevc.encoders.speaker_model import AdaptedSpeaker
from livevc.errors import LivevcError
from livevc.progress import one_thread
from livevc.speaker.input_model import after_hearing, speaker_model_of
from livevc.speaker.maplr import Adapter
from livevc.speaker.status import AdaptationStatus, status_of
from livevc.voice.profile import Likeness, Profile
from livevc.voice.voice import Voice

SETTLED_SECONDS = 15.0
LARGEST_SQUARE = 9.0  # 13 dB
RATIO_SECONDS = 8.0  # the time constant of the likelihood ratios
ENOUGH_TO_SILENCE = 0.7  # how well known; about 15 s of speech


def spectrum_cues(means: Mapping[str, np.ndarray]) -> np.ndarray:
    """How far the usual long-term spectrum is from the speaker's: in all, and up to a limit.

    A linear encoder passes the whole error on, and a network learns to ignore an extreme one.
    """
    squares = (means.get("spectrum", USUAL_BANDS) - USUAL_BANDS) ** 2
    return np.array([squares.mean(), np.minimum(squares, LARGEST_SQUARE).mean()])


class Talker:
    def __init__(self, voice: Voice, profile: Profile) -> None:
        self._profile = profile
        self.adapter = Adapter(voice, profile.adaptations.get(voice.fingerprint))
        model = speaker_model_of(voice)
        stored = profile.likenesses.get(model.fingerprint)
        with one_thread():
            self.speaker: AdaptedSpeaker = model.solve(stored.heard) if stored else model.unadapted
        self._ratios = stored.ratios if stored else np.zeros(2)

    @property
    def voice(self) -> Voice:
        return self.adapter.voice

    @property
    def is_settled(self) -> bool:
        return (
            self.adapter.adaptation.seconds > SETTLED_SECONDS
            and self.speaker.known > ENOUGH_TO_SILENCE
        )

    def update(self, frames: np.ndarray) -> None:
        """Learn from FRAME records that are speech and end a step of the encoder."""
        steps = frames["observation"][:: STEP // self.voice.encoder.step]
        cepstra = np.ascontiguousarray(steps[:, FIRST_SPEAKER_CEPSTRUM:])
        with one_thread():
            posteriors, before = self.speaker.gmm.posteriors(cepstra)
            self.speaker = after_hearing(self.speaker, steps, posteriors)
            usual, after = (
                each.gmm.posteriors(cepstra)[1] for each in (self.speaker.model, self.speaker)
            )
        ratios = np.array([before.mean(), after.mean()]) - usual.mean()
        remembered = self.speaker.statistics.counts.sum() / 2
        share = min(1, len(steps) / min(remembered, RATIO_SECONDS * FRAME_RATE / STEP))
        self._ratios = self._ratios + share * (ratios - self._ratios)
        self.adapter.update(frames)

    def status(self, means: Mapping[str, np.ndarray] | None = None) -> AdaptationStatus:
        """`means` are the running means now, if they are not the first profile's."""
        cues = spectrum_cues(self._profile.speaker if means is None else means)
        return status_of(self.adapter, self.speaker, self._ratios, cues)

    def profile(self) -> Profile:
        """The first profile with what has been learned since, but for the running means."""
        adaptations, likenesses = dict(self._profile.adaptations), dict(self._profile.likenesses)
        if self.adapter.adaptation.seconds:
            adaptations[self.voice.fingerprint] = self.adapter.adaptation
        if self.speaker.known:
            likeness = Likeness(self.speaker.statistics, self._ratios)
            likenesses[self.speaker.model.fingerprint] = likeness
        return replace(self._profile, adaptations=adaptations, likenesses=likenesses)


def check_known(voice: Voice, profile: Profile) -> None:
    """For `only_me`."""
    if Talker(voice, profile).speaker.known < ENOUGH_TO_SILENCE:
        raise LivevcError(
            "To silence everyone else, livevc must first know your voice. Use a profile that has "
            "heard you for half a minute, from `livevc adapt` or from speaking live."
        )
