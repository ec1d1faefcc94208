"""Starting and stopping: it brings what runs into line with what the user last asked for."""

import threading
import time
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from PyQt6.QtCore import QObject, QTimer, pyqtSignal

from livevc.audio.devices import Device
from livevc.audio.server import Direction
from livevc.live.messages import DEAF, FEEDBACK
from livevc.live.recorder import Recorder
from livevc.progress import Progress
from livevc.ui.context import Context, Notice
from livevc.ui.library import Library
from livevc.ui.speakers import Speakers
from livevc.ui.takes import Kind, Route, Take, find_devices, open_take, warm_up
from livevc.ui.tasks import ignore
from livevc.voice.voice import Voice

if TYPE_CHECKING:
    from livevc.live.session import LiveStatus

POLL_MS = 200
NO_MICROPHONE = "No microphone was found. Connect one, or try livevc without a microphone."
NO_OUTPUT = "No output was found. Connect headphones or a speaker. Converting a file needs neither."
FILES_ONLY = "That voice is of a kind that only converts files. Choose another to speak live."


@dataclass(frozen=True, eq=False)
class Request:
    kind: Kind
    voice: Voice | None = None  # for a preview; the others follow the chosen voice
    name: str = ""  # that voice's


class Transport(QObject):
    changed = pyqtSignal()
    polled = pyqtSignal()
    devices_listed = pyqtSignal()
    _compiling = pyqtSignal()

    def __init__(self, context: Context, library: Library, speakers: Speakers) -> None:
        super().__init__()
        self._context, self._library, self._speakers = context, library, speakers
        self.devices: dict[Direction, list[Device]] = {"input": [], "output": []}
        self.wanted: Request | None = None
        self.take: Take | None = None
        self.muted = self.bypassed = self.frozen = self.compiling = False
        self.ready = threading.Event()
        self._opened_for: Request | None = None
        self.warming = self._switching = False
        self._troubles: dict[str, str | None] = {}
        self._recorders: dict[Recorder, Direction] = {}
        self._recorded_kind: Kind | None = None
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._poll)
        self._compiling.connect(self._note_compiling)
        library.chosen.connect(self._warm_up)
        library.chosen.connect(self._apply)
        library.controls_changed.connect(self._apply)

    @property
    def kind(self) -> Kind | None:
        """What is running now."""
        return self.take.kind if self.take else None

    @property
    def status(self) -> "LiveStatus | None":
        return self.take.session.status if self.take else None

    def _warm_up(self) -> None:
        voice = self._library.voice
        if voice and not (self.warming or self.ready.is_set()):
            self.warming = True
            self._context.tasks.start_job(
                lambda _: warm_up(voice, self._compiling.emit), self._warmed, self._refused_warm
            )

    def _note_compiling(self) -> None:
        self.compiling = True
        self.changed.emit()

    def _warmed(self, _result: None) -> None:
        self.ready.set()
        self.warming = self.compiling = False
        self._advance()

    def _refused_warm(self, problem: str) -> None:
        self._context.tell("engine", Notice(problem))
        self._warmed(None)

    def wait_until_ready(self, progress: Progress) -> None:
        """For a job that needs the engine."""
        while not self.ready.is_set():
            progress("Getting ready", 0.0)
            time.sleep(POLL_MS / 1000)

    def list_devices(self, rescan: bool = False) -> None:
        """With `rescan`, it also finds devices connected since, if nothing is running."""
        rescan = rescan and not (self.take or self._switching)

        self._context.tasks.run(partial(find_devices, rescan), self._list_and_check, self._complain)

    def _list(self, devices: dict[Direction, list[Device]]) -> None:
        self.devices = devices
        self.devices_listed.emit()

    def _list_and_check(self, devices: dict[Direction, list[Device]]) -> None:
        self._list(devices)
        self._complain(
            NO_OUTPUT if not devices["output"] else None if devices["input"] else NO_MICROPHONE
        )

    def _complain(self, problem: str | None) -> None:
        again = ("Look again", partial(self.list_devices, rescan=True))
        self._context.tell("devices", Notice(problem, "error", again) if problem else None)

    def reroute(self, **changes: str | int | bool) -> None:
        """Change the settings of a `Route`, and open what is running again with them."""
        self._context.remember(**changes)
        self.wanted = self.wanted and replace(self.wanted)
        self.devices_listed.emit()
        self._advance()

    def start(self, request: Request) -> None:
        self._complain(None)
        voice = request.voice or self._library.voice
        if voice and voice.files_only:
            self._context.tell("voices", Notice(FILES_ONLY, "warning"))
        elif voice:
            self.wanted = request
            self._advance()

    def stop(self) -> None:
        self.wanted = None
        self._advance()

    def set_switches(self, **switches: bool) -> None:
        """Set `muted`, `bypassed` or `frozen`."""
        vars(self).update(switches)
        self.bypassed &= self.kind is Kind.LIVE
        self._apply()
        self.changed.emit()

    def record(self, direction: Direction) -> Recorder:
        """A recorder of what is running. It goes on through a change of device, until Stop."""
        assert self.take
        recorder = Recorder(self.take.reader(direction), self.take.session.sample_rate)
        self._recorders[recorder] = direction
        self._recorded_kind = self.take.kind
        return recorder

    def _advance(self) -> None:
        if not self.wanted or self.wanted.kind is not self._recorded_kind:
            while self._recorders:
                self._recorders.popitem()[0].stop()
        if not self._switching:
            if self.take and self._opened_for is not self.wanted:
                self._close(self.take)
            elif not self.take and self.wanted and self.ready.is_set():
                self._open(self.wanted)
        self.changed.emit()

    def _open(self, request: Request) -> None:
        settings, library = self._context.settings, self._library
        voice = request.voice or library.voice
        if not voice:
            self.wanted = None
            return
        self._switching, self._opened_for = True, request
        route = Route(
            settings.input or None,
            settings.output or None,
            settings.monitor or None,
            settings.virtual_mic,
            settings.block,
        )
        controls = library.controls_for(request.name if request.voice else library.name)
        opening = partial(open_take, request.kind, voice, controls, route, self._speakers.keeper)
        self._context.tasks.run(opening, self._opened, self._refused)
        self._context.tasks.run(find_devices, self._list, ignore)

    def _opened(self, take: Take) -> None:
        self.take, self._switching = take, False
        self._recorders = {
            recorder: direction
            for recorder, direction in self._recorders.items()
            if not recorder.is_stopped
        }
        for recorder, direction in self._recorders.items():
            recorder.switch_to(take.reader(direction), take.session.sample_rate)
        self._timer.start(POLL_MS)
        if self._opened_for is self.wanted:
            self._apply()
        self._advance()

    def _refused(self, problem: str) -> None:
        self._complain(problem)
        self._switching = False
        if self._opened_for is self.wanted:
            self.wanted = None
        self._advance()

    def _apply(self) -> None:
        take, voice = self.take, self._library.voice
        if not take or take.kind is Kind.CAPTURE:
            return
        session = take.session
        session.set_bypass(self.bypassed)
        session.set_mute(self.muted and take.kind is not Kind.PREVIEW)
        if take.kind is not Kind.PREVIEW:
            session.set_frozen(self.frozen)
            session.controls = self._library.controls
            if voice and voice.files_only:
                self.stop()
                self._context.tell("voices", Notice(FILES_ONLY, "warning"))
            elif voice and voice is not take.voice:
                take.voice = voice
                session.set_voice(voice)

    def _close(self, take: Take) -> None:
        take.session.set_mute(True)
        if take.kind is Kind.LIVE:
            self._speakers.status = take.session.status.adaptation
        self.take, self._switching, self.bypassed = None, True, False
        self._timer.stop()
        self._warn_of(dict.fromkeys(self._troubles))
        self._context.tasks.run(take.close, self._closed, self._refused)
        self._speakers.save()
        self._speakers.refresh()

    def _closed(self, _result: None) -> None:
        self._switching = False
        self._advance()

    def _warn_of(self, troubles: dict[str, str | None]) -> None:
        """Only of changes, so that a dismissed message stays away."""
        before, self._troubles = self._troubles, troubles
        for topic, text in troubles.items():
            if text != before.get(topic):
                self._context.tell(topic, Notice(text, "warning") if text else None)
        if troubles.get("lost") != before.get("lost"):
            self._speakers.save()
            self.changed.emit()

    def _poll(self) -> None:
        if not (status := self.status):
            return
        lost, fault = status.waiting_for, status.adapter_fault
        self._warn_of(
            {
                "lost": lost
                and f"{lost} livevc goes on when it returns; or choose another device.",
                "adapter": fault
                and f"Adapting failed ({fault}). The voice goes on as it was; try Reset.",
                "deaf": DEAF if status.deaf else None,
                "feedback": FEEDBACK if status.feedback else None,
            }
        )
        self.polled.emit()
        if status.finished:
            self.stop()
