"""The sufficient statistics that every method, the live adapter and SAT share.

They are sums over frames, for each mixture, of posterior * [1, z] e'. Without supervision z is the
source's features x; with it, z = [x, y]. Methods that move the means need only e = [1]; those
that transform the features need e = [1, x]. Their size does not grow with the speech.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from livevc.errors import LivevcError
from livevc.mapping import checks
from livevc.mapping.gmm import Gmm, multiply

NEGLIGIBLE_POSTERIOR = 1e-4


def extended(vectors: np.ndarray) -> np.ndarray:
    """(count, size) with a column of ones in front."""
    return np.concatenate([np.ones_like(vectors[:, :1]), vectors], axis=1)


@dataclass(frozen=True)
class Statistics:
    sums: np.ndarray  # (mixtures, 1 + size of z, size of e)

    @classmethod
    def of(cls, frames: np.ndarray, posteriors: np.ndarray, squared: int = 0) -> "Statistics":
        """From z, (frames, size), with e = [1, the first `squared` dimensions of z]."""
        frames = extended(frames)
        if not squared:
            return cls((posteriors.T @ frames)[..., None].astype(np.float64))
        sums = np.empty((posteriors.shape[1], frames.shape[1], 1 + squared))
        for mixture, weights in enumerate(posteriors.T):
            used = np.flatnonzero(weights > NEGLIGIBLE_POSTERIOR)
            own = frames[used].astype(np.float64)
            sums[mixture] = (own.T * weights[used]) @ own[:, : 1 + squared]
        return cls(sums)

    @property
    def counts(self) -> np.ndarray:
        return self.sums[:, 0, 0]

    @checks.finite_result
    def plus(self, newer: "Statistics", keep: float = 1.0) -> "Statistics":
        """Both together, with these weighted by `keep`."""
        if self.sums.shape != newer.sums.shape:
            raise LivevcError(
                "These statistics are of different models, or only some are supervised; "
                "pass those to solve side by side."
            )
        return Statistics(keep * self.sums + newer.sums)


@dataclass(frozen=True)
class GmmStatistics:
    """Statistics, and the GMM of their z: the source's marginal, or the joint one."""

    statistics: Statistics
    gmm: Gmm
    size: int  # of x

    @property
    def precisions(self) -> np.ndarray:
        """The block for x, (mixtures, groups, members, members)."""
        members = self.size // self.gmm.groups
        return self.gmm.precisions[..., :members, :members]


@dataclass(frozen=True)
class MeanObjective:
    """EM's auxiliary function of the source means u: the sum of linear' u - u' quadratic u / 2."""

    quadratic: np.ndarray  # (mixtures, groups, members, members)
    linear: np.ndarray  # (mixtures, size)

    @classmethod
    def of(cls, parts: Sequence[GmmStatistics]) -> "MeanObjective":
        quadratic, linear = [], []
        for part in parts:
            counts = part.statistics.counts
            residuals = part.statistics.sums[:, 1:, 0].copy()
            residuals[:, part.size :] -= counts[:, None] * part.gmm.means[:, part.size :]
            quadratic.append(counts[:, None, None, None] * part.precisions)
            linear.append(multiply(part.gmm.precisions, residuals)[:, : part.size])
        return cls(np.sum(quadratic, axis=0), np.sum(linear, axis=0))

    def __call__(self, means: np.ndarray) -> np.ndarray:
        """Its value, up to a constant, for means of shape (..., mixtures, size)."""
        return np.sum(means * (self.linear - multiply(self.quadratic, means) / 2), axis=(-2, -1))
