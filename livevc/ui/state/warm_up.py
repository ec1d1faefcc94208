"""Loading the kernels and the demo clip, after the window has been drawn."""

from collections.abc import Callable
from functools import cache

import numpy as np

from livevc.constants import OBSERVATION
from livevc.storage import shipped_folder
from livevc.voice.voice import Voice


@cache
def demo_clip() -> tuple[np.ndarray, int]:
    from livevc.audio.files import read_audio

    return read_audio(shipped_folder("assets") / "demo.ogg")


def warm_up(voice: Voice, compiling: Callable[[], None]) -> None:
    """Load every kernel that a session needs. `compiling` is called if they are not yet cached."""
    from livevc.live.first_start import compile_later_kernels, compiling_with_help

    with compiling_with_help(compiling):
        from livevc.dsp.resample import resample
        from livevc.files import single_file  # noqa: F401
        from livevc.files.offline import convert
        from livevc.live import session  # noqa: F401

        samples, rate = demo_clip()
        convert(resample(samples[:rate], rate, 2 * rate), 2 * rate, voice)
        voice.encoder.encode(np.zeros((2, OBSERVATION), np.float32), 0)
        compile_later_kernels()
