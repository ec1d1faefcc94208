"""What the commands that run the engine share."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any

from livevc.cli.terminal import tell
from livevc.errors import missing_extra
from livevc.live.first_start import compiling_with_help
from livevc.voice.controls import Controls
from livevc.voice.profile import Profile, find_profile
from livevc.voice.profile_store import load_or_recover


def conversion_options(arguments: Namespace) -> dict[str, Any]:
    """The keywords for a converter or a session; controls left unset keep their defaults."""
    controls = {field.name: getattr(arguments, field.name) for field in fields(Controls)}
    chosen = {name: value for name, value in controls.items() if value is not None}
    Controls(**chosen)
    return chosen | {"adapt": not arguments.no_adapt, "only_me": arguments.only_me}


def starting_profile(name: str | Path | None) -> Profile:
    """What `--profile` names, or a new one. A damaged one gives way to the save before it."""
    if name is None:
        return Profile()
    profile, problem = load_or_recover(find_profile(name))
    tell(problem or "")
    return profile


def announcing_compilation() -> AbstractContextManager[None]:
    message = "Compiling for this computer. It takes about 15 s, the first time only."
    return compiling_with_help(lambda: print(message, file=sys.stderr, flush=True))


@contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise missing_extra(error.name, extra) from error
