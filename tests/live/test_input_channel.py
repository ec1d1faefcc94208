import numpy as np
import pytest

from livevc.live.input_channel import CHOOSER, choose_channel
from livevc.native import allocate

RATE = 16_000


def chosen(inputs):
    """What is heard of (samples, channels)."""
    chooser = allocate(CHOOSER)
    chooser["channels"] = inputs.shape[1]
    out = np.zeros(len(inputs), np.float32)
    for start in range(0, len(out), 128):
        choose_channel(chooser, inputs[start:].ravel(), RATE, out[start : start + 128])
    return out


@pytest.mark.parametrize(("channels", "place"), [(1, 0), (2, 1), (8, 5)])
def test_the_microphone_is_found_beside_hiss_and_an_offset_and_kept_in_a_pause(
    demo, channels, place
):
    speech = np.pad(demo, (0, 160_000 + -len(demo) % 128))
    inputs = np.random.default_rng(0).normal(0.3, 0.002, (len(speech), channels)).astype("f")
    inputs[:, place] = speech
    out = chosen(inputs)
    spoken = np.argmax(np.abs(speech) > 0.05) + 256
    np.testing.assert_array_equal(out[spoken:], speech[spoken:])


def nuisance(kind, count):
    """What an empty input carries, all of it louder than the speech."""
    time = np.arange(count) / RATE
    noise = np.random.default_rng(1).normal(0, 0.3, count)
    return {
        "one pop": noise * (np.abs(time - 0.5) < 0.015),
        "a pop in the speech": noise * (np.abs(time - 4) < 0.015),
        "pops": noise * (time % 0.25 < 0.03),
        "a thump": noise * np.exp(-np.abs(time - 0.5) / 0.05) * (time > 0.5),
        "hiss": noise * (time > 0.1),
        "hum": np.sin(2 * np.pi * 60 * time) * (time > 4) / 2,
        "buzz": (time * 60 % 1 < 0.05) * (time > 4) / 2,
    }[kind]


@pytest.mark.parametrize("place", [0, 1])
@pytest.mark.parametrize(
    "kind", ["one pop", "a pop in the speech", "pops", "a thump", "hiss", "hum", "buzz"]
)
def test_noises_on_the_empty_input_cost_little_of_the_speech_or_its_pauses(demo, kind, place):
    speech = (
        np.concatenate([np.zeros(RATE), demo[: 6 * RATE], np.zeros(5 * RATE), demo[:RATE]]) / 10
    )
    inputs = np.random.default_rng(0).normal(0, 1e-4, (len(speech), 2)).astype("f")
    inputs[:, place] += speech
    inputs[:, 1 - place] += nuisance(kind, len(speech))
    wrong = chosen(inputs) != inputs[:, place]
    first_word = np.argmax(np.abs(speech) > 0.005)
    assert wrong[first_word:].sum() < 0.5 * RATE
    assert not wrong[first_word + RATE :].any()


def test_a_speaker_who_moves_to_a_fainter_input_is_followed_within_a_second(demo):
    inputs = np.zeros((8 * RATE, 2), np.float32)
    inputs[: 4 * RATE, 0] = demo[: 4 * RATE]
    inputs[4 * RATE :, 1] = demo[: 4 * RATE] / 30
    np.testing.assert_array_equal(chosen(inputs)[5 * RATE :], inputs[5 * RATE :, 1])
