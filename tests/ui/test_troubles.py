"""Each trouble gets a message that says what to do, and the window stays usable."""

import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from PyQt6.QtCore import Qt

import livevc
from livevc.audio import devices as audio_devices
from livevc.audio import portaudio
from livevc.live.remote_control import State, send_command
from livevc.voice.catalogue import install_voice, shipped_voices
from livevc.voice.profile_store import profile_path
from livevc.voice.settings import Settings, settings_path
from tests.sound_servers import pactl, plug_in_microphone, running


def test_no_microphone_until_one_is_connected(user):
    real = audio_devices.list_devices
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            audio_devices, "list_devices", lambda *_: [replace(d, inputs=0) for d in real()]
        )
        window = user.open()
        assert "No microphone" in user.message
        assert window.devices.choosers["input"].currentText().startswith("Not connected")
    user.click(window.notice.action)
    user.settle()
    assert not user.message
    user.start()


def test_a_missing_output_is_never_replaced_by_another(user):
    Settings(input="pulse, ALSA", output="Trombone, ALSA").save()
    window = user.open()
    user.click(window.header.start)
    user.settle()
    assert "Trombone" in user.message and "not connected" in user.message
    assert not user.sessions.running and window.header.start.text() == "Start"


def test_a_refused_device(user):
    window = user.open()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PULSE_SINK", "absent")
        user.click(window.header.start)
        user.settle()
    assert "choose another" in user.message
    user.start()
    assert not user.message


def test_a_microphone_that_gives_only_zeros_until_it_gives_sound(user, demo):
    user.open()
    user.start()
    user.until(lambda: "only silence" in user.message)
    user.talk(demo)
    user.until(lambda: not user.message)


def test_an_unplugged_microphone_is_waited_for(user, demo):
    plugged = plug_in_microphone(None)
    Settings(input="USB, sound server", output="pulse, ALSA", block=1024).save()
    window = user.open()
    user.start()
    running = user.sessions.running
    user.talk(demo)
    user.until(lambda: user.heard >= 2)
    pactl(None, "unload-module", plugged)
    user.until(lambda: "USB is gone" in user.message)
    assert "Waiting" in window.header.headline.text()
    user.settle()
    assert livevc.load_profile("Me").adaptations
    heard = user.heard
    plug_in_microphone(None)
    user.until(lambda: user.heard >= heard + 2 and not user.message)
    assert user.sessions.running is running


def test_the_switch_makes_one_microphone_that_stays_until_it_is_removed(user):
    def microphones():
        return pactl(None, "list", "sources").count("Description: livevc microphone")

    window = user.open()
    user.click(window.devices.virtual)
    user.settle()
    assert "livevc microphone" in user.message and microphones() == 1
    window = user.open()
    user.start()
    assert user.sessions.running.session.devices["output"].route == "livevc_output"
    assert window.devices.choosers["input"].findText("livevc", Qt.MatchFlag.MatchContains) < 0
    user.click(window.devices.virtual)
    user.settle()
    assert not user.sessions.running.session.virtual_mic and microphones() == 1
    user.menu("Remove the livevc microphone")
    user.settle()
    assert microphones() == 0


def test_a_call_on_the_real_microphone_raises_an_alarm_even_while_stopped(user):
    window = user.open()
    user.click(window.devices.virtual)
    user.click(window.header.mute)
    user.settle()
    call = ["parec", "--client-name=Chat", "--latency-msec=50", "-d", "livevc_microphone"]
    with running(call, None, stdout=subprocess.DEVNULL):
        user.until(lambda: user.state.virtual_mic.guard._former)
        streams = pactl(None, "list", "source-outputs").split("Source Output #")
        [stream] = [each.split()[0] for each in streams if "Chat" in each]
        pactl(None, "move-source-output", stream, "mic")
        user.until(lambda: "Chat left" in user.message)
        assert "real microphone" in window.header.headline.text()
        assert "ALARM" in window.windowTitle()
    user.until(lambda: window.header.hint.text() == "Mute is on.")
    user.menu("Remove the livevc microphone")
    user.settle()


def test_a_hotkey_reaches_the_window(user):
    window = user.open()
    user.start()
    with ThreadPoolExecutor() as hotkeys:
        for command in (("mute", "toggle"), ("bypass", "on"), ("voice", "oak")):
            sent = hotkeys.submit(send_command, *command)
            user.until(sent.done)
    assert sent.result() == [State("oak", muted=True, bypassed=True)]
    assert window.header.mute.isChecked() and "BYPASS" in window.windowTitle()
    assert user.sessions.running.voice.name == window.voices.list.currentItem().text() == "oak"


def test_damaged_files_are_each_reported_and_set_aside(user, cedar, home):
    damaged = [install_voice(cedar, "mine"), settings_path(), profile_path("Me")]
    for path in damaged:
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(b"{ half a file")
    window = user.open()
    messages = []
    while user.message:
        messages.append(user.message)
        user.click(window.notice.dismiss)
    assert list(user.state.library.voices) == list(shipped_voices())
    user.menu("Next")
    user.close()

    for path in damaged:
        kept = path.with_name(f"{path.name}.damaged-1")
        assert kept.read_bytes() == b"{ half a file"
        assert any(str(kept) in message for message in messages)


def test_a_stream_that_hangs_as_it_starts_is_given_up_and_opened_again(user, monkeypatch):
    def no_server():
        raise livevc.LivevcError("none")

    user.open()
    # Unwatched, the output goes through ALSA's bridge, and so through PortAudio.
    monkeypatch.setattr("livevc.live.reconnecting.Watch", no_server)
    with portaudio.portaudio() as library:
        starts = iter([lambda _stream: threading.Event().wait()])
        start = library._StreamBase.start
        monkeypatch.setattr(library._StreamBase, "start", lambda each: next(starts, start)(each))
    user.start()
    user.until(lambda: user.sessions.status.seconds > 0.5)
    assert next(starts, None) is None
