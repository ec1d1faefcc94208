"""Nodes made in the PipeWire daemon itself, which outlive its PulseAudio layer."""

import json
import shutil
import subprocess
from typing import Any

from livevc.audio.server import is_pipewire
from livevc.errors import LivevcError

ANSWER_SECONDS = 5.0


def can_make_nodes(pulse: Any) -> bool:
    """Whether the server is PipeWire, and its own programs are installed."""
    installed = all(map(shutil.which, ("pw-cli", "pw-link")))
    return installed and is_pipewire(pulse)


def _run(*command: str) -> str:
    """What the program complained of, if it failed."""
    try:
        result = subprocess.run(command, capture_output=True, timeout=ANSWER_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise LivevcError(f"PipeWire does not answer ({error}); restart it.") from error
    return result.stderr.decode(errors="replace").strip() if result.returncode else ""


def create_node(name: str, description: str, media_class: str, priority: int) -> None:
    """A mono node that passes on what it is given."""
    properties = {
        "factory.name": "support.null-audio-sink",
        "node.name": name,
        "node.description": description,
        "media.class": media_class,
        "priority.session": priority,
        "audio.rate": 48_000,
        "audio.position": ["MONO"],
        "object.linger": True,
    }
    if complaint := _run("pw-cli", "create-node", "adapter", json.dumps(properties)):
        raise LivevcError(f"PipeWire cannot make the {description} ({complaint}); restart it.")


def destroy_node(name: str) -> None:
    if complaint := _run("pw-cli", "destroy", name):
        raise LivevcError(f"PipeWire cannot remove {name} ({complaint}); restart it.")


def link_nodes(sink: str, source: str) -> bool:
    """Whether they are linked now. A new node's ports take a moment to appear."""
    ports = (f"{sink}:monitor_MONO", f"{source}:input_MONO")
    complaint = _run("env", "LC_ALL=C", "pw-link", "--passive", *ports)
    return not complaint or "File exists" in complaint
