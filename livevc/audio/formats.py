"""The formats that livevc writes, and the codec, depth and bit rate that each gets."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from livevc.errors import LivevcError

DEPTHS = (16, 24, 32)
PCM = {16: "pcm_s16le", 24: "pcm_s24le", 32: "pcm_f32le"}
BIG_ENDIAN = {16: "pcm_s16be", 24: "pcm_s24be", 32: "pcm_s32be"}
FLAC, ALAC = (dict.fromkeys((16, 24), codec) for codec in ("flac", "alac"))
# Bits a second for each channel, which bear being edited and encoded again.
USUAL_BITRATES = {"libmp3lame": 192_000, "aac": 192_000, "libopus": 128_000}
LONGEST_AIFF = (1 << 31) - 128  # bytes; its sizes are signed 32-bit counts


class Format(NamedTuple):
    lossless: dict[int, str]  # codecs by depth
    lossy: str = ""
    has_tracks: bool = False
    has_picture: bool = False


FORMATS = {
    ".wav": Format(PCM),
    ".flac": Format(FLAC),
    ".aif": Format(BIG_ENDIAN),
    ".aiff": Format(BIG_ENDIAN),
    ".mp3": Format({}, "libmp3lame"),
    ".m4a": Format(ALAC, "aac", has_tracks=True),
    ".ogg": Format({}, "libopus"),
    ".opus": Format({}, "libopus"),
    ".mp4": Format(ALAC, "aac", has_tracks=True, has_picture=True),
    ".mov": Format(PCM, "aac", has_tracks=True, has_picture=True),
    ".mkv": Format(PCM | FLAC, "aac", has_tracks=True, has_picture=True),
    ".webm": Format({}, "libopus", has_tracks=True, has_picture=True),
}


def format_of(path: Path) -> Format:
    if path.suffix.lower() not in FORMATS:
        raise LivevcError(f"Cannot write {path}; end its name with one of {' '.join(FORMATS)}.")
    return FORMATS[path.suffix.lower()]


def _bitrate_limits(codec: str, sample_rate: int, channels: int) -> tuple[int, int]:
    if codec == "libmp3lame":
        most = 320_000 if sample_rate > 24_000 else 160_000 if sample_rate > 12_000 else 64_000
        return 32_000 if sample_rate > 24_000 else 8_000, most
    return 8_000, channels * (min(6 * sample_rate, 512_000) if codec == "aac" else 256_000)


@dataclass(frozen=True)
class Codec:
    name: str
    bits: int = 0  # if it is lossless
    bitrate: int = 0  # if it is not


@dataclass(frozen=True)
class Encoding:
    """What is asked for. The rest follows from the format and the input."""

    bits: int | None = None
    bitrate: float | None = None  # bits a second; under 1,000, thousands of them
    input_bits: int = field(default=0, kw_only=True)  # 0 for a lossy input

    def __post_init__(self) -> None:
        if self.bits not in (None, *DEPTHS):
            raise LivevcError(f"Samples cannot have {self.bits} bits; use 16, 24 or 32.")
        if self.bits and self.bitrate is not None:
            raise LivevcError("Bits are for lossless sound and a bitrate for lossy; give only one.")

    def check(self, path: Path) -> Format:
        kind = format_of(path)
        if self.bits and self.bits not in kind.lossless:
            depths = " or ".join(map(str, kind.lossless))
            advice = f"use {depths}, or .wav" if depths else "it is lossy, and takes a bitrate"
            raise LivevcError(f"{path.suffix} cannot hold {self.bits} bits; {advice}.")
        if self.bitrate is not None and not kind.lossy:
            raise LivevcError(f"{path.suffix} is lossless, so it takes no bitrate; leave that out.")
        return kind

    def codec(self, path: Path, sample_rate: int, channels: int) -> Codec:
        kind = self.check(path)
        # Editors' containers keep what the input had. Few players take a lossless MP4.
        stays_lossless = self.input_bits and 32 in kind.lossless and self.bitrate is None
        if kind.lossless and (self.bits or stays_lossless or not kind.lossy):
            deep_enough = [bits for bits in DEPTHS if bits >= self.input_bits] or [DEPTHS[-1]]
            bits = self.bits or min(deep_enough[0], max(kind.lossless))
            return Codec(kind.lossless[bits], bits)
        if kind.lossy == "libmp3lame" and channels > 2:
            raise LivevcError(f"MP3 cannot hold {channels} channels; write .wav or .flac.")
        least, most = _bitrate_limits(kind.lossy, sample_rate, channels)
        if self.bitrate is None:
            return Codec(kind.lossy, bitrate=min(channels * USUAL_BITRATES[kind.lossy], most))
        bitrate = self.bitrate * 1000 if self.bitrate < 1000 else self.bitrate
        if not least <= bitrate <= most:
            raise LivevcError(
                f"{path.suffix} at {sample_rate} Hz cannot have {bitrate / 1000:g} kbit/s; "
                f"use {least // 1000} to {most // 1000}."
            )
        return Codec(kind.lossy, bitrate=round(bitrate))


USUAL = Encoding()


def check_length(codec: Codec, samples: float, sample_rate: int, channels: int = 1) -> None:
    if codec.name in BIG_ENDIAN.values():
        most = LONGEST_AIFF // (channels * codec.bits // 8)
        if samples > most:
            raise LivevcError(
                f"AIFF holds only {most / sample_rate / 3600:.1f} hours at this rate; "
                "end the output's name with .wav or .flac."
            )
