"""Passes over the speech, degraded at random and observed by the live analysis."""

from collections.abc import Iterator, Sequence

import numpy as np

from livevc.constants import ANALYSIS_RATE, HOP, LOOK_AHEAD, OBSERVATION
from livevc.dsp.analyser import new_analyser, observe_recording
from livevc.dsp.resample import resample
from livevc.training.augmentation import background, degrade, microphone

CLIP = 16 * ANALYSIS_RATE
# A speaker gives at most this many clips to a pass, so that the many outweigh the few.
MOST_CLIPS = 16
SEVERITY = 0.33
COLD_STARTS = 0.3
NOISE_ALONE = 0.06
NO_SPEECH = -1

# `moment` is the frame of the speakers' speech, end to end, that the lowest delay setting must
# sound when this observation is the newest of a two-frame step.
AUGMENTED = np.dtype([("observation", np.float16, (OBSERVATION,)), ("moment", np.int32)])


def _clips(random: np.random.Generator, speakers: Sequence[np.ndarray]) -> list[tuple[int, int]]:
    """(speaker, first sample) pairs, shuffled."""
    clips = []
    for speaker, samples in enumerate(speakers):
        count = min(MOST_CLIPS, max(1, round(len(samples) / CLIP)))
        starts = random.integers(max(1, len(samples) - CLIP * 3 // 4), size=count)
        clips += [(speaker, int(start)) for start in starts]
    return [clips[index] for index in random.permutation(len(clips))]


def _observe(samples: np.ndarray, heard_before: np.ndarray, moments: np.ndarray) -> np.ndarray:
    analyser = new_analyser()
    observe_recording(analyser, heard_before)
    piece = np.empty(len(samples) // HOP, AUGMENTED)
    piece["observation"], piece["moment"] = observe_recording(analyser, samples)[0], moments
    return piece


def pieces(random: np.random.Generator, speakers: Sequence[np.ndarray]) -> Iterator[np.ndarray]:
    """Arrays of AUGMENTED, each of one speaker in one room, or of noise alone."""
    offsets = np.cumsum([0, *map(len, speakers)])
    noises = [background(random, 2 * CLIP, speakers) for _ in range(min(60, len(speakers)))]
    for speaker, start in _clips(random, speakers):
        clip = speakers[speaker][start : start + CLIP]
        # Playing faster raises the formants and the pitch together, as in a smaller speaker.
        speed = np.exp(np.clip(random.normal(0, 0.09), -0.2, 0.2))
        speech = resample(clip, ANALYSIS_RATE * speed, ANALYSIS_RATE)
        before, after = (random.random(2) < 0.4) * random.integers(2 * ANALYSIS_RATE, size=2)
        speech = np.pad(speech, (before, after))
        noise = np.roll(noises[random.integers(len(noises))], random.integers(CLIP))[: len(speech)]
        samples = degrade(random, speech, noise, SEVERITY)
        if random.random() < 0.1:
            # Noise suppressors and editors leave digital silence.
            samples[:before] = samples[len(samples) - after :] = 0
        ends = (np.arange(len(samples) // HOP) + 2) * HOP - LOOK_AHEAD
        times = (ends - before) * speed
        inside = (times >= 0) & (times < len(clip) - HOP)
        moments = np.where(inside, np.round((offsets[speaker] + start + times) / HOP), NO_SPEECH)
        known = (
            0 if random.random() < COLD_STARTS else random.integers(len(samples) // 3, len(samples))
        )
        yield _observe(samples, samples[len(samples) - known :], moments)
        if random.random() < NOISE_ALONE:
            alone = microphone(random, noise) * samples.std() * 10 ** random.uniform(-1.5, -0.3)
            yield _observe(
                alone, samples[: known * random.integers(2)], np.full(len(moments), NO_SPEECH)
            )


def augmented_pass(
    speakers: Sequence[np.ndarray], seed: Sequence[int], first_frame: int = 0
) -> np.ndarray:
    """A (frames,) array of AUGMENTED, from each speaker's samples, which start at `first_frame`."""
    features = np.concatenate(list(pieces(np.random.default_rng(seed), speakers)))
    features["moment"][features["moment"] != NO_SPEECH] += first_frame
    return features
