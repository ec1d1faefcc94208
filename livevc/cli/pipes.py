"""`livevc convert` with `-` for standard input or output."""

import errno
import os
import sys
from argparse import Namespace
from collections.abc import Iterable
from io import BufferedIOBase
from pathlib import Path
from typing import Any, cast

import numpy as np

from livevc.audio.files import write_audio
from livevc.audio.pcm import MOST_CHANNELS, SAMPLE_BYTES, Pcm
from livevc.audio.pipes import AudioPipe, write_pipe
from livevc.errors import LivevcError
from livevc.files.offline import convert_blocks
from livevc.files.recordings import converted, open_recording
from livevc.voice.voice import Voice

# Windows reports a pipe that its reader has closed as an invalid argument.
READER_GONE = (errno.EPIPE, errno.ECONNRESET, errno.EINVAL)


def _status(place: Path | None, stream: Any) -> os.stat_result | None:
    if place is None:
        return os.fstat(stream.fileno())
    return place.stat() if place.exists() else None


def _check(arguments: Namespace) -> None:
    source, destination = arguments.source, arguments.destination
    if destination is None and (not sys.stdout or sys.stdout.isatty()):
        raise LivevcError("Audio cannot go to a terminal; pipe it to a program, or name a file.")
    if source is None and (not sys.stdin or sys.stdin.isatty()):
        raise LivevcError("Audio cannot come from a terminal; pipe it in, or name a file.")
    reading, writing = _status(source, sys.stdin), _status(destination, sys.stdout)
    # A socket may be both ends, but it has no size.
    if reading and writing and reading.st_size and os.path.samestat(reading, writing):
        raise LivevcError("The output is the input; send it to another file.")
    if arguments.format not in (None, *SAMPLE_BYTES):
        raise LivevcError(
            f"There is no format {arguments.format!r}; choose from {', '.join(SAMPLE_BYTES)}."
        )
    if (arguments.channels or 1) > MOST_CHANNELS:
        raise LivevcError(f"{arguments.channels} channels are too many; use up to {MOST_CHANNELS}.")


def _open_input(arguments: Namespace) -> AudioPipe:
    raw = Pcm(
        arguments.format or Pcm.encoding,
        arguments.rate or Pcm.sample_rate,
        arguments.channels or Pcm.channels,
    )
    pipe = AudioPipe(cast(BufferedIOBase, sys.stdin.buffer), raw)
    for option, found in (("rate", pipe.pcm.sample_rate), ("channels", pipe.pcm.channels)):
        if getattr(arguments, option) not in (None, found):
            raise LivevcError(f"The input's WAV header says {found}; leave out --{option}.")
    if not (pipe.is_wav or arguments.format or arguments.rate or arguments.channels):
        print(
            f"The input has no WAV header, so it is taken as mono {raw.encoding} at "
            f"{raw.sample_rate} Hz. --format, --rate and --channels change that.",
            file=sys.stderr,
        )
    return pipe


def _write_output(blocks: Iterable[np.ndarray], sample_rate: int, raw: str | None) -> None:
    # Unlike sys.stdout, this is not flushed again, with a complaint, as Python exits.
    try:
        with open(sys.stdout.fileno(), "wb", closefd=False) as stream:
            write_pipe(stream, blocks, sample_rate, raw)
    except OSError as error:
        if error.errno not in READER_GONE:
            raise LivevcError(f"Cannot write standard output: {error.strerror}.") from error


def convert_pipe(arguments: Namespace, voice: Voice, options: dict[str, Any]) -> None:
    _check(arguments)
    if arguments.source:
        file = open_recording(arguments.source)
        _write_output(converted(file, voice, **options), file.sample_rate, arguments.format)
        return
    if voice.files_only:
        raise LivevcError(
            f"The voice {voice.name} has {voice.files_only}, so it cannot follow a pipe; "
            "name a file, or use another voice."
        )
    pipe = _open_input(arguments)
    rate = pipe.pcm.sample_rate
    blocks = convert_blocks(pipe.blocks, rate, voice, **options | {"streaming": True})
    if arguments.destination:
        write_audio(arguments.destination, blocks, rate)
    else:
        _write_output(blocks, rate, arguments.format if pipe.is_wav else pipe.pcm.encoding)
