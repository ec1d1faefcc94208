"""The noise floor, as the least smoothed log power of the last two seconds, and the gate on it.

A stream may start in the middle of a word, and then its least power so far is speech. So until
enough unvoiced sound has been heard, the floor is held under a ceiling that the caller gives.
"""

import numpy as np

from livevc.constants import BANDS, FRAME_RATE
from livevc.native import Structure, floats, kernel, structure
from livevc.native.vectors import copy, fill

WHOLE, PITCH_BAND, TRACKS = range(BANDS, BANDS + 3)  # these follow a track for each band
SPANS, SPAN_FRAMES = 8, FRAME_RATE // 4
SETTLING_FRAMES = 5  # until the analysis window is full
# The ceiling holds for longer than a consonant lasts, and is then lifted.
CEILING_FRAMES, LIFTING_FRAMES = 40, 20
LONGEST_NOTE = 8 * FRAME_RATE
UNHEARD = 100.0
HOLD_FRAMES = 30
RELEASE = 0.8

FLOOR = structure(
    smoothed=floats(TRACKS),
    minima=floats(SPANS, TRACKS),
    least=floats(TRACKS),
    level=floats(TRACKS),
    frames=np.int64,
    held=np.int64,
)
GATE = structure(hold=np.int64, gain=np.float64)


@kernel
def restart_floor(floor: Structure, powers: np.ndarray) -> None:
    """Take these log powers, (TRACKS,), for the floor."""
    copy(powers, floor.smoothed)
    for span in range(SPANS):
        copy(powers, floor.minima[span])
    copy(powers, floor.least)


@kernel
def _follow_least(floor: Structure, powers: np.ndarray, voiced: bool) -> None:
    # A long sung note must not become the floor, but a hum that never ends must.
    floor.held = floor.held + 1 if voiced else max(0, min(floor.held, LONGEST_NOTE) - 8)
    if voiced and floor.held < LONGEST_NOTE and floor.frames >= SETTLING_FRAMES:
        return
    if floor.frames < SETTLING_FRAMES:
        restart_floor(floor, powers)
    current = floor.minima[floor.frames // SPAN_FRAMES % SPANS]
    if floor.frames % SPAN_FRAMES == 0:
        fill(current, UNHEARD)
        fill(floor.least, UNHEARD)
        for span in range(SPANS):
            for track in range(TRACKS):
                floor.least[track] = min(floor.least[track], floor.minima[span, track])
    for track in range(TRACKS):
        floor.smoothed[track] += np.float32(0.15) * (powers[track] - floor.smoothed[track])
        current[track] = min(current[track], floor.smoothed[track])
        floor.least[track] = min(floor.least[track], current[track])
    floor.frames += 1


@kernel
def is_provisional(floor: Structure) -> bool:
    return floor.frames < CEILING_FRAMES + LIFTING_FRAMES


@kernel
def follow_floor(floor: Structure, powers: np.ndarray, voiced: bool, ceiling: float) -> None:
    """Update `floor.level` from one frame's log powers, (TRACKS,). `ceiling` is for the WHOLE."""
    _follow_least(floor, powers, voiced)
    lifted = min(max((floor.frames - CEILING_FRAMES) / LIFTING_FRAMES, 0.0), 1.0)
    excess = np.float32((1 - lifted) * max(floor.least[WHOLE] - ceiling, 0.0))
    for track in range(TRACKS):
        floor.level[track] = floor.least[track] - excess


@kernel
def follow_gate(gate: Structure, above_threshold: bool) -> None:
    """Update `gate.gain`: it opens within the frame, holds for 150 ms, then fades."""
    gate.hold = HOLD_FRAMES if above_threshold else max(0, gate.hold - 1)
    gate.gain = 1.0 if gate.hold else gate.gain * RELEASE
    if gate.gain < 1e-3:
        gate.gain = 0.0
