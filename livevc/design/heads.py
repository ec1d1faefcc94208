"""The heads of voices that share an encoder, as affine maps that can be mixed.

With h the encoder's hidden units and a 1, a voice's sound after GV is close to S h, plus its mean
cepstrum. The GMM is left out of S, as it passes its input on almost unchanged.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from weakref import WeakKeyDictionary

import numpy as np

from livevc.audio.files import read_audio
from livevc.constants import ANALYSIS_RATE, ENERGY, LAGS, MAPPED, ORDER
from livevc.dsp.analyser import new_analyser, observe_recording
from livevc.dsp.resample import resample
from livevc.encoders.encoder import Encoder
from livevc.encoders.learned import ERROR_ROW, FIRST_SOUND_ROW, LearnedEncoder
from livevc.errors import LivevcError
from livevc.native.network import Layer
from livevc.storage import shipped_folder
from livevc.voice.voice import Timbre, Voice

SOUND_ROWS = slice(FIRST_SOUND_ROW, ERROR_ROW)
LOUD = -3.5  # log power relative to speech

_factors: WeakKeyDictionary[Encoder, np.ndarray] = WeakKeyDictionary()


@dataclass(frozen=True)
class Head:
    sounds: np.ndarray  # S: (SOUND, hidden units + 1)
    mean_cepstrum: np.ndarray
    gv_scales: np.ndarray
    pitch: np.ndarray  # the mean and standard deviation of log Hz


def _rows(encoder: Encoder) -> np.ndarray:
    assert isinstance(encoder, LearnedEncoder)
    return np.column_stack([encoder.layers[-1].matrix, encoder.layers[-1].biases])


def head_of(voice: Voice) -> Head:
    rows, timbre = _rows(voice.encoder), voice.timbre
    sounds = rows[SOUND_ROWS].astype(np.float64)
    sounds[:MAPPED] += rows[:MAPPED]
    sounds[:ORDER, -1] -= timbre.mapped_mean
    sounds[:ORDER] *= timbre.gv_scales[:, None]
    return Head(sounds, timbre.target_mean, timbre.gv_scales, timbre.pitch)


def with_head(voice: Voice, head: Head) -> Voice:
    """The rows that feed its GMM stay, and the rest make up the difference."""
    encoder = voice.encoder
    assert isinstance(encoder, LearnedEncoder)
    rows = _rows(encoder)
    rows[SOUND_ROWS] = head.sounds
    cepstra = rows[SOUND_ROWS][:ORDER]
    cepstra /= head.gv_scales[:, None]
    cepstra[:, -1] += voice.timbre.mapped_mean
    cepstra[:MAPPED] -= rows[:MAPPED]
    layers = (*encoder.layers[:-1], Layer.quantised(rows[:, :-1], rows[:, -1]))
    own = (each.astype(np.float32) for each in (head.mean_cepstrum, head.gv_scales, head.pitch))
    return replace(
        voice,
        encoder=replace(encoder, layers=layers),
        timbre=Timbre(voice.timbre.mapped_mean, *own),
    )


def check_mixable(voices: Sequence[Voice]) -> None:
    trunks = []
    for voice in voices:
        if not isinstance(voice.encoder, LearnedEncoder):
            raise LivevcError(
                f"The voice {voice.name} has the linear encoder, so it cannot be blended; "
                "use one that was made from any speech."
            )
        trunks.append([layer.weights for layer in voice.encoder.layers[:-1]])
        if not all(map(np.array_equal, trunks[0], trunks[-1])):
            raise LivevcError(
                f"{voices[0].name} and {voice.name} were made on different encoders; "
                "make the older one again from its recordings."
            )


@cache
def _demo_observations() -> np.ndarray:
    samples, rate = read_audio(shipped_folder("assets") / "demo.ogg")
    return observe_recording(new_analyser(), resample(samples, rate, ANALYSIS_RATE))[0]


def spreads(voice: Voice, sounds: np.ndarray) -> np.ndarray:
    """The standard deviation of each cepstrum that an S gives, on the demo clip's loud frames."""
    encoder = voice.encoder
    if encoder not in _factors:
        encoded = encoder.encode(_demo_observations(), LAGS["default"])
        hidden = encoded["hidden"][encoded["sound"][:, ENERGY] > LOUD, : encoder.hidden_units]
        _factors[encoder] = (hidden - hidden.mean(axis=0)) / np.sqrt(len(hidden))
    return np.linalg.norm(_factors[encoder] @ sounds[:ORDER, :-1].T, axis=0)


def mixed(voices: Sequence[Voice], weights: np.ndarray) -> Head:
    """Where heads disagree, their mean varies less and would sound muffled; that is undone."""
    heads = [head_of(voice) for voice in voices]
    columns = zip(*(vars(head).values() for head in heads), strict=True)
    head = Head(*(np.tensordot(weights, each, 1) for each in columns))
    wanted = weights @ [spreads(voices[0], each.sounds) for each in heads]
    head.sounds[:ORDER] *= (wanted / (spreads(voices[0], head.sounds) + 1e-12))[:, None]
    return head
