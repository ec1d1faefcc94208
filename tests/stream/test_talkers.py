"""The profile's speaker is told from others, by the speaker model."""

import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import norm

import livevc
from livevc.constants import FIRST_SPEAKER_CEPSTRUM, FIRST_SPEAKER_CUE, SUMMARY
from livevc.dsp.analyser import new_analyser, observe_recording
from livevc.dsp.resample import resample
from livevc.encoders.speaker_model import (
    MIXTURES,
    REFINED,
    RELEVANCE,
    SPEAKER_MODEL,
    UNADAPTED,
    describe_speaker,
    log_likelihood,
)
from livevc.native import allocate
from livevc.speaker.input_model import after_hearing, speaker_model_of
from tests.signals import decibels

RATE = 16_000
TURN = 5 * RATE


@pytest.fixture(scope="module")
def other(demo):
    return resample(demo, RATE * 1.35, RATE)


@pytest.fixture(scope="module")
def profile(cedar, demo):
    converter = livevc.Converter(cedar, RATE)
    converter.adapt_to([demo] * 3)
    return converter.profile


def streamed(voice, samples, **options):
    return livevc.convert(samples, RATE, voice, streaming=True, **options)


def test_the_kernels_ratio_and_shift_are_those_of_the_equations(cedar, demo):
    model = speaker_model_of(cedar)
    observations, is_speech = observe_recording(new_analyser(), demo)
    speaker = after_hearing(model.unadapted, observations[is_speech])
    loaded, scratch = allocate(SPEAKER_MODEL), np.empty(MIXTURES, np.float32)
    speaker.load(loaded)
    moved = np.column_stack([np.ones(len(model.means)), model.means]) @ speaker.transform.T
    cepstra = observations[is_speech, FIRST_SPEAKER_CEPSTRUM:]
    shares = model.gmm.posteriors(cepstra)[0].T
    refined = (shares @ cepstra + RELEVANCE * moved) / (shares.sum(axis=1)[:, None] + RELEVANCE)
    for observation in observations[is_speech][::100]:
        describe_speaker(loaded, scratch, observation)
        usual, own, closest = (
            np.log(model.weights)
            + norm.logpdf(
                observation[FIRST_SPEAKER_CEPSTRUM:], means, np.sqrt(model.variances)
            ).sum(axis=1)
            for means in (model.means, moved, refined)
        )
        for kind, terms in ((UNADAPTED, usual), (REFINED, closest)):
            found = log_likelihood(loaded, kind, observation, scratch)
            assert found == pytest.approx(logsumexp(terms), abs=0.01)
        shift = np.exp(own - logsumexp(own)) @ np.clip(moved - model.means, -3, 3)
        cues = observation[FIRST_SPEAKER_CUE + SUMMARY + 1 : FIRST_SPEAKER_CEPSTRUM]
        np.testing.assert_allclose(cues, shift, atol=0.01)


def test_maplr_recovers_a_known_transform(cedar):
    model, random = speaker_model_of(cedar), np.random.default_rng(0)
    transform = model.unadapted.transform + random.normal(0, 0.04, model.unadapted.transform.shape)
    means = np.column_stack([np.ones(len(model.means)), model.means]) @ transform.T
    mixtures = random.choice(len(means), 40_000, p=model.weights / model.weights.sum())
    cepstra = random.normal(means[mixtures], np.sqrt(model.variances[mixtures]))
    speaker = model.unadapted
    for _ in range(6):
        speaker = speaker.updated(cepstra, kept=0)
    assert np.std(speaker.gmm.means - means) < 0.25 * np.std(model.means - means)


@pytest.mark.parametrize("name", ["cedar", "classic"])
def test_only_me_silences_others_and_never_lets_them_take_over(name, demo, other, profile):
    converter = livevc.Converter(name, RATE, profile=profile, only_me=True)
    first, others, again = map(converter.process, (demo[:TURN], np.tile(other, 3), demo[:TURN]))
    assert np.mean(others[RATE:] == 0) > 0.9
    assert decibels(again) == pytest.approx(decibels(first), abs=1.5)
    np.testing.assert_allclose(
        first, livevc.Converter(name, RATE, profile=profile).process(demo[:TURN])
    )
    assert not converter.status.someone_else


def test_only_me_needs_a_profile_with_enough_speech(cedar, demo):
    converter = livevc.Converter(cedar, RATE)
    converter.adapt_to([demo[:TURN]])
    for profile in (None, converter.profile):
        with pytest.raises(livevc.LivevcError, match="half a minute"):
            livevc.Converter(cedar, RATE, profile=profile, only_me=True)


def test_a_talker_in_the_background_stays_there_but_a_file_levels_everyone(
    cedar, demo, other, profile
):
    samples = np.r_[demo[:TURN], np.tile(other, 4) * 10 ** (-25 / 20)]
    live = streamed(cedar, samples, profile=profile)
    assert -35 < decibels(live[-TURN:]) - decibels(live[:TURN]) < -20
    file = livevc.convert(samples, RATE, cedar, profile=profile)
    assert decibels(file[-TURN:]) == pytest.approx(decibels(file[:TURN]), abs=3)


def test_someone_else_is_followed_and_kept_out_of_the_profile(cedar, demo, other, profile):
    converter = livevc.Converter(cedar, RATE, profile=profile)
    converter.process(demo[:TURN])
    converter.finish()
    before, known = converter.profile, converter.status.progress
    converter.process(other[: 3 * RATE])
    assert converter.status.progress < known / 2
    assert not converter.status.someone_else
    converter.process(np.tile(other, 3))
    converter.finish()
    assert converter.status.someone_else
    assert converter.status.progress > 0.5
    after = converter.profile
    assert after.seconds(cedar) < before.seconds(cedar) + 1
    assert after.speaker["log_pitch"] == pytest.approx(before.speaker["log_pitch"], abs=0.06)
    converter.process(demo[: 2 * RATE])
    assert not converter.status.someone_else


@pytest.mark.parametrize("size", [0.7, 0.75])
def test_someone_else_who_keeps_talking_never_becomes_the_speaker(cedar, demo, profile, size):
    converter = livevc.Converter(cedar, RATE, profile=profile)
    converter.process(np.resize(resample(demo, RATE * size, RATE), 24 * RATE))
    assert converter.status.someone_else


def test_two_people_who_take_turns_each_come_out_at_the_voices_pitch(cedar, demo, other, profile):
    converter, heard = livevc.Converter(cedar, RATE, profile=profile), []
    converter.on_frames = lambda frames: heard.append(frames["output_pitch"])
    converter.listen_to([demo[:TURN], other[:TURN]] * 2)
    for turn in np.split(np.concatenate(heard), 4):
        assert np.median(turn[turn > 0]) == pytest.approx(np.exp(cedar.timbre.pitch[0]), rel=0.1)


def test_voices_share_what_the_speaker_model_has_learned(profile, tmp_path):
    profile.save(tmp_path / "me.profile")
    statuses = [
        livevc.Converter(name, profile=tmp_path / "me.profile").status
        for name in ("cedar", "willow")
    ]
    assert statuses[0].progress == statuses[1].progress > 0.5
