"""PortAudio's callback. It allocates nothing, takes no lock and never enters the interpreter.

One stream leads: it runs the engine on the microphone, or on a clip. Any other stream follows
the ring of what the leader converted.
"""

import ctypes
import sys
from functools import cache
from typing import Any

import numpy as np
from numba import types

from livevc.live.input_channel import CHOOSER, choose_channel
from livevc.live.rings import FOLLOWER, RING, follow, write_ring
from livevc.native import (
    Structure,
    c_function,
    call_at,
    floats,
    floats_at,
    function_address,
    spliced,
    structure,
    structure_at,
)
from livevc.native.vectors import copy, fill
from livevc.stream.kernel import process
from livevc.stream.layout import ENGINE

LONGEST_PIECE = 4096
XRUN_FLAGS = 0b1111  # input and output, underflow and overflow
TIME_UTC = 1

RINGS = structure(input=RING, output=RING, monitor_gain=np.float64)
STREAM_STATE = structure(
    follower=FOLLOWER,
    inputs=CHOOSER,
    mono=floats(LONGEST_PIECE),
    converted=floats(LONGEST_PIECE),
    time=(np.int64, (2,)),  # C's timespec
    # Addresses. A follower has no engine, and only a stream without a microphone has a clip.
    clock=np.int64,
    engine=np.int64,
    rings=np.int64,
    clip=np.int64,
    clip_samples=np.int64,
    outputs=np.int64,  # channels
    block=np.int64,  # the last callback's samples
    samples=np.int64,
    dropouts=np.int64,
    is_monitor=np.bool_,
    gain=np.float64,  # a monitor's, as it was last played
    is_open=np.bool_,  # a stream that was given up may still wake, and must then do nothing
)


@cache
def clock_address() -> int:
    """C's `timespec_get`. PortAudio's own times differ from one host API to the next."""
    if sys.platform == "win32":
        function = ctypes.CDLL("ucrtbase")["_timespec64_get"]
    else:
        function = ctypes.CDLL(None).timespec_get
    return function_address(function)


@spliced
def _lead(
    state: Structure, rings: Structure, microphone: np.ndarray, out: np.ndarray, now: int
) -> None:
    heard = state.mono[: len(out)]
    done, rate = rings.input.written[0], structure_at(state.engine, ENGINE).rate
    if state.clip:
        fill(heard, 0.0)
        copy(floats_at(state.clip, state.clip_samples)[done : done + len(out)], heard)
    else:
        choose_channel(state.inputs, microphone, rate, heard)
    process(state.engine, heard, out)
    write_ring(rings.input, heard, rate, now)
    write_ring(rings.output, out, rate, now)


@spliced
def _turn_to(state: Structure, gain: float, samples: np.ndarray) -> None:
    step = (gain - state.gain) / len(samples)
    for index in range(len(samples)):
        samples[index] *= state.gain + index * step
    state.gain += step * len(samples)


def _on_audio(
    incoming: Any, outgoing: Any, count: Any, _time: Any, flags: Any, userdata: Any
) -> int:
    state = structure_at(userdata, STREAM_STATE)
    rings = structure_at(state.rings, RINGS)
    total = np.int64(count)
    inputs = state.inputs.channels
    microphone = floats_at(incoming, total * inputs)
    output = floats_at(outgoing, total * state.outputs)
    fill(output, 0.0)
    if not state.is_open:
        return 0
    call_at(state.clock, (state.time.ctypes.data, TIME_UTC))
    # The nanoseconds are a C long, of 32 bits on Windows.
    now = state.time[0] * 1_000_000_000 + (state.time[1] & 0xFFFFFFFF)
    broken = flags & XRUN_FLAGS != 0
    for start in range(0, total, LONGEST_PIECE):
        piece = state.converted[: min(LONGEST_PIECE, total - start)]
        if state.engine:
            _lead(state, rings, microphone[start * inputs :], piece, now)
        elif not follow(state.follower, rings.output, piece, now):
            broken = True
        if state.is_monitor:
            _turn_to(state, rings.monitor_gain, piece)
        for channel in range(state.outputs):
            for index in range(len(piece)):
                output[(start + index) * state.outputs + channel] = piece[index]
        state.samples += len(piece)
    state.block = total
    state.dropouts += broken
    return 0


@cache
def audio_callback() -> Any:
    """The compiled callback. C's `unsigned long` is 32 bits on Windows, and `ulong` follows it."""
    address = types.intp
    return c_function(
        types.intc(address, address, types.ulong, address, types.ulong, address), _on_audio
    )
