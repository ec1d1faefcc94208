"""The programs in examples/, run as their own first lines say."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

import livevc
from livevc.audio.files import read_audio
from livevc.audio.formats import Encoding
from livevc.audio.writing import write_audio
from livevc.dsp.resample import resample
from tests.conftest import need
from tests.sound_servers import running

EXAMPLES = Path(__file__).parents[1] / "examples"
RATE = 48_000


def test_the_server_converts_several_callers_at_once(demo):
    speech = np.rint(resample(demo[:16_000], 16_000, RATE) * 32_767).astype(np.int16)
    command = [sys.executable, EXAMPLES / "websocket_server.py", "--port", "0"]

    def call(voice):
        with connect(address, proxy=None) as server:
            for message in (voice, *map(bytes, np.split(speech, 50)), "flush"):
                server.send(message)
            return b"".join(server.recv() for _ in range(51))

    with running(command, None, stdout=subprocess.PIPE, text=True) as process:
        address = process.stdout.readline().strip()
        with connect(address, proxy=None) as mistaken, pytest.raises(ConnectionClosed):
            mistaken.send("no such voice")
            mistaken.recv()
        with ThreadPoolExecutor() as callers:
            heard = list(callers.map(call, ["oak", "willow"]))
    for voice, answer in zip(["oak", "willow"], heard, strict=True):
        converter = livevc.Converter(voice, RATE)
        assert answer == bytes(converter.process(speech)) + bytes(converter.flush())


def test_the_pipeline_converts_between_two_ffmpegs(demo, tmp_path):
    need(shutil.which("ffmpeg"), "FFmpeg")
    speech = resample(demo[:32_000], 16_000, RATE)
    write_audio(tmp_path / "a b.wav", [speech], RATE, Encoding(32))
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    command = [EXAMPLES / "ffmpeg_pipeline.sh", "a b.wav", "c d.flac", "oak"]
    subprocess.run(command, cwd=tmp_path, env=env, check=True)
    expected = livevc.convert(speech, RATE, "oak", streaming=True)
    np.testing.assert_allclose(read_audio(tmp_path / "c d.flac")[0], expected, atol=1e-4)
