"""Audio on its way to disk: a recording of the output, and a file that is being converted."""

from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PyQt6.QtCore import QObject, QUrl, pyqtSignal
from PyQt6.QtGui import QDesktopServices

from livevc.live.recorder import Recorder
from livevc.progress import Progress
from livevc.ui.state.background_tasks import Job, Tasks
from livevc.ui.state.notices import Notice, Notices
from livevc.ui.state.session_manager import SessionManager
from livevc.ui.state.voice_library import VoiceLibrary

if TYPE_CHECKING:
    from livevc.files.editing import Edit


class FileJobs(QObject):
    changed = pyqtSignal()

    def __init__(
        self, tasks: Tasks, notices: Notices, library: VoiceLibrary, sessions: SessionManager
    ) -> None:
        super().__init__()
        self._tasks = tasks
        self._notices = notices
        self._library = library
        self._sessions = sessions
        self.recorder: Recorder | None = None
        self.recording_path = Path()
        self.conversion: Job | None = None
        self.source = Path()

    @property
    def is_recording(self) -> bool:
        return bool(self.recorder and not self.recorder.is_stopped)

    def record(self, path: Path) -> None:
        if self.is_recording or not self._sessions.running:
            return
        self.recording_path = path
        self.recorder = recorder = self._sessions.record("output")
        self._tasks.start_job(
            lambda _: recorder.write(path),
            lambda _: self._recorded(recorder, _saved("the recording", path)),
            lambda problem: self._recorded(recorder, Notice(problem)),
        )
        self.changed.emit()

    def stop_recording(self) -> None:
        if self.recorder:
            self.recorder.stop()

    def _recorded(self, recorder: Recorder, outcome: Notice) -> None:
        self.recorder = None if recorder is self.recorder else self.recorder
        self._notices.show("saved", outcome)
        self.changed.emit()

    def convert(self, source: Path, destination: Path, edit: "Edit") -> None:
        """With the chosen voice and its controls. The file's speaker is adapted to on its own."""
        voice = self._library.voice
        controls = asdict(self._library.controls)
        del controls["delay"]  # a file can wait, so it gets the best
        if self.conversion or not voice:
            return

        def work(progress: Progress) -> str:
            self._sessions.wait_until_ready(progress)
            from livevc.files.single_file import REAL_VOICES, convert_to

            losses = convert_to(source, destination, voice, edit, progress, **controls)
            return f"{losses} {REAL_VOICES * edit.keep_rest}".strip()

        self._notices.show("saved", None)
        self.source = source
        self.conversion = self._tasks.start_job(
            work,
            lambda losses: self._converted(_saved("the converted file", destination, losses)),
            lambda problem: self._converted(Notice(problem)),
        )
        self.changed.emit()

    def cancel(self) -> None:
        if self.conversion:
            self.conversion.cancel()
            self._converted(None)

    def _converted(self, outcome: Notice | None) -> None:
        self.conversion = None
        self._notices.show("saved", outcome)
        self.changed.emit()


def _saved(what: str, path: Path, warning: str = "") -> Notice:
    play, show = (
        partial(QDesktopServices.openUrl, QUrl.fromLocalFile(str(each)))
        for each in (path, path.parent)
    )
    text = f"Saved {what} as {path}. {warning}".strip()
    return Notice(text, "warning" if warning else "info", ("Play", play), ("Show in folder", show))
