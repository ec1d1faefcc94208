"""The one object that owns a stream's memory, and all that Python does to it."""

from collections.abc import Sequence
from functools import cache
from numbers import Real
from typing import Any

import numpy as np

from livevc.adaptation import Adapted
from livevc.constants import ANALYSIS_RATE, FRAME_RATE, HIGHEST_RATE, LAGS, LOWEST_RATE
from livevc.dsp.analyser import prepare_analyser
from livevc.dsp.resample import sinc_table
from livevc.dsp.running_means import SPEAKER, forget_speaker
from livevc.dsp.synthesis import prepare_synthesiser
from livevc.encoders.excitation import Excitation
from livevc.encoders.speaker_model import AdaptedSpeaker
from livevc.errors import LivevcError
from livevc.native import (
    Structure,
    address,
    allocate,
    entry_point,
    from_bytes,
    read_counter,
    to_bytes,
    write_counter,
)
from livevc.native.stage import Stage
from livevc.storage import shipped_folder
from livevc.stream.analysis import adopt, analyse_frame
from livevc.stream.gmm_mapping import load_mapping, load_no_mapping
from livevc.stream.halves import analyse_block, synthesise_block
from livevc.stream.kernel import process_block
from livevc.stream.layout import ENGINE, RING_FRAMES
from livevc.stream.synthesis import synthesise_frame
from livevc.stream.talkers import OWNER
from livevc.vocoders.vocoder import ACOUSTIC
from livevc.voice.controls import RANGES, RESAMPLER_SECONDS, Controls
from livevc.voice.shared_networks import EXCITATION, read_network
from livevc.voice.voice import Voice


@cache
def shipped_excitation() -> Excitation:
    return Excitation.from_tensors(read_network(shipped_folder("models") / EXCITATION))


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


class Engine:
    """One thread runs the kernels, and one other at a time may publish and take frames.

    Each setter writes single words of memory, so any thread may call those at any time.
    A copy, or an unpickled engine, carries on with the same samples.
    """

    def __init__(self, sample_rate: int, controls: Controls) -> None:
        self.sample_rate = check_sample_rate(sample_rate)
        self._memory = memory = allocate(ENGINE)
        self._states: dict[type[Stage], Structure] = {}  # voices of one kind go on from one state
        self._voices: list[Voice | None] = [None, None]  # keeps each slot's weights alive
        self.voice_number = 0
        half = round(RESAMPLER_SECONDS * self.sample_rate)
        memory["rate"] = self.sample_rate
        memory["input"]["taps"] = 2 * half
        memory["input"]["sinc"][:, : 2 * half] = sinc_table(self.sample_rate, ANALYSIS_RATE, half)
        prepare_analyser(memory["analyser"])
        prepare_synthesiser(memory["output"]["vocoder"]["synthesiser"], self.sample_rate)
        self._link_kernels()
        self.set_controls(controls)

    def _link_kernels(self) -> None:
        self.address = address(self._memory)  # for `kernel.process`
        self._memory["analyse"] = entry_point(analyse_frame)
        self._memory["synthesise"] = entry_point(synthesise_frame)
        self._memory["process"] = entry_point(process_block)
        self._link(self._memory["excitation"], shipped_excitation())

    def _link(self, slot: Structure, stage: Stage) -> None:
        if type(stage) not in self._states:
            self._states[type(stage)] = allocate(stage.STATE)
        stage.link(slot, self._states[type(stage)])

    def _link_stages(self, slot: Structure, voice: Voice) -> None:
        self._link(slot["encoder"], voice.encoder)
        self._link(slot["vocoder"], voice.vocoder)

    def __getstate__(self) -> dict[str, Any]:
        states = {kind: to_bytes(state) for kind, state in self._states.items()}
        return vars(self) | {"_memory": to_bytes(self._memory), "_states": states}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        for name, value in saved.items():
            setattr(self, name, value)
        self._memory = memory = from_bytes(ENGINE, saved["_memory"])
        self._states = {
            kind: from_bytes(kind.STATE, data) for kind, data in saved["_states"].items()
        }
        self._link_kernels()
        for model, voice in zip(memory["models"], self._voices, strict=True):
            if voice:
                self._link_stages(model["voice"], voice)
        memory["voice"] = memory["models"][memory["adopted"][0] % 2]["voice"]

    def set_controls(self, controls: Controls) -> None:
        self.controls = controls
        for name in (*RANGES, "sing"):
            self._memory["controls"][name] = getattr(controls, name)
        self._memory["controls"]["lag"] = LAGS[controls.delay]

    def set_mute(self, mute: bool) -> None:
        self._memory["controls"]["mute"] = mute

    def set_bypass(self, bypass: bool) -> None:
        self._memory["controls"]["bypass"] = bypass

    def set_only_me(self, only_me: bool) -> None:
        self._memory["controls"]["only_me"] = only_me

    def set_one_talker(self, has_one_talker: bool) -> None:
        """While on, all speech is taken for the profile's speaker's."""
        self._memory["controls"]["has_one_talker"] = has_one_talker

    def level_everyone(self) -> None:
        """Raise even a talker in the background to the voice's level."""
        self._memory["controls"]["levels_everyone"] = True

    @property
    def guest_frames(self) -> int:
        """Of someone else's speech in the foreground, since the profile's speaker last spoke."""
        return int(self._memory["talkers"]["guest_frames"])

    @property
    def is_bypassed(self) -> bool:
        return bool(self._memory["controls"]["bypass"])

    @property
    def frozen(self) -> bool:
        """While frozen, only the speaker's level and mean pitch are followed."""
        return bool(self._memory["analyser"]["frozen"])

    @frozen.setter
    def frozen(self, frozen: bool) -> None:
        self._memory["analyser"]["frozen"] = frozen

    def set_echo_path(self, gains: np.ndarray) -> None:
        """The power of the output's echo at each delay, in frames from 1 up."""
        self._memory["echo"]["path"] = gains[::-1]

    @property
    def speech_frames(self) -> int:
        return int(self._memory["speech_frames"])

    @property
    def is_up_to_date(self) -> bool:
        """Whether the kernel has taken up the last model that was published."""
        return bool(read_counter(self._memory["adopted"]) == self._memory["published"][0])

    def publish(
        self,
        voice: Voice,
        adapted: Adapted,
        talkers: Sequence[AdaptedSpeaker] = (),
        speaker: dict[str, np.ndarray] | None = None,
    ) -> bool:
        """Offer a model, and perhaps another speaker. False if the last is not yet taken up."""
        if not self.is_up_to_date:
            return False
        published = int(self._memory["published"][0])
        spare = (published + 1) % 2
        self.voice_number += voice is not self._voices[published % 2]
        model = self._memory["models"][spare]
        if model["voice"]["number"] != self.voice_number:
            self._voices[spare] = voice
            self._load_voice(model["voice"], voice)
        if voice.files_only:
            load_no_mapping(model["mapping"])
        else:
            load_mapping(model["mapping"], adapted)
        model["speaker_models"]["is_adapted"] = False
        for talker, loaded in zip(talkers, model["speaker_models"], strict=False):
            talker.load(loaded, gives_cues=voice.adapts)
        model["replaces_speaker"] = speaker is not None
        if speaker is not None:
            forget_speaker(model["speaker"])
            for name in speaker.keys() & set(SPEAKER.names or ()):
                model["speaker"][name] = speaker[name]
        write_counter(self._memory["published"], published + 1)
        return True

    def _load_voice(self, slot: Structure, voice: Voice) -> None:
        self._link_stages(slot, voice)
        slot["number"] = self.voice_number
        slot["step"] = voice.encoder.step
        slot["spends_lag"] = voice.encoder.spends_lag
        for name, value in vars(voice.timbre).items():
            slot["timbre"][name] = value

    def adopt(self) -> None:
        """Take up the published model now. No other thread may be analysing."""
        adopt(self.address)

    def speaker(self, talker: int = OWNER) -> dict[str, np.ndarray]:
        """The running estimates of a talker, or those that are about to replace them."""
        newest = self._memory["models"][self._memory["published"][0] % 2]
        is_waiting = newest["replaces_speaker"] and not self.is_up_to_date
        speaker = newest["speaker"] if is_waiting else self._memory["talkers"]["speakers"][talker]
        return {name: np.array(speaker[name]) for name in SPEAKER.names or ()}

    def hold_models(self) -> None:
        """From now on, a published model waits for `adopt`, and the kernel obeys `stop_at`."""
        self._memory["has_caller"] = True

    def stop_at(self, frames: int, speech_frames: int) -> None:
        """The kernel returns early once either count is reached."""
        self._memory["stopping_frame"] = frames
        self._memory["stopping_speech"] = speech_frames

    @property
    def frames(self) -> int:
        """How many have gone into the ring."""
        return read_counter(self._memory["written"])

    def frames_between(self, start: int, end: int) -> np.ndarray:
        """FRAME records that are still in the ring, by their counts."""
        return self._memory["ring"].take(np.arange(start, end) % RING_FRAMES)

    def take_frames(self, written: int) -> np.ndarray:
        """The FRAME records since the last call, up to that count of `frames`."""
        frames = self.frames_between(self._memory["read"][0], written)
        write_counter(self._memory["read"], written)
        return frames

    def analyse(self, samples: np.ndarray) -> tuple[int, np.ndarray]:
        """How many samples were taken before it had to stop, and their ACOUSTIC frames."""
        most = min(len(samples) * FRAME_RATE // self.sample_rate + 2, RING_FRAMES)
        acoustics = np.empty(most, ACOUSTIC)
        done, frames = analyse_block(self.address, samples, acoustics)
        return done, acoustics[:frames]

    def synthesise(self, acoustics: np.ndarray) -> np.ndarray:
        """The samples of ACOUSTIC frames. Another thread may analyse meanwhile."""
        out = np.empty(acoustics["samples"].sum(), np.float32)
        synthesise_block(self.address, acoustics, out)
        return out
