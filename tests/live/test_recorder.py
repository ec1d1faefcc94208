import os
import subprocess
import sys

import numpy as np
import pytest

from livevc.audio.files import read_audio
from livevc.live.recorder import Recorder

RECORD = """
import pathlib, resource, signal, sys
import numpy as np
from livevc.live import recorder
recorder.POLL_SECONDS = 0
signal.signal(signal.SIGXFSZ, getattr(signal, sys.argv[2]))
resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
read = lambda since: (np.sin(np.arange(since, since + 1600) / 10) / 2, since + 1600)
recorder.Recorder(read, 16_000).write(pathlib.Path(sys.argv[1]))
"""


@pytest.mark.skipif(os.name == "nt", reason="needs file size limits")
@pytest.mark.parametrize("at_the_limit", ["SIG_DFL", "SIG_IGN"], ids=["killed", "disk full"])
def test_a_recording_that_is_cut_short_plays_up_to_that_point(tmp_path, at_the_limit):
    path = tmp_path / "take.wav"
    command = [sys.executable, "-B", "-c", RECORD, path, at_the_limit]
    result = subprocess.run(command, capture_output=True)
    assert result.returncode < 0 if at_the_limit == "SIG_DFL" else b"came before" in result.stderr
    samples, rate = read_audio(path)
    assert rate == 16_000 and len(samples) > 50_000 - 1700
    assert samples == pytest.approx(np.sin((1600 + np.arange(len(samples))) / 10) / 2, abs=1e-4)


class Tone:
    """A session's ring, which has a second of 1 kHz once it is `played`."""

    def __init__(self, rate):
        self.rate = rate
        self.played = False

    def __call__(self, since):
        end = self.rate * self.played
        return np.sin(2000 * np.pi * np.arange(since, end) / self.rate).astype("f"), end


def test_a_recording_goes_on_from_sessions_at_other_rates():
    tones = [Tone(48_000), Tone(44_100), Tone(16_000)]
    recorder = Recorder(tones[0], tones[0].rate)
    for tone in tones[1:]:
        recorder.switch_to(tone, tone.rate)
    for tone in tones:
        tone.played = True
    recorder.stop()
    samples, rate = recorder.gather()
    assert rate == 48_000 and len(samples) == pytest.approx(3 * rate, abs=2)
    for second in np.array_split(samples, 3):
        assert np.abs(np.fft.rfft(second)).argmax() == 1000
