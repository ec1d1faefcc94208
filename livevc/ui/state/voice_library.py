"""The voices that the window offers, which one is chosen, and its controls."""

from collections.abc import Callable
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from PyQt6.QtCore import QObject, pyqtSignal

from livevc.errors import LivevcError
from livevc.stream.controls import Controls
from livevc.ui.state.background_tasks import Tasks
from livevc.ui.state.notices import Notice, Notices
from livevc.ui.state.settings_store import SettingsStore
from livevc.voice import catalogue
from livevc.voice.damaged import is_damage, set_aside
from livevc.voice.voice import Voice, read_voice


def _read_all() -> tuple[dict[str, Voice], set[str], list[str]]:
    """The voices by name, the names of the user's own, and what is wrong with the others."""
    voices = {}
    problems = []
    installed = catalogue.installed_voices()
    for name, path in catalogue.voice_files().items():
        try:
            voices[name] = read_voice(path)
        except LivevcError as error:
            if not is_damage(error):
                problems.append(str(error))
            elif name in installed:
                problems.append(
                    f"The voice “{name}” is damaged; add it again from its file. "
                    f"The damaged copy is kept as {set_aside(path)}."
                )
            else:
                problems.append(f"The voice “{name}” is damaged; install livevc again.")
    return voices, set(installed), problems


def _identity(voice: Voice) -> tuple[object, ...]:
    """Tells voices apart whatever they are called. Those made on one base share its model."""
    return voice.fingerprint, voice.timbre.target_mean.tobytes(), replace(voice.about, name="")


def _install_file(path: Path, known: dict[str, Voice]) -> str:
    """Install a voice under a free name, unless it is here already, and return its name."""
    voice = read_voice(path)
    for name, other in known.items():
        if _identity(other) == _identity(voice):
            return name
    taken = {name.casefold() for name in catalogue.voice_files()}
    names = (path.stem if number == 1 else f"{path.stem} {number}" for number in count(1))
    return catalogue.install_voice(voice, next(n for n in names if n.casefold() not in taken)).stem


class VoiceLibrary(QObject):
    listed = pyqtSignal()
    chosen = pyqtSignal()
    controls_changed = pyqtSignal()

    def __init__(self, tasks: Tasks, notices: Notices, settings: SettingsStore) -> None:
        super().__init__()
        self._tasks = tasks
        self._notices = notices
        self._settings = settings
        self.voices: dict[str, Voice] = {}
        self.installed: set[str] = set()
        self.name = ""

    @property
    def voice(self) -> Voice | None:
        return self.voices.get(self.name)

    def controls_for(self, name: str) -> Controls:
        return self._settings.current.controls.get(name, Controls())

    @property
    def controls(self) -> Controls:
        return self.controls_for(self.name)

    def set_controls(self, **changes: Any) -> None:
        changed = {self.name: replace(self.controls, **changes)}
        self._settings.change(controls=self._settings.current.controls | changed)
        self.controls_changed.emit()

    def choose(self, name: str) -> None:
        if name != self.name:
            self._settings.change(voice=name)
            self._select(name)

    def _select(self, name: str) -> None:
        self.name = name
        self.chosen.emit()
        self.controls_changed.emit()

    def reload(self, choose: str | None = None) -> None:
        """Read the voices again, and perhaps choose a new one."""
        if choose:
            self._settings.change(voice=choose)
        self._tasks.run(_read_all, self._list)

    def _list(self, found: tuple[dict[str, Voice], set[str], list[str]]) -> None:
        self.voices, self.installed, problems = found
        if not self.voices:
            problems.append("No voice can be used; open a voice file, or install livevc again.")
        self._notices.show("voices", Notice(" ".join(problems)) if problems else None)
        wanted = self._settings.current.voice
        self.listed.emit()
        self._select(wanted if wanted in self.voices else next(iter(self.voices), ""))

    def _change(self, work: Callable[[], str | None]) -> None:
        self._tasks.run(work, self.reload, lambda text: self._notices.show("voices", Notice(text)))

    def install(self, path: Path) -> None:
        self._change(lambda: _install_file(path, self.voices))

    def remove(self, name: str) -> None:
        self._change(lambda: catalogue.remove_voice(name))

    def export(self, name: str, path: Path) -> None:
        self._tasks.run(
            lambda: catalogue.export_voice(name, path, overwrite=True),
            lambda _: self._notices.show("saved", Notice(f"Saved the voice as {path}.", "info")),
        )
