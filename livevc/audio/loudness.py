"""Integrated loudness by ITU-R BS.1770, and bringing a recording to a given one.

Each channel is K-weighted. The loudness is -0.691 + 10 log10 of the channels' summed power, over
the stretches of 0.4 s that are above -70 LUFS and within 10 LU of the mean of those.
"""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain
from typing import IO

import av
import numpy as np
from scipy.signal import sosfilt

from livevc.audio import BLOCK
from livevc.audio.writing import as_frame

OFFSET, QUIETEST, RANGE = -0.691, -70.0, 10.0
STEP_SECONDS, STEPS = 0.1, 4
# The standard gives its two filters at 48 kHz. These analogue ones match them at any rate.
SHELF_HERTZ, SHELF_Q, SHELF_DECIBELS = 1681.974, 0.7071752, 3.999844
HIGH_PASS_HERTZ, HIGH_PASS_Q = 38.13547, 0.5003270
WEIGHTS = {"LFE": 0.0, "LFE2": 0.0} | dict.fromkeys(("BL", "BR", "SL", "SR"), 1.41)
CEILING = 0.89  # -1 dB, which leaves a lossy codec room
TOLERANCE, MOST_PASSES = 0.1, 6  # LU


def _k_weighting(sample_rate: int) -> np.ndarray:
    def poles(k: float, q: float) -> list[float]:
        return [1 + k / q + k * k, 2 * (k * k - 1), 1 - k / q + k * k]

    k, j = (math.tan(math.pi * hertz / sample_rate) for hertz in (SHELF_HERTZ, HIGH_PASS_HERTZ))
    high = 10 ** (SHELF_DECIBELS / 20)
    middle = math.sqrt(high) * k / SHELF_Q
    shelf = [high + middle + k * k, 2 * (k * k - high), high - middle + k * k, *poles(k, SHELF_Q)]
    high_pass = np.array(poles(j, HIGH_PASS_Q))
    return np.array([np.divide(shelf, shelf[3]), [1, -2, 1, *high_pass / high_pass[0]]])


def loudness(blocks: Iterable[np.ndarray], sample_rate: int, layout: str = "mono") -> float:
    """In LUFS, of blocks of shape (samples,) or (samples, channels); -inf for silence."""
    weights = [WEIGHTS.get(each.name, 1.0) for each in av.AudioLayout(layout).channels]
    sections, step = _k_weighting(sample_rate), round(STEP_SECONDS * sample_rate)
    state, left, steps = np.zeros((2, 2, len(weights))), np.zeros(0), []
    for block in filter(len, blocks):
        finite = np.nan_to_num(block, posinf=0, neginf=0).reshape(len(block), -1)
        weighted, state = sosfilt(sections, finite, axis=0, zi=state)
        power = np.concatenate([left, weighted**2 @ weights])
        whole, left = np.split(power, [len(power) // step * step])
        steps.append(whole.reshape(-1, step).mean(axis=1))
    means = np.concatenate([np.zeros(0), *steps])
    if not len(means):
        means = np.array([left.sum() / max(len(left), 1)])
    count = min(STEPS, len(means))
    stretches = np.convolve(means, np.ones(count) / count, "valid")
    heard = stretches[stretches > 10 ** ((QUIETEST - OFFSET) / 10)]
    if not len(heard):
        return -math.inf
    return OFFSET + 10 * math.log10(heard[heard > heard.mean() / 10 ** (RANGE / 10)].mean())


def _limited(blocks: Iterable[np.ndarray], sample_rate: int, gain: float) -> Iterator[np.ndarray]:
    """FFmpeg's limiter looks ahead, which the live one cannot."""
    graph = av.filter.Graph()
    graph.link_nodes(
        graph.add_abuffer(None, sample_rate, "flt", "mono", time_base=Fraction(1, sample_rate)),
        graph.add("alimiter", f"limit={CEILING}:level=false:latency=true"),
        graph.add("aformat", "flt"),
        graph.add("abuffersink"),
    ).configure()
    done = 0
    for block in chain(blocks, [None]):
        if block is None:
            graph.push(None)
        else:
            graph.push(as_frame(block * np.float32(gain), "mono", sample_rate, done))
            done += len(block)
        with suppress(av.BlockingIOError, av.EOFError):
            while True:
                yield graph.pull().to_ndarray()[0]


def at_loudness(
    blocks: Iterable[np.ndarray], sample_rate: int, wanted: float, spool: IO[bytes]
) -> Iterator[np.ndarray]:
    """Mono float32 blocks at `wanted` LUFS. They wait in the `spool` until all are measured."""
    peak = 0.0

    def spooled() -> Iterator[np.ndarray]:
        nonlocal peak
        for block in blocks:
            spool.write(block.tobytes())
            peak = max(peak, np.abs(block).max(initial=0))
            yield block

    def again() -> Iterator[np.ndarray]:
        spool.seek(0)
        while data := spool.read(4 * BLOCK):
            yield np.frombuffer(data, np.float32)

    measured = loudness(spooled(), sample_rate)
    gain = 10 ** ((max(wanted, QUIETEST) - measured) / 20) if measured > -math.inf else 1.0
    if gain * peak <= CEILING:
        yield from (block * np.float32(gain) for block in again())
        return
    # The limiter takes some loudness away, so the gain is raised until that is made up.
    for _ in range(MOST_PASSES):
        short = wanted - loudness(_limited(again(), sample_rate, gain), sample_rate)
        if abs(short) < TOLERANCE:
            break
        gain *= 10 ** (1.3 * short / 20)
    yield from _limited(again(), sample_rate, gain)
