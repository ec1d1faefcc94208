"""A loudspeaker and a microphone in one room, simulated."""

import numpy as np
import pytest
from scipy.signal import butter, oaconvolve, sosfilt

import livevc
from livevc.constants import FRAME_RATE
from livevc.training.augmentation import room
from tests.signals import decibels, vowel

RATE, BLOCK = 16_000, 320


def loudspeaker(gain, delay, direct):
    """A small one, with no bass."""
    response = room(np.random.default_rng(3), direct)
    response = sosfilt(butter(2, 250, "high", fs=RATE, output="sos"), response)
    response *= 10 ** (gain / 20) / np.linalg.norm(response)
    return np.pad(response, (round(delay * RATE) - BLOCK, 0))


def converse(converter, speech, response):
    heard = np.pad(speech, (0, len(response) + 2 * BLOCK))
    heard += np.random.default_rng(0).normal(0, 1e-4, len(heard))
    out = []
    for start in range(0, len(speech), BLOCK):
        out.append(converter.process(np.clip(heard[start : start + BLOCK], -1, 1)))
        echo = oaconvolve(out[-1], response)
        heard[start + BLOCK : start + BLOCK + len(echo)] += echo
    converter.finish()
    return np.concatenate(out)


@pytest.mark.parametrize(
    ("gain", "delay", "direct"), [(-20, 0.03, 10), (-10, 0.1, 0), (0, 0.3, 5), (10, 0.06, 3)]
)
def test_it_falls_silent_with_the_speaker_and_learns_nothing_more(demo, gain, delay, direct):
    speech, response = 0.05 * demo / demo.std(), loudspeaker(gain, delay, direct)
    converter, alone = livevc.Converter("cedar", RATE), livevc.Converter("cedar", RATE)
    frames = []
    converter.on_frames = frames.append
    out = converse(converter, np.pad(speech, (0, 8 * RATE)), response)
    clean = converse(alone, speech, np.zeros(1))
    assert decibels(out[-6 * RATE :]) < decibels(clean) - 40
    assert not np.concatenate(frames)["is_speech"][-8 * FRAME_RATE + 20 :].any()
    assert converter.status.speech_seconds < alone.status.speech_seconds + 0.02
    assert decibels(out[3 * RATE : len(speech)]) > decibels(clean) - (3 if gain < -5 else 14)


def test_headphones_end_the_guard(demo):
    converter = livevc.Converter("cedar", RATE)
    converse(converter, demo, loudspeaker(-6, 0.05, 5))
    assert converter._schedule.guard.is_heard
    converse(converter, demo, np.zeros(1))
    assert not converter._schedule.guard.is_heard


def test_neither_speech_nor_a_note_at_the_voices_own_pitch_is_taken_for_an_echo(demo, cedar):
    for sound in (demo, vowel(np.exp(cedar.timbre.pitch[0]), 6), vowel(60, 6, vibrato=0.3)):
        converter, alarms = livevc.Converter(cedar, RATE), []
        for block in np.array_split(sound, 20):
            converter.process(block)
            converter.finish()
            alarms.append(converter._schedule.guard.is_heard)
        assert not any(alarms)
