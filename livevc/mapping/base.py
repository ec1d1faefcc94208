"""How the models train and map, with `fit` and `predict` in scikit-learn's manner.

Sources and targets are lists of static features, each (frames, size); the models add the deltas.
Labels are a list too, with a phone's name for each frame of each source.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np

from livevc.errors import LivevcError
from livevc.mapping import checks
from livevc.mapping.distance import distance_weights
from livevc.mapping.estimates import ESTIMATES, Fitted
from livevc.mapping.likelihood import conditional_likelihood
from livevc.mapping.pairing import first_pairing, warp_onto
from livevc.mapping.regression import Regression, Rows
from livevc.mapping.scaling import Scaling
from livevc.mapping.serialisation import pack
from livevc.mapping.states import Mixtures
from livevc.mapping.trajectory import LOOSE, PRIOR_FRAMES, STEPS, train_regression
from livevc.mapping.windows import DELTA_DELTA, Windows, check_windows, frozen, with_dynamics
from livevc.progress import Progress, quiet, track

Sequences: TypeAlias = Sequence[np.ndarray]
Labels: TypeAlias = Sequence[Collection[str]] | None
Phones: TypeAlias = Sequence[np.ndarray | None]

COVARIANCES = ("full", "per-feature", "diagonal")
FARTHEST_SOURCE = 1e8  # standard deviations; a value beyond is a marker, or in other units


@dataclass(kw_only=True, eq=False)
class Mapper:
    """What all six share: a joint model of source and target frames, and its training."""

    name: ClassVar[str]
    kind: ClassVar[type[Mixtures]] = Mixtures
    covariance: str = "full"
    windows: Windows = DELTA_DELTA
    iterations: int = 15
    align: bool = False
    realignments: int = 2
    seed: int = 0
    fitted_: Fitted | None = field(default=None, init=False, repr=False)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self) if each.init}

    def set_params(self, **settings: Any) -> Self:
        for name, value in settings.items():
            checks.one_of(self.get_params(), setting=name)
            setattr(self, name, value)
        return self

    def fit(
        self,
        sources: Sequences,
        targets: Sequences,
        labels: Labels = None,
        *,
        progress: Progress = quiet,
    ) -> Self:
        self.fitted_ = self._fit_frames(sources, targets, labels, progress)
        return self

    @checks.finite_result
    def predict(self, sources: Sequences, labels: Labels = None) -> list[np.ndarray]:
        """The target's statics for each source, (frames, target size)."""
        features = self._features(self.fitted, sources)
        pairs = zip(features, self._phones(labels, features), strict=True)
        return [self._map(self.fitted, own, phones) for own, phones in pairs]

    def to_arrays(self) -> dict[str, np.ndarray]:
        """The settings and the fitted model as numeric arrays, for `from_arrays`."""
        return pack(self.name, self.get_params(), self.fitted)

    def check_settings(self) -> None:
        checks.one_of(COVARIANCES, covariance=self.covariance)
        check_windows(self.windows)
        checks.whole_numbers(1, iterations=self.iterations)
        checks.whole_numbers(0, realignments=self.realignments, seed=self.seed)

    @property
    def fitted(self) -> Fitted:
        if self.fitted_ is None:
            raise LivevcError(f"This {type(self).__name__} is not fitted; call fit first.")
        return self.fitted_

    @checks.finite_result
    def _fit_frames(
        self, sources: Sequences, targets: Sequences, labels: Labels, progress: Progress
    ) -> Fitted:
        sources, targets = self._checked_pairs(sources, targets)
        phones = self._phones(labels, sources)
        groups = self._groups(sources[0], targets[0])
        of_source, of_target = Scaling.of("sources", sources), Scaling.of("targets", targets)
        sources = of_source.standardise(sources)
        targets = of_target.standardise(targets)
        features = [with_dynamics(each, self.windows) for each in sources]

        def conditioned(joint: Mixtures) -> Fitted:
            size = features[0].shape[1]
            regression = Regression.of(joint.gmm, size)
            return Fitted(joint.marginal(size), regression, frozen(self.windows))

        paired: Sequences = targets
        if self.align:
            weights = distance_weights(np.vstack(targets))
            paired = [first_pairing(*pair, weights) for pair in zip(sources, targets, strict=True)]
        frames = self._joined(features, paired)
        joint = self._initial(frames, phones, groups)
        stages = np.array_split(range(self.iterations), self.realignments + 1 if self.align else 1)
        realign_at = {stage[0] for stage in stages[1:] if len(stage)}
        for iteration in track(progress, "Fitting the frames", range(self.iterations)):
            if iteration in realign_at:
                paired = self._realigned(conditioned(joint), features, targets, phones)
                frames = self._joined(features, paired)
            joint = joint.improved(frames, phones)
        return conditioned(joint).restored(of_source, of_target)

    def _checked_sources(self, model: Fitted, sources: Sequences) -> Sequences:
        self.check_settings()
        sources = checks.sequences("sources", sources, model.source_size)
        for index, each in enumerate(sources):
            model.states.gmm.check_near(f"sources[{index}]", each, FARTHEST_SOURCE)
        return sources

    def _features(self, model: Fitted, sources: Sequences) -> list[np.ndarray]:
        sources = self._checked_sources(model, sources)
        return [with_dynamics(each, model.windows) for each in sources]

    def _checked_pairs(
        self, sources: Sequences, targets: Sequences, target_size: int | None = None
    ) -> tuple[Sequences, Sequences]:
        self.check_settings()
        sources = checks.sequences("sources", sources)
        targets = checks.sequences("targets", targets, target_size)
        checks.same_count("targets", targets, sources)
        if not self.align:
            checks.same_lengths("targets", targets, sources, "align them, or pass align=True")
        return sources, targets

    def _groups(self, source: np.ndarray, target: np.ndarray) -> int:
        if self.covariance == "full":
            return 1
        if source.shape[1] != target.shape[1]:
            raise LivevcError(
                f"A {self.covariance} covariance pairs each source feature with a target one, but "
                f'the sizes are {source.shape[1]} and {target.shape[1]}; use covariance="full".'
            )
        return source.shape[1] * (len(self.windows) if self.covariance == "diagonal" else 1)

    def _phones(self, labels: Labels, sources: Sequences) -> Phones:
        return [None] * len(sources) if labels is None else checks.labels(labels, sources)

    def _joined(self, features: Sequences, paired: Sequences) -> Sequences:
        return [
            np.hstack([ours, with_dynamics(theirs, self.windows)], dtype=np.float32)
            for ours, theirs in zip(features, paired, strict=True)
        ]

    def _realigned(
        self, model: Fitted, features: Sequences, targets: Sequences, phones: Phones
    ) -> Sequences:
        scaling = Scaling.of("targets", targets)
        weights = distance_weights(np.vstack(scaling.standardise(targets))) / scaling.units
        return [
            warp_onto(self._map(model, ours, own), theirs, weights)
            for ours, theirs, own in zip(features, targets, phones, strict=True)
        ]

    def _initial(self, frames: Sequences, phones: Phones, groups: int) -> Mixtures:
        raise NotImplementedError

    def _map(self, model: Fitted, features: np.ndarray, phones: np.ndarray | None) -> np.ndarray:
        raise NotImplementedError


@dataclass(kw_only=True, eq=False)
class DynamicMapper(Mapper):
    """Maps a whole sequence at once, under the constraint between statics and deltas."""

    estimate: str = "map"
    draws: int = 32

    def check_settings(self) -> None:
        super().check_settings()
        checks.one_of(ESTIMATES, estimate=self.estimate)
        checks.whole_numbers(1, draws=self.draws)

    @checks.finite_result
    def score(self, sources: Sequences, targets: Sequences, labels: Labels = None) -> float:
        """The conditional trajectory log likelihood of the targets, for an average frame."""
        model = self.fitted
        sources, targets = self._checked_pairs(sources, targets, model.target_size)
        phones = self._phones(labels, sources)
        features = self._features(model, sources)
        paired = self._realigned(model, features, targets, phones) if self.align else targets
        weightings = list(map(model.states.sparse_posteriors, features, phones))
        total, _ = conditional_likelihood(
            Rows.of(model.regression), weightings, paired, model.windows
        )
        return float(total / sum(map(len, features)))

    def _map(self, model: Fitted, features: np.ndarray, phones: np.ndarray | None) -> np.ndarray:
        return model.trajectory(features, phones, self.estimate, self.draws, self.seed)


@dataclass(kw_only=True, eq=False)
class TrajectoryMapper(DynamicMapper):
    """Is also trained under that constraint."""

    likelihood: str = "conditional"
    posteriors: str = "source"
    steps: int = STEPS
    prior_frames: float = PRIOR_FRAMES
    precision_limit: float = LOOSE

    def check_settings(self) -> None:
        super().check_settings()
        checks.one_of(("conditional", "joint"), likelihood=self.likelihood)
        checks.one_of(("source", "labelled-source", "pair"), posteriors=self.posteriors)
        checks.whole_numbers(0, steps=self.steps)
        checks.at_least(0, prior_frames=self.prior_frames)
        checks.at_least(0.001, precision_limit=self.precision_limit)

    def fit(
        self,
        sources: Sequences,
        targets: Sequences,
        labels: Labels = None,
        *,
        progress: Progress = quiet,
        start: Mapper | None = None,
    ) -> Self:
        """Fit the frame-level model, or take `start`'s, and then train it on trajectories."""
        self.check_settings()
        model = start.fitted if start else self._fit_frames(sources, targets, labels, progress)
        if type(model.states) is not self.kind or model.windows != frozen(self.windows):
            raise LivevcError(f"{self.name} must start from its own kind of model and windows.")
        self.fitted_ = self._fit_trajectories(model, sources, targets, labels, progress)
        return self

    @checks.finite_result
    def _fit_trajectories(
        self,
        start: Fitted,
        sources: Sequences,
        targets: Sequences,
        labels: Labels,
        progress: Progress,
    ) -> Fitted:
        sources, targets = self._checked_pairs(sources, targets, start.target_size)
        sources = self._checked_sources(start, sources)
        phones = self._phones(None if self.posteriors == "source" else labels, sources)
        of_source, of_target = Scaling.of("sources", sources), Scaling.of("targets", targets)
        model = start.restored(of_source.inverse(), of_target.inverse())
        features = [with_dynamics(each, model.windows) for each in of_source.standardise(sources)]
        targets = of_target.standardise(targets)
        paired = self._realigned(model, features, targets, phones) if self.align else targets
        if self.posteriors == "pair":
            posteriors = map(model.joint().posteriors, self._joined(features, paired), phones)
        else:
            posteriors = map(model.states.posteriors, features, phones)
        trained = train_regression(
            model.regression,
            features,
            list(posteriors),
            paired,
            windows=model.windows,
            steps=self.steps,
            prior_frames=self.prior_frames,
            precision_limit=self.precision_limit,
            source=model.states.gmm if self.likelihood == "joint" else None,
            realign=lambda so_far: self._realigned(
                replace(model, regression=so_far), features, targets, phones
            ),
            realignments=self.realignments if self.align else 0,
            progress=progress,
        )
        restored = replace(model, regression=trained).restored(of_source, of_target)
        return replace(start, regression=restored.regression)
