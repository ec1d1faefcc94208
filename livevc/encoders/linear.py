"""The papers' encoder: a least-squares projection of the last 80 ms."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from livevc.constants import BANDS, FEATURES, PERIODICITY, RELATIVE_ENERGY, SOUND
from livevc.encoders.encoder import ENCODER_PORTS, HISTORY, Encoder, row_before
from livevc.native import Structure, floats, structure, structure_at
from livevc.native.vectors import LANES, add_rows, copy, fill
from livevc.tensors import prefixed, require_shape, require_type, under

# It reads these parts of the observations from these many frames ago.
CUES = np.array([*range(BANDS), PERIODICITY, RELATIVE_ENERGY])
TAPS = np.array([0, 1, 2, 3, 4, 6, 8, 11, 15])
SPLICE = len(TAPS) * len(CUES)
# The projection's columns, in order.
COLUMNS = np.dtype(
    [("features", *floats(FEATURES)), ("sound", *floats(SOUND)), ("predicted_error", np.float32)]
)
OUTPUTS = FEATURES + SOUND + 1
PADDED = OUTPUTS + -OUTPUTS % LANES

PROJECTION = structure(weights=floats(SPLICE, PADDED), biases=floats(OUTPUTS))
PROJECTION_STATE = structure(splice=floats(SPLICE), outputs=floats(PADDED))


def splice(observations: np.ndarray) -> np.ndarray:
    """What is projected for each frame, (frames, SPLICE)."""
    padded = np.pad(observations[:, CUES], [(HISTORY, 0), (0, 0)])
    return np.hstack([padded[HISTORY - tap : len(padded) - tap] for tap in TAPS])


def _project(weights_at: int, state_at: int, ports_at: int) -> int:
    projection = structure_at(weights_at, PROJECTION)
    state = structure_at(state_at, PROJECTION_STATE)
    ports = structure_at(ports_at, ENCODER_PORTS)
    for tap in range(len(TAPS)):
        observation = ports.observations[row_before(ports, TAPS[tap])]
        for cue in range(len(CUES)):
            state.splice[tap * len(CUES) + cue] = observation[CUES[cue]]
    fill(state.outputs, 0.0)
    copy(projection.biases, state.outputs)
    add_rows(state.splice, projection.weights, state.outputs)
    copy(state.outputs[:FEATURES], ports.encoded.features)
    copy(state.outputs[FEATURES : FEATURES + SOUND], ports.encoded.sound)
    ports.encoded.predicted_error = state.outputs[FEATURES + SOUND]
    return 1


@dataclass(frozen=True, eq=False)
class LinearEncoder(Encoder):
    weights: np.ndarray  # (SPLICE, OUTPUTS)
    biases: np.ndarray

    kind = "linear"
    step = 1
    spends_lag = False
    WEIGHTS = PROJECTION
    STATE = PROJECTION_STATE
    run = _project

    def __post_init__(self) -> None:
        require_shape("the projection", self.weights, SPLICE, OUTPUTS)
        require_shape("the projection's bias", self.biases, OUTPUTS)

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, np.ndarray]) -> Self:
        arrays = under("linear", tensors)
        for name, array in arrays.items():
            require_type(name, array, np.float32)
        return cls(**arrays)

    def tensors(self) -> dict[str, np.ndarray]:
        return prefixed("linear", vars(self))

    def load(self, weights: Structure) -> None:
        weights["weights"][:, :OUTPUTS] = self.weights
        weights["biases"] = self.biases

    def project(self, spliced: np.ndarray) -> np.ndarray:
        """COLUMNS records, as the kernel gives them, for any rows of `splice`."""
        return (spliced @ self.weights + self.biases).astype(np.float32).view(COLUMNS)[:, 0]
