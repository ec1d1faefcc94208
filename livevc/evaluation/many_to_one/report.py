"""The many-to-one experiment's tables and curves, and the paper's findings tested on them."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from livevc.evaluation.results import Result, write_results, write_table

OCCUPANCIES = (500, 1000, 2000, 4000, 8000)
TREE_METHODS = ("mllr+sat", "cmllr+sat")
KINDS = ("unsupervised", "supervised")
RESAMPLES = 4000


class Condition(NamedTuple):
    kind: str
    sentences: int
    occupancy: int | None = None  # of a regression tree's nodes; None for one transform

    def __str__(self) -> str:
        tree = f"-occupancy-{self.occupancy}" if self.occupancy else ""
        return f"{self.kind}-{self.sentences}{tree}"


Key: TypeAlias = tuple[str, Condition]
Scores: TypeAlias = dict[Key, np.ndarray]  # by method and condition: each test sentence's MCD


def _curve(keys: Collection[Key], kind: str) -> list[Condition]:
    """The conditions that ran with one transform, from the fewest sentences to the most."""
    return sorted({at for _, at in keys if at.kind == kind and at.occupancy is None})


def _sentences(conditions: Collection[Condition]) -> str:
    counts = " and ".join(str(at.sentences) for at in conditions)
    return "1 sentence" if counts == "1" else f"{counts} sentences"


def _findings(keys: Collection[Key]) -> dict[str, list[tuple[Key, Key]]]:
    """Each is the mean, over these pairs, of the first's MCD less the second's."""
    unsupervised, supervised = (_curve(keys, kind) for kind in KINDS)
    few, most = unsupervised[:2], unsupervised[-1:]
    findings = {}

    def gain(name: str, before: str, after: str, conditions: Collection[Condition]) -> None:
        findings[name] = [((before, at), (after, at)) for at in conditions]

    for plain, with_prior in (("mllr", "maplr+sat"), ("cmllr", "cmaplr+sat")):
        sat = f"{plain}+sat"
        gain(f"gain of SAT, {plain}", plain, sat, unsupervised)
        gain(f"gain of MAP at {_sentences(few)}, {sat}", sat, with_prior, few)
        gain(f"gain over si at {_sentences(most)}, {with_prior}", "si", with_prior, most)
        for single in (unsupervised[-1], supervised[-1]):
            findings[f"gain of a tree, {single.kind} {sat}"] = [
                ((sat, single), (sat, single._replace(occupancy=each))) for each in OCCUPANCIES
            ]
    gain("gain of mllr+sat over cmllr+sat", "cmllr+sat", "mllr+sat", unsupervised)
    gain("gain of supervised mllr+sat over sd", "sd", "mllr+sat", supervised[-1:])
    return findings


def bootstrap(differences: list[np.ndarray]) -> tuple[float, float | None, float | None]:
    """The mean and its 95% interval, resampling the speaker pairs and the sentences within each.

    One pair says nothing of how pairs differ, so it has no interval.
    """
    mean = float(np.mean([each.mean() for each in differences]))
    if len(differences) < 2:
        return mean, None, None
    random = np.random.default_rng(0)
    within = np.array(
        [random.choice(each, (RESAMPLES, len(each))).mean(axis=1) for each in differences]
    )
    drawn_pairs = random.integers(len(within), size=within.shape)
    means = np.take_along_axis(within, drawn_pairs, 0).mean(axis=0)
    low, high = np.percentile(means, [2.5, 97.5])
    return mean, float(low), float(high)


def _colours(keys: Collection[Key]) -> dict[str, str]:
    """A method has one colour with SAT and without."""
    families = list(dict.fromkeys(method.removesuffix("+sat") for method, _ in keys))
    return {method: f"C{families.index(method.removesuffix('+sat'))}" for method, _ in keys}


def _plot_curves(axes: Axes, values: Mapping[Key, float], kind: str) -> None:
    curve = _curve(values, kind)
    counts = [at.sentences for at in curve]
    for method, colour in _colours(values).items():
        if (method, curve[0]) in values:
            points = [values[method, at] for at in curve]
            axes.plot(counts, points, "o-" if "+" in method else ".--", color=colour, label=method)
    axes.set(title=kind.capitalize(), xlabel="Adaptation sentences", xscale="log")
    axes.set_xticks(counts, map(str, counts))
    axes.set_xticks([], minor=True)


def _plot_trees(axes: Axes, values: Mapping[Key, float]) -> None:
    names = [*map(str, OCCUPANCIES), "one transform"]
    for kind, style in zip(KINDS, ("o-", "s:"), strict=True):
        last = _curve(values, kind)[-1]
        conditions = [last._replace(occupancy=each) for each in (*OCCUPANCIES, None)]
        for method in TREE_METHODS:
            points = [values[method, at] for at in conditions]
            colour = _colours(values)[method]
            axes.plot(names, points, style, color=colour, label=f"{method}, {last}")
    axes.set(title="Regression tree", xlabel="Minimum occupancy (frames)")


def plot(values: Mapping[Key, float]) -> Figure:
    figure = Figure(figsize=(15, 5), layout="constrained")
    *curves, trees = figure.subplots(1, 3, sharey=True)
    for axes, kind in zip(curves, KINDS, strict=True):
        _plot_curves(axes, values, kind)
    _plot_trees(trees, values)
    unadapted = values["si", Condition(KINDS[0], 1)]
    curves[0].set(ylabel="MCD (dB)", ylim=(min(values.values()) - 0.05, unadapted + 0.5))
    for axes in (curves[1], trees):
        axes.legend(ncols=2, fontsize="small")
    return figure


def report(trials: Mapping[tuple[str, str], Scores], out: Path) -> list[Result]:
    """Write all the files. `trials` is by target and new speaker."""
    keys = list(next(iter(trials.values())))
    rows = [
        (*who, method, str(at), float(scores[method, at].mean()))
        for who, scores in trials.items()
        for method, at in keys
    ]
    write_table(out / "speakers.csv", ("target", "speaker", *Result._fields), rows)
    findings = []
    for name, pairs in _findings(keys).items():
        gains = [np.mean([own[a] - own[b] for a, b in pairs], axis=0) for own in trials.values()]
        findings.append((name, *bootstrap(gains)))
    write_table(out / "findings.csv", ("finding", "db", "low", "high"), findings)
    values = {key: float(np.mean([own[key].mean() for own in trials.values()])) for key in keys}
    results = [Result(method, str(at), value) for (method, at), value in values.items()]
    write_results(out, results, plot(values))
    return results
