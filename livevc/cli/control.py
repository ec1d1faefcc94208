"""`livevc control`."""

import json
from argparse import Namespace
from dataclasses import asdict

from livevc.live.remote import send_order


def run(arguments: Namespace) -> None:
    for state in send_order(arguments.order, getattr(arguments, "value", None)):
        doing = "muted" if state.muted else "BYPASS, your real voice" if state.bypassed else "on"
        print(json.dumps(asdict(state)) if arguments.json else f"{state.voice}: {doing}")
