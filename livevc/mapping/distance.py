"""How much each feature counts in the distance between two frames, for k-means and DTW.

Plain Euclidean distance depends on the units, and in standard units noise counts as much as signal.
So a feature is weighted by its variance over its mean squared step from frame to frame: one that
moves smoothly says more of where a sequence is. On mel-cepstra this aligns as well as Euclid's.
"""

import numpy as np

CONSTANT = 1e-12  # a variance under this, in standard units
MOST_WEIGHT = 4.0  # times the median, so that one slow drift does not decide alone


def distance_weights(frames: np.ndarray) -> np.ndarray:
    """Factors, (size,), for consecutive frames in standard units. A constant feature gets 0."""
    variances = frames.var(axis=0, dtype=np.float64)
    varies = variances > CONSTANT
    weights = np.zeros(len(variances))
    if varies.any():
        steps = np.square(np.diff(frames, axis=0)).mean(axis=0, dtype=np.float64)
        smoothness = variances[varies] / steps[varies]
        smoothness = np.minimum(smoothness / np.median(smoothness), MOST_WEIGHT)
        weights[varies] = smoothness / np.sqrt(variances[varies])
    return weights
