"""Python's handle on one stream's kernel: it loads models, sets controls and collects frames."""

from numbers import Real

import numpy as np

from livevc.adaptation import Adapted
from livevc.constants import ANALYSIS_RATE, HIGHEST_RATE, LAGS, LOWEST_RATE
from livevc.dsp.analyser import prepare_analyser
from livevc.dsp.resample import sinc_table
from livevc.dsp.speaker import SPEAKER, forget_speaker
from livevc.dsp.vocoder import prepare_vocoder
from livevc.errors import LivevcError
from livevc.native import address, allocate, read_counter, write_counter
from livevc.stream.controls import RANGES, RESAMPLER_SECONDS, Controls
from livevc.stream.front_end import load_front_end
from livevc.stream.kernel import ENGINE, RING_FRAMES, compiled_process
from livevc.stream.mapper import load_mapping
from livevc.voice.voice import Voice


def check_live(voice: Voice) -> Voice:
    if voice.files_only:
        raise LivevcError(
            f"The voice {voice.name} has {voice.files_only}, so it converts files only; "
            "use `livevc convert` without --streaming, or another voice."
        )
    return voice


def check_sample_rate(sample_rate: float) -> int:
    usable = isinstance(sample_rate, Real) and LOWEST_RATE <= sample_rate <= HIGHEST_RATE
    if not usable or sample_rate % 1:
        raise LivevcError(
            f"A sample rate of {sample_rate} Hz will not work; "
            f"use a whole number from {LOWEST_RATE} to {HIGHEST_RATE}."
        )
    return int(sample_rate)


class Pipeline:
    """Only one thread at a time may call it, beside the one that runs the kernel."""

    def __init__(self, sample_rate: int, controls: Controls) -> None:
        self.sample_rate = check_sample_rate(sample_rate)
        self.engine = engine = allocate(ENGINE)
        self.address = address(engine)
        engine["process"] = compiled_process().address
        half = round(RESAMPLER_SECONDS * self.sample_rate)
        engine["rate"], engine["taps"] = self.sample_rate, 2 * half
        engine["sinc"][:, : 2 * half] = sinc_table(self.sample_rate, ANALYSIS_RATE, half)
        prepare_analyser(engine["analyser"])
        prepare_vocoder(engine["vocoder"], self.sample_rate)
        self._voice: Voice | None = None
        self.voice_number = 0
        self.set_controls(controls)

    def set_controls(self, controls: Controls) -> None:
        """Each control is one word of memory, so any thread may do this at any time."""
        self.controls = controls
        for name in RANGES:
            self.engine["controls"][name] = getattr(controls, name)
        self.engine["controls"]["lag"] = LAGS[controls.delay]

    def publish(
        self,
        voice: Voice,
        adapted: Adapted,
        speaker: dict[str, np.ndarray] | None = None,
    ) -> bool:
        """Offer a model, and perhaps another speaker. False if the last is not yet taken up."""
        engine = self.engine
        published = int(engine["published"][0])
        if read_counter(engine["adopted"]) != published:
            return False
        model = engine["models"][(published + 1) % 2]
        if voice is not self._voice:
            self._voice = voice
            self.voice_number += 1
            load_front_end(engine["front_ends"][self.voice_number % 2], voice.front_end)
        model["voice"], model["front_end"] = self.voice_number, self.voice_number % 2
        for name, value in vars(voice.timbre).items():
            model["timbre"][name] = value
        if not voice.files_only:
            load_mapping(model["mapping"], adapted)
        model["replaces_speaker"] = speaker is not None
        if speaker is not None:
            forget_speaker(model["speaker"])
            for name in speaker.keys() & set(SPEAKER.names or ()):
                model["speaker"][name] = speaker[name]
        write_counter(engine["published"], published + 1)
        return True

    def speaker(self) -> dict[str, np.ndarray]:
        """The running estimates of the speaker, or those that are about to replace them."""
        engine = self.engine
        newest = engine["models"][engine["published"][0] % 2]
        waiting = (
            newest["replaces_speaker"] and read_counter(engine["adopted"]) != engine["published"][0]
        )
        speaker = newest["speaker"] if waiting else engine["analyser"]["speaker"]
        return {name: np.array(speaker[name]) for name in SPEAKER.names or ()}

    def take_frames(self) -> np.ndarray:
        """The FRAME records since the last call."""
        engine = self.engine
        written = read_counter(engine["written"])
        frames = engine["ring"].take(np.arange(engine["read"][0], written) % RING_FRAMES)
        write_counter(engine["read"], written)
        return frames
