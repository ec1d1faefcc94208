"""The dialog that converts a recording or a video: which part, and how it is saved."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from PyQt6.QtWidgets import QCheckBox, QComboBox, QDialog, QLineEdit, QWidget

from livevc.audio.files import AudioFile
from livevc.audio.formats import FORMATS, Encoding
from livevc.audio.part import Part, parse_time
from livevc.errors import LivevcError
from livevc.files.editing import Edit
from livevc.ui.dialogs import questions
from livevc.ui.state.app_state import AppState
from livevc.ui.state.running_session import Clip, Request, SessionKind
from livevc.ui.widgets import (
    STRETCH,
    button,
    chooser,
    clock,
    dialog_layout,
    form,
    label,
    offer,
    row,
    switch,
)

PREVIEW_SECONDS = 8
BITRATES = (64, 96, 128, 160, 192, 256, 320)
LOUDNESSES = {
    None: "The voice's own",
    "input": "As the input",
    -14: "-14 LUFS, for video sites",
    -16: "-16 LUFS, for podcasts",
    -19: "-19 LUFS, for mono podcasts",
    -23: "-23 LUFS, for broadcast",
}
KEPT = "The file will hold real voices: all but the chosen part stays as it is."


def _numbered(box: QComboBox, count: int, otherwise: str) -> None:
    chosen = box.currentData() if (box.currentData() or 0) <= count else None
    numbers = {number: str(number) for number in range(1, count + 1)}
    offer(box, {None: otherwise, **numbers}, chosen)
    box.setEnabled(count > 1)


class ConvertDialog(QDialog):
    def __init__(self, parent: QWidget, state: AppState, file: AudioFile) -> None:
        super().__init__(parent)
        self.setWindowTitle("Convert a file")
        self._state = state
        self._file = file
        self._previewed: Request | None = None
        self._is_open = True
        self.track = chooser("Sound track", self._choose_track)
        self.channel = chooser("Channel", self._refresh)
        self.start, self.end = QLineEdit(), QLineEdit()
        for box, name, time in ((self.start, "From", 0.0), (self.end, "To", file.seconds)):
            box.setAccessibleName(name)
            box.setPlaceholderText(clock(time))
        self.keep_rest = QCheckBox("Keep the rest as it is")
        self.keep_rest.toggled.connect(self._refresh)
        self.format = chooser("Format", self._refresh)
        self.quality = chooser("Quality", self._refresh)
        self.loudness = chooser("Loudness", self._refresh)
        _numbered(self.track, file.tracks, "The default one")
        _numbered(self.channel, file.count, "All, mixed")
        self._offer_formats()
        fields = form(
            {
                "Sound track": self.track,
                "Channel": self.channel,
                "From": row(self.start, label("to"), self.end),
                "": self.keep_rest,
                "Format": self.format,
                "Quality": self.quality,
                "Loudness": self.loudness,
            }
        )
        self.problem = label(style="problem", wrap=True)
        self.preview = switch(
            "Preview", self._preview, tip="The part's first seconds, for your ears."
        )
        self.convert = button("Convert…", self._convert, "primary")
        tools = row(self.preview, STRETCH, button("Cancel", self.reject), self.convert)
        about = label(f"{file.path.name}, in the voice {state.library.name}", "muted", wrap=True)
        self.setLayout(dialog_layout("Convert a file", about, fields, self.problem, STRETCH, tools))
        self.resize(460, 420)
        state.sessions.changed.connect(self._show_preview)
        self._refresh()
        self._show_preview()
        self.convert.setFocus()

    def _offer_formats(self) -> None:
        has_picture, suffix = self._file.has_picture, self._file.path.suffix.lower()
        choices = {
            name: name[1:].upper()
            + (", with the picture" if has_picture and kind.has_picture else "")
            for name, kind in FORMATS.items()
            if name != ".aif" and (has_picture or self._file.tracks > 1 or not kind.has_picture)
        }
        of_video = suffix if suffix in choices and FORMATS[suffix].has_picture else ".mkv"
        offer(self.format, choices, of_video if has_picture else ".wav")

    def _choose_track(self, track: int | None) -> None:
        path = self._file.path
        self._state.tasks.run(lambda: AudioFile(path, Part(track)), self._show_channels, self._fail)

    def _show_channels(self, file: AudioFile) -> None:
        if self._is_open:
            _numbered(self.channel, file.count, "All, mixed")

    def _refresh(self, *_choice: Any) -> None:
        kind, is_kept = FORMATS[self.format.currentData()], self.keep_rest.isChecked()
        qualities: dict[int | None, str] = {None: "To suit the input"}
        qualities |= {bits: f"{bits} bits, lossless" for bits in kind.lossless}
        qualities |= {1000 * rate: f"{rate} kbit/s" for rate in BITRATES if kind.lossy}
        chosen = self.quality.currentData()
        offer(self.quality, qualities, chosen if chosen in qualities else None)
        loudnesses = {key: words for key, words in LOUDNESSES.items() if key or not is_kept}
        offer(self.loudness, loudnesses, self.loudness.currentData() or next(iter(loudnesses)))
        self.problem.setText(KEPT if is_kept else "")

    def _part(self) -> Part:
        start, end = (box.text().strip() for box in (self.start, self.end))
        times = parse_time(start or "0"), parse_time(end) if end else math.inf
        return Part(self.track.currentData(), self.channel.currentData(), *times)

    def _edit(self) -> Edit:
        quality = self.quality.currentData()
        encoding = Encoding(bitrate=quality) if (quality or 0) > 1000 else Encoding(quality)
        return Edit(self._part(), self.keep_rest.isChecked(), self.loudness.currentData(), encoding)

    def _fail(self, problem: str) -> None:
        if self._is_open:
            self.problem.setText(problem)
            self._show_preview()

    def _preview(self, on: bool) -> None:
        if not on:
            self._state.sessions.stop()
            return
        try:
            part = self._part()
        except LivevcError as error:
            self._fail(str(error))
            return
        path, short = (
            self._file.path,
            replace(part, end=min(part.end, part.start + PREVIEW_SECONDS)),
        )

        def read(_progress: object) -> Clip:
            file = AudioFile(path, short)
            return np.concatenate([np.zeros(1, np.float32), *file.blocks()]), file.sample_rate

        self._state.tasks.start_job(read, self._play, self._fail)

    def _play(self, clip: Clip) -> None:
        if self._is_open and not self._state.sessions.is_started:
            library = self._state.library
            controls = replace(library.controls, delay="best")
            self._previewed = Request(
                SessionKind.PREVIEW, library.voice, library.name, clip, controls
            )
            self._state.sessions.start(self._previewed)
            self._show_preview()

    def _show_preview(self) -> None:
        sessions = self._state.sessions
        self.preview.setChecked(bool(self._previewed) and sessions.wanted is self._previewed)
        self.preview.setEnabled(not sessions.is_started)

    def _convert(self) -> None:
        source, suffix = self._file.path, self.format.currentData()
        suggestion = source.with_name(f"{source.stem} as {self._state.library.name}{suffix}")
        try:
            edit = self._edit()
            edit.encoding.codec(
                suggestion, self._file.sample_rate, self._file.count if edit.keep_rest else 1
            )
        except LivevcError as error:
            self._fail(str(error))
            return
        kinds = f"{suffix[1:].upper()} (*{suffix})"
        destination: Path | None = questions.ask_to_save(self, "Save as", suggestion, kinds)
        if destination:
            self._state.files.convert(source, destination, edit)
            self.accept()

    def done(self, result: int) -> None:
        self._is_open = False
        if self.preview.isChecked() and self._state.sessions.wanted is self._previewed:
            self._state.sessions.stop()
        super().done(result)
