"""`livevc convert` with `-`."""

import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np
import pytest

import livevc
from livevc.audio.files import read_audio
from livevc.cli.main import main
from tests.wav_files import pcm_bytes, wav_bytes

RATE, HEADER = 16_000, 44


@pytest.fixture
def speech(demo):
    return np.round(demo[:32_000] * 32_768) / 32_768


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs the command with files, or descriptors, for its standard input and output."""
    monkeypatch.chdir(tmp_path)

    def run(arguments, stdin="stdin", stdout="stdout"):
        with ExitStack() as stack, monkeypatch.context() as patch:
            for name, file, mode in (("stdin", stdin, "r"), ("stdout", stdout, "a")):
                patch.setattr(sys, name, stack.enter_context(open(file, mode)))  # noqa: PTH123
            return main(["convert", *arguments.split()])

    Path("stdin").touch()
    return run


def test_output_keeps_up_with_input_and_a_closed_pipe_ends_quietly(speech):
    expected = livevc.convert(speech, RATE, streaming=True)
    delay, step = round(livevc.Controls().delay_seconds * RATE), RATE // 50
    command, pipe = [sys.executable, "-m", "livevc", "convert", "-", "-"], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe) as process:
        # A read that would wait for ever then fails instead.
        watchdog = threading.Timer(300, process.kill)
        watchdog.start()
        try:
            data, out = wav_bytes(speech, RATE, stated=0xFFFFFFFF), b""
            process.stdin.write(data[: -2 * len(speech)])
            for end in range(step, len(speech) + 1, step):
                process.stdin.write(pcm_bytes(speech[end - step : end], "s16le"))
                process.stdin.flush()
                out += process.stdout.read(HEADER + 2 * (end - delay) - len(out))
            process.stdout.close()
            process.stdin.close()
            assert (process.wait(), process.stderr.read()) == (0, b"")
        finally:
            watchdog.cancel()
    assert out[:4] == b"RIFF"
    np.testing.assert_allclose(
        np.frombuffer(out[HEADER:], "<i2") / 32_768, expected[:-delay], atol=1e-4
    )


def start(*arguments):
    """The command, with signals as a terminal leaves them."""
    program = "import signal, sys; from livevc.cli.main import main; "
    program += "signal.signal(signal.SIGINT, signal.default_int_handler); "
    program += "signal.signal(signal.SIGHUP, signal.SIG_DFL); sys.exit(main())"
    command = [sys.executable, "-c", program, "convert", *map(str, arguments)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE)


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_keeps_what_came_down_a_pipe_that_is_still_open(tmp_path, speech, name):
    speech = np.tile(speech, 5)
    expected = livevc.convert(speech, RATE, streaming=True)
    with start("-", tmp_path / "take.flac") as process:
        try:
            # This is far more than a pipe holds, so most of it is converted once it is written.
            process.stdin.write(wav_bytes(speech, RATE, "f64le", stated=0xFFFFFFFF))
            process.stdin.flush()
            process.send_signal(signal.Signals[name])
            assert process.wait(120) == 130
            assert b"take.flac" in process.stderr.read()
        finally:
            process.kill()
    assert [path.name for path in tmp_path.iterdir()] == ["take.flac"]
    kept = read_audio(tmp_path / "take.flac")[0][: -RATE // 10]
    assert len(kept) > 8 * RATE
    np.testing.assert_allclose(kept, expected[: len(kept)], atol=1e-4)


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_an_input_that_waits_for_ever_does_not_outlast_a_signal(tmp_path):
    os.mkfifo(tmp_path / "never.wav")
    (tmp_path / "list.ffconcat").write_text("ffconcat version 1.0\nfile never.wav\n")
    with start(tmp_path / "list.ffconcat", tmp_path / "out.wav") as process, ExitStack() as stack:
        stack.callback(process.kill)
        # This opens only once FFmpeg is at the other end.
        while True:
            with suppress(OSError):
                writer = os.open(tmp_path / "never.wav", os.O_WRONLY | os.O_NONBLOCK)
                stack.callback(os.close, writer)
                break
            assert process.poll() is None
            time.sleep(0.05)
        process.terminate()
        assert process.wait(60) == 130


def test_raw_samples_come_out_in_their_own_format(run, speech):
    Path("stdin").write_bytes(pcm_bytes(np.outer(speech, [1, 1]), "f32le"))
    assert run("- - --format f32le --rate 16000 --channels 2") == 0
    expected = livevc.convert(speech, RATE, streaming=True)
    np.testing.assert_array_equal(np.fromfile("stdout", "<f4"), expected)


def test_raw_samples_with_no_options_say_what_they_were_taken_for(run, speech, capsys):
    Path("stdin").write_bytes(pcm_bytes(speech, "s16le"))
    assert run("- -") == 0
    assert "s16le at 48000 Hz" in capsys.readouterr().err
    expected = livevc.convert(speech, 48_000, streaming=True)
    np.testing.assert_allclose(np.fromfile("stdout", "<i2") / 32_768, expected, atol=1e-4)


@pytest.mark.parametrize(("arguments", "out"), [("- out.flac", "out.flac"), ("stdin -", "stdout")])
def test_one_end_may_be_a_file(run, speech, arguments, out):
    Path("stdin").write_bytes(wav_bytes(speech, RATE))
    assert run(arguments) == 0
    found, rate = read_audio(Path(out))
    assert rate == RATE
    expected = livevc.convert(speech, RATE, streaming=arguments[0] == "-")
    np.testing.assert_allclose(found, expected, atol=1e-4)


@pytest.mark.parametrize(
    ("arguments", "stdout", "named"),
    [
        ("- a.wav --overwrite", "stdout", "is the input"),
        ("a.wav -", "a.wav", "is the input"),
        ("- - --rate 8000", "stdout", "16000"),
        ("- -", "/dev/full", "No space"),
    ],
)
def test_a_mistake_gets_one_line_and_spares_the_input(
    run, speech, capsys, arguments, stdout, named
):
    if Path(stdout).is_absolute() and not Path(stdout).exists():
        pytest.skip(f"needs {stdout}")
    Path("a.wav").write_bytes(wav_bytes(speech, RATE))
    assert run(arguments, "a.wav", stdout) == 2
    assert named in capsys.readouterr().err.splitlines()[-1]
    assert Path("a.wav").read_bytes() == wav_bytes(speech, RATE)


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a pseudo-terminal")
@pytest.mark.parametrize("end", ["stdin", "stdout"])
def test_a_terminal_is_refused(run, capsys, end):
    outer, inner = os.openpty()
    assert run("- -", **{end: inner}) == 2
    os.close(outer)
    assert "terminal" in capsys.readouterr().err
