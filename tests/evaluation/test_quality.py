"""`livevc evaluate quality`."""

import json
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

import livevc
from livevc.audio.files import read_audio
from livevc.audio.writing import write_audio
from livevc.cli.main import main
from livevc.evaluation.mcd import score_recordings
from livevc.files.enrolment import adapt_to_files


@pytest.fixture
def here(tmp_path, monkeypatch, parallel):
    monkeypatch.chdir(tmp_path)
    for speaker in ("target", "high", "low"):
        Path(speaker).symlink_to(parallel / speaker)


def judge(capsys, *arguments):
    assert main(["evaluate", "quality", *map(str, arguments), "--json", "--jobs", "1"]) == 0
    return json.loads(capsys.readouterr().out)


def test_a_voice_streams_from_each_speakers_own_profile(here, capsys, cedar):
    command = "high/0.flac low/0.flac --voice cedar --adapt-on low/1.flac high/2.flac --out out"
    result = judge(capsys, *command.split(), "--target", "target", "--only", "mcd")
    for row, other in zip(result["each"], ["high/2.flac", "low/1.flac"], strict=True):
        source = Path(row["file"])
        profile = adapt_to_files([Path(other)], cedar, livevc.Profile())
        expected = livevc.convert(*read_audio(source), cedar, streaming=True, profile=profile)
        output = "out" / source.with_suffix(".wav")
        np.testing.assert_allclose(read_audio(output)[0], expected, atol=1e-4)
        mcd = score_recordings(output, Path("target"))[output]
        assert row["mcd"] == pytest.approx(mcd, abs=0.1)
    assert result["mcd"] == pytest.approx(np.mean([row["mcd"] for row in result["each"]]), abs=2e-3)


def test_speech_with_no_voice_is_judged_as_it_is(here, capsys):
    command = "evaluate quality target/0.flac low/0.flac --target target --only mcd --jobs 1"
    assert main(command.split()) == 0
    _, same, other, both = (line.split() for line in capsys.readouterr().out.splitlines())
    assert same == ["0.00", str(Path("target/0.flac"))]
    assert float(other[0]) > 3
    assert float(both[0]) == pytest.approx(float(other[0]) / 2, abs=0.01)


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("low --only similarity", "--target"),
        ("low --only wer", "--transcripts"),
        ("low --target target/0.flac --only mcd", "called 1"),
        ("low --target . --only mcd", "one speaker"),
        ("low --transcripts words.tsv", "a line for 1"),
        ("low --adapt-on high", "--voice"),
        ("low --pitch 0", "--voice"),
        ("low high --voice cedar --adapt-on low --target target --only mcd", "by high"),
    ],
)
def test_a_mistake_is_named(here, capsys, command, named):
    Path("words.tsv").write_text("0\tonly this")
    assert main(["evaluate", "quality", *command.split()]) == 2
    assert named in capsys.readouterr().err.splitlines()[-1]


@pytest.mark.skipif(not find_spec("distillmos"), reason="needs the extra `quality`")
def test_the_judges_tell_the_target_from_a_stranger_and_from_silence(corpus, tmp_path, capsys):
    target, stranger = corpus / "vcc/test/TM1", corpus / "librispeech/test/121/121-121726-0001.flac"
    silence = tmp_path / "silence.wav"
    write_audio(silence, [np.zeros(8_000, np.float32)], 16_000)
    # The stranger says "the tiresome product of a tireless tongue".
    (tmp_path / "words.tsv").write_text(
        f"200003\t\nsilence\tTwo words.\n{stranger.stem}\tHarangue: the tiresome product of a pen."
    )
    speech = [target / "200003.flac", stranger, silence]
    references = ["--target", target / "200002.flac", "--transcripts", tmp_path / "words.tsv"]
    result = judge(capsys, *speech, *references)
    own, other, nothing = result["each"]
    assert "mcd" not in result
    assert own["wer"] is None
    assert 2 <= round(other["wer"] * 7 / 100) <= 3
    assert nothing["wer"] == 100
    assert own["similarity"] > 0.75 > 0.65 > max(other["similarity"], nothing["similarity"])
    assert own["naturalness"] > 3.5 > nothing["naturalness"]
