# /// script
# requires-python = ">=3.11"
# dependencies = ["numpy>=2", "pip>=25", "uv>=0.9"]
# ///
"""Install livevc with pip, from a wheel and from git, and run its main jobs read-only.

    uv run packaging/check_install.py --python 3.13 [--lowest]

The wheel is built from the working tree; git gives the last commit.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from trial import ROOT, Trial, read_only

UV = [sys.executable, "-m", "uv", "--quiet"]
PROGRAMS = "Scripts" if os.name == "nt" else "bin"


def call(*command: str | Path) -> None:
    subprocess.run(command, check=True)


def check(python: str, lowest: bool, folder: Path) -> None:
    environment = folder / "environment"
    bounds = folder / "constraints.txt"
    call(*UV, "venv", "--no-project", "--python", python, environment)
    call(*UV, "build", "--out-dir", folder, ROOT)
    [wheel] = folder.glob("*.whl")
    bounds.touch()
    if lowest:
        resolve = ["pip", "compile", "--python", environment, "--resolution", "lowest-direct"]
        call(*UV, *resolve, "--only-binary", ":all:", "-o", bounds, ROOT / "pyproject.toml")
    pip = [sys.executable, "-m", "pip", "--python", environment]
    install = [*pip, "install", "--quiet", "--no-compile", "-c", bounds, "--only-binary", ":all:"]

    def try_out(source: str, *jobs: str) -> None:
        print(f"From {source}:", flush=True)
        # Only the modules that are used get compiled, and once: far less than pip would do.
        bytecode = {"PYTHONPYCACHEPREFIX": str(folder / "bytecode")}
        with read_only(environment):
            Trial([environment / PROGRAMS / "livevc"], folder / "workspace", **bytecode).do(*jobs)

    call(environment / PROGRAMS / "python", "--version")
    call(*install, wheel)
    try_out("the wheel", "convert", "live", "window")
    call(*pip, "uninstall", "--quiet", "--yes", "livevc")
    call(*install, f"livevc @ git+{ROOT.as_uri()}")
    try_out("git", "convert", "live", "window", "workers", "train")
    call(*pip, "list", "--format", "freeze")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--python", default=sys.executable, help="a version, or an interpreter")
    parser.add_argument(
        "--lowest", action="store_true", help="the oldest dependencies allowed, not the newest"
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        check(arguments.python, arguments.lowest, Path(folder))


if __name__ == "__main__":
    main()
