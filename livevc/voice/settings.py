"""What the window remembers from one run to the next. Mute, bypass and freeze are not in it."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from textwrap import shorten
from typing import Any, TypeVar

from livevc.errors import LivevcError
from livevc.storage import atomic_write, check_name, data_folder, locked
from livevc.voice.catalogue import DEFAULT_VOICE
from livevc.voice.controls import ROOM, Controls, check_monitor_level
from livevc.voice.damaged import set_aside

VERSION = 2
THEMES = ("system", "light", "dark")
BLOCKS = (0, 64, 128, 256, 512, 1024)
FIRST_PROFILE = "Me"
MOST_FAULT_LETTERS = 300
LARGEST_SIZE = 1 << 15
VOICE_KEY = "voice:"
BY_NAME = ("keys", "controls")

Values = TypeVar("Values", "Settings", Controls)


@dataclass
class Settings:
    voice: str = DEFAULT_VOICE
    profile: str = FIRST_PROFILE
    # Devices by label. Empty is the system's default, and for the monitor, none.
    input: str = ""
    output: str = ""
    monitor: str = ""
    virtual_mic: bool = False  # in place of the output
    block: int = 0  # samples in a device's buffer; 0 is automatic
    theme: str = "system"
    details: bool = False
    only_me: bool = False
    gate: float = Controls.gate
    delay: str = Controls.delay
    monitor_level: float = 0.0
    starts_at_launch: bool = False
    width: int = 1280
    height: int = 760
    compact: bool = False
    on_top: bool = False  # of the compact window
    adaptation_folded: bool = False
    favourites: list[str] = field(default_factory=list)
    # Hotkeys as Qt writes them, by the action, or by VOICE_KEY and a favourite's name.
    keys: dict[str, str] = field(default_factory=dict)
    # By voice, in place of its own tuning. Their gate and delay are not used.
    controls: dict[str, Controls] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for each in fields(self):
            if each.type in (str, int, bool) and type(getattr(self, each.name)) is not each.type:
                raise ValueError(f"{each.name} cannot be {getattr(self, each.name)!r}")
        for name, choices in (("theme", THEMES), ("block", BLOCKS)):
            if getattr(self, name) not in choices:
                raise ValueError(f"{name} must be one of {', '.join(map(str, choices))}")
        check_name(self.profile)
        Controls(**self.room)
        check_monitor_level(self.monitor_level)
        if not (0 < self.width < LARGEST_SIZE and 0 < self.height < LARGEST_SIZE):
            raise ValueError("no window has that size")
        if not (isinstance(self.favourites, list) and isinstance(self.keys, dict)) or not all(
            isinstance(each, str) for each in [*self.favourites, *self.keys.values()]
        ):
            raise ValueError("favourites and keys must hold text")

    @property
    def room(self) -> dict[str, Any]:
        """The controls that stay when the voice changes."""
        return {name: getattr(self, name) for name in ROOM}

    def after_renaming(self, old: str, new: str | None) -> dict[str, Any]:
        """The changes when a voice gets another name or, for None, is removed."""

        def moved(by_name: dict[str, Any], prefix: str = "") -> dict[str, Any]:
            gone = {prefix + old, prefix + (new or old)}
            kept = {name: each for name, each in by_name.items() if name not in gone}
            has_heir = new and prefix + old in by_name
            return kept | ({f"{prefix}{new}": by_name[prefix + old]} if has_heir else {})

        return {
            "voice": (new or DEFAULT_VOICE) if self.voice == old else self.voice,
            "favourites": list(moved(dict.fromkeys(self.favourites))),
            "keys": moved(self.keys, VOICE_KEY),
            "controls": moved(self.controls),
        }

    def save(self) -> None:
        # It is all ASCII, so an editor that saves in a Windows code page changes nothing.
        tunings = {voice: controls.tuning for voice, controls in self.controls.items()}
        text = json.dumps({"version": VERSION} | asdict(self) | {"controls": tunings}, indent=2)
        with atomic_write(settings_path()) as partial:
            partial.write_text(text + "\n", encoding="utf-8")


def settings_path() -> Path:
    return data_folder() / "settings.json"


def _with_usable(defaults: Values, stored: object, where: str, faults: list[str]) -> Values:
    """`defaults`, with each stored value that it accepts. The others are added to `faults`."""
    if not isinstance(stored, dict):
        faults.append(f"{where}: {json.dumps(stored)}")
        return defaults
    for name, value in stored.items():
        try:
            defaults = replace(defaults, **{name: value})
        except (ValueError, TypeError):
            faults.append(f"{where} {name}: {json.dumps(value, ensure_ascii=False)}".strip())
    return defaults


def _number(text: str) -> float:
    """To JSON, 256.0 is 256."""
    value = float(text)
    return int(value) if value.is_integer() else value


def read_settings(path: Path) -> tuple[Settings, list[str]]:
    """The settings, and the values in the file that could not be used."""
    # Given bytes, json takes UTF-8, UTF-16 and their byte order marks.
    stored = json.loads(path.read_bytes(), parse_float=_number)
    if not isinstance(stored, dict):
        raise ValueError("they are not a JSON object")
    faults: list[str] = []
    version = stored.pop("version", VERSION)
    if not isinstance(version, int | float):
        faults.append(f"version: {json.dumps(version)}")
    elif version > VERSION:
        raise ValueError("they are from a newer livevc")
    by_voice = stored.pop("controls", {})
    if not isinstance(by_voice, dict):
        faults.append(f"controls: {json.dumps(by_voice)}")
        by_voice = {}
    known = {each.name: stored[each.name] for each in fields(Settings) if each.name in stored}
    settings = _with_usable(Settings(), known, "", faults)
    for voice, values in by_voice.items():
        controls = _with_usable(Controls(), values, voice, faults)
        settings.controls[voice] = Controls(**controls.tuning)
        # In version 1 each voice had a gate and a delay.
        if voice == settings.voice:
            room = {name: getattr(controls, name) for name in ROOM if name not in stored}
            settings = replace(settings, **room)
    return settings, faults


def save_changes(before: Settings, after: Settings) -> None:
    """Write only what differs, since another copy of livevc may have changed the rest."""
    with locked("settings"):
        stored = load_settings()[0] if settings_path().exists() else after
        changes = {
            name: each for name, each in vars(after).items() if each != getattr(before, name)
        }
        for name in BY_NAME:
            old, new, theirs = (getattr(each, name) for each in (before, after, stored))
            kept = {key: each for key, each in theirs.items() if key in new or key not in old}
            changes[name] = kept | dict(new.items() - old.items())
        replace(stored, **changes).save()


def rename_stored_voice(old: str, new: str | None) -> None:
    """So that a voice's controls and key follow it or, for None, go with it."""
    # Settings that cannot be read are left for the window to report.
    with locked("settings"), suppress(OSError, ValueError, RecursionError):
        settings, faults = read_settings(settings_path())
        if not faults:
            replace(settings, **settings.after_renaming(old, new)).save()


def load_settings() -> tuple[Settings, str | None]:
    """The settings, and what the user should know if any of them had to be reset."""
    try:
        settings, faults = read_settings(settings_path())
    except (FileNotFoundError, NotADirectoryError):
        return Settings(), None
    except (OSError, ValueError, RecursionError) as error:
        settings = Settings()
        faults = []
        cause = str(error).rstrip(".")
        problem = f"The settings could not be read ({cause}). Check your devices and controls."
    else:
        if not faults:
            return settings, None
        listed = shorten("; ".join(faults), MOST_FAULT_LETTERS, placeholder="…")
        problem = f"Only these settings were reset, as they cannot be used: {listed}."
    try:
        problem += f" The old file is kept as {set_aside(settings_path())}."
        if faults:
            settings.save()
    except LivevcError as error:
        problem += f" {error}"
    return settings, problem
