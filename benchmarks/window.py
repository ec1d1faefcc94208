"""Measure the window on a virtual screen and virtual sound devices.

    xvfb-run -s "-screen 0 1366x768x24" python -m benchmarks.window FIGURE [--speech FILE]

launch    from starting the program to its first drawn window
load      CPU time shown and minimised, and dropouts beside a passthrough's while resizing
switch    from choosing a voice to the kernel's taking it up
memory    resident memory over --minutes of audio
picture   docs/window.png, after --seconds
"""

import argparse
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from itertools import cycle
from pathlib import Path

from PyQt6.QtCore import QEvent, QEventLoop, QObject, QTimer
from PyQt6.QtWidgets import QApplication, QWidget

from livevc.storage import shipped_folder

SIZE = (1366, 700)
ITSELF = [sys.executable, "-m", "benchmarks.window"]


def wait(seconds):
    loop = QEventLoop()
    QTimer.singleShot(round(1000 * seconds), loop.quit)
    loop.exec()


class Paints(QObject):
    def __init__(self, widget, then=lambda: None):
        super().__init__(widget)
        self.count = 0
        self.then = then
        widget.installEventFilter(self)

    def eventFilter(self, _widget, event):  # noqa: N802
        if event.type() == QEvent.Type.Paint:
            self.count += 1
            self.then()
        return False


def first_paint(_arguments):
    """The program as `livevc` runs it, ended as soon as its window is on the screen."""
    from livevc.cli.main import main
    from livevc.ui import app

    def report():
        print(time.time(), time.process_time(), flush=True)
        os._exit(0)

    def watched(open_window=app.open_window):
        window = open_window()
        Paints(window, lambda: QTimer.singleShot(0, report))
        return window

    app.open_window = watched
    main([])


def launch(_arguments):
    times = []
    for _ in range(8):
        began = time.time()
        drawn, cpu = map(float, subprocess.check_output([*ITSELF, "first_paint"]).split())
        times.append((drawn - began, cpu))
    wall, cpu = zip(*times[1:], strict=True)
    print(f"launch: median {statistics.median(wall):.2f} s, slowest {max(wall):.2f} s")
    print(f"CPU time: median {statistics.median(cpu):.2f} s")


def client(arguments):
    """A passthrough, or with --into a player of speech. It answers a line with its dropouts."""
    import numba
    import numpy as np
    from numba import types

    from livevc.audio.devices import find_device
    from livevc.audio.files import read_audio
    from livevc.audio.portaudio import PortAudioStream
    from livevc.dsp.resample import resample

    output = find_device(arguments.into, "output")
    microphone = None if arguments.into else find_device(None, "input")
    speech = resample(*read_audio(arguments.speech), output.sample_rate)
    channels = output.channels("output")
    plays = not microphone
    counters = np.zeros(2, np.int64)
    floats = types.CPointer(types.float32)
    longs = types.CPointer(types.int64)

    @numba.cfunc(types.intc(floats, floats, types.ulong, types.voidptr, types.ulong, longs))
    def callback(incoming, outgoing, count, _time, flags, state):
        for index in range(np.int64(count)):
            sample = speech[(state[1] + index) % len(speech)] if plays else incoming[index]
            for channel in range(channels):
                outgoing[index * channels + channel] = sample
        state[0] += flags & 0b1111 != 0
        state[1] += np.int64(count)
        return 0

    addresses = callback.address, counters.ctypes.data
    stream = PortAudioStream(
        output.name,
        "output" if plays else "duplex",
        *addresses,
        memory=counters,
        samplerate=output.sample_rate,
        blocksize=arguments.block,
        device=output.port if plays else (microphone.port, output.port),
        channels=channels if plays else (1, channels),
    )
    for _ in sys.stdin:
        print(counters[0], flush=True)
    stream.close()


def start_client(stack, arguments, *options, **variables):
    """Returns the function that asks it for its dropouts."""
    from tests.sound_servers import running

    command = [*ITSELF, "client", f"--speech={arguments.speech}", f"--block={arguments.block}"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    process = stack.enter_context(running([*command, *options], os.environ | variables, **pipes))

    def dropouts():
        print(file=process.stdin, flush=True)
        return int(process.stdout.readline())

    dropouts()
    return dropouts


def start_server(stack, arguments):
    from tests.sound_servers import jack, pulseaudio

    pulse = arguments.server == "pulse"
    os.environ |= stack.enter_context(pulseaudio() if pulse else jack(arguments.block))


@contextmanager
def speaking(arguments):
    """The window, converting speech from a virtual microphone."""
    from livevc.ui.app import open_window

    application = QApplication([])
    with ExitStack() as stack:
        start_server(stack, arguments)
        window = open_window()
        stack.callback(window.state.close)
        window.resize(*SIZE)
        window.state.settings.change(block=arguments.block)
        while not window.state.sessions.ready.is_set():
            wait(0.1)
        window.header.start.click()
        while not window.state.sessions.running:
            assert window.state.sessions.wanted, window.state.notices.by_topic
            wait(0.1)
        if arguments.server == "jack":
            start_client(stack, arguments, "--into=PortAudio")
        else:
            start_client(stack, arguments, "--into=pulse", "--block=4096", PULSE_SINK="feed")
        wait(5)
        yield window, stack
    application.closeAllWindows()


def load(arguments):
    with speaking(arguments) as (window, stack):
        seconds = arguments.seconds
        sessions = window.state.sessions
        paints = Paints(window.spectrograms.input)
        game = QWidget()
        game.setGeometry(SIZE[0] - 10, SIZE[1] + 10, 10, 10)
        game.show()
        for state, show in (
            ("with the focus", window.activateWindow),
            ("without it", game.activateWindow),
            ("minimised", window.showMinimized),
        ):
            show()
            wait(1)
            paints.count = 0
            whole = time.process_time()
            own = time.thread_time()
            wait(seconds)
            whole = time.process_time() - whole
            own = time.thread_time() - own
            print(
                f"{state}: {whole / seconds:.1%} of a core, of which the window's thread "
                f"{own / seconds:.1%}, at {paints.count / seconds:.1f} frames a second"
            )
        window.showNormal()
        passthrough = start_client(stack, arguments)
        sizes = cycle((SIZE[0] - step, SIZE[1] - step // 2) for step in range(0, 300, 20))
        resizing = QTimer()
        resizing.timeout.connect(lambda: window.resize(*next(sizes)))
        resizing.start(50)
        wait(1)
        before = sessions.running.session.status.dropouts, passthrough()
        wait(seconds)
        after = sessions.running.session.status.dropouts, passthrough()
        resizing.stop()
        print(
            f"dropouts while resizing: {after[0] - before[0]}, passthrough {after[1] - before[1]}"
        )
        print(f"speech heard: {sessions.status.adaptation.speech_seconds:.0f} s")


def switch(arguments):
    with speaking(arguments) as (window, _):
        engine = window.state.sessions.running.session._engine
        times = []
        for _ in range(20):
            began = time.perf_counter()
            wanted = engine.voice_number + 1
            window.voices.step(1)
            while engine.voice_number != wanted or not engine.is_up_to_date:
                wait(0.001)
            times.append(1000 * (time.perf_counter() - began))
            wait(1)
        print(f"switch: median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms")


def memory(arguments):
    with speaking(arguments) as (window, _):
        for part in range(1, 7):
            while (status := window.state.sessions.status).seconds < 10 * part * arguments.minutes:
                wait(0.2)
            sizes = dict(re.findall(r"(\w+):\s+(\d+) kB", Path("/proc/self/status").read_text()))
            whole, shared = (int(sizes[name]) * 1024 / 1e6 for name in ("VmRSS", "RssShmem"))
            print(
                f"{status.seconds / 60:.0f} min of audio, {status.adaptation.updates} updates: "
                f"{whole:.1f} MB, of which {shared:.1f} MB is shared with the sound and X servers",
                flush=True,
            )


def picture(arguments):
    with speaking(arguments) as (window, _):
        window.adaptation.more.click()
        wait(arguments.seconds)
        window.grab().save(str(Path(__file__).parents[1] / "docs" / "window.png"))


if __name__ == "__main__":
    figures = {
        each.__name__: each for each in (launch, load, switch, memory, picture, first_paint, client)
    }
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("figure", choices=figures)
    parser.add_argument("--speech", type=Path, default=shipped_folder("assets") / "demo.ogg")
    parser.add_argument("--server", choices=("jack", "pulse"), default="jack")
    parser.add_argument("--block", type=int, default=128)
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--into", help=argparse.SUPPRESS)
    chosen = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        os.environ["LIVEVC_HOME"] = home
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        figures[chosen.figure](chosen)
    # PortAudio aborts at an ordinary exit once its JACK server has gone.
    sys.stdout.flush()
    os._exit(0)
