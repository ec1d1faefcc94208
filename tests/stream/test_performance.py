"""The speaker's loudness and tune come through."""

import numpy as np
import pytest

import livevc
from livevc.training.world import pyworld
from tests.signals import decibels, vowel

RATE = 16_000


def streamed(voice, samples, **options):
    return livevc.convert(samples, RATE, voice, streaming=True, **options)


@pytest.mark.parametrize("step", [-12, 12])
@pytest.mark.parametrize(("dynamics", "share"), [(1, (0.75, 1.2)), (0, (-0.1, 0.45))])
def test_a_step_in_loudness_comes_through_as_far_as_asked(cedar, demo, step, dynamics, share):
    same, changed = (
        streamed(cedar, np.r_[demo, gain * demo[: 2 * RATE]] / 4, dynamics=dynamics, level=-6)[
            len(demo) :
        ]
        for gain in (1, 10 ** (step / 20))
    )
    assert share[0] < (decibels(changed) - decibels(same)) / step < share[1]
    assert np.abs(changed).max() < 1


@pytest.mark.parametrize("change", [-30, 25])
def test_the_level_settles_again_after_the_microphones_gain_changes(cedar, demo, change):
    out = streamed(cedar, np.r_[demo, demo * 10 ** (change / 20)] / (20 if change > 0 else 1))
    assert decibels(out[-4 * RATE :]) == pytest.approx(-22, abs=3)


@pytest.mark.parametrize(("lowest", "pitch"), [(110, 0), (262, 0), (262, 3), (440, 0)])
def test_a_song_keeps_its_key_and_its_intervals(cedar, lowest, pitch):
    notes = lowest * 2 ** (np.array([0, 4, 7, 5, 2, 7, 7, 7, 0, 0]) / 12)
    song = vowel(np.repeat(notes, RATE // 2), 5, vibrato=0.3)
    out = streamed(cedar, song, sing=True, pitch=pitch)[RATE // 4 :]
    found = pyworld().harvest(out.astype(float), RATE, 60.0, 1200.0)[0][:-1].reshape(len(notes), -1)
    octaves = np.log2(np.median(found, axis=1) / notes) - pitch / 12
    np.testing.assert_allclose(octaves, round(octaves[0]), atol=30 / 1200)
    assert abs(np.log2(lowest / np.exp(cedar.timbre.pitch[0])) + octaves[0]) < 0.6


@pytest.mark.parametrize("hertz", [900, 1100])
def test_a_high_note_is_heard_at_its_own_pitch(cedar, hertz):
    converter, heard = livevc.Converter(cedar, RATE), []
    converter.on_frames = heard.append
    converter.adapt_to([vowel(hertz, 1, vibrato=0.3)])
    assert np.median(np.concatenate(heard)["input_pitch"][-100:]) == pytest.approx(hertz, rel=0.02)


def test_an_open_gate_never_mutes(cedar, demo):
    noisy = demo + np.random.default_rng(0).normal(0, 2 * demo.std(), len(demo))
    assert livevc.Converter(cedar, RATE, gate=0).analyse(noisy)["gate"].min() == 1
