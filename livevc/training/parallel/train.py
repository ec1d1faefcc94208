"""The papers' way to a voice: several people and the target, all reading the same sentences."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from livevc.adaptation import fit_adaptable, fit_joint_gmm
from livevc.adaptation.training import check_speaker_count
from livevc.constants import ANALYSIS_RATE, FEATURES, FRAME_RATE, MAPPED
from livevc.encoders.linear import LinearEncoder, splice
from livevc.errors import LivevcError
from livevc.progress import Progress, in_parallel, quiet
from livevc.training.analysis import Analysis, analyse
from livevc.training.calibration import UNCALIBRATED, Pair, calibrate, speaker_trials
from livevc.training.parallel.options import Options
from livevc.training.parallel.projection import (
    Aligned,
    Sentence,
    align_speaker,
    fit_projection,
    wanted_outputs,
)
from livevc.training.phones import find_labels, frame_labels, read_labels, recognise_phones
from livevc.training.sequences import Reading, train_hmm, train_on_trajectories
from livevc.training.speech import (
    loud_frames,
    observe_speaker,
    read_sentence,
    sentences_in,
)
from livevc.training.timbre import high_band_of_files, mapped_cepstra, measure_timbre
from livevc.vocoders.plain import PlainVocoder
from livevc.voice.voice import About, Voice

LEAST_SECONDS = 10
FRAMES_FOR_A_MIXTURE, FRAMES_FOR_A_FULL_MIXTURE = 200, 3000
CALIBRATION_FOLDS = 3
GV_SENTENCES = 12
MARGIN_FRAMES = 10


@dataclass(frozen=True)
class TargetReading:
    """The target's reading of one sentence."""

    analysis: Analysis
    sentence: Sentence
    phones: np.ndarray | None


@dataclass(frozen=True)
class Prestored:
    """A source speaker, ready for training."""

    aligned: Aligned
    pairs: list[Pair]
    targets: list[TargetReading]


def _read_and_analyse(
    with_phones: bool, path: Path
) -> tuple[np.ndarray, Analysis, np.ndarray | None]:
    samples, labels = read_sentence(path), find_labels(path)
    analysis = analyse(samples)
    if not with_phones:
        return samples, analysis, None
    phones = (
        read_labels(labels, len(samples) / ANALYSIS_RATE) if labels else recognise_phones(samples)
    )
    return samples, analysis, frame_labels(phones, len(analysis.sounds))


def _prepare(job: tuple[list[Path], list[TargetReading]]) -> Prestored:
    paths, targets = job
    recordings = [read_sentence(path) for path in paths]
    louds = [loud_frames(samples) for samples in recordings]
    sentences = list(map(Sentence.of, recordings, observe_speaker(recordings), louds))
    wanted = [wanted_outputs(target.analysis) for target in targets]
    aligned = align_speaker(sentences, [target.sentence for target in targets], wanted)
    references = [target.analysis.loud_cepstra for target in targets]
    return Prestored(aligned, list(map(Pair, recordings, louds, references)), targets)


def _spoken(sentence: Sentence) -> slice:
    return slice(max(0, sentence.loud[0] - MARGIN_FRAMES), sentence.loud[-1] + MARGIN_FRAMES)


def _readings(speaker: Prestored, encoder: LinearEncoder) -> list[Reading]:
    return [
        Reading(
            encoder.project(splice(sentence.observations))["features"][_spoken(sentence)],
            target.analysis.sounds[_spoken(target.sentence), :MAPPED],
            None if target.phones is None else target.phones[_spoken(target.sentence)],
        )
        for sentence, target in zip(speaker.aligned.sentences, speaker.targets, strict=True)
    ]


def _fit_voice(
    speakers: Sequence[Prestored],
    progress: Progress,
    *,
    about: About,
    target: Sequence[Analysis],
    high_band: np.ndarray,
    options: Options,
) -> Voice:
    encoder = fit_projection([speaker.aligned for speaker in speakers])
    joint = [
        np.hstack(
            [
                encoder.project(each.aligned.cues())["features"],
                each.aligned.wanted[:, :FEATURES],
            ]
        )
        for each in speakers
    ]
    affordable = sum(map(len, joint)) // (
        FRAMES_FOR_A_FULL_MIXTURE if options.full else FRAMES_FOR_A_MIXTURE
    )
    mixtures = min(options.mixtures, max(1, affordable))
    gmm = fit_joint_gmm(joint, mixtures, full=options.full, seed=options.seed, progress=progress)
    # A voice stores no units, since its features are always mel-cepstra.
    model = replace(fit_adaptable(gmm, joint, options.method, progress), units=1.0)
    hmm = None
    if options.is_hmm:
        readings = [reading for each in speakers for reading in _readings(each, encoder)]
        hmm = train_hmm(model, readings, options.is_trajectory, options.seed, progress)
    elif options.is_trajectory:
        model = train_on_trajectories(
            model, [_readings(each, encoder) for each in speakers], progress
        )
    mapped = [
        mapped_cepstra(encoder.project(splice(sentence.observations)), model.unadapted, hmm)[
            sentence.loud
        ]
        for speaker in speakers
        for sentence in speaker.aligned.sentences[:GV_SENTENCES]
    ]
    timbre = measure_timbre(target, np.vstack(mapped))
    return Voice(about, encoder, model, timbre, PlainVocoder(high_band), UNCALIBRATED, hmm)


def _matching(
    target: Path, sources: Sequence[Path]
) -> tuple[dict[str, Path], list[dict[str, Path]]]:
    """The target's sentences that some source has read, and each source's share of them."""
    own, shared = sentences_in(target), []
    for folder in sources:
        if folder.resolve() == target.resolve():
            continue
        shared.append({name: path for name, path in sentences_in(folder).items() if name in own})
        if not shared[-1]:
            raise LivevcError(
                f"No file in {folder} has the name of one in {target}; "
                "give the same sentence the same file name."
            )
    if not shared:
        raise LivevcError("The sources name only the target; add another speaker's folder.")
    return {
        name: path for name, path in own.items() if any(name in each for each in shared)
    }, shared


def train_from_pairs(
    target: Path,
    sources: Sequence[Path],
    about: About,
    options: Options,
    *,
    jobs: int = -1,
    progress: Progress = quiet,
) -> Voice:
    """A voice with the linear encoder, from one folder for each speaker."""
    own, shared = _matching(target, sources)
    check_speaker_count(options.method, len(shared))
    read = in_parallel(
        partial(_read_and_analyse, options.is_hmm),
        list(own.values()),
        jobs,
        progress,
        "Analysing the target",
    )
    recordings, analyses = [each[0] for each in read], [each[1] for each in read]
    seconds = sum(int((each.loud & (each.pitch > 0)).sum()) for each in analyses) / FRAME_RATE
    if seconds < LEAST_SECONDS:
        raise LivevcError(
            f"A voice needs {LEAST_SECONDS} s of voiced speech that the sources also read; "
            f"{target} has {seconds:.0f} s."
        )
    louds = [analysis.loud for analysis in analyses]
    sentences = map(Sentence.of, recordings, observe_speaker(recordings), louds)
    targets = dict(
        zip(own, map(TargetReading, analyses, sentences, [each[2] for each in read]), strict=True)
    )
    work = [(list(each.values()), [targets[name] for name in each]) for each in shared]
    speakers = in_parallel(_prepare, work, jobs, progress, "Aligning the sources")
    high_band = high_band_of_files(own.values())
    fit = partial(_fit_voice, about=about, target=analyses, high_band=high_band, options=options)
    voice = fit(speakers, progress)
    folds = min(CALIBRATION_FOLDS, len(speakers))

    def try_unheard(fold: int) -> list[np.ndarray]:
        others = [each for index, each in enumerate(speakers) if index % folds != fold]
        stranger = fit(others, quiet) if len(others) > 1 else voice
        return [
            speaker_trials(stranger, each.pairs, (options.seed, fold), 1)
            for each in speakers[fold::folds]
        ]

    trials = in_parallel(try_unheard, range(folds), jobs, progress, "Calibrating the MCD estimate")
    return replace(voice, calibration=calibrate([each for fold in trials for each in fold]))
