"""An encoder of two causal networks that read the speaker model's cues.

The large one gives the sound, as the `learned` encoder does. The small one gives the pitch, as
odds for each of PITCHES bins, and the odds that the speaker is whispering.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from livevc.constants import (
    FILE_LAG,
    FIRST_SPEAKER_CEPSTRUM,
    LAGS,
    LOWEST_PITCH_BIN,
    OUTLINE,
    PITCH_BIN,
    PITCHES,
)
from livevc.encoders.encoder import ENCODER_PORTS, row_before
from livevc.encoders.learned import OUTPUTS, STEP, LearnedEncoder, run_step
from livevc.encoders.speaker_model import SpeakerModel
from livevc.native import Structure, kernel, structure, structure_at
from livevc.native.network import (
    NETWORK,
    NETWORK_STATE,
    Kind,
    Layer,
    Shape,
    check_layers,
    layer_tensors,
    load_network,
    read_layers,
    run_network,
)
from livevc.native.vectors import copy
from livevc.tensors import prefixed, under

SETTINGS = np.array([*LAGS.values(), FILE_LAG])
# Both take the outline of a step's first frame, its second with the detail, and the lag's flags.
FIRST_FLAG = OUTLINE + FIRST_SPEAKER_CEPSTRUM
INPUTS = FIRST_FLAG + len(SETTINGS)
WHISPER = PITCHES  # the small network's last output
PEAK_REACH = 2  # bins on either side of the likeliest, over which the pitch is averaged

WEIGHTS = structure(sound=NETWORK, excitation=NETWORK)
# With no lag there is no time to wait for a step's end, so a second state takes the other frames.
STATES = structure(sound=(NETWORK_STATE, (STEP,)), excitation=(NETWORK_STATE, (STEP,)))


def sound_shape(entry_units: int, units: int, outputs: int = OUTPUTS) -> Shape:
    entry = (Kind.RELU, entry_units), (Kind.RELU, units)
    trunk = (*entry, (Kind.LSTM, units), (Kind.LSTM, units), (Kind.RELU, 2 * units))
    return Shape(INPUTS, (*trunk, (Kind.LINEAR, outputs)))


def excitation_shape(units: int) -> Shape:
    trunk = (Kind.RELU, units), (Kind.LSTM, units), (Kind.RELU, units)
    return Shape(INPUTS, (*trunk, (Kind.LINEAR, PITCHES + 1)))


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
    if ports.frames % STEP and ports.lag:
        return 0
    weights, states = structure_at(weights_at, WEIGHTS), structure_at(state_at, STATES)
    sound, excitation = states.sound[ports.frames % STEP], states.excitation[ports.frames % STEP]
    copy(ports.observations[row_before(ports, 1), :OUTLINE], sound.inputs)
    copy(ports.observations[row_before(ports, 0), :FIRST_SPEAKER_CEPSTRUM], sound.inputs[OUTLINE:])
    for setting in range(len(SETTINGS)):
        sound.inputs[FIRST_FLAG + setting] = SETTINGS[setting] == ports.lag
    copy(sound.inputs[:INPUTS], excitation.inputs)
    run_step(weights.sound, sound, ports.encoded)
    run_network(weights.excitation, excitation)
    ports.encoded.log_pitch = _likeliest_log_pitch(excitation.outputs)
    ports.encoded.whisper = excitation.outputs[WHISPER]
    return 1


@dataclass(frozen=True, eq=False)
class AdaptiveEncoder(LearnedEncoder):
    excitation: tuple[Layer, ...]
    speaker_model: SpeakerModel = field()

    kind = "adaptive"
    hears_excitation = True
    WEIGHTS = WEIGHTS
    STATE = STATES
    run = _infer

    def __post_init__(self) -> None:
        super().__post_init__()
        check_layers(self.excitation, self._excitation_shape)

    @property
    def shape(self) -> Shape:
        return sound_shape(len(self.layers[0].biases), len(self.layers[1].biases))

    @property
    def _excitation_shape(self) -> Shape:
        return excitation_shape(len(self.excitation[0].biases))

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, np.ndarray]) -> Self:
        speaker_model = SpeakerModel.from_tensors(under("speaker_model", tensors))
        return cls(read_layers(tensors), read_layers(under("excitation", tensors)), speaker_model)

    def tensors(self) -> dict[str, np.ndarray]:
        return (
            super().tensors()
            | prefixed("excitation", layer_tensors(self.excitation))
            | prefixed("speaker_model", self.speaker_model.tensors())
        )

    def load(self, weights: Structure) -> None:
        super().load(weights["sound"])
        load_network(weights["excitation"], self.excitation, self._excitation_shape)
