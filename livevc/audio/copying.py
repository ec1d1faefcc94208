"""Copying a file's picture, and perhaps its other sound tracks, packet by packet. No tag goes."""

from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import av
from av.container import InputContainer, OutputContainer
from av.stream import Disposition, Stream

from livevc.audio.decoding import sound_track
from livevc.audio.part import Part
from livevc.errors import LivevcError

# In a MOV the tag tells one ProRes from another. Apple's players take HEVC only under these.
APPLES_TAGS = {"hvc1", "dvh1"}


def pictures_of(container: InputContainer) -> list[av.VideoStream]:
    """A cover is no picture of the recording, and may show who is speaking."""
    return [
        stream
        for stream in container.streams.video
        if stream.codec_context and not stream.disposition & Disposition.attached_pic
    ]


def _seconds(packet: av.Packet) -> float:
    """When it is decoded, or at the latest."""
    return float((packet.dts if packet.dts is not None else packet.pts or 0) * packet.time_base)


class Copier:
    """The copies get the timeline of the part's sound, which starts at zero."""

    def __init__(
        self, source: InputContainer, part: Part, with_picture: bool, with_tracks: bool
    ) -> None:
        self._source = source
        self._part = part
        self._replaced = sound_track(source, part.track)
        self._pictures = pictures_of(source) if with_picture else []
        self._tracks = list(source.streams.audio) if with_tracks else [self._replaced]
        self._origin = (source.start_time or 0) / av.time_base + part.start
        self._copies: dict[int, Stream] = {}
        self._packets = self._read()
        self._waiting: av.Packet | None = None

    def _add(self, output: OutputContainer, streams: list[Stream]) -> None:
        for stream in streams:
            try:
                copy = output.add_stream_from_template(stream, opaque=True)
            except ValueError as error:
                codec = stream.codec_context.codec.canonical_name
                raise LivevcError(
                    f"A {Path(output.name).suffix} file cannot hold the input's {codec} "
                    f"{'picture' if stream.type == 'video' else 'track'}; write .mkv."
                ) from error
            copy.disposition = stream.disposition
            if isinstance(stream, av.VideoStream) and isinstance(copy, av.VideoStream):
                self._describe(stream, copy, output.format.name)
            self._copies[stream.index] = copy

    def _describe(self, picture: av.VideoStream, copy: av.VideoStream, kind: str) -> None:
        """What the container says of the picture, and the codec does not."""
        if picture.sample_aspect_ratio:
            copy.codec_context.sample_aspect_ratio = picture.sample_aspect_ratio
        if "mov" in self._source.format.name and kind in ("mov", "mp4"):
            tag = picture.codec_context.codec_tag
            if kind == "mov" or tag in APPLES_TAGS:
                copy.codec_context.codec_tag = tag

    def add_earlier_streams(self, output: OutputContainer) -> None:
        """Those that go before the new sound, so that every track keeps its number."""
        self._add(output, [*self._pictures, *self._tracks[: self._tracks.index(self._replaced)]])

    def add_later_streams(self, output: OutputContainer, sound: av.AudioStream) -> None:
        self._add(output, [*self._tracks[self._tracks.index(self._replaced) + 1 :]])
        if len(self._tracks) > 1:
            sound.disposition = self._replaced.disposition

    def _read(self) -> Iterator[av.Packet]:
        if not self._copies:
            return
        if self._part.start:
            # A picture can be decoded only from a key frame, so it begins at the last one before.
            self._source.seek(round(self._origin * av.time_base))
        end = self._origin + self._part.end - self._part.start
        unfinished = set(self._copies)
        try:
            for packet in self._source.demux([self._source.streams[i] for i in self._copies]):
                if packet.size and _seconds(packet) >= end:
                    unfinished.discard(packet.stream.index)
                    if not unfinished:
                        return
                elif packet.size:
                    yield self._moved(packet)
        except av.InvalidDataError:
            return  # the file is cut off, which reading its sound reports

    def _moved(self, packet: av.Packet) -> av.Packet:
        shift = round(Fraction(self._origin) / packet.time_base)
        if packet.pts is not None:
            packet.pts -= shift
        if packet.dts is not None:
            packet.dts -= shift
        packet.stream = self._copies[packet.stream.index]
        return packet

    def packets_until(self, seconds: float) -> Iterator[av.Packet]:
        """So that the file is interleaved without the muxer's holding it all."""
        while (packet := self._waiting or next(self._packets, None)) is not None:
            self._waiting = packet if _seconds(packet) > seconds else None
            if self._waiting:
                return
            yield packet
