"""Causal networks: their shapes, their int8 weights, and the kernel that runs any of them.

A `Shape` is the one statement of a network's layers. The checks on a file, the kernel and the
torch twin in `training` all follow it. Weights are int8 against int16 inputs, summed in int32:
a megabyte of int8 stays in the processor's second cache, where float32 would not.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import Self

import numpy as np

from livevc.constants import LAGS
from livevc.native.compiling import inlined, kernel
from livevc.native.structures import Structure, floats, structure
from livevc.native.vectors import (
    COLUMNS_AT_ONCE,
    LOW_OFFSET,
    ROWS_AT_ONCE,
    copy,
    fast_exp,
    integer_dots,
    interleaved,
)
from livevc.tensors import prefixed, require_range, require_shape, require_type, under

MOST_LAYERS = 6
MOST_UNITS = 384  # of an LSTM
MOST_INPUTS = 2 * MOST_UNITS  # of any layer
MOST_OUTPUTS = 4 * MOST_UNITS
LARGEST_GAIN = 1e4  # of a layer: the sum of the sizes of one output's weights
INPUT_RANGE = 8191  # MOST_INPUTS products of this and 255 fit in an int32
LARGEST_CELL = 50.0
SETTINGS = np.array(list(LAGS.values()))

LAYER = structure(
    words=(np.int16, (MOST_OUTPUTS * MOST_INPUTS // 2,)),  # the weights, `interleaved`
    scales=floats(MOST_OUTPUTS),
    biases=floats(MOST_OUTPUTS),
    kind=np.int64,
    inputs=np.int64,
    units=np.int64,
    rows=np.int64,  # with their padding, as are the columns
    columns=np.int64,
)
NETWORK = structure(layers=(LAYER, (MOST_LAYERS,)), depth=np.int64)
NETWORK_STATE = structure(
    inputs=floats(MOST_INPUTS),
    hidden=floats(MOST_INPUTS),  # after a step, what the last layer read
    outputs=floats(MOST_OUTPUTS),
    recurrent=floats(MOST_LAYERS, MOST_UNITS),
    cells=floats(MOST_LAYERS, MOST_UNITS),
    gates=floats(MOST_OUTPUTS),
    quantised=(np.int16, (MOST_INPUTS,)),
    sums=(np.int32, (MOST_OUTPUTS,)),
)


class Kind(IntEnum):
    RELU = 0
    # It is residual. Its matrix takes [input, its last output] to the input, forget, cell and
    # output gates.
    LSTM = 1
    LINEAR = 2  # the last layer, and no other


@dataclass(frozen=True)
class Shape:
    inputs: int
    layers: tuple[tuple[Kind, int], ...]  # with each one's units

    def __post_init__(self) -> None:
        sizes = list(self.matrices())
        too_wide = any(rows > MOST_OUTPUTS or columns > MOST_INPUTS for rows, columns in sizes)
        if too_wide or len(sizes) > MOST_LAYERS or not all(rows for rows, _ in sizes):
            raise ValueError(
                f"a network has up to {MOST_LAYERS} layers, of 1 to {MOST_UNITS} units"
            )

    def widths(self) -> list[int]:
        """How many values each layer reads."""
        return [self.inputs, *(units for _, units in self.layers[:-1])]

    def matrices(self) -> Iterator[tuple[int, int]]:
        """The rows and columns of each layer's weights."""
        for (kind, units), width in zip(self.layers, self.widths(), strict=True):
            yield (4 * units, width + units) if kind == Kind.LSTM else (units, width)


@dataclass(frozen=True)
class Layer:
    """outputs = scales * (weights @ inputs) + biases, with the weights as int8."""

    weights: np.ndarray  # (outputs, inputs)
    scales: np.ndarray
    biases: np.ndarray

    @classmethod
    def quantised(cls, weights: np.ndarray, biases: np.ndarray) -> Self:
        scales = (np.abs(weights).max(axis=1) / 127).astype(np.float32)
        whole = np.round(weights / np.maximum(scales[:, None], 1e-20)).astype(np.int8)
        return cls(whole, scales, biases.astype(np.float32))

    @property
    def matrix(self) -> np.ndarray:
        return self.weights * self.scales[:, None]


def check_layers(layers: tuple[Layer, ...], shape: Shape) -> None:
    """Raise ValueError unless the kernel can run these layers in that shape."""
    for layer, (rows, columns) in zip(layers, shape.matrices(), strict=True):
        require_type("a layer", layer.weights, np.int8)
        require_shape("a layer", layer.weights, rows, columns)
        for name, values in (("a layer's scale", layer.scales), ("a layer's bias", layer.biases)):
            require_type(name, values, np.float32)
            require_shape(name, values, rows)
        require_range("a layer's gain", np.abs(layer.matrix).sum(axis=1), 0, LARGEST_GAIN)


def layer_tensors(layers: tuple[Layer, ...]) -> dict[str, np.ndarray]:
    tensors: dict[str, np.ndarray] = {}
    for index, layer in enumerate(layers):
        tensors |= prefixed(f"layer{index}", vars(layer))
    return tensors


def read_layers(tensors: Mapping[str, np.ndarray]) -> tuple[Layer, ...]:
    """The inverse of `layer_tensors`."""
    layers: list[Layer] = []
    while arrays := under(f"layer{len(layers)}", tensors):
        layers.append(Layer(**arrays))
    return tuple(layers)


def load_network(network: Structure, layers: tuple[Layer, ...], shape: Shape) -> None:
    network["depth"] = len(layers)
    for index, layer in enumerate(layers):
        loaded = network["layers"][index]
        rows, columns = layer.weights.shape
        padded = np.pad(layer.weights, [(0, -rows % ROWS_AT_ONCE), (0, -columns % COLUMNS_AT_ONCE)])
        loaded["words"][: padded.size // 2] = interleaved(padded)
        loaded["scales"][:rows] = layer.scales
        loaded["biases"][:rows] = layer.biases
        loaded["kind"], loaded["units"] = shape.layers[index]
        loaded["inputs"] = shape.widths()[index]
        loaded["rows"], loaded["columns"] = padded.shape


@kernel
def _sum_products(words: np.ndarray, inputs: np.ndarray, sums: np.ndarray) -> None:
    for row in range(0, len(sums), ROWS_AT_ONCE):
        integer_dots(words[row * len(inputs) // 2 :], inputs, sums[row:])
    excess = np.int32(0)
    for column in range(len(inputs)):
        excess = np.int32(excess + (0 if column & 2 else LOW_OFFSET) * inputs[column])
    for row in range(len(sums)):
        sums[row] -= excess


@kernel
def _affine(layer: Structure, state: Structure, inputs: np.ndarray, out: np.ndarray) -> None:
    """out = the layer's affine map of `inputs`. They may be the same array."""
    # Compared as integers, the sizes have a maximum that vectorises.
    bits = np.int32(0)
    for index in range(len(inputs)):
        bits = np.int32(max(bits, np.float32(abs(inputs[index])).view(np.int32)))
    unit = np.float32(np.int32(bits).view(np.float32) / INPUT_RANGE + 1e-12)
    for index in range(len(inputs)):
        state.quantised[index] = np.int32(np.rint(inputs[index] * (np.float32(1) / unit)))
    _sum_products(layer.words, state.quantised[: layer.columns], state.sums[: layer.rows])
    scales, biases = layer.scales, layer.biases
    for index in range(len(out)):
        out[index] = np.float32(state.sums[index]) * unit * scales[index] + biases[index]


@inlined
def _sigmoid(value: np.float32) -> np.float32:
    bounded = min(max(value, np.float32(-20)), np.float32(20))
    return np.float32(1) / (np.float32(1) + fast_exp(-bounded))


@kernel
def _lstm_step(gates: np.ndarray, cells: np.ndarray, recurrent: np.ndarray) -> None:
    """An LSTM's step, with tanh(x) as 2 sigmoid(2x) - 1."""
    units, one, two = len(cells), np.float32(1), np.float32(2)
    forget, new, output = gates[units:], gates[2 * units :], gates[3 * units :]
    for unit in range(units):
        new[unit] *= two
    for index in range(len(gates)):
        gates[index] = _sigmoid(gates[index])
    for unit in range(units):
        cell = forget[unit] * cells[unit] + gates[unit] * (two * new[unit] - one)
        cells[unit] = min(max(cell, np.float32(-LARGEST_CELL)), np.float32(LARGEST_CELL))
    for unit in range(units):
        recurrent[unit] = output[unit] * (two * _sigmoid(two * cells[unit]) - one)


@kernel
def _rectify(values: np.ndarray) -> None:
    for index in range(len(values)):
        values[index] = max(values[index], np.float32(0))


@kernel
def flag_lag(lag: int, inputs: np.ndarray) -> None:
    """Tell a network the delay setting, in the first of its `inputs`."""
    for setting in range(len(SETTINGS)):
        inputs[setting] = SETTINGS[setting] == lag


@kernel
def run_network(network: Structure, state: Structure) -> None:
    """One step, from `state.inputs` to `state.outputs`."""
    hidden = state.hidden
    copy(state.inputs[: network.layers[0].inputs], hidden)
    for index in range(network.depth):
        layer = network.layers[index]
        units = layer.units
        if layer.kind == Kind.LSTM:
            recurrent, gates = state.recurrent[index, :units], state.gates[: 4 * units]
            copy(recurrent, hidden[units:])
            _affine(layer, state, hidden[: 2 * units], gates)
            _lstm_step(gates, state.cells[index, :units], recurrent)
            for unit in range(units):
                hidden[unit] += recurrent[unit]
        elif layer.kind == Kind.RELU:
            _affine(layer, state, hidden[: layer.inputs], hidden[:units])
            _rectify(hidden[:units])
        else:
            _affine(layer, state, hidden[: layer.inputs], state.outputs[:units])
