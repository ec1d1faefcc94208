"""The training speech as one table of frames, speaker after speaker, cached on disk."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from livevc.constants import ANALYSIS_RATE, FRAME_RATE, HOP
from livevc.progress import Progress, each_in_parallel, in_parallel, one_thread
from livevc.storage import atomic_write
from livevc.training.analysis import Analysis
from livevc.training.speech import frame_power, read_speech, signal_to_noise, trimmed
from livevc.training.world import analyse, pitch_floor, track_pitch

# The teacher gives one frame for every four of ours.
TEACHER_STRIDE = 4
# Frame t starts at sample t * HOP. Its pitch is in Hz at that sample, and 0 where unvoiced.
SPEECH_FRAME = np.dtype(
    [("samples", np.float16, (HOP,)), ("pitch", np.float16), ("speaker", np.int32)]
)
LEVEL = 0.05  # RMS of every recording
# The mean log power of speech's loud frames lies this far under the log of its mean power.
LOUD_UNDER_MEAN = 0.6
LEAST_DECIBELS = 16  # over its noise; the labels of a noisier recording follow the noise
RECORDINGS_IN_A_PART = 150
MOST_TARGET_FRAMES, PIECE_FRAMES = 25 * 60 * FRAME_RATE, 20 * FRAME_RATE


def cached(path: Path, make: Callable[[], np.ndarray]) -> np.ndarray:
    """The array at `path`, which is made first if it is not there. This is how training resumes."""
    if not path.exists():
        array = make()
        with atomic_write(path) as partial:
            np.save(partial, array)
    return np.load(path, mmap_mode="r")


def folder_for(parent: Path, kind: str, *choices: object) -> Path:
    """Other choices get another folder, so a resumed run never mixes in stale results."""
    return parent / f"{kind}-{hashlib.sha256(repr(choices).encode()).hexdigest()[:8]}"


@dataclass(frozen=True)
class Speaker:
    name: str
    recordings: tuple[Path, ...]
    weight: float = 1.0  # how often a second of theirs is drawn
    few_sentences: bool = False  # many others read the same texts


@dataclass(frozen=True)
class Corpus:
    """It is small to send to another process, which maps the same file."""

    path: Path
    starts: np.ndarray  # (speakers + 1,) frames; a speaker with nothing usable has none

    def __reduce__(self) -> tuple[type, tuple[Path, np.ndarray]]:
        return Corpus, (self.path, self.starts)

    @cached_property
    def frames(self) -> np.ndarray:
        """Of SPEECH_FRAME."""
        return np.load(self.path, mmap_mode="r")

    def of(self, speaker: int) -> np.ndarray:
        return self.frames[self.starts[speaker] : self.starts[speaker + 1]]


def samples_of(frames: np.ndarray) -> np.ndarray:
    return frames["samples"].astype(np.float32).ravel()


def _speech_frames(number: int, speaker: Speaker) -> np.ndarray:
    recordings = []
    for samples in map(read_speech, speaker.recordings):
        if len(samples) < ANALYSIS_RATE // 4 or not frame_power(samples).any():
            continue
        if signal_to_noise(samples) >= LEAST_DECIBELS:
            samples = trimmed(samples - samples.mean())
            samples = np.pad(samples, (0, -len(samples) % (TEACHER_STRIDE * HOP)), "reflect")
            recordings.append(samples * (LEVEL / samples.std()))
    frames = np.zeros(sum(map(len, recordings)) // HOP, SPEECH_FRAME)
    if recordings:
        samples = np.concatenate(recordings)
        floor = pitch_floor(samples)
        frames["samples"] = samples.reshape(-1, HOP)
        frames["pitch"] = np.hstack(
            [track_pitch(each, floor, quick=True)[:-1] for each in recordings]
        )
        frames["speaker"] = number
    return frames


def _part(folder: Path, speakers: Sequence[tuple[int, Speaker]]) -> Path:
    path = folder / f"from-{speakers[0][0]}.npy"
    cached(path, lambda: np.concatenate([_speech_frames(*each) for each in speakers]))
    return path


def corpus_folder(work: Path, speakers: Sequence[Speaker]) -> Path:
    names = [(each.name, [path.name for path in each.recordings]) for each in speakers]
    return folder_for(work, "corpus", names)


def read_corpus(speakers: Sequence[Speaker], work: Path, jobs: int, progress: Progress) -> Corpus:
    folder = corpus_folder(work, speakers)

    def make() -> np.ndarray:
        parts: dict[int, list[tuple[int, Speaker]]] = {}
        counts = np.cumsum([len(speaker.recordings) for speaker in speakers])
        for number, speaker in enumerate(speakers):
            parts.setdefault(counts[number] // RECORDINGS_IN_A_PART, []).append((number, speaker))
        read = partial(_part, folder / "parts")
        paths = in_parallel(read, list(parts.values()), jobs, progress, "Reading the speech")
        return np.concatenate([np.load(path, mmap_mode="r") for path in paths])

    path = folder / "speech.npy"
    return Corpus(path, np.searchsorted(cached(path, make)["speaker"], range(len(speakers) + 1)))


def target_sounds(corpus: Corpus, speaker: int, jobs: int) -> Analysis:
    """WORLD's analysis of a speaker's first MOST_TARGET_FRAMES."""

    def make() -> np.ndarray:
        samples = samples_of(corpus.of(speaker)[:MOST_TARGET_FRAMES])
        pieces = np.split(samples, range(PIECE_FRAMES * HOP, len(samples), PIECE_FRAMES * HOP))
        parts = each_in_parallel(partial(analyse, floor=pitch_floor(samples)), pieces, jobs)
        return np.vstack([np.column_stack([part.sounds, part.pitch])[:-1] for part in parts])

    table = cached(corpus.path.with_name(f"world-{speaker}.npy"), make)
    return Analysis(table[:, :-1], table[:, -1])


def save_chunk(make: Callable[[int], np.ndarray], folder: Path, number: int) -> Path:
    """For `pool`'s processes, which then need no torch. A file is far quicker than their pipe."""
    path = folder / f"{number}.npy"
    with one_thread():
        np.save(path, make(number))
    return path
