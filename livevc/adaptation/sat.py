"""Speaker adaptive training (Hayashida et al., sections 4.3 and 5.3).

One canonical joint GMM and a transform for each prestored speaker maximise the likelihood of all
the aligned frames. A step updates the transforms, the canonical means and the covariances in turn,
each given the others.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from livevc.adaptation.model import AdaptableGmm
from livevc.adaptation.statistics import Statistics
from livevc.mapping.gmm import Gmm, Moments, dense, em_step, estimate, multiply


def _canonical_means(
    joint: Gmm, moments: Sequence[Moments], transforms: Sequence[np.ndarray]
) -> np.ndarray:
    """Weighted least squares over speakers, for each mixture (equation 52, with its offset)."""
    size = len(transforms[0])
    precisions = dense(joint.precisions)
    counts = np.array([each.counts for each in moments])[..., None, None]
    of_source = np.ascontiguousarray(precisions[:, :size, :size])
    normal, linear = np.zeros(precisions.shape), np.zeros(joint.means.shape)
    for each, count, transform in zip(moments, counts, transforms, strict=True):
        matrix = np.ascontiguousarray(transform[:, 1:])
        offsets = np.r_[transform[:, 0], np.zeros(size)]
        normal[:, :size, :size] += count * (matrix.T @ of_source @ matrix)
        normal[:, size:, :size] += count * matrix
        own_linear = multiply(joint.precisions, each.sums - each.counts[:, None] * offsets)
        linear += np.hstack([own_linear[:, :size] @ matrix, own_linear[:, size:]])
    normal[:, size:, :size] = precisions[:, size:, :size] @ normal[:, size:, :size]
    normal[:, :size, size:] = normal[:, size:, :size].swapaxes(1, 2)
    normal[:, size:, size:] = counts.sum(axis=0) * precisions[:, size:, size:]
    # A mixture that nobody used stays where it is.
    anchor = 1e-6 * precisions.diagonal(axis1=1, axis2=2).mean()
    normal += anchor * np.eye(2 * size)
    return np.linalg.solve(normal, (linear + anchor * joint.means)[..., None])[..., 0]


def _mllr_step(
    model: AdaptableGmm,
    speakers: Sequence[np.ndarray],
    transforms: Sequence[np.ndarray],
    floor: np.ndarray,
) -> tuple[Gmm, list[np.ndarray]]:
    moments = []
    better = []
    for frames, transform in zip(speakers, transforms, strict=True):
        adapted = model.transformed(transform)
        moments.append(adapted.joint.moments(frames))
        statistics = Statistics(np.column_stack([moments[-1].counts, moments[-1].sums])[..., None])
        better.append(model.solve([statistics], adapted).transform)
    moved = replace(model, gmm=model.gmm.with_means(_canonical_means(model.gmm, moments, better)))
    scatter = np.zeros(model.gmm.covariances.shape)
    for each, transform in zip(moments, better, strict=True):
        scatter += each.scatter(moved.transformed(transform).joint.means)
    counts = np.sum([each.counts for each in moments], axis=0)
    return estimate(counts, moved.gmm.means, scatter, floor), better


def _cmllr_step(
    model: AdaptableGmm,
    speakers: Sequence[np.ndarray],
    transforms: Sequence[np.ndarray],
    floor: np.ndarray,
) -> tuple[Gmm, list[np.ndarray]]:
    normalised = []
    better = []
    for frames, transform in zip(speakers, transforms, strict=True):
        adapted = model.transformed(transform)
        statistics = model.statistics(frames, adapted.posteriors(frames)[0])
        for _ in range(3):
            adapted = model.solve([statistics], adapted)
        normalised.append(adapted.normalised(frames))
        better.append(adapted.transform)
    return em_step(model.gmm, np.vstack(normalised), floor)[0], better


def sat_step(
    model: AdaptableGmm,
    speakers: Sequence[np.ndarray],
    transforms: Sequence[np.ndarray],
    floor: np.ndarray,
) -> tuple[AdaptableGmm, list[np.ndarray]]:
    """A better model and transforms. Each speaker is (frames, 2 * size) of aligned [x, y]."""
    step = _cmllr_step if model.method.is_constrained else _mllr_step
    gmm, transforms = step(model, speakers, transforms, floor)
    return replace(model, gmm=gmm), transforms
