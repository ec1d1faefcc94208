"""`livevc live` in calls: the virtual microphone, its listeners and hotkeys."""

import json
import os
import signal
import stat
import subprocess
import sys
from operator import itemgetter
from pathlib import Path

import numpy as np
import pytest

from livevc.audio.files import read_audio
from tests.cli.live_process import command, is_cedar, live
from tests.signals import decibels
from tests.sound_servers import (
    RATE,
    pactl,
    recorded_sources,
    running,
    speak_and_record,
    wait_until,
)


def test_a_call_hears_the_new_voice_and_after_a_crash_only_silence(pulse, high_speech):
    defaults = [pactl(pulse, f"get-default-{kind}") for kind in ("sink", "source")]
    for _ in range(2):
        with live(pulse, "--virtual-mic") as session:
            assert is_cedar(speak_and_record(pulse, high_speech, "livevc_microphone")[0])
            refusal = command(pulse, "devices", "--remove-virtual-mic")
            assert refusal.returncode == 2 and "livevc is using" in refusal.stderr
            session.process.kill()
        assert pactl(pulse, "list", "sources").count("Description: livevc microphone") == 1
    silence = speak_and_record(pulse, high_speech[:RATE], "livevc_microphone")[0]
    assert len(silence) > RATE and not silence[RATE // 2 :].any()
    assert defaults == [pactl(pulse, f"get-default-{kind}") for kind in ("sink", "source")]

    with live(pulse | {"PULSE_SOURCE": "livevc_microphone"}, "--virtual-mic"):
        assert recorded_sources(pulse, "livevc.stream") == ["mic"]
    assert command(pulse, "devices", "--remove-virtual-mic").returncode == 0
    assert "livevc" not in pactl(pulse, "list", "short", "modules")


def test_commands_reach_every_copy_over_sockets_that_are_private(pulse, high_speech, home):
    def control(*words):
        lines = command(pulse, "control", *words, "--json").stdout.splitlines()
        return [itemgetter("voice", "muted", "bypassed")(json.loads(line)) for line in lines]

    assert "not running" in command(pulse, "control", "mute").stderr
    with live(pulse, "--output", "pulse") as first, live(pulse, "--output", "pulse") as second:
        for entry in (home / "running").iterdir():
            folder = Path(entry.read_text()).parent.stat()
            assert stat.S_IMODE(folder.st_mode) == 0o700 and folder.st_uid == os.getuid()
        assert control("mute", "toggle") == [("cedar", True, False)] * 2
        assert not speak_and_record(pulse, high_speech)[1].any()
        second.process.kill()
        second.process.wait()
        assert control("previous") == [("classic", True, False)]
        assert control("previous") == [("willow", True, False)]
        assert control("mute", "off") == [("willow", False, False)]

        def has_changed():
            out = speak_and_record(pulse, high_speech)[1]
            return decibels(out) > -40 and not is_cedar(out)

        wait_until(has_changed)  # the papers' voice may have had to compile first
        refusal = command(pulse, "control", "voice", "nobody")
        assert refusal.returncode == 2 and "nobody" in refusal.stderr
        first.quit()
    assert not list((home / "running").iterdir())


def tone_reaching_the_call(env, output="@DEFAULT_SINK@"):
    """The loudest sample in the virtual microphone while another program plays a tone."""
    tone = np.sin(np.arange(RATE // 4) / 10) / 2
    heard = speak_and_record(env, tone, "livevc_microphone", feed=output)[0]
    assert len(heard) > RATE // 4
    return np.abs(heard).max()


def make_virtual_microphone(env):
    code = "from livevc.audio.virtual import create_virtual_microphone as create; create()"
    subprocess.run([sys.executable, "-c", code], env=env, check=True)


def test_pulseaudio_with_no_output_left_sends_no_sound_into_the_call(pulse):
    make_virtual_microphone(pulse)
    for module in ("module-remap-sink", "1"):  # the second is the bus
        pactl(pulse, "unload-module", module)
    assert tone_reaching_the_call(pulse) == 0
    assert tone_reaching_the_call(pulse, "livevc_output") > 0.4
    pactl(pulse, "load-module", "module-null-sink", "sink_name=headphones")
    assert pactl(pulse, "get-default-sink") == "headphones"


def test_pipewire_with_no_output_left_sends_no_sound_into_the_call(pipewire):
    env = pipewire.env
    make_virtual_microphone(env)
    subprocess.run(["pw-cli", "destroy", "speaker"], env=env, check=True)
    assert tone_reaching_the_call(env) == 0
    assert tone_reaching_the_call(env, "livevc_output") > 0.4
    pactl(env, "load-module", "module-null-sink", "sink_name=headphones")
    wait_until(lambda: pactl(env, "get-default-sink") == "headphones")
    assert command(env, "devices", "--remove-virtual-mic").returncode == 0
    assert "livevc" not in pactl(env, "list", "short", "sources")


def test_a_call_stays_on_the_virtual_microphone_as_pipewire_restarts(pipewire, tmp_path):
    env = pipewire.env

    def is_in_place():
        return recorded_sources(env, "pw-record") == ["livevc_microphone"]

    with live(env, "--virtual-mic") as session:
        call = ["pw-record", "--target", "livevc_microphone", tmp_path / "call.wav"]
        with running(call, env):
            wait_until(is_in_place)
            assert command(env, "control", "mute").stdout == "cedar: muted\n"
            session.process.send_signal(signal.SIGSTOP)  # it takes no help from livevc
            pipewire.restart_pulse_layer()
            assert is_in_place()
            session.process.send_signal(signal.SIGCONT)
            session.until_converting()
            assert command(env, "control", "status").stdout == "cedar: muted\n"

            session.process.send_signal(signal.SIGSTOP)
            pipewire.restart()
        with running(call, env):
            wait_until(lambda: recorded_sources(env, "pw-record") == ["mic"])
            session.process.send_signal(signal.SIGCONT)
            wait_until(is_in_place)
            session.until(lambda report: "pw-record may have heard" in str(report["alarm"]))


def recorder(env, name, source):
    command = ["parec", f"--client-name={name}", "--latency-msec=50", "-d", source]
    return running(command, env, stdout=subprocess.DEVNULL)


def test_a_listener_is_moved_back_after_a_loss_and_reported_when_it_leaves(pulse):
    with (
        live(pulse, "--virtual-mic") as session,
        recorder(pulse, "Chat", "livevc_microphone"),
        recorder(pulse, "Dictation", "mic"),
    ):
        session.until_converting()
        assert command(pulse, "control", "mute").stdout == "cedar: muted\n"
        modules = pactl(pulse, "list", "short", "modules").splitlines()
        [source] = [line.split()[0] for line in modules if "livevc_microphone" in line]
        pactl(pulse, "unload-module", source)
        session.until(lambda report: "Chat may have heard" in str(report["alarm"]))
        assert recorded_sources(pulse, "Chat") == ["livevc_microphone"]
        assert recorded_sources(pulse, "Dictation") == ["mic"]

        streams = pactl(pulse, "list", "source-outputs").split("Source Output #")
        [stream] = [each.split()[0] for each in streams if "Chat" in each]
        pactl(pulse, "move-source-output", stream, "mic")
        session.until(lambda report: "Chat left" in str(report["alarm"]))
        said = command(pulse, "control", "mute").stdout
        assert "ALARM" in said and "muted" not in said
        assert not json.loads(command(pulse, "control", "status", "--json").stdout)["muted"]
        assert recorded_sources(pulse, "Chat") == ["mic"]


def test_control_turns_records_and_ends_live_and_the_monitor_has_its_own_volume(
    pulse, high_speech, tmp_path
):
    def control(*words):
        return json.loads(command(pulse, "control", *map(str, words), "--json").stdout)

    with live(pulse, "--virtual-mic", "--monitor", "pulse", "--monitor-level", "-20") as session:
        assert control("set", "level", "-6")["controls"]["level"] == -6
        assert control("record", tmp_path / "a.wav")["recording"]
        monitored = speak_and_record(pulse, high_speech[: 2 * RATE])[1]
        assert control("stop")["running"] is False
        assert session.process.wait(60) == 0
    recorded, _ = read_audio(tmp_path / "a.wav")
    assert np.abs(monitored).max() == pytest.approx(np.abs(recorded).max() / 10, rel=0.3)
    assert recorded.any()
