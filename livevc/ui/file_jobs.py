"""Audio on its way to disk: a recording of the output, and a file that is being converted."""

from dataclasses import asdict
from functools import partial
from pathlib import Path

from PyQt6.QtCore import QObject, QUrl, pyqtSignal
from PyQt6.QtGui import QDesktopServices

from livevc.live.recorder import Recorder
from livevc.progress import Progress
from livevc.ui.context import Context, Notice
from livevc.ui.library import Library
from livevc.ui.tasks import Job
from livevc.ui.transport import Transport


class FileJobs(QObject):
    changed = pyqtSignal()

    def __init__(self, context: Context, library: Library, transport: Transport) -> None:
        super().__init__()
        self._context, self._library, self._transport = context, library, transport
        self.recorder: Recorder | None = None
        self.conversion: Job | None = None
        self.source = Path()

    def record(self, path: Path) -> None:
        if self.recorder or not self._transport.take:
            return
        self.recorder = recorder = self._transport.record("output")
        self._context.tasks.start_job(
            lambda _: recorder.write(path),
            lambda _: self._recorded(_saved("the recording", path)),
            lambda problem: self._recorded(Notice(problem)),
        )
        self.changed.emit()

    def stop_recording(self) -> None:
        if self.recorder:
            self.recorder.stop()

    def _recorded(self, outcome: Notice) -> None:
        self.recorder = None
        self._context.tell("saved", outcome)
        self.changed.emit()

    def convert(self, source: Path, destination: Path) -> None:
        """With the chosen voice and its controls. The file's speaker is adapted to on its own."""
        voice, controls = self._library.voice, asdict(self._library.controls)
        del controls["delay"]  # a file can wait, so it gets the best
        if self.conversion or not voice:
            return

        def work(progress: Progress) -> str:
            self._transport.wait_until_ready(progress)
            from livevc.files.single_file import convert_file

            return convert_file(source, destination, voice, progress, **controls)

        self._context.tell("saved", None)
        self.source = source
        self.conversion = self._context.tasks.start_job(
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
        self._context.tell("saved", outcome)
        self.changed.emit()


def _saved(what: str, path: Path, warning: str = "") -> Notice:
    show = partial(QDesktopServices.openUrl, QUrl.fromLocalFile(str(path.parent)))
    text = f"Saved {what} as {path}. {warning}".strip()
    return Notice(text, "warning" if warning else "info", ("Show folder", show))
