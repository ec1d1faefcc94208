"""The profile that is in use, and its file."""

from typing import TYPE_CHECKING

from livevc.speaker.status import AdaptationStatus
from livevc.voice import profile_store as store
from livevc.voice.profile import Profile
from livevc.voice.settings import FIRST_PROFILE
from livevc.voice.voice import Voice

if TYPE_CHECKING:
    from livevc.live.session import LiveSession


class ActiveProfile:
    """A microphone's session updates it while that is attached. For the task thread."""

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

    def attach(self, session: "LiveSession") -> None:
        self._session = session

    def detach(self) -> None:
        """After the session has stopped adapting."""
        self._profile = self.profile
        self._session = None

    def save(self) -> None:
        if self._file:
            self._file.save(self.profile)

    def open(self, name: str) -> str | None:
        self.save()
        profile, problem = store.open_profile(name)
        self._replace(profile)
        self.name = name
        self.before_reset = None
        self._file = store.ProfileFile(store.profile_path(name), profile)
        return problem

    def create(self, name: str) -> str | None:
        return self.open(store.check_unused(name))

    def rename(self, name: str) -> None:
        if self.name and self._file:
            store.rename_profile(self.name, name)
            self.name = name
            self._file.path = store.profile_path(name)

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

    def check_known(self, voice: Voice) -> None:
        from livevc.speaker.talker import check_known

        check_known(voice, self.profile)

    def status(self, voice: Voice) -> AdaptationStatus:
        from livevc.speaker.talker import Talker  # it loads numba

        return Talker(voice, self.profile).status()
