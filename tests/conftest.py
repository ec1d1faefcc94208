import os
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

import livevc
from livevc.audio.writing import write_audio
from livevc.dsp.resample import resample
from livevc.storage import shipped_folder
from livevc.training.speech import read_speech
from livevc.training.timbre import USUAL_HIGH_BAND
from livevc.vocoders.plain import PlainVocoder
from tests import sound_servers
from tests.synthesis import spread_of

# The folder of real speech, which docs/installing.md describes.
SPEECH = Path(os.environ["LIVEVC_SPEECH"]).absolute() if os.environ.get("LIVEVC_SPEECH") else None
SPEEDS = {"target": 0.8, "high": 1.15, "mid": 1.0, "low": 0.7, "new": 1.07}

settings.register_profile("quick", max_examples=20, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


def need(available, what):
    """Skip without it, except in CI, which must have everything."""
    if not available:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"needs {what}")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test touches the user's own profiles, voices or settings."""
    monkeypatch.setenv("LIVEVC_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def corpus():
    if SPEECH is None:
        pytest.skip("needs real speech; set LIVEVC_SPEECH to its folder")
    if not SPEECH.is_dir():
        pytest.fail(f"LIVEVC_SPEECH names {SPEECH}, which is not a folder", pytrace=False)
    return SPEECH


@pytest.fixture(scope="session")
def cedar():
    return livevc.load_voice("cedar")


@pytest.fixture(scope="session", params=["plain", "learned"])
def each_vocoder(request, cedar, demo):
    """cedar with each vocoder, how far its noise alone varies it, and that for the plain one."""
    plain = replace(cedar, vocoder=PlainVocoder(USUAL_HIGH_BAND))
    voice = plain if request.param == "plain" else cedar
    return voice, spread_of(voice, demo), spread_of(plain, demo)


@pytest.fixture(scope="session")
def demo():
    """The synthetic demo clip at 16 kHz."""
    return read_speech(shipped_folder("assets") / "demo.ogg")


@pytest.fixture(scope="session")
def high_speech(demo):
    """At the sound servers' rate, and high enough to tell from cedar."""
    return resample(demo[:70_000], 16_000 * 1.2, sound_servers.RATE)


@pytest.fixture
def pulse():
    """The environment for a program that is to use a virtual microphone and output."""
    need(shutil.which("pulseaudio") and shutil.which("parec"), "PulseAudio")
    with sound_servers.pulseaudio() as env:
        yield env


@pytest.fixture
def pipewire():
    programs = ("pipewire", "pipewire-pulse", "wireplumber", "dbus-daemon", "pactl")
    need(all(map(shutil.which, programs)), "PipeWire")
    with sound_servers.PipeWire() as server:
        yield server


@pytest.fixture(scope="session")
def parallel(tmp_path_factory, demo):
    """Made-up speakers of nine sentences: the demo clip in thirds, each at three tempos."""
    root = tmp_path_factory.mktemp("parallel")
    for speaker, speed in SPEEDS.items():
        for number in range(9):
            sentence = np.array_split(demo, 3)[number % 3]
            sentence = resample(sentence, 16_000 * speed * (0.97 + 0.03 * (number // 3)), 16_000)
            sentence += np.random.default_rng(number).normal(0, 1e-4, len(sentence))
            write_audio(root / speaker / f"{number}.flac", [sentence], 16_000)
    return root


@pytest.fixture(scope="session")
def tiny_vcc(tmp_path_factory, parallel):
    """Those speakers, laid out as the many-to-one experiment wants them."""
    root = tmp_path_factory.mktemp("vcc")
    for part, speakers, numbers in [
        ("train", ["target", "high", "low"], range(6)),
        ("adapt", ["new"], range(6)),
        ("test", ["target", "new"], [7]),
    ]:
        for speaker in speakers:
            (root / part / speaker).mkdir(parents=True)
            for name in (f"{number}.flac" for number in numbers):
                (root / part / speaker / name).symlink_to(parallel / speaker / name)
    return root
