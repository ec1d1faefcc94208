"""Keeps the programs that listen to the virtual microphone on it, and says when one is not.

The microphone goes with a sound server that dies, and its listeners come back on the real one.
The guard makes it again and moves them back. One that leaves it for any other reason may have
been moved on purpose, so it is only reported.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import NamedTuple

from livevc.audio.devices import VIRTUAL_SOURCE
from livevc.audio.server import CaptureStream, Watch
from livevc.audio.virtual import NAME, create_virtual_microphone
from livevc.errors import LivevcError

RETRY_SECONDS = 0.05
WAIT_SECONDS = 0.5
DYING_SECONDS = 1.0  # a server that is going down may drop the listeners first
RETURNING_SECONDS = 30.0  # how long a program may take to find a restarted server


class Listener(NamedTuple):
    """A capture stream, by what stays the same when its program opens it again."""

    program: str
    process: str
    title: str


def _listener(stream: CaptureStream) -> Listener:
    return Listener(stream.program, stream.process, stream.title)


def _names(programs: set[str]) -> str:
    return " and ".join(sorted(programs))


class ListenerGuard:
    def __init__(self) -> None:
        self.exposure: str | None = None  # says which former listeners are on another source now
        self.incident: str | None = None  # says when some were last moved back
        self._recent: dict[Listener, float] = {}  # when each was last seen on the microphone
        self._former: set[Listener] = set()
        self._bystanders: set[Listener] = set()  # these record something else, by choice
        self._displaced: set[Listener] = set()  # these lost the microphone, and are not yet back
        self._displaced_until = 0.0
        self._microphone: int | None = None  # its index, which is another when it is made again
        self._stop = threading.Event()

    @property
    def alarm(self) -> str | None:
        return self.exposure or self.incident

    def start(self) -> None:
        threading.Thread(target=self._run, name="livevc listeners", daemon=True).start()

    def stop(self) -> None:
        self._stop.set()

    def _run(self) -> None:
        while not self._stop.wait(RETRY_SECONDS):
            with suppress(LivevcError), closing(Watch()) as watch:
                while not self._stop.is_set():
                    self._check(watch)
                    watch.wait(WAIT_SECONDS)
            # The server may be back before it is missed, and its listeners with it.
            self._displace()

    def _displace(self) -> None:
        self._displaced |= self._recent.keys()
        self._recent = {}
        self._displaced_until = time.monotonic() + RETURNING_SECONDS

    def _check(self, watch: Watch) -> None:
        streams = watch.capture_streams()
        microphone = watch.source_index(VIRTUAL_SOURCE)
        if microphone != self._microphone:
            self._displace()
            self._microphone = microphone
        elif time.monotonic() > self._displaced_until:
            self._displaced = set()
        elsewhere = [each for each in streams if each.route != VIRTUAL_SOURCE]
        self._note_restarted_programs(set(map(_listener, streams)))
        strays = [each for each in elsewhere if _listener(each) in self._displaced]
        self._former |= set(map(_listener, strays))
        self._bystanders |= set(map(_listener, elsewhere)) - self._former
        self._note_listeners({_listener(each) for each in streams if each.route == VIRTUAL_SOURCE})
        self._report([each for each in elsewhere if _listener(each) in self._former])
        if self._displaced and microphone is None:
            create_virtual_microphone()
        self._move_back(watch, strays)

    def _note_listeners(self, listeners: set[Listener]) -> None:
        now = time.monotonic()
        self._recent = {each: at for each, at in self._recent.items() if now - at < DYING_SECONDS}
        self._recent |= dict.fromkeys(listeners, now)
        self._former |= listeners
        self._displaced -= listeners

    def _note_restarted_programs(self, present: set[Listener]) -> None:
        """A new stream stands for a missing one of its program, as when a browser starts afresh."""
        for new in present - self._bystanders - self._former:
            missing = [each for each in self._displaced - present if each.program == new.program]
            if missing:
                self._displaced.remove(missing[0])
                self._displaced.add(new)

    def _report(self, exposed: list[CaptureStream]) -> None:
        if not exposed:
            self.exposure = None
            return
        programs = _names({each.program for each in exposed})
        self.exposure = (
            f"Your real voice may be going out: {programs} left the {NAME} for "
            f"“{exposed[0].source_description}”. Choose the {NAME} there again."
        )

    def _move_back(self, watch: Watch, strays: list[CaptureStream]) -> None:
        moved = {each.program for each in strays if watch.move_capture(each, VIRTUAL_SOURCE)}
        if moved:
            self.incident = (
                f"At {time.strftime('%H:%M:%S')} the {NAME} was lost, and {_names(moved)} may "
                "have heard your real voice until livevc moved it back."
            )


_lock = threading.Lock()
_holders: list[ListenerGuard] = []


@contextmanager
def guarding_listeners() -> Iterator[ListenerGuard]:
    """The process's one guard, so that it remembers the listeners from one session to the next."""
    with _lock:
        guard = _holders[0] if _holders else ListenerGuard()
        if not _holders:
            guard.start()
        _holders.append(guard)
    try:
        yield guard
    finally:
        with _lock:
            _holders.pop()
            if not _holders:
                guard.stop()
