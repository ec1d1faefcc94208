"""The learned vocoder at 16 kHz in torch, so that a loss on its samples reaches its weights."""

import numpy as np
import torch
from torch import Tensor, nn

from livevc.constants import ANALYSIS_RATE, FRAME_RATE, HOP, ORDER
from livevc.dsp.synthesis import (
    CUTOFF_HERTZ,
    DAMPING,
    GRID,
    SYNTHESISER,
    make_sources,
    prepare_synthesiser,
    shift_formants,
)
from livevc.native import Structure, allocate, kernel
from livevc.native.vectors import copy
from livevc.training.twin import Twin, quantised
from livevc.vocoders.high_band import HighBand
from livevc.vocoders.learned import (
    CODE,
    FIRST_HIDDEN,
    FRAME_OUTPUTS,
    LARGEST_GAIN,
    NOISE_ORDER,
    PULSE_ORDER,
    STEP,
    LearnedVocoder,
    vocoder_shape,
)

# Each is folded into the weights on export. They bring inputs and outputs to a size of about one.
HIDDEN_SCALE, CODE_SCALE, GAIN_SCALE, CEPSTRUM_SCALE = 2.0, 5.0, 3.0, 0.5
FIRST_NOISE_GAIN = -2.5  # log power


@kernel
def _all_sources(synthesiser: Structure, pitch: np.ndarray, out: np.ndarray) -> None:
    for frame in range(len(pitch)):
        make_sources(synthesiser, pitch[frame], HOP)
        for source in range(2):
            copy(synthesiser.values[source, : out.shape[2]], out[source, frame])


class Synthesis(nn.Module):
    """`dsp.synthesis`, on the kernel's own tables, pulses and noise."""

    def __init__(self) -> None:
        super().__init__()
        self._tables = tables = allocate(SYNTHESISER)
        prepare_synthesiser(tables, ANALYSIS_RATE)
        shift_formants(tables, 1.0)
        self.points = int(tables["fft"]["points"])
        bins = int(tables["bins"])
        to_bins = np.maximum(0, 1 - np.abs(tables["places"][:bins] - np.arange(GRID)[:, None]))
        levels, phases = np.hsplit(tables["basis"], 2)
        ratios = np.arange(bins) * ANALYSIS_RATE / self.points / CUTOFF_HERTZ
        high_pass = -(ratios**2) / (1 - ratios**2 + 1j * DAMPING * ratios)
        response = high_pass * tables["taper"][:bins] * self.points
        basis = np.hstack([levels, levels @ to_bins, phases @ to_bins])
        self.basis = nn.Buffer(torch.tensor(basis).float(), persistent=False)
        self.widths = nn.Buffer(torch.tensor(tables["widths"]), persistent=False)
        self.response = nn.Buffer(torch.tensor(response).cfloat(), persistent=False)

    def sources(self, pitch: np.ndarray, seed: int = 0) -> Tensor:
        """The spectra of pulses and noise, (2, lanes, frames, bins), for (lanes, frames) of Hz."""
        self._tables["seed"] = seed
        self._tables["cycle"] = 0
        signals = np.empty((2, pitch.size, self.points), np.float32)
        _all_sources(self._tables, pitch.astype(np.float64).ravel(), signals)
        spectra = torch.fft.rfft(torch.tensor(signals))[..., :-1] * self.response
        return spectra.unflatten(1, pitch.shape)

    def filter(self, cepstra: Tensor, energy: Tensor) -> Tensor:
        """The responses of mel-cepstra, with those log powers."""
        bins = len(self.response)
        grid, levels, phases = (cepstra @ self.basis[: cepstra.shape[-1]]).split(
            [GRID, bins, bins], -1
        )
        gain = (energy - torch.log(torch.exp(2 * grid) @ self.widths)) / 2
        sizes = torch.exp((levels + gain[..., None]).clamp(min=-30))
        return torch.complex(sizes * phases.cos(), sizes * phases.sin())

    def overlap(self, spectra: Tensor) -> Tensor:
        """(lanes, frames, bins) to (lanes, samples)."""
        kept = self.points - ANALYSIS_RATE // (2 * FRAME_RATE)
        responses = nn.functional.pad(
            torch.fft.irfft(spectra, self.points)[..., :kept], (0, -kept % HOP)
        )
        frames = responses.shape[1]
        parts = [
            nn.functional.pad(part, (0, 0, late, 0))[:, :frames]
            for late, part in enumerate(responses.split(HOP, dim=-1))
        ]
        return torch.stack(parts).sum(dim=0).flatten(1)


class Generator(nn.Module):
    """The network, with a code for each training speaker. Speaker 0 has the code of new voices."""

    def __init__(self, hidden_units: int, units: int, speakers: int) -> None:
        super().__init__()
        self.twin = Twin(vocoder_shape(hidden_units, units))
        self.codes = nn.Embedding(1 + speakers, CODE, padding_idx=0)
        self.synthesis = Synthesis()
        input_scales = np.repeat([1, HIDDEN_SCALE], [FIRST_HIDDEN, hidden_units])
        output_scales = [
            np.r_[GAIN_SCALE, CEPSTRUM_SCALE / np.sqrt(np.arange(1, order + 1))]
            for order in (PULSE_ORDER, NOISE_ORDER)
        ]
        self.input_scales = nn.Buffer(torch.tensor(input_scales).float(), persistent=False)
        self.output_scales = nn.Buffer(
            torch.tensor(np.hstack(STEP * output_scales)).float(), persistent=False
        )
        with torch.no_grad():
            self.codes.weight.zero_()
            self.twin.layers[-1].weight *= 0.05
            biases = self.twin.layers[-1].bias.zero_()
            biases[1 + PULSE_ORDER :: FRAME_OUTPUTS] = FIRST_NOISE_GAIN / GAIN_SCALE

    def forward(self, examples: np.ndarray, speakers: Tensor, seed: int = 0) -> Tensor:
        """(lanes, steps) of examples to (lanes, samples)."""
        inputs, cepstra, energy = (
            torch.tensor(np.ascontiguousarray(examples[name])).float()
            for name in ("inputs", "cepstrum", "energy")
        )
        codes = CODE_SCALE * self.codes(speakers)[:, None].expand(-1, inputs.shape[1], -1)
        inputs = torch.cat([codes, (inputs * self.input_scales)[..., CODE:]], dim=-1)
        outputs = self.twin(inputs.transpose(0, 1))[0].transpose(0, 1) * self.output_scales
        outputs = outputs.reshape(len(inputs), -1, FRAME_OUTPUTS)
        cepstra, energy = cepstra.flatten(1, 2), energy.flatten(1)
        sources = self.synthesis.sources(examples["pitch"].reshape(energy.shape), seed)
        spectra = []
        for source, own in zip(
            sources, outputs.split([1 + PULSE_ORDER, 1 + NOISE_ORDER], -1), strict=True
        ):
            order = max(ORDER, own.shape[-1] - 1)
            corrected = sum(
                nn.functional.pad(each, (0, order - each.shape[-1]))
                for each in (cepstra, own[..., 1:])
            )
            gains = own[..., 0].clamp(max=LARGEST_GAIN)
            spectra.append(source * self.synthesis.filter(corrected, energy + gains))
        return self.synthesis.overlap(spectra[0] + spectra[1])

    def export(self, speaker: int, high_band: HighBand) -> LearnedVocoder:
        (first, first_biases), *middle, (last, last_biases) = self.twin.matrices()
        scales = self.output_scales.numpy(force=True)
        entry = first * self.input_scales.numpy(force=True), first_biases
        layers = quantised([entry, *middle, (last * scales[:, None], last_biases * scales)])
        return LearnedVocoder(
            layers, CODE_SCALE * self.codes.weight[speaker].numpy(force=True), high_band
        )
