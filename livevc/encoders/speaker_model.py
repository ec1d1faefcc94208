"""A GMM of the input's cepstrum, whose means MAPLR moves to the speaker.

    adapted_means[m] = W [1, means[m]]

The encoder reads a summary of W, and for each frame the shift of the means under its posteriors.
The likelihood ratio of the adapted model to the unadapted says whether that speaker is talking. For
that, each mean then moves on by MAP, since one transform cannot part speakers who are alike.
"""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from livevc.adaptation.solver import mllr_problem, solve_transform
from livevc.adaptation.statistics import GmmStatistics, Statistics
from livevc.adaptation.transforms import Prior, apply, free_blocks, identity
from livevc.constants import (
    FIRST_SPEAKER_CEPSTRUM,
    FIRST_SPEAKER_CUE,
    SPEAKER_CEPSTRA,
    SPEAKER_MIXTURES,
    SUMMARY,
)
from livevc.mapping.gmm import Gmm
from livevc.native import Structure, floats, kernel, structure
from livevc.native.vectors import add_rows, copy, fast_exp, fill
from livevc.tensors import require_range, require_shape, require_type

MIXTURES = SPEAKER_MIXTURES
HALF_KNOWN = 500.0  # steps of speech
ENOUGH_TO_TELL = 0.6  # how well known a speaker must be, to be told from others
LARGEST_CUE = 3.0
# The steps that a transformed mean counts for in MAP. With few, a moment of someone else's speech
# would move the speaker's rare sounds to them, and they would pass for the speaker from then on.
RELEVANCE = 60.0
UNADAPTED, TRANSFORMED, REFINED = range(3)

SPEAKER_MODEL = structure(
    log_peaks=floats(MIXTURES),
    means=floats(REFINED + 1, SPEAKER_CEPSTRA, MIXTURES),
    half_precisions=floats(SPEAKER_CEPSTRA, MIXTURES),
    shifts=floats(MIXTURES, SPEAKER_CEPSTRA),
    summary=floats(SUMMARY + 1),  # with how much has been heard, from 0 to 1
    is_adapted=np.bool_,
    gives_cues=np.bool_,
)


@dataclass(frozen=True, eq=False)
class SpeakerModel:
    weights: np.ndarray  # (MIXTURES,)
    means: np.ndarray  # (MIXTURES, SPEAKER_CEPSTRA), as are the variances
    variances: np.ndarray
    prior_precisions: np.ndarray  # of W's elements, about the identity
    axes: np.ndarray  # (W's elements, SUMMARY): the ways in which speakers differ most
    _squares: dict[bytes, np.ndarray] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        elements = SPEAKER_CEPSTRA, 1 + SPEAKER_CEPSTRA
        require_shape("the speaker model's weights", self.weights, MIXTURES)
        require_shape("the speaker model's means", self.means, MIXTURES, SPEAKER_CEPSTRA)
        require_shape("the speaker model's variances", self.variances, MIXTURES, SPEAKER_CEPSTRA)
        require_shape("the speaker model's prior", self.prior_precisions, *elements)
        require_shape("the speaker model's axes", self.axes, elements[0] * elements[1], SUMMARY)
        for positive in (self.weights, self.variances, self.prior_precisions):
            require_range(
                "a weight, variance or precision of the speaker model", positive, 1e-6, 1e8
            )

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, np.ndarray]) -> Self:
        for name, tensor in tensors.items():
            require_type(name, tensor, np.float32)
        names = ("weights", "means", "variances", "prior.precisions", "axes")
        weights, means, variances, precisions, axes = (tensors[name] for name in names)
        return cls(weights, means, variances, precisions, axes)

    def tensors(self) -> dict[str, np.ndarray]:
        return {
            "weights": self.weights,
            "means": self.means,
            "variances": self.variances,
            "prior.precisions": self.prior_precisions,
            "axes": self.axes,
        }

    @cached_property
    def fingerprint(self) -> str:
        """Names it in a profile."""
        return hashlib.sha256(self.means.tobytes() + self.variances.tobytes()).hexdigest()[:16]

    @cached_property
    def gmm(self) -> Gmm:
        return Gmm(self.weights, self.means, self.variances[..., None, None])

    @cached_property
    def unadapted(self) -> "AdaptedSpeaker":
        nothing = Statistics(np.zeros((MIXTURES, 1 + SPEAKER_CEPSTRA, 1)))
        return AdaptedSpeaker(self, nothing, identity(SPEAKER_CEPSTRA))

    def solve(self, statistics: Statistics) -> "AdaptedSpeaker":
        parts = [GmmStatistics(statistics, self.gmm, SPEAKER_CEPSTRA)]
        problem = mllr_problem(parts, np.arange(MIXTURES), self._squares)
        prior = Prior(self.unadapted.transform, self.prior_precisions)
        blocks = free_blocks(SPEAKER_CEPSTRA, "full", None)
        transform = solve_transform(problem, blocks, prior, prior.centre, sweeps=1)
        return AdaptedSpeaker(self, statistics, transform)


@dataclass(frozen=True, eq=False)
class AdaptedSpeaker:
    model: SpeakerModel
    statistics: Statistics
    transform: np.ndarray  # W

    @cached_property
    def gmm(self) -> Gmm:
        return self.model.gmm.with_means(apply(self.transform, self.model.means))

    @property
    def refined_means(self) -> np.ndarray:
        counts, sums = np.hsplit(self.statistics.sums[..., 0], [1])
        return (sums + RELEVANCE * self.gmm.means) / (counts + RELEVANCE)

    @property
    def known(self) -> float:
        """From 0 with nothing heard, towards 1."""
        count = self.statistics.counts.sum()
        return float(count / (count + HALF_KNOWN))

    def updated(
        self, cepstra: np.ndarray, kept: float = 1.0, posteriors: np.ndarray | None = None
    ) -> "AdaptedSpeaker":
        """After one step of incremental MAPLR, which weights the old statistics by `kept`."""
        posteriors = self.gmm.posteriors(cepstra)[0] if posteriors is None else posteriors
        newer = Statistics.of(cepstra, posteriors)
        return self.model.solve(self.statistics.plus(newer, kept))

    def load(self, loaded: Structure, gives_cues: bool = True) -> None:
        """Fill in a SPEAKER_MODEL."""
        model = self.model
        loaded["is_adapted"] = self.known > 0
        loaded["gives_cues"] = gives_cues
        loaded["log_peaks"] = model.gmm.log_peaks
        loaded["means"] = model.means.T, self.gmm.means.T, self.refined_means.T
        loaded["half_precisions"] = 0.5 / model.variances.T
        loaded["shifts"] = np.clip(self.gmm.means - model.means, -LARGEST_CUE, LARGEST_CUE)
        summary = (self.transform - model.unadapted.transform).ravel() @ model.axes
        loaded["summary"] = np.append(np.clip(summary, -LARGEST_CUE, LARGEST_CUE), self.known)


@kernel
def log_likelihood(
    model: Structure, kind: int, observation: np.ndarray, posteriors: np.ndarray
) -> float:
    """Under one kind of means. It also sets the `posteriors`."""
    means, cepstrum = model.means[kind], observation[FIRST_SPEAKER_CEPSTRUM:]
    copy(model.log_peaks, posteriors)
    for order in range(SPEAKER_CEPSTRA):
        value, own, halves = cepstrum[order], means[order], model.half_precisions[order]
        for mixture in range(MIXTURES):
            posteriors[mixture] -= (value - own[mixture]) ** 2 * halves[mixture]
    best, total = posteriors[0], np.float32(0)
    for mixture in range(MIXTURES):
        best = max(best, posteriors[mixture])
    for mixture in range(MIXTURES):
        posteriors[mixture] = fast_exp(max(posteriors[mixture] - best, np.float32(-30)))
    for mixture in range(MIXTURES):
        total += posteriors[mixture]
    for mixture in range(MIXTURES):
        posteriors[mixture] /= total
    return best + np.log(total)


@kernel
def describe_speaker(model: Structure, posteriors: np.ndarray, observation: np.ndarray) -> None:
    """Set an observation's speaker cues."""
    cues = observation[FIRST_SPEAKER_CUE:FIRST_SPEAKER_CEPSTRUM]
    fill(cues, 0.0)
    if model.is_adapted and model.gives_cues:
        log_likelihood(model, TRANSFORMED, observation, posteriors)
        copy(model.summary, cues)
        add_rows(posteriors, model.shifts, cues[SUMMARY + 1 :])


@kernel
def describe_speakers(model: Structure, posteriors: np.ndarray, observations: np.ndarray) -> None:
    for frame in range(len(observations)):
        describe_speaker(model, posteriors, observations[frame])
