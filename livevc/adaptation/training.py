"""Training: from the prestored speakers' aligned frames to a model that can adapt.

It works in standard units, and gives its models in the data's own.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from livevc.adaptation.method import Method
from livevc.adaptation.model import AdaptableGmm
from livevc.adaptation.sat import sat_step
from livevc.adaptation.statistics import MeanObjective
from livevc.adaptation.transforms import Prior
from livevc.errors import LivevcError
from livevc.mapping import checks
from livevc.mapping.gmm import Gmm, initial_gmm, multiply, refine_gmm, variance_floor
from livevc.mapping.scaling import Scaling
from livevc.progress import Progress, quiet, track

MOST_SPEAKERS = 512  # eigenvoices take time by the cube of this
EM_ITERATIONS, SAT_ITERATIONS = 12, 6
# Weights of the prior about the identity. In training it keeps each transform determined and the
# canonical model near the speaker-independent one; in adaptation it only rules out a singular one.
TRAINING_PRIOR_WEIGHT, LEAST_PRIOR_WEIGHT = 100.0, 1.0
# A prestored speaker's own mean counts the speaker-independent one as this many frames.
MEAN_PRIOR_FRAMES = 10.0
# A transform is solved about zero, so each power of ten in a feature's mean costs it two digits.
FARTHEST_MEAN = 1e4  # standard deviations


def _checked(speakers: Sequence[np.ndarray]) -> list[np.ndarray]:
    speakers = checks.sequences("speakers", speakers)
    if speakers[0].shape[1] % 4:
        raise LivevcError("Give each speaker as (frames, 4 * statics): x and y, each with deltas.")
    return speakers


@checks.finite_result
def fit_joint_gmm(
    speakers: Sequence[np.ndarray],
    mixtures: int = 128,
    *,
    full: bool = False,
    seed: int = 0,
    progress: Progress = quiet,
) -> Gmm:
    """The SI-GMM of several speakers' aligned [x, y], or the SD-GMM of one's.

    Its four covariance blocks are diagonal, unless `full`.
    """
    speakers = _checked(speakers)
    checks.whole_numbers(1, mixtures=mixtures)
    checks.whole_numbers(0, seed=seed)
    scaling = Scaling.of("speakers", speakers)
    frames = np.vstack(scaling.standardise(speakers))
    if 2 * mixtures > len(frames):
        raise LivevcError(
            f"{len(frames)} frames cannot train {mixtures} mixtures; use 1 to {len(frames) // 2}."
        )
    gmm = initial_gmm(frames, mixtures, 1 if full else frames.shape[1] // 2, seed)
    for _ in track(progress, "Fitting the GMM", range(EM_ITERATIONS // 3)):
        gmm = refine_gmm(gmm, frames, 3)
    return scaling.restore_gmm(gmm)


def _own_means(model: AdaptableGmm, frames: np.ndarray) -> np.ndarray:
    """A prestored speaker's source means, by supervised MAP with all else fixed."""
    means = model.gmm.means.astype(np.float64)
    for _ in range(2):
        posteriors, _ = model.gmm.with_means(means).posteriors(frames)
        parts = model.with_gmms([model.statistics(frames, posteriors)])
        objective = MeanObjective.of(parts)
        prior = MEAN_PRIOR_FRAMES * parts[0].precisions
        linear = objective.linear + multiply(prior, model.source.means)
        source_means = multiply(np.linalg.inv(objective.quadratic + prior), linear)
        means = np.hstack([source_means, means[:, model.size :]])
    return source_means


def _fit_speakers(
    gmm: Gmm, speakers: Sequence[np.ndarray], method: Method, progress: Progress
) -> tuple[AdaptableGmm, list[np.ndarray]]:
    """The model that knows each speaker's own means, or the model and each one's transform."""
    means = gmm.means[:, : gmm.means.shape[1] // 2]
    model = AdaptableGmm(
        gmm,
        replace(method, min_occupancy=None, min_mixtures=None),
        Prior.about_identity(means, TRAINING_PRIOR_WEIGHT),
        np.zeros((0, *means.shape)),
    )
    if method.name == "none":
        return model, []
    if not method.is_linear:
        tracked = track(progress, "Fitting each speaker", speakers)
        return replace(model, speakers=np.array([_own_means(model, each) for each in tracked])), []
    if not method.uses_sat:
        tracked = track(progress, "Fitting the prior", speakers)
        return model, [model.adapt_to_frames(each, 3).transform for each in tracked]
    transforms = [model.prior.centre] * len(speakers)
    floor = variance_floor(np.vstack(speakers))
    for _ in track(progress, "Speaker adaptive training", range(SAT_ITERATIONS)):
        model, transforms = sat_step(model, speakers, transforms, floor)
    return model, transforms


def _prior(model: AdaptableGmm, transforms: Sequence[np.ndarray], method: Method) -> Prior:
    if not method.is_linear:
        return model.prior
    if method.has_prior:
        return Prior.of_speakers(transforms, model.source.means, method.tau)
    return Prior.about_identity(model.source.means, LEAST_PRIOR_WEIGHT)


def _scaling(speakers: Sequence[np.ndarray]) -> Scaling:
    """With zero left where it is: the prior on a transform's elements could not follow a shift."""
    scaling = Scaling.of("speakers", speakers)
    distances = np.abs(scaling.origins) / scaling.units
    if distances.max() > FARTHEST_MEAN:
        raise LivevcError(
            f"Feature {distances.argmax()} of the speakers lies {distances.max():.3g} standard "
            "deviations from zero; take its mean off first."
        )
    return Scaling(np.zeros_like(scaling.origins), scaling.units)


def check_speaker_count(method: Method, count: int) -> None:
    if count > MOST_SPEAKERS and not method.is_linear:
        raise LivevcError(f"There are {count} prestored speakers; give up to {MOST_SPEAKERS}.")
    if count < 2 and not method.is_linear and method.name != "none":
        raise LivevcError(f"The method {method.name} mixes prestored speakers; give at least two.")


@checks.finite_result
def fit_adaptables(
    gmm: Gmm, speakers: Sequence[np.ndarray], methods: Sequence[Method], progress: Progress = quiet
) -> list[AdaptableGmm]:
    """A model for each method. Those that differ only in their prior share their training."""
    speakers = _checked(speakers)
    size = speakers[0].shape[1] // 2
    if gmm.means.shape[1] != 2 * size or size % gmm.groups:
        raise LivevcError("The GMM does not fit these speakers; pass what fit_joint_gmm gives.")
    scaling = _scaling(speakers)
    units = scaling.units[:size]
    speakers = scaling.standardise(speakers)
    gmm = scaling.inverse().restore_gmm(gmm)
    trained = {}
    models = []
    for method in methods:
        check_speaker_count(method, len(speakers))
        if method.training not in trained:
            trained[method.training] = _fit_speakers(gmm, speakers, method, progress)
        model, transforms = trained[method.training]
        prior = _prior(model, transforms, method).restored(units)
        restored = scaling.restore_gmm(model.gmm)
        models.append(AdaptableGmm(restored, method, prior, model.speakers * units, units=units))
    return models


def fit_adaptable(
    gmm: Gmm, speakers: Sequence[np.ndarray], method: Method, progress: Progress = quiet
) -> AdaptableGmm:
    """From the SI-GMM and the speakers that it was fitted to, all that the method needs."""
    return fit_adaptables(gmm, speakers, [method], progress)[0]
