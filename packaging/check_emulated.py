# /// script
# requires-python = ">=3.11"
# dependencies = ["numpy>=2", "packaging>=24", "pip>=25"]
# ///
"""Run the Windows build and its bundle under Wine, and the kernels for ARM64 under qemu.

    uv run packaging/check_emulated.py [wine] [bundle] [qemu] [--work FOLDER]

It is for Debian 12 on x86-64, and needs micromamba, the tests' system packages, and these:
    wine wine64 binutils qemu-user libc6-arm64-cross
The first run downloads a Python for each system into the work folder.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from check_wheels import PIP, dependencies, pip_install
from trial import CLIP, ROOT, Trial, expect, read_wav

PYTHON = "3.11"
FOR_WINE = ("PyQt6==6.8.1",)  # Wine 8 lacks what newer ones need
FOR_BUNDLE = ("pyinstaller", "pyworld", "matplotlib")
LEAST_DECIBELS = 30  # by which ARM's difference from this machine's output must lie under it


def call(*command: str | Path, **options: object) -> None:
    subprocess.run(command, check=True, stdin=subprocess.DEVNULL, **options)


def make_python(folder: Path, platform: str) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    create = ["micromamba", "create", "-qy", "-p", folder, "--platform", platform]
    call(*create, "-c", "conda-forge", f"python={PYTHON}", stdout=subprocess.DEVNULL)


def install(packages: Path, system: str, *requirements: object) -> None:
    options = ["--no-compile", "--upgrade", "--no-warn-conflicts", f"--target={packages}"]
    call(*pip_install(system, PYTHON), *options, *map(str, requirements))


def install_livevc(packages: Path, system: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        call(*PIP, "wheel", "-q", "--no-deps", "-w", folder, ROOT)
        install(packages, system, "--no-deps", *Path(folder).glob("*.whl"))


def windows(work: Path) -> tuple[Path, dict[str, str]]:
    """Its Python, with this livevc installed, and the variables that Wine needs."""
    home, ready = work / "windows", work / "windows" / "ready"
    packages = home / "Lib" / "site-packages"
    variables = {
        "WINEPREFIX": str(work / "wine"),
        "WINEDEBUG": "-all",
        # numpy needs the real C runtime.
        "WINEDLLOVERRIDES": "mscoree,mshtml=;ucrtbase=n,b",
        "WINEQT_QPA_PLATFORM": "offscreen",
    }
    if not ready.exists():
        make_python(home, "win-64")
        shutil.rmtree(home / "lib", ignore_errors=True)  # it clashes with Lib
        shutil.copy(home / "LICENSE_PYTHON.txt", home / "LICENSE.txt")
        install(packages, "Windows", *dependencies(), *FOR_WINE, *FOR_BUNDLE)
        # safetensors needs this library, which Wine 8 lacks.
        exports = home / "bcryptprimitives.def"
        exports.write_text("EXPORTS\nProcessPrng = advapi32.SystemFunction036\n")
        call(
            "ld", "-m", "i386pep", "--shared", "-e", "0", "-o", exports.with_suffix(".dll"), exports
        )
        for command in (["wineboot", "-i"], ["wine", "winecfg", "-v", "win10"]):
            call(*command, env=os.environ | variables, capture_output=True)
        ready.touch()
    install_livevc(packages, "Windows")
    return home, variables


def with_libraries(home: Path, variables: dict[str, str]) -> dict[str, str]:
    return variables | {"WINEPATH": f"Z:{home};Z:{home}/Library/bin".replace("/", "\\")}


def wine(work: Path, workspace: Path) -> None:
    home, variables = windows(work)
    command = ["wine", home / "python.exe", "-m", "livevc"]
    trial = Trial(command, workspace, is_windows=True, **with_libraries(home, variables))
    trial.do("convert", "workers", "names", "train", "live", "window")


def bundle(work: Path, workspace: Path) -> None:
    home, variables = windows(work)
    # The older PyQt6's wheel lacks the text of its licence, without which no bundle is built.
    [notes] = home.glob("Lib/site-packages/[Pp]y[Qq]t6-6*.dist-info")
    shutil.copy("/usr/share/common-licenses/GPL-3", notes / "LICENSE")
    with (notes / "RECORD").open("a") as record:
        print(f"{notes.name}/LICENSE,,", file=record)
    build = ["wine", home / "python.exe", "-m", "PyInstaller", "--noconfirm", "--log-level=WARN"]
    build += [f"--workpath=Z:{workspace}/build", f"--distpath=Z:{workspace}/dist"]
    env = os.environ | with_libraries(home, variables)
    spec = f"Z:{ROOT}/packaging/bundle/livevc.spec"
    built = subprocess.run(
        [*build, spec], env=env, cwd=workspace, stdin=subprocess.DEVNULL, capture_output=True
    )
    expect(not built.returncode, f"the bundle was not built:\n{built.stderr.decode()}")
    folder = workspace / "dist" / "livevc"
    expect(not list(folder.rglob("*asio*")), "the bundle holds ASIO")
    for name in ("ucrtbase.dll", "bcryptprimitives.dll"):
        shutil.copy(home / name, folder)
    trial = Trial(["wine", folder / "livevc.exe"], workspace, is_windows=True, **variables)
    trial.do("convert", "workers", "train", "live", "window")
    Trial(["wine", folder / "livevc-window.exe"], workspace, is_windows=True, **variables).do(
        "window"
    )


def qemu(work: Path, workspace: Path) -> None:
    home, system = work / "arm64", "Ubuntu 24.04, ARM64"
    packages = home / "lib" / f"python{PYTHON}" / "site-packages"
    if not (home / "ready").exists():
        make_python(home, "linux-aarch64")
        needed = [each for each in dependencies() if "qt" not in each.lower()]
        install(packages, system, *needed)
        (home / "ready").touch()
    install_livevc(packages, system)
    emulator = ["qemu-aarch64", "-cpu", "neoverse-n1", "-L", "/usr/aarch64-linux-gnu"]
    commands = {
        "arm.wav": [*emulator, home / "bin" / "python", "-m", "livevc"],
        "here.wav": [sys.executable, ROOT / "packaging" / "launch.py"],
    }
    for name, command in commands.items():
        Trial(command, workspace).run("convert", CLIP, workspace / name, "--streaming")
    theirs, ours = (read_wav(workspace / name) for name in commands)
    decibels = 20 * np.log10(ours.std() / max((theirs - ours).std(), 1e-9))
    expect(decibels > LEAST_DECIBELS, f"ARM's output matches this machine's to {decibels:.0f} dB")
    print(f"  convert: passed, the same to {decibels:.0f} dB")


def main() -> None:
    checks = {each.__name__: each for each in (wine, bundle, qemu)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("checks", nargs="*", metavar="CHECK", help=f"of {', '.join(checks)}")
    parser.add_argument("--work", type=Path, default=ROOT / "build" / "emulated")
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    for name in arguments.checks or checks:
        print(f"{name}:", flush=True)
        with tempfile.TemporaryDirectory() as workspace:
            checks[name](arguments.work.resolve(), Path(workspace))


if __name__ == "__main__":
    main()
