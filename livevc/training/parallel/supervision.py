"""Supervised adaptation, from a speaker's and the target's recordings of the same sentences."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from livevc.adaptation import Adapted
from livevc.adaptation.statistics import Statistics
from livevc.constants import FEATURES, LAGS, MAPPED
from livevc.errors import LivevcError
from livevc.files.enrolment import adapt_to_files
from livevc.mapping.dtw import align, distortion
from livevc.progress import Progress, track
from livevc.speaker.maplr import Adapter
from livevc.training.analysis import analyse
from livevc.training.calibration import Pair, feature_mcd
from livevc.training.speech import loud_frames, observe_speaker, read_sentence, sentences_in
from livevc.training.timbre import mapped_cepstra
from livevc.voice.profile import Profile
from livevc.voice.voice import Voice

ROUNDS = 3
LEAST_TRUST = 0.5  # for the target to have a say in the posteriors
# A sentence matches its pair much better than that pair played backwards; any other does not.
# Their ratio must be under the first of these, and no more than the second over the median.
WORST_MISMATCH, MISMATCH_MARGIN = 0.87, 0.2


@dataclass(frozen=True)
class Supervised:
    profile: Profile
    mcd: float  # dB before GV, measured on the pairs that it was adapted to
    unsupervised_mcd: float
    left_out: list[str]  # a sentence for the user on each recording that was not used


@dataclass(frozen=True)
class _Reading:
    path: Path
    pair: Pair
    encoded: np.ndarray  # the encoder's record for each step
    loud: np.ndarray  # which of the steps
    wanted: np.ndarray  # the target's c1 to c24 and their deltas over a step, at its loud frames

    def converted(self, adapted: Adapted) -> np.ndarray:
        return mapped_cepstra(self.encoded, adapted)[self.loud, :MAPPED]

    def mismatch(self, adapted: Adapted) -> float:
        ours, theirs = (
            each - each.mean(axis=0) for each in (self.converted(adapted), self.pair.target)
        )
        return distortion(ours, theirs) / distortion(ours, theirs[::-1])

    def aligned(self, adapted: Adapted, step: int) -> np.ndarray:
        """[x, y], where y leaves out what the encoder adds to the GMM's cepstrum."""
        ours, theirs = align(self.converted(adapted), self.pair.target)
        added = _with_deltas(self.encoded["sound"][:, :MAPPED], 1)[self.loud][ours]
        joint = np.hstack([self.encoded["features"][self.loud][ours], self.wanted[theirs] - added])
        return joint[::step]


def _with_deltas(statics: np.ndarray, step: int) -> np.ndarray:
    return np.hstack([statics, statics - statics[np.maximum(np.arange(len(statics)) - step, 0)]])


def _read(voice: Voice, pairs: dict[Path, Path], progress: Progress) -> list[_Reading]:
    encoder = voice.encoder
    lag = LAGS["default"]
    recordings = [read_sentence(path) for path in pairs]
    readings = []
    for path, samples, observations in zip(
        track(progress, "Reading the pairs", list(pairs)),
        recordings,
        observe_speaker(recordings),
        strict=True,
    ):
        target = analyse(read_sentence(pairs[path]))
        loud = loud_frames(samples)
        wanted = _with_deltas(target.sounds[:, :MAPPED], encoder.step)[target.loud]
        encoded = encoder.encode(observations, lag)
        at_steps = loud.take(encoder.moments(len(loud), lag), mode="clip")
        readings.append(
            _Reading(path, Pair(samples, loud, target.loud_cepstra), encoded, at_steps, wanted)
        )
    return readings


def adapt_with_pairs(
    recordings: Sequence[Path], target: Path, voice: Voice, profile: Profile, progress: Progress
) -> Supervised:
    """`target` is a folder of the voice's own speaker, with the recordings' file names."""
    if voice.model.method.name == "none":
        raise LivevcError(f"The voice {voice.name} has no adaptation method; leave out --pairs.")
    theirs = {path.stem: path for path in sentences_in(target).values()}
    pairs = {path: theirs[path.stem] for path in recordings if path.stem in theirs}
    left_out = [
        f"{path} has no pair in {target}, so it is left out."
        for path in recordings
        if path not in pairs
    ]
    if not pairs:
        raise LivevcError(
            f"No file in {target} has the name of a recording; "
            "give the same sentence the same name."
        )
    profile = adapt_to_files(list(pairs), voice, profile, progress)
    adaptation = profile.adaptations[voice.fingerprint]
    model = voice.model
    readings = []
    adapted = Adapter(voice, adaptation).adapted
    offered = _read(voice, pairs, progress)
    mismatches = [reading.mismatch(adapted) for reading in offered]
    limit = min(WORST_MISMATCH, float(np.median(mismatches)) + MISMATCH_MARGIN)
    for reading, mismatch in zip(offered, mismatches, strict=True):
        if mismatch < limit:
            readings.append(reading)
        else:
            left_out.append(
                f"{reading.path} and {pairs[reading.path]} are not the same sentence, "
                "so they are left out."
            )
    if not readings:
        raise LivevcError(
            f"No recording is the same sentence as its pair in {target}; check the names."
        )
    earlier = [adaptation.paired] if adaptation.paired else []
    for _ in track(progress, "Adapting with supervision", range(ROUNDS)):
        joint = np.vstack([reading.aligned(adapted, voice.encoder.step) for reading in readings])
        # A learned voice's GMM expects its network's smooth output, not a real recording, and would
        # be far too sure of each frame. So frames count by how well its variance fits their errors.
        means, precisions = adapted.predict(joint[:, :FEATURES])
        trust = min(1.0, 1 / float(np.mean(precisions * (joint[:, FEATURES:] - means) ** 2)))
        evidence = joint if trust > LEAST_TRUST else joint[:, :FEATURES]
        paired = model.statistics(joint, adapted.posteriors(evidence)[0])
        paired = Statistics(trust * paired.sums)
        adapted = model.solve([paired, *earlier])
    nothing = Statistics(np.zeros_like(adaptation.heard.sums))
    adaptation = replace(
        adaptation, heard=nothing, paired=earlier[0].plus(paired) if earlier else paired
    )
    supervised = replace(profile, adaptations=profile.adaptations | {voice.fingerprint: adaptation})
    scored = [reading.pair for reading in readings]
    return Supervised(
        supervised,
        feature_mcd(voice, supervised, scored),
        feature_mcd(voice, profile, scored),
        left_out,
    )
