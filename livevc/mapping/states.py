"""What chooses a mixture for each frame: here a GMM, whose frames are independent.

    P(q | X) = prod_t P(q[t] | X[t])

`hmm.PhoneHmm` answers the same questions under a Markov chain.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from livevc.mapping.gmm import Gmm, refine_gmm
from livevc.mapping.sparse_posteriors import SparsePosteriors
from livevc.mapping.windows import spans


@dataclass(frozen=True)
class Mixtures:
    """Frames are (frames, size). `phones` are a sequence's labels, which only an HMM reads."""

    gmm: Gmm

    def marginal(self, size: int) -> Self:
        return replace(self, gmm=self.gmm.marginal(size))

    def improved(
        self, sequences: Sequence[np.ndarray], labels: Sequence[np.ndarray | None]
    ) -> Self:
        """The model after one step of training."""
        return replace(self, gmm=refine_gmm(self.gmm, np.vstack(sequences), 1))

    def posteriors(self, frames: np.ndarray, phones: np.ndarray | None) -> np.ndarray:
        """(frames, mixtures)."""
        return self.gmm.posteriors(frames)[0]

    def sparse_posteriors(self, frames: np.ndarray, phones: np.ndarray | None) -> SparsePosteriors:
        """The posteriors that matter, with the frames that they weight."""
        parts = (self.posteriors(frames[span], None) for span in spans(len(frames)))
        return SparsePosteriors.of_spans(frames, parts)

    def best_path(self, frames: np.ndarray, phones: np.ndarray | None) -> np.ndarray:
        """The most probable mixture sequence, (frames,)."""
        return self.posteriors(frames, phones).argmax(axis=1)

    def draw_paths(
        self, frames: np.ndarray, phones: np.ndarray | None, chances: np.ndarray
    ) -> np.ndarray:
        """Sequences drawn from P(q | X), (draws, frames), for uniform `chances` of that shape."""
        totals = self.posteriors(frames, phones).cumsum(axis=1)
        return np.array([(totals < row[:, None] * totals[:, -1:]).sum(axis=1) for row in chances])
