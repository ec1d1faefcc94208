"""The one decoding loop: a file's sound track, past bad packets, on the file's timeline."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, groupby
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
from av.container import InputContainer

from livevc.audio import BLOCK
from livevc.audio.downmix import Downmix
from livevc.audio.part import NoSuchPartError, no_such_part

OPTIONS = {
    # A playlist that poses as audio must not make FFmpeg open a network address.
    "protocol_whitelist": "file",
    # An unfinished playlist is read from its start, and ends once it has stopped growing.
    "live_start_index": "0",
    "m3u8_hold_counters": "2",
}
# These store no timestamps. FFmpeg makes some up, which go wrong when the rate changes.
UNTIMED_FORMATS = {"aac", "ac3", "dts", "eac3", "loas", "mp3"}
MOST_BAD_PACKETS = 2 / 3  # of all, as for the ffmpeg command
ROUNDING_SECONDS = 0.002  # containers may count in milliseconds
JITTER_SECONDS = 0.05  # a recorder's timestamps wander by less, with no sound missing
RESTART_SECONDS = 1.0  # timestamps that go back by more have begun again, as in joined files
# Gaps that add up to more than an hour, and ten times the sound, must be wrong timestamps.
MOST_GAP_SECONDS = 3600
MOST_GAP_RATIO = 10
# Apple's tag holds a zero, the samples before the sound, those after it, and its length.
APPLE_GAPLESS = re.compile(r"(?: *[0-9A-F]{8}){3} ([0-9A-F]{16})")
MOST_PADDING = 4096


class NoSoundError(ValueError):
    """The file is whole, but has no sound track."""


class Sound(NamedTuple):
    sample_rate: int
    layout: str
    bits: int  # 0 if it is lossy


@dataclass
class Losses:
    """What a reading of a file did not find in it, in seconds."""

    # Where no timestamps tell, this is the sound that as many bytes hold. They may be a tag.
    undecoded: float = 0.0
    filled_gaps: float = 0.0
    closed_gaps: float = 0.0

    def describe(self) -> str:
        """Empty if nothing was lost."""
        sentences = (
            (self.undecoded, "Up to {} s could not be decoded."),
            (self.filled_gaps, "It has no sound for {} s, which are kept as silence."),
            (self.closed_gaps, "Its timestamps jump by {} s, too far to keep as silence."),
        )
        return " ".join(
            text.format(f"{max(seconds, 0.01):.2f}") for seconds, text in sentences if seconds
        )


def open_container(path: Path, format_name: str | None = None, offset: int = 0) -> InputContainer:
    return av.open(
        str(path.absolute()),
        format=format_name,
        container_options=OPTIONS | {"skip_initial_bytes": str(offset)},
        metadata_errors="ignore",
    )


def sound_track(container: InputContainer, number: int | None) -> av.AudioStream:
    """The one of that number, from 1, or the default one."""
    if number and (count := len(container.streams.audio)):
        if number > count:
            raise no_such_part("sound track", number, count)
        if container.streams.audio[number - 1].codec_context is None:
            raise ValueError(f"the codec of track {number} is unknown")
        return container.streams.audio[number - 1]
    tracks = [track for track in container.streams.audio if track.codec_context is not None]
    if not tracks:
        raise NoSoundError("it has no sound track")
    return max(tracks, key=lambda track: bool(track.disposition & av.stream.Disposition.default))


def _seconds(track: av.AudioStream, ticks: int | None) -> float:
    return float((ticks or 0) * (track.time_base or 0))


def _format_of(piece: av.AudioFrame | float) -> tuple[str, str, int] | None:
    if isinstance(piece, float):
        return None
    return piece.format.name, piece.layout.name, piece.sample_rate


def _in_even_blocks(blocks: Iterable[np.ndarray], length: int | None) -> Iterator[np.ndarray]:
    """Blocks of BLOCK samples, cut at `length` unless so much follows that it must be wrong."""
    held = np.zeros(0, np.float32)
    given = 0
    for block in blocks:
        held = np.concatenate([held, block]) if len(held) else block
        while len(held) > BLOCK + MOST_PADDING:
            yield held[:BLOCK]
            held = held[BLOCK:]
            given += BLOCK
    if length and 0 < given + len(held) - length <= MOST_PADDING:
        held = held[: length - given]
    yield from filter(len, (held[:BLOCK], held[BLOCK:]))


class Decoder:
    """One reading of a file. It raises FFmpeg's errors, or ValueError."""

    def __init__(self, path: Path, container: InputContainer, track: int | None) -> None:
        self._path = path
        self._number = track
        self._container = container
        self._track = sound_track(container, track)
        self._is_timed = container.format.name not in UNTIMED_FORMATS
        # The timestamp of the output's first sample, which may be that of a picture.
        self._origin = (container.start_time or 0) / av.time_base
        self.seconds = (container.duration or 0) / av.time_base
        self.losses = Losses()
        self._sound_seconds = self._silent_seconds = 0.0
        self._good_bytes = 0
        self._bad_bytes = 0  # since the last good packet

    def _packets(self) -> Iterator[av.Packet]:
        """Where the container breaks off, as Ogg does at a change of rate, it is opened again."""
        offset = position = 0
        container = self._container
        while True:
            try:
                for packet in container.demux(sound_track(container, self._number)):
                    position = packet.pos or position
                    yield packet
                return
            except (av.InvalidDataError, av.error.PatchWelcomeError, NoSoundError, NoSuchPartError):
                pass
            finally:
                if container is not self._container:
                    container.close()
            try:
                if position < offset:
                    break
                offset = position + 1
                container = open_container(self._path, self._container.format.name, offset)
            except av.FFmpegError:
                break
        self._bad_bytes += max(1, self._path.stat().st_size - position)

    def _frames(self) -> Iterator[av.AudioFrame]:
        good = bad = 0
        for packet in self._packets():
            try:
                frames = packet.decode()
            except av.FFmpegError:
                bad += 1
                self._bad_bytes += packet.size
                continue
            good += bool(frames)
            self._good_bytes += packet.size
            yield from frames
        if bad > MOST_BAD_PACKETS * (good + bad):
            raise ValueError(f"{bad} of its {good + bad} packets cannot be decoded")

    def _bad_seconds(self) -> float:
        """How much sound the bad bytes would hold, at the bit rate of the good ones."""
        return self._bad_bytes * self._sound_seconds / max(1, self._good_bytes)

    def _gap_before(self, frame: av.AudioFrame) -> float:
        """The seconds of silence that put the frame at its timestamp. Sound is never cut."""
        if not self._is_timed or frame.time is None:
            return 0.0
        if self._container.format.name == "flac" and frame.sample_rate != self._track.rate:
            self._is_timed = False  # its timestamps count samples, so they fail at a change of rate
            return 0.0
        gap = frame.time - self._origin - self._sound_seconds - self._silent_seconds
        room = MOST_GAP_SECONDS + MOST_GAP_RATIO * self._sound_seconds - self._silent_seconds
        if gap > room or gap < -RESTART_SECONDS:
            self._origin += gap
            self.losses.closed_gaps += max(gap, 0.0)
            return 0.0
        is_exact = self._bad_bytes or not self._sound_seconds
        return gap if gap > (ROUNDING_SECONDS if is_exact else JITTER_SECONDS) else 0.0

    def _timeline(self) -> Iterator[av.AudioFrame | float]:
        """The frames, with the seconds of each gap between them."""
        for frame in self._frames():
            gap = self._gap_before(frame)
            is_late_start = not self._sound_seconds
            self._sound_seconds += frame.samples / frame.sample_rate
            self._silent_seconds += gap
            if self._bad_bytes:
                self.losses.undecoded += gap or self._bad_seconds()
                self._bad_bytes = 0
            elif not is_late_start:
                self.losses.filled_gaps += gap
            if gap:
                yield gap
            yield frame
        if self._bad_bytes:
            missing = self._stated_end() - self._sound_seconds - self._silent_seconds
            self.losses.undecoded += max(self._bad_seconds(), missing if self._is_timed else 0.0)

    def _stated_end(self) -> float:
        start = _seconds(self._track, self._track.start_time) - self._origin
        late_by = start if start > ROUNDING_SECONDS else 0.0
        return late_by + _seconds(self._track, self._track.duration)

    def _unpadded_length(self, sample_rate: int) -> int | None:
        """The samples in an MP4 file before its encoder's padding, which FFmpeg leaves on."""
        if "mp4" not in self._container.format.name:
            return None
        if gapless := APPLE_GAPLESS.match(self._container.metadata.get("iTunSMPB", "")):
            return int(gapless[1], 16)
        return round(self._stated_end() * sample_rate)

    def first_sound(self) -> Sound:
        """The track's own rate and layout are the last that FFmpeg came across."""
        first = next(self._frames(), self._track)
        codec = self._track.codec_context
        bits = 0
        if depth := re.match(r"pcm_[suf](\d+)", codec.name):
            bits = int(depth[1])
        elif codec.codec.lossless and first.format:
            bits = min(first.format.bits, 32 if "flt" in first.format.name else 24)
        return Sound(first.sample_rate, first.layout.name, bits)

    def _channels(
        self, sample_rate: int, layout: str | None
    ) -> Iterator[tuple[np.ndarray, av.AudioLayout | None]]:
        """(channels, samples) with their layout, and one row of zeros with none for a gap."""
        for _, run in groupby(self._timeline(), _format_of):
            # A resampler takes one format, and must be empty before a gap.
            to_float = av.AudioResampler("flt", layout, sample_rate, frame_size=BLOCK)
            for piece in chain(run, [None]):
                if isinstance(piece, float):
                    silence = round(piece * sample_rate)
                    for start in range(0, silence, BLOCK):
                        yield np.zeros((1, min(BLOCK, silence - start)), np.float32), None
                    continue
                if piece:
                    piece.pts = None
                for block in to_float.resample(piece):
                    yield block.to_ndarray().reshape(block.samples, -1).T, block.layout

    def _mono(self, sample_rate: int) -> Iterator[np.ndarray]:
        downmixes: dict[str, Downmix] = {}
        for channels, layout in self._channels(sample_rate, None):
            if layout and layout.name not in downmixes:
                downmixes[layout.name] = Downmix(layout, sample_rate)
            yield downmixes[layout.name].mix_block(channels) if layout else channels[0]

    def blocks(self, sample_rate: int, layout: str | None) -> Iterator[np.ndarray]:
        """Float32 at `sample_rate`: mixed to mono or, in a `layout`, as (samples, channels)."""
        blocks = self._mono(sample_rate)
        if layout:
            count = av.AudioLayout(layout).nb_channels
            rows = (channels.T for channels, _ in self._channels(sample_rate, layout))
            blocks = (np.broadcast_to(each, (len(each), count)) for each in rows)
        return _in_even_blocks(blocks, self._unpadded_length(sample_rate))
