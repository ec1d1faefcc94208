"""The engine's cost on many kinds of input, its slowest callback, and its memory.

python -m benchmarks.engine CORPUS
"""

import argparse
import ctypes
import os
import subprocess
import sys
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import livevc
from livevc.adaptation import Method
from livevc.audio.files import find_recordings
from livevc.constants import ANALYSIS_RATE, METHODS
from livevc.dsp.resample import resample
from livevc.live.callback import RINGS, STREAM_STATE, audio_callback, clock_address
from livevc.native import address, allocate
from livevc.training.speech import read_speech
from livevc.training.world import pyworld


def cpu_seconds(work, repeats=3):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def wall_seconds(*command, **env):
    start = time.perf_counter()
    subprocess.run(
        [sys.executable, *map(str, command)], check=True, env=os.environ | env, capture_output=True
    )
    return time.perf_counter() - start


def world_cost(speech):
    def analyse_and_synthesise():
        world, signal = pyworld(), speech.astype(np.float64)
        pitch, times = world.dio(signal, ANALYSIS_RATE)
        pitch = world.stonemask(signal, pitch, times, ANALYSIS_RATE)
        parts = (
            each(signal, pitch, times, ANALYSIS_RATE) for each in (world.cheaptrick, world.d4c)
        )
        world.synthesize(pitch, *parts, ANALYSIS_RATE)

    return cpu_seconds(analyse_and_synthesise, 1) * ANALYSIS_RATE / len(speech)


def engine_cost(voice, speech, rate, block, **options):
    samples = resample(speech, ANALYSIS_RATE, rate)
    blocks, converter = (
        np.split(samples, range(block, len(samples), block)),
        livevc.Converter(voice, rate, **options),
    )
    return cpu_seconds(lambda: list(map(converter.process, blocks))) * rate / len(samples)


def callback_share(voice, speech):
    """The slowest call in a thousand of the C callback, as a share of 128 samples at 48 kHz."""
    converter, state, rings = (
        livevc.Converter(voice, 48_000),
        allocate(STREAM_STATE),
        allocate(RINGS),
    )
    state["engine"], state["rings"] = converter._engine.address, address(rings)
    state["inputs"]["channels"], state["outputs"] = 1, 2
    state["clock"], state["is_open"] = clock_address(), True
    samples, out, times = resample(speech, ANALYSIS_RATE, 48_000), np.zeros(256, np.float32), []
    call = ctypes.cast(audio_callback().address, type(audio_callback().ctypes))
    for start in range(0, len(samples) - 128, 128):
        arguments = samples[start:].ctypes.data, out.ctypes.data, 128, 0, 0, address(state)
        before = time.thread_time()
        call(*arguments)
        times.append(time.thread_time() - before)
        if start % 4864 == 0:
            converter._adapt()
    return np.percentile(times, 99.9) * 48_000 / 128


def resident_megabytes(process="self"):
    return (
        int(Path(f"/proc/{process}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 1e6
    )


def new_speakers(corpus):
    """Five sentences from each of the speakers whom no voice has heard."""
    return {
        folder.name: np.concatenate([read_speech(path) for path in find_recordings(folder)[:5]])
        for folder in sorted((corpus / "vcc/adapt").iterdir())
    }


def with_method(voice, name):
    """For timing only: the prestored speakers are made up."""
    speakers = voice.model.source.means * np.random.default_rng(0).normal(1, 0.1, (12, 1, 48))
    return replace(voice, model=replace(voice.model, method=Method(name), speakers=speakers))


def inputs(voice, speakers):
    """Each differs in one way from speech at 48 kHz in blocks of 128."""
    speech = np.concatenate(list(speakers.values()))
    for rate in (8_000, 16_000, 44_100, 48_000, 96_000):
        yield f"{rate} Hz", engine_cost(voice, speech, rate, 128)
    for block in (32, 64, 512, 4096):
        yield f"blocks of {block}", engine_cost(voice, speech, 48_000, block)
    for name, samples in speakers.items():
        yield f"speaker {name}", engine_cost(voice, samples, 48_000, 128)
    for name in ("oak", "willow"):
        yield f"voice {name}", engine_cost(name, speech, 48_000, 128)
    yield "willow, an octave up", engine_cost("willow", speech, 48_000, 128, pitch=12)
    fading = np.pad(speech[: 2 * ANALYSIS_RATE], (0, 60 * ANALYSIS_RATE))
    yield "a minute of silence after speech", engine_cost(voice, fading, 48_000, 128)
    for name in METHODS:
        yield f"method {name}", engine_cost(with_method(voice, name), speech, 48_000, 128)
    for seconds in (1, 60, 3600):
        samples = np.resize(resample(speech, ANALYSIS_RATE, 48_000), seconds * 48_000)
        whole = partial(livevc.convert, samples, 48_000, voice)
        yield f"livevc.convert, {seconds} s", cpu_seconds(whole, 1 + 2 * (seconds < 100)) / seconds


def memory_growth(voice, speech):
    converter, samples = livevc.Converter(voice, 48_000), resample(speech, ANALYSIS_RATE, 48_000)
    sizes = []
    for _ in range(round(3600 * 48_000 / len(samples))):
        for block in np.array_split(samples, 500):
            converter.process(block)
        sizes.append(resident_megabytes())
    return sizes[-1] - sizes[1]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--voice", default="cedar")
    arguments = parser.parse_args()
    voice, speakers = livevc.load_voice(arguments.voice), new_speakers(arguments.corpus)
    speech = np.concatenate(list(speakers.values()))
    world = world_cost(speech)
    print(f"WORLD at 16 kHz: {world:.4f} s of CPU for a second")
    for name, cost in inputs(voice, speakers):
        print(f"{name}: {cost:.4f} s, {world / cost:.1f}x less", flush=True)
    print(f"slowest callback in a thousand: {callback_share(voice, speech):.1%} of the period")
    print(f"memory grew by {memory_growth(voice, speech):.1f} MB over an hour of audio")


if __name__ == "__main__":
    main()
