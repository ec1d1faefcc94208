"""`livevc control`."""

import json
import time
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from livevc.errors import LivevcError
from livevc.live.commands import State
from livevc.live.recorder import dated_name
from livevc.live.remote_control import Reply, send_command

POLL_SECONDS = 0.1


def _as_json(state: State) -> str:
    values = {
        "voice": state.voice,
        "running": state.running,
        "muted": state.muted and not state.exposed,
        "bypassed": state.bypassed,
        "recording": state.recording,
        "controls": state.controls,
    }
    return json.dumps(values | ({"alarm": state.alarm} if state.alarm else {}))


def _as_text(state: State) -> str:
    if state.exposed:
        return f"{state.voice}: ALARM. {state.alarm}"
    doing = "muted" if state.muted else "BYPASS, your real voice" if state.bypassed else "on"
    if not state.running:
        doing = ("starting" if state.starting else "stopped") + ", muted" * state.muted
    doing += f", recording to {state.recording}" if state.recording else ""
    return f"{state.voice}: {doing}" + (f". ALARM. {state.alarm}" if state.alarm else "")


def _states(replies: list[Reply]) -> list[State]:
    return [reply for reply in replies if isinstance(reply, State)]


def _recording_value(value: str) -> str:
    if value == "toggle":
        is_recording = any(state.recording for state in _states(send_command("status")))
        value = "off" if is_recording else "on"
    if value == "off":
        return value
    return str(Path.home() / dated_name() if value == "on" else Path(value).absolute())


def _start() -> list[Reply]:
    """Opening the devices takes a moment, and may fail."""
    replies = send_command("start")
    unanswered = [reply for reply in replies if isinstance(reply, LivevcError)]
    while any(state.starting for state in _states(replies)):
        time.sleep(POLL_SECONDS)
        replies = send_command("status")
    stopped = [state for state in _states(replies) if not state.running]
    return [
        *replies,
        *unanswered,
        *(LivevcError(s.problem or "It did not start.") for s in stopped),
    ]


def _send(arguments: Namespace) -> list[Reply]:
    match arguments.action:
        case "start":
            return _start()
        case "record":
            return send_command("record", _recording_value(arguments.value))
        case "set":
            return send_command("set", f"{arguments.control}={arguments.value}")
    return send_command(arguments.action, getattr(arguments, "value", None))


def run(arguments: Namespace) -> None:
    replies = _send(arguments)
    states = _states(replies)
    # No copy's mute counts while another knows that a call has the real microphone.
    if exposure := next((state.alarm for state in states if state.exposed), None):
        states = [replace(state, alarm=exposure, exposed=True) for state in states]
    for state in sorted(states, key=_as_text):
        print(_as_json(state) if arguments.json else _as_text(state))
    for reply in replies:
        if isinstance(reply, LivevcError):
            raise reply
