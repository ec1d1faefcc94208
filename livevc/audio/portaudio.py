"""PortAudio itself: loading it, starting it again, and leaving it when a device hangs in it."""

import atexit
import ctypes
import shutil
import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from livevc.audio.server import require_unfrozen_server
from livevc.errors import LivevcError
from livevc.progress import in_background

STARTING_SECONDS = 5.0
CLOSING_SECONDS = 2.0
WAITING_SECONDS = 10.0

# PortAudio is not thread-safe.
_lock = threading.RLock()
_open_streams: dict[Any, object] = {}  # each with the memory that its callback uses


@cache
def _sounddevice() -> ModuleType:
    # PortAudio would wait for minutes on it, deaf to Ctrl-C.
    require_unfrozen_server()
    try:
        import sounddevice
    except OSError as error:
        raise LivevcError(
            f"Cannot use sound devices ({error}); on Debian or Ubuntu, install libportaudio2."
        ) from error
    atexit.unregister(sounddevice._exit_handler)
    atexit.register(_leave, sounddevice)
    return sounddevice


@contextmanager
def portaudio() -> Iterator[ModuleType]:
    """sounddevice, for one thread at a time."""
    if not _lock.acquire(timeout=WAITING_SECONDS):
        raise LivevcError("The sound system does not answer; restart it, and try again.")
    try:
        yield _sounddevice()
    finally:
        _lock.release()


def _can_stop(library: ModuleType) -> bool:
    """PortAudio aborts the whole program if it is stopped after its JACK server has gone."""
    for api in library.query_hostapis():
        if "JACK" in api["name"] and api["default_output_device"] >= 0:
            try:
                library.RawOutputStream(device=api["default_output_device"], channels=1).close()
            except library.PortAudioError:
                return False
    return True


def _abandon(library: Any) -> None:
    """Keep this PortAudio and its streams' memory for good, as its threads may still run.

    Even at its exit, Python would otherwise unload the library from under them.
    """
    kept = (library._lib, dict(_open_streams))
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(kept))


def _leave(library: ModuleType) -> None:
    if _lock.acquire(blocking=False) and not _open_streams and _can_stop(library):
        library._exit_handler()
    else:
        _abandon(library)


def _library_file(name: str) -> Path:
    if Path(name).is_absolute():
        return Path(name)
    # On Linux, sounddevice knows only the name that it gave the loader.
    mapped = Path("/proc/self/maps").read_text(errors="replace").splitlines()
    return Path(next(line.split(maxsplit=5)[5] for line in mapped if f"/{name}" in line))


def _load_afresh(library: Any) -> None:
    """Leave a PortAudio that cannot be stopped as it is, and load a separate copy of it."""
    _abandon(library)
    _open_streams.clear()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        copy = shutil.copy(_library_file(library._libname), Path(folder, "portaudio.dll"))
        library._lib = library._ffi.dlopen(str(copy))
        library._initialized = 0
    library._initialize()


def rescan_devices() -> None:
    """PortAudio lists devices only as it starts. That ends streams, so none may be open."""
    with portaudio() as library:
        if _open_streams:
            return
        require_unfrozen_server()
        if _can_stop(library):
            library._terminate()
            library._initialize()
        else:
            _load_afresh(library)


def open_stream(kind: str, callback: int, userdata: int, **settings: Any) -> Any:
    """A float32 stream, not yet started, whose callback is the C function at `callback`."""
    with portaudio() as library:
        # sounddevice offers this base class to libraries that bring their own C callback.
        stream = library._StreamBase(
            kind,
            dtype="float32",
            latency="low",
            wrap_callback=None,
            callback=library._ffi.cast("PaStreamCallback*", callback),
            userdata=library._ffi.cast("void*", userdata),
            **settings,
        )
        _open_streams[stream] = None
        return stream


def _finishes_within(seconds: float, call: Callable[[], object]) -> bool:
    """Whether `call` returned in time. It raises as `call` does, and replaces a hung PortAudio."""
    outcome = in_background(call)
    if wait([outcome], seconds).done:
        outcome.result()
        return True
    _load_afresh(_sounddevice())
    return False


def start_stream(stream: Any, memory: object) -> None:
    """Start it or close it: through a busy sound server, starting can hang.

    The callback's `memory` is kept until the stream has closed, or for good if it will not.
    """
    with portaudio() as library:
        _open_streams[stream] = memory
        try:
            started = _finishes_within(STARTING_SECONDS, stream.start)
        except library.PortAudioError:
            close_stream(stream)
            raise
        if not started:
            raise library.PortAudioError("it does not start")


def is_open(stream: Any) -> bool:
    """False also for a stream that was left behind with its PortAudio."""
    return stream in _open_streams


def close_stream(stream: Any) -> None:
    """Close it, or leave it behind if the device will not let go."""
    with portaudio():
        if is_open(stream) and _finishes_within(CLOSING_SECONDS, stream.close):
            del _open_streams[stream]
