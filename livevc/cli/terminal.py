"""What the commands show on the terminal besides their results."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from livevc.progress import Progress


def printable(text: str) -> str:
    """Someone else's name or description must not get to send control codes to the terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def tell(*messages: str) -> None:
    """Each message that is not empty, as one line on standard error."""
    for message in filter(None, messages):
        print("livevc:", " ".join(message.splitlines()), file=sys.stderr)


@contextmanager
def _bar() -> Iterator[Progress]:
    from rich import progress as bars  # slow to load, and a script has no use for it
    from rich.console import Console

    console = Console(stderr=True, markup=False, highlight=False, emoji=False)
    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TimeRemainingColumn(),
    )
    # Standard output may be carrying audio.
    with bars.Progress(*columns, console=console, transient=True, redirect_stdout=False) as display:
        task = display.add_task("", total=1)

        def show(stage: str, done: float) -> None:
            if stage != display.tasks[0].description:
                display.reset(task, description=stage)
            display.update(task, completed=done)

        yield show


def progress_bar(log_stages: bool = False) -> AbstractContextManager[Progress]:
    """A bar for the current stage, if standard error is a terminal.

    If it is not, `log_stages` prints each stage's name instead.
    """
    current = ""

    def log(stage: str, done: float) -> None:
        nonlocal current
        if log_stages and stage != current:
            print(stage, flush=True)
        current = stage

    return _bar() if sys.stderr and sys.stderr.isatty() else nullcontext(log)
