"""The trajectory paper's inversion: from acoustics to the articulators' movements, by RMSE."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from scipy.interpolate import make_interp_spline

from livevc.audio.files import find_recordings
from livevc.constants import ANALYSIS_RATE, ENERGY, FRAME_RATE
from livevc.errors import LivevcError
from livevc.evaluation.results import Result, write_results
from livevc.evaluation.trajectory import vocal_tract
from livevc.evaluation.trajectory.model_selection import (
    NONE,
    Pairs,
    Search,
    plot_bars,
    write_settings,
)
from livevc.progress import Progress, in_parallel
from livevc.training.parallel.train import read_sentence
from livevc.training.phones import find_labels, frame_labels, read_labels
from livevc.training.world import analyse

CEPSTRA = 13
LEAST_SENTENCES = 5
SETTINGS = {"covariance": "full"}
MIXTURES = (16, 32, 64, 128)
TRAJECTORIES = [
    {"posteriors": posteriors, "prior_frames": frames}
    for posteriors in ("source", "pair")
    for frames in (10, 100)
]
PLOTTED_CHANNELS = 4


class Sentence(NamedTuple):
    cepstra: np.ndarray  # (frames, CEPSTRA + 1)
    tracks: np.ndarray  # (frames, channels), in mm
    labels: np.ndarray  # (frames,)
    track_rate: float  # of the file, in rows a second


def _read_tracks(path: Path) -> np.ndarray:
    try:
        with path.open("rb") as file:
            tracks = np.lib.format.read_array(file)
    except (OSError, ValueError) as error:
        raise LivevcError(
            f"Cannot read {path} ({error}); save the tracks with numpy.save."
        ) from error
    if (
        tracks.ndim != 2
        or tracks.dtype.kind not in "fiu"
        or not 0 < tracks.shape[1] < len(tracks) > 3
    ):
        raise LivevcError(
            f"{path} is {tracks.dtype} of shape {tracks.shape}; save numbers as (frames, channels)."
        )
    if not (finite := np.isfinite(tracks).all(axis=1)).all():
        raise LivevcError(f"{path} has NaN or infinity in row {finite.argmin()}; fill in the gaps.")
    return tracks


def _analyse(job: tuple[Path, Path]) -> Sentence:
    recording, labels = job
    samples = read_sentence(recording)
    tracks = _read_tracks(recording.with_suffix(".npy"))
    seconds = len(samples) / ANALYSIS_RATE
    sounds = analyse(samples, with_aperiodicity=False).levelled()
    track_rate = len(tracks) / seconds
    places = np.minimum(np.arange(len(sounds)) / FRAME_RATE * track_rate, len(tracks) - 1)
    return Sentence(
        np.column_stack([sounds[:, :CEPSTRA], sounds[:, ENERGY] / 2]),
        make_interp_spline(np.arange(len(tracks)), tracks)(places),
        frame_labels(read_labels(labels, seconds), len(sounds)),
        track_rate,
    )


def read_corpus(recordings: Sequence[Path], jobs: int, progress: Progress) -> list[Sentence]:
    work = []
    for recording in recordings:
        labels = find_labels(recording)
        if labels is None or not recording.with_suffix(".npy").is_file():
            what, suffix = ("phone labels", ".lab") if labels is None else ("tracks", ".npy")
            raise LivevcError(f"{recording} has no {what}; put {recording.stem}{suffix} beside it.")
        work.append((recording, labels))
    if len(work) < LEAST_SENTENCES:
        raise LivevcError(f"Inversion needs {LEAST_SENTENCES} recordings; there are {len(work)}.")
    sentences = in_parallel(_analyse, work, jobs, progress, "Analysing the sentences")
    usual_rate = np.median([each.track_rate for each in sentences])
    channels = sentences[0].tracks.shape[1]
    for recording, each in zip(recordings, sentences, strict=True):
        if each.tracks.shape[1] != channels or abs(each.track_rate / usual_rate - 1) > 0.05:
            raise LivevcError(
                f"{recording.with_suffix('.npy')} has {each.tracks.shape[1]} channels at "
                f"{each.track_rate:.0f} rows a second, and others have {channels} at "
                f"{usual_rate:.0f}; make each file span its recording, with the same channels."
            )
    return sentences


def _pairs(sentences: Sequence[Sentence]) -> Pairs:
    cepstra, tracks, labels, _ = zip(*sentences, strict=True)
    return Pairs(cepstra, tracks, labels)


def mean_rmse(estimated: Sequence[np.ndarray], true: Sequence[np.ndarray]) -> float:
    """Each channel's root mean square error over all frames, averaged over the channels."""
    return float(np.sqrt(((np.vstack(estimated) - np.vstack(true)) ** 2).mean(axis=0)).mean())


def _plot(
    results: Sequence[Result],
    true: np.ndarray,
    estimated: Mapping[str, np.ndarray],
    simulated: bool,
) -> Figure:
    """The errors, beside the channels that move most in one sentence."""
    figure = Figure(figsize=(14, 7), layout="constrained")
    figure.suptitle("Simulation with VocalTractLab, not measurements" if simulated else "Inversion")
    left, right = figure.subfigures(1, 2, squeeze=False, width_ratios=(1, 2))[0]
    plot_bars(left.subplots(), results, results[0].condition, "RMSE on the test sentences, mm")
    channels = np.sort(np.argsort(-true.std(axis=0))[:PLOTTED_CHANNELS])
    seconds = np.arange(len(true)) / FRAME_RATE
    rows = right.subplots(len(channels), sharex=True, squeeze=False)[:, 0]
    for axes, channel in zip(rows, channels, strict=True):
        axes.plot(seconds, true[:, channel], "k", linewidth=2, label="true")
        for name, tracks in estimated.items():
            axes.plot(seconds, tracks[:, channel], linewidth=1, label=name)
        label = vocal_tract.CHANNELS[channel] if simulated else f"channel {channel}"
        axes.set_ylabel(f"{label}\nmm")
    rows[0].legend(ncols=1 + len(estimated), loc="lower center", bbox_to_anchor=(0.5, 1))
    rows[-1].set_xlabel("Seconds into the first test sentence")
    return figure


def run(corpus: Path | None, out: Path, jobs: int, progress: Progress) -> list[Result]:
    """In order of name, the last fifth is the test split and the tenth before it is development."""
    simulated = corpus is None
    recordings = vocal_tract.simulate(jobs, progress) if corpus is None else find_recordings(corpus)
    sentences = read_corpus(recordings, jobs, progress)
    first_test = len(sentences) * 4 // 5
    first_development = first_test - max(1, len(sentences) // 10)
    train = _pairs(sentences[:first_development])
    development = _pairs(sentences[first_development:first_test])
    test = _pairs(sentences[first_test:])
    search = Search([train], SETTINGS, MIXTURES, TRAJECTORIES, jobs, progress)
    methods = search.best_methods(
        lambda method: mean_rmse(method.predict(development.sources), development.targets)
    )
    mean_position = np.vstack(train.targets).mean(axis=0, keepdims=True)
    results = []
    for condition, split in (("test", test), ("development", development)):
        condition = f"simulated-{condition}" if simulated else condition
        results.append(Result(NONE, condition, mean_rmse([mean_position], split.targets)))
        results += [
            Result(name, condition, mean_rmse(method.predict(split.sources), split.targets))
            for name, method in methods.items()
        ]
    shown = {
        name: methods[name].predict(test.sources[:1])[0]
        for name in ("gmm-dynamic", "trajectory-gmm")
    }
    write_settings(out, methods)
    write_results(out, results, _plot(results, test.targets[0], shown, simulated))
    return results
