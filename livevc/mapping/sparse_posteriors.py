"""Sums over mixtures, weighted by each frame's posteriors, and their gradients.

    mixed[t, n] = sum_m posteriors[t, m] (table[m, 0, n] + sum_s table[m, 1 + s, n] x[t, s, n])

where x[t, s, n] is member s of the features in the group of output n, as `gmm` lays groups out.
Few mixtures matter in any one frame, so only their posteriors are kept.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from livevc.errors import LivevcError
from livevc.mapping.checks import OUT_OF_RANGE
from livevc.mapping.windows import doubles, spans
from livevc.native import kernel

NEGLIGIBLE = 9.0  # a mixture this many nepers under the best is left out


@kernel
def _mix(
    starts: np.ndarray,
    mixtures: np.ndarray,
    weights: np.ndarray,
    features: np.ndarray,
    groups: int,
    table: np.ndarray,
    mixed: np.ndarray,
    transposed: bool,
) -> None:
    for frame in range(len(mixed)):
        for entry in range(starts[frame], starts[frame + 1]):
            for term in range(table.shape[1]):
                source, total = table[mixtures[entry], term], mixed[frame]
                if transposed:
                    source, total = total, source
                weight = weights[entry]
                if term and groups > 1:
                    values = features[frame, (term - 1) * groups : term * groups]
                    for first in range(0, len(total), groups):
                        part, into = source[first:], total[first:]
                        for group in range(groups):
                            into[group] += weight * values[group] * part[group]
                else:
                    weight *= features[frame, term - 1] if term else 1.0
                    for index in range(len(total)):
                        total[index] += weight * source[index]


@dataclass(frozen=True)
class SparsePosteriors:
    """One sequence's posteriors, as a compressed sparse row matrix, and its features."""

    starts: np.ndarray  # (frames + 1,)
    mixtures: np.ndarray  # (entries,)
    weights: np.ndarray  # (entries,)
    features: np.ndarray  # (frames, size)

    @classmethod
    def of(
        cls, features: np.ndarray, posteriors: np.ndarray, negligible: float = NEGLIGIBLE
    ) -> "SparsePosteriors":
        parts = (posteriors[span] for span in spans(len(features)))
        return cls.of_spans(features, parts, negligible)

    @classmethod
    def of_spans(
        cls, features: np.ndarray, posteriors: Iterable[np.ndarray], negligible: float = NEGLIGIBLE
    ) -> "SparsePosteriors":
        """From posteriors that come a span at a time, each (span, mixtures)."""
        counts = [np.zeros(1, np.int64)]
        mixtures = [np.zeros(0, np.int64)]
        weights = [np.zeros(0)]
        for part in posteriors:
            frames, kept = np.nonzero(part >= part.max(axis=1)[:, None] * np.exp(-negligible))
            shares = part[frames, kept].astype(np.float64)
            counts.append(np.bincount(frames, minlength=len(part)))
            if not counts[-1].all():  # a frame whose posteriors are NaN keeps none
                raise LivevcError(OUT_OF_RANGE)
            mixtures.append(kept)
            weights.append(shares / np.bincount(frames, shares)[frames])
        starts = np.concatenate(counts).cumsum()
        return cls(starts, np.concatenate(mixtures), np.concatenate(weights), doubles(features))

    @classmethod
    def along(cls, features: np.ndarray, path: np.ndarray) -> "SparsePosteriors":
        """With one certain mixture for each frame."""
        return cls(np.arange(len(path) + 1), path, np.ones(len(path)), doubles(features))

    def mix(self, table: np.ndarray, span: slice) -> np.ndarray:
        """(span, size) from (mixtures, 1 + members, size), or from offsets alone."""
        mixed = np.zeros((span.stop - span.start, table.shape[2]))
        self._run(table, span, mixed, False)
        return mixed

    def collect(self, total: np.ndarray, span: slice, gradient: np.ndarray) -> None:
        """Add to `total` the gradient for `mix`'s table, given that for its result."""
        self._run(total, span, doubles(gradient), True)

    def _run(self, table: np.ndarray, span: slice, mixed: np.ndarray, transposed: bool) -> None:
        groups = self.features.shape[1] // max(1, table.shape[1] - 1)
        sparse = self.starts[span.start :], self.mixtures, self.weights
        _mix(*sparse, self.features[span], groups, table, mixed, transposed)
