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
from livevc.stream.feedback import LOOK_FRAMES, FeedbackGuard
from livevc.stream.layout import RING_FRAMES

WAIT_FRAMES = 160
BLOCK_FRAMES = 4
NEVER = 1 << 62
GOLDEN_RATIO = (5**0.5 - 1) / 2  # its multiples spread evenly, however many there are

_converters = count(1)


class Schedule:
    """Call `advance` whenever the kernel stops early."""

    def __init__(self, engine: Engine, loop: AdaptationLoop, guard: FeedbackGuard | None) -> None:
        self._engine = engine
        self._loop = loop
        self.guard = guard
        self._share = next(_converters) * GOLDEN_RATIO % 1
        self._working_frame = 0
        self._speech_due = UPDATE_FRAMES
        self._taken = 0  # frames
        self._due: Moment | None = None
        self._is_worked = self._is_spoiled = self._has_new_echo = False
        self.on_frames: Callable[[np.ndarray], None] | None = None
        engine.hold_models()
        self._take_effect()
        self._plan()

    @property
    def _emptying(self) -> int:
        """Through a long silence, the ring must be emptied before it is full."""
        return self._taken + RING_FRAMES - WAIT_FRAMES - LOOK_FRAMES

    def advance(self) -> None:
        frames = self._engine.frames
        if self.guard:
            self._has_new_echo |= self.guard.listen(frames)
        if self._due and frames >= self._due.frames + WAIT_FRAMES:
            self._take_effect()
        is_due = frames >= self._emptying or self._engine.speech_frames >= self._speech_due
        if is_due and not self._due:
            self._fall_due()
        if self._due and frames >= self._working_frame:
            self.work()
        self._plan()

    def _plan(self) -> None:
        frames, speech = self._emptying, self._speech_due
        if self._due:
            frames = self._due.frames + WAIT_FRAMES if self._is_worked else self._working_frame
            speech = NEVER
        next_look = self.guard.frames + LOOK_FRAMES if self.guard else NEVER
        self._engine.stop_at(min(frames, next_look), speech)

    def _fall_due(self) -> None:
        self._due, self._is_worked = self._loop.now(), False
        self._is_spoiled, self._has_new_echo = self._has_new_echo, False
        self._taken = self._due.frames
        # Every stream's guard looks in the same block, which is work enough for that one.
        waiting = np.arange(self._taken, self._taken + WAIT_FRAMES)
        free = waiting[(waiting + BLOCK_FRAMES) % LOOK_FRAMES > 2 * BLOCK_FRAMES]
        self._working_frame = int(free[int(self._share * len(free))])
        if self._engine.speech_frames >= self._speech_due:
            self._speech_due = self._engine.speech_frames + UPDATE_FRAMES

    def work(self) -> None:
        """Do now whatever is due. It still takes effect at its own time."""
        if self._due and not self._is_worked:
            self._is_worked = True
            frames = self._loop.step(self._due, self._is_spoiled)
            if self.on_frames:
                self.on_frames(frames)

    def _take_effect(self) -> None:
        self.work()
        self._due = None
        self._engine.adopt()

    def catch_up(self) -> None:
        """Let all that has been heard take effect now."""
        self.advance()
        self._take_effect()
        self._fall_due()
        self._take_effect()
        self._plan()
