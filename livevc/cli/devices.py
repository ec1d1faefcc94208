"""`livevc devices`."""

import json
from argparse import Namespace
from dataclasses import asdict

from livevc.audio.devices import list_devices
from livevc.audio.virtual import NAME, remove_virtual_microphone


def run(arguments: Namespace) -> None:
    if arguments.remove_virtual_mic:
        print(f"Removed the {NAME}." if remove_virtual_microphone() else f"There is no {NAME}.")
        return
    devices = list_devices()
    if arguments.json:
        print(json.dumps([asdict(device) for device in devices], indent=2))
        return
    if not devices:
        print("No sound devices were found.")
    for device in devices:
        facts = [f"{device.inputs} in", f"{device.outputs} out", f"{device.sample_rate} Hz"]
        if device.default_input:
            facts.append("default input")
        if device.default_output:
            facts.append("default output")
        print(f"{device.index:3} {device.label} ({', '.join(facts)})")
