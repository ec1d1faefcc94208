"""The New voice dialog: give it speech, wait, hear the result, and save it under a name."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from PyQt6.QtCore import Qt, QTimer
from PyQt6.QtWidgets import QDialog, QLineEdit, QStackedWidget, QWidget

from livevc.live.messages import DEAF
from livevc.live.recorder import Recorder
from livevc.progress import Progress
from livevc.ui.dialogs import questions
from livevc.ui.dialogs.sentences_to_read import SENTENCES
from livevc.ui.state.app_state import AppState
from livevc.ui.state.background_tasks import Job
from livevc.ui.state.running_session import Request, SessionKind
from livevc.ui.widgets import (
    STRETCH,
    Meter,
    button,
    clock,
    column,
    font,
    form,
    holder,
    label,
    page,
    progress_bar,
    row,
)
from livevc.voice.voice import About

if TYPE_CHECKING:
    from livevc.training.screening import Recording
    from livevc.training.solo import NewVoice

CONSENT = "You need the speaker's consent to make or use a voice that sounds like them."
INVITATION = (
    "Read these aloud in a quiet room, or choose recordings of one person saying anything. "
    "About a minute is enough. What you record is never saved."
)
FIELDS = ("name", "description", "credits", "licence")
LONGEST_SECONDS = 300
TICK_MS = 50


class NewVoiceDialog(QDialog):
    def __init__(self, parent: QWidget, state: AppState) -> None:
        super().__init__(parent)
        self.setWindowTitle("New voice")
        self._state = state
        self._sessions = state.sessions
        self._recorder: Recorder | None = None
        self._job: Job | None = None
        self._listening = False
        self.made: NewVoice | None = None
        self.title = label()
        self.problem = label(style="problem", wrap=True)
        self.title.setFont(font(1.3, bold=True))
        self.problem.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.pages = QStackedWidget()
        self.speech_page = self._speech_page()
        self.waiting_page = self._waiting_page()
        self.result_page = self._result_page()
        for each in (self.speech_page, self.waiting_page, self.result_page):
            self.pages.addWidget(each)
        parts = (self.title, label(CONSENT, "muted", wrap=True), self.problem, self.pages)
        layout = column(*parts, gap=10, grow=self.pages)
        layout.setContentsMargins(20, 18, 20, 16)
        self.setLayout(layout)
        self.resize(720, 480)
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._tick)
        self._timer.start(TICK_MS)
        self._begin()

    def _speech_page(self) -> QWidget:
        prompts = page("Sentences to read", "\n".join(SENTENCES))
        prompts.setFont(font(1.25))
        self.record = button("", self._record_or_finish, "primary")
        self.choose = button("Choose files…", self._choose_files)
        self.meter = Meter("Microphone level")
        self.elapsed = label(style="muted")
        tools = (self.record, self.choose, self.meter, self.elapsed, button("Cancel", self.reject))
        parts = (label(INVITATION, wrap=True), prompts, row(*tools, grow=self.meter))
        return holder(column(*parts, gap=12, grow=prompts))

    def _waiting_page(self) -> QWidget:
        self.stage = label()
        self.bar = progress_bar("Training progress")
        self.cancel = button("Cancel", self._begin)
        return holder(column(STRETCH, self.stage, self.bar, STRETCH, row(STRETCH, self.cancel)))

    def _result_page(self) -> QWidget:
        self.findings = page("What was found in the recordings")
        self.fields = {name: QLineEdit() for name in FIELDS}
        for name, field in self.fields.items():
            field.setAccessibleName(name.capitalize())
            field.setPlaceholderText("" if name == "name" else "Optional")
        fields = form({name.capitalize(): field for name, field in self.fields.items()})
        self.fields["name"].returnPressed.connect(self._save)
        self.preview = button("Hear a preview", self._preview)
        self.save = button("Save", self._save, "primary")
        tools = row(self.preview, STRETCH, button("Start again", self._begin), self.save)
        return holder(column(fields, self.findings, tools, gap=12, grow=self.findings))

    def _turn_to(self, shown: QWidget, title: str) -> None:
        self.pages.setCurrentWidget(shown)
        self.title.setText(title)
        self._show_problem("")

    def _show_problem(self, problem: str) -> None:
        self.problem.setText(problem)
        self.problem.setVisible(bool(problem))

    def _abandon(self) -> None:
        if self._job:
            self._job.cancel()
        self._job = None
        self._recorder = None
        self._listening = False
        self._sessions.stop()

    def _begin(self, problem: str = "") -> None:
        self._abandon()
        self.record.setText("Record")
        self.choose.setEnabled(True)
        self.elapsed.setText("")
        self._turn_to(self.speech_page, "Make a voice from a minute of speech")
        self._show_problem(problem)
        self.record.setFocus()

    def done(self, result: int) -> None:
        self._timer.stop()
        self._abandon()
        super().done(result)

    def _record_or_finish(self) -> None:
        if self._recorder:
            self._sessions.stop()
        elif self._sessions.wanted:
            self._begin()
        else:
            self._show_problem("")
            self.record.setText("Finish")
            self.choose.setEnabled(False)
            self._listen(Request(SessionKind.CAPTURE))

    def _listen(self, request: Request) -> None:
        self._listening = True
        self._sessions.start(request)

    def _tick(self) -> None:
        sessions = self._sessions
        recorder = self._recorder
        running = sessions.running if sessions.kind is SessionKind.CAPTURE else None
        self.meter.show_level(running.input.snapshot() if running else None)
        if running and not recorder:
            self._recorder = recorder = sessions.record("input")
            self._job = self._state.tasks.start_job(
                lambda _: recorder.gather(), lambda speech: self._train([speech]), self._begin
            )
        elif running and recorder:
            self.elapsed.setText(clock(recorder.seconds))
            self._show_problem(DEAF if running.session.status.deaf else "")
            if recorder.seconds > LONGEST_SECONDS:
                sessions.stop()
        elif self._listening and not sessions.wanted:
            self._listening = False
            self._report_devices()
        if self._job and self.pages.currentWidget() is self.waiting_page:
            self.stage.setText(self._job.stage)
            self.bar.setValue(round(100 * self._job.done))
        self.preview.setText("Stop the preview" if sessions.wanted else "Hear a preview")

    def _report_devices(self) -> None:
        """The window's own message is behind this dialog."""
        notice = self._state.notices.by_topic.get("devices")
        if self.pages.currentWidget() is self.speech_page and not self._recorder:
            self._begin()
        if notice:
            self._show_problem(notice.text)

    def _choose_files(self) -> None:
        if paths := questions.ask_to_open(
            self, "Recordings of one speaker", questions.audio_filter()
        ):
            self._train(paths)

    def _train(self, recordings: Sequence["Recording"]) -> None:
        def work(progress: Progress) -> "NewVoice":
            self._sessions.wait_until_ready(progress)
            progress("Getting ready", 0.0)
            from livevc.training.solo import train_from_speech

            return train_from_speech(recordings, About("new voice"), progress=progress)

        self._recorder = None
        self._turn_to(self.waiting_page, "Making the voice")
        self._job = self._state.tasks.start_job(work, self._show_result, self._begin)

    def _show_result(self, made: "NewVoice") -> None:
        self.made = made
        self._job = None
        findings = made.findings or ["Nothing was found wrong with the recordings."]
        base = f"Its MCD estimate keeps the calibration of its base, {made.voice.about.base}."
        self.findings.setPlainText("\n\n".join([*findings, base]))
        self._turn_to(self.result_page, "Your voice is ready")
        self.fields["name"].setFocus()

    def _preview(self) -> None:
        if self._sessions.wanted:
            self._sessions.stop()
        elif self.made:
            self._listen(
                Request(
                    SessionKind.PREVIEW, self.made.voice, "the new voice", self._state.own_clip.clip
                )
            )

    def _save(self) -> None:
        if not self.made:
            return
        voice = self.made.voice
        library = self._state.library
        texts = {name: field.text().strip() for name, field in self.fields.items()}
        texts["credits"] = f"{texts['credits']} {voice.about.credits}".strip()
        named = replace(voice, about=replace(voice.about, **texts))
        library.add(named, named.name, self.accept, self._show_problem)
