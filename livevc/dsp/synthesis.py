"""What the vocoders share: pulses, noise and minimum-phase filters, directly at the output's rate.

Each 5 ms frame has its own excitation and its own filters, which are applied by FFT. The whole
response is added to the output, so a change of filter never makes a click. A frame is heard, on
average, half a hop and LEAD after it starts.
"""

import math

import numpy as np

from livevc.constants import (
    ANALYSIS_RATE,
    FRAME_RATE,
    HIGH_BAND_HERTZ,
    HIGHEST_RATE,
    WARPING,
)
from livevc.dsp.cepstrum import warp, warp_slope
from livevc.dsp.fft import STAGGER, add_inverse, fft_layout, prepare_fft, transform
from livevc.native import Structure, floats, inlined, kernel, structure
from livevc.native.vectors import add_rows, copy, fast_complex_exp, fast_exp, fill, times

RESPONSE_SECONDS = 0.03
MOST_POINTS = 1 << math.ceil(math.log2(HIGHEST_RATE * RESPONSE_SECONDS))
MOST_BINS = 512  # below 8 kHz
MOST_ORDER = 64  # of a mel-cepstrum
GRID = 192  # points of the envelope, evenly spaced in warped frequency
LEAD = 0.0004  # seconds of room for what rings ahead of a pulse
PULSE_TAPS = 16
NOISE_SAMPLES = 1 << 15
EDGE_HERTZ = (6_000, 7_400)  # the envelope here sets the level of the high band
CUTOFF_HERTZ, DAMPING = 18, 1.2  # of the high-pass that takes the pulses' DC away
FALL_BEYOND_KNOTS = 6.0  # log power, for each spacing of HIGH_BAND_HERTZ
LARGEST_LOG = 12.0  # of an envelope's amplitude, either way

ENVELOPE = structure(
    logs=floats(2 * GRID),  # log H on the grid: the log amplitudes, then the phases
    powers=floats(GRID),
)
SYNTHESISER = structure(
    fft=fft_layout(MOST_POINTS),
    half_fft=fft_layout(MOST_POINTS // 2),
    basis=floats(MOST_ORDER, 2 * GRID),
    widths=floats(GRID),  # their product with an envelope's powers is its mean power
    edge=floats(GRID),  # and with its logs, the mean over EDGE_HERTZ
    noise=floats(NOISE_SAMPLES),
    places=floats(MOST_BINS),  # where each bin lies on the grid
    taper=floats(MOST_POINTS // 2),
    logs=floats(2, MOST_BINS),  # log H at each bin below 8 kHz
    # Spectra, as a real and an imaginary row.
    values=floats(2, MOST_POINTS + STAGGER),
    mirrored=floats(2, MOST_POINTS // 2 + STAGGER),
    pending=floats(MOST_POINTS),
    rate=np.int64,
    bins=np.int64,  # below 8 kHz
    lead=np.int64,
    formant_ratio=np.float64,
    cycle=np.float64,
    seed=np.int64,
)


def prepare_synthesiser(synthesiser: Structure, rate: int) -> None:
    points = 1 << math.ceil(math.log2(rate * RESPONSE_SECONDS))
    prepare_fft(synthesiser["fft"], points)
    prepare_fft(synthesiser["half_fft"], points // 2)
    hertz = np.arange(points // 2) * rate / points
    synthesiser["rate"] = rate
    synthesiser["bins"] = np.sum(hertz < ANALYSIS_RATE / 2)
    synthesiser["lead"] = round(LEAD * rate)
    grid = np.linspace(0, np.pi, GRID)
    angles = np.outer(np.arange(1, MOST_ORDER + 1), grid)
    synthesiser["basis"] = np.hstack([np.cos(angles), -np.sin(angles)])
    omega = warp(grid, -WARPING)
    widths = 1 / warp_slope(omega)
    synthesiser["widths"] = widths / widths.sum()
    grid_hertz = omega / np.pi * ANALYSIS_RATE / 2
    edge = (grid_hertz > EDGE_HERTZ[0]) & (grid_hertz < EDGE_HERTZ[1])
    synthesiser["edge"] = edge / edge.sum()
    # Without a taper, pulses would ring at half the rate.
    taper = np.clip((rate / 2 - hertz) / 100, 0, 1)
    synthesiser["taper"][: points // 2] = taper * np.sqrt(rate / ANALYSIS_RATE) / points
    synthesiser["noise"] = np.random.default_rng(0).standard_normal(NOISE_SAMPLES)


@kernel
def shift_formants(synthesiser: Structure, ratio: float) -> None:
    """Stretch the envelope along frequency. It costs nothing while the ratio stays the same."""
    if ratio == synthesiser.formant_ratio:
        return
    synthesiser.formant_ratio = ratio
    for index in range(synthesiser.bins):
        omega = min(
            np.pi,
            2 * np.pi * index * synthesiser.rate / synthesiser.fft.points / ANALYSIS_RATE / ratio,
        )
        warped = omega + 2 * np.arctan2(WARPING * np.sin(omega), 1 - WARPING * np.cos(omega))
        synthesiser.places[index] = min(warped / np.pi * (GRID - 1), GRID - 1.001)


@kernel
def set_envelope(synthesiser: Structure, cepstrum: np.ndarray, envelope: Structure) -> None:
    """The minimum-phase filter of a mel-cepstrum, from c1 on."""
    logs, largest = envelope.logs, np.float32(LARGEST_LOG)
    fill(logs, 0.0)
    add_rows(cepstrum, synthesiser.basis, logs)
    for point in range(GRID):
        logs[point] = min(max(logs[point], -largest), largest)
        envelope.powers[point] = fast_exp(np.float32(2) * logs[point])


@kernel
def set_filter(
    synthesiser: Structure, envelope: Structure, gain: np.float32, edge: np.float32
) -> None:
    """Set `logs` from an envelope and a log gain. `edge` is its log amplitude at EDGE_HERTZ."""
    levels, phases, logs = envelope.logs, envelope.logs[GRID:], synthesiser.logs
    for index in range(synthesiser.bins):
        below = np.uint32(synthesiser.places[index])
        after = below + np.uint32(1)
        share = synthesiser.places[index] - np.float32(below)
        level = levels[below] + share * (levels[after] - levels[below]) + gain
        logs[0, index] = max(level, np.float32(-30))
        logs[1, index] = phases[below] + share * (phases[after] - phases[below])
    if synthesiser.rate > ANALYSIS_RATE:
        # The target's recordings fade out just below 8 kHz; that would leave a notch.
        first = int(EDGE_HERTZ[1] * synthesiser.fft.points / synthesiser.rate)
        for index in range(first, synthesiser.bins):
            share = min(1.0, 2 * (index - first) / (synthesiser.bins - first))
            logs[0, index] += share * (edge + gain - logs[0, index])


@kernel
def make_sources(synthesiser: Structure, pitch: float, count: int) -> None:
    """Put a frame of unit-power pulses in the real row of `values`, and noise in the other."""
    pulses, noise = synthesiser.values[0], synthesiser.values[1]
    points = synthesiser.fft.points
    fill(pulses[:points], 0.0)
    fill(noise[:points], 0.0)
    synthesiser.seed = (synthesiser.seed * 1103515245 + 12345) & 0x7FFFFFFF
    start = (synthesiser.seed >> 8) % (NOISE_SAMPLES - count)
    copy(synthesiser.noise[start : start + count], noise[synthesiser.lead :])
    period = synthesiser.rate / pitch
    time = (1 - synthesiser.cycle) * period
    while time < count:
        sine = np.sqrt(period) * np.sin(np.pi * (time % 1 + 1e-4)) / np.pi
        for tap in range(1 - PULSE_TAPS // 2, PULSE_TAPS // 2 + 1):
            offset = time % 1 + 1e-4 - tap
            window = (1 - (2 * offset / PULSE_TAPS) ** 2) ** 2
            place = (int(time) + synthesiser.lead + tap) & (points - 1)
            pulses[place] += (-sine if tap & 1 else sine) / offset * window
        time += period
    synthesiser.cycle = 1 - (time - count) / period


@kernel
def excite(synthesiser: Structure, pitch: float, count: int) -> bool:
    """Transform `count` samples of pulses at `pitch` Hz, and of noise, for `sources_at`.

    It says whether they hold a pulse; below 200 Hz, some frames do not.
    """
    values, mirrored, points = synthesiser.values, synthesiser.mirrored, synthesiser.fft.points
    has_pulse = (1 - synthesiser.cycle) * (synthesiser.rate / pitch) < count
    make_sources(synthesiser, pitch, count)
    transform(synthesiser.fft, values)
    for index in range(1, points // 2):
        mirrored[0, index] = values[0, np.uint64(points - index)]
        mirrored[1, index] = values[1, np.uint64(points - index)]
    return has_pulse


@inlined
def sources_at(synthesiser: Structure, index: int) -> tuple[float, float, float, float]:
    """Twice the real and imaginary parts of the pulses at a bin, and then of the noise.

    One transform holds both, as that of pulses + j noise.
    """
    a, b = synthesiser.values[0, index], synthesiser.values[1, index]
    c, d = synthesiser.mirrored[0, index], synthesiser.mirrored[1, index]
    return a + c, b - d, b + d, c - a


@kernel
def apply_filter(synthesiser: Structure, spectrum: np.ndarray) -> None:
    """Multiply a spectrum, (2, MOST_BINS), by the filter in `logs`."""
    for index in range(synthesiser.bins):
        real, imaginary = fast_complex_exp(synthesiser.logs[0, index], synthesiser.logs[1, index])
        real, imaginary = times(real, imaginary, spectrum[0, index], spectrum[1, index])
        spectrum[0, index], spectrum[1, index] = real, imaginary


@kernel
def shape_high_band(synthesiser: Structure, levels: np.ndarray, gains: np.ndarray) -> None:
    """Set each bin's gain above 8 kHz from log powers at HIGH_BAND_HERTZ."""
    per_hertz = synthesiser.fft.points / synthesiser.rate
    spacing = (HIGH_BAND_HERTZ[1] - HIGH_BAND_HERTZ[0]) * per_hertz
    start = synthesiser.bins
    for knot in range(len(levels)):
        place = HIGH_BAND_HERTZ[0] * per_hertz + knot * spacing
        is_last = knot == len(levels) - 1
        end = synthesiser.fft.points // 2
        end = end if is_last else min(end, int(np.ceil(place + spacing)))
        rise = -FALL_BEYOND_KNOTS if is_last else levels[knot + 1] - levels[knot]
        slope = np.float32(rise / 2 / spacing)
        first = np.float32(levels[knot] / 2 + slope * (start - place))
        segment = gains[start:end]
        for index in range(len(segment)):
            segment[index] = fast_exp(
                max(first + slope * np.float32(np.int32(index)), np.float32(-30))
            )
        start = max(start, end)


@kernel
def add_frame(
    synthesiser: Structure, low_band: np.ndarray, high_gains: np.ndarray, high_level: np.float32
) -> None:
    """Add a frame to what is pending: a spectrum below 8 kHz, and above that its noise."""
    values, points = synthesiser.values, synthesiser.fft.points
    half = np.float32(0.5)  # the sources come doubled
    for index in range(np.uint64(synthesiser.bins), np.uint64(points // 2)):
        gain = half * high_level * high_gains[index] * synthesiser.taper[index]
        _, _, real, imaginary = sources_at(synthesiser, index)
        values[0, index], values[1, index] = gain * real, gain * imaginary
    per_bin = np.float32(synthesiser.rate / points / CUTOFF_HERTZ)
    for index in range(synthesiser.bins):
        # A second-order high-pass, -u^2 / (1 - u^2 + j u / Q), where u is frequency / cutoff.
        ratio = np.float32(np.int32(index)) * per_bin
        stiff = np.float32(1) - ratio * ratio
        damped = ratio * np.float32(DAMPING)
        gain = half * synthesiser.taper[index] * ratio * ratio / (stiff * stiff + damped * damped)
        values[0, index], values[1, index] = times(
            low_band[0, index], low_band[1, index], -gain * stiff, gain * damped
        )
    # The last samples hold what rang ahead of the frame and wrapped round.
    kept = synthesiser.pending[: points - synthesiser.rate // (2 * FRAME_RATE)]
    add_inverse(synthesiser.fft, synthesiser.half_fft, values, kept)


@kernel
def take_samples(synthesiser: Structure, out: np.ndarray) -> None:
    """Move the next samples to `out`."""
    count, points = len(out), synthesiser.fft.points
    copy(synthesiser.pending[:count], out)
    copy(synthesiser.pending[count:points], synthesiser.pending)
    fill(synthesiser.pending[points - count : points], 0.0)
