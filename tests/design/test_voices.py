"""Blended and invented voices."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import livevc
from livevc.cli.main import main
from livevc.constants import APERIODICITY, ORDER
from livevc.design.heads import head_of, mixed, spreads
from livevc.dsp.cepstrum import mel_cepstra, warp, warp_matrix
from livevc.training.analysis import analyse
from livevc.training.speech import observe_speaker
from livevc.training.timbre import mapped_cepstra
from tests.signals import band_decibels

RATE = 16_000
FORMATS = Path(__file__).parents[1] / "formats"


def spoken(voice, demo):
    return livevc.convert(demo[:48_000], RATE, voice)


def pitch_of(samples):
    pitch = analyse(samples).pitch
    return np.median(pitch[pitch > 0])


def test_warping_cepstra_moves_the_formants_as_warping_the_spectrum_does():
    omega = np.linspace(0, np.pi, 513)
    cepstrum = np.random.default_rng(0).normal(size=ORDER) * (np.arange(ORDER) < 12)
    moved = np.cos(np.outer(warp(warp(omega), -0.05), np.arange(1, ORDER + 1))) @ cepstrum
    expected = mel_cepstra(np.exp(2 * moved)[None])[0]
    np.testing.assert_allclose(warp_matrix(0.05) @ cepstrum, expected, atol=1e-3)


@pytest.mark.parametrize(("share", "parent"), [(0, "cedar"), (1, "willow")])
def test_a_blends_ends_are_its_parents(share, parent, cedar, demo):
    observations = observe_speaker([demo[:32_000]])[0]
    ours, theirs = (
        mapped_cepstra(each.encoder.encode(observations, 2), each.model.unadapted)
        for each in (
            livevc.blend(cedar, livevc.load_voice("willow"), share),
            livevc.load_voice(parent),
        )
    )
    np.testing.assert_allclose(ours, theirs, atol=0.01)


def test_a_blend_lies_between_and_varies_as_much(cedar, demo):
    willow = replace(livevc.load_voice("willow"), tuning=livevc.Controls(level=-4))
    blend = livevc.blend(cedar, willow, 0.25)
    low, high = (np.log(pitch_of(spoken(each, demo))) for each in (cedar, willow))
    assert np.log(pitch_of(spoken(blend, demo))) == pytest.approx(
        0.75 * low + 0.25 * high, abs=0.06
    )
    assert (
        blend.tuning.level == -1 and "TM1" in blend.about.credits and "TF1" in blend.about.credits
    )
    parents = [spreads(cedar, head_of(each).sounds) for each in (cedar, willow)]
    middle = mixed([cedar, willow], np.array([0.5, 0.5])).sounds
    np.testing.assert_allclose(spreads(cedar, middle), np.mean(parents, axis=0), rtol=1e-4)


def test_the_same_seed_gives_the_same_file(tmp_path):
    for name, seed in (("a", "7"), ("b", "7"), ("c", "8")):
        assert (
            main(["voices", "invent", "--seed", seed, "--name", "x", "-o", str(tmp_path / name)])
            == 0
        )
    a, b, c = ((tmp_path / name).read_bytes() for name in "abc")
    assert a == b != c
    assert livevc.load_voice(tmp_path / "a").fingerprint == livevc.invent(7).fingerprint


def test_each_trait_does_what_its_name_says(demo):
    def ends(trait, values=(-1, 1)):
        middle = livevc.Traits(3, 150)
        return [spoken(livevc.invent(replace(middle, **{trait: each})), demo) for each in values]

    assert list(map(pitch_of, ends("pitch", (90, 250)))) == pytest.approx([90, 250], rel=0.1)
    dark, bright = (
        band_decibels(each, RATE, 3000, 7000) - band_decibels(each, RATE, 100, 800)
        for each in ends("brightness")
    )
    assert bright > dark + 3
    clear, breathy = (analyse(each).sounds[:, APERIODICITY].mean() for each in ends("breath"))
    assert breathy > clear + 0.2
    small, large = (analyse(each).sounds[:, 2:ORDER] for each in ends("size"))
    alphas = np.linspace(-0.15, 0.15, 31)
    errors = [np.abs(large @ warp_matrix(each)[2:, 2:].T - small).mean() for each in alphas]
    assert alphas[np.argmin(errors)] == pytest.approx(0.1, abs=0.03)


@pytest.mark.parametrize("end", [0, 1])
def test_the_farthest_traits_are_stable(end, demo):
    traits = livevc.Traits(1, (70, 340)[end], *[2 * end - 1] * 3)
    out = livevc.convert(np.pad(demo[:32_000], (0, RATE)), RATE, livevc.invent(traits))
    assert 0.02 < out[:32_000].std() < 0.2 and not out[-RATE // 4 :].any()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["blend", "cedar", "classic"], "linear encoder"),
        (["blend", "cedar", str(FORMATS / "1" / "learned.voice")], "different encoders"),
        (["blend", "cedar", "oak", "--share", "1.5"], "0 to 1"),
        (["blend", "cedar", "oak", "--share", "nan"], "0 to 1"),
        (["invent", "--seed", "-1"], "seed"),
        (["invent", "--seed", "1", "--pitch", "3"], "70 to 340"),
    ],
)
def test_a_mistake_is_named(words, cause, tmp_path, capsys):
    assert main(["voices", *words, "-o", str(tmp_path / "a.voice")]) == 2
    assert cause in capsys.readouterr().err and not (tmp_path / "a.voice").exists()
