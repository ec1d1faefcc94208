"""Converting a folder in several processes, so that no one file or process can lose the rest."""

import os
import secrets
import shutil
import unicodedata
from collections.abc import Iterator, Mapping
from concurrent.futures import BrokenExecutor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from livevc.audio.files import find_recordings
from livevc.errors import LivevcError
from livevc.files.recordings import check_not_input, convert_file
from livevc.progress import Progress, each_in_parallel, quiet
from livevc.voice.voice import Voice


class Job(NamedTuple):
    """Its paths are absolute, since a worker has its own working folder."""

    source: Path
    # In a hidden folder of this run's own, where what a killed worker leaves can be found.
    draft: Path
    destination: Path


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # Path.resolve raises on a loop of links


def _spelling(path: Path) -> str:
    """Many disks do not tell upper case from lower, or two ways to write an accent."""
    return unicodedata.normalize("NFC", str(_real(path))).casefold()


def plan_folder(source: Path, destination: Path) -> dict[Path, Path]:
    """Where each recording in a folder goes: to a WAV file at the same place in `destination`."""
    if destination.exists() and destination.samefile(source):
        raise LivevcError(f"{destination} is the input; name another folder for the output.")
    recordings = find_recordings(source)
    if (outputs := _real(destination)).is_relative_to(_real(source)):
        inner = source / outputs.relative_to(_real(source))
        recordings = [path for path in recordings if not path.is_relative_to(inner)]
    if not recordings:
        raise LivevcError(f"Every recording lies in {destination}; name another output folder.")
    plan = {path: destination / path.relative_to(source).with_suffix(".wav") for path in recordings}
    inputs = {_spelling(path): path for path in recordings}
    folders = {folder: path for path in plan for folder in plan[path].parents}
    claimed = {_spelling(folder): path for folder, path in folders.items()}
    for path, output in plan.items():
        name = _spelling(output)
        check_not_input(output, [path, inputs.get(name, path)])
        if (rival := claimed.setdefault(name, path)) != path:
            raise LivevcError(f"{rival} and {path} both need the name {output}; rename one.")
    return plan


def _attempt(voice: Voice, options: dict[str, Any], job: Job) -> tuple[Job, str | None]:
    """Convert one file, and say what went wrong, if anything."""
    try:
        convert_file(job.source, job.draft, voice, **options)
        job.draft.replace(job.destination)
    except LivevcError as error:
        return job, str(error).replace(str(job.draft), str(job.destination))
    except Exception as error:
        return job, f"Cannot convert {job.source} ({type(error).__name__}: {error})."
    return job, None


def _outcomes(
    work: partial[tuple[Job, str | None]], waiting: list[Job], jobs: int, again: bool = False
) -> Iterator[tuple[Job, str | None]]:
    """When a process dies, try the rest in halves, which singles out a file that kills them."""
    left = dict.fromkeys(waiting)
    try:
        for job, fault in each_in_parallel(work, waiting, jobs, ordered=False):
            del left[job]
            yield job, fault
    except BrokenExecutor:
        if again and len(waiting) == 1:
            yield waiting[0], f"Converting {waiting[0].source} killed its process; check the file."
            return
        rest = list(left)
        for half in filter(None, (rest[: len(rest) // 2], rest[len(rest) // 2 :])):
            yield from _outcomes(work, half, jobs, again=True)


def convert_batch(
    plan: Mapping[Path, Path], voice: Voice, jobs: int, progress: Progress = quiet, **options: Any
) -> list[str]:
    """Convert each source to its destination, and return a line for each one that failed."""
    drafts, waiting, faults = f".livevc-{secrets.token_hex(6)}", [], []
    for source, destination in plan.items():
        output = destination.absolute()
        waiting.append(Job(source.absolute(), output.parent / drafts / output.name, output))
    progress("Converting", 0.0)
    outcomes = _outcomes(partial(_attempt, voice, options), waiting, jobs)
    try:
        for done, (_, fault) in enumerate(outcomes, 1):
            faults += [fault] if fault else []
            progress("Converting", done / len(plan))
    finally:
        del outcomes  # stops the workers, if they are still going, before their drafts are removed
        for folder in {job.draft.parent for job in waiting}:
            shutil.rmtree(folder, ignore_errors=True)
    return sorted(faults)
