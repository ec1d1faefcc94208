"""A small recogniser of isolated words at 8 kHz, after AURORA-2's, on hmmlearn's HMMs."""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import dct, rfft

from livevc.errors import missing_extra

try:
    from hmmlearn.hmm import GaussianHMM
except ImportError as error:
    raise missing_extra("hmmlearn", "recogniser") from error

RATE = 8_000
WINDOW, STEP, POINTS = 200, 80, 256  # samples
BANDS = 23
CEPSTRA = 12
LOWEST_HERTZ = 64
STATES = 18  # 16 for the word, between two for silence
# Of each feature's variance. Without it, silence is so narrow that no mapped frame can match it.
VARIANCE_FLOOR = 0.3
# The slope and the curvature of a fit to five frames.
WINDOWS = ((1.0,), (-0.2, -0.1, 0.0, 0.1, 0.2), (0.2, -0.1, -0.2, -0.1, 0.2))


@cache
def _triangles() -> np.ndarray:
    mels = np.log1p(np.fft.rfftfreq(POINTS, 1 / RATE) / 700)
    edges = np.linspace(np.log1p(LOWEST_HERTZ / 700), mels[-1], BANDS + 2)
    return np.maximum(0, 1 - np.abs(mels[:, None] - edges[1:-1]) / (edges[1] - edges[0]))


def mfcc(samples: np.ndarray) -> np.ndarray:
    """c1 to c12 and the log energy, (frames, 13), every 10 ms."""
    frames = sliding_window_view(samples, WINDOW + 1)[::STEP]
    emphasised = (frames[:, 1:] - 0.97 * frames[:, :-1]) * np.hamming(WINDOW)
    bands = np.log(np.abs(rfft(emphasised, POINTS)) @ _triangles())
    return np.column_stack([dct(bands)[:, 1 : 1 + CEPSTRA] / 2, np.log(frames.var(axis=1))])


class WordHmm(GaussianHMM):
    def _compute_log_likelihood(self, frames: np.ndarray) -> np.ndarray:
        """hmmlearn lets a path stop anywhere, but a word must reach its last state."""
        scores = super()._compute_log_likelihood(frames)
        scores[-1, :-1] = -np.inf
        return scores


def train_word(takes: Sequence[np.ndarray]) -> WordHmm:
    """A left-to-right model, by Baum-Welch from an even cut of each take, (frames, size)."""
    frames = np.vstack(takes)
    states = np.concatenate([np.arange(len(take)) * STATES // len(take) for take in takes])
    model = WordHmm(STATES, "diag", n_iter=10, params="tmc", init_params="")
    model.startprob_ = np.eye(STATES)[0]
    model.transmat_ = (np.eye(STATES) + np.eye(STATES, k=1)) / 2
    model.transmat_[-1, -1] = 1
    model.means_ = np.array([frames[states == state].mean(axis=0) for state in range(STATES)])
    model.covars_ = np.tile(frames.var(axis=0), (STATES, 1))
    return model.fit(frames, list(map(len, takes)))


def tie_and_floor(words: Sequence[WordHmm], overall_variance: np.ndarray) -> None:
    """Give every word the same silence, so that it favours none, and floor the variances."""
    mean = np.mean([word.means_[[0, -1]] for word in words], axis=(0, 1))
    variances = np.array([word.covars_.diagonal(axis1=1, axis2=2) for word in words])
    variances[:, [0, -1]] = variances[:, [0, -1]].mean(axis=(0, 1))
    for word, own in zip(words, variances, strict=True):
        word.means_[[0, -1]] = mean
        word.covars_ = np.maximum(own, VARIANCE_FLOOR * overall_variance)


def recognise(words: Mapping[str, WordHmm], features: np.ndarray) -> str:
    return max(words, key=lambda name: words[name].decode(features)[0])
