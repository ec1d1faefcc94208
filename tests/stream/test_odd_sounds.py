"""Whispers, laughs, coughs and hum, all made up, do not lead the voice astray."""

import numpy as np
import pytest
from scipy.signal import butter, sosfilt

import livevc
from livevc.training.speech import loud_frames
from livevc.training.world import pyworld
from tests.signals import decibels, vowel

RATE = 16_000
TIME = np.arange(3 * RATE) / RATE
HISS = np.random.default_rng(0).normal(size=len(TIME))


def whisper(speech):
    world, signal = pyworld(), speech[: 5 * RATE].astype(float)
    pitch, times = world.dio(signal, RATE)
    envelope = world.cheaptrick(signal, pitch, times, RATE)
    return 0.3 * world.synthesize(0 * pitch, envelope, np.ones_like(envelope), RATE)


def laugh(speech):
    """Five falling, breathy "ha"s a second, 10 dB over the speech."""
    voice = vowel(420 * 2 ** (-TIME / 6 - TIME % 0.2), 3)[-len(TIME) :]
    sound = voice * np.sin(5 * np.pi * TIME) ** 4 + 0.01 * HISS * np.cos(5 * np.pi * TIME) ** 2
    return 3 * speech.std() * sound / sound.std()


def cough(speech):
    """Three, which clip."""
    rasp = sosfilt(butter(2, [250, 2500], "band", fs=RATE, output="sos"), HISS)
    return np.clip(rasp * 40 * speech.std() * np.exp(-(TIME % 1) / 0.08), -1, 1)


def loudest(samples):
    return max(map(decibels, np.array_split(samples, len(samples) // 800)))


@pytest.mark.parametrize(("make", "octaves"), [(whisper, 0.4), (laugh, 1.3), (cough, 0.6)])
def test_held_level_it_is_no_louder_than_speech_and_near_the_voices_pitch(
    cedar, demo, make, octaves
):
    converter, frames = livevc.Converter(cedar, RATE, dynamics=0), []
    spoken = converter.process(demo)
    converter.finish()
    converter.on_frames = frames.append
    out = converter.process(make(demo))
    converter.finish()
    assert loudest(out) < loudest(spoken) + 4
    pitches = np.concatenate(frames)["output_pitch"]
    assert np.mean(pitches > 2**octaves * np.exp(cedar.timbre.pitch[0])) < 0.08


def test_a_whisper_stays_a_whisper_and_speech_does_not_become_one(cedar, demo):
    def voiced_share(samples):
        out = livevc.convert(samples, RATE, cedar, streaming=True)[RATE:]
        assert decibels(out) > -45
        return np.mean((pyworld().dio(out.astype(float), RATE)[0] > 0)[:-1][loud_frames(out)])

    assert voiced_share(whisper(demo)) < 0.15 < 0.6 < voiced_share(demo[: 5 * RATE])


@pytest.mark.parametrize("mains", [50, 60])
def test_hum_that_begins_before_the_speech_is_not_taken_for_the_speaker(cedar, demo, mains):
    def mean_pitch(samples):
        converter = livevc.Converter(cedar, RATE)
        converter.adapt_to([np.pad(samples, (RATE, 0))])
        return np.exp(converter.profile.speaker["log_pitch"])

    speech = np.pad(demo, (RATE // 4, 0))
    hum = 0.6 * demo.std() * np.sin(2 * np.pi * mains * np.arange(len(speech)) / RATE)
    assert mean_pitch(speech + hum) == pytest.approx(mean_pitch(speech), rel=0.15)
