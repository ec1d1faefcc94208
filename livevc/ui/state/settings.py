"""What the window remembers from one run to the next. Mute, bypass and freeze are not in it."""

import json
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from textwrap import shorten
from typing import TypeVar

from livevc.errors import LivevcError
from livevc.storage import atomic_write, check_name, data_folder, locked
from livevc.stream.controls import Controls
from livevc.voice.catalogue import DEFAULT_VOICE
from livevc.voice.damaged import set_aside

VERSION = 1
THEMES = ("system", "light", "dark")
BLOCKS = (0, 64, 128, 256, 512, 1024)
FIRST_PROFILE = "Me"
MOST_FAULT_LETTERS = 300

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
    controls: dict[str, Controls] = field(default_factory=dict)  # by voice

    def __post_init__(self) -> None:
        for each in fields(self):
            if each.type in (str, int, bool) and type(getattr(self, each.name)) is not each.type:
                raise ValueError(f"{each.name} cannot be {getattr(self, each.name)!r}")
        for name, choices in (("theme", THEMES), ("block", BLOCKS)):
            if getattr(self, name) not in choices:
                raise ValueError(f"{name} must be one of {', '.join(map(str, choices))}")
        check_name(self.profile)

    def save(self) -> None:
        # It is all ASCII, so an editor that saves in a Windows code page changes nothing.
        text = json.dumps({"version": VERSION} | asdict(self), indent=2)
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
        settings.controls[voice] = _with_usable(Controls(), values, voice, faults)
    return settings, faults


def save_changes(before: Settings, after: Settings) -> None:
    """Write only what differs, since another copy of livevc may have changed the rest."""
    with locked("settings"):
        stored = load_settings()[0] if settings_path().exists() else after
        changes = {
            name: each for name, each in vars(after).items() if each != getattr(before, name)
        }
        turned = after.controls.items() - before.controls.items()
        changes["controls"] = stored.controls | dict(turned)
        replace(stored, **changes).save()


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
