"""`livevc` with no arguments."""

import os
import signal
import subprocess
import sys

import pytest

from livevc.audio.files import read_audio
from livevc.cli import window
from livevc.cli.main import main
from livevc.voice.profile_store import profile_path
from tests.sound_servers import running, wait_until

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="others always have a display")


@pytest.fixture
def no_display(monkeypatch):
    for name in window.DISPLAY_VARIABLES:
        monkeypatch.delenv(name, raising=False)


@linux_only
def test_with_no_display_and_no_microphone_it_converts_the_demo(
    no_display, monkeypatch, capsys, tmp_path
):
    monkeypatch.setattr(window, "devices_for", lambda _: [])
    monkeypatch.setattr("livevc.cli.demo.cache_folder", lambda: tmp_path)
    assert main([]) == 0
    [result] = tmp_path.glob("*.wav")
    assert str(result) in capsys.readouterr().out
    assert read_audio(result)[0].std() > 0.01


@linux_only
def test_with_only_a_microphone_it_points_to_live(no_display, monkeypatch, capsys):
    monkeypatch.setattr(window, "devices_for", lambda _: ["a microphone"])
    assert main([]) == 0
    assert "livevc live" in capsys.readouterr().out


@linux_only
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_the_window_opens_and_ends_cleanly_when_asked(name):
    env = os.environ | {"QT_QPA_PLATFORM": "offscreen"}
    with running([sys.executable, "-m", "livevc"], env, stderr=subprocess.PIPE) as program:
        wait_until(profile_path("Me").exists)
        program.send_signal(getattr(signal, name))
        errors = program.communicate(timeout=60)[1]
    assert program.returncode == 0 and b"Traceback" not in errors


def test_the_window_can_be_drawn_before_the_slow_libraries_load():
    code = "import sys, livevc.ui.app; sys.exit(bool({'numba', 'av'} & sys.modules.keys()))"
    subprocess.run([sys.executable, "-c", code], check=True)
