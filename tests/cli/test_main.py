"""What every command has in common."""

import os
import subprocess
import sys

import pytest

import livevc
from livevc.audio.writing import write_audio
from livevc.cli.main import main
from livevc.voice.profile_store import ProfileFile, profile_path


@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize("word", ["voices", "--help"])
def test_a_reader_that_has_gone_gets_no_traceback(word, unbuffered):
    reader, writer = os.pipe()
    os.close(reader)
    env = os.environ | {"PYTHONUNBUFFERED": unbuffered}
    command = [sys.executable, "-m", "livevc", word]
    result = subprocess.run(command, env=env, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert result.stderr == b""
    assert result.returncode in (0, 141)


@pytest.fixture
def clip(tmp_path, demo):
    write_audio(tmp_path / "clip.wav", [demo[:48_000]], 16_000)
    return str(tmp_path / "clip.wav")


@pytest.mark.parametrize("words", [["convert", "out.wav"], ["adapt", "-o", "out.profile"]])
def test_a_damaged_profile_gives_way_to_the_save_before(
    words, clip, cedar, capsys, monkeypatch, tmp_path
):
    monkeypatch.chdir(tmp_path)
    path = profile_path("me")
    assert main(["adapt", clip, "-o", "me"]) == 0
    learned = livevc.load_profile("me")
    ProfileFile(path, learned).save(livevc.Profile())
    path.write_bytes(b"half")
    assert main([words[0], clip, *words[1:], "--profile", "me"]) == 0
    assert "save before" in capsys.readouterr().err
    assert livevc.load_profile("me").seconds(cedar) == learned.seconds(cedar) > 0
    assert path.with_name("me.profile.damaged-1").read_bytes() == b"half"


def test_a_file_that_is_no_profile_is_refused_and_stays(clip, tmp_path):
    assert main(["convert", clip, str(tmp_path / "out.wav"), "--profile", clip]) == 2
    assert [path.name for path in tmp_path.iterdir()] == ["clip.wav"]


def test_a_name_outside_the_outputs_code_page_is_no_error(tmp_path):
    command = [sys.executable, "-m", "livevc", "voices", "duplicate", "cedar", "Łucja"]
    done = subprocess.run(
        command, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, capture_output=True
    )
    assert done.returncode == 0 and b"\\u0141ucja" in done.stdout
