"""Rings of recent audio, and the follower that plays one on a device with another clock.

A ring has one writer, which never waits. Each reader keeps its own place in it.
"""

import numpy as np

from livevc.dsp.resample import PHASES, interpolate, sinc_table
from livevc.live.cadence import CADENCE, NANOSECOND, STALL_SECONDS, lag_at, note_callback
from livevc.native import (
    Structure,
    floats,
    kernel,
    load_acquire,
    read_counter,
    store_release,
    structure,
)
from livevc.native.vectors import copy, fill

RING_SAMPLES = 1 << 18
HALF_TAPS = 16
SAFETY_SECONDS = 0.003
MOST_JITTER_SECONDS = 0.04
JITTER_MEMORY_SECONDS = 120
STEERING = 0.2  # the change of speed for each second of surplus
MOST_STEERING = 0.002
SETTLING_SECONDS = 0.5
# A surplus is dropped at once if a stall made it, and a smaller one if it lasts.
LASTING_BACKLOG_SECONDS = 0.008
LASTING_SECONDS = 0.25
LISTENING_SECONDS = 0.06  # to both devices' callbacks, before anything is played

# Every sample is stored twice, a ring's length apart, so any stretch can be read in one piece.
RING = structure(
    samples=floats(2 * RING_SAMPLES),
    written=(np.int64, (1,)),
    cadence=CADENCE,
)
FOLLOWER = structure(
    sinc=floats(PHASES + 1, 2 * HALF_TAPS),
    cadence=CADENCE,
    rate=np.float64,  # the ring's
    step=np.float64,
    position=np.float64,
    distance=np.float64,  # seconds behind the writer, smoothed
    margin=np.float64,  # the distance that it means to keep
    jitter=np.float64,  # the part of the margin that is for callbacks that come unevenly
    usual_jitter=np.float64,
    backlogged=np.float64,  # seconds for which the distance has been too large
    played=np.int64,  # the clock, when it last played
    steady=np.float64,  # seconds since the last stall
    playing=np.bool_,
)


@kernel
def write_ring(ring: Structure, samples: np.ndarray, rate: int, now: int) -> None:
    start = ring.written[0] % RING_SAMPLES
    before_end = min(len(samples), RING_SAMPLES - start)
    copy(samples, ring.samples[start:])
    copy(samples[:before_end], ring.samples[RING_SAMPLES + start :])
    copy(samples[before_end:], ring.samples)
    note_callback(ring.cadence, len(samples) / rate, now)
    store_release(ring.written, ring.written[0] + len(samples))


def read_ring(ring: Structure, since: int) -> tuple[np.ndarray, int]:
    """The samples from number `since` on, less any that are long gone, and the next number."""
    written = read_counter(ring["written"])
    count = min(written - since, RING_SAMPLES // 2)
    start = (written - count) % RING_SAMPLES
    return ring["samples"][start : start + count].copy(), written


def prepare_follower(follower: Structure, ring_rate: int, own_rate: int) -> None:
    follower["sinc"] = sinc_table(ring_rate, own_rate, HALF_TAPS)
    follower["rate"] = ring_rate
    follower["step"] = ring_rate / own_rate


@kernel
def _set_margin(follower: Structure, least: float, seconds: float) -> None:
    # The upset around a stall says nothing of the devices, and must leave no delay behind.
    if follower.steady < SETTLING_SECONDS:
        follower.jitter = follower.usual_jitter
    faded = follower.jitter * (1 - seconds / JITTER_MEMORY_SECONDS)
    follower.jitter = min(faded, MOST_JITTER_SECONDS)
    follower.usual_jitter += seconds * (follower.jitter - follower.usual_jitter)
    follower.margin = least + SAFETY_SECONDS + follower.jitter


@kernel
def follow(follower: Structure, ring: Structure, out: np.ndarray, now: int) -> bool:
    """Fill `out` from the ring, a little faster or slower to stay the same distance behind.

    Returns False if the sound was broken: the ring ran dry, or a backlog was dropped.
    """
    written = load_acquire(ring.written)
    seconds = len(out) * follower.step / follower.rate
    note_callback(follower.cadence, seconds, now)
    held = (written - follower.position) / follower.rate
    needed = seconds * (1 + MOST_STEERING) + (2 * HALF_TAPS + 1) / follower.rate
    # By the fill alone, the distance would wander by a block, or a burst of them, on either side.
    distance = held + lag_at(ring.cadence, written / follower.rate, now)
    distance -= lag_at(follower.cadence, follower.cadence.seconds, now)
    stalled = (now - follower.played) * NANOSECOND > 2 * seconds + STALL_SECONDS
    follower.steady = 0.0 if stalled else follower.steady + seconds
    _set_margin(follower, needed + ring.cadence.usual_lag, seconds)
    surplus = distance - follower.margin
    was_playing = follower.playing
    is_known = min(ring.cadence.seconds, follower.cadence.seconds) > LISTENING_SECONDS
    if held < needed or not (was_playing or (is_known and surplus >= 0)):
        follower.playing = False
        follower.jitter += SAFETY_SECONDS * was_playing
        fill(out, 0.0)
        return not was_playing
    follower.backlogged = follower.backlogged + seconds if surplus > LASTING_BACKLOG_SECONDS else 0
    backlog = surplus > STALL_SECONDS or follower.backlogged > LASTING_SECONDS
    if backlog or not was_playing:
        follower.position += surplus * follower.rate
        follower.distance = distance = follower.margin
    # A near miss widens the margin before there is a gap.
    follower.jitter = max(follower.jitter, min(follower.distance, follower.margin) - distance)
    follower.distance += min(1.0, seconds) * (distance - follower.distance)
    steering = STEERING * (follower.distance - follower.margin)
    step = follower.step * (1 + min(max(steering, -MOST_STEERING), MOST_STEERING))
    interpolate(
        follower.sinc, 2 * HALF_TAPS, ring.samples, follower.position % RING_SAMPLES, step, out
    )
    follower.position += len(out) * step
    follower.playing = True
    follower.played = now
    return not (backlog and was_playing)
