"""`livevc live` as a user runs it, for the tests of calls and of failing devices."""

import json
import signal
import subprocess
import sys
import threading
from contextlib import contextmanager

import numpy as np
import pytest

import livevc
from livevc.dsp.resample import resample
from livevc.training.world import analyse
from tests.cli.test_live import median_pitch
from tests.sound_servers import (
    RATE,
    running,
    wait_until,
)

LIVEVC = [sys.executable, "-m", "livevc"]


class Live:
    def __init__(self, process):
        self.process = process
        self.reports = []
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
def live(env, *options, microphone="pulse", program=LIVEVC, **streams):
    command = [*program, "live", "--json", "--block", "1024", "--input", microphone, *options]
    with running(command, env, stdout=subprocess.PIPE, **streams) as process:
        session = Live(process)
        session.until_converting()
        yield session


def command(env, *words):
    return subprocess.run([*LIVEVC, *words], env=env, capture_output=True, text=True)


def is_cedar(output):
    pitch = median_pitch(analyse(resample(output, RATE, 16_000)))
    return pitch == pytest.approx(np.exp(livevc.load_voice().timbre.pitch[0]), rel=0.15)
