"""`livevc live` in calls and among failing devices, as a user runs it."""

import json
import os
import shutil
import signal
import stat
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import pytest

import livevc
from livevc.dsp.resample import resample
from livevc.training.world import analyse
from tests.cli.test_live import median_pitch
from tests.conftest import need
from tests.signals import decibels
from tests.sound_servers import (
    RATE,
    jack,
    pactl,
    plug_in_microphone,
    pulseaudio,
    running,
    speak_and_record,
    wait_until,
)

LIVEVC = [sys.executable, "-m", "livevc"]


class Live:
    def __init__(self, process):
        self.process, self.reports = process, []
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self):
        for line in self.process.stdout:
            self.reports.append(json.loads(line))

    def until(self, condition):
        """The next report that meets the condition."""
        first = len(self.reports)

        def found():
            assert self.process.poll() is None
            return any(map(condition, self.reports[first:]))

        wait_until(found, 120)
        return self.reports[-1]

    def until_converting(self):
        before = self.reports[-1]["seconds"] if self.reports else 0
        return self.until(lambda report: not report["waiting_for"] and report["seconds"] > before)

    def quit(self):
        self.process.send_signal(signal.SIGINT)
        assert self.process.wait(60) == 0


@contextmanager
def live(env, *options, microphone="pulse", program=LIVEVC):
    command = [*program, "live", "--json", "--block", "1024", "--input", microphone, *options]
    with running(command, env, stdout=subprocess.PIPE) as process:
        session = Live(process)
        session.until_converting()
        yield session


def command(env, *words):
    return subprocess.run([*LIVEVC, *words], env=env, capture_output=True, text=True)


@pytest.fixture(scope="module")
def speech(demo):
    """High enough to tell from cedar."""
    return resample(demo[:70_000], 16_000 * 1.2, RATE)


def is_cedar(output):
    pitch = median_pitch(analyse(resample(output, RATE, 16_000)))
    return pitch == pytest.approx(np.exp(livevc.load_voice().timbre.pitch[0]), rel=0.15)


def recorded_sources(env):
    """The names of the sources that livevc records."""
    sources = dict(line.split()[:2] for line in pactl(env, "list", "short", "sources").splitlines())
    streams = pactl(env, "list", "source-outputs").split("Source Output #")
    ours = [each for each in streams if "livevc.stream" in each]
    return [sources[each.split("Source: ")[1].split()[0]] for each in ours]


def test_a_call_hears_the_new_voice_and_after_a_crash_only_silence(pulse, speech):
    defaults = [pactl(pulse, f"get-default-{kind}") for kind in ("sink", "source")]
    for _ in range(2):
        with live(pulse, "--virtual-mic") as session:
            assert is_cedar(speak_and_record(pulse, speech, "livevc_microphone")[0])
            refusal = command(pulse, "devices", "--remove-virtual-mic")
            assert refusal.returncode == 2 and "livevc is using" in refusal.stderr
            session.process.kill()
        assert pactl(pulse, "list", "sources").count("Description: livevc microphone") == 1
    silence = speak_and_record(pulse, speech[:RATE], "livevc_microphone")[0]
    assert len(silence) > RATE and not silence[RATE // 2 :].any()
    assert defaults == [pactl(pulse, f"get-default-{kind}") for kind in ("sink", "source")]

    with live(pulse | {"PULSE_SOURCE": "livevc_microphone"}, "--virtual-mic"):
        assert recorded_sources(pulse) == ["mic"]
    assert command(pulse, "devices", "--remove-virtual-mic").returncode == 0
    assert "livevc" not in pactl(pulse, "list", "short", "modules")


def test_an_unplugged_microphone_is_waited_for_and_no_other_is_used(pulse, speech, cedar):
    module = plug_in_microphone(pulse)
    with live(pulse | {"PULSE_SOURCE": "usb"}, "--output", "pulse", "--profile", "me") as session:
        speak_and_record(pulse, speech)
        pactl(pulse, "unload-module", module)
        assert "usb" in session.until(lambda report: report["waiting_for"])["waiting_for"]
        assert livevc.load_profile("me").seconds(cedar) > 0.9
        assert not speak_and_record(pulse, speech[:RATE])[1].any() and not recorded_sources(pulse)
        plug_in_microphone(pulse)
        session.until_converting()
        assert is_cedar(speak_and_record(pulse, speech)[1]) and recorded_sources(pulse) == ["usb"]
        session.quit()


def test_the_call_goes_on_when_the_headphones_go(pulse, speech):
    module = pactl(pulse, "load-module", "module-null-sink", "sink_name=ears", "norewinds=1")
    with live(pulse, "--output", "pulse", "--monitor", "ears") as session:
        pactl(pulse, "unload-module", module)
        session.until(lambda report: report["waiting_for"])
        assert is_cedar(speak_and_record(pulse, speech)[1])


def test_it_outlives_its_sound_server_and_a_long_stall(speech, tmp_path_factory):
    need(shutil.which("pulseaudio"), "PulseAudio")
    folder, first = tmp_path_factory.mktemp("pa"), ExitStack()
    with first, live(first.enter_context(pulseaudio(folder)), "--virtual-mic") as session:
        first.close()
        session.until(lambda report: report["waiting_for"])
        with pulseaudio(folder) as env:
            session.until_converting()
            session.process.send_signal(signal.SIGSTOP)
            speak_and_record(env, speech[:RATE])
            session.process.send_signal(signal.SIGCONT)
            session.until_converting()
            assert is_cedar(speak_and_record(env, speech, "livevc_microphone")[0])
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


def test_a_microphone_on_one_side_of_a_device_keeps_its_level(pulse, speech):
    pactl(pulse, "load-module", "module-null-sink", "sink_name=desk", "channels=2", "norewinds=1")
    right = "master=desk sink_name=right channels=1 channel_map=mono master_channel_map=front-right"
    pactl(pulse, "load-module", "module-remap-sink", "remix=no", *right.split())
    with live(pulse | {"PULSE_SOURCE": "desk.monitor"}, "--output", "pulse"):
        assert command(pulse, "control", "bypass").stdout == "cedar: BYPASS, your real voice\n"
        out = speak_and_record(pulse, speech, feed="right")[1]
    assert 10 * np.log10((out @ out) / (speech @ speech)) == pytest.approx(0, abs=2.5)


def test_orders_reach_every_copy_over_sockets_that_are_private(pulse, speech, home):
    def order(*words):
        lines = command(pulse, "control", *words, "--json").stdout.splitlines()
        return [tuple(json.loads(line).values()) for line in lines]

    assert "not running" in command(pulse, "control", "mute").stderr
    with live(pulse, "--output", "pulse") as first, live(pulse, "--output", "pulse") as second:
        for entry in (home / "running").iterdir():
            folder = Path(entry.read_text()).parent.stat()
            assert stat.S_IMODE(folder.st_mode) == 0o700 and folder.st_uid == os.getuid()
        assert order("mute", "toggle") == [("cedar", True, False)] * 2
        assert not speak_and_record(pulse, speech)[1].any()
        second.process.kill()
        second.process.wait()
        assert order("previous") == [("willow", True, False)]
        assert order("mute", "off") == [("willow", False, False)]
        out = speak_and_record(pulse, speech)[1]
        assert decibels(out) > -40 and not is_cedar(out)
        refusal = command(pulse, "control", "voice", "nobody")
        assert refusal.returncode == 2 and "nobody" in refusal.stderr
        first.quit()
    assert not list((home / "running").iterdir())


def test_the_doctor_finds_a_silent_microphone_and_then_a_working_one(pulse, speech, tmp_path):
    def examine():
        result = command(pulse, "doctor", "--json", "--input", "pulse", "--output", "pulse")
        return result.returncode, {each["check"]: each for each in json.loads(result.stdout)}

    status, findings = examine()
    assert status == 1 and "only silence" in findings["signal"]["message"]
    np.tile(speech, 30).tofile(tmp_path / "speech")
    raw = ["--raw", "--format=float32le", f"--rate={RATE}", "--channels=1", "--latency-msec=100"]
    with running(["pacat", "-d", "feed", *raw, tmp_path / "speech"], pulse):
        findings = examine()[1]
    assert {findings[name]["status"] for name in ("signal", "calls", "libraries", "voices")} == {
        "ok"
    }


FAILING_ADAPTER = """
import sys
from livevc.cli.main import main
from livevc.stream.adapter import Adapter

def update(self, frames, update=Adapter.update):
    if self.updates:
        raise MemoryError("none left")
    update(self, frames)

Adapter.update = update
sys.exit(main())
"""


def test_the_voice_goes_on_when_adaptation_fails(pulse, speech, cedar):
    program = [sys.executable, "-c", FAILING_ADAPTER]
    with live(pulse, "--output", "pulse", "--profile", "me", program=program) as session:
        speak_and_record(pulse, speech)
        assert "none left" in session.until(lambda each: each["adapter_fault"])["adapter_fault"]
        assert is_cedar(speak_and_record(pulse, speech)[1])
        session.quit()
    assert session.reports[-1]["updates"] == 1
    assert livevc.load_profile("me").seconds(cedar) > 0.9
