"""The listener: a network that hears the teacher's content in speech, and so can judge ours.

It reads mel-cepstra, so it can take the encoder's sounds as they are, and the vocoder's samples
through `Envelopes`.
"""

import numpy as np
import torch
from torch import Tensor, nn

from livevc.constants import ANALYSIS_RATE, HOP, MAPPED
from livevc.dsp.cepstrum import mel_cepstra
from livevc.training.loop import fast_precision

HEARD_COMPONENTS = 128
DILATIONS = (1, 2, 4, 8, 2, 1)
WINDOW, POINTS = 5 * HOP, 512
UNVOICED_HERTZ = 250.0
FLOOR = 1e-6  # power, relative to speech


class Envelopes(nn.Module):
    """A spectral envelope in the manner of WORLD's: the power, averaged over the pitch's width."""

    def __init__(self) -> None:
        super().__init__()
        window = torch.hann_window(WINDOW)
        bins = POINTS // 2 + 1
        to_cepstra = mel_cepstra(np.exp(np.eye(bins)))[:, :MAPPED]
        self.window = nn.Buffer(window / window.norm(), persistent=False)
        self.bins = nn.Buffer(torch.arange(bins) + 0.5, persistent=False)
        self.to_cepstra = nn.Buffer(torch.tensor(to_cepstra).float(), persistent=False)

    def forward(self, samples: Tensor, pitch: Tensor) -> tuple[Tensor, Tensor]:
        """c1 to c24 and log power at every other frame's start, with the steps first.

        `samples` is (lanes, frames * HOP), with speech at a power of about 1. `pitch` is in Hz for
        each of those frames, and 0 where unvoiced.
        """
        padded = nn.functional.pad(samples, (WINDOW // 2, WINDOW // 2 - HOP))
        spectra = torch.fft.rfft(padded.unfold(-1, WINDOW, 2 * HOP) * self.window, POINTS)
        power = torch.view_as_real(spectra).square().sum(dim=-1)
        hertz = torch.where(pitch > 0, pitch, UNVOICED_HERTZ)[:, ::2, None]
        reach = hertz * (POINTS / ANALYSIS_RATE / 2)
        # As in WORLD, the envelope is level below the fundamental.
        centres = torch.maximum(self.bins, 2 * reach)
        # Summed from the top down, the weak bins are not lost beside the strong.
        above = nn.functional.pad(power.flip(-1).cumsum(-1).flip(-1), (0, 1))
        lower, upper = (
            (centres + side * reach).clamp(0, len(self.bins) - 0.01) for side in (-1, 1)
        )

        def from_there_up(places: Tensor) -> Tensor:
            below = places.long()
            return above.gather(-1, below) - (places - below) * power.gather(-1, below)

        smooth = (from_there_up(lower) - from_there_up(upper)) / (upper - lower)
        mean = power.mean(dim=-1, keepdim=True)
        logs = (smooth.clamp(min=0) + FLOOR * (0.01 + mean)).log()
        energy = (mean[..., 0] + FLOOR).log()
        return (logs @ self.to_cepstra).transpose(0, 1), energy.transpose(0, 1)


class Listener(nn.Module):
    """It hears 370 ms on either side."""

    def __init__(self, units: int) -> None:
        super().__init__()
        self.entry = nn.Linear(2 * (MAPPED + 1), units)
        self.blocks = nn.ModuleList(nn.Linear(3 * units, units) for _ in DILATIONS)
        self.exit = nn.Linear(units, HEARD_COMPONENTS)
        self.emphasis = nn.Buffer(torch.arange(1, MAPPED + 1) ** 0.65, persistent=False)

    def cues(self, cepstra: Tensor, energy: Tensor) -> Tensor:
        """What it listens to: the cepstrum where there is any sound, and the energy."""
        energy = energy[..., None].clamp(min=-8)
        cepstra = cepstra[..., :MAPPED] * self.emphasis * torch.sigmoid(energy.detach() + 6.5)
        return torch.cat([cepstra, energy / 3], dim=-1)

    def forward(self, cues: Tensor) -> Tensor:
        """(steps, lanes, cues) at 10 ms to content at the even steps."""
        with fast_precision():
            hidden = torch.relu(self.entry(torch.cat([cues[0::2], cues[1::2]], dim=-1)))
            for block, reach in zip(self.blocks, DILATIONS, strict=True):
                padded = nn.functional.pad(hidden, (0, 0, 0, 0, reach, reach))
                around = torch.cat([padded[: -2 * reach], hidden, padded[2 * reach :]], dim=-1)
                hidden = hidden + nn.functional.silu(block(around))
            return self.exit(hidden).float()
