"""Putting a target on its source's frames, so that the source keeps its own timing and deltas."""

import numpy as np

from livevc.mapping.dtw import align


def warp_onto(
    guide: np.ndarray, target: np.ndarray, weights: np.ndarray | float = 1.0
) -> np.ndarray:
    """For each frame of `guide`, the mean of the frames of `target` that DTW matches with it.

    `weights` multiply the features before their distance is taken.
    """
    centre = target.mean(axis=0, dtype=np.float64)
    ours, theirs = align((guide - centre) * weights, (target - centre) * weights)
    firsts = np.searchsorted(ours, np.arange(len(guide)))
    return np.add.reduceat(target[theirs].astype(np.float64), firsts) / np.bincount(ours)[:, None]


def first_pairing(source: np.ndarray, target: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """With no model yet: DTW if the sizes are equal, and otherwise an even stretch."""
    if source.shape[1] == target.shape[1]:
        return warp_onto(source - source.mean(axis=0) + target.mean(axis=0), target, weights)
    return target[np.linspace(0, len(target) - 1, len(source)).round().astype(int)]
