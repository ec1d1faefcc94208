"""Whose voice is being learned, and how far that has come."""

from pathlib import Path

from livevc.live.messages import estimate_name
from livevc.stream.adapter import AdaptationStatus
from livevc.ui import dialogs
from livevc.ui.details import Details
from livevc.ui.mcd_plot import McdPlot
from livevc.ui.studio import Studio
from livevc.ui.takes import Kind
from livevc.ui.widgets import (
    STRETCH,
    Card,
    button,
    chooser,
    column,
    label,
    offer,
    progress_bar,
    row,
    switch,
    tooltip,
)
from livevc.voice.profile import SUFFIX

# The words for progress up to each share. It says how still the transform is, not how good.
STAGES = {0.35: "Adapting to {}", 0.95: "Settling on {}"}


def in_words(status: AdaptationStatus, whom: str) -> str:
    if not status.speech_seconds:
        return f"Waiting to hear {whom}"
    stage = next((words for end, words in STAGES.items() if status.progress < end), "Settled on {}")
    return stage.format(whom)


class AdaptationPanel(Card):
    def __init__(self, studio: Studio) -> None:
        super().__init__()
        self._speakers, self._transport = speakers, transport = studio.speakers, studio.transport
        self._context, self._in_demo = studio.context, False
        self._library = studio.library
        self._shown: tuple[object, ...] = ()
        self.speaker = chooser("Speaker's profile", speakers.choose)
        self.speaker.setToolTip(tooltip("Each speaker's adaptation is saved under a name."))
        self.manage = button("Profile", None, "menu")
        self.freeze = switch(
            "Freeze", lambda on: transport.set_switches(frozen=on), tip="Stop adapting for now."
        )
        self.reset = button("Reset", speakers.reset, tip="Forget this speaker, and start again.")
        self.undo = button("Undo reset", speakers.undo_reset, "link")
        self.more = switch("Details", self._show_details)
        self.words, self.heard = label(), label(style="muted")
        self.bar = progress_bar("Adaptation progress")
        self.bar.setToolTip(tooltip("It fills as new speech changes the adaptation less and less."))
        self.plot, self.details = McdPlot(), Details()
        self.more.setChecked(self._context.settings.details)
        self.details.setHidden(True)
        self.undo.setHidden(True)
        tools = row(self.speaker, self.manage, self.freeze, self.reset, self.more, gap=6)
        pictures = row(self.plot, self.details, gap=14, grow=self.plot)
        parts = (
            row(label("Adaptation", "heading"), STRETCH, tools),
            column(row(self.words, self.undo, STRETCH, self.heard), self.bar, gap=5),
            pictures,
        )
        self.fill(column(*parts, gap=10, grow=pictures), "Adaptation")
        self.details.setVisible(self.more.isChecked())
        speakers.changed.connect(self._show_speakers)
        speakers.restarted.connect(self._restart)
        transport.changed.connect(self._show_speakers)

    def _show_details(self, on: bool) -> None:
        self.details.setVisible(on)
        self._context.remember(details=on)

    def _restart(self) -> None:
        self._shown = ()
        self.plot.clear()

    def _show_speakers(self) -> None:
        speakers, in_demo = self._speakers, self._transport.kind is Kind.DEMO
        if in_demo != self._in_demo:
            self._in_demo = in_demo
            self._restart()
        offer(self.speaker, {name: name for name in speakers.names}, speakers.name)
        self.freeze.setChecked(self._transport.frozen)
        self.reset.setEnabled(not in_demo)
        self.undo.setVisible(speakers.can_undo and not in_demo)
        self.refresh()

    def refresh(self) -> None:
        live = self._transport.status if self._transport.kind in (Kind.LIVE, Kind.DEMO) else None
        status = live.adaptation if live else self._speakers.status
        if not status:
            return
        whom = "the demo's speaker" if self._in_demo else "your voice"
        words = "Frozen: not learning" if self._transport.frozen else in_words(status, whom)
        if (words, status.speech_seconds, status.mcd_estimate) == self._shown:
            return
        self._shown = (words, status.speech_seconds, status.mcd_estimate)
        self.words.setText(words)
        self.heard.setText(f"{status.speech_seconds:.0f} s of speech heard")
        self.bar.setValue(round(100 * status.progress))
        voice = self._library.voice
        self.plot.add(status, estimate_name(voice.about.base if voice else ""))
        self.details.show_status(status)

    def new_profile(self) -> None:
        if name := dialogs.ask_for_name(self, "New profile"):
            self._speakers.create(name)

    def rename_profile(self) -> None:
        if name := dialogs.ask_for_name(self, "Rename the profile", self._speakers.name or ""):
            self._speakers.rename(name)

    def export_profile(self) -> None:
        suggestion = Path(f"{self._speakers.name}{SUFFIX}")
        if path := dialogs.ask_to_save(self, "Export the profile", suggestion, dialogs.PROFILES):
            self._speakers.export(path)

    def delete_profile(self) -> None:
        question = f"Delete the profile “{self._speakers.name}”? This cannot be undone."
        if dialogs.confirm(self, "Delete", question):
            self._speakers.delete()
