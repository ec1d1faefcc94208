"""Converting one recording or video, a block at a time."""

import math
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from livevc.audio.copying import Copier
from livevc.audio.decoding import open_container
from livevc.audio.files import AudioFile
from livevc.audio.formats import Encoding, check_length
from livevc.audio.part import WHOLE, Part, parse_time
from livevc.audio.writing import write_audio
from livevc.errors import LivevcError
from livevc.files.editing import PLAIN, Edit, replaced_channels, with_rest
from livevc.files.offline import convert_blocks
from livevc.progress import Progress, quiet
from livevc.storage import check_writable, real_path
from livevc.stream.engine import check_sample_rate
from livevc.voice.catalogue import DEFAULT_VOICE, load_voice
from livevc.voice.voice import Voice

REAL_VOICES = (
    "The output holds real voices: only the chosen part was converted, and the rest is as it was."
)


def open_recording(path: Path, part: Part = WHOLE) -> AudioFile:
    file = AudioFile(path, part)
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


def _reported(
    file: AudioFile, blocks: Iterable[np.ndarray], progress: Progress
) -> Iterator[np.ndarray]:
    seconds = 0.0
    progress("Converting", 0.0)
    for block in blocks:
        yield block
        seconds += len(block) / file.sample_rate
        progress("Converting", seconds / max(file.part_seconds, seconds, 1e-3))


def converted_blocks(
    file: AudioFile,
    voice: Voice,
    edit: Edit = PLAIN,
    progress: Progress = quiet,
    spool_folder: Path | None = None,
    **options: Any,
) -> Iterator[np.ndarray]:
    """The file's part in the voice, as mono. The options are those of `livevc.convert`."""
    rate = file.sample_rate
    blocks = _reported(file, convert_blocks(file.blocks, rate, voice, **options), progress)
    # A guest must not come out louder or quieter than the host who is kept.
    wanted = "input" if edit.keep_rest and edit.loudness is None else edit.loudness
    if wanted is None:
        yield from blocks
        return
    from livevc.audio.loudness import at_loudness, loudness  # SciPy's filters are slow to load

    if isinstance(wanted, str) and file.part.channel:
        wanted = loudness(file.blocks(), rate)
    elif isinstance(wanted, str):
        wanted = loudness(file.channels(file.part), rate, file.layout)
    if edit.keep_rest:
        wanted -= 10 * math.log10(len(replaced_channels(file.part, file.layout)))
    with tempfile.TemporaryFile(dir=spool_folder) as spool:
        yield from at_loudness(blocks, rate, wanted, spool)


def convert_to(
    source: Path,
    destination: Path,
    voice: Voice,
    edit: Edit = PLAIN,
    progress: Progress = quiet,
    **options: Any,
) -> str:
    """Write `destination` atomically, replacing it, and return what the user should know."""
    check_not_input(destination, [source])
    kind = edit.encoding.check(destination)
    file = open_recording(source, edit.part)
    rate = file.sample_rate
    with_tracks = bool(edit.keep_rest and edit.part.track and file.tracks > 1)
    if with_tracks and not kind.has_tracks:
        raise LivevcError(
            f"{destination.suffix} holds one track, so the others cannot be kept; write .mkv."
        )
    encoding = replace(edit.encoding, input_bits=file.bits)
    channels, seconds = (file.count, file.seconds) if edit.keep_rest else (1, file.part_seconds)
    check_length(encoding.codec(destination, rate, channels), seconds * rate, rate, channels)
    # Beside the output, since the system's temporary folder may be in memory.
    folder = real_path(destination).parent
    blocks = converted_blocks(file, voice, edit, progress, folder, **options)
    if edit.keep_rest:
        blocks = with_rest(file.channels(), blocks, edit.part, file.layout, rate)
    with ExitStack() as stack:
        copier = None
        if with_tracks or (kind.has_picture and file.has_picture):
            copied = Part(edit.part.track) if edit.keep_rest else edit.part
            container = stack.enter_context(open_container(source))
            copier = Copier(container, copied, kind.has_picture, with_tracks)
        layout = file.layout if edit.keep_rest else "mono"
        write_audio(destination, blocks, rate, encoding, layout, copier)
    return file.describe_losses()


def convert_file(
    source: Path | str,
    destination: Path | str,
    voice: Voice | str | Path = DEFAULT_VOICE,
    *,
    track: int | None = None,
    channel: int | None = None,
    start: float | str = 0.0,
    end: float | str = math.inf,
    keep_rest: bool = False,
    loudness: float | str | None = None,
    bits: int | None = None,
    bitrate: float | None = None,
    overwrite: bool = False,
    **options: Any,
) -> str:
    """Convert a recording or a video, as `livevc convert` does. Returns its warnings, if any.

    The keywords are that command's options; `start` and `end` are its `--from` and `--to`.
    """
    start, end = (parse_time(each) if isinstance(each, str) else each for each in (start, end))
    edit = Edit(Part(track, channel, start, end), keep_rest, loudness, Encoding(bits, bitrate))
    check_writable(Path(destination), overwrite)
    losses = convert_to(Path(source), Path(destination), load_voice(voice), edit, **options)
    return f"{losses} {REAL_VOICES * keep_rest}".strip()
