"""Memory on long files, the largest WAV, and the speed of batches.

python -m benchmarks.files [memory] [wide] [rf64] [jobs] [small] [video]

The recordings are the demo clip, repeated. It needs 4.5 GB of temporary space.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
import wave
from itertools import repeat
from pathlib import Path

import numpy as np

from livevc.audio.files import AudioFile
from livevc.audio.writing import write_audio
from livevc.dsp.resample import resample
from livevc.storage import shipped_folder
from livevc.training.speech import read_speech

# A child's peak memory starts at its parent's, so a small process stands between.
METER = (
    "import os, subprocess, sys; "
    "_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0); "
    "print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss); sys.exit(status != 0)"
)


def measure(*arguments):
    """Wall seconds, CPU seconds and peak MB of Python with these arguments."""
    command = [sys.executable, "-S", "-c", METER, sys.executable, *map(str, arguments)]
    start = time.perf_counter()
    cpu, peak = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.split()
    unit = 1 if sys.platform == "darwin" else 1024
    return time.perf_counter() - start, float(cpu), int(peak) * unit / 1e6


def convert(*arguments):
    return measure("-m", "livevc", "convert", *arguments, "--overwrite")


def record(path, seconds, rate=16_000, channels=1):
    clip = resample(read_speech(shipped_folder("assets") / "demo.ogg"), 16_000, rate)
    frames = np.repeat(np.round(clip * 32_767).astype("<i2")[:, None], channels, axis=1)
    path.parent.mkdir(exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((channels, 2, rate, 0, "NONE", ""))
        for left in range(seconds * rate, 0, -len(frames)):
            file.writeframesraw(frames[:left].tobytes())
    return path


def peaks(folder, cases):
    for seconds, rate, channels, suffix in cases:
        source = record(folder / "in.wav", seconds, rate, channels)
        _, cpu, peak = convert(source, folder / f"out{suffix}")
        print(
            f"{seconds / 60:4.0f} min, {channels} x {rate} Hz to {suffix}: {peak:.0f} MB, "
            f"{cpu:.0f} CPU s, output of {AudioFile(folder / f'out{suffix}').seconds:.2f} s",
            flush=True,
        )


def memory(folder):
    peaks(folder, [(60, 16_000, 1, ".wav"), (36_000, 16_000, 1, ".wav")])


def wide(folder):
    peaks(folder, [(60, 192_000, 2, ".wav"), (600, 192_000, 2, ".wav")])
    kinds = (".flac", ".mp3", ".m4a", ".opus")
    peaks(folder, [(seconds, 16_000, 1, kind) for kind in kinds for seconds in (60, 600)])


def rf64(folder):
    block, count, path = np.linspace(-0.5, 0.5, 1 << 20, dtype=np.float32), 2100, folder / "a.wav"
    write_audio(path, repeat(block, count), 192_000)
    read = 0
    for last in AudioFile(path).blocks():
        read += len(last)
    with path.open("rb") as file:
        print(f"{file.read(4).decode()} of {path.stat().st_size / 1e9:.2f} GB")
    error = np.abs(last - block[-len(last) :]).max()
    print(f"Read {read} of {count * len(block)} samples, the last ones off by {error:.0e}")


def batch(folder, files, seconds):
    first = record(folder / "in" / "0.wav", seconds)
    for number in range(1, files):
        shutil.copy(first, folder / "in" / f"{number}.wav")
    one, two = (convert(folder / "in", folder / f"{n}", "--jobs", n)[0] for n in (1, 2))
    print(
        f"{files} files of {seconds} s: {one:.1f} s with one job, {two:.1f} s with two, "
        f"{one / two:.2f} x on {os.cpu_count()} cores"
    )


def jobs(folder):
    batch(folder, 300, 20)


def small(folder):
    batch(folder, 1000, 1)


def film(path, sound):
    """The sound as AAC, with and without a picture of 720 lines at about 2 Mbit/s."""
    clip, alone = path.with_name("clip.mp4"), path.with_suffix(".m4a")
    for arguments in (
        ["-f", "lavfi", "-i", "testsrc2=s=1280x720:d=4", "-b:v", "2M", "-preset", "veryfast", clip],
        ["-i", sound, "-aac_coder", "fast", alone],
        ["-stream_loop", "-1", "-i", clip, "-i", alone, "-c", "copy", "-shortest", path],
    ):
        subprocess.run(["ffmpeg", "-v", "error", "-y", *arguments], check=True)
    return path, alone


def video(folder):
    for seconds in (20, 3600):
        whole, alone = film(folder / "in.mp4", record(folder / "in.wav", seconds, 48_000))
        times = {}
        for name, (source, suffix, *options) in {
            "its sound alone": (alone, ".m4a"),
            "the video": (whole, ".mp4"),
            "to 24-bit WAV at -19 LUFS": (whole, ".wav", "--bits", 24, "--loudness", -19),
            "ten seconds from the middle": (
                whole,
                ".mp4",
                *("--from", seconds / 2, "--to", seconds / 2 + 10),
            ),
            "the same, with the rest kept": (
                whole,
                ".mp4",
                *("--from", seconds / 2, "--to", seconds / 2 + 10),
                "--keep-rest",
            ),
        }.items():
            times[name], _, peak = convert(source, folder / f"out{suffix}", *options)
            ratio = times[name] / times["its sound alone"]
            print(
                f"{seconds} s, {name}: {times[name]:.1f} s, {ratio:.2f} x, {peak:.0f} MB",
                flush=True,
            )


def main():
    measures = {each.__name__: each for each in (memory, wide, rf64, jobs, small, video)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(measures)} (default: all)")
    for name in parser.parse_args().names or measures:
        with tempfile.TemporaryDirectory() as folder:
            convert(record(Path(folder) / "warm.wav", 1), Path(folder) / "warm.flac")
            measures[name](Path(folder))


if __name__ == "__main__":
    main()
