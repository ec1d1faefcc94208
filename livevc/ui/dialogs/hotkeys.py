"""The dialog in which the system-wide hotkeys are set."""

from PyQt6.QtGui import QKeySequence
from PyQt6.QtWidgets import QDialog, QKeySequenceEdit, QWidget

from livevc.errors import LivevcError
from livevc.hotkeys.chords import parse_chord
from livevc.ui.state.app_state import AppState
from livevc.ui.state.hotkeys import TITLES
from livevc.ui.widgets import (
    STRETCH,
    ScrollingColumn,
    button,
    column,
    dialog_layout,
    form,
    label,
    row,
)
from livevc.voice.settings import VOICE_KEY

ADVICE = (
    "These keys work while a game or any other program has the focus. Click a box and press the "
    "keys. With push to talk set, nothing goes out unless its key is held."
)


class HotkeysDialog(QDialog):
    def __init__(self, parent: QWidget, state: AppState) -> None:
        super().__init__(parent)
        self.setWindowTitle("Hotkeys")
        self._state = state
        favourites = {VOICE_KEY + name: f"★ {name}" for name in state.library.favourites}
        self._titles = TITLES | favourites
        self.boxes: dict[str, QKeySequenceEdit] = {}
        for action, title in self._titles.items():
            keys = QKeySequence(state.settings.current.keys.get(action, ""))
            self.boxes[action] = box = QKeySequenceEdit(keys)
            box.setMaximumSequenceLength(1)
            box.setClearButtonEnabled(True)
            box.setAccessibleName(title)
        fields = form({self._titles[action]: box for action, box in self.boxes.items()})
        hint = label("Give a voice a star, and it can have a key too.", "muted")
        boxes = ScrollingColumn(column(fields, hint, STRETCH))
        self.problem = label(state.hotkeys.problem, "problem", wrap=True)
        self.save = button("Save", self._save, "primary")
        tools = row(STRETCH, button("Cancel", self.reject), self.save)
        parts = label(ADVICE, wrap=True), boxes, self.problem, tools
        self.setLayout(dialog_layout("Hotkeys", *parts, grow=boxes))
        self.resize(460, 420)
        self.save.setFocus()
        # A key that is pressed to be set must not act.
        state.hotkeys.close()

    def _keys(self) -> dict[str, str]:
        keys: dict[str, str] = {}
        for action, box in self.boxes.items():
            if text := box.keySequence().toString():
                parse_chord(text)
                if text in keys.values():
                    raise LivevcError(
                        f"{text} is set twice; give “{self._titles[action]}” another."
                    )
                keys[action] = text
        return keys

    def _save(self) -> None:
        try:
            self._state.settings.change(keys=self._keys())
        except LivevcError as error:
            self.problem.setText(str(error))
        else:
            self.accept()

    def done(self, result: int) -> None:
        self._state.hotkeys.open()
        super().done(result)
