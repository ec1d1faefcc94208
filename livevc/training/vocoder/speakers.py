"""The vocoder's speakers: their speech, a voice for each, and their examples, cached on disk."""

from dataclasses import dataclass
from pathlib import Path
from zlib import crc32

import numpy as np

from livevc.constants import ANALYSIS_RATE, HOP
from livevc.dsp.resample import resample
from livevc.training.corpus import cached, folder_for
from livevc.training.solo import fit_encoder_to
from livevc.training.speech import frame_power, read_speech
from livevc.training.vocoder.examples import make_examples
from livevc.training.world import pitch_floor, track_pitch
from livevc.voice.voice import Voice

VOICE_SECONDS = 40  # of a speaker's recordings, to make their voice from
PITCH_PIECE = 20 * ANALYSIS_RATE


@dataclass(frozen=True)
class VocoderSpeaker:
    name: str
    recordings: tuple[Path, ...]
    seconds: float  # at most this much is used
    passes: int = 1
    weight: float = 1.0  # how often it is drawn
    speed: float = 1.0  # played faster or slower, it stands for another person
    voice: Voice | None = None  # without one, it gets one as from `livevc train`

    def speech(self) -> np.ndarray:
        """Recordings in a fixed shuffled order, at one level, end to end."""
        parts: list[np.ndarray] = []
        order = np.random.default_rng(crc32(repr(self.speed).encode())).permutation(
            len(self.recordings)
        )
        for index in order:
            samples = read_speech(self.recordings[index])
            samples = _trimmed(resample(samples, ANALYSIS_RATE * self.speed, ANALYSIS_RATE))
            parts.append(0.05 * samples / (samples.std() + 1e-9))
            if sum(map(len, parts)) > self.seconds * ANALYSIS_RATE:
                break
        return np.concatenate(parts)


def _trimmed(samples: np.ndarray) -> np.ndarray:
    """With at most a fifth of a second of silence at either end."""
    power = frame_power(samples)
    first, last = HOP * np.flatnonzero(power >= power.mean() / 10)[[0, -1]]
    return samples[max(0, first - ANALYSIS_RATE // 5) : last + ANALYSIS_RATE // 5]


def signal_to_noise(samples: np.ndarray) -> float:
    """dB from the quietest twentieth of the frames to the mean power."""
    power = frame_power(samples)
    return float(10 * np.log10(power.mean() / (np.percentile(power, 5) + 1e-20)))


def speaker_examples(bases: list[Voice], work: Path, seed: int, speaker: VocoderSpeaker) -> Path:
    """The file of a speaker's examples, which is made first if it is not there."""
    voices = [voice.fingerprint for voice in ([speaker.voice] if speaker.voice else bases)]
    files = [path.name for path in speaker.recordings]
    settings = speaker.seconds, speaker.passes, speaker.speed, seed
    path = folder_for(work, speaker.name, files, voices, settings).with_suffix(".npy")

    def make() -> np.ndarray:
        samples = speaker.speech()
        pieces = np.split(samples, range(PITCH_PIECE, len(samples), PITCH_PIECE))
        floor = pitch_floor(samples)
        pitch = np.concatenate([track_pitch(piece, floor)[: len(piece) // HOP] for piece in pieces])
        voice = speaker.voice or fit_encoder_to(samples[: VOICE_SECONDS * ANALYSIS_RATE], bases)
        return make_examples(
            voice, samples, pitch, speaker.passes, (seed, crc32(path.name.encode()))
        )

    cached(path, make)
    return path
