"""The papers' way to a voice: several people and the target, all reading the same sentences."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from livevc.adaptation import fit_adaptable, fit_joint_gmm
from livevc.adaptation.training import check_speaker_count
from livevc.constants import ANALYSIS_RATE, FEATURES, FRAME_RATE, MAPPED
from livevc.errors import LivevcError
from livevc.progress import Progress, in_parallel, quiet
from livevc.stream.front_end import splice
from livevc.training.calibration import UNCALIBRATED, Pair, calibrate, speaker_trials
from livevc.training.options import Options
from livevc.training.phones import find_labels, frame_labels, read_labels, recognise_phones
from livevc.training.projection import (
    Aligned,
    Sentence,
    align_speaker,
    fit_projection,
    project,
    wanted_outputs,
)
from livevc.training.recordings import (
    loud_frames,
    observe_speaker,
    read_sentence,
    sentences_in,
)
from livevc.training.sequences import Reading, train_hmm, train_on_trajectories
from livevc.training.timbre import high_band_of_files, mapped_cepstra, measure_timbre
from livevc.training.world import Analysis, analyse, pyworld
from livevc.voice.front_ends import LinearFrontEnd
from livevc.voice.voice import About, Voice

LEAST_SECONDS = 10
FRAMES_FOR_A_MIXTURE, FRAMES_FOR_A_FULL_MIXTURE = 200, 3000
CALIBRATION_FOLDS = 3
GV_SENTENCES = 12
MARGIN_FRAMES = 10


@dataclass(frozen=True)
class Take:
    """The target's reading of one sentence."""

    analysis: Analysis
    sentence: Sentence
    phones: np.ndarray | None


@dataclass(frozen=True)
class Prestored:
    """A source speaker, ready for training."""

    aligned: Aligned
    pairs: list[Pair]
    takes: list[Take]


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


def _prepare(job: tuple[list[Path], list[Take]]) -> Prestored:
    paths, takes = job
    recordings = [read_sentence(path) for path in paths]
    louds = [loud_frames(samples) for samples in recordings]
    sentences = list(map(Sentence.of, recordings, observe_speaker(recordings), louds))
    wanted = [wanted_outputs(take.analysis) for take in takes]
    aligned = align_speaker(sentences, [take.sentence for take in takes], wanted)
    references = [take.analysis.loud_cepstra for take in takes]
    return Prestored(aligned, list(map(Pair, recordings, louds, references)), takes)


def _spoken(sentence: Sentence) -> slice:
    return slice(max(0, sentence.loud[0] - MARGIN_FRAMES), sentence.loud[-1] + MARGIN_FRAMES)


def _readings(speaker: Prestored, front_end: LinearFrontEnd) -> list[Reading]:
    return [
        Reading(
            project(front_end, splice(sentence.observations))[_spoken(sentence), :FEATURES],
            take.analysis.sounds[_spoken(take.sentence), :MAPPED],
            None if take.phones is None else take.phones[_spoken(take.sentence)],
        )
        for sentence, take in zip(speaker.aligned.sentences, speaker.takes, strict=True)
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
    front_end = fit_projection([speaker.aligned for speaker in speakers])
    joint = [
        np.hstack(
            [
                project(front_end, each.aligned.cues())[:, :FEATURES],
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
        readings = [reading for each in speakers for reading in _readings(each, front_end)]
        hmm = train_hmm(model, readings, options.is_trajectory, options.seed, progress)
    elif options.is_trajectory:
        model = train_on_trajectories(
            model, [_readings(each, front_end) for each in speakers], progress
        )
    mapped = [
        mapped_cepstra(project(front_end, splice(sentence.observations)), model.unadapted, hmm)[
            sentence.loud
        ]
        for speaker in speakers
        for sentence in speaker.aligned.sentences[:GV_SENTENCES]
    ]
    timbre = measure_timbre(target, np.vstack(mapped), high_band)
    return Voice(about, front_end, model, timbre, UNCALIBRATED, hmm)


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
    """A voice with the linear front end, from one folder for each speaker."""
    pyworld()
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
    takes = dict(zip(own, map(Take, analyses, sentences, [each[2] for each in read]), strict=True))
    work = [(list(each.values()), [takes[name] for name in each]) for each in shared]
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
