"""The learned vocoder at 16 kHz in torch, so that a loss on its samples reaches its weights."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn

from livevc.constants import ANALYSIS_RATE, FRAME_RATE, HOP, ORDER
from livevc.dsp.synthesis import (
    CUTOFF_HERTZ,
    DAMPING,
    GRID,
    SYNTHESISER,
    prepare_synthesiser,
    shift_formants,
)
from livevc.native import allocate
from livevc.training.twin import Twin, quantised
from livevc.training.vocoder.examples import EARLY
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


class Synthesis(nn.Module):
    """`dsp.synthesis`, on the kernel's own tables."""

    def __init__(self) -> None:
        super().__init__()
        tables = allocate(SYNTHESISER)
        prepare_synthesiser(tables, ANALYSIS_RATE)
        shift_formants(tables, 1.0)
        self.points = int(tables["fft"]["points"])
        bins = int(tables["bins"])
        to_bins = np.maximum(0, 1 - np.abs(tables["places"][:bins] - np.arange(GRID)[:, None]))
        levels, phases = np.hsplit(tables["basis"], 2)
        ratios = np.arange(bins) * ANALYSIS_RATE / self.points / CUTOFF_HERTZ
        high_pass = -(ratios**2) / (1 - ratios**2 + 1j * DAMPING * ratios)
        response = high_pass * tables["taper"][:bins] * self.points
        response *= np.exp(2j * np.pi * EARLY * np.arange(bins) / self.points)
        basis = np.hstack([levels, levels @ to_bins, phases @ to_bins])
        self.basis = nn.Buffer(torch.tensor(basis).float(), persistent=False)
        self.widths = nn.Buffer(torch.tensor(tables["widths"]), persistent=False)
        self.response = nn.Buffer(torch.tensor(response).cfloat(), persistent=False)

    def spectra(self, sources: Tensor) -> Tensor:
        """Of the examples' pulses and noise."""
        return torch.fft.rfft(sources, self.points)[..., :-1] * self.response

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

    def _outputs(self, inputs: Tensor, speakers: Tensor, no_lag_every: int) -> Tensor:
        """(lanes, frames, FRAME_OUTPUTS)."""
        codes = CODE_SCALE * self.codes(speakers)[:, None].expand(-1, inputs.shape[1], -1)
        inputs = torch.cat([codes, (inputs * self.input_scales)[..., CODE:]], dim=-1)
        no_lag = slice(None, None, no_lag_every) if no_lag_every else slice(0)
        steps = torch.cat([inputs[:, 0::STEP], inputs[no_lag, 1::STEP]]).transpose(0, 1)
        outputs = self.twin(steps)[0].transpose(0, 1) * self.output_scales
        outputs, between = outputs[: len(inputs)].clone(), outputs[len(inputs) :]
        outputs[no_lag, :, FRAME_OUTPUTS:] = between[..., :FRAME_OUTPUTS]
        return outputs.reshape(len(inputs), -1, FRAME_OUTPUTS)

    def forward(
        self, examples: Mapping[str, Tensor], speakers: Tensor, no_lag_every: int
    ) -> Tensor:
        """(lanes, frames) of examples to (lanes, samples).

        The first lane and every so many after it have no lag, or none if that is 0.
        """
        outputs = self._outputs(examples["inputs"], speakers, no_lag_every)
        sources = self.synthesis.spectra(examples["sources"]).unbind(2)
        spectra = []
        for source, own in zip(
            sources, outputs.split([1 + PULSE_ORDER, 1 + NOISE_ORDER], -1), strict=True
        ):
            order = max(ORDER, own.shape[-1] - 1)
            corrected = sum(
                nn.functional.pad(each, (0, order - each.shape[-1]))
                for each in (examples["cepstrum"], own[..., 1:])
            )
            gains = own[..., 0].clamp(max=LARGEST_GAIN)
            spectra.append(source * self.synthesis.filter(corrected, examples["energy"] + gains))
        return self.synthesis.overlap(spectra[0] + spectra[1])

    def export(self, speaker: int, high_band: HighBand) -> LearnedVocoder:
        (first, first_biases), *middle, (last, last_biases) = self.twin.matrices()
        scales = self.output_scales.numpy(force=True)
        entry = first * self.input_scales.numpy(force=True), first_biases
        layers = quantised([entry, *middle, (last * scales[:, None], last_biases * scales)])
        return LearnedVocoder(
            layers, CODE_SCALE * self.codes.weight[speaker].numpy(force=True), high_band
        )
