"""Mixture regression: what a joint GMM of [x, y] says of y, given x.

In mixture m, y is normal about offsets[m] + slopes[m] x, where slopes = Cyx Cxx^-1, with the
covariance Cyy - slopes Cxy. With the posteriors g, a frame's precision and weighted mean are

    P = sum_m g[m] precisions[m]      h = sum_m g[m] precisions[m] (offsets[m] + slopes[m] x)

and its mean is h / P. `Rows.tables` lays out the terms of both sums, and `SparsePosteriors.mix`
takes them, for prediction, for MLPG and for trajectory training alike.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from livevc.errors import LivevcError
from livevc.mapping import checks
from livevc.mapping.gmm import Gmm, from_groups, multiply, to_groups

BELOW_ROUNDING = 17.0  # a posterior this many nepers under the best changes no float32


@dataclass(frozen=True)
class Regression:
    offsets: np.ndarray  # (mixtures, target size)
    slopes: np.ndarray  # (mixtures, groups, target members, source members)
    precisions: np.ndarray  # (mixtures, target size): one over the conditional variances

    @classmethod
    def of(cls, joint: Gmm, source_size: int) -> "Regression":
        members = source_size // joint.groups
        x, y = slice(members), slice(members, None)
        slopes = joint.covariances[..., y, x] @ joint.marginal(source_size).precisions
        residual = joint.covariances[..., y, y] - slopes @ joint.covariances[..., x, y]
        offsets = joint.means[:, source_size:] - multiply(slopes, joint.means[:, :source_size])
        return cls(offsets, slopes, 1 / from_groups(residual.diagonal(axis1=-1, axis2=-2)))

    @property
    def source_size(self) -> int:
        return self.slopes.shape[1] * self.slopes.shape[3]

    def check(self) -> None:
        """The kernels trust these shapes."""
        if self.slopes.ndim != 4 or not self.slopes.size:
            raise LivevcError("A regression's slopes must be (mixtures, groups, rows, members).")
        mixtures, groups, rows, _ = self.slopes.shape
        checks.frames("The regression's offsets", self.offsets, groups * rows, mixtures)
        checks.frames("The regression's precisions", self.precisions, groups * rows, mixtures)
        if self.precisions.min() <= 0:
            raise LivevcError("A regression's precisions must be above 0.")

    @cached_property
    def tables(self) -> tuple[np.ndarray, np.ndarray]:
        self.check()
        return Rows.of(self).tables()

    @checks.finite_result
    def predict(self, frames: np.ndarray, posteriors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each frame's mean and precision of y, both (frames, target size)."""
        # It loads numba, which merely opening a voice must not.
        from livevc.mapping.sparse_posteriors import SparsePosteriors

        tables = self.tables
        frames = checks.frames("frames", frames, self.source_size)
        posteriors = checks.posteriors("posteriors", posteriors, len(self.slopes), len(frames))
        weighting = SparsePosteriors.of(frames, posteriors, BELOW_ROUNDING)
        precisions, weighted_means = (
            weighting.mix(table, slice(0, len(frames))) for table in tables
        )
        return weighted_means / precisions, precisions


def to_table(values: np.ndarray) -> np.ndarray:
    """(mixtures, groups, rows, terms) as `mix` takes it: (mixtures, terms, rows * groups)."""
    table = np.array(values.transpose(0, 3, 2, 1), np.float64, order="C")
    return table.reshape(len(values), values.shape[3], -1)


def from_table(table: np.ndarray, groups: int) -> np.ndarray:
    return table.reshape(*table.shape[:2], -1, groups).transpose(0, 3, 2, 1)


class Rows(NamedTuple):
    """Regressions as training sees them, or a gradient for them."""

    coefficients: np.ndarray  # (mixtures, groups, rows, 1 + source members): b, then A
    precisions: np.ndarray  # (mixtures, groups, rows)

    @classmethod
    def of(cls, regression: Regression) -> "Rows":
        groups = regression.slopes.shape[1]
        offsets = to_groups(regression.offsets, groups)[..., None]
        coefficients = np.concatenate([offsets, regression.slopes], axis=-1, dtype=np.float64)
        return cls(coefficients, to_groups(regression.precisions.astype(np.float64), groups))

    def regression(self) -> Regression:
        offsets, slopes = self.coefficients[..., 0], self.coefficients[..., 1:]
        return Regression(from_groups(offsets), slopes, from_groups(self.precisions))

    def tables(self) -> tuple[np.ndarray, np.ndarray]:
        """Each mixture's terms of P and of h."""
        precisions = self.precisions[..., None]
        return to_table(precisions), to_table(precisions * self.coefficients)

    def after(self, source: Gmm) -> "Rows":
        """The joint model's rows: the source's Gaussians as regressions, then these."""
        whitening = np.linalg.inv(np.linalg.cholesky(source.covariances.astype(np.float64)))
        scales = whitening.diagonal(axis1=-1, axis2=-2)
        unit = whitening / scales[..., None]
        offsets = unit @ to_groups(source.means, source.groups)[..., None]
        own = np.concatenate([offsets, np.tril(-unit, -1)], axis=-1)
        return Rows(
            np.concatenate([own, self.coefficients], axis=2),
            np.concatenate([scales**2, self.precisions], axis=2),
        )
