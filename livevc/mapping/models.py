"""The six models of the trajectory paper, and how a stored one comes back."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from livevc.errors import LivevcError
from livevc.mapping import checks
from livevc.mapping.base import DynamicMapper, Labels, Mapper, Phones, Sequences, TrajectoryMapper
from livevc.mapping.estimates import Fitted
from livevc.mapping.gmm import initial_gmm
from livevc.mapping.hmm import STATES, PhoneHmm
from livevc.mapping.serialisation import read_header, unpack
from livevc.mapping.states import Mixtures
from livevc.mapping.windows import STATIC, Windows, frozen

FRAMES_FOR_A_MIXTURE = 10


def _need_frames(sequences: Sequences, count: int, what: str, advice: str) -> None:
    frames = sum(map(len, sequences))
    if frames < count * FRAMES_FOR_A_MIXTURE:
        raise LivevcError(
            f"{count} {what} need {count * FRAMES_FOR_A_MIXTURE} frames, and there are {frames}; "
            f"add data or use {advice}."
        )


@dataclass(kw_only=True, eq=False)
class _GmmMapper(Mapper):
    mixtures: int = 16

    def _initial(self, frames: Sequences, phones: Phones, groups: int) -> Mixtures:
        checks.whole_numbers(1, mixtures=self.mixtures)
        _need_frames(frames, self.mixtures, "mixtures", "fewer mixtures")
        return Mixtures(initial_gmm(np.vstack(frames), self.mixtures, groups, self.seed))


@dataclass(kw_only=True, eq=False)
class CompleteGmm(_GmmMapper):
    """Maps statics and deltas together, frame by frame, by MMSE."""

    name = "gmm-complete"

    @checks.finite_result
    def predict_complete(self, sources: Sequences) -> list[np.ndarray]:
        """The mapped statics and the mapped deltas, (frames, windows * target size)."""
        return [self.fitted.frame_means(each) for each in self._features(self.fitted, sources)]

    def _map(self, model: Fitted, features: np.ndarray, phones: np.ndarray | None) -> np.ndarray:
        return model.frame_means(features)[:, : model.target_size]


@dataclass(kw_only=True, eq=False)
class StaticGmm(CompleteGmm):
    """Maps statics alone, frame by frame, by MMSE."""

    name = "gmm-static"
    windows: Windows = field(default=STATIC, init=False, repr=False)


@dataclass(kw_only=True, eq=False)
class DynamicGmm(DynamicMapper, _GmmMapper):
    """A joint GMM of statics and deltas, mapped by MLPG."""

    name = "gmm-dynamic"


@dataclass(kw_only=True, eq=False)
class DynamicHmm(DynamicMapper):
    """Joint monophone HMMs, mapped by MLPG. `fit` needs labels; `predict` uses them if given."""

    name = "hmm-dynamic"
    kind = PhoneHmm
    iterations: int = 6

    def predict(self, sources: Sequences, labels: Labels = None) -> list[np.ndarray]:
        states = self.fitted.states
        if labels is not None and isinstance(states, PhoneHmm):
            given = {phone for each in checks.labels(labels, sources) for phone in each}
            if given.isdisjoint(states.names):
                raise LivevcError(
                    f"The model knows none of these labels; use its own: {' '.join(states.names)}."
                )
        return super().predict(sources, labels)

    def _initial(self, frames: Sequences, phones: Phones, groups: int) -> Mixtures:
        labels = [each for each in phones if each is not None]
        if not labels:
            raise LivevcError("An HMM trains from phone labels; pass labels, or use a GMM.")
        states = STATES * len(np.unique(np.concatenate(labels)))
        _need_frames(frames, states, "states", "fewer phones")
        return PhoneHmm.initial(frames, labels, groups)


@dataclass(kw_only=True, eq=False)
class TrajectoryGmm(TrajectoryMapper, DynamicGmm):
    """A `DynamicGmm` whose regressions and precisions are trained on whole trajectories."""

    name = "trajectory-gmm"


@dataclass(kw_only=True, eq=False)
class TrajectoryHmm(TrajectoryMapper, DynamicHmm):
    """The same for a `DynamicHmm`."""

    name = "trajectory-hmm"
    iterations: int = DynamicHmm.iterations


MODELS: dict[str, type[Mapper]] = {
    model.name: model
    for model in (StaticGmm, CompleteGmm, DynamicGmm, DynamicHmm, TrajectoryGmm, TrajectoryHmm)
}


def from_arrays(arrays: Mapping[str, np.ndarray]) -> Mapper:
    """The fitted model whose `to_arrays` gave these."""
    try:
        header = read_header(arrays)
        model = MODELS[header["model"]](**header["settings"])
        model.check_settings()
        model.windows = frozen(model.windows)
        model.fitted_ = unpack(arrays, model.kind, model.windows)
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError) as error:
        reason = f"it lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise LivevcError(f"The mapping model is damaged ({reason}); train it again.") from error
    return model
