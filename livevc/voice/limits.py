"""What a voice from a file may hold. Each check raises ValueError.

The limits lie far beyond any trained voice. They bound the memory and time that a voice can take,
and keep the products of its numbers within float32.
"""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from livevc.adaptation import AdaptableGmm
from livevc.constants import MAPPED
from livevc.mapping.gmm import Gmm
from livevc.tensors import require_range, require_shape, require_type

if TYPE_CHECKING:
    from livevc.mapping import Mapper

LARGEST_NUMBER = 1e4  # but for precisions
SMALLEST_VARIANCE = 1e-10
LOG_PITCHES = (3.0, 8.0)  # 20 Hz to 3 kHz
MOST_STATES, MOST_DRAWS, MOST_WINDOWS, WIDEST_WINDOW = 384, 64, 3, 5
LARGEST_HMM_HEADER = 64 << 10


def check_voice_tensors(tensors: Mapping[str, np.ndarray]) -> None:
    for name, tensor in tensors.items():
        if name.startswith("hmm."):
            require_type(name, tensor, np.uint8 if name == "hmm.header" else np.float64)
        elif re.search(r"\blayer\d\.weights$", name):
            require_type(name, tensor, np.int8)
        else:
            require_type(name, tensor, np.float32)
        if not name.endswith(".precisions"):
            require_range(name, tensor, -LARGEST_NUMBER, LARGEST_NUMBER)


def _check_density(gmm: Gmm, precisions: np.ndarray) -> None:
    """Of a GMM, and the precisions of its regression."""
    covariances = gmm.covariances
    lopsided = np.abs(covariances - covariances.mT).max(axis=(-2, -1))
    if (lopsided > 1e-4 * covariances.max(axis=(-2, -1))).any():
        raise ValueError("a covariance is not symmetric")
    np.linalg.cholesky(covariances - SMALLEST_VARIANCE * np.eye(covariances.shape[-1]))
    require_range("the weights' sum", gmm.weights.sum(), 0.5, 2)
    require_range(
        "the regression's precision", precisions, 1 / LARGEST_NUMBER, 1 / SMALLEST_VARIANCE
    )


def check_model_limits(model: AdaptableGmm, pitch: np.ndarray) -> None:
    """Of parts whose shapes are known to be right."""
    _check_density(model.gmm, model.regression.precisions)
    require_range("the prior's means", model.unadapted.means, -LARGEST_NUMBER, LARGEST_NUMBER)
    require_range("the pitch", pitch[0], *LOG_PITCHES)


def check_hmm_size(arrays: Mapping[str, np.ndarray]) -> None:
    require_shape("the HMM's header", arrays["header"], arrays["header"].size)
    if arrays["header"].size > LARGEST_HMM_HEADER or arrays["weights"].size > MOST_STATES:
        raise ValueError(f"its HMM has over {MOST_STATES} states, or too long a header")


def check_hmm(hmm: "Mapper") -> None:
    fitted = hmm.fitted
    require_range("the HMM's draws", getattr(hmm, "draws", 1), 1, MOST_DRAWS)
    require_range("the count of the HMM's windows", len(fitted.windows), 1, MOST_WINDOWS)
    for window in fitted.windows:
        require_range("a window's width", len(window), 1, WIDEST_WINDOW)
        require_range("a window", np.array(window), -10, 10)
    if (fitted.source_size, fitted.target_size) != (MAPPED, MAPPED):
        raise ValueError(f"its HMM does not map {MAPPED} values to {MAPPED}")
    _check_density(fitted.states.gmm, fitted.regression.precisions)
    output = hmm.predict([np.zeros((5, MAPPED))])[0]
    require_shape("the HMM's output", output, 5, MAPPED)
    require_range("the HMM's output", output, -LARGEST_NUMBER, LARGEST_NUMBER)
