"""Monophone HMMs: three states in a row for each phone, one Gaussian each, joined by a bigram.

    p(Z, q) = prod_t transitions[q[t-1], q[t]] N(Z[t]; means[q[t]], covariances[q[t]])

Any state may come first. Without labels the model runs as a loop over all phones. A label confines
its frame to that phone's states, and a phone that training never saw leaves the frame free.
Training alternates Viterbi alignment with re-estimation, from each phone cut in thirds.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from livevc.mapping.gmm import Gmm, estimate, to_groups, variance_floor
from livevc.mapping.sparse_posteriors import SparsePosteriors
from livevc.mapping.states import Mixtures
from livevc.native import kernel

STATES = 3
OTHER_PHONE = 1e-30  # not zero, so that a phone shorter than its states still has a path
UNSEEN_TRANSITION = 0.1  # added to the count of each transition that the topology allows


@kernel
def _sweep(transitions: np.ndarray, emissions: np.ndarray, priors: np.ndarray, best: bool) -> None:
    """Add to priors[1:] each state's share given the frames before, by all paths or the best."""
    for frame in range(1, len(emissions)):
        here = priors[frame]
        for state in range(len(here)):
            weight = priors[frame - 1, state] * emissions[frame - 1, state]
            onward = transitions[state]
            if best:
                for to in range(len(here)):
                    here[to] = max(here[to], weight * onward[to])
            else:
                for to in range(len(here)):
                    here[to] += weight * onward[to]
        scale = 1 / here.sum()
        for to in range(len(here)):
            here[to] *= scale


@kernel
def _trace(
    arrivals: np.ndarray,
    forward: np.ndarray,
    chances: np.ndarray,
    weights: np.ndarray,
    path: np.ndarray,
) -> None:
    """Walk back through `forward`, drawing each state by its chance, or with none, the best."""
    for frame in range(len(path) - 1, -1, -1):
        for state in range(len(weights)):
            onward = arrivals[path[frame + 1], state] if frame + 1 < len(path) else 1.0
            weights[state] = forward[frame, state] * onward
        left = chances[frame] * weights.sum() if len(chances) else np.inf
        choice = 0
        for state in range(len(weights)):
            left -= weights[state]
            if left < 0 or weights[state] > weights[choice]:
                choice = state
            if left < 0:
                break
        path[frame] = choice


def _priors(transitions: np.ndarray, emissions: np.ndarray, best: bool = False) -> np.ndarray:
    priors = np.zeros(emissions.shape)
    priors[0] = 1
    _sweep(np.ascontiguousarray(transitions), np.ascontiguousarray(emissions), priors, best)
    return priors


def topology(phones: int) -> np.ndarray:
    """Which transitions may happen, (states, states)."""
    allowed = np.kron(np.eye(phones), np.eye(STATES) + np.eye(STATES, k=1)).astype(bool)
    allowed[STATES - 1 :: STATES, ::STATES] = True
    return allowed


def _thirds(phones: np.ndarray) -> np.ndarray:
    """Which third of its run of one phone each frame lies in."""
    edges = np.flatnonzero(np.r_[True, phones[1:] != phones[:-1], True])
    return np.concatenate([np.arange(length) * STATES // length for length in np.diff(edges)])


@dataclass(frozen=True)
class PhoneHmm(Mixtures):
    """State 3 i + k is the kth of phone i. The GMM's weights are equal."""

    names: tuple[str, ...]
    transitions: np.ndarray  # (states, states), from a row to a column

    @classmethod
    def initial(
        cls, sequences: Sequence[np.ndarray], labels: Sequence[np.ndarray], groups: int
    ) -> "PhoneHmm":
        names = np.unique(np.concatenate(labels))
        paths = [STATES * np.searchsorted(names, each) + _thirds(each) for each in labels]
        return cls._along(tuple(names.tolist()), sequences, paths, groups)

    @classmethod
    def _along(
        cls,
        names: tuple[str, ...],
        sequences: Sequence[np.ndarray],
        paths: Sequence[np.ndarray],
        groups: int,
    ) -> "PhoneHmm":
        frames = np.vstack(sequences)
        states = np.concatenate(paths)
        size = STATES * len(names)
        members = frames.shape[1] // groups
        means = np.tile(frames.mean(axis=0, dtype=np.float64), (size, 1))
        scatter = np.zeros((size, groups, members, members))
        for state in np.unique(states):
            own = frames[states == state].astype(np.float64)
            means[state] = own.mean(axis=0)
            deviations = to_groups(own - means[state], groups).transpose(1, 2, 0).copy()
            scatter[state] = deviations @ deviations.mT
        # A rare state borrows enough of the pooled covariance to have one of full rank.
        borrowed = 2 * members
        scatter += borrowed * scatter.sum(axis=0) / len(frames)
        counts = np.bincount(states, minlength=size) + borrowed
        covariances = estimate(counts, means, scatter, variance_floor(frames)).covariances
        moves = np.full((size, size), UNSEEN_TRANSITION)
        for path in paths:
            np.add.at(moves, (path[:-1], path[1:]), 1)
        moves *= topology(len(names))
        gmm = Gmm(np.full(size, 1 / size), means, covariances)
        return cls(gmm, names, moves / moves.sum(axis=1, keepdims=True))

    def improved(
        self, sequences: Sequence[np.ndarray], labels: Sequence[np.ndarray | None]
    ) -> "PhoneHmm":
        paths = list(map(self.best_path, sequences, labels))
        return self._along(self.names, sequences, paths, self.gmm.groups)

    @cached_property
    def _phones(self) -> dict[str, tuple[slice, Gmm]]:
        phones = {}
        weights = np.full(STATES, 1 / STATES)
        for index, name in enumerate(self.names):
            own = slice(STATES * index, STATES * (index + 1))
            phones[name] = own, Gmm(weights, self.gmm.means[own], self.gmm.covariances[own])
        return phones

    def _emissions(self, frames: np.ndarray, phones: np.ndarray | None) -> np.ndarray:
        """Each state's density, (frames, states), up to a factor for each frame."""
        if phones is None:
            return self.gmm.posteriors(frames)[0].astype(np.float64)
        emissions = np.full((len(frames), len(self.transitions)), OTHER_PHONE)
        for name in np.unique(phones):
            states, gmm = self._phones.get(name, (slice(None), self.gmm))
            emissions[phones == name, states] = gmm.posteriors(frames[phones == name])[0]
        return emissions

    def posteriors(self, frames: np.ndarray, phones: np.ndarray | None) -> np.ndarray:
        emissions = self._emissions(frames, phones)
        shares = _priors(self.transitions, emissions) * emissions
        shares *= _priors(self.transitions.T, emissions[::-1])[::-1]
        return (shares / shares.sum(axis=1, keepdims=True)).astype(np.float32)

    def sparse_posteriors(self, frames: np.ndarray, phones: np.ndarray | None) -> SparsePosteriors:
        return SparsePosteriors.of(frames, self.posteriors(frames, phones))

    def draw_paths(
        self, frames: np.ndarray, phones: np.ndarray | None, chances: np.ndarray
    ) -> np.ndarray:
        emissions = self._emissions(frames, phones)
        forward = _priors(self.transitions, emissions, best=not chances.size) * emissions
        arrivals = self.transitions.T.copy()
        paths = np.empty((len(chances), len(frames)), np.int64)
        for row, path in zip(np.ascontiguousarray(chances), paths, strict=True):
            _trace(arrivals, forward, row, np.empty(len(arrivals)), path)
        return paths

    def best_path(self, frames: np.ndarray, phones: np.ndarray | None) -> np.ndarray:
        return self.draw_paths(frames, phones, np.empty((1, 0)))[0]
