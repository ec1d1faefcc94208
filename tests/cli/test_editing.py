"""`livevc convert` as an editor uses it: videos, parts, and the output's depth and loudness."""

import av
import numpy as np
import pytest
from scipy.signal import correlate

import livevc
from livevc.audio.files import AudioFile, read_audio
from livevc.audio.formats import Encoding
from livevc.audio.loudness import loudness
from livevc.audio.part import Part, parse_time
from livevc.audio.writing import as_frame, write_audio
from livevc.cli.main import main
from livevc.dsp.resample import resample
from tests.media import encode
from tests.signals import decibels, loudness_delay

RATE = 16_000
NAME = "Ann Realname"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def convert(*words):
    return main(["convert", *map(str, words)])


def film(path, speech, picture="libx264", sound="aac", tracks=1, late=0.0):
    """Three seconds at 10 pictures a second, with a key frame in each, and tagged all over."""
    with av.open(str(path), "w") as container:
        video = container.add_stream(
            picture, 10, {"sc_threshold": "0"}, width=32, height=32, gop_size=10
        )
        audio = [container.add_stream(sound, 48_000, layout="mono") for _ in range(tracks)]
        for each in (container, video, *audio):
            each.metadata.update(title=NAME, artist=NAME, handler_name=NAME)
        for number in range(30):
            pixels = np.full((32, 32, 3), 100, np.uint8)
            pixels[number] = 255
            container.mux(video.encode(av.VideoFrame.from_ndarray(pixels)))
        container.mux(video.encode(None))
        for number, stream in enumerate(audio):
            samples = resample(speech[number * 48_000 :][: round((3 - late) * RATE)], RATE, 48_000)
            container.mux(stream.encode(as_frame(samples, "mono", 48_000, round(late * 48_000))))
            container.mux(stream.encode(None))
    return path


def pictures(path):
    """Each one's time from the start of the file, and its pixels."""
    with av.open(str(path)) as container:
        start = container.start_time / av.time_base
        return [
            (pytest.approx(frame.time - start, abs=0.003), frame.to_ndarray().tobytes())
            for frame in container.decode(video=0)
        ]


def packets(path, **stream):
    with av.open(str(path)) as container:
        return [bytes(packet) for packet in container.demux(**stream) if packet.size]


def channels(path, track=None):
    return np.concatenate(list(AudioFile(path, Part(track)).channels()))


@pytest.mark.parametrize("late", [0, 0.5])
@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".mkv", ".webm"])
def test_a_video_keeps_its_picture_and_its_sync_and_nothing_else(suffix, late, demo, tmp_path):
    codecs = ("libvpx", "libopus") if suffix == ".webm" else ()
    source, out = (
        film(tmp_path / f"a{suffix}", demo, *codecs, tracks=2, late=late),
        tmp_path / f"b{suffix}",
    )
    assert convert(source, out) == 0
    assert packets(out, video=0) == packets(source, video=0)
    assert [(time.expected, pixels) for time, pixels in pictures(out)] == pictures(source)
    assert AudioFile(out).tracks == 1
    assert NAME.encode() in source.read_bytes() and NAME.encode() not in out.read_bytes()
    before, after = (read_audio(each)[0][:140_000] for each in (source, out))
    assert abs(loudness_delay(before, after, 48_000)) < 0.005
    assert abs(np.corrcoef(before, after)[0, 1]) < 0.1


@pytest.mark.parametrize(("suffix", "first"), [(".mp4", 15), (".mkv", 10)])
def test_a_part_of_a_video_is_cut_with_its_picture(suffix, first, demo, tmp_path):
    source, out = film(tmp_path / "a.mp4", demo), tmp_path / f"b{suffix}"
    assert convert(source, out, "--from", "1.5", "--to", "0:02.5") == 0
    assert [each for _, each in pictures(out)][: 25 - first] == [
        each for _, each in pictures(source)
    ][first:25]
    expected = livevc.convert(read_audio(source)[0][72_000:120_000], 48_000)
    found = read_audio(out)[0]
    start = correlate(found, expected).argmax() - (len(expected) - 1)
    assert start / 48_000 == pytest.approx((15 - first) / 10, abs=0.002)


def test_only_the_chosen_part_comes_out(demo, tmp_path):
    sides = np.array([demo[:48_000], demo[48_000:96_000]])
    encode(tmp_path / "a.mkv", [{0: 0 * sides}, {0: sides}], "pcm_f32le", layout="stereo")
    assert convert("a.mkv", "b.wav", "--track", 2, "--channel", 2, "--from", 1, "--to", 2.5) == 0
    expected = livevc.convert(sides[1, 16_000:40_000], RATE)
    np.testing.assert_array_equal(read_audio(tmp_path / "b.wav")[0], expected)


@pytest.mark.parametrize("channel", [None, 2])
def test_the_rest_is_kept_exactly_and_the_summary_says_so(channel, demo, tmp_path, capsys):
    sides = np.column_stack([demo[:96_000], 0.2 * demo[-96_000:]])
    write_audio(tmp_path / "a.flac", [sides], RATE, Encoding(24), "stereo")
    options = ["--channel", channel] if channel else []
    assert convert("a.flac", "b.flac", "--from", 1, "--to", 5, "--keep-rest", *options) == 0
    assert "holds real voices" in capsys.readouterr().err
    before, after = channels(tmp_path / "a.flac"), channels(tmp_path / "b.flac")
    is_converted = np.zeros(before.shape, bool)
    is_converted[RATE : 5 * RATE, 1 if channel else slice(None)] = True
    np.testing.assert_array_equal(after[~is_converted], before[~is_converted])
    assert abs(np.corrcoef(after[is_converted], before[is_converted])[0, 1]) < 0.1
    assert decibels(after[is_converted]) == pytest.approx(decibels(before[is_converted]), abs=2)


def test_other_tracks_are_kept_only_when_a_track_is_chosen(demo, tmp_path):
    source = film(tmp_path / "a.mkv", demo, tracks=3)
    assert convert(source, "b.mkv", "--track", 2, "--keep-rest") == 0
    same = [packets("b.mkv", audio=each) == packets(source, audio=each) for each in range(3)]
    assert same == [True, False, True]
    assert convert(source, "c.mkv", "--from", 1, "--keep-rest") == 0
    assert AudioFile(tmp_path / "c.mkv").tracks == 1


@pytest.mark.parametrize(
    ("given", "name", "options", "bits"),
    [
        (16, "b.wav", [], 16),
        (24, "b.wav", [], 24),
        (24, "b.aiff", [], 24),
        (24, "b.mov", [], 24),
        (32, "b.flac", [], 24),
        (24, "b.flac", ["--bits", 16], 16),
        (16, "b.wav", ["--bits", 32], 32),
        (16, "b.m4a", ["--bits", 24], 24),
    ],
)
def test_the_depth_is_the_inputs_unless_it_is_chosen(given, name, options, bits, demo, tmp_path):
    write_audio(tmp_path / "a.wav", [demo[:8_000]], RATE, Encoding(given))
    assert convert("a.wav", name, *options) == 0
    assert AudioFile(tmp_path / name).bits == bits
    expected = livevc.convert(*read_audio(tmp_path / "a.wav"))
    np.testing.assert_allclose(read_audio(tmp_path / name)[0], expected, atol=2.0 ** (1 - bits))


@pytest.mark.parametrize(
    ("name", "options", "kilobits"),
    [
        ("b.mp3", [], 192),
        ("b.m4a", [], 192),
        ("b.mp3", ["--bitrate", "96k"], 96),
        ("b.mp3", ["--bitrate", 320], 320),
    ],
)
def test_lossy_formats_get_a_bitrate_fit_for_editing(name, options, kilobits, demo, tmp_path):
    write_audio(tmp_path / "a.wav", [resample(demo[:48_000], RATE, 48_000)], 48_000)
    assert convert("a.wav", name, *options) == 0
    assert (tmp_path / name).stat().st_size * 8 / 3000 == pytest.approx(kilobits, rel=0.2)


def test_the_loudness_can_be_the_inputs_in_a_folder_too(demo, tmp_path):
    write_audio(tmp_path / "in" / "a.wav", [0.05 * demo[:64_000]], RATE)
    assert convert("in", "out", "--loudness", "input") == 0
    before, after = (
        loudness([read_audio(tmp_path / each / "a.wav")[0]], RATE) for each in ("in", "out")
    )
    assert after == pytest.approx(before, abs=0.2) and before < -35
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["a.wav"]


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("90", 90), ("1:30", 90), ("90:05.5", 5405.5), ("1:02:03", 3723), (".5", 0.5)],
)
def test_times_are_read_as_editors_write_them(text, seconds):
    assert parse_time(text) == seconds


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("b.webm", "cannot hold the input's h264"),
        ("b.wav --track 3", "no sound track 3; choose from 1 to 2"),
        ("b.wav --track 0", "from 1 up"),
        ("b.wav --channel 2", "no channel 2"),
        ("b.mp4 --from 9", "ends at 3.0"),
        ("b.wav --from 9 --keep-rest", "ends at 3.0"),
        ("b.wav --from 2 --to 1", "must end later"),
        ("b.wav --to 1:75", "not a time"),
        ("b.wav --keep-rest", "no rest to keep"),
        ("b.wav --track 1 --keep-rest", "holds one track"),
        ("b.mp3 --bits 24", "lossy"),
        ("b.flac --bits 32", "16 or 24"),
        ("b.wav --bitrate 128k", "lossless"),
        ("b.mp3 --bitrate 900", "32 to 320"),
        ("b.wav --loudness 16", "-60 to -9"),
        ("b.wav --loudness loud", "use input"),
    ],
)
def test_a_mistake_is_named_and_leaves_nothing(words, cause, demo, tmp_path, capsys):
    film(tmp_path / "a.mp4", demo, tracks=2)
    assert convert("a.mp4", *words.split()) == 2
    assert cause in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["a.mp4"]
