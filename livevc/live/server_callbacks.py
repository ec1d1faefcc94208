"""libpulse's callbacks, which run a callback of PortAudio's kind. None enters the interpreter.

With a microphone, each block is converted as it comes and sent on at once, so the server's queue is
the only buffer. Its lowest fill is held at a margin by playing a little faster or slower, since the
two devices may have different clocks. Without a microphone, the queue is topped up as it empties.
A dropout widens the margin, which then slowly narrows again.
"""

import time
from typing import Any

import numpy as np

from livevc.constants import MOST_INPUTS
from livevc.dsp.resample import PHASES, interpolate
from livevc.native import (
    Structure,
    call_at,
    floats,
    floats_at,
    kernel,
    spliced,
    structure,
    structure_at,
)
from livevc.native.vectors import copy, fill

SAMPLE_BYTES = 4
LONGEST_PIECE = 2048
LEAST_BLOCKS = 0.7  # of input, that are worth converting
HALF_TAPS = 8
WINDOW_SECONDS = 0.25  # over which the lowest fill is found
STEERING, MOST_STEERING = 1.0, 0.003  # the change of speed for each second of surplus
BACKLOG_SECONDS = 0.006  # a larger surplus is dropped at once
SETTLING_SECONDS = 0.75  # after the start or a dropout; what follows it so soon is part of it
WIDENING, LEAST_WIDENING, WIDEST = 0.5, 0.001, 0.1  # a share of the extra margin; seconds
MEMORY_SECONDS = 60.0
NEAR_MISS = 0.5  # of the least margin
MEASURE_SECONDS = 0.05
LATENCY_WEIGHT = 0.1
PRIORITY = 4  # just under the sound server's own
THREAD_CLOCK = getattr(time, "CLOCK_THREAD_CPUTIME_ID", 0)

QUEUE = structure(
    least_margin=np.float64,  # these are in seconds
    extra_margin=np.float64,
    lowest=np.float64,
    window=np.float64,
    steady=np.float64,  # since the last dropout
    surplus=np.float64,  # that is still to be dropped
    speed=np.float64,
    dropouts=np.int64,
    ran_dry=np.bool_,
)
# The addresses of libpulse's functions, less their prefixes, and of C's clock.
FUNCTIONS = (
    "peek",
    "drop",
    "write",
    "readable_size",
    "writable_size",
    "get_buffer_attr",
    "get_timing_info",
)
CALLS = structure(**dict.fromkeys((*FUNCTIONS, "make_realtime", "clock"), np.int64))
BUFFER = np.dtype([(name, np.uint32) for name in ("most", "target", "start", "request", "piece")])
# The start of libpulse's `pa_timing_info`; the last two are in microseconds.
TIMING = np.dtype([("time", np.int64, 3), ("sink", np.int64), ("source", np.int64)])
SERVER_STATE = structure(
    calls=CALLS,
    queue=QUEUE,
    sinc=floats(PHASES + 1, 2 * HALF_TAPS),
    heard=floats(LONGEST_PIECE * MOST_INPUTS),
    converted=floats(2 * HALF_TAPS + LONGEST_PIECE),  # after the resampler's past
    resampled=floats(2 * LONGEST_PIECE),
    answers=(np.int64, (2,)),  # for C to write in
    position=np.float64,
    callback=np.int64,
    userdata=np.int64,
    capture=np.int64,  # libpulse's streams, or 0
    playback=np.int64,
    inputs=np.int64,  # channels
    rate=np.float64,
    block=np.float64,  # seconds, as are the rest
    seconds=np.float64,
    measured_at=np.float64,
    queued=np.float64,
    latency=np.float64,
    busy=np.float64,  # the thread's time on the processor
    room=np.int64,  # bytes, as the last write left it
    unplayed=np.float64,  # since the server last took anything
)


@kernel
def margin_of(queue: Structure) -> float:
    return queue.least_margin + queue.extra_margin


@kernel
def note_dropout(queue: Structure) -> None:
    if queue.steady > SETTLING_SECONDS:
        queue.dropouts += 1
        wider = queue.extra_margin * (1 + WIDENING) + LEAST_WIDENING
        queue.extra_margin = min(wider, WIDEST)
        queue.steady = 0.0
    queue.ran_dry = True


@kernel
def follow_queue(queue: Structure, queued: float, seconds: float) -> None:
    """Set the speed, or a surplus to drop, from the fill just before `seconds` more are sent."""
    queue.steady += seconds
    queue.extra_margin *= 1 - seconds / MEMORY_SECONDS
    queued -= queue.surplus
    queue.lowest = min(queue.lowest, queued) if queue.window else queued
    queue.window += seconds
    if queue.window >= WINDOW_SECONDS:
        queue.window = 0.0
        is_settling = queue.steady <= SETTLING_SECONDS
        if not is_settling:
            # A near miss holds the margin up before there is another gap.
            queue.extra_margin += max(0.0, NEAR_MISS * queue.least_margin - max(queue.lowest, 0.0))
        surplus = queue.lowest - margin_of(queue)
        if surplus > (0 if is_settling else BACKLOG_SECONDS):
            queue.dropouts += not is_settling
            queue.surplus += surplus
            surplus = 0.0
        queue.speed = 1 + min(max(STEERING * surplus, -MOST_STEERING), MOST_STEERING)


@spliced
def _queued(state: Structure, seconds: float) -> float:
    """What the server has still to play, going by how much more it has asked for."""
    room = call_at(state.calls.writable_size, (state.playback,))
    state.unplayed = state.unplayed + seconds if room == state.room else 0.0
    state.room = max(room, 0)
    buffer = structure_at(call_at(state.calls.get_buffer_attr, (state.playback,)), BUFFER)
    state.queued = (np.int64(buffer.target) - room) / SAMPLE_BYTES / state.rate
    return state.queued


@kernel
def _send(state: Structure, samples: np.ndarray) -> None:
    size = min(SAMPLE_BYTES * len(samples), state.room)
    if size > 0:
        call_at(state.calls.write, (state.playback, np.int64(samples.ctypes.data), size, 0, 0, 0))
        state.room -= size


@kernel
def _run_callback(state: Structure, incoming: Any, out: np.ndarray) -> None:
    outgoing = np.int64(out.ctypes.data)
    call_at(state.callback, (incoming, outgoing, len(out), 0, 0, state.userdata))
    state.seconds += len(out) / state.rate


@spliced
def _pass_on(state: Structure, count: int) -> None:
    queue, seconds = state.queue, count / state.rate
    queued = _queued(state, seconds)
    if queue.ran_dry:
        queue.ran_dry = False
        queue.surplus = 0.0
        lacking = int((margin_of(queue) - queued) * state.rate)
        fill(state.resampled, 0.0)
        for start in range(0, lacking, LONGEST_PIECE):
            _send(state, state.resampled[: min(LONGEST_PIECE, lacking - start)])
        queued = max(queued, margin_of(queue))
    follow_queue(queue, queued, seconds)
    out = state.resampled[: int(np.ceil((count - state.position) / queue.speed))]
    interpolate(state.sinc, 2 * HALF_TAPS, state.converted, state.position, queue.speed, out)
    state.position += len(out) * queue.speed - count
    copy(state.converted[count : count + 2 * HALF_TAPS], state.converted)
    dropped = min(len(out), int(queue.surplus * state.rate))
    queue.surplus -= dropped / state.rate
    _send(state, out[dropped:])


@kernel
def _convert(state: Structure, count: int) -> None:
    _run_callback(
        state, np.int64(state.heard.ctypes.data), state.converted[2 * HALF_TAPS :][:count]
    )
    # A stream that has failed has no buffer.
    if state.playback and call_at(state.calls.get_buffer_attr, (state.playback,)):
        _pass_on(state, count)


@kernel
def _measure(state: Structure) -> None:
    if state.seconds < state.measured_at + MEASURE_SECONDS:
        return
    if state.measured_at == 0:
        call_at(state.calls.make_realtime, (PRIORITY,))
    state.measured_at = state.seconds
    call_at(state.calls.clock, (THREAD_CLOCK, np.int64(state.answers.ctypes.data)))
    state.busy = state.answers[0] + 1e-9 * state.answers[1]
    # libpulse's own sum drifts after a dropout, so only the devices' shares are taken from it.
    total = state.queued + state.block * (state.capture != 0)
    for stream in (state.capture, state.playback):
        timing = call_at(state.calls.get_timing_info, (stream,)) if stream else 0
        if timing:
            shares = structure_at(timing, TIMING)
            total += 1e-6 * (shares.source if stream == state.capture else shares.sink)
    is_settling = state.seconds < SETTLING_SECONDS
    state.latency += (1 if is_settling else LATENCY_WEIGHT) * (total - state.latency)


def on_readable(stream: Any, _size: Any, userdata: Any) -> int:
    state = structure_at(userdata, SERVER_STATE)
    answers, room = state.answers, LONGEST_PIECE * state.inputs
    first = np.int64(answers.ctypes.data)
    # A write may wake the server, which then sends a few samples, and so on without rest.
    ready = call_at(state.calls.readable_size, (stream,)) / SAMPLE_BYTES / state.inputs
    if ready < LEAST_BLOCKS * state.block * state.rate:
        return 0
    _measure(state)
    filled = 0
    while np.int32(call_at(state.calls.peek, (stream, first, first + 8))) == 0 and answers[1]:
        # No address stands for a hole in the recording.
        heard = floats_at(answers[0], answers[1] // SAMPLE_BYTES if answers[0] else 0)
        while len(heard):
            part, heard = heard[: room - filled], heard[room - filled :]
            copy(part, state.heard[filled:])
            filled += len(part)
            if filled == room:
                _convert(state, LONGEST_PIECE)
                filled = 0
        call_at(state.calls.drop, (stream,))
    if filled:
        _convert(state, filled // state.inputs)
    return 0


def on_writable(_stream: Any, _size: Any, userdata: Any) -> int:
    state = structure_at(userdata, SERVER_STATE)
    _measure(state)
    queue = state.queue
    wanted = int((margin_of(queue) + 2 * state.block - _queued(state, 0.0)) * state.rate)
    for start in range(0, wanted, LONGEST_PIECE):
        out = state.converted[: min(LONGEST_PIECE, wanted - start)]
        _run_callback(state, 0, out)
        _send(state, out)
        follow_queue(queue, margin_of(queue), len(out) / state.rate)
    return 0


def on_underflow(_stream: Any, userdata: Any) -> int:
    note_dropout(structure_at(userdata, SERVER_STATE).queue)
    return 0
