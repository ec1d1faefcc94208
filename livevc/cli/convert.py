"""`livevc convert`."""

import math
import signal
from argparse import Namespace
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np

from livevc.audio.formats import Encoding
from livevc.audio.part import Part
from livevc.cli.convert_pipe import convert_pipe
from livevc.cli.options import (
    announcing_compilation,
    conversion_options,
    needing_extra,
    starting_profile,
)
from livevc.cli.terminal import progress_bar, tell
from livevc.errors import LivevcError
from livevc.files.editing import Edit
from livevc.files.folders import convert_batch, plan_folder
from livevc.files.offline import convert
from livevc.files.single_file import REAL_VOICES, check_not_input, convert_to
from livevc.storage import check_writable
from livevc.voice.catalogue import load_voice
from livevc.voice.voice import Voice

# Starting a second process takes as long as converting about this much compressed audio,
WORTH_SHARING_BYTES = 16 << 20
# and opening a file as long as this much.
FILE_BYTES = 64 << 10


def _check_options(arguments: Namespace, is_folder: bool) -> None:
    source, destination = arguments.source, arguments.destination
    if is_folder and not destination:
        raise LivevcError(f"{source} is a folder, which cannot go down a pipe; name a folder.")
    for option, applies, what in (
        ("scheduler", is_folder, "a folder"),
        ("format", not (source and destination), "- as IN or OUT"),
        ("rate", not source, "- as IN"),
        ("channels", not source, "- as IN"),
        *(
            (name, source, "a file as IN")
            for name in ("track", "channel", "from", "to", "loudness")
        ),
        *((name, destination, "a file as OUT") for name in ("bits", "bitrate")),
        ("keep_rest", source and destination, "files as IN and OUT"),
    ):
        if getattr(arguments, option) is not None and not applies:
            raise LivevcError(f"--{option.replace('_', '-')} goes with {what}; leave it out.")


def _edit(arguments: Namespace) -> Edit:
    end = math.inf if arguments.to is None else arguments.to
    return Edit(
        Part(arguments.track, arguments.channel, getattr(arguments, "from") or 0.0, end),
        bool(arguments.keep_rest),
        arguments.loudness,
        Encoding(arguments.bits, arguments.bitrate),
    )


def _is_wanted(destination: Path, arguments: Namespace) -> bool:
    """Whether an output is still to be made. One that could not or may not be is refused."""
    if destination.is_file() and not arguments.overwrite:
        if arguments.skip_existing:
            return False
        raise LivevcError(
            f"{destination} already exists; "
            "pass --overwrite to replace it, or --skip-existing to keep it."
        )
    check_writable(destination, arguments.overwrite)
    return True


def _workers(scheduler: str | None) -> AbstractContextManager[None]:
    if scheduler is None:
        return nullcontext()
    with needing_extra("cluster"):
        from livevc.files.cluster import on_cluster
    return on_cluster(scheduler)


def _convert_folder(
    arguments: Namespace, voice: Voice, edit: Edit, options: dict[str, Any]
) -> None:
    edit.encoding.check(Path("converted.wav"))
    outputs, listing = plan_folder(arguments.source, arguments.destination)
    plan = {source: output for source, output in outputs.items() if _is_wanted(output, arguments)}
    work = sum(FILE_BYTES + path.stat().st_size for path in plan if path.exists())
    small = len(plan) < 2 or work < WORTH_SHARING_BYTES
    jobs = 1 if small and arguments.jobs < 0 else arguments.jobs
    # This compiles once, not in every process, and refuses options that would fail on every file.
    convert(np.zeros(1, np.float32), 16_000, voice, **options)
    with _workers(arguments.scheduler), progress_bar() as progress:
        outcomes = convert_batch(plan, voice, jobs, progress, edit=edit, **options)
    faults = [outcome.fault for outcome in outcomes if outcome.fault]
    summary = f"Converted {len(plan) - len(faults)} of {len(outputs)} recordings"
    if kept := len(outputs) - len(plan):
        summary += f", and kept the existing output of {kept}"
    tell(*(outcome.losses for outcome in outcomes))
    tell(REAL_VOICES * (edit.keep_rest and len(plan) > len(faults)))
    tell(f"{summary}. {listing.describe_passed_over()}".strip(), *faults)
    if faults:
        raise LivevcError(
            f"{len(faults)} of {len(plan)} files were not converted; "
            "put them right, and run again with --skip-existing."
        )


def _convert_one(arguments: Namespace, voice: Voice, edit: Edit, options: dict[str, Any]) -> None:
    source, destination = arguments.source, arguments.destination
    if destination:
        edit.encoding.check(destination)
        check_not_input(destination, [source] if source else [])
        if not _is_wanted(destination, arguments):
            return
    if source and destination:
        with progress_bar() as progress:
            losses = convert_to(source, destination, voice, edit, progress, **options)
        tell(losses, REAL_VOICES * edit.keep_rest)
    else:
        convert_pipe(arguments, voice, edit, options)


@contextmanager
def _tidying_when_terminated() -> Iterator[None]:
    """As after Ctrl-C, so that `kill` or a job queue leaves no half-written file or worker."""
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def run(arguments: Namespace) -> None:
    is_folder = bool(arguments.source and arguments.source.is_dir())
    _check_options(arguments, is_folder)
    edit = _edit(arguments)
    voice = load_voice(arguments.voice)
    options = conversion_options(arguments) | {
        "streaming": arguments.streaming,
        "profile": starting_profile(arguments.profile),
    }
    with announcing_compilation(), _tidying_when_terminated():
        (_convert_folder if is_folder else _convert_one)(arguments, voice, edit, options)
