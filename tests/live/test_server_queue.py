"""The sound server's queue, against a made-up server whose devices have different clocks."""

import numpy as np
import pytest

from livevc.live.server_callbacks import QUEUE, follow_queue, note_dropout
from livevc.native import allocate

BLOCK = 128 / 48_000


def play(seconds, drift=0.0, lateness=lambda _time: 0.0):
    """The seconds in the queue before each block, and the times at which it ran dry."""
    queue = allocate(QUEUE)
    queue["least_margin"], queue["speed"] = BLOCK, 1
    queued, fills, dry = BLOCK, [], []
    for time in np.arange(0, seconds, BLOCK):
        late = lateness(time)
        if late > queued:
            note_dropout(queue)
            dry.append(time)
            queued = late + queue["least_margin"] + queue["extra_margin"]
        fills.append(queued)
        follow_queue(queue, queued - late, BLOCK)
        dropped = min(BLOCK, queue["surplus"])
        queue["surplus"] -= dropped
        queued += BLOCK / queue["speed"] - dropped - BLOCK * (1 + drift)
    return np.array(fills), np.array(dry), queue


@pytest.mark.parametrize("drift", [-500e-6, 500e-6])
def test_drifting_clocks_neither_empty_it_nor_fill_it(drift):
    fills, dry, queue = play(30, drift)
    assert not len(dry) and not queue["dropouts"]
    np.testing.assert_allclose(fills, BLOCK, atol=0.001)


def test_it_grows_while_blocks_are_late_and_shrinks_afterwards():
    fills, dry, queue = play(240, lateness=lambda time: 0.012 * (time < 40 and time % 2 < BLOCK))
    assert 1 <= len(dry) <= 7 and dry.max() < 20
    assert fills[round(38 / BLOCK)] > 0.012
    assert fills[-1] < BLOCK + 0.001
    assert queue["dropouts"] <= len(dry)


def test_one_long_stall_is_one_dropout_and_leaves_little_delay():
    fills, _, queue = play(4, lateness=lambda time: 0.25 * (2 <= time < 2 + BLOCK))
    assert queue["dropouts"] == 1
    assert fills[-1] < BLOCK + 0.002
