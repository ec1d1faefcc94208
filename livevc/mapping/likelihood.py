"""The trajectory likelihood of a set of sequences, and its gradient for each mixture.

X = W x and Y = W y are the source and the target with their deltas. Mixture m says that
Y[t] = b + A X[t], with diagonal precisions p. A frame's precision P and weighted mean h are the
mixtures' own, summed by the posteriors; one-hot posteriors are a fixed mixture sequence q.

The conditional likelihood, p(y | x, q), is a trajectory of y with

    P = diag(p)      h = p (b + A X[t])

The joint one, p(x, y | q), is the paper's. Each member of X is also regressed on those before it,
so that F = I - [A 0] is triangular over [X, Y], and it is a trajectory of [x, y] with

    P = F' diag(p) F      h = F' p b

Conditioning that on x, with the paper's P(yx) C(xx), gives the conditional one for the rows of Y.
"""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from livevc.mapping.banded import Pattern, Trajectory, diagonal_pattern
from livevc.mapping.regression import Rows, from_table, to_table
from livevc.mapping.sparse_posteriors import SparsePosteriors
from livevc.mapping.windows import Windows, frozen, window_matrix


def _score(
    pattern: Pattern,
    tables: tuple[np.ndarray, np.ndarray],
    groups: int,
    weightings: Sequence[SparsePosteriors],
    statics: Sequence[np.ndarray],
) -> tuple[float, np.ndarray, np.ndarray]:
    """The log likelihood, and its gradients for the tables of each mixture's P and h."""
    precisions, weighted_means = tables
    total = 0.0
    by_precision, by_weighted_mean = np.zeros_like(precisions), np.zeros_like(weighted_means)
    for weighting, sequence in zip(weightings, statics, strict=True):
        trajectory = Trajectory(
            pattern,
            sequence.shape,
            partial(weighting.mix, precisions),
            partial(weighting.mix, weighted_means),
        )
        for score in trajectory.scores(sequence):
            total += score.log_likelihood
            weighting.collect(by_precision, score.span, score.precisions)
            weighting.collect(by_weighted_mean, score.span, score.weighted_means)
    return total, from_table(by_precision, groups)[..., 0], from_table(by_weighted_mean, groups)


def conditional_likelihood(
    rows: Rows,
    weightings: Sequence[SparsePosteriors],
    targets: Sequence[np.ndarray],
    windows: Windows,
) -> tuple[float, Rows]:
    """log p(y | x, q) and its gradient. Each target is statics, (frames, size)."""
    pattern = diagonal_pattern(frozen(windows))
    groups = rows.precisions.shape[1]
    total, by_precision, by_weighted_mean = _score(
        pattern, rows.tables(), groups, weightings, targets
    )
    return total, Rows(
        rows.precisions[..., None] * by_weighted_mean,
        by_precision + (rows.coefficients * by_weighted_mean).sum(-1),
    )


def joint_likelihood(
    rows: Rows,
    weightings: Sequence[SparsePosteriors],
    targets: Sequence[np.ndarray],
    windows: Windows,
) -> tuple[float, Rows]:
    """log p(x, y | q) and its gradient, for the rows that `Rows.after` gives."""
    mixtures, groups, members, terms = rows.coefficients.shape
    source_size = groups * (terms - 1) // len(windows)
    target_size = targets[0].shape[1]
    lanes = math.gcd(groups, source_size, target_size)
    matrix = window_matrix(frozen(windows), source_size // lanes, target_size // lanes)
    left, right, group = np.indices((members, members, groups // lanes)).reshape(3, -1)
    pairs = np.column_stack([left, right]) * (groups // lanes) + group[:, None]

    offsets, precisions = rows.coefficients[..., :1], rows.precisions[..., None]
    factor = np.tile(np.eye(members), (mixtures, groups, 1, 1))
    factor[..., : terms - 1] -= rows.coefficients[..., 1:]
    tables = (
        to_table((factor.mT @ (precisions * factor)).reshape(mixtures, groups, -1, 1)),
        to_table(factor.mT @ (precisions * offsets)),
    )
    statics = [
        np.hstack([weighting.features[:, :source_size], target])
        for weighting, target in zip(weightings, targets, strict=True)
    ]
    pattern = Pattern.of(matrix, pairs)
    total, by_precision, by_weighted_mean = _score(pattern, tables, groups, weightings, statics)
    through_precision = factor @ by_precision.reshape(factor.shape)
    through_mean = factor @ by_weighted_mean
    by_factor = 2 * through_precision + offsets * by_weighted_mean.mT
    return total, Rows(
        precisions * np.concatenate([through_mean, -by_factor[..., : terms - 1]], axis=-1),
        (through_precision * factor).sum(-1) + (offsets * through_mean)[..., 0],
    )
