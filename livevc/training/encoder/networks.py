"""The encoder as it is trained, and the listener that judges it."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from livevc.constants import ENERGY, MAPPED, SOUND
from livevc.encoders.learned import LearnedEncoder, encoder_shape
from livevc.training.twin import Twin, quantised

HEARD_COMPONENTS = 128
# A head gives a sound, and then its predicted error.
PREDICTED_ERROR, HEAD = SOUND, SOUND + 1


class EncoderNetwork(nn.Module):
    """One causal trunk, with a linear head for each voice and one for the teacher's content."""

    def __init__(self, voices: int, units: int, lstms: int, dropout: float) -> None:
        super().__init__()
        self.twin = Twin(encoder_shape(units, lstms, voices * HEAD), dropout)
        self.content = nn.Linear(self.twin.shape.widths()[-1], HEARD_COMPONENTS)
        self.centres = nn.Buffer(torch.zeros(voices, HEAD))
        self.scales = nn.Buffer(torch.ones(voices, HEAD))
        nn.init.zeros_(self.heads.weight)

    @property
    def heads(self) -> nn.Linear:
        return self.twin.layers[-1]

    def forward(
        self, inputs: Tensor, states: Sequence[Tensor] = ()
    ) -> tuple[Tensor, Tensor, list[Tensor]]:
        """(steps, lanes, inputs) to outputs (steps, lanes, voices, HEAD), content and states."""
        outputs, hidden, states = self.twin(inputs, states)
        outputs = self.centres + self.scales * outputs.unflatten(-1, self.centres.shape)
        return outputs, self.content(hidden), list(states)

    def export(self, voice: int) -> LearnedEncoder:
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
        return LearnedEncoder(quantised([*trunk, (weights, biases)]))


class Listener(nn.Module):
    """Hears the teacher's content in real mel-cepstra, from 170 ms on either side."""

    def __init__(self, units: int) -> None:
        super().__init__()
        self.entry = nn.Linear(2 * (MAPPED + 1), units)
        self.blocks = nn.ModuleList(nn.Linear(3 * units, units) for _ in range(4))
        self.exit = nn.Linear(units, HEARD_COMPONENTS)

    @staticmethod
    def cues(sounds: Tensor, centre: Tensor) -> Tensor:
        """What it listens to: the cepstrum less the speaker's mean, where there is any sound."""
        energy = sounds[..., ENERGY : ENERGY + 1].clamp(min=-8)
        cepstra = (sounds - centre)[..., :MAPPED] * torch.arange(1, MAPPED + 1) ** 0.65
        return torch.cat([cepstra * torch.sigmoid(energy.detach() + 6.5), energy / 3], dim=-1)

    def forward(self, cues: Tensor) -> Tensor:
        """(steps, lanes, cues) at 10 ms to content at the even steps."""
        hidden = torch.relu(self.entry(torch.cat([cues[0::2], cues[1::2]], dim=-1)))
        for block, reach in zip(self.blocks, (1, 2, 4, 1), strict=True):
            padded = nn.functional.pad(hidden, (0, 0, 0, 0, reach, reach))
            around = torch.cat([padded[: -2 * reach], hidden, padded[2 * reach :]], dim=-1)
            hidden = hidden + torch.relu(block(around))
        return self.exit(hidden).float()
