"""When a device's callbacks come, against the even pace of its samples.

Callbacks may be late, or come in bursts, but none is early. So the device's clock is the line that
the earliest of them touch, and the lag is how far the samples so far are behind that line.
"""

import numpy as np

from livevc.native import Structure, kernel, structure

WINDOW_SECONDS = 0.25
WINDOWS = 4
STALL_SECONDS = 0.15  # after a longer lag, the line is drawn afresh
NANOSECOND = 1e-9

CADENCE = structure(
    # For this window and the last few: the start of the line, and the longest lag.
    origins=(np.float64, (WINDOWS,)),
    lags=(np.float64, (WINDOWS,)),
    epoch=np.int64,  # the clock at the first callback, in nanoseconds; the rest are seconds
    seconds=np.float64,  # of sound so far
    origin=np.float64,
    usual_lag=np.float64,  # the longest that recurs: a block, or a burst of them, and some jitter
)


@kernel
def lag_at(cadence: Structure, seconds: float, now: int) -> float:
    """Of the first `seconds` of sound, up to the usual."""
    lag = (now - cadence.epoch) * NANOSECOND - cadence.origin - seconds
    return min(max(lag, 0.0), cadence.usual_lag)


@kernel
def note_callback(cadence: Structure, seconds: float, now: int) -> None:
    """One that handles that much more sound."""
    if cadence.seconds == 0:
        cadence.epoch = now
    window = int(cadence.seconds / WINDOW_SECONDS)
    origin = (now - cadence.epoch) * NANOSECOND - cadence.seconds - seconds
    own, before = window % WINDOWS, max(window - 1, 0) % WINDOWS
    if origin > cadence.origin + STALL_SECONDS:
        for each in range(WINDOWS):
            cadence.origins[each] = origin
    cadence.origins[own] = min(cadence.origins[own], origin)
    # A short memory follows the drift of the clocks, and any samples that the device lost.
    cadence.origin = min(cadence.origins[own], cadence.origins[before])
    cadence.lags[own] = max(cadence.lags[own], origin + seconds - cadence.origin)
    usual = cadence.lags[before]
    for back in range(2, min(window + 1, WINDOWS)):
        usual = min(usual, cadence.lags[(window - back) % WINDOWS])
    cadence.usual_lag = usual
    cadence.seconds += seconds
    for later in range(window + 1, int(cadence.seconds / WINDOW_SECONDS) + 1):
        cadence.origins[later % WINDOWS] = origin
        cadence.lags[later % WINDOWS] = seconds
