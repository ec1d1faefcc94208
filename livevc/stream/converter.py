"""Conversion without threads or devices: a block at a time."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from livevc.constants import FRAME_RATE
from livevc.errors import LivevcError
from livevc.native import kernel_floats
from livevc.stream.adapter import AdaptationStatus
from livevc.stream.controls import Controls
from livevc.stream.kernel import adopt_now, process
from livevc.stream.learner import UPDATE_FRAMES, Learner
from livevc.stream.pipeline import Pipeline, check_live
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


class Converter:
    """Converts a stream of mono samples. Any block sizes give the same samples.

    `voice` and `profile` are objects, names or files. With `adapt`, the model is updated inside
    `process` after each second of speech. The other keywords are those of `Controls`: `pitch`,
    `formant`, `expressiveness`, `gate`, `level` and `delay`.
    """

    _needs_live_voice = True

    def __init__(
        self,
        voice: Voice | str | Path = DEFAULT_VOICE,
        sample_rate: int = 48_000,
        *,
        profile: Profile | str | Path | None = None,
        adapt: bool = True,
        **controls: Any,
    ) -> None:
        voice = check_live(load_voice(voice)) if self._needs_live_voice else load_voice(voice)
        self._pipeline = Pipeline(sample_rate, Controls(**controls))
        self._engine, self._address = self._pipeline.engine, self._pipeline.address
        self._learner = Learner(self._pipeline, voice, load_profile(profile))
        self._learner.frozen = not adapt
        adopt_now(self._address)
        self._speech_due = UPDATE_FRAMES
        # If set, it is called with the kernel's FRAME records, in order, a few seconds at a time.
        self.on_frames: Callable[[np.ndarray], None] | None = None

    @property
    def delay(self) -> float:
        """Seconds from a sound going in to its coming out."""
        return self.controls.delay_seconds

    @property
    def controls(self) -> Controls:
        return self._pipeline.controls

    @controls.setter
    def controls(self, controls: Controls) -> None:
        self._pipeline.set_controls(controls)

    @property
    def status(self) -> AdaptationStatus:
        return self._learner.adapter.status()

    @property
    def profile(self) -> Profile:
        """What has been learned so far."""
        return self._learner.profile()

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
        done = process(self._address, block, out, self._speech_due)
        while done < len(block):
            self._listen()
            done += process(self._address, block[done:], out[done:], self._speech_due)
        return out

    def _listen(self) -> None:
        frames = self._learner.listen()
        adopt_now(self._address)
        if self._engine["speech_frames"] >= self._speech_due:
            self._speech_due = int(self._engine["speech_frames"]) + UPDATE_FRAMES
        if self.on_frames:
            self.on_frames(frames)

    def finish(self) -> None:
        """Learn from the last speech too, though it is less than a second."""
        self._listen()
        self._learner.update()
        adopt_now(self._address)

    def rehearse(self, blocks: Iterable[np.ndarray], seconds: float = np.inf) -> None:
        """Adapt to a recording, or to its first `seconds` of speech, without making any sound."""
        self._engine["controls"]["mute"] = True
        enough = self._engine["speech_frames"] + seconds * FRAME_RATE
        for block in blocks:
            self.process(block)
            if self._engine["speech_frames"] >= enough:
                break
        self._engine["controls"]["mute"] = False
        self.finish()

    def aligned(self, blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        """Convert a whole recording, without the delay: as many samples, lined up with it."""
        delay = round(self.delay * self._pipeline.sample_rate)
        early, self._learner.feedback.is_possible = delay, False
        for out in self._process_each(chain(blocks, [np.zeros(delay, FLOAT32)])):
            yield out[early:]
            early = max(0, early - len(out))

    def _process_each(self, blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        return map(self.process, blocks)
