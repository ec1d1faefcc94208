"""The figures that a converter shows follow from what it heard, and never from the time."""

from dataclasses import replace

import numpy as np
import pytest

import livevc
from livevc.adaptation import Method
from livevc.training.augmentation import telephone
from livevc.training.calibration import Pair, feature_mcd
from livevc.training.speech import loud_frames, read_speech
from livevc.training.world import analyse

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


def test_progress_is_nothing_until_the_model_has_foretold_some_speech(cedar, demo):
    shown = statuses(cedar, demo)
    assert shown[1].progress == 0 < shown[max(shown)].progress


@pytest.mark.parametrize("name", ["cedar", "classic"])
@pytest.mark.parametrize("change", [np.copy, telephone])
def test_the_shown_gain_is_near_the_measured_one(corpus, name, change):
    voice, pairs = livevc.load_voice(name), []
    for path in sorted(corpus.glob("vcc/test/SF3/*"))[:6]:
        samples, target = (
            read_speech(each) for each in (path, corpus / "vcc/test/TM1" / path.name)
        )
        pairs.append(
            Pair(change(samples), loud_frames(samples), analyse(target, False).loud_cepstra)
        )
    adapted, frozen = (livevc.Converter(voice, RATE, adapt=adapt) for adapt in (True, False))
    for converter in (adapted, frozen):
        converter.adapt_to([pair.samples for pair in pairs])
    measured = feature_mcd(voice, frozen.profile, pairs) - feature_mcd(
        voice, adapted.profile, pairs
    )
    shown = adapted.status.mcd_unadapted - adapted.status.mcd_estimate
    assert shown == pytest.approx(measured, rel=0.5, abs=0.15)
    assert frozen.status.mcd_estimate is None


def test_a_stored_profiles_unused_cue_shows_nothing(cedar, demo):
    converter = livevc.Converter(cedar, RATE)
    converter.process(demo)
    profile = converter.profile
    profile.adaptations[cedar.fingerprint].cues[:, -1] = 0.2, 1
    marked = livevc.Converter(cedar, RATE, profile=profile).status
    profile.adaptations[cedar.fingerprint].cues[:, -1] = 0
    plain = livevc.Converter(cedar, RATE, profile=profile).status
    assert (marked.mcd_estimate, marked.mcd_unadapted) == (plain.mcd_estimate, plain.mcd_unadapted)
