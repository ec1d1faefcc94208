"""Every command's arguments. It imports nothing heavy, so that `--help` is quick."""

import argparse
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NoReturn

from livevc import __version__
from livevc.constants import LAGS, METHODS, MODEL_KINDS, TRANSFORM_SHAPES
from livevc.design.traits import TRAITS
from livevc.errors import LivevcError
from livevc.voice.controls import RANGES, ROOM, Controls

CONTROLS = {
    "pitch": ("SEMITONES", "raise or lower the voice"),
    "formant": ("SEMITONES", "make the speaker sound smaller or larger"),
    "expressiveness": ("AMOUNT", "0 is smooth, and 1 is natural"),
    "dynamics": ("AMOUNT", "1 follows the speaker's loudness, and 0 holds it level"),
    "gate": ("DB", "how far over the noise a sound must be to pass"),
    "level": ("DB", "make the output louder or quieter"),
}
EXPERIMENTS = {
    "many-to-one": "every adaptation method, against the amount of speech",
    "speaker": "trajectory models: one speaker to another",
    "inversion": "trajectory models: acoustics to articulators",
    "noise": "trajectory models: noisy features to clean ones",
}
QUALITY_MEASURES = ("wer", "similarity", "naturalness", "mcd")
CONTROL_ACTIONS = {
    "mute": "silence the output",
    "bypass": "let your own voice out",
    "next": "change to the next voice",
    "previous": "change to the voice before",
    "voice": "change to a voice by name",
    "start": "start converting, in the window",
    "stop": "stop converting; `livevc live` then ends",
    "record": "save what goes out to a WAV file",
    "set": "set a control, such as pitch",
    "status": "only say how things stand",
}


TRAIT_MEANINGS = {
    "pitch": "its usual pitch, in Hz",
    "size": "a smaller or a larger person",
    "brightness": "dark or bright",
    "breath": "clear or breathy",
}


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise LivevcError(f"{message}; see `{self.prog} --help`.")


def _add_voice(parser: Parser, default: str | None = "cedar") -> None:
    unless_given = default or "take the speech as it is"
    parser.add_argument(
        "--voice", default=default, help=f"a voice's name or file (default: {unless_given})"
    )
    parser.add_argument("--profile", help="a speaker's profile to start from: a name or a file")


def _add_conversion(parser: Parser, default_voice: str | None = "cedar") -> None:
    _add_voice(parser, default_voice)
    parser.add_argument("--no-adapt", action="store_true", help="do not adapt to the speaker")
    parser.add_argument("--delay", choices=LAGS, help="at most 10, 20 or 40 ms")
    parser.add_argument(
        "--only-me", action="store_true", help="silence all but the profile's speaker"
    )
    _add_controls(parser, CONTROLS)


def _add_controls(parser: Parser, names: Iterable[str]) -> None:
    parser.add_argument(
        "--sing",
        action=argparse.BooleanOptionalAction,
        help="keep the tune, moved by whole octaves",
    )
    for name in names:
        unit, meaning = CONTROLS[name]
        limits = f"{RANGES[name][0]:g} to {RANGES[name][1]:g}; usually {getattr(Controls, name):g}"
        parser.add_argument(f"--{name}", type=float, metavar=unit, help=f"{meaning} ({limits})")


def _add_overwrite(parser: argparse._ActionsContainer) -> None:
    parser.add_argument("--overwrite", action="store_true", help="replace an existing output")


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 up")
    return int(text)


def _seconds(text: str) -> float:
    if not text.replace(".", "", 1).isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds")
    return float(text)


def _add_jobs(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--jobs", type=_count, default=-1, metavar="N", help="processes (default: one a core)"
    )


def _place(text: str) -> Path | None:
    """None stands for standard input or output."""
    return None if text == "-" else Path(text)


def _add_batch(parser: Parser) -> None:
    workers = parser.add_mutually_exclusive_group()
    _add_jobs(workers)
    workers.add_argument(
        "--scheduler", metavar="ADDRESS", help="convert a folder on a Dask cluster"
    )
    existing = parser.add_mutually_exclusive_group()
    _add_overwrite(existing)
    existing.add_argument(
        "--skip-existing", action="store_true", help="leave out what is already converted"
    )


def _time(text: str) -> float:
    from livevc.audio.part import parse_time

    try:
        return parse_time(text)
    except LivevcError as error:
        raise argparse.ArgumentTypeError(str(error).rstrip(".")) from error


def _bitrate(text: str) -> float:
    if not re.fullmatch(r"\d+(\.\d+)?[kK]?", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a bitrate such as 192k")
    return 1000 * float(text[:-1]) if text[-1] in "kK" else float(text)


def _loudness(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text


def _add_editing(parser: Parser) -> None:
    add = parser.add_argument_group("a part of the input").add_argument
    add("--track", type=_count, metavar="N", help="this sound track, from 1")
    add("--channel", type=_count, metavar="N", help="this channel, from 1")
    add("--from", type=_time, metavar="TIME", help="such as 90 or 1:30")
    add("--to", type=_time, metavar="TIME")
    add("--keep-rest", action="store_true", default=None, help="keep all else, real voices too")
    add = parser.add_argument_group("the output").add_argument
    add("--bits", type=int, choices=(16, 24, 32), help="if lossless (default: as the input)")
    add("--bitrate", type=_bitrate, metavar="RATE", help="if lossy, such as 192k")
    add("--loudness", type=_loudness, metavar="LUFS", help="such as -16, or input")


def _add_voice_actions(voices: Parser) -> None:
    actions = voices.add_subparsers(dest="action", metavar="ACTION")
    install = actions.add_parser("install", help="make a voice file available by name")
    install.add_argument("file", type=Path)
    install.add_argument("--name", help="instead of the voice's own")
    export = actions.add_parser("export", help="write a voice to a file, with any controls given")
    duplicate = actions.add_parser("duplicate", help="install a copy, with any controls given")
    rename = actions.add_parser("rename", help="give an installed voice another name")
    remove = actions.add_parser("remove", help="delete an installed voice")
    for action in (export, duplicate, rename, remove):
        action.add_argument("name")
    export.add_argument("file", type=Path)
    for action in (duplicate, rename):
        action.add_argument("new", help="the new name")
    for action in (export, duplicate):
        _add_controls(action, [name for name in CONTROLS if name not in ROOM])
    blend = actions.add_parser("blend", help="make a voice between two others")
    blend.add_argument("first", metavar="A")
    blend.add_argument("second", metavar="B")
    blend.add_argument("--share", type=float, default=0.5, help="B's, from 0 to 1 (default: 0.5)")
    invent = actions.add_parser("invent", help="make a voice that is nobody's")
    invent.add_argument(
        "--seed", type=int, required=True, help="the same seed gives the same voice"
    )
    for name, meaning in TRAIT_MEANINGS.items():
        limits = f"{TRAITS[name][0]:g} to {TRAITS[name][1]:g}; default: the seed's"
        invent.add_argument(f"--{name}", type=float, help=f"{meaning} ({limits})")
    for action in (blend, invent):
        action.add_argument("-o", "--out", type=Path, required=True, metavar="FILE")
        action.add_argument("--name", help="the voice's name (default: the file's)")
    for action in (install, export, duplicate, blend, invent):
        _add_overwrite(action)


def _add_raw(parser: Parser) -> None:
    add = parser.add_argument_group("raw samples, with -").add_argument
    add("--format", metavar="NAME", help="such as s16le or f32le, in and out (default: s16le)")
    add("--rate", type=_count, metavar="HZ", help="of the input (default: 48000)")
    add("--channels", type=_count, metavar="N", help="of the input (default: 1)")


def _add_model(parser: Parser) -> None:
    add = parser.add_argument_group("the model, with --sources").add_argument
    add(
        "--adaptation",
        choices=METHODS,
        metavar="METHOD",
        help=f"{', '.join(METHODS)} (default: maplr)",
    )
    add(
        "--model",
        choices=MODEL_KINDS,
        metavar="KIND",
        help=f"{', '.join(MODEL_KINDS)} (default: gmm)",
    )
    add("--mixtures", type=_count, metavar="N", help="at most this many (default: 128)")
    add("--covariance", choices=("diagonal", "full"), help="of the four blocks (default: diagonal)")
    add(
        "--sat",
        action=argparse.BooleanOptionalAction,
        help="speaker adaptive training (default: on)",
    )
    add("--shape", choices=TRANSFORM_SHAPES, help="of the transform (default: block)")
    add("--band", type=_count, metavar="N", help="diagonals on each side of a band (default: 3)")
    add(
        "--min-occupancy",
        type=_count,
        metavar="FRAMES",
        help="use a regression tree, with this much speech for a transform",
    )
    add("--min-mixtures", type=_count, metavar="N", help="for a node of that tree")
    add("--prior-weight", type=float, metavar="TAU", help="of a MAP method's prior")


def _add_json(parser: Parser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def _add_quality(parser: Parser) -> None:
    add = parser.add_argument
    add("speech", type=Path, nargs="+", metavar="SPEECH", help="sentences: files or folders")
    add("--target", type=Path, metavar="DIR", help="the target speaker's own recordings")
    add("--transcripts", type=Path, metavar="FILE", help="a name, a tab and words on each line")
    add(
        "--only",
        nargs="+",
        choices=QUALITY_MEASURES,
        metavar="MEASURE",
        help=f"{', '.join(QUALITY_MEASURES)} (default: all that can be taken)",
    )
    _add_conversion(parser, default_voice=None)
    add(
        "--adapt-on",
        type=Path,
        nargs="+",
        metavar="SPEECH",
        help="other speech to adapt on first, in a folder named for each speaker",
    )
    add("--out", type=Path, metavar="DIR", help="keep the converted speech here")
    _add_overwrite(parser)
    _add_jobs(parser)
    _add_json(parser)


def build_parser() -> Parser:
    parser = Parser(prog="livevc", description="Speak, and come out in another voice 20 ms later.")
    parser.add_argument("--version", action="version", version=f"livevc {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: str, summary: str) -> Parser:
        return commands.add_parser(
            name, help=summary, description=f"{summary[0].upper()}{summary[1:]}."
        )

    live = command("live", "convert a microphone to an output, until Ctrl-C")
    _add_conversion(live)
    live.add_argument("--input", metavar="DEVICE", help="a microphone's number or name")
    outputs = live.add_mutually_exclusive_group()
    outputs.add_argument("--output", metavar="DEVICE", help="an output's number or name")
    outputs.add_argument(
        "--virtual-mic", action="store_true", help="speak into a microphone that calls can choose"
    )
    live.add_argument("--monitor", metavar="DEVICE", help="a second output, to hear yourself")
    live.add_argument(
        "--monitor-level", type=float, default=0.0, metavar="DB", help="its own volume (-40 to 0)"
    )
    live.add_argument(
        "--block",
        type=_count,
        default=0,
        metavar="SAMPLES",
        help="device buffer (default: to suit)",
    )
    live.add_argument("--seconds", type=_seconds, metavar="N", help="stop after this long")
    _add_json(live)

    convert = command("convert", "convert a recording, a folder of them, or a pipe")
    convert.add_argument("source", type=_place, metavar="IN", help="a file, a folder, or -")
    convert.add_argument("destination", type=_place, metavar="OUT", help="a file, a folder, or -")
    _add_conversion(convert)
    convert.add_argument(
        "--streaming", action="store_true", help="give what a live listener would hear"
    )
    _add_editing(convert)
    _add_batch(convert)
    _add_raw(convert)

    adapt = command("adapt", "make a speaker's profile from recordings")
    adapt.add_argument("audio", type=Path, nargs="+", metavar="AUDIO", help="files or folders")
    adapt.add_argument("-o", "--out", required=True, metavar="PROFILE", help="a name or a file")
    _add_voice(adapt)
    adapt.add_argument(
        "--pairs",
        type=Path,
        metavar="DIR",
        help="the target's recordings of the same sentences, for supervision",
    )
    _add_overwrite(adapt)

    train = command("train", "make a voice from recordings of someone who has agreed to it")
    train.add_argument(
        "--target", type=Path, required=True, metavar="DIR", help="the speaker's recordings"
    )
    train.add_argument(
        "--sources",
        type=Path,
        nargs="+",
        metavar="DIR",
        help="others reading the same sentences, a folder each",
    )
    train.add_argument("-o", "--out", type=Path, required=True, metavar="FILE")
    train.add_argument("--name", help="the voice's name (default: the file's)")
    for text in ("description", "credits", "licence"):
        train.add_argument(f"--{text}", default="", metavar="TEXT", help=f"the voice's {text}")
    _add_model(train)
    train.add_argument("--seed", type=int, default=0, help="the same seed gives the same voice")
    _add_jobs(train)
    _add_overwrite(train)

    demo = command("demo", "convert a short synthetic clip, with no microphone")
    demo.add_argument("--voice", default="cedar", help="a voice's name or file (default: cedar)")

    voices = command("voices", "list, manage, blend or invent voices")
    _add_json(voices)
    _add_voice_actions(voices)

    evaluate = command("evaluate", "judge converted speech, or run one of the papers' experiments")
    experiments = evaluate.add_subparsers(dest="experiment", metavar="EXPERIMENT", required=True)
    for name, summary in EXPERIMENTS.items():
        experiment = experiments.add_parser(name, help=summary)
        experiment.add_argument(
            "--corpus", type=Path, metavar="DIR", required=name in ("many-to-one", "noise")
        )
        for role in ("source", "target") if name == "speaker" else ():
            experiment.add_argument(
                f"--{role}",
                type=Path,
                metavar="DIR",
                help=f"the {role}'s folder, in place of --corpus",
            )
        experiment.add_argument("--out", type=Path, metavar="DIR", required=True)
        _add_jobs(experiment)
        _add_overwrite(experiment)
    mcd = experiments.add_parser("mcd", help="score converted recordings against the target's")
    mcd.add_argument("converted", type=Path, help="a file, or a folder")
    mcd.add_argument("target", type=Path, help="a file, or a folder with the same names")
    _add_jobs(mcd)
    _add_json(mcd)
    _add_quality(
        experiments.add_parser(
            "quality",
            help="word errors, similarity, naturalness and MCD of a voice",
            description="Judge a voice, or speech that is already converted. "
            "Word errors download a speech recogniser from huggingface.co, the first time.",
        )
    )

    devices = command("devices", "list the sound devices")
    devices.add_argument(
        "--remove-virtual-mic", action="store_true", help="take away the livevc microphone"
    )
    _add_json(devices)

    doctor = command("doctor", "check the libraries, devices, microphone and processor")
    doctor.add_argument("--input", metavar="DEVICE", help="a microphone's number or name")
    doctor.add_argument("--output", metavar="DEVICE", help="an output's number or name")
    _add_json(doctor)

    control = command("control", "tell the running livevc what to do, as from a hotkey")
    control_actions = control.add_subparsers(dest="action", metavar="ACTION", required=True)
    for name, summary in CONTROL_ACTIONS.items():
        action = control_actions.add_parser(name, help=summary)
        if name in ("mute", "bypass"):
            action.add_argument("value", nargs="?", choices=("on", "off", "toggle"), default="on")
        elif name == "voice":
            action.add_argument("value", metavar="NAME")
        elif name == "record":
            action.add_argument(
                "value", nargs="?", default="on", metavar="FILE", help="or on, off or toggle"
            )
        elif name == "set":
            action.add_argument("control", choices=[*CONTROLS, "delay", "sing"])
            action.add_argument("value")
        _add_json(action)
    return parser
