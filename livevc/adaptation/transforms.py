"""Affine transforms W = [b, A], (size, 1 + size): their shapes, and priors on them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

DEFAULT_BAND = 3
# A dozen speakers cannot show every way to differ, so no variance falls far below the typical.
VARIANCE_FLOOR = 0.3
LEAST_SPREAD = 1e-3  # of the means, in standard units


def identity(size: int) -> np.ndarray:
    return np.eye(size, 1 + size, 1)


def apply(transform: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """W [1, v] for each of (count, size), in the vectors' own precision."""
    transform = transform.astype(vectors.dtype)
    return vectors @ transform[:, 1:].T + transform[:, 0]


def inverse(transform: np.ndarray) -> np.ndarray:
    matrix = np.linalg.inv(transform[:, 1:])
    return np.column_stack([-matrix @ transform[:, 0], matrix])


@cache
def free_blocks(size: int, shape: str | None, band: int | None) -> list[tuple[slice, np.ndarray]]:
    """The rows that share their free columns, and those columns. All else in W is zero."""
    if shape == "full":
        return [(slice(size), np.arange(1 + size))]
    halves = [(0, size // 2), (size // 2, size)]
    if shape != "band":
        return [(slice(start, end), np.r_[0, 1 + start : 1 + end]) for start, end in halves]
    reach = band or DEFAULT_BAND
    return [
        (slice(row, row + 1), np.r_[0, 1 + max(start, row - reach) : 1 + min(end, row + reach + 1)])
        for start, end in halves
        for row in range(start, end)
    ]


def element_units(units: np.ndarray | float, size: int) -> np.ndarray:
    """The unit of each element of a transform, given that of each feature."""
    units = np.broadcast_to(units, size)
    return units[:, None] / np.r_[1, units]


def _natural_sizes(means: np.ndarray) -> np.ndarray:
    """For each element of a transform, the value at which it moves a row by its own spread."""
    return element_units(means.std(axis=0) + LEAST_SPREAD, means.shape[1])


@dataclass(frozen=True)
class Prior:
    """Independent Gaussians on a transform's elements. The precisions include the weight, tau."""

    centre: np.ndarray
    precisions: np.ndarray

    @classmethod
    def about_identity(cls, means: np.ndarray, weight: float) -> "Prior":
        """With a small weight: maximum likelihood, but the identity where the data say nothing."""
        return cls(identity(means.shape[1]), weight / _natural_sizes(means) ** 2)

    @classmethod
    def of_speakers(
        cls, transforms: Sequence[np.ndarray], means: np.ndarray, weight: float
    ) -> "Prior":
        sizes = _natural_sizes(means)
        centre = np.mean(transforms, axis=0)
        variances = np.var(np.array(transforms) / sizes, axis=0)
        floor = max(VARIANCE_FLOOR * float(variances[centre != 0].mean()), 1e-4)
        return cls(centre, weight / (np.maximum(variances, floor) * sizes**2))

    def restored(self, units: np.ndarray) -> "Prior":
        """From standard units to the data's."""
        factors = element_units(units, len(units))
        return Prior(self.centre * factors, self.precisions / factors**2)
