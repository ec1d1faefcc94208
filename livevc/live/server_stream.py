"""A stream straight to PulseAudio or PipeWire. ALSA's bridge to them would add about 40 ms."""

import ctypes
import time
from collections.abc import Callable, Mapping
from functools import cache, partial

import numpy as np

from livevc.audio.devices import Device
from livevc.audio.server import NO_SERVER, TAG, Direction, is_pipewire, sound_server
from livevc.dsp.resample import sinc_table
from livevc.errors import LivevcError
from livevc.live.server_callbacks import (
    BUFFER,
    FUNCTIONS,
    HALF_TAPS,
    SAMPLE_BYTES,
    SERVER_STATE,
    on_readable,
    on_underflow,
    on_writable,
)
from livevc.native import address, allocate, entry_point, function_address

# A block costs PulseAudio more of the processor than PipeWire, and less of the delay.
PULSEAUDIO_SECONDS, PIPEWIRE_SECONDS = 256 / 48_000, 128 / 48_000
# A block is the least, as the devices' periods may slide past each other.
MARGIN_BLOCKS = 1.0
QUEUE_SECONDS, QUEUE_BLOCKS = 0.3, 8  # the room in the server's queue, which is kept nearly empty
STARTING_SECONDS = STALLED_SECONDS = 5.0
# From libpulse's headers.
FLOAT32, ALSA_CHANNELS, NO_AUTOSPAWN, CONTEXT_READY, STREAM_READY = 5, 1, 1, 4, 2
KEEP_TIMING, ADJUST_LATENCY, EARLY_REQUESTS = 0x8, 0x2000, 0x4000
CHANNEL_MAP_BYTES = 132
SERVERS_CHOICE = 0xFFFFFFFF


@cache
def _libpulse() -> ctypes.CDLL:
    return ctypes.CDLL("libpulse.so.0")


def _usual_block(rate: int) -> int:
    with sound_server() as pulse:
        return round(rate * (PIPEWIRE_SECONDS if is_pipewire(pulse) else PULSEAUDIO_SECONDS))


def _call(name: str, *arguments: int | str | np.ndarray | None) -> int:
    """Each of libpulse's arguments is a pointer or an integer, and only pointers need 64 bits."""
    function = _libpulse()[f"pa_{name}"]
    gives_pointer = any(part in name for part in ("_new", "_get_api", "_from_string"))
    function.restype = ctypes.c_void_p if gives_pointer else ctypes.c_int
    words = [
        each.encode()
        if isinstance(each, str)
        else ctypes.c_void_p(each.ctypes.data if isinstance(each, np.ndarray) else each)
        for each in arguments
    ]
    return function(*words) or 0


class ServerStream:
    """Runs the C function at `callback` as PortAudio would, with a mono output, until closed.

    The stream for each side carries `tag` and that side's name. `block` is 0 for the usual.
    """

    def __init__(
        self,
        sides: Mapping[Direction, Device],
        callback: int,
        userdata: int,
        rate: int,
        block: int,
        tag: str,
    ) -> None:
        self._rate = rate
        self._block = block or _usual_block(rate)
        self._streams: list[int] = []
        self._last_load = 0.0, 0.0
        self._state = state = allocate(SERVER_STATE)
        for name in FUNCTIONS:
            state["calls"][name] = function_address(_libpulse()[f"pa_stream_{name}"])
        state["calls"]["make_realtime"] = function_address(_libpulse().pa_thread_make_realtime)
        state["calls"]["clock"] = function_address(ctypes.CDLL(None).clock_gettime)
        state["callback"], state["userdata"] = callback, userdata
        state["rate"], state["block"] = rate, self._block / rate
        state["sinc"] = sinc_table(rate, rate, HALF_TAPS)
        state["queue"]["least_margin"] = MARGIN_BLOCKS * state["block"]
        state["queue"]["speed"] = 1
        state["queue"]["ran_dry"] = True
        # Compiling must not hold the server up.
        self._on_block = entry_point(on_readable if "input" in sides else on_writable)
        self._on_underflow = entry_point(on_underflow)
        self._loop = _call("threaded_mainloop_new")
        # On one connection, PipeWire would hold the microphone back behind the output's requests.
        self._contexts = {side: self._new_context() for side in sides}
        try:
            self._start(sides, tag)
        except BaseException:
            self.close()
            raise

    def _new_context(self) -> int:
        # PipeWire would otherwise give no client a shorter block than 256 samples.
        least = " ".join(
            f"pulse.min.{name}={self._block}/{self._rate}" for name in ("req", "frag", "quantum")
        )
        properties = _call("proplist_from_string", least)
        events = _call("threaded_mainloop_get_api", self._loop)
        context = _call("context_new_with_proplist", events, "livevc", properties)
        _call("proplist_free", properties)
        return context

    def _wait_for(self, state: Callable[[], int], ready: int, failure: str) -> None:
        deadline = time.monotonic() + STARTING_SECONDS
        while (found := state()) != ready:
            if found > ready:
                raise LivevcError(failure)
            if time.monotonic() > deadline:
                raise LivevcError("The sound server does not answer; restart it, and try again.")
            time.sleep(0.002)

    def _start(self, sides: Mapping[Direction, Device], tag: str) -> None:
        for context in self._contexts.values():
            if _call("context_connect", context, None, NO_AUTOSPAWN, None) < 0:
                raise LivevcError(NO_SERVER)
        _call("threaded_mainloop_start", self._loop)
        for context in self._contexts.values():
            self._wait_for(partial(_call, "context_get_state", context), CONTEXT_READY, NO_SERVER)
        # The output is first, so that the microphone's first block finds it ready.
        for side in sorted(sides, reverse=True):
            _call("threaded_mainloop_lock", self._loop)
            try:
                self._add_stream(side, sides[side], f"{tag}-{side}", is_alone=len(sides) == 1)
            finally:
                _call("threaded_mainloop_unlock", self._loop)
            self._wait_for(
                lambda: _call("stream_get_state", self._streams[-1]),
                STREAM_READY,
                f"The sound server cannot open {sides[side].name}; choose another device.",
            )

    def _add_stream(self, side: Direction, device: Device, tag: str, is_alone: bool) -> None:
        state = self._state
        channels = device.channels(side) if side == "input" else 1
        layout = np.zeros(CHANNEL_MAP_BYTES, np.uint8)
        _call("channel_map_init_extend", layout, channels, ALSA_CHANNELS)
        samples = np.array([FLOAT32, self._rate, channels], np.uint32)
        properties = _call("proplist_from_string", f"{TAG}={tag}")
        stream = _call(
            "stream_new_with_proplist", self._contexts[side], side, samples, layout, properties
        )
        _call("proplist_free", properties)
        if not stream:
            raise LivevcError(NO_SERVER)
        self._streams.append(stream)
        block_bytes = self._block * channels * SAMPLE_BYTES
        buffer = np.full(1, SERVERS_CHOICE, BUFFER)
        buffer["piece"] = buffer["request"] = buffer["start"] = block_bytes
        route = device.route or None
        room = max(round(QUEUE_SECONDS * self._rate), QUEUE_BLOCKS * self._block)
        if side == "input":
            # After a stall, a real-time thread must not have long to catch up.
            buffer["most"] = 4 * room * channels * SAMPLE_BYTES
            state["capture"], state["inputs"] = stream, channels
            _call("stream_set_read_callback", stream, self._on_block, address(state))
            _call("stream_connect_record", stream, route, buffer, KEEP_TIMING | ADJUST_LATENCY)
            return
        state["playback"] = stream
        buffer["target"] = room * SAMPLE_BYTES
        _call("stream_set_underflow_callback", stream, self._on_underflow, address(state))
        if is_alone:
            _call("stream_set_write_callback", stream, self._on_block, address(state))
        flags = KEEP_TIMING | EARLY_REQUESTS
        _call("stream_connect_playback", stream, route, buffer, flags, None, None)

    def close(self) -> None:
        """It waits for no server."""
        if not self._loop:
            return
        _call("threaded_mainloop_stop", self._loop)
        for context in self._contexts.values():
            _call("context_disconnect", context)
        while self._streams:
            _call("stream_unref", self._streams.pop())
        for context in self._contexts.values():
            _call("context_unref", context)
        _call("threaded_mainloop_free", self._loop)
        self._loop = 0

    @property
    def is_active(self) -> bool:
        states = {_call("stream_get_state", stream) for stream in self._streams}
        return states == {STREAM_READY} and self._state["unplayed"] < STALLED_SECONDS

    @property
    def dropouts(self) -> int:
        return int(self._state["queue"]["dropouts"])

    @property
    def latency(self) -> float:
        """Seconds, as the server measures them."""
        return float(self._state["latency"])

    @property
    def load(self) -> float:
        """The share of one core that its thread has taken since this was last asked."""
        before = self._last_load
        self._last_load = busy, seconds = self._state["busy"], self._state["measured_at"]
        return float((busy - before[0]) / (seconds - before[1])) if seconds > before[1] else 0.0
