"""A live session: device streams, and the thread that adapts to the speaker and reports."""

import queue
import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np

from livevc.audio.devices import Device, accepted_rate, find_device, refuse_loop
from livevc.audio.server import Direction
from livevc.audio.virtual import virtual_microphone
from livevc.dsp.resample import resample
from livevc.errors import LivevcError
from livevc.live.callback import RINGS
from livevc.live.device_streams import SharedMemory
from livevc.live.listener_guard import ListenerGuard, guarding_listeners
from livevc.live.reconnecting import Connection, Role
from livevc.live.rings import read_ring
from livevc.native import allocate
from livevc.speaker.status import AdaptationStatus
from livevc.speaker.talker import check_known
from livevc.stream.adaptation_loop import AdaptationLoop
from livevc.stream.engine import Engine, check_live
from livevc.stream.feedback import FeedbackGuard
from livevc.voice.catalogue import DEFAULT_VOICE, load_voice
from livevc.voice.controls import Controls, check_monitor_level
from livevc.voice.profile import Profile, load_profile
from livevc.voice.voice import Voice

TICK_SECONDS = 0.1
DEAF_SECONDS = 3.0
CLICK_SECONDS = 0.2  # even a dead input may give this much of something as it opens
CLIP_TAIL_SECONDS = 0.3


@dataclass(frozen=True)
class LiveStatus:
    """A live session's `status`, which is renewed ten times a second."""

    seconds: float  # of audio converted
    adaptation: AdaptationStatus
    delay: float  # seconds from microphone to output, with the devices' share as they report it
    load: float  # the share of one core that the callbacks and the adapter take
    dropouts: int
    waiting_for: str | None = None  # says which device is gone; it resumes when that returns
    feedback: bool = False  # the microphone hears the output
    adapter_fault: str | None = None  # conversion goes on with the last good model
    deaf: bool = False  # the input has given nothing but zeros
    finished: bool = False  # the clip has been played to its end
    alarm: str | None = None  # says that a call has, or had, the real microphone


class LiveSession:
    """Converts a microphone to an output until it is closed. Use it in a `with` block.

    Devices are given by number or name; None is the default one. `monitor` is a second output,
    and `monitor_level` its own volume, from -40 to 0 dB.
    `virtual_mic` speaks into a microphone that other programs can choose, in place of `output`.
    `clip`, as (samples, sample rate), is played through the engine in place of a microphone.
    `block` is the samples in a device's buffer; 0 chooses what suits the devices.
    The other keywords are `Converter`'s. The setters return at once, from any thread.
    """

    def __init__(
        self,
        voice: Voice | str | Path = DEFAULT_VOICE,
        *,
        input: str | int | None = None,
        output: str | int | None = None,
        monitor: str | int | None = None,
        monitor_level: float = 0.0,
        virtual_mic: bool = False,
        clip: tuple[np.ndarray, int] | None = None,
        profile: Profile | str | Path | None = None,
        adapt: bool = True,
        only_me: bool = False,
        block: int = 0,
        **controls: Any,
    ) -> None:
        self.voice = voice = check_live(load_voice(voice))
        settings = voice.controls(**controls)
        self.profile = load_profile(profile)
        if only_me:
            check_known(voice, self.profile)
        self.devices: dict[Role, Device] = {} if clip else {"input": find_device(input, "input")}
        if virtual_mic and output is not None:
            raise LivevcError(
                "The virtual microphone is the output; give the other as the monitor."
            )
        self.virtual_mic = virtual_microphone() if virtual_mic else None
        self.devices["output"] = (
            self.virtual_mic.output if self.virtual_mic else find_device(output, "output")
        )
        if monitor is not None:
            self.devices["monitor"] = find_device(monitor, "output")
        refuse_loop(self.devices.get("input"), self.devices["output"])
        leader: Direction = "output" if clip else "input"
        self.sample_rate = accepted_rate(self.devices[leader], leader)
        self._engine = Engine(self.sample_rate, settings)
        self._shared = SharedMemory(
            self._engine,
            allocate(RINGS),
            resample(*clip, self.sample_rate) if clip else None,
            block,
        )
        self.set_monitor_level(monitor_level)
        self._loop = AdaptationLoop(self._engine, voice, self.profile)
        self._engine.frozen = not adapt
        self._engine.set_only_me(only_me)
        self._guard = FeedbackGuard(self._engine)
        self._commands: queue.SimpleQueue[Callable[[], None] | None] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._adapt, name="livevc adapter", daemon=True)
        self.status = LiveStatus(0.0, self._loop.status(), settings.delay_seconds, 0.0, 0)
        self.listeners: ListenerGuard | None = None  # of the virtual microphone, while it runs
        self._guarding = ExitStack()
        self._checked_samples = 0
        self._nonzero_samples = 0
        # If set, the adapter thread calls it with the kernel's FRAME records, ten times a second.
        self.on_frames: Callable[[np.ndarray], None] | None = None

    def __enter__(self) -> Self:
        self._connection = Connection(self._shared, self.devices)
        if self.virtual_mic and sys.platform == "linux":
            self.listeners = self._guarding.enter_context(guarding_listeners())
        self._thread.start()
        return self

    def __exit__(self, *_exception: object) -> None:
        """Afterwards, `profile` holds all that was learned."""
        self._connection.close()
        self._guarding.close()
        self._commands.put(None)
        self._thread.join()

    @property
    def seconds(self) -> float:
        """Of audio converted."""
        return int(self._shared.rings["input"]["written"][0]) / self.sample_rate

    @property
    def controls(self) -> Controls:
        """Assign other `Controls` to change them while it runs."""
        return self._engine.controls

    @controls.setter
    def controls(self, controls: Controls) -> None:
        self._engine.set_controls(controls)

    def set_monitor_level(self, decibels: float) -> None:
        """The monitor's own volume. The output's stays as it is."""
        self._shared.rings["monitor_gain"] = 10 ** (check_monitor_level(decibels) / 20)

    def set_mute(self, mute: bool) -> None:
        """While on, silence goes out."""
        self._engine.set_mute(mute)

    def set_bypass(self, bypass: bool) -> None:
        """While on, the speaker's own voice goes out. Mute still silences it."""
        self._engine.set_bypass(bypass)

    def set_only_me(self, only_me: bool) -> None:
        """Silence all but the profile's speaker, as far as it knows them."""
        self._engine.set_only_me(only_me)

    def set_frozen(self, frozen: bool) -> None:
        """Stop or resume adapting."""
        self._engine.frozen = frozen

    def set_voice(self, voice: Voice) -> None:
        """Switch without a click, then adapt the new voice to the last 30 s of speech."""
        self.controls = self.controls.for_next_voice(self.voice.tuning, check_live(voice).tuning)
        self.voice = voice
        self._commands.put(partial(self._loop.set_voice, voice))
        self._commands.put(self._loop.catch_up)

    def set_profile(self, profile: Profile) -> None:
        """Go on from another profile. `Profile()` starts from nothing."""
        self._commands.put(partial(self._loop.set_profile, profile))

    def flush(self) -> None:
        """Wait until `profile` and `status` show what the setters asked for."""
        done = threading.Event()
        self._commands.put(done.set)
        while self._thread.is_alive() and not done.wait(TICK_SECONDS):
            pass

    def read_input(self, since: int) -> tuple[np.ndarray, int]:
        """Recent input from sample number `since` on, and the next number."""
        return read_ring(self._shared.rings["input"], since)

    def read_output(self, since: int) -> tuple[np.ndarray, int]:
        """The same for what went out."""
        return read_ring(self._shared.rings["output"], since)

    def _adapt(self) -> None:
        fault = None
        stopping = False
        while not stopping:
            try:
                command = self._commands.get(timeout=TICK_SECONDS)
            except queue.Empty:
                command = self._listen
            stopping = command is None
            adaptation = self.status.adaptation
            try:
                (command or self._finish)()
                before, adaptation = adaptation, self._loop.status()
                if command != self._listen or adaptation.updates != before.updates:
                    self.profile = self._loop.profile()
            # Whatever goes wrong here, the audio must go on, and the status must say so.
            except Exception as error:
                fault = repr(error)
            self.status = self._current_status(adaptation, fault)

    def _current_status(self, adaptation: AdaptationStatus, fault: str | None) -> LiveStatus:
        """For the adapter's thread, whose share of the load it measures."""
        seconds = self.seconds
        connection = self._connection
        clip = self._shared.clip
        end = len(clip) / self.sample_rate + CLIP_TAIL_SECONDS if clip is not None else np.inf
        return LiveStatus(
            seconds=seconds,
            adaptation=adaptation,
            delay=self.controls.delay_seconds + connection.delay,
            load=connection.load + time.thread_time() / max(seconds, 1),
            dropouts=connection.dropouts,
            waiting_for=connection.poll_trouble(),
            feedback=self._guard.is_heard,
            adapter_fault=fault,
            deaf=seconds > DEAF_SECONDS and not self._has_heard,
            finished=seconds > end,
            alarm=self.listeners.alarm if self.listeners else None,
        )

    @property
    def _has_heard(self) -> bool:
        return self._nonzero_samples > CLICK_SECONDS * self.sample_rate

    def _listen(self) -> None:
        if not self._has_heard:
            samples, self._checked_samples = self.read_input(self._checked_samples)
            self._nonzero_samples += int(np.count_nonzero(samples))
        now = self._loop.now()
        frames = self._loop.step(now, is_spoiled=self._guard.listen(now.frames))
        if self.on_frames:
            self.on_frames(frames)

    def _finish(self) -> None:
        self._listen()
        self._loop.update()
