"""`livevc control`."""

import json
from argparse import Namespace
from dataclasses import replace

from livevc.errors import LivevcError
from livevc.live.remote_control import State, send_command


def _as_json(state: State) -> str:
    muted = state.muted and not state.exposed
    values = {"voice": state.voice, "muted": muted, "bypassed": state.bypassed}
    return json.dumps(values | ({"alarm": state.alarm} if state.alarm else {}))


def _as_text(state: State) -> str:
    if state.exposed:
        return f"{state.voice}: ALARM. {state.alarm}"
    doing = "muted" if state.muted else "BYPASS, your real voice" if state.bypassed else "on"
    return f"{state.voice}: {doing}" + (f". ALARM. {state.alarm}" if state.alarm else "")


def run(arguments: Namespace) -> None:
    replies = send_command(arguments.action, getattr(arguments, "value", None))
    states = [reply for reply in replies if isinstance(reply, State)]
    # No copy's mute counts while another knows that a call has the real microphone.
    if exposure := next((state.alarm for state in states if state.exposed), None):
        states = [replace(state, alarm=exposure, exposed=True) for state in states]
    for state in sorted(states, key=_as_text):
        print(_as_json(state) if arguments.json else _as_text(state))
    for reply in replies:
        if isinstance(reply, LivevcError):
            raise reply
