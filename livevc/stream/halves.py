"""Each half of the frame on its own, over many frames, for recordings.

They give the real-time kernel's samples. They share no state, so two threads can run one each.
"""

import numpy as np

from livevc.native import call_at, kernel, structure_at
from livevc.native.vectors import copy
from livevc.stream.analysis import end_frame, gather, is_gathered, must_stop
from livevc.stream.layout import ENGINE


@kernel
def analyse_block(address: int, samples: np.ndarray, acoustics: np.ndarray) -> tuple[int, int]:
    """How many samples were taken, and how many frames they gave. It stops as `process` does."""
    engine = structure_at(address, ENGINE)
    done = frames = 0
    while done < len(samples) and not must_stop(engine):
        done += gather(engine, samples[done:])
        if is_gathered(engine):
            call_at(engine.analyse, (address,))
            acoustics[frames] = engine.acoustic
            frames += 1
            end_frame(engine)
    return done, frames


@kernel
def synthesise_block(address: int, acoustics: np.ndarray, out: np.ndarray) -> None:
    engine = structure_at(address, ENGINE)
    done = 0
    for index in range(len(acoustics)):
        engine.output.vocoder.frame = acoustics[index]
        call_at(engine.synthesise, (address,))
        copy(engine.output.ready[: acoustics[index].samples], out[done:])
        done += acoustics[index].samples
