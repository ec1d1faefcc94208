"""The speech that is judged: as it is, or converted as a live listener would hear it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from livevc.audio.files import read_audio
from livevc.audio.writing import write_audio
from livevc.constants import ANALYSIS_RATE
from livevc.dsp.resample import resample
from livevc.errors import LivevcError
from livevc.files.enrolment import adapt_to_files
from livevc.files.offline import convert
from livevc.files.single_file import open_recording
from livevc.progress import Progress, track
from livevc.training.speech import LONGEST_SENTENCE_SECONDS
from livevc.voice.profile import Profile
from livevc.voice.voice import Voice


def speaker_of(path: Path) -> str:
    """The name of the folder that holds the recording."""
    return path.absolute().parent.name


def read_sentence_as_recorded(path: Path) -> tuple[np.ndarray, int]:
    """It may be silent: a converter that loses a sentence must be judged for that."""
    if open_recording(path).seconds > LONGEST_SENTENCE_SECONDS:
        raise LivevcError(
            f"{path} is too long for one sentence; cut it to {LONGEST_SENTENCE_SECONDS} s or less."
        )
    samples, sample_rate = read_audio(path)
    if not len(samples):
        raise LivevcError(f"{path} is empty; remove it.")
    return np.nan_to_num(samples, posinf=0, neginf=0), sample_rate


def read_for_judging(path: Path) -> np.ndarray:
    return resample(*read_sentence_as_recorded(path), ANALYSIS_RATE)


def adaptation_speech(paths: Sequence[Path], others: Sequence[Path]) -> dict[str, list[Path]]:
    """For each speaker in `paths`, their recordings among `others`."""
    speakers = dict.fromkeys(map(speaker_of, paths))
    if len(speakers) == len(set(map(speaker_of, others))) == 1:
        return {speaker: list(others) for speaker in speakers}
    found = {name: [path for path in others if speaker_of(path) == name] for name in speakers}
    for name, recordings in found.items():
        if not recordings:
            raise LivevcError(
                f"There is no speech by {name} to adapt on; add some, in a folder called {name}."
            )
    return found


def convert_for_judging(
    paths: Sequence[Path],
    voice: Voice,
    profile: Profile,
    adapt_on: Sequence[Path],
    outputs: dict[Path, Path],
    progress: Progress,
    **options: Any,
) -> dict[Path, np.ndarray]:
    """Each recording starts from its speaker's profile, and is saved if `outputs` has a place.

    The options are those of `livevc.convert`.
    """
    speech = adaptation_speech(paths, adapt_on) if adapt_on else {}
    profiles = {
        speaker: adapt_to_files(speech[speaker], voice, profile)
        for speaker in track(progress, "Adapting", list(speech))
    }
    converted = {}
    for path in track(progress, "Converting", paths):
        samples, sample_rate = read_sentence_as_recorded(path)
        samples = convert(
            samples,
            sample_rate,
            voice,
            streaming=not voice.files_only,
            profile=profiles.get(speaker_of(path), profile),
            **options,
        )
        if path in outputs:
            write_audio(outputs[path], [samples], sample_rate)
        converted[path] = resample(samples, sample_rate, ANALYSIS_RATE)
    return converted
