"""The corpus, and the made-up ways of speaking and recording, whose truth must stay true."""

import numpy as np
import pytest

from livevc.constants import HOP
from livevc.errors import LivevcError
from livevc.training import revoicing, scenes
from livevc.training.augmentation import opus, telephone
from livevc.training.manifest import Source
from livevc.training.world import analyse, pitch_floor, track_pitch
from tests.signals import band_decibels, loudness_delay

RATE = 16_000


@pytest.fixture(scope="module")
def speech(demo):
    samples = demo[: 5 * RATE] * 0.05 / demo.std()
    pitch = revoicing.trusted_pitch(track_pitch(samples, pitch_floor(samples))[:-1])
    return scenes.Speech(samples, np.arange(len(pitch)), pitch)


@pytest.mark.parametrize("ratio", [0.75, 1.6])
def test_repitching_gives_the_wanted_pitch_and_keeps_the_formants(speech, ratio):
    wanted = ratio * np.exp(revoicing.unbroken(speech.pitch))
    moved = scenes.repitched(speech, np.arange(len(wanted)), wanted)
    before, after, faster = (
        analyse(each.samples, False) for each in (speech, moved, scenes.faster(speech, ratio))
    )
    both = (after.pitch[:-1] > 0) & (moved.pitch > 0)
    assert both.mean() > 0.3
    assert np.median(np.abs(after.pitch[:-1] / wanted - 1)[both]) < 0.02
    colours = [each.loud_cepstra.mean(axis=0)[1:12] for each in (before, after, faster)]
    assert np.linalg.norm(colours[1] - colours[0]) < np.linalg.norm(colours[2] - colours[0]) * 0.7


@pytest.mark.parametrize("style", scenes.STYLES)
def test_each_frame_of_a_scene_knows_its_moment(speech, style, monkeypatch):
    monkeypatch.setattr(scenes, "STYLES", {style: 1})
    random = np.random.default_rng(1)
    scene = scenes.with_pauses(random, scenes.restyled(random, speech))
    expected = np.where(scene.moments >= 0, speech.power[scene.moments], 0)
    assert len(scene.samples) == HOP * len(expected)
    assert np.corrcoef(np.log(expected + 1e-6), np.log(scene.power + 1e-6))[0, 1] > 0.8
    voiced = (track_pitch(scene.samples, 60)[:-1] > 0)[scene.pitch > 0].mean()
    assert (voiced < 0.3) == scene.is_whispered == (style == "whispered")


def test_hum_and_short_leaps_are_not_trusted_for_pitch():
    pitch = np.r_[
        np.full(90, 120),
        np.zeros(5),
        np.full(12, 250),
        np.zeros(5),
        np.full(60, 60),
        np.full(90, 125),
    ]
    np.testing.assert_array_equal(revoicing.trusted_pitch(pitch), pitch * (np.abs(pitch - 120) < 9))


def test_a_call_keeps_the_timing(speech):
    for heard in (opus(speech.samples, 12_000), telephone(speech.samples)):
        assert abs(loudness_delay(speech.samples, heard, RATE)) < 0.003
    assert (
        band_decibels(heard, RATE, 4_500, 8_000)
        < band_decibels(speech.samples, RATE, 4_500, 8_000) - 40
    )


def test_a_manifest_finds_speakers_and_leaves_out_what_is_kept_for_measuring(tmp_path):
    source = Source(
        "owner/speech", "abc", "*/*.wav", "CC0", r"speech/(\d+)/", "*.tsv", without="test|^de-0"
    )
    with pytest.raises(LivevcError, match="clone owner/speech"):
        source.speakers(tmp_path)
    for name in ("1/a.wav", "1/test.wav", "22/b.wav", "22/c.wav", "3/d.wav", "3/e.wav"):
        (tmp_path / "speech" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "speech" / name).touch()
    table = 'client_id\tpath\tsentence\tlocale\n0a\td.wav\t"Ja\tde\nf3\te.wav\tNein\tde\n'
    (tmp_path / "speech/validated.tsv").write_text(table)
    counts = {name: len(files) for name, files in source.speakers(tmp_path).items()}
    assert counts == {"1": 1, "22": 2, "de-f3": 1}
