"""A joint GMM that knows how to adapt, and what it becomes for one speaker."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from livevc.adaptation.eigenvoices import Eigenvoices, select_speakers
from livevc.adaptation.method import Method
from livevc.adaptation.solver import cmllr_problem, mllr_problem, solve_transform
from livevc.adaptation.statistics import GmmStatistics, MeanObjective, Statistics
from livevc.adaptation.transforms import Prior, apply, element_units, free_blocks, identity, inverse
from livevc.adaptation.tree import Node, grow_tree
from livevc.errors import LivevcError
from livevc.mapping import checks
from livevc.mapping.gmm import Gmm, dense, multiply
from livevc.mapping.regression import Regression

# With fewer frames than this, a method without a prior leaves the model as it is.
LEAST_FRAMES = 50
WORST_CONDITION = 1e5
ABSURD = 1e9
# In standard deviations. A value beyond is a marker, or in other units. Adaptation is the stricter,
# since one such frame would move the transform for all the others.
FARTHEST_TO_ADAPT, FARTHEST_TO_CONVERT = 1e3, 1e8
FIRST_SWEEPS, LATER_SWEEPS = 20, 2


@dataclass(frozen=True, eq=False)
class AdaptableGmm:
    """`gmm` models [x, y], where x and y have the same size: statics, then backward deltas."""

    gmm: Gmm
    method: Method
    prior: Prior  # on the linear methods' transform
    speakers: np.ndarray  # (speakers, mixtures, size): source means, for eigenvoices and selection
    trained_regression: Regression | None = None  # from trajectory training, in place of the GMM's
    # Of each feature of x, for the tree, the eigenvoices and the limits on a transform.
    units: np.ndarray | float = 1.0

    @property
    def size(self) -> int:
        return self.gmm.means.shape[1] // 2

    @cached_property
    def source(self) -> Gmm:
        return self.gmm.marginal(self.size)

    @cached_property
    def regression(self) -> Regression:
        return self.trained_regression or Regression.of(self.gmm, self.size)

    @cached_property
    def _blocks(self) -> list[tuple[slice, np.ndarray]]:
        return free_blocks(self.size, self.method.shape, self.method.band)

    @cached_property
    def _tree(self) -> Node:
        method = self.method
        means = self.source.means / self.units
        if not method.min_occupancy:
            return grow_tree(means, len(means))
        # Fewer means than a row has elements cannot determine it (section 6.2).
        needed = 1 if method.is_constrained else max(len(columns) for _, columns in self._blocks)
        return grow_tree(means, method.min_mixtures or needed)

    @cached_property
    def _element_units(self) -> np.ndarray:
        return element_units(self.units, self.size)

    @cached_property
    def _eigenvoices(self) -> Eigenvoices:
        return Eigenvoices.of(self.speakers, self.units)

    @cached_property
    def unadapted(self) -> "Adapted":
        if self.method.is_linear:
            return self.transformed(self.prior.centre)
        means = self.speakers.mean(axis=0) if len(self.speakers) else self.source.means
        return Adapted(self, means)

    def transformed(self, transform: np.ndarray) -> "Adapted":
        """With one given transform, of the means or of the features as the method has it."""
        return self._with_transforms({1: (self._tree.mixtures, transform.astype(np.float64))})

    def _with_transforms(self, transforms: dict[int, tuple[np.ndarray, np.ndarray]]) -> "Adapted":
        means = self.source.means.astype(np.float64)
        for mixtures, transform in transforms.values():
            of_means = inverse(transform) if self.method.is_constrained else transform
            means[mixtures] = apply(of_means, means[mixtures])
        return Adapted(self, means, transforms)

    def checked_frames(self, frames: np.ndarray) -> np.ndarray:
        """x, (frames, size), or aligned [x, y]."""
        frames = checks.frames("frames", frames)
        if frames.shape[1] not in (self.size, 2 * self.size):
            raise LivevcError(
                f"frames has {frames.shape[1]} values a frame; x has {self.size}, "
                f"and [x, y] has {2 * self.size}."
            )
        return frames

    @checks.finite_result
    def statistics(self, frames: np.ndarray, posteriors: np.ndarray) -> Statistics:
        """Of x, (frames, size), or of aligned [x, y] for supervision."""
        frames = self.checked_frames(frames)
        posteriors = checks.frames("posteriors", posteriors, len(self.gmm.weights), len(frames))
        return Statistics.of(frames, posteriors, self.size * self.method.is_constrained)

    def with_gmms(self, statistics: Sequence[Statistics]) -> list[GmmStatistics]:
        columns = 1 + self.size * self.method.is_constrained
        gmms = {
            (len(gmm.weights), 1 + gmm.means.shape[1], columns): gmm
            for gmm in (self.source, self.gmm)
        }
        if any(each.sums.shape not in gmms for each in statistics):
            raise LivevcError("These statistics are another model's; gather them with this one.")
        return [GmmStatistics(each, gmms[each.sums.shape], self.size) for each in statistics]

    def solve(self, statistics: Sequence[Statistics], start: "Adapted | None" = None) -> "Adapted":
        """The M-step. Supervised and unsupervised statistics may be given together.

        Those that no speech could give, as from an altered profile, leave the model unadapted.
        """
        try:
            with np.errstate(all="ignore"):
                adapted = self._solve(statistics, start)
                standard = adapted.means / self.units, adapted.transform / self._element_units
        except np.linalg.LinAlgError:
            return self.unadapted
        return adapted if all(np.abs(each).max() < ABSURD for each in standard) else self.unadapted

    def _solve(self, statistics: Sequence[Statistics], start: "Adapted | None") -> "Adapted":
        method = self.method
        parts = self.with_gmms(statistics)
        counts = np.sum([each.counts for each in statistics], axis=0)
        if method.name == "none" or counts.sum() < (1e-6 if method.has_prior else LEAST_FRAMES):
            return self.unadapted
        if method.name == "selection":
            return Adapted(self, select_speakers(self.speakers, MeanObjective.of(parts)))
        if not method.is_linear:
            return Adapted(self, self._eigenvoices.solve(MeanObjective.of(parts), method.tau))
        known = start.transforms if start else {}
        min_occupancy = max(method.min_occupancy or 0, LEAST_FRAMES)
        transforms = {}
        for node, served in self._tree.classes(counts, min_occupancy):
            earlier = known[node.number][1] if node.number in known else None
            transforms[node.number] = served, self._solve_node(parts, node, earlier)
        return self._with_transforms(transforms)

    def _solve_node(
        self, parts: Sequence[GmmStatistics], node: Node, earlier: np.ndarray | None
    ) -> np.ndarray:
        if self.method.is_constrained:
            problem = cmllr_problem(parts, node.mixtures)
        else:
            problem = mllr_problem(parts, node.mixtures, node.mean_squares)
        start = self.prior.centre if earlier is None else earlier
        sweeps = FIRST_SWEEPS if earlier is None else LATER_SWEEPS
        transform = solve_transform(problem, self._blocks, self.prior, start, sweeps)
        if self.method.has_prior:
            return transform
        # Without a prior, a few frames that are all alike can move every mean to one point.
        condition = np.linalg.cond((transform / self._element_units)[:, 1:])
        return self.prior.centre if condition > WORST_CONDITION else transform

    def adapt(
        self, source: np.ndarray, target: np.ndarray | None = None, iterations: int = 5
    ) -> "Adapted":
        """EM on a speaker's frames, (frames, size). An aligned `target` supervises it."""
        checks.whole_numbers(0, iterations=iterations)
        frames = checks.frames("source", source, self.size)
        if target is not None:
            frames = np.hstack([frames, checks.frames("target", target, self.size, len(frames))])
        name = "source" if target is None else "[source, target]"
        self.gmm.check_near(name, frames, FARTHEST_TO_ADAPT)
        return self.adapt_to_frames(frames, iterations)

    def adapt_to_frames(self, frames: np.ndarray, iterations: int) -> "Adapted":
        """EM on x, or on aligned [x, y]."""
        adapted = self.unadapted
        # Where the rows of a transform depend on each other, one solve does not reach the best.
        solves = 4 if self.method.is_constrained or self.gmm.groups == 1 else 1
        for _ in range(iterations if len(frames) else 0):
            statistics = self.statistics(frames, adapted.posteriors(frames)[0])
            for _ in range(solves):
                adapted = self.solve([statistics], adapted)
        return adapted


@dataclass(frozen=True, eq=False)
class Adapted:
    """A model that is adapted to one speaker, as `adapt` and `solve` give it."""

    model: AdaptableGmm
    means: np.ndarray  # (mixtures, size): where the mixtures now lie among the speaker's features
    # By the tree's node: the mixtures that it serves, and its transform.
    transforms: dict[int, tuple[np.ndarray, np.ndarray]] = field(default_factory=dict)

    @property
    def transform(self) -> np.ndarray:
        """The first transform, or the identity for a method that has none."""
        if not self.transforms:
            return identity(self.model.size)
        return next(iter(self.transforms.values()))[1]

    @property
    def feature_transform(self) -> np.ndarray | None:
        """What to apply to x before `source`, `joint` and `regression` see it."""
        single = self.model.method.is_constrained and len(self.transforms) == 1
        return self.transform if single else None

    @property
    def _stretches_covariances(self) -> bool:
        return self.model.method.is_constrained and len(self.transforms) > 1

    @cached_property
    def joint(self) -> Gmm:
        gmm = self.model.gmm
        size = self.model.size
        if self.feature_transform is not None:
            return gmm
        means = np.hstack([self.means, gmm.means[:, size:]])
        if not self._stretches_covariances:
            return gmm.with_means(means)
        # Several feature transforms are the same as full covariances (equation 6).
        covariances = dense(gmm.covariances)
        stretch = np.eye(2 * size)
        for mixtures, transform in self.transforms.values():
            stretch[:size, :size] = np.linalg.inv(transform[:, 1:])
            covariances[mixtures] = stretch @ covariances[mixtures] @ stretch.T
        return Gmm(gmm.weights, means, covariances[:, None])

    @cached_property
    def source(self) -> Gmm:
        if self._stretches_covariances:
            return self.joint.marginal(self.model.size)
        if self.feature_transform is not None:
            return self.model.source
        return self.model.source.with_means(self.means)

    @cached_property
    def regression(self) -> Regression:
        if self._stretches_covariances:
            return Regression.of(self.joint, self.model.size)
        regression = self.model.regression
        shift = multiply(regression.slopes, self.source.means - self.model.source.means)
        return replace(regression, offsets=regression.offsets - shift)

    def normalised(self, frames: np.ndarray) -> np.ndarray:
        """x, or [x, y], after any feature transform."""
        if self.feature_transform is None:
            return frames
        size = self.model.size
        return np.hstack([apply(self.feature_transform, frames[:, :size]), frames[:, size:]])

    @np.errstate(all="ignore")
    def posteriors(self, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For x or [x, y]: the posteriors, (frames, mixtures), and each frame's log likelihood."""
        frames = self.model.checked_frames(frames)
        gmm = self.source if frames.shape[1] == self.model.size else self.joint
        posteriors, log_likelihoods = gmm.posteriors(self.normalised(frames))
        if self.feature_transform is not None:
            log_likelihoods = log_likelihoods + np.linalg.slogdet(self.feature_transform[:, 1:])[1]
        return posteriors, log_likelihoods

    @checks.finite_result
    def predict(self, source: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each frame's mean and precision of y, both (frames, size)."""
        source = checks.frames("source", source, self.model.size)
        self.model.source.check_near("source", source, FARTHEST_TO_CONVERT)
        frames = self.normalised(source)
        return self.regression.predict(frames, self.source.posteriors(frames)[0])

    @checks.finite_result
    def convert(
        self, source: np.ndarray, gv: tuple[np.ndarray, np.ndarray] | None = None
    ) -> np.ndarray:
        """The target's most likely statics, (frames, size / 2), in the source's type.

        `gv`, from `livevc.mapping.gv.global_variance`, adds the likelihood of their variance.
        """
        # These load numba, which merely opening a voice must not.
        from livevc.mapping.gv import generate_with_gv
        from livevc.mapping.mlpg import generate

        predicted = self.predict(source)
        statics = generate(*predicted) if gv is None else generate_with_gv(*predicted, *gv)
        return statics.astype(np.float32) if np.asarray(source).dtype == np.float32 else statics
