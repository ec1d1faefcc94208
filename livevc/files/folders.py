"""Converting a folder in several processes, so that no one file or process can lose the rest."""

import secrets
import shutil
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from livevc.audio.files import AUDIO_SUFFIXES, list_recordings
from livevc.audio.listing import Listing
from livevc.errors import LivevcError
from livevc.files.single_file import check_not_input, convert_to
from livevc.progress import Progress, each_in_parallel, quiet
from livevc.storage import real_path, replace_file
from livevc.voice.voice import Voice


class Job(NamedTuple):
    """Its paths are absolute, since a worker has its own working folder."""

    source: Path
    # In a hidden folder of this run's own, where what a killed worker leaves can be found.
    draft: Path
    destination: Path


class Outcome(NamedTuple):
    job: Job
    fault: str = ""  # why the file was not converted
    losses: str = ""  # what was missing from one that was


def _spelling(path: Path) -> str:
    """Many disks do not tell upper case from lower, or two ways to write an accent."""
    return unicodedata.normalize("NFC", str(real_path(path))).casefold()


def _output_names(recordings: Sequence[Path], source: Path, destination: Path) -> dict[Path, Path]:
    """A video often lies beside its own sound, so talk.mov then becomes talk.mov.wav."""
    places = {path: destination / path.relative_to(source) for path in recordings}
    names = {path: place.with_suffix(".wav") for path, place in places.items()}
    claims = Counter(map(_spelling, names.values()))
    for path, place in places.items():
        if claims[_spelling(names[path])] > 1 and path.suffix.lower() not in AUDIO_SUFFIXES:
            names[path] = place.with_name(f"{place.name}.wav")
    return names


def plan_folder(source: Path, destination: Path) -> tuple[dict[Path, Path], Listing]:
    """Where each recording in a folder goes: to a WAV file at the same place in `destination`.

    The listing tells what was passed over.
    """
    if destination.exists() and destination.samefile(source):
        raise LivevcError(f"{destination} is the input; name another folder for the output.")
    listing = list_recordings(source, destination)
    plan = _output_names(listing.files, source, destination)
    inputs = {_spelling(path): path for path in plan}
    folders = {folder: path for path in plan for folder in plan[path].parents}
    claimed = {_spelling(folder): path for folder, path in folders.items()}
    for path, output in plan.items():
        name = _spelling(output)
        check_not_input(output, [path, inputs.get(name, path)])
        if (rival := claimed.setdefault(name, path)) != path:
            raise LivevcError(f"{rival} and {path} both need the name {output}; rename one.")
    return plan, listing


def _attempt(voice: Voice, options: dict[str, Any], job: Job) -> Outcome:
    try:
        if job.destination.exists():
            job.draft.parent.mkdir(0o700, exist_ok=True)  # the old file may be private
        losses = convert_to(job.source, job.draft, voice, **options)
        replace_file(job.draft, job.destination)
    except LivevcError as error:
        return Outcome(job, str(error).replace(str(job.draft), str(job.destination)))
    except Exception as error:
        return Outcome(job, f"Cannot convert {job.source} ({type(error).__name__}: {error}).")
    return Outcome(job, losses=losses)


def _outcomes(
    work: Callable[[Job], Outcome], waiting: list[Job], jobs: int, is_retry: bool = False
) -> Iterator[Outcome]:
    """When a process dies, try the rest in halves, which singles out a file that kills them."""
    left = dict.fromkeys(waiting)
    try:
        for outcome in each_in_parallel(work, waiting, jobs, ordered=False):
            del left[outcome.job]
            yield outcome
    except BrokenExecutor:
        if is_retry and len(waiting) == 1:
            (job,) = waiting
            yield Outcome(job, f"Converting {job.source} killed its process; check the file.")
            return
        rest = list(left)
        for half in filter(None, (rest[: len(rest) // 2], rest[len(rest) // 2 :])):
            yield from _outcomes(work, half, jobs, is_retry=True)


def convert_batch(
    plan: Mapping[Path, Path], voice: Voice, jobs: int, progress: Progress = quiet, **options: Any
) -> list[Outcome]:
    """Convert each source to its destination. The outcomes are in the order of the sources."""
    drafts = f".livevc-{secrets.token_hex(6)}"
    waiting = []
    for number, (source, destination) in enumerate(plan.items()):
        draft = real_path(destination).parent / drafts / f"{number}{destination.suffix}"
        waiting.append(Job(source.absolute(), draft, destination.absolute()))
    progress("Converting", 0.0)
    finished = []
    outcomes = _outcomes(partial(_attempt, voice, options), waiting, jobs)
    try:
        for outcome in outcomes:
            finished.append(outcome)
            progress("Converting", len(finished) / len(plan))
    finally:
        del outcomes  # stops the workers, if they are still going, before their drafts are removed
        for folder in {job.draft.parent for job in waiting}:
            shutil.rmtree(folder, ignore_errors=True)
    return sorted(finished)
