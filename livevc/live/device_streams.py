"""One running device stream, and the memory that its callback uses."""

import secrets
from dataclasses import dataclass

import numpy as np

from livevc.audio.devices import Device, accepted_rate
from livevc.audio.portaudio import PortAudioStream
from livevc.audio.server import Direction
from livevc.errors import LivevcError
from livevc.live.callback import STREAM_STATE, audio_callback, clock_address
from livevc.live.rings import prepare_follower
from livevc.live.server_stream import ServerStream
from livevc.native import Structure, address, allocate
from livevc.stream.engine import Engine

# These are counted in checks, not by the clock, which runs on while the program is stopped.
STALLED_CHECKS = 15
WAKING_CHECKS = 45  # more for the first callback, which a sleeping device is slow to give


@dataclass(frozen=True)
class SharedMemory:
    """What all of a session's streams share. The callbacks hold only its addresses."""

    engine: Engine
    rings: Structure
    clip: np.ndarray | None  # at the engine's rate, in place of a microphone
    block: int  # 0 leaves it to each device


class Stream:
    """The stream that `leads` runs the engine. Any other plays what that one converted."""

    def __init__(
        self,
        shared: SharedMemory,
        sides: dict[Direction, Device],
        *,
        leads: bool,
        is_monitor: bool,
        uses_server: bool,
    ) -> None:
        self.sides = sides
        self.tag = secrets.token_hex(8)
        self._shared = shared
        self._callback = audio_callback()  # its code must last as long as the stream
        self._state = state = allocate(STREAM_STATE)
        self._samples_seen = 0
        self._stalled_checks = -WAKING_CHECKS
        self._rate = shared.engine.sample_rate
        channels = {side: device.channels(side) for side, device in sides.items()}
        state["inputs"]["channels"] = channels.get("input", 0)
        state["outputs"] = "output" in sides if uses_server else channels.get("output", 0)
        state["rings"] = address(shared.rings)
        state["clock"] = clock_address()
        if leads:
            state["engine"] = shared.engine.address
            if shared.clip is not None:
                state["clip"] = shared.clip.ctypes.data
                state["clip_samples"] = len(shared.clip)
        else:
            self._rate = accepted_rate(sides["output"], "output")
            prepare_follower(state["follower"], shared.engine.sample_rate, self._rate)
        state["is_monitor"] = is_monitor
        state["is_open"] = True
        try:
            self._stream = self._through_server() if uses_server else self._through_portaudio()
        except LivevcError:
            self.silence()
            raise

    def _through_server(self) -> ServerStream | PortAudioStream:
        addresses = self._callback.address, address(self._state)
        return ServerStream(self.sides, *addresses, self._rate, self._shared.block, self.tag)

    def _through_portaudio(self) -> ServerStream | PortAudioStream:
        (side, device), *others = self.sides.items()
        ports = [each.port for each in self.sides.values()]
        channels = [each.channels(direction) for direction, each in self.sides.items()]
        return PortAudioStream(
            " and ".join(dict.fromkeys(each.name for each in self.sides.values())),
            "duplex" if others else side,
            self._callback.address,
            address(self._state),
            memory=self,
            spare=device.is_spare,
            samplerate=self._rate,
            blocksize=device.block(self._shared.block),
            device=ports if others else ports[0],
            channels=channels if others else channels[0],
        )

    def silence(self) -> None:
        """From now on its callback gives only silence. This never waits for the device."""
        self._state["is_open"] = False

    def close(self) -> None:
        self.silence()
        self._stream.close()

    def check_running(self) -> bool:
        """Whether it still runs. Call it ten times a second."""
        samples = int(self._state["samples"])
        self._stalled_checks = self._stalled_checks + 1 if samples == self._samples_seen else 0
        self._samples_seen = samples
        return self._stream.is_active and self._stalled_checks < STALLED_CHECKS

    @property
    def has_begun(self) -> bool:
        return bool(self._state["samples"])

    @property
    def dropouts(self) -> int:
        return int(self._state["dropouts"]) + self._stream.dropouts

    @property
    def load(self) -> float:
        """The share of one core that the callback takes."""
        return self._stream.load

    @property
    def delay(self) -> float:
        """Seconds that it adds, with the device's share as the device reports it."""
        follower = self._state["follower"]
        # The block being played is in the margin, and in what the device reports.
        waiting = max(0.0, follower["margin"] - self._state["block"] / self._rate)
        return self._stream.latency + float(waiting)
