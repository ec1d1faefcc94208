"""The true feature MCD of a voice, and the regression that estimates it from the adapter's cues."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from livevc.constants import ANALYSIS_RATE, HOP, LAGS
from livevc.files.offline import converter_for
from livevc.mapping.dtw import distortion
from livevc.training.augmentation import background, degrade
from livevc.voice.profile import Profile
from livevc.voice.voice import CUES, Calibration, Voice

UNCALIBRATED = Calibration(np.zeros(1 + len(CUES)), np.zeros(()))
SENTENCE_COUNTS = (1, 2, 4, 8, 12)
SCORED_SENTENCES = 12
SEVERITIES = (0.5, 0.8)
RIDGE = 0.03


@dataclass(frozen=True)
class Pair:
    """One sentence by a source speaker and by the target."""

    samples: np.ndarray  # the source's, at the analysis rate
    loud: np.ndarray  # the source's loud frames
    target: np.ndarray  # c1 to c24 of the target's loud frames


def feature_mcd(voice: Voice, profile: Profile | None, pairs: Sequence[Pair]) -> float:
    """The mean MCD before GV, through the live kernel at the default delay, adapting no more."""
    converter = converter_for(voice, ANALYSIS_RATE, profile=profile, adapt=False)
    heard: list[np.ndarray] = []
    converter.on_frames = lambda frames: heard.append(frames["cepstrum"])
    lag = LAGS[converter.controls.delay]
    converter.adapt_to(
        [*(pair.samples[: len(pair.loud) * HOP] for pair in pairs), np.zeros(lag * HOP)]
    )
    sentences = np.split(np.vstack(heard)[lag:], np.cumsum([len(pair.loud) for pair in pairs])[:-1])
    both = zip(sentences, pairs, strict=True)
    return float(np.mean([distortion(cepstra[pair.loud], pair.target) for cepstra, pair in both]))


def adaptation_trials(
    voice: Voice, recordings: Sequence[np.ndarray], pairs: Sequence[Pair], counts: Sequence[int]
) -> np.ndarray:
    """Rows of CUES and the true MCD: unadapted, then after each count of the `recordings`."""
    converter, rows = converter_for(voice, ANALYSIS_RATE), []
    for start, count in zip((0, *counts), counts, strict=False):
        converter.adapt_to(recordings[start:count])
        if adaptation := converter.profile.adaptations.get(voice.fingerprint):
            rows.append(np.r_[adaptation.cues[0], feature_mcd(voice, converter.profile, pairs)])
    if adaptation:
        rows.insert(0, np.r_[adaptation.cues[1], feature_mcd(voice, None, pairs)])
    return np.reshape(rows, (-1, len(CUES) + 1))


def through(pairs: Sequence[Pair], change: Callable[[np.ndarray], np.ndarray]) -> list[Pair]:
    """The pairs with the source's speech, end to end, changed as one recording."""
    changed = change(np.concatenate([pair.samples for pair in pairs]))
    parts = np.split(changed, np.cumsum([len(pair.samples) for pair in pairs])[:-1])
    return [replace(pair, samples=part) for pair, part in zip(pairs, parts, strict=True)]


def speaker_trials(
    voice: Voice, pairs: Sequence[Pair], seed: Sequence[int], rooms: int
) -> np.ndarray:
    """Trials of one speaker whom the voice has not heard: clean, and in made-up rooms."""
    random = np.random.default_rng(seed)
    pairs = pairs[: SENTENCE_COUNTS[-1] + SCORED_SENTENCES]
    talkers, half = [pair.samples for pair in pairs], len(pairs) // 2

    def in_a_room(speech: np.ndarray) -> np.ndarray:
        noise = np.resize(background(random, 20 * ANALYSIS_RATE, talkers), len(speech))
        return degrade(random, speech, noise, random.uniform(*SEVERITIES))

    conditions = [pairs, *(through(pairs, in_a_room) for _ in range(rooms))]
    counts = [count for count in SENTENCE_COUNTS if count <= max(1, half)]
    return np.vstack(
        [
            adaptation_trials(voice, [pair.samples for pair in each], each[half:], counts)
            for each in conditions
        ]
    )


def _regress(trials: np.ndarray) -> np.ndarray:
    cues, truth = trials[:, :-1], trials[:, -1]
    centre, spread = cues.mean(axis=0), cues.std(axis=0) + 1e-6
    units = (cues - centre) / spread
    normal = units.T @ units / len(units) + RIDGE * np.eye(len(CUES))
    slopes = np.linalg.solve(normal, units.T @ (truth - truth.mean()) / len(units)) / spread
    return np.r_[truth.mean() - slopes @ centre, slopes]


def calibrate(speakers: Sequence[np.ndarray]) -> Calibration:
    """Fit each speaker's trials together. The error is that on each speaker, left out in turn."""
    errors = []
    for index, trials in enumerate(speakers):
        weights = _regress(np.vstack([*speakers[:index], *speakers[index + 1 :]] or [trials]))
        errors.append(np.abs(weights[0] + trials[:, :-1] @ weights[1:] - trials[:, -1]))
    return Calibration(_regress(np.vstack(speakers)), np.array(np.concatenate(errors).mean()))
