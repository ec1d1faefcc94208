"""An encoder that also reads an observation's detail, and the cues of its own speaker model."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from livevc.constants import FIRST_SPEAKER_CEPSTRUM
from livevc.encoders.encoder import ENCODER_PORTS
from livevc.encoders.excitation import SECOND_FRAME, set_inputs
from livevc.encoders.learned import OUTPUTS, STATES, STEP, LearnedEncoder, run_step
from livevc.encoders.speaker_model import SpeakerModel
from livevc.native import structure_at
from livevc.native.network import NETWORK, Kind, Shape, read_layers
from livevc.tensors import prefixed, under

INPUTS = SECOND_FRAME + FIRST_SPEAKER_CEPSTRUM  # the excitation network's, and then the cues


def sound_shape(entry_units: int, units: int, outputs: int = OUTPUTS) -> Shape:
    entry = (Kind.RELU, entry_units), (Kind.RELU, units)
    trunk = (*entry, (Kind.LSTM, units), (Kind.LSTM, units), (Kind.RELU, 2 * units))
    return Shape(INPUTS, (*trunk, (Kind.LINEAR, outputs)))


def _infer(weights_at: int, state_at: int, ports_at: int) -> int:
    ports = structure_at(ports_at, ENCODER_PORTS)
    if ports.frames % STEP and ports.lag:
        return 0
    state = structure_at(state_at, STATES).networks[ports.frames % STEP]
    set_inputs(ports, state.inputs[:INPUTS])
    run_step(structure_at(weights_at, NETWORK), state, ports.encoded)
    return 1


@dataclass(frozen=True, eq=False)
class AdaptiveEncoder(LearnedEncoder):
    speaker_model: SpeakerModel = field()

    kind = "adaptive"
    run = _infer

    @property
    def shape(self) -> Shape:
        return sound_shape(len(self.layers[0].biases), len(self.layers[1].biases))

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, np.ndarray]) -> Self:
        return cls(read_layers(tensors), SpeakerModel.from_tensors(under("speaker_model", tensors)))

    def tensors(self) -> dict[str, np.ndarray]:
        return super().tensors() | prefixed("speaker_model", self.speaker_model.tensors())
