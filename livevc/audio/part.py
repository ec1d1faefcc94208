"""A part of a recording: one track, one channel, a stretch of time."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from numbers import Integral

import numpy as np

from livevc.errors import LivevcError

TIME = re.compile(r"(?:(?:(\d+):(?=[0-5]?\d:))?(\d+):(?=[0-5]?\d(?!\d)))?(\d+\.?\d*|\.\d+)")


class NoSuchPartError(ValueError):
    """Its words follow the file's name."""


def no_such_part(name: str, number: int | None, count: int) -> NoSuchPartError:
    choices = f"choose from 1 to {count}" if count > 1 else "it has only one"
    return NoSuchPartError(f"has no {name} {number}; {choices}")


def parse_time(text: str) -> float:
    """Seconds, from SECONDS, MINUTES:SECONDS or HOURS:MINUTES:SECONDS."""
    if not (match := TIME.fullmatch(text.strip())):
        raise LivevcError(f"{text!r} is not a time; write it as 90, 1:30 or 0:01:30.5.")
    hours, minutes, seconds = (float(each or 0) for each in match.groups())
    return 3600 * hours + 60 * minutes + seconds


@dataclass(frozen=True)
class Part:
    """Tracks and channels count from 1. None is the default track, and all channels mixed."""

    track: int | None = None
    channel: int | None = None
    start: float = 0.0  # seconds
    end: float = math.inf

    def __post_init__(self) -> None:
        for name, number in (("track", self.track), ("channel", self.channel)):
            if number is not None and not (isinstance(number, Integral) and number >= 1):
                raise LivevcError(f"There is no {name} {number}; they are counted from 1.")
        if not 0 <= self.start < self.end:
            raise LivevcError(
                f"No part goes from {self.start:g} s to {self.end:g} s; it must end later."
            )

    def span(self, sample_rate: int) -> range:
        """Its samples."""
        first, last = (min(each * sample_rate, 2.0**62) for each in (self.start, self.end))
        return range(round(first), round(last))

    def cut(self, blocks: Iterable[np.ndarray], sample_rate: int) -> Iterator[np.ndarray]:
        """Its stretch of time. No block after that is read."""
        span, done = self.span(sample_rate), 0
        for block in blocks:
            if len(inside := block[max(0, span.start - done) : span.stop - done]):
                yield inside
            done += len(block)
            if done >= span.stop:
                return
        if self.start and done <= span.start:
            raise NoSuchPartError(f"ends at {done / sample_rate:.2f} s; start the part before that")


WHOLE = Part()
