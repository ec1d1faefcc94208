"""The voices that can be chosen by name: shipped with livevc, or installed by the user."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from weakref import WeakValueDictionary

from livevc.errors import LivevcError
from livevc.storage import check_name, check_writable, data_folder, shipped_folder
from livevc.voice.voice import SUFFIX, Voice, read_about, read_voice

DEFAULT_VOICE = "cedar"
PAPERS_VOICE = "classic"

_in_use: WeakValueDictionary[tuple[object, ...], Voice] = WeakValueDictionary()


def _voices_in(folder: Path) -> dict[str, Path]:
    return {path.stem: path for path in sorted(folder.glob(f"[!.]*{SUFFIX}"))}


def shipped_voices() -> dict[str, Path]:
    found = _voices_in(shipped_folder("models"))
    return dict(
        sorted(found.items(), key=lambda item: (item[0] != DEFAULT_VOICE, item[0] == PAPERS_VOICE))
    )


def base_voices() -> list[Voice]:
    """The shipped voices that the encoder was trained for. New ones are built on them."""
    paths = (path for name, path in shipped_voices().items() if name != PAPERS_VOICE)
    return [read_voice(path) for path in paths if not read_about(path).base]


def installed_voices() -> dict[str, Path]:
    return _voices_in(data_folder() / "voices")


def spelling_among(names: Iterable[str], name: str) -> str | None:
    """The one of `names` that is `name`, if need be in another letter case."""
    alike = [each for each in names if each.casefold() == name.casefold()]
    return name if name in alike else next(iter(alike), None)


def voice_files() -> dict[str, Path]:
    """Every voice by name, the default first and the papers' last.

    A user's voice hides one of its name that came with a later release.
    """
    installed = installed_voices()
    shipped = {
        spelling_among(installed, name) or name: path for name, path in shipped_voices().items()
    }
    return dict(sorted((shipped | installed).items(), key=lambda item: item[0] == PAPERS_VOICE))


def find_voice(voice: str | Path) -> Path:
    known = voice_files()
    name = spelling_among(known, voice) if isinstance(voice, str) else None
    if name and (name == voice or not Path(voice).is_file()):
        return known[name]
    if Path(voice).exists() or Path(voice).suffix or len(Path(voice).parts) > 1:
        return Path(voice)
    raise LivevcError(f"There is no voice called {str(voice)!r}; choose from {', '.join(known)}.")


def load_voice(voice: Voice | str | Path = DEFAULT_VOICE) -> Voice:
    """A voice, from its name or its file. While one is in use, loading it again shares it."""
    if isinstance(voice, Voice):
        return voice
    path = find_voice(voice)
    try:
        status = path.stat()
    except (OSError, ValueError):
        return read_voice(path)  # it says what is wrong
    key = path.absolute(), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return _in_use.get(key) or _in_use.setdefault(key, read_voice(path))


def _path_for(name: str) -> Path:
    return data_folder() / "voices" / f"{name}{SUFFIX}"


def _save_as(voice: Voice, name: str, path: Path) -> None:
    replace(voice, about=replace(voice.about, name=name)).save(path)


def check_unused(name: str) -> str:
    if taken := spelling_among(voice_files(), check_name(name)):
        raise LivevcError(f"There is already a voice called “{taken}”; choose another name.")
    return name


def install_voice(voice: Voice, name: str | None = None, overwrite: bool = False) -> Path:
    """Make a voice available by name: its own, unless another is given."""
    name = check_name(name or voice.name)
    installed = spelling_among(installed_voices(), name)
    if not installed and spelling_among(shipped_voices(), name):
        raise LivevcError(f"{name} is the name of a shipped voice; choose another name.")
    path = _path_for(installed or name)
    check_writable(path, overwrite)
    _save_as(voice, path.stem, path)
    return path


def _installed_file(name: str, deed: str) -> Path:
    installed = installed_voices()
    if spelled := spelling_among(installed, name):
        return installed[spelled]
    is_shipped = spelling_among(shipped_voices(), name)
    what = "is shipped with livevc" if is_shipped else "is not installed"
    raise LivevcError(f"The voice {name!r} {what}; only an installed voice can be {deed}.")


def remove_voice(name: str) -> str:
    """Delete an installed voice's file. Returns its name as it was spelled."""
    path = _installed_file(name, "removed")
    try:
        path.unlink()
    except OSError as error:
        raise LivevcError(f"Cannot remove {path}: {error.strerror}.") from error
    return path.stem


def rename_voice(name: str, new_name: str) -> str:
    """Returns the old name as it was spelled."""
    path = _installed_file(name, "renamed")
    if spelling_among(voice_files(), check_name(new_name)) != path.stem:
        check_unused(new_name)
    _save_as(read_voice(path), new_name, path)
    path.rename(_path_for(new_name))
    return path.stem


def export_voice(voice: Voice | str, destination: Path, overwrite: bool = False) -> None:
    check_writable(destination, overwrite)
    load_voice(voice).save(destination)
