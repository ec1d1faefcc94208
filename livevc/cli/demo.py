"""`livevc demo`."""

from argparse import Namespace

from livevc.cli.options import announcing_compilation
from livevc.files.single_file import convert_to
from livevc.storage import cache_folder, shipped_folder
from livevc.voice.catalogue import find_voice, load_voice


def run(arguments: Namespace) -> None:
    clip, voice = shipped_folder("assets") / "demo.ogg", load_voice(arguments.voice)
    result = cache_folder() / f"demo-{find_voice(arguments.voice).stem}.wav"
    with announcing_compilation():
        convert_to(clip, result, voice)
    print(f"The demo clip, which is synthetic speech: {clip}")
    print(f"The same in the voice {voice.name}: {result}")
