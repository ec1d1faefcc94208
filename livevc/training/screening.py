"""A first pass over a target's recordings: how much speech they hold, and what is wrong with it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
from scipy.ndimage import maximum_filter1d

from livevc.constants import (
    ANALYSIS_RATE,
    FIRST_SPEAKER_CEPSTRUM,
    FRAME_RATE,
    HOP,
    NEPERS_PER_DECIBEL,
    RELATIVE_ENERGY,
)
from livevc.dsp.analyser import NEPERS_PER_UNIT, new_analyser, observe_recording
from livevc.dsp.resample import resample
from livevc.errors import LivevcError
from livevc.files.enrolment import files_among
from livevc.files.offline import in_blocks, in_long_blocks
from livevc.files.single_file import open_recording
from livevc.progress import Progress, track
from livevc.stream.engine import check_sample_rate

Recording: TypeAlias = Path | tuple[np.ndarray, int]

LEAST_SECONDS, ADVISED_SECONDS = 6, 30
# More gains nothing, so an even sample of this much is kept, and memory is bounded.
MOST_SECONDS = 600
STRETCH_SECONDS = 15
PAUSE_FRAMES = 61  # gaps shorter than this count as speech
CLIPPED_SHARE, RUINED_SHARE = 0.002, 0.15
NOISY_DECIBELS, RUINED_DECIBELS = 22, 9


@dataclass(frozen=True)
class Source:
    """A file or samples in memory, which can be read more than once."""

    name: str
    sample_rate: int
    recording: Recording

    def blocks(self) -> Iterator[np.ndarray]:
        if isinstance(self.recording, Path):
            blocks = open_recording(self.recording).blocks()
        else:
            blocks = iter(in_blocks(self.recording[0]))
        return (np.nan_to_num(block, posinf=0, neginf=0) for block in blocks)


@dataclass(frozen=True)
class Stretch:
    """Some seconds of one recording, at the analysis rate and a common level."""

    source: Source
    samples: np.ndarray
    speech_seconds: float
    clipped: float  # the share of its samples
    over_noise: float  # dB
    speaker_cepstra: np.ndarray  # of its frames of speech


def sources_of(recordings: Sequence[Recording]) -> list[Source]:
    sources = []
    for number, recording in enumerate(recordings, 1):
        if isinstance(recording, Path):
            paths = files_among([recording])
            sources += [Source(path.name, open_recording(path).sample_rate, path) for path in paths]
        else:
            sources.append(
                Source(f"recording {number}", check_sample_rate(recording[1]), recording)
            )
    return sources


def _inspect(source: Source, original: np.ndarray) -> Stretch | None:
    samples = resample(original, source.sample_rate, ANALYSIS_RATE)
    analyser = new_analyser()
    observe_recording(analyser, samples)
    observations, is_speech = observe_recording(analyser, samples)
    if is_speech.sum() < FRAME_RATE / 10:
        return None
    decibels = observations[:, RELATIVE_ENERGY] * NEPERS_PER_UNIT / NEPERS_PER_DECIBEL
    talking = maximum_filter1d(is_speech, PAUSE_FRAMES)
    # Long pauses teach nothing, and would only cost time.
    kept = np.repeat(maximum_filter1d(is_speech, 2 * PAUSE_FRAMES), HOP)
    return Stretch(
        source,
        samples[: len(kept)][kept] * np.float32(0.03 * np.exp(-analyser["speaker"]["level"] / 2)),
        speech_seconds=talking.sum() / FRAME_RATE,
        clipped=float(np.mean(np.abs(original) >= 0.995 * np.abs(original).max())),
        over_noise=float(np.median(decibels[is_speech]) - np.percentile(decibels, 3)),
        speaker_cepstra=observations[is_speech, FIRST_SPEAKER_CEPSTRUM:],
    )


def _named(stretches: Sequence[Stretch]) -> str:
    names = list(dict.fromkeys(stretch.source.name for stretch in stretches))
    return ", ".join(names[:3]) + (f" and {len(names) - 3} more" if len(names) > 3 else "")


def _seconds(stretches: Sequence[Stretch]) -> float:
    return sum(stretch.speech_seconds for stretch in stretches)


def _sample(sources: Sequence[Source], progress: Progress) -> list[Stretch]:
    """Every stretch with speech, or every second, fourth or eighth, to stay within the limit."""
    kept: list[Stretch] = []
    seen, stride = 0, 1
    for done, source in enumerate(track(progress, "Checking the recordings", sources)):
        for original in in_long_blocks(source.blocks(), STRETCH_SECONDS * source.sample_rate):
            progress("Checking the recordings", done / len(sources))
            if seen % stride:
                seen += 1
            elif stretch := _inspect(source, original):
                kept.append(stretch)
                seen += 1
            if _seconds(kept) > MOST_SECONDS:
                kept, stride = kept[::2], 2 * stride
    return kept


def screen(sources: Sequence[Source], progress: Progress) -> tuple[list[Stretch], list[str]]:
    """The stretches to learn from, and findings for the user. It refuses what is of no use."""
    stretches, findings = _sample(sources, progress), []
    faults = [
        ("Heavy clipping", lambda each: each.clipped > RUINED_SHARE, "lower the gain", True),
        (
            "Heavy noise",
            lambda each: each.over_noise < RUINED_DECIBELS,
            "find a quieter place",
            True,
        ),
        (
            "Telephone quality",
            lambda each: each.source.sample_rate < ANALYSIS_RATE,
            "use 16 kHz or more",
            False,
        ),
        ("Clipping", lambda each: each.clipped > CLIPPED_SHARE, "lower the gain", False),
        ("Noise", lambda each: each.over_noise < NOISY_DECIBELS, "find a quieter place", False),
    ]
    for fault, has_it, advice, ruinous in faults:
        bad = [each for each in stretches if has_it(each)]
        good = [each for each in stretches if not has_it(each)]
        if bad and (ruinous or _seconds(good) >= max(ADVISED_SECONDS, _seconds(bad))):
            stretches = good
            findings.append(f"{fault} in {_named(bad)}, which is left out; {advice}.")
        elif bad:
            findings.append(f"{fault} in {_named(bad)} will be heard in the voice; {advice}.")
    seconds = _seconds(stretches)
    if seconds < LEAST_SECONDS:
        need = (
            f"A voice needs {LEAST_SECONDS} s of clear speech, and a minute is better; "
            f"the recordings have {int(seconds)} s that stands out from the noise."
        )
        raise LivevcError(" ".join([need, *findings]))
    if seconds < ADVISED_SECONDS:
        findings.append(f"There is only {seconds:.0f} s of speech; a minute gives a better voice.")
    return stretches, findings
