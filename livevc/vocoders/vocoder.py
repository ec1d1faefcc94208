"""What every vocoder takes and gives."""

import numpy as np

from livevc.constants import ORDER
from livevc.dsp.synthesis import SYNTHESISER
from livevc.native import floats, structure
from livevc.native.stage import Stage

# One frame, as the voice should sound.
ACOUSTIC = structure(
    cepstrum=floats(ORDER),  # c1 to c40, after GV
    energy=np.float32,  # log power
    aperiodicity=np.float32,  # log power at 3 kHz, as a share of the whole
    voicing=np.float32,  # from 0 to 1
    pitch=np.float64,  # Hz, also where there is no voice
    samples=np.int64,  # at the output's rate
    is_audible=np.bool_,
)
VOCODER_PORTS = structure(frame=ACOUSTIC, synthesiser=SYNTHESISER)


class Vocoder(Stage):
    """Its `run` takes VOCODER_PORTS for each frame, and adds to the pending samples."""
