"""Converting one audio file, a block at a time."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from livevc.audio.files import AudioFile, check_length, write_audio
from livevc.errors import LivevcError
from livevc.files.offline import convert_blocks
from livevc.progress import Progress, quiet
from livevc.stream.engine import check_sample_rate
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


def converted_blocks(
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
) -> str:
    """Write `destination` atomically, replacing it. The options are those of `livevc.convert`.

    Returns a line on what was missing from the source, which is empty if it was whole.
    """
    check_not_input(destination, [source])
    file = open_recording(source)
    check_length(destination, file.seconds * file.sample_rate, file.sample_rate)
    write_audio(destination, converted_blocks(file, voice, progress, **options), file.sample_rate)
    return file.describe_losses()
