"""What an editor may ask of a conversion: a part, the rest kept, a loudness and an encoding."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import av
import numpy as np

from livevc.audio.formats import USUAL, Encoding
from livevc.audio.part import WHOLE, Part
from livevc.errors import LivevcError
from livevc.voice.controls import check_range

LOUDNESSES = (-60.0, -9.0)  # LUFS; speech cannot be limited to more
FADE_SECONDS = 0.005


def check_loudness(loudness: float | str | None) -> None:
    if isinstance(loudness, str) and loudness != "input":
        raise LivevcError(f"The loudness cannot be {loudness!r}; use input, or LUFS such as -16.")
    if not isinstance(loudness, str | None):
        check_range("The loudness in LUFS", loudness, LOUDNESSES)


@dataclass(frozen=True)
class Edit:
    part: Part = WHOLE
    keep_rest: bool = False
    loudness: float | str | None = None  # LUFS, or "input"
    encoding: Encoding = USUAL

    def __post_init__(self) -> None:
        check_loudness(self.loudness)
        if self.keep_rest and self.part == WHOLE:
            raise LivevcError(
                "With the whole file converted, there is no rest to keep; "
                "choose a track, a channel or a time."
            )


PLAIN = Edit()


def replaced_channels(part: Part, layout: str) -> list[int]:
    """With no channel chosen, the voice goes to the centre, or to the front, or to all."""
    if part.channel:
        return [part.channel - 1]
    names = [channel.name for channel in av.AudioLayout(layout).channels]
    front = [names.index("FC")] if "FC" in names else [0, 1] * (names[:2] == ["FL", "FR"])
    return front or list(range(len(names)))


def with_rest(
    original: Iterable[np.ndarray],
    converted: Iterable[np.ndarray],
    part: Part,
    layout: str,
    sample_rate: int,
) -> Iterator[np.ndarray]:
    """The original's blocks, (samples, channels), with nothing of theirs left inside the part."""
    span, columns = part.span(sample_rate), replaced_channels(part, layout)
    cleared = columns if part.channel else slice(None)
    fade = FADE_SECONDS * sample_rate
    converted, held, done = iter(converted), np.zeros(0, np.float32), 0
    for block in original:
        block = block.copy()
        first, last = max(span.start, done), min(span.stop, done + len(block))
        if first < last:
            while len(held) < last - first:
                held = np.concatenate([held, next(converted)])
            voice, held = np.split(held, [last - first])
            places = np.arange(first, last)
            edges = np.minimum(places - span.start if part.start else math.inf, span.stop - places)
            inside = block[first - done : last - done]
            inside[:, cleared] = 0
            inside[:, columns] = (voice * np.minimum(edges / fade, 1))[:, None]
        done += len(block)
        yield block
    next(converted, None)  # this raises if the part lay beyond the end, and nothing was converted
