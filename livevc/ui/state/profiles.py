"""Choosing, saving, resetting and managing the speakers' profiles."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PyQt6.QtCore import QObject, QTimer, pyqtSignal

from livevc.speaker.status import AdaptationStatus
from livevc.ui.state.active_profile import ActiveProfile
from livevc.ui.state.background_tasks import Tasks
from livevc.ui.state.notices import Notice, Notices
from livevc.ui.state.settings_store import SettingsStore
from livevc.ui.state.voice_library import VoiceLibrary
from livevc.voice import profile_store as store


class Profiles(QObject):
    """The window's view of the active profile."""

    changed = pyqtSignal()
    restarted = pyqtSignal()  # the adaptation is now another speaker's, or another voice's

    def __init__(
        self, tasks: Tasks, notices: Notices, settings: SettingsStore, library: VoiceLibrary
    ) -> None:
        super().__init__()
        self._tasks = tasks
        self._notices = notices
        self._settings = settings
        self._library = library
        self.active = ActiveProfile()
        self.names: list[str] = []
        self.name: str | None = None
        self.can_undo = False
        self.status: AdaptationStatus | None = None
        library.chosen.connect(partial(self.refresh, restart=True))
        self._autosave = QTimer(self)
        self._autosave.timeout.connect(self.save)
        self._autosave.start(1000 * store.SAVE_SECONDS)

    def save(self) -> None:
        self._tasks.run(self.active.save)

    def choose(self, name: str) -> None:
        self._change(partial(self.active.open, name))

    def create(self, name: str) -> None:
        self._change(partial(self.active.create, name))

    def rename(self, name: str) -> None:
        self._change(partial(self.active.rename, name), restart=False)

    def delete(self) -> None:
        self._change(self.active.delete)

    def reset(self) -> None:
        self._change(self.active.reset)

    def undo_reset(self) -> None:
        self._change(self.active.undo_reset)

    def export(self, path: Path) -> None:
        self._tasks.run(
            lambda: self.active.profile.save(path),
            lambda _: self._notices.show("saved", Notice(f"Saved the profile as {path}.", "info")),
        )

    def _change(self, work: Callable[[], str | None], restart: bool = True) -> None:
        def report(problem: str | None) -> None:
            self._notices.show("profile", Notice(problem, "warning") if problem else None)

        self._tasks.run(work, report, report)
        self.refresh(restart)

    def refresh(self, restart: bool = False) -> None:
        active_profile = self.active
        voice = self._library.voice

        def look() -> tuple[list[str], str | None, bool, AdaptationStatus | None]:
            status = active_profile.status(voice) if voice else None
            return (
                store.profile_names(),
                active_profile.name,
                bool(active_profile.before_reset),
                status,
            )

        def show(seen: tuple[list[str], str | None, bool, AdaptationStatus | None]) -> None:
            self.names, self.name, self.can_undo, self.status = seen
            if self.name and self.name != self._settings.current.profile:
                self._settings.change(profile=self.name)
            if restart:
                self.restarted.emit()
            self.changed.emit()

        self._tasks.run(look, show)
