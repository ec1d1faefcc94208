"""Where livevc keeps things, and the one way it writes a file."""

import os
import re
import secrets
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import platformdirs

from livevc.errors import LivevcError

LOCK_SECONDS = 20
BUSY_TRIES, BUSY_SECONDS = 20, 0.1  # a virus scanner or an indexer soon lets go of a file
UNSAFE_NAME = re.compile(r'[<>:"/\\|?*]|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)', re.IGNORECASE)

# For each file that could not be replaced, where its newest version is kept instead.
_kept_beside: dict[Path, Path] = {}


def data_folder() -> Path:
    """Holds profiles, installed voices and settings. LIVEVC_HOME moves it."""
    return Path(os.environ.get("LIVEVC_HOME") or platformdirs.user_data_dir("livevc", False))


def cache_folder() -> Path:
    """Holds only what can be made again."""
    return platformdirs.user_cache_path("livevc", False)


def shipped_folder(name: str) -> Path:
    """`models` or `assets`: a wheel carries them inside the package, and a checkout beside it."""
    package = Path(__file__).parent
    return package / name if (package / name).is_dir() else package.parent / name


def real_path(path: Path) -> Path:
    """Where the links on the way lead."""
    return Path(os.path.realpath(path))  # Path.resolve raises on a loop of links


def _check_replaceable(path: Path) -> None:
    if path.is_dir():
        raise LivevcError(f"{path} is a folder; name a file.")
    if path.exists() and not path.is_file():
        raise LivevcError(f"{path} is a device or a pipe; name a file.")


def check_writable(path: Path, overwrite: bool) -> None:
    """Refuse, before any long work, a file that could not or may not be written."""
    _check_replaceable(path)
    if path.exists() and not overwrite:
        raise LivevcError(f"{path} already exists; pass --overwrite to replace it.")
    folder = next(parent for parent in real_path(path).parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise LivevcError(f"Cannot write in {folder}; choose another place.")


def _move_over(draft: Path, path: Path) -> None:
    """Windows refuses while another program has the file open."""
    for tries_left in reversed(range(BUSY_TRIES)):
        try:
            draft.replace(path)
            break
        except PermissionError:
            if not (tries_left and path.exists()):
                raise
            time.sleep(BUSY_SECONDS)


def _keep_beside(draft: Path, path: Path) -> Path:
    names = (path.with_stem(f"{path.stem} ({number})") for number in count(2))
    kept = _kept_beside.get(path) or next(name for name in names if not name.exists())
    draft.replace(kept)
    _kept_beside[path] = kept
    return kept


def replace_file(draft: Path, path: Path) -> None:
    """Move `draft` to where `path` leads, with the permissions and owner of the file there.

    If that file cannot be replaced, the error says where the draft is kept.
    """
    path = real_path(path)
    if path.exists():
        old = path.stat()
        if hasattr(os, "chown"):
            with suppress(OSError):  # only root can give a file away
                os.chown(draft, -1, old.st_gid)
                os.chown(draft, old.st_uid, -1)
        with suppress(PermissionError):  # some disks have no permissions
            draft.chmod(stat.S_IMODE(old.st_mode))
    try:
        _move_over(draft, path)
    except PermissionError as error:
        raise LivevcError(
            f"Cannot replace {path}, which another program may have open. "
            f"The new one is kept as {_keep_beside(draft, path).name}."
        ) from error


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` only if the block succeeds."""
    try:
        _check_replaceable(path)
        draft = real_path(path).parent / f".livevc-{secrets.token_hex(6)}{path.suffix}"
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            if path.exists():
                draft.touch(0o600)  # the old file may be private
            yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            replace_file(draft, path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise LivevcError(f"Cannot write {path}: {error.strerror or error}.") from error


@contextmanager
def locked(topic: str) -> Iterator[None]:
    """Keeps the user's other copies of livevc out. The lock goes with a copy that is killed."""
    from filelock import FileLock  # slow to load, and most commands need none of it

    try:
        lock = FileLock(cache_folder() / f"{topic}.lock").acquire(LOCK_SECONDS)
    except OSError as error:
        raise LivevcError(
            f"Cannot lock the {topic} ({error}); close other copies of livevc."
        ) from error
    with lock:
        yield


def check_name(name: str) -> str:
    """A voice's or a profile's name, which must do as a file's name on every system."""
    unsafe = UNSAFE_NAME.search(name) or not name.isprintable()
    if unsafe or name != name.strip(" .") or not 0 < len(name) <= 60:
        raise LivevcError(f"{name!r} cannot be a name; use up to 60 letters, digits and spaces.")
    return name
