"""Making a speaker's profile from audio files."""

from collections.abc import Sequence
from pathlib import Path

from livevc.audio.files import find_recordings
from livevc.errors import LivevcError
from livevc.files.offline import converter_for
from livevc.files.single_file import open_recording
from livevc.progress import Progress, quiet, track
from livevc.voice.profile import Profile
from livevc.voice.voice import Voice


def files_among(paths: Sequence[Path]) -> list[Path]:
    """The files, with each folder replaced by its recordings."""
    return [each for path in paths for each in (find_recordings(path) if path.is_dir() else [path])]


def adapt_to_files(
    paths: Sequence[Path], voice: Voice, profile: Profile, progress: Progress = quiet
) -> Profile:
    """`profile` after hearing the recordings."""
    files = [open_recording(path) for path in paths]
    seconds_before = profile.seconds(voice)
    sample_rate = None
    for file in track(progress, "Adapting", files):
        if file.sample_rate != sample_rate:
            sample_rate = file.sample_rate
            converter = converter_for(voice, sample_rate, profile=profile)
        converter.adapt_to(file.blocks())
        profile = converter.profile
    if profile.seconds(voice) == seconds_before:
        raise LivevcError("No speech was heard in the recordings; use ones of someone talking.")
    return profile
