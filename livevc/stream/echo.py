"""The kernel's side of the feedback guard: the echo that it expects of its own output.

Given the echo's power at each delay, g, it expects sum_k g[k] output_power[t - k]. Input that is
no louder than that is neither converted nor learned from, which cuts the loop at any gain.
"""

import numpy as np

from livevc.native import Structure, floats, kernel, structure
from livevc.native.vectors import copy, dot

SKETCH = 20  # samples for a frame, at 4 kHz
PATH_FRAMES = 192

ECHO = structure(
    path=floats(PATH_FRAMES),  # g, the longest delay first
    powers=floats(PATH_FRAMES),  # of the output, the oldest first
)


@kernel
def expected_echo(echo: Structure) -> float:
    return np.float64(dot(echo.path, echo.powers))


@kernel
def note_output(echo: Structure, out: np.ndarray) -> None:
    copy(echo.powers[1:], echo.powers)
    power = dot(out, out) / len(out)
    echo.powers[PATH_FRAMES - 1] = power if power > 1e-12 else 0.0


@kernel
def sketch(samples: np.ndarray, out: np.ndarray) -> None:
    """A frame as SKETCH means."""
    for index in range(SKETCH):
        part = samples[index * len(samples) // SKETCH : (index + 1) * len(samples) // SKETCH]
        total = np.float32(0)
        for sample in part:
            total += sample
        out[index] = total / len(part)
