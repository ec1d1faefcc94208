"""What the trajectory paper's experiments share: fitting each method, and choosing its settings.

Every candidate is fitted on the training split, and the best on the development split is kept.
A trajectory model starts from the dynamic model that won there.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from livevc.evaluation.results import Result, write_table
from livevc.mapping import MODELS, CompleteGmm, Mapper, TrajectoryGmm, TrajectoryHmm, with_dynamics
from livevc.progress import Progress, in_parallel

NONE = "none"  # the method that leaves the source as it is
SETTINGS_FILE = "settings.csv"
FRAMES_FOR_A_MIXTURE = 100  # a corpus with fewer gets fewer mixtures


class Pairs(NamedTuple):
    sources: Sequence[np.ndarray]
    targets: Sequence[np.ndarray]
    labels: Sequence[np.ndarray] | None = None


@dataclass(frozen=True)
class ModelSet:
    """One kind of model, fitted once for each training condition."""

    models: Sequence[Mapper]

    def predict(self, sources: Sequence[np.ndarray], complete: bool = False) -> list[np.ndarray]:
        """Map each source with the model that finds it likeliest; `complete` adds the deltas."""
        mapped = []
        for source, choice in zip(sources, self._likeliest(sources), strict=True):
            model = self.models[choice]
            if complete and model.name == CompleteGmm.name and isinstance(model, CompleteGmm):
                mapped += model.predict_complete([source])
            else:
                mapped += model.predict([source])
        return mapped

    def _likeliest(self, sources: Sequence[np.ndarray]) -> np.ndarray:
        if len(self.models) == 1:
            return np.zeros(len(sources), int)
        features = np.vstack([with_dynamics(each, self.models[0].windows) for each in sources])
        starts = np.cumsum([0, *map(len, sources[:-1])])
        scores = [model.fitted.states.gmm.posteriors(features)[1] for model in self.models]
        return np.add.reduceat(scores, starts, axis=1, dtype=np.float64).argmax(axis=0)


def new_model(name: str, settings: Mapping[str, Any]) -> Mapper:
    """The model with those of the settings that it has."""
    model = MODELS[name]()
    return model.set_params(**{key: settings[key] for key in model.get_params() if key in settings})


def fit_one(job: tuple[Mapper, Pairs, Mapper | None]) -> Mapper:
    model, pairs, start = job
    if isinstance(model, TrajectoryGmm | TrajectoryHmm):
        return model.fit(*pairs, start=start)
    if start is not None:  # gmm-complete is gmm-dynamic's model, mapped another way
        model.fitted_ = start.fitted_
        return model
    return model.fit(*pairs)


@dataclass(frozen=True)
class Search:
    conditions: Sequence[Pairs]
    settings: Mapping[str, Any]  # the same for every candidate
    mixtures: Sequence[int]
    trajectories: Sequence[Mapping[str, Any]]  # the candidates for trajectory training
    jobs: int
    progress: Progress

    def _fit(
        self, name: str, candidates: Sequence[tuple[Mapping[str, Any], ModelSet | None]]
    ) -> list[ModelSet]:
        """A method for each candidate, which is its own settings and what it starts from."""
        work = []
        for settings, start in candidates:
            for index, pairs in enumerate(self.conditions):
                model = new_model(name, {**self.settings, **settings})
                work.append((model, pairs, start.models[index] if start else None))
        models = in_parallel(fit_one, work, self.jobs, self.progress, f"Training {name}")
        count = len(self.conditions)
        return [ModelSet(models[first : first + count]) for first in range(0, len(models), count)]

    def best_methods(self, development_error: Callable[[ModelSet], float]) -> dict[str, ModelSet]:
        """Each method by name. There are HMMs only if there are labels."""

        def best(methods: Sequence[ModelSet]) -> ModelSet:
            return min(methods, key=development_error) if len(methods) > 1 else methods[0]

        frames = min(sum(map(len, pairs.sources)) for pairs in self.conditions)
        most = max(1, frames // FRAMES_FOR_A_MIXTURE)
        counts = sorted({min(each, most) for each in self.mixtures})
        sizes = [({"mixtures": count}, None) for count in counts]
        static = self._fit("gmm-static", sizes)
        dynamic = self._fit("gmm-dynamic", sizes)
        from_dynamic = [(each.models[0].get_params(), each) for each in dynamic]
        complete = self._fit("gmm-complete", from_dynamic)
        chosen = {
            "gmm-static": best(static),
            "gmm-complete": best(complete),
            "gmm-dynamic": best(dynamic),
        }
        if self.conditions[0].labels is not None:
            chosen["hmm-dynamic"] = self._fit("hmm-dynamic", [({}, None)])[0]
        for kind in ("gmm", "hmm"):
            if start := chosen.get(f"{kind}-dynamic"):
                inherited = start.models[0].get_params()
                candidates = [({**inherited, **each}, start) for each in self.trajectories]
                chosen[f"trajectory-{kind}"] = best(self._fit(f"trajectory-{kind}", candidates))
        return chosen


def write_settings(folder: Path, methods: Mapping[str, ModelSet]) -> None:
    rows = [
        (name, *setting)
        for name, method in methods.items()
        for setting in method.models[0].get_params().items()
    ]
    write_table(folder / SETTINGS_FILE, ("method", "setting", "value"), rows)


def plot_bars(axes: Axes, results: Sequence[Result], condition: str, measure: str) -> None:
    shown = [result for result in results if result.condition == condition]
    bars = axes.barh([each.method for each in shown], [each.value for each in shown])
    axes.bar_label(bars, fmt="%.3f", padding=3)
    axes.margins(x=0.3)
    axes.invert_yaxis()
    axes.set_xlabel(measure)
