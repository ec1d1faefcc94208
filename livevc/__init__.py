"""Real-time many-to-one voice conversion on one CPU core."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from livevc.errors import LivevcError
    from livevc.files.offline import convert
    from livevc.live.session import LiveSession
    from livevc.stream.controls import Controls
    from livevc.stream.converter import Converter
    from livevc.voice.catalogue import load_voice
    from livevc.voice.profile import Profile, load_profile
    from livevc.voice.voice import Voice

__version__ = "0.1.0"
__all__ = [
    "Controls",
    "Converter",
    "LiveSession",
    "LivevcError",
    "Profile",
    "Voice",
    "convert",
    "load_profile",
    "load_voice",
]
# Lightest first. They load on first use, so that `livevc --help` does not wait for numba.
_HOMES = (
    "errors",
    "stream.controls",
    "voice.catalogue",
    "voice.profile",
    "stream.converter",
    "files.offline",
    "live.session",
)


def __getattr__(name: str) -> Any:
    if name in __all__:
        for home in _HOMES:
            if found := getattr(import_module(f"livevc.{home}"), name, None):
                globals()[name] = found
                return found
    raise AttributeError(f"module 'livevc' has no attribute {name!r}")
