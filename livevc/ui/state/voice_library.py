"""The voices that the window offers, which one is chosen, and its controls."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

from PyQt6.QtCore import QObject, pyqtSignal

from livevc.errors import LivevcError
from livevc.ui.state.background_tasks import Tasks, ignore
from livevc.ui.state.notices import Notice, Notices
from livevc.ui.state.settings_store import SettingsStore
from livevc.voice import catalogue
from livevc.voice.controls import ROOM, Controls
from livevc.voice.damaged import is_damage, set_aside
from livevc.voice.voice import Voice, read_voice

LONGEST_STEM = 56  # a number must fit after it


def _read_all() -> tuple[dict[str, Voice], set[str], list[str]]:
    """The voices by name, the names of the user's own, and what is wrong with the others."""
    voices = {}
    problems = []
    installed = catalogue.installed_voices()
    for name, path in catalogue.voice_files().items():
        try:
            voices[name] = catalogue.load_voice(path)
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
    mean = voice.timbre.target_mean.tobytes()
    return voice.fingerprint, mean, voice.tuning, replace(voice.about, name="")


def _free_name(name: str) -> str:
    taken = catalogue.voice_files()
    names = (name if number == 1 else f"{name[:LONGEST_STEM]} {number}" for number in count(1))
    return next(each for each in names if not catalogue.spelling_among(taken, each))


def _install_file(path: Path, known: dict[str, Voice]) -> str:
    """Install a voice under a free name, unless it is here already, and return its name."""
    voice = read_voice(path)
    for name, other in known.items():
        if _identity(other) == _identity(voice):
            return name
    return catalogue.install_voice(voice, _free_name(path.stem)).stem


class VoiceLibrary(QObject):
    listed = pyqtSignal()
    chosen = pyqtSignal()
    starred = pyqtSignal()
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

    @property
    def live_names(self) -> list[str]:
        return [name for name, voice in self.voices.items() if not voice.files_only]

    @property
    def favourites(self) -> list[str]:
        return self._settings.current.favourites

    def toggle_favourite(self, name: str) -> None:
        """Its key goes with its star."""
        if name in self.favourites:
            without = self._settings.current.after_renaming(name, None)
            self._settings.change(favourites=without["favourites"], keys=without["keys"])
        else:
            self._settings.change(favourites=[*self.favourites, name])
        self.starred.emit()

    def controls_for(self, name: str) -> Controls:
        """The voice's tuning as the user left it, and the room's gate and delay."""
        settings = self._settings.current
        own = self.voices[name].tuning if name in self.voices else Controls()
        return replace(settings.controls.get(name, own), **settings.room)

    @property
    def controls(self) -> Controls:
        return self.controls_for(self.name)

    def tuned(self, name: str) -> Voice:
        return replace(self.voices[name], tuning=Controls(**self.controls_for(name).tuning))

    def set_controls(self, **changes: Any) -> None:
        controls = replace(self.controls, **changes)
        tunings = self._settings.current.controls | {self.name: Controls(**controls.tuning)}
        self._settings.change(controls=tunings, **{name: getattr(controls, name) for name in ROOM})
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
        wanted = catalogue.spelling_among(self.voices, self._settings.current.voice)
        self.listed.emit()
        self._select(wanted or next(iter(self.voices), ""))

    def _complain(self, problem: str) -> None:
        self._notices.show("voices", Notice(problem))

    def install(self, path: Path) -> None:
        self._tasks.run(lambda: _install_file(path, self.voices), self.reload, self._complain)

    def add(
        self, voice: Voice, name: str, done: Callable[[], Any], failed: Callable[[str], Any]
    ) -> None:
        """Install a voice under a name that is new, and choose it."""

        def install() -> None:
            if not name:
                raise LivevcError("Give the voice a name.")
            catalogue.install_voice(voice, catalogue.check_unused(name))

        def installed(_result: None) -> None:
            self._settings.change(**self._settings.current.after_renaming(name, None))
            self.reload(choose=name)
            done()

        self._tasks.run(install, installed, failed)

    def save_as(self, name: str) -> None:
        """The chosen voice, with its controls as its own tuning."""
        self.add(self.tuned(self.name), name, ignore, self._complain)

    def duplicate(self) -> None:
        self.save_as(_free_name(self.name))

    def _rename(self, work: Callable[[], str], new: str | None) -> None:
        def renamed(old: str) -> None:
            self._settings.change(**self._settings.current.after_renaming(old, new))
            self.reload()

        self._tasks.run(work, renamed, self._complain)

    def rename(self, name: str) -> None:
        if name != self.name:
            self._rename(partial(catalogue.rename_voice, self.name, name), name)

    def remove(self, name: str) -> None:
        self._rename(partial(catalogue.remove_voice, name), None)

    def export(self, path: Path) -> None:
        """The chosen voice, with its controls."""
        self._tasks.run(
            partial(catalogue.export_voice, self.tuned(self.name), path, overwrite=True),
            lambda _: self._notices.show("saved", Notice(f"Saved the voice as {path}.", "info")),
        )
