"""`livevc convert` on folders: names, bad files, processes and clusters."""

import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

from livevc.audio.files import find_recordings, read_audio
from livevc.cli.main import main
from livevc.files import folders
from tests.media import encode
from tests.wav_files import wav_bytes

NAMES = ("a.WAV", "日本 語/é b.wav", "deep/er/c.1.wav", "d.wav")


def files(folder):
    """Hidden ones too, and each folder as None."""
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() if path.is_file() else None
        for path in Path(folder).rglob("*")
    }


@pytest.fixture
def serial(tmp_path, monkeypatch, demo):
    """What each recording in the folder `in` gives when it is converted alone."""
    monkeypatch.chdir(tmp_path)
    for number, name in enumerate(NAMES):
        source = Path("in", name)
        source.parent.mkdir(parents=True, exist_ok=True)
        source.write_bytes(wav_bytes(demo[8_000 * number :][:24_000], 16_000))
        assert main(["convert", str(source), str(Path("alone", name).with_suffix(".wav"))]) == 0
    for name in (".DS_Store", "._a.WAV", "notes.txt", "Thumbs.db", "deep/._c.wav"):
        Path("in", name).write_text("not audio")
    return files("alone")


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_a_bad_file_is_named_and_a_rerun_does_only_what_is_left(serial, capsys, jobs):
    Path("in/broken.wav").write_text("not audio")
    assert main(["convert", "in", "out", "--jobs", jobs]) == 2
    fault, summary = capsys.readouterr().err.splitlines()[-2:]
    assert "broken.wav" in fault
    assert "1 of 5" in summary
    assert files("out") == serial
    assert main(["convert", "in", "out"]) == 2
    assert "--skip-existing" in capsys.readouterr().err
    shutil.copy("in/a.WAV", "in/broken.wav")
    Path("out/d.wav").write_bytes(b"kept")
    assert main(["convert", "in", "out", "--jobs", jobs, "--skip-existing"]) == 0
    assert files("out") == serial | {"broken.wav": serial["a.wav"], "d.wav": b"kept"}


@pytest.mark.skipif(sys.platform == "win32", reason="needs links")
def test_whatever_converts_alone_converts_and_the_rest_is_counted(serial, capsys, demo):
    Path("beside").mkdir()
    for name in ("in/film.mov", "in/d.mkv", "beside/linked.wv"):
        codec = "wavpack" if name.endswith("wv") else "aac"
        encode(Path(name), [{0: demo[:16_000]}], codec, picture=codec == "aac")
    encode(Path("in/mute.mp4"), [], "aac", picture=True)
    shutil.copy("in/d.wav", "in/memo")
    for link, target in {"in/link": "beside", "beside/loop": "in", "in/deep/up": "."}.items():
        Path(link).symlink_to(Path(target).absolute())
    assert main(["convert", "in", "out"]) == 0
    summary = capsys.readouterr().err.splitlines()[-1]
    for part in ("8 of 8", "Passed over 8", "3 hidden", "2 linking back", "3 with no sound"):
        assert part in summary
    converted = files("out")
    assert converted.keys() - serial.keys() == {
        "film.wav",
        "d.mkv.wav",
        "memo.wav",
        "link",
        "link/linked.wav",
    }
    assert converted["memo.wav"] == converted["d.wav"] == serial["d.wav"]
    assert np.abs(read_audio(Path("out/film.wav"))[0]).max() > 0.05


@pytest.mark.skipif(sys.platform == "win32", reason="needs links")
def test_an_output_that_is_replaced_keeps_its_link_and_permissions(serial):
    Path("out").mkdir()
    Path("private.wav").touch(0o600)
    Path("out/d.wav").symlink_to("../private.wav")
    assert main(["convert", "in", "out", "--overwrite"]) == 0
    assert Path("private.wav").read_bytes() == serial["d.wav"]
    assert Path("private.wav").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("arguments", ["in/cut.flac out.wav", "in out"])
def test_what_could_not_be_decoded_is_told(tmp_path, monkeypatch, capsys, demo, arguments):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    source = Path("in/cut.flac")
    source.write_bytes(encode(source, [{0: demo[:32_000]}], "flac")[:-5_000])
    assert main(["convert", *arguments.split()]) == 0
    missing = 2 - len(read_audio(source)[0]) / 16_000
    assert f"cut.flac: Up to {missing:.2f} s could not be decoded" in capsys.readouterr().err


def test_outputs_inside_the_input_folder_are_not_converted_again(serial):
    for _ in range(2):
        assert main(["convert", "in", "in/out", "--overwrite"]) == 0
    assert files("in/out") == serial


@pytest.mark.skipif(sys.platform != "linux", reason="needs a disk that takes any bytes as a name")
@pytest.mark.parametrize(
    "twin", ["a.flac", "D.wav", "日本 語/e\N{COMBINING ACUTE ACCENT} b.mp3", "a.wav/inner.wav"]
)
def test_two_inputs_with_one_output_name_are_caught_before_any_work(serial, capsys, twin):
    Path("in", twin).parent.mkdir(exist_ok=True)
    shutil.copy("in/d.wav", Path("in", twin))
    assert main(["convert", "in", "out"]) == 2
    assert "rename one" in capsys.readouterr().err
    assert not Path("out").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="needs a disk that takes any bytes as a name")
def test_odd_entries_convert_or_are_named(serial, capsys):
    shutil.copy("in/d.wav", os.fsdecode(b"in/caf\xe9.wav"))
    Path("in/dangling.wav").symlink_to("nowhere")
    Path("in/loop.wav").symlink_to("loop.wav")
    os.mkfifo("in/pipe.wav")
    assert main(["convert", "in", "out"]) == 2
    errors = capsys.readouterr().err
    assert all(f"{name}.wav" in errors for name in ("dangling", "loop", "pipe"))
    assert files("out") == serial | {os.fsdecode(b"caf\xe9.wav"): serial["d.wav"]}


@pytest.mark.skipif(sys.platform == "win32", reason="needs links")
@pytest.mark.parametrize(
    ("link", "name", "target", "arguments"),
    [
        (os.symlink, "out/d.wav", "in/d.wav", "in out"),
        (os.symlink, "out/a.wav", "in/d.wav", "in out"),
        (os.symlink, "out/deep", "in/deep", "in out"),
        (os.symlink, "same", "in", "in same"),
        (os.symlink, "in/link.wav", "alone/d.wav", "in alone"),
        (os.symlink, "link.wav", "in/d.wav", "link.wav in/d.wav"),
        (os.link, "link.wav", "in/d.wav", "in/d.wav link.wav"),
    ],
)
def test_no_link_leads_to_an_input_being_replaced(serial, capsys, link, name, target, arguments):
    Path("out").mkdir()
    link(Path(target).absolute(), name)
    before = files(".")
    assert main(["convert", *arguments.split(), "--overwrite"]) == 2
    assert "is the input" in capsys.readouterr().err
    assert files(".") == before


def sabotage(monkeypatch, strike):
    """Have `strike` called in whichever process converts `d.wav`, once its output is begun."""

    def attempt(voice, options, job):
        def progress(stage, done):
            if job.source.name == "d.wav" and done:
                strike()

        return real(voice, options | {"progress": progress}, job)

    # Being local, `attempt` is pickled whole, and so reaches other processes.
    real = folders._attempt
    monkeypatch.setattr(folders, "_attempt", attempt)


def test_an_unexpected_exception_costs_only_its_file(serial, capsys, monkeypatch):
    sabotage(monkeypatch, lambda: 1 / 0)
    assert main(["convert", "in", "out", "--jobs", "1"]) == 2
    assert "d.wav (ZeroDivisionError" in capsys.readouterr().err
    assert files("out") == {name: data for name, data in serial.items() if name != "d.wav"}


def test_a_file_that_kills_its_process_costs_only_itself(serial, capsys, monkeypatch):
    sabotage(monkeypatch, lambda: os._exit(1))
    assert main(["convert", "in", "out", "--jobs", "2"]) == 2
    assert "d.wav killed its process" in capsys.readouterr().err
    assert files("out") == {name: data for name, data in serial.items() if name != "d.wav"}


def test_a_cluster_gives_the_serial_results_though_it_loses_a_worker(serial, monkeypatch):
    distributed = pytest.importorskip("distributed")
    victim = Path("victim").absolute()

    def die_once():
        if not victim.exists():
            victim.write_text(str(os.getpid()))
            os._exit(1)

    sabotage(monkeypatch, die_once)
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        workers = {str(each.pid) for each in cluster.workers.values()}
        assert main(["convert", "in", "out", "--scheduler", cluster.scheduler_address]) == 0
    assert victim.read_text() in workers
    assert files("out") == serial


def test_every_file_from_other_programs_converts(corpus, tmp_path):
    sources = find_recordings(corpus / "formats")
    assert main(["convert", str(corpus / "formats"), str(tmp_path), "--jobs", "1"]) == 0
    for source in sources:
        out = tmp_path / source.relative_to(corpus / "formats").with_suffix(".wav")
        (samples, rate), (found, found_rate) = read_audio(source), read_audio(out)
        assert (len(found), found_rate) == (len(samples), rate)
        assert len(samples) > 0
