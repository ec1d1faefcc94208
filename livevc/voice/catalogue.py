"""The voices that can be chosen by name: shipped with livevc, or installed by the user."""

from dataclasses import replace
from pathlib import Path

from livevc.errors import LivevcError
from livevc.storage import check_name, check_writable, data_folder, shipped_folder
from livevc.voice.voice import SUFFIX, Voice, read_voice

DEFAULT_VOICE = "cedar"
PAPERS_VOICE = "classic"


def _voices_in(folder: Path) -> dict[str, Path]:
    return {path.stem: path for path in sorted(folder.glob(f"[!.]*{SUFFIX}"))}


def shipped_voices() -> dict[str, Path]:
    found = _voices_in(shipped_folder("models"))
    return dict(
        sorted(found.items(), key=lambda item: (item[0] != DEFAULT_VOICE, item[0] == PAPERS_VOICE))
    )


def installed_voices() -> dict[str, Path]:
    return _voices_in(data_folder() / "voices")


def voice_files() -> dict[str, Path]:
    """Every voice by name, the default first and the papers' last."""
    found = shipped_voices() | installed_voices()
    return dict(sorted(found.items(), key=lambda item: item[0] == PAPERS_VOICE))


def find_voice(voice: str | Path) -> Path:
    known = voice_files()
    if isinstance(voice, str) and voice in known:
        return known[voice]
    if Path(voice).exists() or Path(voice).suffix or len(Path(voice).parts) > 1:
        return Path(voice)
    raise LivevcError(f"There is no voice called {str(voice)!r}; choose from {', '.join(known)}.")


def load_voice(voice: Voice | str | Path = DEFAULT_VOICE) -> Voice:
    """A voice, from its name or its file."""
    return voice if isinstance(voice, Voice) else read_voice(find_voice(voice))


def install_voice(voice: Voice, name: str | None = None, overwrite: bool = False) -> Path:
    """Make a voice available by name: its own, unless another is given."""
    name = check_name(name or voice.name)
    if name.casefold() in shipped_voices():
        raise LivevcError(f"{name} is the name of a shipped voice; choose another name.")
    path = data_folder() / "voices" / f"{name}{SUFFIX}"
    check_writable(path, overwrite)
    replace(voice, about=replace(voice.about, name=name)).save(path)
    return path


def remove_voice(name: str) -> None:
    """Delete an installed voice's file."""
    installed = installed_voices()
    if name not in installed:
        what = "is shipped with livevc" if name in shipped_voices() else "is not installed"
        raise LivevcError(f"The voice {name!r} {what}; only an installed voice can be removed.")
    try:
        installed[name].unlink()
    except OSError as error:
        raise LivevcError(f"Cannot remove {installed[name]}: {error.strerror}.") from error


def export_voice(name: str, destination: Path, overwrite: bool = False) -> None:
    check_writable(destination, overwrite)
    load_voice(name).save(destination)
