"""`Converter` as another program uses it."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import livevc
from livevc.speaker.talker import Talker
from tests.signals import decibels, vowel

RATE = 16_000


def test_int16_and_columns_come_back_as_they_came(cedar, demo):
    whole = np.rint(demo[:RATE] * 32_768).astype(np.int16)
    expected = livevc.Converter(cedar, RATE).process(whole / 32_768)
    for block, scale in ((whole, 32_768), (whole[:, None], 32_768), (whole[:, None] / 32_768, 1)):
        converter = livevc.Converter(cedar, RATE)
        out, tail = converter.process(block), converter.flush()
        assert out.shape == block.shape and tail.shape[1:] == block.shape[1:]
        assert out.dtype == tail.dtype == (np.int16 if scale > 1 else np.float32)
        np.testing.assert_allclose(out.ravel() / scale, expected, atol=1 / 65_000)
    assert livevc.convert(whole[:, None], RATE, cedar).dtype == np.int16


@pytest.mark.parametrize("delay", ["lowest", "best"])
def test_flush_gives_the_end_of_the_speech(cedar, delay):
    sound = vowel(130, 0.5)
    converter = livevc.Converter(cedar, RATE, delay=delay)
    out, tail = converter.process(sound), converter.flush()
    lined_up = livevc.convert(sound, RATE, cedar, streaming=True, delay=delay)
    np.testing.assert_array_equal(np.concatenate([out, tail])[len(tail) :], lined_up)
    assert decibels(tail) > decibels(sound) - 15


def test_reset_gives_the_same_samples_again(demo):
    converter = livevc.Converter("oak", RATE, pitch=2)
    first = converter.process(demo[:64_000])
    converter.set_voice("willow")
    converter.controls = livevc.Controls(level=-9)
    converter.process(demo[:9_000])
    converter.reset()
    assert converter.status.speech_seconds == 0
    np.testing.assert_array_equal(converter.process(demo[:64_000]), first)


@pytest.mark.parametrize("name", ["voice", "pitch", "sample_rate", "delay"])
def test_an_assignment_that_would_do_nothing_is_an_error(cedar, name):
    with pytest.raises(AttributeError, match=name):
        setattr(livevc.Converter(cedar), name, 1)


def test_streams_share_a_voice_until_its_file_changes(cedar, tmp_path):
    cedar.save(tmp_path / "a.voice")
    first, second = (livevc.Converter(tmp_path / "a.voice") for _ in range(2))
    assert first.voice is second.voice
    livevc.load_voice("oak").save(tmp_path / "a.voice")
    assert livevc.Converter(tmp_path / "a.voice").voice.name == "oak"


def test_streams_adapt_in_different_blocks_and_still_give_the_same_samples(demo, monkeypatch):
    converters = [livevc.Converter("classic", RATE) for _ in range(20)]
    updates, update = Counter(), Talker.update
    block_number = 0

    def counted(talker, frames):
        updates[block_number] += 1
        update(talker, frames)

    monkeypatch.setattr(Talker, "update", counted)
    for block_number, block in enumerate(demo[:64_000].reshape(-1, 320)):  # noqa: B007
        assert converters[0].status.updates < 4  # reading it must change no sample either
        first, *others = (each.process(block) for each in converters)
        assert all(np.array_equal(first, each) for each in others)
    assert updates.total() >= 40 and max(updates.values()) <= 2


def test_streams_on_threads_give_what_one_alone_does(cedar, demo):
    def speak(_number):
        return livevc.Converter(cedar, RATE).process(demo[:48_000])

    with ThreadPoolExecutor(4) as threads:
        assert all(np.array_equal(each, speak(0)) for each in threads.map(speak, range(4)))
