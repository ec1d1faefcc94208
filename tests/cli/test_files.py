"""`convert`, `adapt`, `voices` and `demo`, as a user runs them."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import livevc
from livevc.audio.files import read_audio
from livevc.audio.writing import write_audio
from livevc.cli.main import main
from livevc.dsp.resample import resample
from livevc.voice.catalogue import shipped_voices
from tests.signals import decibels


@pytest.fixture
def here(tmp_path, monkeypatch, demo):
    monkeypatch.chdir(tmp_path)
    write_audio(Path("in.flac"), [resample(demo[:64_000], 16_000, 44_100)], 44_100)
    return tmp_path


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("streaming", [False, True])
def test_convert_gives_what_python_does_and_repeats(here, streaming):
    for name in ("one.wav", "two.wav"):
        assert main(["convert", "in.flac", name, "--pitch", "2", *["--streaming"] * streaming]) == 0
    out, rate = read_audio(here / "one.wav")
    assert rate == 44_100
    np.testing.assert_allclose(
        out, livevc.convert(*read_audio(here / "in.flac"), pitch=2, streaming=streaming), atol=1e-4
    )
    assert (here / "one.wav").read_bytes() == (here / "two.wav").read_bytes()


def test_a_profile_is_used_and_left_unchanged(here, cedar):
    assert main(["adapt", "in.flac", "in.flac", "-o", "me.profile"]) == 0
    assert livevc.load_profile("me.profile").seconds(cedar) > 4
    saved = (here / "me.profile").read_bytes()
    assert main(["convert", "in.flac", "with.wav", "--streaming", "--profile", "me.profile"]) == 0
    assert main(["convert", "in.flac", "without.wav", "--streaming"]) == 0
    assert (here / "with.wav").read_bytes() != (here / "without.wav").read_bytes()
    assert (here / "me.profile").read_bytes() == saved


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("convert missing.wav out.wav", "missing.wav"),
        ("convert text.wav out.wav", "text.wav"),
        ("convert slow.wav out.wav", "4000"),
        ("convert in.flac out.xyz", "out.xyz"),
        ("convert in.flac text.wav", "--overwrite"),
        ("convert in.flac text.wav", "--skip-existing"),
        ("convert in.flac text.wav --overwrite --skip-existing", "not allowed"),
        ("convert in.flac out.wav --rate 8000", "- as IN"),
        ("convert in.flac out.wav --scheduler localhost:1", "folder"),
        ("convert twins -", "folder"),
        ("convert in.flac - --format mp3", "s16le"),
        (f"convert in.flac {'long' * 99}.wav", "long"),
        ("adapt in.flac -o in.flac --overwrite", "input"),
        ("train --target twins -o twins/a.wav --overwrite", "input"),
        ("convert in.flac in.flac --overwrite", "input"),
        ("convert in.flac text.wav/out.wav", "text.wav"),
        ("convert twins out", "a.flac"),
        ("convert twins twins --overwrite", "input"),
        ("convert in.flac out.wav --voice elm", "cedar"),
        ("convert in.flac out.wav --voice text.wav", "not a livevc voice"),
        ("convert in.flac out.wav --profile nobody", "nobody"),
        ("convert in.flac out.wav --pitch 99", "24"),
        ("convert in.flac out.wav --delay none", "lowest"),
        ("adapt silence.wav -o me.profile", "No speech"),
        ("adapt in.flac missing.wav -o me.profile", "missing.wav"),
        ("adapt in.flac -o text.wav", "--overwrite"),
        ("voices install text.wav", "not a livevc voice"),
        ("voices remove cedar", "shipped"),
        ("train --target in.flac -o me.voice", "6 s"),
        ("train --target twins -o me.voice --adaptation mllr", "--sources"),
        ("sing", "sing"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_nothing(here, capfd, command, named):
    (here / "text.wav").write_text("not audio")
    write_audio(here / "silence.wav", [np.zeros(16_000, np.float32)], 16_000)
    write_audio(here / "slow.wav", [np.zeros(100, np.float32)], 4_000)
    for name in ("a.wav", "a.flac"):
        write_audio(here / "twins" / name, [np.zeros(100, np.float32)], 16_000)
    before = files(here)
    assert main(command.split()) == 2
    assert named in capfd.readouterr().err.splitlines()[-1]
    assert files(here) == before


@pytest.mark.parametrize("suffix", [".wav", ".flac", ".m4a", ".opus"])
@pytest.mark.parametrize("share", [0.3, 0.999], ids=["early", "at the end"])
def test_a_full_disk_gets_one_line_and_leaves_nothing(here, capsys, suffix, share):
    resource, out = pytest.importorskip("resource"), here / f"out{suffix}"
    assert main(["convert", "in.flac", out.name]) == 0
    before, limits = files(here), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(share * out.stat().st_size), limits[1]))
    try:
        status = main(["convert", "in.flac", out.name, "--overwrite"])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert status == 2
    assert capsys.readouterr().err.endswith(f"livevc: Cannot write {out.name}: File too large.\n")
    assert files(here) == before


def test_converting_one_file_loads_nothing_that_it_does_not_use(here):
    program = "import sys; from livevc.cli.main import main; main(['convert', 'in.flac', 'o.wav']);"
    program += "print(*{'joblib', 'rich', 'distributed', 'PyQt6', 'scipy.linalg'} & {*sys.modules})"
    assert main(["convert", "in.flac", "compiled.wav"]) == 0
    assert not subprocess.check_output([sys.executable, "-c", program]).split()
    assert (here / "o.wav").exists()


def test_voices_are_installed_listed_exported_and_removed(here, capsys):
    def listed():
        capsys.readouterr()
        assert main(["voices", "--json"]) == 0
        return {voice["name"]: voice for voice in json.loads(capsys.readouterr().out)}

    assert main(["voices", "export", "willow", "w.voice"]) == 0
    assert main(["voices", "install", "w.voice"]) == 2
    assert main(["voices", "install", "w.voice", "--name", "../out"]) == 2
    assert main(["voices", "install", "w.voice", "--name", "Zoë 2"]) == 0
    assert listed()["Zoë 2"]["credits"] == listed()["willow"]["credits"]
    assert livevc.load_voice("Zoë 2").fingerprint == livevc.load_voice("willow").fingerprint
    assert main(["voices", "remove", "Zoë 2"]) == 0
    assert list(listed()) == list(shipped_voices())


def test_the_demo_says_where_its_result_is(capsys):
    assert main(["demo"]) == 0
    out = capsys.readouterr().out
    assert "synthetic" in out
    assert decibels(read_audio(Path(out.splitlines()[-1].partition(": ")[2]))[0]) > -30


def test_listing_voices_loads_no_compiler():
    program = "import sys; from livevc.cli.main import main; main(['voices']); "
    program += "sys.exit('numba' in sys.modules)"
    assert (
        "cedar"
        in subprocess.run(
            [sys.executable, "-c", program], check=True, capture_output=True, text=True
        ).stdout
    )
