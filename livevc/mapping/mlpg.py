"""Maximum-likelihood parameter generation with backward deltas, as a recursion.

Each frame t gives means and precisions for y[t] (s, p) and for y[t] - y[t-1] (d, q). The best
trajectory minimises sum_t p (y[t] - s)^2 + q (y[t] - y[t-1] - d)^2, a tridiagonal system.
Forward elimination keeps the best y[t] so far, f, and its precision, r:

    k = q r / (q + r)      r' = p + k      f' = (p s + k (f + d)) / r'

and leaves y[t-1] = g y[t] + (1 - g) f - g d, with g = q / (q + r). Substituting back `lag` frames
gives the exact y[t - lag] for all that has been heard, so the delay is `lag` frames and no more.
"""

import numpy as np

from livevc.mapping import checks
from livevc.mapping.banded import most_likely_trajectory
from livevc.mapping.gmm import nearest_power_of_two
from livevc.mapping.windows import BACKWARD_DELTA, with_dynamics
from livevc.native import Structure, allocate, floats, kernel, kernel_floats, structure
from livevc.native.vectors import copy


def with_deltas(statics: np.ndarray) -> np.ndarray:
    """(frames, size) as (frames, 2 * size), with each frame's step from the one before."""
    return with_dynamics(statics, BACKWARD_DELTA).astype(statics.dtype, copy=False)


def recursion_layout(size: int, longest_lag: int) -> np.dtype:
    """The state of one stream. All zeros is its start."""
    return structure(
        best=floats(size),
        precision=floats(size),
        gains=floats(longest_lag + 1, size),
        offsets=floats(longest_lag + 1, size),
        frames=np.int64,
    )


@kernel
def _eliminate(
    state: Structure,
    means: np.ndarray,
    precisions: np.ndarray,
    gains: np.ndarray,
    offsets: np.ndarray,
) -> None:
    size = len(state.best)
    for index in range(size):
        delta, q, r = means[size + index], precisions[size + index], state.precision[index]
        gain = q / (q + r)
        gains[index] = gain
        offsets[index] = state.best[index] - gain * (state.best[index] + delta)
        state.precision[index] = precisions[index] + gain * r
        weighted_mean = precisions[index] * means[index] + gain * r * (state.best[index] + delta)
        state.best[index] = weighted_mean / state.precision[index]


@kernel
def _substitute(gains: np.ndarray, offsets: np.ndarray, values: np.ndarray) -> None:
    for index in range(len(values)):
        values[index] = gains[index] * values[index] + offsets[index]


@kernel
def advance(
    state: Structure, means: np.ndarray, precisions: np.ndarray, lag: int, out: np.ndarray
) -> None:
    """Take one frame's statics and deltas, and put y from `lag` frames ago in `out`."""
    slots = len(state.gains)
    newest = state.frames % slots
    _eliminate(state, means, precisions, state.gains[newest], state.offsets[newest])
    copy(state.best, out)
    for back in range(min(lag, state.frames)):
        slot = (state.frames - back) % slots
        _substitute(state.gains[slot], state.offsets[slot], out)
    state.frames += 1


def generate(means: np.ndarray, precisions: np.ndarray) -> np.ndarray:
    """The whole trajectory, (frames, size), from means and precisions, (frames, 2 * size)."""
    return most_likely_trajectory(means, precisions, BACKWARD_DELTA)


@checks.finite_result
def generate_with_lag(means: np.ndarray, precisions: np.ndarray, lag: int) -> np.ndarray:
    """What `advance` gives for a whole sequence, lined up with it. The last frame is held."""
    means, precisions = checks.gaussians(means, precisions, len(BACKWARD_DELTA))
    checks.whole_numbers(0, lag=lag)
    size = means.shape[1] // 2
    if not len(means):
        return np.zeros((0, size))
    # The recursion is in float32. Powers of two bring any units into its range, and round nothing.
    units = np.tile(nearest_power_of_two(precisions[:, :size].max(axis=0) ** -0.5), 2)
    held = ((0, lag), (0, 0))
    means = kernel_floats(np.pad(means / units, held, "edge"))
    precisions = kernel_floats(np.pad(precisions * units**2, held, "edge"))
    out = np.empty((len(means), size), np.float32)
    state = allocate(recursion_layout(size, lag))
    for mean, precision, row in zip(means, precisions, out, strict=True):
        advance(state, mean, precision, lag, row)
    return out[lag:] * units[:size]
