"""The vocoder's speakers: their speech, and a voice for each, which is cached on disk."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from livevc.constants import FRAME_RATE
from livevc.training.corpus import Corpus, Speaker, folder_for
from livevc.training.scenes import Speech, faster, speech_in
from livevc.training.solo import fit_encoder_to
from livevc.voice.voice import SUFFIX, Voice, read_voice

VOICE_FRAMES = 40 * FRAME_RATE  # of a speaker's speech, to make their voice from


@dataclass(frozen=True)
class VocoderSpeaker:
    speaker: Speaker
    weight: float = 1.0  # how often it is drawn, however much speech it has
    speed: float = 1.0  # played faster or slower, it stands for another person
    voice: Voice | None = None  # without one, it gets one as from `livevc train`

    def with_voice(self, voices: Mapping[str, Voice]) -> "VocoderSpeaker":
        """With their own from those, by the speaker's name, if they are at their own speed."""
        return replace(self, voice=voices.get(self.speaker.name) if self.speed == 1 else None)


@dataclass(frozen=True)
class Target:
    """All that another process needs of a VocoderSpeaker."""

    corpus: Corpus
    number: int  # in the corpus
    speed: float
    voice_file: Path
    code: int
    weight: float

    def speech(self, start: float, frames: int) -> Speech:
        """That many frames, from a share of the way through."""
        length = len(self.corpus.of(self.number))
        rows = (int(start * length) + np.arange(int(frames * self.speed) + 2)) % length
        return faster(speech_in(self.corpus, self.number, rows), self.speed).first(frames)

    @property
    def voice(self) -> Voice:
        return _voice_in(self.voice_file)


_voice_in = cache(read_voice)


def voice_file(work: Path, speaker: VocoderSpeaker, bases: list[Voice]) -> Path:
    voices = [voice.fingerprint for voice in ([speaker.voice] if speaker.voice else bases)]
    files = [path.name for path in speaker.speaker.recordings]
    return folder_for(work, speaker.speaker.name, files, speaker.speed, voices).with_suffix(SUFFIX)


def make_voice(base_files: list[Path], target: Target) -> None:
    if not target.voice_file.exists():
        bases = [_voice_in(path) for path in base_files]
        fit_encoder_to(target.speech(0, VOICE_FRAMES).samples, bases).save(target.voice_file)
