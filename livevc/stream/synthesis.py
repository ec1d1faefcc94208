"""The second half of a frame: from an ACOUSTIC frame to output samples."""

import numpy as np

from livevc.dsp.limiter import limit
from livevc.dsp.synthesis import shift_formants, take_samples
from livevc.native import Structure, address_of, kernel, structure_at
from livevc.native.stage import run_stage
from livevc.stream.layout import ENGINE

FADE_SECONDS = 0.015


@kernel
def _mix(engine: Structure, out: np.ndarray) -> None:
    """Fade to the level, mute and bypass that the controls ask for."""
    controls, output = engine.controls, engine.output
    level = 0.0 if controls.mute else 10 ** (controls.level / 20)
    converted = 0.0 if controls.bypass else level
    bypass = level * engine.prosody.clear if controls.bypass else 0.0
    most = len(out) / (FADE_SECONDS * engine.rate)
    first = output.converted_gain
    change = min(max(converted - first, -most), most)
    for index in range(len(out)):
        out[index] *= np.float32(first) + np.float32(index) * np.float32(change / len(out))
    output.converted_gain += change
    first = output.bypass_gain
    change = min(max(bypass - first, -most), most)
    if first or change:
        heard = engine.input.gathered[engine.input.taps // 2 :]
        for index in range(len(out)):
            out[index] += (first + index * change / len(out)) * heard[index]
    output.bypass_gain += change


def synthesise_frame(address: int) -> int:
    """Set an ENGINE's `output.ready` from its `output.vocoder.frame`."""
    engine = structure_at(address, ENGINE)
    controls, output = engine.controls, engine.output
    ports = output.vocoder
    out = output.ready[: ports.frame.samples]
    if output.converted_gain or not controls.mute:
        shift_formants(ports.synthesiser, 2 ** (controls.formant / 12))
        run_stage(engine.voice.vocoder, address_of(ports))
    take_samples(ports.synthesiser, out)
    _mix(engine, out)
    limit(output.limiter, out, engine.rate)
    return 0
