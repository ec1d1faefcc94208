"""The voices, with their previews and credits, and the ways to get more."""

import math
from pathlib import Path

from PyQt6.QtWidgets import QListWidgetItem

from livevc.ui.dialogs import questions
from livevc.ui.panels.voice_list import DESCRIPTION, VoiceList
from livevc.ui.state.app_state import AppState
from livevc.ui.state.own_clip import SECONDS
from livevc.ui.state.running_session import SessionKind
from livevc.ui.widgets import STRETCH, Card, button, column, font, label, page, row, switch, tooltip
from livevc.voice.voice import SUFFIX, About

HEAR_ME = f"Record {SECONDS} seconds, in memory only. The play buttons then use them."
VOICES_NAME = "The voice's name:"


def _credits(about: About) -> str:
    base = f"Its MCD estimate keeps the calibration of {about.base}." if about.base else ""
    licence = f"Licence: {about.licence}" if about.licence else ""
    return "\n".join(filter(None, (about.credits, licence, base))) or "This voice names no credits."


class VoicePanel(Card):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._library = state.library
        self._sessions = state.sessions
        self._own_clip = state.own_clip
        self.list = VoiceList(state.library)
        self.credits = page("Credits of the chosen voice", style="credits")
        self.credits.setFont(font(0.9))
        self.credits.setFixedHeight(5 * self.credits.fontMetrics().lineSpacing() + 8)
        self.credits.hide()
        if document := self.credits.document():
            document.setDocumentMargin(0)
        self.show_credits = switch("Credits", self.credits.setVisible, "link")
        self.hear_me = button("", self._own_clip.record, tip=HEAR_ME)
        self.forget = button("Forget it", self._own_clip.forget, "link")
        self.design = button("Design…", None, tip="Invent a voice, or blend two.")
        self.new = button("New…", None, tip="Make a voice from a minute of someone's speech.")
        self.open = button("Open…", self.open_files, tip="Add a voice file, or drop one here.")
        parts = (
            row(label("Voices", "heading"), STRETCH, self.show_credits),
            self.list,
            self.credits,
            row(self.hear_me, self.forget, grow=self.hear_me),
            row(self.design, self.new, self.open, gap=6),
        )
        self.fill(column(*parts, gap=6, grow=self.list), "Voices")
        self.list.currentTextChanged.connect(self._library.choose)
        self.list.preview_asked.connect(self.preview)
        self._library.listed.connect(self._fill_list)
        self._library.chosen.connect(self._show_choice)
        for signal in (self._sessions.changed, self._own_clip.changed, self._library.starred):
            signal.connect(self._show_previews)
        self._show_previews()

    def _fill_list(self) -> None:
        self.list.blockSignals(True)
        self.list.clear()
        for name, voice in self._library.voices.items():
            item = QListWidgetItem(name, self.list)
            item.setData(DESCRIPTION, " ".join(voice.about.description.split()))
            item.setToolTip(tooltip(f"{name}\n{voice.about.description}"))
        self.list.blockSignals(False)

    def _show_choice(self) -> None:
        library = self._library
        self.credits.setPlainText(_credits(library.voice.about) if library.voice else "")
        if library.voice:
            self.list.setCurrentRow(list(library.voices).index(library.name))

    def _show_previews(self) -> None:
        wanted, own = self._sessions.wanted, self._own_clip
        self.list.can_preview = not wanted or wanted.kind is SessionKind.PREVIEW
        self.list.playing = wanted.name if wanted else ""
        if viewport := self.list.viewport():
            viewport.update()
        words = "Record again" if own.clip else "Hear myself in any voice"
        if own.seconds_left is not None:
            words = f"Say something: {math.ceil(own.seconds_left)} s"
        self.hear_me.setText(words)
        self.hear_me.setEnabled(self.list.can_preview)
        self.forget.setVisible(bool(own.clip))

    def preview(self, name: str) -> None:
        if name and name == self.list.playing:
            self._sessions.stop()
        elif name and self.list.can_preview:
            self._sessions.start(self._own_clip.preview(name))

    def step(self, rows: int) -> None:
        if self.list.count():
            self.list.setCurrentRow((self.list.currentRow() + rows) % self.list.count())

    def open_files(self) -> None:
        for path in questions.ask_to_open(self, "Open a voice", questions.VOICES):
            self._library.install(path)

    def save_as(self) -> None:
        if name := questions.ask_for_name(self, "Save with these controls", "", VOICES_NAME):
            self._library.save_as(name)

    def rename(self) -> None:
        if name := questions.ask_for_name(self, "Rename", self._library.name, VOICES_NAME):
            self._library.rename(name)

    def export(self) -> None:
        suggestion = Path(self._library.name + SUFFIX)
        if path := questions.ask_to_save(self, "Export the voice", suggestion, questions.VOICES):
            self._library.export(path)

    def remove(self) -> None:
        name = self._library.name
        if questions.confirm(self, "Remove", f"Remove the voice “{name}”? This cannot be undone."):
            self._library.remove(name)
