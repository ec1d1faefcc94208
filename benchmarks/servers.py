"""Delay and dropouts through PulseAudio and PipeWire, with default settings, beside a passthrough.

python -m benchmarks.servers CORPUS [pulse] [pipewire] [--minutes 10]

A busy loop takes one core. The passthrough is livevc's own stream with nothing to convert.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np

from benchmarks.conditions import librispeech
from livevc.dsp.resample import resample
from tests.signals import loudness_delay
from tests.sound_servers import RATE, PipeWire, pactl, pulseaudio, running, speak_and_record

LIVE = [sys.executable, "-m", "livevc", "live", "--json"]
PASSTHROUGH = [sys.executable, "-c", "from benchmarks.servers import pass_through as p; p()"]
PIECE_SECONDS = 8


def pass_through():
    from livevc.audio.devices import find_device
    from livevc.live.server_stream import ServerStream
    from livevc.native import entry_point, floats_at
    from livevc.native.vectors import copy

    def callback(incoming, outgoing, count, _time, _flags, _userdata):
        copy(floats_at(incoming, count), floats_at(outgoing, count))
        return 0

    sides = {side: find_device(None, side) for side in ("input", "output")}
    stream = ServerStream(sides, entry_point(callback), 0, RATE, 0, "passthrough")
    while True:
        time.sleep(1)
        print(
            json.dumps({"dropouts": stream.dropouts, "delay_ms": 1000 * stream.latency}), flush=True
        )


@contextmanager
def pipewire():
    with PipeWire() as server:
        yield server.with_bus()


def follow(stack, command, env):
    """Starts it, and gives a function for its newest report."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    process = stack.enter_context(running(command, env, **pipes))
    stack.callback(process.send_signal, signal.SIGINT)
    reports = [process.stdout.readline()]
    os.set_blocking(process.stdout.fileno(), False)

    def newest():
        reports.extend((process.stdout.read() or b"").splitlines())
        return json.loads(reports[-1])

    return newest


def measure(env, speech, minutes, busy):
    """Both run at once, so they meet the same stalls. Only livevc's output is recorded."""
    pactl(env, "load-module", "module-null-sink", "sink_name=other", "norewinds=1")
    with ExitStack() as stack:
        for _ in range(busy):
            stack.enter_context(running([sys.executable, "-c", "while True: pass"], env))
        peer = follow(stack, PASSTHROUGH, env | {"PULSE_SINK": "other"})
        ours = follow(stack, LIVE, env)
        first, count = peer()["dropouts"], int(60 * minutes / PIECE_SECONDS)
        # One recording serves for all, since a stream that comes or goes can cause a dropout.
        speech = np.resize(speech, count * PIECE_SECONDS * RATE)
        recording = stack.enter_context(ThreadPoolExecutor()).submit(speak_and_record, env, speech)
        reports = []
        for _ in range(count):
            time.sleep(PIECE_SECONDS)
            reports.append((ours()["delay_ms"], peer()["delay_ms"]))
        shown, passed = np.transpose(reports)
        pieces = zip(*(np.array_split(each, count) for each in recording.result()), strict=True)
        measured = np.array([1000 * loudness_delay(*each, RATE) for each in pieces])
        return (
            f"{measured[0]:.1f} ms at first; a median of {np.median(measured):.1f}, and at most "
            f"{measured.max():.1f}",
            f"the delay shown is off by {np.median(abs(shown - measured)):.1f}",
            f"{ours()['dropouts']} dropouts, {ours()['load']:.1%} of a core",
            f"the passthrough: {np.median(passed):.1f} ms, {peer()['dropouts'] - first} dropouts",
        )


def main():
    servers = {"pulse": pulseaudio, "pipewire": pipewire}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("servers", nargs="*", default=list(servers))
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--busy", type=int, default=1, help="busy loops")
    arguments = parser.parse_args()
    sentences = next(iter(librispeech(arguments.corpus))).sentences
    speech = resample(np.concatenate(sentences), 16_000, RATE)
    for name in arguments.servers:
        with servers[name]() as env:
            print(
                "|",
                " | ".join((name, *measure(env, speech, arguments.minutes, arguments.busy))),
                "|",
                flush=True,
            )


if __name__ == "__main__":
    main()
