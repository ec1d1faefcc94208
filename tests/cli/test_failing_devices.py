"""`livevc live` among failing devices, as a user runs it."""

import json
import os
import pty
import shutil
import signal
import subprocess
import sys
from contextlib import ExitStack

import numpy as np
import pytest

import livevc
from tests.cli.live_process import LIVEVC, command, is_cedar, live
from tests.conftest import need
from tests.sound_servers import (
    RATE,
    jack,
    pactl,
    plug_in_microphone,
    pulseaudio,
    recorded_sources,
    running,
    server_pid,
    speak_and_record,
)


def test_an_unplugged_microphone_is_waited_for_and_no_other_is_used(pulse, high_speech, cedar):
    module = plug_in_microphone(pulse)
    with live(pulse | {"PULSE_SOURCE": "usb"}, "--output", "pulse", "--profile", "me") as session:
        speak_and_record(pulse, high_speech)
        pactl(pulse, "unload-module", module)
        assert "usb" in session.until(lambda report: report["waiting_for"])["waiting_for"]
        assert livevc.load_profile("me").seconds(cedar) > 0.9
        assert not speak_and_record(pulse, high_speech[:RATE])[1].any() and not recorded_sources(
            pulse, "livevc.stream"
        )
        plug_in_microphone(pulse)
        session.until_converting()
        assert is_cedar(speak_and_record(pulse, high_speech)[1]) and recorded_sources(
            pulse, "livevc.stream"
        ) == ["usb"]
        session.quit()


def test_the_call_goes_on_when_the_headphones_go(pulse, high_speech):
    module = pactl(pulse, "load-module", "module-null-sink", "sink_name=ears", "norewinds=1")
    with live(pulse, "--output", "pulse", "--monitor", "ears") as session:
        pactl(pulse, "unload-module", module)
        session.until(lambda report: report["waiting_for"])
        assert is_cedar(speak_and_record(pulse, high_speech)[1])


def test_it_outlives_its_sound_server_and_a_long_stall(high_speech, tmp_path_factory):
    need(shutil.which("pulseaudio"), "PulseAudio")
    folder = tmp_path_factory.mktemp("pa")
    first = ExitStack()
    with first, live(first.enter_context(pulseaudio(folder)), "--virtual-mic") as session:
        first.close()
        session.until(lambda report: report["waiting_for"])
        with pulseaudio(folder) as env:
            session.until_converting()
            session.process.send_signal(signal.SIGSTOP)
            speak_and_record(env, high_speech[:RATE])
            session.process.send_signal(signal.SIGCONT)
            session.until_converting()
            assert is_cedar(speak_and_record(env, high_speech, "livevc_microphone")[0])
        session.until(lambda report: report["waiting_for"])
        session.quit()


def test_it_outlives_jack_and_can_quit_without_it():
    need(shutil.which("jackd"), "JACK")
    first = ExitStack()
    with first:
        env = first.enter_context(jack(1024))
        with live(env, "--output", "system", microphone="system") as session:
            first.close()
            session.until(lambda report: report["waiting_for"])
            with jack(1024):
                session.until_converting()
            session.quit()


def test_a_microphone_on_one_side_of_a_device_keeps_its_level(pulse, high_speech):
    pactl(pulse, "load-module", "module-null-sink", "sink_name=card", "channels=2", "norewinds=1")
    right = "master=card sink_name=right channels=1 channel_map=mono master_channel_map=front-right"
    pactl(pulse, "load-module", "module-remap-sink", "remix=no", *right.split())
    with live(pulse | {"PULSE_SOURCE": "card.monitor"}, "--output", "pulse"):
        assert command(pulse, "control", "bypass").stdout == "cedar: BYPASS, your real voice\n"
        out = speak_and_record(pulse, high_speech, feed="right")[1]
    assert 10 * np.log10((out @ out) / (high_speech @ high_speech)) == pytest.approx(0, abs=2.5)


def test_the_doctor_finds_a_silent_microphone_and_then_a_working_one(pulse, high_speech, tmp_path):
    def examine():
        result = command(pulse, "doctor", "--json", "--input", "pulse", "--output", "pulse")
        return result.returncode, {each["check"]: each for each in json.loads(result.stdout)}

    status, findings = examine()
    assert status == 1 and "only silence" in findings["signal"]["message"]
    np.tile(high_speech, 30).tofile(tmp_path / "speech")
    raw = ["--raw", "--format=float32le", f"--rate={RATE}", "--channels=1", "--latency-msec=100"]
    with running(["pacat", "-d", "feed", *raw, tmp_path / "speech"], pulse):
        findings = examine()[1]
    assert {findings[name]["status"] for name in ("signal", "calls", "libraries", "voices")} == {
        "ok"
    }


FAILING_ADAPTER = """
import sys
from livevc.cli.main import main
from livevc.speaker.maplr import Adapter

def update(self, frames, update=Adapter.update):
    if self.updates:
        raise MemoryError("none left")
    update(self, frames)

Adapter.update = update
sys.exit(main())
"""


def test_the_voice_goes_on_when_adaptation_fails(pulse, high_speech, cedar):
    program = [sys.executable, "-c", FAILING_ADAPTER]
    with live(pulse, "--output", "pulse", "--profile", "me", program=program) as session:
        speak_and_record(pulse, high_speech)
        assert "none left" in session.until(lambda each: each["adapter_fault"])["adapter_fault"]
        assert is_cedar(speak_and_record(pulse, high_speech)[1])
        session.quit()
    assert session.reports[-1]["updates"] == 1
    assert livevc.load_profile("me").seconds(cedar) > 0.9


def test_it_says_that_the_sound_server_is_frozen_and_quits_cleanly(pulse):
    server = server_pid(pulse)
    with live(pulse, "--output", "pulse", "--profile", "me", stderr=subprocess.PIPE) as session:
        os.kill(server, signal.SIGSTOP)
        try:
            # This takes long enough for the first copy to be stuck in restarting PortAudio.
            refusal = command(pulse, "live")
            session.until(lambda report: "does not answer" in str(report["waiting_for"]))
            session.quit()
        finally:
            os.kill(server, signal.SIGCONT)
        said = session.process.stderr.read()
    assert b"does not answer" in said and b"Saved the profile" in said
    assert refusal.returncode == 2 and "does not answer" in refusal.stderr


def test_closing_the_terminal_saves_the_profile(pulse, high_speech, cedar):
    terminal, its_end = pty.openpty()
    words = ["live", "--block", "1024", "--input", "pulse", "--output", "pulse", "--profile", "me"]
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), its_end)
    with running(["setsid", "--ctty", *LIVEVC, *words], pulse, **streams) as process:
        os.close(its_end)
        while b"dropouts" not in os.read(terminal, 4096):
            pass
        speak_and_record(pulse, high_speech)
        os.close(terminal)
        assert process.wait(60) == 0
    assert livevc.load_profile("me").seconds(cedar) > 0.9
