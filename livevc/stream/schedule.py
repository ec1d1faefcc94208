"""When a converter that has no thread adapts.

An update is due after each second of speech, and takes effect a fixed time later. In between, each
converter does the work at a moment of its own. So fifty streams that start together do not all
adapt in one block, and yet the samples do not depend on that moment.
"""

from collections.abc import Callable
from itertools import count

import numpy as np

from livevc.stream.adaptation_loop import UPDATE_FRAMES, AdaptationLoop, Moment
from livevc.stream.engine import Engine
from livevc.stream.feedback import FeedbackGuard
from livevc.stream.layout import RING_FRAMES

WAIT_FRAMES = 160
NEVER = 1 << 62
GOLDEN_RATIO = (5**0.5 - 1) / 2  # its multiples spread evenly, however many there are

_converters = count(1)


class Schedule:
    """Call `advance` whenever the kernel stops early."""

    def __init__(self, engine: Engine, loop: AdaptationLoop, guard: FeedbackGuard | None) -> None:
        self._engine = engine
        self._loop = loop
        self._guard = guard
        self._own_wait = int(next(_converters) * GOLDEN_RATIO % 1 * WAIT_FRAMES)
        self._speech_due = UPDATE_FRAMES
        self._due: Moment | None = None
        self._is_worked = False
        self.on_frames: Callable[[np.ndarray], None] | None = None
        engine.hold_models()
        self._take_effect(0)

    def advance(self) -> None:
        engine = self._engine
        due = self._due or self._fall_due()
        waited = engine.frames - due.frames
        if waited >= self._own_wait:
            self.work()
        if waited < WAIT_FRAMES:
            wait = WAIT_FRAMES if self._is_worked else self._own_wait
            engine.stop_at(due.frames + wait, NEVER)
        else:
            self._take_effect(due.frames)

    def _fall_due(self) -> Moment:
        self._due, self._is_worked = self._loop.now(), False
        if self._engine.speech_frames >= self._speech_due:
            self._speech_due = self._engine.speech_frames + UPDATE_FRAMES
        return self._due

    def work(self) -> None:
        """Do now whatever is due. It still takes effect at its own time."""
        if self._due and not self._is_worked:
            self._is_worked = True
            frames = self._loop.step(self._guard.listen if self._guard else None, self._due)
            if self.on_frames:
                self.on_frames(frames)

    def _take_effect(self, taken: int) -> None:
        self._due = None
        self._engine.adopt()
        if self._guard:
            self._engine.set_echo_path(self._guard.gains)
        # Through a long silence, the ring must be emptied before it is full.
        self._engine.stop_at(taken + RING_FRAMES - WAIT_FRAMES, self._speech_due)

    def catch_up(self) -> None:
        """Let all that has been heard take effect now."""
        self.work()
        self._engine.adopt()
        due = self._fall_due()
        self.work()
        self._take_effect(due.frames)
