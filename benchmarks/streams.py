"""Many streams in one process: how many a core carries, their memory, and the worst block.

python -m benchmarks.streams CORPUS

All the streams get the same speech at the same time, so their updates all fall due together.
"""

import argparse
import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import livevc
from benchmarks.engine import new_speakers
from livevc.constants import ANALYSIS_RATE
from livevc.dsp.resample import resample

RATE, BLOCK, STREAMS, SECONDS = 48_000, 960, 50, 30


def resident_megabytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def rounds(converters, blocks):
    """The CPU seconds that each block takes, for all the streams together."""
    times = []
    for block in blocks:
        start = time.thread_time()
        for converter in converters:
            converter.process(block)
        times.append(time.thread_time() - start)
    return np.array(times)


def wall_seconds(blocks, threads):
    groups = [
        [livevc.Converter("cedar", RATE) for _ in range(12 // threads)] for _ in range(threads)
    ]
    start = time.perf_counter()
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(rounds, groups, [blocks] * threads))
    return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    speech = np.concatenate(list(new_speakers(parser.parse_args().corpus).values()))
    speech = np.resize(resample(speech, ANALYSIS_RATE, RATE), SECONDS * RATE)
    blocks = speech.reshape(-1, BLOCK)
    first = livevc.Converter("cedar", RATE)
    rounds([first], blocks)
    before = resident_megabytes()
    converters = [livevc.Converter("cedar", RATE) for _ in range(STREAMS)]
    times = rounds(converters, blocks)
    print(f"streams for one core: {STREAMS * SECONDS / times.sum():.0f}")
    print(f"memory for each: {(resident_megabytes() - before) / STREAMS:.1f} MB")
    print(
        f"a block for all {STREAMS}: median {1000 * np.median(times):.1f} ms, "
        f"worst {times.max() / np.median(times):.1f} x that"
    )
    one, two = (wall_seconds(blocks, threads) for threads in (1, 2))
    print(f"two threads against one: {one / two:.2f} x")


if __name__ == "__main__":
    main()
