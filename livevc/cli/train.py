"""`livevc train`."""

import sys
from argparse import Namespace

from livevc.adaptation import Method
from livevc.cli.options import announcing_compilation
from livevc.cli.terminal import progress_bar
from livevc.errors import LivevcError
from livevc.files.enrolment import files_among
from livevc.files.single_file import check_not_input
from livevc.progress import Progress
from livevc.storage import check_writable
from livevc.voice.voice import About, Voice

METHOD_OPTIONS = ("sat", "shape", "band", "min_occupancy", "min_mixtures", "prior_weight")
MODEL_OPTIONS = ("adaptation", "model", "mixtures", "covariance")


def _from_speech(arguments: Namespace, about: About, progress: Progress) -> Voice:
    from livevc.training.solo import train_from_speech

    for name in (*MODEL_OPTIONS, *METHOD_OPTIONS):
        if getattr(arguments, name) not in (None, "maplr", "gmm", "diagonal"):
            raise LivevcError(
                f"--{name.replace('_', '-')} needs parallel recordings; "
                "add --sources, or leave it out."
            )
    made = train_from_speech([arguments.target], about, jobs=arguments.jobs, progress=progress)
    for finding in made.findings:
        print(finding, file=sys.stderr)
    print(
        f"Its MCD estimate keeps the calibration of its base, {made.voice.about.base}.",
        file=sys.stderr,
    )
    return made.voice


def _from_pairs(arguments: Namespace, about: About, progress: Progress) -> Voice:
    from livevc.training.parallel.options import Options
    from livevc.training.parallel.train import train_from_pairs

    kind = arguments.model or "gmm"
    name = arguments.adaptation or ("none" if kind.endswith("hmm") else "maplr")
    method = Method(name, **{option: getattr(arguments, option) for option in METHOD_OPTIONS})
    options = Options(
        method,
        kind,
        arguments.mixtures or Options.mixtures,
        arguments.covariance == "full",
        arguments.seed,
    )
    return train_from_pairs(
        arguments.target, arguments.sources, about, options, jobs=arguments.jobs, progress=progress
    )


def run(arguments: Namespace) -> None:
    check_not_input(arguments.out, files_among([arguments.target, *(arguments.sources or ())]))
    check_writable(arguments.out, arguments.overwrite)
    if arguments.seed < 0:
        raise LivevcError(f"The seed cannot be {arguments.seed}; use a whole number from 0 up.")
    about = About(
        arguments.name or arguments.out.stem,
        arguments.description,
        arguments.credits,
        arguments.licence,
    )
    with (
        announcing_compilation(),
        progress_bar(log_stages=True) as progress,
    ):
        voice = (_from_pairs if arguments.sources else _from_speech)(arguments, about, progress)
    voice.save(arguments.out)
    print(f"Saved the voice {voice.name} to {arguments.out}.")
    if voice.files_only:
        print(f"It has {voice.files_only}, so it converts files only.")
