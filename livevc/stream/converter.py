"""Conversion without threads or devices: a block at a time."""

from collections.abc import Callable, Iterable
from copy import deepcopy
from pathlib import Path
from typing import Any, Self

import numpy as np

from livevc.constants import FRAME_RATE
from livevc.errors import LivevcError
from livevc.native import kernel_floats
from livevc.speaker.status import AdaptationStatus
from livevc.speaker.talker import check_known
from livevc.stream.adaptation_loop import UPDATE_FRAMES, AdaptationLoop
from livevc.stream.controls import Controls
from livevc.stream.engine import Engine, check_live
from livevc.stream.feedback import FeedbackGuard
from livevc.stream.kernel import process
from livevc.vocoders.vocoder import ACOUSTIC
from livevc.voice.catalogue import DEFAULT_VOICE, load_voice
from livevc.voice.profile import Profile, load_profile
from livevc.voice.voice import Voice

FLOAT32 = np.dtype(np.float32)


def checked_samples(samples: Any) -> np.ndarray:
    samples = np.asarray(samples)
    if samples.ndim != 1:
        raise LivevcError(
            f"Samples must be mono, with one axis, not {samples.shape}; mix them first."
        )
    if samples.dtype.kind != "f" and len(samples):
        raise LivevcError(f"Samples must be floats from -1 to 1, not {samples.dtype}; scale them.")
    return kernel_floats(samples)


class BaseConverter:
    """What the converters of streams and of recordings share: they adapt as they analyse."""

    def __init__(
        self,
        voice: Voice | str | Path = DEFAULT_VOICE,
        sample_rate: int = 48_000,
        *,
        profile: Profile | str | Path | None = None,
        adapt: bool = True,
        only_me: bool = False,
        **controls: Any,
    ) -> None:
        self._engine = Engine(sample_rate, Controls(**controls))
        self._engine.frozen = not adapt
        voice, profile = load_voice(voice), load_profile(profile)
        if only_me:
            check_known(voice, profile)
        self._engine.set_only_me(only_me)
        self._loop = AdaptationLoop(self._engine, voice, profile)
        self._engine.adopt()
        self._guard: FeedbackGuard | None = None
        self._speech_due = UPDATE_FRAMES
        # If set, it is called with the kernel's FRAME records, in order, a few seconds at a time.
        self.on_frames: Callable[[np.ndarray], None] | None = None

    def __copy__(self) -> Self:
        """Two converters that shared one stream's state would garble each other's output."""
        return deepcopy(self)

    @property
    def delay(self) -> float:
        """Seconds from a sound going in to its coming out."""
        return self.controls.delay_seconds

    @property
    def controls(self) -> Controls:
        return self._engine.controls

    @controls.setter
    def controls(self, controls: Controls) -> None:
        self._engine.set_controls(controls)

    @property
    def status(self) -> AdaptationStatus:
        return self._loop.status()

    @property
    def profile(self) -> Profile:
        """What has been learned so far."""
        return self._loop.profile()

    def analyse(self, block: np.ndarray) -> np.ndarray:
        """The ACOUSTIC frames that a block of any length completes."""
        block = checked_samples(block)
        done, acoustics = self._engine.analyse(block, self._speech_due)
        parts = [acoustics]
        while done < len(block):
            self._adapt()
            count, acoustics = self._engine.analyse(block[done:], self._speech_due)
            parts.append(acoustics)
            done += count
        return np.concatenate(parts, dtype=ACOUSTIC)

    def _adapt(self) -> None:
        frames = self._loop.step(self._guard.listen if self._guard else None)
        self._engine.adopt()
        if self._engine.speech_frames >= self._speech_due:
            self._speech_due = self._engine.speech_frames + UPDATE_FRAMES
        if self.on_frames:
            self.on_frames(frames)

    def finish(self) -> None:
        """Learn from the last speech too, though it is less than a second."""
        self._adapt()
        self._loop.update()
        self._engine.adopt()

    def adapt_to(self, blocks: Iterable[np.ndarray], seconds: float = np.inf) -> None:
        """Hear a recording of the profile's speaker, or its first `seconds` of speech."""
        self._engine.set_one_talker(True)
        try:
            self.listen_to(blocks, seconds)
        finally:
            self._engine.set_one_talker(False)

    def listen_to(self, blocks: Iterable[np.ndarray], seconds: float = np.inf) -> None:
        """The same for a recording that may hold other people too. Neither makes any sound."""
        enough = self._engine.speech_frames + seconds * FRAME_RATE
        for block in blocks:
            self.analyse(block)
            if self._engine.speech_frames >= enough:
                break
        self.finish()


class Converter(BaseConverter):
    """Converts a stream of mono samples. Any block sizes give the same samples.

    `voice` and `profile` are objects, names or files. With `adapt`, the model is updated inside
    `process` after every second or three of speech. `only_me` silences all but the profile's
    speaker. The other keywords are those of `Controls`: `pitch`, `formant`, `expressiveness`,
    `dynamics`, `sing`, `gate`, `level` and `delay`. A copy, or an unpickled converter, carries on
    with the same samples.
    """

    def __init__(
        self,
        voice: Voice | str | Path = DEFAULT_VOICE,
        sample_rate: int = 48_000,
        *,
        profile: Profile | str | Path | None = None,
        adapt: bool = True,
        only_me: bool = False,
        **controls: Any,
    ) -> None:
        voice = check_live(load_voice(voice))
        super().__init__(
            voice, sample_rate, profile=profile, adapt=adapt, only_me=only_me, **controls
        )
        self._guard = FeedbackGuard(self._engine)

    def process(self, block: np.ndarray) -> np.ndarray:
        """Convert a block of any length into as many float32 samples."""
        if not (
            type(block) is np.ndarray
            and block.dtype is FLOAT32
            and block.ndim == 1
            and block.flags.carray
        ):
            block = checked_samples(block)
        out = np.empty(len(block), FLOAT32)
        done = process(self._engine.address, block, out, self._speech_due)
        while done < len(block):
            self._adapt()
            done += process(self._engine.address, block[done:], out[done:], self._speech_due)
        return out
