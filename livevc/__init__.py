"""Real-time many-to-one voice conversion on one CPU core."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from livevc.design.blending import blend
    from livevc.design.inventing import invent
    from livevc.design.traits import Traits
    from livevc.errors import LivevcError
    from livevc.files.offline import convert
    from livevc.files.single_file import convert_file
    from livevc.live.session import LiveSession
    from livevc.stream.converter import Converter
    from livevc.voice.catalogue import load_voice
    from livevc.voice.controls import Controls
    from livevc.voice.profile import Profile, load_profile
    from livevc.voice.voice import Voice

__version__ = "0.1.0"
__all__ = [
    "Controls",
    "Converter",
    "LiveSession",
    "LivevcError",
    "Profile",
    "Traits",
    "Voice",
    "blend",
    "convert",
    "convert_file",
    "invent",
    "load_profile",
    "load_voice",
]
# They load on first use, so that `livevc --help` does not wait for numba.
_HOMES = {
    "Controls": "voice.controls",
    "Converter": "stream.converter",
    "LiveSession": "live.session",
    "LivevcError": "errors",
    "Profile": "voice.profile",
    "Traits": "design.traits",
    "Voice": "voice.voice",
    "blend": "design.blending",
    "convert": "files.offline",
    "convert_file": "files.single_file",
    "invent": "design.inventing",
    "load_profile": "voice.profile",
    "load_voice": "voice.catalogue",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'livevc' has no attribute {name!r}")
    globals()[name] = found = getattr(import_module(f"livevc.{_HOMES[name]}"), name)
    return found
