"""Conversion without threads or devices: a block at a time."""

from collections.abc import Callable, Iterable
from copy import deepcopy
from pathlib import Path
from typing import Any, Self

import numpy as np

from livevc.constants import FRAME_RATE
from livevc.speaker.status import AdaptationStatus
from livevc.speaker.talker import check_known
from livevc.stream.adaptation_loop import AdaptationLoop
from livevc.stream.engine import Engine, check_live
from livevc.stream.feedback import FeedbackGuard
from livevc.stream.kernel import process
from livevc.stream.samples import Form, checked_samples
from livevc.stream.schedule import Schedule
from livevc.vocoders.vocoder import ACOUSTIC
from livevc.voice.catalogue import DEFAULT_VOICE, load_voice
from livevc.voice.controls import Controls
from livevc.voice.profile import Profile, load_profile
from livevc.voice.voice import Voice

FLOAT32 = np.dtype(np.float32)
PLAIN = Form()


class BaseConverter:
    """What the converters of streams and of recordings share: they adapt as they analyse."""

    # So that a mistaken assignment is an error.
    __slots__ = ("__weakref__", "_engine", "_form", "_loop", "_made_with", "_schedule")
    _is_live = False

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
        voice, profile = load_voice(voice), load_profile(profile)
        if self._is_live:
            check_live(voice)
        if only_me:
            check_known(voice, profile)
        self._made_with = voice, sample_rate, profile, adapt, only_me, voice.controls(**controls)
        self._begin()

    def _begin(self) -> None:
        voice, sample_rate, profile, adapt, only_me, controls = self._made_with
        self._engine = engine = Engine(sample_rate, controls)
        engine.frozen = not adapt
        engine.set_only_me(only_me)
        self._loop = AdaptationLoop(engine, voice, profile, remembers=False)
        self._schedule = Schedule(
            engine, self._loop, FeedbackGuard(engine) if self._is_live else None
        )
        self._form = PLAIN

    def __copy__(self) -> Self:
        """Two converters that shared one stream's state would garble each other's output."""
        return deepcopy(self)

    @property
    def voice(self) -> Voice:
        """The voice in use. It cannot be assigned; call `set_voice`."""
        return self._loop.talker.voice

    @property
    def delay(self) -> float:
        """Seconds from a sound going in to its coming out."""
        return self.controls.delay_seconds

    @property
    def controls(self) -> Controls:
        """Assign other `Controls` to change them between blocks."""
        return self._engine.controls

    @controls.setter
    def controls(self, controls: Controls) -> None:
        self._engine.set_controls(controls)

    @property
    def status(self) -> AdaptationStatus:
        """How far adaptation has come. Reading it does at once any update that is waiting."""
        self._schedule.work()
        return self._loop.status()

    @property
    def profile(self) -> Profile:
        """What has been learned so far."""
        self._schedule.work()
        return self._loop.profile()

    @property
    def on_frames(self) -> Callable[[np.ndarray], None] | None:
        # If set, it is called with the kernel's FRAME records, in order, a few seconds at a time.
        return self._schedule.on_frames

    @on_frames.setter
    def on_frames(self, listener: Callable[[np.ndarray], None] | None) -> None:
        self._schedule.on_frames = listener

    def analyse(self, block: np.ndarray) -> np.ndarray:
        """The ACOUSTIC frames that a block of any length completes."""
        block, _ = checked_samples(block)
        done, acoustics = self._engine.analyse(block)
        parts = [acoustics]
        while done < len(block):
            self._schedule.advance()
            count, acoustics = self._engine.analyse(block[done:])
            parts.append(acoustics)
            done += count
        return np.concatenate(parts, dtype=ACOUSTIC)

    def finish(self) -> None:
        """Learn from the last speech too, though it is less than a second."""
        self._schedule.catch_up()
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
    speaker. The other keywords are those of `Controls`, and take the place of the voice's tuning.

    It starts no thread, and one thread at a time may use it. Converters share a voice's weights,
    and convert without the interpreter's lock. A copy, or an unpickled converter, carries on with
    the same samples.
    """

    __slots__ = ()
    _is_live = True

    def process(self, block: np.ndarray) -> np.ndarray:
        """Convert a block of any length, of shape (n,) or (n, 1), into one of the same shape.

        Floats have a full scale of 1, and come back as float32. int16 comes back as int16.
        """
        form = PLAIN
        if not (
            type(block) is np.ndarray
            and block.dtype is FLOAT32
            and block.ndim == 1
            and block.flags.carray
        ):
            block, form = checked_samples(block)
        self._form = form
        out = np.empty(len(block), FLOAT32)
        done = process(self._engine.address, block, out)
        while done < len(block):
            self._schedule.advance()
            done += process(self._engine.address, block[done:], out[done:])
        return out if form is PLAIN else form.restore(out)

    def flush(self) -> np.ndarray:
        """The samples still inside, in the last block's form: `delay` seconds. It can go on."""
        silence = np.zeros(round(self.delay * self._engine.sample_rate), FLOAT32)
        return self.process(self._form.restore(silence))

    def set_voice(self, voice: Voice | str | Path) -> None:
        """Change the voice, with no click. Controls that were left alone take its tuning."""
        voice = check_live(load_voice(voice))
        self.finish()
        self.controls = self.controls.for_next_voice(self.voice.tuning, voice.tuning)
        self._loop.set_voice(voice)
        self._engine.adopt()

    def reset(self) -> None:
        """Go back to the voice, profile and controls that it was made with, and forget all else."""
        self._begin()
