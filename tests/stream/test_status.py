"""The figures that a converter shows follow from what it heard, and never from the time."""

from dataclasses import replace

import numpy as np

import livevc
from livevc.adaptation import Method

RATE = 16_000


def statuses(voice, speech, **options):
    converter = livevc.Converter(voice, RATE, **options)
    found = {}
    for block in np.split(speech, range(1600, len(speech), 1600)):
        converter.process(block)
        found[converter.status.updates] = converter.status
    return found


def test_a_voice_that_does_not_adapt_shows_no_gain_and_no_progress(cedar, demo):
    unadaptable = replace(cedar, model=replace(cedar.model, method=Method("none")))
    shown = statuses(unadaptable, demo)
    assert max(shown) > 3
    for status in shown.values():
        assert status.mcd_estimate == status.mcd_unadapted
        assert status.progress == 0


def test_the_first_update_has_nothing_to_have_settled_from(cedar, demo):
    shown = statuses(cedar, demo)
    assert shown[1].progress == 0 < shown[max(shown)].progress


def test_the_shown_gain_is_as_small_as_the_measured_one(cedar, demo):
    converter = livevc.Converter(cedar, RATE)
    converter.process(np.tile(demo, 2))
    assert abs(converter.status.mcd_unadapted - converter.status.mcd_estimate) < 0.03


def test_a_stored_profiles_unused_cue_shows_nothing(cedar, demo):
    converter = livevc.Converter(cedar, RATE)
    converter.process(demo)
    profile = converter.profile
    profile.adaptations[cedar.fingerprint].cues[:, -1] = 0.2, 1
    marked = livevc.Converter(cedar, RATE, profile=profile).status
    profile.adaptations[cedar.fingerprint].cues[:, -1] = 0
    plain = livevc.Converter(cedar, RATE, profile=profile).status
    assert (marked.mcd_estimate, marked.mcd_unadapted) == (plain.mcd_estimate, plain.mcd_unadapted)
