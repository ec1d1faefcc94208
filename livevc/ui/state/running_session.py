"""Opening and closing the window's live session. All of it is slow, and none of it Qt.

The engine is imported where it is used, so that the window is drawn before numba loads.
"""

from dataclasses import asdict, dataclass
from enum import Enum, auto
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from livevc.audio.devices import Device, devices_for
from livevc.audio.portaudio import rescan_devices
from livevc.audio.server import Direction
from livevc.errors import LivevcError
from livevc.live.recorder import Reader
from livevc.live.scope import Scope
from livevc.ui.state.active_profile import ActiveProfile
from livevc.ui.state.warm_up import demo_clip
from livevc.voice.controls import Controls
from livevc.voice.voice import Voice

if TYPE_CHECKING:
    from livevc.live.session import LiveSession

PREVIEW_SECONDS = 4.85  # the demo clip pauses here


class SessionKind(Enum):
    LIVE = auto()  # the only one that teaches a profile
    DEMO = auto()
    PREVIEW = auto()
    CAPTURE = auto()  # the microphone, with nothing going out
    DESIGN = auto()  # the microphone, in a voice that is being designed, for the user's ears


Clip: TypeAlias = tuple[np.ndarray, int]  # samples, and their rate


@dataclass(frozen=True, eq=False)
class Request:
    kind: SessionKind
    # These are for a preview or a design. The other kinds follow the chosen voice.
    voice: Voice | None = None
    name: str = ""
    clip: Clip | None = None  # in place of the demo
    controls: Controls | None = None  # in place of the voice's tuning


@dataclass(frozen=True)
class DeviceChoice:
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
    if label and not any(device.is_labelled(label) for device in devices_for(direction)):
        raise LivevcError(f"{label} is not connected. Connect it, or choose another device.")


def _ears(choice: DeviceChoice) -> str | None:
    """Where the user hears, which is never where a call does."""
    calls = {each.label for each in devices_for("output") if each.leads_to_a_call}
    return next(
        (each for each in (choice.monitor, choice.output) if each and each not in calls), None
    )


def _session(
    request: Request,
    voice: Voice,
    controls: Controls,
    choice: DeviceChoice,
    active_profile: ActiveProfile,
) -> "LiveSession":
    from livevc.live.session import LiveSession
    from livevc.stream.converter import Converter

    kind, options = request.kind, asdict(controls) | asdict(choice)
    _require(None if kind in (SessionKind.DEMO, SessionKind.PREVIEW) else choice.input, "input")
    to_call = choice.virtual_mic and kind is SessionKind.LIVE
    options |= {"virtual_mic": to_call, "output": None if to_call else choice.output}
    _require(options["output"], "output")
    _require(choice.monitor, "output")
    if kind is SessionKind.LIVE:
        return LiveSession(voice, profile=active_profile.profile, **options)
    if kind is SessionKind.CAPTURE:
        return LiveSession(voice, adapt=False, **options)
    options |= {"output": _ears(choice), "monitor": None}
    if kind is SessionKind.DESIGN:
        return LiveSession(voice, profile=active_profile.profile, **options)
    samples, rate = request.clip or demo_clip()
    if kind is SessionKind.PREVIEW:
        first_pass = Converter(voice, rate)
        first_pass.adapt_to([samples])
        options["profile"] = first_pass.profile
        samples = samples if request.clip else samples[: int(PREVIEW_SECONDS * rate)]
    return LiveSession(voice, clip=(samples, rate), **options)


class RunningSession:
    """A running session and its pictures. It opens silent, until the window has set it up."""

    def __init__(
        self,
        request: Request,
        voice: Voice,
        controls: Controls,
        choice: DeviceChoice,
        active_profile: ActiveProfile,
    ) -> None:
        self.kind = request.kind
        self.is_bypassed = False
        self.is_watched = True
        self.voice = voice
        self._active_profile = active_profile
        self.session = session = _session(request, voice, controls, choice, active_profile)
        self.input = Scope(session.read_input, session.sample_rate)
        self.output = Scope(session.read_output, session.sample_rate)
        session.on_frames = self._add_pitch
        session.set_mute(True)
        session.__enter__()
        if self.kind is SessionKind.LIVE:
            active_profile.attach(session)

    def reader(self, direction: Direction) -> Reader:
        return self.session.read_input if direction == "input" else self.session.read_output

    def _add_pitch(self, frames: np.ndarray) -> None:
        if self.is_watched:
            seconds = self.session.seconds
            self.input.add_pitch(frames["input_pitch"], seconds)
            self.output.add_pitch(
                frames["input_pitch" if self.is_bypassed else "output_pitch"], seconds
            )

    def close(self) -> None:
        self.session.__exit__()
        self.session.on_frames = None
        self._active_profile.detach()


def open_session(
    request: Request,
    voice: Voice,
    controls: Controls,
    choice: DeviceChoice,
    active_profile: ActiveProfile,
) -> RunningSession:
    """A failure is tried once more, as devices may have come or gone since they were listed."""
    try:
        return RunningSession(request, voice, controls, choice, active_profile)
    except LivevcError:
        rescan_devices()
        return RunningSession(request, voice, controls, choice, active_profile)
