"""Opening and closing one run of the engine on devices. All of it is slow, and none of it Qt.

The engine is imported where it is used, so that the window is drawn before numba loads.
"""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from enum import Enum, auto
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from livevc.audio.devices import Device, devices_for
from livevc.audio.portaudio import rescan_devices
from livevc.audio.server import Direction
from livevc.constants import OBSERVATION
from livevc.errors import LivevcError
from livevc.live.recorder import Reader
from livevc.live.scope import Scope
from livevc.storage import shipped_folder
from livevc.stream.controls import Controls
from livevc.ui.speakers import Keeper
from livevc.voice.voice import Voice

if TYPE_CHECKING:
    from livevc.live.session import LiveSession

PREVIEW_SECONDS = 4.85  # the demo clip pauses here


class Kind(Enum):
    LIVE = auto()  # the only one that teaches a profile
    DEMO = auto()
    PREVIEW = auto()
    CAPTURE = auto()  # the microphone, with nothing going out


@dataclass(frozen=True)
class Route:
    """Devices by label; None is the default one, and for the monitor, none."""

    input: str | None
    output: str | None
    monitor: str | None
    virtual_mic: bool
    block: int


def find_devices(rescan: bool = False) -> dict[Direction, list[Device]]:
    if rescan:
        rescan_devices()
    return {"input": devices_for("input"), "output": devices_for("output")}


def _require(label: str | None, direction: Direction) -> None:
    """A chosen device must be there by its whole label: the voice goes to no other unasked."""
    if label and all(device.label != label for device in devices_for(direction)):
        raise LivevcError(f"{label} is not connected. Connect it, or choose another device.")


@cache
def demo_clip() -> tuple[np.ndarray, int]:
    from livevc.audio.files import read_audio

    return read_audio(shipped_folder("assets") / "demo.ogg")


def warm_up(voice: Voice, compiling: Callable[[], None]) -> None:
    """Load every kernel that a take needs. `compiling` is called if they are not yet cached."""
    from livevc.native import on_compile

    with on_compile(compiling):
        from livevc.dsp.resample import resample
        from livevc.files import single_file  # noqa: F401
        from livevc.files.offline import convert
        from livevc.live import session  # noqa: F401
        from livevc.live.callback import audio_callback
        from livevc.stream.front_end import FrontEndRunner

        samples, rate = demo_clip()
        convert(resample(samples[:rate], rate, 2 * rate), 2 * rate, voice)
        FrontEndRunner(voice.front_end).run(np.zeros((2, OBSERVATION), np.float32), 0)
        audio_callback()


def _session(
    kind: Kind, voice: Voice, controls: Controls, route: Route, keeper: Keeper
) -> "LiveSession":
    from livevc.live.session import LiveSession
    from livevc.stream.converter import Converter

    options = asdict(controls) | asdict(route)
    _require(route.input if kind in (Kind.LIVE, Kind.CAPTURE) else None, "input")
    to_call = route.virtual_mic and kind is Kind.LIVE
    options |= {"virtual_mic": to_call, "output": None if to_call else route.output}
    _require(options["output"], "output")
    _require(route.monitor, "output")
    if kind is Kind.LIVE:
        return LiveSession(voice, profile=keeper.profile, **options)
    if kind is Kind.CAPTURE:
        return LiveSession(voice, adapt=False, **options)
    # A clip is for the user's ears, and the main output may lead to a call.
    samples, rate = demo_clip()
    options |= {"output": route.monitor or route.output, "monitor": None}
    if kind is Kind.PREVIEW:
        rehearsal = Converter(voice, rate)
        rehearsal.rehearse([samples])
        options["profile"], samples = rehearsal.profile, samples[: int(PREVIEW_SECONDS * rate)]
    return LiveSession(voice, clip=(samples, rate), **options)


class Take:
    """A running session and its pictures. It opens silent, until the window has set it up."""

    def __init__(
        self, kind: Kind, voice: Voice, controls: Controls, route: Route, keeper: Keeper
    ) -> None:
        self.kind, self.voice, self._keeper = kind, voice, keeper
        self.session = session = _session(kind, voice, controls, route, keeper)
        self.input = Scope(session.read_input, session.sample_rate)
        self.output = Scope(session.read_output, session.sample_rate)
        session.on_frames = self._add_pitch
        session.set_mute(True)
        session.__enter__()
        if kind is Kind.LIVE:
            keeper.lend(session)

    def reader(self, direction: Direction) -> Reader:
        return self.session.read_input if direction == "input" else self.session.read_output

    def _add_pitch(self, frames: np.ndarray) -> None:
        seconds = self.session.seconds
        self.input.add_pitch(frames["input_pitch"], seconds)
        self.output.add_pitch(frames["output_pitch"], seconds)

    def close(self) -> None:
        self.session.__exit__()
        self.session.on_frames = None
        self._keeper.take_back()


def open_take(kind: Kind, voice: Voice, controls: Controls, route: Route, keeper: Keeper) -> Take:
    """A failure is tried once more, as devices may have come or gone since they were listed."""
    try:
        return Take(kind, voice, controls, route, keeper)
    except LivevcError:
        rescan_devices()
        return Take(kind, voice, controls, route, keeper)
