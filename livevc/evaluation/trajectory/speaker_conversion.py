"""The trajectory paper's speaker conversion: one speaker to another, by mel-cepstral distortion."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure

from livevc.constants import ANALYSIS_RATE, ENERGY, LAGS, MAPPED
from livevc.errors import LivevcError
from livevc.evaluation.results import Result, write_results
from livevc.evaluation.trajectory.model_selection import (
    NONE,
    ModelSet,
    Pairs,
    Search,
    fit_one,
    new_model,
    plot_bars,
    write_settings,
)
from livevc.mapping import BACKWARD_DELTA, Mapper, with_dynamics
from livevc.mapping.dtw import distortion
from livevc.mapping.mlpg import generate_with_lag
from livevc.mapping.trajectory import LOOSE, TIGHT
from livevc.progress import Progress, in_parallel
from livevc.training.analysis import Analysis
from livevc.training.parallel.train import read_sentence
from livevc.training.phones import (
    align_phones,
    find_labels,
    frame_labels,
    read_labels,
    read_prompts,
    sphinx,
)
from livevc.training.speech import sentences_in
from livevc.training.world import analyse

MOST_TRAINING, TESTED = 593, 40  # the paper's split of the whole of ARCTIC
SETTINGS = {"covariance": "full", "align": True, "steps": 12, "prior_frames": 300}
MIXTURES = (128,)
TRAJECTORIES = ({"precision_limit": TIGHT}, {"precision_limit": LOOSE})
# Each is one change to the GMMs, tried with diagonal blocks, which train ten times as fast.
VARIANTS: dict[str, dict[str, Any]] = {
    "diagonal": {},
    "diagonal-joint": {"likelihood": "joint", "posteriors": "pair", "precision_limit": LOOSE},
    "diagonal-aligned-once": {"realignments": 0},
    "diagonal-low-delay": {"windows": BACKWARD_DELTA},
}


class SentenceFiles(NamedTuple):
    """One sentence's files. `phones` is the source's .lab file, or else any text."""

    source: Path
    target: Path
    phones: Path | str


class Sentence(NamedTuple):
    source: Analysis
    target: Analysis
    labels: np.ndarray


def _shared(source: Path, target: Path) -> list[tuple[Path, Path]]:
    theirs = sentences_in(target)
    return [(path, theirs[name]) for name, path in sentences_in(source).items() if name in theirs]


def _with_phones(pairs: Sequence[tuple[Path, Path]], prompts: Path) -> list[SentenceFiles]:
    texts = read_prompts(prompts) if prompts.is_file() else {}
    return [
        SentenceFiles(source, target, find_labels(source) or texts.get(source.stem, ""))
        for source, target in pairs
    ]


def _two_speakers(parent: Path) -> tuple[Path, Path]:
    """ARCTIC's pair if it is there, or else the only two, in the order of their names."""
    folders = sorted(path for path in parent.glob("[!.]*") if path.is_dir())
    arctic = [each for each in folders if re.fullmatch(r"(cmu_us_)?(bdl|slt)(_arctic)?", each.name)]
    found = arctic if len(arctic) == 2 else folders
    if len(found) != 2:
        raise LivevcError(
            f"{parent} holds {len(found)} folders, and not two speakers'; "
            "name them with --source and --target."
        )
    return found[0], found[1]


def speaker_folders(corpus: Path | tuple[Path, Path]) -> tuple[Path, Path]:
    if isinstance(corpus, tuple):
        return corpus[0].absolute(), corpus[1].absolute()
    corpus = corpus / "arctic" if (corpus / "arctic").is_dir() else corpus
    return _two_speakers((corpus / "train" if (corpus / "train").is_dir() else corpus).absolute())


def find_sentences(
    source: Path, target: Path
) -> tuple[list[SentenceFiles], list[SentenceFiles], list[SentenceFiles]]:
    """The training, development and test splits. Development is the last tenth of training."""
    folders = source, target
    tests = [
        each.parents[1] / "test" / each.name for each in folders if each.parent.name == "train"
    ]
    pairs = _shared(*(each / "wav" if (each / "wav").is_dir() else each for each in folders))
    if len(tests) == 2 and all(map(Path.is_dir, tests)):
        train, test = pairs, _shared(*tests)
    else:
        trained = len(pairs) - min(TESTED, -(-len(pairs) // 5))
        train, test = pairs[:trained][:MOST_TRAINING], pairs[trained:]
    if len(train) < 3 or not test:
        raise LivevcError(
            f"{source} and {target} share {len(train)} training and {len(test)} test sentences; "
            "at least 3 and 1 must have the same file names."
        )
    places = (
        source / "etc" / "txt.done.data",
        *(each / "prompts.txt" for each in source.parents[:2]),
    )
    prompts = next(filter(Path.is_file, places), places[0])
    kept = len(train) * 9 // 10
    sentences = _with_phones(train, prompts)
    return sentences[:kept], sentences[kept:], _with_phones(test, prompts)


def _analyse(files: SentenceFiles) -> Sentence:
    samples = read_sentence(files.source)
    if isinstance(files.phones, Path):
        phones = read_labels(files.phones, len(samples) / ANALYSIS_RATE)
    else:
        phones = align_phones(samples, files.phones)
    source = analyse(samples, with_aperiodicity=False)
    target = analyse(read_sentence(files.target), with_aperiodicity=False)
    return Sentence(source, target, frame_labels(phones, len(source.pitch)))


def _features(analysis: Analysis) -> np.ndarray:
    """c1 to c24, then the log amplitude, which stands for c0."""
    return np.column_stack([analysis.sounds[:, :MAPPED], analysis.levelled()[:, ENERGY] / 2])


def _distortion(
    sentences: Sequence[Sentence], predict: Callable[[list[np.ndarray]], list[np.ndarray]]
) -> float:
    mapped = predict([_features(each.source) for each in sentences])
    distortions = [
        distortion(ours[each.source.loud, :MAPPED], each.target.loud_cepstra)
        for ours, each in zip(mapped, sentences, strict=True)
    ]
    return float(np.mean(distortions))


def _fit_variant(job: tuple[Mapping[str, Any], Pairs]) -> tuple[Mapper, Mapper]:
    settings, pairs = job
    dynamic = fit_one((new_model("gmm-dynamic", settings), pairs, None))
    return dynamic, fit_one((new_model("trajectory-gmm", settings), pairs, dynamic))


def _predict_with_lag(model: Mapper, sources: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Mapped by the live engine's recursion, at its default lag."""
    fitted = model.fitted
    mapped = []
    for features in (with_dynamics(each, BACKWARD_DELTA) for each in sources):
        frames = fitted.regression.predict(features, fitted.states.posteriors(features, None))
        mapped.append(generate_with_lag(*frames, LAGS["default"]))
    return mapped


def _variants(
    search: Search, methods: Mapping[str, ModelSet], test: Sequence[Sentence]
) -> Iterator[Result]:
    """What each choice in the method is worth. None of them feeds back into the settings."""
    for name in ("gmm-dynamic", "trajectory-gmm"):
        for estimate in ("mmse", "viterbi"):
            model = copy(methods[name].models[0]).set_params(estimate=estimate)
            yield Result(name, f"test-{estimate}", _distortion(test, model.predict))
    labels = [each.labels for each in test]
    for name in ("hmm-dynamic", "trajectory-hmm"):
        predict = partial(methods[name].models[0].predict, labels=labels)
        yield Result(name, "test-with-labels", _distortion(test, predict))
    chosen = methods["gmm-dynamic"].models[0].get_params()
    common = {**SETTINGS, **chosen, "covariance": "diagonal", "precision_limit": TIGHT}
    work = [(common | settings, search.conditions[0]) for settings in VARIANTS.values()]
    fitted = in_parallel(_fit_variant, work, search.jobs, search.progress, "Training the variants")
    for variant, models in zip(VARIANTS, fitted, strict=True):
        for model in models:
            # A variant of trajectory training alone says nothing of the dynamic model.
            if not VARIANTS[variant].keys() <= model.get_params().keys():
                continue
            live = model.windows == BACKWARD_DELTA
            mcd = _distortion(test, partial(_predict_with_lag, model) if live else model.predict)
            yield Result(model.name, f"test-{variant}", mcd)


def run(
    corpus: Path | tuple[Path, Path] | None, out: Path, jobs: int, progress: Progress
) -> list[Result]:
    if corpus is None:
        raise LivevcError("This experiment needs two speakers; pass --source and --target.")
    source, target = speaker_folders(corpus)
    splits = find_sentences(source, target)
    model_labelled = any(isinstance(each.phones, str) for split in splits for each in split)
    if model_labelled:
        sphinx()
    train, development, test = (
        in_parallel(_analyse, split, jobs, progress, f"Analysing the {name} sentences")
        for name, split in zip(("training", "development", "test"), splits, strict=True)
    )
    pairs = Pairs(
        [_features(each.source) for each in train],
        [_features(each.target) for each in train],
        [each.labels for each in train],
    )
    search = Search([pairs], SETTINGS, MIXTURES, TRAJECTORIES, jobs, progress)
    methods = search.best_methods(lambda method: _distortion(development, method.predict))
    predictors = {NONE: list} | {name: method.predict for name, method in methods.items()}
    results = [
        Result(name, condition, _distortion(sentences, predict))
        for condition, sentences in (("test", test), ("development", development))
        for name, predict in predictors.items()
    ]
    results += _variants(search, methods, test)
    figure = Figure(figsize=(8, 4), layout="constrained")
    plot_bars(figure.subplots(), results, "test", "Mel-cepstral distortion, dB")
    phones = "model-labelled phones" if model_labelled else "the corpus's own phone labels"
    figure.suptitle(
        f"{source.name} to {target.name}: {len(test)} test sentences, {phones}", parse_math=False
    )
    write_settings(out, methods)
    write_results(out, results, figure)
    return results
