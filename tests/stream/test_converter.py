import threading

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import livevc
from livevc.dsp.resample import resample
from livevc.files.offline import RecordingConverter
from livevc.mapping.dtw import distortion
from livevc.stream.converter import BaseConverter
from livevc.training.speech import read_speech
from livevc.training.world import analyse
from livevc.voice.catalogue import shipped_voices
from tests.containers import small_voice
from tests.signals import band_decibels, decibels, loudness_delay, vowel

RATE = 16_000
TIME = np.arange(6 * RATE) / RATE


def cepstra(samples, rate=RATE):
    return analyse(resample(samples, rate, RATE), False).loud_cepstra


def pitch_of(samples):
    analysis = analyse(samples, False)
    return np.median(analysis.pitch[analysis.loud & (analysis.pitch > 0)])


@settings(max_examples=8)
@given(
    st.sampled_from([8_000, 22_050, 44_100]),
    st.sampled_from(["lowest", "default"]),
    st.lists(st.integers(0, 9000), min_size=1, max_size=6),
)
def test_any_block_sizes_give_the_same_samples(cedar, demo, rate, delay, sizes):
    samples = resample(np.r_[demo[: 3 * RATE], np.zeros(6 * RATE), demo[: 2 * RATE]], RATE, rate)
    whole, pieces = (livevc.Converter(cedar, rate, delay=delay) for _ in range(2))
    cuts = np.cumsum(np.resize([*sizes, 1, 700], len(samples) // 50))
    out = np.concatenate(
        [pieces.process(block) for block in np.split(samples, cuts[cuts < len(samples)])]
    )
    np.testing.assert_array_equal(out, whole.process(samples))
    assert whole.status.updates >= 2


@pytest.mark.parametrize("rate", [16_000, 48_000])
@pytest.mark.parametrize(
    ("delay", "most"), [("lowest", 0.010), ("default", 0.020), ("best", 0.040)]
)
def test_the_stated_delay_is_the_measured_one(cedar, demo, rate, delay, most):
    samples, converter = resample(demo, RATE, rate), livevc.Converter(cedar, rate, delay=delay)
    converter.process(
        samples
    )  # the level rises while it is being learned, which would pass for delay
    measured = loudness_delay(samples, converter.process(samples), rate)
    assert max(measured, converter.delay) <= most
    assert measured == pytest.approx(converter.delay, abs=0.003)


@pytest.mark.parametrize("rate", [8_000, 11_025, 22_050, 44_100, 96_000, 192_000])
def test_every_rate_gives_the_voice_lined_up_with_the_input(cedar, demo, rate):
    samples = resample(demo[: 5 * RATE], RATE, rate)
    out = livevc.convert(samples, rate, cedar)
    assert (len(out), out.dtype) == (len(samples), np.float32)
    assert abs(loudness_delay(samples, out, rate)) < 0.005
    assert pitch_of(resample(out, rate, RATE)) == pytest.approx(
        np.exp(cedar.timbre.pitch[0]), rel=0.08
    )
    if rate > RATE:
        assert (
            distortion(cepstra(out, rate), cepstra(livevc.convert(demo[: 5 * RATE], RATE, cedar)))
            < 4
        )


@pytest.mark.parametrize("name", shipped_voices())
def test_each_shipped_voice_has_its_own_pitch_and_colour(name, demo):
    voice = livevc.load_voice(name)
    out = livevc.convert(demo, RATE, name)
    analysis = analyse(out, False)
    mean_pitch = np.exp(np.log(analysis.pitch[analysis.loud & (analysis.pitch > 0)]).mean())
    assert mean_pitch == pytest.approx(np.exp(voice.timbre.pitch[0]), rel=0.07)
    # The first two orders are the tilt, which the vocoder partly sets by itself.
    colour = cepstra(out).mean(axis=0)[2:]
    distances = {
        each: np.linalg.norm(colour - livevc.load_voice(each).timbre.target_mean[2:24])
        for each in shipped_voices()
        if each != "classic"
    }
    assert min(distances, key=distances.get) == name.replace("classic", "cedar")


@pytest.mark.parametrize("rate", [8_000, 22_050, 48_000])
@pytest.mark.parametrize("threads", [1, 2])
def test_a_recording_gets_the_samples_of_a_live_stream(cedar, demo, rate, threads):
    samples = resample(demo, RATE, rate)
    live = livevc.Converter(cedar, rate, formant=1, level=-3)
    delay = round(live.delay * rate)
    heard = live.process(np.pad(samples, (0, delay)))[delay:]
    blocks = np.split(samples, [0, 1, 700, 701, 30_000, 70_001])
    recording = RecordingConverter(cedar, rate, formant=1, level=-3)
    assert heard.std() > 0.01
    np.testing.assert_array_equal(np.concatenate(list(recording.aligned(blocks, threads))), heard)


def test_the_high_band_is_made_not_passed_through(cedar, demo):
    speech = resample(demo[: 4 * RATE], RATE, 48_000)
    marked = speech + 0.02 * np.sin(2 * np.pi * 12_000 * np.arange(len(speech)) / 48_000)
    out = livevc.convert(marked, 48_000, cedar)
    below, above = (
        band_decibels(out, 48_000, 6_000, 7_500),
        band_decibels(out, 48_000, 9_000, 15_000),
    )
    assert -20 < above - below < 0
    assert band_decibels(out, 48_000, 11_950, 12_050) < above + 3


@pytest.mark.parametrize("streaming", [False, True])
def test_a_quiet_microphone_gives_the_same_voice(each_vocoder, demo, streaming):
    voice, spread, _ = each_vocoder
    most = 2 if voice.vocoder.kind == "plain" else 1.1 * spread.cepstra
    loud, quiet = (
        livevc.convert(demo * gain, RATE, voice, streaming=streaming)[2 * RATE :]
        for gain in (1, 0.03)
    )
    assert decibels(quiet) == pytest.approx(decibels(loud), abs=2)
    assert distortion(cepstra(quiet), cepstra(loud)) < most


ABUSE = {
    "silence": np.zeros(RATE),
    "nan": np.full(RATE, np.nan),
    "infinity": np.resize([np.inf, -np.inf, 0.5], RATE),
    "huge": np.resize([1e38, -1e38, 900, -900], RATE),
    "denormal": np.resize([1e-40, -1e-40], RATE),
    "tone": np.sin(2 * np.pi * 440 * TIME),
    "clipping": np.sign(np.sin(2 * np.pi * 130 * TIME)),
    "offset": np.ones(RATE),
    "10 ms": np.sin(np.arange(160)),
    "nothing": np.zeros(0),
}


@pytest.mark.parametrize("kind", ABUSE)
def test_bad_input_gives_safe_samples_and_the_stream_recovers(cedar, demo, kind):
    converter, samples = livevc.Converter(cedar, RATE), ABUSE[kind].astype(np.float32)
    for out in (converter.process(samples), livevc.convert(samples, RATE, cedar)):
        assert len(out) == len(samples)
        assert np.all(np.abs(out) < 1)
    after, fresh = (
        each.process(demo)[-5 * RATE :] for each in (converter, livevc.Converter(cedar, RATE))
    )
    assert decibels(after) == pytest.approx(decibels(fresh), abs=4)
    assert distortion(cepstra(after), cepstra(fresh)) < 3.5
    assert pitch_of(after) == pytest.approx(pitch_of(fresh), rel=0.1)


def assert_ignored(cedar, noise, speech):
    converter = livevc.Converter(cedar, RATE)
    converter.adapt_to([speech])
    heard = converter.status.speech_seconds
    out = converter.process(noise)
    converter.finish()
    assert decibels(out[3 * RATE :]) < decibels(noise[3 * RATE :]) - 20
    assert converter.status.speech_seconds - heard < 0.1


@pytest.mark.parametrize("after_speech", [False, True])
@pytest.mark.parametrize("kind", ["fan", "hum", "keys"])
def test_noise_gives_silence_and_teaches_nothing(cedar, demo, kind, after_speech):
    hiss = np.random.default_rng(0).normal(size=len(TIME))
    noise = {
        "fan": np.convolve(hiss, np.ones(12), "same"),
        "hum": sum(np.sin(2 * np.pi * 60 * number * TIME) / number for number in range(1, 12)),
        "keys": hiss * (0.01 + np.exp(-(TIME % 0.23) / 0.008)),
    }[kind]
    assert_ignored(cedar, 0.01 * noise / noise.std(), demo if after_speech else demo[:0])


@pytest.mark.parametrize("name", ["cafe", "city", "keyboard", "rain", "wind"])
def test_real_noise_gives_silence_and_teaches_nothing(cedar, corpus, name):
    noise = read_speech(corpus / "noise" / f"{name}.flac")[: 12 * RATE]
    assert_ignored(cedar, 0.01 * noise / noise.std(), noise[:0])


def test_the_gate_does_not_eat_the_start_of_a_word(cedar, demo):
    start = np.flatnonzero(np.abs(demo) > 0.02)[0]
    samples = np.r_[demo, np.zeros(3 * RATE), demo[start:]] + np.random.default_rng(0).normal(
        0, 3e-4, 2 * len(demo) + 3 * RATE - start
    )
    onset = slice(len(demo) + 3 * RATE, len(demo) + 3 * RATE + 800)
    out = livevc.convert(samples, RATE, cedar, streaming=True)
    assert decibels(out[onset]) - decibels(out) > decibels(samples[onset]) - decibels(samples) - 10


def test_a_melody_survives_and_a_long_note_holds(cedar, demo):
    notes = 220 * 2 ** (np.array([0, 4, 7, 12, 7, 7, 7, 7, 7, 7]) / 12)
    song = vowel(np.repeat(notes, RATE // 2), 5, vibrato=0.3)
    out = livevc.convert(np.r_[demo, song], RATE, cedar, streaming=True)[len(demo) + RATE // 4 :]
    sung = np.array([pitch_of(note) for note in np.split(out, 10)])
    assert np.corrcoef(np.log(sung), np.log(notes))[0, 1] > 0.98
    assert sung[-1] == pytest.approx(sung[4], rel=0.02)
    assert decibels(out[-RATE // 2 :]) > decibels(out) - 10


def test_the_controls_do_what_they_say(cedar, demo):
    def converted(**controls):
        return livevc.convert(demo[: 5 * RATE], RATE, cedar, **controls)

    plain = converted()
    assert pitch_of(converted(pitch=7)) / pitch_of(plain) == pytest.approx(2 ** (7 / 12), rel=0.03)
    assert decibels(converted(level=-12)) - decibels(plain) == pytest.approx(-12, abs=0.3)
    assert (
        cepstra(converted(expressiveness=0))[:, 8:].var(axis=0).sum()
        < 0.8 * cepstra(plain)[:, 8:].var(axis=0).sum()
    )
    smaller, faster = converted(formant=3), resample(plain, RATE * 2 ** (3 / 12), RATE)
    assert (
        distortion(cepstra(smaller), cepstra(faster))
        < distortion(cepstra(plain), cepstra(faster)) - 2
    )


def test_a_profile_carries_the_adaptation_over(cedar, demo, tmp_path):
    threads, first = threading.active_count(), livevc.Converter(cedar, RATE)
    first.process(np.tile(demo, 3))
    first.profile.save(tmp_path / "me.profile")
    second = livevc.Converter(cedar, RATE, profile=tmp_path / "me.profile")
    assert threading.active_count() == threads
    assert second.status.mcd_estimate == first.status.mcd_estimate
    assert second.status.progress > 0.5 > livevc.Converter(cedar, RATE).status.progress
    assert second.status.likelihood_gain > 0
    np.testing.assert_allclose(second.status.transform, first.status.transform)
    other = livevc.Converter("willow", RATE, profile=second.profile)
    other.adapt_to([demo])
    assert other.profile.seconds(cedar) == first.status.speech_seconds


def test_without_adaptation_nothing_is_learned(cedar, demo):
    converter = livevc.Converter(cedar, RATE, adapt=False)
    converter.adapt_to([demo])
    assert (converter.status.updates, converter.profile.adaptations) == (0, {})


@pytest.mark.parametrize(
    ("attempt", "named"),
    [
        (lambda: livevc.Converter("cedar", 4_000), "4000"),
        (lambda: livevc.Converter("cedar", 44_100.5), "44100.5"),
        (lambda: livevc.Converter("elm"), "elm"),
        (lambda: livevc.Converter(delay="none"), "lowest"),
        (lambda: livevc.Converter(pitch=float("nan")), "pitch"),
        (lambda: livevc.Converter().process(np.zeros((64, 2))), "mono"),
        (lambda: livevc.Converter().process(np.zeros(64, np.int32)), "int32"),
    ],
)
def test_a_mistake_is_named(attempt, named):
    with pytest.raises(livevc.LivevcError, match=named):
        attempt()


@pytest.mark.parametrize("delay", ["lowest", "best"])
def test_a_voice_that_converts_files_only_adapts_at_any_delay(demo, delay):
    converter = BaseConverter(small_voice("full"), RATE, delay=delay)
    converter.adapt_to([demo[: 3 * RATE]])
    assert converter.status.speech_seconds > 1
