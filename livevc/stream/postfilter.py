"""GV: the postfilter that widens the mapped cepstrum towards the target's variance.

c' = target_mean + (1 + expressiveness (gv_scales - 1)) (c - mapped_mean)
"""

import numpy as np

from livevc.constants import ORDER
from livevc.native import Structure, floats, kernel, structure

TIMBRE = structure(
    mapped_mean=floats(ORDER),
    target_mean=floats(ORDER),
    gv_scales=floats(ORDER),
    pitch=floats(2),
)


@kernel
def restore_variance(
    timbre: Structure, expressiveness: float, cepstrum: np.ndarray, frame: Structure
) -> None:
    """Fill in an ACOUSTIC frame's spectral envelope."""
    amount, one = np.float32(expressiveness), np.float32(1)
    for index in range(ORDER):
        deviation = cepstrum[index] - timbre.mapped_mean[index]
        scale = one + amount * (timbre.gv_scales[index] - one)
        frame.cepstrum[index] = timbre.target_mean[index] + scale * deviation
        frame.deviation[index] = timbre.gv_scales[index] * deviation
        frame.mean_cepstrum[index] = timbre.target_mean[index]
