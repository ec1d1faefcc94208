import numpy as np
import pytest

from livevc.live.input_channel import CHOOSER, choose_channel
from livevc.native import allocate


@pytest.mark.parametrize(("channels", "place"), [(1, 0), (2, 1), (8, 5)])
def test_the_microphone_is_found_beside_hiss_and_an_offset_and_kept_in_a_pause(
    demo, channels, place
):
    speech = np.pad(demo, (0, 160_000 + -len(demo) % 128))
    inputs = np.random.default_rng(0).normal(0.3, 0.002, (len(speech), channels)).astype("f")
    inputs[:, place] = speech
    chooser, out = allocate(CHOOSER), np.zeros_like(speech)
    chooser["channels"] = channels
    for start in range(0, len(speech), 128):
        choose_channel(chooser, inputs[start:].ravel(), 16_000, out[start : start + 128])
    spoken = np.argmax(np.abs(speech) > 0.05) + 256
    np.testing.assert_array_equal(out[spoken:], speech[spoken:])
