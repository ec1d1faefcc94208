"""`livevc convert` with `-` for standard input or output."""

import errno
import os
import signal
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from io import BufferedIOBase
from pathlib import Path
from typing import Any, cast

import numpy as np

from livevc.audio.formats import Encoding
from livevc.audio.pcm import MOST_CHANNELS, SAMPLE_BYTES, Pcm
from livevc.audio.pipes import AudioPipe, write_pipe
from livevc.audio.writing import write_audio
from livevc.cli.terminal import tell
from livevc.errors import LivevcError
from livevc.files.editing import Edit
from livevc.files.offline import convert_blocks
from livevc.files.single_file import converted_blocks, open_recording
from livevc.voice.voice import Voice

# Windows reports a pipe that its reader has closed as an invalid argument.
READER_GONE = (errno.EPIPE, errno.ECONNRESET, errno.EINVAL)
STOP_SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]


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
    reading = _status(source, sys.stdin)
    writing = _status(destination, sys.stdout)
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
    # With no buffer, nothing is left to flush to a reader that has stalled or gone.
    try:
        with open(sys.stdout.fileno(), "wb", buffering=0, closefd=False) as stream:
            write_pipe(stream, blocks, sample_rate, raw)
    except OSError as error:
        if error.errno not in READER_GONE:
            raise LivevcError(f"Cannot write standard output: {error.strerror}.") from error


def _record(path: Path, blocks: Iterable[np.ndarray], sample_rate: int, encoding: Encoding) -> None:
    """A pipe cannot be read again, so after a signal or a failed read the file keeps what came."""
    samples = 0
    stop: BaseException | None = None

    def end_input(*_signal: object) -> None:
        nonlocal stop
        stop = KeyboardInterrupt()
        # The read that was interrupted is tried again, and finds the end.
        with Path(os.devnull).open("rb") as nothing:
            os.dup2(nothing.fileno(), sys.stdin.fileno())

    def until_stopped(handlers: ExitStack) -> Iterator[np.ndarray]:
        nonlocal samples, stop
        try:
            for block in filter(len, blocks):
                if not samples:  # until now there was nothing to keep
                    for number in STOP_SIGNALS:
                        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                            before = signal.signal(number, end_input)
                            handlers.callback(signal.signal, number, before)
                samples += len(block)
                yield block
        except LivevcError as error:
            if not samples:
                raise
            stop = error

    with ExitStack() as handlers:
        write_audio(path, until_stopped(handlers), sample_rate, encoding)
    if stop:
        tell(f"Stopped early. The first {samples / sample_rate:.1f} s are in {path}.")
        raise stop


def convert_pipe(arguments: Namespace, voice: Voice, edit: Edit, options: dict[str, Any]) -> None:
    _check(arguments)
    if arguments.source:
        file = open_recording(arguments.source, edit.part)
        _write_output(
            converted_blocks(file, voice, edit, **options), file.sample_rate, arguments.format
        )
        tell(file.describe_losses())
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
        bits = 8 * SAMPLE_BYTES[pipe.pcm.encoding]
        _record(arguments.destination, blocks, rate, replace(edit.encoding, input_bits=bits))
    else:
        _write_output(blocks, rate, arguments.format if pipe.is_wav else pipe.pcm.encoding)
