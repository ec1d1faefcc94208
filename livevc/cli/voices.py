"""`livevc voices`."""

import json
import sys
from argparse import Namespace
from dataclasses import asdict

from livevc.errors import LivevcError
from livevc.voice import catalogue
from livevc.voice.voice import read_about, read_voice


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
        line = f"{voice['name']:10} {voice['description']}{marks}"
        # A voice from someone else must not get to send control codes to the terminal.
        print("".join(letter if letter.isprintable() else " " for letter in line))


def run(arguments: Namespace) -> None:
    if arguments.action == "install":
        path = catalogue.install_voice(
            read_voice(arguments.file), arguments.name, arguments.overwrite
        )
        print(f"Installed the voice {path.stem}.")
    elif arguments.action == "export":
        catalogue.export_voice(arguments.name, arguments.file, arguments.overwrite)
        print(f"Saved {arguments.name} to {arguments.file}.")
    elif arguments.action == "remove":
        catalogue.remove_voice(arguments.name)
        print(f"Removed the voice {arguments.name}.")
    else:
        _list(arguments.json)
