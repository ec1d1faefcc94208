"""The three experiments, end to end on tiny made-up corpora."""

import csv
import shutil

import numpy as np
import pytest
from scipy.signal import lfilter

from livevc import LivevcError
from livevc.audio.writing import write_audio
from livevc.cli.main import main
from livevc.evaluation.trajectory import (
    inversion,
    noise_compensation,
    speaker_conversion,
    vocal_tract,
)
from livevc.mapping import MODELS
from livevc.progress import quiet

RATE = 16_000
FORMANTS = {"aa": (750, 1200), "iy": (300, 2300), "uw": (330, 850), "eh": (550, 1800)}
METHODS = {"none", *MODELS}


def vowels(names, seconds, random, pitch=110, scale=1.0):
    """Each vowel for so many seconds."""
    parts = []
    for name, length in zip(names, seconds, strict=True):
        part = 1.0 * (np.arange(int(length * RATE)) % (RATE // pitch) == 0)
        for hertz in FORMANTS[name]:
            pole = 0.97 * np.exp(2j * np.pi * scale * hertz / RATE)
            part = lfilter([1], np.poly([pole, pole.conjugate()]), part)
        parts.append(part / part.std() / 10 + random.normal(size=len(part)) / 1000)
    return np.concatenate(parts).astype(np.float32)


def say(path, seed, pitch=110, scale=1.0):
    """A sentence and its .lab. Returns its formants at 100 rows a second."""
    random = np.random.default_rng([seed, pitch])
    names = np.random.default_rng(seed).permutation([*FORMANTS] * 2)
    steps = random.integers(9, 14, len(names))
    write_audio(path, [vowels(names, steps / 100, random, pitch, scale)], RATE)
    lines = [f"{end / 100} 125 {name}" for end, name in zip(steps.cumsum(), names, strict=True)]
    path.with_suffix(".lab").write_text("\n".join(["#", *lines]))
    return np.repeat([FORMANTS[name] for name in names], steps, axis=0)


def evaluate(experiment, out, *corpus):
    assert main(["evaluate", experiment, "--out", str(out), "--jobs", "1", *map(str, corpus)]) == 0
    assert (out / "plot.png").read_bytes().startswith(b"\x89PNG")
    assert "prior_frames" in (out / "settings.csv").read_text()
    table = {}
    with (out / "results.csv").open() as file:
        for row in csv.DictReader(file):
            table.setdefault(row["condition"], {})[row["method"]] = float(row["value"])
    assert all(np.isfinite([*values.values()]).all() for values in table.values())
    return table


@pytest.fixture
def arctic(tmp_path):
    for seed in range(7):
        folder = tmp_path / "arctic" / ("train" if seed else "test")
        say(folder / "bdl" / f"s{seed}.wav", seed)
        say(folder / "slt" / f"s{seed}.wav", seed, pitch=200, scale=1.25)
    return tmp_path / "arctic"


@pytest.fixture
def coils(tmp_path):
    for seed in range(10):
        path = tmp_path / "coils" / f"s{seed}.wav"
        np.save(path.with_suffix(".npy"), say(path, seed) / 100)
    return tmp_path / "coils"


@pytest.fixture
def digits(tmp_path):
    random, folder = np.random.default_rng(0), tmp_path / "corpus"
    for word, names in enumerate((["aa", "iy"], ["iy", "uw"], ["uw", "aa"])):
        for take in range(8):
            samples = vowels(names, random.uniform(0.1, 0.2, 2), random, 100 + 5 * take)
            write_audio(folder / "digits" / f"{word}_ann_{take}.wav", [samples], RATE)
    for name, pole in (("hiss", 0), ("rumble", 0.8)):
        samples = lfilter([0.05], [1, -pole], random.normal(size=3 * RATE)).astype(np.float32)
        write_audio(folder / "noise" / f"{name}.wav", [samples], RATE)
    return folder


def test_speaker(arctic, tmp_path, monkeypatch):
    monkeypatch.setitem(speaker_conversion.SETTINGS, "steps", 3)
    (arctic / "train/bdl/s1.lab").unlink()
    (arctic / "prompts.txt").write_text('( s1 "Ah, oh." )')
    table = evaluate("speaker", tmp_path / "out", "--corpus", arctic.parent)
    assert set(table["test"]) == METHODS
    assert max(table["test"][name] for name in MODELS) < table["test"]["none"] / 2
    assert set(table["test-diagonal-joint"]) == {"trajectory-gmm"}
    assert table["test-diagonal-low-delay"]["trajectory-gmm"] < table["test"]["none"] / 2


def test_arctic_as_it_ships_is_split_as_in_the_paper(tmp_path):
    for name in ("bdl", "slt"):
        for kind in ("wav", "lab"):
            (folder := tmp_path / f"cmu_us_{name}_arctic" / kind).mkdir(parents=True)
            for number in range(700):
                (folder / f"{number:03}.{kind}").touch()
    train, development, test = speaker_conversion.find_sentences(
        *speaker_conversion.speaker_folders(tmp_path)
    )
    assert (len(train) + len(development), len(test)) == (593, 40)
    assert test[0].phones == tmp_path / "cmu_us_bdl_arctic/lab/660.lab"


def test_inversion_of_a_users_corpus(coils, tmp_path):
    table = evaluate("inversion", tmp_path / "out", "--corpus", coils)["test"]
    assert set(table) == METHODS
    assert max(table[name] for name in MODELS) < table["none"] / 2


def test_a_simulation_is_labelled_as_one(tmp_path, monkeypatch):
    monkeypatch.setattr(vocal_tract, "cache_folder", lambda: tmp_path)
    monkeypatch.setattr(vocal_tract, "SENTENCES", 6)
    monkeypatch.setattr(vocal_tract, "SYLLABLES", 2)
    table = evaluate("inversion", tmp_path / "out")
    assert set(table) == {"simulated-test", "simulated-development"}
    assert set(table["simulated-test"]) == METHODS
    tongue_tip = np.load(next(tmp_path.glob("vocal-tract*/000.npy")))[:, :2]
    assert 1 < np.ptp(tongue_tip, axis=0).max() < 40


def test_noise(digits, tmp_path):
    table = evaluate("noise", tmp_path / "out", "--corpus", digits)
    assert set(table["average"]) == METHODS - {"hmm-dynamic", "trajectory-hmm"}
    assert table["clean"]["none"] == 100
    assert table["set-a-5dB"]["trajectory-gmm"] > table["set-a-5dB"]["none"]
    assert table["set-a-feature-rmse"]["trajectory-gmm"] < table["set-a-feature-rmse"]["none"]
    sets = [table[f"set-{name}"]["none"] for name in "aabbc"]
    assert table["average"]["none"] == pytest.approx(np.mean(sets), abs=1e-3)


def test_noise_is_added_at_the_stated_level():
    random = np.random.default_rng(0)
    noisy = noise_compensation.add_noise(np.zeros(900), random.normal(size=500), 20, random)
    assert noisy.std() == pytest.approx(0.1)


@pytest.mark.parametrize(
    ("experiment", "corpus_name", "removed", "message"),
    [
        (speaker_conversion, "arctic", "train", "not two speakers"),
        (inversion, "coils", "s3.lab", "put s3.lab beside it"),
        (inversion, "coils", "s3.npy", "put s3.npy beside it"),
        (noise_compensation, "digits", "noise", "lacks digits/ or noise/"),
        (noise_compensation, "digits", "noise/hiss.wav", "add another"),
    ],
)
def test_a_missing_part_is_named(experiment, corpus_name, removed, message, request, tmp_path):
    path = (folder := request.getfixturevalue(corpus_name)) / removed
    shutil.rmtree(path) if path.is_dir() else path.unlink()
    with pytest.raises(LivevcError, match=message):
        experiment.run(folder, tmp_path / "out", 1, quiet)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (np.transpose, r"\(frames, channels\)"),
        (lambda tracks: tracks * np.nan, "NaN"),
        (lambda tracks: tracks[::2], "span its recording"),
        (lambda tracks: tracks[:, :1], "same channels"),
        (lambda tracks: tracks.astype(object), "numpy.save"),
    ],
)
def test_bad_tracks_are_named(damage, message, coils, tmp_path):
    np.save(coils / "s1.npy", damage(np.load(coils / "s1.npy")))
    with pytest.raises(LivevcError, match=f"s1.npy.*{message}"):
        inversion.run(coils, tmp_path / "out", 1, quiet)
