"""The GMM's stage of the kernel: one frame's features to a mean and precision for MLPG.

It runs one form of model: a feature transform, a diagonal GMM for the posteriors, and a diagonal
regression and precision for each mixture. Adaptation only fills in these arrays.
"""

import numpy as np

from livevc.adaptation import Adapted
from livevc.constants import FEATURES, MOST_MIXTURES
from livevc.mapping.regression import Rows
from livevc.mapping.sparse_posteriors import NEGLIGIBLE
from livevc.native import Structure, floats, kernel, structure
from livevc.native.vectors import add_rows, copy, fill

MAPPING = structure(
    log_peaks=floats(MOST_MIXTURES),
    means=floats(FEATURES, MOST_MIXTURES),
    half_precisions=floats(FEATURES, MOST_MIXTURES),
    # Each mixture's terms of P and of h, as `mapping.regression` lays them out.
    regressions=floats(MOST_MIXTURES, 3 * FEATURES),
    transform=floats(1 + FEATURES, FEATURES),
    transforms_features=np.bool_,
    mixtures=np.int64,
)
MAPPING_STATE = structure(
    scores=floats(MOST_MIXTURES),
    features=floats(FEATURES),
    posterior=floats(1),
    sums=floats(3 * FEATURES),
    means=floats(FEATURES),
    precisions=floats(FEATURES),
)


def load_mapping(mapping: Structure, adapted: Adapted) -> None:
    source = adapted.source
    transform = adapted.feature_transform
    mapping["transforms_features"] = transform is not None
    if transform is not None:
        mapping["transform"] = transform.T
    mixtures = mapping["mixtures"] = len(source.weights)
    mapping["log_peaks"][:mixtures] = source.log_peaks
    mapping["means"][:, :mixtures] = source.means.T
    mapping["half_precisions"][:, :mixtures] = source.precisions[..., 0, 0].T / 2
    terms = np.concatenate(Rows.of(adapted.regression).tables(), axis=1)
    mapping["regressions"][:mixtures] = terms.reshape(mixtures, -1)


def load_no_mapping(mapping: Structure) -> None:
    """One mixture that always gives zeros, for a voice whose cepstra are mapped elsewhere."""
    mapping["transforms_features"] = False
    mapping["mixtures"] = 1
    mapping["half_precisions"] = 0
    mapping["regressions"][0] = np.repeat([1, 0, 0], FEATURES)


@kernel
def map_frame(mapping: Structure, state: Structure, heard: np.ndarray) -> None:
    """Set `state.means` and `state.precisions`, as `Adapted.predict` would."""
    if mapping.transforms_features:
        copy(mapping.transform[0], state.features)
        add_rows(heard[:FEATURES], mapping.transform[1:], state.features)
    else:
        copy(heard[:FEATURES], state.features)
    features = state.features
    scores = state.scores[: mapping.mixtures]
    copy(mapping.log_peaks[: mapping.mixtures], scores)
    for feature in range(FEATURES):
        value = features[feature]
        means = mapping.means[feature]
        halves = mapping.half_precisions[feature]
        for mixture in range(len(scores)):
            scores[mixture] -= (value - means[mixture]) ** 2 * halves[mixture]
    best = scores[0]
    for score in scores:
        best = max(best, score)
    total = 0.0
    fill(state.sums, 0.0)
    for mixture in range(len(scores)):
        if scores[mixture] >= best - NEGLIGIBLE:
            state.posterior[0] = np.exp(scores[mixture] - best)
            total += state.posterior[0]
            add_rows(state.posterior, mapping.regressions[mixture:], state.sums)
    for index in range(FEATURES):
        pull = state.sums[FEATURES + index] + state.sums[2 * FEATURES + index] * features[index]
        state.means[index] = pull / state.sums[index]
        state.precisions[index] = state.sums[index] / np.float32(total)
