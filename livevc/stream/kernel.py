"""The real-time kernel: it converts each frame as it becomes whole, and plays it during the next.

The kernels take the ENGINE's address, since numba needs 25 microseconds to recognise the record.
"""

import numpy as np

from livevc.native import Structure, address_of, call_at, floats_at, kernel, spliced, structure_at
from livevc.native.vectors import copy
from livevc.stream.analysis import end_frame, gather, is_gathered, must_stop
from livevc.stream.echo import expected_echo, note_output, sketch
from livevc.stream.layout import ENGINE


@spliced
def _convert_frame(engine: Structure) -> None:
    engine.analyser.echo = expected_echo(engine.echo)
    call_at(engine.analyse, (address_of(engine),))
    engine.output.vocoder.frame = engine.acoustic
    call_at(engine.synthesise, (address_of(engine),))
    out = engine.output.ready[: engine.acoustic.samples]
    note_output(engine.echo, out)
    sketch(engine.input.hop, engine.frame.heard)
    sketch(out, engine.frame.spoken)
    end_frame(engine)


def process_block(address: int, samples_at: int, out_at: int, total: int) -> int:
    engine = structure_at(address, ENGINE)
    samples, out = floats_at(samples_at, total), floats_at(out_at, total)
    done = 0
    while done < total and not must_stop(engine):
        played = engine.input.filled
        count = gather(engine, samples[done:])
        copy(engine.output.ready[played : played + count], out[done:])
        done += count
        if is_gathered(engine):
            _convert_frame(engine)
    return done


@kernel
def process(address: int, samples: np.ndarray, out: np.ndarray) -> int:
    """Convert contiguous `samples` into `out`, and return how many were done.

    For a live stream all are done. Otherwise it may stop early, as `Engine.stop_at` asked.
    """
    arguments = address, samples.ctypes.data, out.ctypes.data, len(samples)
    return call_at(structure_at(address, ENGINE).process, arguments)
