"""The shipped voices' vocoder: a causal network shapes the pulses and the noise separately.

    Y(w) = g_p H_p(w) Pulses(w) + g_n H_n(w) Noise(w)

Each H is the minimum-phase filter, with a mean power of 1, of the frame's mel-cepstrum plus a
correction. Each g is the frame's own loudness times a gain of at most LARGEST_GAIN, so the level
cannot run away and silence stays silent. Every 10 ms the network gives the corrections and gains
for this frame and the next, so it adds no delay; with no lag it steps on every frame. The controls
act outside it, on the very frame.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from livevc.constants import ANALYSIS_RATE, LAGS, ORDER
from livevc.dsp.synthesis import (
    ENVELOPE,
    GRID,
    MOST_BINS,
    MOST_ORDER,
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
from livevc.native.network import (
    NETWORK,
    NETWORK_STATE,
    Kind,
    Shape,
    flag_lag,
    read_layers,
    run_network,
)
from livevc.native.stage import NetworkStage
from livevc.native.vectors import copy, dot, fill
from livevc.tensors import prefixed, require_shape, under
from livevc.vocoders.high_band import HIGH_BAND, HIGH_BAND_STATE, HighBand, predict_high_band
from livevc.vocoders.vocoder import VOCODER_PORTS, Vocoder

STEP = 2  # frames
SETTLING_FRAMES = 20  # of silence, after which the network rests
LARGEST_GAIN = 2.5  # log power: 11 dB
# With no lag the network is slow to trust a change of loudness, which would add 2 ms of delay. So
# the energy then runs this many frames ahead.
NO_LAG_LEAD, LARGEST_RISE = 0.6, 2.0
# A frame's outputs, for the pulses and then for the noise: a log power gain, and c1 onwards.
PULSE_ORDER, NOISE_ORDER = MOST_ORDER, 32
FRAME_OUTPUTS = 1 + PULSE_ORDER + 1 + NOISE_ORDER

# The inputs, in order: the voice's code, the cues, two cepstra, and the encoder's hidden units.
CODE, FIRST_FLAG = 16, 8
CUES = FIRST_FLAG + len(LAGS)
FIRST_DEVIATION = CODE + CUES
FIRST_MEAN = FIRST_DEVIATION + ORDER
FIRST_HIDDEN = FIRST_MEAN + ORDER
# High orders are small, and would hardly be seen.
EMPHASIS = (np.arange(1, ORDER + 1) ** 0.7).astype(np.float32)
PITCHES = (55.0, 160.0, 480.0)  # the lowest that it was trained on, the middle and the highest

WEIGHTS = structure(network=NETWORK, high_band=HIGH_BAND, code=floats(CODE))
STATE = structure(
    # With no lag there is no time to hold a correction, so a second state takes the other frames.
    networks=(NETWORK_STATE, (STEP,)),
    outputs=floats(FRAME_OUTPUTS),
    high_band=HIGH_BAND_STATE,
    cepstrum=floats(MOST_ORDER),
    envelope=ENVELOPE,
    powers=floats(GRID),  # of both sources together
    pulses=floats(2, MOST_BINS),
    noise=floats(2, MOST_BINS),
    high_gains=floats(MOST_POINTS // 2),
    silent_frames=np.int64,
    last_energy=np.float64,
)


def vocoder_shape(hidden_units: int, units: int) -> Shape:
    layers = (Kind.RELU, units), (Kind.LSTM, units), (Kind.RELU, 2 * units)
    return Shape(FIRST_HIDDEN + hidden_units, (*layers, (Kind.LINEAR, STEP * FRAME_OUTPUTS)))


@kernel
def set_inputs(frame: Structure, inputs: np.ndarray) -> None:
    """All of the network's inputs but the code, from an ACOUSTIC frame that ends a step."""
    cues = inputs[CODE:]
    cues[0] = max(frame.relative_energy, -12.0) / 2 + 1
    cues[1] = min(max(frame.heard_energy, -12.0), 6.0) / 2 + 1
    cues[2] = frame.aperiodicity / 2
    cues[3] = 4 * min(max(frame.predicted_voicing, -0.2), 1.2) - 2
    cues[4] = min(max(frame.speech_odds, -8.0), 8.0) / 4
    cues[5] = 4 * frame.periodicity - 2
    cues[6] = 4 * np.log(min(max(frame.pitch, PITCHES[0]), PITCHES[2]) / PITCHES[1])
    cues[7] = frame.gate
    flag_lag(frame.lag, cues[FIRST_FLAG:])
    for index in range(ORDER):
        inputs[FIRST_DEVIATION + index] = EMPHASIS[index] * frame.deviation[index]
        inputs[FIRST_MEAN + index] = EMPHASIS[index] * frame.mean_cepstrum[index]
    copy(frame.hidden[: len(inputs) - FIRST_HIDDEN], inputs[FIRST_HIDDEN:])


@kernel
def _limit_gains(outputs: np.ndarray, keeps_energy: bool) -> None:
    """With `keeps_energy`, the gains only share the frame's energy out between the sources."""
    excess = np.logaddexp(outputs[0], outputs[1 + PULSE_ORDER]) if keeps_energy else 0.0
    for source in (0, 1 + PULSE_ORDER):
        outputs[source] = min(outputs[source] - excess, LARGEST_GAIN)


@kernel
def _filter_source(
    state: Structure, ports: Structure, outputs: np.ndarray, spectrum: np.ndarray
) -> None:
    """Filter one source's spectrum by its gain and corrections, and add its power to `powers`.

    An empty spectrum stands for a source that makes no sound in this frame.
    """
    frame, synthesiser, envelope = ports.frame, ports.synthesiser, state.envelope
    cepstrum = state.cepstrum[: max(ORDER, len(outputs) - 1)]
    fill(cepstrum, 0.0)
    copy(outputs[1:], cepstrum)
    for index in range(ORDER):
        cepstrum[index] += frame.cepstrum[index]
    set_envelope(synthesiser, cepstrum, envelope)
    energy = frame.energy + outputs[0]
    gain = np.float32(0.5) * (energy - np.log(dot(synthesiser.widths, envelope.powers)))
    if len(spectrum):
        set_filter(synthesiser, envelope, gain, dot(synthesiser.edge, envelope.logs))
        apply_filter(synthesiser, spectrum)
    scale = np.exp(np.float32(2) * max(gain, np.float32(-30)))
    for point in range(GRID):
        state.powers[point] += scale * envelope.powers[point]


def _synthesise(weights_at: int, state_at: int, ports_at: int) -> int:
    weights = structure_at(weights_at, WEIGHTS)
    state = structure_at(state_at, STATE)
    ports = structure_at(ports_at, VOCODER_PORTS)
    frame, synthesiser = ports.frame, ports.synthesiser
    state.silent_frames = 0 if frame.is_audible else state.silent_frames + 1
    is_between = not frame.is_step and frame.lag == 0
    network = state.networks[1 if is_between else 0]
    if (frame.is_step or is_between) and state.silent_frames < SETTLING_FRAMES:
        copy(weights.code, network.inputs)
        set_inputs(frame, network.inputs[: weights.network.layers[0].inputs])
        run_network(weights.network, network)
    rise = min(max(frame.relative_energy - state.last_energy, -LARGEST_RISE), LARGEST_RISE)
    state.last_energy = frame.relative_energy
    if not frame.is_audible:
        return 0
    has_pulse = excite(synthesiser, frame.pitch, frame.samples)
    pulses, noise = state.pulses, state.noise
    has_high_band = synthesiser.rate > ANALYSIS_RATE
    outputs, first = state.outputs, 0 if frame.is_step or is_between else FRAME_OUTPUTS
    copy(network.outputs[first : first + FRAME_OUTPUTS], outputs)
    if frame.lag == 0:
        outputs[0] += NO_LAG_LEAD * rise
        outputs[1 + PULSE_ORDER] += NO_LAG_LEAD * rise
    _limit_gains(outputs, frame.keeps_energy)
    fill(state.powers, 0.0)
    for index in range(synthesiser.bins):
        _, _, noise[0, index], noise[1, index] = sources_at(synthesiser, index)
    _filter_source(state, ports, outputs[1 + PULSE_ORDER :], noise)
    if has_pulse or frame.whisper:
        of_pulses, of_noise = np.sqrt(np.float32(1) - frame.whisper), np.sqrt(frame.whisper)
        for index in range(synthesiser.bins):
            real, imaginary, noise_real, noise_imaginary = sources_at(synthesiser, index)
            pulses[0, index] = of_pulses * real + of_noise * noise_real
            pulses[1, index] = of_pulses * imaginary + of_noise * noise_imaginary
        _filter_source(state, ports, outputs[: 1 + PULSE_ORDER], pulses)
        for part in range(2):
            for index in range(synthesiser.bins):
                noise[part, index] += pulses[part, index]
    elif has_high_band:
        _filter_source(state, ports, outputs[: 1 + PULSE_ORDER], pulses[:0])
    edge = np.float32(0)
    if has_high_band:
        edge = predict_high_band(weights.high_band, state.high_band, state.powers)
        shape_high_band(synthesiser, state.high_band.levels, state.high_gains)
    add_frame(synthesiser, noise, state.high_gains, np.exp(np.float32(0.5) * edge))
    return 0


@dataclass(frozen=True, eq=False)
class LearnedVocoder(NetworkStage, Vocoder):
    # It tells the network which voice it makes. Zeros stand for one that is new to it.
    code: np.ndarray
    high_band: HighBand

    kind = "learned"
    WEIGHTS = WEIGHTS
    STATE = STATE
    run = _synthesise

    def __post_init__(self) -> None:
        if self.hidden_units < 1:
            raise ValueError("its vocoder has too few inputs")
        super().__post_init__()
        require_shape("the vocoder's code", self.code, CODE)

    @property
    def hidden_units(self) -> int:
        return int(self.layers[0].weights.shape[-1]) - FIRST_HIDDEN

    @property
    def shape(self) -> Shape:
        return vocoder_shape(self.hidden_units, len(self.layers[0].biases))

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, np.ndarray]) -> Self:
        return cls(read_layers(tensors), tensors["code"], HighBand(**under("high_band", tensors)))

    def tensors(self) -> dict[str, np.ndarray]:
        return super().tensors() | {"code": self.code} | prefixed("high_band", vars(self.high_band))

    def load(self, weights: Structure) -> None:
        super().load(weights["network"])
        self.high_band.load(weights["high_band"])
        weights["code"] = self.code
