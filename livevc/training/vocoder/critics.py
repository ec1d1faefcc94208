"""The spectral loss, and the critics that tell the vocoder's speech from real speech.

The critics read log spectrograms, not waveforms, which makes them cheap. Each band of 64 bins has
its own convolutions along time.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from livevc.constants import ANALYSIS_RATE

FLOOR = 3e-8  # power; 53 dB under the voice's level
DILATIONS = (1, 2, 3, 1)


@dataclass(frozen=True)
class Resolution:
    window: int
    hop: int
    mels: int
    weight: float  # in the spectral loss
    bands: int  # that have critics
    band_bins: int


RESOLUTIONS = (
    Resolution(1024, 256, 100, 0.4, 4, 64),
    Resolution(384, 96, 48, 0.4, 3, 64),
    Resolution(96, 32, 12, 0.2, 1, 48),
)


def _mel_matrix(resolution: Resolution) -> np.ndarray:
    hertz = np.fft.rfftfreq(resolution.window, 1 / ANALYSIS_RATE)
    mels = np.log1p(hertz / 700)
    centres, spacing = np.linspace(0, mels[-1], resolution.mels + 2, retstep=True)
    triangles = np.maximum(0, 1 - np.abs(mels[:, None] - centres[1:-1]) / spacing)
    return triangles / triangles.sum(axis=0)


class Spectrograms(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self._windows = [torch.hann_window(each.window) for each in RESOLUTIONS]
        self._mels = [torch.tensor(_mel_matrix(each)).float() for each in RESOLUTIONS]

    def forward(self, samples: Tensor) -> tuple[list[Tensor], list[Tensor]]:
        """At each resolution, log power by bin and by mel band, as (lanes, frames, frequencies)."""
        by_bin, by_mel = [], []
        for each, window, mels in zip(RESOLUTIONS, self._windows, self._mels, strict=True):
            spectra = torch.fft.rfft(
                samples.unfold(-1, each.window, each.hop) * (window / window.norm())
            )
            parts = torch.view_as_real(spectra).square()
            power = parts[..., 0] + parts[..., 1] + FLOOR
            by_bin.append(power[..., : each.bands * each.band_bins].log())
            by_mel.append((power @ mels).log())
        return by_bin, by_mel


def spectral_loss(ours: Sequence[Tensor], real: Sequence[Tensor]) -> Tensor:
    """From both sides' log-mel spectrograms."""
    errors = zip(RESOLUTIONS, ours, real, strict=True)
    return sum(each.weight * (first - second).abs().mean() for each, first, second in errors)


class BandCritics(nn.Module):
    """One for each band, all in one batched product."""

    def __init__(self, bands: int, bins: int, channels: int, speakers: int) -> None:
        super().__init__()
        self.bands = bands
        shapes = [
            (3 * bins, channels),
            *[(3 * channels, channels)] * (len(DILATIONS) - 1),
            (channels, 1),
        ]
        self.weights = nn.ParameterList(
            torch.randn(bands, *shape) / shape[0] ** 0.5 for shape in shapes
        )
        self.biases = nn.ParameterList(torch.zeros(bands, 1, shape[1]) for shape in shapes)
        # What each speaker's own speech is like, so that another's does not pass for it.
        self.speakers = nn.Parameter(torch.zeros(bands, 1 + speakers, channels))

    def forward(self, spectrogram: Tensor, codes: Tensor) -> list[Tensor]:
        """Each layer's outputs. The last are the scores: 1 for real speech, and 0 for ours."""
        hidden = (spectrogram / 3 + 3.5).unflatten(-1, (self.bands, -1)).permute(2, 0, 1, 3)
        layers = []
        for weights, biases, reach in zip(self.weights, self.biases, DILATIONS, strict=False):
            taps = [
                hidden[:, :, : -2 * reach],
                hidden[:, :, reach:-reach],
                hidden[:, :, 2 * reach :],
            ]
            around = torch.cat(taps, dim=-1)
            hidden = torch.baddbmm(biases, around.flatten(1, 2), weights)
            hidden = nn.functional.leaky_relu(hidden, 0.1).unflatten(1, around.shape[1:3])
            layers.append(hidden)
        own = self.speakers.index_select(1, codes)[..., None]
        scores = hidden @ (self.weights[-1][:, None] + own) + self.biases[-1][:, None]
        return [*layers, scores]


class Critics(nn.Module):
    def __init__(self, channels: int, speakers: int) -> None:
        super().__init__()
        self.of_bins = nn.ModuleList(
            BandCritics(each.bands, each.band_bins, channels, speakers) for each in RESOLUTIONS
        )
        self.of_mels = BandCritics(1, RESOLUTIONS[1].mels, 2 * channels, speakers)

    def forward(
        self, by_bin: Sequence[Tensor], by_mel: Sequence[Tensor], codes: Tensor
    ) -> list[list[Tensor]]:
        verdicts = [critic(each, codes) for critic, each in zip(self.of_bins, by_bin, strict=True)]
        return [*verdicts, self.of_mels(by_mel[1], codes)]


def score_error(verdicts: Sequence[Sequence[Tensor]], wanted: float) -> Tensor:
    return torch.stack(
        [(layers[-1].float() - wanted).square().mean() for layers in verdicts]
    ).mean()


def feature_error(ours: Sequence[Sequence[Tensor]], real: Sequence[Sequence[Tensor]]) -> Tensor:
    """How far apart the critics' inner layers are, relative to each layer's size.

    `ours` may have more lanes, which come last.
    """
    errors = [
        (first[:, : second.shape[1]] - second.detach()).abs().mean(dtype=torch.float32)
        / second.detach().abs().mean(dtype=torch.float32)
        for our_layers, real_layers in zip(ours, real, strict=True)
        for first, second in zip(our_layers[:-1], real_layers[:-1], strict=True)
    ]
    return torch.stack(errors).mean()
