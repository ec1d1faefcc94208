"""The torch twin of any network that the kernel runs."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from livevc.native.network import Kind, Layer, Shape


class Twin(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        self.layers = nn.ModuleList(
            nn.LSTM(width, units) if kind == Kind.LSTM else nn.Linear(width, units)
            for (kind, units), width in zip(shape.layers, shape.widths(), strict=True)
        )

    def forward(self, inputs: Tensor, states: Sequence[Tensor] = ()) -> tuple[Tensor, list[Tensor]]:
        hidden, after = self.trunk(inputs, states)
        return self.layers[-1](hidden).float(), after

    def trunk(self, inputs: Tensor, states: Sequence[Tensor]) -> tuple[Tensor, list[Tensor]]:
        """(steps, lanes, inputs) to what the last layer reads, and each LSTM's state.

        With no `states`, it starts from zeros. No gradient flows back through those that it gives.
        """
        hidden = inputs
        after: list[Tensor] = []
        for layer in self.layers[:-1]:
            if isinstance(layer, nn.Linear):
                hidden = torch.relu(layer(hidden))
                continue
            before = tuple(states[len(after)].unbind()) if states else None
            recurrent, state = layer(hidden, before)
            after.append(torch.stack(state).detach())
            hidden = hidden + recurrent
        return hidden, after

    def matrices(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Each layer's weights and biases, as the kernel lays them out."""
        found = []
        for layer in self.layers:
            arrays = [each.numpy(force=True) for each in layer.parameters()]
            # An LSTM has weights, and then biases, for its input and for its last output.
            half = len(arrays) // 2
            found.append((np.hstack(arrays[:half]), np.sum(arrays[half:], axis=0)))
        return found


def quantised(matrices: Sequence[tuple[np.ndarray, np.ndarray]]) -> tuple[Layer, ...]:
    return tuple(Layer.quantised(weights, biases) for weights, biases in matrices)
