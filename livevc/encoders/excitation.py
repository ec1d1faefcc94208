"""A small causal network that hears the speaker's pitch, a whisper, and whether anyone speaks.

It stands beside any voice's encoder, reads the same observations, and describes the same moment.
The pitch is given as odds for each of PITCHES bins.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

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
from livevc.encoders.learned import SETTINGS, STATES, STEP
from livevc.native import Structure, kernel, structure_at
from livevc.native.network import (
    NETWORK,
    Kind,
    Layer,
    Shape,
    check_layers,
    layer_tensors,
    load_network,
    read_layers,
    run_network,
)
from livevc.native.stage import Stage
from livevc.native.vectors import copy

# The inputs: a flag for each delay setting, the outline of a step's first frame, and its second.
SECOND_FRAME = len(LAGS) + OUTLINE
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
    for setting in range(len(SETTINGS)):
        inputs[setting] = SETTINGS[setting] == ports.lag
    copy(ports.observations[row_before(ports, 1), :OUTLINE], inputs[len(SETTINGS) :])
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
    # A step of two frames reaches its goal on the second.
    share = 1 / (STEP - phase) if ports.lag else 1.0
    if ports.frames >= STEP or ports.lag == 0:
        share = share if excitation.log_pitch else 1.0
        excitation.log_pitch += share * (_likeliest_log_pitch(outputs) - excitation.log_pitch)
        excitation.speech = outputs[SPEAKING]
        excitation.whisper = outputs[WHISPER]
    return 0


@dataclass(frozen=True, eq=False)
class Excitation(Stage):
    """Its `run` takes ENCODER_PORTS for each frame, and sets their `excitation`."""

    layers: tuple[Layer, ...]

    kind = "excitation"
    WEIGHTS = NETWORK
    STATE = STATES
    run = _infer

    def __post_init__(self) -> None:
        check_layers(self.layers, self.shape)

    @property
    def shape(self) -> Shape:
        return excitation_shape(len(self.layers[0].biases))

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, np.ndarray]) -> Self:
        return cls(read_layers(tensors))

    def tensors(self) -> dict[str, np.ndarray]:
        return layer_tensors(self.layers)

    def load(self, weights: Structure) -> None:
        load_network(weights, self.layers, self.shape)
