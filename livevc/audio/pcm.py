"""Uncompressed audio on a stream of bytes, and the WAV header that may describe it.

FFmpeg's own WAV reader waits for a buffer to fill, which a pipe cannot afford, and it refuses or
misreads most big-endian files.
"""

import math
import struct
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from io import BufferedIOBase

import av
import numpy as np

# By FFmpeg's names.
SAMPLE_BYTES = {"u8": 1, "mulaw": 1, "alaw": 1} | {
    f"{kind}{order}": int(kind[1:]) // 8
    for kind in ("s16", "s24", "s32", "f32", "f64")
    for order in ("le", "be")
}
MOST_CHANNELS = 64
BIG_ENDIAN_WAV = b"RIFX"
WAV_MARKS = (b"RIFF", b"RF64", BIG_ENDIAN_WAV)
INTEGER, FLOAT, ALAW, MULAW, EXTENSIBLE = 1, 3, 6, 7, 0xFFFE
# A writer that cannot know the length gives 0, or as sox does, about 2 GB, or as FFmpeg does, 4.
UNKNOWN_SIZES = range(0x7FFF0000, 1 << 32)


@dataclass(frozen=True)
class Pcm:
    encoding: str = "s16le"
    sample_rate: int = 48_000
    channels: int = 1
    channel_mask: int = 0  # a bit for each loudspeaker, if the header names them
    size: float = math.inf  # in bytes

    @property
    def layout(self) -> av.AudioLayout:
        is_named = self.channel_mask.bit_count() == self.channels
        return av.AudioLayout(hex(self.channel_mask) if is_named else f"{self.channels} channels")

    @property
    def frame_bytes(self) -> int:
        return SAMPLE_BYTES[self.encoding] * self.channels


def _read_chunk(stream: BufferedIOBase, size: int) -> bytes:
    """Read `size` bytes, and keep only the first, since a chunk may claim to be any size."""
    kept = b""
    while size:
        if not (data := stream.read(min(size, 1 << 16))):
            raise ValueError("its WAV header is cut short")
        kept = kept or data
        size -= len(data)
    return kept


def _parse_format(chunk: bytes, order: str) -> Pcm:
    tag, channels, sample_rate, _, frame_bytes, _ = struct.unpack_from(f"{order}HHIIHH", chunk)
    channel_mask = 0
    if tag == EXTENSIBLE:
        (channel_mask,) = struct.unpack_from(f"{order}I", chunk, 20)
        # A big-endian writer swaps either the first two or the first four bytes of the GUID.
        tag = max(struct.unpack_from(f"{order}HH", chunk, 24))
    if not 1 <= channels <= MOST_CHANNELS or not sample_rate:
        raise ValueError(f"it has {channels} channels at {sample_rate} Hz")
    size = f"{8 * frame_bytes // channels}{'le' if order == '<' else 'be'}"
    integer = "u8" if frame_bytes == channels else f"s{size}"
    encoding = {INTEGER: integer, FLOAT: f"f{size}", ALAW: "alaw", MULAW: "mulaw"}.get(tag, "")
    if SAMPLE_BYTES.get(encoding) != frame_bytes / channels:
        raise ValueError("its samples are not plain PCM")
    return Pcm(encoding, sample_rate, channels, channel_mask)


def read_wav_header(mark: bytes, stream: BufferedIOBase) -> Pcm:
    """Read from after the four bytes of `mark` up to the first sample, or raise ValueError."""
    order = ">" if mark == BIG_ENDIAN_WAV else "<"
    chunks = {}
    if _read_chunk(stream, 8)[4:] != b"WAVE":
        raise ValueError("it is not WAV")
    try:
        while True:
            name, size = struct.unpack(f"{order}4sI", _read_chunk(stream, 8))
            if name == b"data":
                break
            chunk = _read_chunk(stream, size + size % 2)
            if name in (b"fmt ", b"ds64"):
                chunks[name] = chunk
        if b"ds64" in chunks:
            size = struct.unpack_from("<QQ", chunks[b"ds64"])[1]
        elif size in UNKNOWN_SIZES:
            size = 0
        return replace(_parse_format(chunks[b"fmt "], order), size=size or math.inf)
    except (KeyError, struct.error) as error:
        raise ValueError("its WAV header is damaged") from error


def wav_header(sample_rate: int) -> bytes:
    """For mono s16le of unknown length."""
    unknown = struct.pack("<I", UNKNOWN_SIZES[-1])
    layout = struct.pack("<IHHIIHH", 16, INTEGER, 1, sample_rate, 2 * sample_rate, 2, 16)
    return b"RIFF" + unknown + b"WAVEfmt " + layout + b"data" + unknown


def decode_pcm(
    read: Callable[[int], bytes], pcm: Pcm, most: int, start: bytes = b""
) -> Iterator[np.ndarray]:
    """Float32 (channels, samples) for each `read` of up to `most` samples, after `start`."""
    decoder = av.CodecContext.create(f"pcm_{pcm.encoding}", "r")
    assert isinstance(decoder, av.AudioCodecContext)
    decoder.sample_rate = pcm.sample_rate
    decoder.layout = av.AudioLayout("mono")
    to_float = av.AudioResampler("flt")
    held = start
    left = pcm.size
    while True:
        if whole := len(held) - len(held) % pcm.frame_bytes:
            for frame in decoder.decode(av.Packet(held[:whole])):
                for block in to_float.resample(frame):
                    yield block.to_ndarray().reshape(-1, pcm.channels).T
        if not (data := read(int(min(left, most * pcm.frame_bytes)))):
            return
        held = held[whole:] + data
        left -= len(data)


def encode_pcm(blocks: Iterable[np.ndarray], pcm: Pcm) -> Iterator[bytes]:
    """Each mono float32 block as bytes."""
    encoder = av.CodecContext.create(f"pcm_{pcm.encoding}", "w")
    assert isinstance(encoder, av.AudioCodecContext) and encoder.codec.audio_formats
    encoder.sample_rate = pcm.sample_rate
    encoder.layout = av.AudioLayout("mono")
    encoder.format = encoder.codec.audio_formats[0]
    for block in filter(len, blocks):
        frame = av.AudioFrame.from_ndarray(block[None], format="flt", layout="mono")
        frame.sample_rate = pcm.sample_rate
        yield b"".join(map(bytes, encoder.encode(frame)))
