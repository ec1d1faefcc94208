"""The learned front end's kernel: int8 weights against int16 inputs, summed in int32.

Half a megabyte of int8 stays in the processor's second cache, where float32 would not.
"""

import numpy as np

from livevc.constants import MAPPED, MOST_LAYERS, MOST_UNITS, NETWORK_INPUTS, NETWORK_OUTPUTS
from livevc.native import Structure, floats, inlined, kernel, spliced, structure
from livevc.vectors import copy, fast_exp
from livevc.voice.front_ends import LearnedFrontEnd

LAYERS = MOST_LAYERS + 3
# Rows and columns are padded with zeros to these multiples, so that loops have no remainder.
ROWS_AT_ONCE, COLUMNS_AT_ONCE = 8, 64
WIDEST = 4 * MOST_UNITS
INPUT_RANGE = 8191  # 768 products of this and 127 fit in an int32
LARGEST_CELL = 50.0

NETWORK = structure(
    weights=(np.int8, ((8 * MOST_LAYERS + 4) * MOST_UNITS**2,)),
    scales=floats(LAYERS, WIDEST),
    biases=floats(LAYERS, WIDEST),
    shapes=(np.int64, (LAYERS, 3)),  # where each layer's weights start, its rows and its columns
    units=np.int64,
    memories=np.int64,
)
NETWORK_STATE = structure(
    inputs=floats(NETWORK_INPUTS),
    recalled=floats(MOST_LAYERS, MOST_UNITS),
    cells=floats(MOST_LAYERS, MOST_UNITS),
    hidden=floats(2 * MOST_UNITS),
    whole=(np.int16, (2 * MOST_UNITS,)),
    sums=(np.int32, (WIDEST,)),
    gates=floats(WIDEST),
    outputs=floats(MAPPED + NETWORK_OUTPUTS),
)


def load_network(network: Structure, front_end: LearnedFrontEnd) -> None:
    network["units"], network["memories"] = (
        len(front_end.layers[0].biases),
        len(front_end.layers) - 3,
    )
    start = 0
    for index, layer in enumerate(front_end.layers):
        rows, columns = layer.weights.shape
        padded = np.pad(layer.weights, [(0, -rows % ROWS_AT_ONCE), (0, -columns % COLUMNS_AT_ONCE)])
        network["weights"][start : start + padded.size] = padded.ravel()
        network["scales"][index, :rows], network["biases"][index, :rows] = (
            layer.scales,
            layer.biases,
        )
        network["shapes"][index] = start, *padded.shape
        start += padded.size


@kernel
def _sum_products(weights: np.ndarray, inputs: np.ndarray, sums: np.ndarray) -> None:
    columns = len(inputs)
    for row in range(0, len(sums), 4):
        first, second = weights[row * columns :], weights[(row + 1) * columns :]
        third, fourth = weights[(row + 2) * columns :], weights[(row + 3) * columns :]
        a = b = c = d = np.int32(0)
        for column in range(columns):
            value = np.int32(inputs[column])
            a = np.int32(a + np.int32(first[column]) * value)
            b = np.int32(b + np.int32(second[column]) * value)
            c = np.int32(c + np.int32(third[column]) * value)
            d = np.int32(d + np.int32(fourth[column]) * value)
        sums[row], sums[row + 1], sums[row + 2], sums[row + 3] = a, b, c, d


@kernel
def _apply(
    network: Structure, layer: int, state: Structure, inputs: np.ndarray, out: np.ndarray
) -> None:
    """out = the layer's affine map of `inputs`. They may be the same array."""
    start, rows, columns = (
        network.shapes[layer, 0],
        network.shapes[layer, 1],
        network.shapes[layer, 2],
    )
    # Compared as integers, the sizes have a maximum that vectorises.
    bits = np.int32(0)
    for index in range(len(inputs)):
        bits = np.int32(max(bits, np.float32(abs(inputs[index])).view(np.int32)))
    unit = np.float32(np.int32(bits).view(np.float32) / INPUT_RANGE + 1e-12)
    for index in range(len(inputs)):
        state.whole[index] = np.int32(np.rint(inputs[index] * (np.float32(1) / unit)))
    _sum_products(network.weights[start:], state.whole[:columns], state.sums[:rows])
    scales, biases = network.scales[layer], network.biases[layer]
    for index in range(len(out)):
        out[index] = np.float32(state.sums[index]) * unit * scales[index] + biases[index]


@inlined
def _sigmoid(value: np.float32) -> np.float32:
    bounded = min(max(value, np.float32(-20)), np.float32(20))
    return np.float32(1) / (np.float32(1) + fast_exp(-bounded))


@kernel
def _remember(gates: np.ndarray, cells: np.ndarray, recalled: np.ndarray) -> None:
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
        recalled[unit] = output[unit] * (two * _sigmoid(two * cells[unit]) - one)


@kernel
def _rectify(values: np.ndarray) -> None:
    for index in range(len(values)):
        values[index] = max(values[index], np.float32(0))


@spliced
def run_network(network: Structure, state: Structure) -> None:
    """One step, from `state.inputs` to `state.outputs`."""
    units = network.units
    hidden, both, gates = state.hidden[:units], state.hidden[: 2 * units], state.gates[: 4 * units]
    _apply(network, 0, state, state.inputs, hidden)
    _rectify(hidden)
    for memory in range(network.memories):
        recalled = state.recalled[memory, :units]
        copy(recalled, both[units:])
        _apply(network, 1 + memory, state, both, gates)
        _remember(gates, state.cells[memory, :units], recalled)
        for unit in range(units):
            hidden[unit] += recalled[unit]
    _apply(network, 1 + network.memories, state, hidden, both)
    _rectify(both)
    _apply(network, 2 + network.memories, state, both, state.outputs)
