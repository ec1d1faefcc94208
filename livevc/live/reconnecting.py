"""Keeps a live session on its devices: it notices a loss, waits, and opens the same ones again.

PortAudio ends a stream for good after some underruns, after sleep and when a device is unplugged.
A sound server instead moves the stream to another device. Both are losses.
"""

import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import replace
from statistics import median
from typing import Literal

from livevc.audio.devices import VIRTUAL_SINK, Device, find_again, list_devices
from livevc.audio.portaudio import rescan_devices
from livevc.audio.server import Direction, Watch
from livevc.audio.virtual import virtual_microphone
from livevc.errors import LivevcError
from livevc.live.device_streams import SharedMemory, Stream

Role = Literal["input", "output", "monitor"]
CHECK_SECONDS = 0.1
LOAD_CHECKS = 30
RETRY_SECONDS = 1.0
CLOSING_SECONDS = 3.0
FROZEN_POLLS = 10  # not seconds, since the clock runs on while livevc itself is stopped
FROZEN = "The sound system does not answer."


def _direction(role: Role) -> Direction:
    return "input" if role == "input" else "output"


class Connection:
    """It opens the devices or raises, and from then on only reports."""

    def __init__(self, shared: SharedMemory, devices: dict[Role, Device]) -> None:
        self._shared = shared
        self._devices = dict(devices)
        self._others = frozenset(device.label for device in list_devices())
        # The system's default output may change, as when headphones are plugged in.
        self._unpinned = {role for role, device in devices.items() if not device.route}
        self._streams: dict[Role, Stream] = {}
        self._watch: Watch | None = None
        self._past_dropouts = 0
        self._retry_at = 0.0
        self._trouble: str | None = None
        self._unanswered_polls = 0
        self._polled_at = 0.0
        self._recent_loads: deque[float] = deque(maxlen=LOAD_CHECKS)
        self.load = 0.0
        self.delay = 0.0
        self.dropouts = 0
        self._stop = threading.Event()
        try:
            self._open_main()
            if "monitor" in devices:
                self._open("monitor")
        except BaseException:
            self._close_all()
            raise
        self._thread = threading.Thread(target=self._run, name="livevc devices", daemon=True)
        self._thread.start()

    def close(self) -> None:
        """Returns even if the sound system hangs."""
        self._stop.set()
        for stream in list(self._streams.values()):
            stream.silence()
        self._thread.join(0 if self._unanswered_polls >= FROZEN_POLLS else CLOSING_SECONDS)

    def poll_trouble(self) -> str | None:
        """Says which device is gone, if one is. Call it ten times a second.

        The thread that maintains the devices cannot report that the sound system holds it up.
        """
        now = time.monotonic()
        if now - self._polled_at > CHECK_SECONDS / 2:
            self._polled_at = now
            self._unanswered_polls += 1
        return self._trouble or (FROZEN if self._unanswered_polls >= FROZEN_POLLS else None)

    def _uses_server(self, device: Device) -> bool:
        if device.is_bridged and not self._watch:
            # ALSA's default device need not lead to a server.
            with suppress(LivevcError):
                self._watch = Watch()
        return bool(device.route or (device.is_bridged and self._watch))

    def _open(self, *roles: Role) -> None:
        self._streams[roles[0]] = Stream(
            self._shared,
            {_direction(role): self._devices[role] for role in roles},
            leads=not self._streams,
            is_monitor=roles[0] == "monitor",
            uses_server=self._uses_server(self._devices[roles[0]]),
        )

    def _open_main(self) -> None:
        """One duplex stream is the fast case. Otherwise each device gets its own."""
        microphone, output = self._devices.get("input"), self._devices["output"]
        if microphone and self._uses_server(microphone) and self._uses_server(output):
            return self._open("input", "output")
        if microphone and microphone.shares_clock_with(output):
            with suppress(LivevcError):
                return self._open("input", "output")
        if microphone:
            self._open("input")
        return self._open("output")

    def _close(self, role: Role) -> None:
        stream = self._streams.pop(role)
        self._past_dropouts += stream.dropouts
        stream.close()

    def _close_all(self) -> None:
        # Closing one may hang, and the others must not play on meanwhile.
        for stream in self._streams.values():
            stream.silence()
        for role in list(self._streams):
            self._close(role)
        if self._watch:
            self._watch.close()
            self._watch = None

    def _moved(self, watch: Watch) -> list[Role]:
        """The streams that the server has taken off their devices."""
        routes, present = watch.own_routes()
        moved = []
        for role, device in self._devices.items():
            # A duplex stream is kept under the input's role.
            stream = self._streams.get(role) or (role == "output" and self._streams.get("input"))
            tag = f"{stream.tag}-{_direction(role)}" if stream else ""
            route = routes.get(tag, device.route)
            if route == device.route:
                continue
            if role in self._unpinned and (not device.route or device.route in present):
                self._devices[role] = replace(device, route=route)
            else:
                moved.append(role)
        return moved

    def _wait_for_loss(self) -> list[Role]:
        """Waits for a moment, and gives the roles whose streams no longer do their job."""
        deadline = time.monotonic() + CHECK_SECONDS
        while self._watch and (left := deadline - time.monotonic()) > 0:
            if self._watch.wait(left) and (moved := self._moved(self._watch)):
                return moved
        self._stop.wait(deadline - time.monotonic())
        return [role for role, stream in self._streams.items() if not stream.check_running()]

    def _find_again(self, role: Role, spare: bool = False) -> None:
        if self._devices[role].route == VIRTUAL_SINK:
            # It goes with a server that is restarted.
            virtual_microphone()
        device = self._devices[role]
        self._devices[role] = find_again(device, _direction(role), self._others, spare)

    def _restore(self) -> None:
        """The voice goes on without the monitor, which may be only a pair of headphones."""
        is_running = bool(self._streams)
        if not is_running:
            rescan_devices()
            try:
                for role in [role for role in self._devices if role != "monitor"]:
                    self._find_again(role)
                self._open_main()
            except LivevcError:
                self._close_all()
                raise
        if "monitor" in self._devices:
            # Only a second PortAudio can look for devices while the first has streams open.
            spare = is_running and not self._devices["monitor"].is_bridged
            if spare:
                rescan_devices(spare=True)
            self._find_again("monitor", spare)
            self._open("monitor")

    @property
    def _is_whole(self) -> bool:
        return sum(len(stream.sides) for stream in self._streams.values()) == len(self._devices)

    def _maintain(self) -> None:
        try:
            lost = self._wait_for_loss()
        except LivevcError:
            lost = ["output"]
        if lost:
            if not all(self._streams[role].has_begun for role in lost if role in self._streams):
                self._trouble = f"{self._devices[lost[0]].name} does not answer."
            self._past_dropouts += 1
            if lost == ["monitor"]:
                self._close("monitor")
            else:
                self._close_all()
        if self._is_whole:
            if all(stream.has_begun for stream in self._streams.values()):
                self._trouble = None
        elif time.monotonic() >= self._retry_at and not self._stop.is_set():
            self._retry_at = time.monotonic() + RETRY_SECONDS
            self._restore()

    def _measure(self) -> None:
        streams = self._streams
        # PortAudio times a few callbacks by the wall clock, so one that was preempted would show
        # as many times the true load.
        self._recent_loads.append(sum(stream.load for stream in streams.values()))
        self.load = median(self._recent_loads)
        if streams:
            self.delay = sum(each.delay for role, each in streams.items() if role != "monitor")

    def _run(self) -> None:
        while not self._stop.is_set():
            self._unanswered_polls = 0
            try:
                self._maintain()
                self._measure()
            # Whatever a driver does, the next try may work, and the status must say what happened.
            except Exception as error:
                self._trouble = str(error)
            self.dropouts = self._past_dropouts + sum(
                stream.dropouts for stream in self._streams.values()
            )
        self._close_all()
