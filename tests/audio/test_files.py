import struct
import wave

import av
import numpy as np
import pytest
from scipy.io import wavfile

from livevc import LivevcError
from livevc.audio import files, formats
from livevc.audio.decoding import Decoder
from livevc.audio.downmix import Downmix
from livevc.audio.files import find_recordings, read_audio
from livevc.audio.formats import FORMATS
from livevc.audio.writing import write_audio
from livevc.dsp.resample import resample
from tests.media import encode
from tests.signals import decibels
from tests.wav_files import wav_bytes


@pytest.mark.parametrize("suffix", FORMATS)
def test_each_format_gives_back_what_was_written(tmp_path, demo, suffix):
    samples, path = resample(demo[:32_001], 16_000, 48_000), tmp_path / f"a: b%d{suffix.upper()}"
    write_audio(path, np.array_split(samples, 7), 48_000)
    found, rate = read_audio(path)
    assert rate == 48_000
    # Matroska does not say where AAC's last frame ends.
    assert 0 <= len(found) - len(samples) <= 1024 * (suffix == ".mkv")
    assert decibels(found[: len(samples)] - samples) < decibels(samples) - 12


@pytest.mark.parametrize("gains", [(1, 1), (1, 0), (0, 1), (1, -1), (0, 0, 1, 0)])
def test_a_silent_or_inverted_channel_costs_no_level(tmp_path, demo, gains):
    with wave.open(str(tmp_path / "a.wav"), "wb") as file:
        file.setparams((len(gains), 2, 16_000, 0, "NONE", ""))
        file.writeframes(np.round(np.outer(demo, gains) * 32_768).astype("<i2").tobytes())
    np.testing.assert_allclose(read_audio(tmp_path / "a.wav")[0], demo, atol=1e-4)


def test_a_failed_write_keeps_the_old_file(tmp_path, demo):
    def failing():
        yield demo
        raise KeyboardInterrupt

    (tmp_path / "a.wav").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_audio(tmp_path / "a.wav", failing(), 16_000)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("gains", [(1, 0), (1, -1)])
def test_an_offset_does_not_hide_a_silent_or_inverted_side(demo, gains):
    mixed = Downmix(av.AudioLayout("stereo"), 16_000).mix_block(np.outer(gains, demo) + 0.3)
    np.testing.assert_allclose(mixed - mixed.mean(), demo - demo.mean(), atol=1e-5)


def as_scipy_reads(path):
    rate, samples = wavfile.read(path)
    if samples.dtype.kind != "f":
        samples = samples / 2 ** (8 * samples.itemsize - 1) - (samples.dtype.kind == "u")
    channels = samples.reshape(len(samples), -1).T
    downmix = Downmix(av.AudioLayout(f"{len(channels)} channels"), rate)
    blocks = np.split(channels, range(files.BLOCK, len(samples), files.BLOCK), axis=1)
    return np.concatenate([downmix.mix_block(block) for block in blocks]), rate


@pytest.mark.parametrize("order", ["le", "be"])
@pytest.mark.parametrize("kind", ["s16", "s24", "s32", "f32", "f64"])
def test_wav_of_either_byte_order_is_read_as_scipy_reads_it(tmp_path, demo, kind, order):
    path = tmp_path / "a.wav"
    path.write_bytes(wav_bytes(np.outer(demo[:70_000], [1, 0.5]), 16_000, kind + order))
    found, rate = read_audio(path)
    assert rate == 16_000
    np.testing.assert_allclose(found, as_scipy_reads(path)[0], atol=1e-6)
    np.testing.assert_allclose(found, 5 / 6 * demo[:70_000], atol=1e-4)


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[:30],
        lambda data: data.replace(b"fmt ", b"junk"),
        lambda data: data[:20] + b"\0\2" + data[22:],
        lambda data: data[:22] + b"\0\0" + data[24:],
    ],
    ids=["cut short", "no format", "compressed", "no channels"],
)
def test_a_big_endian_header_that_is_not_understood_is_refused(tmp_path, demo, damage):
    (tmp_path / "a.wav").write_bytes(damage(wav_bytes(demo[:100], 16_000, "s24be")))
    with pytest.raises(LivevcError, match=r"a\.wav as audio"):
        read_audio(tmp_path / "a.wav")


@pytest.mark.parametrize(
    ("name", "codec", "rate", "slack"),
    [
        ("a.mp3", "libmp3lame", 44_100, 0),
        ("a.ogg", "vorbis", 44_100, 63),  # this encoder rounds the length that it states
        ("a.opus", "libopus", 48_000, 0),
        ("a.m4a", "aac", 44_100, 44),  # the length is stated in milliseconds
        ("a.m4a", "alac", 44_100, 44),
    ],
)
def test_compressed_files_line_up_and_keep_their_length(tmp_path, demo, name, codec, rate, slack):
    samples = resample(demo[:32_001], 16_000, rate)
    encode(tmp_path / name, [{0: demo[:32_001]}], codec, rate, "stereo")
    found, found_rate = read_audio(tmp_path / name)
    assert found_rate == rate
    assert abs(len(found) - len(samples)) <= slack
    assert decibels(found[:80_000] - samples[:80_000]) < decibels(samples) - 12


def test_a_voice_memo_is_cut_as_apples_tag_says(tmp_path, demo):
    def box(name, *parts):
        return struct.pack(">I4s", 8 + sum(map(len, parts)), name) + b"".join(parts)

    samples, path = resample(demo[:32_001], 16_000, 48_000), tmp_path / "memo.m4a"
    encode(path, [{0: demo[:32_001]}], "aac", 48_000, "stereo", use_editlist="0")
    text = f" 00000000 {1024:08X} {-len(samples) % 1024:08X} {len(samples):016X} 00000000"
    tag = box(
        b"----",
        box(b"mean", bytes(4), b"com.apple.iTunes"),
        box(b"name", bytes(4), b"iTunSMPB"),
        box(b"data", struct.pack(">II", 1, 0), text.encode()),
    )
    start, _, movie = path.read_bytes().rpartition(b"moov")
    path.write_bytes(start[:-4] + box(b"moov", movie, box(b"udta", box(b"ilst", tag))))
    found = read_audio(path)[0]
    assert len(found) == len(samples)
    assert decibels(found - samples) < decibels(samples) - 12


def test_a_stated_length_that_is_far_too_short_is_ignored(tmp_path, demo, monkeypatch):
    write_audio(tmp_path / "a.flac", [demo], 16_000)
    monkeypatch.setattr(Decoder, "_unpadded_length", lambda *_: files.BLOCK - 100)
    np.testing.assert_allclose(read_audio(tmp_path / "a.flac")[0], demo, atol=1e-4)


def test_wav_leaves_room_to_become_rf64_and_aiff_refuses_to_overflow(tmp_path, demo, monkeypatch):
    monkeypatch.setattr(formats, "LONGEST_AIFF", 2 * len(demo))
    write_audio(tmp_path / "a.wav", [demo, demo], 16_000)
    assert (tmp_path / "a.wav").read_bytes()[12:20] == b"JUNK" + struct.pack("<I", 28)
    assert len(wavfile.read(tmp_path / "a.wav")[1]) == 2 * len(demo)
    with pytest.raises(LivevcError, match=r"\.flac"):
        write_audio(tmp_path / "a.aiff", [demo, demo], 16_000)
    assert [path.name for path in tmp_path.iterdir()] == ["a.wav"]


@pytest.mark.filterwarnings("ignore::scipy.io.wavfile.WavFileWarning")
def test_wav_files_from_other_programs_are_read_as_scipy_reads_them(corpus):
    # SciPy reads no companded samples.
    paths = [path for path in find_recordings(corpus / "formats/wav") if "ulaw" not in path.name]
    assert sum("-be" in path.name for path in paths) >= 3
    for path in paths:
        (found, rate), (expected, expected_rate) = read_audio(path), as_scipy_reads(path)
        assert rate == expected_rate
        np.testing.assert_allclose(found, expected, atol=1e-6, err_msg=path.name)
