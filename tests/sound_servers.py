"""Private PulseAudio, PipeWire and JACK servers with virtual devices, for tests and benchmarks."""

import os
import socket
import struct
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import numpy as np

RATE = 48_000


@contextmanager
def running(command, env, **streams):
    process = subprocess.Popen(command, env=env, **streams)
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(10)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)


@contextmanager
def pulseaudio(folder=None):
    """Yield the environment of a server whose one stereo bus has the microphone on the left.

    The output is on the right, so one recording has both on one clock.
    A server in the `folder` of an earlier one takes its place.
    """
    with tempfile.TemporaryDirectory() as own:
        folder = folder or own
        env = os.environ | {
            "PULSE_SERVER": f"unix:{folder}/socket",
            "PULSE_SOURCE": "mic",
            "PULSE_SINK": "speaker",
        }
        side = "channels=1 channel_map=mono remix=no master_channel_map=front-"
        modules = [
            f"native-protocol-unix socket={folder}/socket auth-anonymous=1",
            f"null-sink sink_name=bus rate={RATE} format=float32le channels=2 norewinds=1",
            f"remap-source source_name=mic master=bus.monitor {side}left",
            f"remap-sink sink_name=feed master=bus {side}left",
            f"remap-sink sink_name=speaker master=bus {side}right",
        ]
        command = ["pulseaudio", "-n", "--daemonize=no", "--exit-idle-time=-1", "--disable-shm"]
        command += ["--use-pid-file=no", *(f"--load=module-{module}" for module in modules)]
        private = env | {"HOME": folder, "XDG_RUNTIME_DIR": folder}
        with running(command, private, stderr=subprocess.DEVNULL):
            sinks = ["pactl", "list", "short", "sinks"]
            wait_until(
                lambda: b"speaker" in subprocess.run(sinks, env=env, capture_output=True).stdout
            )
            yield env


def server_pid(env):
    """Of the server behind a PULSE_SERVER socket."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(env["PULSE_SERVER"].removeprefix("unix:"))
        return struct.unpack(
            "3i", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
        )[0]


class PipeWire:
    """A server with a microphone, "mic", and an output, "speaker". Use it in a `with` block."""

    def __enter__(self):
        with ExitStack() as stack:
            folder = stack.enter_context(tempfile.TemporaryDirectory())
            inherited = {
                k: v for k, v in os.environ.items() if not k.startswith(("PULSE_", "PIPEWIRE_"))
            }
            self.env = inherited | {
                "XDG_RUNTIME_DIR": folder,
                "PULSE_SERVER": f"unix:{folder}/pulse/native",
                "DBUS_SESSION_BUS_ADDRESS": f"unix:path={folder}/bus",
            }
            self._private = self.env | {"XDG_STATE_HOME": folder, "XDG_CONFIG_HOME": folder}
            address = self.env["DBUS_SESSION_BUS_ADDRESS"]
            self._start(stack, "dbus-daemon", "--session", "--nofork", f"--address={address}")
            wait_until(Path(folder, "bus").exists)
            self._daemon = stack.enter_context(ExitStack())
            self._pulse_layer = stack.enter_context(ExitStack())
            self.restart()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_exception):
        self._stack.close()

    def _start(self, stack, *command):
        stack.enter_context(running(command, self._private, stderr=subprocess.DEVNULL))

    def _succeeds(self, *command):
        return not subprocess.run(command, env=self.env, capture_output=True).returncode

    def _make_node(self, name, kind, layout, priority):
        node = (
            f"{{ factory.name=support.null-audio-sink node.name={name} node.description={name} "
            f"media.class=Audio/{kind} audio.position=[{layout}] object.linger=true "
            f"priority.session={priority} }}"
        )
        assert self._succeeds("pw-cli", "create-node", "adapter", node)

    def restart(self):
        self._pulse_layer.close()
        self._daemon.close()
        self._start(self._daemon, "pipewire")
        wait_until(lambda: self._succeeds("pw-cli", "info", "0"))
        for name, kind in (("mic", "Source/Virtual"), ("speaker", "Sink")):
            self._make_node(name, kind, "MONO", 1000)
        self._start(self._daemon, "wireplumber")
        self.restart_pulse_layer()

    def with_bus(self):
        """The environment, with "feed" and "bus" added to work as `pulseaudio`'s do."""
        for name, layout in (("feed", "MONO"), ("bus", "FL FR")):
            self._make_node(name, "Sink", layout, 10)
        for link in (
            ("feed:monitor_MONO", "mic:input_MONO"),
            ("feed:monitor_MONO", "bus:playback_FL"),
            ("speaker:monitor_MONO", "bus:playback_FR"),
        ):
            wait_until(partial(self._succeeds, "pw-link", *link), 10)
        return self.env

    def restart_pulse_layer(self):
        self._pulse_layer.close()
        self._start(self._pulse_layer, "pipewire-pulse")
        wait_until(lambda: self._succeeds("pactl", "get-sink-volume", "speaker"))
        wait_until(lambda: pactl(self.env, "get-default-sink") == "speaker")


def recorded_sources(env, mark):
    """The names of the sources of those capture streams whose description holds `mark`."""
    streams = pactl(env, "list", "source-outputs").split("Source Output #")
    sources = dict(line.split()[:2] for line in pactl(env, "list", "short", "sources").splitlines())
    return [sources.get(each.split("Source: ")[1].split()[0]) for each in streams if mark in each]


def pactl(env, *words):
    done = subprocess.run(["pactl", *words], env=env, capture_output=True, text=True, check=True)
    return done.stdout.strip()


def plug_in_microphone(env):
    """A second microphone, "USB", that hears the same. Returns the module that unplugs it."""
    settings = "master=mic source_name=usb source_properties=device.description=USB"
    return pactl(env, "load-module", "module-remap-source", *settings.split())


def speak_and_record(env, samples, source="bus.monitor", feed="feed"):
    """Play into the microphone at RATE, and return what it and the output carried."""
    raw = ["--raw", "--format=float32le", f"--rate={RATE}", "--latency-msec=50"]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "bus")
        with (
            path.open("wb") as file,
            running(["parec", "-d", source, "--channels=2", *raw], env, stdout=file),
        ):
            speech = np.pad(samples, RATE // 2).astype("<f4").tobytes()
            subprocess.run(
                ["pacat", "-d", feed, "--channels=1", *raw], env=env, input=speech, check=True
            )
        both = np.fromfile(path, "<f4", count=path.stat().st_size // 8 * 2)
    return both[0::2].copy(), both[1::2].copy()


@contextmanager
def jack(period=128, wait_for_clients=False):
    """Yield the environment of a JACK server on its dummy driver."""
    name = f"livevc{os.getpid()}"
    env = os.environ | {
        "JACK_NO_AUDIO_RESERVATION": "1",
        "JACK_NO_START_SERVER": "1",
        "JACK_DEFAULT_SERVER": name,
    }
    command = [
        "jackd",
        "-n",
        name,
        "-R",
        *["-S"] * wait_for_clients,
        "-d",
        "dummy",
        "-r",
        str(RATE),
        "-p",
        str(period),
    ]
    with running(command, env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL):
        subprocess.run(["jack_wait", "-w", "-t", "10"], env=env, check=True, capture_output=True)
        yield env
