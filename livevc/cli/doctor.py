"""`livevc doctor`: what stands between this computer and a converted voice, and what to do."""

import json
import platform
import sys
import time
from argparse import Namespace
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from importlib import import_module
from typing import Literal

import numpy as np

from livevc.audio.devices import SERVER, find_device, list_devices
from livevc.audio.portaudio import portaudio
from livevc.audio.server import NO_SERVER
from livevc.audio.virtual import find_cable
from livevc.errors import LivevcError
from livevc.live.messages import DEAF
from livevc.storage import check_writable, data_folder, shipped_folder
from livevc.voice.catalogue import load_voice, voice_files

LIBRARIES = ("numpy", "numba", "av", "safetensors")
LISTENING_SECONDS = 3.0
FAINTEST_DECIBELS = -70
CLIPPING = 0.99
MOST_LOAD = 0.25
BLOCK = 128
RATE = 48_000


@dataclass(frozen=True)
class Finding:
    check: str
    status: Literal["ok", "warning", "problem"]  # a problem keeps livevc from converting live
    message: str


def _libraries() -> str:
    # Not from their metadata, which a bundle lacks.
    versions = ", ".join(f"{name} {import_module(name).__version__}" for name in LIBRARIES)
    return f"Python {platform.python_version()}, {versions}"


def _portaudio() -> str:
    with portaudio() as library:
        return str(library.get_portaudio_version()[1])


def _window() -> str:
    import_module("PyQt6.QtWidgets")
    return f"PyQt {import_module('PyQt6.QtCore').PYQT_VERSION_STR}"


def _voices() -> str:
    return ", ".join(load_voice(name).name for name in voice_files())


def _storage() -> str:
    check_writable(data_folder() / "settings.json", overwrite=True)
    return str(data_folder())


def _calls() -> str:
    if sys.platform != "linux":
        return find_cable(sys.platform).name
    if not any(device.host_api == SERVER for device in list_devices()):
        raise LivevcError(f"{NO_SERVER} On Debian or Ubuntu, it also takes libasound2-plugins.")
    return "The sound server can make the livevc microphone"


def _processor() -> str:
    from livevc.audio.files import read_audio
    from livevc.dsp.resample import resample
    from livevc.stream.converter import Converter

    speech = resample(*read_audio(shipped_folder("assets") / "demo.ogg"), RATE)
    converter = Converter(sample_rate=RATE)
    blocks = np.split(speech, range(BLOCK, len(speech), BLOCK))
    converter.adapt_to([speech[: 3 * RATE]])
    start = time.perf_counter()
    for block in blocks:
        converter.process(block)
    load = (time.perf_counter() - start) * RATE / len(speech)
    if load > MOST_LOAD:
        raise LivevcError(
            f"Converting takes {load:.0%} of a core; close other programs, or plug in."
        )
    return f"Converting takes {load:.1%} of one core"


def _listen(arguments: Namespace, dropouts: list[int]) -> str:
    """With the output muted. What is heard stays in memory."""
    from livevc.live.session import LiveSession

    session = LiveSession(input=arguments.input, output=arguments.output, adapt=False)
    session.set_mute(True)
    if sys.stderr.isatty():
        print("Say a few words…", file=sys.stderr)
    with session:
        deadline = time.monotonic() + 4 * LISTENING_SECONDS
        while session.seconds < LISTENING_SECONDS and time.monotonic() < deadline:
            time.sleep(0.05)
    if session.seconds < LISTENING_SECONDS:
        raise LivevcError("The microphone does not answer; connect it again, or choose another.")
    dropouts.append(session.status.dropouts)
    # Even a dead input may give a click as it opens.
    samples = session.read_input(session.sample_rate // 2)[0]
    if not samples.any():
        raise LivevcError(DEAF)
    peak = 20 * np.log10(np.abs(samples - samples.mean()).max() + 1e-12)
    if np.mean(np.abs(samples) > CLIPPING) > 1e-3:
        raise LivevcError("The microphone clips; turn its gain down.")
    if peak < FAINTEST_DECIBELS:
        raise LivevcError(f"The microphone peaks at {peak:.0f} dB; speak, or turn its gain up.")
    return f"It peaks at {peak:.0f} dB, with {1000 * session.status.delay:.0f} ms to the output"


def _steadiness(dropouts: int) -> str:
    # Streams may stumble once as they start.
    if dropouts > 2:
        raise LivevcError(f"{dropouts} dropouts; close other programs, or use --block 1024.")
    return f"{dropouts} dropouts in {LISTENING_SECONDS:.0f} s"


def examine(arguments: Namespace) -> list[Finding]:
    findings: list[Finding] = []

    def check(name: str, work: Callable[[], str], needed: bool = True) -> bool:
        try:
            findings.append(Finding(name, "ok", work()))
        except (LivevcError, ImportError, OSError) as error:
            advice = "" if isinstance(error, LivevcError) else "; install what it names."
            findings.append(Finding(name, "problem" if needed else "warning", f"{error}{advice}"))
        return findings[-1].status == "ok"

    converts = check("libraries", _libraries) and check("voices", _voices)
    check("storage", _storage, needed=False)
    check("window", _window, needed=False)
    if converts:
        from livevc.cli.options import announcing_compilation

        with announcing_compilation():
            check("processor", _processor)
    if check("PortAudio", _portaudio):
        check("calls", _calls, needed=False)
        hears = check("microphone", lambda: find_device(arguments.input, "input").label)
        plays = check("output", lambda: find_device(arguments.output, "output").label)
        dropouts: list[int] = []
        if converts and hears and plays:
            check("signal", partial(_listen, arguments, dropouts))
        for count in dropouts:
            check("dropouts", partial(_steadiness, count), needed=False)
    return findings


def run(arguments: Namespace) -> None:
    findings = examine(arguments)
    if arguments.json:
        print(json.dumps([asdict(finding) for finding in findings], indent=2))
    else:
        for finding in findings:
            print(f"{finding.status:8}{finding.check:12}{finding.message}")
    if any(finding.status == "problem" for finding in findings):
        sys.exit(1)
