"""Whose voice is being learned, and how far that has come."""

from pathlib import Path

from PyQt6.QtWidgets import QSizePolicy

from livevc.live.messages import estimate_name
from livevc.speaker.status import AdaptationStatus
from livevc.ui.dialogs import questions
from livevc.ui.panels.adaptation_details import AdaptationDetails
from livevc.ui.panels.mcd_plot import McdPlot
from livevc.ui.state.app_state import AppState
from livevc.ui.state.notices import Notice
from livevc.ui.state.running_session import SessionKind
from livevc.ui.widgets import (
    STRETCH,
    Card,
    button,
    chooser,
    column,
    holder,
    label,
    offer,
    progress_bar,
    row,
    switch,
    tooltip,
)
from livevc.voice.profile import SUFFIX

STAGES = {0.35: "Adapting to {}", 0.7: "Getting to know {}"}  # for progress up to each share
SOMEONE_ELSE = "Someone else has been speaking. livevc follows them, and keeps them out of “{}”."


def in_words(status: AdaptationStatus, whom: str) -> str:
    if not status.speech_seconds:
        return f"Waiting to hear {whom}"
    stage = next((words for end, words in STAGES.items() if status.progress < end), "It knows {}")
    return stage.format(whom)


class AdaptationPanel(Card):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._profiles = profiles = state.profiles
        self._sessions = sessions = state.sessions
        self._settings = state.settings
        self._notices = state.notices
        self._in_demo = False
        self._is_someone_else = False
        self._library = state.library
        self._shown: tuple[object, ...] = ()
        self.profile = chooser("Speaker's profile", profiles.choose)
        self.profile.setToolTip(tooltip("Each speaker's adaptation is saved under a name."))
        self.profile.setMinimumContentsLength(4)
        self.manage = button("Profile", None, "menu")
        self.freeze = switch(
            "Freeze", lambda on: sessions.set_switches(frozen=on), tip="Stop adapting for now."
        )
        self.only_me = switch(
            "Only me", sessions.set_only_me, tip="Silence everyone but this profile's speaker."
        )
        self.reset = button("Reset", profiles.reset, tip="Forget this speaker, and start again.")
        self.undo = button("Undo reset", profiles.undo_reset, "link")
        self.more = switch("Details", self._show_details)
        self.words = label()
        self.heard = label(style="muted")
        self.bar = progress_bar("Adaptation progress")
        self.bar.setToolTip(
            tooltip("How well livevc knows the speaker: how little new speech still teaches it.")
        )
        self.plot = McdPlot()
        self.details = AdaptationDetails()
        self.more.setChecked(self._settings.current.details)
        self.details.setHidden(True)
        self.undo.setHidden(True)
        self.fold = switch("Fold away", self._fold, "link")
        tools = row(
            self.profile,
            self.manage,
            self.freeze,
            self.reset,
            STRETCH,
            self.only_me,
            self.more,
            gap=6,
        )
        pictures = row(self.plot, self.details, gap=14, grow=self.plot)
        self.body = holder(column(self.bar, tools, pictures, grow=pictures))
        heading = row(
            label("Adaptation", "heading"),
            self.words,
            self.undo,
            STRETCH,
            self.heard,
            self.fold,
            gap=10,
        )
        self.fill(column(heading, self.body, grow=self.body), "Adaptation")
        self._show_fold()
        self.details.setVisible(self.more.isChecked())
        profiles.changed.connect(self._show_profiles)
        profiles.restarted.connect(self._restart)
        sessions.changed.connect(self._show_profiles)

    def _fold(self, on: bool) -> None:
        self._settings.change(adaptation_folded=on)
        self._show_fold()

    def _show_fold(self) -> None:
        is_folded = self._settings.current.adaptation_folded
        self.fold.setChecked(is_folded)
        self.fold.setText("Show" if is_folded else "Fold away")
        self.body.setHidden(is_folded)
        policy = QSizePolicy.Policy
        self.setSizePolicy(policy.Preferred, policy.Fixed if is_folded else policy.Preferred)

    def _show_details(self, on: bool) -> None:
        self.details.setVisible(on)
        self._settings.change(details=on)

    def _restart(self) -> None:
        self._shown = ()
        self.plot.clear()

    def _show_profiles(self) -> None:
        profiles = self._profiles
        in_demo = self._sessions.kind is SessionKind.DEMO
        if in_demo != self._in_demo:
            self._in_demo = in_demo
            self._restart()
        offer(self.profile, {name: name for name in profiles.names}, profiles.name)
        self.freeze.setChecked(self._sessions.frozen)
        self.only_me.setChecked(self._settings.current.only_me)
        self.reset.setEnabled(not in_demo)
        self.undo.setVisible(profiles.can_undo and not in_demo)
        self.refresh()

    def refresh(self) -> None:
        live = (
            self._sessions.status
            if self._sessions.kind in (SessionKind.LIVE, SessionKind.DEMO)
            else None
        )
        status = live.adaptation if live else self._profiles.status
        if not status:
            return
        whom = "the demo's speaker" if self._in_demo else "your voice"
        whom = "someone else" if status.someone_else else whom
        self._offer_profile(status.someone_else)
        words = "Frozen: not learning" if self._sessions.frozen else in_words(status, whom)
        if (words, status.speech_seconds, status.mcd_estimate) == self._shown:
            return
        self._shown = (words, status.speech_seconds, status.mcd_estimate)
        self.words.setText(words)
        self.heard.setText(f"{status.speech_seconds:.0f} s of speech heard")
        self.bar.setValue(round(100 * status.progress))
        voice = self._library.voice
        self.plot.add(status, estimate_name(voice.about.base if voice else ""))
        self.details.show_status(status)

    def _offer_profile(self, is_someone_else: bool) -> None:
        if is_someone_else != self._is_someone_else:
            self._is_someone_else = is_someone_else
            notice = Notice(
                SOMEONE_ELSE.format(self._profiles.name), "info", ("New profile…", self.new_profile)
            )
            self._notices.show("someone else", notice if is_someone_else else None)

    def new_profile(self) -> None:
        if name := questions.ask_for_name(self, "New profile"):
            self._profiles.create(name)

    def rename_profile(self) -> None:
        if name := questions.ask_for_name(self, "Rename the profile", self._profiles.name or ""):
            self._profiles.rename(name)

    def export_profile(self) -> None:
        suggestion = Path(f"{self._profiles.name}{SUFFIX}")
        if path := questions.ask_to_save(
            self, "Export the profile", suggestion, questions.PROFILES
        ):
            self._profiles.export(path)

    def delete_profile(self) -> None:
        question = f"Delete the profile “{self._profiles.name}”? This cannot be undone."
        if questions.confirm(self, "Delete", question):
            self._profiles.delete()
