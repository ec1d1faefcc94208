"""The experiments of Hayashida et al.: every adaptation method against the amount of speech.

The corpus has `train/`, `adapt/` and `test/`, with a folder for each speaker, and one name for
each sentence. The new speakers are those of `adapt/`, and the targets the others of `test/`.
Features are the paper's: WORLD's c1 to c24 with deltas, of the frames within 20 dB of the mean.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, product
from pathlib import Path
from typing import TypeAlias

import numpy as np

from livevc.adaptation import AdaptableGmm, Adapted, Method, fit_adaptable, fit_joint_gmm
from livevc.adaptation.training import fit_adaptables
from livevc.constants import MAPPED
from livevc.errors import LivevcError
from livevc.evaluation.many_to_one.report import (
    OCCUPANCIES,
    TREE_METHODS,
    Condition,
    Scores,
    report,
)
from livevc.evaluation.results import Result
from livevc.mapping.dtw import align, distortion
from livevc.mapping.gmm import Gmm
from livevc.mapping.mlpg import with_deltas
from livevc.progress import Progress, in_parallel, one_thread
from livevc.training.speech import read_sentence, sentences_in
from livevc.training.world import analyse

COUNTS = (1, 2, 4, 8, 16, 31)  # of adaptation sentences
PRESTORED_SENTENCES = 50
MIXTURES = 128
ALIGNING_MIXTURES = 16
FRAMES_FOR_A_MIXTURE = 300
REALIGNMENTS = 2
EM_STEPS = 3
METHODS = (
    *(
        Method(name, sat)
        for names in (("mllr", "maplr"), ("cmllr", "cmaplr"))
        for sat in (False, True)
        for name in names
    ),
    *map(Method, ("eigenvoice", "map-eigenvoice", "selection")),
)

Pairs: TypeAlias = Sequence[tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class Trial:
    """One target's models, a new speaker's sentences, and the target's where they are needed."""

    models: dict[str, AdaptableGmm]
    unpaired: list[np.ndarray]
    pairs: Pairs
    tests: Pairs


def counts_up_to(sentences: int) -> list[int]:
    """The points of a curve, which ends at all the sentences that there are."""
    return [*(count for count in COUNTS if count < sentences), sentences]


def _features(path: Path) -> np.ndarray:
    analysis = analyse(read_sentence(path), with_aperiodicity=False)
    return with_deltas(analysis.sounds[:, :MAPPED])[analysis.loud]


def _speakers(folder: Path) -> dict[str, dict[str, Path]]:
    if not folder.is_dir():
        raise LivevcError(f"{folder} is missing; the corpus needs train, adapt and test folders.")
    return {each.name: sentences_in(each) for each in sorted(folder.glob("[!.]*")) if each.is_dir()}


def _shared(source: dict[str, Path], target: dict[str, Path]) -> list[tuple[Path, Path]]:
    pairs = [(path, target[name]) for name, path in source.items() if name in target]
    if not pairs:
        folders = " and ".join(str(next(iter(each.values())).parent) for each in (source, target))
        raise LivevcError(f"{folders} share no file name; give the same sentence the same name.")
    return pairs


def _joined(pairs: Pairs, model: Adapted | None) -> np.ndarray:
    """[x, y] along DTW's path from the converted source, or from the source less its mean."""
    sources, targets = map(np.vstack, zip(*pairs, strict=True))
    shift = targets.mean(axis=0) - sources.mean(axis=0)
    rows = []
    for x, y in pairs:
        ours, theirs = align(model.convert(x) if model else (x + shift)[:, :MAPPED], y[:, :MAPPED])
        rows.append(np.hstack([x[ours], y[theirs]]))
    return np.vstack(rows)


def _fit_gmm(speakers: Sequence[np.ndarray], most_mixtures: int) -> Gmm:
    affordable = max(1, sum(map(len, speakers)) // FRAMES_FOR_A_MIXTURE)
    return fit_joint_gmm(speakers, min(most_mixtures, affordable))


def _speaker_dependent(pairs: Pairs, most_mixtures: int) -> tuple[Adapted, np.ndarray]:
    """An SD-GMM by repeated DTW, and the alignment that it was fitted to."""
    model = None
    for _ in range(REALIGNMENTS + 1):
        joint = _joined(pairs, model)
        model = fit_adaptable(_fit_gmm([joint], most_mixtures), [joint], Method("none")).unadapted
    assert model is not None
    return model, joint


def _models(prestored: Sequence[Pairs]) -> dict[str, AdaptableGmm]:
    with one_thread():
        speakers = [_speaker_dependent(pairs, ALIGNING_MIXTURES)[1] for pairs in prestored]
        gmm = _fit_gmm(speakers, MIXTURES)
        si, *adaptable = fit_adaptables(gmm, speakers, [Method("none"), *METHODS])
    return {"si": si} | {model.method.label: model for model in adaptable}


def _score_trial(trial: Trial) -> Scores:
    """Each test sentence's MCD, by method and condition."""

    def score(model: Adapted) -> np.ndarray:
        return np.array([distortion(model.convert(x), y[:, :MAPPED]) for x, y in trial.tests])

    def score_methods(at: Condition, x: np.ndarray, y: np.ndarray | None, last: bool) -> None:
        for name, model in trial.models.items():
            scores[name, at] = unadapted if name == "si" else score(model.adapt(x, y, EM_STEPS))
            for occupancy in OCCUPANCIES if last and name in TREE_METHODS else ():
                tree = replace(model, method=replace(model.method, min_occupancy=occupancy))
                scores[name, at._replace(occupancy=occupancy)] = score(tree.adapt(x, y, EM_STEPS))

    scores: Scores = {}
    si = trial.models["si"].unadapted
    with one_thread():
        unadapted = score(si)
        for count in counts_up_to(len(trial.unpaired)):
            x = np.vstack(trial.unpaired[:count])
            score_methods(Condition("unsupervised", count), x, None, count == len(trial.unpaired))
        for count in counts_up_to(len(trial.pairs)):
            at = Condition("supervised", count)
            x, y = np.hsplit(_joined(trial.pairs[:count], si), 2)
            score_methods(at, x, y, count == len(trial.pairs))
            scores["sd", at] = score(_speaker_dependent(trial.pairs[:count], MIXTURES)[0])
    return scores


def run(corpus: Path, out: Path, jobs: int, progress: Progress) -> list[Result]:
    train, adapt, test = (_speakers(corpus / part) for part in ("train", "adapt", "test"))
    new = [name for name in adapt if name in test]
    train = {name: sentences for name, sentences in train.items() if name not in new}
    targets = [name for name in test if name in train]
    if not targets or not new or len(train) < 3:
        raise LivevcError(
            f"{corpus} needs three speakers in train/ who are not in adapt/, "
            "and in test/ one of them and one from adapt/."
        )
    prestored = {
        target: [
            _shared(own, train[target])[:PRESTORED_SENTENCES]
            for name, own in train.items()
            if name != target
        ]
        for target in targets
    }
    speaker_pairs = list(product(targets, new))
    paired = {(target, name): _shared(adapt[name], train[target]) for target, name in speaker_pairs}
    tests = {(target, name): _shared(test[name], test[target]) for target, name in speaker_pairs}
    # A row is the mean over all the speakers, so each gives the same number of sentences.
    most_unpaired = min(COUNTS[-1], *(len(adapt[name]) for name in new))
    most_paired = min(COUNTS[-1], *map(len, paired.values()))
    unpaired = {name: list(adapt[name].values())[-most_unpaired:] for name in new}
    paired = {who: pairs[:most_paired] for who, pairs in paired.items()}

    all_pairs = chain(*chain(*prestored.values()), *paired.values(), *tests.values())
    paths = sorted(set(chain(*all_pairs, *unpaired.values())))
    analysed = in_parallel(_features, paths, jobs, progress, "Analysing")
    features = dict(zip(paths, analysed, strict=True))

    def loaded(pairs: Sequence[tuple[Path, Path]]) -> Pairs:
        return [(features[source], features[target]) for source, target in pairs]

    training = [list(map(loaded, speakers)) for speakers in prestored.values()]
    models = in_parallel(_models, training, jobs, progress, "Training")
    trials = [
        Trial(
            models[targets.index(target)],
            [features[path] for path in unpaired[name]],
            loaded(paired[target, name]),
            loaded(tests[target, name]),
        )
        for target, name in speaker_pairs
    ]
    scores = in_parallel(_score_trial, trials, jobs, progress, "Adapting and converting")
    return report(dict(zip(speaker_pairs, scores, strict=True)), out)
