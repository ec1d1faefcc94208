"""The normal distribution of a whole trajectory, in time and memory linear in its length.

Each frame gives a precision P[t] and a weighted mean h[t], its mean times P[t], for (W c)[t]:

    R = W' P W      r = W' h      p(c) = N(c; R^-1 r, R^-1)

The mean is MLPG's trajectory. With C = W c, M = W R^-1 r and S = W R^-1 W',

    d log p / d h[t] = C[t] - M[t]      d log p / d P[t] = (S[t] + M[t] M[t]' - C[t] C[t]') / 2

R is banded. S[t] needs only the band of its inverse, which Takahashi's recursion takes from the
Cholesky factor. A band is (frames * channels, width, lanes), and band[i, d] is entry (i, i - d).
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from livevc.mapping import checks
from livevc.mapping.windows import (
    DELTA_DELTA,
    WindowMatrix,
    Windows,
    check_windows,
    doubles,
    frozen,
    spans,
    window_matrix,
)
from livevc.native import inlined, kernel


@inlined
def _place(frame: int, offset: int, channel: int, frames: int, channels: int) -> int:
    return min(max(frame + offset, 0), frames - 1) * channels + channel


@kernel
def _project(
    terms: np.ndarray,
    weights: np.ndarray,
    entries: np.ndarray,
    first: int,
    frames: int,
    band: np.ndarray,
    to_band: bool,
) -> None:
    """band += W' entries W, or entries += W band W', where `entries` begin at the frame `first`."""
    channels = len(band) // frames
    for frame in range(len(entries)):
        for term in range(len(terms)):
            row = _place(first + frame, terms[term, 1], terms[term, 2], frames, channels)
            column = _place(first + frame, terms[term, 3], terms[term, 4], frames, channels)
            if to_band and row < column:
                continue
            source = band[max(row, column), abs(row - column)]
            total = entries[frame, terms[term, 0]]
            if to_band:
                source, total = total, source
            weight = weights[term]
            for lane in range(len(total)):
                total[lane] += weight * source[lane]


@inlined
def _subtract_product(total: np.ndarray, left: np.ndarray, right: np.ndarray) -> None:
    for lane in range(len(total)):
        total[lane] -= left[lane] * right[lane]


@inlined
def _scale(values: np.ndarray, factors: np.ndarray) -> None:
    for lane in range(len(values)):
        values[lane] *= factors[lane]


@kernel
def _factor(band: np.ndarray) -> None:
    """R = L L' in place. The diagonal is left as its reciprocal."""
    for row in range(len(band)):
        reach = min(row, band.shape[1] - 1)
        for back in range(reach, -1, -1):
            entry = band[row, back]
            for further in range(back + 1, reach + 1):
                _subtract_product(entry, band[row, further], band[row - back, further - back])
            if back:
                _scale(entry, band[row - back, 0])
            else:
                for lane in range(len(entry)):
                    entry[lane] = 1 / np.sqrt(entry[lane])


@kernel
def _solve(factor: np.ndarray, values: np.ndarray) -> None:
    size, width = factor.shape[:2]
    for row in range(size):
        for back in range(1, min(row + 1, width)):
            _subtract_product(values[row], factor[row, back], values[row - back])
        _scale(values[row], factor[row, 0])
    for row in range(size - 1, -1, -1):
        for ahead in range(1, min(size - row, width)):
            _subtract_product(values[row], factor[row + ahead, ahead], values[row + ahead])
        _scale(values[row], factor[row, 0])


@kernel
def _invert(factor: np.ndarray, inverse: np.ndarray) -> None:
    """The band of R^-1, into zeros, from L' R^-1 = L^-1."""
    size, width = factor.shape[:2]
    for row in range(size - 1, -1, -1):
        reach = min(size - row, width)
        for lane in range(factor.shape[2]):
            inverse[row, 0, lane] = factor[row, 0, lane]
        for ahead in range(reach - 1, -1, -1):
            entry = inverse[row + ahead, ahead]
            for step in range(1, reach):
                known = inverse[row + max(step, ahead), abs(step - ahead)]
                _subtract_product(entry, factor[row + step, step], known)
            _scale(entry, factor[row, 0])


@kernel
def _compare(
    pairs: np.ndarray,
    precisions: np.ndarray,
    seen: np.ndarray,
    means: np.ndarray,
    covariances: np.ndarray,
) -> float:
    """Return (C - M)' P (C - M), and turn S into the gradient for P."""
    distance = 0.0
    for frame in range(len(seen)):
        for pair in range(len(pairs)):
            seen_a, seen_b = seen[frame, pairs[pair, 0]], seen[frame, pairs[pair, 1]]
            mean_a, mean_b = means[frame, pairs[pair, 0]], means[frame, pairs[pair, 1]]
            precision, entry = precisions[frame, pair], covariances[frame, pair]
            for lane in range(len(entry)):
                a, b, m, n = seen_a[lane], seen_b[lane], mean_a[lane], mean_b[lane]
                distance += precision[lane] * (a - m) * (b - n)
                entry[lane] = (entry[lane] + m * n - a * b) / 2
    return distance


@dataclass(frozen=True)
class Pattern:
    """Which entries of a frame's precision may differ from zero, and where they fall in R."""

    matrix: WindowMatrix
    pairs: np.ndarray  # (entries, 2): two rows of W; both orders are listed
    terms: np.ndarray  # (terms, 5): an entry, then an offset and a channel for each of its rows
    weights: np.ndarray  # (terms,)
    width: int

    @classmethod
    def of(cls, matrix: WindowMatrix, pairs: np.ndarray) -> "Pattern":
        taps = [np.flatnonzero(matrix.taps[:, 0] == row) for row in range(matrix.rows)]
        entries, left, right = np.array(
            [(entry, i, j) for entry, (a, b) in enumerate(pairs) for i in taps[a] for j in taps[b]]
        ).T
        terms = np.column_stack([entries, matrix.taps[left, 1:], matrix.taps[right, 1:]])
        width = int(np.ptp(matrix.taps[:, 1]) + 1) * matrix.channels
        weights = matrix.weights[left] * matrix.weights[right]
        return cls(matrix, np.ascontiguousarray(pairs), np.ascontiguousarray(terms), weights, width)


@cache
def diagonal_pattern(windows: tuple[tuple[float, ...], ...]) -> Pattern:
    """One precision for each window, and a lane for each feature."""
    return Pattern.of(window_matrix(windows, 1), np.arange(len(windows)).repeat(2).reshape(-1, 2))


class Score(NamedTuple):
    """A span's part of a log likelihood, and the gradients for its frames."""

    span: slice
    log_likelihood: float
    precisions: np.ndarray  # (span, entries * lanes)
    weighted_means: np.ndarray  # (span, rows * lanes)


class Trajectory:
    """p(c), for statics of `shape`, (frames, channels * lanes).

    `precisions` and `weighted_means` give a span of frames, as (span, entries * lanes) and
    (span, rows * lanes), so only the band and the mean are held for the whole sequence.
    """

    def __init__(
        self,
        pattern: Pattern,
        shape: tuple[int, ...],
        precisions: Callable[[slice], np.ndarray],
        weighted_means: Callable[[slice], np.ndarray],
    ) -> None:
        frames = shape[0]
        matrix = pattern.matrix
        lanes = shape[1] // matrix.channels
        self._pattern = pattern
        self._precisions = precisions
        self._factor = np.zeros((frames * matrix.channels, pattern.width, lanes))
        self._mean = np.zeros((frames, matrix.channels, lanes))
        self.mean = self._mean.reshape(shape)
        for span in spans(frames):
            entries = self._in_lanes(precisions(span))
            _project(
                pattern.terms, pattern.weights, entries, span.start, frames, self._factor, True
            )
            matrix.add_transposed(self._in_lanes(weighted_means(span)), span, self._mean)
        _factor(self._factor)
        _solve(self._factor, self._mean.reshape(-1, lanes))

    def _in_lanes(self, values: np.ndarray) -> np.ndarray:
        return doubles(values).reshape(len(values), -1, self._mean.shape[2])

    def scores(self, statics: np.ndarray) -> Iterator[Score]:
        """How likely `statics` is."""
        pattern = self._pattern
        frames = len(statics)
        statics = self._in_lanes(statics)
        inverse = np.zeros(self._factor.shape)
        _invert(self._factor, inverse)
        deviations = self._factor[:, 0].reshape(statics.shape)
        for span in spans(frames):
            precisions = self._in_lanes(self._precisions(span))
            gradient = np.zeros(precisions.shape)
            _project(pattern.terms, pattern.weights, gradient, span.start, frames, inverse, False)
            seen, means = (pattern.matrix.times(each, span) for each in (statics, self._mean))
            distance = _compare(pattern.pairs, precisions, seen, means, gradient)
            log_peak = -np.log(np.sqrt(2 * np.pi) * deviations[span]).sum()
            seen -= means
            yield Score(
                span,
                log_peak - distance / 2,
                gradient.reshape(len(seen), -1),
                seen.reshape(len(seen), -1),
            )


@checks.finite_result
def most_likely_trajectory(
    means: np.ndarray, precisions: np.ndarray, windows: Windows = DELTA_DELTA
) -> np.ndarray:
    """MLPG: (frames, size), from each frame's means and precisions, (frames, windows * size)."""
    check_windows(windows, static_first=False)
    means, precisions = checks.gaussians(means, precisions, len(windows))
    return Trajectory(
        diagonal_pattern(frozen(windows)),
        (len(means), means.shape[1] // len(windows)),
        lambda span: precisions[span],
        lambda span: doubles(precisions[span]) * means[span],
    ).mean
