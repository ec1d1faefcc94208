"""Dynamic time warping under Euclidean distance, and the mel-cepstral distortion along it."""

import numpy as np

from livevc.errors import LivevcError
from livevc.mapping import checks
from livevc.native import kernel

DECIBELS_PER_DISTANCE = 10 / np.log(10) * np.sqrt(2)


@kernel
def _warp(costs: np.ndarray, path: np.ndarray) -> int:
    """Accumulate `costs` in place, trace the path backwards, and return its length."""
    rows, columns = costs.shape
    for column in range(1, columns):
        costs[0, column] += costs[0, column - 1]
    for row in range(1, rows):
        above, here = costs[row - 1], costs[row]
        here[0] += above[0]
        for column in range(1, columns):
            here[column] += min(min(above[column - 1], above[column]), here[column - 1])
    row, column = rows - 1, columns - 1
    length = 0
    while True:
        path[0, length], path[1, length] = row, column
        length += 1
        if row == 0 and column == 0:
            return length
        if row == 0 or column == 0:
            row, column = max(row - 1, 0), max(column - 1, 0)
            continue
        up, left = costs[row - 1, column], costs[row, column - 1]
        if costs[row - 1, column - 1] <= min(up, left):
            row, column = row - 1, column - 1
        elif up <= left:
            row -= 1
        else:
            column -= 1


def align(source: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The indices into `source` and `target`, both (frames, size), along the cheapest path."""
    source = checks.frames("source", source).astype(np.float64)
    target = checks.frames("target", target, source.shape[1]).astype(np.float64)
    if not (len(source) and len(target)):
        raise LivevcError("Both sequences need at least one frame.")
    # Under 1, no square overflows.
    exponent = np.frexp(max(np.abs(source).max(), np.abs(target).max()))[1]
    source, target = np.ldexp(source, -exponent), np.ldexp(target, -exponent)
    costs = -2 * source @ target.T
    costs += (source**2).sum(axis=1)[:, None]
    costs += (target**2).sum(axis=1)
    np.sqrt(np.maximum(costs, 0, out=costs), out=costs)
    path = np.empty((2, len(source) + len(target)), np.int64)
    length = _warp(costs, path)
    return path[0, :length][::-1], path[1, :length][::-1]


@checks.finite_result
def distortion(converted: np.ndarray, target: np.ndarray) -> float:
    """The mean mel-cepstral distortion in dB between two sequences of cepstra without c0."""
    ours, theirs = align(converted, target)
    distances = np.linalg.norm(converted[ours] - target[theirs], axis=1)
    return float(DECIBELS_PER_DISTANCE * distances.mean())
