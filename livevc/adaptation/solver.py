"""The one solver for MLLR, CMLLR and their MAP forms (Hayashida et al., sections 4 and 5).

With precisions P, squares S and linear terms R, all four maximise

    tr(W' R) - sum_m tr(P[m] W S[m] W') / 2 + count log|A| + log prior(W).

MLLR moves the means to W [1, mean]: S is the square of [1, mean], and `count` is 0.
CMLLR moves the features to W [1, x]: S is the sum of squares of [1, x], and `count` the frames.

Row i, given the others, solves G w = k + alpha c, where G = sum_m P[m, i, i] S[m] plus the prior's
precisions, c is column i of the inverse of A, and alpha = count / (c' w). For MLLR with diagonal
covariances the rows do not depend on each other, and one step is exact.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from livevc.adaptation.statistics import GmmStatistics, MeanObjective, extended
from livevc.adaptation.transforms import Prior
from livevc.mapping.gmm import dense, from_groups, multiply


@dataclass(frozen=True)
class Problem:
    precisions: np.ndarray  # (terms, groups, members, members)
    squares: Callable[[np.ndarray], np.ndarray]  # from columns to (terms, columns, columns)
    linear: np.ndarray  # (size, 1 + size)
    count: float


def mllr_problem(
    parts: Sequence[GmmStatistics], mixtures: np.ndarray, cache: dict[bytes, np.ndarray]
) -> Problem:
    """For the transform of these mixtures' means. `cache` keeps their squares for the next time."""
    objective = MeanObjective.of(parts)
    means = extended(parts[0].gmm.means[mixtures, : parts[0].size].astype(np.float64))

    def squares(columns: np.ndarray) -> np.ndarray:
        key = columns.tobytes()
        if key not in cache:
            chosen = np.ascontiguousarray(means[:, columns])
            cache[key] = np.einsum("mi,mj->mij", chosen, chosen)
        return cache[key]

    return Problem(objective.quadratic[mixtures], squares, objective.linear[mixtures].T @ means, 0)


def cmllr_problem(parts: Sequence[GmmStatistics], mixtures: np.ndarray) -> Problem:
    """For the transform of the features, as these mixtures see them."""
    size = parts[0].size
    linear = np.zeros((size, 1 + size))
    squares = []
    for part in parts:
        sums, precisions = part.statistics.sums[mixtures], part.gmm.precisions[mixtures]
        linear += multiply(precisions, part.gmm.means[mixtures])[:, :size].T @ sums[:, 0]
        if sums.shape[1] > 1 + size:
            cross = dense(precisions)[:, :size, size:]
            linear -= np.tensordot(cross, sums[:, 1 + size :], ([0, 2], [0, 1]))
        squares.append(sums[:, : 1 + size])
    stacked = np.concatenate(squares)
    return Problem(
        np.concatenate([part.precisions[mixtures] for part in parts]),
        lambda columns: stacked.take(columns, axis=1).take(columns, axis=2),
        linear,
        float(stacked[:, 0, 0].sum()),
    )


def solve_transform(
    problem: Problem,
    blocks: Sequence[tuple[slice, np.ndarray]],
    prior: Prior,
    start: np.ndarray,
    sweeps: int,
) -> np.ndarray:
    """The best W with these free `blocks`, or one `sweeps` passes over the rows from `start`."""
    size = len(start)
    diagonals = from_groups(problem.precisions.diagonal(axis1=2, axis2=3))
    linear = problem.linear + prior.precisions * prior.centre
    transform = start.astype(np.float64)
    coupled = problem.precisions.shape[-1] > 1
    rows = []
    for block, columns in blocks:
        width = np.arange(len(columns))
        normals = np.tensordot(diagonals[:, block].T, problem.squares(columns), 1)
        normals[:, width, width] += prior.precisions[block, columns]
        if coupled or problem.count:
            rows += [(columns, each) for each in np.linalg.inv(normals)]
        else:
            solved = np.linalg.solve(normals, linear[block, columns, None])
            transform[block, columns] = solved[..., 0]
    if not rows:
        return transform
    if coupled:
        off_diagonal = dense(problem.precisions) * (1 - np.eye(size))
        others = np.ascontiguousarray(off_diagonal.swapaxes(0, 1))
        squares = problem.squares(np.arange(1 + size)).reshape(-1, 1 + size)
    for _ in range(sweeps):
        inverse = np.linalg.inv(transform[:, 1:]) if problem.count else np.zeros(0)
        for row, (columns, covariance) in enumerate(rows):
            own_linear = linear[row]
            if coupled:
                own_linear = own_linear - (others[row] @ transform).ravel() @ squares
            best = covariance @ own_linear[columns]
            old = transform[row, 1:].copy()
            if problem.count:
                cofactors = np.concatenate([[0], inverse[:, row]])[columns]
                direction = covariance @ cofactors
                a, b = cofactors @ direction, cofactors @ best
                # The positive root keeps the determinant's sign, so A is never singular.
                best += (np.sqrt(b * b + 4 * a * problem.count) - b) / (2 * a) * direction
            transform[row, columns] = best
            if problem.count:
                change = (transform[row, 1:] - old) @ inverse
                inverse -= inverse[:, row, None] * (change / (1 + change[row]))
    return transform
