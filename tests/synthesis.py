"""Running a vocoder on made-up frames."""

from dataclasses import replace
from typing import NamedTuple

import livevc
from livevc.constants import FRAME_RATE
from livevc.files.offline import RecordingConverter
from livevc.mapping.dtw import distortion
from livevc.stream.engine import Engine
from livevc.training.world import analyse
from tests.signals import band_distance, low_bands


def synthesise(vocoder, frames, rate, **controls):
    """The samples of ACOUSTIC frames, all taken to be audible. The fade-in is left out."""
    voice = replace(livevc.load_voice(), vocoder=vocoder)
    # Made quietly and raised afterwards, they stay clear of the limiter.
    engine = Engine(rate, livevc.Controls(level=-20, **controls))
    engine.publish(voice, voice.model.unadapted)
    engine.adopt()
    frames["samples"] = rate // FRAME_RATE
    frames["is_audible"] = True
    return 10 * engine.synthesise(frames)[rate // 20 :]


class Spread(NamedTuple):
    """In dB."""

    cepstra: float
    bands: float


def spread_of(voice, speech):
    """How far apart the same frames come out, with other noise and the pulses elsewhere."""
    converter = RecordingConverter(voice, 16_000)
    frames = converter.analyse(speech)
    first, second = (converter._engine.synthesise(frames) for _ in range(2))
    return Spread(
        distortion(*(analyse(each, False).loud_cepstra for each in (first, second))),
        band_distance(low_bands(first), low_bands(second)),
    )
