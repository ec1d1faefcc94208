"""Starting and stopping: it brings what runs into line with what the user last asked for."""

import threading
import time
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from PyQt6.QtCore import QObject, QTimer, pyqtSignal

from livevc.audio.devices import Device
from livevc.audio.server import Direction
from livevc.live.messages import DEAF, FEEDBACK
from livevc.live.recorder import Recorder
from livevc.progress import Progress
from livevc.ui.state.background_tasks import Tasks, ignore
from livevc.ui.state.notices import Notice, Notices
from livevc.ui.state.profiles import Profiles
from livevc.ui.state.running_session import (
    DeviceChoice,
    Request,
    RunningSession,
    SessionKind,
    find_devices,
    open_session,
)
from livevc.ui.state.settings_store import SettingsStore
from livevc.ui.state.voice_library import VoiceLibrary
from livevc.ui.state.warm_up import warm_up
from livevc.voice.controls import RANGES, Controls
from livevc.voice.voice import Voice

if TYPE_CHECKING:
    from livevc.live.session import LiveStatus

POLL_MS = 200
NO_MICROPHONE = "No microphone was found. Connect one, or try livevc without a microphone."
NO_OUTPUT = "No output was found. Connect headphones or a speaker. Converting a file needs neither."
FILES_ONLY = "That voice is of a kind that only converts files. Choose another to speak live."


class SessionManager(QObject):
    changed = pyqtSignal()
    polled = pyqtSignal()
    devices_listed = pyqtSignal()
    _compiling = pyqtSignal()

    def __init__(
        self,
        tasks: Tasks,
        notices: Notices,
        settings: SettingsStore,
        library: VoiceLibrary,
        profiles: Profiles,
    ) -> None:
        super().__init__()
        self._tasks = tasks
        self._notices = notices
        self._settings = settings
        self._library = library
        self._profiles = profiles
        self.devices: dict[Direction, list[Device]] = {"input": [], "output": []}
        self.wanted: Request | None = None
        self.running: RunningSession | None = None
        self.muted = self.bypassed = self.frozen = False
        self._is_held_silent = False
        self._tried_voice: Voice | None = None
        self.compiling = False
        self.ready = threading.Event()
        self._opened_for: Request | None = None
        self.warming = False
        self._switching = False
        self._troubles: dict[str, str | None] = {}
        self._recorders: dict[Recorder, Direction] = {}
        self._recorded_kind: SessionKind | None = None
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._poll)
        self._compiling.connect(self._note_compiling)
        library.chosen.connect(self._warm_up)
        library.chosen.connect(self._apply)
        library.controls_changed.connect(self._apply)
        profiles.restarted.connect(self._check_only_me)

    @property
    def kind(self) -> SessionKind | None:
        """What is running now."""
        return self.running.kind if self.running else None

    @property
    def is_started(self) -> bool:
        """Whether the Start button says Stop."""
        return bool(self.wanted and self.wanted.kind is not SessionKind.PREVIEW)

    @property
    def is_silent(self) -> bool:
        if self.kind is SessionKind.LIVE:
            return self.muted or self._is_held_silent
        return self.muted and self.kind is SessionKind.DEMO

    @property
    def status(self) -> "LiveStatus | None":
        return self.running.session.status if self.running else None

    def _warm_up(self) -> None:
        voice = self._library.voice
        if voice and not (self.warming or self.ready.is_set()):
            self.warming = True
            self._tasks.start_job(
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
        self._notices.show("engine", Notice(problem))
        self._warmed(None)

    def wait_until_ready(self, progress: Progress) -> None:
        """For a job that needs the engine."""
        while not self.ready.is_set():
            progress("Getting ready", 0.0)
            time.sleep(POLL_MS / 1000)

    def list_devices(self, rescan: bool = False) -> None:
        """With `rescan`, it also finds devices connected since, if nothing is running."""
        rescan = rescan and not (self.running or self._switching)
        self._tasks.run(partial(find_devices, rescan), self._list_and_check, self._show_problem)

    def _list(self, devices: dict[Direction, list[Device]]) -> None:
        self.devices = devices
        self.devices_listed.emit()

    def _list_and_check(self, devices: dict[Direction, list[Device]]) -> None:
        self._list(devices)
        if not devices["output"]:
            self._show_problem(NO_OUTPUT)
        else:
            self._show_problem(None if devices["input"] else NO_MICROPHONE)

    def _show_problem(self, problem: str | None) -> None:
        again = ("Look again", partial(self.list_devices, rescan=True))
        self._notices.show("devices", Notice(problem, "error", again) if problem else None)

    def change_devices(self, **changes: str | int | bool) -> None:
        """Change the settings of a `DeviceChoice`, and open what is running again with them."""
        self._settings.change(**changes)
        self.wanted = self.wanted and replace(self.wanted)
        self.devices_listed.emit()
        self._advance()

    def start(self, request: Request) -> None:
        self._show_problem(None)
        voice = request.voice or self._library.voice
        if voice and voice.files_only:
            self._notices.show("voices", Notice(FILES_ONLY, "warning"))
        elif voice:
            self.wanted = request
            self._tried_voice = request.voice
            self._advance()

    def stop(self) -> None:
        self.wanted = None
        self._advance()

    def start_or_stop(self) -> None:
        if self.is_started:
            self.stop()
        else:
            self.start(Request(SessionKind.LIVE))

    def try_voice(self, voice: Voice) -> None:
        """In place of the one that a design or a preview began with."""
        self._tried_voice = voice
        self._apply()

    def hold_silent(self, on: bool) -> None:
        """For push-to-talk and push-to-mute, which leave the Mute switch as it is."""
        self._is_held_silent = on
        self.set_switches()

    def set_monitor_level(self, decibels: float) -> None:
        self._settings.change(monitor_level=decibels)
        self._apply()

    def set_switches(
        self, muted: bool | None = None, bypassed: bool | None = None, frozen: bool | None = None
    ) -> None:
        """None leaves a switch as it is."""
        if muted is not None:
            self.muted = muted
        if bypassed is not None:
            self.bypassed = bypassed and self.kind is SessionKind.LIVE
        if frozen is not None:
            self.frozen = frozen
        self._apply()
        self.changed.emit()

    def set_only_me(self, on: bool) -> None:
        """It goes off again, with the reason, if the profile hardly knows its speaker."""
        self._settings.change(only_me=on)
        self._notices.show("only me", None)
        self._check_only_me()
        self._apply()
        self.changed.emit()

    def _check_only_me(self) -> None:
        voice = self._library.voice
        if voice and self._settings.current.only_me:
            check = partial(self._profiles.active.check_known, voice)
            self._tasks.run(check, ignore, self._refuse_only_me)

    def _refuse_only_me(self, problem: str) -> None:
        self.set_only_me(False)
        self._notices.show("only me", Notice(f"Only me is off. {problem}", "warning"))

    def record(self, direction: Direction) -> Recorder:
        """A recorder of what is running. It goes on through a change of device, until Stop."""
        assert self.running
        recorder = Recorder(self.running.reader(direction), self.running.session.sample_rate)
        self._recorders[recorder] = direction
        self._recorded_kind = self.running.kind
        return recorder

    def _advance(self) -> None:
        if not self.wanted or self.wanted.kind is not self._recorded_kind:
            while self._recorders:
                self._recorders.popitem()[0].stop()
        if not self._switching:
            if self.running and self._opened_for is not self.wanted:
                self._close(self.running)
            elif not self.running and self.wanted and self.ready.is_set():
                self._open(self.wanted)
        self.changed.emit()

    def _open(self, request: Request) -> None:
        settings = self._settings.current
        library = self._library
        voice = request.voice or library.voice
        if not voice:
            self.wanted = None
            return
        self._switching = True
        self._opened_for = request
        choice = DeviceChoice(
            settings.input or None,
            settings.output or None,
            settings.monitor or None,
            settings.virtual_mic,
            settings.block,
        )
        controls = self._controls(request, voice)
        opening = partial(open_session, request, voice, controls, choice, self._profiles.active)
        self._tasks.run(opening, self._opened, self._refused)
        self._tasks.run(find_devices, self._list, ignore)

    def _opened(self, running: RunningSession) -> None:
        self.running = running
        self._switching = False
        self._recorders = {
            recorder: direction
            for recorder, direction in self._recorders.items()
            if not recorder.is_stopped
        }
        for recorder, direction in self._recorders.items():
            recorder.switch_to(running.reader(direction), running.session.sample_rate)
        self._timer.start(POLL_MS)
        if self._opened_for is self.wanted:
            self._apply()
        self._advance()

    def _refused(self, problem: str) -> None:
        self._show_problem(problem)
        self._switching = False
        if self._opened_for is self.wanted:
            self.wanted = None
        self._advance()

    def _controls(self, request: Request, voice: Voice) -> Controls:
        settings = self._settings.current
        controls = self._library.controls
        if request.voice:
            controls = request.controls or voice.controls(**settings.room)
        if request.kind is SessionKind.LIVE or not settings.monitor:
            return controls
        # The other kinds play on the monitor alone, and must be no louder than it is set.
        level = max(controls.level + settings.monitor_level, RANGES["level"][0])
        return replace(controls, level=level)

    def _apply(self) -> None:
        running, request, settings = self.running, self._opened_for, self._settings.current
        if not (running and request) or running.kind is SessionKind.CAPTURE:
            return
        voice = self._tried_voice if request.voice else self._library.voice
        session = running.session
        running.is_bypassed = self.bypassed
        session.set_bypass(self.bypassed)
        session.set_monitor_level(settings.monitor_level)
        session.set_mute(self.is_silent)
        session.set_frozen(self.frozen and not request.voice)
        session.set_only_me(settings.only_me and running.kind is SessionKind.LIVE)
        if voice and voice.files_only:
            self.stop()
            self._notices.show("voices", Notice(FILES_ONLY, "warning"))
        elif voice:
            if voice is not running.voice:
                running.voice = voice
                session.set_voice(voice)
            session.controls = self._controls(request, voice)

    def _close(self, running: RunningSession) -> None:
        running.session.set_mute(True)
        if running.kind is SessionKind.LIVE:
            self._profiles.status = running.session.status.adaptation
        self.running = None
        self._switching = True
        self.bypassed = False
        self._timer.stop()
        self._warn_of(dict.fromkeys(self._troubles))
        self._tasks.run(running.close, self._closed, self._refused)
        self._profiles.save()
        self._profiles.refresh()

    def _closed(self, _result: None) -> None:
        self._switching = False
        self._advance()

    def _warn_of(self, troubles: dict[str, str | None]) -> None:
        """Only of changes, so that a dismissed message stays away."""
        before = self._troubles
        self._troubles = troubles
        for topic, text in troubles.items():
            if text != before.get(topic):
                self._notices.show(topic, Notice(text, "warning") if text else None)
        if troubles.get("lost") != before.get("lost"):
            self._profiles.save()
            self.changed.emit()

    def _poll(self) -> None:
        if not (status := self.status):
            return
        lost = status.waiting_for
        fault = status.adapter_fault
        advice = "livevc goes on when it returns; or choose another device."
        failure = f"Adapting failed ({fault}). The voice goes on as it was; try Reset."
        self._warn_of(
            {
                "lost": f"{lost} {advice}" if lost else None,
                "adapter": failure if fault else None,
                "deaf": DEAF if status.deaf else None,
                "feedback": FEEDBACK if status.feedback else None,
            }
        )
        self.polled.emit()
        if status.finished:
            self.stop()
