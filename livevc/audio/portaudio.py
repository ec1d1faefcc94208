"""PortAudio itself: loading it, starting it again, and leaving it when a device hangs in it."""

import atexit
import ctypes
import importlib.util
import shutil
import tempfile
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from livevc.audio.com import initialise_com
from livevc.audio.server import require_unfrozen_server
from livevc.errors import LivevcError
from livevc.progress import in_background

STARTING_SECONDS = 5.0
CLOSING_SECONDS = 2.0
WAITING_SECONDS = 10.0

# PortAudio is not thread-safe.
_lock = threading.RLock()
# For each copy of PortAudio, its streams, with the memory that their callbacks use.
_open_streams: defaultdict[ModuleType, dict["PortAudioStream", object]] = defaultdict(dict)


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


@cache
def _spare_sounddevice() -> Any:
    """A second copy, on a second PortAudio."""
    spec = _sounddevice().__spec__
    assert spec and spec.loader
    library = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(library)
    atexit.unregister(library._exit_handler)
    atexit.register(_leave, library)
    library._terminate()  # this only counts down, as it has been using the first PortAudio
    _load_afresh(library)
    return library


@contextmanager
def portaudio(spare: bool = False) -> Iterator[ModuleType]:
    """sounddevice, for one thread at a time. The `spare` has its own list of devices."""
    if not _lock.acquire(timeout=WAITING_SECONDS):
        raise LivevcError("The sound system does not answer; restart it, and try again.")
    try:
        initialise_com()
        yield _spare_sounddevice() if spare else _sounddevice()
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
    kept = (library._lib, dict(_open_streams[library]))
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(kept))


def _leave(library: ModuleType) -> None:
    initialise_com()
    if _lock.acquire(blocking=False) and not _open_streams[library] and _can_stop(library):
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
    _open_streams[library].clear()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        copy = shutil.copy(_library_file(library._libname), Path(folder, "portaudio.dll"))
        library._lib = library._ffi.dlopen(str(copy))
        library._initialized = 0
    library._initialize()


def rescan_devices(spare: bool = False) -> None:
    """PortAudio lists devices only as it starts. That ends streams, so none may be open."""
    with portaudio(spare) as library:
        if _open_streams[library]:
            return
        require_unfrozen_server()
        if _can_stop(library):
            library._terminate()
            library._initialize()
        else:
            _load_afresh(library)


class PortAudioStream:
    """A running float32 stream, whose callback is the C function at `callback`.

    The callback's `memory` is kept until the stream has closed, or for good if it will not.
    """

    dropouts = 0  # its callback is told of them

    def __init__(
        self,
        name: str,
        kind: str,
        callback: int,
        userdata: int,
        memory: object,
        spare: bool = False,
        **settings: Any,
    ) -> None:
        self._spare = spare
        with portaudio(spare) as library:
            self._library = library
            try:
                # sounddevice offers this base class to libraries that bring their own C callback.
                self._stream = library._StreamBase(
                    kind,
                    dtype="float32",
                    latency="low",
                    wrap_callback=None,
                    callback=library._ffi.cast("PaStreamCallback*", callback),
                    userdata=library._ffi.cast("void*", userdata),
                    **settings,
                )
                _open_streams[library][self] = memory
                # With a failing device, starting can hang.
                if not self._finishes_within(STARTING_SECONDS, self._stream.start):
                    raise library.PortAudioError("it does not start")
            except library.PortAudioError as error:
                self.close()
                raise LivevcError(
                    f"Cannot use {name} ({error.args[0]}); "
                    "close what else uses it, or choose another."
                ) from error

    def _finishes_within(self, seconds: float, call: Callable[[], object]) -> bool:
        """Whether `call` returned in time. It raises as that does; a hung PortAudio is left."""

        def with_com() -> None:
            initialise_com()
            call()

        outcome = in_background(with_com)
        if wait([outcome], seconds).done:
            outcome.result()
            return True
        _load_afresh(self._library)
        return False

    @property
    def _is_open(self) -> bool:
        """False also for a stream that was left behind with its PortAudio."""
        initialise_com()
        return self in _open_streams[self._library]

    def close(self) -> None:
        """Close it, or leave it behind if the device will not let go."""
        with portaudio(self._spare):
            if self._is_open and self._finishes_within(CLOSING_SECONDS, self._stream.close):
                del _open_streams[self._library][self]

    @property
    def is_active(self) -> bool:
        return self._is_open and bool(self._stream.active)

    @property
    def latency(self) -> float:
        """Seconds, as the devices reported them at the start."""
        latency = self._stream.latency
        return float(sum(latency) if isinstance(latency, tuple) else latency)

    @property
    def load(self) -> float:
        return float(self._stream.cpu_load) if self._is_open else 0.0
