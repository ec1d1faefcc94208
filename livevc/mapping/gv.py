"""Trajectory generation that also heeds the global variance (Toda, Black and Tokuda, 2007).

For each dimension it maximises  log N(statics and deltas of y) / (2 T) + log N(variance of y),
where T is the number of frames, by Newton steps on the Hessian's diagonal. It starts from MLPG
scaled to the expected variance, which is what the streaming post-filter gives.
"""

from collections.abc import Sequence

import numpy as np

from livevc.errors import LivevcError
from livevc.mapping import checks
from livevc.mapping.mlpg import generate

ITERATIONS = 200
CONSTANT = 1e-12  # of the expected variance


@checks.finite_result
def global_variance(sentences: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The mean and variance, over sentences of (frames, size), of each dimension's variance."""
    sentences = checks.sequences("sentences", sentences)
    variances = np.array([each.var(axis=0, dtype=np.float64) for each in sentences])
    mean = variances.mean(axis=0)
    return mean, np.maximum(variances.var(axis=0), (0.01 * mean) ** 2)


@checks.finite_result
def generate_with_gv(
    means: np.ndarray, precisions: np.ndarray, gv_mean: np.ndarray, gv_variance: np.ndarray
) -> np.ndarray:
    """The trajectory, (frames, size), from means and precisions of statics and backward deltas."""
    trajectory = generate(means, precisions)
    frames, size = trajectory.shape
    gv = checks.frames("gv", [gv_mean, gv_variance], size)
    if gv.min() < 0:
        raise LivevcError("gv holds a negative variance; pass what global_variance gives.")
    if not frames:
        return trajectory
    gv_mean, gv_variance = gv.astype(np.float64)
    # A dimension that is constant, in the target or here, has no variance to restore.
    varies = (gv_variance > 0) & (trajectory.var(axis=0) > CONSTANT * gv_mean)
    gv_variance = np.where(varies, gv_variance, np.inf)
    of_statics = precisions[:, :size] / (2 * frames)
    of_deltas = precisions[1:, size:] / (2 * frames)

    def around(values: np.ndarray, sign: int) -> np.ndarray:
        """Each delta's value on its own frame, and `sign` times it on the frame before."""
        return np.pad(values, [(1, 0), (0, 0)]) + sign * np.pad(values, [(0, 1), (0, 0)])

    def evaluate(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each dimension's objective, and the Newton step."""
        statics = means[:, :size] - values
        deltas = means[1:, size:] - np.diff(values, axis=0)
        shortfall = gv_mean - values.var(axis=0)
        slopes = 2 * (values - values.mean(axis=0)) / frames
        cost = (of_statics * statics**2).sum(axis=0) + (of_deltas * deltas**2).sum(axis=0)
        gradient = of_statics * statics + around(of_deltas * deltas, -1)
        gradient += shortfall / gv_variance * slopes
        curvature = of_statics + around(of_deltas, 1) + slopes**2 / gv_variance
        return -(cost + shortfall**2 / gv_variance) / 2, gradient / curvature

    centre = trajectory.mean(axis=0)
    gains = np.where(varies, np.sqrt(gv_mean / trajectory.var(axis=0)), 1)
    trajectory = centre + (trajectory - centre) * gains
    objective, step = evaluate(trajectory)
    lengths = np.full(size, 0.2)
    velocity = np.zeros_like(trajectory)
    for _ in range(ITERATIONS):
        velocity = 0.8 * velocity + lengths * step
        tried, next_step = evaluate(trajectory + velocity)
        better = tried > objective
        velocity *= better
        trajectory += velocity
        objective = np.where(better, tried, objective)
        step = np.where(better, next_step, step)
        lengths *= np.where(better, 1.1, 0.5)
    return trajectory
