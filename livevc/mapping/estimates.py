"""From a source sequence to an estimate of its target, under a fitted model.

Given a mixture sequence q, the target is normal about y(q) = R(q)^-1 r(q). With g = P(q | X):

    viterbi   y(q) for the most probable q
    mmse      sum_q g y(q), as the mean over sequences drawn from g
    map       (sum_q g R(q))^-1 sum_q g r(q)

R and r are sums over frames, so the sums in `map` need only each frame's posteriors and are exact.
It is the paper's MAP update, taken once, with the posteriors given the source alone.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from livevc.mapping.banded import Trajectory, diagonal_pattern
from livevc.mapping.gmm import Gmm, multiply, to_groups
from livevc.mapping.regression import Regression
from livevc.mapping.scaling import Scaling, restore_regression
from livevc.mapping.sparse_posteriors import SparsePosteriors
from livevc.mapping.states import Mixtures
from livevc.mapping.windows import Windows, frozen

ESTIMATES = ("map", "mmse", "viterbi")


@dataclass(frozen=True)
class Fitted:
    """What mapping needs. Features are the source with its deltas, (frames, windows * size)."""

    states: Mixtures  # of the features
    regression: Regression
    windows: Windows

    @property
    def source_size(self) -> int:
        return self.states.gmm.means.shape[1] // len(self.windows)

    @property
    def target_size(self) -> int:
        return self.regression.offsets.shape[1] // len(self.windows)

    def restored(self, source: Scaling, target: Scaling) -> "Fitted":
        """From standard units to those of the source's and the target's statics."""
        source, target = source.with_dynamics(self.windows), target.with_dynamics(self.windows)
        states = replace(self.states, gmm=source.restore_gmm(self.states.gmm))
        return Fitted(states, restore_regression(self.regression, source, target), self.windows)

    def joint(self) -> Mixtures:
        """The same states as a model of the features and the target together, [X, Y]."""
        source, regression = self.states.gmm, self.regression
        cross = regression.slopes @ source.covariances
        noise = to_groups(1 / regression.precisions, source.groups)[..., None]
        target = cross @ regression.slopes.mT + noise * np.eye(cross.shape[2])
        means = [source.means, regression.offsets + multiply(regression.slopes, source.means)]
        covariances = np.block([[source.covariances, cross.mT], [cross, target]])
        return replace(self.states, gmm=Gmm(source.weights, np.hstack(means), covariances))

    def frame_means(self, features: np.ndarray) -> np.ndarray:
        """Each frame's own MMSE estimate of the target and its deltas."""
        even = replace(self.regression, precisions=np.ones_like(self.regression.precisions))
        return even.predict(features, self.states.posteriors(features, None))[0]

    def _mean(self, weighting: SparsePosteriors) -> np.ndarray:
        pattern = diagonal_pattern(frozen(self.windows))
        shape = (len(weighting.features), self.target_size)
        precisions, weighted_means = (
            partial(weighting.mix, table) for table in self.regression.tables
        )
        return Trajectory(pattern, shape, precisions, weighted_means).mean

    def trajectory(
        self, features: np.ndarray, phones: np.ndarray | None, estimate: str, draws: int, seed: int
    ) -> np.ndarray:
        if estimate == "map":
            return self._mean(self.states.sparse_posteriors(features, phones))
        if estimate == "viterbi":
            return self._mean(
                SparsePosteriors.along(features, self.states.best_path(features, phones))
            )
        # Each frame's chances fall one in each of `draws` equal slices, which steadies the mean.
        random = np.random.default_rng(seed)
        slices = random.permuted(np.tile(np.arange(draws)[:, None], len(features)), axis=0)
        chances = (slices + random.random(slices.shape)) / draws
        total = np.zeros((len(features), self.target_size))
        for path in self.states.draw_paths(features, phones, chances):
            total += self._mean(SparsePosteriors.along(features, path))
        return total / draws
