"""The Linux sound server, PulseAudio or PipeWire, which PortAudio sees as a single device."""

import os
import sys
from collections.abc import Iterator
from concurrent.futures import wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, Literal

from livevc.errors import LivevcError
from livevc.progress import in_background

Direction = Literal["input", "output"]
ANSWER_SECONDS = 5.0
TAG = "livevc.stream"
NO_SERVER = "No PulseAudio or PipeWire server answers; start one, and try again."
ROUTE_VARIABLES = {"input": "PULSE_SOURCE", "output": "PULSE_SINK"}


@dataclass(frozen=True)
class Endpoint:
    """One of the server's sources or sinks."""

    route: str  # the name that it keeps when it is unplugged and returns
    description: str
    direction: Direction
    channels: int
    is_default: bool
    is_monitor: bool  # it carries what an output plays


@dataclass(frozen=True)
class CaptureStream:
    """A stream through which another program records a source."""

    index: int
    program: str
    process: str
    title: str
    route: str
    source_description: str


def _connect() -> Any:
    if sys.platform != "linux":
        raise LivevcError(NO_SERVER)
    try:
        import pulsectl
    except OSError as error:
        raise LivevcError(NO_SERVER) from error
    pulse = pulsectl.Pulse("livevc", connect=False)
    try:
        # Given a timeout, pulsectl waits it out even when the server answers at once.
        pulse.connect()
    except pulsectl.PulseError as error:
        pulse.close()
        raise LivevcError(NO_SERVER) from error
    return pulse


def require_unfrozen_server() -> None:
    """Raise if a server takes connections and does not answer. Having no server is fine."""
    if not wait([in_background(lambda: _connect().close())], ANSWER_SECONDS).done:
        raise LivevcError("The sound server does not answer; restart it, and try again.")


@contextmanager
def _refusals() -> Iterator[None]:
    import pulsectl

    try:
        yield
    except (pulsectl.PulseError, pulsectl.PulseDisconnected) as error:
        raise LivevcError(f"The sound server failed ({error}); restart it.") from error


@contextmanager
def sound_server() -> Iterator[Any]:
    """A pulsectl connection. It never starts a server."""
    with _connect() as pulse, _refusals():
        yield pulse


def is_pipewire(pulse: Any) -> bool:
    return "PipeWire" in pulse.server_info().server_name


def _endpoint(found: Any, direction: Direction, default: str) -> Endpoint:
    # The server matches channels by their places, and gives unplaced ones only to a mono stream.
    placed = not any(name.startswith("aux") for name in found.channel_list)
    return Endpoint(
        found.name,
        found.description,
        direction,
        found.channel_count if placed else 1,
        found.name == (os.environ.get(ROUTE_VARIABLES[direction]) or default),
        bool(getattr(found, "monitor_of_sink_name", None)),
    )


def list_endpoints() -> list[Endpoint]:
    """None, where no server runs."""
    with suppress(LivevcError), sound_server() as pulse:
        defaults = pulse.server_info()
        source, sink = defaults.default_source_name, defaults.default_sink_name
        inputs = [_endpoint(each, "input", source) for each in pulse.source_list()]
        outputs = [_endpoint(each, "output", sink) for each in pulse.sink_list()]
        return inputs + outputs
    return []


class Watch:
    """Where the server has put streams. It moves them, unasked, when their device goes."""

    def __init__(self) -> None:
        self._pulse = _connect()
        self._news = False
        self._pulse.event_callback = self._note
        with _refusals():
            self._pulse.event_mask_set("source", "sink", "source_output", "sink_input")

    def _note(self, _event: object) -> None:
        import pulsectl

        self._news = True
        raise pulsectl.PulseLoopStop

    def wait(self, seconds: float) -> bool:
        """Whether a device or a stream has changed. It returns as soon as one does."""
        if not self._news:
            with _refusals():
                self._pulse.event_listen(seconds)
        news = self._news
        self._news = False
        return news

    def own_routes(self) -> tuple[dict[str, str], set[str]]:
        """Each tagged stream's route, and every route that there is."""
        with _refusals():
            recording = self._pulse.source_output_list()
            playing = self._pulse.sink_input_list()
            sources = {each.index: each.name for each in self._pulse.source_list()}
            sinks = {each.index: each.name for each in self._pulse.sink_list()}
        places = [(each, sources.get(each.source)) for each in recording]
        places += [(each, sinks.get(each.sink)) for each in playing]
        routes = {
            each.proplist[TAG]: route for each, route in places if route and TAG in each.proplist
        }
        return routes, {*sources.values(), *sinks.values()}

    def capture_streams(self) -> list[CaptureStream]:
        """Those of other programs, less the level meters that a mixer puts on every source."""
        with _refusals():
            streams = self._pulse.source_output_list()
            clients = {each.index: each.proplist for each in self._pulse.client_list()}
            sources = {each.index: each for each in self._pulse.source_list()}
        found = []
        for stream in streams:
            properties = clients.get(stream.client, {}) | stream.proplist
            is_meter = stream.resample_method == "peaks" or "resample.peaks" in properties
            if stream.source in sources and not is_meter and TAG not in properties:
                found.append(
                    CaptureStream(
                        index=stream.index,
                        program=properties.get("application.name", "a program"),
                        process=properties.get("application.process.id", ""),
                        title=properties.get("media.name", ""),
                        route=sources[stream.source].name,
                        source_description=sources[stream.source].description,
                    )
                )
        return found

    def source_index(self, route: str) -> int | None:
        with _refusals():
            sources = self._pulse.source_list()
        return next((each.index for each in sources if each.name == route), None)

    def move_capture(self, stream: CaptureStream, route: str) -> bool:
        """False if the stream or the source has gone, or the stream's program forbids it."""
        index = self.source_index(route)
        with suppress(LivevcError), _refusals():
            if index is not None:
                self._pulse.source_output_move(stream.index, index)
                return True
        return False

    def close(self) -> None:
        self._pulse.close()
