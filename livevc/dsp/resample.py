"""Resampling at any ratio, by a windowed sinc that is tabulated at 64 fractional positions.

y(t) = sum_k x[floor(t) + k] h(k - (t - floor(t)) - (half - 1)), for k from 0 to 2 half - 1.
So y(t) is the signal at t + half - 1, and a stream is delayed by `half` input samples.
"""

import math

import numpy as np

from livevc.native import kernel
from livevc.native.vectors import dot

PHASES = 64


def sinc_table(rate_in: float, rate_out: float, half: int, beta: float = 6.0) -> np.ndarray:
    """Filter taps, (PHASES + 1, 2 * half), that keep what both rates can hold."""
    cutoff = min(1.0, rate_out / rate_in)
    offsets = np.arange(2 * half) - (half - 1) - np.arange(PHASES + 1)[:, None] / PHASES
    window = np.i0(beta * np.sqrt(np.maximum(0, 1 - (offsets / half) ** 2)))
    table = np.sinc(cutoff * offsets) * window
    return (table / table.sum(axis=1, keepdims=True)).astype(np.float32)


@kernel
def interpolate(
    table: np.ndarray, taps: int, samples: np.ndarray, first: float, step: float, out: np.ndarray
) -> None:
    """Fill `out` with y(first), y(first + step) and so on. `samples` must reach `taps` further."""
    for index in range(len(out)):
        position = first + index * step
        start = int(position)
        phase = (position - start) * PHASES
        row = int(phase)
        near = samples[start : start + taps]
        value = dot(near, table[row])
        if phase > row:
            value += np.float32(phase - row) * (dot(near, table[row + 1]) - value)
        out[index] = value


def resample(samples: np.ndarray, rate_in: float, rate_out: float) -> np.ndarray:
    """A whole signal at another rate, lined up with the original, through a long filter."""
    if rate_in == rate_out:
        return samples.astype(np.float32)
    step = rate_in / rate_out
    half = math.ceil(48 * max(1.0, step))
    padded = np.pad(samples.astype(np.float32), (half - 1, half + 1))
    out = np.empty(math.ceil(len(samples) * rate_out / rate_in), np.float32)
    interpolate(sinc_table(rate_in, rate_out, half, beta=9.0), 2 * half, padded, 0.0, step, out)
    return out
