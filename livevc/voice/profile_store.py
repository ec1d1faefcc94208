"""The profiles that are kept by name, each with the save before it."""

from dataclasses import replace
from pathlib import Path

from livevc.errors import LivevcError
from livevc.storage import atomic_write, check_name, locked
from livevc.voice.damaged import is_damage, set_aside
from livevc.voice.profile import SUFFIX, Profile, load_profile, profile_folder

SAVE_SECONDS = 60  # between the saves of a live session


def profile_names() -> list[str]:
    return sorted((path.stem for path in profile_folder().glob(f"[!.]*{SUFFIX}")), key=str.casefold)


def profile_path(name: str) -> Path:
    return profile_folder() / f"{check_name(name)}{SUFFIX}"


def _previous(path: Path) -> Path:
    return path.with_name(f"{path.name}.previous")


def _learned(profile: Profile) -> dict[str, float]:
    return {voice: each.seconds for voice, each in profile.adaptations.items()}


class ProfileFile:
    """The file of a profile in use, which another copy of livevc may be saving too."""

    def __init__(self, path: Path, opened: Profile) -> None:
        self.path = path
        self._saved = _learned(opened)

    def save(self, profile: Profile) -> None:
        """Write what is new since the last save, atomically, and keep what was there beside it."""
        learned = _learned(profile)
        if learned == self._saved and self.path.exists():
            return
        with locked("profiles"):
            if stored := self._stored():
                with atomic_write(_previous(self.path)) as partial:
                    partial.write_bytes(self.path.read_bytes())
                profile = self._merged(profile, stored)
            profile.save(self.path)
        self._saved = learned

    def _stored(self) -> Profile | None:
        try:
            return load_profile(self.path) if self.path.exists() else None
        except LivevcError as error:
            if not is_damage(error):
                raise
            set_aside(self.path)
            return None

    def _merged(self, ours: Profile, stored: Profile) -> Profile:
        """Where the other copy has saved more speech for a voice, that stays."""
        theirs = {
            voice: each
            for voice, each in stored.adaptations.items()
            if each.seconds != self._saved.get(voice)
            and each.seconds > _learned(ours).get(voice, 0.0)
        }
        # Otherwise ours alone hold, so that a reset forgets the speaker.
        likenesses = (stored.likenesses if theirs else {}) | ours.likenesses
        return replace(ours, adaptations=ours.adaptations | theirs, likenesses=likenesses)


def load_or_recover(path: Path) -> tuple[Profile, str | None]:
    """The profile, or the save before it if it is damaged, and what the user should know of that.

    If neither can be read it raises, and moves nothing: the file may not be a profile at all.
    """
    try:
        return load_profile(path), None
    except LivevcError as error:
        if not is_damage(error):
            raise
        try:
            profile = load_profile(_previous(path))
        except LivevcError:
            raise error from error.__cause__
    with locked("profiles"):
        kept = set_aside(path)
        profile.save(path)
    return profile, _damage_report(path, "it goes on from the save before", kept)


def _damage_report(path: Path, outcome: str, kept: Path) -> str:
    return f"The profile “{path.stem}” was damaged, so {outcome}. It is kept as {kept}."


def open_profile(name: str) -> tuple[Profile, str | None]:
    """As `load_or_recover`, but a profile that is absent or past recovery starts afresh."""
    path = profile_path(name)
    problem = None
    if not path.exists() and _previous(path).exists():
        _previous(path).replace(path)
    if path.exists():
        try:
            return load_or_recover(path)
        except LivevcError as error:
            if not is_damage(error):
                raise
        kept = [set_aside(each) for each in (path, _previous(path)) if each.exists()]
        problem = _damage_report(path, "it starts afresh", kept[0])
    Profile().save(path)
    return Profile(), problem


def check_unused(name: str, renaming: str | None = None) -> str:
    # Many disks do not tell upper case from lower.
    others = {each.casefold() for each in profile_names() if each != renaming}
    if check_name(name).casefold() in others:
        raise LivevcError(f"There is already a profile called “{name}”; choose another name.")
    return name


def rename_profile(name: str, new_name: str) -> None:
    old, new = profile_path(name), profile_path(check_unused(new_name, renaming=name))
    old.replace(new)
    if _previous(old).exists():
        _previous(old).replace(_previous(new))


def delete_profile(name: str) -> None:
    for path in (_previous(profile_path(name)), profile_path(name)):
        path.unlink(missing_ok=True)
