"""The loop that keeps a stream fitted to its speaker: frames out of the engine, a model back in.

`Converter` runs it between blocks, and a live session on its adaptation thread. The profile's
speaker and a guest are learned apart, and nothing of the guest's reaches the profile.
"""

from collections import deque
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from livevc.constants import FRAME_RATE, LAGS
from livevc.speaker.input_model import describe
from livevc.speaker.status import AdaptationStatus
from livevc.speaker.talker import Talker
from livevc.stream.engine import Engine
from livevc.stream.layout import FRAME
from livevc.stream.talkers import GUEST, OWNER, TAKEOVER_FRAMES
from livevc.voice.profile import Profile
from livevc.voice.voice import Voice

# Of speech between updates. Once a speaker is known they change little, and are made less often.
UPDATE_FRAMES, SETTLED_FRAMES = FRAME_RATE, 3 * FRAME_RATE
# Kept in memory only, so that a newly chosen voice is adapted at once.
REMEMBERED_FRAMES = 30 * FRAME_RATE
# Of a guest's speech, after which the status is theirs. Less may be a mistake, or a word put in.
SHOWN_FRAMES = FRAME_RATE // 2


class Moment(NamedTuple):
    """The engine's counts, which are all that a step needs to be made later, as of then."""

    frames: int
    guest_frames: int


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
    """One thread at a time may use it. `catch_up` needs one that `remembers`, at 10 MB."""

    _talkers: list[Talker]  # the OWNER and the GUEST
    _waiting: list[FrameQueue]  # each one's speech since their last update
    _recent: FrameQueue
    _new_speaker: dict[str, np.ndarray] | None  # until the engine has taken it
    _is_unpublished: bool

    def __init__(
        self, engine: Engine, voice: Voice, profile: Profile, remembers: bool = True
    ) -> None:
        self._engine = engine
        self._remembers = remembers
        self._begin(voice, profile)

    @property
    def talker(self) -> Talker:
        """The one who has the microphone."""
        return self._talker_at(self.now())

    def _talker_at(self, moment: Moment) -> Talker:
        is_guest = self._new_speaker is None and moment.guest_frames > SHOWN_FRAMES
        return self._talkers[GUEST if is_guest else OWNER]

    def now(self) -> Moment:
        return Moment(self._engine.frames, self._engine.guest_frames)

    def status(self) -> AdaptationStatus:
        talker = self.talker
        number = self._talkers.index(talker)
        return replace(
            talker.status(self._means(number)),
            updates=sum(each.adapter.updates for each in self._talkers),
            someone_else=number == GUEST and self._engine.guest_frames > TAKEOVER_FRAMES,
        )

    def _means(self, talker: int) -> dict[str, np.ndarray]:
        return self._engine.speaker(talker) if self._new_speaker is None else self._new_speaker

    def step(self, moment: Moment, is_spoiled: bool) -> np.ndarray:
        """Take the engine's new frames, update if enough speech is in, and return them.

        With `is_spoiled`, all speech since the last update is unfit to learn from.
        """
        frames = self._engine.take_frames(moment.frames)
        if is_spoiled:
            self._waiting = [FrameQueue(), FrameQueue()]
        elif self._is_unpublished:
            self._publish(moment)
        elif not self._engine.frozen and frames["is_speech"].any():
            if self._remembers:
                self._recent.add(frames, len(frames), REMEMBERED_FRAMES)
            speech = frames["is_speech"] & (frames["voice"] == self._engine.voice_number)
            for talker, waiting in enumerate(self._waiting):
                own = speech & (frames["talker"] == talker)
                if own.any():
                    waiting.add(frames.compress(own & frames["is_step"]), int(own.sum()))
            if self._is_update_due():
                self.update(moment)
        return frames

    def _is_update_due(self) -> bool:
        shares = (
            waiting.count / (SETTLED_FRAMES if talker.is_settled else UPDATE_FRAMES)
            for talker, waiting in zip(self._talkers, self._waiting, strict=True)
        )
        return sum(shares) >= 1

    def update(self, moment: Moment | None = None) -> None:
        """Learn from whatever speech is waiting."""
        heard = [each.frames() for each in self._waiting]
        self._waiting = [FrameQueue(), FrameQueue()]
        for talker, frames in zip(self._talkers, heard, strict=True):
            if len(frames):
                talker.update(frames)
        if any(map(len, heard)):
            self._publish(moment)

    def _publish(self, moment: Moment | None = None) -> None:
        adapter = self._talker_at(moment or self.now()).adapter
        speakers = [each.speaker for each in self._talkers]
        is_taken = self._engine.publish(adapter.voice, adapter.adapted, speakers, self._new_speaker)
        self._is_unpublished = not is_taken
        if is_taken:
            self._new_speaker = None

    def set_profile(self, profile: Profile) -> None:
        """Start again from `profile`, forgetting all else."""
        self._begin(self.talker.voice, profile)

    def _begin(self, voice: Voice, profile: Profile) -> None:
        self._new_speaker = profile.speaker
        self._recent = FrameQueue()
        self._start(voice, [profile, Profile()])

    def set_voice(self, voice: Voice) -> None:
        """Switch at once, from what the profile holds for this voice. Call `catch_up` next."""
        self._start(voice, [each.profile() for each in self._talkers])

    def _start(self, voice: Voice, profiles: list[Profile]) -> None:
        self._talkers = [Talker(voice, each) for each in profiles]
        self._waiting = [FrameQueue(), FrameQueue()]
        self._publish()

    def catch_up(self) -> None:
        """Adapt the GMM of a voice that has heard less of the speaker than is remembered."""
        frames, owner = self._recent.frames(), self._talkers[OWNER]
        frames["is_speech"] &= frames["talker"] == OWNER
        if frames["is_speech"].sum() / FRAME_RATE <= owner.adapter.adaptation.seconds + 1:
            return
        encoder, observations = owner.voice.encoder, np.array(frames["observation"])
        describe(owner.speaker, observations)
        encoded = encoder.encode(observations, LAGS[self._engine.controls.delay])
        frames = encoder.at_steps(frames)
        frames["features"] = encoded["features"]
        frames["predicted_error"] = encoded["predicted_error"]
        speech = frames[frames["is_speech"]]
        updates = max(1, len(speech) // (UPDATE_FRAMES // encoder.step))
        for part in np.array_split(speech, updates):
            owner.adapter.update(part)
        self._publish()

    def profile(self) -> Profile:
        """All that has been learned of its speaker, with what it held for other voices."""
        return replace(self._talkers[OWNER].profile(), speaker=self._means(OWNER))
