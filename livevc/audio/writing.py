"""Writing sound to a file, through PyAV, with the picture of another if there is one."""

import math
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path

import av
import numpy as np
from av.container import OutputContainer

from livevc.audio.copying import Copier
from livevc.audio.formats import USUAL, Codec, Encoding, check_length
from livevc.errors import LivevcError
from livevc.storage import atomic_write


def as_frame(block: np.ndarray, layout: str, sample_rate: int, start: int) -> av.AudioFrame:
    """From float32 of shape (samples,) or (samples, channels)."""
    frame = av.AudioFrame.from_ndarray(block.reshape(1, -1), format="flt", layout=layout)
    frame.sample_rate = sample_rate
    frame.pts = start
    return frame


def _rate_for(codec: Codec, sample_rate: int) -> int:
    """A lossy codec that lacks the rate gets the next higher one that it has."""
    rates = sorted(av.Codec(codec.name, "w").audio_rates or [sample_rate])
    return next((rate for rate in rates if rate >= sample_rate), rates[-1])


def _open(path: Path, rate: int) -> OutputContainer:
    # bitexact leaves out the encoder's version and random serial numbers, so files repeat.
    options = {"fflags": "+bitexact"}
    if path.suffix.lower() == ".wav":
        options["rf64"] = "auto"  # past 4 GB
    elif path.suffix.lower() in (".m4a", ".mp4", ".mov"):
        options["movie_timescale"] = str(rate)  # or its length would be in whole milliseconds
    return av.open(str(path.absolute()), "w", container_options=options)


def _add_sound(container: OutputContainer, codec: Codec, rate: int, layout: str) -> av.AudioStream:
    # At these bitrates AAC's quick search is as good as its slow one.
    options = {"aac_coder": "fast"} if codec.name == "aac" and codec.bitrate >= 3 * rate else {}
    stream = container.add_stream(codec.name, rate, options, layout=layout)
    assert isinstance(stream, av.AudioStream)
    if codec.bitrate:
        stream.bit_rate = codec.bitrate
    elif codec.name in ("flac", "alac"):
        # They take 24 bits as the top of 32.
        stream.format = ("s16" if codec.bits == 16 else "s32") + "p" * (codec.name == "alac")
    return stream


def _fill(
    container: OutputContainer,
    stream: av.AudioStream,
    frames: Iterable[av.AudioFrame],
    copier: Copier | None,
) -> None:
    def write(frame: av.AudioFrame | None) -> None:
        seconds = frame.pts / frame.sample_rate if frame and frame.pts is not None else math.inf
        container.mux(stream.encode(frame))
        for packet in copier.packets_until(seconds) if copier else ():
            container.mux(packet)

    # AAC takes as long as converting does, so a frame is encoded while the next is made.
    with ThreadPoolExecutor(1, "livevc encoding") as thread:
        writing = thread.submit(container.start_encoding)
        writing.result()  # what the format refuses is told before any work
        for frame in chain(frames, [None]):
            writing.result()
            writing = thread.submit(write, frame)
        writing.result()


def write_audio(
    path: Path,
    blocks: Iterable[np.ndarray],
    sample_rate: int,
    encoding: Encoding = USUAL,
    layout: str = "mono",
    copier: Copier | None = None,
) -> None:
    """Write float32 blocks atomically, as they come, in the format that the suffix names."""
    channels = av.AudioLayout(layout).nb_channels
    codec = encoding.codec(path, sample_rate, channels)
    rate = _rate_for(codec, sample_rate)

    def frames() -> Iterator[av.AudioFrame]:
        written = 0
        for block in filter(len, blocks):
            yield as_frame(block, layout, sample_rate, written)
            written += len(block)
            check_length(codec, written, sample_rate, channels)

    with atomic_write(path) as draft:
        try:
            with _open(draft, rate) as container:
                if copier:
                    copier.add_earlier_streams(container)
                stream = _add_sound(container, codec, rate, layout)
                if copier:
                    copier.add_later_streams(container, stream)
                _fill(container, stream, frames(), copier)
        except (av.error.ArgumentError, av.InvalidDataError, av.error.PatchWelcomeError) as error:
            raise LivevcError(
                f"Cannot write {path}: its format refuses the picture or the channels "
                f"({error.strerror}); write .mkv or .wav."
            ) from error
