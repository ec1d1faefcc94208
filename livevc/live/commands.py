"""What `livevc control` can ask of a running livevc, and how things should then stand."""

import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from livevc.errors import LivevcError
from livevc.live.recorder import check_wav
from livevc.voice.catalogue import spelling_among
from livevc.voice.controls import RANGES, Controls

if TYPE_CHECKING:
    from livevc.live.listener_guard import ListenerGuard

SWITCHES = {"mute": "muted", "bypass": "bypassed"}
NO_ANSWER = "A running livevc does not answer, and has not done this; try again."


@dataclass(frozen=True)
class State:
    voice: str
    muted: bool
    bypassed: bool
    alarm: str | None = None  # says that a call has, or had, the real microphone
    exposed: bool = False  # it has it now, so muting does not silence the speaker
    running: bool = True  # it converts the microphone
    starting: bool = False  # it will, once the devices are open
    problem: str | None = None  # why it did not start
    recording: str | None = None  # the file
    controls: dict[str, Any] = field(default_factory=lambda: asdict(Controls()))

    def with_alarm_of(self, guard: "ListenerGuard | None") -> "State":
        if not guard:
            return self
        return replace(self, alarm=guard.alarm, exposed=bool(guard.exposure))


@dataclass(frozen=True)
class Command:
    name: str
    value: str | None
    deadline: float  # by `time.monotonic`, which all processes share


def _with_control(state: State, assignment: str) -> State:
    name, _, text = assignment.partition("=")
    value: Any = text
    if name in RANGES:
        try:
            value = float(text)
        except ValueError:
            raise LivevcError(f"{name} cannot be {text!r}; give a number.") from None
    elif name == "sing":
        value = {"on": True, "off": False, "toggle": not state.controls[name]}.get(text)
        if value is None:
            raise LivevcError(f"sing cannot be {text!r}; use on, off or toggle.")
    elif name not in state.controls:
        raise LivevcError(f"There is no control {name!r}; choose from {', '.join(state.controls)}.")
    return replace(state, controls=asdict(Controls(**state.controls | {name: value})))


def _recording_to(state: State, name: str) -> State:
    if not state.running:
        raise LivevcError("livevc is stopped, so there is nothing to record; start it first.")
    if state.recording:
        raise LivevcError(f"livevc is recording to {state.recording}; stop that first.")
    try:
        # Making the file now settles which of two copies has it.
        check_wav(Path(name)).touch(exist_ok=False)
    except OSError as error:
        raise LivevcError(f"Cannot record to {name} ({error.strerror}); name another.") from error
    return replace(state, recording=name)


def state_after(command: Command, state: State, voices: Sequence[str]) -> State:
    """How things should stand; apply it at once. `voices` names those that work live."""
    if time.monotonic() > command.deadline:
        raise LivevcError(NO_ANSWER)
    match command.name, command.value:
        case name, "on" | "off" as value if name in SWITCHES:
            switch: dict[str, Any] = {SWITCHES[name]: value == "on"}
            return replace(state, **switch)
        case "next" | "previous" as name, _ if voices:
            step = 1 if name == "next" else -1
            place = voices.index(state.voice) + step if state.voice in voices else 0
            return replace(state, voice=voices[place % len(voices)])
        case "voice", str(wanted):
            if not (voice := spelling_among(voices, wanted)):
                raise LivevcError(
                    f"There is no voice called {wanted!r}; choose from {', '.join(voices)}."
                )
            return replace(state, voice=voice)
        case "start", _:
            return replace(state, starting=not state.running)
        case "stop", _:
            return replace(state, running=False, starting=False, bypassed=False, recording=None)
        case "record", "off":
            return replace(state, recording=None)
        case "record", str(path):
            return _recording_to(state, path)
        case "set", str(assignment):
            return _with_control(state, assignment)
        case "status", _:
            return state
    raise LivevcError(f"The running livevc cannot do {command.name!r}; restart it.")
