"""The encoder's network and the excitation network, as they are trained."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from livevc.constants import MAPPED, SOUND
from livevc.encoders.adaptive import sound_shape
from livevc.encoders.excitation import Excitation, excitation_shape
from livevc.native.network import Layer
from livevc.training.listener import HEARD_COMPONENTS
from livevc.training.twin import Twin, quantised

# A head gives a sound, and then its predicted error.
PREDICTED_ERROR, HEAD = SOUND, SOUND + 1


class SoundNetwork(nn.Module):
    """One causal trunk, with a linear head for each voice and one for the teacher's content."""

    def __init__(self, voices: int, entry_units: int, units: int) -> None:
        super().__init__()
        self.twin = Twin(sound_shape(entry_units, units, voices * HEAD))
        self.content = nn.Linear(self.twin.shape.widths()[-1], HEARD_COMPONENTS)
        self.centres = nn.Buffer(torch.zeros(voices, HEAD))
        self.scales = nn.Buffer(torch.ones(voices, HEAD))
        nn.init.zeros_(self.heads.weight)

    @property
    def heads(self) -> nn.Linear:
        return self.twin.layers[-1]

    def forward(
        self, inputs: Tensor, states: Sequence[Tensor] = (), voices: slice = slice(None)
    ) -> tuple[Tensor, Tensor, list[Tensor]]:
        """(steps, lanes, inputs) to outputs, content and states.

        The voices share the lanes out in order: the outputs are (steps, voices, lanes each, HEAD).
        """
        hidden, states = self.twin.trunk(inputs, states)
        weights, biases = (
            each.unflatten(0, (-1, HEAD))[voices] for each in self.heads.parameters()
        )
        own = torch.einsum("svlh,voh->svlo", hidden.unflatten(1, (len(weights), -1)), weights)
        own = self.centres[voices, None] + self.scales[voices, None] * (own + biases[:, None])
        return own, self.content(hidden), states

    def export(self, voice: int) -> tuple[Layer, ...]:
        """The trunk and one head, as the kernel runs them."""
        *trunk, (weights, biases) = self.twin.matrices()
        rows = slice(voice * HEAD, (voice + 1) * HEAD)
        scales = self.scales[voice].numpy(force=True)
        head = (
            scales[:, None] * weights[rows],
            self.centres[voice].numpy(force=True) + scales * biases[rows],
        )
        # c1 to c24 go to the GMM, and nothing is added to what it gives.
        weights, biases = (np.insert(each, [MAPPED] * MAPPED, 0, axis=0) for each in head)
        return quantised([*trunk, (weights, biases)])


class ExcitationNetwork(Twin):
    def __init__(self, units: int) -> None:
        super().__init__(excitation_shape(units))

    def forward(self, inputs: Tensor, states: Sequence[Tensor] = ()) -> tuple[Tensor, list[Tensor]]:
        """It takes the sound network's inputs, and leaves out the speaker model's cues."""
        return super().forward(inputs[..., : self.shape.inputs], states)

    def export(self) -> Excitation:
        return Excitation(quantised(self.matrices()))
