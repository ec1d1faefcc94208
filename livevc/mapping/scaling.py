"""Standard units: training sees each feature less its mean, over its standard deviation.

So its floors, its clusters and its alignments do not depend on the units of the data. The trained
model is then put back into those units, and is stored and used in them.

A marker, such as -1e10 for a missing frame, is told from data by the gap that parts it from nearly
all of a feature's distinct values. Markers do not count towards the mean and the deviation.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from livevc.errors import LivevcError
from livevc.mapping import checks
from livevc.mapping.gmm import Gmm, multiply, to_groups
from livevc.mapping.regression import Regression

# The global variance's own variance is a fourth power, and float64 must hold it.
SMALLEST_DEVIATION, LARGEST_VALUE = 1e-60, 1e60
ROUNDING = 1e-13  # a feature that varies by less than this share of its mean is constant
MARKER_GAP, MARKER_SHARE = 10, 0.1
# Markers that widen a feature more than this leave float32 too few digits for its other values.
MOST_WIDENING = 30


def _markers(values: np.ndarray) -> np.ndarray:
    """Which of one feature's values, (frames,), are markers."""
    distinct = np.unique(values)
    middle = distinct[len(distinct) // 2]
    candidates = max(1, int(MARKER_SHARE * len(distinct)))
    distances = np.sort(np.abs(distinct - middle))[1:][-candidates - 1 :]
    gaps = np.flatnonzero(distances[1:] > MARKER_GAP * distances[:-1])
    return np.abs(values - middle) > (distances[gaps[0]] if len(gaps) else np.inf)


def _mean_and_deviation(
    name: str, sequences: Sequence[np.ndarray], feature: int
) -> tuple[float, float]:
    values = np.concatenate([each[:, feature] for each in sequences], dtype=np.float64)

    def refuse(outliers: np.ndarray, reason: str) -> None:
        starts = np.cumsum([len(each) for each in sequences[:-1]], dtype=int)
        for index, own in enumerate(np.split(outliers, starts)):
            marked = np.outer(own, np.arange(sequences[index].shape[1]) == feature)
            checks.no_outliers(f"{name}[{index}]", sequences[index], marked, reason)

    if np.abs(values).max() > LARGEST_VALUE:
        refuse(np.abs(values) > LARGEST_VALUE, f"which is beyond {LARGEST_VALUE:g}")
    markers = _markers(values)
    ordinary = values[~markers]
    mean, deviation = ordinary.mean(), ordinary.std()
    if np.ptp(values) <= ROUNDING * abs(mean):
        return mean, max(abs(mean), SMALLEST_DEVIATION) if mean else 1.0
    if values.std() > MOST_WIDENING * deviation:
        refuse(markers, f"far from its other values, {ordinary.min():.3g} to {ordinary.max():.3g}")
    if deviation < SMALLEST_DEVIATION:
        raise LivevcError(
            f"Feature {feature} of the {name} varies by less than {SMALLEST_DEVIATION:g}; "
            "give it in smaller units."
        )
    return mean, deviation


@dataclass(frozen=True)
class Scaling:
    """A value in the data's units is `origins + units * z`, where z is in standard units."""

    origins: np.ndarray  # (size,)
    units: np.ndarray  # (size,)

    @classmethod
    def of(cls, name: str, sequences: Sequence[np.ndarray]) -> "Scaling":
        """From checked sequences, each (frames, size). `name` is what a message calls them."""
        features = range(sequences[0].shape[1])
        return cls(*np.transpose([_mean_and_deviation(name, sequences, each) for each in features]))

    def inverse(self) -> "Scaling":
        return Scaling(-self.origins / self.units, 1 / self.units)

    def with_dynamics(self, windows: Sequence[Sequence[float]]) -> "Scaling":
        """For the same features with their deltas."""
        origins = np.outer([sum(window) for window in windows], self.origins)
        return Scaling(origins.ravel(), np.tile(self.units, len(windows)))

    def standardise(self, sequences: Sequence[np.ndarray]) -> list[np.ndarray]:
        """Each in its own precision. A feature that is constant but for rounding becomes 0."""
        standardised = []
        for each in sequences:
            values = (each - self.origins) / self.units
            standardised.append(np.where(np.abs(values) > ROUNDING, values, 0).astype(each.dtype))
        return standardised

    def restore_gmm(self, gmm: Gmm) -> Gmm:
        """From standard units to the data's."""
        units = to_groups(self.units, gmm.groups)
        covariances = gmm.covariances * (units[:, :, None] * units[:, None, :])
        return Gmm(gmm.weights, self.origins + self.units * gmm.means, covariances)


def restore_regression(regression: Regression, source: Scaling, target: Scaling) -> Regression:
    """From standard units to the data's."""
    groups = regression.slopes.shape[1]
    ratios = to_groups(target.units, groups)[:, :, None] / to_groups(source.units, groups)[:, None]
    slopes = regression.slopes * ratios
    offsets = target.origins + target.units * regression.offsets - multiply(slopes, source.origins)
    return Regression(offsets, slopes, regression.precisions / target.units**2)
