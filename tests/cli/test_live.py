"""`livevc live` as a user runs it, on virtual devices."""

import json
import signal
import subprocess
import sys

import numpy as np
import pytest

import livevc
from livevc.dsp.resample import resample
from livevc.mapping.dtw import distortion
from livevc.training.speech import read_speech
from livevc.training.world import analyse
from tests.sound_servers import RATE, running, speak_and_record

LIVE = [sys.executable, "-m", "livevc", "live", "--json", "--block", "512", "--input", "pulse"]


def converse(env, samples, *options):
    """Speak to a live session, stop it with Ctrl-C, and return its output and its reports."""
    with running([*LIVE, *options], env, stdout=subprocess.PIPE, text=True) as live:
        first = live.stdout.readline()
        assert first, "it ended before it began"
        _, output = speak_and_record(env, resample(samples, 16_000, RATE))
        live.send_signal(signal.SIGINT)
        rest = live.communicate(timeout=30)[0]
    assert live.returncode == 0
    return analyse(resample(output, RATE, 16_000)), [
        json.loads(line) for line in [first, *rest.splitlines()]
    ]


def median_pitch(analysis):
    return np.median(analysis.pitch[analysis.loud & (analysis.pitch > 0)])


def test_real_speech_comes_out_in_the_targets_voice(pulse, corpus, cedar):
    speech, target = (
        np.concatenate([read_speech(corpus / "vcc" / name / f"10005{n}.flac") for n in range(1, 7)])
        for name in ("adapt/SF3", "train/TM1")
    )
    output, reports = converse(pulse, speech, "--output", "pulse", "--profile", "Ana María")

    speech, target = analyse(speech), analyse(target)
    assert median_pitch(speech) > 1.4 * median_pitch(target)
    assert median_pitch(output) == pytest.approx(median_pitch(target), rel=0.1)
    before, after = (
        distortion(each.loud_cepstra, target.loud_cepstra) for each in (speech, output)
    )
    assert after < before - 1
    last = reports[-1]
    assert last["updates"] >= 4
    assert 4 < last["speech_seconds"] < last["seconds"] - 1
    assert 5 < last["mcd_estimate"] < 7.5
    assert last.keys() >= {"delay_ms", "load", "dropouts"}
    assert livevc.load_profile("Ana María").seconds(cedar) > last["speech_seconds"] - 0.001


def test_an_output_on_another_clock_gets_the_voice_too(pulse, demo, cedar):
    output, reports = converse(pulse, demo[:80_000], "--output", "default")
    assert median_pitch(output) == pytest.approx(np.exp(cedar.timbre.pitch[0]), rel=0.15)
    assert reports[-1]["updates"] >= 2


def test_an_unknown_device_is_named_and_no_profile_is_made(pulse, home):
    options = ["--output", "trombone", "--profile", "me"]
    result = subprocess.run([*LIVE, *options], env=pulse, capture_output=True, text=True)
    assert result.returncode == 2
    assert "trombone" in result.stderr
    assert len(result.stderr.splitlines()) == 1
    assert not home.exists()
