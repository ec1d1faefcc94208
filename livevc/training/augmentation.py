"""Made-up microphones, rooms and noises, so that training meets what a home does to speech.

Babble is mixed from the training speech, and the rest is synthesised. `scenes` adds recorded noise.
"""

import io
from collections.abc import Sequence

import av
import numpy as np
from scipy import fft
from scipy.signal import oaconvolve

from livevc.constants import ANALYSIS_RATE
from livevc.dsp.resample import resample

RATE = ANALYSIS_RATE
FILTER_TAPS = 512
OPUS_RATE = 48_000


def _wander(random: np.random.Generator, length: int, knots: int) -> np.ndarray:
    """A smooth random curve of about unit size."""
    return np.interp(np.linspace(0, knots - 1, length), np.arange(knots), random.normal(size=knots))


def _minimum_phase(decibels: np.ndarray) -> np.ndarray:
    """A filter with this response, from 0 Hz to half the rate, that delays as little as it can."""
    cepstrum = fft.irfft(decibels * np.log(10) / 20)
    half = len(cepstrum) // 2
    cepstrum[1:half] *= 2
    cepstrum[half + 1 :] = 0
    return fft.irfft(np.exp(fft.rfft(cepstrum))).astype(np.float32)


def _colour(random: np.random.Generator, depth: float, tilt: float) -> np.ndarray:
    """A random response in dB: bumps of `depth`, on a slope of `tilt` for each octave."""
    hertz = np.linspace(0, RATE / 2, FILTER_TAPS // 2 + 1)
    octaves = np.log2((hertz + 60) / 1000)
    knots = np.linspace(octaves[0], octaves[-1], random.integers(4, 16))
    return np.interp(octaves, knots, depth * random.normal(size=len(knots))) + tilt * octaves


def _through(samples: np.ndarray, response: np.ndarray) -> np.ndarray:
    return oaconvolve(samples.astype(np.float32), response.astype(np.float32))[: len(samples)]


def _unit(samples: np.ndarray) -> np.ndarray:
    return samples / (samples.std() + 1e-9)


def microphone(random: np.random.Generator, samples: np.ndarray) -> np.ndarray:
    """Colour the sound, and sometimes cut its bass or treble, or clip it."""
    hertz = np.linspace(1, RATE / 2, FILTER_TAPS // 2 + 1)
    decibels = _colour(random, random.uniform(0, 4), random.normal(0, 1))
    if random.random() < 0.3:
        decibels -= 10 * np.log10(1 + (random.uniform(60, 350) / (hertz + 20)) ** 4)
    if random.random() < 0.15:
        cut = 10 * np.log10(1 + (hertz / random.uniform(3300, 7000)) ** 40)
        decibels -= np.minimum(cut, 70)
    samples = _through(samples, _minimum_phase(decibels))
    if random.random() < 0.05:
        ceiling = np.abs(samples).max() * random.uniform(0.15, 0.6)
        samples = np.clip(samples, -ceiling, ceiling)
    return samples


def effort(random: np.random.Generator, samples: np.ndarray) -> np.ndarray:
    """Pressed, with a weak fundamental and strong upper formants, or breathy, the reverse."""
    hertz = np.linspace(0, RATE / 2, FILTER_TAPS // 2 + 1)
    shape = np.interp(hertz, [0, 250, 700, 1500, 3500, 8000], [-1, -0.9, 0, 0.35, 0.5, 0.1])
    shaped = _through(samples, _minimum_phase(shape * random.uniform(-5, 14)))
    return _unit(shaped) * samples.std()


def telephone(samples: np.ndarray, lowest: float = 300, highest: float = 3400) -> np.ndarray:
    hertz = np.linspace(1, RATE / 2, FILTER_TAPS // 2 + 1)
    loss = 10 * np.log10(1 + (lowest / hertz) ** 8 + (hertz / highest) ** 50)
    return _through(samples, _minimum_phase(-np.minimum(loss, 75)))


def opus(samples: np.ndarray, bit_rate: int) -> np.ndarray:
    """Coded and decoded, and still lined up."""
    peak, file = 2 * np.abs(samples).max() + 1e-9, io.BytesIO()
    with av.open(file, "w", "ogg") as container:
        options = {"application": "voip", "compression_level": "3"}
        stream = container.add_stream("libopus", RATE, options, layout="mono", bit_rate=bit_rate)
        assert isinstance(stream, av.AudioStream)
        frame = av.AudioFrame.from_ndarray((samples / peak).astype(np.float32)[None], "flt", "mono")
        frame.sample_rate = RATE
        container.mux(stream.encode(frame) + stream.encode(None))
    with av.open(io.BytesIO(file.getvalue()), "r") as container:
        decoded = np.hstack([each.to_ndarray()[0] for each in container.decode(audio=0)])
    return np.resize(resample(decoded, OPUS_RATE, RATE), len(samples)) * peak


def through_a_call(random: np.random.Generator, samples: np.ndarray) -> np.ndarray:
    """Sometimes in the telephone band, or through a codec at a low rate."""
    if random.random() < 0.1:
        samples = telephone(samples, random.uniform(60, 400), random.uniform(3200, 4000))
    return opus(samples, int(random.integers(8_000, 16_000))) if random.random() < 0.04 else samples


def room(random: np.random.Generator, direct_decibels: float) -> np.ndarray:
    """An impulse response: the direct sound at once, early echoes, then a tail that darkens."""
    decay_seconds = random.uniform(0.12, 0.9)
    time = np.arange(int(decay_seconds * RATE)) / RATE
    arrived = random.random(len(time)) < 0.01 + (time / random.uniform(0.02, 0.08)) ** 2
    echoes = random.normal(size=len(time)) * arrived * (time > random.uniform(0.001, 0.01))
    echoes /= np.sqrt(np.minimum(1, 0.01 + (time / 0.05) ** 2))
    dark = _through(echoes, _minimum_phase(_colour(random, 2, -3)))
    tail = _unit(dark) * 1e-3 ** (time / decay_seconds) + echoes * 1e-5 ** (time / decay_seconds)
    response = tail / np.linalg.norm(tail) * 10 ** (-direct_decibels / 20)
    response[0] += 1
    return response


def _hiss(random: np.random.Generator, length: int) -> np.ndarray:
    """Fans, traffic, rain and wind: coloured noise, steady or in gusts."""
    colour = _colour(random, random.uniform(1, 7), random.uniform(-9, 1))
    noise = _through(random.standard_normal(length, np.float32), _minimum_phase(colour))
    gusts = _wander(random, length, 2 + int(length / RATE * random.uniform(0.2, 6)))
    return noise * np.exp(gusts * random.choice([0, 0, 0.2, 0.5, 0.9]))


def _hum(random: np.random.Generator, length: int) -> np.ndarray:
    """Mains, motors and whines."""
    pitch = random.choice([50, 60, 100, 120, random.uniform(40, 300), random.uniform(300, 2000)])
    harmonics = np.arange(1, max(2, int(random.uniform(200, 5000) / pitch)))
    sizes = np.exp(random.normal(size=len(harmonics))) / harmonics ** random.uniform(0.3, 2)
    cycle = fft.irfft(np.r_[0, sizes * np.exp(2j * np.pi * random.random(len(sizes)))], 4096)
    return cycle[(np.arange(length) * pitch / RATE * len(cycle)).astype(int) % len(cycle)]


def _clicks(random: np.random.Generator, length: int) -> np.ndarray:
    """Keys, a mouse, cups and knocks."""
    noise, rate = np.zeros(length, np.float32), random.uniform(0.5, 5)
    tilt = random.uniform(-6, 3)
    for _ in range(3):
        time = np.arange(RATE // 4) / RATE
        decay = np.exp(-time / np.exp(random.uniform(np.log(0.002), np.log(0.04))))
        ring = np.sin(2 * np.pi * np.exp(random.uniform(4.5, 8.6)) * time) * random.uniform(0, 2)
        burst = _through(random.normal(size=len(time)), _minimum_phase(_colour(random, 6, tilt)))
        strikes = (random.random(length) < rate / RATE) * np.exp(random.normal(0, 0.7, length))
        noise += _through(strikes, (_unit(burst) + ring) * decay)
    return _through(noise, room(random, random.uniform(0, 15)))


def _babble(random: np.random.Generator, length: int, talkers: Sequence[np.ndarray]) -> np.ndarray:
    """Several people across a room."""
    crowd = np.zeros(length, np.float32)
    for choice in random.integers(len(talkers), size=random.integers(5, 16)):
        start = random.integers(len(talkers[choice]))
        talker = np.take(talkers[choice], np.arange(start, start + length), mode="wrap")
        crowd += _unit(talker) * np.exp(random.normal(0, 0.3))
    return _through(crowd, room(random, random.uniform(-15, -3)))


def background(
    random: np.random.Generator, length: int, talkers: Sequence[np.ndarray]
) -> np.ndarray:
    """A mixture of noises with unit power."""
    kinds = [_hiss, _hum, _clicks, lambda random, length: _babble(random, length, talkers)]
    chosen = random.choice(len(kinds), random.integers(1, 3), p=[0.38, 0.12, 0.22, 0.28])
    noise = _unit(_hiss(random, length)) * 10 ** random.uniform(-2.5, -0.5)
    for index, kind in enumerate(chosen):
        noise += _unit(kinds[kind](random, length)) * 10 ** (-index * random.uniform(0, 0.8))
    return _unit(noise).astype(np.float32)


def degrade(
    random: np.random.Generator,
    speech: np.ndarray,
    noise: np.ndarray,
    severity: float,
    least_snr: float = 5,
) -> np.ndarray:
    """Speech in a random room, still lined up with the original. `severity` runs from 0 to 1."""
    if random.random() < severity:
        speech = _through(speech, room(random, random.uniform(-4, 14)))
    noisy = random.random() < severity * 1.2
    decibels = random.uniform(least_snr, 25) if noisy else random.uniform(25, 70)
    return microphone(random, speech + noise * speech.std() * 10 ** (-decibels / 20))
