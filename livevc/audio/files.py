"""Reading audio files, through PyAV."""

import stat
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from contextlib import contextmanager
from dataclasses import astuple
from functools import partial
from pathlib import Path
from typing import TypeVar

import av
import numpy as np

from livevc.audio import BLOCK
from livevc.audio.copying import pictures_of
from livevc.audio.decoding import Decoder, Losses, NoSoundError, Sound, open_container
from livevc.audio.downmix import Downmix
from livevc.audio.formats import FORMATS
from livevc.audio.listing import Listing, list_folder
from livevc.audio.part import WHOLE, NoSuchPartError, Part, no_such_part
from livevc.audio.pcm import BIG_ENDIAN_WAV, Pcm, decode_pcm, read_wav_header
from livevc.errors import LivevcError
from livevc.progress import in_background

Result = TypeVar("Result")

AUDIO_SUFFIXES = {suffix for suffix, kind in FORMATS.items() if not kind.has_picture}
AUDIO_SUFFIXES |= {".aac", ".aifc", ".amr", ".au", ".caf", ".m4b", ".mka", ".oga"}
AUDIO_SUFFIXES |= {".rf64", ".w64", ".wma"}
VIDEO_SUFFIXES = {".3gp", ".avi", ".flv", ".m4v", ".mkv", ".mov", ".mp4", ".mpg", ".webm", ".wmv"}
READABLE = AUDIO_SUFFIXES | VIDEO_SUFFIXES  # the usual names; a file with any other is tried too
SIGNAL_POLL_SECONDS = 0.2


def _interruptibly(work: Callable[[], Result]) -> Result:
    """Python hears no signal while FFmpeg waits, as for a playlist, so FFmpeg gets a thread."""
    outcome = in_background(work)
    while not outcome.done():
        wait([outcome], SIGNAL_POLL_SECONDS)  # on Windows, Ctrl-C does not end a wait
    return outcome.result()


class AudioFile:
    """A recording, or a part of it, that is read in blocks, so its length costs no memory."""

    def __init__(self, path: Path, part: Part = WHOLE) -> None:
        self.path = path
        self.part = part
        self.tracks = 1
        self.has_picture = False
        self._pcm: Pcm | None = None  # set for big-endian WAV, which FFmpeg misreads
        self._losses = Losses()
        with self._reading():
            (self.sample_rate, self.layout, self.bits), self.seconds = _interruptibly(self._probe)
            self.count = av.AudioLayout(self.layout).nb_channels
            for name, wanted, most in (
                ("sound track", part.track, self.tracks),
                ("channel", part.channel, self.count),
            ):
                if (wanted or 1) > most:
                    raise no_such_part(name, wanted, most)

    @property
    def part_seconds(self) -> float:
        """As far as the file's header tells."""
        return max(0.0, min(self.seconds, self.part.end) - self.part.start)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except NoSuchPartError as error:
            raise LivevcError(f"{self.path} {error}.") from error
        except (av.FFmpegError, OSError, ValueError) as error:
            reason = getattr(error, "strerror", None) or error
            raise LivevcError(
                f"Cannot read {self.path} as audio ({reason}); check the file."
            ) from error

    def _probe(self) -> tuple[Sound, float]:
        status = self.path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise ValueError("it is a folder, a pipe or a device")
        with self.path.open("rb") as file:
            if file.read(4) == BIG_ENDIAN_WAV:
                self._pcm = pcm = read_wav_header(BIG_ENDIAN_WAV, file)
                self._pcm_start = file.tell()
                sound = Sound(pcm.sample_rate, pcm.layout.name, 8 * pcm.frame_bytes // pcm.channels)
                return sound, status.st_size / pcm.frame_bytes / pcm.sample_rate
        with open_container(self.path) as container:
            self.tracks, self.has_picture = (
                len(container.streams.audio),
                bool(pictures_of(container)),
            )
            decoder = Decoder(self.path, container, self.part.track)
            return decoder.first_sound(), decoder.seconds

    def _decode(self, layout: str | None) -> Iterator[np.ndarray]:
        if self._pcm:
            mix = np.transpose if layout else Downmix(self._pcm.layout, self.sample_rate).mix_block
            with self.path.open("rb") as file:
                file.seek(self._pcm_start)
                yield from map(mix, decode_pcm(file.read, self._pcm, BLOCK))
            return
        with open_container(self.path) as container:
            decoder = Decoder(self.path, container, self.part.track)
            try:
                yield from decoder.blocks(self.sample_rate, layout)
            finally:
                # Several readings may be under way, and the longest knows most.
                self._losses = max(
                    self._losses, decoder.losses, key=lambda each: sum(astuple(each))
                )

    def _read(self, blocks: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
        next_block = partial(next, blocks, None)
        with self._reading():
            while (block := _interruptibly(next_block)) is not None:
                yield block

    def channels(self, time: Part = WHOLE) -> Iterator[np.ndarray]:
        """The part's track over some time, as float32 of shape (samples, channels)."""
        return self._read(time.cut(self._decode(self.layout), self.sample_rate))

    def blocks(self) -> Iterator[np.ndarray]:
        """The part, as mono float32."""
        channel = self.part.channel
        blocks = self._decode(self.layout if channel else None)
        if channel:
            blocks = (block[:, channel - 1] for block in blocks)
        return self._read(self.part.cut(blocks, self.sample_rate))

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
