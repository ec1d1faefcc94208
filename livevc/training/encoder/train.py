"""The whole training of voices with the learned encoder. Every stage resumes from `work`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from livevc.audio.files import find_recordings
from livevc.progress import Progress, in_parallel, quiet, track
from livevc.training.calibration import Pair, calibrate, speaker_trials
from livevc.training.corpus import Speaker, cached, folder_for, load_speaker
from livevc.training.encoder.assembly import assemble
from livevc.training.encoder.augmented_features import augmented_pass, pieces
from livevc.training.encoder.fitting import train_encoder, train_listener
from livevc.training.encoder.networks import EncoderNetwork
from livevc.training.encoder.recipe import Recipe
from livevc.training.encoder.teacher import Teacher
from livevc.training.encoder.training_targets import gather_targets
from livevc.training.loop import on_best_device
from livevc.training.speech import loud_frames, read_speech, sentences_in
from livevc.training.timbre import high_band_of_files
from livevc.training.world import analyse
from livevc.voice.voice import About, Voice

PRESTORED_SPEAKERS = 120
CALIBRATION_ROOMS = 3


def _make_pass(
    speakers: Sequence[Speaker], folder: Path, seed: int, number: int, first_frame: int = 0
) -> Path:
    path = folder / f"pass-{seed}-{number}.npy"
    samples = [speaker.samples for speaker in speakers]
    cached(path, lambda: augmented_pass(samples, (seed, number), first_frame))
    return path


def _train_network(
    training: list[Speaker],
    set_aside: list[Speaker],
    voices: list[Speaker],
    work: Path,
    recipe: Recipe,
    jobs: int,
    progress: Progress,
) -> tuple[EncoderNetwork, np.ndarray]:
    """The network, and its labels, (frames, voices, SOUND)."""
    names = [[each.cache.name for each in part] for part in (training, set_aside)]
    corpus = folder_for(work, "corpus", names, recipe.teacher, recipe.teacher_layer)
    make = partial(_make_pass, training, corpus, recipe.seed)
    paths = in_parallel(make, range(recipe.passes), jobs, progress, "Augmenting the speech")
    passes = [np.load(path, mmap_mode="r") for path in paths]
    teacher = Teacher(recipe.teacher, recipe.teacher_layer)
    run = folder_for(corpus, "run", recipe, [each.name for each in voices])
    with on_best_device():
        targets = gather_targets(training, set_aside, voices, teacher, corpus, progress)
        first_frame = targets.validation_frames.start
        validation = np.load(
            _make_pass(set_aside, corpus / "validation", recipe.seed, 0, first_frame)
        )
        listener = train_listener(targets, recipe, run / "listener.pt", progress)
        network = train_encoder(
            targets, passes, validation, listener, recipe, run / "encoder.pt", progress
        )
    return network, targets.labels.numpy(force=True)


def _pairs(source: Path, target: Path) -> list[Pair]:
    theirs, pairs = sentences_in(target), []
    for name, path in sentences_in(source).items():
        if name in theirs:
            samples, reference = read_speech(path), analyse(read_speech(theirs[name]), False)
            pairs.append(Pair(samples, loud_frames(samples), reference.loud_cepstra))
    return pairs


def _trials(voice: Voice, target: Path, seed: int, job: tuple[int, Path]) -> np.ndarray:
    return speaker_trials(voice, _pairs(job[1], target), (seed, job[0]), CALIBRATION_ROOMS)


def train_learned_voices(
    speakers: Sequence[Path],
    set_aside: Sequence[Path],
    targets: Mapping[Path, About],
    strangers: Sequence[Path],
    work: Path,
    recipe: Recipe,
    *,
    jobs: int = -1,
    progress: Progress = quiet,
) -> list[Voice]:
    """One voice for each target, on one trunk.

    Each path is one speaker's folder. `speakers`, which include the targets, may say anything.
    So may those that are `set_aside`, on which the losses are validated.
    `strangers` read some of the targets' sentences, and only calibrate the MCD estimate.
    """
    loaded = [
        load_speaker(folder, work) for folder in track(progress, "Reading the corpus", speakers)
    ]
    unheard = [load_speaker(folder, work) for folder in set_aside]
    chosen = [loaded[list(speakers).index(folder)] for folder in targets]
    network, labels = _train_network(loaded, unheard, chosen, work, recipe, jobs, progress)
    random = np.random.default_rng((recipe.seed, recipe.passes))
    prestored = list(islice(pieces(random, [each.samples for each in loaded]), PRESTORED_SPEAKERS))
    voices = []
    for index, (folder, about) in enumerate(targets.items()):
        voice = assemble(
            about,
            network.export(index),
            prestored,
            labels[:, index],
            chosen[index].analysis(True),
            high_band_of_files(find_recordings(folder)),
            recipe.mixtures,
            recipe.seed,
            progress,
        )
        attempt = partial(_trials, voice, folder, recipe.seed)
        trials = in_parallel(
            attempt, list(enumerate(strangers)), jobs, progress, f"Calibrating {about.name}"
        )
        voices.append(replace(voice, calibration=calibrate(trials)))
    return voices
