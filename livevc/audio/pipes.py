"""Audio on standard input and output. Whatever has come is passed on at once."""

from collections.abc import Iterable, Iterator
from io import BufferedIOBase, RawIOBase
from itertools import chain

import numpy as np

from livevc.audio.downmix import Downmix
from livevc.audio.pcm import WAV_MARKS, Pcm, decode_pcm, encode_pcm, read_wav_header, wav_header
from livevc.errors import LivevcError

MOST_SAMPLES = 4096  # of a backlog, that are converted before any is written
# How other kinds of file begin. Taken for raw samples, they would be noise.
OTHER_MARKS = (
    b"ID3",
    b"fLaC",
    b"OggS",
    b"FORM",
    b".snd",
    b".SoX",
    b"caff",
    b"riff",
    b"\x1aE\xdf\xa3",
)
MP4_MARK = b"ftyp"  # after four bytes of size


def _unreadable(reason: object) -> LivevcError:
    return LivevcError(
        f"Cannot read standard input ({reason}); send WAV, as `ffmpeg -i FILE -f wav -` does."
    )


class AudioPipe:
    """WAV, or if no header comes, samples as `raw` describes them."""

    def __init__(self, stream: BufferedIOBase, raw: Pcm) -> None:
        self._stream = stream
        self.pcm = raw
        try:
            self._start = stream.read(4)
            self.is_wav = self._start in WAV_MARKS
            if self.is_wav:
                self.pcm = read_wav_header(self._start, stream)
                self._start = b""
                return
            self._start += stream.read(4)
            if not self._start:
                raise ValueError("it is empty")
            if self._start.startswith(OTHER_MARKS) or self._start[4:] == MP4_MARK:
                raise ValueError("it is neither WAV nor raw samples")
        except (OSError, ValueError) as error:
            raise _unreadable(error) from error

    def blocks(self) -> Iterator[np.ndarray]:
        """Mono float32. They can be read once."""
        channels = decode_pcm(self._stream.read1, self.pcm, MOST_SAMPLES, self._start)
        try:
            yield from Downmix(self.pcm.layout, self.pcm.sample_rate).mix_stream(channels)
        except OSError as error:
            raise _unreadable(error) from error


def write_pipe(
    stream: RawIOBase, blocks: Iterable[np.ndarray], sample_rate: int, raw: str | None
) -> None:
    """Write mono float32 blocks as 16-bit WAV, or bare in the encoding `raw`."""
    samples = encode_pcm(blocks, Pcm(raw or Pcm.encoding, sample_rate))
    for data in samples if raw else chain([wav_header(sample_rate)], samples):
        while data:
            data = data[stream.write(data) :]
