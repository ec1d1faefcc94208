"""Running a vocoder on made-up frames."""

from dataclasses import replace

import livevc
from livevc.constants import FRAME_RATE
from livevc.stream.engine import Engine


def synthesise(vocoder, frames, rate, **controls):
    """The samples of ACOUSTIC frames, all taken to be audible. The fade-in is left out."""
    voice = replace(livevc.load_voice(), vocoder=vocoder)
    engine = Engine(rate, livevc.Controls(**controls))
    engine.publish(voice, voice.model.unadapted)
    engine.adopt()
    frames["samples"] = rate // FRAME_RATE
    frames["is_audible"] = True
    return engine.synthesise(frames)[rate // 20 :]
