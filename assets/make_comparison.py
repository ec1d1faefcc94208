"""Make docs/before-and-after.ogg: the demo clip, then the same in two voices, with each vocoder."""

from dataclasses import replace
from pathlib import Path

import numpy as np

import livevc
from livevc.audio.files import read_audio
from livevc.audio.writing import write_audio
from livevc.training.timbre import USUAL_HIGH_BAND
from livevc.vocoders.plain import PlainVocoder

HERE = Path(__file__).parent
SECONDS = 4.85  # the first two sentences

if __name__ == "__main__":
    demo, rate = read_audio(HERE / "demo.ogg")
    clips = [demo]
    for voice in map(livevc.load_voice, ("cedar", "willow")):
        for each in (replace(voice, vocoder=PlainVocoder(USUAL_HIGH_BAND)), voice):
            clips.append(livevc.convert(demo, rate, each, delay="default"))
    parts = [np.pad(clip[: int(SECONDS * rate)], (0, rate // 2)) for clip in clips]
    write_audio(HERE.parent / "docs" / "before-and-after.ogg", parts, rate)
