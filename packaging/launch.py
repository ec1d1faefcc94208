"""Run livevc from a checkout, setting up whatever is missing first.

    python3 packaging/launch.py [ARGUMENTS]    livevc with those arguments
    python3 packaging/launch.py test           the linters and the tests
    python3 packaging/launch.py setup-tests    only the set-up for the tests
    python3 packaging/launch.py setup-system   only the system packages, for tests and bundles

It needs only Python 3.11 or later, and looks for one if an older one starts it. It makes `.venv`
in the checkout, and on Debian or Ubuntu it installs system libraries with apt, naming them first.
"""

import hashlib
import os
import shutil
import subprocess
import sys
import venv
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = ROOT / ".venv"
OLDEST_MINOR, NEWEST_MINOR = 11, 15  # of Python 3
# Homebrew and python.org's installer may not be on the PATH of a program that Finder starts.
MAC_FOLDERS = ("/opt/homebrew/bin", "/usr/local/bin")
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")
TO_RUN = (
    "libportaudio2 libasound2-plugins libegl1 libgl1 libdbus-1-3 libfontconfig1 libglib2.0-0 "
    "libxkbcommon0 libxkbcommon-x11-0 libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 libxcb-image0 "
    "libxcb-render-util0 libxcb-shape0 fonts-dejavu-core"
)
# WORLD and pysptk are built from source, and SPTK checks our MLPG. The rest are virtual devices,
# a virtual screen and the ends of pipes.
TO_TEST = (
    "pipewire pipewire-pulse wireplumber dbus-daemon "
    "g++ python3-dev pulseaudio pulseaudio-utils jackd2 xvfb xauth sox sptk ffmpeg"
)
CHECKS = (
    ["ruff", "check"],
    ["ruff", "format", "--check"],
    ["mypy"],
    ["lint-imports"],
    ["pytest", "--numprocesses=2", "--dist=loadfile"],
)


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def is_new_enough(python: list[str]) -> bool:
    check = f"import sys; sys.exit(sys.version_info < (3, {OLDEST_MINOR}))"
    try:
        return not subprocess.run([*python, "-c", check], capture_output=True).returncode
    except OSError:
        return False


def with_newer_python(arguments: list[str]) -> int:
    folders = os.pathsep.join([*os.get_exec_path(), *MAC_FOLDERS * (sys.platform == "darwin")])
    # The oldest that will do has the most wheels.
    for minor in range(OLDEST_MINOR, NEWEST_MINOR + 1):
        for name, *options in ([f"python3.{minor}"], ["py", f"-3.{minor}"]):
            program = shutil.which(name, path=folders)
            if program and is_new_enough([program, *options]):
                return hand_over([program, *options, __file__, *arguments])
    say(
        f"livevc needs Python 3.{OLDEST_MINOR} or later, and this is {sys.version.split()[0]}. "
        "Install a newer one, from python.org or your package manager, and run this again."
    )
    return 2


def hand_over(command: list[str]) -> int:
    if os.name != "nt":
        # Ctrl-C must reach livevc alone, so that it can save the profile.
        os.execv(command[0], command)
    return subprocess.call(command)


def install_system_packages(names: list[str]) -> None:
    if not shutil.which("apt-get"):
        return
    query = ["dpkg-query", "-W", "-f", "${db:Status-Status} ${Package} ${Provides}\n"]
    lines = subprocess.run(query, capture_output=True, text=True, check=True).stdout.splitlines()
    present = {
        word.strip(",") for line in lines if line.startswith("installed") for word in line.split()
    }
    if missing := [name for name in names if name not in present]:
        say(f"Installing system packages with apt: {' '.join(missing)}")
        as_root = ["sudo"] if os.geteuid() else []
        apt = [*as_root, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
        subprocess.run([*apt, "update"], check=True, stdout=sys.stderr)
        subprocess.run(
            [*apt, "install", "-y", "--no-install-recommends", *missing],
            check=True,
            stdout=sys.stderr,
        )


def system_packages(for_tests: bool) -> list[str]:
    # Debian keeps the part of venv that installs pip in a package of its own.
    for_venv = ["python3-venv"] * (not find_spec("ensurepip"))
    return TO_RUN.split() + TO_TEST.split() * for_tests + for_venv


def set_up(for_tests: bool) -> None:
    requirements = (ROOT / "pyproject.toml").read_bytes() + (TO_RUN + TO_TEST).encode()
    wanted = hashlib.sha256(requirements).hexdigest()[:12]
    stamp = ENVIRONMENT / f"ready-{wanted}-{'test' if for_tests else 'run'}"
    if stamp.exists():
        return
    install_system_packages(system_packages(for_tests))
    say(f"Installing livevc and its Python packages in {ENVIRONMENT}")
    if not (shutil.which("pip", path=PROGRAMS) and is_new_enough([str(PROGRAMS / "python")])):
        venv.create(ENVIRONMENT, clear=True, with_pip=True, symlinks=os.name != "nt")
    install = [
        PROGRAMS / "python",
        "-m",
        "pip",
        "install",
        "-q",
        "--prefer-binary",
        "--no-compile",  # little of it is ever imported
        "-e",
        ".[dev]" if for_tests else ".",
    ]
    subprocess.run(install, cwd=ROOT, check=True, stdout=sys.stderr)
    stamp.touch()


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, OLDEST_MINOR):
        return with_newer_python(arguments)
    try:
        if arguments[:1] == ["setup-system"]:
            install_system_packages(system_packages(for_tests=True))
            return 0
        set_up(for_tests=arguments[:1] in (["test"], ["setup-tests"]))
    except (subprocess.CalledProcessError, OSError) as error:
        say(f"The set-up failed: {error}")
        return 2
    if arguments[:1] == ["setup-tests"]:
        return 0
    if arguments[:1] == ["test"]:
        results = (subprocess.call([PROGRAMS / name, *rest], cwd=ROOT) for name, *rest in CHECKS)
        return next((result for result in results if result), 0)
    return hand_over([str(PROGRAMS / "livevc"), *arguments])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
