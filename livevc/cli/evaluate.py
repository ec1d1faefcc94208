"""`livevc evaluate`."""

import json
from argparse import Namespace
from pathlib import Path

from livevc.cli.options import announcing_compilation, needing_extra
from livevc.cli.terminal import printable, progress_bar
from livevc.errors import LivevcError
from livevc.evaluation.experiments import load_experiment
from livevc.evaluation.results import PLOT, RESULTS
from livevc.storage import check_writable


def _print_mcd(arguments: Namespace) -> None:
    with needing_extra("train"), announcing_compilation(), progress_bar() as progress:
        from livevc.evaluation.mcd import score_recordings

        scores = score_recordings(arguments.converted, arguments.target, progress, arguments.jobs)
    mean = sum(scores.values()) / len(scores)
    if arguments.json:
        each = [{"file": str(path), "mcd": round(mcd, 3)} for path, mcd in scores.items()]
        print(json.dumps({"files": len(scores), "mcd": round(mean, 3), "each": each}))
    else:
        print(f"MCD {mean:.3f} dB over {len(scores)} files")
        for path, mcd in scores.items():
            print(f"{mcd:7.3f}  {printable(str(path))}")


def _corpus(arguments: Namespace) -> Path | tuple[Path, Path] | None:
    if arguments.experiment != "speaker" or not (arguments.source or arguments.target):
        return arguments.corpus
    if arguments.corpus or not (arguments.source and arguments.target):
        raise LivevcError("Give both --source and --target, or else --corpus.")
    return arguments.source, arguments.target


def run(arguments: Namespace) -> None:
    if arguments.experiment == "quality":
        with needing_extra("quality"):
            from livevc.cli import evaluate_quality

            evaluate_quality.run(arguments)
        return
    if arguments.experiment == "mcd":
        _print_mcd(arguments)
        return
    for name in (RESULTS, PLOT):
        check_writable(arguments.out / name, arguments.overwrite)
    with needing_extra("train"), announcing_compilation(), progress_bar() as progress:
        experiment = load_experiment(arguments.experiment)
        results = experiment.run(_corpus(arguments), arguments.out, arguments.jobs, progress)
    for result in results:
        print(f"{result.method:20} {result.condition:24} {result.value:8.3f}")
    print(f"Saved {RESULTS} and {PLOT} in {arguments.out}.")
