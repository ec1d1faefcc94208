"""The questions that the window asks."""

from pathlib import Path

from PyQt6.QtCore import QDir, Qt
from PyQt6.QtWidgets import QFileDialog, QInputDialog, QMessageBox, QWidget

from livevc.voice import profile, voice

WAV = "WAV (*.wav)"
VOICES = f"Voices (*{voice.SUFFIX})"
PROFILES = f"Profiles (*{profile.SUFFIX})"


def audio_filter() -> str:
    from livevc.audio.files import READABLE  # FFmpeg need not load before the first paint

    return f"Audio and video ({' '.join(f'*{suffix}' for suffix in sorted(READABLE))})"


def ask_to_open(parent: QWidget, title: str, kinds: str) -> list[Path]:
    names, _ = QFileDialog.getOpenFileNames(parent, title, QDir.homePath(), f"{kinds};;All (*)")
    return [Path(name) for name in names]


def ask_to_save(parent: QWidget, title: str, suggestion: Path, kinds: str) -> Path | None:
    """The dialog itself asks before a file is replaced. A bare suggestion is in the home folder."""
    dialog = QFileDialog(parent, title, str(Path.home() / suggestion), kinds)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suggestion.suffix)
    chosen = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    return chosen


def ask_for_name(
    parent: QWidget, title: str, name: str = "", prompt: str = "The speaker's name:"
) -> str | None:
    text, accepted = QInputDialog.getText(parent, title, prompt, text=name)
    return text.strip() if accepted else None


def confirm(parent: QWidget, verb: str, question: str) -> bool:
    box = QMessageBox(parent)
    box.setWindowTitle(verb)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(question)
    yes = box.addButton(verb, QMessageBox.ButtonRole.DestructiveRole)
    box.setDefaultButton(box.addButton("Cancel", QMessageBox.ButtonRole.RejectRole))
    box.exec()
    box.deleteLater()
    return box.clickedButton() is yes
