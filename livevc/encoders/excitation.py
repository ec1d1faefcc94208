"""A small causal network that hears the speaker's pitch, a whisper, and whether anyone speaks.

It stands beside any voice's encoder, reads the same observations, and describes the same moment.
The pitch is given as odds for each of PITCHES bins.
"""

from dataclasses import dataclass

import numpy as np

from livevc.constants import (
    FIRST_SPEAKER_CUE,
    LAGS,
    LOWEST_PITCH_BIN,
    OUTLINE,
    PITCH_BIN,
    PITCHES,
)
from livevc.encoders.encoder import ENCODER_PORTS, row_before
from livevc.encoders.learned import STATES, STEP
from livevc.native import Structure, kernel, structure_at
from livevc.native.network import (
    NETWORK,
    Kind,
    Shape,
    flag_lag,
    run_network,
)
from livevc.native.stage import NetworkStage
from livevc.native.vectors import copy

# The inputs: a flag for each delay setting, the outline of a step's first frame, and its second.
FIRST_FRAME = len(LAGS)
SECOND_FRAME = FIRST_FRAME + OUTLINE
INPUTS = SECOND_FRAME + FIRST_SPEAKER_CUE
# The energy of the speech without its noise is an output only for training to learn from.
WHISPER, SPEAKING, SPOKEN_ENERGY, OUTPUTS = range(PITCHES, PITCHES + 4)
PEAK_REACH = 2  # bins on either side of the likeliest, over which the pitch is averaged


def excitation_shape(units: int) -> Shape:
    trunk = (Kind.RELU, units), (Kind.LSTM, units), (Kind.RELU, units)
    return Shape(INPUTS, (*trunk, (Kind.LINEAR, OUTPUTS)))


@kernel
def set_inputs(ports: Structure, inputs: np.ndarray) -> None:
    """As much of the second frame as `inputs` has room for."""
    flag_lag(ports.lag, inputs)
    copy(ports.observations[row_before(ports, 1), :OUTLINE], inputs[FIRST_FRAME:])
    second = inputs[SECOND_FRAME:]
    copy(ports.observations[row_before(ports, 0), : len(second)], second)


@kernel
def _likeliest_log_pitch(log_odds: np.ndarray) -> float:
    best = 0
    for index in range(PITCHES):
        best = index if log_odds[index] > log_odds[best] else best
    total = moment = 0.0
    for index in range(max(0, best - PEAK_REACH), min(PITCHES, best + PEAK_REACH + 1)):
        odds = np.exp(log_odds[index] - log_odds[best])
        total += odds
        moment += odds * index
    return np.log(LOWEST_PITCH_BIN) + PITCH_BIN * moment / total


def _infer(weights_at: int, state_at: int, ports_at: int) -> int:
    ports = structure_at(ports_at, ENCODER_PORTS)
    phase = ports.frames % STEP
    state = structure_at(state_at, STATES).networks[0 if ports.lag else phase]
    excitation, outputs = ports.excitation, state.outputs
    if phase == 0 or ports.lag == 0:
        set_inputs(ports, state.inputs[:INPUTS])
        run_network(structure_at(weights_at, NETWORK), state)
        excitation.goal = _likeliest_log_pitch(outputs)
        excitation.speech = outputs[SPEAKING]
        excitation.whisper = outputs[WHISPER]
    # A step of two frames reaches its goal on the second.
    share = 1 / (STEP - phase) if ports.lag and excitation.log_pitch else 1.0
    excitation.log_pitch += share * (excitation.goal - excitation.log_pitch)
    return 0


@dataclass(frozen=True, eq=False)
class Excitation(NetworkStage):
    """Its `run` takes ENCODER_PORTS for each frame, and sets their `excitation`."""

    kind = "excitation"
    STATE = STATES
    run = _infer

    @property
    def shape(self) -> Shape:
        return excitation_shape(len(self.layers[0].biases))
