"""Reading and writing audio files, through PyAV."""

import stat
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import wait
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TypeVar

import av
import numpy as np

from livevc.audio import BLOCK
from livevc.audio.decoding import Decoder, Losses, NoSoundError, open_container
from livevc.audio.downmix import Downmix
from livevc.audio.listing import Listing, list_folder
from livevc.audio.pcm import BIG_ENDIAN_WAV, Pcm, decode_pcm, read_wav_header
from livevc.errors import LivevcError
from livevc.progress import in_background
from livevc.storage import atomic_write

Result = TypeVar("Result")

CODECS = {
    ".wav": "pcm_s16le",
    ".flac": "flac",
    ".aif": "pcm_s16be",
    ".aiff": "pcm_s16be",
    ".mp3": "libmp3lame",
    ".m4a": "aac",
    ".ogg": "libopus",
    ".opus": "libopus",
}
AUDIO_SUFFIXES = {*CODECS, ".aac", ".aifc", ".amr", ".au", ".caf", ".m4b", ".mka", ".oga"}
AUDIO_SUFFIXES |= {".rf64", ".w64", ".wma"}
VIDEO_SUFFIXES = {".3gp", ".avi", ".flv", ".m4v", ".mkv", ".mov", ".mp4", ".mpg", ".webm", ".wmv"}
READABLE = AUDIO_SUFFIXES | VIDEO_SUFFIXES  # the usual names; a file with any other is tried too
LONGEST_AIFF = (1 << 30) - 64  # samples; its sizes are signed 32-bit counts of bytes
SIGNAL_POLL_SECONDS = 0.2


def _interruptibly(work: Callable[[], Result]) -> Result:
    """Python hears no signal while FFmpeg waits, as for a playlist, so FFmpeg gets a thread."""
    outcome = in_background(work)
    while not outcome.done():
        wait([outcome], SIGNAL_POLL_SECONDS)  # on Windows, Ctrl-C does not end a wait
    return outcome.result()


class AudioFile:
    """A recording that is read in mono float32 blocks, so its length costs no memory."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._pcm: Pcm | None = None  # set for big-endian WAV, which FFmpeg misreads
        self._losses = Losses()
        with self._reading():
            self.sample_rate, self.seconds = _interruptibly(self._rate_and_length)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (av.FFmpegError, OSError, ValueError) as error:
            reason = getattr(error, "strerror", None) or error
            raise LivevcError(
                f"Cannot read {self.path} as audio ({reason}); check the file."
            ) from error

    def _rate_and_length(self) -> tuple[int, float]:
        status = self.path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise ValueError("it is a folder, a pipe or a device")
        with self.path.open("rb") as file:
            if file.read(4) == BIG_ENDIAN_WAV:
                self._pcm = pcm = read_wav_header(BIG_ENDIAN_WAV, file)
                self._pcm_start = file.tell()
                return pcm.sample_rate, status.st_size / pcm.frame_bytes / pcm.sample_rate
        with open_container(self.path) as container:
            decoder = Decoder(self.path, container)
            return decoder.first_sample_rate(), decoder.seconds

    def _decode(self) -> Iterator[np.ndarray]:
        if self._pcm:
            downmix = Downmix(self._pcm.layout, self.sample_rate)
            with self.path.open("rb") as file:
                file.seek(self._pcm_start)
                yield from map(downmix.mix_block, decode_pcm(file.read, self._pcm, BLOCK))
            return
        with open_container(self.path) as container:
            decoder = Decoder(self.path, container)
            yield from decoder.blocks(self.sample_rate)
            self._losses = decoder.losses

    def blocks(self) -> Iterator[np.ndarray]:
        next_block = partial(next, self._decode(), None)
        with self._reading():
            while (block := _interruptibly(next_block)) is not None:
                yield block

    def describe_losses(self) -> str:
        """After a reading to the end, a line on what was missing. Empty if the file is whole."""
        losses = self._losses.describe()
        return losses and f"{self.path}: {losses}"


def _is_recording(path: Path) -> bool:
    """A file with a recording's name counts though it is broken, so that its fault is told."""
    if path.suffix.lower() in AUDIO_SUFFIXES:
        return True
    try:
        AudioFile(path)
    except LivevcError as error:
        is_silent_video = isinstance(error.__cause__, NoSoundError)
        return path.suffix.lower() in VIDEO_SUFFIXES and not is_silent_video
    return True


def list_recordings(folder: Path, outputs: Path | None = None) -> Listing:
    """The files with sound in a folder and below it, but for hidden ones and those in `outputs`."""
    if not folder.is_dir():
        raise LivevcError(f"{folder} is not a folder; name a folder of recordings.")
    listing = list_folder(folder, outputs)
    recordings = Listing(passed_over=listing.passed_over)
    for path in listing.files:
        if _is_recording(path):
            recordings.files.append(path)
        else:
            recordings.passed_over["with no sound"].append(path)
    if not recordings.files:
        raise LivevcError(
            f"{folder} holds no audio files; add WAV, FLAC, MP3, M4A or Ogg files. "
            f"{recordings.describe_passed_over()}".strip()
        )
    return recordings


def find_recordings(folder: Path) -> list[Path]:
    return list_recordings(folder).files


def read_audio(path: Path) -> tuple[np.ndarray, int]:
    """A whole recording as mono float32, and its sample rate."""
    file = AudioFile(path)
    return np.concatenate([np.zeros(0, np.float32), *file.blocks()]), file.sample_rate


def codec_for(path: Path) -> str:
    if path.suffix.lower() not in CODECS:
        raise LivevcError(f"Cannot write {path}; end its name with one of {' '.join(CODECS)}.")
    return CODECS[path.suffix.lower()]


def check_length(path: Path, samples: float, sample_rate: int) -> None:
    if codec_for(path) == CODECS[".aiff"] and samples > LONGEST_AIFF:
        raise LivevcError(
            f"AIFF holds only {LONGEST_AIFF / sample_rate / 3600:.1f} hours at this rate; "
            "end the output's name with .wav or .flac."
        )


def encode_audio(path: Path, blocks: Iterable[np.ndarray], sample_rate: int) -> None:
    """Write mono float32 blocks straight to `path`, as they come.

    A lossy codec that lacks the rate gets the next higher one that it has.
    """
    codec = codec_for(path)
    rates = sorted(av.Codec(codec, "w").audio_rates or [sample_rate])
    rate = next((rate for rate in rates if rate >= sample_rate), rates[-1])
    # bitexact leaves out the encoder's version and random serial numbers, so files repeat.
    options = {"fflags": "+bitexact"} | {
        ".wav": {"rf64": "auto"},  # past 4 GB
        ".m4a": {"movie_timescale": str(rate)},  # or its length would be in whole milliseconds
    }.get(path.suffix.lower(), {})
    with av.open(str(path.absolute()), "w", container_options=options) as container:
        stream = container.add_stream(codec, rate=rate, layout="mono")
        assert isinstance(stream, av.AudioStream)
        container.start_encoding()
        written = 0
        for block in blocks:
            if len(block):
                frame = av.AudioFrame.from_ndarray(block[None], format="flt", layout="mono")
                frame.sample_rate = sample_rate
                frame.pts = written
                written += len(block)
                check_length(path, written, sample_rate)
                container.mux(stream.encode(frame))
        container.mux(stream.encode(None))


def write_audio(path: Path, blocks: Iterable[np.ndarray], sample_rate: int) -> None:
    """Write mono float32 blocks atomically, in the format that the suffix names."""
    codec_for(path)
    with atomic_write(path) as draft:
        encode_audio(draft, blocks, sample_rate)
