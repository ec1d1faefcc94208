"""Tracks, timelines and damage."""

import re

import numpy as np
import pytest
from scipy.signal import correlate

from livevc import LivevcError
from livevc.audio.files import AudioFile
from livevc.dsp.resample import resample
from tests.media import RATE, encode
from tests.signals import decibels

LYRICS = b"LYRICSBEGININD0000210LYR00500" + b"a" * 500 + b"000529LYRICS200TAG" + bytes(125)


@pytest.fixture
def speech(demo):
    return demo[: 2 * RATE].astype(np.float32)


def read(path):
    """The samples at 16 kHz, and what is said to be missing."""
    file = AudioFile(path)
    samples = resample(np.concatenate(list(file.blocks())), file.sample_rate, RATE)
    return samples, file.describe_losses()


def start_of(part, samples):
    """When `part` sounds in `samples`, in seconds. It must be there."""
    start = correlate(samples, part, "valid").argmax()
    assert np.corrcoef(samples[start : start + len(part)], part)[0, 1] > 0.8
    return start / RATE


def undecoded(losses):
    return float(re.search(r"([\d.]+) s could not be decoded", losses)[1])


@pytest.mark.parametrize("name", ["a.mkv", "a.mp4"])
def test_the_default_track_is_read(tmp_path, speech, name):
    encode(tmp_path / name, [{0: 0 * speech}, {0: speech}], "alac", default=1)
    np.testing.assert_allclose(read(tmp_path / name)[0], speech, atol=1e-4)


@pytest.mark.parametrize(("name", "codec"), [("a.webm", "libopus"), ("a.mp4", "aac")])
def test_a_gap_in_the_timestamps_is_kept(tmp_path, speech, name, codec):
    encode(tmp_path / name, [{0: speech[:15_360], 5.96: speech[15_360:]}], codec, 48_000)
    samples, losses = read(tmp_path / name)
    assert len(samples) / RATE == pytest.approx(7, abs=0.02)
    assert start_of(speech[:14_000], samples) == pytest.approx(0, abs=0.002)
    assert start_of(speech[17_000:31_000], samples) == pytest.approx(6.0625, abs=0.002)
    assert not samples[RATE + 800 : 5 * RATE].any()
    assert "no sound for 5.00 s" in losses


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
@pytest.mark.parametrize("late", [0.04, 2])
def test_sound_that_starts_after_the_picture_stays_with_it(tmp_path, speech, name, late):
    encode(tmp_path / name, [{late: speech}], "aac", 48_000, picture=True)
    samples, losses = read(tmp_path / name)
    assert start_of(speech[:31_000], samples) == pytest.approx(late, abs=0.002)
    assert not losses


def test_an_absurd_gap_is_closed_and_told(tmp_path, speech):
    encode(tmp_path / "a.mkv", [{0: speech[:RATE], 100_001: speech[RATE:]}], "pcm_s16le")
    samples, losses = read(tmp_path / "a.mkv")
    np.testing.assert_allclose(samples, speech, atol=1e-4)
    assert "jump by 100000.00 s" in losses


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.mp3", "libmp3lame"), ("a.aac", "aac"), ("a.ts", "aac"), ("a.ogg", "vorbis")],
)
@pytest.mark.parametrize("second_rate", [44_100, 22_050, 48_000])
def test_joined_files_are_read_whole_though_the_format_changes(
    tmp_path, speech, name, codec, second_rate
):
    path = tmp_path / name
    layout = "stereo" if second_rate == 44_100 or codec == "vorbis" else "mono"
    first = encode(path, [{0: speech}], codec, 44_100, "stereo")
    path.write_bytes(first + encode(path, [{0: speech[::-1]}], codec, second_rate, layout))
    samples = read(path)[0]
    assert AudioFile(path).sample_rate == 44_100
    assert len(samples) / RATE == pytest.approx(4, abs=0.2)
    assert start_of(speech[2_000:-2_000], samples) == pytest.approx(0.125, abs=0.05)
    assert start_of(speech[::-1][2_000:-2_000], samples) == pytest.approx(2.125, abs=0.15)


@pytest.mark.parametrize("tail", [bytes(20_000), LYRICS], ids=["zeros", "Lyrics3"])
def test_what_follows_an_mp3_adds_no_time(tmp_path, speech, tail):
    path = tmp_path / "a.mp3"
    path.write_bytes(encode(path, [{0: speech}], "libmp3lame", 44_100) + tail)
    samples = read(path)[0]
    assert len(samples) / RATE == pytest.approx(2, abs=0.03)
    assert decibels(samples[: len(speech)] - speech) < decibels(speech) - 12


@pytest.mark.parametrize(("name", "codec"), [("a.mp3", "libmp3lame"), ("a.m4a", "aac")])
def test_a_damaged_spot_costs_only_itself_and_is_measured(tmp_path, speech, name, codec):
    path = tmp_path / name
    data = bytearray(encode(path, [{0: speech}], codec, 44_100))
    tenth = len(data) // 10
    data[4 * tenth : 5 * tenth] = b"\x55" * tenth
    path.write_bytes(data)
    samples, losses = read(path)
    assert undecoded(losses) == pytest.approx(0.2, abs=0.07)
    # MP3 has no timestamps, so what follows comes early.
    expected = 1.25 - undecoded(losses) * (name == "a.mp3")
    assert start_of(speech[20_000:31_000], samples) == pytest.approx(expected, abs=0.03)


def test_a_flac_that_is_cut_short_gives_what_it_has(tmp_path, speech):
    path = tmp_path / "a.flac"
    data = encode(path, [{0: speech}], "flac")
    path.write_bytes(data[: 3 * len(data) // 4])
    samples, losses = read(path)
    assert len(samples) > RATE
    np.testing.assert_allclose(samples, speech[: len(samples)], atol=1e-4)
    assert undecoded(losses) == pytest.approx(2 - len(samples) / RATE, abs=0.01)


def test_a_file_that_is_nearly_all_damage_is_refused(tmp_path, speech):
    path = tmp_path / "a.m4a"
    data = bytearray(encode(path, [{0: speech}], "aac", 44_100))
    start, end = data.index(b"mdat") + 1_000, data.rindex(b"moov") - 4
    data[start:end] = b"\x55" * (end - start)
    path.write_bytes(data)
    with pytest.raises(LivevcError, match="packets cannot be decoded"):
        read(path)


def test_an_unfinished_playlist_is_read_from_its_start(tmp_path, speech):
    path = tmp_path / "a.m3u8"
    text = encode(path, [{0: speech}], "aac", 48_000, hls_time="0.3", hls_list_size="0")
    path.write_bytes(text.replace(b"#EXT-X-ENDLIST", b""))
    assert start_of(speech[:31_000], read(path)[0]) < 0.03
