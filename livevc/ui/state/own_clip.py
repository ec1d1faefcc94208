"""Five seconds of the user's own speech, to hear in any voice. They stay in memory."""

from PyQt6.QtCore import QObject, pyqtSignal

from livevc.live.messages import DEAF
from livevc.live.recorder import Recorder
from livevc.ui.state.background_tasks import Tasks
from livevc.ui.state.notices import Notice, Notices
from livevc.ui.state.running_session import Clip, Request, SessionKind
from livevc.ui.state.session_manager import SessionManager
from livevc.ui.state.voice_library import VoiceLibrary

SECONDS = 5


class OwnClip(QObject):
    changed = pyqtSignal()

    def __init__(
        self, tasks: Tasks, notices: Notices, library: VoiceLibrary, sessions: SessionManager
    ) -> None:
        super().__init__()
        self._tasks = tasks
        self._notices = notices
        self._library = library
        self._sessions = sessions
        self.clip: Clip | None = None
        self._request: Request | None = None
        self._recorder: Recorder | None = None
        sessions.changed.connect(self._follow)
        sessions.polled.connect(self._follow)

    @property
    def seconds_left(self) -> float | None:
        """While it records."""
        if not self._request:
            return None
        return max(0, SECONDS - (self._recorder.seconds if self._recorder else 0))

    def record(self) -> None:
        self._request = Request(SessionKind.CAPTURE)
        self._sessions.start(self._request)
        self._follow()

    def forget(self) -> None:
        self.clip = None
        self.changed.emit()

    def _follow(self) -> None:
        sessions = self._sessions
        if not self._request:
            return
        if sessions.wanted != self._request:
            self._request = self._recorder = None
        elif not self._recorder and sessions.kind is SessionKind.CAPTURE:
            self._recorder = recorder = sessions.record("input")
            self._tasks.start_job(lambda _: recorder.gather(), self._keep)
        elif not self.seconds_left:
            sessions.stop()
        self.changed.emit()

    def _keep(self, clip: Clip) -> None:
        samples, rate = clip
        if len(samples) < SECONDS * rate:
            return  # it was stopped
        if not samples[rate:].any():
            self._notices.show("devices", Notice(DEAF, "warning"))
            return
        self.clip = samples[: SECONDS * rate], rate
        self.changed.emit()
        if not self._sessions.wanted:
            self._sessions.start(self.preview(self._library.name))

    def preview(self, name: str) -> Request:
        """Of this clip or, with none, of the demo."""
        library = self._library
        return Request(
            SessionKind.PREVIEW,
            library.voices.get(name),
            name,
            self.clip,
            library.controls_for(name),
        )
