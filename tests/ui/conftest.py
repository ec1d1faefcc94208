"""The real window on the real engine, with a private PulseAudio for its devices."""

import os
import shutil
import subprocess
import sys
from contextlib import ExitStack

import pytest
from PyQt6.QtCore import QMimeData, QPointF, Qt, QUrl
from PyQt6.QtGui import QDropEvent, QGuiApplication

from livevc.audio.portaudio import rescan_devices
from livevc.dsp.resample import resample
from livevc.ui.app import open_window
from livevc.ui.dialogs import questions
from livevc.voice.settings import Settings, settings_path
from tests import sound_servers
from tests.conftest import need

DEVICE = "pulse, ALSA"
PATIENCE_MS = 60_000
COMPILE_MS = 300_000


class User:
    """Someone at the window. Every wait is for a state, never for a time."""

    def __init__(self, qtbot, monkeypatch, stack):
        self.qtbot = qtbot
        self.monkeypatch = monkeypatch
        self.stack = stack
        self.window = None

    def until(self, condition, patience=PATIENCE_MS):
        def check():
            assert condition(), self.state.notices.by_topic

        self.qtbot.waitUntil(check, timeout=patience)

    def settle(self):
        self.until(lambda: not self.state.tasks.pending)

    def open(self):
        self.close()
        if not settings_path().exists():
            Settings(input=DEVICE, output=DEVICE, block=1024).save()
        self.window = open_window()
        self.state = self.window.state
        self.sessions = self.window.state.sessions
        self.until(self.sessions.ready.is_set, COMPILE_MS)
        self.settle()
        assert "engine" not in self.state.notices.by_topic, self.message
        return self.window

    def close(self):
        if self.window:
            self.window.close()
            assert self.state.close()
            self.window.deleteLater()
            self.window = None

    def click(self, widget):
        assert widget.isVisible() and widget.isEnabled()
        self.qtbot.mouseClick(widget, Qt.MouseButton.LeftButton)

    def menu(self, text):
        self.window.menus.by_text[text].trigger()

    def answer(self, dialog, reply):
        self.monkeypatch.setattr(questions, dialog, lambda *_: reply)

    def drop(self, *paths):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        keys = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
        self.window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, *keys))
        self.qtbot.wait(10)

    def dialog(self, kind):
        self.until(lambda: any(each.isVisible() for each in self.window.findChildren(kind)))
        return next(each for each in self.window.findChildren(kind) if each.isVisible())

    def choose(self, box, data):
        box.setCurrentIndex([box.itemData(index) for index in range(box.count())].index(data))
        box.activated.emit(box.currentIndex())

    def start(self):
        self.click(self.window.header.start)
        self.until(lambda: self.sessions.running or not self.sessions.wanted)
        assert self.sessions.running, self.message

    def stop(self):
        self.click(self.window.header.start)
        self.settle()

    def talk(self, samples):
        """Repeat 16 kHz speech into the microphone until the test ends."""
        path = settings_path().with_name("speech.raw")
        path.write_bytes(resample(samples, 16_000, sound_servers.RATE).tobytes() * 12)
        raw = ["--raw", "--format=float32le", f"--rate={sound_servers.RATE}", "--channels=1"]
        command = ["pacat", "-d", "feed", "--latency-msec=100", *raw, path]
        self.stack.enter_context(sound_servers.running(command, None, stderr=subprocess.DEVNULL))

    @property
    def heard(self):
        """Seconds of speech, as the window shows them."""
        return int(self.window.adaptation.heard.text().split()[0])

    @property
    def message(self):
        return self.window.notice.text.text() if self.window.notice.isVisible() else ""


def runs_under_xvfb(request):
    """Whether this is the run of a test that has an X server. If not, that run is made now."""
    if QGuiApplication.platformName() == "xcb":
        return True
    need(shutil.which("xvfb-run"), "Xvfb")
    again = ["xvfb-run", "-a", sys.executable, "-m", "pytest", "-q", request.node.nodeid]
    env = os.environ | {"QT_QPA_PLATFORM": "xcb", "WAYLAND_DISPLAY": ""}
    subprocess.run(again, env=env, cwd=request.config.rootpath, check=True)
    return False


@pytest.fixture(scope="module")
def devices():
    need(shutil.which("pulseaudio") and shutil.which("pacat"), "PulseAudio")
    with sound_servers.pulseaudio() as env, pytest.MonkeyPatch.context() as patch:
        for name in env.keys() - os.environ.keys() | {"PULSE_SERVER", "PULSE_SOURCE", "PULSE_SINK"}:
            patch.setenv(name, env[name])
        rescan_devices()
        yield
    rescan_devices()


@pytest.fixture
def user(qtbot, monkeypatch, devices):
    with ExitStack() as stack:
        someone = User(qtbot, monkeypatch, stack)
        yield someone
        someone.close()
