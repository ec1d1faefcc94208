"""Every speed target, as measured here, beside its peer.

python -m benchmarks CORPUS     (needs JACK)
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

import livevc
from benchmarks.devices import through_jack
from benchmarks.engine import engine_cost, new_speakers, wall_seconds, world_cost
from livevc.audio.files import find_recordings
from livevc.audio.writing import write_audio
from livevc.constants import ANALYSIS_RATE
from livevc.dsp.resample import resample
from tests.signals import loudness_delay

DELAYS = {"lowest": "7.5 ms", "default": "20 ms", "best": "40 ms"}
LIBRARIES = "import numba, scipy.linalg, av"


def delays(recordings):
    for delay, target in DELAYS.items():
        converters = [livevc.Converter(delay=delay) for _ in recordings]
        measured = [
            1000 * loudness_delay(samples, converter.process(samples), 48_000)
            for samples, converter in zip(recordings, converters, strict=True)
        ]
        stated, spread = 1000 * converters[0].delay, f"{min(measured):.1f} to {max(measured):.1f}"
        peer = "LLVC, as published: 15 ms" * (delay == "lowest")
        yield f"Delay at `{delay}`", target, f"{spread} ms; stated {stated:.1f}", peer
    jack = through_jack(recordings[0])
    yield "JACK at 128 frames", "26 ms", jack["default"], f"A passthrough: {jack['passthrough']}"
    yield "The same at `lowest`", "13 ms", jack["lowest"], "Beatrice 2, as published: about 50 ms"


def processor(speech):
    settings = [(16_000, 128, "default"), (48_000, 128, "default"), (48_000, 128, "lowest")]
    settings += [(48_000, 64, "default"), (48_000, 4096, "default")]
    # In turns, since a shared machine's speed drifts.
    rounds = [
        [world_cost(speech)]
        + [
            engine_cost("cedar", speech, rate, block, delay=delay)
            for rate, block, delay in settings
        ]
        for _ in range(3)
    ]
    world, *costs, small, large = np.min(rounds, axis=0)
    targets = {"CPU at 16 kHz": 6.5, "CPU at 48 kHz": 5, "The same at `lowest`": 3}
    for (name, target), cost in zip(targets.items(), costs, strict=True):
        measured = f"{world / cost:.1f}x less: {cost:.2%} of a core"
        yield name, f"{target}x less", measured, f"WORLD at 16 kHz: {world:.2%}"
    yield "Blocks of 64, at 48 kHz", "1.3x", f"{small / large:.2f}x", "Blocks of 4,096"


def commands(speech, sentence, folder):
    def livevc_seconds(*words, **env):
        return wall_seconds("-m", "livevc", *words, **env)

    convert = ["convert", sentence, folder / "out.wav", "--overwrite"]
    first = livevc_seconds(*convert, NUMBA_CACHE_DIR=str(folder / "kernels"))
    yield "First start, to a converted sentence, on two cores", "15 s", f"{first:.1f} s", ""
    runs = [(livevc_seconds(*convert), wall_seconds("-c", LIBRARIES)) for _ in range(7)]
    ours, imports = np.min(runs, axis=0)
    measured = f"{ours / imports:.2f}x: {ours:.2f} s"
    yield "`convert`, a sentence", "1.5x", measured, f"`{LIBRARIES}`: {imports:.2f} s"
    hour = np.resize(speech, 3600 * ANALYSIS_RATE)
    write_audio(folder / "hour.wav", np.array_split(hour, 900), ANALYSIS_RATE)
    speed = 3600 / livevc_seconds("convert", folder / "hour.wav", folder / "converted.wav")
    yield "`convert`, an hour", "150x real time", f"{speed:.0f}x", "sprocket, not run here: 1.4x"
    for word in ("--help", "voices"):
        yield f"`{word}`", "0.3 s", f"{min(livevc_seconds(word) for _ in range(5)):.2f} s", ""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    corpus = parser.parse_args().corpus
    recordings = list(new_speakers(corpus).values())
    speech, sentence = np.concatenate(recordings), find_recordings(corpus / "vcc/adapt")[0]
    print("| | Target | Measured | Peer |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for rows in (
            delays([resample(each, ANALYSIS_RATE, 48_000) for each in recordings]),
            processor(speech),
            commands(speech, sentence, Path(folder)),
        ):
            for row in rows:
                print("|", " | ".join(row), "|", flush=True)


if __name__ == "__main__":
    main()
