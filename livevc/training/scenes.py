"""A scene: a stretch of one speaker, said some way, in some room, with the truth of each frame."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from livevc.constants import ANALYSIS_RATE, FRAME_RATE, HOP
from livevc.dsp.resample import resample
from livevc.training import revoicing
from livevc.training.augmentation import background, degrade, effort, microphone, through_a_call
from livevc.training.corpus import LEVEL, Corpus, Speaker, cached, folder_for, samples_of
from livevc.training.speech import read_speech

NO_SPEECH = -1
NOISE_SAMPLES = 9 * ANALYSIS_RATE
STYLES = {"as it is": 0.62, "raised": 0.24, "sung": 0.08, "whispered": 0.06}
SPEED_SPREAD, MOST_SPEED = 0.1, 0.25  # of the log speed
CUT_FRAMES = (80, 320)  # the lengths of the stretches that repeated sentences are cut into
SECONDS_BETWEEN_PAUSES = 14
LAST_PAUSE = 20  # frames; longer than any lag, so that one scene's truth never runs into the next
LEAST_SNR = -1  # dB
AUDIBLE = LEVEL**2 / 300
# The powers from which a sound is speech: beside a vowel, in a clean or a noisy recording; alone.
CONSONANTS, SURELY_SPEECH = (LEVEL**2 / 2000, LEVEL**2 / 30), LEVEL**2 / 3
CONSONANT_FRAMES, CONSONANT_OVER_NOISE = 40, 6


@dataclass(frozen=True)
class Speech:
    """For each frame: what is heard, and the truth at the frame's first sample."""

    samples: np.ndarray
    moments: np.ndarray  # the frame of the corpus that is being said, or NO_SPEECH
    pitch: np.ndarray  # Hz, or 0 where unvoiced
    is_whispered: bool = False

    def first(self, frames: int) -> "Speech":
        return Speech(self.samples[: frames * HOP], self.moments[:frames], self.pitch[:frames])

    @cached_property
    def power(self) -> np.ndarray:
        frames = self.samples.reshape(-1, HOP)
        return uniform_filter1d(np.einsum("ij,ij->i", frames, frames) / HOP, 3)

    @cached_property
    def is_spoken(self) -> np.ndarray:
        """From 20 ms before each word to 180 ms after, judged while the samples are still clean."""
        power, is_voiced = self.power, self.pitch > 0
        said = power[self.moments != NO_SPEECH]
        noise = np.percentile(said, 5) if len(said) else 0.0
        is_consonant = power > np.clip(CONSONANT_OVER_NOISE * noise, *CONSONANTS)
        is_vowel = is_voiced | (power > SURELY_SPEECH)
        is_consonant &= maximum_filter1d(is_vowel, 2 * CONSONANT_FRAMES + 1)
        return maximum_filter1d(is_vowel | is_consonant, 41, origin=16)


def speech_in(corpus: Corpus, speaker: int, rows: np.ndarray) -> Speech:
    frames = corpus.of(speaker).take(rows)
    speech = Speech(samples_of(frames), corpus.starts[speaker] + rows, frames["pitch"])
    # The tracker also finds a pitch in the rumble between words.
    pitch = revoicing.trusted_pitch(np.float32(speech.pitch) * (speech.power > AUDIBLE))
    return replace(speech, pitch=pitch)


def noise_file(recordings: Sequence[Path], work: Path) -> Path:
    """Recordings of noise or music, end to end at one level."""

    def make() -> np.ndarray:
        parts = [each[each != 0] for each in map(read_speech, recordings)]
        return np.concatenate([LEVEL * each / each.std() for each in parts]).astype(np.float16)

    path = folder_for(work, "noise", [each.name for each in recordings]).with_suffix(".npy")
    cached(path, make)
    return path


@dataclass(frozen=True)
class Sources:
    """What scenes are made of."""

    corpus: Corpus
    shares: np.ndarray  # for each of its speakers, of the time
    few_sentences: np.ndarray
    noises: Sequence[Path]

    @classmethod
    def of(
        cls, corpus: Corpus, speakers: Sequence[Speaker], chosen: range, noises: Sequence[Path]
    ) -> "Sources":
        weights = [each.weight * (number in chosen) for number, each in enumerate(speakers)]
        shares = np.diff(corpus.starts) * weights
        few_sentences = np.array([each.few_sentences for each in speakers])
        return cls(corpus, shares / shares.sum(), few_sentences, noises)

    def draw(
        self, random: np.random.Generator, most_frames: int, most_repeats: float = 1.5
    ) -> Speech:
        """Some of one speaker's speech. One who has little goes round again."""
        lengths = np.minimum(np.diff(self.corpus.starts) * most_repeats, most_frames).astype(int)
        # Short draws must come more often, for each speaker to have their share of the time.
        odds = self.shares / np.maximum(lengths, 1)
        speaker = random.choice(len(odds), p=odds / odds.sum())
        own = self.corpus.of(speaker)
        rows = (random.integers(len(own)) + np.arange(lengths[speaker])) % len(own)
        if self.few_sentences[speaker] and random.random() < 0.8:
            rows = _cut_and_joined(random, own, len(rows))
        return speech_in(self.corpus, speaker, rows)

    def made_up_noise(self, random: np.random.Generator) -> np.ndarray:
        talkers = [self.draw(random, NOISE_SAMPLES // HOP).samples for _ in range(8)]
        return background(random, NOISE_SAMPLES, talkers)

    def noise(
        self,
        random: np.random.Generator,
        made_up: Sequence[np.ndarray],
        length: int,
        recorded_share: float = 0.55,
    ) -> np.ndarray:
        """With unit power: one of `made_up`, or a recording over a little of one."""
        noise = made_up[int(random.integers(len(made_up)))]
        noise = np.resize(np.roll(noise, random.integers(len(noise))), length)
        if self.noises and random.random() < recorded_share:
            recorded = np.load(self.noises[int(random.integers(len(self.noises)))], mmap_mode="r")
            span = min(len(recorded) - 1, length, random.choice([3, 10, 30]) * ANALYSIS_RATE)
            start = random.integers(len(recorded) - span)
            rate = ANALYSIS_RATE * np.exp(random.normal(0, 0.2))
            part = microphone(random, resample(recorded[start : start + span], rate, ANALYSIS_RATE))
            noise *= 10 ** random.uniform(-3, -0.5)
            noise += np.resize(part / (part.std() + 1e-9), length)
        return noise / noise.std()


def _cut_and_joined(random: np.random.Generator, own: np.ndarray, count: int) -> np.ndarray:
    """Rows of stretches from anywhere, each of which starts and ends where it is quiet."""

    def quietest_after(row: int) -> int:
        near = own["samples"][(row + np.arange(24)) % len(own)].astype(np.float32)
        return row + int(np.abs(near).sum(axis=1).argmin())

    starts = map(quietest_after, random.integers(len(own), size=1 + count // CUT_FRAMES[0]))
    rows: list[int] = []
    for start in starts:
        rows += range(start, quietest_after(start + int(random.integers(*CUT_FRAMES))))
        if len(rows) >= count:
            break
    return np.array(rows[:count]) % len(own)


def _at(speech: Speech, times: np.ndarray, samples: np.ndarray, pitch: np.ndarray) -> Speech:
    rows = np.minimum(np.round(times).astype(int), len(speech.moments) - 1)
    pitch = np.where(speech.pitch[rows] > 0, pitch, 0)
    return Speech(samples[: len(rows) * HOP], speech.moments[rows], pitch, speech.is_whispered)


def random_speed(random: np.random.Generator) -> float:
    return float(np.exp(np.clip(random.normal(0, SPEED_SPREAD), -MOST_SPEED, MOST_SPEED)))


def faster(speech: Speech, speed: float) -> Speech:
    """That raises the formants and the pitch together, as in a smaller speaker."""
    samples = resample(speech.samples, ANALYSIS_RATE * speed, ANALYSIS_RATE)
    times = np.arange(len(samples) // HOP) * speed
    log_pitch = np.interp(times, np.arange(len(speech.pitch)), revoicing.unbroken(speech.pitch))
    return _at(speech, times, samples, speed * np.exp(log_pitch))


def repitched(speech: Speech, times: np.ndarray, pitch: np.ndarray) -> Speech:
    samples = revoicing.repitched(speech.samples, speech.pitch, times, pitch)
    return _at(speech, times, samples, pitch)


def restyled(random: np.random.Generator, speech: Speech) -> Speech:
    """In one of STYLES, and no longer than it was."""
    style = random.choice(list(STYLES), p=list(STYLES.values()))
    speech = faster(speech, random_speed(random))
    frames = len(speech.pitch)
    if style == "raised":
        pitch = revoicing.intonation(random, revoicing.unbroken(speech.pitch))
        speech = repitched(speech, np.arange(frames), pitch)
        return Speech(effort(random, speech.samples), speech.moments, speech.pitch)
    if style == "sung":
        times = revoicing.held_vowels(random, speech.pitch, speech.power)[:frames]
        return repitched(speech, times, revoicing.melody(random, len(times)))
    if style == "whispered":
        samples = revoicing.whispered(random, speech.samples)
        return Speech(samples, speech.moments, speech.pitch, is_whispered=True)
    return speech


def with_pauses(random: np.random.Generator, speech: Speech) -> Speech:
    """With silences where it was quiet. It may also start on a word, or in the middle of one."""
    power = speech.power
    quiet = np.flatnonzero(uniform_filter1d(power, 9) < AUDIBLE)
    count = random.poisson(len(power) / FRAME_RATE / SECONDS_BETWEEN_PAUSES) * bool(len(quiet))
    places = np.r_[0, random.choice(quiet, count), len(power)].astype(int)
    lengths = LAST_PAUSE + random.exponential(1.3 * FRAME_RATE, len(places)).astype(int)
    lengths[0] *= random.random() < 0.35
    lengths[-1] = lengths[-1] if random.random() < 0.3 else LAST_PAUSE
    rows = np.insert(np.arange(len(power)), np.repeat(places, lengths), NO_SPEECH)
    if not lengths[0] and len(quiet) and quiet[0] < len(power) / 2 and random.random() < 0.7:
        word = quiet[0] + np.argmax(power[quiet[0] :] > AUDIBLE * 10 ** random.uniform(0, 1.5))
        rows = rows[np.argmax(rows == word) :]
    is_said = rows != NO_SPEECH
    return Speech(
        (speech.samples.reshape(-1, HOP)[rows] * is_said[:, None]).ravel(),
        np.where(is_said, speech.moments[rows], NO_SPEECH),
        speech.pitch[rows] * is_said,
        speech.is_whispered,
    )


def _steps(random: np.random.Generator, frames: int, decibels: float, seconds: float) -> np.ndarray:
    """A gain for each sample that jumps about every `seconds`, within that range."""
    jumps = np.cumsum(random.random(frames) < 1 / (seconds * FRAME_RATE))
    gains = 10 ** (random.uniform(0, decibels, jumps[-1] + 1)[jumps] / 20)
    return np.repeat(uniform_filter1d(gains, 5).astype(np.float32), HOP)


def recorded(
    random: np.random.Generator, speech: Speech, noise: np.ndarray, severity: float
) -> np.ndarray:
    """The samples that a microphone or a call would give, still lined up with the speech."""
    samples, frames = speech.samples, len(speech.pitch)
    if random.random() < 0.3:
        gains = _steps(random, frames, random.uniform(6, 26), 4)
        samples = samples * gains
        # The noise is set against the quietest speech, which must still be there to be heard.
        noise = noise * min(1, 2 * gains.min() / gains.mean())
    samples = through_a_call(random, degrade(random, samples, noise, severity, LEAST_SNR))
    if random.random() < 0.1:
        # Noise suppressors and editors leave digital silence.
        samples *= np.repeat(maximum_filter1d(speech.is_spoken, 2 * random.integers(20) + 1), HOP)
    samples *= 10 ** (random.uniform(-46, -14) / 20) / (samples.std() + 1e-9)
    if random.random() < 0.1:
        samples /= _steps(random, frames, 40, 8)
    return samples
