"""Delta windows, and the matrix W that they make of a sequence.

    (W c)[t, k] = sum_o windows[k][o] c[t + o]

A window is centred on its frame, and the first and last frames repeat beyond the ends.

Features that share no precision are independent problems of one form, called lanes, and the
kernels work on all lanes at once. Statics are (frames, channels, lanes), where the channels of a
lane are coupled. W c is (frames, rows, lanes), with one row for each window and channel.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import TypeAlias

import numpy as np

from livevc.errors import LivevcError
from livevc.mapping import checks
from livevc.native import kernel

Windows: TypeAlias = Sequence[Sequence[float]]

STATIC: Windows = ((1.0,),)
BACKWARD_DELTA: Windows = ((1.0,), (-1.0, 1.0, 0.0))
DELTA: Windows = ((1.0,), (-0.5, 0.0, 0.5))
DELTA_DELTA: Windows = (*DELTA, (1.0, -2.0, 1.0))

SPAN = 1024  # frames that are worked on at once, so that long sequences stay in the cache


def spans(frames: int) -> list[slice]:
    return [slice(start, min(start + SPAN, frames)) for start in range(0, frames, SPAN)]


def doubles(array: np.ndarray) -> np.ndarray:
    """The one kind of array that the mapping kernels are compiled for."""
    return np.require(array, np.float64, ["C", "W", "A", "E"])


@kernel
def _multiply(
    taps: np.ndarray,
    weights: np.ndarray,
    statics: np.ndarray,
    first: int,
    rows: np.ndarray,
    transposed: bool,
) -> None:
    """rows += W statics, or statics += W' rows, where `rows` begin at the frame `first`."""
    last = len(statics) - 1
    for frame in range(len(rows)):
        for tap in range(len(taps)):
            source = statics[min(max(first + frame + taps[tap, 1], 0), last), taps[tap, 2]]
            total, weight = rows[frame, taps[tap, 0]], weights[tap]
            if transposed:
                source, total = total, source
            for lane in range(len(total)):
                total[lane] += weight * source[lane]


@dataclass(frozen=True)
class WindowMatrix:
    """W for any number of frames, as the entries of one frame that are not zero."""

    taps: np.ndarray  # (taps, 3): a row, an offset in frames and a channel
    weights: np.ndarray  # (taps,)
    rows: int
    channels: int

    def times(self, statics: np.ndarray, span: slice) -> np.ndarray:
        """W c over a span of frames, (span, rows, lanes), for (frames, channels, lanes)."""
        rows = np.zeros((span.stop - span.start, self.rows, statics.shape[2]))
        _multiply(self.taps, self.weights, statics, span.start, rows, False)
        return rows

    def add_transposed(self, rows: np.ndarray, span: slice, statics: np.ndarray) -> None:
        """Add W' h to `statics`, for a span's h."""
        _multiply(self.taps, self.weights, statics, span.start, rows, True)


def check_windows(windows: Windows, static_first: bool = True) -> None:
    valid = len(windows) and all(
        np.ndim(each) == 1 and len(each) % 2 and 0 < sum(map(abs, each)) < np.inf
        for each in windows
    )
    if not valid or (static_first and list(windows[0]) != [1]):
        raise LivevcError(
            "Windows must start with the static one, and each must have an odd number of "
            "finite weights, not all zero; for example [[1], [-0.5, 0, 0.5]]."
        )


def frozen(windows: Windows) -> tuple[tuple[float, ...], ...]:
    return tuple(tuple(map(float, window)) for window in windows)


@cache
def window_matrix(windows: tuple[tuple[float, ...], ...], *parts: int) -> WindowMatrix:
    """W for `parts` of so many channels each. Rows run by part, then window, then channel."""
    rows = [
        (window, sum(parts[:part]) + channel)
        for part, channels in enumerate(parts)
        for window in windows
        for channel in range(channels)
    ]
    taps = {
        (row, place - len(window) // 2, channel): weight
        for row, (window, channel) in enumerate(rows)
        for place, weight in enumerate(window)
        if weight
    }
    return WindowMatrix(
        np.array([*taps], np.int64), np.array([*taps.values()]), len(rows), sum(parts)
    )


@checks.finite_result
def with_dynamics(statics: np.ndarray, windows: Windows = DELTA_DELTA) -> np.ndarray:
    """(frames, size) as (frames, windows * size): the statics, then each kind of delta."""
    check_windows(windows, static_first=False)
    statics = checks.frames("statics", statics)
    matrix = window_matrix(frozen(windows), 1)
    rows = matrix.times(doubles(statics[:, None]), slice(0, len(statics)))
    return rows.reshape(len(statics), len(windows) * statics.shape[1])
