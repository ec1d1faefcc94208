"""Sessions on PortAudio itself, through JACK, each in a process of its own."""

import shutil
import subprocess
import sys

import pytest

from tests.conftest import need
from tests.sound_servers import jack

START = """
import threading, time, types
import livevc, sounddevice
import livevc.audio.portaudio
from livevc.audio import com

def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, session.status
        time.sleep(0.05)
"""
# Wine has one apartment for the whole process, so only a stand-in can show a thread without COM.
EVERY_THREAD = """
own, entered, without = threading.local(), set(), set()
com.sys = types.SimpleNamespace(platform="win32")
initialise = lambda *_: setattr(own, "has_com", True)
ole32 = types.SimpleNamespace(CoInitializeEx=initialise)
com.ctypes = types.SimpleNamespace(windll=types.SimpleNamespace(ole32=ole32))

class Watched:
    def __getattr__(self, name, library=sounddevice._lib):
        if name.startswith("Pa_"):
            (entered if hasattr(own, "has_com") else without).add(name)
        return getattr(library, name)

sounddevice._lib = Watched()
with livevc.LiveSession(input="system", output="system") as session:
    until(lambda: session.status.seconds > 0.5)
assert entered >= {"Pa_OpenStream", "Pa_StartStream", "Pa_IsStreamActive", "Pa_CloseStream"}
assert not without, without
"""
REPLUGGED_MONITOR = """
import subprocess

def headphones():
    return subprocess.Popen(["jack_thru", "ears"], stdout=subprocess.DEVNULL)

def ports():
    return subprocess.run(["jack_lsp", "-c", "ears"], capture_output=True, text=True).stdout

plugged = headphones()
try:
    until(ports)
    livevc.audio.portaudio.rescan_devices()
    with livevc.LiveSession(input="system", output="system", monitor="ears") as session:
        until(lambda: "PortAudio" in ports())
        streams = session._connection._streams
        call = streams["input"]
        plugged.terminate()
        plugged.wait()
        streams["monitor"]._stream._stream.abort()  # JACK itself lets a stream play on to nowhere
        until(lambda: session.status.waiting_for)
        plugged = headphones()
        until(lambda: "PortAudio" in ports() and not session.status.waiting_for)
        assert streams["input"] is call and streams["monitor"].has_begun
finally:
    plugged.terminate()
"""


@pytest.mark.parametrize(
    "program", [EVERY_THREAD, REPLUGGED_MONITOR], ids=["COM", "a replugged monitor"]
)
def test_portaudio(program):
    need(shutil.which("jackd"), "JACK")
    with jack(1024) as env:
        subprocess.run([sys.executable, "-c", START + program], env=env, check=True, timeout=300)
