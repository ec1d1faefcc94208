"""Made-up sounds, and simple measures of what comes out."""

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.signal import correlate, lfilter, spectrogram, welch


def vowel(pitch, seconds, rate=16_000, vibrato=0.0):
    """Harmonics through the formants of "ah", after a moment of faint noise. `pitch` may vary."""
    time = np.arange(int(seconds * rate)) / rate
    pitch = pitch * 2 ** (vibrato / 12 * np.sin(2 * np.pi * 5.5 * time))
    phase = 2 * np.pi * np.cumsum(pitch) / rate
    sound = sum(np.cos(number * phase) / number for number in range(1, int(4000 / pitch.max())))
    for hertz in (700, 1200, 2600):
        radius = np.exp(-np.pi * 120 / rate)
        sound = lfilter([1], [1, -2 * radius * np.cos(2 * np.pi * hertz / rate), radius**2], sound)
    sound = np.pad(0.05 * sound / sound.std(), (rate // 4, 0))
    return (sound + np.random.default_rng(0).normal(0, 5e-5, len(sound))).astype(np.float32)


def decibels(samples):
    return 10 * np.log10(np.mean(np.square(samples, dtype=np.float64)) + 1e-20)


def band_decibels(samples, rate, low, high):
    hertz, power = welch(samples, rate, nperseg=1024)
    return 10 * np.log10(power[(hertz >= low) & (hertz < high)].mean() + 1e-30)


def loudness_delay(before, after, rate):
    """Seconds by which the loudness of `after` follows that of `before`."""
    first, second = (
        np.sqrt(np.abs(uniform_filter1d(each.astype(float) ** 2, rate // 100)))
        for each in (before, after)
    )
    likeness = correlate(second - second.mean(), first - first.mean())
    return (likeness.argmax() - (len(before) - 1)) / rate


def high_band_decibels(samples, rate=48_000):
    """The power from 8 to 16 kHz over the whole, in vowels and in sibilants."""
    hertz, _, power = spectrogram(samples, rate, "hann", 1024)
    whole = power.sum(axis=0)
    is_vowel = (power[hertz < 1_000].sum(axis=0) > 0.8 * whole) & (whole > whole.mean() / 3)
    is_sibilant = (power[hertz > 4_000].sum(axis=0) > 0.6 * whole) & (whole > whole.mean() / 100)
    high = power[(hertz >= 8_000) & (hertz < 16_000)].sum(axis=0)
    return [10 * np.log10(high[kind].sum() / whole[kind].sum()) for kind in (is_vowel, is_sibilant)]


def low_bands(samples):
    """Power in 14 bands of 250 Hz, which every rate can hold, by (band, frame)."""
    power = spectrogram(samples, nperseg=512, noverlap=256, window="hann")[2]
    return power[4:116].reshape(14, 8, -1).mean(axis=1)


def band_distance(reference, other):
    """The mean difference in dB, where the reference is loud."""
    loud = reference.sum(axis=0) > reference.sum(axis=0).mean() / 10
    return np.abs(10 * np.log10(other[:, loud] / reference[:, loud] + 1e-12)).mean()
