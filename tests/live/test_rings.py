import numba
import numpy as np
import pytest

from livevc.live.rings import (
    FOLLOWER,
    RING,
    RING_SAMPLES,
    follow,
    prepare_follower,
    read_ring,
    write_ring,
)
from livevc.native import allocate

RATE = 48_000
TONE = np.sin(2 * np.pi * 440 / RATE * np.arange(2 * RATE)).astype(np.float32)


@numba.njit
def _play(follower, ring, out, rate, own_rate, drift, calls, stall, jitter):
    delays = np.zeros(calls)
    broken = np.zeros(calls, np.bool_)
    written = 0
    block = out.shape[1]
    late = 0.0
    for call in range(calls):
        due = call * block / own_rate
        now = due + jitter * (call * 0.618 % 1)
        if stall[0] <= now < stall[1]:
            continue
        while (written + block) / rate / (1 + drift) + late <= now:
            ready = (written + block) / rate / (1 + drift) + late
            ready = stall[1] if stall[0] <= ready < stall[1] else ready
            write_ring(ring, TONE[written % RATE :][:block], rate, round(1e9 * ready))
            written += block
            late = jitter * (written / block * 0.414 % 1)
        broken[call] = not follow(follower, ring, out[call % len(out)], round(1e9 * now))
        delays[call] = due - follower.position / rate / (1 + drift)
    return delays, broken


def bridge(seconds, own_rate=RATE, drift=0.0, stall=(0.0, 0.0), jitter=0.0, rate=RATE):
    """A tone through the follower, in blocks of 10.7 ms: its end, its delays, and its breaks."""
    ring = allocate(RING)
    follower = allocate(FOLLOWER)
    block = round(rate * 512 / RATE)
    prepare_follower(follower, rate, own_rate)
    out = np.zeros((200, block), np.float32)
    calls = int(seconds * own_rate / block)
    delays, broken = _play(follower, ring, out, rate, own_rate, drift, calls, stall, jitter)
    return np.roll(out, -calls, 0).ravel(), delays, np.flatnonzero(broken) * block / own_rate


@pytest.mark.parametrize("drift", [200e-6, -200e-6])
def test_eight_hours_of_drift_cause_no_break_and_hold_the_delay(drift):
    _, delays, breaks = bridge(8 * 3600, 8000, drift, jitter=0.001, rate=8000)
    assert not len(breaks)
    assert np.ptp(delays[10:]) < 0.005


@pytest.mark.parametrize("own_rate", [48_000, 44_100, 16_000])
def test_a_tone_crosses_to_another_clock_and_rate_unharmed(own_rate):
    tone, _, breaks = bridge(70, own_rate, 200e-6)
    assert not len(breaks)
    bend = tone[2:] + tone[:-2] - 2 * np.cos(2 * np.pi * 440 / own_rate) * tone[1:-1]
    assert np.abs(bend).max() < 1e-3
    assert tone.std() == pytest.approx(np.sqrt(0.5), abs=0.01)


@pytest.mark.parametrize("seconds", [0.2, 2.0, 600.0])
def test_a_second_after_a_stall_the_delay_is_as_before(seconds):
    _, delays, breaks = bridge(3 + seconds, stall=(2.0, 2 + seconds))
    assert delays[-1] == pytest.approx(delays[100], abs=0.002)
    assert all(2 + seconds - 0.02 < time < 2.5 + seconds for time in breaks)


def test_uneven_callbacks_get_a_wider_margin_and_then_no_breaks():
    _, delays, breaks = bridge(600, drift=-100e-6, jitter=0.015)
    assert not (breaks > 5).any()
    assert delays[-1] < bridge(1)[1][-1] + 0.025


@numba.njit
def _play_in_bursts(follower, ring, out, periods, offset, drift, seconds):
    """Each device takes a period at a time, and calls back for as many blocks as that completes."""
    block, breaks, delay = len(out), 0, 0.0
    done, bursts = [0, 0], [1, 1]
    while done[1] < seconds * RATE:
        times = bursts[0] * periods[0] / RATE / (1 + drift), offset + bursts[1] * periods[1] / RATE
        side = 0 if times[0] < times[1] else 1
        now = round(1e9 * times[side])
        while done[side] + block * (1 - side) <= bursts[side] * periods[side]:
            if side == 0:
                write_ring(ring, TONE[done[0] % RATE :][:block], RATE, now)
            else:
                breaks += not follow(follower, ring, out, now)
                delay = times[1] - follower.position / RATE / (1 + drift)
            done[side] += block
            now += 20_000
        bursts[side] += 1
    return breaks, delay, follower.playing


@pytest.mark.parametrize("offset", [0.0004, 0.005, 0.0095])
@pytest.mark.parametrize("periods", [(480, 480), (480, 128), (128, 480), (1056, 441)])
def test_callbacks_in_bursts_cause_no_break_from_the_start(periods, offset):
    ring, follower = allocate(RING), allocate(FOLLOWER)
    prepare_follower(follower, RATE, RATE)
    out = np.zeros(128, np.float32)
    breaks, delay, playing = _play_in_bursts(follower, ring, out, periods, offset, 300e-6, 80)
    assert playing and not breaks
    assert 0 < delay < sum(periods) / RATE + 0.012


def test_a_ring_reads_back_across_its_end():
    ring = allocate(RING)
    samples = np.arange(RING_SAMPLES + 3000, dtype=np.float32)
    for block in np.array_split(samples, 77):
        write_ring(ring, block, RATE, 0)
    found, written = read_ring(ring, RING_SAMPLES - 2000)
    np.testing.assert_array_equal(found, samples[RING_SAMPLES - 2000 :])
    assert written == len(samples)
