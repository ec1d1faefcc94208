"""The scope and the recorder, on a real ring."""

from functools import partial

import numpy as np
import pytest

from livevc.live.recorder import Recorder
from livevc.live.rings import RING, read_ring, write_ring
from livevc.live.scope import COLUMN_RATE, Scope, row_of
from livevc.native import allocate


def new_ring():
    ring = allocate(RING)

    def write(samples):
        for block in np.array_split(samples.astype(np.float32), 1 + len(samples) // 4096):
            write_ring(ring, block, 48_000, 0)

    return write, partial(read_ring, ring)


def tone(hertz, rate, seconds, amplitude=0.01):
    return amplitude * np.sin(2 * np.pi * hertz * np.arange(round(rate * seconds)) / rate)


@pytest.mark.parametrize("rate", [8_000, 22_050, 48_000, 192_000])
def test_a_tone_is_drawn_at_its_height_however_often_it_is_looked_at(rate):
    pictures = []
    for looks in (1, 23):
        write, read = new_ring()
        scope = Scope(read, rate)
        for block in np.array_split(tone(1000, rate, 0.4), looks):
            write(block)
            picture = scope.snapshot()
        pictures.append(picture.spectrogram.astype(int))
    assert picture.spectrogram[:, -1].argmax() == pytest.approx(row_of(1000), abs=1.5)
    assert picture.spectrogram.any(axis=0).sum() == 0.4 * COLUMN_RATE
    assert np.abs(pictures[0] - pictures[1]).max() <= 1
    assert picture.level == pytest.approx(1 / 3, abs=0.01)


def test_clipping_is_marked_for_a_while_and_a_long_gap_does_no_harm():
    write, read = new_ring()
    scope = Scope(read, 192_000)
    write(np.array([1.0, np.nan, np.inf]))
    assert scope.snapshot().clipped
    write(np.zeros(192_000))
    assert scope.snapshot().clipped
    write(np.zeros(7 * 192_000))
    picture = scope.snapshot()
    assert not picture.clipped and not picture.level and not picture.spectrogram.any()


def scrolled_pitch(samples):
    write, read = new_ring()
    scope = Scope(read, 16_000)
    for block in np.split(samples, 10):
        write(block)
        scope.snapshot()
    scope.add_pitch(np.repeat([0.0, 220.0], 100), seconds=1.0)
    return scope.snapshot().pitch


def test_no_pitch_is_drawn_over_muted_output():
    assert np.isnan(scrolled_pitch(np.zeros(32_000))).all()


def test_pitch_scrolls_with_the_sound():
    pitch = scrolled_pitch(tone(220, 16_000, 2))
    assert pitch[-150:-100] == pytest.approx(row_of(220))
    assert np.isfinite(pitch).sum() == 50


def test_a_recorder_keeps_only_what_follows_its_start_and_keeps_time_through_a_stall():
    write, read = new_ring()
    write(np.ones(500))
    recorder = Recorder(read, 48_000)
    sound = tone(440, 48_000, 4)
    write(sound)
    recorder.stop()
    samples, _ = recorder.gather()
    assert len(samples) == len(sound) and recorder.seconds == 4
    assert samples[-96_000:] == pytest.approx(sound[-96_000:], abs=1e-6)
