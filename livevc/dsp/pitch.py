"""Causal pitch tracking from 55 to 1,140 Hz.

The input is band-passed about the speaker's range and halved in rate. For each lag L, sums of
x[n] x[n - L], x[n]^2 and x[n - L]^2 forget the past exponentially, more slowly at long lags, and
give a normalised correlation. Its peaks are the candidates, and the forward half of a Viterbi
search picks one. The pitch that is reported moves to it only on enough evidence.
The estimate describes the signal about 10 ms ago.
"""

import numpy as np

from livevc.constants import ANALYSIS_RATE, HOP
from livevc.native import Structure, floats, kernel, spliced, structure
from livevc.native.vectors import copy

RATE = ANALYSIS_RATE // 2
NEW = HOP // 2
LAGS = 160
SHORTEST_LAG, LONGEST_LAG = 7, 150
MOST_CANDIDATES = 24

# The pass band, in multiples of the speaker's mean pitch.
HIGH_PASS = 0.55
LOW_PASS = 2.3
OCTAVE_COST = 0.08  # for each doubling of the lag: a period's multiples correlate as well as it
JUMP_COST = 1.1  # for each octave between frames
RANGE_COST = 0.16  # for each octave outside the speaker's usual range
USUAL_RANGE = 0.45  # octaves either side of the speaker's mean
CLEAR, MULTIPLE_COST = 0.97, 0.4
MEMORY = 0.92
TROUGH_WEIGHT = 0.5
# Power this far under the recent peak is as likely hum or ringing as voice.
FAINT = 0.002
NOISE_WEIGHT = 1.2
# Periodicity over the least is evidence, and a leap of one octave needs LEAP_EVIDENCE of it.
LEAST_PERIODICITY = 0.38
LEAP_EVIDENCE = 1.0
STEADY, ONE_NOTE = 0.003, 0.035  # five and sixty cents

PLATEAU = structure(centre=np.float64, frames=np.int64)
PITCH = structure(
    forgetting=floats(LAGS),
    filters=(np.float64, (4,)),
    newest_first=floats(NEW + LAGS),
    products=floats(LAGS),
    energy_now=floats(LAGS),
    energy_then=floats(LAGS),
    correlation=floats(LAGS),
    octaves=floats(2, MOST_CANDIDATES),
    costs=floats(2, MOST_CANDIDATES),
    candidates=np.int64,
    power=np.float64,  # in the pass band
    peak_power=np.float64,
    best=np.float64,  # the search's choice, as log pitch
    evidence=np.float64,
    log_pitch=np.float64,
    periodicity=np.float64,
    steady=PLATEAU,  # closer than a singer can hold
    note=PLATEAU,
)


def prepare_pitch(pitch: Structure) -> None:
    pitch["forgetting"] = np.exp(-NEW / np.maximum(60, np.arange(LAGS)))
    pitch["log_pitch"] = np.log(150)


@kernel
def _take_in(pitch: Structure, hop: np.ndarray, usual: float, certainty: float) -> None:
    signal = pitch.newest_first
    for index in range(LAGS):
        signal[NEW + LAGS - 1 - index] = signal[LAGS - 1 - index]
    omega = 2 * np.pi * np.exp(usual) / ANALYSIS_RATE
    low, high = 1 - np.exp(-LOW_PASS * omega), HIGH_PASS * omega * (0.5 + 0.5 * certainty)
    filters = pitch.filters
    first, second, band, rumble = filters[0], filters[1], filters[2], filters[3]
    for index in range(HOP):
        first += low * (hop[index] - first)
        second += low * (first - second)
        rumble += high * band
        passed = second - rumble - 1.4 * band
        band += high * passed
        signal[NEW - 1 - index // 2] = passed
    filters[0], filters[1], filters[2], filters[3] = first, second, band, rumble


@kernel
def _correlate(pitch: Structure) -> None:
    signal = pitch.newest_first
    products, now, then = pitch.products, pitch.energy_now, pitch.energy_then
    for lag in range(LAGS):
        products[lag] *= pitch.forgetting[lag]
        now[lag] *= pitch.forgetting[lag]
        then[lag] *= pitch.forgetting[lag]
    energy = np.float32(0)
    for index in range(NEW):
        sample, past = signal[index], signal[index:]
        energy += sample * sample
        for lag in range(LAGS):
            products[lag] += sample * past[lag]
            then[lag] += past[lag] * past[lag]
    for lag in range(LAGS):
        now[lag] += energy
        scale = np.sqrt(now[lag]) * np.sqrt(then[lag]) + np.float32(1e-14)
        pitch.correlation[lag] = products[lag] / scale
    pitch.power = now[0] / (2 * NEW) + 1e-16
    pitch.peak_power = max(pitch.power, 0.99 * pitch.peak_power)


@kernel
def _search(pitch: Structure, usual: float, certainty: float) -> tuple[float, float]:
    """The best candidate's log pitch and correlation."""
    correlation = pitch.correlation
    octaves, costs = pitch.octaves[0], pitch.costs[0]
    old_octaves, old_costs = pitch.octaves[1], pitch.costs[1]
    count, lowest, best, best_height, trough = 0, 1e9, pitch.best, 0.0, 1.0
    tallest = 0.0
    for lag in range(2, LONGEST_LAG + 1):
        before, peak, after = correlation[lag - 1], correlation[lag], correlation[lag + 1]
        trough = min(trough, peak)
        if lag < SHORTEST_LAG or peak <= before or peak < after or peak < 0.2:
            continue
        offset = 0.5 * (before - after) / min(before - 2 * peak + after, -1e-6)
        # A ripple on a slope of rumble is no period: the correlation must have dipped first.
        height = min(1.0, peak - 0.25 * (before - after) * offset)
        height -= TROUGH_WEIGHT * max(0.0, trough)
        octave = np.log2(RATE / (lag + offset))
        arrival = 0.0 if pitch.candidates == 0 else 1e9
        for old in range(pitch.candidates):
            jump = JUMP_COST * pitch.periodicity**2 * min(1.0, abs(octave - old_octaves[old]))
            arrival = min(arrival, old_costs[old] + jump)
        outside = max(0.0, abs(octave - usual / np.log(2)) - USUAL_RANGE)
        cost = arrival + 1 - height - OCTAVE_COST * octave + RANGE_COST * certainty * outside
        # After a period that fits all but perfectly, longer ones are only its multiples.
        cost += MULTIPLE_COST * (tallest > CLEAR)
        tallest = max(tallest, height)
        octaves[count], costs[count] = octave, cost
        if cost < lowest:
            lowest, best, best_height = cost, octave * np.log(2), height
        count += 1
        if count == MOST_CANDIDATES:
            break
    for index in range(count):
        old_costs[index] = MEMORY * (costs[index] - lowest)
    copy(octaves[:count], old_octaves)
    pitch.candidates = count
    return best, max(0.0, best_height)


@kernel
def _follow_plateau(plateau: Structure, value: float, tolerance: float) -> None:
    """Count the frames for which a value has stayed near its mean."""
    plateau.frames = plateau.frames + 1 if abs(value - plateau.centre) < tolerance else 0
    plateau.centre += (value - plateau.centre) / (plateau.frames + 1)


@spliced
def track_pitch(
    pitch: Structure, hop: np.ndarray, usual: float, certainty: float, noise: float
) -> None:
    """Take in one hop and set `log_pitch` and `periodicity`, from 0 to 1.

    `usual` is the speaker's mean log pitch, and `certainty`, from 0 to 1, how well it is known.
    `noise` is the floor of `pitch.power`.
    """
    _take_in(pitch, hop, usual, certainty)
    _correlate(pitch)
    best, height = _search(pitch, usual, certainty)
    background = NOISE_WEIGHT * noise + FAINT * pitch.peak_power
    pitch.periodicity = height * pitch.power / (pitch.power + background)
    carried = pitch.evidence if abs(best - pitch.best) < 0.1 else 0.0
    pitch.best, pitch.evidence = best, max(0.0, carried + pitch.periodicity - LEAST_PERIODICITY)
    # Coming home to the usual range is no leap.
    leap = min(abs(best - pitch.log_pitch), certainty * abs(best - usual)) / np.log(2)
    if pitch.periodicity > LEAST_PERIODICITY and pitch.evidence > LEAP_EVIDENCE * leap**2:
        pitch.log_pitch = best
    _follow_plateau(pitch.steady, best, STEADY if height > LEAST_PERIODICITY else 0.0)
    _follow_plateau(pitch.note, pitch.log_pitch, ONE_NOTE)
