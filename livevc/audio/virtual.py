"""The virtual microphone, through which other programs hear the new voice.

On Linux it is a null sink, and a source that carries what the sink is given. They belong to the
sound server and outlive livevc: if they vanished, it would move a call to the real microphone.
A server with no real output left sends every program's sound to the best sink that remains, so a
second sink, which leads nowhere, ranks between livevc's and all others.

Elsewhere it is a cable that the user has installed.
"""

import re
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from livevc.audio import pipewire
from livevc.audio.devices import FALLBACK_SINK, VIRTUAL_SINK, VIRTUAL_SOURCE, Device, devices_for
from livevc.audio.server import require_unfrozen_server, sound_server
from livevc.errors import LivevcError
from livevc.storage import locked


@dataclass(frozen=True)
class Part:
    """One of the virtual microphone's devices in the sound server."""

    name: str
    description: str
    is_sink: bool
    priority: int  # on PipeWire, where a device that states none has -1 or 0
    ranking: str = ""  # on PulseAudio, which ranks a modem last, and by its bus among modems


NAME = "livevc microphone"
# In the order of their making: livevc's sink must never be the only one.
PARTS = (
    Part(FALLBACK_SINK, "No output (livevc)", True, -2, "device.class=modem device.bus=pci"),
    Part(VIRTUAL_SINK, "livevc output", True, -3, "device.class=modem"),
    Part(VIRTUAL_SOURCE, NAME, False, -1),
)
CABLE = re.compile(r"^CABLE(-\w)? Input|^BlackHole", re.IGNORECASE)
WHERE_TO_GET = {
    "win32": "VB-Cable from vb-audio.com/Cable",
    "darwin": "BlackHole from existential.audio/blackhole",
}
APPEARING_SECONDS = 5.0


@dataclass(frozen=True)
class VirtualMicrophone:
    output: Device  # livevc speaks into this
    name: str  # and other programs choose this


def _present(pulse: Any) -> dict[str, Any]:
    return {each.name: each for each in (*pulse.sink_list(), *pulse.source_list())}


def _wait_for(condition: Callable[[], bool]) -> None:
    """PipeWire answers before it has done what was asked."""
    deadline = time.monotonic() + APPEARING_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise LivevcError(f"The sound server does not make the {NAME}; restart it.")
        time.sleep(0.01)


def _has(pulse: Any, part: Part) -> bool:
    return part.name in _present(pulse)


def _add(pulse: Any, part: Part) -> None:
    properties = (
        f'\'device.description="{part.description}" '
        f"priority.session={part.priority} {part.ranking}'"
    )
    if pipewire.can_make_nodes(pulse):
        media_class = "Audio/Sink" if part.is_sink else "Audio/Source/Virtual"
        pipewire.create_node(part.name, part.description, media_class, part.priority)
    elif part.is_sink:
        layout = "rate=48000 channels=1 channel_map=mono"
        # Without rewinds the sink wakes every 50 ms, which only livevc's own has a use for.
        layout += " norewinds=1" if part.name == VIRTUAL_SINK else ""
        arguments = f"sink_name={part.name} {layout} sink_properties={properties}"
        pulse.module_load("module-null-sink", arguments)
    else:
        master = f"master={VIRTUAL_SINK}.monitor"
        arguments = f"source_name={part.name} {master} source_properties={properties}"
        pulse.module_load("module-remap-source", arguments)
    _wait_for(partial(_has, pulse, part))


def _is_node(device: Any) -> bool:
    """Whether it was made in PipeWire itself, and not by a module."""
    return "object.linger" in device.proplist


def _restore_defaults(pulse: Any, before: Any) -> None:
    """A server may make a new device its default, and the system's sounds would join the call."""
    after = pulse.server_info()
    present = _present(pulse)
    for role in ("default_sink_name", "default_source_name"):
        was = getattr(before, role)
        if getattr(after, role) != was and was in present and was != VIRTUAL_SINK:
            pulse.default_set(present[was])
    if pulse.server_info().default_sink_name == VIRTUAL_SINK:
        pulse.default_set(present[FALLBACK_SINK])


def _users(pulse: Any) -> list[Any]:
    indices = {name: device.index for name, device in _present(pulse).items()}
    source = indices.get(VIRTUAL_SOURCE)
    sink = indices.get(VIRTUAL_SINK)
    listeners = [each for each in pulse.source_output_list() if each.source == source]
    return listeners + [each for each in pulse.sink_input_list() if each.sink == sink]


def _remove(pulse: Any) -> bool:
    present = _present(pulse)
    ours = [present[part.name] for part in reversed(PARTS) if part.name in present]
    for device in ours:
        if _is_node(device):
            pipewire.destroy_node(device.name)
        else:
            pulse.module_unload(device.owner_module)
    return bool(ours)


def create_virtual_microphone() -> None:
    """On Linux, make whichever of its parts are missing."""
    with locked("microphone"), sound_server() as pulse:
        before = pulse.server_info()
        present = _present(pulse)
        # A sink that was made without the fallback would outrank it.
        if VIRTUAL_SINK in present and FALLBACK_SINK not in present and not _users(pulse):
            _remove(pulse)
            _wait_for(lambda: VIRTUAL_SINK not in _present(pulse))
        missing = [part for part in PARTS if not _has(pulse, part)]
        for part in missing:
            _add(pulse, part)
        if _is_node(_present(pulse)[VIRTUAL_SOURCE]):
            _wait_for(partial(pipewire.link_nodes, VIRTUAL_SINK, VIRTUAL_SOURCE))
        if missing:
            _restore_defaults(pulse, before)


def virtual_microphone() -> VirtualMicrophone:
    """Find it. On Linux, make it if it is not there."""
    if sys.platform != "linux":
        return find_cable(sys.platform)
    require_unfrozen_server()
    create_virtual_microphone()
    for device in devices_for("output"):
        if device.route == VIRTUAL_SINK:
            return VirtualMicrophone(device, NAME)
    raise LivevcError(
        "ALSA has no way into the sound server; on Debian or Ubuntu, install libasound2-plugins."
    )


def find_cable(platform: str) -> VirtualMicrophone:
    cables = [device for device in devices_for("output") if CABLE.search(device.name)]
    if not cables:
        advice = WHERE_TO_GET.get(platform, "a virtual audio cable")
        raise LivevcError(f"There is no virtual cable; install {advice}, and try again.")
    cable = max(cables, key=lambda device: "WASAPI" in device.host_api)
    return VirtualMicrophone(cable, cable.name.replace(" Input", " Output"))


def remove_virtual_microphone() -> bool:
    """Whether there was one. It stays while a program uses it, which would get the real one."""
    require_unfrozen_server()
    with locked("microphone"), sound_server() as pulse:
        if users := _users(pulse):
            program = users[0].proplist.get("application.name", "A program")
            raise LivevcError(f"{program} is using the {NAME}; stop it, and try again.")
        return _remove(pulse)
