"""The same words said another way: at another pitch and pace, sung, or whispered.

Pitch and pace are changed by overlapping single periods (PSOLA), which keeps the formants.
"""

import numpy as np
from scipy import fft
from scipy.ndimage import gaussian_filter1d, label, median_filter, uniform_filter1d

from livevc.constants import ANALYSIS_RATE, FRAME_RATE, HOP
from livevc.native import kernel, kernel_floats

SHORTEST_RUN, SHORT_RUN = 7, 24  # voiced frames
MAINS = 65.0  # Hz; anything lower is more likely hum
LEAST_VOICED = 0.2  # of speech; where the tracker finds less, it has failed
LARGEST_LEAP = 0.4  # of the log pitch, for a short run
MARK_SLACK = 0.2  # of a period
WHISPER_WINDOW, WHISPER_CEPSTRA = 256, 22
HIGHEST_NOTE = 1150.0
SEMITONE = np.log(2) / 12


def trusted_pitch(pitch: np.ndarray) -> np.ndarray:
    """A tracker's Hz for each frame, with 0 also for short runs and for those that leap away."""
    runs, count = label(pitch > MAINS)
    voiced = np.flatnonzero(runs)
    if len(voiced) <= LEAST_VOICED * len(pitch):
        return np.zeros(len(pitch))
    logs = np.log(pitch[voiced], dtype=np.float64)
    lengths = np.bincount(runs[voiced], minlength=count + 1)
    around = np.repeat(median_filter(logs[::8], 21, mode="reflect"), 8)[: len(logs)]
    leaps = np.abs(np.bincount(runs[voiced], logs - around)) / np.maximum(lengths, 1)
    kept = (lengths >= SHORTEST_RUN) & ((lengths > SHORT_RUN) | (leaps < LARGEST_LEAP))
    return np.where(kept[runs], pitch, 0.0)


def unbroken(pitch: np.ndarray) -> np.ndarray:
    """Log Hz, drawn straight across the unvoiced frames."""
    voiced = np.flatnonzero(pitch)
    if not len(voiced):
        return np.full(len(pitch), np.log(150))
    return np.interp(np.arange(len(pitch)), voiced, np.log(pitch[voiced], dtype=np.float64))


@kernel
def _mark_periods(energy: np.ndarray, pitch: np.ndarray, nearest: np.ndarray) -> None:
    """For each voiced sample, the nearest peak of `energy` in a chain that are a period apart."""
    mark, is_chained = 0, False
    while mark < len(energy):
        hertz = pitch[mark // HOP]
        if hertz == 0:
            mark, is_chained = mark + HOP // 2, False
            continue
        period = ANALYSIS_RATE / hertz
        centre = mark + (period if is_chained else period / 2)
        reach = period * (MARK_SLACK if is_chained else 0.5)
        best, highest = int(centre), -1.0
        for place in range(int(centre - reach) + 1, min(len(energy), int(centre + reach))):
            height = energy[place] * (1 - is_chained * ((place - centre) / reach) ** 2)
            if height > highest:
                best, highest = place, height
        for place in range((mark + best) // 2 if is_chained else mark, min(len(energy), best + 1)):
            nearest[place] = best
        for place in range(best, min(len(energy), best + int(period / 2) + 1)):
            nearest[place] = best
        mark, is_chained = max(best, mark + 1), True


@kernel
def _overlap_periods(
    samples: np.ndarray,
    pitch: np.ndarray,
    nearest: np.ndarray,
    times: np.ndarray,
    wanted: np.ndarray,
    out: np.ndarray,
) -> None:
    place = 0.0
    while place < len(out) - HOP:
        frame, share = int(place / HOP), place / HOP % 1
        time = int(HOP * (times[frame] + share * (times[frame + 1] - times[frame])))
        time = min(time, len(samples) - 1)
        hertz, spacing, reach, gain = pitch[time // HOP], HOP / 1.0, HOP / 1.0, 1.0
        if hertz:
            time = nearest[time]
            spacing = ANALYSIS_RATE / wanted[frame]
            reach = min(ANALYSIS_RATE / hertz, max(1.2 * spacing, 28.0))
            gain = np.sqrt(max(hertz / wanted[frame], 0.5))
        start, late = int(place), place % 1
        first = max(1 - int(reach), -start, 1 - time)
        for offset in range(first, min(int(reach), len(out) - start, len(samples) - time)):
            nearness = 1 - abs(offset) / reach
            value = samples[time + offset] * (1 - late) + samples[time + offset - 1] * late
            out[start + offset] += gain * nearness * nearness * (3 - 2 * nearness) * value
        place = place + spacing if hertz else float(start + HOP)


def repitched(
    samples: np.ndarray, pitch: np.ndarray, times: np.ndarray, wanted: np.ndarray
) -> np.ndarray:
    """A frame for each of `times`, in frames of `samples`, at `wanted` Hz where that is voiced."""
    samples = kernel_floats(samples[: len(pitch) * HOP])
    pitch, times, wanted = (np.array(each, np.float64) for each in (pitch, times, wanted))
    energy = uniform_filter1d(uniform_filter1d(np.diff(samples, prepend=samples[0]) ** 2, 16), 16)
    nearest = np.arange(len(samples))
    _mark_periods(energy, pitch, nearest)
    out = np.zeros(len(times) * HOP, np.float32)
    _overlap_periods(samples, pitch, nearest, times, wanted, out)
    return out


def intonation(random: np.random.Generator, log_pitch: np.ndarray) -> np.ndarray:
    """Hz: the same tune, mostly higher and wider, as in a raised or frightened voice."""
    mean = log_pitch.mean()
    centre = np.clip(mean + random.uniform(-0.4, 0.9), np.log(70), np.log(480))
    shaking = random.choice([0, 0, 0.03]) * np.sin(np.arange(len(log_pitch)) * 0.2)
    wanted = np.exp(centre + random.uniform(0.6, 1.7) * (log_pitch - mean) + shaking)
    return np.clip(wanted, 55, 900)


def held_vowels(random: np.random.Generator, pitch: np.ndarray, power: np.ndarray) -> np.ndarray:
    """Times, in frames, that linger at the loudest point of each vowel."""
    smooth = gaussian_filter1d(power * (pitch > 0), 5)
    is_peak = (smooth > np.roll(smooth, 1)) & (smooth > np.roll(smooth, -1))
    is_peak &= (smooth > power.mean() / 3) & (uniform_filter1d(1.0 * (pitch > 0), 11) > 0.99)
    extra = np.minimum(FRAME_RATE * np.exp(random.normal(-1.2, 1, len(pitch))), 6 * FRAME_RATE)
    durations = 1 + gaussian_filter1d(is_peak * extra, 2)
    ends = np.cumsum(durations)
    return np.interp(np.arange(int(ends[-1]) - 1), ends - durations, np.arange(len(pitch)))


def melody(random: np.random.Generator, frames: int) -> np.ndarray:
    """Hz for each frame: notes with glides and vibrato."""
    lengths = np.exp(random.uniform(np.log(30), np.log(500), frames // 30 + 1)).astype(int)
    key = random.uniform(np.log(95), np.log(random.choice([400, 1000])))
    notes = key + SEMITONE * np.round(random.normal(0, 3.5, len(lengths)))
    tune = gaussian_filter1d(np.repeat(notes, lengths)[:frames], random.uniform(2, 10))
    vibrato = np.sin(2 * np.pi * random.uniform(4.5, 7) * np.arange(frames) / FRAME_RATE)
    drift = gaussian_filter1d(random.normal(0, 0.02, frames), 4)
    depth = SEMITONE * random.choice([0, 0.2, 0.5, 1])
    return np.clip(np.exp(tune + depth * vibrato + drift), 60, HIGHEST_NOTE)


def whispered(random: np.random.Generator, samples: np.ndarray) -> np.ndarray:
    """Noise through the speech's envelope, less the bass that a voice gives it."""
    hop = WHISPER_WINDOW // 4
    window = np.hanning(WHISPER_WINDOW + 1)[:-1].astype(np.float32)
    padded = np.pad(samples, (WHISPER_WINDOW // 2, WHISPER_WINDOW))
    frames = np.lib.stride_tricks.sliding_window_view(padded, WHISPER_WINDOW)[::hop]
    power = uniform_filter1d(np.abs(fft.rfft(frames * window)) ** 2, 3)
    cepstra = fft.dct(np.log(np.maximum(power, 0) + 1e-9))
    cepstra[:, WHISPER_CEPSTRA + random.integers(12) :] = 0
    hertz = fft.rfftfreq(WHISPER_WINDOW, 1 / ANALYSIS_RATE) + 1
    bass = 1 / (1 + (random.uniform(400, 1300) / hertz) ** random.uniform(2, 5))
    noise = random.standard_normal((*power.shape, 2), np.float32).view(np.complex64)[..., 0]
    pieces = fft.irfft(noise * np.sqrt(np.exp(fft.idct(cepstra)) * bass)) * window
    out = np.zeros((len(pieces) + 3, hop), np.float32)
    for part in range(4):
        out[part : part + len(pieces)] += pieces[:, part * hop : (part + 1) * hop]
    out = out.ravel()[WHISPER_WINDOW // 2 :][: len(samples)]
    return out * (samples.std() / (out.std() + 1e-9))
