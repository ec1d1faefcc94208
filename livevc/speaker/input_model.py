"""Incremental MAPLR of the speaker model, which stands in front of the encoder."""

from functools import cache

import numpy as np

from livevc.constants import FIRST_SPEAKER_CEPSTRUM, FRAME_RATE
from livevc.encoders.learned import STEP
from livevc.encoders.speaker_model import (
    MIXTURES,
    SPEAKER_MODEL,
    AdaptedSpeaker,
    SpeakerModel,
    describe_speakers,
)
from livevc.native import allocate
from livevc.speaker.maplr import MEMORY_SECONDS
from livevc.storage import shipped_folder
from livevc.tensors import under
from livevc.voice.shared_networks import TRUNK, read_network
from livevc.voice.voice import Voice


@cache
def shipped_speaker_model() -> SpeakerModel:
    trunk = read_network(shipped_folder("models") / TRUNK)
    return SpeakerModel.from_tensors(under("speaker_model", trunk))


def speaker_model_of(voice: Voice) -> SpeakerModel:
    """For an encoder that has none, the shipped one, which then only tells who is speaking."""
    return voice.encoder.speaker_model or shipped_speaker_model()


def after_hearing(
    speaker: AdaptedSpeaker, steps: np.ndarray, posteriors: np.ndarray | None = None
) -> AdaptedSpeaker:
    """`steps` holds one observation of speech for each of the encoder's steps."""
    kept = np.exp(-len(steps) * STEP / FRAME_RATE / MEMORY_SECONDS)
    return (
        speaker.updated(steps[:, FIRST_SPEAKER_CEPSTRUM:], kept, posteriors)
        if len(steps)
        else speaker
    )


def describe(speaker: AdaptedSpeaker, observations: np.ndarray) -> None:
    """Set the observations' speaker cues, as the kernel would."""
    loaded = allocate(SPEAKER_MODEL)
    speaker.load(loaded)
    describe_speakers(loaded, np.empty(MIXTURES, np.float32), observations)


def adapt_along(
    speaker: AdaptedSpeaker, observations: np.ndarray, is_speech: np.ndarray, frames: int
) -> AdaptedSpeaker:
    """Set the cues as live, with an update after each stretch of that many frames."""
    for start in range(0, len(observations), frames):
        stretch = observations[start : start + frames]
        describe(speaker, stretch)
        speaker = after_hearing(speaker, stretch[is_speech[start : start + frames]][::STEP])
    return speaker
