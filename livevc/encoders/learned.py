"""The shipped voices' encoder: a causal network that steps every 10 ms, on the outline alone."""

from dataclasses import dataclass

from livevc.constants import LAGS, MAPPED, OUTLINE, SOUND
from livevc.encoders.encoder import ENCODER_PORTS, Encoder, row_before
from livevc.native import Structure, kernel, structure, structure_at
from livevc.native.network import (
    NETWORK,
    NETWORK_STATE,
    Kind,
    Shape,
    flag_lag,
    run_network,
)
from livevc.native.stage import NetworkStage
from livevc.native.vectors import copy

STEP = 2
# It takes a step's observations, and one flag for each delay setting.
INPUTS = STEP * OUTLINE + len(LAGS)
# The head's rows: the features' statics, a sound, and the predicted error.
FIRST_SOUND_ROW, ERROR_ROW = MAPPED, MAPPED + SOUND
OUTPUTS = ERROR_ROW + 1

# With no lag there is no time to wait for a step's end, so a second state takes the other frames.
STATES = structure(networks=(NETWORK_STATE, (STEP,)))


def encoder_shape(units: int, lstms: int) -> Shape:
    """An entry layer, residual LSTMs, an exit layer twice as wide, and the voice's head."""
    if lstms < 1:
        raise ValueError("a network needs an LSTM")
    trunk = ((Kind.RELU, units), *[(Kind.LSTM, units)] * lstms, (Kind.RELU, 2 * units))
    return Shape(INPUTS, (*trunk, (Kind.LINEAR, OUTPUTS)))


@kernel
def run_step(network: Structure, state: Structure, encoded: Structure) -> None:
    """Run the network on its inputs, and set what its head gives."""
    outputs = state.outputs
    for index in range(MAPPED):
        encoded.features[MAPPED + index] = -outputs[index]
    run_network(network, state)
    for index in range(MAPPED):
        encoded.features[MAPPED + index] += outputs[index]
        encoded.features[index] = outputs[index]
    copy(outputs[FIRST_SOUND_ROW:ERROR_ROW], encoded.sound)
    encoded.predicted_error = outputs[ERROR_ROW]
    copy(state.hidden[: network.layers[network.depth - 1].inputs], encoded.hidden)


def _infer(weights_at: int, state_at: int, ports_at: int) -> int:
    ports = structure_at(ports_at, ENCODER_PORTS)
    if ports.frames % STEP and ports.lag:
        return 0
    state = structure_at(state_at, STATES).networks[ports.frames % STEP]
    for frame in range(STEP):
        observation = ports.observations[row_before(ports, STEP - 1 - frame)]
        copy(observation[:OUTLINE], state.inputs[frame * OUTLINE :])
    flag_lag(ports.lag, state.inputs[STEP * OUTLINE :])
    run_step(structure_at(weights_at, NETWORK), state, ports.encoded)
    return 1


@dataclass(frozen=True, eq=False)
class LearnedEncoder(NetworkStage, Encoder):
    kind = "learned"
    step = STEP
    spends_lag = True
    STATE = STATES
    run = _infer

    @property
    def shape(self) -> Shape:
        return encoder_shape(len(self.layers[0].biases), len(self.layers) - 3)

    @property
    def hidden_units(self) -> int:
        return self.shape.widths()[-1]
