"""The voice designer: invent a voice or blend two, and hear it while speaking."""

import secrets
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PyQt6.QtWidgets import QDialog, QLineEdit, QStackedWidget, QWidget

import livevc
from livevc.design.traits import TRAITS, Traits
from livevc.progress import Progress
from livevc.ui.portrait import Portrait
from livevc.ui.sliders import Slider, SliderSpec
from livevc.ui.state.app_state import AppState
from livevc.ui.state.running_session import Request, SessionKind
from livevc.ui.widgets import (
    STRETCH,
    button,
    chooser,
    column,
    dialog_layout,
    holder,
    label,
    offer,
    row,
    switch,
)
from livevc.voice.voice import Voice

SLIDERS = {
    "pitch": SliderSpec("Deep to high", 1, "{:.0f} Hz", "The voice's usual pitch."),
    "size": SliderSpec("Small to large", 100, "{:+.0%}", "How large a person it sounds like."),
    "brightness": SliderSpec("Dark to bright", 100, "{:+.0%}", "How strong its treble is."),
    "breath": SliderSpec("Clear to breathy", 100, "{:+.0%}", "How much air is in it."),
}
SHARE = SliderSpec("The second voice's share", 100, "{:.0%}", "0 is the first voice alone.")
DICE_SEEDS = 100_000  # short enough to tell a friend


class DesignerDialog(QDialog):
    def __init__(self, parent: QWidget, state: AppState) -> None:
        super().__init__(parent)
        self.setWindowTitle("Design a voice")
        self._state = state
        self._sessions = sessions = state.sessions
        self.voice: Voice | None = None
        self.traits = Traits.drawn(secrets.randbelow(DICE_SEEDS))
        self._share = 0.5
        self._is_making = self._is_stale = False
        self.modes = [
            switch(text, partial(self._turn_to, page))
            for page, text in enumerate(("Invent", "Blend"))
        ]
        self.pages = QStackedWidget()
        self.pages.addWidget(self._invent_page())
        self.pages.addWidget(self._blend_page())
        self.portrait = Portrait(120)
        self.about = label(style="muted", wrap=True)
        self.about.setFixedWidth(120)
        self.speak = switch("Hear it as I speak", self._speak, tip="Only you hear it, not a call.")
        self.preview = switch("Preview", self._preview)
        self.name = QLineEdit()
        self.name.setPlaceholderText("A name for it")
        self.name.setAccessibleName("Name")
        self.name.returnPressed.connect(self._save)
        self.save = button("Save", self._save, "primary")
        self.problem = label(style="problem", wrap=True)
        body = row(column(self.portrait, self.about, STRETCH), self.pages, gap=20, grow=self.pages)
        tools = self.speak, self.preview, self.name, button("Cancel", self.reject), self.save
        parts = row(*self.modes, STRETCH, gap=6), body, self.problem, row(*tools, grow=self.name)
        self.setLayout(dialog_layout("Design a voice", *parts, grow=body))
        self.resize(620, 340)
        self._was_live = bool(sessions.wanted and sessions.wanted.kind is SessionKind.LIVE)
        self._will_speak = self._was_live
        sessions.stop()
        sessions.changed.connect(self._show_sessions)
        state.notices.changed.connect(self._show_sessions)
        self._turn_to(0)

    def _invent_page(self) -> QWidget:
        self.sliders = {
            name: Slider(spec, TRAITS[name], partial(self._move, name))
            for name, spec in SLIDERS.items()
        }
        self.dice = button("⚄  Roll the dice", self._roll, tip="Another voice altogether.")
        groups = (slider.group for slider in self.sliders.values())
        return holder(column(*groups, row(self.dice, STRETCH), STRETCH))

    def _blend_page(self) -> QWidget:
        library = self._state.library
        names = [name for name, voice in library.voices.items() if voice.encoder.hidden_units]
        first = library.name if library.name in names else next(iter(names), None)
        second = next((name for name in reversed(names) if name != first), first)
        self.parents = [chooser(f"{n} voice", lambda _: self._make()) for n in ("First", "Second")]
        for box, chosen in zip(self.parents, (first, second), strict=True):
            offer(box, {name: name for name in names}, chosen)
        self.share = Slider(SHARE, (0, 1), self._move_share)
        return holder(column(row(*self.parents), self.share.group, STRETCH, gap=14))

    def _turn_to(self, page: int, _checked: bool = True) -> None:
        self.pages.setCurrentIndex(page)
        for number, mode in enumerate(self.modes):
            mode.setChecked(number == page)
        self._make()

    def _move(self, name: str, value: float) -> None:
        self.traits = replace(self.traits, **{name: value})  # type: ignore[arg-type]
        self._make()

    def _move_share(self, share: float) -> None:
        self._share = share
        self._make()

    def _roll(self) -> None:
        self.traits = Traits.drawn(secrets.randbelow(DICE_SEEDS))
        self._make()

    def _recipe(self) -> Callable[[], Voice]:
        library, traits, share = self._state.library, self.traits, self._share
        if not self.pages.currentIndex():
            return lambda: livevc.invent(traits)
        first, second = (library.tuned(box.currentData()) for box in self.parents)
        return lambda: livevc.blend(first, second, share)

    def _make(self) -> None:
        """One at a time, so that dragging a slider makes only the voices that can be heard."""
        for name, slider in self.sliders.items():
            slider.show_value(getattr(self.traits, name))
        self.share.show_value(self._share)
        self._is_stale = self._is_making
        if not self._is_making:
            recipe = self._recipe()

            def work(progress: Progress) -> Voice:
                self._sessions.wait_until_ready(progress)
                return recipe()

            self._is_making = True
            self.save.setEnabled(False)
            self._job = self._state.tasks.start_job(work, self._made, partial(self._made, None))

    def _made(self, voice: Voice | None, problem: str = "") -> None:
        self._is_making = False
        self.voice = voice
        self.problem.setText(problem)
        self.portrait.show_timbre(voice.timbre if voice else None)
        self.about.setText(voice.about.description if voice else "")
        self.save.setEnabled(bool(voice))
        if voice:
            self._sessions.try_voice(voice)
        if self._will_speak:
            self._speak(True)
        if self._is_stale:
            self._make()

    def _play(self, on: bool, kind: SessionKind) -> None:
        self._will_speak = False
        if on and self.voice:
            clip = self._state.own_clip.clip
            self._sessions.start(Request(kind, self.voice, "the new voice", clip))
        else:
            self._sessions.stop()

    def _speak(self, on: bool) -> None:
        self._play(on, SessionKind.DESIGN)

    def _preview(self, on: bool) -> None:
        self._play(on, SessionKind.PREVIEW)

    def _show_sessions(self) -> None:
        kind = self._sessions.wanted and self._sessions.wanted.kind
        self.speak.setChecked(kind is SessionKind.DESIGN)
        self.preview.setChecked(kind is SessionKind.PREVIEW)
        # The window's own message is behind this dialog.
        if notice := self._state.notices.by_topic.get("devices"):
            self.problem.setText(notice.text)

    def _save(self) -> None:
        if self.voice and self.save.isEnabled():
            name = self.name.text().strip()
            self._state.library.add(self.voice, name, self.accept, self.problem.setText)

    def done(self, result: int) -> None:
        self._job.cancel()
        if self._was_live:
            self._sessions.start(Request(SessionKind.LIVE))
        else:
            self._sessions.stop()
        super().done(result)
