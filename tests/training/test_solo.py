"""A voice from any speech."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import butter, sosfilt

import livevc
from livevc.audio.writing import write_audio
from livevc.cli.main import main
from livevc.dsp.resample import resample
from livevc.mapping.dtw import distortion
from livevc.training import screening
from livevc.training.solo import train_from_speech
from livevc.training.speech import read_speech
from livevc.training.world import analyse
from livevc.voice.voice import About
from tests.signals import band_decibels

RATE = 16_000


def test_a_new_voice_is_nearer_its_speaker_than_its_base_is(corpus):
    own = sorted((corpus / "vcc/adapt/SM2").iterdir())
    made = train_from_speech(own[:16], About("new", credits="Mine."))
    source, target = (
        read_speech(corpus / "vcc/adapt" / name / "100060.flac") for name in ("SF3", "SM2")
    )
    wanted = analyse(target, False)
    new, base = (
        analyse(livevc.convert(source, RATE, each), False)
        for each in (made.voice, made.voice.about.base)
    )
    assert (
        distortion(new.loud_cepstra, wanted.loud_cepstra)
        < distortion(base.loud_cepstra, wanted.loud_cepstra) - 0.5
    )
    assert np.median(new.pitch[new.pitch > 0]) == pytest.approx(
        np.median(wanted.pitch[wanted.pitch > 0]), rel=0.15
    )
    assert made.findings == []
    assert made.voice.about.credits.startswith("Mine. Built on")


def test_mixed_files_make_a_voice_that_adapts(tmp_path, demo, capsys):
    hiss = np.diff(np.random.default_rng(0).normal(0, 0.5, 3 * len(demo) // 2 + 6), 3)
    parts = np.array_split(demo, 2)
    bright = resample(parts[0], RATE, 48_000)
    envelope = np.convolve(np.abs(bright), np.hanning(480) / 240, "same")
    write_audio(
        tmp_path / "me" / "a.wav",
        [(bright + 0.3 * envelope * hiss[: len(bright)]).astype(np.float32)],
        48_000,
    )
    write_audio(tmp_path / "me" / "b.mp3", [np.pad(parts[1], 5 * RATE) / 20], RATE)
    assert (
        main(
            [
                "train",
                "--target",
                str(tmp_path / "me"),
                "-o",
                str(tmp_path / "me.voice"),
                "--licence",
                "CC0",
            ]
        )
        == 0
    )
    said, voice = capsys.readouterr().err, livevc.load_voice(tmp_path / "me.voice")
    assert "a minute gives a better voice" in said
    assert f"calibration of its base, {voice.about.base}" in said
    assert (voice.name, voice.about.licence) == ("me", "CC0")
    assert voice.vocoder.kind == "learned"
    usual = replace(voice.vocoder, high_band=livevc.load_voice().vocoder.high_band)
    own_band, usual_band = (
        band_decibels(livevc.convert(bright, 48_000, each), 48_000, 15_000, 17_000)
        for each in (voice, replace(voice, vocoder=usual))
    )
    assert own_band > usual_band + 4.3
    converter = livevc.Converter(voice, RATE)
    converter.adapt_to([resample(demo, RATE * 0.8, RATE)])
    assert converter.status.updates > 10
    assert not np.allclose(converter.status.transform, voice.model.prior.centre[:, 1:], atol=1e-3)


def test_rumble_is_not_taken_for_the_speakers_pitch(demo):
    rumble = sosfilt(
        butter(4, [55, 70], "band", fs=RATE, output="sos"),
        np.random.default_rng(0).normal(size=len(demo)),
    )
    rumbling = (demo + 0.15 * demo.std() * rumble / rumble.std()).astype(np.float32)
    clean, made = (
        train_from_speech([(each, RATE)], About("new")).voice for each in (demo, rumbling)
    )
    assert made.timbre.pitch[0] == pytest.approx(clean.timbre.pitch[0], abs=0.05)
    plain_pitch = analyse(rumbling, False).pitch
    assert np.median(plain_pitch[plain_pitch > 0]) < 80


def noisy(samples, decibels):
    return samples + np.random.default_rng(0).normal(
        0, samples.std() * 10 ** (-decibels / 20), len(samples)
    )


def surveyed(*recordings):
    return screening.screen(
        screening.sources_of([(each, RATE) for each in recordings]), lambda *_: None
    )


@pytest.mark.parametrize(
    ("spoil", "named"),
    [(lambda each: np.clip(8 * each, -1, 1), "Clipping"), (lambda each: noisy(each, 15), "Noise")],
)
def test_a_fault_is_named_and_left_out_if_there_is_enough_else(demo, spoil, named):
    assert f"{named} in recording 1 will be heard" in surveyed(spoil(demo))[1][0]
    stretches, findings = surveyed(spoil(demo), np.tile(demo, 3))
    assert f"{named} in recording 1, which is left out" in findings[0]
    assert {each.source.name for each in stretches} == {"recording 2"}


@pytest.mark.parametrize(
    ("spoil", "named"),
    [
        (lambda each: each[: 3 * RATE], "needs 6 s.* have [23] s"),
        (lambda each: 0 * each, "have 0 s"),
        (lambda each: np.clip(300 * each, -1, 1), "Heavy clipping"),
        (lambda each: noisy(each, 0), "noise"),
    ],
)
def test_what_cannot_give_a_voice_is_refused(demo, spoil, named):
    with pytest.raises(livevc.LivevcError, match=named):
        surveyed(spoil(demo))


def test_only_an_even_sample_of_long_recordings_is_kept(demo, monkeypatch):
    monkeypatch.setattr(screening, "MOST_SECONDS", 60)
    stretches, _ = surveyed(*[demo] * 15)
    assert [each.source.name for each in stretches] == [
        f"recording {number}" for number in (1, 5, 9, 13)
    ]
