"""GV: the postfilter that gives the mapped cepstrum the target's variance.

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
    timbre: Structure, expressiveness: float, cepstrum: np.ndarray, out: np.ndarray
) -> None:
    amount, one = np.float32(expressiveness), np.float32(1)
    for index in range(ORDER):
        scale = one + amount * (timbre.gv_scales[index] - one)
        out[index] = timbre.target_mean[index] + scale * (
            cepstrum[index] - timbre.mapped_mean[index]
        )
