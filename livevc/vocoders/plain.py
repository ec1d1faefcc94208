"""The papers' vocoder: mixed excitation through the minimum-phase filter of the mel-cepstrum.

    Y(w) = H(w) (sqrt(1 - a(w)) Pulses(w) + sqrt(a(w)) Noise(w)),
where a is the aperiodic share of the power. Above 8 kHz only noise is left, at the level of the
envelope just below, shaped by the voice's own high band.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from livevc.constants import ANALYSIS_RATE, HIGH_BAND_HERTZ
from livevc.dsp.synthesis import (
    ENVELOPE,
    MOST_BINS,
    MOST_POINTS,
    add_frame,
    apply_filter,
    excite,
    set_envelope,
    set_filter,
    shape_high_band,
    sources_at,
)
from livevc.native import Structure, floats, kernel, structure, structure_at
from livevc.native.vectors import copy, dot, fast_exp
from livevc.tensors import require_shape, require_type
from livevc.vocoders.vocoder import VOCODER_PORTS, Vocoder

APERIODIC_HERTZ = 3_000
PERIODIC = np.log(1e-4)  # log aperiodic power at 0 Hz, in a voiced frame

PLAIN = structure(high_band=floats(len(HIGH_BAND_HERTZ)))
PLAIN_STATE = structure(
    envelope=ENVELOPE,
    spectrum=floats(2, MOST_BINS),
    # For each bin: the shares of the aperiodicities at 0 Hz and 3 kHz, and the high band's gain.
    slopes=floats(2, MOST_BINS),
    high_gains=floats(MOST_POINTS // 2),
    high_band=floats(len(HIGH_BAND_HERTZ)),  # that those tables were made for
    has_tables=np.bool_,
)


@kernel
def _renew_tables(plain: Structure, state: Structure, synthesiser: Structure) -> None:
    """Only for a stream's first frame, and after a change of voice."""
    for knot in range(len(plain.high_band)):
        state.has_tables &= state.high_band[knot] == plain.high_band[knot]
    if state.has_tables:
        return
    state.has_tables = True
    copy(plain.high_band, state.high_band)
    shape_high_band(synthesiser, plain.high_band, state.high_gains)
    for index in range(synthesiser.bins):
        hertz = index * synthesiser.rate / synthesiser.fft.points
        falling = (ANALYSIS_RATE / 2 - hertz) / (ANALYSIS_RATE / 2 - APERIODIC_HERTZ)
        state.slopes[0, index] = max(0.0, 1 - hertz / APERIODIC_HERTZ)
        state.slopes[1, index] = min(hertz / APERIODIC_HERTZ, falling)


@kernel
def _mix_sources(state: Structure, synthesiser: Structure, frame: Structure) -> None:
    voicing, aperiodicity, one = frame.voicing, frame.aperiodicity, np.float32(1)
    for index in range(synthesiser.bins):
        slope = (
            np.float32(PERIODIC) * state.slopes[0, index] + aperiodicity * state.slopes[1, index]
        )
        periodic = voicing * max(np.float32(0), one - fast_exp(slope))
        of_pulses, of_noise = np.sqrt(periodic), np.sqrt(one - periodic)
        pulses_real, pulses_imaginary, noise_real, noise_imaginary = sources_at(synthesiser, index)
        state.spectrum[0, index] = of_pulses * pulses_real + of_noise * noise_real
        state.spectrum[1, index] = of_pulses * pulses_imaginary + of_noise * noise_imaginary


def _synthesise(weights_at: int, state_at: int, ports_at: int) -> int:
    ports = structure_at(ports_at, VOCODER_PORTS)
    frame, synthesiser = ports.frame, ports.synthesiser
    if not frame.is_audible:
        return 0
    state = structure_at(state_at, PLAIN_STATE)
    _renew_tables(structure_at(weights_at, PLAIN), state, synthesiser)
    set_envelope(synthesiser, frame.cepstrum, state.envelope)
    power = dot(synthesiser.widths, state.envelope.powers)
    gain = np.float32(0.5) * (frame.energy - np.log(power))
    edge = dot(synthesiser.edge, state.envelope.logs)
    set_filter(synthesiser, state.envelope, gain, edge)
    excite(synthesiser, frame.pitch, frame.samples)
    _mix_sources(state, synthesiser, frame)
    apply_filter(synthesiser, state.spectrum)
    add_frame(synthesiser, state.spectrum, state.high_gains, np.float32(np.exp(float(edge + gain))))
    return 0


@dataclass(frozen=True, eq=False)
class PlainVocoder(Vocoder):
    high_band: np.ndarray  # log power at HIGH_BAND_HERTZ, over that at 6 to 7.4 kHz

    kind = "plain"
    WEIGHTS = PLAIN
    STATE = PLAIN_STATE
    run = _synthesise

    def __post_init__(self) -> None:
        require_shape("the high band", self.high_band, len(HIGH_BAND_HERTZ))

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, np.ndarray]) -> Self:
        require_type("the high band", tensors["high_band"], np.float32)
        return cls(tensors["high_band"])

    def tensors(self) -> dict[str, np.ndarray]:
        return {"high_band": self.high_band}

    def load(self, weights: Structure) -> None:
        weights["high_band"] = self.high_band
