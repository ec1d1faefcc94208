"""The loop that keeps a stream fitted to its speaker: frames out of the engine, a model back in.

`Converter` runs it between blocks, and a live session on its adaptation thread.
"""

from collections import deque
from collections.abc import Callable

import numpy as np

from livevc.constants import FRAME_RATE, LAGS
from livevc.speaker.maplr import Adapter
from livevc.stream.engine import Engine
from livevc.stream.layout import FRAME
from livevc.voice.profile import Profile
from livevc.voice.voice import Voice

UPDATE_FRAMES = FRAME_RATE
# Kept in memory only, so that a newly chosen voice is adapted at once.
REMEMBERED_FRAMES = 30 * FRAME_RATE


class FrameQueue:
    """Blocks of FRAME records, the oldest first, each of which counts for some frames."""

    def __init__(self) -> None:
        self._blocks: deque[tuple[np.ndarray, int]] = deque()
        self.count = 0

    def add(self, frames: np.ndarray, count: int, most: float = np.inf) -> None:
        self._blocks.append((frames, count))
        self.count += count
        while self.count > most:
            self.count -= self._blocks.popleft()[1]

    def frames(self) -> np.ndarray:
        return np.concatenate(
            [np.empty(0, FRAME), *(each for each, _ in self._blocks)], dtype=FRAME
        )


class AdaptationLoop:
    """One thread at a time may use it."""

    _waiting: FrameQueue  # the speech since the last update
    _recent: FrameQueue
    _new_speaker: dict[str, np.ndarray] | None  # until the engine has taken it
    _is_unpublished: bool

    def __init__(self, engine: Engine, voice: Voice, profile: Profile) -> None:
        self._engine = engine
        self._begin(voice, profile)

    def step(self, is_spoiled: Callable[[np.ndarray], bool] | None = None) -> np.ndarray:
        """Take the engine's new frames, update if a second of speech is in, and return them.

        `is_spoiled` sees them first, and may say that all speech since the last update is unfit.
        """
        frames = self._engine.take_frames()
        if is_spoiled and is_spoiled(frames):
            self._waiting = FrameQueue()
        elif self._is_unpublished:
            self._publish()
        elif not self._engine.frozen and frames["is_speech"].any():
            self._recent.add(frames, len(frames), REMEMBERED_FRAMES)
            speech = frames["is_speech"] & (frames["voice"] == self._engine.voice_number)
            self._waiting.add(frames.compress(speech & frames["is_step"]), int(speech.sum()))
            if self._waiting.count >= UPDATE_FRAMES:
                self.update()
        return frames

    def update(self) -> None:
        """Learn from whatever speech is waiting."""
        frames = self._waiting.frames()
        self._waiting = FrameQueue()
        if len(frames):
            self.adapter.update(frames)
            self._publish()

    def _publish(self) -> None:
        adapter = self.adapter
        is_taken = self._engine.publish(adapter.voice, adapter.adapted, self._new_speaker)
        self._is_unpublished = not is_taken
        if is_taken:
            self._new_speaker = None

    def set_profile(self, profile: Profile) -> None:
        """Start again from `profile`, forgetting all else."""
        self._begin(self.adapter.voice, profile)

    def _begin(self, voice: Voice, profile: Profile) -> None:
        self._adaptations = dict(profile.adaptations)
        self._new_speaker = profile.speaker
        self._recent = FrameQueue()
        self._start(voice)

    def set_voice(self, voice: Voice) -> None:
        """Switch at once, from what the profile holds for this voice. Call `catch_up` next."""
        self._adaptations = self.profile().adaptations
        self._start(voice)

    def _start(self, voice: Voice) -> None:
        self.adapter: Adapter = Adapter(voice, self._adaptations.get(voice.fingerprint))
        self._waiting = FrameQueue()
        self._publish()

    def catch_up(self) -> None:
        """Adapt a voice that has heard less of the speaker than is remembered."""
        frames = self._recent.frames()
        if frames["is_speech"].sum() / FRAME_RATE <= self.adapter.adaptation.seconds + 1:
            return
        encoder = self.adapter.voice.encoder
        encoded = encoder.encode(frames["observation"], LAGS[self._engine.controls.delay])
        frames = encoder.at_steps(frames)
        frames["features"] = encoded["features"]
        frames["predicted_error"] = encoded["predicted_error"]
        speech = frames[frames["is_speech"]]
        updates = max(1, len(speech) // (UPDATE_FRAMES // encoder.step))
        for part in np.array_split(speech, updates):
            self.adapter.update(part)
        self._publish()

    def profile(self) -> Profile:
        """All that has been learned, with what the first profile held for other voices."""
        adaptations = dict(self._adaptations)
        if self.adapter.adaptation.seconds:
            adaptations[self.adapter.voice.fingerprint] = self.adapter.adaptation
        speaker = self._engine.speaker() if self._new_speaker is None else self._new_speaker
        return Profile(speaker, adaptations)
