"""What every vocoder takes and gives."""

import numpy as np

from livevc.constants import ORDER
from livevc.dsp.synthesis import SYNTHESISER
from livevc.native import floats, structure
from livevc.native.network import MOST_INPUTS
from livevc.native.stage import Stage

# One frame, as the voice should sound.
ACOUSTIC = structure(
    cepstrum=floats(ORDER),  # c1 to c40, after GV
    energy=np.float32,  # log power
    aperiodicity=np.float32,  # log power at 3 kHz, as a share of the whole
    voicing=np.float32,  # from 0 to 1
    whisper=np.float32,  # likewise: how far noise stands in for the pulses
    pitch=np.float64,  # Hz, also where there is no voice
    samples=np.int64,  # at the output's rate
    is_audible=np.bool_,
    keeps_energy=np.bool_,  # it must sound, though the encoder took it for silence
    # What a network may also read. None of it depends on the controls or on the level.
    is_step=np.bool_,  # the frame ends one of the encoder's steps
    lag=np.int64,
    relative_energy=np.float32,  # log power over the speaker's level, before the gate
    heard_energy=np.float32,  # the same, of the newest input
    periodicity=np.float32,  # of the newest input
    predicted_voicing=np.float32,  # as the encoder gives them
    speech_odds=np.float32,
    gate=np.float32,  # the gain, from 0 to 1, that is already in `energy`
    deviation=floats(ORDER),  # of the cepstrum from the voice's mean, at an expressiveness of 1
    mean_cepstrum=floats(ORDER),
    hidden=floats(MOST_INPUTS),  # the encoder's, as it was last renewed
)
VOCODER_PORTS = structure(frame=ACOUSTIC, synthesiser=SYNTHESISER)


class Vocoder(Stage):
    """Its `run` takes VOCODER_PORTS for each frame, and adds to the pending samples."""

    @property
    def hidden_units(self) -> int:
        """How many of the encoder's it reads."""
        return 0
