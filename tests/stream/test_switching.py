"""Changing the voice or a control in the middle of speech makes no click."""

import numpy as np
import pytest

import livevc

RATE, MOMENTS, AFTER = 16_000, range(16_000, 32_000, 2_000), 480


def change_voice(converter):
    converter.set_voice("willow")


def change_controls(converter):
    converter.controls = livevc.Controls(pitch=5, formant=2, expressiveness=0.3, level=-9)


@pytest.mark.parametrize("change", [change_voice, change_controls])
def test_the_sound_jumps_no_more_than_it_does_before_or_after(change, demo):
    def steepest(changed_at, moment):
        converter = livevc.Converter("cedar", RATE, adapt=False)
        first = converter.process(demo[:changed_at])
        change(converter)
        out = np.concatenate([first, converter.process(demo[changed_at : moment + AFTER])])
        return np.abs(np.diff(out[moment - 1 :])).max()

    for moment in MOMENTS:
        usual = max(steepest(0, moment), steepest(moment + AFTER, moment))
        assert steepest(moment, moment) < 2 * usual + 0.005
