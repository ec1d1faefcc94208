"""`livevc evaluate quality`."""

import json
from argparse import Namespace
from collections import Counter
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from livevc.cli.arguments import CONTROLS
from livevc.cli.options import announcing_compilation, conversion_options, starting_profile
from livevc.cli.terminal import progress_bar, tell
from livevc.errors import LivevcError, missing_extra
from livevc.evaluation.quality.measures import MEASURES, References, Score, Speech, read_transcripts
from livevc.evaluation.quality.speech import convert_for_judging, read_for_judging, speaker_of
from livevc.files.enrolment import files_among
from livevc.files.single_file import check_not_input
from livevc.progress import Progress, track
from livevc.storage import check_writable
from livevc.voice.catalogue import load_voice

CONVERSION_OPTIONS = (
    "adapt_on",
    "out",
    "profile",
    "no_adapt",
    "only_me",
    "sing",
    "delay",
    *CONTROLS,
)
PACKAGES = {
    "wer": ("jiwer", "transformers", "torch"),
    "similarity": ("resemblyzer",),
    "naturalness": ("distillmos",),
    "mcd": ("pyworld",),
}
# Each measure's heading, and its decimal places.
COLUMNS = {
    "wer": ("Word errors, %", 1),
    "similarity": ("Similarity", 3),
    "naturalness": ("Naturalness", 2),
    "mcd": ("MCD, dB", 2),
}
WORDS_FROM = {
    "transcripts": "the transcripts",
    "target": "what the recogniser hears in the target's recordings",
    "originals": "what the recogniser hears in the unconverted recordings",
}


def _check_options(arguments: Namespace) -> None:
    for option in CONVERSION_OPTIONS:
        value = getattr(arguments, option)
        if arguments.voice is None and value is not None and value is not False:
            raise LivevcError(f"--{option.replace('_', '-')} goes with --voice; name a voice.")
    if arguments.no_adapt and arguments.adapt_on:
        raise LivevcError("--adapt-on cannot go with --no-adapt; leave one out.")


def _references(arguments: Namespace) -> References:
    targets: dict[str, Path] = {}
    for path in files_among([arguments.target] if arguments.target else []):
        if (twin := targets.setdefault(path.stem, path)) != path:
            raise LivevcError(f"{twin} and {path} have one name; give one speaker's as --target.")
    transcripts = read_transcripts(arguments.transcripts) if arguments.transcripts else None
    return References(targets, transcripts, has_originals=arguments.voice is not None)


def _chosen_measures(
    only: list[str] | None, references: References, paths: list[Path]
) -> list[str]:
    """Those that were asked for, or else all that can be taken."""
    chosen = []
    for name in MEASURES:
        if only and name not in only:
            continue
        lacking = references.lacking(name, paths)
        if not lacking:
            chosen.append(name)
        elif only or (name == "wer" and references.transcripts is not None):
            raise LivevcError(f"The measure {name} needs {lacking}; add that.")
        else:
            tell(f"The measure {name} is left out: it needs {lacking}.")
    for package in (package for name in chosen for package in PACKAGES[name]):
        if not find_spec(package):
            raise missing_extra(package, "quality")
    return chosen


def _outputs(arguments: Namespace, paths: list[Path], inputs: list[Path]) -> dict[Path, Path]:
    if not arguments.out:
        return {}
    outputs = {path: arguments.out / speaker_of(path) / f"{path.stem}.wav" for path in paths}
    for output, claims in Counter(outputs.values()).items():
        if claims > 1:
            raise LivevcError(f"{claims} recordings need the name {output}; rename one.")
        check_not_input(output, inputs)
        check_writable(output, arguments.overwrite)
    return outputs


def _speech(
    arguments: Namespace, paths: list[Path], references: References, progress: Progress
) -> Speech:
    if arguments.voice is None:
        return {path: read_for_judging(path) for path in track(progress, "Reading", paths)}
    adapt_on = files_among(arguments.adapt_on or [])
    return convert_for_judging(
        paths,
        load_voice(arguments.voice),
        starting_profile(arguments.profile),
        adapt_on,
        _outputs(arguments, paths, [*paths, *adapt_on, *references.targets.values()]),
        progress,
        **conversion_options(arguments),
    )


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 3)


def _as_json(paths: Sequence[Path], scores: dict[str, Score], about: dict[str, object]) -> str:
    overall = {name: _rounded(score.overall) for name, score in scores.items()}
    each = [
        {"file": str(path)} | {name: _rounded(score.each[index]) for name, score in scores.items()}
        for index, path in enumerate(paths)
    ]
    return json.dumps({"files": len(paths), **about, **overall, "each": each})


def _cell(name: str, value: float | None) -> str:
    heading, places = COLUMNS[name]
    return ("-" if value is None else f"{value:.{places}f}").rjust(len(heading))


def _print_table(paths: Sequence[Path], scores: dict[str, Score], summary: str) -> None:
    print(*(COLUMNS[name][0] for name in scores), "File", sep="  ")
    for index, path in enumerate(paths):
        cells = [_cell(name, score.each[index]) for name, score in scores.items()]
        print(*cells, str(path).encode(errors="replace").decode(), sep="  ")
    print(*(_cell(name, score.overall) for name, score in scores.items()), summary, sep="  ")


def run(arguments: Namespace) -> None:
    _check_options(arguments)
    paths = list(dict.fromkeys(files_among(arguments.speech)))
    references = _references(arguments)
    measures = _chosen_measures(arguments.only, references, paths)
    with announcing_compilation(), progress_bar() as progress:
        speech = _speech(arguments, paths, references, progress)
        scores = {
            name: MEASURES[name](speech, references, progress, arguments.jobs) for name in measures
        }
    words_from = references.words_from(paths) if "wer" in scores else None
    if arguments.json:
        print(_as_json(paths, scores, {"voice": arguments.voice, "words_from": words_from}))
        return
    treatment = f"converted by {arguments.voice}" if arguments.voice else "as given"
    _print_table(paths, scores, f"All {len(paths)}, {treatment}")
    if words_from:
        print(f"Word errors are counted against {WORDS_FROM[words_from]}.")
