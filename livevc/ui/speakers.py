"""The speaker whose profile is in use: opening, saving, resetting and managing profiles."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PyQt6.QtCore import QObject, QTimer, pyqtSignal

from livevc.stream.adapter import AdaptationStatus, Adapter
from livevc.ui.context import Context, Notice
from livevc.ui.library import Library
from livevc.ui.settings import FIRST_PROFILE
from livevc.voice import profile_store as store
from livevc.voice.profile import Profile
from livevc.voice.voice import Voice

if TYPE_CHECKING:
    from livevc.live.session import LiveSession


class Keeper:
    """Holds the profile in use, and lends it to a microphone's session. For the task thread."""

    def __init__(self) -> None:
        self.name: str | None = None  # None while no profile is open; nothing is saved then
        self.before_reset: Profile | None = None
        self._profile = Profile()
        self._file: store.ProfileFile | None = None
        self._session: LiveSession | None = None

    @property
    def profile(self) -> Profile:
        if self._session:
            self._session.flush()
            self._profile = self._session.profile
        return self._profile

    def _replace(self, profile: Profile) -> None:
        self._profile = profile
        if self._session:
            self._session.set_profile(profile)

    def lend(self, session: "LiveSession") -> None:
        self._session = session

    def take_back(self) -> None:
        """After the session has stopped adapting."""
        self._profile, self._session = self.profile, None

    def save(self) -> None:
        if self._file:
            self._file.save(self.profile)

    def open(self, name: str) -> str | None:
        self.save()
        profile, problem = store.open_profile(name)
        self._replace(profile)
        self.name, self.before_reset = name, None
        self._file = store.ProfileFile(store.profile_path(name), profile)
        return problem

    def create(self, name: str) -> str | None:
        return self.open(store.check_unused(name))

    def rename(self, name: str) -> None:
        if self.name and self._file:
            store.rename_profile(self.name, name)
            self.name, self._file.path = name, store.profile_path(name)

    def delete(self) -> str | None:
        if self.name:
            store.delete_profile(self.name)
        self.name = self._file = None
        self._replace(Profile())
        return self.open(next(iter(store.profile_names()), FIRST_PROFILE))

    def reset(self) -> None:
        # A second reset with nothing learned in between must not lose the undo.
        if self.profile.adaptations or not self.before_reset:
            self.before_reset = self.profile
        self._replace(Profile())

    def undo_reset(self) -> None:
        if self.before_reset:
            self._replace(self.before_reset)
            self.before_reset = None

    def status(self, voice: Voice) -> AdaptationStatus:
        return Adapter(voice, self.profile.adaptations.get(voice.fingerprint)).status()


class Speakers(QObject):
    """The window's view of the keeper."""

    changed = pyqtSignal()
    restarted = pyqtSignal()  # the adaptation is now another speaker's, or another voice's

    def __init__(self, context: Context, library: Library) -> None:
        super().__init__()
        self._context, self._library, self.keeper = context, library, Keeper()
        self.names: list[str] = []
        self.name: str | None = None
        self.can_undo = False
        self.status: AdaptationStatus | None = None
        library.chosen.connect(partial(self.refresh, restart=True))
        self._autosave = QTimer(self)
        self._autosave.timeout.connect(self.save)
        self._autosave.start(1000 * store.SAVE_SECONDS)

    def save(self) -> None:
        self._context.tasks.run(self.keeper.save)

    def choose(self, name: str) -> None:
        self._change(partial(self.keeper.open, name))

    def create(self, name: str) -> None:
        self._change(partial(self.keeper.create, name))

    def rename(self, name: str) -> None:
        self._change(partial(self.keeper.rename, name), restart=False)

    def delete(self) -> None:
        self._change(self.keeper.delete)

    def reset(self) -> None:
        self._change(self.keeper.reset)

    def undo_reset(self) -> None:
        self._change(self.keeper.undo_reset)

    def export(self, path: Path) -> None:
        self._context.tasks.run(
            lambda: self.keeper.profile.save(path),
            lambda _: self._context.tell("saved", Notice(f"Saved the profile as {path}.", "info")),
        )

    def _change(self, work: Callable[[], str | None], restart: bool = True) -> None:
        def report(problem: str | None) -> None:
            self._context.tell("profile", Notice(problem, "warning") if problem else None)

        self._context.tasks.run(work, report, report)
        self.refresh(restart)

    def refresh(self, restart: bool = False) -> None:
        keeper, voice = self.keeper, self._library.voice

        def look() -> tuple[list[str], str | None, bool, AdaptationStatus | None]:
            status = keeper.status(voice) if voice else None
            return store.profile_names(), keeper.name, bool(keeper.before_reset), status

        def show(seen: tuple[list[str], str | None, bool, AdaptationStatus | None]) -> None:
            self.names, self.name, self.can_undo, self.status = seen
            if self.name and self.name != self._context.settings.profile:
                self._context.remember(profile=self.name)
            if restart:
                self.restarted.emit()
            self.changed.emit()

        self._context.tasks.run(look, show)
