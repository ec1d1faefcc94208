"""A regression tree: mixtures that sound alike share a transform, and more speech buys more."""

from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True)
class Node:
    number: int  # 1 for the root, and 2n and 2n + 1 below n
    mixtures: np.ndarray
    children: tuple["Node", ...] = ()
    mean_squares: dict[bytes, np.ndarray] = field(default_factory=dict)  # MLLR's cache

    def classes(self, counts: np.ndarray, min_occupancy: float) -> list[tuple["Node", np.ndarray]]:
        """The nodes that get a transform, each with the mixtures that it serves.

        A mixture uses the deepest node above it with enough frames. A transform is estimated
        from all of its node's mixtures, even those that use a deeper one.
        """
        classes = []
        served = self.mixtures
        for child in self.children:
            if counts[child.mixtures].sum() >= min_occupancy:
                classes += child.classes(counts, min_occupancy)
                served = np.setdiff1d(served, child.mixtures)
        return [(self, served), *classes] if len(served) else classes


def grow_tree(
    means: np.ndarray, min_mixtures: int, mixtures: np.ndarray | None = None, number: int = 1
) -> Node:
    """Halve the mixtures along their means' main axis, while both halves have `min_mixtures`."""
    mixtures = np.arange(len(means)) if mixtures is None else mixtures
    if len(mixtures) < 2 * min_mixtures:
        return Node(number, mixtures)
    centred = means[mixtures] - means[mixtures].mean(axis=0)
    axis = np.linalg.svd(centred, full_matrices=False)[2][0]
    order = np.argsort(centred @ axis * np.sign(axis.sum()), kind="stable")
    halves = np.array_split(mixtures[order], 2)
    children = (
        grow_tree(means, min_mixtures, np.sort(half), 2 * number + side)
        for side, half in enumerate(halves)
    )
    return Node(number, mixtures, tuple(children))
