"""Voices and profiles with a true checksum and absurd contents."""

import json
from dataclasses import replace

import numpy as np
import pytest

import livevc
from livevc.adaptation.statistics import Statistics
from livevc.voice.container import LARGEST_FILE, LARGEST_HEADER
from livevc.voice.damaged import is_damage
from livevc.voice.voice import About
from tests.containers import contents, forge, small_voice


@pytest.fixture(scope="module")
def whole(tmp_path_factory, demo):
    """The header and arrays of a voice of each kind, and of a profile."""
    folder = tmp_path_factory.mktemp("whole")
    for kind in ("maplr", "cmllr", "eigenvoice", "hmm"):
        small_voice(kind).save(folder / kind)
        assert livevc.load_voice(folder / kind).name
    converter = livevc.Converter(folder / "cmllr", 16_000)
    converter.adapt_to([demo[:32_000]])
    converter.profile.save(folder / "profile")
    assert livevc.load_profile(folder / "profile").adaptations
    return {path.name: contents(path) for path in folder.iterdir()}


def assert_refused(path, header, tensors):
    load = livevc.load_voice if header["kind"] == "voice" else livevc.load_profile
    with pytest.raises(livevc.LivevcError, match=rf"{path.name} is not a livevc") as refusal:
        load(forge(path, header, tensors))
    assert is_damage(refusal.value)
    assert str(refusal.value).isprintable()
    assert len(str(refusal.value)) < len(str(path)) + 300


def changed(tensors, ending, change):
    """Of a profile's two sets of statistics, `.heard` is the voice's and `likeness` the other."""
    ratios = [name for name in tensors if name.endswith(".ratios")]
    likeness = [name.replace("ratios", "heard") for name in ratios]
    own = [
        name
        for name in tensors
        if ending[0] == "." and name.endswith(ending) and name not in likeness
    ]
    (name,) = likeness if ending == "likeness" else own or [ending]
    return tensors | {name: change(tensors[name])}


def settings(**new):
    def change(text):
        header = json.loads(text.tobytes())
        header["settings"] |= new
        return np.frombuffer(json.dumps(header).encode(), np.uint8)

    return change


@pytest.mark.parametrize("kind", ["maplr", "eigenvoice", "hmm", "profile"])
@pytest.mark.parametrize(
    "damage",
    [lambda each: each.astype(np.int32), lambda each: each[None], lambda each: each + np.nan],
    ids=["type", "shape", "nan"],
)
def test_no_array_goes_unchecked(whole, tmp_path, kind, damage):
    header, tensors = whole[kind]
    for name in (name for name in tensors if tensors[name].size):
        assert_refused(tmp_path / name, header, tensors | {name: damage(tensors[name])})


@pytest.mark.parametrize(
    ("kind", "name", "change"),
    [
        ("maplr", "layer0.weights", lambda each: each.astype(np.float32)),
        ("maplr", "layer1.scales", lambda each: each + 1_000),
        ("maplr", "vocoder.layer3.scales", lambda each: each + 1_000),
        ("maplr", "vocoder.layer0.weights", lambda each: each[:, :-1]),
        ("maplr", "gmm.means", lambda each: each * 1e12),
        ("maplr", "gmm.weights", lambda each: each * 1_000),
        ("maplr", "gmm.covariances", lambda each: each * 1e-30),
        ("maplr", "gmm.covariances", lambda each: each + np.float32([[0, 9], [0, 0]])),
        ("maplr", "timbre.pitch", lambda each: -each),
        ("cmllr", "prior.centre", lambda each: each * 0),
        ("eigenvoice", "speakers", lambda each: each.repeat(200, axis=0)),
        ("hmm", "hmm.weights", lambda each: each.repeat(100)),
        ("hmm", "hmm.transitions", lambda each: each * 1e-300),
        ("hmm", "hmm.header", settings(estimate="mmse", draws=10**9)),
        ("hmm", "hmm.header", settings(windows=[[1], [1] * 999, [1]])),
        ("hmm", "hmm.header", settings(windows=[[1], [1], [10**400]])),
        ("hmm", "hmm.header", settings(windows=[[1], [1]])),
        ("hmm", "hmm.header", lambda each: np.full(50_000, ord("["), np.uint8)),
        ("profile", "speaker.log_pitch", lambda each: each * 10),
        ("profile", "speaker.level", lambda each: each * 1e9),
        ("profile", "likeness", lambda each: -each),
        ("profile", "likeness", lambda each: each[:-1]),
        ("profile", ".ratios", lambda each: each[:1]),
        ("profile", ".heard", lambda each: each * 1e10),
        ("profile", ".heard", lambda each: each.repeat(200, axis=0)),
        ("profile", ".heard", lambda each: each[..., :2]),
        ("profile", ".heard", lambda each: each * (np.arange(49) > 0)[:, None]),
    ],
)
def test_an_absurd_array_is_refused(whole, tmp_path, kind, name, change):
    header, tensors = whole[kind]
    assert_refused(tmp_path / "absurd", header, changed(tensors, name, change))


@pytest.mark.parametrize(
    ("kind", "change"),
    [
        ("maplr", {"version": float("nan")}),
        ("maplr", {"vocoder": "another"}),
        ("maplr", {"encoder": "linear"}),
        ("maplr", {"trunk": "0" * 64}),
        ("maplr", {"about": {"name": "a" * LARGEST_HEADER}}),
        ("maplr", {"method": {"name": "\x1b[2J" * 999}}),
        ("maplr", {"method": {"min_occupancy": 1, "min_mixtures": 0.1}}),
        ("maplr", {"method": {"shape": "band", "band": 1.5}}),
        ("profile", {"fingerprints": [[]]}),
        ("profile", {"fingerprints": ["other"]}),
        ("profile", {"speaker models": ["other"]}),
    ],
)
def test_an_absurd_header_is_refused(whole, tmp_path, kind, change):
    header, tensors = whole[kind]
    assert_refused(tmp_path / "absurd", header | change, tensors)


def test_a_file_over_the_limit_is_neither_read_nor_written(cedar, tmp_path):
    with (tmp_path / "big.voice").open("wb") as file:
        file.truncate(LARGEST_FILE + 1)
    with pytest.raises(livevc.LivevcError, match="over 64 MB"):
        livevc.load_voice(tmp_path / "big.voice")
    with pytest.raises(livevc.LivevcError, match="header is over"):
        replace(cedar, about=About("a" * LARGEST_HEADER)).save(tmp_path / "long.voice")
    assert not (tmp_path / "long.voice").exists()


def test_statistics_that_cannot_be_solved_leave_the_voice_unadapted(whole, tmp_path, demo):
    voice = livevc.load_voice(forge(tmp_path / "voice", *whole["cmllr"]))
    header, tensors = whole["profile"]
    negative_squares = changed(tensors, ".heard", lambda each: each * (1 - 2 * np.diag(range(49))))
    converter = livevc.Converter(
        voice, 16_000, profile=forge(tmp_path / "profile", header, negative_squares)
    )
    np.testing.assert_array_equal(converter.status.transform, np.eye(48))
    assert 0 < np.abs(converter.process(demo[:32_000])).max() <= 1


def test_an_absurd_adaptation_is_left_out_of_a_saved_profile(whole, tmp_path):
    profile = livevc.load_profile(forge(tmp_path / "profile", *whole["profile"]))
    (good,) = profile.adaptations.values()
    bad = replace(good, heard=Statistics(good.heard.sums * np.nan))
    replace(profile, adaptations={"good": good, "bad": bad}).save(tmp_path / "profile")
    assert list(livevc.load_profile(tmp_path / "profile").adaptations) == ["good"]
