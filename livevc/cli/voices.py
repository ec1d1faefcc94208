"""`livevc voices`."""

import json
import sys
from argparse import Namespace
from collections.abc import Iterable
from dataclasses import asdict, replace
from typing import Any

from livevc.cli.terminal import printable
from livevc.errors import LivevcError
from livevc.storage import check_writable
from livevc.voice import catalogue
from livevc.voice.controls import Controls
from livevc.voice.settings import rename_stored_voice
from livevc.voice.voice import Voice, read_about, read_voice


def _list(as_json: bool) -> None:
    voices, installed = [], catalogue.installed_voices()
    for name, path in catalogue.voice_files().items():
        try:
            about = asdict(read_about(path))
        except LivevcError as error:
            print(f"livevc: {error}", file=sys.stderr)
            continue
        place = {"default": name == catalogue.DEFAULT_VOICE, "installed": name in installed}
        voices.append(about | place | {"name": name, "path": str(path)})
    if as_json:
        print(json.dumps(voices, indent=2))
        return
    for voice in voices:
        marks = "".join(f" ({mark})" for mark in ("default", "installed") if voice[mark])
        print(printable(f"{voice['name']:10} {voice['description']}{marks}"))


def _given(arguments: Namespace, names: Iterable[str]) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(arguments, name)) is not None}


def _tuned(arguments: Namespace) -> Voice:
    voice = catalogue.load_voice(arguments.name)
    return replace(voice, tuning=voice.controls(**_given(arguments, Controls().tuning)))


def _design(arguments: Namespace) -> None:
    from livevc.cli.options import announcing_compilation  # these load numba
    from livevc.design.blending import blend
    from livevc.design.inventing import invent
    from livevc.design.traits import TRAITS, Traits
    from livevc.files.single_file import check_not_input

    name = arguments.name or arguments.out.stem
    parents = [arguments.first, arguments.second] if arguments.action == "blend" else []
    check_not_input(arguments.out, map(catalogue.find_voice, parents))
    check_writable(arguments.out, arguments.overwrite)
    with announcing_compilation():
        if parents:
            first, second = map(catalogue.load_voice, parents)
            voice = blend(first, second, arguments.share, name)
        else:
            voice = invent(replace(Traits.drawn(arguments.seed), **_given(arguments, TRAITS)), name)
    voice.save(arguments.out)
    print(f"Saved the voice {name} to {arguments.out}.")


def run(arguments: Namespace) -> None:
    match arguments.action:
        case "install":
            voice = read_voice(arguments.file)
            path = catalogue.install_voice(voice, arguments.name, arguments.overwrite)
            print(f"Installed the voice {path.stem}.")
        case "export":
            catalogue.export_voice(_tuned(arguments), arguments.file, arguments.overwrite)
            print(f"Saved {arguments.name} to {arguments.file}.")
        case "duplicate":
            path = catalogue.install_voice(_tuned(arguments), arguments.new, arguments.overwrite)
            print(f"Installed the voice {path.stem}.")
        case "rename":
            old = catalogue.rename_voice(arguments.name, arguments.new)
            rename_stored_voice(old, arguments.new)
            print(f"The voice {old} is now called {arguments.new}.")
        case "remove":
            rename_stored_voice(catalogue.remove_voice(arguments.name), None)
            print(f"Removed the voice {arguments.name}.")
        case "blend" | "invent":
            _design(arguments)
        case _:
            _list(arguments.json)
