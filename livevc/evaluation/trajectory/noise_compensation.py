"""The trajectory paper's noise compensation: noisy MFCCs to clean ones, by word accuracy.

As in AURORA-2, set A has the noises of training, set B has others, and set C has one of each
through another channel. The average counts A and B twice.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from scipy.signal import butter, sosfilt

from livevc.audio.files import find_recordings, read_audio
from livevc.dsp.resample import resample
from livevc.errors import LivevcError
from livevc.evaluation.results import Result, write_results
from livevc.evaluation.trajectory.model_selection import (
    NONE,
    ModelSet,
    Pairs,
    Search,
    plot_bars,
    write_settings,
)
from livevc.evaluation.trajectory.recogniser import (
    RATE,
    WINDOWS,
    WordHmm,
    mfcc,
    recognise,
    tie_and_floor,
    train_word,
)
from livevc.mapping import with_dynamics
from livevc.progress import Progress, in_parallel

TRAINING_DECIBELS, TEST_DECIBELS = (20, 15, 10, 5), (20, 15, 10, 5, 0)
SET_WEIGHTS = {"set-a": 2, "set-b": 2, "set-c": 1}
SETTINGS = {"covariance": "diagonal", "windows": WINDOWS, "steps": 15, "prior_frames": 300}
MIXTURES = (256,)
TRAJECTORIES = ({"posteriors": "source"}, {"posteriors": "pair"})
SPLITS = (0.25, 0.4)  # of each word's takes and of each noise: test, development, then training
MARGIN = RATE // 10  # samples of silence on each side of a word
ROOM_TONE = 10 ** (-45 / 20)  # under clean speech, whose level is 1
LEAST_TAKES = 5
LEAST_NOISE_SECONDS = 2
# Set C's channel: the telephone band, rising by about 3 dB an octave.
CHANNEL = np.vstack(
    [butter(2, (300, 3400), "bandpass", fs=RATE, output="sos"), [1, -0.6, 0, 1, 0, 0]]
)


class Utterance(NamedTuple):
    word: str
    samples: np.ndarray  # clean, with its margins


class Split(NamedTuple):
    utterances: list[Utterance]
    noises: list[np.ndarray]


class FeatureSet(NamedTuple):
    """The words of one set at one signal-to-noise ratio, and their noisy MFCCs."""

    words: list[str]
    features: list[np.ndarray]


def _read(path: Path, least_seconds: float) -> np.ndarray:
    samples, sample_rate = read_audio(path)
    if len(samples) < least_seconds * sample_rate or not 0 < samples.std() < np.inf:
        raise LivevcError(
            f"{path} is silent or under {least_seconds} s long; remove or replace it."
        )
    samples = resample(samples, sample_rate, RATE)
    return (samples - samples.mean()) / samples.std()


def _cuts(length: int) -> list[int]:
    return [round(share * length) for share in SPLITS]


def read_corpus(corpus: Path) -> list[Split]:
    """The test, development and training splits. Each has every speaker, word and noise."""
    if not ((corpus / "digits").is_dir() and (corpus / "noise").is_dir()):
        raise LivevcError(f"{corpus} lacks digits/ or noise/; name a folder that holds both.")
    noises = [_read(path, LEAST_NOISE_SECONDS) for path in find_recordings(corpus / "noise")]
    if len(noises) < 2:
        raise LivevcError(f"{corpus / 'noise'} has one noise; add another, to be the unseen one.")
    groups = defaultdict(list)
    for path in find_recordings(corpus / "digits"):
        word_and_speaker, _, number = path.stem.rpartition("_")
        if "_" not in word_and_speaker or not number.isdecimal():
            raise LivevcError(f"{path} is not named WORD_SPEAKER_TAKE; name it like 7_ann_12.")
        groups[word_and_speaker].append((int(number), path))
    parts = zip(*(np.split(noise, _cuts(len(noise))) for noise in noises), strict=True)
    splits = [Split([], list(part)) for part in parts]
    random = np.random.default_rng(0)
    for name, takes in groups.items():
        if len(takes) < LEAST_TAKES:
            raise LivevcError(f"There are {len(takes)} takes of {name}; record {LEAST_TAKES}.")
        for place, (_, path) in enumerate(sorted(takes)):
            samples = np.pad(_read(path, 0.05), MARGIN)
            take = Utterance(
                name.split("_")[0], samples + ROOM_TONE * random.normal(size=len(samples))
            )
            splits[np.searchsorted(_cuts(len(takes)), place, "right")].utterances.append(take)
    return splits


def add_noise(
    samples: np.ndarray, noise: np.ndarray, decibels: float, random: np.random.Generator
) -> np.ndarray:
    """With a stretch of `noise` so many dB under the word, whose level is 1."""
    stretch = noise.take(random.integers(len(noise)) + np.arange(len(samples)), mode="wrap")
    return samples + stretch / (stretch.std() + 1e-9) * 10 ** (-decibels / 20)


def _noisy_set(
    takes: Sequence[Utterance],
    noises: Sequence[np.ndarray],
    decibels: float,
    random: np.random.Generator,
    other_channel: bool = False,
) -> FeatureSet:
    """Every take once, each in one of the noises."""
    noisy = [
        add_noise(take.samples, noises[int(random.integers(len(noises)))], decibels, random)
        for take in takes
    ]
    features = [mfcc(sosfilt(CHANNEL, each) if other_channel else each) for each in noisy]
    return FeatureSet([take.word for take in takes], features)


def accuracy(
    words: Mapping[str, WordHmm], method: ModelSet | None, feature_set: FeatureSet
) -> float:
    """The percentage of the words that are recognised after mapping."""
    size = feature_set.features[0].shape[1]
    mapped = method.predict(feature_set.features, complete=True) if method else feature_set.features
    complete = [with_dynamics(each, WINDOWS) if each.shape[1] == size else each for each in mapped]
    recognised = np.array([recognise(words, each) for each in complete])
    return 100 * float(np.mean(recognised == feature_set.words))


def feature_error(method: ModelSet | None, noisy: Sequence[FeatureSet], clean: FeatureSet) -> float:
    """The RMSE of the mapped MFCCs, in standard deviations of the clean ones."""
    features = [each for feature_set in noisy for each in feature_set.features]
    wanted = np.vstack(clean.features)
    mapped = np.vstack(method.predict(features) if method else features)
    errors = (mapped.reshape(len(noisy), *wanted.shape) - wanted) / wanted.std(axis=0)
    return float(np.sqrt((errors**2).mean()))


def _recogniser(clean: FeatureSet, jobs: int, progress: Progress) -> dict[str, WordHmm]:
    takes = defaultdict(list)
    for word, features in zip(*clean, strict=True):
        takes[word].append(with_dynamics(features, WINDOWS))
    words = in_parallel(train_word, list(takes.values()), jobs, progress, "Training the recogniser")
    tie_and_floor(words, np.vstack([np.vstack(each) for each in takes.values()]).var(axis=0))
    return dict(zip(takes, words, strict=True))


def _clean(takes: Sequence[Utterance]) -> FeatureSet:
    return FeatureSet([take.word for take in takes], [mfcc(take.samples) for take in takes])


def _plot(results: Sequence[Result]) -> Figure:
    figure = Figure(figsize=(14, 4), layout="constrained")
    bars, *panels = figure.subplots(1, 1 + len(SET_WEIGHTS))
    plot_bars(bars, results, "average", "Average word accuracy, %")
    values = {(method, condition): value for method, condition, value in results}
    titles = ("Seen noise", "Unseen noise", "Another channel")
    for axes, name, title in zip(panels, SET_WEIGHTS, titles, strict=True):
        for method in dict.fromkeys(result.method for result in results):
            points = [values[method, f"{name}-{each}dB"] for each in TEST_DECIBELS]
            axes.plot(TEST_DECIBELS, points, "o-", label=method)
        axes.set(title=title, xlabel="Signal to noise, dB", ylim=(0, 100))
    panels[0].legend()
    return figure


def run(corpus: Path | None, out: Path, jobs: int, progress: Progress) -> list[Result]:
    if corpus is None:
        raise LivevcError("This experiment needs digits and noise; pass --corpus.")
    test, development, train = read_corpus(corpus)
    seen = (len(train.noises) + 1) // 2
    random = np.random.default_rng(1)
    clean = _clean(train.utterances)
    words = _recogniser(clean, jobs, progress)
    conditions = [
        Pairs(_noisy_set(train.utterances, [noise], decibels, random).features, clean.features)
        for noise in train.noises[:seen]
        for decibels in TRAINING_DECIBELS
    ]
    tuning = [
        _noisy_set(development.utterances, development.noises[:seen], each, random)
        for each in TEST_DECIBELS
    ]

    def score(
        method: ModelSet | None, feature_sets: Sequence[FeatureSet], stage: str
    ) -> list[float]:
        return in_parallel(partial(accuracy, words, method), feature_sets, jobs, progress, stage)

    search = Search(conditions, SETTINGS, MIXTURES, TRAJECTORIES, jobs, progress)
    methods = search.best_methods(lambda method: -sum(score(method, tuning, "Choosing settings")))
    sets = test.noises[:seen], test.noises[seen:], [test.noises[0], test.noises[seen]]
    feature_sets = {
        f"{name}-{decibels}dB": _noisy_set(
            test.utterances, noises, decibels, random, name == "set-c"
        )
        for name, noises in zip(SET_WEIGHTS, sets, strict=True)
        for decibels in TEST_DECIBELS
    }
    reference = _clean(test.utterances)
    set_a = list(feature_sets.values())[: len(TEST_DECIBELS)]
    results = [Result(NONE, "clean", accuracy(words, None, reference))]
    for name, method in ({NONE: None} | methods).items():
        scores = score(method, list(feature_sets.values()), f"Recognising with {name}")
        by_set = np.reshape(scores, (len(SET_WEIGHTS), -1)).mean(axis=1)
        values = {"average": np.average(by_set, weights=list(SET_WEIGHTS.values()))}
        values |= dict(zip([*SET_WEIGHTS, *feature_sets], [*by_set, *scores], strict=True))
        values["set-a-feature-rmse"] = feature_error(method, set_a, reference)
        results += [Result(name, condition, float(value)) for condition, value in values.items()]
    write_settings(out, methods)
    write_results(out, results, _plot(results))
    return results
