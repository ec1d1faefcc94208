"""The true feature MCD of a voice, and the regression that estimates it from the adapter's cues."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from scipy.optimize import lsq_linear

from livevc.constants import ANALYSIS_RATE, HOP, LAGS
from livevc.files.offline import converter_for
from livevc.mapping.dtw import distortion
from livevc.progress import Progress, in_parallel
from livevc.speaker.talker import spectrum_cues
from livevc.training.augmentation import background, degrade, telephone
from livevc.training.speech import loud_frames, read_speech, sentences_in
from livevc.training.world import analyse
from livevc.voice.profile import Profile
from livevc.voice.voice import CUES, Calibration, Voice

UNCALIBRATED = Calibration(np.zeros(1 + len(CUES)), np.zeros(()))
SENTENCE_COUNTS = (1, 2, 4, 8, 12)
SCORED_SENTENCES = 12
SEVERITIES = (0.5, 0.8)
ROOMS = 3
RIDGE = 0.03
GAIN_WEIGHT = 5.0  # the gain is far smaller than the MCD, and matters as much
# The cues and the true MCD, with adaptation and then without. The spectrum's two cues
# take the place of the unused one.
TRIAL = np.dtype([("cues", np.float64, (2, len(CUES) + 1)), ("mcd", np.float64, (2,))])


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
    """A TRIAL for each count of the `recordings` after which there had been speech."""
    converter, rows = converter_for(voice, ANALYSIS_RATE), []
    # Without adaptation, the speaker's level and pitch are still followed.
    frozen = converter_for(voice, ANALYSIS_RATE, adapt=False)
    frozen.adapt_to(recordings[: counts[-1]])
    unadapted = feature_mcd(voice, frozen.profile, pairs)
    for start, count in zip((0, *counts), counts, strict=False):
        converter.adapt_to(recordings[start:count])
        profile = converter.profile
        if adaptation := profile.adaptations.get(voice.fingerprint):
            spectra = np.outer([False, voice.adapts], spectrum_cues(profile.speaker))
            cues = np.hstack([adaptation.cues[:, :-1], spectra])
            rows.append((cues, (feature_mcd(voice, profile, pairs), unadapted)))
    return np.array(rows, TRIAL)


def through(pairs: Sequence[Pair], change: Callable[[np.ndarray], np.ndarray]) -> list[Pair]:
    """The pairs with the source's speech, end to end, changed as one recording."""
    changed = change(np.concatenate([pair.samples for pair in pairs]))
    parts = np.split(changed, np.cumsum([len(pair.samples) for pair in pairs])[:-1])
    return [replace(pair, samples=part) for pair, part in zip(pairs, parts, strict=True)]


def speaker_trials(
    voice: Voice, pairs: Sequence[Pair], seed: Sequence[int], rooms: int
) -> np.ndarray:
    """Trials of a speaker who is new to the voice: clean, in made-up rooms, and by phone."""
    random = np.random.default_rng(seed)
    pairs = pairs[: SENTENCE_COUNTS[-1] + SCORED_SENTENCES]
    talkers, half = [pair.samples for pair in pairs], len(pairs) // 2

    def in_a_room(speech: np.ndarray) -> np.ndarray:
        noise = np.resize(background(random, 20 * ANALYSIS_RATE, talkers), len(speech))
        return degrade(random, speech, noise, random.uniform(*SEVERITIES))

    conditions = [pairs, *(through(pairs, in_a_room) for _ in range(rooms))]
    conditions.append(through(pairs, telephone))
    counts = [count for count in SENTENCE_COUNTS if count <= max(1, half)]
    return np.concatenate(
        [
            adaptation_trials(voice, [pair.samples for pair in each], each[half:], counts)
            for each in conditions
        ]
    )


def _pairs(source: Path, target: Path) -> list[Pair]:
    theirs, pairs = sentences_in(target), []
    for name, path in sentences_in(source).items():
        if name in theirs:
            samples, reference = read_speech(path), analyse(read_speech(theirs[name]), False)
            pairs.append(Pair(samples, loud_frames(samples), reference.loud_cepstra))
    return pairs


def _folder_trials(voice: Voice, target: Path, seed: int, job: tuple[int, Path]) -> np.ndarray:
    return speaker_trials(voice, _pairs(job[1], target), (seed, job[0]), ROOMS)


def calibrate_voice(
    voice: Voice, target: Path, strangers: Sequence[Path], seed: int, jobs: int, progress: Progress
) -> Calibration:
    """From folders of speakers whom it has not heard, who read some of the target's sentences."""
    attempt = partial(_folder_trials, voice, target, seed)
    stage = f"Calibrating {voice.name}"
    return calibrate(in_parallel(attempt, list(enumerate(strangers)), jobs, progress, stage))


def _regress(trials: np.ndarray) -> np.ndarray:
    """One set of weights, for the adapted MCD and for its gain over the unadapted."""
    cues, truth = trials["cues"], trials["mcd"]
    centre, spread, mean = cues[:, 0].mean(axis=0), cues.std(axis=(0, 1)) + 1e-6, truth[:, 0].mean()
    units = np.vstack([cues[:, 0] - centre, GAIN_WEIGHT * (cues[:, 1] - cues[:, 0])]) / spread
    wanted = np.r_[truth[:, 0] - mean, GAIN_WEIGHT * (truth[:, 1] - truth[:, 0])]
    ridge = np.sqrt(RIDGE * len(trials)) * np.eye(len(centre))
    # The spectrum's two cues rise together, and weights of opposite sign would not extrapolate.
    least = np.r_[np.full(len(centre) - 2, -np.inf), 0, 0]
    fitted = lsq_linear(np.vstack([units, ridge]), np.r_[wanted, 0 * centre], (least, np.inf))
    slopes = fitted.x / spread
    return np.r_[mean - slopes @ centre, slopes]


def calibrate(speakers: Sequence[np.ndarray]) -> Calibration:
    """Fit each speaker's trials together. The error is that on each speaker, left out in turn."""
    errors = []
    for index, trials in enumerate(speakers):
        weights = _regress(np.concatenate([*speakers[:index], *speakers[index + 1 :]] or [trials]))
        errors.append(np.abs(weights[0] + trials["cues"][:, 0] @ weights[1:] - trials["mcd"][:, 0]))
    weights, spectrum_weights = np.split(_regress(np.concatenate(speakers)), [-2])
    return Calibration(
        np.append(weights, 0), np.array(np.concatenate(errors).mean()), spectrum_weights
    )
