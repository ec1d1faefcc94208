"""Keeps a stream's model fitted to its speaker, through changes of voice and profile.

`Converter` calls it inline, and a live session from its adapter thread.
"""

from collections import deque

import numpy as np

from livevc.constants import DOUBT, FEATURES, FRAME_RATE, LAGS
from livevc.stream.adapter import Adapter
from livevc.stream.feedback import FeedbackFinder
from livevc.stream.front_end import FrontEndRunner
from livevc.stream.kernel import FRAME
from livevc.stream.pipeline import Pipeline
from livevc.voice.profile import Profile
from livevc.voice.voice import Voice

UPDATE_FRAMES = FRAME_RATE
# Kept in memory only, so that a newly chosen voice is adapted at once.
REMEMBERED_FRAMES = 30 * FRAME_RATE
NO_FRAMES = np.empty(0, FRAME)


class Learner:
    """One thread at a time may use it."""

    def __init__(self, pipeline: Pipeline, voice: Voice, profile: Profile) -> None:
        self.pipeline = pipeline
        self.feedback = FeedbackFinder(pipeline.engine["echo"])
        self._begin(voice, profile)

    @property
    def frozen(self) -> bool:
        """While frozen, only the speaker's level and mean pitch are followed."""
        return bool(self.pipeline.engine["analyser"]["frozen"])

    @frozen.setter
    def frozen(self, frozen: bool) -> None:
        self.pipeline.engine["analyser"]["frozen"] = frozen

    def set_profile(self, profile: Profile) -> None:
        """Start again from `profile`, forgetting all else."""
        self._begin(self.adapter.voice, profile)

    def _begin(self, voice: Voice, profile: Profile) -> None:
        self._adaptations = dict(profile.adaptations)
        self._new_speaker: dict[str, np.ndarray] | None = profile.speaker
        self._remembered: deque[np.ndarray] = deque()
        self._remembered_frames = 0
        self._start(voice)

    def set_voice(self, voice: Voice) -> None:
        """Switch at once, from what the profile holds for this voice. Call `catch_up` next."""
        self._adaptations = self.profile().adaptations
        self._start(voice)

    def _start(self, voice: Voice) -> None:
        self.adapter: Adapter = Adapter(voice, self._adaptations.get(voice.fingerprint))
        self._unlearned: list[np.ndarray] = []
        self._unlearned_frames = 0
        self._publish()

    def catch_up(self) -> None:
        """Adapt a voice that has heard less of the speaker than is remembered."""
        frames = np.concatenate([NO_FRAMES, *self._remembered], dtype=FRAME)
        if frames["is_speech"].sum() / FRAME_RATE <= self.adapter.adaptation.seconds + 1:
            return
        runner = FrontEndRunner(self.adapter.voice.front_end)
        outputs = runner.run(frames["observation"], LAGS[self.pipeline.controls.delay])[0]
        frames = runner.at_steps(frames)
        frames["features"], frames["doubt"] = outputs[:, :FEATURES], outputs[:, FEATURES + DOUBT]
        speech, size = frames[frames["is_speech"]], UPDATE_FRAMES // runner.step
        for part in np.array_split(speech, max(1, len(speech) // size)):
            self.adapter.update(part)
        self._publish()

    def _publish(self) -> None:
        adapter = self.adapter
        self._unpublished = not self.pipeline.publish(
            adapter.voice, adapter.adapted, self._new_speaker
        )
        if not self._unpublished:
            self._new_speaker = None

    def listen(self) -> np.ndarray:
        """Take the kernel's new frames, update if a second of speech is in, and return them."""
        frames = self.pipeline.take_frames()
        unguarded = not self.feedback.is_heard
        self.feedback.listen(frames)
        if unguarded and self.feedback.is_heard:
            # Some of what is waiting to be learned was the new voice itself.
            self._unlearned, self._unlearned_frames = [], 0
        elif self._unpublished:
            self._publish()
        elif not self.frozen and frames["is_speech"].any():
            self._remember(frames)
            speech = frames["is_speech"] & (frames["voice"] == self.pipeline.voice_number)
            self._unlearned.append(frames.compress(speech & frames["is_step"]))
            self._unlearned_frames += int(speech.sum())
            if self._unlearned_frames >= UPDATE_FRAMES:
                self.update()
        return frames

    def _remember(self, frames: np.ndarray) -> None:
        self._remembered.append(frames)
        self._remembered_frames += len(frames)
        while self._remembered_frames > REMEMBERED_FRAMES:
            self._remembered_frames -= len(self._remembered.popleft())

    def update(self) -> None:
        """Learn from whatever speech is waiting."""
        frames = np.concatenate([NO_FRAMES, *self._unlearned], dtype=FRAME)
        self._unlearned, self._unlearned_frames = [], 0
        if len(frames):
            self.adapter.update(frames)
            self._publish()

    def profile(self) -> Profile:
        """All that has been learned, with what the first profile held for other voices."""
        adaptations, adapter = dict(self._adaptations), self.adapter
        if adapter.adaptation.seconds:
            adaptations[adapter.voice.fingerprint] = adapter.adaptation
        speaker = self.pipeline.speaker() if self._new_speaker is None else self._new_speaker
        return Profile(speaker, adaptations)
