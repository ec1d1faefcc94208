"""Converting and adapting to audio files, a block at a time."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from livevc.audio.files import AudioFile, check_length, find_recordings, write_audio
from livevc.errors import LivevcError
from livevc.files.offline import convert_blocks, converter_for
from livevc.progress import Progress, quiet, track
from livevc.stream.pipeline import check_sample_rate
from livevc.voice.profile import Profile
from livevc.voice.voice import Voice


def open_recording(path: Path) -> AudioFile:
    file = AudioFile(path)
    try:
        check_sample_rate(file.sample_rate)
    except LivevcError as error:
        raise LivevcError(f"{path}: {error}") from error
    return file


def check_not_input(destination: Path, sources: Iterable[Path]) -> None:
    """Refuse an output that is one of the inputs, under any name or link."""
    if destination.exists() and any(
        each.exists() and each.samefile(destination) for each in sources
    ):
        raise LivevcError(f"{destination} is the input; name another file for the output.")


def converted(
    file: AudioFile, voice: Voice, progress: Progress = quiet, **options: Any
) -> Iterator[np.ndarray]:
    """The file's blocks in the voice. The options are those of `livevc.convert`."""
    seconds = 0.0
    progress("Converting", 0.0)
    for block in convert_blocks(file.blocks, file.sample_rate, voice, **options):
        yield block
        seconds += len(block) / file.sample_rate
        progress("Converting", seconds / max(file.seconds, seconds, 1e-3))


def convert_file(
    source: Path, destination: Path, voice: Voice, progress: Progress = quiet, **options: Any
) -> None:
    """Write `destination` atomically, replacing it. The options are those of `livevc.convert`."""
    check_not_input(destination, [source])
    file = open_recording(source)
    check_length(destination, file.seconds * file.sample_rate, file.sample_rate)
    write_audio(destination, converted(file, voice, progress, **options), file.sample_rate)


def files_among(paths: Sequence[Path]) -> list[Path]:
    """The files, with each folder replaced by its recordings."""
    return [each for path in paths for each in (find_recordings(path) if path.is_dir() else [path])]


def adapt_to_files(
    paths: Sequence[Path], voice: Voice, profile: Profile, progress: Progress = quiet
) -> Profile:
    """`profile` after hearing the recordings."""
    files = [open_recording(path) for path in paths]
    before, converter, rate = profile.seconds(voice), None, 0
    for file in track(progress, "Adapting", files):
        if converter is None or file.sample_rate != rate:
            converter, rate = (
                converter_for(voice, file.sample_rate, profile=profile),
                file.sample_rate,
            )
        converter.rehearse(file.blocks())
        profile = converter.profile
    if profile.seconds(voice) == before:
        raise LivevcError("No speech was heard in the recordings; use ones of someone talking.")
    return profile
